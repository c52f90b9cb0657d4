// What passes between a material point and its 27 nodes, with quadratic splines.
#pragma once

#include "solvers/mpm/grid_physics.h"

typedef struct Stencil {
    Quad weights[3]; // of the three nodes, along each axis
    Quad offset;     // of the point from the lowest node, in cells
    int node;        // that one
    uint32_t hidden, opposite;
} Stencil;

WIDE_INLINE Stencil stencil_at(Quad place) {
    int x = (int)LANE(place, 0), y = (int)LANE(place, 1), z = (int)LANE(place, 2);
    Quad f = place - quad(vec3((float)x, (float)y, (float)z), 0);
    return (Stencil){
        {0.5f * (1 - f) * (1 - f), 0.5f + f * (1 - f), 0.5f * f * f}, f + 0.5f, x + TILE_SIDE * (y + TILE_SIDE * z)};
}

WIDE_INLINE int field_of(uint32_t hidden, uint32_t opposite, int bit) {
    return (int)((hidden >> bit & 1) + (opposite >> bit & 1));
}

WIDE_INLINE int node_of(const Stencil *s, bool walled, int x, int y, int z) {
    int field = walled ? field_of(s->hidden, s->opposite, x + 3 * y + 9 * z) : 0;
    return s->node + x + TILE_SIDE * (y + TILE_SIDE * z) + NODES * field;
}

// What a point gives its nodes, before their weights.
typedef struct Gift {
    Quad lowest;    // the momentum and mass at the lowest node
    Quad slopes[3]; // how they change from node to node
} Gift;

// `d` and `a` are the stress along and across the axes, over the density at rest; it acts for the step. `carried` is
// the velocity and then the mass, for each unit of `mass`, which is in cells.
WIDE_INLINE Gift gift_of(const Stencil *s, float mass, Quad carried, const Vec3 gradient[3], Vec3 d, Vec3 a, float step,
                         float spacing, float per_metre) {
    float push = -4 * step * per_metre * mass, sweep = LANE(carried, 3) * spacing * mass;
    Gift gift = {carried * mass,
                 {quad(vec3(d.x, a.x, a.z), 0), quad(vec3(a.x, d.y, a.y), 0), quad(vec3(a.z, a.y, d.z), 0)}};
    for (int k = 0; k < 3; k++) {
        gift.slopes[k] = gift.slopes[k] * push + quad(gradient[k], 0) * sweep;
        gift.lowest -= gift.slopes[k] * component(quad_xyz(s->offset), k);
    }
    return gift;
}

// Turns a node's momentum into its velocity, and keeps its mass. Returns the square of its speed.
WIDE_INLINE float node_move(Quad *node, bool moves, Quad fall) {
    float mass = LANE(*node, 3);
    if (!moves) {
        *node = quad(vec3(0, 0, 0), mass);
        return 0;
    }
    *node = *node / mass + fall;
    LANE(*node, 3) = mass;
    float squared = dot3(quad_xyz(*node), quad_xyz(*node));
    return squared < INFINITY ? squared : INFINITY;
}

// The velocity and mass at a point, and then how they change for each cell along each axis.
WIDE_INLINE void sample(GLOBAL const Quad *nodes, const Stencil *s, bool walled, Quad found[4]) {
    Quad levers[3], sum = ZERO_QUAD, along_x = ZERO_QUAD, along_y = ZERO_QUAD, along_z = ZERO_QUAD;
    for (int k = 0; k < 3; k++)
        levers[k] = 4 * s->weights[k] * ((float)k - s->offset);
    PRAGMA(GCC unroll 3)
    for (int z = 0; z < 3; z++) {
        Quad layer = ZERO_QUAD, layer_x = ZERO_QUAD, layer_y = ZERO_QUAD;
        PRAGMA(GCC unroll 3)
        for (int y = 0; y < 3; y++) {
            Quad a = nodes[node_of(s, walled, 0, y, z)], b = nodes[node_of(s, walled, 1, y, z)];
            Quad c = nodes[node_of(s, walled, 2, y, z)];
            Quad row = a * LANE(s->weights[0], 0) + b * LANE(s->weights[1], 0) + c * LANE(s->weights[2], 0);
            Quad row_x = (a - b) * LANE(levers[0], 0) + (c - b) * LANE(levers[2], 0);
            layer += row * LANE(s->weights[y], 1), layer_x += row_x * LANE(s->weights[y], 1),
                layer_y += row * LANE(levers[y], 1);
        }
        sum += layer * LANE(s->weights[z], 2), along_z += layer * LANE(levers[z], 2);
        along_x += layer_x * LANE(s->weights[z], 2), along_y += layer_y * LANE(s->weights[z], 2);
    }
    found[0] = sum, found[1] = along_x, found[2] = along_y, found[3] = along_z;
}
