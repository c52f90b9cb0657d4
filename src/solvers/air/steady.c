// One step toward the steady flow (SIMPLEC with a false time step): momentum, pressure, turbulence and haze.
#include <string.h>

#include "solvers/air/parts.h"

static void repeat_edges(const Air *air, float *values, int z) {
    const int *size = air->grid.size;
    for (int x = 0; x < size[0]; x++) {
        float *row = values + air_cell(air, x, 0, z);
        row[-2] = row[-1] = row[0];
        row[size[1] + 1] = row[size[1]] = row[size[1] - 1];
    }
    for (int x = size[0]; !air->law.is_closed && x < size[0] + AIR_GHOSTS; x++)
        memcpy(values + air_cell(air, x, -AIR_GHOSTS, z), values + air_cell(air, size[0] - 1, -AIR_GHOSTS, z),
               (size_t)air->stride[0] * sizeof *values);
}

void air_repeat_edges(const Context *ctx, const Air *air, float *values) {
    FOR_LAYERS (ctx, air, z)
        repeat_edges(air, values, z);
}

// Copies a layer of what a sweep has written. The ghost cells stay as they are, unless it `repeats` the edges.
static void accept(const Air *air, int k, float *target, int z, bool repeats) {
    for (int x = 0; x < air->grid.size[0]; x++)
        memcpy(target + air_cell(air, x, 0, z), air->next[k] + air_cell(air, x, 0, z),
               (size_t)air->grid.size[1] * sizeof(float));
    if (repeats)
        repeat_edges(air, target, z);
}

static void find_layer_fluxes(Air *air, int z) {
    PICK_KERNEL(air_sweep_fluxes, air->isa)(air, z);
    for (int y = 0; y < air->grid.size[1]; y++)
        find_outflow(air, air_cell(air, air->grid.size[0], y, z), y, z);
}

void air_find_fluxes(Context *ctx, Air *air) {
    FOR_LAYERS (ctx, air, z)
        find_layer_fluxes(air, z);
}

// Each thread takes a few rows up through its layers at a time, so that the layers beside one are still in the cache.
static void march(Context *ctx, const Air *air, AirMarch *kernel) {
    enum { CELLS_AT_ONCE = 2048 };
    const int length = air->grid.size[0], rows = CELLS_AT_ONCE / (int)air->stride[0] + 1;
    PARALLEL_STINTS (ctx, layers, air->padded > 16384 ? 1 : SIZE_MAX, (size_t)air->grid.size[2])
        for (int x = 0; x < length; x += rows)
            for (size_t z = layers.first; z < layers.end; z++)
                kernel(air, (int)z, x, x + rows < length ? x + rows : length);
}

void air_step_momentum(Context *ctx, Air *air) {
    march(ctx, air, PICK_KERNEL(air_sweep_momentum, air->isa));
    FOR_LAYERS (ctx, air, z) { // all at once, while the layer is in the cache
        for (int a = 0; a < 3; a++)
            accept(air, a, air->velocity[a], z, a != 1);
        find_layer_fluxes(air, z);
    }
}

void air_step_turbulence(Context *ctx, Air *air) {
    float *const fields[] = {air->energy, air->dissipation, air->viscosity};
    march(ctx, air, PICK_KERNEL(air_sweep_turbulence, air->isa));
    FOR_LAYERS (ctx, air, z)
        for (int k = 0; k < 3; k++)
            accept(air, k, fields[k], z, true);
}

// Over open ground, what sinks through each face equals what the turbulence lifts.
bool haze_open(Air *air, float fall_speed, Haze *haze) {
    const Inflow *inflow = &air->inflow;
    *haze = (Haze){fall_speed, 0, air_new_array(air), air_new_array(air)};
    float *profile = POOL_NEW(&air->pool, float, (size_t)inflow->count), below = 0;
    if (air->pool.failed)
        return false;
    for (int z = 0; z < inflow->count; z++) {
        float viscosity = C_MU * square(inflow->energy[z]) / inflow->dissipation[z];
        float mixing = z ? (viscosity + below) / 2 / (inflow->heights[z] - inflow->heights[z - 1]) : 0;
        profile[z] = z ? profile[z - 1] * mixing / (mixing + fall_speed) : 1;
        haze->depth += profile[z] * inflow->speed[z] * air->width[2][z];
        below = viscosity;
    }
    for (int y = 0; y < air->grid.size[1]; y++) {
        const Floor *floor = &air->floors.items[air->first_floor[y + 1] - 1];
        for (int z = floor->at[2]; z < air->grid.size[2]; z++)
            for (int x = -1; x < air->grid.size[0]; x++)
                haze->concentration[air_cell(air, x, y, z)] =
                    inflow_at(inflow, profile, air_grid_centre(&air->grid, 2, z) - floor->level);
    }
    return true;
}

void haze_settle(Context *ctx, Air *air, Haze *haze, int steps) {
    for (int step = 0; step < steps && context_running(ctx); step++) {
        air_repeat_edges(ctx, air, haze->concentration);
        FOR_LAYERS (ctx, air, z)
            PICK_KERNEL(air_sweep_haze, air->isa)(air, haze, z);
        FOR_LAYERS (ctx, air, z)
            accept(air, 0, haze->concentration, z, false);
    }
}
