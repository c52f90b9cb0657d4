// Snow that moves, as material points under one of four methods.
//
// Only the points near motion are simulated. The rest sleep, and hold those still at their border; the cover becomes
// points only as motion nears it (Wong and Fu). Stray points fly without any solver.
#pragma once

#include "compute/share.h"
#include "solvers/ground/plots.h"
#include "solvers/mpm/mpm.h"
#include "solvers/spray/fall.h"

// The flags of a point, after those of the MPM. Its memory is the logarithm of its plastic volume, and its heat is in
// J/kg from liquid water at 0 C.
enum {
    CLOD_GIVEN = 4,   // it was filled or poured, and is not of the cover
    CLOD_FRESH = 8,   // no solver has seen it yet
    CLOD_INTACT = 16, // it is of the cover, and has never moved in earnest
};

// A grain's tie to a neighbour, in the method `dem`.
typedef struct Tie {
    uint32_t other; // its id, with TIE_BONDED if they are
    Vec3 memory;    // of a bond, its length at rest over their mean size, and its plastic strain; else their shear, m
} Tie;
#define TIE_BONDED 0x80000000u
enum { MOST_TIES = 20 };

typedef struct Tangle {
    uint32_t count;
    Tie ties[MOST_TIES];
} Tangle;

typedef struct Clods {
    float spacing; // the side of a new point's cube, m; 0 without any
    float density; // at rest, kg/m3
    MpmPoints points;
    uint32_t next_id;
    ARRAY(Tangle) tangles; // by id
    Plume mist;
    Share share;       // of the points
    double mass, heat; // of all ranks' points, if those are divided: kg and J
} Clods;

void clods_free(Clods *clods);
void clods_weigh(const Clods *clods, double *mass, double *heat); // those of all ranks

// With the air in it, m3.
static inline float clod_volume(const Clods *clods, const MpmPoint *point) {
    return point->mass / clods->density * expf(minf(point->memory, 0));
}

// From 0 in solid snow to 1 in snow that has come apart.
static inline float clod_looseness(const MpmPoint *point) {
    return smoothstep(0.05f, 0.3f, point->memory);
}

typedef enum SnowModel { SNOW_STOMAKHIN, SNOW_CAM_CLAY } SnowModel;

// Stresses are over the density, in m2/s2.
typedef struct SnowTraits {
    float stiffness, crush, tear; // Young's modulus, and the strengths in compression and in tension
    float hardening, friction;
    float sintering;            // the share of its hardening that it gains in tension too
    float lumpiness, lump_size; // how much weaker the seams between lumps are, 0 to 1; m
    float weak_layer;           // its height, as a share of the depth; NAN for none
    float wall_friction, adhesion;
    float basal_strength; // that holds the cover to a slope, besides friction
    float drag, mist;     // times the usual
    float heat;           // of new points, J/kg
    float air_temperature, wall_temperature, heat_speed;
    int model; // a SnowModel
    bool is_implicit, wakes_all;
    bool is_heated; // heat changes it within the run, so given snow never sleeps
} SnowTraits;

typedef struct SnowSolver SnowSolver;
typedef struct SnowMethod {
    const char *name;
    double points[3]; // that suit it, by quality
    double bytes;     // for each, about
    float jitter;     // of new points, in spacings
    float toughness; // a factor on the tensile strength, since one that tears between points does so sooner than a grid
    float deadening; // of its solid, which an implicit method needs and bears less of
    void *(*open)(Context *ctx, SnowSolver *solver);
    // Moves the first `count` points, and the obstacles. Points that are divided may come and go, which changes
    // `awake`.
    bool (*advance)(Context *ctx, SnowSolver *solver, size_t count, double seconds);
    void (*close)(void *engine);
    // Puts the first points in an order that follows from them alone, and deals them out if they are divided: for an
    // advance, or else as runs of that order. NULL for a method that needs the whole.
    bool (*arrange)(Context *ctx, SnowSolver *solver, size_t *count, bool for_advance);
} SnowMethod;
extern const SnowMethod snow_mpm, snow_sph, snow_dem, snow_flip;

// A stream of lumps.
typedef struct Chute {
    Vec3 position, velocity;
    float width;
    double seconds;
    int64_t points, poured; // in all, and so far
} Chute;

typedef struct SnowSetup {
    const SnowMethod *method;
    SnowTraits traits;
    Vec3 gravity;
    Ground ground;
    const Rays *scenery; // stops mist
    float abyss;         // what falls under this height is lost
} SnowSetup;

// What has happened since the caller zeroed it.
typedef struct SnowAccount {
    double added, added_heat, left, left_heat; // kg and J
    double lost,
        melted;         // what has left since the stage began, by falling off the scene and by running off as water, kg
    double warmth;      // from walls and air, J
    double point_steps; // that solvers took
    size_t steps, iterations, most_awake;
} SnowAccount;

// All that is given must outlast the result, which is NULL on failure.
SnowSolver *snow_open(Context *ctx, const SnowSetup *setup, Clods *clods, Obstacles *obstacles, SnowAccount *account);
// Leaves the points as outputs need them. It must follow the functions of sow.c, unless an advance does.
bool snow_settle(Context *ctx, SnowSolver *solver);
// `elapsed` is on the clock of the chute, which may be NULL.
bool snow_advance(Context *ctx, SnowSolver *solver, Chute *chute, double elapsed, double seconds);
void snow_close(SnowSolver *solver);

// sow.c

// Whether a point is to be snow, and its velocity. Called on any thread.
typedef bool SnowShape(const void *shape, Vec3 point, Vec3 *velocity);
// Adds points on a lattice, wherever a shape within a box wants them. They are `firmness` times as strong as the cover.
bool snow_fill(Context *ctx, SnowSolver *solver, Box box, SnowShape *wants, const void *shape, float firmness);
// Adds one with a mass that another store has lost.
bool snow_add(Context *ctx, SnowSolver *solver, Vec3 position, Vec3 velocity, float mass);
// Turns the cover in a box into points. They sleep, unless their slope fails.
bool snow_sow(Context *ctx, SnowSolver *solver, Box box);
// How cover of a vertical depth slides off a gradient.
typedef enum Failure { FAILS_NOT, FAILS_AT_BASE, FAILS_IN_LAYER } Failure;
Failure snow_failure(const SnowTraits *traits, float depth, float gradient);
