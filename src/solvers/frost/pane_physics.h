// What kernels know of a pane.
#pragma once

#include "compute/dialect.h"

#define NEVER 1e30f // the arrival of ice at a cell that stays clear

PHYSICS Vec2 heading_vector(float heading) {
    return vec2(cosf(heading), sinf(heading));
}
