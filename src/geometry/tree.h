// A tree of boxes, laid out so that a search needs no stack. It depends on its input alone.
#pragma once

#include "base/memory.h"
#include "geometry/tree_physics.h"

typedef ARRAY(TreeNode) Tree;

typedef Box ItemBox(const void *items, size_t item);

// Fills `order` with the items as the leaves number them. Put them in that order, and then fit the tree.
bool tree_build(Context *ctx, ItemBox *box_of, const void *items, size_t count, uint32_t *order, Tree *tree);
void tree_fit(Tree *tree, ItemBox *box_of, const void *items);

static inline Box tree_bounds(const Tree *tree) {
    return tree->count ? tree->items[0].box : box_empty();
}

static inline Box box_overlap(Box a, Box b) {
    return (Box){max3(a.low, b.low), min3(a.high, b.high)};
}
static inline Box box_of_corners(const Vec3 corners[3]) {
    return box_with(box_with((Box){corners[0], corners[0]}, corners[1]), corners[2]);
}

// The next leaf that meets a box, or NULL. Start `*node` at 0.
static inline const TreeNode *tree_next(const Tree *tree, Box box, size_t *node) {
    while (*node < tree->count) {
        const TreeNode *at = &tree->items[*node];
        bool meets = boxes_meet(at->box, box);
        *node = meets || at->count ? *node + 1 : at->next;
        if (meets && at->count)
            return at;
    }
    return NULL;
}
