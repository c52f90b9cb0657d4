// Shards: pieces of icework that nothing holds up any more, taken out of the store until they have fallen.
#pragma once

#include "solvers/stefan/icework.h"

typedef struct Shard {
    Icework piece; // its own voxels and flaws, on the store's lattice
    size_t voxels;
    Vec3 centre;
} Shard;
typedef ARRAY(Shard) Shards;

// Takes out the pieces that touch neither a wall nor the floor, that overhang what they touch, or that water lifts; the
// largest come first. Crumbs just go. `walls` is the distance to the scenery in cells. The caller makes up for the
// mass, from the sums that `before` gets if anything is taken out.
bool shards_break_off(Context *ctx, Icework *ice, const float *walls, const Rays *scenery, Shards *shards,
                      IceSums *before);
void shards_free(Shards *shards);

// Straight down, by whole voxels, onto the store's ice, the scenery or the floor; or to where it floats.
Affine shard_drop(const Shard *shard, const Icework *ice, const Rays *scenery);
Box shard_bounds(const Shard *shard, const Affine *motion);
// Joins it to the store, whose grid must hold it, after a rigid motion. Returns its lowest point.
Vec3 shard_put(Context *ctx, const Shard *shard, const Affine *motion, Icework *ice);
