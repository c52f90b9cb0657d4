// The depth-averaged equations, for one parcel and at one node.
#pragma once

#include "compute/dialect.h"

#include "materials/sliding.h"

enum { NODE_MARGIN = 2 }; // nodes beyond each edge of the relief

// Parcels take on the flow's velocity about as fast as a wave crosses a cell, which lets shocks form.
// Where they differ from it, they mix much faster, by the subgrid factor of SamosAT.
CONSTANT float WAVE_MIXING = 1.5f, SUBGRID_MIXING = 100;

CONSTANT float LEAST_SHARE = 0.02f; // of the release's thickness: a thinner flow has no speed worth noting

// What holds for the whole descent.
typedef struct DescentRules {
    Friction friction;
    float curvature, erosion;         // as in the setup
    float density, scale;             // as in the avalanche
    Vec2 origin, per_column, per_row; // a step in the world, times the last two, is one on the grid
    float cell, area;                 // the shorter side of one, m, and its plan
    int32_t width, height;            // of the relief
} DescentRules;

// Where a parcel lies among four nodes.
typedef struct Footing {
    uint32_t node; // the first of them
    float x, y;
} Footing;

PHYSICS Footing footing_of(const DescentRules rules, Vec3 position) {
    Vec2 offset = sub2(plan(position), rules.origin);
    float x = dot2(offset, rules.per_column) + NODE_MARGIN, y = dot2(offset, rules.per_row) + NODE_MARGIN;
    int column = (int)x, row = (int)y;
    return (Footing){(uint32_t)row * (uint32_t)(rules.width + 2 * NODE_MARGIN) + (uint32_t)column, x - (float)column,
                     y - (float)row};
}

// UINT32_MAX beyond the relief's edge.
PHYSICS uint32_t cell_under(const DescentRules rules, Vec3 position) {
    Vec2 offset = sub2(plan(position), rules.origin);
    float x = dot2(offset, rules.per_column) + 0.5f, y = dot2(offset, rules.per_row) + 0.5f;
    return x > 0.001f && y > 0.001f && x < (float)rules.width - 0.001f && y < (float)rules.height - 0.001f
               ? (uint32_t)y * (uint32_t)rules.width + (uint32_t)x
               : UINT32_MAX;
}

// `cosine` is that of the ground's slope.
PHYSICS float thickness_of(const DescentRules rules, float mass, float cosine) {
    return mass * (1 / (rules.density * rules.area)) * cosine;
}

PHYSICS void note_peaks(const DescentRules rules, float thickness, float speed, GLOBAL float *thickest,
                        GLOBAL float *fastest) {
    *thickest = maxf(*thickest, thickness);
    if (thickness > LEAST_SHARE * rules.scale)
        *fastest = maxf(*fastest, speed);
}

// From the change in thickness over two cells along the rows and down the columns. Its gain is still 0.
PHYSICS Vec4 push_at(const DescentRules rules, float across, float down, float thickness) {
    Vec2 rise = scale2(add2(scale2(rules.per_column, across), scale2(rules.per_row, down)), 0.5f);
    return (Vec4){rise.x, rise.y, 0, friction_drag(&rules.friction, thickness)};
}

// Kilograms, over a node's sloping `area`. A thin or slow flow runs over the cover without breaking it.
PHYSICS float mass_eroded(const DescentRules rules, float thickness, float mass, float area, float speed,
                          float seconds) {
    float bite =
        saturate(2 * thickness / rules.scale - 0.1f) * maxf(speed - 1.5f * sqrtf((float)GRAVITY * rules.scale), 0);
    return minf(rules.erosion * rules.density * bite * area * seconds, 0.5f * mass);
}

// Feistl's detrainment.
PHYSICS float mass_held_by_forest(float forest, float mass, float area, float speed, float seconds) {
    return forest > 0 && speed > 0 ? minf(forest / speed * area * seconds, 0.5f * mass) : 0;
}

// A parcel's next velocity, from the nodes' values at its place: how the ground rises, their `flow` and their `push`.
PHYSICS Vec3 depth_accelerate(const DescentRules rules, Vec2 ground, Vec4 flow, Vec4 push, Vec3 velocity, float dt) {
    const float g = (float)GRAVITY, curvature = rules.curvature / dt, mixing = dt / rules.cell;
    float nz = 1 / sqrtf(1 + square(ground.x) + square(ground.y));
    float nx = -ground.x * nz, ny = -ground.y * nz, thickness = maxf(flow.w, 1e-6f);
    float u = velocity.x, v = velocity.y, w = velocity.z;
    // The ground has turned under the parcel. Following it costs no speed, but presses on the bed.
    float sinking = -(u * nx + v * ny + w * nz), speed = sqrtf(u * u + v * v + w * w);
    float du = flow.x - u, dv = flow.y - v, dw = flow.z - w;
    float rate =
              mixing * (WAVE_MIXING * sqrtf(g * nz * thickness) + SUBGRID_MIXING * sqrtf(du * du + dv * dv + dw * dw)),
          share = rate / (1 + rate);
    u += share * du, v += share * dv, w += share * dw;
    float whole = u * u + v * v + w * w, off = u * nx + v * ny + w * nz;
    float kept = sqrtf(whole / maxf(whole - off * off, 0.5f * whole + 1e-20f)) / (1 + maxf(push.z, 0));
    // Gravity and the slope of the flow's surface, both along the ground.
    float ax = -g * nz * push.x, ay = -g * nz * push.y, into = ax * nx + ay * ny - g * nz;
    u = kept * (u - off * nx) + dt * (ax - into * nx);
    v = kept * (v - off * ny) + dt * (ay - into * ny);
    w = kept * (w - off * nz) + dt * (-g - into * nz);
    float load = thickness * maxf(g * nz + curvature * sinking, 0), trial = sqrtf(u * u + v * v + w * w);
    float slowed = maxf(trial - dt * friction_grip(&rules.friction, rules.density, load, speed) / thickness, 0) /
                   ((trial + 1e-20f) * (1 + dt * push.w * speed / thickness));
    return vec3(slowed * u, slowed * v, slowed * w);
}
