// A scene's triangles and their holes, in the order of a tree's leaves.
#include "geometry/ray_tree.h"

#include "compute/parallel.h"

enum { FINEST_HOLES = 32, MOST_HOLE_SAMPLES = 1 << 25 };

static void sample_holes(const Scene *scene, const TreeTriangle *t, uint32_t triangle, uint32_t *words) {
    float side = (float)t->fineness;
    for (uint32_t row = 0; row < t->fineness; row++)
        for (uint32_t column = 0, bit = row * t->fineness; row + column < t->fineness; column++, bit++) {
            Anchor at = {t->instance, triangle, ((float)column + 0.49f) / side, ((float)row + 0.49f) / side};
            words[bit / 32] |= (uint32_t)scene_is_hole(scene, at) << bit % 32;
        }
}

static bool gather_triangles(Context *ctx, const Scene *scene, RayIndex *index) {
    size_t count = 0, holed = 0, fineness = FINEST_HOLES;
    for (size_t i = 0; i < scene->instances.count; i++) {
        count += scene_mesh_of(scene, i)->triangle_count;
        holed += scene_has_holes(scene, i) ? scene_mesh_of(scene, i)->triangle_count : 0;
    }
    while (fineness > 4 && holed * fineness * fineness > MOST_HOLE_SAMPLES)
        fineness /= 2;
    size_t words = (fineness * fineness + 31) / 32;
    if (!(index->triangles.items = NEW(ctx, TreeTriangle, count)) ||
        !(index->holes.items = NEW(ctx, uint32_t, holed * words)))
        return false;
    for (uint32_t i = 0; i < scene->instances.count; i++) {
        const Mesh *mesh = scene_mesh_of(scene, i);
        size_t own_words = scene_has_holes(scene, i) ? words : 0;
        PARALLEL_FOR_MANY(ctx, own_words ? 16 : 4096, mesh->triangle_count)
        for (size_t k = 0; k < mesh->triangle_count; k++) {
            TreeTriangle *t = &index->triangles.items[index->triangles.count + k];
            *t = (TreeTriangle){
                .holes = (uint32_t)(index->holes.count + k * own_words), own_words ? (uint32_t)fineness : 0, i};
            for (int c = 0; c < 3; c++)
                t->corners[c] =
                    affine_point(&scene->instances.items[i].transform, mesh->positions[mesh->triangles[k][c]]);
            sample_holes(scene, t, (uint32_t)k, index->holes.items + t->holes);
        }
        index->triangles.count += mesh->triangle_count, index->holes.count += mesh->triangle_count * own_words;
    }
    return true;
}

static Box bounds_of(const void *triangles, size_t k) {
    return box_of_corners(((const TreeTriangle *)triangles)[k].corners);
}

bool ray_tree_build(Context *ctx, const Scene *scene, RayIndex *index) {
    *index = (RayIndex){0};
    if (!gather_triangles(ctx, scene, index))
        return false;
    size_t count = index->triangles.count;
    uint32_t *order = NEW(ctx, uint32_t, count);
    TreeTriangle *given = memory_copy(ctx, index->triangles.items, count, sizeof *given);
    bool ok = order && given && tree_build(ctx, bounds_of, given, count, order, &index->nodes);
    for (size_t k = 0; ok && k < count; k++)
        index->triangles.items[k] = given[order[k]];
    if (ok)
        tree_fit(&index->nodes, bounds_of, index->triangles.items);
    free(order), free(given);
    return ok;
}

void ray_tree_free(RayIndex *index) {
    ARRAY_FREE(&index->nodes), ARRAY_FREE(&index->triangles), ARRAY_FREE(&index->holes);
}

TreeBuffers ray_tree_send(Stock *stock, const Scene *scene) {
    RayIndex index;
    TreeBuffers buffers = {0};
    if (ray_tree_build(stock->ctx, scene, &index))
        buffers = (TreeBuffers){BUFFER_TWIN(stock, index.nodes.items, index.nodes.count),
                                BUFFER_TWIN(stock, index.triangles.items, index.triangles.count),
                                BUFFER_TWIN(stock, index.holes.items, index.holes.count), (uint32_t)index.nodes.count};
    ray_tree_free(&index);
    return buffers;
}
