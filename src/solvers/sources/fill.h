// Filling the inside of a closed mesh with grains.
#pragma once

#include "geometry/rays.h"
#include "solvers/rigid/obstacles.h"
#include "solvers/sources/source.h"

// The shape to fill. Its winding does not matter.
typedef struct Mould {
    Rays *rays;
    Box bounds;
    double volume;   // m3, by sampling
    bool is_closed;  // rays in different directions agree on what is inside
    uint8_t *blocks; // what is known of each part of the bounds
} Mould;

// The scene must outlast it. Close it even when this fails.
bool mould_open(Context *ctx, const Scene *shape, Mould *mould);
void mould_close(Mould *mould);
bool mould_holds(const Mould *mould, Vec3 point);

// A sequence of points that fills a box evenly.
static inline Vec3 box_sample(Box box, int k) {
    Vec3 share = {(float)fmod(0.5 + 0.8191725134 * k, 1), (float)fmod(0.5 + 0.6710436067 * k, 1),
                  (float)fmod(0.5 + 0.5497004779 * k, 1)};
    return add3(box.low, mul3(box_size(box), share));
}

// Appends a random packing, at rest and without ids, of the grains whose centres are inside it and outside the solids,
// which are the obstacles as they stand now. Those that the obstacles cut are moved clear, and their neighbours make
// room.
bool mould_fill(Context *ctx, const Mould *mould, const GrainRecipe *recipe, double packing, const Obstacles *obstacles,
                const Rays *solids, Granules *grains);
