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

// Lets the churn's points, or its litter, drop on the plots under them. What has none under it leaves the world.
bool churn_drop_points(Context *ctx, World *world, const Ground *ground);
bool churn_drop_litter(Context *ctx, World *world, const Ground *ground);
// Hands a churn of snow back to the coat and the fields, if there is a cover. They keep its mass and not its detail.
bool churn_return(Context *ctx, World *world);
