// A drop running over triangles.
//
// It hovers a little above the surface and moves only along rays that were found free, so it needs no connectivity
// and never passes through a wall.
#pragma once

#include "geometry/surfels/surfels.h"
#include "solvers/tons/ton_physics.h"

// Puts a drop where a ray from `origin` along the unit vector `way` hit, `lift` above the surface.
void drop_land(Drop *drop, const Rays *rays, Vec3 origin, Vec3 way, const Hit *hit, float lift);
// Moves a drop up to `length` down the surface, with `push` added to the slope's pull. It turns into creases and round
// edges. False when it has run off a thin edge, and hangs in the air.
bool drop_run(Drop *drop, const Rays *rays, Vec3 push, float length, float lift);
