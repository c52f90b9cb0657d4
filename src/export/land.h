// From the snow on terrains to things that a scene can show.
#pragma once

#include "export/appearance.h"
#include "geometry/grading.h"

// Adds closed meshes of the snow on terrains to the scene, and counts them in `added`. On a landscape, even one with
// only a glacier, it also gives the terrain's instance a painted mesh, which truncating the scene does not undo;
// calling this again does.
bool land_add_meshes(Context *ctx, World *world, const StageOptions *stage, size_t most_triangles, double texture_size,
                     Appearance *added);
// What the stage's camera, or else the scene's, asks of a landscape's pictures.
Sitting land_sitting(const World *world, const StageOptions *stage, double texture_size);
// Adds one of those pictures, which it takes over.
Texture land_add_texture(Context *ctx, Scene *scene, Image *image);
// The portrait that the world's one terrain wears since land_add_meshes, or NULL.
const struct Portrait *land_portrait(const World *world);
// Shows that snow on the terrains' own surfaces instead, which it replaces.
bool land_paint(Context *ctx, World *world, Representation as, int texture_size);
// Whether land_add_meshes has painted snow on the ground, so that its meshes need not hold all of it.
bool land_is_painted(const World *world);

enum { ICY_TEXEL_BYTES = 48 }; // of a glacier's pictures
// About what `land_add_meshes` and a glacier's pictures will take, in bytes.
double land_memory(Context *ctx, const World *world, const StageOptions *stage, double texture_size, bool gets_snow);
