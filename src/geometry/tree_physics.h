// A node of a tree of boxes, as devices see it too.
#pragma once

#include "compute/dialect.h"

// Children follow their parent. A leaf holds the items from `next` to `next + count`.
typedef struct TreeNode {
    Box box;
    uint32_t next;  // of an inner node: the first node that is not below it
    uint32_t count; // 0 for an inner node
} TreeNode;
