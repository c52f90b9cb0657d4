// Liquid in three dimensions, as particles of one volume that no wall lets through.
#pragma once

#include "geometry/rays.h"
#include "geometry/route.h"
#include "solvers/rigid/obstacles.h"

typedef struct Mote {
    Vec3 position, velocity;
    Vec3 affine[3];    // the gradient of each component of the velocity, 1/s
    float pressure;    // Pa
    float froth;       // the share of the surface near it that foam covers
    float temperature; // C
    uint32_t id;
    bool touches; // it was near a wall in the last step
} Mote;
typedef ARRAY(Mote) Motes;

typedef enum FleckKind { FLECK_SPRAY, FLECK_FOAM, FLECK_BUBBLE } FleckKind;

// White water. It has no mass, and does not act on the liquid.
typedef struct Fleck {
    Vec3 position, velocity;
    float life; // s that are left
    float size; // from 0 to 1
    int32_t kind;
} Fleck;

typedef struct Liquid {
    float spacing; // the side of a cube of one particle's volume, m; 0 without a liquid
    Motes motes;
    int64_t next_id;
    ARRAY(Fleck) flecks;
} Liquid;

static inline double mote_volume(const Liquid *liquid) {
    return (double)liquid->spacing * liquid->spacing * liquid->spacing;
}

void liquid_free(Liquid *liquid);

typedef struct LiquidSolver LiquidSolver;
typedef struct LiquidMethod {
    const char *name;
    double particles[3]; // that suit it, by quality
    double bytes;        // for each, about
    float pitch;         // between the particles of a stream, in spacings
    bool packs_closely;  // its particles rest as stacked spheres do, and not in cubes
    bool slides;         // they need not start on a lattice
    float reach;         // within which they feel a wall, in spacings
    float (*longest_step)(const LiquidSolver *solver, float speed);
    bool (*step)(Context *ctx, LiquidSolver *solver, float dt);
} LiquidMethod;
extern const LiquidMethod liquid_flip, liquid_sph, liquid_globules;

// A round stream. It is widened if its flow needs that.
typedef struct Tap {
    Vec3 position, velocity;
    float radius;
    double flow, seconds; // m3/s, from the start of the stage for so long
} Tap;

// Liquid within `radius` of a route is drawn toward it, and along it at `speed`.
typedef struct Guide {
    Route route;
    float radius, speed;
} Guide;

typedef struct GlobuleLaw {
    float sound;    // the speed that their stiffness gives it, m/s
    float strength; // in tension, when they have set, Pa
    float friction;
    float melting_point, wall_temperature;
    float diffusivity; // of heat, m2/s
} GlobuleLaw;

typedef struct LiquidSetup {
    const LiquidMethod *method;
    int quality;
    float viscosity;   // m2/s
    float tension;     // N/m
    float cling;       // how hard walls draw thin liquid, in gravities
    float liveliness;  // the share of its own velocity that a particle keeps for a tenth of a second
    float white_water; // times the usual amount
    float temperature; // of what is poured
    Vec3 gravity;
    Tap tap;
    Vec3 drain;
    float drain_radius;
    Guide guide;
    GlobuleLaw globules;
    Box bounds;
    float underhang;     // what leaves the bounds is lost, once it is this far under them and under all carried parts
    const Rays *scenery; // stops white water
    float density;       // kg/m3
    void *user;          // for a method that is not this folder's
} LiquidSetup;

typedef struct LiquidAccount {
    size_t poured, choked, drained, lost; // particles
    size_t steps, iterations;
} LiquidAccount;

// All that is given must outlast the result, which is NULL on failure.
LiquidSolver *liquid_open(Context *ctx, const LiquidSetup *setup, Liquid *liquid, Obstacles *obstacles);
// `elapsed` is on the tap's clock.
bool liquid_advance(Context *ctx, LiquidSolver *solver, double elapsed, double seconds, LiquidAccount *account);
void liquid_close(LiquidSolver *solver);

// feed.c

bool liquid_add(Context *ctx, Liquid *liquid, Vec3 position, Vec3 velocity, float temperature);
// Whether a point is to be liquid, and its velocity. Called on any thread.
typedef bool LiquidShape(const void *shape, Vec3 point, Vec3 *velocity);
// Adds particles on the method's lattice, wherever a shape within a box wants them.
bool liquid_fill(Context *ctx, const LiquidSetup *setup, Box box, LiquidShape *wants, const void *shape,
                 Liquid *liquid);
