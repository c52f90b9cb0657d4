// Loops that are cut into a run for each thread.
#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"
#include "support/testing.h"

static const int THREADS[] = {1, 2, 3, MOST_STINTS + 4};

static void a_filter_keeps_its_order_on_any_threads(void **state) {
    (void)state;
    static const size_t counts[] = {0, 1, 7, 1000};
    Context ctx;
    context_open(&ctx);
    for (size_t t = 0; t < COUNT_OF(THREADS); t++)
        for (size_t c = 0; c < COUNT_OF(counts); c++) {
            ctx.threads = THREADS[t];
            uint32_t items[1000], expected[1000];
            Stint kept[MOST_STINTS] = {0};
            PARALLEL_STINTS (&ctx, own, 2, counts[c]) {
                size_t end = own.first;
                for (size_t i = own.first; i < own.end; i++)
                    if (random_key(c, i) % 3)
                        items[end++] = (uint32_t)i;
                kept[own.index] = (Stint){own.first, end, own.index};
            }
            size_t count = 0;
            for (size_t i = 0; i < counts[c]; i++)
                if (random_key(c, i) % 3)
                    expected[count++] = (uint32_t)i;
            assert_int_equal(stints_close_up(kept, items, sizeof *items), count);
            assert_memory_equal(items, expected, count * sizeof *items);
        }
}

static double harmonic(const void *user, Stint part) {
    (void)user;
    double sum = 0;
    for (size_t i = part.first; i < part.end; i++)
        sum += 1 / (double)(i + 1);
    return sum;
}

static void a_sum_rounds_alike_on_any_threads(void **state) {
    (void)state;
    enum { COUNT = 100003 };
    Context ctx;
    context_open(&ctx);
    double sums[COUNT_OF(THREADS)];
    for (size_t t = 0; t < COUNT_OF(THREADS); t++) {
        ctx.threads = THREADS[t];
        sums[t] = parallel_sum(&ctx, 10, COUNT, harmonic, NULL);
        assert_memory_equal(&sums[t], &sums[0], sizeof *sums);
    }
    const double euler = 0.5772156649015329;
    assert_true(fabs(sums[0] - (log(COUNT) + euler + 0.5 / COUNT)) < 1e-10);
}

static void copies_and_fills_stop_at_the_last_byte(void **state) {
    (void)state;
    enum { SIZE = (1 << 20) + 5 };
    static unsigned char from[SIZE + 1], to[SIZE + 1];
    for (size_t i = 0; i <= SIZE; i++)
        from[i] = (unsigned char)(1 + i % 251);
    Context ctx;
    context_open(&ctx);
    for (size_t t = 0; t < COUNT_OF(THREADS); t++) {
        ctx.threads = THREADS[t];
        parallel_copy(&ctx, to, from, SIZE);
        assert_memory_equal(to, from, SIZE);
        parallel_fill(&ctx, to, 255, SIZE);
        assert_int_equal(strspn((const char *)to, "\xff"), SIZE);
        assert_int_equal(to[SIZE], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_filter_keeps_its_order_on_any_threads),
                                       cmocka_unit_test(a_sum_rounds_alike_on_any_threads),
                                       cmocka_unit_test(copies_and_fills_stop_at_the_last_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
