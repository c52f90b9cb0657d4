// Sloughing: a slope holds only so deep a snow, and the rest runs down to gentler ground, highest cells first.
#include <string.h>

#include "compute/sort.h"
#include "solvers/upland/parts.h"

static const float DEBRIS_DENSITY = 300; // kg/m3
static const float STOPPING_LENGTH = 25; // over which level ground stops it, m

bool slough_open(Context *ctx, Upland *upland) {
    Slough *slough = &upland->slough;
    size_t count = relief_cells(&upland->relief);
    *slough = (Slough){POOL_NEW(&upland->pool, uint32_t, count), POOL_NEW(&upland->pool, uint32_t, count),
                       POOL_NEW(&upland->pool, Sliding, count), POOL_NEW(&upland->pool, uint8_t, count)};
    uint64_t *keys = upland->pool.failed ? NULL : NEW(ctx, uint64_t, count);
    for (size_t i = 0; keys && i < count; i++)
        keys[i] = sort_key_of(-upland->relief.ground[i]);
    bool ok = keys && sort_order(ctx, keys, count, slough->order);
    for (uint32_t n = 0; ok && n < count; n++)
        slough->rank[slough->order[n]] = n;
    free(keys);
    return ok;
}

static Matter debris_of(Sliding sliding, double share) {
    return (Matter){share * sliding.mass, share * sliding.heat, .volume = share * sliding.mass / DEBRIS_DENSITY};
}

Ways upland_ways(const Relief *relief, size_t cell) {
    Ways ways = {0};
    int x = (int)(cell % (size_t)relief->width), y = (int)(cell / (size_t)relief->width);
    float across = dot2(relief->across, relief->across), down = dot2(relief->down, relief->down);
    for (int dy = y > 0 ? -1 : 0; dy <= (y + 1 < relief->height); dy++)
        for (int dx = x > 0 ? -1 : 0; dx <= (x + 1 < relief->width); dx++) {
            size_t other = (size_t)(y + dy) * (size_t)relief->width + (size_t)(x + dx);
            float drop = relief->ground[cell] - relief->ground[other];
            if (other == cell || isnan(drop))
                continue;
            ways.cells[ways.count] = other;
            ways.sum += ways.weights[ways.count++] = square(maxf(drop, 0)) / ((dx ? across : 0) + (dy ? down : 0));
        }
    return ways;
}

// A heap stands on its neighbours' snow, and may fill a hollow to their level besides.
float upland_brim(const Upland *upland, size_t cell, const Ways *ways, size_t *spills_to) {
    const float flank = 0.2f, step = 0.3f; // a slope, and m
    const float *ground = upland->relief.ground;
    float lowest = INFINITY;
    for (int k = 0; k < ways->count; k++) {
        float level = upland_depth(upland, ways->cells[k]) + maxf(ground[ways->cells[k]] - ground[cell], 0);
        if (level < lowest)
            lowest = level, *spills_to = ways->cells[k];
    }
    return lowest + step + flank * upland->cell;
}

// A hollow shares it with its rim, and at the map's edge it is lost.
static void pass_down(Upland *upland, Ways ways, Sliding sliding, Ledger *ledger) {
    Slough *slough = &upland->slough;
    if (ways.sum == 0 && ways.count < 8) {
        ledger->out = matter_sum(ledger->out, debris_of(sliding, 1));
        return;
    }
    double sum = 0;
    for (int k = 0; k < ways.count; k++)
        sum += ways.weights[k];
    for (int k = 0; k < ways.count; k++)
        if (sum == 0) {
            upland_put(upland, ways.cells[k], debris_of(sliding, 1 / 8.0), STRATUM_STABLE, ledger);
        } else if (ways.weights[k] > 0) {
            uint32_t n = slough->rank[ways.cells[k]];
            slough->sliding[n].mass += sliding.mass * ways.weights[k] / sum;
            slough->sliding[n].heat += sliding.heat * ways.weights[k] / sum;
            slough->stirred[n] = 1;
        }
}

static void slide_from(Upland *upland, size_t cell, Sliding sliding, Ledger *ledger) {
    const float least = 0.5f; // kg/m2 that go on
    float hold = upland->lies[cell / PACK_LANES].hold[cell % PACK_LANES], depth = upland_depth(upland, cell);
    Ways ways = upland_ways(&upland->relief, cell);
    if (depth > SLOUGH_MARGIN * hold) {
        Matter shed = upland_take(upland, cell, upland_mass_above(upland, cell, depth - hold / SLOUGH_MARGIN));
        ledger->out.mineral += shed.mineral, ledger->out.solute += shed.solute;
        sliding.mass += shed.water, sliding.heat += shed.enthalpy;
        upland->strata->tally.sloughed += shed.water;
    } else if (sliding.mass > 0) {
        float gentleness = saturate((upland_cosine(upland, cell) - upland->stopping) / (1 - upland->stopping));
        double stops = gentleness * upland->cell / (gentleness * upland->cell + STOPPING_LENGTH);
        stops = fmin(stops, maxf(minf(hold, upland_brim(upland, cell, &ways, &(size_t){0})) - depth, 0) *
                                DEBRIS_DENSITY * upland->area / sliding.mass);
        stops = sliding.mass < least * upland->area ? 1 : stops;
        upland_put(upland, cell, debris_of(sliding, stops), STRATUM_STABLE, ledger);
        sliding.mass *= 1 - stops, sliding.heat *= 1 - stops;
    }
    if (sliding.mass > 0)
        pass_down(upland, ways, sliding, ledger);
}

void upland_slough(Upland *upland, Ledger *ledger) {
    Slough *slough = &upland->slough;
    size_t count = relief_cells(&upland->relief);
    for (uint8_t *at = slough->stirred; (at = memchr(at, 1, count - (size_t)(at - slough->stirred))); at++) {
        size_t n = (size_t)(at - slough->stirred);
        slide_from(upland, slough->order[n], slough->sliding[n], ledger);
        slough->sliding[n] = (Sliding){0};
    }
    memset(slough->stirred, 0, count);
}
