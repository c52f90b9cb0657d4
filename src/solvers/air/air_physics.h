// The constants of turbulence, and the flow through the outlet and into one cell. Whoever includes this has declared
// Air.
#pragma once

#include "compute/dialect.h"

// Launder and Spalding's constants, with the sigma of dissipation that makes the logarithmic profile a solution.
#define C_MU 0.09f
#define C_MU_QUARTER 0.5477226f
#define C_PRODUCTION 1.44f
#define C_DESTRUCTION 1.92f
#define SIGMA_DISSIPATION 1.167f

// `c` is the ghost cell behind the grid.
PHYSICS void find_outflow(const Air *air, ptrdiff_t c, int y, int z) {
    air->flux[0][c] = air->velocity[0][c] * air->open[0][c] * air->width[1][y] * air->width[2][z];
}

PHYSICS void correct_outflow(const Air *air, ptrdiff_t c) {
    air->velocity[0][c] += air->open[0][c] > 0 ? air->next[0][c - air->stride[0]] : 0;
}

PHYSICS float mean_face(const Air *air) {
    return square(air->width[2][0]);
}

// The right side of a cell's row in the projection.
PHYSICS float take_gain(const Air *air, ptrdiff_t c, int x, int y, int z) {
    GLOBAL float *const *flux = air->flux;
    float gain = flux[0][c] - flux[0][c + air->stride[0]] + flux[1][c] - flux[1][c + 1] + flux[2][c] -
                 flux[2][c + air->stride[2]];
    // Where viscosity holds the flow back, the potential alone makes too little pressure (Timmermans 1996).
    if (air->law.is_laminar && air->inertia > 0)
        air->pressure[c] += 2 * air->law.viscosity * gain / (air->width[0][x] * air->width[1][y] * air->width[2][z]);
    return 1 / mean_face(air) * gain;
}
