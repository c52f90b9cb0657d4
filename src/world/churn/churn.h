// The churn: ground that has been trodden, and snow that has been set moving.
//
// The cover stays in the coat and the fields, and the plots hold only how it differs. So their part of the total is
// negative where matter has become points or litter.
#pragma once

#include "materials/matter.h"
#include "solvers/clods/clods.h"
#include "solvers/ground/tracks.h"

typedef enum GroundKind { GROUND_SNOW, GROUND_SAND, GROUND_MUD } GroundKind;

enum { SPREAD_SIDE = 129 };

// An even layer of sand or mud on the scene's lowest surface.
typedef struct Spread {
    Vec2 low, high;
    float depth;
    ARRAY(float) floors; // SPREAD_SIDE by SPREAD_SIDE heights, or none
} Spread;

typedef struct Churn {
    Matter unit;  // a cubic metre of the cover; its volume is 0 in a world without a churn
    int32_t kind; // a GroundKind
    Spread spread;
    Indices movers; // the instances that have moved, which the cover does not lie on or against
    Plots plots;
    Litter litter;
    Clods clods;
    // As the last stage planned them:
    Chute chute;
    Box region;      // where most of the given snow will be, for cameras
    float lump_size; // m
    float wetness;   // for the look: 0 is dry and 1 slush
    Vec3 colour;     // of sand or mud, linear
    SnowAccount account;
} Churn;

static inline bool churn_exists(const Churn *churn) {
    return churn->unit.volume > 0;
}

static inline double spread_volume(const Spread *spread) {
    return spread->floors.count
               ? (double)spread->depth * (spread->high.x - spread->low.x) * (spread->high.y - spread->low.y)
               : 0;
}

void churn_free(Churn *churn);
Matter churn_total(const Churn *churn);
Box churn_bounds(const Churn *churn); // of the ground that has changed, and the region

// The height of the lowest surface in the bounds, or else their own lowest.
bool spread_lay(Context *ctx, const Rays *scenery, Box bounds, float depth, Spread *spread);
bool spread_mesh(Context *ctx, const Spread *spread, Mesh *mesh); // closed, with normals
