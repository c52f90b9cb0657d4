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
    uint32_t index; // among the caller's
    Sight sight;
} PointTag;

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
    uint32_t epoch; // of the moving walls, if they are surveyed again in this step; else 0
} MpmRules;

// The words of a report. Floats are there as their bits.
enum { NEWS_SPEED, NEWS_FAST_TILE, NEWS_PACKING, NEWS_HOMELESS };
enum { MOST_HOMELESS = 4096 };
