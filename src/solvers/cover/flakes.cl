// Flakes on a device: an item for each.
#include "geometry/rays.cl"

// What a walk needs of the host's.
typedef struct Flight {
    const Rays *scene, *lying_snow;
    float top;
    Vec2 drift;
    float flutter, first_leg, leg_growth, rebound;
} Flight;

static Vec2 drift_at(const Flight *flight, Vec3 point) {
    return flight->drift;
}

#include "solvers/cover/walk_physics.h"

kernel void rise(TREE(scene), TREE(lying), uint has_lying, float top, Vec2 drift, float flutter, float first_leg,
                 float leg_growth, float rebound, global const FlakeStart *starts, global Flake *flakes, uint count) {
    size_t k = get_global_id(0);
    if (k >= count)
        return;
    Rays scene = RAYS_OF(scene), lying = RAYS_OF(lying);
    Flight flight = {&scene, has_lying ? &lying : 0, top, drift, flutter, first_leg, leg_growth, rebound};
    FlakeStart start = starts[k];
    flakes[k] = flake_walk(&flight, start.position, start.gradient, start.key, start.index);
}
