// Moving snow: its laws, and what each of the four methods must keep.
#include "materials/laws_physics.h"
#include "materials/solids.h"
#include "materials/water.h"
#include "solvers/clods/clods.h"
#include "support/yard.h"

static const SnowMethod *const METHODS[] = {&snow_mpm, &snow_mpm, &snow_sph, &snow_dem,
                                            &snow_flip}; // the second is implicit

typedef struct Drift {
    Yard *yard;
    Clods clods;
    Plots plots;
    SnowSetup setup;
    SnowAccount account;
    SnowSolver *solver;
} Drift;

static void drift_start(Drift *d, size_t method, float spacing, float gravity) {
    *d = (Drift){yard_new(), {spacing, 400, .mist = {.size = 1, .lifetime = 1}}, {spacing}};
    d->setup = (SnowSetup){METHODS[method],
                           {350, 8.75f, 2.6f, 10, 0.6f, 0.1f, 0.5f, 8 * spacing, NAN, 0.5f, .basal_strength = INFINITY,
                            .heat = -(float)FUSION_HEAT - 1e4f, .is_implicit = method == 1},
                           {0, 0, -gravity},
                           {&d->plots},
                           .abyss = -100};
}

static void drift_open(Drift *d) {
    yard_open(d->yard);
    assert_non_null(d->solver = snow_open(&d->yard->ctx, &d->setup, &d->clods, d->yard->obstacles, &d->account));
}

static void drift_end(Drift *d) {
    snow_close(d->solver);
    clods_free(&d->clods);
    plots_free(&d->plots);
    yard_free(d->yard);
}

static bool everywhere(const void *velocity, Vec3 point, Vec3 *own) {
    (void)point;
    *own = *(const Vec3 *)velocity;
    return true;
}

static void add_block(Drift *d, Vec3 low, Vec3 size, Vec3 velocity) {
    assert_ok(&d->yard->ctx,
              snow_fill(&d->yard->ctx, d->solver, (Box){low, add3(low, size)}, everywhere, &velocity, 1));
}
#define run(d, seconds) assert_ok(&(d)->yard->ctx, snow_advance(&(d)->yard->ctx, (d)->solver, NULL, 0, seconds))

typedef struct Sums {
    double mass, energy, heat, top;
    Vec3 momentum;
} Sums;

static Sums sums_of(const Drift *d) {
    Sums sums = {.top = -INFINITY};
    for (size_t i = 0; i < d->clods.points.count; i++) {
        const MpmPoint *p = &d->clods.points.items[i];
        sums.mass += p->mass, sums.energy += p->mass * dot3(p->velocity, p->velocity) / 2,
            sums.heat += (double)p->mass * p->heat;
        sums.momentum = along3(sums.momentum, p->velocity, p->mass), sums.top = fmax(sums.top, p->position.z);
    }
    return sums;
}

static Strained strain_once(const SnowSolid *snow, Vec3 stretches, float strength) {
    Strained points = {{wide(logf(stretches.x)), wide(logf(stretches.y)), wide(logf(stretches.z))},
                       .strength = wide(strength),
                       .crowding = wide(1),
                       .step = 1e-4f};
    solid_respond(&snow->solid, &points);
    return points;
}

static void stomakhins_snow_packs_and_hardens(void **state) {
    (void)state;
    SnowSolid snow = solid_snow(solid_elastic(400, 1.4e5, 0.2), 1.4e5 * 0.025, 1.4e5 * 0.0075, 10);
    Strained points = strain_once(&snow, vec3(0.9f, 1, 1), 1);
    assert_near(expf(points.memory[0]), 0.9231, 1e-4);
    assert_near(400 * points.stress[0][0] / 0.9, -9092, 9);
    assert_near(snow.solid.wave_speed, 19.7, 0.05);
}

