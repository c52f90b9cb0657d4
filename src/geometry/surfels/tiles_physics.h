// The tiles in which surfels are looked up.
#pragma once

#include "compute/dialect.h"

enum { TILE_SIDE = 8, TILE_CELLS = TILE_SIDE * TILE_SIDE, SURFEL_LINKS = 4 };

typedef struct SurfelGrid {
    Vec3 origin;
    float spacing; // 0 for an instance without surfels
} SurfelGrid;

typedef struct SurfelTile {
    uint64_t key;
    uint32_t start[TILE_CELLS + 1]; // each cell's surfels
} SurfelTile;

// A point on one side of an instance's surface.
typedef struct Spot {
    Vec3 position, normal; // the normal is its triangle's, out of that side
    uint32_t instance;
} Spot;

// Remembers the last tile, which makes nearby look-ups faster. Zero it first.
typedef struct SurfelCursor {
    GLOBAL const SurfelTile *tile;
} SurfelCursor;

// What a look-up needs of the Surfels.
typedef struct SurfelIndex {
    GLOBAL const SurfelGrid *grids;
    GLOBAL const SurfelTile *tiles;
    GLOBAL const float *depths;
    GLOBAL const uint32_t *table;
    size_t table_mask;
} SurfelIndex;
