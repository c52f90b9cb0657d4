// From the glaciers to things that a scene can show.
#pragma once

#include "export/appearance.h"

// Adds their closed meshes, and counts them in `added`. `texture_size` may be NAN.
bool glacier_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles,
                        double texture_size, Appearance *added);
double glacier_usual_triangles(const World *world, Quality quality);