static void cam_clay_yields_on_its_ellipse_and_a_weak_layer_softens(void **state) {
    (void)state;
    SnowSolid snow = solid_cam_clay(solid_elastic(400, 1e6, 0.2), 4000, 1000, 10, 0.6);
    assert_near(400 * strain_once(&snow, vec3(0.99f, 0.99f, 0.99f), 1).stress[0][0], -4000, 1);
    assert_near(400 * strain_once(&snow, vec3(1.01f, 1.01f, 1.01f), 1).stress[0][0], 1000, 1);
    Strained sheared = strain_once(&snow, vec3(1.02f, 0.97f, 1), 1),
             weak = strain_once(&snow, vec3(1, 1, 0.998f), -0.12f);
    double p = -400 * (sheared.stress[0][0] + sheared.stress[1][0] + sheared.stress[2][0]) / 3, squared = 0;
    for (int k = 0; k < 3; k++)
        squared += 1.5 * pow(400 * sheared.stress[k][0] + p, 2);
    assert_near(1.5 * squared / (pow(snow.friction, 2) * (p + 1000) * (4000 - p)), 1,
                0.01); // Gaume's, with beta a quarter
    assert_between(weak.strength[0], -0.11, 0);
}

static void a_collision_keeps_mass_and_momentum_and_loses_energy(void **state) {
    (void)state;
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Drift d;
        drift_start(&d, m, 0.01f, 0);
        drift_open(&d);
        add_block(&d, vec3(0, 0, 0), vec3(0.1f, 0.1f, 0.1f), vec3(5, 0, 1));
        add_block(&d, vec3(0.14f, 0.03f, 0.02f), vec3(0.08f, 0.08f, 0.08f), vec3(-3, 1, 0));
        Sums before = sums_of(&d);
        run(&d, 0.04);
        Sums after = sums_of(&d);
        double error = length3(sub3(after.momentum, before.momentum)) / length3(before.momentum);
        print_message("%s: momentum off by %.2g, with %.2f of the energy\n", METHODS[m]->name, error,
                      after.energy / before.energy);
        assert_near(after.mass, before.mass, 1e-9);
        assert_between(error, 0, 2e-3);
        assert_between(after.energy / before.energy,
                       dot3(before.momentum, before.momentum) / (2 * before.mass) / before.energy, 0.6);
        drift_end(&d);
    }
}

static void a_turning_block_stays_whole(void **state) {
    (void)state;
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Drift d;
        drift_start(&d, m, 0.01f, 0);
        drift_open(&d);
        add_block(&d, vec3(-0.05f, -0.05f, -0.05f), vec3(0.1f, 0.1f, 0.1f), vec3(0, 0, 0));
        for (size_t i = 0; i < d.clods.points.count; i++)
            d.clods.points.items[i].velocity = cross3(vec3(0, 0, 8), d.clods.points.items[i].position);
        double before = sums_of(&d).energy, loose = 0;
        run(&d, 0.1);
        for (size_t i = 0; i < d.clods.points.count; i++)
            loose += clod_looseness(&d.clods.points.items[i]);
        print_message("%s: keeps %.2f of its energy\n", METHODS[m]->name, sums_of(&d).energy / before);
        assert_between(sums_of(&d).energy / before, 0.6, 1.02);
        assert_between(loose, 0, 5);
        drift_end(&d);
    }
}

static void a_blow_hands_its_momentum_to_a_free_body(void **state) {
    (void)state;
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Drift d;
        drift_start(&d, m, 0.01f, 0);
        yard_box(d.yard, vec3(0.15f, 0.04f, 0.04f), vec3(0.03f, 0.15f, 0.15f), 100);
        drift_open(&d);
        add_block(&d, vec3(0, 0, 0), vec3(0.08f, 0.08f, 0.08f), vec3(4, 0, 0));
        double given = sums_of(&d).momentum.x;
        run(&d, 0.04);
        double taken = obstacles_part(d.yard->obstacles, 1).mass * yard_body(d.yard, 0)->velocity[0];
        print_message("%s: the body took %.2f, and %.3f is there\n", METHODS[m]->name, taken / given,
                      (taken + sums_of(&d).momentum.x) / given);
        assert_between(taken / given, 0.6, 1.2);
        assert_near((taken + sums_of(&d).momentum.x) / given, 1, METHODS[m] == &snow_flip ? 0.07 : 1e-3);
        drift_end(&d);
    }
}

