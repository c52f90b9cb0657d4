// From the snow on terrains to things that a scene can show.
#pragma once

#include "export/appearance.h"

// Adds closed meshes of the snow on terrains to the scene, and counts them in `added`. On a landscape it also gives the
// terrain's instance a painted mesh, which truncating the scene does not undo; calling this again does.
bool land_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles, double texture_size,
                     Appearance *added);
// Shows that snow on the terrains' own surfaces instead, which it replaces.
bool land_paint(Context *ctx, World *world, Representation as, int texture_size);
// Whether land_add_meshes has painted snow on the ground, so that its meshes need not hold all of it.
bool land_is_painted(const World *world);
