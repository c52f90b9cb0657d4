// Whether a point lies inside one of the scene's objects, where new matter has no room.
#pragma once

#include "geometry/rays.h"

// The object round a point, or NO_INDEX. It must be wound outward, and may be open on one side.
uint32_t solid_round(const Rays *rays, Vec3 point);
bool wall_is_within(const Rays *rays, Vec3 point, float distance); // along an axis

// A tank that is modelled as one skin, facing outward, looks like a solid. This finds the one that has most of a shape
// within a box, or gives NO_INDEX.
uint32_t solid_container(const Rays *rays, Box box, bool (*holds)(const void *shape, Vec3 point), const void *shape);
