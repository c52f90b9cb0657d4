// The material point method with elastic solids, in cases with known answers.
#include "base/random.h"
#include "materials/solids.h"
#include "materials/water.h"
#include "solvers/mpm/mpm.h"
#include "solvers/mpm/principal_physics.h"
#include "support/yard.h"

typedef struct Trial {
    Yard *yard;
    Solid solid;
    MpmSetup setup;
    MpmPoints points;
    Mpm *mpm;
} Trial;

static void trial_start(Trial *t, Solid solid, float spacing, float friction, float gravity) {
    *t = (Trial){yard_new(), solid, {&t->solid, spacing, friction, {0, 0, -gravity}}};
}

// Eight points to a cell.
static void add_block(Trial *t, Vec3 corner, const int cells[3], Vec3 velocity) {
    float gap = t->setup.spacing / 2;
    for (int z = 0; z < 2 * cells[2]; z++)
        for (int y = 0; y < 2 * cells[1]; y++)
            for (int x = 0; x < 2 * cells[0]; x++) {
                Vec3 at = along3(corner, vec3((float)x + 0.5f, (float)y + 0.5f, (float)z + 0.5f), gap);
                assert_true(
                    ARRAY_PUSH(&t->yard->ctx, &t->points, mpm_point(at, velocity, t->solid.density * gap * gap * gap)));
            }
}

static bool try_to_run(Trial *t, double seconds) {
    if (!t->yard->obstacles)
        yard_open(t->yard);
    t->mpm = t->mpm ? t->mpm : mpm_open(&t->yard->ctx, &t->setup, t->yard->obstacles);
    return mpm_advance(&t->yard->ctx, t->mpm, t->points.items, t->points.count, seconds);
}
#define run(t, seconds) assert_ok(&(t)->yard->ctx, try_to_run(t, seconds))

static void trial_end(Trial *t) {
    mpm_close(t->mpm);
    ARRAY_FREE(&t->points);
    yard_free(t->yard);
}

static Vec3 mean_velocity(const Trial *t, size_t first, size_t end) {
    double sum[3] = {0}, count = (double)(end - first);
    for (const MpmPoint *p = t->points.items + first; p < t->points.items + end; p++)
        sum[0] += p->velocity.x, sum[1] += p->velocity.y, sum[2] += p->velocity.z;
    return vec3((float)(sum[0] / count), (float)(sum[1] / count), (float)(sum[2] / count));
}

static void principal_axes_rebuild_their_tensor(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 500; trial++) {
        WideSymmetric given, rebuilt = {0};
        for (uint64_t k = 0; k < 6 * (uint64_t)WIDTH; k++) // some are zero, or have equal values
            (k % 6 < 3 ? given.diagonal : given.across)[k % 3][k / 6] =
                trial % 2 ? random_unit(trial, k) - 0.5f : floorf(2 * random_unit(trial, k)) / 2;
        Principal found = {given};
        principal_find(&found, 1);
        principal_add(&rebuilt, found.axes, found.rest.diagonal);
        for (int k = 0; k < 3 * WIDTH; k++) {
            assert_near(rebuilt.diagonal[k % 3][k / 3], given.diagonal[k % 3][k / 3], 2e-3);
            assert_near(rebuilt.across[k % 3][k / 3], given.across[k % 3][k / 3], 2e-3);
        }
    }
}

static double period_of_a_bar(bool is_implicit) {
    Trial t;
    trial_start(&t, solid_elastic(1, 100, 0), 0.5f, INFINITY, 0);
    t.setup.is_implicit = is_implicit;
    yard_sheet(t.yard, vec3(0, -5, -5), vec3(0, 10, 0), vec3(0, 0, 10), 1);
    add_block(&t, vec3(0, 0, 0), (int[]){50, 2, 2}, vec3(0, 0, 0));
    for (size_t i = 0; i < t.points.count; i++)
        t.points.items[i].velocity.x = 0.01f * sinf(PI_F * t.points.items[i].position.x / 50);
    double crossings[3] = {0}, before = 1;
    for (int k = 1, found = 0; found < 3 && k < 200; k++) {
        run(&t, 0.1);
        double now = mean_velocity(&t, 0, t.points.count).x;
        if (now * before < 0)
            crossings[found++] = 0.1 * (k - now / (now - before));
        before = now;
    }
    trial_end(&t);
    return crossings[2] - crossings[0];
}

static void a_bar_swings_with_its_period(void **state) {
    (void)state;
    for (int is_implicit = 0; is_implicit < 2; is_implicit++) {
        double period = period_of_a_bar(is_implicit);
        print_message("%.3f s\n", period);
        assert_near(period, 10, 0.1);
    }
}