static int even_cover(const void *cover, Vec2 point, Vec2 spans[MOST_LEVELS]) {
    (void)cover, (void)point;
    spans[0] = vec2(0, 0.08f);
    return 1;
}

static void a_cover_wakes_only_near_a_blow_and_sleeps_again_without_sagging(void **state) {
    (void)state;
    skip_if_sanitized();
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        Drift d;
        drift_start(&d, m, 0.016f, (float)GRAVITY);
        d.setup.ground = (Ground){&d.plots, even_cover, NULL, {{-50, -50, 0}, {50, 50, 0.08f}}};
        yard_sheet(d.yard, vec3(-50, -50, 0), vec3(100, 0, 0), vec3(0, 100, 0), 1);
        drift_open(&d);
        run(&d, 0.1);
        assert_int_equal(d.clods.points.count, 0);
        add_block(&d, vec3(-0.04f, -0.04f, 0.1f), vec3(0.08f, 0.08f, 0.08f), vec3(0, 0, -2));
        run(&d, 0.6);
        size_t steps = d.account.steps;
        run(&d, 0.1);
        assert_int_equal(d.account.steps, steps);
        assert_near(sums_of(&d).mass + 400 * plots_gain(&d.plots), d.account.added, 1e-9);
        for (const MpmPoint *p = d.clods.points.items; p < d.clods.points.items + d.clods.points.count; p++) {
            assert_between(length2(plan(p->position)), 0, 0.8);
            if (length2(plan(p->position)) > 0.2f && !(p->flags & CLOD_GIVEN))
                assert_near(remainder(p->position.z - 0.008, 0.016), 0, 5e-4);
        }
        drift_end(&d);
    }
}

static void a_hot_floor_melts_snow_and_its_heat_is_counted(void **state) {
    (void)state;
    for (size_t m = 2; m < 4; m++) {
        Drift d;
        drift_start(&d, m, 0.01f, (float)GRAVITY);
        d.setup.traits.wall_temperature = 200, d.setup.traits.air_temperature = -5, d.setup.traits.heat_speed = 3000,
        d.setup.traits.wakes_all = true;
        yard_sheet(d.yard, vec3(-1, -1, 0), vec3(2, 0, 0), vec3(0, 2, 0), 1);
        drift_open(&d);
        add_block(&d, vec3(0, 0, 0), vec3(0.06f, 0.06f, 0.06f), vec3(0, 0, 0));
        Sums before = sums_of(&d);
        run(&d, 0.3);
        Sums after = sums_of(&d);
        assert_between(d.account.melted / before.mass, 0.15, 1);
        assert_near(after.mass + d.account.melted, before.mass, 1e-9);
        assert_near(after.heat + d.account.left_heat - before.heat, d.account.warmth, 1e-6 * d.account.warmth);
        assert_between(after.top, 0, before.top - 0.008);
        drift_end(&d);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stomakhins_snow_packs_and_hardens),
        cmocka_unit_test(cam_clay_yields_on_its_ellipse_and_a_weak_layer_softens),
        cmocka_unit_test(a_collision_keeps_mass_and_momentum_and_loses_energy),
        cmocka_unit_test(a_turning_block_stays_whole),
        cmocka_unit_test(a_blow_hands_its_momentum_to_a_free_body),
        cmocka_unit_test(a_cover_wakes_only_near_a_blow_and_sleeps_again_without_sagging),
        cmocka_unit_test(a_hot_floor_melts_snow_and_its_heat_is_counted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
