// The stores that ranks may divide while a process runs.
#pragma once

#include "compute/portions.h"
#include "world/effect.h"

// The arrays of the store that an effect may divide. It may be NULL, and then there are none.
Portions world_portions(Context *ctx, World *world, const Effect *effect);
// Lends the leader the planes of it that maps show. The store stays divided, and `portions_divide_planes` takes them
// back.
bool world_lend_mapped(const Portions *portions, World *world);
// Makes that store whole on every rank, for good.
bool world_join(Context *ctx, World *world, const Effect *effect);
