// Sunshine under the horizon, and the routing of snow off steep faces.
#include "solvers/glacier/balance.h"

#include "compute/parallel.h"
#include "compute/sort.h"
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

static bool sees_sun(const Relief *bed, Vec3 point, Vec3 sun) {
    float distance = 1.5f * length2(bed->across);
    for (int k = 0; k < 12; k++, distance *= 1.4f) {
        Vec3 probe = along3(point, sun, distance);
        uint32_t cell = relief_cell_at(bed, plan(probe));
        if (cell != NO_INDEX && bed->ground[cell] > probe.z)
            return false;
    }
    return true;
}

static float surplus_at(const Relief *bed, size_t cell, const Vec3 suns[SUNS]) {
    Vec3 normal = unit3(at_height(scale2(relief_gradient(bed, cell), -1), 1));
    Vec3 point = raised(relief_point(bed, cell), 0.3f * length2(bed->across));
    float level = 0, own = 0;
    for (int k = 0; k < SUNS; k++) {
        level += suns[k].z;
        own += dot3(normal, suns[k]) > 0 && sees_sun(bed, point, suns[k]) ? dot3(normal, suns[k]) : 0;
    }
    return own / level - 1;
}

// Ice will bury the bed's small forms, so this works on a coarse level and smooths the result.
bool balance_find_sunshine(Context *ctx, const Relief *bed, double latitude, float *surplus) {
    int level = 0;
    while (relief_cells(bed) >> 2 * level > MOST_SUNLIT_CELLS)
        level++;
    Levels levels;
    Vec3 suns[SUNS];
    list_suns(latitude, suns);
    const Relief *coarse = &levels.beds[level];
    float *found = levels_open(ctx, bed, level + 1, &levels) ? NEW(ctx, float, relief_cells(coarse)) : NULL;
    if (found) {
        PARALLEL_FOR(ctx, 1024)
        for (size_t i = 0; i < relief_cells(coarse); i++)
            found[i] = isnan(coarse->ground[i]) ? 0 : surplus_at(coarse, i, suns);
        relief_blur(ctx, coarse, length2(coarse->across), found);
        PARALLEL_FOR(ctx, 16384)
        for (size_t i = 0; i < relief_cells(bed); i++)
            surplus[i] = relief_sample(coarse, found, level_place(relief_place(bed, i), level));
    }
    free(found);
    levels_free(&levels);
    return context_running(ctx);
}

typedef struct Slide {
    Relief surface;
    float *shed, *load; // the share that a cell passes on, and what it has had from above
} Slide;

// Shares an amount among the lower of a cell's four neighbours, by how much lower they are. False without any.
static bool pass_down(Slide *slide, size_t cell, float amount) {
    const Relief *s = &slide->surface;
    size_t width = (size_t)s->width, column = cell % width;
    const size_t next[4] = {cell - (column > 0), cell + (column + 1 < width), cell >= width ? cell - width : cell,
                            cell + width < relief_cells(s) ? cell + width : cell};
    float drops[4], sum = 0;
    for (int k = 0; k < 4; k++)
        sum += drops[k] = fmaxf(s->ground[cell] - s->ground[next[k]], 0);
    for (int k = 0; k < 4 && sum > 0; k++)
        slide->load[next[k]] += amount * drops[k] / sum;
    return sum > 0;
}

bool balance_shed_snow(Context *ctx, const Relief *bed, const double *thickness, BalanceLaw law, const float *line,
                       float repose, float *extra) {
    const float deepest_cone = 4; // times the greatest gain; more runs on
    size_t cells = relief_cells(bed), count = 0;
    repose /= hidden_steepness(bed);
    Pool pool = {ctx};
    Slide slide = {*bed, POOL_NEW(&pool, float, cells), POOL_NEW(&pool, float, cells)};
    float *surface = slide.surface.ground = POOL_NEW(&pool, float, cells);
    uint32_t *steep = POOL_NEW(&pool, uint32_t, cells), *order = POOL_NEW(&pool, uint32_t, cells);
    uint64_t *keys = POOL_NEW(&pool, uint64_t, cells);
    for (size_t i = 0; !pool.failed && i < cells; i++)
        surface[i] = bed->ground[i] + (float)thickness[i];
    for (size_t i = 0; !pool.failed && i < cells; i++) {
        float slope = isnan(surface[i]) ? 0 : length2(relief_gradient(&slide.surface, i));
        slide.shed[i] = smoothstep(0.75f * repose, repose, slope);
        if (slope > 0.3f * repose)
            keys[count] = sort_key_of(-surface[i]), steep[count++] = (uint32_t)i;
    }
    bool ok = !pool.failed && sort_order(ctx, keys, count, order);
    for (size_t k = 0; ok && k < count; k++) {
        size_t i = steep[order[k]];
        float load = slide.load[i], own = maxf(mass_balance_at(law, surface[i] - line[i]), 0);
        float leaving = maxf(slide.shed[i] * (own + load), load - deepest_cone * law.most);
        if (leaving > 0 && pass_down(&slide, i, leaving))
            extra[i] -= leaving;
    }
    for (size_t i = 0; ok && i < cells; i++)
        extra[i] += slide.load[i];
    pool_free(&pool);
    return ok;
}
