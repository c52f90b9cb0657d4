// γ-tons and their surfels, against cases with known answers.
#include "base/random.h"
#include "solvers/tons/tons.h"
#include "support/stages.h"

enum { TONS = 100000 };

typedef struct Bench {
    Context ctx;
    World world;
    Sides sides;
    Surfels surfels;
    Grain grain;
    Pool pool;
    Motion *reflectance;
    TonScene scene;
    TonPaths paths;
    TonTally tally;
} Bench;

// A scene that lowers no ton's chances.
static Bench *open_bench(Sketch *sketch, float spacing, float step) {
    Bench *b = calloc(1, sizeof *b);
    Context *ctx = &b->ctx;
    context_open(ctx);
    b->pool.ctx = ctx;
    Path path = sketch_save(sketch, "scene.obj");
    SceneOptions options = {0};
    assert_ok(ctx, parameters_read(ctx, &scene_parameters, NULL, &options));
    options.up = UP_Z;
    assert_ok(ctx, world_open(ctx, &b->world, (const char *[]){path.text}, 1, &options) && world_index(ctx, &b->world));
    const Scene *scene = &b->world.model.scene;
    float *spacings = POOL_NEW(&b->pool, float, scene->instances.count);
    for (size_t i = 0; i < scene->instances.count; i++)
        spacings[i] = spacing;
    assert_ok(ctx, sides_find(ctx, scene, b->world.rays, spacings, &b->sides) &&
                       surfels_build(ctx, scene, &b->sides, spacings, 1, &b->surfels) &&
                       grain_create(ctx, 0, &b->grain));
    size_t count = b->surfels.list.count;
    b->reflectance = POOL_NEW(&b->pool, Motion, count);
    b->scene =
        (TonScene){b->world.rays, &b->surfels, b->reflectance, NULL, scene_bounds(scene), step, spacing, &b->grain};
    b->tally = (TonTally){POOL_NEW(&b->pool, float, count), POOL_NEW(&b->pool, float, count),
                          POOL_NEW(&b->pool, float, count)};
    return b;
}

static void close_bench(Bench *b) {
    tons_free(&b->paths);
    sides_free(&b->sides);
    surfels_free(&b->surfels);
    grain_free(&b->grain);
    pool_free(&b->pool);
    world_free(&b->world);
    context_close(&b->ctx);
    free(b);
}

static void emit(Bench *b, Emitter emitter) {
    if (largest3(box_size(emitter.focus)) == 0)
        emitter.focus = b->scene.bounds;
    assert_ok(&b->ctx, tons_trace(&b->ctx, &b->scene, &emitter, 1, &b->paths));
    tons_tally(&b->paths, &b->tally);
}

static Vec3 in_world(const Bench *b, Vec3 point) {
    return model_point_to_world(&b->world.model, (const double[]){point.x, point.y, point.z});
}

// Over the surfels with a normal, within a distance of a point. Without values, it sums areas.
static double sum_near(const Bench *b, const float *values, Vec3 normal, Vec3 point, float reach) {
    double sum = 0;
    for (size_t s = 0; s < b->surfels.list.count; s++) {
        const Surfel *surfel = &b->surfels.list.items[s];
        if (dot3(surfel->normal, normal) > 0.99f && length3(sub3(surfel->position, in_world(b, point))) < reach)
            sum += values ? values[s] : surfel->area;
    }
    return sum;
}

static double sum_facing(const Bench *b, const float *values, Vec3 normal) {
    return sum_near(b, values, normal, vec3(0, 0, 0), INFINITY);
}

static const Vec3 FACES[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};

static void flow_gains_what_parabolic_motion_loses(void **state) {
    (void)state;
    Motion after = motion_after((Motion){0, 0.8f, 0.2f}, (Motion){0, 0.1f, 0.05f});
    assert_near(after.parabolic, 0.7, 1e-6);
    assert_near(after.flow, 0.25, 1e-6);
}

