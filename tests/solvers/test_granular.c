// Sand by the DEM, the hybrid and the BCRE model, against experiments and each other.
//
// The cases are small enough for every run. With SASTRUGI_THOROUGH they have the sizes that the manual quotes.
#include <stdio.h>

#include "materials/water.h"
#include "solvers/granular/bcre.h"
#include "support/heaps.h"
#include "support/yard.h"

static const SandSolver *const GRAINY[] = {&sand_dem, &sand_hybrid};

static void assert_mass_kept(const Sandpit *pit) {
    assert_near(sandpit_mass(pit) / pit->given, 1, 1e-10);
}

// From a fall of half the heap's height, for as long as 35 falls through its height take.
static HeapShape pour_heap(const SandSolver *solver, double grains, double repose, uint64_t seed, double *share) {
    Sandpit pit;
    sandpit_open(&pit, grains, repose);
    double height = 0.75 * cbrt(pit.traits.volume), fall = sqrt(height / GRAVITY);
    pit.traits.quality = solver == &sand_bcre && !thorough() ? 0 : 1, pit.ctx.threads = thorough() ? 2 : 1;
    pit.ctx.seed = seed;
    sandpit_floor(&pit, 0, 10);
    sandpit_start(&pit, solver);
    sandpit_pour(&pit, vec3(0, 0, 1.5f * (float)height), pit.traits.volume, 35 * fall);
    sandpit_run(&pit, 7 * fall);
    assert_mass_kept(&pit);
    HeapShape heap = sandpit_heap(&pit);
    *share = solver == &sand_hybrid ? sandpit_particle_share(&pit) : NAN;
    print_message("%s, %g grains at %g: slope %.1f, height %.4f, out of round %.3f, particles %.3f\n",
                  solver == &sand_dem    ? "dem"
                  : solver == &sand_bcre ? "bcre"
                                         : "hybrid",
                  grains, repose, heap.slope, heap.height, heap.out_of_round, *share);
    assert_near(heap.slope, repose, 3);
    assert_between(heap.out_of_round, 0, solver == &sand_bcre ? 0.01 : 0.08);
    sandpit_close(&pit);
    return heap;
}

static void heaps_are_round_and_stand_at_their_repose(void **state) {
    (void)state;
    skip_if_sanitized();
    double grains = thorough() ? 30000 : 5000, share;
    for (int repose = 25; repose <= 35; repose += 10) {
        double heights[2] = {0};
        // A heap's height depends by a few percent on when it last slid, so the full test takes a mean.
        for (uint64_t seed = 0; seed < (thorough() ? 3 : 1); seed++)
            for (int m = 0; m < 2; m++)
                heights[m] += pour_heap(m ? &sand_hybrid : &sand_dem, grains, repose, seed, &share).height;
        assert_near(heights[1] / heights[0], 1, thorough() && repose > 30 ? 0.08 : 0.05); // the manual says why
        pour_heap(&sand_bcre, grains, repose, 0, &share);
    }
}

static void the_share_of_particles_falls_as_the_heap_grows(void **state) {
    (void)state;
    skip_if_sanitized();
    double small, middling, large;
    pour_heap(&sand_hybrid, thorough() ? 30000 : 4000, 33, 0, &small);
    pour_heap(&sand_hybrid, thorough() ? 100000 : 12000, 33, 0, &middling);
    assert_between(middling, 0.1, fmin(0.85 * small, thorough() ? 0.3 : 0.45));
    if (thorough()) {
        pour_heap(&sand_hybrid, 300000, 33, 0, &large);
        assert_between(large, 0.1, middling);
    }
}

static void build_silo(Sandpit *pit, float radius, float hole) {
    sandpit_band(pit, vec2(hole, 0), vec2(radius, 0));
    sandpit_band(pit, vec2(radius, 0), vec2(radius, 3));
}

// Lets a loose column settle in a silo, and takes that away. Returns the column's height.
static float settle_column(Sandpit *pit, const SandSolver *solver, float radius, float height) {
    double volume = PI * radius * radius * height, moment = 0;
    sandpit_open(pit, volume * SAND_PACKING / (PI / 6 * 1e-6), 30);
    pit->traits.deepest = height, pit->traits.fastest = sqrt(2 * GRAVITY * height),
    pit->ctx.threads = thorough() ? 2 : 1;
    build_silo(pit, radius, 0);
    sandpit_start(pit, &sand_dem);
    sandpit_fill(pit, radius, 0, volume);
    sandpit_run(pit, 2.5 * sqrt(height / GRAVITY));
    for (size_t i = 0; i < pit->store.grains.count; i++)
        moment += pit->store.grains.items[i].position.z;
    height = (float)(2 * moment / (double)pit->store.grains.count);
    if (solver != &sand_dem)
        sandpit_start(pit, solver), sandpit_run(pit, 0.3);
    sandpit_clear_walls(pit);
    return height;
}

