// A step of the BCRE equations, first-order and upwind, for processors and devices. Each stack works out what leaves
// it, and then gathers what its neighbours send. So neither pass depends on the order of the stacks.
#pragma once

#include "compute/dialect.h"
#include "solvers/granular/bed_physics.h"

#define THICK 6.f         // cells, beyond which the layer follows its own surface
#define SELF_GUIDING 0.3f // the share of a thinner one that guides it
#define LEVELLING 0.5f    // of the fall to its neighbours, that a stack may lose in a step
#define THINNEST 1e-4f    // cells of rolling sand, below which it stops
#define CLIFF 2.f         // cells, over which sand leaves the bed and falls

typedef struct BcreLaw {
    float cell;        // m
    float rest_slope;  // θ₀, a tangent
    float start_slope; // above which static sand gives way with nothing rolling on it
    float rate;        // γ, 1/s
    float speed;       // v, m/s
    float parcel;      // the diameter of those that fall, m
    double density;    // of the solid, kg/m3
} BcreLaw;

typedef struct Outflow {
    double eroded, moved[2]; // kg
    uint32_t to[2];          // NO_INDEX where nothing moves
    uint8_t bearings[2];
    uint8_t spills[2]; // whether it goes over an edge. The host makes parcels of that, so it stays in the stack here
} Outflow;

typedef struct BcreGrid {
    BcreLaw law;
    double per_height; // kg in a stack, for each metre of it
    GLOBAL Stack *stacks;
    GLOBAL const Around *around;
    GLOBAL const float *lids;
    GLOBAL Outflow *outflows;
} BcreGrid;

// As fmin and fmax, which C would call, since it must heed NAN.
PHYSICS double lesser(double a, double b) {
    return a < b ? a : b;
}
PHYSICS double greater(double a, double b) {
    return a > b ? a : b;
}

// Changes the mass in a stack, and how much of it rolls.
PHYSICS void stack_give(GLOBAL Stack *stack, double per_height, double mass, double rolling) {
    stack->mass = greater(stack->mass + mass, 0);
    stack->rolling = lesser(greater(stack->rolling + rolling, 0), stack->mass);
    stack->top = minf(stack->floor + (float)(stack->mass / per_height), stack->ceiling);
    stack->rest = minf(stack->floor + (float)((stack->mass - stack->rolling) / per_height), stack->ceiling);
}

PHYSICS float bcre_room(const BcreGrid *grid, uint32_t s) {
    GLOBAL const Stack *stack = grid->stacks + s;
    return isinf(stack->floor) ? INFINITY : minf(stack->ceiling, grid->lids[s]) - stack->top;
}

// The lowest stack of a neighbouring column that sand can run to. Sand runs a little way up a floor, to fill a hollow.
PHYSICS uint32_t bcre_outlet(const BcreGrid *grid, uint32_t s, int bearing) {
    GLOBAL const Stack *stack = grid->stacks + s;
    EACH_IN_COLUMN (grid->stacks, other, grid->around[s].columns[bearing]) {
        GLOBAL const Stack *beside = grid->stacks + other;
        if (beside->floor <= stack->top + grid->law.cell && beside->ceiling > stack->floor &&
            bcre_room(grid, other) > 0.05f * grid->law.cell)
            return other;
    }
    return NO_INDEX;
}

// Changes of h travel uphill at γ R, which is kept under half a cell in a step.
PHYSICS double bcre_erosion(const BcreGrid *grid, GLOBAL const Stack *stack, float slope, float seconds) {
    const BcreLaw *law = &grid->law;
    double depth = stack->rolling / grid->per_height;
    if (depth < THINNEST * law->cell && slope <= law->start_slope)
        return -stack->rolling;
    double run = slope > law->start_slope ? law->cell / 2 : lesser(law->rate * depth * seconds, law->cell / 2);
    return lesser(greater(run * (slope - law->rest_slope) * grid->per_height, -stack->rolling),
                  stack->mass - stack->rolling);
}

