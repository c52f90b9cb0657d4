// Avalanches that release by chance, or under a skier, and run out by the depth-averaged method.
#include "base/random.h"
#include "solvers/upland/parts.h"

static const float FLOW_DENSITY = 200; // kg/m3
static const float CRACKING = 0.6f;    // the overload through which a crack still runs
static const double MOST_IN_A_DAY = 24;

float upland_overload(const Upland *upland, size_t cell) {
    return profile_overload(&upland->strata->profiles[cell], upland->strata->strength, upland_cosine(upland, cell));
}

bool upland_loosen(Context *ctx, Upland *upland, size_t cell, double mass, Slide *slide) {
    Matter snow = upland_take(upland, cell, mass);
    slide->snow = matter_sum(slide->snow, snow);
    return !(snow.water > 0) || ARRAY_PUSH(ctx, &slide->loads, (Load){(uint32_t)cell, snow.water});
}

bool upland_run_out(Context *ctx, Upland *upland, Slide *slide, uint64_t key, Ledger *ledger) {
    Loads deposited = {0};
    double lost = 0, mass = slide->snow.water;
    Friction friction = {FRICTION_SAMOS, samos_mu(mass / FLOW_DENSITY)};
    bool ok = context_running(ctx);
    if (ok && mass > 0) {
        ok = (upland->runout || (upland->runout = runout_open(ctx, &upland->relief))) &&
             runout_run(ctx, upland->runout, &friction, FLOW_DENSITY, &slide->loads, key, &deposited, &lost);
        for (size_t k = 0; ok && k < deposited.count; k++)
            upland_heap(upland, deposited.items[k].cell, matter_scaled(slide->snow, deposited.items[k].mass / mass),
                        true, ledger);
        ledger->out = matter_sum(ledger->out, matter_scaled(slide->snow, lost / mass));
        upland->strata->tally.avalanches++, upland->strata->tally.released += mass;
    }
    ARRAY_FREE(&deposited);
    ARRAY_FREE(&slide->loads);
    return ok;
}

static bool loosen_slab(Context *ctx, Upland *upland, size_t cell, Slide *slide) {
    float *mass = upland->strata->profiles[cell].mass;
    bool ok = upland_loosen(ctx, upland, cell, (mass[STRATUM_POWDER] + mass[STRATUM_UNSTABLE]) * upland->area, slide);
    mass[STRATUM_STABLE] += mass[STRATUM_UNSTABLE], mass[STRATUM_UNSTABLE] = 0; // so that the crack passes once
    return ok;
}

// A slab is wide, ends in a crown a little above where it failed, and has ragged flanks.
static bool is_within(Vec3 offset, float reach, uint64_t key) {
    return length2(plan(offset)) + 2.5f * maxf(offset.z, 0) <
           reach * (1 + 0.5f * noise3(key, scale3(offset, 1.5f / reach)));
}

// The crack spreads through the slab as far as a random reach, which is more often short than long.
bool upland_trigger(Context *ctx, Upland *upland, size_t cell, uint64_t key, Ledger *ledger) {
    const Relief *relief = &upland->relief;
    float reach = 30 * powf(8, square(random_unit(key, 0))) + 0.6f * upland->cell;
    Slide slide = {0};
    bool ok = loosen_slab(ctx, upland, cell, &slide);
    for (size_t k = 0; ok && k < slide.loads.count; k++)
        for (int side = 0; ok && side < 4; side++) {
            Vec2 step = scale2(side < 2 ? relief->across : relief->down, side % 2 ? -1 : 1);
            uint32_t next = relief_cell_at(relief, add2(plan(relief_point(relief, slide.loads.items[k].cell)), step));
            if (next != NO_INDEX && upland_overload(upland, next) >= CRACKING &&
                is_within(sub3(relief_point(relief, next), relief_point(relief, cell)), reach, key))
                ok = loosen_slab(ctx, upland, next, &slide);
        }
    return upland_run_out(ctx, upland, &slide, key, ledger);
}

// Disturbances fall on the whole landscape as a Poisson process, and those that meet an overloaded slab release it.
bool upland_slide(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger) {
    size_t cells = relief_cells(&upland->relief);
    uint64_t key = random_key(moments->key, upland->key);
    double days = moments->seconds / 86400, room = floor(MOST_IN_A_DAY * days + random_unit(key, UINT32_MAX)),
           passed = 0;
    double expected = fmin(upland->law.avalanches * days * upland->area * 1e-6, 1) * (double)cells;
    for (uint64_t n = 0; room > 0 && (passed -= log(1 - (double)random_unit(key, 3 * n))) < expected; n++) {
        size_t cell = random_key(key, 3 * n + 1) % cells;
        if (upland_overload(upland, cell) < 1)
            continue;
        if (!upland_trigger(ctx, upland, cell, random_key(key, 3 * n + 2), ledger))
            return false;
        room--;
    }
    return true;
}
