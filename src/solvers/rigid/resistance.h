// What a wall does to matter that touches it: Coulomb's friction, with adhesion.
#pragma once

#include "compute/wide.h"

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

// For implicit solves, which must leave alone what the wall has decided: its normal if matter slides, a last lane of 1
// if that sticks, and zero if it is free.
static inline Quad wall_filter(Vec3 velocity, Vec3 change, Vec3 normal) {
    Vec3 left = add3(velocity, change);
    return dot3(change, change) == 0 ? (Quad){0} : quad(normal, dot3(left, left) <= 1e-8f * dot3(change, change));
}

// Gives a last lane of 0.
static inline Quad filtered(Quad change, Quad filter) {
    Vec3 free = in_plane3(quad_xyz(change), quad_xyz(filter));
    return quad(free, 0) * (1 - filter[3]);
}
