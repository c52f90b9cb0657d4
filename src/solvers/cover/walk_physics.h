// The random walk of one flake. Whoever includes this has declared Flight, the queries of rays.h, and
// `drift_at(flight, point)`.
#pragma once

#include "compute/dialect.h"

#include "base/random.h"
#include "solvers/cover/flake_physics.h"

// Air follows the surface that it flows over, which takes away most of the extra catch of a
// windward slope and most of the shelter of a lee one.
CONSTANT float FOLLOWING = 0.75f;
CONSTANT float STEEPEST_WALL_NORMAL = 0.35f; // flakes glance off faces within 20 degrees of vertical
enum { MOST_REBOUNDS = 3, MOST_LEGS = 1024 };

static Vec3 gusty_path(const Flight *flight, Vec2 gradient) {
    Vec2 drift = scale2(flight->drift, 1 / (1 - EDDY_SHARE));
    return at_height(scale2(drift, -1), maxf(1 - FOLLOWING * dot2(gradient, drift), 0.3f));
}

CONSTANT uint32_t STRIDES[][2] = {{3242174889u, 2447445414u}, {1779033704u, 3144134278u}};

// The first legs, which decide most, follow a Kronecker sequence; later ones are random.
static Vec2 flutter_of_leg(uint64_t key, uint32_t index, int leg) {
    if (leg >= (int)COUNT_OF(STRIDES))
        return random_normal_pair(random_key(key, index), (uint64_t)leg);
    uint64_t shift = random_key(~key, (uint64_t)leg);
    uint32_t radial = (uint32_t)shift + index * STRIDES[leg][0],
             turn = (uint32_t)(shift >> 32) + index * STRIDES[leg][1];
    return normal_pair((float)(radial >> 8) * 0x1p-24f, (float)(turn >> 8) * 0x1p-24f);
}

// Moves `at` along one leg, mirrored by any walls while rebounds last. False when it is blocked.
static bool fly(const Flight *flight, Vec3 *at, Vec3 leg, int *rebounds) {
    for (;;) {
        Hit hit = {.distance = 1};
        bool blocked =
            *rebounds > 0 ? rays_hit(flight->scene, *at, leg, 1, &hit) : rays_blocked(flight->scene, *at, leg, 1);
        if ((blocked && (*rebounds == 0 || fabsf(hit.normal.z) > STEEPEST_WALL_NORMAL)) ||
            (flight->lying_snow && rays_blocked(flight->lying_snow, *at, leg, hit.distance)))
            return false;
        if (!blocked) {
            *at = add3(*at, leg);
            return true;
        }
        // Backing off along the leg, rather than the normal, cannot pass through another wall in a corner.
        float back = 4 * rays_margin(*at) / maxf(fabsf(dot3(leg, hit.normal)), 1e-6f);
        *at = along3(*at, leg, maxf(hit.distance - back, 0));
        leg = scale3(along3(leg, hit.normal, -2 * dot3(leg, hit.normal)), 1 - hit.distance);
        --*rebounds;
    }
}

static Flake flake_walk(const Flight *flight, Vec3 start, Vec2 gradient, uint64_t key, uint32_t index) {
    // A mirrored path is a true one only without wind.
    float calm = square(flight->flutter) / maxf(square(flight->flutter) + dot2(flight->drift, flight->drift), 1e-12f);
    uint32_t lot = (uint32_t)key + index * 2654435769u;
    int rebounds = (float)(lot >> 8) * 0x1p-24f < flight->rebound * calm ? MOST_REBOUNDS : 0;
    // Eddies let some flakes down almost as in calm air, which is how snow reaches a lee at all.
    bool in_eddy = (float)(((uint32_t)(key >> 32) + index * 3518319155u) >> 8) * 0x1p-24f < EDDY_SHARE;
    float carried = in_eddy ? 0 : 1 / (1 - EDDY_SHARE); // of the mean drift
    Flake flake = {.weight = 1};
    Vec3 at = start;
    float rise = flight->first_leg;
    for (; flake.legs == 0 || (at.z < flight->top && flake.legs < MOST_LEGS); rise *= flight->leg_growth) {
        Vec2 drift = drift_at(flight, raised(at, rise / 2));
        Vec2 flutter = add2(scale2(flutter_of_leg(key, index, flake.legs), flight->flutter * sqrtf(rise)),
                            scale2(drift, (1 - carried) * rise));
        Vec3 leg = at_height(add2(flutter, scale2(drift, -rise)), rise);
        if (flake.legs == 0 && !in_eddy)
            leg.z *= gusty_path(flight, gradient).z;
        if (flake.legs++ == 0) {
            flake.weight = maxf(leg.z - dot2(gradient, plan(leg)), 0) / rise;
            if (flake.weight == 0)
                return flake;
        }
        flake.wander = add2(flake.wander, scale2(flutter, saturate((flight->top - at.z) / leg.z)));
        if (!fly(flight, &at, leg, &rebounds))
            return flake;
    }
    flake.escaped = true;
    return flake;
}
