// The sweeps of the steady flow over one layer, for a vector of cells across the wind at a time.
#define WIDEST
#include "compute/wide.h"
#include "solvers/air/parts.h"

#include "solvers/air/sweep_physics.h"

#define FOR_LANES_IN(air, z, first, end, at)                                                                           \
    for (int x = first; x < (end); x++)                                                                                \
        for (At at = {air, air_cell(air, x, 0, z), {x, 0, z}}; /* NOLINT(bugprone-macro-parentheses) */                \
             (at).index[1] < (air)->grid.size[1]; (at).index[1] += WIDTH, (at).cell += WIDTH)
#define FOR_LANES(air, z, at) FOR_LANES_IN (air, z, 0, (air)->grid.size[0], at)

void KERNEL(air_sweep_momentum)(const Air *air, int z, int first, int end) {
    FOR_LANES_IN (air, z, first, end, at)
        relax_momentum(at, 0, balance_momentum(at, 0));
    FOR_LANES_IN (air, z, first, end, at)
        relax_momentum(at, 1, balance_momentum(at, 1));
    FOR_LANES_IN (air, z, first, end, at)
        relax_momentum(at, 2, balance_momentum(at, 2));
}

void KERNEL(air_sweep_turbulence)(const Air *air, int z, int first, int end) {
    FOR_LANES_IN (air, z, first, end, at)
        relax_turbulence(at, balance_turbulence(at, KARMAN));
}

void KERNEL(air_sweep_haze)(const Air *air, const Haze *haze, int z) {
    FOR_LANES (air, z, at) {
        Wide held = get(haze->concentration, at, 0), falling = haze->fall_speed * face_area(at, 2);
        Balance sum = carry_scalar(at, haze->concentration, 1, haze);
        // The balance takes the flow to be free of divergence, which falling is not at floors and ceilings.
        Wide lost = falling * (1 - get(air->open[2], at, stride(at, 2)));
        sum.residual += falling * get(haze->source, at, 0) - lost * held;
        sum.diagonal += lost + 0.02f * sum.diagonal;
        Wide next = relax(sum, haze->concentration, air->next[0], at);
        put(air->next[0], at, wide_pick(get(air->fluid, at, 0) > 0, wide_max(next, wide(0)), held));
    }
}

void KERNEL(air_sweep_correction)(const Air *air, int z) {
    FOR_LANES (air, z, at)
        correct_flow(at), find_fluxes(at);
}

void KERNEL(air_sweep_fluxes)(const Air *air, int z) {
    FOR_LANES (air, z, at)
        find_fluxes(at);
}
