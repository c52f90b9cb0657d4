// The discrete element solver, in cases with known answers.
#include <string.h>

#include "materials/water.h"
#include "solvers/dem/parts.h"
#include "support/heaps.h"

static const Vec3 STILL = {0, 0, 0};

// Opens the obstacles, and makes grains of one size.
static Sandpit *pit_with(Sandpit *pit, void (*build)(Sandpit *)) {
    sandpit_open(pit, 1000, 30);
    pit->traits.size_spread = 0;
    build(pit);
    sandpit_start(pit, &sand_dem);
    return pit;
}

static void plain_floor(Sandpit *pit) {
    sandpit_floor(pit, 0, 5);
}

// Of squares much smaller than a grain.
static void tiled_floor(Sandpit *pit) {
    enum { SIDE = 101 };
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            builder_vertex(&pit->builder, vec3(0.003f * (float)(x - 10), 0.003f * (float)(y - 50), 0), vec3(0, 0, 1),
                           vec2(0, 0));
    builder_grid(&pit->builder, SIDE, SIDE);
}

static void run(Sandpit *pit, DemLaw law, double seconds) {
    Dem *dem = dem_open(&pit->ctx, &law, pit->obstacles);
    for (int k = 0; k < 10; k++) // so that contacts are stored and recalled
        assert_ok(&pit->ctx, dem_advance(&pit->ctx, dem, &pit->store.grains, &pit->store.touches, seconds / 10));
    dem_close(dem);
}

// Fifty steps to a contact.
static DemLaw springy(double restitution) {
    return (DemLaw){.frequency = 5000,
                    .damping_ratio = dem_damping_ratio(restitution, false),
                    .shear_ratio = 2.f / 7,
                    .step = PI / 5000 / 50};
}

static double rebound(DemLaw law, bool of_a_pair, float speed) {
    Sandpit pit;
    sandpit_add(pit_with(&pit, plain_floor), vec3(0, 0, of_a_pair ? 1.0101f : 0.0051f), vec3(0, 0, -speed));
    if (of_a_pair)
        sandpit_add(&pit, vec3(0, 0, 1), STILL);
    run(&pit, law, 0.005);
    const Granule *grains = pit.store.grains.items;
    double share = (grains[0].velocity.z - (of_a_pair ? grains[1].velocity.z : 0)) / speed;
    if (of_a_pair)
        assert_near(grains[0].velocity.z + grains[1].velocity.z, -speed, 1e-5);
    sandpit_close(&pit);
    return share;
}

static void grains_bounce_with_their_restitution(void **state) {
    (void)state;
    assert_near(dem_damping_ratio(0.5, false), 0.2155, 1e-4);
    assert_near(rebound(springy(0.5), false, 1), 0.5, 0.015);
    assert_near(rebound(springy(0.5), true, 1), 0.5, 0.015);
    DemLaw hertz = {.hertz = 4e7f, .damping_ratio = dem_damping_ratio(0.5, true), .shear_ratio = 1, .step = 1e-5};
    assert_near(rebound(hertz, true, 0.3f), 0.5, 0.015);
    assert_near(rebound(hertz, false, 3), 0.5, 0.015);
}

static void a_grain_sinks_as_hertz_says(void **state) {
    (void)state;
    Sandpit pit;
    sandpit_add(pit_with(&pit, plain_floor), vec3(0, 0, 0.005f), STILL);
    run(&pit, (DemLaw){.hertz = 1e6f, .damping_ratio = 0.5f, .shear_ratio = 1, .gravity = {0, 0, -10}, .step = 1e-4},
        0.2);
    double depth = pow(10 * pit.given / (1e6 * sqrt(0.005)), 2.0 / 3);
    assert_near(0.005 - pit.store.grains.items[0].position.z, depth, 0.01 * depth);
    sandpit_close(&pit);
}

// On a slope of 20 degrees, as a share of a frictionless grain's.
static double acceleration_downhill(void (*floor)(Sandpit *), Grip grip) {
    Sandpit pit;
    sandpit_add(pit_with(&pit, floor), vec3(0, 0.001f, 0.005f), STILL);
    DemLaw law = springy(0.2);
    law.walls = grip, law.gravity = vec3(10 * sinf(20 * DEGREE), 0, -10 * cosf(20 * DEGREE)), law.step *= 4;
    run(&pit, law, 0.3);
    double share = pit.store.grains.items[0].velocity.x / (0.3 * law.gravity.x);
    sandpit_close(&pit);
    return share;
}

static void a_grain_rolls_slides_or_rests_on_any_mesh(void **state) {
    (void)state;
    double slope = tan(20 * DEGREE);
    for (int tiled = 0; tiled < 2; tiled++) {
        void (*floor)(Sandpit *) = tiled ? tiled_floor : plain_floor;
        assert_near(acceleration_downhill(floor, (Grip){0.5f, 0}), 5.0 / 7, 0.01);
        assert_near(acceleration_downhill(floor, (Grip){0.5f, 0.1f}), 5.0 / 7 * (1 - 0.1 / slope), 0.01);
        assert_near(acceleration_downhill(floor, (Grip){0.2f, 1}), 1 - 0.2 / slope, 0.01);
        assert_near(acceleration_downhill(floor, (Grip){0.4f, 0.4f}), 0, 1e-4);
    }
}

