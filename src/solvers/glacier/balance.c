// Sunshine under the horizon, and the routing of snow off steep faces.
#include "solvers/glacier/balance.h"

#include <string.h>

#include "compute/parallel.h"
#include "compute/sort.h"
#include "geometry/horizons.h"
#include "solvers/glacier/levels.h"

enum { SUNS = 12, MOST_SUNLIT_CELLS = 200 * 200 };

// The sun through a day of late summer, which is as long in either hemisphere.
static void list_suns(double latitude, Vec3 suns[SUNS]) {
    double north = latitude * DEGREE, tilt = copysign(14 * DEGREE, latitude);
    double sunset = acos(fmax(-tan(north) * tan(tilt), -1));
    for (int k = 0; k < SUNS; k++) {
        double hour = sunset * ((2 * k + 1.0) / SUNS - 1);
        suns[k] =
            vec3((float)(-cos(tilt) * sin(hour)), (float)(cos(north) * sin(tilt) - sin(north) * cos(tilt) * cos(hour)),
                 (float)(sin(north) * sin(tilt) + cos(north) * cos(tilt) * cos(hour)));
    }
}

// Fills the share by which each cell's day of sunshine exceeds that of open, level ground.
static bool find_surplus(Context *ctx, const Relief *bed, double latitude, float *surplus) {
    Vec3 suns[SUNS];
    list_suns(latitude, suns);
    float level = 0;
    for (int k = 0; k < SUNS; k++)
        level += suns[k].z;
    uint8_t *horizon = NEW(ctx, uint8_t, relief_cells(bed));
    for (int k = 0; horizon && k < SUNS && horizons_toward(ctx, bed, bed->ground, unit2(plan(suns[k])), horizon); k++)
        for (size_t i = 0; i < relief_cells(bed); i++) {
            if (isnan(bed->ground[i]))
                continue;
            float facing = dot3(unit3(at_height(scale2(relief_gradient(bed, i), -1), 1)), suns[k]);
            surplus[i] += ((255 * suns[k].z > (float)horizon[i] ? maxf(facing, 0) : 0) - suns[k].z) / level;
        }
    free(horizon);
    return context_running(ctx);
}

// Ice will bury the bed's small forms, so this works on a coarse level and smooths the result.
bool balance_find_sunshine(Context *ctx, const Relief *bed, double latitude, float *surplus) {
    int level = 0;
    while (relief_cells(bed) >> 2 * level > MOST_SUNLIT_CELLS)
        level++;
    Levels levels;
    const Relief *coarse = &levels.beds[level];
    float *found = levels_open(ctx, bed, level + 1, &levels) ? NEW(ctx, float, relief_cells(coarse)) : NULL;
    if (found && find_surplus(ctx, coarse, latitude, found)) {
        relief_blur(ctx, coarse, length2(coarse->across), found);
        PARALLEL_FOR(ctx, 16384)
        for (size_t i = 0; i < relief_cells(bed); i++)
            surplus[i] = relief_sample(coarse, found, level_place(relief_place(bed, i), level));
    }
    free(found);
    levels_free(&levels);
    return context_running(ctx);
}

// The rows of a strip, and two more to either side. Cells are numbered within those.
typedef struct Slide {
    Relief surface;
    size_t skipped;     // the bed's cells before them
    size_t first, end;  // of the strip's own
    float *shed, *load; // the share that a cell passes on, and what it has had from above
    float *leaving;     // what it has passed on
    uint32_t *steep;    // cells, from the highest down
    size_t steep_count;
} Slide;

// False without a lower neighbour.
static bool pass_down(Slide *slide, size_t cell, float amount) {
    Ways ways = relief_ways(&slide->surface, cell);
    for (int k = 0; k < ways.count && ways.sum > 0; k++)
        slide->load[ways.cells[k]] += amount * (float)(ways.weights[k] / ways.sum);
    return ways.sum > 0;
}

