// What a wall does to matter that touches it: Coulomb's friction, with adhesion.
#pragma once

#include "compute/dialect.h"

// The change that it makes to a velocity relative to it. `stick` is the most that adhesion can change one, m/s.
// Infinite friction holds everything.
static inline Vec3 wall_resistance(Vec3 velocity, Vec3 normal, float friction, float stick) {
    float closing = -dot3(velocity, normal);
    if (isinf(friction))
        return scale3(velocity, -1);
    if (closing <= -stick)
        return vec3(0, 0, 0);
    Vec3 sliding = along3(velocity, normal, closing);
    float braking = friction * maxf(closing, 0) + stick + minf(closing, 0);
    return along3(scale3(normal, closing), sliding, -minf(braking / maxf(length3(sliding), 1e-20f), 1));
}