static bool hangs(float pull_over_weight) {
    Sandpit pit;
    sandpit_add(pit_with(&pit, plain_floor), vec3(0, 0, -0.005f), STILL);
    DemLaw law = springy(0.2);
    law.gravity.z = -10, law.cohesion = pull_over_weight * 10 * (float)pit.given, law.bridge = 5e-4f;
    run(&pit, law, 0.1);
    bool held = pit.store.grains.items[0].position.z > -0.0051f;
    sandpit_close(&pit);
    return held;
}

static void a_damp_grain_hangs_by_its_bridge(void **state) {
    (void)state;
    assert_true(hangs(1.1f));
    assert_false(hangs(0.9f));
}

// A closed spindle, with sharp tips.
static void flask(Sandpit *pit) {
    sandpit_band(pit, vec2(0, -0.3f), vec2(0.08f, 0));
    sandpit_band(pit, vec2(0.08f, 0), vec2(0, 0.2f));
}

static void shake(Sandpit *pit, float speed) {
    sandpit_fill(pit, 0.05f, -0.08f, 4e-4);
    for (uint64_t i = 0; i < pit->store.grains.count; i++)
        pit->store.grains.items[i].velocity =
            scale3(vec3(random_unit(3, i) - 0.5f, random_unit(4, i) - 0.5f, random_unit(5, i) - 0.8f), speed);
}

// The grains are far too soft for their speed, so only the rule that no centre crosses a triangle keeps them in.
static void no_grain_passes_through_a_wall(void **state) {
    (void)state;
    Sandpit pit;
    shake(pit_with(&pit, flask), 60);
    sandpit_run(&pit, 0.06);
    assert_true(pit.store.grains.count > 400);
    for (size_t i = 0; i < pit.store.grains.count; i++)
        assert_false(obstacles_between(pit.obstacles, STILL, pit.store.grains.items[i].position, GATHER_ALL));
    sandpit_close(&pit);
}

static void every_overlap_is_found(void **state) {
    (void)state;
    Sandpit pit;
    pit_with(&pit, flask)->needs.spread = 0.5;
    shake(&pit, 3);
    sandpit_run(&pit, 0.3);
    const Granule *grains = pit.store.grains.items;
    size_t overlaps = 0, touches = 0;
    for (size_t i = 0; i < pit.store.grains.count; i++)
        for (size_t j = 0; j < i; j++)
            overlaps += gap_squared(quad(grains[i].position, 0), quad(grains[j].position, 0), vec2(0, 0)) <
                        square(grains[i].radius + grains[j].radius);
    for (size_t t = 0; t < pit.store.touches.count; t++)
        touches += pit.store.touches.items[t].second >= 0;
    assert_true(overlaps > 300);
    assert_int_equal(touches, overlaps);
    sandpit_close(&pit);
}

static void all_instruction_sets_press_alike(void **state) {
    (void)state;
    enum { BALLS = 30 };
    Ball balls[BALLS];
    for (uint64_t i = 0; i < BALLS; i++) {
        Vec3 draw = {random_unit(1, i), random_unit(2, i), random_unit(3, i)};
        balls[i] = (Ball){quad(scale3(draw, 3), 0.5f), quad(vec3(draw.y, draw.z, draw.x), 2), quad(draw, 2)};
    }
    Context ctx;
    context_open(&ctx);
    Load loads[3][BALLS + 1] = {0};
    for (InstructionSet isa = ISA_BASELINE; isa <= instruction_set(); isa++) {
        Pairs pairs = {0};
        uint32_t touching[BALLS * BALLS];
        for (uint32_t k = 0; k < BALLS * BALLS; k++)
            assert_true(k / BALLS >= k % BALLS || pairs_add(&ctx, &pairs, (Pair){k / BALLS, k % BALLS}, (Springs){0}));
        Side side = {balls, loads[isa], 0, BALLS};
        Dem dem = {springy(0.5), .step = 1e-4f, .number = 1};
        size_t count = PICK_KERNEL(dem_find, isa)(&dem.law, &pairs, (Side[]){side, side}, touching);
        PICK_KERNEL(dem_press, isa)
        (&dem, (Grip){0.5f, 0.3f}, &pairs, (Side[]){side, side}, touching, count, (Lookahead){0});
        assert_memory_equal(loads[isa], loads[0], sizeof(Load[BALLS]));
        free(pairs.ends.items), free(pairs.springs.items);
    }
    assert_memory_not_equal(loads[0], (Load[BALLS]){0}, sizeof(Load[BALLS]));
    context_close(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grains_bounce_with_their_restitution),
        cmocka_unit_test(a_grain_sinks_as_hertz_says),
        cmocka_unit_test(a_grain_rolls_slides_or_rests_on_any_mesh),
        cmocka_unit_test(a_damp_grain_hangs_by_its_bridge),
        cmocka_unit_test(no_grain_passes_through_a_wall),
        cmocka_unit_test(every_overlap_is_found),
        cmocka_unit_test(all_instruction_sets_press_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
