// The surface's shape, velocity and strain, and where those make crevasses, icefalls and ogives.
//
// The thresholds are chosen by eye.
#include "solvers/glacier/features.h"

#include "compute/parallel.h"

enum { MOST_CELLS = 1500000, GRAIN = 4096 };

// Shallow ice feels no pull from its neighbours, as real ice does over about this distance.
static const float COUPLING = 45; // m

Vec2 features_gradient(const Features *f, const float *plane, size_t cell) {
    size_t width = (size_t)f->grid.width, column = cell % width;
    size_t left = column > 0, right = column + 1 < width, up = cell >= width,
           down = cell + width < relief_cells(&f->grid);
    return vec2((plane[cell + right] - plane[cell - left]) / (maxf((float)(left + right), 1) * f->cell.x),
                (plane[cell + down * width] - plane[cell - up * width]) / (maxf((float)(up + down), 1) * f->cell.y));
}

// Each void takes the value before it in its row or column, or else the one after.
static void fill_voids(const Relief *grid, float *plane) {
    size_t width = (size_t)grid->width, cells = relief_cells(grid);
    for (int pass = 0; pass < 4; pass++)
        for (size_t k = 0, step = pass < 2 ? 1 : width; k < cells; k++) {
            size_t i = pass & 1 ? cells - 1 - k : k;
            if (isnan(plane[i]) && (pass < 2 ? k % width > 0 : k >= width))
                plane[i] = plane[pass & 1 ? i + step : i - step];
        }
    for (size_t i = 0; i < cells; i++)
        plane[i] = isnan(plane[i]) ? 0 : plane[i];
}

// Ice that has come from a coarser level ends in that level's steps. This rounds them, and keeps the surface smooth.
static bool round_steps(Context *ctx, const Relief *bed, int levels_up, double *thickness) {
    size_t cells = relief_cells(bed);
    Pool pool = {ctx};
    float *depth = POOL_NEW(&pool, float, cells), *moment = POOL_NEW(&pool, float, cells);
    float deviation = 0.45f * (float)(1 << levels_up) * sqrtf(relief_cell_area(bed));
    for (size_t i = 0; !pool.failed && i < cells; i++)
        depth[i] = (float)thickness[i], moment[i] = depth[i] > 0 ? depth[i] * (bed->ground[i] + depth[i]) : 0;
    if (!pool.failed)
        relief_blur(ctx, bed, deviation, depth), relief_blur(ctx, bed, deviation, moment);
    for (size_t i = 0; !pool.failed && i < cells; i++) {
        float smooth = depth[i] > 0.01f ? fmaxf(moment[i] / depth[i] - bed->ground[i], 0) : 0;
        thickness[i] = isnan(bed->ground[i]) ? 0 : lerpf(depth[i], smooth, smoothstep(15, 70, depth[i]));
    }
    pool_free(&pool);
    return context_running(ctx);
}

static bool find_shape(Context *ctx, const Levels *levels, const Icefield *here, Features *f) {
    const float usual_gradient = 0.007f, least_ice = 4;
    float **p = f->planes, *shift = levels_mean(ctx, levels, here->shift, f->level);
    float *extra = here->extra ? levels_mean(ctx, levels, here->extra, f->level) : NULL;
    float gradient = here->balance.gradient, scale = extra ? usual_gradient : gradient;
    size_t cells = context_running(ctx) ? relief_cells(&f->grid) : 0;
    for (size_t i = 0; i < cells; i++) {
        p[FEATURE_THICKNESS][i] = (float)here->thickness[i];
        p[FEATURE_SURFACE][i] = levels->beds[f->level].ground[i] + p[FEATURE_THICKNESS][i];
        float above = p[FEATURE_SURFACE][i] - (float)here->line - shift[i];
        p[FEATURE_ABOVE_LINE][i] = extra ? (gradient * above + extra[i]) / scale : above;
        p[FEATURE_EXTENT][i] = smoothstep(least_ice, 4 * least_ice, maxf(p[FEATURE_THICKNESS][i], here->greatest[i]));
    }
    free(shift);
    free(extra);
    fill_voids(&f->grid, p[FEATURE_SURFACE]);
    fill_voids(&f->grid, p[FEATURE_ABOVE_LINE]);
    relief_blur(ctx, &f->grid, 55, p[FEATURE_EXTENT]);
    for (size_t i = 0; i < cells; i++) {
        Vec2 slope = features_gradient(f, p[FEATURE_SURFACE], i);
        p[FEATURE_SLOPE_X][i] = slope.x, p[FEATURE_SLOPE_Y][i] = slope.y;
    }
    for (size_t i = 0; i < cells; i++)
        p[FEATURE_HOLLOW][i] = f->cell.x * features_gradient(f, p[FEATURE_SLOPE_X], i).x +
                               f->cell.y * features_gradient(f, p[FEATURE_SLOPE_Y], i).y;
    return context_running(ctx);
}

