// Ray queries in a tree of boxes, which stands in for Embree on a device.
#pragma once

#include "geometry/tree_physics.h"

// Its holes are `fineness` squared bits from the word `holes`, by row of its second weight; 0 without any.
typedef struct TreeTriangle {
    Vec3 corners[3];
    uint32_t holes, fineness, instance;
} TreeTriangle;

typedef struct RayTree {
    GLOBAL const TreeNode *nodes;
    GLOBAL const TreeTriangle *triangles;
    GLOBAL const uint32_t *holes;
    uint32_t node_count;
} RayTree;

typedef struct TreeHit {
    float distance;
    Vec3 normal;
    struct {
        uint32_t instance;
    } at;
} TreeHit;

// Rounding errs toward meeting.
PHYSICS bool ray_meets_box(Box box, Vec3 origin, Vec3 inverse, float reach) {
    Vec3 a = mul3(sub3(box.low, origin), inverse), b = mul3(sub3(box.high, origin), inverse);
    Vec3 in = min3(a, b), out = max3(a, b);
    float entry = maxf(maxf(in.x, in.y), maxf(in.z, 0));
    return entry <= 1.000001f * minf(minf(out.x, out.y), minf(out.z, reach));
}

// Two triangles get the same number for the edge that they share, with opposite signs, so no ray slips between them.
PHYSICS float side_of_edge(Vec3 from, Vec3 to, Vec3 direction) {
    return dot3(cross3(sub3(to, from), add3(to, from)), direction);
}

PHYSICS bool triangle_meets(const RayTree *tree, uint32_t index, Vec3 origin, Vec3 direction, TreeHit *hit) {
    TreeTriangle t = tree->triangles[index];
    Vec3 a = sub3(t.corners[0], origin), b = sub3(t.corners[1], origin), c = sub3(t.corners[2], origin);
    float u = side_of_edge(c, a, direction), v = side_of_edge(a, b, direction), w = side_of_edge(b, c, direction);
    if (minf(minf(u, v), w) < 0 && maxf(maxf(u, v), w) > 0)
        return false;
    Vec3 normal = cross3(sub3(t.corners[1], t.corners[0]), sub3(t.corners[2], t.corners[0]));
    float distance = dot3(normal, a) / dot3(normal, direction), sum = u + v + w;
    if (!(distance >= 0 && distance < hit->distance) || sum == 0)
        return false;
    if (t.fineness) {
        float side = (float)t.fineness;
        uint32_t bit = (uint32_t)minf(v / sum * side, side - 1) * t.fineness + (uint32_t)minf(u / sum * side, side - 1);
        if (tree->holes[t.holes + bit / 32] >> bit % 32 & 1)
            return false;
    }
    hit->distance = distance, hit->normal = normal, hit->at.instance = t.instance;
    return true;
}

PHYSICS float safe_inverse(float x) {
    return 1 / (fabsf(x) > 1e-20f ? x : 1e-20f);
}

// The nearest hit within `reach`, in lengths of the direction; or with `any`, the first that is found.
static inline bool tree_trace(const RayTree *tree, Vec3 origin, Vec3 direction, float reach, bool any, TreeHit *hit) {
    Vec3 inverse = vec3(safe_inverse(direction.x), safe_inverse(direction.y), safe_inverse(direction.z));
    bool found = false;
    hit->distance = minf(reach, 1e30f);
    for (uint32_t at = 0; at < tree->node_count && !(found && any);) {
        TreeNode node = tree->nodes[at];
        bool meets = ray_meets_box(node.box, origin, inverse, hit->distance);
        for (uint32_t k = 0; meets && k < node.count; k++)
            found |= triangle_meets(tree, node.next + k, origin, direction, hit);
        at = meets || node.count ? at + 1 : node.next;
    }
    if (found)
        hit->normal = unit3(hit->normal);
    return found;
}
