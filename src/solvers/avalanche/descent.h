// Moving an avalanche down its relief. The methods move parcels, and share all that parcels gain and lose on the way.
#pragma once

#include "geometry/rays.h"
#include "materials/sliding.h"
#include "solvers/avalanche/avalanche.h"

typedef struct DescentMethod DescentMethod;
extern const DescentMethod descent_depth_averaged, descent_mpm, descent_particles;

typedef struct DescentSetup {
    const DescentMethod *method;
    Friction friction;
    float curvature;     // how much of the centripetal force loads the bed, 0 to 1
    float erosion;       // lying snow is taken up at this times the flow's density and speed
    const float *forest; // Feistl's K on each cell, Pa; may be NULL
    const Rays *buildings;
    const bool *built;     // the cells that lie near those; both may be NULL
    Obstacles *obstacles;  // with the ground, for `mpm`; and for `particles`, where they may be NULL
    float viscosity;       // Pa s, for `particles`
    float strength;        // the slab's, in tension, Pa, for `mpm`
    float stability;       // the weak layer's strength over its load, for `mpm`
    Vec3 trigger;          // where that layer fails first
    float stop;            // it has stopped when its kinetic energy is this share of the greatest so far
    struct Powder *powder; // may be NULL
    bool is_small;         // it is not worth a device
} DescentSetup;

// What crossed the avalanche's bounds, and the work that was done. The caller empties it.
typedef struct DescentAccount {
    Loads eroded;
    double lost, lifted, held_by_forest; // kg: over the relief's edge, into the powder, and among trees
    double steps, parcel_steps;
} DescentAccount;

typedef struct Descent Descent;

// All that the setup refers to must outlast it. A `fresh` avalanche has just been sown. NULL on failure.
Descent *descent_open(Context *ctx, const DescentSetup *setup, Avalanche *avalanche, bool fresh);
bool descent_advance(Context *ctx, Descent *descent, double seconds, DescentAccount *account);
void descent_close(Descent *descent);
