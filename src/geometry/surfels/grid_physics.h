// How the six grids of an instance are addressed, and the surfel at a point.
#pragma once

#include "geometry/surfels/tiles_physics.h"

enum { GRID_BITS = 16, GRID_SIDE = 1 << GRID_BITS, TILE_BITS = GRID_BITS - 3 };

// Twice the axis, plus one if the normal points down it. Ties are broken by a bias, so that rounding does not scatter
// the triangles of a 45 degree roof over two grids.
static inline int facing_of(Vec3 normal) {
    float x = 0.9713f * fabsf(normal.x), y = 0.9437f * fabsf(normal.y), z = fabsf(normal.z);
    return z >= x && z >= y ? 4 + (normal.z < 0) : x >= y ? normal.x < 0 : 2 + (normal.y < 0);
}

// The components along a facing's grid, then along its axis.
static inline Vec3 in_facing(Vec3 v, int facing) {
    return facing >= 4 ? v : facing >= 2 ? vec3(v.x, v.z, v.y) : vec3(v.y, v.z, v.x);
}

static inline Vec3 grid_point(GLOBAL const SurfelGrid *grid, Vec3 point, int facing) {
    return in_facing(scale3(sub3(point, grid->origin), 1 / grid->spacing), facing);
}

static inline bool grid_holds(Vec3 point) {
    return point.x >= 0.5f && point.y >= 0.5f && point.x < GRID_SIDE - 1 && point.y < GRID_SIDE - 1;
}

static inline uint32_t tile_code(int facing, uint32_t x, uint32_t y) {
    return ((uint32_t)facing << TILE_BITS | x / TILE_SIDE) << TILE_BITS | y / TILE_SIDE;
}

static inline uint32_t cell_in_tile(uint32_t x, uint32_t y) {
    return x % TILE_SIDE * TILE_SIDE + y % TILE_SIDE;
}

static inline uint64_t tile_key(uint32_t instance, uint32_t code) {
    return (uint64_t)instance << 32 | code;
}

static inline size_t tile_slot(size_t table_mask, uint64_t key) {
    return (size_t)(key * 0x9e3779b97f4a7c15u >> 34) & table_mask;
}

CONSTANT float LEAST_FACING = 0.35f; // a grid is searched when a normal has this much along its axis
CONSTANT float REACH = 1.3f;         // how far a surfel may lie off a spot's plane, in cells

typedef struct SurfelRun {
    uint32_t first, end;
} SurfelRun;

static inline SurfelRun cell_surfels(const SurfelIndex *surfels, SurfelCursor *cursor, uint32_t instance, int facing,
                                     uint32_t x, uint32_t y) {
    uint64_t key = tile_key(instance, tile_code(facing, x, y));
    if (!cursor->tile || cursor->tile->key != key) {
        size_t slot = tile_slot(surfels->table_mask, key);
        while (surfels->table[slot] && surfels->tiles[surfels->table[slot] - 1].key != key)
            slot = (slot + 1) & surfels->table_mask;
        if (!surfels->table[slot])
            return (SurfelRun){0, 0};
        cursor->tile = &surfels->tiles[surfels->table[slot] - 1];
    }
    GLOBAL const uint32_t *start = &cursor->tile->start[cell_in_tile(x, y)];
    return (SurfelRun){start[0], start[1]};
}

// The facing on an axis that a normal points along, or -1 when it is too far off.
static inline int facing_on(Vec3 normal, int axis) {
    float part = in_facing(normal, 2 * axis).z;
    return fabsf(part) > LEAST_FACING ? 2 * axis + (part < 0) : -1;
}

static inline uint32_t find_facing(const SurfelIndex *surfels, SurfelCursor *cursor, const Spot *spot, int facing) {
    GLOBAL const SurfelGrid *grid = &surfels->grids[spot->instance];
    Vec3 at = grid_point(grid, spot->position, facing);
    if (!grid_holds(at))
        return UINT32_MAX;
    SurfelRun range = cell_surfels(surfels, cursor, spot->instance, facing, (uint32_t)at.x, (uint32_t)at.y);
    uint32_t best = UINT32_MAX;
    float least = REACH + 0.7f * length2(plan(in_facing(spot->normal, facing))); // a slope runs through more depth
    for (uint32_t s = range.first; s < range.end; s++) {
        float off = fabsf(surfels->depths[s] - at.z);
        if (off < least)
            least = off, best = s;
    }
    return best;
}

static inline uint32_t surfel_at(const SurfelIndex *surfels, SurfelCursor *cursor, Spot spot) {
    if (surfels->grids[spot.instance].spacing == 0)
        return UINT32_MAX;
    int own = facing_of(spot.normal);
    uint32_t found = find_facing(surfels, cursor, &spot, own);
    for (int axis = 0; found == UINT32_MAX && axis < 3; axis++) {
        int facing = facing_on(spot.normal, axis);
        if (facing >= 0 && facing != own)
            found = find_facing(surfels, cursor, &spot, facing);
    }
    return found;
}
