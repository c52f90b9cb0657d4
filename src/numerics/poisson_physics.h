// One row of a Poisson equation, and what a multigrid cycle does to it.
#pragma once

#include "compute/dialect.h"

#define OVERCORRECTION 1.8f // coarse cells that are constant are about twice too stiff

// diagonal x - sum of weights[k] x[next[k]] = b. Sides are -x, +x, -y and so on. Weights are symmetric; a side without
// a neighbour has the row's own index, and 0.
typedef struct PoissonRow {
    uint32_t next[6];
    float weights[6];
    float diagonal;
} PoissonRow;

PHYSICS float poisson_neighbours(GLOBAL const PoissonRow *row, GLOBAL const float *x) {
    GLOBAL const float *w = row->weights;
    GLOBAL const uint32_t *n = row->next;
    return (w[0] * x[n[0]] + w[1] * x[n[1]]) + (w[2] * x[n[2]] + w[3] * x[n[3]]) + (w[4] * x[n[4]] + w[5] * x[n[5]]);
}

// Its unknown, given the sum of its weighted neighbours.
PHYSICS float poisson_relaxed(GLOBAL const PoissonRow *row, float b, float neighbours) {
    return (b + neighbours) / (row->diagonal + 1e-20f);
}

// The residual of a coarse cell's four even children. After one sweep of each colour from zero, no others have any.
PHYSICS float poisson_restricted(GLOBAL const PoissonRow *rows, GLOBAL const uint32_t *children,
                                 GLOBAL const float *x) {
    float sum = 0;
    for (int k = 0; k < 4; k++)
        sum += children[k] == UINT32_MAX ? 0 : poisson_neighbours(rows + children[k], x);
    return sum;
}
