// A lake: water as a height field, whether it is a pond, a flood or the sea.
//
// The grid is square and has a ring of spare cells round it. A face has the index of the cell before it, so face `c`
// of axis 0 lies between cells `c` and `c + 1`.
#pragma once

#include "compute/share.h"
#include "geometry/rays.h"

enum { LAKE_RING = 2 };
#define NO_SILL (-1e30f)
#define FULL_SILL 1e30f

typedef enum LakeEdges { EDGES_OPEN, EDGES_WALLS, EDGES_SEA } LakeEdges;

typedef struct Lake {
    int32_t columns, rows; // with the ring; 0 without a lake
    Vec2 corner;           // of the first cell
    float cell;            // m
    int32_t edges;         // a LakeEdges
    float sea_level;       // beyond such edges
    float sea_floor;       // the bed where the scene has none; NAN if water falls away there

    float *bed;      // the height of the scene's floor
    float *ground;   // the same, with any sand
    float *sills[2]; // the crest of a thin wall on a face
    bool *voids;     // water that comes here has left the scene

    double *depth;      // m
    double *pending;    // m, that is about to leave as spray
    float *level;       // of the surface, which stands higher than the depth says where a body displaces water
    float *keel;        // the underside of a body that breaks the surface; else FULL_SILL
    float *velocity[2]; // the mean over the depth, m/s
    float *foam;        // the share of the surface that it covers
    float *peak_depth, *peak_speed;
    int32_t planes; // of `memory`
    float *memory;  // the method's own state

    // Of the cells, by whole rows. The planes from `depth` on have room for all, but take memory only near the share.
    Share share;
    double volume; // of all ranks' shares, if it is divided, m3
} Lake;

static inline size_t lake_cells(const Lake *lake) {
    return (size_t)lake->columns * (size_t)lake->rows;
}

static inline bool lake_owns(const Lake *lake, size_t cell) {
    return !lake->share.is_divided || cell - lake->share.first < lake->share.count;
}

static inline size_t lake_stride(const Lake *lake, int axis) {
    return axis ? (size_t)lake->columns : 1;
}

static inline Vec2 lake_centre(const Lake *lake, size_t cell) {
    size_t row = cell / (size_t)lake->columns, column = cell % (size_t)lake->columns;
    return add2(lake->corner, scale2(vec2((float)column + 0.5f, (float)row + 0.5f), lake->cell));
}

static inline bool lake_is_inner(const Lake *lake, size_t cell) {
    int row = (int)(cell / (size_t)lake->columns), column = (int)(cell % (size_t)lake->columns);
    return column >= LAKE_RING && row >= LAKE_RING && column < lake->columns - LAKE_RING &&
           row < lake->rows - LAKE_RING;
}

// The inner cell that holds a point, or NO_INDEX.
static inline uint32_t lake_cell_at(const Lake *lake, Vec2 point) {
    Vec2 at = scale2(sub2(point, lake->corner), 1 / lake->cell);
    return lake->columns && at.x >= LAKE_RING && at.y >= LAKE_RING && at.x < (float)(lake->columns - LAKE_RING) &&
                   at.y < (float)(lake->rows - LAKE_RING)
               ? (uint32_t)at.y * (uint32_t)lake->columns + (uint32_t)at.x
               : NO_INDEX;
}

// Water that is thinner than this, in m, does not move.
static inline float lake_dryness(const Lake *lake) {
    return minf(1e-4f * lake->cell, 1e-4f);
}

// The cells of a disc, as in `FOR_DISC (lake, centre, radius, c)`. It has at least the inner cell at its centre.
typedef struct Disc {
    Vec2 centre;
    float radius;
    int low[2], high[2], at[2];
} Disc;

Disc lake_disc(const Lake *lake, Vec2 centre, float radius);
uint32_t lake_disc_next(const Lake *lake, Disc *disc); // NO_INDEX after the last
#define FOR_DISC(lake, centre, radius, cell)                                                                           \
    for (Disc disc = lake_disc(lake, centre, radius); ((cell) = lake_disc_next(lake, &disc)) != NO_INDEX;)

// A dry lake whose inner cells cover an area. Free it even when this fails.
bool lake_create(Context *ctx, Vec2 low, Vec2 high, float cell, Lake *lake);
void lake_free(Lake *lake);
double lake_volume(const Lake *lake);       // m3
bool lake_add_up(Context *ctx, Lake *lake); // finds that of a divided one again
Box lake_bounds(const Lake *lake);          // of its water
// Bilinear among the cells' centres, and constant beyond the inner ones.
float lake_sample(const Lake *lake, const float *plane, Vec2 point);

// survey.c

// Finds the bed as it is seen from above, and the sills. `edges` and `sea_floor` must be set.
void lake_survey(Context *ctx, const Rays *rays, Box scene, Lake *lake);
// Follows floors from the seeds, lowest first, and so takes the bed under bridges, trees and roofs.
bool lake_survey_from(Context *ctx, const Rays *rays, const bool *seeds, Lake *lake);
// The level at which water in each cell would find a way out of the scene. For free().
float *lake_brims(Context *ctx, const Lake *lake);