static void surfels_hold_the_area_of_open_sides_however_they_are_cut_and_wound(void **state) {
    (void)state;
    for (int cuts = 0; cuts < 60; cuts += 41) {
        Sketch sketch = {.cuts = cuts, .flips = true};
        sketch_box(&sketch, "cube", vec3(0, 0, 0), vec3(1, 1, 1));
        Bench *b = open_bench(&sketch, 0.03f, 0.1f);
        // A few of the tiniest triangles that are wound inward may go unnoticed.
        for (size_t f = 0; f < 5; f++)
            assert_near(sum_near(b, NULL, FACES[f], along3(vec3(0.5f, 0.5f, 0.5f), FACES[f], 0.5f), 0.8f), 1,
                        cuts ? 0.04 : 1e-4);
        close_bench(b);
    }
}

static void a_cube_takes_its_share_of_the_environment_evenly(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_box(&sketch, "cube", vec3(0, 0, 0), vec3(1, 1, 1));
    Bench *b = open_bench(&sketch, 0.05f, 0.1f);
    emit(b, (Emitter){EMITTER_ENVIRONMENT, .count = TONS});
    // A sphere of radius 2 emits the weight of its cross-section.
    assert_near(b->tally.settled_weight / (PI * 2 * 2), 0.1194, 0.04 * 0.1194);
    for (size_t f = 0; f < COUNT_OF(FACES); f++)
        assert_near(sum_facing(b, b->tally.landed, FACES[f]), 0.25, 0.01);
    Vec3 top = vec3(0.5f, 0.5f, 1);
    assert_near(sum_near(b, b->tally.landed, FACES[4], top, 0.35f) / sum_near(b, NULL, FACES[4], top, 0.35f), 0.25,
                0.01);
    close_bench(b);
}

static void rain_wets_a_slope_by_its_cosine_inside_and_outside_the_focus(void **state) {
    (void)state;
    static const float angles[] = {0, 30, 60, 75};
    Sketch sketch = {0};
    for (size_t k = 0; k < COUNT_OF(angles); k++)
        sketch_quad(&sketch, "slope", vec3(1.1f * (float)k, 0, 0), vec3(1, 0, 0),
                    vec3(0, cosf(angles[k] * (float)DEGREE), sinf(angles[k] * (float)DEGREE)));
    Bench *b = open_bench(&sketch, 0.05f, 0.1f);
    Box focus = b->scene.bounds;
    focus.high.x -= 1.6f;
    emit(b, (Emitter){EMITTER_AREA, .count = TONS, .focus = focus, .velocity = {0, 0, -6}});
    for (size_t k = 0; k < COUNT_OF(angles); k++) {
        float cosine = cosf(angles[k] * (float)DEGREE);
        assert_near(sum_facing(b, b->tally.landed, vec3(0, -sinf(angles[k] * (float)DEGREE), cosine)), cosine,
                    0.04 * cosine);
    }
    close_bench(b);
}

static void wind_drives_rain_onto_one_wall(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_box(&sketch, "cube", vec3(0, 0, 0), vec3(1, 1, 1));
    Bench *b = open_bench(&sketch, 0.05f, 0.1f);
    emit(b, (Emitter){EMITTER_AREA, .count = TONS, .velocity = {3, 0, -6}});
    assert_near(sum_facing(b, b->tally.landed, FACES[4]), 1, 0.04);
    assert_near(sum_facing(b, b->tally.landed, FACES[1]), 0.5, 0.02);
    assert_near(sum_facing(b, b->tally.landed, FACES[0]), 0, 0);
    close_bench(b);
}

static void a_ton_takes_nine_flow_steps_straight_down(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_quad(&sketch, "slope", vec3(-0.2f, 0, 0), vec3(0.4f, 0, 0), vec3(0, 12, 16));
    Bench *b = open_bench(&sketch, 0.025f, 0.1f);
    Vec3 start = vec3(0, 11.4f, 15.2f), normal = vec3(0, -0.8f, 0.6f);
    emit(b, (Emitter){EMITTER_POINT, {0, 0, 0.9f}, TONS, .point = in_world(b, raised(start, 0.1f))});
    assert_near((double)b->tally.flow_steps / TONS, 9, 0.04 * 9);
    double distance = 0, sideways = 0;
    for (size_t s = 0; s < b->surfels.list.count; s++) {
        Vec3 offset = sub3(b->surfels.list.items[s].position, in_world(b, start));
        distance += b->tally.settled[s] * length3(offset);
        sideways += b->tally.settled[s] * fabsf(offset.x);
    }
    assert_near(distance, 0.9, 0.04 * 0.9);
    assert_between(sideways, 0, 0.025);
    assert_near(sum_facing(b, b->tally.settled, normal), 1, 1e-3);
    close_bench(b);
}

