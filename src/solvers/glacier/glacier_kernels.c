// Fluxes across faces, and the thickness that follows from them and the mass balance.
#include "solvers/glacier/glacier_kernels.h"

PHYSICS FlowPace cross_faces(const FlowGrid grid, ptrdiff_t first, ptrdiff_t end, int axis, float years, float growth) {
    float most_diffusive = 0, most_squared = 0;
    PRAGMA(omp simd reduction(max : most_diffusive, most_squared))
    for (ptrdiff_t i = first; i < end; i++) {
        FlowPace pace = flow_cross_face(grid, i, axis, years, growth);
        most_diffusive = maxf(most_diffusive, pace.diffusivity), most_squared = maxf(most_squared, pace.speed);
    }
    return (FlowPace){most_diffusive, sqrtf(most_squared)};
}

// Whether there is no ice on either side of the faces of FLOW_LANES cells.
static inline bool is_bare(const FlowGrid *grid, ptrdiff_t first) {
    const int32_t *ice = grid->ice + first, *below = ice + grid->rules.stride;
    if (ice[FLOW_LANES] | ice[0])
        return false;
    int32_t any = 0;
    for (int k = 0; k < FLOW_LANES; k++)
        any |= ice[k] | below[k];
    return !any;
}

FlowPace KERNEL(ice_flow_faces)(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, float growth) {
    FlowPace pace = {0};
    for (ptrdiff_t stop; first < end; first = stop) {
        for (; first + FLOW_LANES <= end && is_bare(grid, first); first += FLOW_LANES)
            for (int k = 0; k < FLOW_LANES; k++)
                grid->east[first + k] = grid->south[first + k] = 0;
        for (stop = first + FLOW_LANES; stop < end && !is_bare(grid, stop);)
            stop += FLOW_LANES;
        stop = stop < end ? stop : end;
        pace = flow_faster(pace, cross_faces(*grid, first, stop, 0, years, growth));
        pace = flow_faster(pace, cross_faces(*grid, first, stop, 1, years, growth));
    }
    return pace;
}

void KERNEL(ice_flow_cells)(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, int64_t sums[2]) {
    const FlowGrid own = *grid;
    int64_t gained = 0, lost = 0;
    PRAGMA(omp simd reduction(+ : gained, lost))
    for (ptrdiff_t i = first; i < end; i++) {
        int32_t change = flow_settle_cell(own, i, years);
        gained += change > 0 ? change : 0, lost += change > 0 ? 0 : -change;
    }
    sums[0] += gained, sums[1] += lost;
}
