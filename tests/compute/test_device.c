// Buffers and picks on a device, and the rays that it traces in place of Embree's.
#include "base/random.h"
#include "compute/device.h"
#include "geometry/ray_tree.h"
#include "geometry/rays.h"
#include "scenes/scenes.h"
#include "support/testing.h"

static void picks_move_only_their_own_elements(void **state) {
    (void)state;
    skip_if_sanitized(); // the driver's compiler leaks
    Context ctx;
    context_open(&ctx);
    assert_ok(&ctx, (ctx.device = device_open(&ctx, -1)) != NULL);
    double wide[5] = {0, 1, 2, 3, 4};
    float narrow[5] = {5, 6, 7, 8, 9};
    Stock stock = {&ctx};
    Buffer *first = BUFFER_TWIN(&stock, wide, 5), *second = BUFFER_TWIN(&stock, narrow, 5);
    Picks picks = {0};
    assert_true(ARRAY_PUSH(&ctx, &picks.indices, 3) && ARRAY_PUSH(&ctx, &picks.indices, 1));
    picks_renew(&stock, &picks);
    for (int k = 0; k < 5; k++)
        wide[k] = narrow[k] = -1;
    picks_send(&picks, BUFFERS(first));
    picks_fetch(&picks, BUFFERS(first, second));
    FETCH(first);
    assert_ok(&ctx, context_running(&ctx));
    assert_memory_equal(wide, ((double[]){0, -1, 2, -1, 4}), sizeof wide);
    assert_memory_equal(narrow, ((float[]){-1, 6, -1, 8, -1}), sizeof narrow);

    buffer_new(&stock, 1000000000000000, 4), buffer_new(&stock, 1000000000000000, 1);
    FETCH(first);
    assert_int_equal(ctx.status, STATUS_BAD_INPUT);
    assert_contains(ctx.message, "needs 5000000001 MB");
    picks_free(&picks), stock_free(&stock), device_close(ctx.device), context_close(&ctx);
}

static void the_tree_meets_what_embree_does(void **state) {
    (void)state;
    enum { RAYS = 4000 };
    Context ctx;
    context_open(&ctx);
    Scene scene = {0};
    RayIndex index = {0};
    assert_ok(&ctx, scenes_generate(&ctx, "cabin", &scene, &(Grid){0}) && ray_tree_build(&ctx, &scene, &index));
    Rays *rays = rays_build(&ctx, &scene);
    RayTree tree = {index.nodes.items, index.triangles.items, index.holes.items, (uint32_t)index.nodes.count};
    int hits = 0, differences = 0;
    for (uint64_t k = 0; k < RAYS; k++) {
        Vec3 origin = raised(scale3(random_way(k, 0), 4), 4.5f), way = random_way(k, 2);
        Hit wanted;
        TreeHit found;
        bool meets = rays_hit(rays, origin, way, 30, &wanted);
        hits += meets;
        differences += tree_trace(&tree, origin, way, 30, false, &found) != meets ||
                       (meets && fabsf(found.distance - wanted.distance) > 1e-3f);
    }
    assert_between(hits, 0.3 * RAYS, 0.9 * RAYS);
    assert_between(differences, 0, 0.005 * RAYS);
    rays_free(rays), ray_tree_free(&index), scene_free(&scene), context_close(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(picks_move_only_their_own_elements),
                                       cmocka_unit_test(the_tree_meets_what_embree_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
