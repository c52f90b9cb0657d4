// The world's sand: what kind it is, where it comes from, and measures of its store.
#pragma once

#include "materials/matter.h"
#include "solvers/granular/granular.h"
#include "solvers/sources/pour.h"

// As the last stage with sand planned it. Outputs, checkpoints and later stages go by this.
typedef struct SandPlan {
    SandTraits traits; // `grain_size` is 0 in a world that never had sand
    Vec3 colour;       // linear
    float drawn_size;  // of the grains that pictures and textures show, m
    float parcel;      // the mean diameter of the store's particles, m
    bool is_continuum; // particles are parcels of many grains, and no band of them hides the bed
    Nozzle nozzle;     // it has no `grains` when nothing is poured
    Box region;        // where most of the sand will be, for cameras
    int64_t lost;      // particles that have fallen off the scene
    double lost_mass;  // kg
    double easing[2];  // by which friction is lowered now, and the lasting part of that, in degrees of repose
} SandPlan;

// Whether a particle is shown as one grain, and not as many finer ones.
static inline bool sand_shows_particles(const SandPlan *plan) {
    return !plan->is_continuum && plan->drawn_size > 0.7f * plan->parcel;
}

static inline bool sand_is_planned(const SandPlan *plan) {
    return plan->traits.grain_size > 0;
}

static inline Matter sand_matter(const SandPlan *plan, double mass) {
    return (Matter){.mineral = mass, .volume = mass / (SAND_PACKING * plan->traits.density)};
}

void granular_free(Granular *store);
double granular_mass(const Granular *store); // kg

typedef struct SandMeasures {
    double mass;           // kg
    double grains;         // particles, and what the bed has taken in; in a continuum, what the mass makes
    double particle_share; // of those
    double height;         // of the thickest sand at rest, m
    double slope;          // the median of its flanks, degrees; 0 without any
} SandMeasures;

bool sand_measure(Context *ctx, const Granular *store, const SandPlan *plan, SandMeasures *measures);
