// γ-ton tracing (Chen et al. 2005): particles that fly, bounce, flow and settle, and carry stains between surfels.
//
// Tracing records the surfels that each ton visits. Transport then replays the records, so that what tons take from a
// surfel is known to add up to what it offers.
#pragma once

#include "geometry/surfels/surfels.h"
#include "numerics/grain.h"
#include "solvers/tons/ton_physics.h"

enum { CARGOES = 3 };
typedef struct Cargo {
    double kg[CARGOES];
} Cargo;

typedef struct Emitter {
    EmitterKind kind;
    Motion motion;
    size_t count;
    Box focus;     // gets most of the tons; the rest of the scene gets fewer and heavier ones
    Vec3 velocity; // of rain or a leak, m/s
    float gusts;   // the standard deviation of its level components
    Vec3 point;
    Cargo load; // that a ton starts with, by unit of weight
    uint64_t key;
} Emitter;

typedef struct TonScene {
    const Rays *rays;
    const Surfels *surfels;
    const Motion *reflectance; // by surfel
    const float *absorption;   // likewise: the chance that rain soaks in where it lands; may be NULL
    Box bounds;
    float step;          // how far a ton flows between two draws, m
    float spacing;       // of the finest surfels
    const Grain *relief; // unevenness too fine for the mesh, which gathers flow into rivulets
    float meander;       // its slope
} TonScene;

// After the first, each visit stands for one spacing of its surfel's grid travelled, or for a drop's impact.
typedef struct TonBatch {
    ARRAY(Ton) tons;
    Indices visits;
    Cargo load; // the emitter's
    size_t segments, flow_steps;
} TonBatch;

typedef struct TonPaths {
    ARRAY(TonBatch) batches;
} TonPaths;

// Appends to `paths`, which starts zeroed, tons whose weights are `scale` times the emitter's.
bool tons_trace(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, TonPaths *paths);
void tons_free(TonPaths *paths);

// Weights by surfel, added to what the arrays hold. Any may be NULL.
typedef struct TonTally {
    float *landed, *flowed, *settled;
    double emitted_weight, settled_weight, escaped_weight;
    Cargo emitted_load;
    size_t tons, segments, flow_steps;
} TonTally;

void tons_tally(const TonPaths *paths, TonTally *tally);

// γ-transport. Tons that visit a surfel share all of its `loose` cargo by weight, and leave the share `grip` of their
// load at each visit, in `bonded`. A ton that settles sheds the rest over the last of its path. Adds to `escaped` what
// the others take away.
bool tons_carry(Context *ctx, const TonPaths *paths, size_t surfels, const float *grip, Cargo *loose, Cargo *bonded,
                Cargo *escaped, Bytes *scratch);
