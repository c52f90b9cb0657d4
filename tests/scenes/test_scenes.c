// The built-in scenes are sound, small and always the same.
#include <string.h>

#include "scenes/builder.h"
#include "scenes/scenes.h"
#include "support/pictures.h"

static void check_mesh(const Scene *scene, const Mesh *mesh) {
    assert_true(mesh->material < scene->materials.count);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        assert_true(length3(mesh->positions[v]) < 5000);
        assert_near(length3(mesh->normals[v]), 1, 1e-4);
    }
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        assert_true(v[0] < mesh->vertex_count && v[1] < mesh->vertex_count && v[2] < mesh->vertex_count);
        const Vec3 *p = mesh->positions;
        assert_true(length3(cross3(sub3(p[v[1]], p[v[0]]), sub3(p[v[2]], p[v[0]]))) > 0);
    }
}

static void every_scene_is_sound_and_repeats(void **state) {
    Context *ctx = &((Studio *)*state)->ctx;
    for (size_t s = 0; scenes_name(s); s++) {
        Scene first = {0}, second = {0};
        Grid grid = {0}, again = {0};
        assert_ok(ctx, scenes_generate(ctx, scenes_name(s), &first, &grid) &&
                           scenes_generate(ctx, scenes_name(s), &second, &again));
        assert_between((double)(scene_triangle_count(&first) + 2 * grid_cells(&grid)), 2, 500000);
        if (grid.values)
            assert_memory_equal(grid.values, again.values, grid_cells(&grid) * sizeof(float));
        grid_free(&grid);
        grid_free(&again);
        assert_int_equal(first.meshes.count, second.meshes.count);
        for (size_t m = 0; m < first.meshes.count && m < second.meshes.count; m++) {
            const Mesh *mesh = &first.meshes.items[m];
            check_mesh(&first, mesh);
            assert_memory_equal(mesh->positions, second.meshes.items[m].positions, mesh->vertex_count * sizeof(Vec3));
        }
        scene_free(&first);
        scene_free(&second);
    }
}

static void the_mountain_is_an_alpine_terrain(void **state) {
    Studio *studio = *state;
    ReadOptions options = {NAN, NAN, -1, scenes_generate};
    assert_ok(&studio->ctx,
              model_read(&studio->ctx, (const char *[]){"builtin:mountain"}, 1, &options, &studio->model));
    const Terrain *terrain = studio->model.inputs.items[0].terrain;
    assert_non_null(terrain);
    assert_between(terrain->low, 1300, 1700);
    assert_between(terrain->high, 3700, 4100);
    assert_between(terrain->cell[0] * terrain->grid.width, 10e3, 12e3);
    assert_int_equal(terrain->voids + studio->ctx.warning_count + studio->model.files.count, 0);
}

static void solids_are_closed_and_wound_outward(void **state) {
    Studio *studio = *state;
    Builder b = {&studio->ctx, &studio->model.scene};
    const Extent mirrored = {{1, 0, 0}, {0, 0, 1}, {0, 1, 0}};
    const Vec3 far = {30, 20, 10}; // an open mesh's volume would depend on where it is
    builder_box(&b, far, mirrored);
    builder_finish(&b, "box");
    builder_stone(&b, far, mirrored, 0.01f);
    builder_finish(&b, "stone");
    builder_log(&b, (Log){far, raised(far, 0.5f), 1, 1, 4, 0});
    builder_finish(&b, "log");
    assert_ok(&studio->ctx, builder_close(&b));
    const double volumes[] = {8, 8, 1};
    for (size_t m = 0; m < COUNT_OF(volumes); m++)
        assert_near(mesh_volume(&studio->model.scene.meshes.items[m]), volumes[m], 0.06);
}

static void an_unknown_scene_gets_the_nearest_name(void **state) {
    Studio *studio = *state;
    assert_false(scenes_generate(&studio->ctx, "cabbin", &studio->model.scene, &(Grid){0}));
    assert_contains(studio->ctx.message, "did you mean builtin:cabin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        studio_test(every_scene_is_sound_and_repeats), studio_test(the_mountain_is_an_alpine_terrain),
        studio_test(solids_are_closed_and_wound_outward), studio_test(an_unknown_scene_gets_the_nearest_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
