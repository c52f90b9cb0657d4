// What the files of the cloud's solver share.
#pragma once

#include "compute/kernel.h"
#include "numerics/poisson.h"
#include "solvers/powder/cloud.h"

enum { CLOUD_SPARES = 5, LONGEST_CLOUD = 2048 }; // cells along x

struct CloudSolver {
    CloudLaw law;
    PowderCloud *cloud;
    InstructionSet isa;
    Pool pool;
    float *spare[CLOUD_SPARES]; // laid out as the cloud's arrays
    float *tilt[3];             // on each column: gravity along the grid's axes, m/s2
    Poisson poisson;
    int low[2], high[2]; // the window that it was set up for
    uint32_t *rows;      // its row for each cell
};

// Loops over the rows of the window, on all threads.
#define FOR_CLOUD_ROWS(ctx, cloud, y, z)                                                                               \
    PARALLEL_FOR_MANY(ctx, 2, (size_t)(cloud)->size[2])                                                                \
    for (int z = 0; (z) < (cloud)->size[2]; (z)++)                   /* NOLINT(bugprone-macro-parentheses) */          \
        for (int y = (cloud)->low[1]; (y) < (cloud)->high[1]; (y)++) /* NOLINT(bugprone-macro-parentheses) */

// One quantity, carried along one axis.
typedef struct Carriage {
    const float *from;
    float *to;
    int axis;
    int staggered; // the axis on whose faces it lies; or -1 for the centres, and then it is conserved
    float dt;
} Carriage;

// Each does one row of the window.
typedef void CloudCarry(const PowderCloud *cloud, const Carriage *carriage, int y, int z);
typedef void CloudRow(const CloudSolver *solver, float dt, int y, int z);
DECLARE_KERNEL(CloudCarry, cloud_carry);
DECLARE_KERNEL(CloudRow, cloud_curl);    // into the first four spares: its three parts, and its size
DECLARE_KERNEL(CloudRow, cloud_confine); // from those
DECLARE_KERNEL(CloudRow, cloud_weigh);

double cloud_mass_in(const void *cloud, Stint layers);
bool cloud_project(Context *ctx, CloudSolver *solver, float dt);
