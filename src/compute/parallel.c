// Cutting a loop into a run for each thread.
#include "compute/parallel.h"

#include <string.h>

// From omp.h, which belongs to each compiler, and so is missing for clang-tidy.
int omp_get_thread_num(void);
int omp_get_num_threads(void);

int stint_threads(const Context *ctx, size_t grain, size_t count) {
    size_t most = count / grain, threads = (size_t)(ctx->threads < MOST_STINTS ? ctx->threads : MOST_STINTS);
    return (int)(most < 1 ? 1 : most < threads ? most : threads);
}

Stint stint_of(size_t count) {
    size_t index = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
    return (Stint){count * index / threads, count * (index + 1) / threads, (int)index};
}

size_t stints_close_up(const Stint kept[MOST_STINTS], void *items, size_t size) {
    size_t count = 0;
    for (const Stint *run = kept; run < kept + MOST_STINTS; count += run->end - run->first, run++)
        if (run->end > run->first && run->first != count)
            memmove((char *)items + count * size, (char *)items + run->first * size, (run->end - run->first) * size);
    return count;
}

Stints stints_weigh(const Context *ctx, int first, int end, size_t grain, int fewest, StintWeight *weight,
                    const void *user) {
    size_t total = 0, sum = 0;
    for (int item = first; item < end; item++)
        total += weight(user, item);
    size_t wanted = (size_t)stint_threads(ctx, grain, total);
    Stints stints = {ctx->threads, 1, {first}};
    for (int item = first; (size_t)stints.count < wanted && item <= end - fewest; sum += weight(user, item++))
        if (sum * wanted >= total * (size_t)stints.count && item >= stints.firsts[stints.count - 1] + fewest)
            stints.firsts[stints.count++] = item;
    stints.firsts[stints.count] = end;
    return stints;
}

double parallel_sum(const Context *ctx, size_t grain, size_t count, StintSum *sum, const void *user) {
    double sums[MOST_STINTS], total = 0;
    PARALLEL_FOR_MANY(ctx, grain, count)
    for (int k = 0; k < MOST_STINTS; k++)
        sums[k] = sum(user, stint_part(count, k));
    for (int k = 0; k < MOST_STINTS; k++)
        total += sums[k];
    return total;
}

void parallel_copy(const Context *ctx, void *to, const void *from, size_t size) {
    PARALLEL_STINTS (ctx, own, 1 << 18, size)
        if (own.end > own.first)
            memcpy((char *)to + own.first, (const char *)from + own.first, own.end - own.first);
}

void parallel_fill(const Context *ctx, void *to, int byte, size_t size) {
    PARALLEL_STINTS (ctx, own, 1 << 17, size)
        if (own.end > own.first)
            memset((char *)to + own.first, byte, own.end - own.first);
}
