// What a guide does to one particle of liquid.
#pragma once

#include "compute/dialect.h"
#include "geometry/closest.h"

#define GUIDE_TIME 0.03f // s, in which liquid takes a guide's velocity

// From the nearest leg of the route. Start the distance at the guide's radius.
typedef struct Steering {
    float distance;
    Vec3 inward, way;
} Steering;

static inline void steer_by_leg(Vec3 from, Vec3 to, bool is_last, Vec3 point, Steering *steering) {
    Vec3 leg = sub3(to, from), gap = sub3(segment_closest(from, leg, point), point);
    if (length3(gap) <= steering->distance && (!is_last || dot3(sub3(point, to), leg) < 0))
        *steering = (Steering){length3(gap), gap, unit3(leg)};
}

static inline Vec3 steered(Vec3 velocity, Steering steering, float radius, float speed, Vec3 gravity, float dt) {
    float hold = smoothstep(1, 0.6f, steering.distance / radius);
    Vec3 aim = scale3(along3(steering.way, steering.inward, 0.3f / radius), speed);
    return along3(lerp3(velocity, aim, hold * dt / (dt + GUIDE_TIME)), gravity, -hold * dt);
}
