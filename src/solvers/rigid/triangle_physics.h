// Tests of one triangle that processors and devices share.
#pragma once

#include "compute/dialect.h"
#include "geometry/closest.h"

static inline void exact_difference(Vec3 a, Vec3 b, double result[3]) {
    result[0] = (double)a.x - b.x, result[1] = (double)a.y - b.y, result[2] = (double)a.z - b.z;
}

static inline double triple_product(const double a[3], const double b[3], const double c[3]) {
    return c[0] * (a[1] * b[2] - a[2] * b[1]) + c[1] * (a[2] * b[0] - a[0] * b[2]) + c[2] * (a[0] * b[1] - a[1] * b[0]);
}

// A segment that passes through an edge meets both triangles there. One in the triangle's plane meets neither.
static inline bool triangle_meets_segment(const Vec3 *corners, Vec3 from, Vec3 to) {
    double p[3][3], way[3];
    exact_difference(to, from, way);
    for (int k = 0; k < 3; k++)
        exact_difference(corners[k], from, p[k]);
    double a = triple_product(p[0], p[1], way), b = triple_product(p[1], p[2], way),
           c = triple_product(p[2], p[0], way);
    if ((a < 0 || b < 0 || c < 0) && (a > 0 || b > 0 || c > 0))
        return false;
    double whole = a + b + c, part = triple_product(p[0], p[1], p[2]);
    return whole != 0 && part / whole >= 0 && part / whole <= 1;
}

static inline float box_gap_squared(Box box, Vec3 point) {
    Vec3 gap = sub3(min3(max3(point, box.low), box.high), point);
    return dot3(gap, gap);
}

// False for corners that are not finite, too.
static inline bool triangle_has_area(const Vec3 corners[3]) {
    Vec3 normal = cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0]));
    float squared = dot3(normal, normal);
    return squared > 1e-36f && squared < INFINITY;
}

// As `triangle_point` takes them.
static inline Vec2 corner_weights(const Vec3 c[3], Vec3 point) {
    Vec3 first = sub3(c[1], c[0]), second = sub3(c[2], c[0]), normal = cross3(first, second), way = sub3(point, c[0]);
    float squared = maxf(dot3(normal, normal), 1e-36f), u = saturate(dot3(cross3(way, second), normal) / squared);
    return vec2(u, clampf(dot3(cross3(first, way), normal) / squared, 0, 1 - u));
}

#define KEY_RATE 240.0 // per second

// Of a guided point that is at `a` in its shape at one key, and at `b` at the next.
static inline Vec3 velocity_between_keys(const Affine keys[2], Vec3 a, Vec3 b) {
    double from[3] = {a.x, a.y, a.z}, to[3] = {b.x, b.y, b.z};
    affine_apply(&keys[0], from, from);
    affine_apply(&keys[1], to, to);
    return scale3(vec3((float)(to[0] - from[0]), (float)(to[1] - from[1]), (float)(to[2] - from[2])), (float)KEY_RATE);
}