// The solver's own fluxes keep the streamlines true to where the ice goes.
static bool find_velocity(Context *ctx, const Relief *bed, const Icefield *here, Features *f) {
    const float film = 3; // m of ice that count as none
    float *across = f->planes[FEATURE_VELOCITY_X], *down = f->planes[FEATURE_VELOCITY_Y];
    float *depth = memory_copy(ctx, f->planes[FEATURE_THICKNESS], relief_cells(bed), sizeof *depth);
    IceFlow *flow =
        depth ? ice_flow_open(ctx, bed, &(FlowSetup){here->law, .walled = here->walled}, here->thickness) : NULL;
    if (flow) {
        ice_flow_measure(ctx, flow, across, down);
        relief_blur(ctx, bed, COUPLING, across);
        relief_blur(ctx, bed, COUPLING, down);
        relief_blur(ctx, bed, COUPLING, depth);
    }
    for (size_t i = 0; flow && i < relief_cells(bed); i++) {
        // Ice that deforms is a quarter faster at its surface than on average.
        float deforming = here->law.deformation * square(depth[i]);
        float scale = (1 + 0.25f * deforming / (deforming + here->law.sliding + 1e-20f)) / (depth[i] + film);
        across[i] *= scale, down[i] *= scale;
    }
    ice_flow_close(flow);
    free(depth);
    return context_running(ctx);
}

static void find_strain(Context *ctx, Features *f) {
    float **p = f->planes;
    PARALLEL_FOR(ctx, GRAIN)
    for (size_t i = 0; i < relief_cells(&f->grid); i++) {
        Vec2 u = features_gradient(f, p[FEATURE_VELOCITY_X], i), v = features_gradient(f, p[FEATURE_VELOCITY_Y], i);
        Vec2 stretch = vec2(0.5f * (u.x - v.y), 0.5f * (u.y + v.x));
        float spreading = 0.5f * (u.x + v.y), shear = length2(stretch);
        float speed = hypotf(p[FEATURE_VELOCITY_X][i], p[FEATURE_VELOCITY_Y][i]);
        float slope = hypotf(p[FEATURE_SLOPE_X][i], p[FEATURE_SLOPE_Y][i]),
              body = smoothstep(12, 32, p[FEATURE_THICKNESS][i]);
        p[FEATURE_STRAIN][i] = spreading + shear;
        p[FEATURE_ICEFALL][i] = smoothstep(5, 16, p[FEATURE_THICKNESS][i]) * smoothstep(0.24f, 0.42f, slope) *
                                smoothstep(45, 130, speed * f->ice->crevassing);
        // Shallow ice has too much shear, which would hide how an icefall is pulled along its way.
        Vec2 way = unit2(vec2(p[FEATURE_VELOCITY_X][i], p[FEATURE_VELOCITY_Y][i]));
        float pull = 1.5f * shear * smoothstep(0.15f, 0.4f, slope);
        p[FEATURE_STRETCH_X][i] = stretch.x + pull * (way.x * way.x - way.y * way.y),
        p[FEATURE_STRETCH_Y][i] = stretch.y + pull * 2 * way.x * way.y;
        // A squeeze across the stretch keeps cracks tight.
        float opening = f->ice->crevassing * (spreading + shear + 0.5f * minf(spreading - shear, 0));
        p[FEATURE_CREVASSES][i] = maxf(body * smoothstep(0.015f, 0.11f, opening), p[FEATURE_ICEFALL][i]);
    }
    relief_blur(ctx, &f->grid, COUPLING, p[FEATURE_STRETCH_X]);
    relief_blur(ctx, &f->grid, COUPLING, p[FEATURE_STRETCH_Y]);
}

