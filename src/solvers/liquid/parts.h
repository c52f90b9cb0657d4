// What the parts of the liquid solver share.
#pragma once

#include "base/random.h"
#include "compute/kernel.h"
#include "compute/wide.h"
#include "materials/water.h"
#include "numerics/poisson.h"
#include "solvers/liquid/liquid.h"
#include "solvers/liquid/walls.h"

// What the particles of one brick have found. The lists keep their memory from step to step.
typedef struct Parish {
    ARRAY(Touch) touches;
    ARRAY(Pair) pairs;
    size_t most_motes; // for which they have had room
    bool has_gone;     // some are drained or lost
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
    struct SphDevice *device; // NULL on the processor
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
    return is_within_drain(s->setup.drain, s->setup.drain_radius, at);
}

static inline bool is_lost(const LiquidSolver *s, Vec3 at) {
    return is_outside(s->bounds, at);
}

static inline Film film_of(const LiquidSolver *s) {
    return (Film){s->liquid->spacing, s->setup.viscosity, s->setup.cling, (float)GRAVITY};
}

static inline Vec3 clung(const LiquidSolver *s, const Touch *touch, Vec3 velocity, float thinness, float dt) {
    return film_clung(film_of(s), touch, velocity, thinness, dt);
}

// travel.c: advances the obstacles, and takes each particle as far along its move as they allow.
bool liquid_travel(Context *ctx, LiquidSolver *s, float dt);
// Its first part, which also sets the bounds. `reach` is that within which moving walls carry particles.
bool liquid_move_walls(Context *ctx, LiquidSolver *s, float dt, float *reach);

// sph_device.c: the whole of the method `sph`. Between the beginning and the end, motes may only be added.
bool sph_device_open(Context *ctx, LiquidSolver *s);
void sph_device_begin(LiquidSolver *s, double seconds);
// Gives a sample of the speeds on the device and a hundredth of all that will be sampled. Returns the first mote that
// is not there yet.
size_t sph_device_count_speeds(const LiquidSolver *s, size_t bins[SPEED_BINS], size_t stride, size_t *spared);
bool sph_device_step(Context *ctx, LiquidSolver *s, float dt, double elapsed, LiquidAccount *account);
bool sph_device_end(Context *ctx, LiquidSolver *s);
void sph_device_close(LiquidSolver *s);
// liquid.c: records the failure.
bool mote_diverged(Context *ctx, const Mote *mote, double elapsed);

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
