// Parallel loops.
//
// Results must not depend on the thread count: an iteration writes only its own elements, random
// numbers are keyed by element, and sums are taken serially or over fixed chunks.
#pragma once

#include "base/context.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

// Shares the `for` loop that follows among the context's threads, `grain` iterations at a time.
#define PARALLEL_FOR(ctx, grain) PRAGMA(omp parallel for schedule(dynamic, grain) num_threads((ctx)->threads))
// The same for a loop of light iterations, which one thread runs unless there are more than a few grains of them.
#define PARALLEL_FOR_MANY(ctx, grain, count)                                                                           \
    PRAGMA(omp parallel for schedule(static) num_threads((ctx)->threads) if ((count) > 4 * (size_t)(grain)))
// With a reduction whose result does not depend on the order, as in `max : fastest`.
#define PARALLEL_FOR_REDUCED(ctx, grain, count, ...)                                                                   \
    PRAGMA(omp parallel for schedule(static) num_threads((ctx)->threads) if ((count) > 4 * (size_t)(grain)) reduction(__VA_ARGS__))

// One thread's run of a loop's items.
typedef struct Stint {
    size_t first, end;
    int index;
} Stint;
enum { MOST_STINTS = 16 };

// Runs the statement that follows once on each thread, with a stint of at least `grain` of the items. To scatter in a
// fixed order, each thread reads all the sources and writes only the items in its stint.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PARALLEL_STINTS(ctx, stint, grain, count)                                                                      \
    PRAGMA(omp parallel num_threads(stint_threads(ctx, grain, count)))                                                 \
    for (Stint stint = stint_of(count); stint.index >= 0; stint.index = -1)
// NOLINTEND(bugprone-macro-parentheses)
int stint_threads(const Context *ctx, size_t grain, size_t count);
Stint stint_of(size_t count);

static inline bool stint_has(Stint stint, size_t item) {
    return item - stint.first < stint.end - stint.first;
}
static inline bool stint_has_corner(Stint stint, const uint32_t corners[3]) {
    return stint_has(stint, corners[0]) || stint_has(stint, corners[1]) || stint_has(stint, corners[2]);
}
// For a filter, in which each thread leaves what it keeps at the start of its stint: moves those runs together, and
// returns their length. Runs that no thread had are zeroed.
size_t stints_close_up(const Stint kept[MOST_STINTS], void *items, size_t size);

// Cuts the items into MOST_STINTS parts whatever the threads, and adds up what `sum` gives for each. One thread does
// all unless there are a few grains of them.
typedef double StintSum(const void *user, Stint part);
double parallel_sum(const Context *ctx, size_t grain, size_t count, StintSum *sum, const void *user);
static inline Stint stint_part(size_t count, int index) {
    return (Stint){count * (size_t)index / MOST_STINTS, count * (size_t)(index + 1) / MOST_STINTS, index};
}

// Runs of about equal weight, one for each thread. A loop that is repeated keeps its items in the same cores' caches.
typedef struct Stints {
    int threads, count;
    int firsts[MOST_STINTS + 1];
} Stints;
typedef size_t StintWeight(const void *user, int item);
// Of the items from `first` to `end`. None has less than about `grain` of weight, or fewer items than `fewest`.
Stints stints_weigh(const Context *ctx, int first, int end, size_t grain, int fewest, StintWeight *weight,
                    const void *user);
// NOLINTBEGIN(bugprone-macro-parentheses)
#define PARALLEL_WEIGHED(stints, index)                                                                                \
    PRAGMA(omp parallel for schedule(static, 1) num_threads((stints).threads) if ((stints).count > 1))                 \
    for (int index = 0; index < (stints).count; index++)
// NOLINTEND(bugprone-macro-parentheses)

// memcpy and memset. New memory costs more to touch than to write, and threads share that too.
void parallel_copy(const Context *ctx, void *to, const void *from, size_t size);
void parallel_fill(const Context *ctx, void *to, int byte, size_t size);
