// The arrays of the method `sph`, by mote. Lengths are in spacings, and velocities in m/s.
#pragma once

#include "solvers/clods/motes.h"

// The last lanes: of a point its hardness, of the first column of CORRECTION its density, and of the second its size.
enum { POINTS, CORRECTION, FORCES = CORRECTION + 3, FILTER = FORCES + 3, VELOCITY, RESIDUAL, TRIAL, PRODUCT, ARRAYS };

// How a field changes in a spacing along each axis. A pair's factor is its weight.
WIDE_INLINE void sph_slopes(const LiquidSolver *s, size_t brick, uint32_t i, const Quad *field, Quad slopes[3]) {
    const Pair *pairs = pairs_of(s, brick, i);
    const Quad *points = work_array(s, POINTS), *correction = work_array(s, CORRECTION) + (size_t)3 * i;
    Quad x = {0}, y = {0}, z = {0};
    for (int k = 0; k < s->ties.items[i].pairs; k++) {
        Quad way = (points[pairs[k].other] - points[i]) * pairs[k].factor, change = field[pairs[k].other] - field[i];
        x += change * way[0], y += change * way[1], z += change * way[2];
    }
    for (int axis = 0; axis < 3; axis++)
        slopes[axis] = x * correction[axis][0] + y * correction[axis][1] + z * correction[axis][2];
}
