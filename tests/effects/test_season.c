// Where `season` takes snow from first, and how it shares a world with `snow`.
#include <stdio.h>

#include "support/stages.h"

// A gabled house whose ridge runs east, with deep eaves and a chimney through its north side.
static Path house(void) {
    Sketch sketch = {0};
    sketch_ground(&sketch, 9);
    for (int side = -1; side <= 1; side += 2) {
        sketch_quad(&sketch, "walls", vec3(-2, 1.2f * (float)side, 0), vec3(4, 0, 0), vec3(0, 0, 2.4f));
        sketch_quad(&sketch, "walls", vec3(2 * (float)side, -1.2f, 0), vec3(0, 2.4f, 0), vec3(0, 0, 2.4f));
    }
    sketch_quad(&sketch, "roof", vec3(-2.2f, -2, 2.05f), vec3(4.4f, 0, 0), vec3(0, 2, 1));
    sketch_quad(&sketch, "roof", vec3(-2.2f, 2, 2.05f), vec3(4.4f, 0, 0), vec3(0, -2, 1));
    sketch_box(&sketch, "chimney", vec3(0.8f, 0.4f, 2), vec3(1.4f, 1, 4));
    return sketch_save(&sketch, "house.obj");
}

static Staged *run_on_house(const char *settings) {
    char all[256];
    snprintf(all, sizeof all, "quality=draft spacing=8cm %s", settings);
    return staged_run("season", house().text, all);
}

static double roof_depth(const Staged *staged, float west, float east, float south, float north) {
    return staged_mean_depth(staged, vec3(west, south, 2.04f), vec3(east, north, 3.1f));
}

static void assert_ledger_closes(const World *world) {
    Matter stored = world_total(world), in = world->ledger.in, out = world->ledger.out;
    assert_near(stored.water, in.water - out.water, 1e-6 * in.water);
    assert_near(stored.enthalpy, in.enthalpy - out.enthalpy, 1e-6 * FUSION_HEAT * in.water);
}

static void the_sunny_side_goes_first_and_shade_keeps_snow(void **state) {
    (void)state;
    Staged *north = run_on_house("duration=3d");
    assert_between(roof_depth(north, -2, 0, -1.8f, -0.2f) / roof_depth(north, -2, 0, 0.2f, 1.8f), 0, 0.5);
    assert_true(staged_mean_depth(north, vec3(-1, -4, -1), vec3(1, -3, 1)) <
                0.9 * staged_mean_depth(north, vec3(-1, 3, -1), vec3(1, 4, 1)));
    assert_closed(staged_mesh(north, "sastrugi_snow"));
    assert_near(north->added.volume, world_snow(&north->world).volume, 0.05 * north->added.volume);
    assert_ledger_closes(&north->world);
    staged_free(north);

    Staged *south = run_on_house("duration=3d location=-48,0 date=2001-08-15T12:00");
    assert_between(roof_depth(south, -2, 0, 0.2f, 1.8f) / roof_depth(south, -2, 0, -1.8f, -0.2f), 0, 0.5);
    staged_free(south);
}

static void snow_retreats_from_a_warm_chimney(void **state) {
    (void)state;
    Staged *cold = run_on_house("preset=cold"), *warm = run_on_house("preset=cold warm=chimney");
    assert_between(roof_depth(warm, 0.55f, 0.8f, 0.4f, 1) / roof_depth(cold, 0.55f, 0.8f, 0.4f, 1), 0, 0.25);
    assert_near(roof_depth(warm, -2, -1, 0.4f, 1), roof_depth(cold, -2, -1, 0.4f, 1), 0.005);
    assert_true(staged_volume(warm, vec3(0, 0, 3.9f), vec3(2, 2, 5)) == 0);
    assert_true(staged_volume(cold, vec3(0, 0, 3.9f), vec3(2, 2, 5)) > 0.02);
    staged_free(cold);
    staged_free(warm);
}

static void a_leaking_roof_loses_snow_over_its_room_but_not_its_eaves(void **state) {
    (void)state;
    Staged *cold = run_on_house("preset=cold"), *warm = run_on_house("preset=cold warm=roof=20C,0.5");
    assert_between(roof_depth(warm, -1.5f, 0, 0.3f, 0.9f) / roof_depth(cold, -1.5f, 0, 0.3f, 0.9f), 0.4, 0.8);
    assert_between(roof_depth(warm, -1.5f, 0, 1.6f, 1.9f) / roof_depth(cold, -1.5f, 0, 1.6f, 1.9f), 0.93, 1.05);
    assert_ledger_closes(&warm->world);
    staged_free(cold);
    staged_free(warm);
}