// Counts the grains that have left the silo, and removes them.
static double drain(Sandpit *pit, double seconds) {
    Granules *grains = &pit->store.grains;
    double mass = 0;
    for (int k = 0; k < 10; k++) {
        sandpit_run(pit, seconds / 10);
        size_t kept = 0;
        for (size_t i = 0; i < grains->count; i++)
            if (grains->items[i].position.z < -0.03f)
                mass += grains->items[i].mass;
            else
                grains->items[kept++] = grains->items[i];
        grains->count = kept;
    }
    return mass / seconds;
}

static void a_silo_drains_at_beverloos_rate(void **state) {
    (void)state;
    skip_unless_thorough(), skip_if_sanitized();
    float hole = 0.11f, radius = 1.5f * hole;
    for (size_t m = 0; m < COUNT_OF(GRAINY); m++) {
        Sandpit pit;
        float height = settle_column(&pit, GRAINY[m], radius, 4.5f * hole);
        double bulk = pit.given / (PI * radius * radius * height), period = 0.09 * pit.given;
        double expected = 0.58 * bulk * sqrt(GRAVITY) * pow(hole - 1.5 * 0.01, 2.5);
        build_silo(&pit, radius, hole / 2);
        sandpit_start(&pit, GRAINY[m]);
        drain(&pit, 0.4);
        double full = drain(&pit, period / expected),
               lower = (drain(&pit, period / expected), drain(&pit, period / expected));
        print_message("%s: %.3f and then %.3f of Beverloo's rate\n", m ? "hybrid" : "dem", full / expected,
                      lower / expected);
        assert_near(full / expected, 1, 0.25);
        assert_near(lower / full, 1, 0.1);
        sandpit_close(&pit);
    }
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// The radius that holds all but three grains in a thousand.
static float runout(const Sandpit *pit) {
    size_t count = pit->store.grains.count;
    float *radii = calloc(count, sizeof *radii);
    assert_non_null(radii);
    for (size_t i = 0; i < count; i++)
        radii[i] = length2(plan(pit->store.grains.items[i].position));
    qsort(radii, count, sizeof *radii, compare_floats);
    float radius = radii[count - 1 - (size_t)(0.003 * (double)count / sandpit_particle_share(pit))];
    free(radii);
    return radius;
}

static void a_column_spreads_as_far_as_lubes(void **state) {
    (void)state;
    skip_if_sanitized();
    float radius = thorough() ? 0.13f : 0.08f;
    for (int k = 0; k < 4; k += thorough() ? 1 : 3) {
        Sandpit pit;
        float aspect = settle_column(&pit, GRAINY[k % 2], radius, k < 2 ? radius : 3 * radius) / radius;
        sandpit_floor(&pit, 0, 10);
        sandpit_start(&pit, GRAINY[k % 2]);
        sandpit_run(&pit, 6 * sqrt(aspect * radius / GRAVITY));
        double share = (runout(&pit) / radius - 1) / (aspect < 1.7f ? 1.24 * aspect : 1.6 * sqrtf(aspect));
        print_message("%s, aspect %.2f: %.3f of Lube's runout\n", k % 2 ? "hybrid" : "dem", aspect, share);
        assert_near(share, 1, 0.3);
        assert_mass_kept(&pit);
        sandpit_close(&pit);
    }
}

static void a_bin_fills_as_the_bcre_equations_say(void **state) {
    (void)state;
    Sandpit pit;
    sandpit_open(&pit, 1, 30);
    // One row of 100 cells lies clear of these walls.
    builder_block(&pit.builder, vec3(-0.005f, -0.005f, 0), vec3(1.005f, 0.015f, 2));
    sandpit_start(&pit, &sand_dem);
    BcreLaw law = {.cell = 0.01f,
                   .rest_slope = 0.6f,
                   .start_slope = 0.7f,
                   .rate = 10,
                   .speed = 1,
                   .parcel = 0.005f,
                   .density = 2500};
    Bcre *bcre = bcre_open(&pit.ctx, &law, &pit.store, pit.obstacles);
    assert_ok(&pit.ctx, bcre);
    double step = 0.002, fed = 0.01 * step * law.cell * law.density * SAND_PACKING;
    Stack seen[2][3];
    for (int k = 0; k < 30000; k++) {
        Granule parcel = {k, fed, {0.005f, 0.005f, 1e-4f}, .radius = 0.001f};
        assert_ok(&pit.ctx, ARRAY_PUSH(&pit.ctx, &pit.store.grains, parcel) && bcre_advance(&pit.ctx, bcre, step));
        for (int x = 0; k >= 24999 && (k + 1) % 5000 == 0 && x < 3; x++)
            seen[k / 25000][x] =
                pit.store.bed.stacks.items[bed_host(&bcre->index, vec3(0.485f + 0.01f * (float)x, 0.005f, 1))];
    }
    const Stack *last = seen[1];
    print_message("rise %.5f, R %.5f, slope %.4f\n", (last[1].rest - seen[0][1].rest) / 10, last[1].top - last[1].rest,
                  (last[1].rest - last[2].rest) / 0.01);
    assert_near((last[1].rest - seen[0][1].rest) / 10, 0.01, 0.0003);
    assert_near(last[1].top - last[1].rest, 0.005, 0.00015);
    assert_near((last[1].rest - last[2].rest) / 0.01, 0.4, 0.012);
    bcre_close(bcre);
    sandpit_close(&pit);
}

// A round shelf over a floor.
static void pour_on_shelf(Sandpit *pit, const SandSolver *solver, int threads) {
    sandpit_open(pit, 2200, 33);
    pit->ctx.threads = threads, pit->traits.fastest = 2.5, pit->traits.spacing = solver == &sand_bcre ? 0.008 : NAN;
    sandpit_floor(pit, 0, 10), sandpit_band(pit, vec2(0, 0.15f), vec2(0.1f, 0.15f));
    sandpit_start(pit, solver);
    sandpit_pour(pit, vec3(0, 0, 0.26f), pit->traits.volume, 0.8);
    sandpit_run(pit, 0.7);
    assert_mass_kept(pit);
}

static double mass_above(const Sandpit *pit, float level) {
    double mass = 0;
    for (size_t i = 0; i < pit->store.grains.count; i++)
        mass += pit->store.grains.items[i].position.z > level ? pit->store.grains.items[i].mass : 0;
    for (size_t s = 0; s < pit->store.bed.stacks.count; s++)
        mass += pit->store.bed.stacks.items[s].floor > level ? pit->store.bed.stacks.items[s].mass : 0;
    return mass;
}

static void sand_lies_on_two_levels_until_its_support_goes(void **state) {
    (void)state;
    const SandSolver *solvers[] = {&sand_hybrid, &sand_bcre};
    for (size_t m = 0; m < COUNT_OF(solvers); m++) {
        Sandpit pit;
        pour_on_shelf(&pit, solvers[m], 1);
        double cone = PI / 3 * 0.001 * tan(33 * DEGREE) * SAND_PACKING * pit.traits.density;
        assert_between(mass_above(&pit, 0.14f) / cone, 0.75, 1.5);
        size_t asleep[2] = {0};
        for (size_t i = 0; i < pit.store.grains.count; i++)
            asleep[pit.store.grains.items[i].position.z > 0.14f] += pit.store.grains.items[i].fixed;
        assert_true(solvers[m] == &sand_bcre || (asleep[0] > 300 && asleep[1] > 300));
        sandpit_clear_walls(&pit), sandpit_floor(&pit, 0, 10);
        sandpit_start(&pit, solvers[m]);
        sandpit_run(&pit, 0.4);
        assert_near(mass_above(&pit, 0.14f), 0, 0);
        assert_mass_kept(&pit);
        sandpit_close(&pit);
    }
}

static size_t count_free(const Sandpit *pit) {
    size_t count = 0;
    for (size_t i = 0; i < pit->store.grains.count; i++)
        count += !pit->store.grains.items[i].fixed;
    return count;
}

// Uehara and others 2003: a ball of diameter D that falls H in all sinks 0.14/μ √(its density / the sand's) ∛(D² H).
static void a_ball_wakes_the_sand_that_stops_it(void **state) {
    (void)state;
    skip_if_sanitized();
    const SandSolver *solvers[] = {&sand_hybrid, &sand_bcre};
    for (size_t m = 0; m < COUNT_OF(solvers); m++) {
        Yard *yard = yard_new();
        yard_box(yard, vec3(0, 0, 1), vec3(0.12f, 0.12f, 1), 0);
        yard_ball(yard, vec3(0, 0, 1.1f), 0.04f, 1500);
        yard_open(yard);
        Sandpit pit;
        sandpit_open(&pit, 6000, 33);
        pit.obstacles = yard->obstacles, pit.traits.fastest = 4, pit.traits.quality = 0;
        sandpit_start(&pit, solvers[m]);
        for (int i = 0; i < (int)(pit.traits.volume * SAND_PACKING / (PI / 6 * pow(pit.needs.parcel, 3))); i++) {
            int side = (int)(0.24 / pit.needs.parcel), row = i / side % side, layer = i / side / side;
            Vec3 cell = {(float)(i % side) + random_unit(6, i), (float)row + random_unit(7, i), 0};
            sandpit_add(&pit,
                        at_height(sub2(scale2(plan(cell), 0.232f / (float)side), vec2(0.116f, 0.116f)),
                                  ((float)layer + 0.6f) * (float)pit.needs.parcel),
                        vec3(0, 0, 0));
        }
        sandpit_run(&pit, 0.4);
        size_t before = count_free(&pit);
        sandpit_run(&pit, 0.08);
        size_t struck = count_free(&pit);
        sandpit_run(&pit, 0.6);
        double height = yard_body(yard, 0)->centre[2];
        sandpit_run(&pit, 0.2);
        double depth = pit.traits.volume / (0.24 * 0.24) - (height - 0.04);
        double expected = 0.14 / tan(33 * DEGREE) * cbrt(0.08 * 0.08 * 1);
        print_message("sunk %.2f of Uehara's depth\n", depth / expected);
        assert_true(m || (struck > 1.3 * before && count_free(&pit) < struck));
        assert_near(yard_body(yard, 0)->centre[2], height, 0.001);
        assert_near(depth / expected, 1, 0.4);
        assert_mass_kept(&pit);
        pit.obstacles = NULL;
        sandpit_close(&pit), yard_free(yard);
    }
}

static void threads_do_not_change_the_result(void **state) {
    (void)state;
    Sandpit pits[2];
    pour_on_shelf(pits, &sand_hybrid, 1), pour_on_shelf(pits + 1, &sand_hybrid, 2);
    assert_int_equal(pits[0].store.grains.count, pits[1].store.grains.count);
    for (size_t i = 0; i < pits[0].store.grains.count; i++)
        assert_memory_equal(&pits[0].store.grains.items[i].position, &pits[1].store.grains.items[i].position,
                            sizeof(Vec3));
    sandpit_close(pits), sandpit_close(pits + 1);
}

static void a_heap_passes_from_one_method_to_the_next(void **state) {
    (void)state;
    Sandpit pit;
    sandpit_open(&pit, 4000, 30);
    pit.traits.spacing = 0.008;
    sandpit_floor(&pit, 0, 10);
    sandpit_start(&pit, &sand_bcre);
    sandpit_pour(&pit, vec3(0, 0, 0.15f), pit.traits.volume, 2);
    sandpit_run(&pit, 0.5);
    double height = sandpit_heap(&pit).height;
    const SandSolver *solvers[] = {&sand_hybrid, &sand_dem};
    for (size_t m = 0; m < COUNT_OF(solvers); m++) {
        sandpit_start(&pit, solvers[m]);
        sandpit_run(&pit, 0.5);
        assert_between(sandpit_heap(&pit).height / height, 0.75, 1); // let go all at once, a sharp cone slumps
        assert_mass_kept(&pit);
    }
    assert_near((double)pit.store.grains.count, 4000, 200);
    sandpit_close(&pit);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heaps_are_round_and_stand_at_their_repose),
        cmocka_unit_test(the_share_of_particles_falls_as_the_heap_grows),
        cmocka_unit_test(a_silo_drains_at_beverloos_rate),
        cmocka_unit_test(a_column_spreads_as_far_as_lubes),
        cmocka_unit_test(a_bin_fills_as_the_bcre_equations_say),
        cmocka_unit_test(sand_lies_on_two_levels_until_its_support_goes),
        cmocka_unit_test(a_ball_wakes_the_sand_that_stops_it),
        cmocka_unit_test(threads_do_not_change_the_result),
        cmocka_unit_test(a_heap_passes_from_one_method_to_the_next),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
