// From the snow on terrains to things that a scene can show.
#pragma once

#include "export/appearance.h"

// Adds closed meshes of the snow on terrains to the scene, and counts them in `added`.
bool land_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles, double texture_size,
                     Appearance *added);
// Shows that snow on the terrains' own surfaces instead, which it replaces.
bool land_paint(Context *ctx, World *world, Representation as, int texture_size);
