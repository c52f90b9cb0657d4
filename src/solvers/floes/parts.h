// What the files of the floes' solver share.
#pragma once

#include "base/random.h"
#include "compute/parallel.h"
#include "materials/water.h"
#include "solvers/floes/floes.h"

// Skin drag of the air at 10 m and of the water, on level ice; and the air's density, kg/m3.
#define AIR_DRAG 0.0016f
#define WATER_DRAG 0.0055f
#define COLD_AIR_DENSITY 1.3f

// A floe or a wall during one step.
typedef struct Slab {
    Convex outline;
    Box bounds; // with a margin for its travel
    Vec2 centre;
    Vec3 velocity;
    float spin;
    Vec2 tilting;
    float surge, heave, yaw, tilt; // the inverses of its inertias; 0 for what does not give way
    // The greatest level and downward forces that one other thing puts on it, N; and where, and which way, the greater
    // acts.
    float pushed, pressed;
    Vec2 struck, blow;
    bool is_rafted;
} Slab;

// Where an obstacle meets the water.
typedef struct Wall {
    Convex outline, below; // at the surface, and `drop` under it
    Vec2 velocity;
    float spin, drop;
    uint32_t part;
} Wall;
typedef ARRAY(Wall) Walls;

// Appends the still scene as posts about `width` wide; and each moving part as one hull.
bool walls_add_still(Context *ctx, const Obstacles *obstacles, Box area, float draft, float width, Walls *walls);
bool walls_add_moving(Context *ctx, const Obstacles *obstacles, Box area, float draft, Walls *walls);

typedef struct Press {
    uint32_t slabs[2]; // the second is a floe
    Vec2 point;
    Vec3 normal; // unit, toward the second
    float depth; // negative across a gap, m
    float most;  // the force at which the ice crushes there, N
    float friction;
    bool is_raft;
    // The solver fills these.
    float pressure;  // the normal impulse so far, N s
    Vec3 rubbing;    // likewise
    float masses[2]; // that resist them
} Press;
typedef ARRAY(Press) Presses;

enum { PRESS_SHARES = 32 };

struct Pack {
    FloeLaw law;
    Floes *floes;
    const Lake *lake;
    Obstacles *obstacles;
    Walls walls;
    size_t still;      // how many of those do not move
    ARRAY(Slab) slabs; // the floes, and then the walls
    size_t count;      // of the floes among them
    Presses presses, shares[PRESS_SHARES];
    Indices starts, members; // the slabs in each cell of a grid
};

float pack_draft(const Floes *floes); // of its thickest floe
// Fills a floe's slab, and lets water and wind act on it.
void floe_float(const Pack *pack, Floe *floe, float seconds, Slab *slab);
bool pack_find_presses(Context *ctx, Pack *pack, float seconds);
bool pack_solve_presses(Context *ctx, Pack *pack, float seconds);
// Splits and bends the floes that were loaded beyond their strength.
bool pack_break(Context *ctx, Pack *pack);

// The part of a floe within an outline, which is given from its centre and before it turned. It moves as that part did.
Floe floe_piece(const Floe *whole, Convex outline, int64_t id);
Convex floe_own_outline(const Floe *floe);
static inline Vec2 turned_by(Vec2 v, float angle) {
    float c = cosf(angle), s = sinf(angle);
    return vec2(c * v.x - s * v.y, s * v.x + c * v.y);
}
static inline Vec2 spun(float spin, Vec2 arm) {
    return vec2(-spin * arm.y, spin * arm.x);
}
