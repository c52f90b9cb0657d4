// Stepping a drop along a surface. Whoever includes this has declared the queries of rays.h.
#pragma once

#include "solvers/tons/ton_physics.h"

CONSTANT float INERTIA = 0.06f; // the slope below which a drop's heading outweighs gravity

static inline void land_drop(Drop *drop, const Rays *rays, Vec3 origin, Vec3 way, const Hit *hit, float lift) {
    Vec3 normal = scale3(hit->normal, dot3(hit->normal, way) > 0 ? -1 : 1), point = along3(origin, way, hit->distance);
    float facing = -dot3(normal, way);
    drop->spot = (Spot){point, normal, hit->at.instance};
    drop->position = along3(point, way, -minf(lift / maxf(facing, 0.5f), hit->distance));
    float short_by = lift - dot3(sub3(drop->position, point), normal);
    if (short_by > 0.4f * lift) {
        drop->segments++;
        if (!rays_blocked(rays, drop->position, normal, 1.5f * short_by))
            drop->position = along3(drop->position, normal, short_by);
    }
}

static inline Vec3 way_down(const Drop *drop, Vec3 push) {
    Vec3 pull = in_plane3(add3(along3(push, drop->heading, INERTIA), vec3(0, 0, -1)), drop->spot.normal);
    if (dot3(pull, drop->crease) < 0) { // it would run back into the last surface, so it follows the crease
        Vec3 line = unit3(cross3(drop->spot.normal, drop->crease));
        pull = scale3(line, dot3(line, pull));
    }
    return dot3(pull, pull) > 1e-12f ? unit3(pull) : perpendicular3(drop->spot.normal);
}

static inline bool run_drop(Drop *drop, const Rays *rays, Vec3 push, float length, float lift) {
    Vec3 way = way_down(drop, push), normal = drop->spot.normal, down = scale3(normal, -1);
    Hit hit;
    drop->segments++;
    if (rays_hit(rays, drop->position, way, length, &hit)) {
        land_drop(drop, rays, drop->position, way, &hit, lift);
        drop->crease = normal;
        drop->heading = unit3(add3(way, normal));
        return true;
    }
    Vec3 ahead = along3(drop->position, way, length);
    drop->segments++;
    drop->crease = vec3(0, 0, 0);
    drop->heading = way;
    if (rays_hit(rays, ahead, down, 2 * lift + 0.5f * length, &hit)) {
        land_drop(drop, rays, ahead, down, &hit, lift);
        return true;
    }
    // Past an edge: it looks back for the face below.
    Vec3 below = along3(ahead, down, 2 * lift), back = scale3(way, -1);
    drop->segments++;
    drop->position = ahead;
    if (!rays_hit(rays, below, back, length + 4 * lift, &hit))
        return false;
    land_drop(drop, rays, below, back, &hit, lift);
    drop->heading = down;
    return true;
}
