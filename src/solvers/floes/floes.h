// Pack ice: convex plates that float on a lake, collide, slide over each other and break.
#pragma once

#include "geometry/convex.h"
#include "solvers/rigid/obstacles.h"
#include "solvers/waves/lake.h"

enum { MOST_FLOE_CORNERS = 12 };

typedef struct Floe {
    int64_t id, parent; // the second is the floe that it was part of at the start
    int32_t count;
    Vec2 corners[MOST_FLOE_CORNERS]; // from its centre, before it turned
    Vec2 home;                       // where that centre was at the start
    double volume;                   // of its ice, m3
    float thickness;                 // of its ice
    float wetness;                   // 1 once water has washed over it
    Vec3 position, velocity;         // of its centre, half way through the ice
    float yaw, spin;
    Vec2 slope, tilting; // how it rises along the world's x and y, and the rate of that
    // The plane that fits the water round it, as its slope and its height; how fast that changes; and whether those are
    // known.
    Vec3 sea, sea_rate;
    bool knows_sea;
} Floe;
typedef ARRAY(Floe) FloeList;

// What the ice has done to the hull, or without one to all that stands still: means over the last step, N.
typedef struct IceLoad {
    double force[3];
    double resistance; // the part against the hull's motion
    double peak;       // the greatest level force at any moment of that time
} IceLoad;

typedef struct FloeTally {
    double splits, bends; // events
    double work, way;     // that the hull has done against the ice, J; and how far it has gone, m
    double greatest_load; // N
} FloeTally;

// A store: all of it is part of the world's state.
typedef struct Floes {
    FloeList list;
    FloeList pattern; // the untouched field, which repeats beyond a sea's edges; else empty
    Box area;         // at the water's level
    Vec2 drifted;     // how far free floes have gone
    float size;       // of a typical one; 0 without floes
    float density;    // of the ice, kg/m3
    float snow;       // the depth on a floe, over its thickness
    float temperature;
    Box focus;    // where they will be seen from near by
    Box hull;     // of what moves through them; empty without that
    Vec2 heading; // unit, the way that it last went; else zero
    int64_t next_id;
    IceLoad load;
    FloeTally tally;
} Floes;

#define FLOE_SNOW_DENSITY 300.0f // kg/m3

static inline bool floes_exist(const Floes *floes) {
    return floes->size > 0;
}
// With their snow, for each cubic metre of ice.
static inline float floes_bulk_density(const Floes *floes) {
    return floes->density + FLOE_SNOW_DENSITY * floes->snow;
}
static inline float floe_area(const Floe *floe) {
    return (float)floe->volume / floe->thickness;
}
double floes_volume(const Floes *floes); // of their ice
Convex floe_outline(const Floe *floe);   // in the world's plan
void floes_free(Floes *floes);

typedef struct FloeLaw {
    float strength; // in bending, Pa
    float friction, hull_friction;
    Vec2 wind, current; // m/s; the first is at 10 m
} FloeLaw;

// Covers that share of the water in `area`, with floes of the store's size and about that thickness. They start adrift.
bool floes_sow(Context *ctx, Floes *floes, const FloeLaw *law, const Lake *lake, const Obstacles *obstacles,
               float concentration, float thickness);
// The share of the lake's deep water that they hide.
double floes_concentration(const Floes *floes, const Lake *lake);
// The velocity at which wind and water pull equally on a floe.
Vec2 floes_free_drift(const FloeLaw *law);

typedef struct Pack Pack;

// All that is given but the law must outlast the result, which is NULL on failure.
Pack *pack_open(Context *ctx, const FloeLaw *law, Floes *floes, const Lake *lake, Obstacles *obstacles);
float pack_longest_step(const Pack *pack); // s
// Moves the floes against the obstacles as they stand and move now; the caller advances those. It adds the step's load,
// times `share`, to the store's.
bool pack_advance(Context *ctx, Pack *pack, float seconds, float share);
// How many floes lay on another in the last step.
size_t pack_rafted(const Pack *pack);
void pack_close(Pack *pack);
