// Where a stream goes when the user does not say.
#pragma once

#include "world/world.h"

// The height of what lies under a point, or else the scene's lowest. The world must be indexed.
float world_ground_under(const World *world, Vec3 point);
// The middle of the scene's highest part: a statue's head, or a bowl's rim.
Vec2 world_summit(const World *world);
// The surface there; or the nearest part of the top, where that is a ring or has several peaks.
Vec3 world_peak(const World *world);
// The subject without any floor of its own.
Box world_standing(const World *world);

static inline bool world_is_tall(const World *world) {
    Vec3 size = box_size(world->subject);
    return size.z > 1.5f * maxf(size.x, size.y);
}
