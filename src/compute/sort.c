// Least-significant-digit radix sort. Each thread counts and then deals a run of the keys, so the order is the same
// for any number of them.
#include "compute/sort.h"

#include <string.h>

#include "compute/parallel.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, LEAST_RUN = 1 << 15, MOST_RUNS = 16 };

typedef struct Pass {
    const uint64_t *keys;
    const uint32_t *from;
    uint32_t *to;
    uint16_t *digits;           // in the order of `from`, which spares looking the keys up twice
    uint32_t (*starts)[DIGITS]; // by run
    size_t count, runs;
} Pass;

static void deal(Context *ctx, const Pass *p, int shift) {
    PARALLEL_FOR_MANY(ctx, LEAST_RUN / 4, p->count)
    for (size_t r = 0; r < p->runs; r++) {
        uint32_t *counts = memset(p->starts[r], 0, sizeof *p->starts);
        for (size_t i = p->count * r / p->runs, end = p->count * (r + 1) / p->runs; i < end; i++)
            counts[p->digits[i] = (uint16_t)((p->keys[p->from[i]] >> shift) % DIGITS)]++;
    }
    uint32_t start = 0;
    for (int digit = 0; digit < DIGITS; digit++)
        for (size_t r = 0; r < p->runs; r++)
            start += p->starts[r][digit], p->starts[r][digit] = start - p->starts[r][digit];
    PARALLEL_FOR_MANY(ctx, LEAST_RUN / 4, p->count)
    for (size_t r = 0; r < p->runs; r++)
        for (size_t i = p->count * r / p->runs, end = p->count * (r + 1) / p->runs; i < end; i++)
            p->to[p->starts[r][p->digits[i]]++] = p->from[i];
}

bool sort_order(Context *ctx, const uint64_t *keys, size_t count, uint32_t *order) {
    size_t runs = count <= LEAST_RUN ? 1 : ctx->threads < MOST_RUNS ? (size_t)ctx->threads : MOST_RUNS;
    Pool pool = {ctx};
    uint32_t *from = order, *to = POOL_NEW(&pool, uint32_t, count);
    Pass pass = {keys,  NULL, NULL, POOL_NEW(&pool, uint16_t, count), pool_new(&pool, runs, sizeof *pass.starts),
                 count, runs};
    uint64_t varying = 0;
    for (size_t i = 0; !pool.failed && i < count; i++) {
        order[i] = (uint32_t)i;
        varying |= keys[i] ^ keys[0];
    }
    for (int shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
        while (!(varying >> shift & 1))
            shift++;
        pass.from = from, pass.to = to;
        deal(ctx, &pass, shift);
        to = from, from = pass.to;
    }
    if (from != order)
        memcpy(order, from, count * sizeof *order);
    bool ok = !pool.failed;
    pool_free(&pool);
    return ok;
}

static int by_value(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

void sort_indices(Indices *indices) {
    if (indices->count)
        qsort(indices->items, indices->count, sizeof *indices->items, by_value);
}
