// From walls and floors to the open cells and faces.
//
// The cell on a floor is as high as the air in it, from half to one and a half of its layer (Adcroft's partial cells),
// so the flow follows a slope or a growing drift smoothly.
#include <string.h>

#include "solvers/air/parts.h"

// Empties the cells that a floor and its load bury, and sizes the first above them. `is_floor` marks that.
static void bury(Air *air, Floor *floor, bool is_lowest, float *is_floor) {
    const AirGrid *grid = &air->grid;
    int x = floor->at[0], y = floor->at[1], z = 0;
    float top = floor->level + floor->lift;
    while (!is_lowest && z + 1 < grid->size[2] && air_grid_centre(grid, 2, z) < floor->level)
        z++;
    for (; z + 1 < grid->size[2] && air_grid_centre(grid, 2, z) < top; z++)
        air->fluid[air_cell(air, x, y, z)] = 0;
    floor->at[2] = z, floor->cell = air_cell(air, x, y, z);
    is_floor[floor->cell] = 1;
    if (air->fluid[floor->cell] > 0)
        air->fluid[floor->cell] = clampf((grid->edges[2][z + 1] - top) / air->width[2][z], 0.5f, 1.5f);
}

static bool passes(const Air *air, ptrdiff_t cell, int axis) {
    return air->fluid[cell] > 0 && air->fluid[cell - air->stride[axis]] > 0 && !(air->walls[cell] >> axis & 1);
}

// Air that the sky does not reach takes no part.
static bool seal(Context *ctx, Air *air) {
    ptrdiff_t *queue = NEW(ctx, ptrdiff_t, air_grid_cells(&air->grid));
    bool *block = NEW(ctx, bool, air->padded), *reached = block ? block + air->first : NULL, ok = queue && block;
    size_t end = 0;
    FOR_CELLS_IN (air, air->grid.size[2] - 1, x, y, c)
        if (ok && air->fluid[c] > 0)
            reached[queue[end++] = c] = true;
    for (size_t head = 0; head < end; head++)
        for (int k = 0; k < 6; k++) {
            ptrdiff_t c = queue[head], other = c + (k % 2 ? 1 : -1) * air->stride[k / 2];
            if (!reached[other] && passes(air, k % 2 ? other : c, k / 2))
                reached[queue[end++] = other] = true;
        }
    for (int z = 0; ok && z < air->grid.size[2]; z++)
        FOR_CELLS_IN (air, z, x, y, c)
            air->fluid[c] = reached[c] ? air->fluid[c] : 0;
    free(queue);
    free(block);
    return ok;
}

// The sides of the grid and its sky are open but carry no flow, so they have no friction.
static void open_faces(Air *air, const int at[3], ptrdiff_t c, const float *is_floor) {
    const AirLaw *law = &air->law;
    for (int a = 0; a < 3; a++) {
        ptrdiff_t other = c - air->stride[a];
        float floors = is_floor[c] + is_floor[other], share = a == 2 ? 1 : air->fluid[c];
        if (a < 2 && at[a] > 0 && floors > 0)
            share = (is_floor[c] * air->fluid[c] + is_floor[other] * air->fluid[other]) / floors;
        bool has_ends = a == 1 || (a == 0 && !law->is_closed);
        air->open[a][c] = air->fluid[c] > 0 && (at[a] > 0 ? passes(air, c, a) : has_ends) ? share : 0;
        air->velocity[a][c] = air->open[a][c] > 0 ? air->velocity[a][c] : 0;
        if (at[a] + 1 == air->grid.size[a])
            air->open[a][c + air->stride[a]] = a == 2 ? (float)!law->has_ceiling : has_ends ? air->fluid[c] : 0;
    }
}

static void measure_walls(Air *air, const int at[3], ptrdiff_t c) {
    float gap = INFINITY, below = air->fluid[c - air->stride[2]];
    for (int a = 0; a < 3; a++)
        if (air->open[a][c] == 0 || air->open[a][c + air->stride[a]] == 0)
            gap = minf(gap, air->width[a][at[a]] * (a == 2 ? air->fluid[c] : 1) / 2);
    bool has_wall = air->fluid[c] > 0 && gap < INFINITY && !air->law.is_laminar;
    air->gap[c] = has_wall ? gap : 0;
    air->grip[c] = has_wall ? KARMAN / maxf(log1pf(gap / air->law.roughness), 1) : 0;
    air->climb[c] = 2 / (air->width[2][at[2]] + air->width[2][at[2] - 1] * (below > 0 ? below : 1));
    if (at[2] + 1 == air->grid.size[2])
        air->climb[c + air->stride[2]] = air->reach[2][at[2] + 1];
}

bool air_reshape(Context *ctx, Air *air) {
    air_drop_device(air);
    float *is_floor = air->next[1];
    memset(is_floor - air->first, 0, air->padded * sizeof *is_floor);
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c)
            air->fluid[c] = 1;
    for (size_t f = 0; f < air->floors.count; f++)
        bury(air, &air->floors.items[f], air->floors.items[f].is_beyond, is_floor);
    if (!seal(ctx, air))
        return false;
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c)
            open_faces(air, (int[]){x, (int)y, z}, c, is_floor);
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c)
            measure_walls(air, (int[]){x, (int)y, z}, c);
    if (air->lattice)
        lattice_reshape(ctx, air);
    air_find_fluxes(ctx, air);
    return air_prepare_pressure(ctx, air);
}
