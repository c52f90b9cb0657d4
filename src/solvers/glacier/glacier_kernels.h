// The two passes of a step of shallow-ice flow, over part of a row.
#pragma once

#include "compute/kernel.h"
#include "solvers/glacier/flow.h"

enum { FLOW_LANES = 16 };
#define QUANTA 131072.0f // in a metre of ice

// The most that a face carries in a step, as a share of the cell that it drains, so that four cannot empty one.
#define MOST_DRAINED 0.24f

// A face moves its flux toward the law's by the share RELAXATION / (a + RELAXATION / 2), or all the way if that is
// more, where a is the diffusion number D dt / dx2. The scheme is stable up to 1/4, whatever the step.
#define RELAXATION 0.22f

// The arrays are padded on all sides.
typedef struct FlowGrid {
    ptrdiff_t stride;
    float *bed, *surface, *line, *extra;
    int32_t *ice;        // quanta
    float *east, *south; // quanta that cross to the next column, and to the next row, in a step
    Vec2 cell;
    FlowLaw law;
    BalanceLaw balance;
} FlowGrid;

// The greatest of each.
typedef struct FlowPace {
    float diffusivity, speed;
} FlowPace;

static inline FlowPace flow_faster(FlowPace a, FlowPace b) {
    return (FlowPace){maxf(a.diffusivity, b.diffusivity), maxf(a.speed, b.speed)};
}

// `growth` is this step's length over the last one's.
typedef FlowPace FlowFaces(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, float growth);
// Adds the quanta that were gained and lost to `sums`.
typedef void FlowCells(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, int64_t sums[2]);
DECLARE_KERNEL(FlowFaces, ice_flow_faces);
DECLARE_KERNEL(FlowCells, ice_flow_cells);
