// Where snow falls and how much, through the effect that users run.
#include <stdio.h>

#include "support/stages.h"

static const Vec3 EVERYWHERE = {1e4f, 1e4f, 1e4f};
static const char *const METHODS[] = {"method=fearing", "method=map"};

static double total_volume(const Staged *staged) {
    return coat_total(&staged->world.coat).volume;
}

static Staged *snow_with(const char *path, const char *settings, const char *more) {
    char text[1400];
    snprintf(text, sizeof text, "%s %s", settings, more);
    return staged_run("snow", path, text);
}

static void open_ground_gets_the_depth_asked_for(void **state) {
    (void)state;
    static const struct {
        const char *settings;
        double depth;
    } cases[] = {{"depth=3cm", 0.03}, {"depth=20cm", 0.2},           {"depth=20cm quality=draft", 0.2},
                 {"depth=80cm", 0.8}, {"depth=20cm wind=4m/s", 0.2}, {"depth=20cm wind=14m/s wind-from=SW", 0.2}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Sketch sketch = {0};
        float side = 40 * (float)cases[c].depth;
        sketch_ground(&sketch, side);
        Staged *staged = staged_run("snow", sketch_save(&sketch, "flat.obj").text, cases[c].settings);
        for (int k = 0; k < 49; k++) {
            Vec2 point = scale2(vec2((float)(k % 7 - 3), floorf((float)k / 7) - 3), 0.11f * side);
            assert_near(staged_snow_top(staged, at_height(point, 9)), cases[c].depth, 0.05 * cases[c].depth);
        }
        staged_free(staged);
    }
}

static void none_lies_in_a_sealed_room(void **state) {
    (void)state;
    static const char *const cases[] = {"method=fearing", "method=map", "wind=14m/s wind-from=NW", "depth=60cm"};
    const float wall = 0.773f;
    Sketch sketch = {0};
    sketch_ground(&sketch, 4);
    sketch_box(&sketch, "room", vec3(-wall, -wall, 0), vec3(wall, wall, 1.2f));
    sketch_box(&sketch, "table", vec3(-0.3f, -0.3f, 0), vec3(0.3f, 0.3f, 0.5f));
    Path path = sketch_save(&sketch, "room.obj");
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Staged *staged = snow_with(path.text, "depth=20cm", cases[c]);
        assert_true(staged_mean_depth(staged, vec3(-wall, -wall, -1), vec3(wall, wall, 1.1f)) == 0);
        assert_true(staged_mean_depth(staged, vec3(-0.4f, -0.4f, 1.1f), vec3(0.4f, 0.4f, 2)) > 0.1);
        const Scene *scene = &staged->world.model.scene;
        size_t inside = 0;
        for (size_t m = staged->bare.meshes; m < scene->meshes.count; m++)
            for (size_t v = 0; v < scene->meshes.items[m].vertex_count; v++) {
                Vec3 p = scene->meshes.items[m].positions[v];
                inside += fabsf(p.x) < wall - 1e-3f && fabsf(p.y) < wall - 1e-3f && p.z < 1.199f;
            }
        assert_int_equal(inside, 0);
        staged_free(staged);
    }
}

static void none_lies_in_a_tent_sunk_into_the_ground(void **state) {
    (void)state;
    enum { SIDES = 5 };
    const float radius = 1.8f, apex = 1.1f, foot = -0.1f;
    Sketch sketch = {0};
    sketch_ground(&sketch, 5);
    for (int k = 0; k < SIDES; k++) {
        float turn = 0.5f + 2 * PI_F * (float)k / SIDES, next = turn + 2 * PI_F / SIDES;
        bytes_print(&sketch.ctx, &sketch.text, "v 0 0 %g\nv %g %g %g\nv %g %g %g\nf -1 -2 -3\n", apex,
                    radius * cosf(turn), radius * sinf(turn), foot, radius * cosf(next), radius * sinf(next), foot);
    }
    Path path = sketch_save(&sketch, "tent.obj");
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Staged *staged = snow_with(path.text, "depth=20cm", METHODS[m]);
        const Coat *coat = &staged->world.coat;
        size_t inside = 0;
        for (size_t i = 0; i < coat->sites.list.count; i++)
            if (isfinite(coat->sites.list.items[i].headroom)) {
                assert_true(coat_depth(coat, i) == 0);
                inside++;
            }
        assert_true(inside > 20);
        staged_free(staged);
    }
}

