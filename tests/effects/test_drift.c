// Wind and drift round a hut, as users run them.
#include <stdio.h>
#include <string.h>

#include "support/stages.h"

static const float DEPTH = 0.2f;

static Vec3 turned(Vec3 point, float degrees) {
    return from_wind_frame(vec2(cosf(degrees * (float)DEGREE), sinf(degrees * (float)DEGREE)), point);
}

// It is 4 m square and 3 m high, has walls of no thickness, and is turned anticlockwise with its ground.
static Path hut(float degrees) {
    Sketch sketch = {0};
    Vec3 east = turned(vec3(1, 0, 0), degrees), north = turned(vec3(0, 1, 0), degrees), up = vec3(0, 0, 3);
    sketch_quad(&sketch, "ground", turned(vec3(-18, -14, 0), degrees), scale3(east, 66), scale3(north, 28));
    sketch_quad(&sketch, "roof", turned(vec3(-2, -2, 3), degrees), scale3(east, 4), scale3(north, 4));
    for (int side = 0; side < 4; side++) {
        float turn = degrees + 90 * (float)side;
        sketch_quad(&sketch, "wall", turned(vec3(-2, -2, 0), turn), turned(vec3(4, 0, 0), turn), up);
    }
    return sketch_save(&sketch, "hut.obj");
}

static Staged *blow(float degrees) {
    char settings[96];
    snprintf(settings, sizeof settings, "quality=draft wind=12 duration=12h wind-from=%g", 270 - degrees);
    return staged_run("drift", hut(degrees).text, settings);
}

static double depth_near(const Staged *s, float x, float y, float z) {
    return staged_mean_depth(s, vec3(x - 0.4f, y - 0.4f, z - 0.1f), vec3(x + 0.4f, y + 0.4f, z + 0.1f));
}

static void the_drifts_are_those_of_photographs(void **state) {
    (void)state;
    skip_if_sanitized();
    Staged *s = blow(0);
    assert_between(depth_near(s, -12, 10, 0), 0.7 * DEPTH, 1.3 * DEPTH); // open ground
    assert_between(depth_near(s, -2.5f, 0, 0), 0, 0.5 * DEPTH);          // a hollow before the wall
    assert_between(fmin(depth_near(s, -2, 3, 0), depth_near(s, -1, 3.5f, 0)), 0, 0.6 * DEPTH); // and round its corner
    assert_between(depth_near(s, -5, 0, 0), 1.8 * DEPTH, 1.5); // a crest that stands off
    assert_between(depth_near(s, 12, 0, 0), 1.5 * DEPTH, 1.5); // a tail, which tapers
    assert_true(depth_near(s, 38, 0, 0) < 0.75 * depth_near(s, 12, 0, 0));
    assert_near(staged_metric(s, "mismatch_kg"), 0, 0.05 * world_snow(&s->world).water);
    assert_closed(staged_mesh(s, "sastrugi_snow"));
    const Mesh *plaster = &s->world.coat.plaster.mesh;
    assert_true(plaster->triangle_count > 0);
    assert_closed(plaster);
    for (size_t v = 0; v < plaster->vertex_count; v++) // on the windward wall alone, and outside it
        assert_between(plaster->positions[v].x, -2.05, -2);
    staged_free(s);
}

// The volume of what stands above the open ground's snow, and how far downwind the last tenth of that begins.
static Vec2 measure_drifts(const Staged *s, float degrees) {
    enum { BINS = 700 };
    double bins[BINS] = {0}, volume = 0, sum = 0;
    const Coat *coat = &s->world.coat;
    for (size_t i = 0; i < coat->sites.list.count; i++) {
        const Site *site = &coat->sites.list.items[i];
        double extra = site->position.z < 1 ? fmax(coat_depth(coat, i) - 1.25 * DEPTH, 0) * site->area : 0;
        bins[(int)(10 * (turned(site->position, -degrees).x + 20))] += extra, volume += extra;
    }
    int bin = 0;
    while ((sum += bins[bin]) < 0.9 * volume)
        bin++;
    print_message("%.2f m3, %.1f m\n", volume, bin / 10.0 - 20);
    return vec2((float)volume, (float)bin / 10 - 20);
}

static void turning_scene_and_wind_together_changes_little(void **state) {
    (void)state;
    skip_unless_thorough(), skip_if_sanitized();
    Staged *straight = blow(0), *oblique = blow(37);
    Vec2 first = measure_drifts(straight, 0), second = measure_drifts(oblique, 37);
    assert_true(first.x > 5 && first.y > 6);
    assert_near(second.x, first.x, 0.1 * first.x);
    assert_near(second.y, first.y, 0.1 * first.y);
    staged_free(straight);
    staged_free(oblique);
}

static Path yard(void) {
    Sketch sketch = {0};
    sketch_yard(&sketch, vec2(1, 0.8f));
    return sketch_save(&sketch, "yard.obj");
}

static void without_wind_drift_equals_snow(void **state) {
    (void)state;
    Staged *snow = staged_run("snow", yard().text, "depth=10cm spacing=4cm");
    Staged *drift = staged_run("drift", yard().text, "depth=10cm spacing=4cm");
    const Mesh *expected = staged_mesh(snow, "sastrugi_snow"), *mesh = staged_mesh(drift, "sastrugi_snow");
    assert_int_equal(mesh->vertex_count, expected->vertex_count);
    assert_memory_equal(mesh->positions, expected->positions, mesh->vertex_count * sizeof(Vec3));
    assert_memory_equal(&drift->world.ledger, &snow->world.ledger, sizeof(Ledger));
    staged_free(snow);
    staged_free(drift);
}

static void the_field_has_a_wake_and_no_wind_indoors(void **state) {
    (void)state;
    Staged *s = staged_run("wind", hut(30).text, "quality=draft spacing=60cm wind=6 wind-from=240");
    const WindField *field = &s->world.wind;
    Vec3 downwind = turned(vec3(1, 0, 0), 30), up = vec3(0, 0, 1);
    assert_near(dot3(wind_at(field, turned(vec3(-15, 12, 10), 30)).velocity, downwind), 6, 0.25);
    assert_true(dot3(wind_at(field, turned(vec3(4, 0, 0.5f), 30)).velocity, downwind) < 0);
    assert_true(wind_at(field, vec3(0, 0, 1.5f)).energy < 0);
    assert_near(wind_exposure(field, turned(vec3(-15, 12, 0), 30), up), 1, 0.1);
    assert_between(wind_exposure(field, turned(vec3(2.5f, 0, 0), 30), up), 0, 0.5);
    staged_free(s);
}

static void sand_drifts_as_mineral(void **state) {
    (void)state;
    Staged *s =
        staged_run("drift", hut(0).text, "quality=draft matter=sand wind=11 duration=6h wind-cell=70cm spacing=20cm");
    Matter total = world_total(&s->world);
    assert_true(total.water == 0 && staged_metric(s, "greatest_depth_m") > 0.12);
    assert_near(staged_metric(s, "mismatch_kg"), 0, 0.05 * total.mineral);
    assert_near(total.mineral / total.volume, 1590, 1);
    assert_closed(staged_mesh(s, "sastrugi_sand"));
    staged_free(s);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_drifts_are_those_of_photographs),
                                       cmocka_unit_test(turning_scene_and_wind_together_changes_little),
                                       cmocka_unit_test(without_wind_drift_equals_snow),
                                       cmocka_unit_test(the_field_has_a_wake_and_no_wind_indoors),
                                       cmocka_unit_test(sand_drifts_as_mineral)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
