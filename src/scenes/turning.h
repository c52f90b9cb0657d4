// Rounded shapes for the builder: surfaces given as functions, and profiles turned about an upright axis.
#pragma once

#include "scenes/builder.h"

typedef Vec3 SurfaceFunction(const void *shape, float u, float v);

// A grid over u and v from 0 to 1. The front is u cross v. UVs are u and v times `repeats`.
void builder_surface(Builder *b, SurfaceFunction *function, const void *shape, uint32_t columns, uint32_t rows,
                     float repeats);
// A smooth curve through points of radius and height, which faces outward where it rises. A radius of 0 closes it.
void builder_turn(Builder *b, Vec3 foot, const Vec2 *profile, size_t count, uint32_t sides, uint32_t rows);
void builder_ellipsoid(Builder *b, Vec3 centre, Extent half, uint32_t sides);
void builder_floor(Builder *b, float half_side, float repeats); // a level square about the origin
