// Run-off: liquid water and bonded ice on surfels. It runs, soaks in, freezes, thaws, dries and fills ponds.
#pragma once

#include "materials/forcing.h"
#include "materials/matter.h"
#include "solvers/ageing/skin.h"
#include "solvers/runoff/drainage.h"

// What one surfel holds.
typedef struct Wetting {
    double water, heat;   // the liquid, kg; its enthalpy, J, which is negative while it is supercooled
    double ice, ice_heat; // kg; its enthalpy, J, which is at most -FUSION_HEAT times that
    double ice_volume;    // m3; more than solid ice's where it is rime
    double absorbed;      // kg, in the pores of the surface, at no enthalpy
} Wetting;

// A store: all of it is part of the world's state. It is empty until something needs it.
typedef struct Runoff {
    Drainage drainage;
    Wetting *wettings; // by surfel
    // By drip: the liquid that reached it in the last step, with its dirt and solutes. Effects may take from it and
    // add to it, and the rest falls.
    Matter *dripping;
    double *coppers;           // by drip: the part of its solutes that is copper and not rust, kg
    float *floods;             // by surfel: the depth of any pond over it, with its ice, m
    float *openness;           // by surfel: the skin's, kept where a pass finds it faster
    float absorbency;          // as in the last stage's law
    float meander, unevenness; // as in the relief that the drainage was found with
    bool dirty;                // the water has had something to carry
} Runoff;

// Whether a pond covers a surfel. Ice there is a lid on the water.
static inline bool runoff_is_bed(const Runoff *runoff, size_t surfel) {
    return runoff->floods[surfel] > 0;
}

// Finds the drainage of a skin. Any water that it has stays where it is. Free the run-off even when this fails.
bool runoff_open(Context *ctx, const Rays *rays, Skin *skin, Unevenness relief, Runoff *runoff);
// Adds liquid to a surfel. `copper` is a part of its solutes, kg.
void runoff_put(Runoff *runoff, Skin *skin, size_t surfel, Matter liquid, double copper);
// The water that a surfel's pores hold when full, kg. Even glass keeps a trace.
static inline double runoff_pores(const Skin *skin, size_t s, float absorbency) {
    const Surfel *surfel = &skin->surfels.list.items[s];
    return surfel->area * (0.02 + 0.6 * absorbency * skin->coverings[surfel->instance].fabric->porosity);
}
// Writes how wet each surfel looks into the skin's conditions.
void runoff_show(Context *ctx, const Runoff *runoff, Skin *skin);
// Without the dirt and solutes on surfels, which are the skin's.
Matter runoff_total(const Runoff *runoff, size_t surfels);
void runoff_free(Runoff *runoff);

typedef struct RunoffLaw {
    float absorbency;   // relative to what each fabric usually takes up
    float infiltration; // into thawed soil, kg/m2/s
    float drying;       // relative to what the air does
    float dirt;         // kg that a kg of water brings with it
    // How much water on surfaces that face up feels the air: 1 in the open, 0 as under snow, where it cannot freeze.
    float exposure;
} RunoffLaw;

// What a step does to each surfel. All arrays are by surfel.
typedef struct RunoffStep {
    const Forcing *forcing;
    double seconds;
    RunoffLaw law;
    const float *sunshine;   // direct, W/m2 of the surface; NULL for none
    const float *snow_cover; // the share that snow hides; NULL for none
    const float *snow_depth; // m; likewise
    const float *selected;   // where it is 0, nothing changes and arriving water leaves the world; NULL for nowhere
} RunoffStep;

// Lets the water on every surfel exchange heat and run as far as it does in the step. What reaches a drip is added to
// `dripping`. Dirt and solutes move between the skin's `loose` and `bonded`.
bool runoff_advance(Context *ctx, Runoff *runoff, Skin *skin, const RunoffStep *step, Ledger *ledger);
