// From the floes to what files and pictures show. Each does nothing in a world without any.
#pragma once

#include "export/appearance.h"

// Adds them as one closed mesh with velocities. Under a budget they get coarser, and then the smallest are left out.
bool floes_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added);
// The same, and on a sea more of the pack out to the horizon.
bool floes_add_drawing(Context *ctx, World *world, Quality quality);
// Adds their centres, as a swarm with their ids and velocities.
bool floes_add_particles(Context *ctx, World *world);

// A view of the ship and its channel, from the quarter: points to frame, and the ways to the camera and the sun. False
// without a ship.
enum { FLOE_VIEW_POINTS = 10 };
bool floes_view(const Floes *floes, Vec3 points[FLOE_VIEW_POINTS], Vec3 *camera, Vec3 *sun);
double floes_usual_triangles(Context *ctx, const World *world, Quality quality);
