// What a wall does to matter that touches it, in explicit and implicit steps.
#pragma once

#include "compute/wide.h"
#include "solvers/rigid/resistance_physics.h"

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
