// The two passes of a step of shallow-ice flow, over part of a row.
#pragma once

#include "compute/kernel.h"
#include "solvers/glacier/flow.h"

enum { FLOW_LANES = 16 };
static inline FlowPace flow_faster(FlowPace a, FlowPace b) {
    return (FlowPace){maxf(a.diffusivity, b.diffusivity), maxf(a.speed, b.speed)};
}

// `growth` is this step's length over the last one's.
typedef FlowPace FlowFaces(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, float growth);
// Adds the quanta that were gained and lost to `sums`.
typedef void FlowCells(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, int64_t sums[2]);
DECLARE_KERNEL(FlowFaces, ice_flow_faces);
DECLARE_KERNEL(FlowCells, ice_flow_cells);