// The slope is tilted, and not gravity, so that it lies across the grid.
static double acceleration_on_incline(float friction) {
    Trial t;
    trial_start(&t, solid_elastic(1000, 1e6, 0.3), 0.02f, friction, (float)GRAVITY);
    yard_sheet(t.yard, vec3(-1, -1, 0), vec3(3, 0, 0), vec3(0, 2, 0), 7);
    yard_tilt(t.yard, 30 * DEGREE);
    add_block(&t, vec3(0, 0, 0), (int[]){8, 4, 3}, vec3(0, 0, 0));
    for (size_t i = 0; i < t.points.count; i++)
        t.points.items[i].position =
            affine_point(&t.yard->scene.instances.items[0].transform, t.points.items[i].position);
    run(&t, 0.1);
    double before = length3(mean_velocity(&t, 0, t.points.count));
    run(&t, 0.4);
    double after = length3(mean_velocity(&t, 0, t.points.count));
    trial_end(&t);
    return (after - before) / 0.4;
}

static void a_block_on_an_incline_follows_coulomb(void **state) {
    (void)state;
    assert_near(acceleration_on_incline(0.3f), 2.356, 0.05 * 2.356);
    assert_near(acceleration_on_incline(0), GRAVITY / 2, 0.05 * GRAVITY / 2);
    assert_near(acceleration_on_incline(0.7f), 0, 0.02);
}

static void nothing_is_felt_through_a_wall(void **state) {
    (void)state;
    for (int k = 0; k < 6; k++) { // the wall is at several places in a cell, and for the last three is a slab
        Trial t;
        float at = 0.003f + 0.007f * (float)k, thickness = k < 3 ? 0 : 0.017f;
        trial_start(&t, solid_elastic(1000, 1e6, 0.3), 0.02f, 0.3f, 0);
        yard_box(t.yard, vec3(at + thickness / 2, 0, 0), vec3(thickness / 2, 1, 1), 0);
        add_block(&t, vec3(at + thickness, 0, 0), (int[]){3, 3, 3}, vec3(0, 0, 0));
        size_t resting = t.points.count;
        add_block(&t, vec3(at - 0.1f, 0, 0), (int[]){3, 3, 3}, vec3(5, 1, 0));
        run(&t, 0.03);
        for (size_t i = 0; i < t.points.count; i++)
            assert_true(i < resting ? largest3(t.points.items[i].velocity) == 0 : t.points.items[i].position.x < at);
        assert_true(mean_velocity(&t, resting, t.points.count).x < -2);
        trial_end(&t);
    }
}

static void a_blow_hands_its_momentum_to_a_body(void **state) {
    (void)state;
    for (int k = 0; k < 2; k++) { // heavier than the block, and far lighter
        Trial t;
        trial_start(&t, solid_elastic(1000, 1e6, 0.3), 0.02f, 0.3f, (float)GRAVITY);
        yard_ball(t.yard, vec3(0.16f, 0.04f, 0.04f), 0.05f, k ? 30 : 3000);
        add_block(&t, vec3(0, 0, 0), (int[]){4, 4, 4}, vec3(2, 0, 0));
        run(&t, 0.06);
        double mass = obstacles_part(t.yard->obstacles, 1).mass, speed = yard_body(t.yard, 0)->velocity[0];
        double own = mean_velocity(&t, 0, t.points.count).x;
        assert_near(0.512 * own + mass * speed, 0.512 * 2, 1e-3);
        assert_between(speed, own, 2 * 2 * 0.512 / (0.512 + mass));
        trial_end(&t);
    }
}

static void a_step_that_is_too_long_is_taken_again(void **state) {
    (void)state;
    Trial t;
    trial_start(&t, solid_elastic(1000, 1e6, 0.3), 0.02f, 0, 0);
    add_block(&t, vec3(0, 0, 0), (int[]){3, 3, 3}, vec3(0, 0, 0));
    t.points.items[0].gradient[0].x = 1e4f;
    run(&t, 1e-3);
    assert_true(mpm_tally(t.mpm).retries > 0);
    assert_near(length3(mean_velocity(&t, 0, t.points.count)), 0, 1e-4);
    t.points.items[0].stress.diagonal.x = NAN;
    assert_false(try_to_run(&t, 1e-3));
    assert_contains(t.yard->ctx.message, "diverged near");
    trial_end(&t);
}

static void the_grid_follows_the_matter_in_little_memory(void **state) {
    (void)state;
    Trial t;
    trial_start(&t, solid_elastic(1000, 1e5, 0.3), 0.01f, 0, 0);
    add_block(&t, vec3(-100, 0, 0), (int[]){20, 20, 20}, vec3(0, 3, 0));
    add_block(&t, vec3(100, 50, 20), (int[]){2, 2, 2}, vec3(0, 3, 0));
    run(&t, 0.002);
    assert_near(mean_velocity(&t, 0, t.points.count).y, 3, 1e-4);
    assert_true(sizeof(MpmPoint) + mpm_tally(t.mpm).bytes / t.points.count < 200);
    trial_end(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(principal_axes_rebuild_their_tensor),
                                       cmocka_unit_test(a_bar_swings_with_its_period),
                                       cmocka_unit_test(a_block_on_an_incline_follows_coulomb),
                                       cmocka_unit_test(nothing_is_felt_through_a_wall),
                                       cmocka_unit_test(a_blow_hands_its_momentum_to_a_body),
                                       cmocka_unit_test(a_step_that_is_too_long_is_taken_again),
                                       cmocka_unit_test(the_grid_follows_the_matter_in_little_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
