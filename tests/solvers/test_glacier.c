// The parts of the glacier's solver: trailing fluxes, levels and sliding snow.
#include "solvers/glacier/balance.h"
#include "solvers/glacier/levels.h"
#include "support/testing.h"

enum { WIDE = 41, LONG = 67, CELLS = WIDE * LONG };

// A bumpy trough on oblong cells, with a void in its side.
static Relief trough(float ground[CELLS]) {
    for (int y = 0; y < LONG; y++)
        for (int x = 0; x < WIDE; x++)
            ground[y * WIDE + x] =
                3000 - 6 * (float)y + 1.6f * square((float)x - 20) + 15 * sinf((float)x) * sinf(0.7f * (float)y);
    ground[30 * WIDE + 9] = NAN;
    return (Relief){WIDE, LONG, {0, 0}, {60, 0}, {0, -80}, ground};
}

static double sum_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

// In calls of a year, as a film makes them.
static FlowAccount flow_for(Context *ctx, const Relief *bed, float lag, int years, double *thickness) {
    static float line[CELLS], extra[CELLS];
    for (int i = 0; i < CELLS; i++)
        line[i] = 2850;
    FlowAccount account = {0};
    IceFlow *flow =
        ice_flow_open(ctx, bed, &(FlowSetup){flow_law(2.4e-24, 5.7e-20, 800), {0.007f, 2}, false, lag}, thickness);
    for (int year = 0; year < years; year++)
        assert_ok(ctx, ice_flow_advance(ctx, flow, line, extra, 1, &account));
    ice_flow_close(flow);
    return account;
}

static void trailing_fluxes_give_the_plain_schemes_glacier_in_fewer_steps(void **state) {
    (void)state;
    static float ground[CELLS];
    static double plain[CELLS], trailing[CELLS];
    Context ctx;
    context_open(&ctx);
    Relief bed = trough(ground);
    for (int i = 0; i < CELLS; i++) {
        int row = i / WIDE;
        plain[i] = trailing[i] = row < 45 ? fmax(3300 - 9 * row - ground[i], 0) : 0;
    }
    double start = sum_of(plain, CELLS), worst = 0;
    int years = is_sanitized() ? 3 : 12;
    FlowAccount slow = flow_for(&ctx, &bed, 0, years, plain), fast = flow_for(&ctx, &bed, 1.5f, years, trailing);
    for (int i = 0; i < CELLS; i++)
        worst = fmax(worst, fabs(plain[i] - trailing[i]));
    print_message("%.0f steps against %.0f, and at most %.2f m apart\n", fast.steps, slow.steps, worst);
    assert_true(fast.steps < slow.steps / 4);
    assert_between(worst, 0, 5);
    assert_near(sum_of(trailing, CELLS) - start, (fast.gained - fast.lost) / relief_cell_area(&bed), 1e-12 * start);
    context_close(&ctx);
}

static void ice_changes_level_whole_and_lies_flat(void **state) {
    (void)state;
    static float ground[CELLS];
    static double lake[CELLS];
    Context ctx;
    context_open(&ctx);
    Relief bed = trough(ground);
    for (int i = 0; i < CELLS; i++)
        lake[i] = fmax(3100 - ground[i], 0);
    Levels levels;
    assert_ok(&ctx, levels_open(&ctx, &bed, 3, &levels));
    double *coarse = levels_move_ice(&ctx, &levels, lake, 0, 2), *fine = levels_move_ice(&ctx, &levels, coarse, 2, 0);
    assert_near(16 * sum_of(coarse, relief_cells(&levels.beds[2])), sum_of(lake, CELLS), 1e-6);
    assert_near(sum_of(fine, CELLS), sum_of(lake, CELLS), 1e-6);
    assert_true(fine[30 * WIDE + 9] == 0);
    for (int y = 40; y < 52; y++)
        for (int x = 18; x <= 22; x++)
            assert_near(ground[y * WIDE + x] + fine[y * WIDE + x], 3100, 3);
    free(coarse);
    free(fine);
    levels_free(&levels);
    context_close(&ctx);
}

static void snow_slides_off_the_walls_and_none_is_lost(void **state) {
    (void)state;
    static float ground[CELLS], line[CELLS], extra[CELLS];
    static double bare[CELLS];
    Context ctx;
    context_open(&ctx);
    Relief bed = trough(ground);
    assert_ok(&ctx, balance_shed_snow(&ctx, &bed, bare, (BalanceLaw){0.007f, 2}, line, 0.7f, false, extra));
    double walls = 0, floor = 0;
    for (int i = 0; i < CELLS; i++)
        *(abs(i % WIDE - 20) > 14 ? &walls : &floor) += extra[i];
    assert_near(walls, -2.0 * 12 * LONG, 0.1 * 2 * 12 * LONG);
    assert_near(floor, -walls, 0.01);
    context_close(&ctx);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(trailing_fluxes_give_the_plain_schemes_glacier_in_fewer_steps),
                                       cmocka_unit_test(ice_changes_level_whole_and_lies_flat),
                                       cmocka_unit_test(snow_slides_off_the_walls_and_none_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
