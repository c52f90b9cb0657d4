// What the files of the method `particles` share.
#pragma once

#include "geometry/buckets.h"
#include "solvers/avalanche/parts.h"

enum { MOST_NEIGHBOURS = 64 };

// A parcel during one slice. Stresses are over the density, m2/s2.
typedef struct Lump {
    Quad position; // as predicted for the end of the step, in kernel radii
    Quad velocity; // likewise predicted, m/s
    Quad diagonal; // of the whole stress
    Quad across;   // its xy, yz and zx
} Lump;

// The ground under one.
typedef struct Tread {
    Vec3 normal;
    float height; // of the parcel over it, m
} Tread;

typedef struct Bingham {
    ARRAY(Lump) lumps;
    ARRAY(Tread) treads;
    Indices neighbours; // MOST_NEIGHBOURS for each, filled up to a whole vector with its own index
    Indices counts;
    Vec3 centre; // from which the lumps' positions count
    float sound; // m/s
    Barriers near;
    ARRAY(struct Nudge) nudges;
} Bingham;

static inline float bingham_radius(const Avalanche *avalanche) {
    return 2 * avalanche->spacing;
}

// Sums over a parcel's neighbours, with Wendland's kernel.
typedef struct Crowding {
    float density;    // relative to rest
    Vec3 gradient[3]; // how the velocity changes along each axis, in kernel radii
    Vec3 lag;         // the neighbours' weighted velocity, less its own
} Crowding;

typedef Crowding BinghamSurvey(const Bingham *bingham, size_t i);
typedef Vec3 BinghamPush(const Bingham *bingham, size_t i); // the divergence of the stress, in kernel radii
DECLARE_KERNEL(BinghamSurvey, bingham_survey);
DECLARE_KERNEL(BinghamPush, bingham_push);

// Trades momentum between the parcels and the objects that move, before a step moves both.
bool bingham_meet_bodies(Context *ctx, Descent *descent, float dt);
