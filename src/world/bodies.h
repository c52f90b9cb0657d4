// The world's objects as obstacles, and the options that set them in motion.
#pragma once

#include "world/effect.h"

extern const ParameterTable body_parameters; // fills BodyOptions

// What a stage's matter collides with. The scene's animation plays, and objects move as `stage->bodies` says, from
// where earlier stages left them; the world's `bodies` keep up with them. NULL on failure.
Obstacles *world_open_obstacles(Context *ctx, World *world, const StageOptions *stage);

// The part of the scene that stays where it is, for rays. Close it even when opening fails.
typedef struct Scenery {
    Scene scene; // borrows what its own lists refer to
    Rays *rays;
    Box bounds;
} Scenery;

bool world_open_scenery(Context *ctx, World *world, const Obstacles *obstacles, Scenery *scenery);
void scenery_close(Scenery *scenery);

// Where the objects that a route has carried are now; empty without any.
Box world_carried_bounds(const World *world);

// During a stage the scene stands as it did at the start. Afterwards, this puts what has moved in its new place.
void world_settle_bodies(Context *ctx, World *world);
