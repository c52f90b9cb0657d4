// Building the tree of boxes that a device traces rays in.
#pragma once

#include "compute/device.h"
#include "geometry/ray_tree_physics.h"
#include "geometry/scene.h"
#include "geometry/tree.h"

typedef struct RayIndex {
    Tree nodes;
    ARRAY(TreeTriangle) triangles;
    Indices holes;
} RayIndex;

// Instances become copies. Cut-out texels are sampled 32 times along a side, or less where very many triangles have
// them. Free it even when this fails.
bool ray_tree_build(Context *ctx, const Scene *scene, RayIndex *index);
void ray_tree_free(RayIndex *index);

typedef struct TreeBuffers {
    Buffer *nodes, *triangles, *holes;
    uint32_t node_count;
} TreeBuffers;

TreeBuffers ray_tree_send(Stock *stock, const Scene *scene); // failure is in the stock's context
#define ON_TREE(tree) ON((tree).nodes), ON((tree).triangles), ON((tree).holes), BY((tree).node_count)
