// Clouds of powder, against the speeds of gravity currents.
#include "solvers/powder/cloud.h"
#include "support/testing.h"

#define LOAD 0.05f // kg/m3
#define REDUCED_GRAVITY (9.81f * LOAD / (LOAD + POWDER_AIR_DENSITY))

// A sealed channel with cells of 1 m, whose first part holds heavy air up to a height.
typedef struct Channel {
    Context ctx;
    PowderCloud cloud;
    CloudSolver *solver;
    double *settled, lost;
} Channel;

static void fill(Channel *c, int length, int height, int lock, int depth, CloudLaw law) {
    *c = (Channel){.cloud = {.along = {1, 0}, 1, {length, 2, height}, .high = {length, 2}}};
    context_open(&c->ctx);
    assert_true(cloud_create(&c->ctx, &c->cloud));
    for (int i = 0; i < 2 * lock * depth; i++)
        c->cloud.snow[cloud_index(&c->cloud, i % lock, i / lock % 2, i / lock / 2)] = LOAD;
    c->solver = cloud_solver_open(&c->ctx, &law, &c->cloud);
    c->settled = NEW(&c->ctx, double, cloud_layer(&c->cloud));
}

static void run(Channel *c, float seconds) {
    for (int k = 0; k < (int)(5 * seconds); k++)
        assert_ok(&c->ctx, cloud_step(&c->ctx, c->solver, 0.2f, c->settled, &c->lost));
}

static void finish(Channel *c) {
    cloud_solver_close(c->solver);
    cloud_free(&c->cloud);
    free(c->settled);
    context_close(&c->ctx);
}

// The depth of heavy air that a column holds.
static float depth_at(const PowderCloud *cloud, int x) {
    float sum = 0;
    for (int z = 0; z < cloud->size[2]; z++)
        sum += cloud->snow[cloud_index(cloud, x, 0, z)] / LOAD;
    return sum;
}

static float front(const PowderCloud *cloud) {
    int x = cloud->size[0] - 2;
    while (depth_at(cloud, x) < 0.5f)
        x--;
    return (float)x + (depth_at(cloud, x) - 0.5f) / (depth_at(cloud, x) - depth_at(cloud, x + 1));
}

static void a_lock_exchange_runs_at_half_the_root_of_its_buoyancy(void **state) {
    (void)state;
    Channel c;
    fill(&c, 160, 20, 80, 20, (CloudLaw){.is_sealed = true});
    double mass = cloud_mass(&c.cloud);
    run(&c, 15);
    float before = front(&c.cloud);
    run(&c, 25);
    double froude = (front(&c.cloud) - before) / 25 / sqrtf(REDUCED_GRAVITY * 20);
    print_message("Froude number %.3f\n", froude);
    assert_between(froude, 0.40, 0.52);
    assert_near(cloud_mass(&c.cloud), mass, 1e-5 * mass);
    finish(&c);
}

// The depth is that of the current behind its head, as Huppert and Simpson measure it.
static void a_front_in_deep_air_has_hupperts_speed(void **state) {
    (void)state;
    Channel c;
    fill(&c, 176, 64, 96, 12, (CloudLaw){.is_sealed = true});
    run(&c, 15);
    float before = front(&c.cloud), depth = 0;
    run(&c, 20);
    float now = front(&c.cloud);
    for (int x = 96; x < (int)now; x++)
        depth += depth_at(&c.cloud, x) / (floorf(now) - 96);
    double froude = (now - before) / 20 / sqrtf(REDUCED_GRAVITY * depth);
    print_message("Froude number %.3f\n", froude);
    assert_near(froude, 1.19, 0.25 * 1.19);
    finish(&c);
}

static void snow_settles_out_at_its_own_speed(void **state) {
    (void)state;
    Channel c;
    fill(&c, 8, 16, 8, 16, (CloudLaw){.settling = 0.5f, .is_sealed = true});
    run(&c, 10);
    assert_near(c.settled[3], LOAD * 0.5 * 10, 0.01 * LOAD * 5);
    assert_near(cloud_mass(&c.cloud), LOAD * 16 * (16 - 5), 0.01 * LOAD * 16 * 11);
    finish(&c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_exchange_runs_at_half_the_root_of_its_buoyancy),
        cmocka_unit_test(a_front_in_deep_air_has_hupperts_speed),
        cmocka_unit_test(snow_settles_out_at_its_own_speed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