static void it_fades_out_under_a_roof_of_one_quad(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 6);
    sketch_quad(&sketch, "roof", vec3(-1.5f, -1.5f, 1.5f), vec3(3, 0, 0), vec3(0, 3, 0));
    Path path = sketch_save(&sketch, "roof.obj");
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Staged *staged = snow_with(path.text, "depth=20cm", METHODS[m]);
        double depths[6];
        for (int k = 0; k < 6; k++) { // inward from 30 cm outside the eave
            const Coat *coat = &staged->world.coat;
            depths[k] = coat_depth(coat, sites_locate(&coat->sites, vec3(1.83f - 0.2f * (float)k, 0, 0), 0.1f));
            assert_true(k == 0 || depths[k] < depths[k - 1]);
        }
        assert_between(depths[0], 0.16, 0.22);
        assert_between(depths[2], 0.04, 0.1);
        assert_between(depths[5], 0, 0.003);
        assert_true(isnan(staged_snow_top(staged, vec3(0, 0, 1.49f))));
        assert_near(staged_snow_top(staged, vec3(0, 0, 3)), 1.7, 0.01);
        assert_non_null(staged_mesh(staged, "sastrugi_snow_dusting"));
        staged_free(staged);
    }
}

static void winding_subdivision_and_units_do_not_matter(void **state) {
    skip_if_sanitized();
    (void)state;
    static const struct {
        Sketch sketch;
        const char *settings;
    } cases[] = {{{.cuts = 0}, ""}, {{.flips = true}, ""}, {{.cuts = 12}, ""}, {{.unit = 0.0254}, "units=in"}};
    double all = 0, raised_parts = 0;
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Sketch sketch = {.cuts = cases[c].sketch.cuts, .flips = cases[c].sketch.flips, .unit = cases[c].sketch.unit};
        sketch_yard(&sketch, vec2(1, 0.8f));
        Staged *staged = snow_with(sketch_save(&sketch, "yard.obj").text, "depth=15cm", cases[c].settings);
        double off_ground = staged_volume(staged, vec3(-9, -9, 0.3f), EVERYWHERE);
        if (c == 0)
            all = staged->added.volume, raised_parts = off_ground;
        assert_near(staged->added.volume, all, 0.02 * all);
        assert_near(off_ground, raised_parts, 0.02 * raised_parts);
        staged_free(staged);
    }
}

static void moving_a_crate_changes_snow_only_near_it(void **state) {
    skip_if_sanitized();
    (void)state;
    Staged *runs[2];
    for (int r = 0; r < 2; r++) {
        Sketch sketch = {0};
        sketch_yard(&sketch, r ? vec2(1.3f, 1.1f) : vec2(1, 0.8f));
        runs[r] = staged_run("snow", sketch_save(&sketch, "yard.obj").text, "depth=15cm");
    }
    double far_change = 0, near_change = 0;
    const Coat *before = &runs[0]->world.coat, *after = &runs[1]->world.coat;
    for (size_t i = 0; i < before->sites.list.count; i++) {
        Vec3 place = before->sites.list.items[i].position;
        uint32_t j = sites_locate(&after->sites, place, 0.02f);
        double change = j == NO_INDEX ? 1 : fabsf(coat_depth(before, i) - coat_depth(after, j));
        if (length2(sub2(plan(place), vec2(1.35f, 1.15f))) < 2.2f)
            near_change = fmax(near_change, change);
        else if (j != NO_INDEX && cell_equal(before->sites.list.items[i].cell, after->sites.list.items[j].cell))
            far_change = fmax(far_change, change);
    }
    assert_between(far_change, 0, 0.001);
    assert_true(near_change > 0.05);
    staged_free(runs[0]);
    staged_free(runs[1]);
}

static void two_kilometres_of_ground_cost_little(void **state) {
    (void)state;
    Staged *runs[2];
    for (int r = 0; r < 2; r++) {
        Sketch sketch = {0};
        sketch_box(&sketch, "house", vec3(-4, -3, 0), vec3(4, 3, 3));
        sketch_quad(&sketch, "roof", vec3(-4.5f, -3.5f, 2.8f), vec3(9, 0, 0), vec3(0, 3.5f, 2));
        sketch_quad(&sketch, "roof", vec3(-4.5f, 0, 4.8f), vec3(9, 0, 0), vec3(0, 3.5f, -2));
        sketch_ground(&sketch, r ? 2000 : 14);
        runs[r] = staged_run("snow", sketch_save(&sketch, "house.obj").text, "depth=20cm");
    }
    assert_between(staged_metric(runs[1], "sites") / staged_metric(runs[0], "sites"), 0.8, 2);
    assert_between(staged_metric(runs[1], "flakes") / staged_metric(runs[0], "flakes"), 0.8, 2);
    assert_true(staged_metric(runs[1], "spacing_m") == staged_metric(runs[0], "spacing_m"));
    assert_true(staged_metric(runs[1], "site_merges") > 0 && staged_metric(runs[1], "site_splits") > 0);
    assert_near(staged_snow_top(runs[1], vec3(700, -300, 9)), 0.2, 0.01);
    assert_near(runs[1]->added.volume, 0.2 * 2000 * 2000, 0.02 * 0.2 * 2000 * 2000);
    staged_free(runs[0]);
    staged_free(runs[1]);
}

