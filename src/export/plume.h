// Mist as a volume for the renderer.
#pragma once

#include "geometry/scene.h"
#include "solvers/spray/fall.h"

// Adds an empty volume of white cloud, whose cells the scene owns.
bool cloud_add(Context *ctx, Scene *scene, Box box, float cell, Vec3 albedo, Volume *volume);
// Finds the clearance of one whose cells are filled, so that rays skip its empty space.
bool cloud_find_clearance(Context *ctx, Volume *volume);
// Its puffs swell and fade, and a noise that drifts with the time frays them.
bool plume_add_volume(Context *ctx, Scene *scene, const Plume *mist, double time);
