// The wind's two methods against flows with known answers.
#include "support/tunnel.h"

// The lattice takes minutes to settle in an open tunnel, which is left to scripts/validate.
static void skip_if_long(const AirMethod *method) {
    skip_if_sanitized();
    if (*method == AIR_LATTICE_BOLTZMANN && !thorough())
        skip();
}

static void advance(Tunnel *t, int steps, int rounds) {
    float change;
    for (int round = 0; round < rounds; round++)
        assert_ok(&t->ctx, air_advance(&t->ctx, &t->air, steps, &change));
}

static float speed_at(const Air *air, int x, float height) {
    float place = air_grid_place(&air->grid, 2, height);
    const float *u = air->velocity[0] + air_cell(air, x, 0, (int)place);
    return lerpf(u[0], u[air->stride[2]], place - floorf(place));
}

// Ghia, Ghia and Shin (1982), at a Reynolds number of 100.
static void the_cavity_has_ghias_profile(void **state) {
    static const Vec2 ghia[] = {
        {0.1719f, -0.1015f}, {0.2813f, -0.1566f}, {0.4531f, -0.2109f}, {0.7344f, 0.0033f}, {0.9531f, 0.6872f}};
    skip_if_sanitized();
    AirMethod method = *(AirMethod *)*state;
    Tunnel *t = tunnel_open((TunnelPlan){0, 1, 1, {1.0f / 64, 1.0f / 64}},
                            (AirLaw){method, 1, 1, 1e-3f, 0.01f, .is_laminar = true, .is_closed = true});
    assert_ok(&t->ctx, air_guess(&t->ctx, &t->air));
    advance(t, method == AIR_NAVIER_STOKES ? 500 : 1500, 5);
    for (size_t k = 0; k < COUNT_OF(ghia); k++) {
        print_message("%.4f for %.4f\n", speed_at(&t->air, 32, ghia[k].x), ghia[k].y);
        assert_near(speed_at(&t->air, 32, ghia[k].x), ghia[k].y, 0.02);
    }
    tunnel_free(t);
}

static const Box STEP = {{-50, -9, -1}, {0, 9, 1}};

// An expansion of 1:2, at a Reynolds number of 100 on the mean speed and twice the inlet's height.
static void a_laminar_flow_reattaches_three_steps_behind_one(void **state) {
    skip_if_long(*state);
    AirMethod method = *(AirMethod *)*state;
    Tunnel *t = tunnel_open((TunnelPlan){-1, 8, 2, {1.0f / 16, 1.0f / 16}, .blocks = &STEP, .block_count = 1},
                            (AirLaw){method, 1, 1, 1e-3f, 0.02f, .is_laminar = true, .has_ceiling = true});
    Air *air = &t->air;
    for (int z = 16; z <= 33; z++)
        for (int x = -AIR_GHOSTS; x <= air->grid.size[0]; x++) {
            float share = ((float)z - 15.5f) / 16;
            air->velocity[0][air_cell(air, x, 0, z)] = maxf(6 * share * (1 - share), 0);
        }
    advance(t, method == AIR_NAVIER_STOKES ? 150 : 1000, 5);
    print_message("%.2f heights\n", tunnel_reattachment(t));
    assert_near(tunnel_reattachment(t), 2.9, 0.29);
    tunnel_free(t);
}

static const AirLaw WIND = {.speed = 10, .height = 1, .roughness = 1e-3f, .viscosity = 1.3e-5f};

static Tunnel *blow(TunnelPlan plan, AirMethod method) {
    AirLaw law = WIND;
    law.method = method;
    plan.growth = method == AIR_NAVIER_STOKES ? 0.12f : 0, plan.even = 1.5f;
    Tunnel *t = tunnel_open(plan, law);
    assert_ok(&t->ctx, air_settle(&t->ctx, &t->air, 3e-5f, 1));
    return t;
}

