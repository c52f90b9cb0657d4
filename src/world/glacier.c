// The glaciers' store, and their maps.
#include "world/glacier.h"

#include "compute/parallel.h"
#include "solvers/glacier/trails.h"
#include "world/landscape.h"

Matter glacier_total(const Glacier *glacier) {
    return glacier_matter(icefield_volume(&glacier->ice));
}

void glacier_free(Glacier *glacier) {
    icefield_free(&glacier->ice);
}

const float *glacier_thickness(Pool *pool, const Glacier *glacier) {
    const Icefield *ice = &glacier->ice;
    Levels levels;
    double *fine = levels_open(pool->ctx, &ice->bed, ice->level + 1, &levels)
                       ? levels_move_ice(pool->ctx, &levels, ice->thickness, ice->level, 0)
                       : NULL;
    float *plane = fine ? POOL_NEW(pool, float, relief_cells(&ice->bed)) : NULL;
    for (size_t i = 0; plane && i < relief_cells(&ice->bed); i++)
        plane[i] = (float)fine[i];
    free(fine);
    levels_free(&levels);
    return landscape_band(pool, &ice->bed, plane, false);
}

enum { THICKNESS, SURFACE, GREATEST, BALANCE, SPEED, STRAIN, CREVASSES, ICEFALL, OGIVES, MORAINE, BANDS };
static const Band NAMES[BANDS] = {{"ice_thickness", "m"},   {"ice_surface", "m"},  {"greatest_ice_thickness", "m"},
                                  {"mass_balance", "m/yr"}, {"ice_speed", "m/yr"}, {"strain_rate", "1/yr"},
                                  {"crevasses", "1"},       {"icefall", "1"},      {"ogives", "1"},
                                  {"moraine", "1"}};

// `ice` is on level 0, and `debris` on the features' cells.
static void measure_cell(const Icefield *ice, double datum, const Features *f, const float *debris, size_t i,
                         float values[BANDS]) {
    const double trace = 1e-3; // m
    Vec2 at = relief_place(&ice->bed, i), cell = relief_cell_size(&ice->bed);
    Probe probe = features_probe(f, vec2((at.x + 0.5f) * cell.x, (at.y + 0.5f) * cell.y));
    bool icy = ice->thickness[i] > trace;
    values[THICKNESS] = icy ? (float)ice->thickness[i] : 0;
    float surface = ice->bed.ground[i] + values[THICKNESS];
    values[SURFACE] = (float)(surface - datum);
    values[GREATEST] = ice->greatest[i] > trace ? maxf(ice->greatest[i], values[THICKNESS]) : values[THICKNESS];
    values[BALANCE] =
        mass_balance_at(ice->balance, surface - (float)ice->line - ice->shift[i]) + (ice->extra ? ice->extra[i] : 0);
    if (!icy)
        return;
    values[SPEED] = length2(feature_pair(f, FEATURE_VELOCITY_X, probe));
    values[STRAIN] = feature_at(f, FEATURE_STRAIN, probe);
    values[CREVASSES] = feature_at(f, FEATURE_CREVASSES, probe);
    values[ICEFALL] = feature_at(f, FEATURE_ICEFALL, probe);
    values[OGIVES] = feature_at(f, FEATURE_OGIVES, probe);
    values[MORAINE] = 1 - expf(-probe_plane(debris, probe));
}

// The means over one of the terrain's cells, as `landscape_band` would give them.
static void measure_block(const Icefield *ice, double datum, const Features *f, const float *debris, size_t block,
                          float *const planes[BANDS]) {
    const size_t side = (size_t)ice->bed.fineness, width = (size_t)ice->bed.width;
    for (size_t k = 0; k < side * side; k++) {
        size_t i = (block / (width / side) * side + k / side) * width + block % (width / side) * side + k % side;
        float values[BANDS] = {0};
        measure_cell(ice, datum, f, debris, i, values);
        for (int b = 0; b < BANDS; b++)
            planes[b][block] = isnan(ice->bed.ground[i]) ? NAN : planes[b][block] + values[b] / (float)(side * side);
    }
}

static bool fill_planes(Context *ctx, const Glacier *glacier, size_t blocks, float *const planes[BANDS]) {
    Features f;
    Levels levels = {0};
    Icefield fine = glacier->ice.level ? (Icefield){0} : glacier->ice;
    bool ok = features_find(ctx, &glacier->ice, &f) &&
              (!glacier->ice.level || (levels_open(ctx, &glacier->ice.bed, glacier->ice.level + 1, &levels) &&
                                       icefield_on_level(ctx, &glacier->ice, &levels, 0, &fine)));
    Canvas cells = {canvas_axis(&f.pool, axis_even(f.grid.width, f.grid.width), f.cell.x),
                    canvas_axis(&f.pool, axis_even(f.grid.height, f.grid.height), f.cell.y)};
    float *debris = POOL_NEW(&f.pool, float, canvas_texels(&cells));
    ok = ok && !f.pool.failed && trails_draw_moraines(ctx, &f, &cells, debris);
    PARALLEL_FOR(ctx, 256)
    for (size_t block = 0; block < (ok ? blocks : 0); block++)
        measure_block(&fine, glacier->datum, &f, debris, block, planes);
    if (glacier->ice.level)
        free(fine.thickness), free(fine.greatest);
    levels_free(&levels);
    features_free(&f);
    return ok;
}

size_t glacier_bands(Pool *pool, const Glacier *glacier, Band *bands) {
    const Relief *bed = &glacier->ice.bed;
    const size_t blocks = relief_cells(bed) / ((size_t)bed->fineness * (size_t)bed->fineness);
    float *planes[BANDS];
    for (int b = 0; b < BANDS; b++)
        bands[b] = NAMES[b], bands[b].values = planes[b] = POOL_NEW(pool, float, blocks);
    pool->failed = pool->failed || !fill_planes(pool->ctx, glacier, blocks, planes);
    return pool->failed ? 0 : BANDS;
}
