// The gap that rays keep from surfaces.
#pragma once

#include "compute/dialect.h"

// How far from a surface a ray must start so that rounding does not put it on the other side.
PHYSICS float rays_margin(Vec3 point) {
    return 2e-5f + 4e-6f * largest3(point);
}
