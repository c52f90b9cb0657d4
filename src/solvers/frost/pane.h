// A pane: a flat grid on which one method grows a pattern of ice. Lengths are cells, and rows run down.
#pragma once

#include "base/maths.h"
#include "base/memory.h"
#include "solvers/frost/pane_physics.h"

typedef struct Nucleus {
    Vec2 at;
    float heading; // of its crystal's first axis, radians
    float vigour;  // 1 for one that grows a whole fern
    float delay;   // before a phase field plants it, 0 to 1
} Nucleus;

// How crystals grow.
typedef struct Habit {
    float length;   // of a fern
    float curl;     // about how many radians its spine turns in that length
    float humidity; // relative, 0 to 1
    Vec2 wind;      // along the pane, m/s
    float granules; // the width of the fine frost along its edge, in lengths of a fern
} Habit;

typedef struct Pane {
    int width, height;
    uint64_t key;
    Habit habit;
    // The freezing temperature, from 0 at the pane's own to 1 at the coldest place. Nothing grows at 0.
    float *freezing;
    float *inset; // the distance from the edge
    ARRAY(Nucleus) nuclei;
    float *arrival; // of the ice, in the method's own time; 0 to 1 once it is finished
    float *relief;  // its thickness, 0 to 1
} Pane;

enum { PANE_STINT = 1 << 13 }; // cells that are worth a thread

// Fill `freezing` after this, and then measure and sow. Free it even when this fails.
bool pane_create(Context *ctx, Pane *pane, int width, int height);
void pane_free(Pane *pane);

static inline size_t pane_cells(const Pane *pane) {
    return (size_t)pane->width * (size_t)pane->height;
}
static inline size_t pane_cell(const Pane *pane, int x, int y) {
    return (size_t)y * (size_t)pane->width + (size_t)x;
}
// SIZE_MAX outside the grid.
static inline size_t pane_cell_at(const Pane *pane, Vec2 at) {
    return at.x >= 0 && at.y >= 0 && at.x < (float)pane->width && at.y < (float)pane->height
               ? pane_cell(pane, (int)at.x, (int)at.y)
               : SIZE_MAX;
}

// Lowers each value to the least sum of any other and the distance to it. All is 0 beyond the grid.
void pane_spread_distances(const Pane *pane, float *distances);

// Of the values below NEVER, and at least 0.
float pane_greatest(const Context *ctx, const Pane *pane, const float *values);

typedef struct Sowing {
    float edges; // a factor on the usual number of nuclei along the edge
    int scratches;
    const float *picture; // by cell: the brighter, the likelier a nucleus; may be NULL
} Sowing;

// These are in nuclei.c. The first fills `inset`, and returns its greatest value.
float pane_measure(const Context *ctx, Pane *pane);
bool pane_sow(Context *ctx, Pane *pane, Sowing sowing);

// The methods fill `arrival`. This one tracks the tips of needles, and fills `relief` too: ferns.c.
bool pane_grow_ferns(Context *ctx, Pane *pane);
// Kim and Lin's phase field, or with `hybrid` that of Kim, Henson and Lin: dendrites.c.
bool pane_grow_dendrites(Context *ctx, Pane *pane, bool hybrid);

// These are in finish.c. The first gives flat ice a relief, with creases along the middle of its arms.
bool pane_crease(Context *ctx, Pane *pane);
// Adds the thin ice between the ridges and the granules, and scales `arrival`.
bool pane_finish(Context *ctx, Pane *pane);
