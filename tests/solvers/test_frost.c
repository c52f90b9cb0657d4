// The phase field, the walkers and the ferns, against known answers.
#include "base/random.h"
#include "solvers/frost/phase.h"
#include "solvers/frost/vapour.h"
#include "support/testing.h"

static Pane cold_pane(Context *ctx, int width, int height) {
    Pane pane = {0};
    context_open(ctx);
    ctx->threads = 1;
    assert_ok(ctx, pane_create(ctx, &pane, width, height));
    for (size_t c = 0; c < pane_cells(&pane); c++)
        pane.freezing[c] = 1;
    pane.habit = (Habit){(float)width / 2, 1, 0.9f};
    pane_measure(ctx, &pane);
    return pane;
}

static void run_to(Context *ctx, PhaseField *field, uint32_t steps) {
    while (field->steps < steps)
        phase_advance(ctx, field);
}

static double sum_of(const PhaseField *field, const float *values) {
    double sum = 0;
    for (int y = 0; y < field->pane->height; y++)
        for (int x = 0; x < field->pane->width; x++)
            sum += values[phase_index(field, x, y)];
    return sum;
}

// Without latent heat the drive stays at m = 0.3.
static void a_flat_front_moves_at_kobayashis_speed(void **state) {
    Context ctx;
    Pane pane = cold_pane(&ctx, 128, 32);
    for (size_t c = 0; c < pane_cells(&pane); c++)
        pane.freezing[c] = tanf(0.3f * PI_F / 0.9f) / 10;
    PhaseLaw law = phase_kobayashi();
    law.cell = 0.005f, law.step = 5e-6f, law.anisotropy = law.latent_heat = 0;
    PhaseField field = {0};
    assert_ok(&ctx, phase_open(&ctx, &field, &pane, law));
    for (int k = 0; k < 20 * 32; k++)
        phase_freeze(&field, k % 20, k / 20);
    run_to(&ctx, &field, 800);
    double before = sum_of(&field, field.phase);
    run_to(&ctx, &field, 2400);
    double speed = (sum_of(&field, field.phase) - before) / 32 * law.cell / (1600 * law.step);
    print_message("front speed %.3f\n", speed);
    assert_near(speed, sqrt(2) * 0.01 * 0.3 / 3e-4, 0.1414);
    phase_free(&field), pane_free(&pane);
    (void)state;
}

static void an_insulated_crystal_keeps_its_heat(void **state) {
    for (int whole = 0; whole < 2; whole++) {
        Context ctx;
        Pane pane = cold_pane(&ctx, 96, 96);
        PhaseField field = {0};
        assert_ok(&ctx, ARRAY_PUSH(&ctx, &pane.nuclei, (Nucleus){{30, 12}, 0.3f}));
        assert_ok(&ctx, phase_open(&ctx, &field, &pane, phase_kobayashi()));
        field.whole = whole;
        double before = -1.8 * sum_of(&field, field.phase);
        run_to(&ctx, &field, 640);
        double latent = 1.8 * sum_of(&field, field.phase),
               drift = (sum_of(&field, field.heat) - latent - before) / latent;
        print_message("heat drifts by %.2g of the latent heat\n", drift);
        assert_true(latent > -8 * before);
        assert_near(drift, 0, whole ? 1e-5 : 1e-2);
        phase_free(&field), pane_free(&pane);
    }
    (void)state;
}

static float reach_along(const Pane *pane, Vec2 from, float heading) {
    float reach = 0;
    for (int r = 0; r < pane->width / 2 - 1; r++)
        reach = pane->arrival[pane_cell_at(pane, add2(from, scale2(heading_vector(heading), (float)r)))] < NEVER
                    ? (float)r
                    : reach;
    return reach;
}

static void a_crystal_has_six_arms_in_the_band_as_on_the_whole_grid(void **state) {
    size_t frozen[2];
    skip_if_sanitized();
    for (int whole = 0; whole < 2; whole++) {
        Context ctx;
        Pane pane = cold_pane(&ctx, 192, 192);
        PhaseField field = {0};
        Nucleus nucleus = {{96.5f, 96.5f}, 0.2f};
        pane.habit.curl = 0;
        assert_ok(&ctx, ARRAY_PUSH(&ctx, &pane.nuclei, nucleus) &&
                            phase_open(&ctx, &field, &pane, phase_of_frost(&pane.habit)));
        field.whole = whole;
        run_to(&ctx, &field, 600);
        frozen[whole] = phase_frozen_cells(&field);
        assert_true((field.band.count == 36) == whole);
        for (int arm = 0; arm < 6; arm++) {
            float heading = nucleus.heading + (float)arm * PI_F / 3;
            assert_true(reach_along(&pane, nucleus.at, heading) >
                        1.1f * reach_along(&pane, nucleus.at, heading + PI_F / 6));
        }
        phase_free(&field), pane_free(&pane);
    }
    assert_near((double)frozen[0] / (double)frozen[1], 1, 0.02);
    (void)state;
}