static void a_jet_follows_its_parabola(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 4);
    Bench *b = open_bench(&sketch, 0.02f, 0.02f);
    emit(b, (Emitter){EMITTER_POINT, .count = 10, .velocity = {2, 0, 1}, .point = in_world(b, vec3(0, 0, 1))});
    float time = (1 + sqrtf(1 + 2 * 9.81f)) / 9.81f;
    assert_near(sum_near(b, b->tally.settled, FACES[4], vec3(2 * time, 0, 0), 0.05f), 1, 1e-6);
    close_bench(b);
}

static void flow_drips_off_an_edge_onto_what_lies_below(void **state) {
    (void)state;
    Sketch sketch = {0};
    sketch_ground(&sketch, 4);
    sketch_quad(&sketch, "roof", vec3(-0.5f, 0, 1), vec3(1, 0, 0), vec3(0, 1, 0.5f));
    Bench *b = open_bench(&sketch, 0.02f, 0.1f);
    for (size_t s = 0; s < b->surfels.list.count; s++)
        b->reflectance[s].flow = b->surfels.list.items[s].normal.z > 0.99f;
    emit(b, (Emitter){EMITTER_POINT, {0, 0, 1}, 1000, .point = in_world(b, vec3(0, 0.8f, 2))});
    assert_near(sum_near(b, b->tally.settled, FACES[4], vec3(0, 0, 0), 0.15f), 1, 1e-4);
    close_bench(b);
}

static double cargo_sum(const Cargo *cargoes, size_t count, int c) {
    double sum = 0;
    for (size_t s = 0; s < count; s++) {
        assert_true(cargoes[s].kg[c] >= 0);
        sum += cargoes[s].kg[c];
    }
    return sum;
}

static void what_is_emitted_or_picked_up_is_left_or_escapes(void **state) {
    (void)state;
    Sketch sketch = {.flips = true};
    sketch_yard(&sketch, vec2(1, 0.8f));
    Bench *b = open_bench(&sketch, 0.04f, 0.1f);
    emit(b, (Emitter){EMITTER_AREA, {0.05f, 0.15f, 0.7f}, TONS / 5, .velocity = {2, 1, -6}, .gusts = 2, .load = {{3}}});
    size_t count = b->surfels.list.count;
    Cargo *loose = POOL_NEW(&b->pool, Cargo, count), *bonded = POOL_NEW(&b->pool, Cargo, count), escaped = {0};
    float *grip = POOL_NEW(&b->pool, float, count);
    for (size_t s = 0; s < count; s++)
        loose[s].kg[1] = random_unit(1, s), grip[s] = 0.2f * random_unit(2, s);
    double before[] = {3 * b->tally.emitted_weight, cargo_sum(loose, count, 1)};
    Bytes scratch = {0};
    assert_ok(&b->ctx, tons_carry(&b->ctx, &b->paths, count, grip, loose, bonded, &escaped, &scratch));
    ARRAY_FREE(&scratch);
    for (int c = 0; c < 2; c++) {
        assert_near(cargo_sum(loose, count, c) + cargo_sum(bonded, count, c) + escaped.kg[c], before[c],
                    1e-10 * before[c]);
        assert_true(cargo_sum(bonded, count, c) > 0.3 * before[c] && escaped.kg[c] > 0.005 * before[c]);
    }
    close_bench(b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flow_gains_what_parabolic_motion_loses),
        cmocka_unit_test(surfels_hold_the_area_of_open_sides_however_they_are_cut_and_wound),
        cmocka_unit_test(a_cube_takes_its_share_of_the_environment_evenly),
        cmocka_unit_test(rain_wets_a_slope_by_its_cosine_inside_and_outside_the_focus),
        cmocka_unit_test(wind_drives_rain_onto_one_wall),
        cmocka_unit_test(a_ton_takes_nine_flow_steps_straight_down),
        cmocka_unit_test(a_jet_follows_its_parabola),
        cmocka_unit_test(flow_drips_off_an_edge_onto_what_lies_below),
        cmocka_unit_test(what_is_emitted_or_picked_up_is_left_or_escapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
