// Poisson's and Helmholtz's equations on any set of cells of a lattice: conjugate gradients, preconditioned by
// multigrid.
//
// Coarse cells are the sums of two by two by two fine ones, so thin walls and scattered drops need no special care.
#pragma once

#include "base/memory.h"
#include "compute/parallel.h"
#include "numerics/poisson_physics.h"

typedef struct PoissonCell {
    int32_t at[3];
} PoissonCell;

typedef struct PoissonLevel {
    ARRAY(PoissonRow) rows;
    ARRAY(PoissonCell) cells;
    size_t evens;     // cells whose coordinates have an even sum come first
    Indices parents;  // in the next level
    Indices children; // four for each row: the even cells under it, or NO_INDEX
    ARRAY(float) work;
} PoissonLevel;

// Adds a symmetric matrix without negative eigenvalues, times x, to y.
typedef void PoissonExtra(void *user, const float *x, float *y);

// Zero-initialise it. The caller fills the rows, cells and `evens` of the first level.
enum { MOST_POISSON_LEVELS = 32 };
typedef struct Poisson {
    PoissonLevel levels[MOST_POISSON_LEVELS];
    int depth;
    Indices table, queue; // scratch, as is the next
    ARRAY(bool) held;
    size_t iterations;   // over all solves
    int most_iterations; // in one solve; 0 for as many as it needs
} Poisson;

bool poisson_resize(Context *ctx, Poisson *poisson, size_t count, size_t evens);
// Builds the coarse levels. A region without any fixed value is made slightly compressible, so that it has a solution.
bool poisson_prepare(Context *ctx, Poisson *poisson);
// From x = 0, until the residual's norm is that share of b's. It uses `b` up. `extra` may be NULL.
void poisson_solve(Context *ctx, Poisson *poisson, float *b, float *x, float tolerance, PoissonExtra *extra,
                   void *user);
void poisson_free(Poisson *poisson);

// Sweeps give each thread a run of the even rows and one of the odd, which lie in the same place. Loops over all rows
// do so too, or they would draw half of them from another core's cache.
static inline Stint poisson_run(const PoissonLevel *level, int odd, Stint share, size_t shares) {
    size_t first = odd ? level->evens : 0, count = odd ? level->rows.count - level->evens : level->evens;
    return (Stint){first + count * share.first / shares, first + count * share.end / shares};
}

// Its body can read `odd`, which tells the row's kind.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_POISSON_ROWS(ctx, level, grain, r)                                                                         \
    PRAGMA(omp parallel num_threads((ctx)->threads) if ((level)->rows.count > 4 * (size_t)(grain)))                    \
    for (int odd = 0; odd < 2; odd++)                                                                                  \
        for (Stint run = poisson_run(level, odd, stint_of(1 << 16), 1 << 16); !run.index; run.index++)                 \
            for (size_t r = run.first; r < run.end; r++)
// NOLINTEND(bugprone-macro-parentheses)
