// A parcel among buildings. Whoever includes this has declared the queries of rays.h.
#pragma once

#include "compute/dialect.h"

// It has come from a point, and meets walls at a height over its path.
static inline void slide_along_walls(const Rays *walls, float cell, Vec3 from, float height, Vec3 *position,
                                     Vec3 *velocity) {
    for (int tries = 0; tries < 3; tries++) {
        Vec3 way = sub3(*position, from);
        Hit hit;
        if (!rays_hit(walls, raised(from, height), way, 1 + 0.05f * cell / (length3(way) + 1e-9f), &hit))
            return;
        Vec3 wall = unit3(at_height(plan(hit.normal), 0));
        *position = tries < 2 ? add3(from, in_plane3(way, wall)) : from;
        *velocity = tries < 2 ? in_plane3(*velocity, wall) : vec3(0, 0, 0);
    }
}
