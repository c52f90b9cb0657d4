// The steady flow on a device. A sweep has an item for each line along the wind, which marches down it as the
// processor's does; neighbouring items read neighbouring cells.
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

#define FOR_OWN_LINE(x, y, z)                                                                                          \
    for (int x = 0, y = get_global_id(0), z = get_global_id(1);                                                        \
         x < rules.size[0] && y < rules.size[1] && z < rules.size[2]; x++)

kernel void sweep_momentum(AIR) {
    const Air air = air_of(rules, planes, tables);
    FOR_OWN_LINE(x, y, z) {
        if (get_global_id(2) == 0)
            relax_momentum(at_cell(&air, x, y, z), 0);
        else if (get_global_id(2) == 1)
            relax_momentum(at_cell(&air, x, y, z), 1);
        else
            relax_momentum(at_cell(&air, x, y, z), 2);
    }
}

kernel void sweep_turbulence(AIR, float karman) {
    const Air air = air_of(rules, planes, tables);
    FOR_OWN_LINE(x, y, z)
    relax_turbulence(at_cell(&air, x, y, z), karman);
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
