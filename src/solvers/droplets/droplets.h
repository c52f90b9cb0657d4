// Drops of rain on triangles, after Kaneda and others: they land, stick, merge, run, leave trails and drip.
#pragma once

#include "geometry/rays.h"

// How water and the surface behave. Lengths and times are those of drops at their true size.
typedef struct DropletLaw {
    float scale;         // drops are this many times their true size, and behave alike (Froude's scaling)
    float contact_angle; // radians: the receding one, at which a drop is left when it has recoiled
    float hysteresis;    // by which the advancing angle is greater
    float affinity;      // how uneven the surface's hold is, from 0 to 1
    float affinity_size; // of its patches, m
    float trail;         // a factor on the water that a running drop leaves
    float trail_life;    // until that has broken into beads, s
    float wet_time;      // for which its path draws other drops, s
    float splash;        // the greatest share of a drop that an impact scatters
} DropletLaw;

typedef enum DropletMotion { DROPLET_RESTS, DROPLET_RUNS, DROPLET_FLIES } DropletMotion;

typedef struct Droplet {
    int64_t id;
    double mass;   // kg; 0 once it is gone
    double struck; // the time of its last impact
    Vec3 position; // the middle of its footprint; in flight, its centre
    Vec3 normal;   // of the surface, on its side
    Vec3 velocity;
    Vec3 crease;     // as in a Drop
    Vec3 waymark;    // a point that it passed lately,
    float travelled; // and how far it has run since
    float radius;    // of its footprint when it has recoiled
    float splat;     // the same at the height of that impact
    uint32_t knot;   // the last of its trail, or NO_INDEX
    int32_t motion;  // a DropletMotion
} Droplet;

// A short length of a trail. When its water has gone into beads it stays for a while, as a wet mark.
typedef struct Knot {
    double mass, laid; // kg, and when
    Vec3 position, normal;
    float length;
    uint32_t next; // toward the drop, and later in the list; or NO_INDEX
} Knot;

typedef struct Droplets {
    DropletLaw law;
    Box region;        // in which rain is followed
    ARRAY(bool) holds; // by instance, whether drops stay on it; empty until there has been rain
    double time;
    uint64_t ticks;
    int64_t next_id;
    ARRAY(Droplet) list;
    ARRAY(Knot) knots;
} Droplets;

typedef struct Shower {
    double rate;    // on level ground, m/s
    double typical; // the rate whose sizes of drop it has
    Vec3 wind;
    float smallest; // the least diameter that is followed, m; larger drops carry the water of smaller ones
    uint64_t seed;
} Shower;

typedef struct DropletAccount {
    double in, out; // kg
} DropletAccount;

// Lets time pass, and adds to the account. The store is all that lasts between calls.
bool droplets_advance(Context *ctx, Droplets *store, const Rays *rays, const Shower *shower, double seconds,
                      DropletAccount *account);
// Adds a drop in flight, or at rest or running on a surface, from its mass, position, normal, velocity and motion.
bool droplets_add(Context *ctx, Droplets *store, Droplet drop);
static inline bool droplets_exist(const Droplets *store) {
    return store->holds.count > 0;
}
double droplets_mass(const Droplets *store); // with the trails
void droplets_free(Droplets *store);