static bool list_steep(Context *ctx, Slide *slide, float repose) {
    const size_t width = (size_t)slide->surface.width, cells = relief_cells(&slide->surface);
    const float *surface = slide->surface.ground;
    Pool pool = {ctx};
    uint32_t *found = POOL_NEW(&pool, uint32_t, cells);
    uint64_t *keys = POOL_NEW(&pool, uint64_t, cells);
    size_t first = slide->first ? slide->first - width : 0,
           end = slide->end + width < cells ? slide->end + width : cells;
    Stint kept[MOST_STINTS] = {0};
    PARALLEL_STINTS (ctx, own, 4096, pool.failed ? 0 : end - first) {
        size_t next = own.first;
        for (size_t i = first + own.first; i < first + own.end; i++) {
            float slope = isnan(surface[i]) ? 0 : length2(relief_gradient(&slide->surface, i));
            if (slope > 0.3f * repose)
                slide->shed[i] = smoothstep(0.75f * repose, repose, slope), keys[next] = sort_key_of(-surface[i]),
                found[next++] = (uint32_t)i;
        }
        kept[own.index] = (Stint){own.first, next};
    }
    stints_close_up(kept, keys, sizeof *keys);
    size_t count = stints_close_up(kept, found, sizeof *found);
    bool ok = !pool.failed && sort_order(ctx, keys, count, slide->steep);
    for (slide->steep_count = 0; ok && slide->steep_count < count; slide->steep_count++)
        slide->steep[slide->steep_count] = found[slide->steep[slide->steep_count]];
    pool_free(&pool);
    return ok;
}

// Cells beyond the strip pass on what their own rank last found.
static void route(Slide *slide, BalanceLaw law, const float *line) {
    const float deepest_cone = 4; // times the greatest gain; more runs on
    for (size_t k = 0; k < slide->steep_count; k++) {
        size_t i = slide->steep[k];
        float leaving = slide->leaving[i];
        if (i >= slide->first && i < slide->end) {
            float load = slide->load[i], own = maxf(mass_balance_at(law, slide->surface.ground[i] - line[i]), 0);
            leaving = maxf(slide->shed[i] * (own + load), load - deepest_cone * law.most);
        }
        slide->leaving[i] = leaving > 0 && pass_down(slide, i, leaving) ? leaving : 0;
    }
}

// Snow only goes down, so each round is right for one more crossing between strips. The last is one rank's, to the bit.
static bool route_strips(Context *ctx, Slide *slide, Strip strip, BalanceLaw law, const float *line) {
    const size_t width = (size_t)slide->surface.width, row = width * sizeof(float);
    float *first = slide->leaving + slide->first, *last = slide->leaving + slide->end - width,
          *before = NEW(ctx, float, 2 * width);
    for (double changed[2] = {1}; before && changed[0] > 0;) {
        memcpy(before, first, row), memcpy(before + width, last, row);
        memset(slide->load, 0, relief_cells(&slide->surface) * sizeof *slide->load);
        route(slide, law, line);
        changed[0] = 0;
        for (size_t x = 0; x < width; x++)
            changed[0] += before[x] != first[x] || before[width + x] != last[x];
        if (!cluster_trade_halos(ctx, strip, 1, &(Plane){first, row}, 1, changed))
            break;
    }
    free(before);
    return context_running(ctx);
}

bool balance_shed_snow(Context *ctx, const Relief *bed, const double *thickness, BalanceLaw law, const float *line,
                       float repose, bool is_split, float *extra) {
    const Strip strip = is_split ? cluster_strip(ctx, bed->height, cluster_rank(ctx)) : (Strip){0, bed->height};
    const int first = strip.first ? strip.first - 2 : 0, end = strip.end < bed->height ? strip.end + 2 : bed->height;
    const size_t width = (size_t)bed->width, cells = (size_t)(end - first) * width;
    Pool pool = {ctx};
    Slide slide = {*bed,
                   (size_t)first * width,
                   (size_t)(strip.first - first) * width,
                   (size_t)(strip.end - first) * width,
                   POOL_NEW(&pool, float, cells),
                   POOL_NEW(&pool, float, cells),
                   POOL_NEW(&pool, float, cells),
                   POOL_NEW(&pool, uint32_t, cells)};
    slide.surface.height = end - first, slide.surface.ground = POOL_NEW(&pool, float, cells);
    PARALLEL_FOR_MANY(ctx, 2048, cells)
    for (size_t i = 0; i < (pool.failed ? 0 : cells); i++) {
        slide.surface.ground[i] = bed->ground[slide.skipped + i] + (float)thickness[slide.skipped + i];
        slide.load[i] = slide.leaving[i] = 0; // a page that is read first faults twice
    }
    bool ok = !pool.failed && list_steep(ctx, &slide, repose / hidden_steepness(bed));
    if (ok && is_split)
        ok = route_strips(ctx, &slide, strip, law, line + slide.skipped);
    else if (ok)
        route(&slide, law, line);
    for (size_t i = slide.first; ok && i < slide.end; i++)
        extra[slide.skipped + i] = extra[slide.skipped + i] - slide.leaving[i] + slide.load[i];
    pool_free(&pool);
    return ok;
}