// The slope of log N over the log of the radius of gyration, from 500 to 10,000 walkers.
static double cluster_dimension(uint64_t key) {
    enum { SIDE = 1024 };
    Pane pane = {SIDE, SIDE};
    Context ctx;
    Vapour vapour;
    context_open(&ctx);
    assert_ok(&ctx, vapour_open(&ctx, &vapour, &pane));
    vapour_note_ice(&vapour, SIDE / 2, SIDE / 2);
    double sum_x = 0, sum_y = 0, squares = 0, first = 0, count = 1, radius = 0;
    for (uint64_t w = 0; count < 10000; w++) {
        Vec2 from = add2(vec2(0.5f * SIDE, 0.5f * SIDE), scale2(heading_vector(2 * PI_F * random_unit(key, w)), 400));
        int x, y;
        if (!vapour_walk(&vapour, (Draught){0}, from, random_key(~key, w), &x, &y))
            continue;
        vapour_note_ice(&vapour, x, y);
        x -= SIDE / 2, y -= SIDE / 2;
        sum_x += x, sum_y += y, squares += x * x + y * y, count++;
        radius = sqrt(squares / count - (sum_x * sum_x + sum_y * sum_y) / (count * count));
        first = count == 500 ? radius : first;
    }
    vapour_free(&vapour);
    return log(count / 500) / log(radius / first);
}

static void walkers_aggregate_with_a_dimension_of_1_71(void **state) {
    skip_if_sanitized();
    double mean = 0;
    for (uint64_t key = 0; key < 8; key++)
        mean += cluster_dimension(key) / 8;
    print_message("dimension %.3f\n", mean);
    assert_near(mean, 1.71, 0.1);
    (void)state;
}

static size_t frozen_between(const Pane *pane, int left, int right) {
    size_t frozen = 0;
    for (int y = 0; y < pane->height; y++)
        for (int x = left; x < right; x++)
            frozen += pane->arrival[pane_cell(pane, x, y)] < NEVER;
    return frozen;
}

static double mean_arrival(const Pane *pane, int left, int right) {
    double sum = 0;
    for (size_t c = 0; c < pane_cells(pane); c++)
        if (pane->arrival[c] < NEVER && (int)c % pane->width >= left && (int)c % pane->width < right)
            sum += pane->arrival[c];
    return sum / (double)frozen_between(pane, left, right);
}

static void the_hybrid_grows_faster_into_the_wind(void **state) {
    Context ctx;
    Pane pane = cold_pane(&ctx, 128, 64);
    pane.habit.wind = vec2(8, 0), pane.habit.curl = 0;
    assert_ok(&ctx,
              ARRAY_PUSH(&ctx, &pane.nuclei, (Nucleus){{64, 32}, PI_F / 2}) && pane_grow_dendrites(&ctx, &pane, true));
    assert_true(mean_arrival(&pane, 24, 44) < 0.9 * mean_arrival(&pane, 84, 104));
    pane_free(&pane);
    (void)state;
}

// Of six equal arms, those at 60 degrees would be 52 cells across when the spine is 60 along.
static void a_ferns_spine_outruns_its_barbs(void **state) {
    Context ctx;
    Pane pane = cold_pane(&ctx, 128, 128);
    pane.habit.curl = 0;
    assert_ok(&ctx, ARRAY_PUSH(&ctx, &pane.nuclei, (Nucleus){{64, 64}}) && pane_grow_dendrites(&ctx, &pane, false));
    float along = NEVER, across = NEVER;
    for (int k = 0; k < 128; k++) {
        along = minf(along, pane.arrival[pane_cell(&pane, 64 + 60, k)]);
        across = minf(across, pane.arrival[pane_cell(&pane, k, 64 + 52)]);
    }
    print_message("the spine arrives at step %.0f, and barbs at %.0f\n", along, across);
    assert_true(1.1f * along < across);
    pane_free(&pane);
    (void)state;
}

static void ferns_compete_and_stay_where_it_freezes(void **state) {
    Context ctx;
    Pane pane = cold_pane(&ctx, 400, 300);
    for (size_t c = 0; c < pane_cells(&pane); c++)
        pane.freezing[c] = c % 400 < 300 ? 1 : 0;
    pane_measure(&ctx, &pane);
    assert_ok(&ctx, pane_sow(&ctx, &pane, (Sowing){1}) && pane_grow_ferns(&ctx, &pane));
    assert_int_equal(frozen_between(&pane, 300, 400), 0);
    assert_between((double)frozen_between(&pane, 0, 300) / (300 * 300), 0.4, 0.9);
    assert_true(mean_arrival(&pane, 0, 20) < mean_arrival(&pane, 100, 200));
    pane_free(&pane);
    (void)state;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flat_front_moves_at_kobayashis_speed),
        cmocka_unit_test(an_insulated_crystal_keeps_its_heat),
        cmocka_unit_test(a_crystal_has_six_arms_in_the_band_as_on_the_whole_grid),
        cmocka_unit_test(walkers_aggregate_with_a_dimension_of_1_71),
        cmocka_unit_test(the_hybrid_grows_faster_into_the_wind),
        cmocka_unit_test(a_ferns_spine_outruns_its_barbs),
        cmocka_unit_test(ferns_compete_and_stay_where_it_freezes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
