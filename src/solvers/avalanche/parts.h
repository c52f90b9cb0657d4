// What the files of the avalanche solver share.
#pragma once

#include "compute/kernel.h"
#include "compute/wide.h"
#include "solvers/avalanche/depth_physics.h"
#include "solvers/avalanche/descent.h"

// The centre of a cell. Only those under parcels are ever touched, so a wide relief costs no time.
typedef struct Node {
    Quad ground;   // how it rises along x and y, its height, and the cosine of its slope; 0 until it is needed
    Quad flow;     // velocity and thickness; while parcels are being summed, momentum and mass
    Quad push;     // how the thickness rises along x and y, the share of mass that parcels gain, and friction's drag
    float mass;    // kg
    uint32_t cell; // NO_INDEX in a void, and in the margin
    uint32_t unused[2];
} Node;

struct Descent {
    DescentSetup setup;
    Avalanche *avalanche;
    InstructionSet isa;
    Node *nodes;
    size_t pitch; // from one row of them to the next
    DescentRules rules;
    Indices touched;
    ARRAY(Footing) footings;
    float fastest, thickest;      // at the nodes, when parcels were last summed
    bool trades;                  // whether any node's mass changes in this slice
    struct DescentDevice *device; // NULL on the processor
    void *engine;                 // the method's
};

struct DescentMethod {
    // May be NULL, with `close`.
    bool (*open)(Context *ctx, Descent *descent, bool fresh);
    // How long the next slice may be, once parcels have been summed, s.
    float (*slice)(const Descent *descent);
    // Gives the parcels their nodes' gains and drag, and moves them on. It adds to `steps`.
    bool (*move)(Context *ctx, Descent *descent, float seconds, double *steps);
    void (*close)(void *engine);
};

// nodes.c. The first sums the parcels at the nodes, and notes the peaks. The second finds what pushes them.
bool nodes_sum(Context *ctx, Descent *descent);
bool nodes_trade(Context *ctx, Descent *descent, float seconds, DescentAccount *account);
void nodes_survey(const Descent *descent, size_t index); // fills its ground and its cell
// For methods in three dimensions: gives the parcels their gains and drag.
void nodes_brake(Context *ctx, Descent *descent, float seconds);

// One member of the four nodes, interpolated. `first` is that member of the first.
static inline Quad node_blend(const Quad *first, size_t pitch, Footing at) {
    enum { QUADS = sizeof(Node) / sizeof(Quad) };
    const Quad *second = first + pitch * QUADS;
    Quad upper = first[0] + at.x * (first[QUADS] - first[0]), lower = second[0] + at.x * (second[QUADS] - second[0]);
    return upper + at.y * (lower - upper);
}

// Slides a parcel that has come from a point along any building in its way. It meets those at a height over its path.
void descent_meet_buildings(const Descent *descent, Vec3 from, float height, Vec3 *position, Vec3 *velocity);

typedef void DepthKernel(const Descent *descent, size_t first, size_t count, float dt);
enum { DEPTH_BATCH = 128 };
DECLARE_KERNEL(DepthKernel, depth_move);

// device.c: the depth-averaged method on the context's device.

bool descent_device_open(Context *ctx, Descent *descent);
void descent_device_close(Descent *descent);
// Parcels, and the maps near them, stay there between these two, for so many slices at most. The second books what they
// traded. Parcels that leave the relief wait at its edge.
enum { SLICES_ON_DEVICE = 12 };
bool descent_device_send(Context *ctx, Descent *descent);
void descent_device_fetch(Context *ctx, Descent *descent, DescentAccount *account);
void descent_device_sum(Context *ctx, Descent *descent);
void descent_device_move(Context *ctx, Descent *descent, float seconds);
