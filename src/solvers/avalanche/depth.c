// The method `depth-averaged`.
#include "solvers/avalanche/parts.h"

// A parcel crosses at most a cell, a wave under half of one, and a start from rest takes a few steps.
static float slice(const Descent *d) {
    float g = (float)GRAVITY;
    return minf(d->rules.cell / (d->fastest + 2.5f * sqrtf(g * d->thickest) + 1e-6f), 0.25f * sqrtf(d->rules.cell / g));
}

static bool move(Context *ctx, Descent *d, float seconds, double *steps) {
    size_t count = d->avalanche->parcels.count;
    DepthKernel *kernel = PICK_KERNEL(depth_move, d->isa);
    PARALLEL_FOR_MANY(ctx, 512, count)
    for (size_t first = 0; first < count; first += DEPTH_BATCH)
        kernel(d, first, count - first < DEPTH_BATCH ? count - first : DEPTH_BATCH, seconds);
    ++*steps;
    return true;
}

const DescentMethod descent_depth_averaged = {NULL, slice, move, NULL};
