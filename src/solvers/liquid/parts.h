// What the parts of the liquid solver share.
#pragma once

#include "base/random.h"
#include "compute/kernel.h"
#include "compute/wide.h"
#include "materials/water.h"
#include "numerics/poisson.h"
#include "solvers/liquid/liquid.h"
#include "solvers/liquid/walls.h"

#define SKIN 0.2f // spacings that particles keep from walls

// A neighbour within two spacings. What `factor` is depends on the method.
typedef struct Pair {
    uint32_t other;
    float factor;
} Pair;

// What the particles of one brick have found. The lists keep their memory from step to step.
typedef struct Parish {
    ARRAY(Touch) touches;
    ARRAY(Pair) pairs;
    bool has_gone; // some are drained or lost
} Parish;

// A particle's places in those lists.
typedef struct Ties {
    uint32_t touch, pair;
    uint16_t touches, pairs;
} Ties;

// A free body while pressure acts on it.
typedef struct Floater {
    PartView view;       // whose velocity and spin are what they will be without the liquid
    Vec3 velocity, spin; // what the liquid adds
    Shove shove;
} Floater;

struct LiquidSolver {
    LiquidSetup setup;
    Liquid *liquid;
    Obstacles *obstacles;
    InstructionSet isa;
    uint64_t moment; // a random key for the step
    bool is_last;    // the step, of those asked for
    Box bounds;      // outside which particles are lost
    size_t iterations;
    Census census; // of cells two spacings wide; the motes are in its order
    Walls walls;
    Motes spare;
    ARRAY(Parish) parishes;
    ARRAY(Ties) ties;
    ARRAY(Vec3) moves;       // a method's result, besides the velocities
    ARRAY(Floater) floaters; // by part
    ARRAY(Quad) work;
    struct Staggered *grid;
};

#define FOR_BRICKS(ctx, s, b)                                                                                          \
    PARALLEL_FOR(ctx, 1)                                                                                               \
    for (size_t b = 0; (b) < (s)->census.peopled; (b)++) /* NOLINT(bugprone-macro-parentheses) */

static inline const Touch *touches_of(const LiquidSolver *s, size_t brick, size_t mote) {
    return s->ties.items[mote].touches ? s->parishes.items[brick].touches.items + s->ties.items[mote].touch : NULL;
}

static inline const Pair *pairs_of(const LiquidSolver *s, size_t brick, size_t mote) {
    return s->ties.items[mote].pairs ? s->parishes.items[brick].pairs.items + s->ties.items[mote].pair : NULL;
}

static inline float mote_mass(const LiquidSolver *s) {
    return (float)(s->setup.density * mote_volume(s->liquid));
}

static inline bool is_drained(const LiquidSolver *s, Vec3 at) {
    Vec3 gap = sub3(at, s->setup.drain);
    return dot3(gap, gap) < square(s->setup.drain_radius);
}

// So is one that has diverged.
static inline bool is_lost(const LiquidSolver *s, Vec3 at) {
    Box b = s->bounds;
    return !(at.x >= b.low.x && at.y >= b.low.y && at.z >= b.low.z && at.x <= b.high.x && at.y <= b.high.y &&
             at.z <= b.high.z);
}

// Thin liquid is held from leaving a wall, and braked by it as a turbulent or a creeping film is. `thinness` runs from
// 0 in the bulk to 1. On a floor it would spread thinner than a particle can, and so is braked harder.
static inline Vec3 clung(const LiquidSolver *s, const Touch *touch, Vec3 velocity, float thinness, float dt) {
    Vec3 slip = sub3(velocity, touch->velocity);
    float spacing = s->liquid->spacing, near = smoothstep(2, 1, touch->distance / spacing);
    float roughness = lerpf(0.012f, 0.05f, square(thinness) * smoothstep(0.7f, 0.95f, touch->normal.z));
    float braking = thinness * dt * (roughness * length3(slip) + 1.5f * near * s->setup.viscosity / spacing) / spacing;
    float held = clampf(dot3(slip, touch->normal), 0, s->setup.cling * thinness * (float)GRAVITY * dt);
    return along3(touch->velocity, along3(slip, touch->normal, -held), 1 / (1 + braking));
}

// travel.c: advances the obstacles, and takes each particle as far along its move as they allow.
bool liquid_travel(Context *ctx, LiquidSolver *s, float dt);

// feed.c
bool tap_pour(Context *ctx, LiquidSolver *s, double from, double to, LiquidAccount *account);
void guide_steer(Context *ctx, LiquidSolver *s, float dt);

// floaters.c

void floaters_begin(LiquidSolver *s, float dt);
void floaters_clear(LiquidSolver *s); // of what the liquid has given
// Impulses add up, and then change the velocities.
void floater_push(Floater *floater, Vec3 point, Vec3 impulse);
void floaters_respond(LiquidSolver *s);
void floaters_shove(LiquidSolver *s); // hands the impulses over, and takes the change as given
static inline bool is_free(const LiquidSolver *s, uint32_t part) {
    return part != STILL_PART && isfinite(s->floaters.items[part].view.mass);
}
static inline Vec3 floater_change(const Floater *floater, Vec3 point) {
    return add3(floater->velocity, cross3(floater->spin, sub3(point, floater->view.centre)));
}
static inline Vec3 floater_course(const Floater *floater, Vec3 point) {
    return add3(floater->view.velocity, cross3(floater->view.spin, sub3(point, floater->view.centre)));
}

// pairs_kernels.c: lists the neighbours of a brick's particles that no wall hides. `points` are in spacings, and
// `factor` gets the distance.
typedef bool PairFinder(Context *ctx, LiquidSolver *s, size_t brick, const Quad *points);
DECLARE_KERNEL(PairFinder, find_pairs);
// liquid.c: makes room for so many arrays of `work`, puts the points in the first, and finds all pairs.
bool liquid_pair_up(Context *ctx, LiquidSolver *s, size_t arrays);

// flip.c
void flip_free(struct Staggered *grid);