static float hill(float x, float y) {
    return 25 * sinf(x / 130) * sinf(y / 170) + 2 * sinf(x / 31) * sinf(y / 23);
}

static void a_house_on_rolling_ground_keeps_its_detail(void **state) {
    skip_unless_thorough(), skip_if_sanitized();
    (void)state;
    enum { PARTS = 100, SIDE = 20 };
    Sketch sketch = {0};
    sketch_box(&sketch, "house", vec3(-4, -3, -1), vec3(4, 3, 3));
    sketch_terrain(&sketch, PARTS, SIDE, hill);
    Staged *staged = staged_run("snow", sketch_save(&sketch, "hills.obj").text, "depth=20cm");
    assert_between(staged_metric(staged, "spacing_m"), 0, 0.026);
    assert_between(staged_snow_top(staged, vec3(4.01f, 0, 9)), 3.03, 3.15);
    for (int k = 1; k < 40; k++) { // the ground's vertices are its highest points, and none shows
        float x = (float)(k * 7 % 41 * SIDE), y = (float)(k * SIDE);
        assert_between(staged_snow_top(staged, vec3(x, y, 99)) - hill(x, y), 0.02, 1);
    }
    staged_free(staged);
}

static float bumps(float x, float y) {
    return 2 * sinf(x / 7) * cosf(y / 5) + 0.15f * sinf(3 * x) * sinf(2.3f * y);
}

static void bumpy_ground_gets_the_depth_asked_for(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_terrain(&sketch, 200, 0.2f, bumps);
    Staged *staged = staged_run("snow", sketch_save(&sketch, "bumps.obj").text, "depth=15cm");
    double sum = 0;
    for (int k = 0; k < 60; k++) {
        float x = 0.2f * (float)(k * 37 % 160 - 80), y = 0.2f * (float)(k * 53 % 160 - 80);
        double depth = staged_snow_top(staged, vec3(x, y, 9)) - bumps(x, y);
        assert_between(depth, 0.11, 0.19);
        sum += depth;
    }
    assert_near(sum / 60, 0.15, 0.05 * 0.15);
    staged_free(staged);
}

static void a_thicket_draws_no_more_than_fell_above_it(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 6);
    for (int leaf = 0; leaf < 150; leaf++) {
        float turn = 2.4f * (float)leaf, reach = sqrtf((float)(leaf * 37 % 150) / 150);
        sketch_quad(&sketch, "leaf", vec3(reach * cosf(turn), reach * sinf(turn), 0.6f + 0.01f * (float)leaf),
                    vec3(0.2f, 0, 0.03f), vec3(0, 0.2f, 0));
    }
    Staged *staged = staged_run("snow", sketch_save(&sketch, "thicket.obj").text, "depth=10cm unevenness=0");
    assert_between(staged->world.ledger.in.volume / (0.1 * 6.03 * 6.03), 0.97, 1.01);
    assert_true(staged_volume(staged, vec3(-9, -9, 0.5f), EVERYWHERE) > 0.15);
    staged_free(staged);
}

static void wind_moves_shelter_downwind_and_drifts_into_it(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 10);
    sketch_quad(&sketch, "roof", vec3(-1, -4, 1.5f), vec3(2, 0, 0), vec3(0, 3, 0));
    sketch_box(&sketch, "wall", vec3(0, 1, 0), vec3(0.2f, 4.5f, 0.6f));
    Path path = sketch_save(&sketch, "windy.obj");
    Staged *breeze = staged_run("snow", path.text, "depth=20cm wind=5m/s wind-from=W");
    assert_true(staged_mean_depth(breeze, vec3(-0.9f, -3, -1), vec3(-0.5f, -2, 1)) >
                2 * staged_mean_depth(breeze, vec3(0.6f, -3, -1), vec3(1, -2, 1)));
    staged_free(breeze);
    Staged *gale = staged_run("snow", path.text, "depth=20cm wind=15m/s wind-from=W");
    double open = staged_snow_top(gale, vec3(-2, 0, 9)), lee = 0;
    for (int k = 1; k <= 8; k++) {
        double top = staged_snow_top(gale, vec3(0.2f + 0.25f * (float)k, 2.7f, 9));
        assert_true(top > 0.5 * open);
        lee = fmax(lee, top);
    }
    assert_between(lee / open, 1.2, 3);
    assert_between(staged_metric(gale, "greatest_depth_m"), 0.2, 0.7);
    staged_free(gale);
}

static float north_half(float u, float v) {
    (void)u;
    return v < 0.5f;
}