// Follows the ice upstream. Each stretch of icefall claims a share of what the stretches below it have left unclaimed,
// so that the age varies smoothly from one streamline to the next.
static void trace_ogives(Features *f, size_t cell) {
    const float oldest = 40, claiming_length = 90, stride = 0.5f * maxf(minf(f->cell.x, f->cell.y), 20);
    Vec2 at = features_centre(f, cell);
    float age = 0, unclaimed = 1, sum = 0;
    for (int k = 0; k < 400 && age < oldest && unclaimed > 0.01f && features_hold(f, at); k++) {
        Probe probe = features_probe(f, at);
        Vec2 velocity = feature_pair(f, FEATURE_VELOCITY_X, probe);
        float years = stride / maxf(length2(velocity), 0.1f);
        float claimed = unclaimed * saturate(feature_at(f, FEATURE_ICEFALL, probe) * stride / claiming_length);
        sum += claimed * age, unclaimed -= claimed;
        age += years, at = sub2(at, scale2(velocity, years));
    }
    age = unclaimed < 1 ? sum / (1 - unclaimed) : oldest;
    f->planes[FEATURE_AGE][cell] = age;
    f->planes[FEATURE_OGIVES][cell] = smoothstep(0.75f, 0.25f, unclaimed) * smoothstep(oldest, 8, age) *
                                      smoothstep(0.5f, 0.1f, f->planes[FEATURE_ICEFALL][cell]) *
                                      smoothstep(40, -60, f->planes[FEATURE_ABOVE_LINE][cell]);
}

// Ogives show only where their arcs are clear: not smeared along the sides, nor mixed from two icefalls.
static void keep_clear_ogives(Context *ctx, Features *f) {
    float **p = f->planes;
    for (size_t i = 0; i < relief_cells(&f->grid); i++) {
        Vec2 ageing = features_gradient(f, p[FEATURE_AGE], i),
             velocity = vec2(p[FEATURE_VELOCITY_X][i], p[FEATURE_VELOCITY_Y][i]);
        p[FEATURE_OGIVES][i] *= smoothstep(4, 2, length2(ageing) * length2(velocity)) *
                                smoothstep(0.7f, 0.3f, fabsf(dot2(ageing, velocity) - 1));
    }
    relief_blur(ctx, &f->grid, COUPLING, p[FEATURE_OGIVES]);
    for (size_t i = 0; i < relief_cells(&f->grid); i++)
        p[FEATURE_OGIVES][i] = smoothstep(0.15f, 0.85f, p[FEATURE_OGIVES][i]);
}

bool features_find(Context *ctx, const Icefield *ice, Features *f) {
    int level = 0;
    while (relief_cells(&ice->bed) >> 2 * level > MOST_CELLS)
        level++;
    Vec2 cell = relief_cell_size(&ice->bed);
    *f = (Features){{ctx},
                    ice,
                    level_shape(&ice->bed, level),
                    level,
                    0,
                    scale2(cell, (float)(1 << level)),
                    vec2(cell.x * (float)ice->bed.width, cell.y * (float)ice->bed.height)};
    f->steepness = hidden_steepness(&f->grid);
    for (int p = 0; p < FEATURE_COUNT; p++)
        f->planes[p] = POOL_NEW(&f->pool, float, relief_cells(&f->grid));
    Levels levels = {0};
    Icefield here = {0};
    bool ok = !f->pool.failed && levels_open(ctx, &ice->bed, 1 + (level > ice->level ? level : ice->level), &levels) &&
              icefield_on_level(ctx, ice, &levels, level, &here) &&
              (ice->level <= level || round_steps(ctx, &levels.beds[level], ice->level - level, here.thickness)) &&
              find_shape(ctx, &levels, &here, f) && find_velocity(ctx, &levels.beds[level], &here, f);
    free(here.thickness);
    free(here.greatest);
    levels_free(&levels);
    if (!ok)
        return false;
    find_strain(ctx, f);
    PARALLEL_FOR(ctx, 256)
    for (size_t i = 0; i < relief_cells(&f->grid); i++)
        if (f->planes[FEATURE_THICKNESS][i] > 1 && f->planes[FEATURE_ABOVE_LINE][i] < 100 && context_running(ctx))
            trace_ogives(f, i);
    keep_clear_ogives(ctx, f);
    return context_running(ctx);
}

void features_free(Features *features) {
    pool_free(&features->pool);
}
