// The queries of rays.h on a device, so that physics which calls them compiles there unchanged.
#pragma once

#include "geometry/margin_physics.h"
#include "geometry/ray_tree_physics.h"

typedef RayTree Rays;
typedef TreeHit Hit;
#define TREE(name)                                                                                                     \
    global const TreeNode *name##_nodes, global const TreeTriangle *name##_triangles, global const uint *name##_holes, \
        uint name##_count
#define RAYS_OF(name) ((Rays){name##_nodes, name##_triangles, name##_holes, name##_count})

static inline bool rays_hit(const Rays *rays, Vec3 origin, Vec3 direction, float reach, Hit *hit) {
    Hit found;
    bool met = tree_trace(rays, origin, direction, reach, false, &found);
    if (met)
        *hit = found;
    return met;
}

static inline bool rays_blocked(const Rays *rays, Vec3 origin, Vec3 direction, float reach) {
    Hit found;
    return tree_trace(rays, origin, direction, reach, true, &found);
}
