// The grid of the MPM solver: its tiles, and what its nodes and points know of walls. See parts.h.
#pragma once

#include "compute/wide_physics.h"

enum { TILE_CELLS = 4, TILE_SIDE = 6, CELLS = 64, NODES = 216, STENCIL = 27 };
enum { FIELD_OPEN, FIELD_BEHIND, FIELD_OPPOSITE, FIELDS };

// In cells.
#define REACH 1.6f              // a hidden node that is farther from its wall has no weight to speak of
#define LONGEST_MOVE 0.4f       // of a point in one step
#define LONGEST_WALL_MOVE 0.25f // and of a wall
#define WALL_SKIN 0.1f          // points keep this far from walls
#define STALEST_WALL 0.08f      // moving walls are surveyed again after this; it must be less than the skin
#define GRID_SHIFT 0.0173f      // so that no node lies in a wall at a round height

#define LEAST_MASS 1e-20f // of a cell's, on a node that has a velocity

typedef struct WallNode {
    Vec3 toward;      // the nearest wall; unit
    float distance;   // m
    uint32_t barrier; // among the tile's, or NO_INDEX if none is near
} WallNode;

// What a point near walls knows of them. It is worked out again in each call of `mpm_advance`.
typedef struct Sight {
    uint32_t hidden, opposite; // bits for its 27 nodes, x fastest
    float clearance;           // no wall is nearer, m
} Sight;
#define UNSEEN ((Sight){UINT32_MAX})

// Where a point is among the nodes, such that the whole part is its cell. The detour rounds places near 0 coarsely,
// so that subtracting a tile's corner is exact.
static inline Quad grid_place(float per_metre, Vec3 point) {
    return quad(point, 0) * per_metre + (15.5f - GRID_SHIFT) - 16;
}

// The same within the tile whose lowest node is `corner`.
static inline Quad place_in_tile(float per_metre, const int32_t corner[3], Vec3 point) {
    return grid_place(per_metre, point) - quad(vec3((float)corner[0], (float)corner[1], (float)corner[2]), 0);
}

static inline int tile_cell(Quad place) {
    return (int)LANE(place, 0) + TILE_CELLS * ((int)LANE(place, 1) + TILE_CELLS * (int)LANE(place, 2));
}

static inline Vec3 node_in_tile(float spacing, const int32_t corner[3], int x, int y, int z) {
    return scale3(vec3((float)(corner[0] + x) + GRID_SHIFT, (float)(corner[1] + y) + GRID_SHIFT,
                       (float)(corner[2] + z) + GRID_SHIFT),
                  spacing);
}

enum { KEY_BITS = 21, FARTHEST_CELL = 1 << 20 };

// That of a point's tile. False if it is too far out to have one.
static inline bool tile_corner(float per_metre, Vec3 point, int32_t corner[3]) {
    Vec3 place = quad_xyz(grid_place(per_metre, point));
    for (int k = 0; k < 3; k++) {
        if (!(fabsf(component(place, k)) < FARTHEST_CELL))
            return false;
        corner[k] = TILE_CELLS * (int32_t)floorf(component(place, k) / TILE_CELLS);
    }
    return true;
}

static inline uint64_t tile_key(const int32_t corner[3]) {
    uint64_t key = 0;
    for (int k = 2; k >= 0; k--)
        key = key << KEY_BITS | (uint64_t)((corner[k] + 2 * FARTHEST_CELL) / TILE_CELLS);
    return key;
}

// For the stencil whose lowest node's cuts are first, the nodes whose edge along each axis is not cut.
static inline void open_edges(GLOBAL const uint8_t *cuts, uint32_t open[3]) {
    open[0] = open[1] = open[2] = 0;
    for (int bit = 0; bit < STENCIL; bit++) {
        const int at[3] = {bit % 3, bit / 3 % 3, bit / 9};
        unsigned own = cuts[at[0] + TILE_SIDE * (at[1] + TILE_SIDE * at[2])];
        for (int axis = 0; axis < 3; axis++)
            open[axis] |= (uint32_t)(at[axis] < 2 && !(own >> axis & 1)) << bit;
    }
}

// The share of a change that a free body makes. It answers only in the next step, and would overshoot if it stopped
// more than its own mass in this one.
static inline float body_firmness(float mass, float held) {
    return minf(mass / maxf(held, 1e-30f), 1);
}
