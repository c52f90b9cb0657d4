// Surface tension and viscosity on the grid.
#include "solvers/liquid/grid.h"

// Against gravity, tension that is weaker than this at the scale of a cell cannot be seen.
static const float LEAST_TENSION = 0.1f;

// Walls reflect, so the surface meets them at right angles.
static float beside(const LiquidSolver *s, const float *plane, uint32_t node, int side) {
    uint32_t other = across(s, node, side);
    return other != NO_INDEX ? plane[other] : plane[node];
}

static float facing(const LiquidSolver *s, const float *fill, uint32_t node, int axis) {
    Vec3 rise =
        vec3(beside(s, fill, node, 1) - beside(s, fill, node, 0), beside(s, fill, node, 3) - beside(s, fill, node, 2),
             beside(s, fill, node, 5) - beside(s, fill, node, 4));
    return -component(rise, axis) / (length3(rise) + 1e-4f);
}

// Whether a cell is wet beside a dry one, or dry beside a wet one.
static bool borders_on_surface(const LiquidSolver *s, uint32_t node) {
    const GridNode *nodes = s->grid->nodes.items;
    for (int side = 0; side < 6; side++) {
        uint32_t other = across(s, node, side);
        if (other != NO_INDEX && (nodes[other].row == NO_INDEX) != (nodes[node].row == NO_INDEX))
            return true;
    }
    return false;
}

// Laplace's pressure, from the curvature of the blurred fill.
bool grid_tense(Context *ctx, LiquidSolver *s, float dt) {
    Staggered *grid = s->grid;
    float cell = s->census.cell, tension = s->setup.tension / ((float)WATER_DENSITY * cell * cell);
    uint32_t count = (uint32_t)s->census.bricks.count * BRICK_NODES;
    if (tension < LEAST_TENSION * length3(s->setup.gravity) || tension == 0 || !count)
        return true;
    if (!ARRAY_RESERVE(ctx, &grid->work, 2 * (size_t)count))
        return false;
    float *planes[2] = {grid->work.items, grid->work.items + count};
    PARALLEL_FOR(ctx, 8)
    for (uint32_t b = 0; b < count / BRICK_NODES; b++)
        for (uint32_t n = b * BRICK_NODES; grid->uses.items[b] && n < (b + 1) * BRICK_NODES; n++)
            planes[0][n] = planes[1][n] = minf(grid->nodes.items[n].fill, 1);
    for (int axis = 0; axis < 3; axis++) {
        const float *in = planes[axis % 2];
        PARALLEL_FOR(ctx, 4)
        for (uint32_t b = 0; b < count / BRICK_NODES; b++)
            for (uint32_t n = b * BRICK_NODES, end = is_near_pressure(s, b) ? n + BRICK_NODES : n; n < end; n++)
                planes[1 - axis % 2][n] =
                    0.5f * in[n] + 0.25f * (beside(s, in, n, 2 * axis) + beside(s, in, n, 2 * axis + 1));
    }
    PARALLEL_FOR(ctx, 4)
    for (uint32_t b = 0; b < count / BRICK_NODES; b++)
        FOR_DAMP(grid, b, n) {
            float curvature = 0;
            if (!borders_on_surface(s, n))
                continue;
            for (int side = 0; side < 6 && planes[1][n] > 0.02f && planes[1][n] < 0.95f; side++) {
                uint32_t other = across(s, n, side);
                curvature += (side & 1 ? 0.5f : -0.5f) * (other != NO_INDEX ? facing(s, planes[1], other, side >> 1)
                                                                            : -facing(s, planes[1], n, side >> 1));
            }
            grid->nodes.items[n].outside = tension * dt * clampf(curvature, -1, 1);
        }
    return true;
}

static float centre_velocity(const LiquidSolver *s, uint32_t home, int axis) {
    uint32_t next = face_owner(&s->census.bricks, home, 2 * axis + 1);
    const GridNode *nodes = s->grid->nodes.items;
    return 0.5f * (nodes[home].faces[axis][NOW] + nodes[next == NO_INDEX ? home : next].faces[axis][NOW]);
}

// Liquid does not slip on a wall. This adds the walls' velocity to `b`, or without that their weight to the rows.
static void add_walls(LiquidSolver *s, int axis, float *b) {
    const WallCut *cut;
    FOR_CUTS(s, cut, node)
    for (int before = 0; before < 2; before++) {
        uint32_t cell = bricks_along(&s->census.bricks, node, cut->axis, -before);
        uint32_t row = cell == NO_INDEX ? NO_INDEX : s->grid->nodes.items[cell].row;
        float weight = 1 / maxf(before ? 1 - cut->share : cut->share, 0.25f);
        if (row != NO_INDEX && b)
            b[row] += weight * component(cut->velocity, axis);
        else if (row != NO_INDEX)
            s->grid->poisson.levels[0].rows.items[row].diagonal += weight;
    }
}

// Each component diffuses implicitly, at the cells' centres. Faces keep as much of their own detail as would last.
bool grid_thicken(Context *ctx, LiquidSolver *s, float dt) {
    Staggered *grid = s->grid;
    size_t count = grid->homes.count;
    float inertia = maxf(square(s->census.cell) / (s->setup.viscosity * dt), 2e-3f), detail = inertia / (inertia + 4);
    float *b = grid->work.items, *old = b + count, *x = old + count;
    grid_lay_rows(ctx, s, inertia, false);
    add_walls(s, 0, NULL);
    if (!poisson_prepare(ctx, &grid->poisson))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        FOR_WET(ctx, grid, r)
        b[r] = inertia * (old[r] = centre_velocity(s, grid->homes.items[r], axis));
        add_walls(s, axis, b);
        poisson_solve(ctx, &grid->poisson, b, x, 1e-4f, NULL, NULL);
        FOR_WET(ctx, grid, r)
        for (int side = 2 * axis; side < 2 * axis + 2; side++) {
            uint32_t home = grid->homes.items[r], other = across(s, home, side);
            uint32_t next = other == NO_INDEX ? NO_INDEX : grid->nodes.items[other].row;
            if (other == NO_INDEX || (side & 1 && next != NO_INDEX))
                continue;
            next = next == NO_INDEX ? r : next;
            Quad *face = &grid->nodes.items[side & 1 ? other : home].faces[axis];
            (*face)[NOW] = 0.5f * (x[r] + x[next]) + detail * ((*face)[NOW] - 0.5f * (old[r] + old[next]));
        }
    }
    return true;
}
