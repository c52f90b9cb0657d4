// Counter-based random numbers: a value depends on its key alone, never on the order of work.
#pragma once

#include <stdint.h>

#include "base/maths.h"

// A new key from a key and a counter (the SplitMix64 finaliser).
static inline uint64_t random_key(uint64_t key, uint64_t counter) {
    uint64_t x = key + 0x9e3779b97f4a7c15u * (counter + 1);
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

// Uniform in [0, 1).
static inline float random_unit(uint64_t key, uint64_t counter) {
    return (float)(random_key(key, counter) >> 40) * 0x1p-24f;
}

// Two independent standard normal values from two uniform ones (Box and Muller).
static inline Vec2 normal_pair(float radial, float turn) {
    float radius = sqrtf(-2 * logf(maxf(1 - radial, 1e-7f)));
    return vec2(radius * cosf(2 * PI_F * turn), radius * sinf(2 * PI_F * turn));
}

static inline Vec2 random_normal_pair(uint64_t key, uint64_t counter) {
    return normal_pair(random_unit(key, 2 * counter), random_unit(key, 2 * counter + 1));
}

// Uniform over the sphere. It uses two counters.
static inline Vec3 random_way(uint64_t key, uint64_t counter) {
    return unit3(at_height(random_normal_pair(key, counter), random_normal_pair(key, counter + 1).x));
}

// Successive multiples of this, modulo 1, spread as evenly as any sequence can.
#define GOLDEN_FRACTION 0.618033989f

// A unit vector about a unit normal, cosine-weighted when `spread` and `turn` are uniform.
static inline Vec3 direction_about(Vec3 normal, float spread, float turn) {
    Vec3 first = perpendicular3(normal);
    float sine = sqrtf(spread);
    return along3(along3(scale3(normal, sqrtf(maxf(1 - spread, 0))), first, sine * cosf(2 * PI_F * turn)),
                  cross3(normal, first), sine * sinf(2 * PI_F * turn));
}

// What gradient noise is made of: a random vector within the unit cube at each lattice point, and an eased weight.
static inline Vec3 noise_gradient(uint64_t key, int64_t i, int64_t j, int64_t k) {
    uint64_t bits = random_key(key, (uint64_t)i + (uint64_t)j * 0x1f123bb5u + (uint64_t)k * 0x5851f42d4c95u);
    Vec3 gradient = vec3((float)(bits & 0xffff), (float)(bits >> 16 & 0xffff), (float)(bits >> 32 & 0xffff));
    return sub3(scale3(gradient, 2.0f / 0xffff), vec3(1, 1, 1));
}
static inline float noise_fade(float t) {
    return t * t * t * (t * (6 * t - 15) + 10);
}

// Smooth gradient noise within -1 to 1, with features one unit apart.
float noise3(uint64_t key, Vec3 point);
// The same in a plane, repeating every `period` units.
float noise2_periodic(uint64_t key, Vec2 point, int period);
