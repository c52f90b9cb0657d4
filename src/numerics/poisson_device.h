// A prepared Poisson equation on the context's device. A solve takes a fixed number of iterations, and fetches nothing.
#pragma once

#include "compute/device.h"
#include "numerics/poisson.h"

typedef struct PoissonDevice {
    const Poisson *poisson;
    Buffer *b, *x; // by row: the caller fills the first, which is used up
    Buffer *levels, *rows, *parents, *children, *given, *found, *way, *parts, *sums;
} PoissonDevice;

PoissonDevice poisson_send(Stock *stock, const Poisson *poisson); // failure is in the stock's context
void poisson_solve_on_device(Context *ctx, const PoissonDevice *device, int iterations);
