// Looking noise up in a grain's table.
#pragma once

#include "numerics/table_physics.h"

#if defined(__OPENCL_VERSION__)
typedef float4 FourLanes;
#else
typedef float FourLanes __attribute__((vector_size(16), aligned(4)));
#endif

// The two lattice indices about a coordinate, times `stride`, and the eased weight of the second.
static inline float straddle(float x, int stride, int index[2]) {
    x = clampf(x, -1e9f, 1e9f);
    int below = (int)x - (x < 0);
    float t = x - (float)below;
    index[0] = (below & (GRAIN_PERIOD - 1)) * stride, index[1] = ((below + 1) & (GRAIN_PERIOD - 1)) * stride;
    return t * t * (3 - 2 * t);
}

static inline FourLanes blend_corners(const Grain *grain, const int i[2], const int j[2], const int k[2], float x,
                                      float y, float z) {
    FourLanes planes[2];
    for (int p = 0; p < 2; p++) {
        GLOBAL const FourLanes *near = (GLOBAL const FourLanes *)&grain->table[k[p] + j[0]],
                               *far = (GLOBAL const FourLanes *)&grain->table[k[p] + j[1]];
        FourLanes a = near[i[0]] + (near[i[1]] - near[i[0]]) * x, b = far[i[0]] + (far[i[1]] - far[i[0]]) * x;
        planes[p] = a + (b - a) * y;
    }
    return planes[0] + (planes[1] - planes[0]) * z;
}

static inline FourLanes lookup(const Grain *grain, Vec3 point) {
    int i[2], j[2], k[2];
    float x = straddle(point.x, 1, i), y = straddle(point.y, GRAIN_PERIOD, j);
    float z = straddle(point.z, GRAIN_PERIOD * GRAIN_PERIOD, k);
    return blend_corners(grain, i, j, k, x, y, z);
}

static inline Four four_of(FourLanes wide) {
    return ((union {
               FourLanes lanes;
               Four four;
           }){wide})
        .four;
}

// Turning the lattice keeps it from lining up with walls and with other octaves. Stretched noise turns about Z alone.
static inline Vec3 turned(Vec3 p, bool upright) {
    if (upright)
        return vec3(0.8f * p.x + 0.6f * p.y + 7.3f, 0.8f * p.y - 0.6f * p.x + 3.1f, p.z + 11.7f);
    return vec3((2 * p.x - p.y + 2 * p.z) / 3 + 7.3f, (2 * p.x + 2 * p.y - p.z) / 3 + 3.1f,
                0.96f * (2 * p.y + 2 * p.z - p.x) / 3 + 11.7f);
}

static inline Four grain_value(const Grain *grain, Vec3 point) {
    return four_of(lookup(grain, turned(point, false)));
}
