// What the MPM solver's host and its kernels agree on.
#pragma once

#include "solvers/mpm/grid_physics.h"

// Points are planes of quads, in nearly the order of their cells. The last lanes are in the comments.
enum {
    POINT_POSITION, // mass
    POINT_VELOCITY, // 1 if it is poised, and 2 if it is rooted
    POINT_GRADIENT,
    POINT_STRAIN = POINT_GRADIENT + 3, // memory, and in the next plane strength
    POINT_STRESS = POINT_STRAIN + 2,
    POINT_PLANES = POINT_STRESS + 2
};
enum { IS_POISED = 1, IS_ROOTED = 2 };

typedef struct PointTag {
    uint32_t index, slot; // among the caller's points; and among this rank's
    Sight sight;
} PointTag;

// A point on its way between slabs.
typedef struct Crosser {
    Quad planes[POINT_PLANES];
    PointTag tag;
    uint32_t at, side, spare; // its place in the planes; and 1 if it leaves by the slab's high face
} Crosser;

enum { FACE_NODES = (TILE_SIDE - TILE_CELLS) * TILE_SIDE * TILE_SIDE }; // that a tile shares with the next
enum { PACKED_FACE = 1 + FIELDS * FACE_NODES };                         // quads, the first with the count of its fields

// A tile of the next slab, of which only the nodes on the face are known.
typedef struct Ghost {
    uint64_t key;
    uint32_t first, fields; // of its nodes
} Ghost;

static inline int node_stride(int axis) {
    return axis % 3 == 0 ? 1 : axis % 3 == 1 ? TILE_SIDE : TILE_SIDE * TILE_SIDE;
}

// The slot of a node on a tile's low or high face, counted through all its fields.
static inline int face_slot(int axis, int side, int k) {
    int field = k / FACE_NODES, layer = k % FACE_NODES / (TILE_SIDE * TILE_SIDE) + side * TILE_CELLS;
    return field * NODES + layer * node_stride(axis) + k / TILE_SIDE % TILE_SIDE * node_stride(axis + 2) +
           k % TILE_SIDE * node_stride(axis + 1);
}

// The reverse, within a field.
static inline int face_index(int axis, int node) {
    return (node / node_stride(axis) % TILE_SIDE % TILE_CELLS * TILE_SIDE + node / node_stride(axis + 2) % TILE_SIDE) *
               TILE_SIDE +
           node / node_stride(axis + 1) % TILE_SIDE;
}

typedef struct TileRecord {
    uint64_t key;
    int32_t corner[3];
    uint8_t pins[NODES / 8 + 1];
    uint32_t is_walled; // this and the next are the device's
    uint32_t changed;   // the last epoch in which moving walls came or went
} TileRecord;

typedef struct MpmRules {
    Vec3 gravity;
    float spacing, per_metre, cell_mass, per_kg, friction, adhesion, step, wall_move;
    uint32_t closes_gaps, count, tile_count, table_size;
    uint32_t epoch;        // of the moving walls, if they are surveyed again in this step; else 0
    uint32_t stride;       // of the points' planes
    int32_t axis, ends[2]; // of the slab
    uint32_t ghost_count;
} MpmRules;

// The words of a report. Floats are there as their bits.
enum { NEWS_SPEED, NEWS_FAST_TILE, NEWS_PACKING, NEWS_HOMELESS, NEWS_LEAVERS };
enum { MOST_HOMELESS = 4096 };
