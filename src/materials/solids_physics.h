// The constants of isotropic solids, and the points that their laws work on.
#pragma once

#include "compute/wide_physics.h"

// Some points of a solid, each along its own principal axes.
typedef struct Strained {
    Wide strain[3]; // the logarithms of the elastic stretches; the law takes out what yields
    Wide stress[3]; // Kirchhoff's, over the density at rest, m2/s2; the law sets it
    Wide memory;    // the law's own; FRESH_MEMORY in a point's first step
    Wide strength;  // a factor on the limits of laws that have a use for one
    Wide crowding;  // how dense the matter nearby is, relative to rest, with a free surface allowed for
    Wide shearing;  // the norm of the rate of strain, 1/s
    Wide swelling;  // the relative change of volume in the step
    float step;     // s
} Strained;

#define FRESH_MEMORY (-1e30f)

enum { LAW_ELASTIC, LAW_GRANULAR, LAW_SNOW, LAW_CAM_CLAY };

// A law with more constants puts this first in a struct of its own.
typedef struct Solid {
    int32_t law;
    float density;     // at rest, kg/m3
    float shear, bulk; // moduli over that density, m2/s2
    float wave_speed;  // with those, m/s
    // Where the memory is the logarithm of a plastic volume J, the moduli may scale by exp(hardening (1 - J)), within
    // bounds.
    // The second takes its place where J is over 1.
    float hardening, softening, softest, hardest;
} Solid;

// Drucker and Prager's cone, without dilation. Its memory is how far it has come apart, as the logarithm of a ratio of
// volumes: that must close again before it bears any load.
typedef struct GranularSolid {
    Solid solid;
    float friction; // shear over normal stress, in steady simple shear
    float cohesion; // the tensile strength over the density, m2/s2
    // On a grid, the outermost nodes of a slope can be held only by tension, and so drag it down for ever. It therefore
    // has a little more strength, in m2/s2, while it is strained more slowly than `creep`, in 1/s.
    float cling, creep;
} GranularSolid;

// Snow. Its memory is the logarithm of its plastic volume, and starts at 0.
typedef struct SnowSolid {
    Solid solid;
    float crush, tear;        // the strains at which it yields; in Cam-Clay, the stresses over the density
    float densest;            // the least memory
    float deadening;          // how many times more strain than it gives back it loses as it unloads; 0 in his model
    float live_strain;        // so much is always given back
    float brittleness;        // the share of its hardening that it does not gain in tension; 0 there too
    float packing, loosening; // in Cam-Clay, how fast the crushing stress grows as the memory falls, and the reverse
    float friction;           // in Cam-Clay, the slope of the critical state line
} SnowSolid;

// Room for any of them.
typedef union AnySolid {
    Solid solid;
    GranularSolid sand;
    SnowSolid snow;
} AnySolid;

// log(1 + x), to 1 part in 10,000 for x from -0.75 to 3, and to rounding near 0.
WIDE_INLINE Wide wide_log1p(Wide x) {
    Wide s = x / (x + 2), q = s * s;
    return 2 * s * (1 + q * (1.0f / 3 + q * (0.2f + q * (1.0f / 7 + q * (1.0f / 9 + q * 0.13f)))));
}

// exp(x) - 1, to 1 part in 10,000 for x within 1.4 of 0.
WIDE_INLINE Wide wide_expm1(Wide x) {
    Wide q = x * x, odd = x * (0.5f + q * (1.0f / 120));
    return 2 * odd / (1 + q * 0.1f - odd);
}
