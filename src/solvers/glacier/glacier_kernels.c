// Fluxes across faces, and the thickness that follows from them and the mass balance.
#include "solvers/glacier/glacier_kernels.h"

// The thickness at the face between `up` and `down`, by the superbee limiter.
static inline float face_thickness(float behind, float up, float down) {
    float back = up - behind, ahead = down - up, a = fabsf(back), b = fabsf(ahead);
    float change = maxf(minf(a, 0.5f * b), minf(0.5f * a, b));
    return up + (back * ahead > 0 ? copysignf(change, ahead) : 0);
}

// The faces between each cell and the one `along` from it. `cell` is its size along and aside.
static inline FlowPace cross_faces(const FlowGrid *grid, float *restrict flux, ptrdiff_t first, ptrdiff_t end,
                                   ptrdiff_t along, ptrdiff_t aside, Vec2 cell, float years, float growth) {
    const float *restrict s = grid->surface;
    const int32_t *restrict ice = grid->ice;
    const FlowLaw law = grid->law;
    const float per_length = 1 / cell.x, per_width = 0.25f / cell.y, easing = 1 / square(law.fastest);
    const float thinnest = 0.05f;                    // m; the powers of less would be denormal numbers, which are slow
    const float steepest = 100, most_mobile = 1e12f; // these keep the arithmetic finite
    const float to_quanta = QUANTA * years / square(cell.x), to_number = years / square(minf(cell.x, cell.y));
    float most_diffusive = 0, most_squared = 0;
    PRAGMA(omp simd reduction(max : most_diffusive, most_squared))
    for (ptrdiff_t i = first; i < end; i++) {
        float before = (float)ice[i - along], here = (float)ice[i], next = (float)ice[i + along],
              beyond = (float)ice[i + 2 * along];
        float fall = s[i] - s[i + along];
        float tilt = (s[i + aside] - s[i - aside]) + (s[i + along + aside] - s[i + along - aside]);
        float h =
            face_thickness(fall > 0 ? before : beyond, fall > 0 ? here : next, fall > 0 ? next : here) * (1 / QUANTA);
        h = h > thinnest ? h : 0;
        float slope_squared = minf(square(fall * per_length) + square(tilt * per_width), steepest);
        float speed_per_slope = minf(h * h * (law.deformation * h * h + law.sliding) * slope_squared, most_mobile);
        float speed_squared = square(speed_per_slope) * slope_squared;
        float diffusivity = h * speed_per_slope / sqrtf(1 + easing * speed_squared);
        float wanted = diffusivity * to_quanta * fall, last = growth * flux[i];
        float share = minf(RELAXATION / (diffusivity * to_number + RELAXATION / 2), 1);
        flux[i] = clampf(last + share * (wanted - last), -MOST_DRAINED * next, MOST_DRAINED * here);
        most_diffusive = maxf(most_diffusive, diffusivity), most_squared = maxf(most_squared, speed_squared);
    }
    return (FlowPace){most_diffusive, sqrtf(most_squared)};
}

// Whether there is no ice on either side of the faces of FLOW_LANES cells.
static inline bool is_bare(const FlowGrid *grid, ptrdiff_t first) {
    const int32_t *ice = grid->ice + first, *below = ice + grid->stride;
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
        pace =
            flow_faster(pace, cross_faces(grid, grid->east, first, stop, 1, grid->stride, grid->cell, years, growth));
        pace = flow_faster(pace, cross_faces(grid, grid->south, first, stop, grid->stride, 1,
                                             vec2(grid->cell.y, grid->cell.x), years, growth));
    }
    return pace;
}

void KERNEL(ice_flow_cells)(const FlowGrid *grid, ptrdiff_t first, ptrdiff_t end, float years, int64_t sums[2]) {
    const float *restrict east = grid->east, *restrict south = grid->south, *restrict bed = grid->bed;
    const float *restrict line = grid->line, *restrict extra = grid->extra;
    float *restrict surface = grid->surface;
    int32_t *restrict ice = grid->ice;
    const ptrdiff_t stride = grid->stride;
    const BalanceLaw balance = grid->balance;
    const int32_t thickest = (int32_t)(THICKEST_ICE * QUANTA);
    const float most_change = (float)thickest;
    int64_t gained = 0, lost = 0;
    PRAGMA(omp simd reduction(+ : gained, lost))
    for (ptrdiff_t i = first; i < end; i++) {
        int32_t moved =
            ice[i] + ((int32_t)east[i - 1] - (int32_t)east[i]) + ((int32_t)south[i - stride] - (int32_t)south[i]);
        float gain = (mass_balance_at(balance, surface[i] - line[i]) + extra[i]) * (years * QUANTA);
        int32_t change = (int32_t)clampf(gain + copysignf(0.5f, gain), -most_change, most_change);
        change = change < -moved ? -moved : change;
        change = change > thickest - moved ? thickest - moved : change;
        gained += change > 0 ? change : 0, lost += change > 0 ? 0 : -change;
        ice[i] = moved + change;
        surface[i] = bed[i] + (float)(moved + change) * (1 / QUANTA);
    }
    sums[0] += gained, sums[1] += lost;
}