// Driver and Seegmiller (1985) measured 6.26 heights.
static void a_turbulent_flow_reattaches_six_steps_behind_one(void **state) {
    skip_if_long(*state);
    Tunnel *t =
        blow((TunnelPlan){-4, 16, 9, {0.125f, 0.125f}, .blocks = &STEP, .block_count = 1}, *(AirMethod *)*state);
    print_message("%.2f heights after %zu steps\n", tunnel_reattachment(t), t->air.steps);
    assert_between(tunnel_reattachment(t), 4, 9);
    tunnel_free(t);
}

static void a_wall_without_thickness_blocks_the_wind(void **state) {
    skip_if_long(*state);
    const Box wall = {{0, -9, -1}, {1e-5f, 9, 1}};
    Tunnel *t = blow((TunnelPlan){-6, 20, 12, {0.25f, 0.25f}, .blocks = &wall, .block_count = 1}, *(AirMethod *)*state);
    print_message("%.2f heights after %zu steps\n", tunnel_reattachment(t), t->air.steps);
    assert_true(speed_at(&t->air, 24, 0.5f) == 0);
    assert_between(tunnel_reattachment(t), 8, 17); // 10 to 17 in the field; cells this coarse give less
    tunnel_free(t);
}

static void slats_let_some_wind_through(void **state) {
    skip_if_long(*state);
    Box slats[10];
    for (size_t k = 0; k < COUNT_OF(slats); k++)
        slats[k] = (Box){{0, -9, 0.1f * (float)k + 0.05f}, {0.01f, 9, 0.1f * (float)k + 0.1f}};
    Tunnel *t = blow((TunnelPlan){-8, 20, 10, {0.25f, 0.25f}, .blocks = slats, .block_count = COUNT_OF(slats)},
                     *(AirMethod *)*state);
    float share = speed_at(&t->air, 48, 0.5f) / speed_at(&t->air, 0, 0.5f);
    print_message("%.2f of the wind, four heights behind\n", share);
    assert_between(share, 0.1, 0.6);
    assert_true(tunnel_reattachment(t) == 0);
    tunnel_free(t);
}

static void open_ground_keeps_the_logarithmic_profile(void **state) {
    skip_if_long(*state);
    AirMethod method = *(AirMethod *)*state;
    Tunnel *t = blow((TunnelPlan){0, 30, 12, {0.25f, 0.25f}}, method);
    for (int k = 0; k < 4; k++) {
        float height = 0.375f * powf(3, (float)k), exact = WIND.speed * wind_profile(WIND.roughness, height);
        print_message("%.3f and %.3f for %.3f\n", speed_at(&t->air, 0, height), speed_at(&t->air, 100, height), exact);
        assert_near(speed_at(&t->air, 100, height), exact, 0.08 * exact);
    }
    tunnel_free(t);
}

static void gusts_have_the_energy_of_the_turbulence(void **state) {
    (void)state;
    WindField field = {{{1, 0}}, .speed = 10, .roughness = 1e-3f, .spacing = 0.2f, .focus = {{0, 0, 0}, {5, 5, 5}}};
    double energy = 0;
    for (int second = 0; second < 4000; second++) {
        Gusts gusts = wind_gusts(&field, 3, (float)second);
        Vec3 gust = gusts_at(&gusts, vec3(1, 2, 3), 1.5f);
        energy += dot3(gust, gust) / 2 / 4000;
    }
    assert_near(energy, 1.5, 0.1);
}

int main(void) {
    int failures = 0;
    for (AirMethod method = AIR_NAVIER_STOKES; method <= AIR_LATTICE_BOLTZMANN; method++) {
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(the_cavity_has_ghias_profile, &method),
            cmocka_unit_test_prestate(a_laminar_flow_reattaches_three_steps_behind_one, &method),
            cmocka_unit_test_prestate(a_turbulent_flow_reattaches_six_steps_behind_one, &method),
            cmocka_unit_test_prestate(a_wall_without_thickness_blocks_the_wind, &method),
            cmocka_unit_test_prestate(slats_let_some_wind_through, &method),
            cmocka_unit_test_prestate(open_ground_keeps_the_logarithmic_profile, &method),
        };
        failures += cmocka_run_group_tests_name(method ? "lattice-boltzmann" : "navier-stokes", tests, NULL, NULL);
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(gusts_have_the_energy_of_the_turbulence)};
    return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
