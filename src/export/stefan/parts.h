// The small meshes that go with icework. Each has normals and may be empty; free it even when making it fails.
#pragma once

#include "export/stefan.h"
#include "solvers/stefan/stefan.h"

bool flaws_mesh(Context *ctx, const Icework *ice, size_t most_triangles, Mesh *mesh); // of those that are still in ice
bool ice_drops_mesh(Context *ctx, const Icework *ice, Mesh *mesh);
bool heater_mesh(Context *ctx, const Icework *ice, bool glowing, Mesh *mesh); // its element, or its stand
bool puddle_mesh(Context *ctx, const World *world, Mesh *mesh);               // before the ice is added to the scene

// ice.c: puts one mesh's triangles after another's, and frees it.
bool meshes_join(Context *ctx, Mesh *mesh, Mesh *more);

// carving.c: the surface, with the detail of the objects that became ice. `carved` gets the share that has some.
bool ice_surface_mesh(Context *ctx, const World *world, Mesh *mesh, float *carved);

// cloud.c

// Twice along each axis, over voxels that are `reach` apart.
void voxels_blur(Context *ctx, const Voxels *grid, size_t reach, float *values);
// Per metre: the trapped air, blurred, and kept within the surface. For free(); NULL on failure.
float *ice_extinction(Context *ctx, const Icework *ice, bool is_drawn);
bool ice_add_cloud(Context *ctx, Scene *scene, const Icework *ice);
