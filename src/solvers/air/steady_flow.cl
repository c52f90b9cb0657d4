// The steady flow on a device. In a sweep, a group marches down some lines along the wind as the processor does, a few
// cells at a time: its items balance those cells at once, and then relax them in turn.
#include "compute/wide_physics.h"
#include "solvers/air/planes_physics.h"

// What the physics needs of the host's.
typedef struct Air {
    struct {
        float height, roughness, viscosity;
        bool is_laminar;
    } law;
    float pace, inertia;
    ptrdiff_t stride[3];
    global float *width[3], *apart[3], *reach[3], *drag[3], *open[3], *velocity[3], *flux[3], *next[3];
    global float *fluid, *climb, *gap, *grip, *pressure, *energy, *dissipation, *viscosity;
} Air;

typedef struct Haze {
    float fall_speed, meander;
} Haze;

#include "solvers/air/sweep_physics.h"

#define AIR AirRules rules, global float *planes, global float *tables
#define PLANE(k) (planes + (size_t)(k)*rules.padded + rules.first)
#define THREE(k)                                                                                                       \
    { PLANE(k), PLANE((k) + 1), PLANE((k) + 2) }
#define TABLE(a, k) (tables + rules.tables[a] + (k)*rules.table_sizes[a])
#define TABLES(k)                                                                                                      \
    { TABLE(0, k), TABLE(1, k), TABLE(2, k) }

WIDE_INLINE Air air_of(AIR) {
    return (Air){{rules.height, rules.roughness, rules.viscosity, rules.is_laminar},
                 rules.pace,
                 rules.inertia,
                 {rules.stride[0], 1, rules.stride[2]},
                 TABLES(0),
                 TABLES(1),
                 TABLES(2),
                 THREE(PLANE_DRAG),
                 THREE(PLANE_OPEN),
                 THREE(PLANE_VELOCITY),
                 THREE(PLANE_FLUX),
                 THREE(PLANE_NEXT),
                 PLANE(PLANE_FLUID),
                 PLANE(PLANE_CLIMB),
                 PLANE(PLANE_GAP),
                 PLANE(PLANE_GRIP),
                 PLANE(PLANE_PRESSURE),
                 PLANE(PLANE_ENERGY),
                 PLANE(PLANE_DISSIPATION),
                 PLANE(PLANE_VISCOSITY)};
}

WIDE_INLINE At at_cell(const Air *air, int x, int y, int z) {
    return (At){air, x * air->stride[0] + y + z * air->stride[2], {x, y, z}};
}

// Layers are counted through all three components.
kernel void sweep_momentum(AIR) {
    const Air air = air_of(rules, planes, tables);
    const int y = get_global_id(0), z = get_global_id(2) / 3, a = get_global_id(2) % 3, own = get_local_id(1);
    for (int first = 0; first < rules.size[0]; first += SWEPT_AT_ONCE) {
        const At at = at_cell(&air, first + own, y, z);
        const bool is_inside = first + own < rules.size[0] && y < rules.size[1];
        Balance sum = {0};
        if (is_inside)
            sum = a == 0 ? balance_momentum(at, 0) : a == 1 ? balance_momentum(at, 1) : balance_momentum(at, 2);
        for (int turn = 0; turn < SWEPT_AT_ONCE; turn++) {
            if (is_inside && turn == own)
                a == 0 ? relax_momentum(at, 0, sum) : a == 1 ? relax_momentum(at, 1, sum) : relax_momentum(at, 2, sum);
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }
}

kernel void sweep_turbulence(AIR, float karman) {
    const Air air = air_of(rules, planes, tables);
    const int y = get_global_id(0), z = get_global_id(2), own = get_local_id(1);
    for (int first = 0; first < rules.size[0]; first += SWEPT_AT_ONCE) {
        const At at = at_cell(&air, first + own, y, z);
        const bool is_inside = first + own < rules.size[0] && y < rules.size[1];
        Eddies sums = {0};
        if (is_inside)
            sums = balance_turbulence(at, karman);
        for (int turn = 0; turn < SWEPT_AT_ONCE; turn++) {
            if (is_inside && turn == own)
                relax_turbulence(at, sums);
            barrier(CLK_GLOBAL_MEM_FENCE);
        }
    }
}

// Copies what a sweep has written to three planes, and to the ghost cells beside and behind the grid, but for the
// velocity across the wind.
kernel void accept(AIR, int first) {
    const int y = (int)get_global_id(0) - 2, x = get_global_id(1), z = get_global_id(2);
    if (y >= rules.size[1] + 2 || x >= rules.size[0] + (rules.is_closed ? 0 : 2))
        return;
    ptrdiff_t layer = (ptrdiff_t)z * rules.stride[2], to = layer + x * rules.stride[0] + y;
    ptrdiff_t from = layer + min(x, rules.size[0] - 1) * rules.stride[0] + clamp(y, 0, rules.size[1] - 1);
    for (int k = 0; k < 3; k++)
        if (to == from || first + k != PLANE_VELOCITY + 1)
            PLANE(first + k)[to] = PLANE(PLANE_NEXT + k)[from];
}

kernel void finish_flow(AIR, int corrects) {
    const int y = get_global_id(0), x = get_global_id(1), z = get_global_id(2);
    if (y >= rules.size[1] || x > rules.size[0])
        return;
    Air air = air_of(rules, planes, tables);
    air.next[0] = PLANE(PLANE_POTENTIAL);
    const At at = at_cell(&air, x, y, z);
    if (x < rules.size[0]) {
        if (corrects)
            correct_flow(at);
        find_fluxes(at);
    } else {
        if (corrects)
            correct_outflow(&air, at.cell);
        find_outflow(&air, at.cell, y, z);
    }
}

// Before the solve it fills each row's right side, and after it each cell's potential.
kernel void serve_rows(AIR, global const int *cells, uint count, global float *values, int is_solved) {
    const size_t r = get_global_id(0);
    if (r >= count)
        return;
    const Air air = air_of(rules, planes, tables);
    const int x = cells[3 * r], y = cells[3 * r + 1], z = cells[3 * r + 2];
    if (is_solved)
        PLANE(PLANE_POTENTIAL)[at_cell(&air, x, y, z).cell] = values[r];
    else
        values[r] = take_gain(&air, at_cell(&air, x, y, z).cell, x, y, z);
}