static void halving_the_step_changes_the_melt_by_under_two_percent(void **state) {
    (void)state;
    double left[3];
    const char *const settings[] = {"duration=0", "", "time-step=15min"};
    for (int k = 0; k < 3; k++) {
        Staged *staged = run_on_house(settings[k]);
        left[k] = world_snow(&staged->world).water;
        staged_free(staged);
    }
    assert_between(left[1] / left[0], 0, 0.95);
    assert_near(left[0] - left[2], left[0] - left[1], 0.02 * (left[0] - left[1]));
}

static void snow_falls_where_a_snowfall_would_put_it(void **state) {
    (void)state;
    Staged *staged = run_on_house("temperature=-8C wind=0 precipitation=2mm/h duration=10h compaction-time=1e9");
    assert_near(staged_mean_depth(staged, vec3(3, -3, -1), vec3(4, 3, 1)), 0.2, 0.015);
    assert_true(staged_volume(staged, vec3(-1.8f, -1, -1), vec3(1.8f, 1, 1.9f)) == 0);
    assert_true(staged_mean_depth(staged, vec3(-1, 1.2f, -1), vec3(1, 1.5f, 1)) < 0.1);
    assert_closed(staged_mesh(staged, "sastrugi_snow"));
    assert_ledger_closes(&staged->world);
    staged_free(staged);
}

static void snow_and_seasons_follow_each_other(void **state) {
    (void)state;
    const Vec3 low = {3, -3, -1}, high = {4, 3, 1};
    Staged *staged = staged_run("snow", house().text, "quality=draft spacing=8cm depth=30cm");
    double fallen = world_snow(&staged->world).water;
    staged_continue(staged, "season", "quality=draft preset=cold");
    double settled = staged_mean_depth(staged, low, high);
    assert_between(world_snow(&staged->world).water, 0.9 * fallen, 1.01 * fallen);
    assert_between(settled, 0.15, 0.25);
    staged_continue(staged, "snow", "quality=draft depth=10cm");
    assert_near(staged_mean_depth(staged, low, high), settled + 0.1, 0.015);
    staged_continue(staged, "season", "quality=draft preset=spring duration=8d");
    assert_true(world_snow(&staged->world).water < 0.02 * fallen);
    assert_ledger_closes(&staged->world);
    staged_free(staged);
}

// A ridge that runs east, 1,000 m high, on cells of 100 m.
static Path ridge(void) {
    Context ctx;
    Bytes text = {0};
    context_open(&ctx);
    bytes_print(&ctx, &text, "ncols 8\nnrows 41\nxllcorner 0\nyllcorner 0\ncellsize 100\n");
    for (int cell = 0; cell < 8 * 41; cell++)
        bytes_print(&ctx, &text, "%d%c", 2000 - 50 * abs(cell / 8 - 20), cell % 8 == 7 ? '\n' : ' ');
    Path path = scratch_file("ridge.asc", (const char *)text.items);
    ARRAY_FREE(&text);
    context_close(&ctx);
    return path;
}

static double swe_in_row(const Staged *staged, size_t row) {
    const Field *field = &staged->world.fields.items[0];
    return field->loose[8 * row + 4].water / field->area;
}

static void a_terrain_keeps_snow_high_up_and_on_its_north_side(void **state) {
    (void)state;
    Staged *thaw = staged_run("season", ridge().text, "depth=50cm temperature=5C duration=4d patchiness=0");
    assert_between(swe_in_row(thaw, 30) / swe_in_row(thaw, 10), 0, 0.85);
    assert_true(swe_in_row(thaw, 38) < swe_in_row(thaw, 23));
    assert_ledger_closes(&thaw->world);
    staged_free(thaw);

    Staged *storm = staged_run("season", ridge().text,
                               "preset=mild temperature=4C station-height=1000 precipitation=1mm/h duration=1d "
                               "precipitation-gradient=0");
    assert_true(swe_in_row(storm, 1) == 0);
    assert_near(swe_in_row(storm, 18), 24, 3);
    assert_ledger_closes(&storm->world);
    staged_free(storm);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sunny_side_goes_first_and_shade_keeps_snow),
        cmocka_unit_test(snow_retreats_from_a_warm_chimney),
        cmocka_unit_test(a_leaking_roof_loses_snow_over_its_room_but_not_its_eaves),
        cmocka_unit_test(halving_the_step_changes_the_melt_by_under_two_percent),
        cmocka_unit_test(snow_falls_where_a_snowfall_would_put_it),
        cmocka_unit_test(snow_and_seasons_follow_each_other),
        cmocka_unit_test(a_terrain_keeps_snow_high_up_and_on_its_north_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
