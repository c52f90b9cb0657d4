// The cover that the churn is made from, and goes back into.
#pragma once

#include "world/effect.h"

// Close it even when opening fails.
typedef struct Lying {
    const World *world;
    const Rays *scenery;
    Scene scene; // the blanket as outputs show it, or the spread
    Rays *rays;
    Ground ground; // without a sounder if nothing lies anywhere
} Lying;

// `scenery` is what stands still, and must outlast it. It must not be moved afterwards.
bool lying_open(Context *ctx, World *world, const Rays *scenery, Quality quality, Lying *lying);
void lying_close(Lying *lying);

// The usual depth of the cover; 0 without any.
float world_cover_depth(const World *world);
// Hands a churn of snow back to the coat and the fields. They keep its mass and not its detail.
bool churn_return(Context *ctx, World *world);