// The surface down which the layer runs, and never past level. Led by h alone, a thick layer would pile up in towers
// over every hollow; led by h + R, a thin one would weave from side to side, along the grid.
PHYSICS float bcre_guide(GLOBAL const Stack *stack, float cell) {
    return stack->mass > 0
               ? maxf(lerpf(stack->rest, stack->top, SELF_GUIDING), stack->top - (1 - SELF_GUIDING) * THICK * cell)
               : stack->floor;
}

PHYSICS Outflow bcre_outflow(const BcreGrid *grid, uint32_t s, float seconds) {
    const BcreLaw *law = &grid->law;
    GLOBAL const Stack *stacks = grid->stacks, *stack = stacks + s;
    Outflow out = {0, {0, 0}, {NO_INDEX, NO_INDEX}};
    if (!(stack->mass > 0))
        return out;
    uint32_t outlets[BEARINGS];
    float drops[BEARINGS], lowest = stack->base - law->rest_slope * law->cell; // past an edge
    for (int k = 0; k < BEARINGS; k++) {
        uint32_t to = outlets[k] = bcre_outlet(grid, s, k);
        drops[k] = to == NO_INDEX ? -INFINITY : stack->rest - maxf(stacks[to].rest, lowest);
    }
    out.eroded = bcre_erosion(grid, stack, maxf(steepest_descent(drops).slope / law->cell, 0), seconds);
    double rolling = stack->rolling + lesser(out.eroded, 0);
    if (!(rolling > 0))
        return out;
    float guide = bcre_guide(stack, law->cell);
    for (int k = 0; k < BEARINGS; k++)
        drops[k] =
            outlets[k] == NO_INDEX ? -INFINITY : guide - maxf(bcre_guide(stacks + outlets[k], law->cell), lowest);
    Descent way = steepest_descent(drops);
    if (!(way.slope > 0))
        return out;
    float levelling = stack->top - stack->rest > THICK * law->cell ? LEVELLING : LEVELLING / SELF_GUIDING;
    double moved = lesser(rolling * law->speed * seconds / law->cell, levelling * way.slope * grid->per_height);
    float cosine = 1 / sqrtf(1 + square(way.diagonality)), shares[2] = {1 - way.diagonality, way.diagonality};
    for (int k = 0; k < 2; k++) {
        if (!(shares[k] > 0))
            continue;
        uint32_t to = out.to[k] = outlets[out.bearings[k] = (uint8_t)way.bearings[k]];
        out.moved[k] = lesser(moved * cosine * shares[k], bcre_room(grid, to) / 3 * grid->per_height);
        out.spills[k] = stacks[to].top < stack->base - CLIFF * law->cell;
    }
    return out;
}

// `senders` has a bit for each bearing from which sand may come.
PHYSICS void bcre_gather(const BcreGrid *grid, uint32_t s, uint32_t senders) {
    GLOBAL const Outflow *own = grid->outflows + s;
    double gained = -(own->spills[0] ? 0 : own->moved[0]) - (own->spills[1] ? 0 : own->moved[1]);
    for (int bearing = 0; senders >> bearing; bearing++)
        EACH_IN_COLUMN (grid->stacks, other, senders >> bearing & 1 ? grid->around[s].columns[bearing] : NO_INDEX) {
            GLOBAL const Outflow *out = grid->outflows + other;
            int k = bearing & 1; // the first way is along an axis
            gained += out->to[k] == s && !out->spills[k] ? out->moved[k] : 0;
        }
    if (gained != 0 || own->eroded != 0)
        stack_give(grid->stacks + s, grid->per_height, gained, gained + own->eroded);
}

// Whether it holds sand beside a column that is not made yet.
PHYSICS bool bcre_is_at_frontier(const BcreGrid *grid, uint32_t s) {
    bool is_open = false;
    for (int k = 0; k < BEARINGS; k++)
        is_open |= grid->around[s].columns[k] == NO_INDEX;
    return is_open && grid->stacks[s].mass > 0;
}
