// The four layers of a field's snow, as other effects and outputs see them.
#include "compute/parallel.h"
#include "world/field.h"

// The snowpack's layers still tell what lay on a cell when the last season ended.
static double former_volume(const Snowpack *pack, size_t cell) {
    if (!pack->blocks)
        return 0;
    const PackBlock *block = &pack->blocks[cell / PACK_LANES];
    size_t i = cell % PACK_LANES;
    return (double)block->area[i] * (block->thickness[0][i] + block->thickness[1][i] + block->thickness[2][i]);
}

SnowProfile field_profile(const Field *field, size_t cell) {
    const double densest_powder = 190; // kg/m3
    SnowProfile profile = field->strata.profiles ? field->strata.profiles[cell] : (SnowProfile){0};
    Matter loose = field->loose ? field->loose[cell] : (Matter){0};
    double added = loose.water - profile_mass(&profile) * field->area;
    if (fabs(added) <= 1e-4 * loose.water)
        return profile;
    bool light = added < densest_powder * (loose.volume - former_volume(&field->pack, cell));
    if (added > 0 && !light) { // it buries the powder
        profile.mass[STRATUM_STABLE] += profile.mass[STRATUM_POWDER];
        profile.mass[STRATUM_POWDER] = 0;
    }
    profile_match(&profile, (float)(loose.water / field->area), light ? STRATUM_POWDER : STRATUM_STABLE);
    return profile;
}

// The share of a cell's depth that a share of its mass fills from the top, since snow is denser lower down.
static float depth_share(const Snowpack *pack, size_t cell, float share) {
    if (!pack->blocks)
        return share;
    const PackBlock *block = &pack->blocks[cell / PACK_LANES];
    size_t i = cell % PACK_LANES;
    float left = share * (block->mass[0][i] + block->mass[1][i] + block->mass[2][i]), reached = 0, whole = 0;
    for (int k = 0; k < SNOW_LAYERS; k++) {
        reached += block->mass[k][i] > 0 ? saturate(left / block->mass[k][i]) * block->thickness[k][i] : 0;
        left -= block->mass[k][i], whole += block->thickness[k][i];
    }
    return whole > 0 ? reached / whole : share;
}

// The vertical depth down to the base of a layer, m.
static float depth_through(const Field *field, size_t cell, const SnowProfile *profile, int stratum) {
    float above = 0, all = profile_mass(profile);
    for (int k = 0; k <= stratum; k++)
        above += profile->mass[k];
    return field_depth(field, cell) * (above < all ? depth_share(&field->pack, cell, above / all) : 1);
}

float field_weak_slab(const Field *field, size_t cell) {
    if (!field->strata.profiles || isnan(field->terrain->grid.values[cell]))
        return 0;
    SnowProfile profile = field_profile(field, cell);
    float cosine = field_normal(field, cell).z;
    return profile_overload(&profile, field->strata.strength, cosine) >= 1
               ? cosine * depth_through(field, cell, &profile, STRATUM_UNSTABLE)
               : 0;
}

size_t field_bands(Pool *pool, const Field *field, Band *bands) {
    enum { SLAB = STRATUM_COUNT, COVER, BANDS };
    static const Band named[BANDS] = {{"powder_depth", "m"},    {"unstable_depth", "m"}, {"stable_depth", "m"},
                                      {"compacted_depth", "m"}, {"weak_slab", "m"},      {"snow_cover", "1"}};
    if (!field->strata.profiles)
        return 0;
    const Grid *grid = &field->terrain->grid;
    float *planes[BANDS];
    for (int b = 0; b < BANDS; b++)
        bands[b] = named[b], bands[b].values = planes[b] = POOL_NEW(pool, float, grid_cells(grid));
    PARALLEL_FOR(pool->ctx, 4096)
    for (size_t i = 0; i < (pool->failed ? 0 : grid_cells(grid)); i++) {
        SnowProfile profile = field_profile(field, i);
        float reached = 0;
        for (int k = 0; k < STRATUM_COUNT; k++)
            reached += planes[k][i] = profile.mass[k] > 0 ? maxf(depth_through(field, i, &profile, k) - reached, 0) : 0;
        planes[SLAB][i] = field_weak_slab(field, i), planes[COVER][i] = field->cover[i];
        for (int b = 0; isnan(grid->values[i]) && b < BANDS; b++)
            planes[b][i] = NAN;
    }
    return BANDS;
}
