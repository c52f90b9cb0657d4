// Bounds and transforms in double precision, for moving between files' frames and the world's.
#pragma once

#include "formats/model.h"

// Coordinates beyond this count as not finite, since the areas between them would overflow a float.
#define LARGEST_COORDINATE 1e15

typedef struct Extent {
    double low[3], high[3];
} Extent;

static inline Extent extent_empty(void) {
    return (Extent){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

// Passes over coordinates that are not finite.
static inline void extent_add(Extent *extent, const double point[3]) {
    for (int k = 0; k < 3; k++)
        if (fabs(point[k]) < LARGEST_COORDINATE) {
            extent->low[k] = point[k] < extent->low[k] ? point[k] : extent->low[k];
            extent->high[k] = point[k] > extent->high[k] ? point[k] : extent->high[k];
        }
}

static inline void transform_vertex(const Affine *transform, Vec3 vertex, double result[3]) {
    affine_apply(transform, (double[]){vertex.x, vertex.y, vertex.z}, result);
}

void extent_add_mesh(Extent *extent, const Mesh *mesh, const Affine *transform);
double extent_longest_side(const Extent *extent); // 0 when it is empty
// The origin that keeps the floats of a mesh with these bounds precise: zero unless it lies far away.
void extent_mesh_origin(const Extent *extent, double origin[3]);

Affine translation_by(const double offset[3]);
Affine linear_part(const Affine *transform);
// From a frame with the given unit (m) and up axis to metres with Z up and north along +Y.
Affine frame_to_z_up(double unit, UpAxis up);
// Moves positions, normals and tangents, and keeps the winding outward under a mirror.
void mesh_transform(const Context *ctx, Mesh *mesh, const Affine *transform);
// Moves a mesh that lies far from zero to such an origin, since rays are traced in its own coordinates, in floats.
void mesh_recentre(Mesh *mesh, double origin[3]);
bool is_within_range(const Affine *transform); // every element is finite
// Whether a transform is in range and has an inverse, which rays need.
bool suits_instance(const Affine *transform);
