// `freeze` and `melt` on scenes: sources, cascades, puddles, falling pieces and what is shown.
#include "export/stefan.h"
#include "solvers/stefan/icework.h"
#include "support/stages.h"

static Path cube(void) {
    Sketch sketch = {0};
    sketch_ground(&sketch, 1);
    sketch_box(&sketch, "cube", vec3(-0.03f, -0.03f, 0), vec3(0.03f, 0.03f, 0.06f));
    return sketch_save(&sketch, "cube.obj");
}

static bool is_ice(const Staged *staged, Vec3 point) {
    const Icework *ice = staged->world.icework;
    return voxels_sample(&ice->grid, ice->level, voxels_from_world(&ice->grid, point)) < 0;
}

static float cloud_at(const Staged *staged, Vec3 point) {
    const Icework *ice = staged->world.icework;
    return voxels_sample(&ice->grid, ice->cloud, voxels_from_world(&ice->grid, point));
}

// Also meshes it, and asserts that the meshes are closed.
static void finish(Staged *staged) {
    const World *world = &staged->world;
    Matter total = world_total(world);
    assert_near(total.water, world->ledger.in.water - world->ledger.out.water, 1e-8 * world->ledger.in.water);
    assert_near(total.enthalpy, world->ledger.in.enthalpy - world->ledger.out.enthalpy,
                1e-8 * FUSION_HEAT * world->ledger.in.water);
    assert_ok(&staged->ctx, icework_add_meshes(&staged->ctx, &staged->world, SIZE_MAX, &staged->added));
    for (size_t m = staged->bare.meshes; m < world->model.scene.meshes.count; m++) {
        assert_closed(&world->model.scene.meshes.items[m]);
        assert_true(mesh_volume(&world->model.scene.meshes.items[m]) > 0);
    }
}

static void melting_goes_on_from_frozen_ice(void **state) {
    (void)state;
    Staged *s = staged_run("freeze", cube().text, "spacing=4mm quality=draft");
    assert_near(staged_metric(s, "ice_kg"), 0.216, 0.004);
    assert_int_equal(s->world.icework->consumed.count, 1); // the ground stays
    float core = cloud_at(s, vec3(0, 0, 0.03f));
    size_t threads = s->world.icework->flaws.count;
    assert_true(core > 0.02f && threads > 100);
    staged_continue(s, "melt", "quality=draft");
    assert_between(staged_metric(s, "melted_kg"), 0.05, 0.15);
    assert_true(cloud_at(s, vec3(0, 0, 0.03f)) == core && s->world.icework->flaws.count == threads);
    assert_near(staged_metric(s, "puddle_water_kg"), staged_metric(s, "melted_kg"), 0.002);
    finish(s);
    assert_near(mesh_volume(staged_mesh(s, "sastrugi_ice")), staged_metric(s, "volume_m3"), 4e-6);
    assert_non_null(staged_mesh(s, "sastrugi_ice_air"));
    staged_continue(s, "melt", "quality=draft temperature=-20 duration=4h time-step=1h");
    assert_true(staged_metric(s, "puddle_ice_kg") > 0.05 && staged_metric(s, "puddle_water_kg") == 0);
    staged_free(s);
}

static void a_thin_post_goes_first_and_its_load_falls(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 1);
    sketch_box(&sketch, "ice", vec3(-0.05f, -0.05f, 0), vec3(0.05f, 0.05f, 0.03f));
    sketch_box(&sketch, "ice", vec3(-0.006f, -0.006f, 0.02f), vec3(0.006f, 0.006f, 0.11f));
    sketch_box(&sketch, "ice", vec3(-0.025f, -0.025f, 0.1f), vec3(0.025f, 0.025f, 0.15f));
    Staged *s = staged_run("melt", sketch_save(&sketch, "post.obj").text, "spacing=4mm quality=draft duration=2h");
    assert_true(staged_metric(s, "fallen_pieces") >= 1);
    assert_false(is_ice(s, vec3(0, 0, 0.125f)));
    assert_between(icework_bounds(s->world.icework).high.z, 0.035, 0.11);
    assert_true(staged_metric(s, "ice_kg") > 0.2 && s->world.icework->flaws.count > 0); // it lands whole, and scratched
    finish(s);
    staged_free(s);
}

static void a_piece_that_tumbles_off_the_ground_leaves_the_world(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_quad(&sketch, "ground", vec3(-0.3f, -0.15f, 0), vec3(0.35f, 0, 0), vec3(0, 0.3f, 0));
    sketch_box(&sketch, "ice", vec3(-0.01f, -0.02f, 0), vec3(0.01f, 0.02f, 0.2f));
    sketch_box(&sketch, "ice", vec3(0, -0.02f, 0.14f), vec3(0.09f, 0.02f, 0.2f));
    sketch_box(&sketch, "ice", vec3(-0.1f, -0.02f, 0), vec3(-0.06f, 0.02f, 0.04f));
    Staged *s = staged_run("melt", sketch_save(&sketch, "gallows.obj").text,
                           "only=ice spacing=4mm quality=draft duration=20s time-step=10s");
    assert_near(staged_metric(s, "ice_kg"), 0.059, 0.005); // the block that stands apart
    assert_true(s->world.ledger.out.water > 0.25 && fabs(s->world.icework->film.water) < 0.003);
    finish(s);
    staged_free(s);
}

