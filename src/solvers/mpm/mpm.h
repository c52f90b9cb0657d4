// The material point method: moving least squares with affine transfers, on tiles of grid that exist only where there
// is matter.
#pragma once

#include "solvers/rigid/obstacles.h"

// A symmetric tensor.
typedef struct Symmetric {
    Vec3 diagonal, across; // the second is xy, yz and zx
} Symmetric;

// A point's other flags are the caller's.
enum {
    POINT_POISED = 1, // it has no weight, as if the stress of lying at rest held it
    POINT_ROOTED = 2, // it is strained, but does not move
};

// All that is kept of a point, so that a checkpoint between two calls of `mpm_advance` resumes to the bit.
typedef struct MpmPoint {
    Vec3 position;
    float mass; // kg
    Vec3 velocity;
    float memory;     // its solid's
    Vec3 gradient[3]; // how the velocity changes along each axis, 1/s
    Symmetric strain; // the elastic left Cauchy-Green tensor, less the identity
    Symmetric stress; // Kirchhoff's, over the density at rest
    float strength;   // a factor on its solid's limits, which the law may change
    uint8_t flags;
    uint8_t calm; // this and the rest are the caller's
    uint32_t id;
    float heat;
} MpmPoint;
typedef ARRAY(MpmPoint) MpmPoints;

MpmPoint mpm_point(Vec3 position, Vec3 velocity, float mass); // without strain or a past

// Where matter that is not simulated holds the rest still.
typedef struct Anchorage {
    bool (*holds)(const void *map, Vec3 point); // NULL for nowhere; it is called on any thread
    const void *map;                            // which may change between calls of `mpm_advance`
} Anchorage;

typedef struct MpmSetup {
    const struct Solid *solid; // it must outlast the solver
    float spacing;             // of the grid, m; eight points to a cell suit it
    float friction;            // Coulomb's, on walls: 0 slips, and INFINITY sticks even when pulled
    Vec3 gravity;
    float adhesion;   // to walls, over the density, m2/s2
    bool closes_gaps; // a wall holds a node only once matter is about to touch it, and not from a cell away
    bool is_implicit; // in its elastic forces, which allows longer steps
    float fixed_step; // s; 0 to follow the speed of sound
    Anchorage anchorage;
} MpmSetup;

typedef struct Mpm Mpm;

Mpm *mpm_open(Context *ctx, const MpmSetup *setup, Obstacles *obstacles); // NULL on failure

typedef enum Dealing {
    DEAL_NONE,  // every rank has all the points
    DEAL_SLABS, // for an advance
    DEAL_RUNS,  // of the order, one after the other by rank
} Dealing;
// Puts the first `*count` points in the order of their tiles and ids, after dealing them out among the ranks.
bool mpm_arrange(Context *ctx, Mpm *mpm, MpmPoints *points, size_t *count, Dealing dealing);
// Moves the points and the obstacles on, in steps of its own choosing. Between calls, points may come and go.
bool mpm_advance(Context *ctx, Mpm *mpm, MpmPoint *points, size_t count, double seconds);
// The same for the first `*count` points of a list, in the order that `mpm_arrange` has just given them. Among ranks
// those are a slab's, and points come and go.
bool mpm_advance_arranged(Context *ctx, Mpm *mpm, MpmPoints *points, size_t *count, double seconds);
void mpm_close(Mpm *mpm);

typedef struct MpmTally {
    size_t steps, retries, iterations; // since it was opened
    size_t bytes;                      // of its tiles and tables now, without the walls
} MpmTally;

MpmTally mpm_tally(const Mpm *mpm);
