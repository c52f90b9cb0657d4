// Snow's materials, with their generated pictures.
#pragma once

#include "geometry/scene.h"

Vec3 snow_colour(void); // linear

// Each returns the material's index, or NO_INDEX on failure.
uint32_t snow_add_blanket_material(Context *ctx, Scene *scene, float grain);
uint32_t snow_add_dusting_material(Context *ctx, Scene *scene);
// The vertex alpha at which the dusting material hides the given share of a surface.
float snow_dusting_alpha(float cover);

// The side of their pictures, m. A grain is a few millimetres, and less where the sites' unit shows that the scene is
// seen closer.
static inline float snow_tile(float unit) {
    return clampf(256 * unit, 0.05f, 1.6f);
}
// For a mesh with normals.
bool snow_add_uvs(Context *ctx, Mesh *mesh, float tile, float radius);
// The same with tangents, for a body with upright sides. With seams, at which vertices are doubled, each triangle is
// mapped along the axis that it faces most; without, all along one diagonal. It keeps only positions and normals.
bool snow_add_body_uvs(Context *ctx, Mesh *mesh, float tile, bool has_seams);
bool snow_add_tangents(Context *ctx, Mesh *mesh, Vec2 along); // the unit way in which u rises
