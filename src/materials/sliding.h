// The friction under flowing snow: a part that goes with the load, and one that goes with the square of the speed.
#pragma once

#include "base/maths.h"
#include "materials/water.h"

typedef enum FrictionLaw { FRICTION_SAMOS, FRICTION_VOELLMY, FRICTION_COULOMB } FrictionLaw;

typedef struct Friction {
    FrictionLaw law;
    float mu;
    float xi;       // Voellmy's turbulent friction, m/s2
    float cohesion; // Pa
} Friction;

// SamosAT's coefficient for a release of so many cubic metres.
static inline float samos_mu(double volume) {
    return volume < 25000 ? 0.22f : volume < 60000 ? 0.17f : 0.155f;
}

// The stress over density times speed squared, under a flow of some thickness.
static inline float friction_drag(const Friction *friction, float thickness) {
    const float roughness = 0.05f, karman = 0.43f, offset = 4.13f; // of SamosAT's wall law; the first in metres
    return friction->law == FRICTION_SAMOS     ? 1 / square(logf(maxf(thickness / roughness, 1)) / karman + offset)
           : friction->law == FRICTION_VOELLMY ? (float)GRAVITY / friction->xi
                                               : 0;
}

// The stress that remains at rest, over the density. `load` is the normal stress over the density, m2/s2. SamosAT's
// coefficient doubles as the flow slows. Cohesion fades with the load, so that a thin tail still drains.
static inline float friction_grip(const Friction *friction, float density, float load, float speed) {
    float fluidity = friction->law == FRICTION_SAMOS ? 0.222f : 0, cohesion = friction->cohesion / density;
    return load * (friction->mu * (1 + fluidity * load / (fluidity * load + speed * speed + 1e-12f)) +
                   cohesion / (load + cohesion + 1e-12f));
}