static Path tub(float height) {
    Sketch sketch = {0};
    sketch_ground(&sketch, 1);
    sketch_box(&sketch, "cube", vec3(-0.03f, -0.03f, 0), vec3(0.03f, 0.03f, height));
    for (int side = 0; side < 2; side++) {
        sketch_quad(&sketch, "tub", vec3(-0.06f, 0.12f * (float)side - 0.06f, 0), vec3(0.12f, 0, 0), vec3(0, 0, 0.06f));
        sketch_quad(&sketch, "tub", vec3(0.12f * (float)side - 0.06f, -0.06f, 0), vec3(0, 0.12f, 0), vec3(0, 0, 0.06f));
    }
    return sketch_save(&sketch, "tub.obj");
}

static void warm_water_melts_what_it_covers_and_cools(void **state) {
    (void)state;
    Staged *s = staged_run("melt", tub(0.08f).text,
                           "only=cube spacing=4mm quality=draft level=0.04 temperature=0 duration=200s");
    assert_true(is_ice(s, vec3(0.027f, 0, 0.065f)) && !is_ice(s, vec3(0.027f, 0, 0.02f)));
    const Wetting *bath = &s->world.icework->puddle.held;
    double spent = s->world.ledger.in.enthalpy +
                   FUSION_HEAT * (staged_metric(s, "ice_kg") + staged_metric(s, "melted_kg")) - bath->heat;
    assert_near(spent, FUSION_HEAT * staged_metric(s, "melted_kg"), 0.1 * spent); // the air takes a little too
    assert_true(s->world.ledger.out.water == 0);
    finish(s);
    staged_free(s);
}

static void ice_floats_in_a_deep_bath(void **state) {
    (void)state;
    Staged *s =
        staged_run("melt", tub(0.03f).text,
                   "only=cube spacing=2mm quality=draft level=0.055 water-temperature=5 duration=20s time-step=10s");
    Box ice = icework_bounds(s->world.icework);
    assert_near(ice.low.z, 0.055 - 0.917 * 0.03, 0.003);
    assert_true(ice.high.z > 0.055);
    staged_free(s);
}

static void a_stream_freezes_along_its_way(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 4);
    sketch_quad(&sketch, "roof", vec3(-1, 0, 1), vec3(2, 0, 0), vec3(0, 1, 0.5f));
    Staged *s = staged_run("freeze", sketch_save(&sketch, "roof.obj").text,
                           "pour=0,0.1,1.08 stream-width=0.4 amount=0.3 spacing=2cm quality=draft");
    assert_near(staged_metric(s, "poured_kg"), 300, 1e-6);
    int hanging = 0, aside = 0;
    for (int k = 0; k < 400; k++) {
        int row = k / 20;
        Vec3 point = vec3(0.02f * (float)(k % 20) - 0.19f, 0.02f * (float)row - 0.19f, 0.7f);
        hanging += is_ice(s, point), aside += is_ice(s, add3(point, vec3(0.55f, 0, 0)));
    }
    assert_true(hanging > 4 && hanging < 150 && aside == 0);
    assert_true(staged_metric(s, "heat_gained_j") < -FUSION_HEAT * staged_metric(s, "ice_kg") * 0.999);
    finish(s);
    staged_free(s);
}

static void a_blow_clouds_only_where_it_lands(void **state) {
    (void)state;
    Staged *s = staged_run("melt", cube().text, "spacing=3mm duration=0 impact=1,0,0.03");
    assert_true(cloud_at(s, vec3(0.027f, 0, 0.03f)) > 0.5f && cloud_at(s, vec3(-0.02f, 0, 0.03f)) == 0);
    assert_true(s->world.icework->flaws.count > 20);
    finish(s);
    staged_free(s);
}

static void an_open_box_is_filled_and_a_sheet_is_kept(void **state) {
    (void)state;
    Sketch sketch = {.flips = true};
    for (int side = 0; side < 2; side++) {
        sketch_quad(&sketch, "hut", vec3(0, (float)side, 0), vec3(1, 0, 0), vec3(0, 0, 1));
        sketch_quad(&sketch, "hut", vec3((float)side, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1));
    }
    sketch_quad(&sketch, "hut", vec3(-0.5f, 0, 1), vec3(1.5f, 0, 0), vec3(0, 1, 0));
    Staged *s = staged_run("melt", sketch_save(&sketch, "hut.obj").text, "spacing=5cm duration=0 made-of=snow");
    const Box *hut = &s->world.subject;
    assert_true(is_ice(s, add3(hut->low, vec3(1, 0.5f, 0.5f))) && is_ice(s, add3(hut->low, vec3(0.2f, 0.5f, 1))));
    assert_false(is_ice(s, add3(hut->low, vec3(0.2f, 0.5f, 0.5f))));
    assert_near(staged_metric(s, "ice_kg"), 450 * staged_metric(s, "volume_m3"), 1e-3);
    finish(s);
    assert_non_null(staged_mesh(s, "sastrugi_snow"));
    staged_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(melting_goes_on_from_frozen_ice),
        cmocka_unit_test(a_thin_post_goes_first_and_its_load_falls),
        cmocka_unit_test(a_piece_that_tumbles_off_the_ground_leaves_the_world),
        cmocka_unit_test(warm_water_melts_what_it_covers_and_cools),
        cmocka_unit_test(ice_floats_in_a_deep_bath),
        cmocka_unit_test(a_stream_freezes_along_its_way),
        cmocka_unit_test(a_blow_clouds_only_where_it_lands),
        cmocka_unit_test(an_open_box_is_filled_and_a_sheet_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
