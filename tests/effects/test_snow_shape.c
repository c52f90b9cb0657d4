// The form of the blanket, through the effect that users run.
#include <stdio.h>

#include "base/random.h"
#include "support/stages.h"

static void assert_sound(const Staged *staged) {
    const Scene *scene = &staged->world.model.scene;
    for (size_t m = staged->bare.meshes; m < scene->meshes.count; m++)
        assert_closed(&scene->meshes.items[m]);
    double stored = coat_total(&staged->world.coat).volume;
    assert_true(stored > 0);
    assert_near(staged->added.volume, stored, 0.1 * stored);
}

static Box snow_bounds(const Staged *staged) {
    return scene_instance_bounds(&staged->world.model.scene, staged->bare.instances);
}

static void every_preset_gives_closed_meshes_with_the_ledgers_volume(void **state) {
    (void)state;
    static const char *const cases[] = {"preset=dusting", "preset=fresh", "preset=deep",
                                        "preset=wet",     "preset=old",   "wind=15m/s wind-from=SW",
                                        "only=bench",     "only=rail"};
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Path path = sketch_save(&sketch, "yard.obj");
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Staged *staged = staged_run("snow", path.text, cases[c]);
        assert_sound(staged);
        staged_free(staged);
    }
}

static void heaps_of_random_quads_give_closed_meshes(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        Sketch sketch = {.flips = true};
        for (uint64_t q = 0; q < 60; q++) {
            Vec3 v[3];
            for (uint64_t k = 0; k < 3; k++)
                v[k] = vec3(random_unit(seed, 9 * q + 3 * k) - 0.5f, random_unit(seed, 9 * q + 3 * k + 1) - 0.5f,
                            0.6f * (random_unit(seed, 9 * q + 3 * k + 2) - 0.5f));
            sketch_quad(&sketch, "junk", scale3(v[0], 2), v[1], v[2]);
        }
        Staged *staged = staged_run("snow", sketch_save(&sketch, "junk.obj").text, "depth=12cm spacing=2cm");
        assert_sound(staged);
        staged_free(staged);
    }
}

static void slopes_hold_snow_up_to_their_repose_and_shed_it_below(void **state) {
    skip_if_sanitized();
    (void)state;
    static const struct {
        float angle;
        const char *settings;
        double least, most; // of the depth
    } cases[] = {{30, "", 0.95, 1.05},          {55, "", 0.9, 1.05},         {75, "", 0, 0},
                 {55, "repose=40deg", 0, 0.02}, {35, "type=slush", 0, 0.02}, {45, "temperature=5C", 0, 0.02}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Sketch sketch = {0};
        Vec3 up_slope = scale3(vec3(cosf(cases[c].angle * (float)DEGREE), 0, sinf(cases[c].angle * (float)DEGREE)), 2);
        sketch_ground(&sketch, 5);
        sketch_quad(&sketch, "roof", vec3(0, -1, 1), up_slope, vec3(0, 2, 0));
        char settings[100];
        snprintf(settings, sizeof settings, "depth=10cm %s", cases[c].settings);
        Staged *staged = staged_run("snow", sketch_save(&sketch, "slope.obj").text, settings);
        double kept = staged_volume(staged, vec3(0.3f * up_slope.x, -0.5f, 1), vec3(0.7f * up_slope.x, 0.5f, 9));
        double depth =
            kept > 0 ? staged_mean_depth(staged, vec3(0.3f * up_slope.x, -0.5f, 1), vec3(0.7f * up_slope.x, 0.5f, 9))
                     : 0;
        assert_between(depth / 0.1, cases[c].least, cases[c].most);
        // Nothing vanishes: what the slope sheds lies under its eave.
        assert_near(coat_total(&staged->world.coat).volume, 0.1 * 25, 0.04 * 0.1 * 25);
        if (cases[c].most < 0.5 && cases[c].angle < 70)
            assert_true(staged_mean_depth(staged, vec3(-0.4f, -0.6f, -1), vec3(0, 0.6f, 0.5f)) > 0.15);
        staged_free(staged);
    }
}

static void rails_carry_ridges_about_as_high_as_they_are_wide(void **state) {
    (void)state;
    static const float widths[] = {0.008f, 0.03f, 0.08f};
    for (size_t w = 0; w < COUNT_OF(widths); w++) {
        Sketch sketch = {0};
        Vec3 along = {1.6f, 1.2f, 0}, across = scale3(vec3(-0.6f, 0.8f, 0), widths[w]);
        sketch_ground(&sketch, 5);
        sketch_quad(&sketch, "rail", vec3(-1, -1, 1), along, across);
        Staged *staged = staged_run("snow", sketch_save(&sketch, "rail.obj").text, "depth=20cm spacing=2.5cm");
        for (int k = 2; k <= 18; k++) { // unbroken, though the narrowest is a third of the spacing
            Vec3 above = along3(along3(vec3(-1, -1, 9), along, (float)k / 20), across, 0.5f);
            assert_between((staged_snow_top(staged, above) - 1) / widths[w], 0.5, 1.8);
        }
        staged_free(staged);
    }
}

