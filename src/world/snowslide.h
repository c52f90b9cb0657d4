// The world's avalanche: its dense flow, its cloud, and what the run has settled about it.
#pragma once

#include "formats/terrain/grid.h"
#include "materials/matter.h"
#include "materials/sliding.h"
#include "solvers/avalanche/avalanche.h"
#include "solvers/powder/cloud.h"

typedef enum SlideMethod { SLIDE_DEPTH_AVERAGED, SLIDE_MPM, SLIDE_PARTICLES, SLIDE_METHODS } SlideMethod;

typedef struct Snowslide {
    Avalanche flow;
    PowderCloud cloud; // without arrays if there is none
    Matter carried;    // all but the water and the volume of both
    Loads slab;        // what was released
    int method;        // a SlideMethod
    Friction friction; // as used, which may have been fitted
    float wetness;     // for its look, 0 to 1
    Vec3 trigger;
    // From a rehearsal: how long it takes, s; the ground that it covers, m2; and the bounds and outline of that.
    double duration, reach;
    Box region;
    Vec3 outline[SLIDE_OUTLINE];
    double released, eroded, lifted, held_by_forest, lost; // kg
    double steps, parcel_steps;
} Snowslide;

static inline bool snowslide_exists(const Snowslide *slide) {
    return avalanche_exists(&slide->flow);
}
Matter snowslide_total(const Snowslide *slide);
void snowslide_free(Snowslide *slide);
// The vertical depth of its dense snow on each cell of its relief, m. The result belongs to the pool; NULL on failure.
float *snowslide_depths(Pool *pool, const Snowslide *slide);

// Fills its bands on the terrain's cells, `peak_thickness` first, and counts them. Their values belong to the pool.
enum { SNOWSLIDE_BANDS = 4 };
size_t snowslide_bands(Pool *pool, const Snowslide *slide, Band *bands);
