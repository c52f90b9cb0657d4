// Summing, moving and filling the store.
#include <string.h>

#include "solvers/stefan/parts.h"

IceSums icework_layer_sums(const Icework *ice, int z) {
    double latent = icework_latent(ice), volume = icework_cell_volume(ice), filled = 0;
    IceSums sums = {0};
    for (size_t i = voxels_index(&ice->grid, 0, 0, z); i < voxels_index(&ice->grid, 0, 0, z + 1); i++) {
        double fill = level_fill(ice->level[i]);
        if (fill == 0)
            continue;
        double solid = -ice->heat[i] / latent;
        filled += fill, sums.solid += solid < 0 ? 0 : solid < fill ? solid : fill, sums.heat += ice->heat[i];
    }
    sums.liquid = (filled - sums.solid) * volume, sums.solid *= volume;
    sums.water = sums.solid * ice->density + sums.liquid * liquid_density(ice);
    return sums;
}

IceSums icework_sums(const Icework *ice) {
    IceSums sums = {0};
    for (int z = 0; z < ice->grid.size[2]; z++)
        ice_sums_add(&sums, icework_layer_sums(ice, z));
    return sums;
}

Matter icework_total(const Icework *ice) {
    if (!ice)
        return (Matter){0};
    IceSums sums = icework_sums(ice);
    const Wetting *held = &ice->puddle.held;
    return (Matter){sums.water + ice->film.water + held->water + held->ice,
                    sums.heat + ice->film.enthalpy + held->heat + held->ice_heat,
                    .volume =
                        sums.solid + sums.liquid + (ice->film.water + held->water) / WATER_DENSITY + held->ice_volume};
}

double icework_frozen(const Icework *ice) {
    return ice ? icework_sums(ice).solid * ice->density + ice->puddle.held.ice : 0;
}

Box icework_bounds(const Icework *ice) {
    Box box = box_empty();
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        if (level_fill(ice->level[i]) > 0)
            box = box_with(box, voxels_to_world(&ice->grid, voxels_place(&ice->grid, i)));
    return box;
}

void icework_free(Icework *ice) {
    if (!ice)
        return;
    free(ice->level), free(ice->heat), free(ice->cloud);
    ARRAY_FREE(&ice->consumed);
    ARRAY_FREE(&ice->moulds);
    ARRAY_FREE(&ice->flaws);
    ARRAY_FREE(&ice->drops);
    draught_free(&ice->draught);
    free(ice->puddle.depth), free(ice->puddle.frozen), free(ice->puddle.trickles);
    free(ice);
}

double icework_cells_for(Box box, double spacing) {
    double count = 1;
    for (int k = 0; k < 3; k++)
        count *= component(box_size(box), k) / spacing + 2 * ICE_MARGIN + 2;
    return count;
}

Voxels icework_grid_for(Box box, float spacing) {
    Voxels grid = {.spacing = spacing};
    for (int k = 0; k < 3; k++) {
        float first = floorf(component(box.low, k) / spacing + 0.01f) - ICE_MARGIN;
        grid.origin = add3(grid.origin, axis_vector(k, (first + 0.5f) * spacing));
        grid.size[k] = (int)(ceilf(component(box.high, k) / spacing - 0.01f) - first) + ICE_MARGIN;
    }
    return grid;
}

Vec3 lattice_offset(const Voxels *from, const Voxels *to) {
    Vec3 shift = voxels_from_world(to, from->origin);
    return vec3(rintf(shift.x), rintf(shift.y), rintf(shift.z));
}

// One plane on the new grid, which frees the old. What the old grid lacks is `empty`.
static void *regrid_plane(Context *ctx, const Voxels *from, const Voxels *grid, void *old, void *plane, size_t size,
                          const void *empty) {
    Vec3 shift = lattice_offset(grid, from);
    size_t count = voxels_count(grid);
    PARALLEL_FOR(ctx, 65536)
    for (size_t i = 0; i < count; i++) {
        Vec3 own = voxels_place(grid, i), place = add3(own, shift);
        bool is_kept = old && voxels_hold(from, place, 0) && voxels_hold(grid, own, 1);
        if (is_kept || empty)
            memcpy((char *)plane + i * size, is_kept ? (char *)old + voxels_nearest(from, place) * size : empty, size);
    }
    free(old);
    return plane;
}

// New memory counts only once it is written, so going plane by plane keeps the peak low.
bool icework_regrid(Context *ctx, Icework *ice, Box box) {
    Voxels grid = icework_grid_for(box, ice->grid.spacing);
    size_t count = voxels_count(&grid);
    float *level = NEW(ctx, float, count), *cloud = NEW(ctx, float, count);
    double *heat = NEW(ctx, double, count);
    if (!level || !cloud || !heat) {
        free(level), free(cloud), free(heat);
        return false;
    }
    ice->level = regrid_plane(ctx, &ice->grid, &grid, ice->level, level, sizeof *level, &(float){LEVEL_BAND});
    ice->cloud = regrid_plane(ctx, &ice->grid, &grid, ice->cloud, cloud, sizeof *cloud, NULL);
    ice->heat = regrid_plane(ctx, &ice->grid, &grid, ice->heat, heat, sizeof *heat, NULL);
    ice->grid = grid;
    return true;
}

Matter icework_add(Icework *ice, const float *level, double temperature, bool is_liquid) {
    IceSums before = icework_sums(ice);
    double full = icework_cell_volume(ice) * (is_liquid ? liquid_density(ice) * WATER_HEAT_CAPACITY * temperature
                                                        : ice->density * ICE_HEAT_CAPACITY * temperature) -
                  (is_liquid ? 0 : icework_latent(ice));
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        if (level[i] < ice->level[i] && voxels_hold(&ice->grid, voxels_place(&ice->grid, i), 1)) {
            ice->heat[i] += full * ((double)level_fill(level[i]) - level_fill(ice->level[i]));
            ice->level[i] = level[i];
        }
    IceSums after = icework_sums(ice);
    return (Matter){after.water - before.water, after.heat - before.heat,
                    .volume = after.solid + after.liquid - before.solid - before.liquid};
}