static void pictures_and_names_choose_where_it_lies(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Path yard = sketch_save(&sketch, "yard.obj"), picture = save_picture("north.png", north_half);
    Vec3 crate_low = {0.9f, 0.7f, 0.4f}, crate_high = {1.5f, 1.3f, 1};
    for (int k = 0; k < 2; k++) {
        char settings[1100];
        snprintf(settings, sizeof settings, "depth=15cm %s=%s", k ? "mask" : "supply", picture.text);
        Staged *staged = staged_run("snow", yard.text, settings);
        assert_near(staged_snow_top(staged, vec3(0.5f, 0.5f, 9)), 0.15, 0.015);
        assert_between(staged_mean_depth(staged, vec3(0, -2, -1), vec3(2, -0.7f, 2)), 0, 0.002);
        staged_free(staged);
    }
    Staged *only = staged_run("snow", yard.text, "depth=15cm only=CRA*");
    assert_near(staged_volume(only, crate_low, crate_high), total_volume(only), 1e-6);
    assert_near(staged_snow_top(only, vec3(1.2f, 1, 9)), 0.6, 0.02);
    staged_free(only);
    Staged *clear = staged_run("snow", yard.text, "depth=15cm keep-clear=crate");
    assert_true(isnan(staged_snow_top(clear, vec3(1.2f, 1, 9))));
    assert_near(staged_snow_top(clear, vec3(0.4f, -0.2f, 9)), 0.15, 0.01);
    staged_free(clear);
}

static void the_camera_and_the_users_choice_steer_detail(void **state) {
    (void)state;
    static const char *const cases[] = {"", "detail=crate", "camera=60,0,2"};
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Path path = sketch_save(&sketch, "yard.obj");
    double on_crate[3] = {0}, on_roof[3] = {0};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Staged *staged = staged_run("snow", path.text, cases[c]);
        const Sites *sites = &staged->world.coat.sites;
        for (size_t i = 0; i < sites->list.count; i++) {
            Vec3 p = sites->list.items[i].position;
            on_crate[c] += p.x > 0.9f && p.y > 0.7f && p.z > 0.4f;
            on_roof[c] += p.z > 1.01f;
        }
        staged_free(staged);
    }
    assert_true(on_crate[1] > 1.6 * on_crate[0] && on_roof[1] == on_roof[0]);
    assert_true(on_roof[2] < 0.4 * on_roof[0]);
}

static void an_expired_time_limit_and_a_draft_predict_the_full_result(void **state) {
    (void)state;
    static const char *const cases[] = {"quality=normal", "time-limit=0", "quality=draft"};
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Path path = sketch_save(&sketch, "yard.obj");
    double volume = 0, sites = 0;
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        Staged *staged = staged_run("snow", path.text, cases[c]);
        if (c == 0)
            volume = staged->added.volume, sites = staged_metric(staged, "sites");
        assert_true(c == 0 || staged_metric(staged, "sites") < 0.6 * sites);
        assert_near(staged->added.volume, volume, 0.08 * volume);
        assert_near(staged_snow_top(staged, vec3(-1.1f, -1.05f, 9)), 1.35, 0.02);
        assert_closed(staged_mesh(staged, "sastrugi_snow"));
        staged_free(staged);
    }
}

static void a_second_snowfall_lies_on_the_first(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Staged *staged = staged_run("snow", sketch_save(&sketch, "yard.obj").text, "depth=15cm");
    staged_continue(staged, "snow", "depth=10cm type=wet");
    assert_near(staged_snow_top(staged, vec3(0.4f, -0.2f, 9)), 0.25, 0.015);
    const Ledger *ledger = &staged->world.ledger;
    assert_near(coat_total(&staged->world.coat).water, ledger->in.water - ledger->out.water, 1e-6 * ledger->in.water);
    assert_closed(staged_mesh(staged, "sastrugi_snow"));
    staged_free(staged);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_ground_gets_the_depth_asked_for),
        cmocka_unit_test(none_lies_in_a_sealed_room),
        cmocka_unit_test(none_lies_in_a_tent_sunk_into_the_ground),
        cmocka_unit_test(it_fades_out_under_a_roof_of_one_quad),
        cmocka_unit_test(winding_subdivision_and_units_do_not_matter),
        cmocka_unit_test(moving_a_crate_changes_snow_only_near_it),
        cmocka_unit_test(two_kilometres_of_ground_cost_little),
        cmocka_unit_test(a_house_on_rolling_ground_keeps_its_detail),
        cmocka_unit_test(bumpy_ground_gets_the_depth_asked_for),
        cmocka_unit_test(a_thicket_draws_no_more_than_fell_above_it),
        cmocka_unit_test(wind_moves_shelter_downwind_and_drifts_into_it),
        cmocka_unit_test(pictures_and_names_choose_where_it_lies),
        cmocka_unit_test(the_camera_and_the_users_choice_steer_detail),
        cmocka_unit_test(an_expired_time_limit_and_a_draft_predict_the_full_result),
        cmocka_unit_test(a_second_snowfall_lies_on_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
