// What shows on a glacier's surface, worked out from its present shape and flow.
//
// Places and directions are in metres along the rows and down the columns, from the grid's corner.
#pragma once

#include "base/random.h"
#include "solvers/glacier/icefield.h"

typedef enum Feature {
    FEATURE_SURFACE,
    FEATURE_THICKNESS,
    FEATURE_ABOVE_LINE, // the surface's height over the snow line there
    FEATURE_SLOPE_X,    // these two are the surface's gradient
    FEATURE_SLOPE_Y,
    FEATURE_HOLLOW,     // its curvature times a cell: above 0 in gullies, and below on ribs
    FEATURE_VELOCITY_X, // these two are the surface's, in metres a year
    FEATURE_VELOCITY_Y,
    FEATURE_STRAIN,    // the greatest rate of stretching, per year
    FEATURE_STRETCH_X, // these two are the cosine and sine of twice its direction, times its excess over the mean
    FEATURE_STRETCH_Y,
    FEATURE_CREVASSES, // this and the next two run from 0 to 1
    FEATURE_ICEFALL,
    FEATURE_OGIVES,
    FEATURE_AGE,    // years since the ice was in an icefall, where it has ogives
    FEATURE_EXTENT, // 1 well within the greatest outline that the ice has had, and 0 well outside it
    FEATURE_COUNT
} Feature;

// No plane has a NAN: voids get a neighbour's ground, and no ice.
typedef struct Features {
    Pool pool;
    const Icefield *ice;
    Relief grid; // a level of the bed, without its ground
    int level;
    float steepness; // its hidden_steepness
    Vec2 cell, size; // the second is the whole bed's
    float *planes[FEATURE_COUNT];
} Features;

// Free them even when this fails.
bool features_find(Context *ctx, const Icefield *ice, Features *features);
void features_free(Features *features);

static inline Vec2 features_centre(const Features *f, size_t cell) {
    Vec2 at = relief_place(&f->grid, cell);
    return vec2((at.x + 0.5f) * f->cell.x, (at.y + 0.5f) * f->cell.y);
}
// A random place in a cell. It uses the key's counters 1 and 2.
static inline Vec2 features_scatter(const Features *f, size_t cell, uint64_t key) {
    return add2(features_centre(f, cell),
                vec2((random_unit(key, 1) - 0.5f) * f->cell.x, (random_unit(key, 2) - 0.5f) * f->cell.y));
}
static inline bool features_hold(const Features *f, Vec2 place) {
    return place.x >= 0 && place.y >= 0 && place.x < f->size.x && place.y < f->size.y;
}

// A place among four cells, for reading several planes there.
typedef struct Probe {
    size_t cell, right, below;
    float across, down;
} Probe;

static inline Probe features_probe(const Features *f, Vec2 place) {
    float x = clampf(place.x / f->cell.x - 0.5f, 0, (float)f->grid.width - 1);
    float y = clampf(place.y / f->cell.y - 0.5f, 0, (float)f->grid.height - 1);
    int column = (int)x, row = (int)y;
    return (Probe){(size_t)row * (size_t)f->grid.width + (size_t)column, column + 1 < f->grid.width,
                   row + 1 < f->grid.height ? (size_t)f->grid.width : 0, x - (float)column, y - (float)row};
}
static inline float probe_plane(const float *plane, Probe p) {
    const float *v = plane + p.cell;
    return lerpf(lerpf(v[0], v[p.right], p.across), lerpf(v[p.below], v[p.below + p.right], p.across), p.down);
}
static inline float feature_at(const Features *f, Feature feature, Probe p) {
    return probe_plane(f->planes[feature], p);
}
// A feature and the next, as a vector.
static inline Vec2 feature_pair(const Features *f, Feature first, Probe p) {
    return vec2(probe_plane(f->planes[first], p), probe_plane(f->planes[first + 1], p));
}
// Of any plane on their grid, per metre. It is one-sided at the edges.
Vec2 features_gradient(const Features *f, const float *plane, size_t cell);
