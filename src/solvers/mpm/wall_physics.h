// What a wall does to one node or point of the MPM solver.
#pragma once

#include "solvers/mpm/grid_physics.h"
#include "solvers/rigid/resistance_physics.h"
#include "solvers/rigid/triangle_physics.h"

#define NEAR_WALL 0.5f  // cells; a node in the open that is so near is held too
#define HELD_DEPTH 0.6f // cells of matter that the held nodes stand for
#define WHOLE_STENCIL ((1u << STENCIL) - 1)
enum { MOST_PUSHES = 4 };

// Whether a wall lies between a point and one of its nodes. Each file that includes this defines it.
typedef struct Lookout Lookout;
static bool is_blocked(const Lookout *lookout, Vec3 from, Vec3 to);

// The nodes of a stencil that are joined to some by open edges.
static inline uint32_t flood(const uint32_t open[3], uint32_t reached) {
    for (uint32_t before = 0; reached != before;) {
        before = reached;
        for (int axis = 0, stride = 1; axis < 3; axis++, stride *= 3)
            reached |= (reached & open[axis]) << stride | (reached >> stride & open[axis]);
    }
    return reached;
}

// A point reaches whatever is joined to the first of the eight nodes round it that it can see.
static inline void look(const Lookout *lookout, const uint32_t open[3], GLOBAL const WallNode *nodes, float spacing,
                        const int32_t lowest[3], Vec3 place, Vec3 point, Sight *sight) {
    const int low[3] = {(int)place.x, (int)place.y, (int)place.z};
    sight->hidden = flood(open, 1) == WHOLE_STENCIL ? 0 : WHOLE_STENCIL, sight->opposite = 0;
    for (int corner = 0; corner < 8 && sight->hidden == WHOLE_STENCIL; corner++) {
        int at[3];
        for (int k = 0; k < 3; k++)
            at[k] = corner >> (2 - k) & 1 ? (component(place, k) - (float)low[k] < 0.5f ? 0 : 2) : 1;
        if (!is_blocked(lookout, point, node_in_tile(spacing, lowest, low[0] + at[0], low[1] + at[1], low[2] + at[2])))
            sight->hidden &= ~flood(open, 1u << (at[0] + 3 * at[1] + 9 * at[2]));
    }
    for (int bit = 0; sight->hidden >> bit; bit++) {
        int x = low[0] + bit % 3, y = low[1] + bit / 3 % 3, z = low[2] + bit / 9;
        if (sight->hidden >> bit & 1 && dot3(sub3(point, node_in_tile(spacing, lowest, x, y, z)),
                                             nodes[x + TILE_SIDE * (y + TILE_SIDE * z)].toward) < 0)
            sight->opposite |= 1u << bit;
    }
}

// `given` is the mass that the tile's own points gave the node in this field.
static inline bool is_held(WallNode node, int field, float given, float spacing) {
    return given > 0 && node.barrier != NO_INDEX && (field != FIELD_OPEN || node.distance < NEAR_WALL * spacing);
}

static inline Vec3 wall_normal(WallNode node, int field) {
    return scale3(node.toward, field == FIELD_BEHIND ? 1 : -1);
}

// The most that adhesion changes a node's velocity in a step, m/s.
static inline float wall_stick(float adhesion, float step, float per_metre) {
    return adhesion * step * per_metre / HELD_DEPTH;
}

// That of a node, in cells, which lies so many cells off the flat face of a solid.
static inline float mass_beyond(float cells) {
    float tail = maxf(1.5f - cells, 0);
    return cells > 0.5f ? tail * tail * tail / 6 : 0.5f - 0.667f * cells;
}

// A node's mass tells how far matter is from it, and so from its wall. This is 1 once they touch.
static inline float closeness(WallNode node, int field, float mass, float per_metre) {
    float behind = (field == FIELD_BEHIND ? 1.0f : -1.0f) * node.distance * per_metre;
    return smoothstep(mass_beyond(behind + 0.55f), mass_beyond(behind + 0.25f) + 1e-6f, mass);
}

// Keeps a point that has come `from` somewhere on its side of a triangle, and a skin away. Returns their distance; or 0
// if it was pushed, along the normal.
static inline float push_off(const Vec3 c[3], Vec3 from, float skin, Vec3 *point, Vec3 *nearest, Vec3 *normal) {
    *nearest = triangle_closest(c, *point);
    Vec3 way = sub3(*point, *nearest), moved = sub3(*point, from);
    float distance = length3(way);
    bool crossed = square(distance) <= dot3(moved, moved) && triangle_meets_segment(c, from, *point);
    if (!crossed && distance >= 0.95f * skin)
        return distance;
    Vec3 face = unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
    *normal = crossed || distance < 0.01f * skin ? scale3(face, dot3(sub3(from, *nearest), face) < 0 ? -1 : 1)
                                                 : scale3(way, 1 / distance);
    *point = along3(*point, *normal, skin - dot3(way, *normal));
    return 0;
}
