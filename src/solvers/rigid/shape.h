// Shapes: the usable triangles of a mesh, with a tree over them.
#pragma once

#include "geometry/scene.h"
#include "geometry/tree.h"
#include "solvers/rigid/triangle_physics.h"

typedef struct Face {
    uint32_t corners[3];
} Face;

typedef struct Shape {
    ARRAY(Vec3) positions;
    Vec3 *later;       // of a shape that bends: where its vertices go next, from malloc; else NULL
    ARRAY(Face) faces; // in the order of the tree's leaves
    Tree tree;         // its boxes hold both sets of positions
    float bending;     // the longest way from one set to the other
} Shape;

// An instance's mesh under a transform, without triangles that have no area. Those that a picture cuts holes in are
// divided, and lose the parts that are cut out. Free the shape even when this fails.
bool shape_of_instance(Context *ctx, const Scene *scene, size_t instance, const Affine *transform, Shape *shape);
bool shape_add_triangle(Context *ctx, Shape *shape, const Vec3 corners[3]); // if it has area
// Sorts the faces, and builds the tree.
bool shape_index(Context *ctx, Shape *shape);
void shape_refit(Shape *shape); // after its vertices have moved
void shape_free(Shape *shape);

static inline void shape_corners(const Shape *shape, size_t face, Vec3 corners[3]) {
    for (int k = 0; k < 3; k++)
        corners[k] = shape->positions.items[shape->faces.items[face].corners[k]];
}

// Exact but for rounding, and touching counts. The box may be infinite.
bool triangle_meets_box(const Vec3 corners[3], Box box);
// The box round a transformed box, with room for rounding.
Box box_transformed(const Affine *transform, Box box);