static void deeper_snow_bridges_wider_gaps(void **state) {
    (void)state;
    static const struct {
        const char *settings;
        bool bridged;
    } cases[] = {{"depth=30cm", true}, {"depth=10cm", false}, {"depth=30cm bridge=0 overhang=0", false}};
    Sketch sketch = {0};
    sketch_quad(&sketch, "slat", vec3(-0.56f, -1, 0), vec3(0.5f, 0, 0), vec3(0, 2, 0));
    sketch_quad(&sketch, "slat", vec3(0.06f, -1, 0), vec3(0.5f, 0, 0), vec3(0, 2, 0));
    Path path = sketch_save(&sketch, "gap.obj");
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Staged *staged = staged_run("snow", path.text, cases[c].settings);
        double top = staged_snow_top(staged, vec3(0, 0.1f, 9));
        assert_true(cases[c].bridged ? top > 0.2 && top < staged_snow_top(staged, vec3(0.25f, 0.1f, 9)) : isnan(top));
        staged_free(staged);
    }
}

static void edges_overhang_and_lee_edges_grow_cornices(void **state) {
    skip_if_sanitized();
    (void)state;
    Sketch sketch = {0};
    sketch_box(&sketch, "block", vec3(-2, -1, 0), vec3(2, 1, 1));
    Path path = sketch_save(&sketch, "block.obj");
    Staged *calm = staged_run("snow", path.text, "depth=20cm"),
           *windy = staged_run("snow", path.text, "depth=20cm wind=12m/s wind-from=W");
    assert_between(snow_bounds(calm).high.x - 2, 0.02, 0.06);
    assert_between(-2 - snow_bounds(calm).low.x, 0.02, 0.06);
    assert_between(staged_snow_top(calm, vec3(1.99f, 0, 9)) - 1, 0.08, 0.17);
    assert_between(snow_bounds(windy).high.x - 2, 0.12, 0.35);
    assert_between(-2 - snow_bounds(windy).low.x, -0.02, 0.02);
    staged_free(calm);
    staged_free(windy);
}

static void deeper_snow_hides_more_detail(void **state) {
    skip_if_sanitized();
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 3);
    for (int k = -4; k <= 4; k++)
        sketch_box(&sketch, "batten", vec3(0.2f * (float)k - 0.05f, -1, 0), vec3(0.2f * (float)k + 0.05f, 1, 0.04f));
    Path path = sketch_save(&sketch, "battens.obj");
    Staged *thin = staged_run("snow", path.text, "depth=3cm"), *deep = staged_run("snow", path.text, "depth=20cm");
    assert_true(staged_snow_top(thin, vec3(0, 0, 9)) - staged_snow_top(thin, vec3(0.1f, 0, 9)) > 0.025);
    assert_near(staged_snow_top(deep, vec3(0, 0, 9)) - staged_snow_top(deep, vec3(0.1f, 0, 9)), 0, 0.008);
    staged_free(thin);
    staged_free(deep);
}

static float disc(float u, float v) {
    return hypotf(u - 0.5f, v - 0.5f) < 0.25f;
}

static void snow_lies_on_a_cut_out_and_falls_through_its_card(void **state) {
    (void)state;
    save_picture("leaf.png", disc);
    scratch_file("leaf.mtl", "newmtl leaf\nmap_d leaf.png\n");
    Path path = scratch_file("leaf.obj",
                             "mtllib leaf.mtl\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
                             "v -2 -2 0\nv 2 -2 0\nv 2 2 0\nv -2 2 0\nf 5 6 7 8\nusemtl leaf\nf 1/1 2/2 3/3 4/4\n");
    Staged *staged = staged_run("snow", path.text, "depth=10cm");
    assert_near(staged_snow_top(staged, vec3(0.1f, 0, 9)), 1.1, 0.01);
    assert_near(staged_snow_top(staged, vec3(0.8f, 0.8f, 9)), 0.1, 0.01);
    assert_near(staged_volume(staged, vec3(-9, -9, 0.5f), vec3(9, 9, 9)), 0.1 * PI * 0.25, 0.1 * 0.1 * PI * 0.25);
    staged_free(staged);
}

static void foliage_grows_no_spikes_in_deep_snow_and_wind(void **state) {
    (void)state;
    Staged *staged = staged_run("snow", "builtin:cabin", "up=auto preset=deep wind=10m/s wind-from=NW quality=draft");
    assert_between(staged_metric(staged, "greatest_depth_m"), 0.55, 3 * 0.55);
    assert_sound(staged);
    staged_free(staged);
}

static void a_triangle_budget_is_kept_and_the_mesh_stays_closed(void **state) {
    (void)state;
    static const int budgets[] = {4000, 600, 16};
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Path path = sketch_save(&sketch, "yard.obj");
    for (size_t b = 0; b < COUNT_OF(budgets); b++) {
        char settings[100];
        snprintf(settings, sizeof settings, "max-triangles=%d", budgets[b]);
        Staged *staged = staged_run("snow", path.text, settings);
        assert_between((double)staged->added.triangles, budgets[b] > 100 ? 0.9 * budgets[b] : 0, budgets[b]);
        if (budgets[b] > 100)
            assert_sound(staged);
        staged_free(staged);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_preset_gives_closed_meshes_with_the_ledgers_volume),
        cmocka_unit_test(heaps_of_random_quads_give_closed_meshes),
        cmocka_unit_test(slopes_hold_snow_up_to_their_repose_and_shed_it_below),
        cmocka_unit_test(rails_carry_ridges_about_as_high_as_they_are_wide),
        cmocka_unit_test(deeper_snow_bridges_wider_gaps),
        cmocka_unit_test(edges_overhang_and_lee_edges_grow_cornices),
        cmocka_unit_test(deeper_snow_hides_more_detail),
        cmocka_unit_test(snow_lies_on_a_cut_out_and_falls_through_its_card),
        cmocka_unit_test(foliage_grows_no_spikes_in_deep_snow_and_wind),
        cmocka_unit_test(a_triangle_budget_is_kept_and_the_mesh_stays_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
