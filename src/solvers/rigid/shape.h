// Shapes: the usable triangles of a mesh, with a tree over them.
#pragma once

#include "geometry/scene.h"
#include "geometry/tree.h"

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

// False for corners that are not finite, too.
static inline bool triangle_has_area(const Vec3 corners[3]) {
    Vec3 normal = cross3(sub3(corners[1], corners[0]), sub3(corners[2], corners[0]));
    float squared = dot3(normal, normal);
    return squared > 1e-36f && squared < INFINITY;
}

// Exact but for rounding, and touching counts. The box may be infinite.
bool triangle_meets_box(const Vec3 corners[3], Box box);
// A segment that passes through an edge meets both triangles there. One in the triangle's plane meets neither.
bool triangle_meets_segment(const Vec3 *corners, Vec3 from, Vec3 to);
// The box round a transformed box, with room for rounding.
Box box_transformed(const Affine *transform, Box box);
