// The phase field on a device: a work group for each tile of the band, and an item for every eighth cell of a column.
#include "compute/groups.cl"

#include "base/random.c"
#include "solvers/frost/front_physics.h"

#define PLANES                                                                                                         \
    PhaseRules rules, global float *phase, global float *heat, global float *next_phase, global float *next_heat,      \
        global float *freezing, global float *aside, global float *reached, global float *heading,                     \
        global float *cosine, global float *sine, global float *arrival, global const uint *tiles
#define GRID                                                                                                           \
    ((PhaseGrid){rules, phase, heat, next_phase, next_heat, freezing, aside, reached, heading, cosine, sine, arrival})
#define CORNERS (PHASE_TILE + 1)
#define FOR_OWN_ROWS(j) for (int j = (int)get_local_id(1); j < PHASE_TILE; j += GROUP / PHASE_TILE)

static inline int2 corner_of(PhaseRules rules, uint tile) {
    return (int2)(tile % rules.columns, tile / rules.columns) * PHASE_TILE;
}

kernel void mirror_border(PLANES, int width, int height) {
    int k = (int)get_global_id(0), across = width + 2;
    if (k >= 2 * (across + height))
        return;
    int x = k < 2 * across ? k / 2 - 1 : k & 1 ? width : -1, y = k >= 2 * across ? k / 2 - across : k & 1 ? height : -1;
    ptrdiff_t to = phase_cell(GRID, x, y), from = phase_cell(GRID, clamp(x, 0, width - 1), clamp(y, 0, height - 1));
    phase[to] = phase[from], heat[to] = heat[from];
}

// Four cells share each corner's flux, through local memory.
kernel void step_tiles(PLANES, global const Vec2 *flows) {
    local Vec2 fluxes[CORNERS][CORNERS];
    const PhaseGrid g = GRID;
    const uint tile = tiles[get_group_id(0)];
    const int2 corner = corner_of(rules, tile);
    for (int n = (int)item_in_group(); n < CORNERS * CORNERS; n += GROUP) {
        ptrdiff_t i = phase_cell(g, corner.x + n % CORNERS, corner.y + n / CORNERS);
        fluxes[n / CORNERS][n % CORNERS] = corner_flux(g, i, corner_gradient(g, i));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int k = (int)get_local_id(0);
    FOR_OWN_ROWS(j) {
        ptrdiff_t i = phase_cell(g, corner.x + k, corner.y + j);
        phase_step_cell(g, i, phase_drive(g, i, (uint)i), fluxes[j][k], fluxes[j][k + 1], fluxes[j + 1][k],
                        fluxes[j + 1][k + 1]);
        heat_step_cell(g, i, flows[tile]);
    }
}

kernel void rest_tiles(PLANES) {
    const int2 corner = corner_of(rules, tiles[get_group_id(0)]);
    FOR_OWN_ROWS(j) {
        ptrdiff_t i = phase_cell(GRID, corner.x + (int)get_local_id(0), corner.y + j);
        next_phase[i] = phase[i], next_heat[i] = heat[i];
    }
}

// A tile's finding has its bits, and from HAS_FROZEN up the count of cells that froze.
kernel void review_tiles(PLANES, global uint *findings) {
    const int2 corner = corner_of(rules, tiles[get_group_id(0)]);
    const int k = (int)get_local_id(0);
    uint bits = 0, frozen = 0;
    FOR_OWN_ROWS(j) {
        bool inside = corner.x + k < rules.width && corner.y + j < rules.height;
        uint found = inside ? phase_review_cell(GRID, corner.x, corner.y, k, j) : 0;
        bits |= found & ~HAS_FROZEN, frozen += found & HAS_FROZEN;
    }
    if (bits)
        atomic_or(findings + get_group_id(0), bits);
    if (frozen)
        atomic_add(findings + get_group_id(0), frozen);
}

// An item for each tile. Tiles of one colour do not touch.
kernel void orient_strays(PLANES, global const uint *findings, uint count, int colour) {
    size_t b = get_global_id(0);
    if (b >= count || !(findings[b] & HAS_STRAYS))
        return;
    int2 place = corner_of(rules, tiles[b]) / PHASE_TILE;
    if (place.x % 2 + 2 * (place.y % 2) == colour)
        phase_orient_strays(GRID, (int)tiles[b]);
}
