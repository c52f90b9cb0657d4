// Building a tree of boxes along a Morton curve.
#include "geometry/tree.h"

#include "compute/parallel.h"
#include "compute/sort.h"

enum { LEAF_ITEMS = 4, AXIS_BITS = 16 };

static uint64_t spread_bits(float place) {
    uint64_t bits = (uint64_t)clampf(place, 0, (1 << AXIS_BITS) - 1);
    bits = (bits | bits << 16) & 0x0000ff0000ffu;
    bits = (bits | bits << 8) & 0x00f00f00f00fu;
    bits = (bits | bits << 4) & 0x0c30c30c30c3u;
    return (bits | bits << 2) & 0x249249249249u;
}

// Where the highest bit in which the keys differ changes; the middle when they are all the same.
static size_t find_split(const uint64_t *keys, const uint32_t *order, size_t first, size_t end) {
    uint64_t differing = keys[order[first]] ^ keys[order[end - 1]];
    if (!differing)
        return (first + end) / 2;
    while (differing & (differing - 1))
        differing &= differing - 1;
    size_t low = first, high = end - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(keys[order[middle]] & differing ? &high : &low) = middle;
    }
    return high;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a key has bits, plus 32
static bool add_nodes(Context *ctx, const uint64_t *keys, const uint32_t *order, size_t first, size_t end, Tree *tree) {
    if (end - first <= LEAF_ITEMS)
        return ARRAY_PUSH(ctx, tree, (TreeNode){.next = (uint32_t)first, .count = (uint32_t)(end - first)});
    size_t node = tree->count, split = find_split(keys, order, first, end);
    if (!ARRAY_PUSH(ctx, tree, (TreeNode){0}) || !add_nodes(ctx, keys, order, first, split, tree) ||
        !add_nodes(ctx, keys, order, split, end, tree))
        return false;
    tree->items[node].next = (uint32_t)tree->count;
    return true;
}

bool tree_build(Context *ctx, ItemBox *box_of, const void *items, size_t count, uint32_t *order, Tree *tree) {
    tree->count = 0;
    uint64_t *keys = NEW(ctx, uint64_t, count);
    if (!keys)
        return false;
    Box centres = box_empty(), parts[MOST_STINTS];
    PARALLEL_FOR_MANY(ctx, 1024, count)
    for (int k = 0; k < MOST_STINTS; k++) {
        Box box = box_empty();
        for (size_t i = stint_part(count, k).first; i < stint_part(count, k).end; i++)
            box = box_with(box, box_centre(box_of(items, i)));
        parts[k] = box;
    }
    for (int k = 0; k < MOST_STINTS; k++)
        centres = box_union(centres, parts[k]);
    float scale = (1 << AXIS_BITS) / maxf(largest3(box_size(centres)), 1e-20f);
    PARALLEL_FOR_MANY(ctx, 1024, count)
    for (size_t i = 0; i < count; i++) {
        Vec3 place = scale3(sub3(box_centre(box_of(items, i)), centres.low), scale);
        keys[i] = spread_bits(place.x) << 2 | spread_bits(place.y) << 1 | spread_bits(place.z);
    }
    bool ok = !count || (sort_order(ctx, keys, count, order) && add_nodes(ctx, keys, order, 0, count, tree));
    free(keys);
    return ok;
}

void tree_fit(Tree *tree, ItemBox *box_of, const void *items) {
    for (size_t n = tree->count; n-- > 0;) {
        TreeNode *node = &tree->items[n];
        node->box = box_empty();
        for (size_t i = 0; i < node->count; i++)
            node->box = box_union(node->box, box_of(items, node->next + i));
        if (!node->count)
            node->box = box_union(node[1].box, tree->items[node[1].count ? n + 2 : node[1].next].box);
    }
}
