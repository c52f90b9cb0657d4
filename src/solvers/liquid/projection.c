// Pressure, solved together with the free bodies that it pushes; and a second solve that keeps the liquid's volume.
//
// The surface lies where the fill passes a half, between cells' centres (Gibou's ghost fluid). The second solve moves
// particles and not velocities, and so adds no energy (Kugelstadt and others).
#include "solvers/liquid/grid.h"

static const float TOLERANCE = 1e-3f, SHIFT_TOLERANCE = 0.1f;
static const float EVENED = 0.5f;  // the share of the fill's error that one step removes
static const float CARRIED = 0.8f; // the share of the pressure's push that reaches faces just outside

static bool number_rows(Context *ctx, LiquidSolver *s) {
    Staggered *grid = s->grid;
    size_t count = 0, evens = 0;
    for (size_t b = 0; b < s->census.bricks.count; b++)
        count += grid->wet.items[b];
    if (!ARRAY_RESERVE(ctx, &grid->homes, count + 1) || !poisson_resize(ctx, &grid->poisson, count, 0))
        return false;
    grid->homes.count = 0;
    for (uint32_t odd = 0; odd < 2; odd++) {
        evens = grid->homes.count;
        for (uint32_t b = 0; b < s->census.bricks.count; b++)
            for (uint32_t k = 0; grid->wet.items[b] && k < BRICK_NODES; k += 2) {
                uint32_t node = b * BRICK_NODES + k + ((k >> 3 ^ k >> 6 ^ odd) & 1);
                if (grid->nodes.items[node].fill >= WET)
                    grid->homes.items[grid->nodes.items[node].row = (uint32_t)grid->homes.count++] = node;
            }
    }
    grid->poisson.levels[0].evens = evens;
    return true;
}

// The inverse of how far from the wet centre toward the dry one the surface lies.
static float surface_weight(const GridNode *wet, const GridNode *dry) {
    float fill = minf(wet->fill, 1);
    return (fill - dry->fill) / maxf(fill - WET, 0.02f * (fill - dry->fill));
}

static float surface_pressure(const GridNode *wet, const GridNode *dry) {
    return lerpf(wet->outside, dry->outside, 1 / surface_weight(wet, dry));
}

void grid_lay_rows(Context *ctx, LiquidSolver *s, float centre, bool feels_air) {
    Staggered *grid = s->grid;
    FOR_WET(ctx, grid, r) {
        uint32_t home = grid->homes.items[r];
        const int32_t *at = s->census.bricks.items[home / BRICK_NODES].at;
        PoissonRow row = {{r, r, r, r, r, r}, .diagonal = centre};
        for (int side = 0; side < 6; side++) {
            uint32_t other = across(s, home, side);
            const GridNode *next = other == NO_INDEX ? NULL : &grid->nodes.items[other];
            if (next && next->row != NO_INDEX)
                row.next[side] = next->row, row.weights[side] = 1, row.diagonal += 1;
            else if (next && feels_air)
                row.diagonal += surface_weight(&grid->nodes.items[home], next);
        }
        grid->poisson.levels[0].rows.items[r] = row;
        for (int axis = 0; axis < 3; axis++)
            grid->poisson.levels[0].cells.items[r].at[axis] = BRICK_SIDE * at[axis] + (int32_t)(home >> 3 * axis & 7);
    }
}

static bool prepare(Context *ctx, LiquidSolver *s) {
    grid_lay_rows(ctx, s, 0, true);
    return poisson_prepare(ctx, &s->grid->poisson);
}

static bool find_paddles(Context *ctx, LiquidSolver *s) {
    Staggered *grid = s->grid;
    const WallCut *cut;
    grid->paddles.count = 0;
    if (s->floaters.count == 1)
        return true;
    FOR_CUTS(s, cut, node)
    for (int before = 0; before < 2 && is_free(s, cut->part); before++) {
        uint32_t cell = bricks_along(&s->census.bricks, node, cut->axis, -before);
        Vec3 point = add3(census_centre(&s->census, s->census.bricks.items[brick].at, node),
                          axis_vector(cut->axis, -cut->share * s->census.cell));
        if (cell != NO_INDEX && grid->nodes.items[cell].row != NO_INDEX &&
            !ARRAY_PUSH(ctx, &grid->paddles,
                        (Paddle){grid->nodes.items[cell].row, cut->part, (uint32_t)node, cut->axis, point,
                                 before ? 1 : -1, (before ? 1 - cut->share : cut->share) * s->census.cell}))
            return false;
    }
    return true;
}

static void push_paddle(LiquidSolver *s, const Paddle *paddle, float pressure) {
    floater_push(&s->floaters.items[paddle->part], paddle->point,
                 axis_vector((int)paddle->axis, 8 * mote_mass(s) * paddle->side * pressure));
}

// Hands the bodies what they have been given, and moves their faces with them.
static void move_paddles(LiquidSolver *s) {
    floaters_shove(s);
    for (const Paddle *p = s->grid->paddles.items; p < s->grid->paddles.items + s->grid->paddles.count; p++)
        s->grid->nodes.items[p->node].faces[p->axis][NOW] =
            component(floater_course(&s->floaters.items[p->part], p->point), (int)p->axis);
}

// The room that the bodies make when pressure pushes them.
static void add_bodies(void *solver, const float *pressure, float *outflow) {
    LiquidSolver *s = solver;
    const Paddle *first = s->grid->paddles.items, *end = first + s->grid->paddles.count;
    for (const Paddle *p = first; p < end; p++)
        push_paddle(s, p, pressure[p->row]);
    floaters_respond(s);
    for (const Paddle *p = first; p < end; p++)
        outflow[p->row] += p->side * component(floater_change(&s->floaters.items[p->part], p->point), (int)p->axis);
    floaters_clear(s);
}

// Whether liquid lies on all six sides of a row's cell.
static bool is_inner(const LiquidSolver *s, uint32_t r) {
    const float *weights = s->grid->poisson.levels[0].rows.items[r].weights;
    return weights[0] + weights[1] + weights[2] + weights[3] + weights[4] + weights[5] == 6;
}

static float inflow(const LiquidSolver *s, uint32_t r) {
    uint32_t home = s->grid->homes.items[r];
    const GridNode *nodes = s->grid->nodes.items;
    float sum = 0;
    if (is_inner(s, r)) {
        for (int axis = 0; axis < 3; axis++)
            sum += nodes[home].faces[axis][NOW] -
                   nodes[face_owner(&s->census.bricks, home, 2 * axis + 1)].faces[axis][NOW];
        return sum;
    }
    for (int side = 0; side < 6; side++) {
        uint32_t owner = face_owner(&s->census.bricks, home, side), other = across(s, home, side);
        sum += owner == NO_INDEX ? 0 : (side & 1 ? -1.0f : 1.0f) * nodes[owner].faces[side >> 1][NOW];
        if (other != NO_INDEX && nodes[other].row == NO_INDEX)
            sum += surface_weight(&nodes[home], &nodes[other]) * surface_pressure(&nodes[home], &nodes[other]);
    }
    return sum;
}

// Each face is changed by the cell after it, or by the one before if the other is air.
static void apply(Context *ctx, LiquidSolver *s, const float *pressure, int lane) {
    GridNode *nodes = s->grid->nodes.items;
    FOR_WET(ctx, s->grid, r) {
        uint32_t home = s->grid->homes.items[r];
        if (is_inner(s, r)) {
            const uint32_t *next = s->grid->poisson.levels[0].rows.items[r].next;
            for (size_t axis = 0; axis < 3; axis++)
                nodes[home].faces[axis][lane] -= pressure[r] - pressure[next[2 * axis]];
            continue;
        }
        for (int side = 0; side < 6; side++) {
            uint32_t other = across(s, home, side);
            if (other == NO_INDEX || (side & 1 && nodes[other].row != NO_INDEX))
                continue;
            float drop = nodes[other].row != NO_INDEX
                             ? pressure[r] - pressure[nodes[other].row]
                             : surface_weight(&nodes[home], &nodes[other]) *
                                   (pressure[r] - (lane == NOW ? surface_pressure(&nodes[home], &nodes[other]) : 0));
            nodes[side & 1 ? other : home].faces[side >> 1][lane] += side & 1 ? drop : -drop;
        }
    }
}

static void solve_pressure(Context *ctx, LiquidSolver *s, float *b, float *pressure) {
    Staggered *grid = s->grid;
    FOR_WET(ctx, grid, r)
    b[r] = inflow(s, r);
    poisson_solve(ctx, &grid->poisson, b, pressure, TOLERANCE, grid->paddles.count ? add_bodies : NULL, s);
    apply(ctx, s, pressure, NOW);
    for (size_t p = 0; p < grid->paddles.count; p++)
        push_paddle(s, &grid->paddles.items[p], pressure[grid->paddles.items[p].row]);
    move_paddles(s);
}

// Beside air, a cell that is not full is where the surface lies, and no error.
static float crowding(const LiquidSolver *s, uint32_t r) {
    uint32_t home = s->grid->homes.items[r];
    float error = clampf(s->grid->nodes.items[home].fill - 1, -0.5f, 0.5f);
    for (int side = is_inner(s, r) ? 6 : 0; side < 6 && error < 0; side++) {
        uint32_t other = across(s, home, side);
        error = other != NO_INDEX && s->grid->nodes.items[other].row == NO_INDEX ? 0 : error;
    }
    return EVENED * error;
}

static bool feels_pressure(const LiquidSolver *s, uint32_t node, int axis) {
    uint32_t before = across(s, node, 2 * axis);
    return before != NO_INDEX &&
           (s->grid->nodes.items[node].row != NO_INDEX || s->grid->nodes.items[before].row != NO_INDEX);
}

// Particles at the surface read faces that pressure has not reached. Those take their neighbours' change.
static void carry_outward(const LiquidSolver *s, size_t brick, float dt) {
    GridNode *nodes = s->grid->nodes.items;
    FOR_DAMP(s->grid, brick, node)
    for (int axis = 0; axis < 3 && nodes[node].row == NO_INDEX; axis++) {
        Quad *face = &nodes[node].faces[axis], sum = {0};
        if ((*face)[MASS] == 0 || nodes[node].cuts >> axis & 1 || feels_pressure(s, node, axis))
            continue;
        for (int side = 0; side < 6; side++) {
            uint32_t other = across(s, node, side);
            if (other == NO_INDEX || !feels_pressure(s, other, axis))
                continue;
            Quad next = nodes[other].faces[axis];
            sum += next[MASS] *
                   (Quad){next[NOW] - next[BEFORE] - dt * component(s->setup.gravity, axis), 0, next[SHIFT], 1};
        }
        if (sum[MASS] > 0)
            *face += (Quad){CARRIED, 0, 1, 0} * sum / sum[MASS];
    }
}

static void note_pressures(Context *ctx, LiquidSolver *s, const float *pressure, float dt) {
    FOR_WET(ctx, s->grid, r) {
        uint32_t home = s->grid->homes.items[r];
        const uint32_t *starts = home < s->census.peopled * BRICK_NODES ? s->census.starts.items + home : NULL;
        for (uint32_t i = starts ? starts[0] : 0; starts && i < starts[1]; i++)
            s->liquid->motes.items[i].pressure = pressure[r] * (float)WATER_DENSITY * s->census.cell / dt;
    }
}

bool grid_project(Context *ctx, LiquidSolver *s, float dt) {
    Staggered *grid = s->grid;
    if (!number_rows(ctx, s) || !find_paddles(ctx, s) || !grid_tense(ctx, s, dt) ||
        !ARRAY_RESERVE(ctx, &grid->work, 4 * grid->homes.count + 1) || !prepare(ctx, s))
        return false;
    float *b = grid->work.items, *x = b + grid->homes.count;
    // Pressure grows with depth between a cell's centre and the body.
    for (const Paddle *p = grid->paddles.items; p < grid->paddles.items + grid->paddles.count; p++)
        push_paddle(s, p, p->side * p->gap / s->census.cell * dt * component(s->setup.gravity, (int)p->axis));
    move_paddles(s);
    solve_pressure(ctx, s, b, x);
    if (s->is_last)
        note_pressures(ctx, s, x, dt);
    if (s->setup.viscosity * dt > 2e-3f * square(s->census.cell)) {
        // The first solve has turned weight into flow, which viscosity can now hold back.
        for (size_t brick = 0; brick < s->census.bricks.count; brick++)
            for (size_t n = 0; grid->uses.items[brick] && n < BRICK_NODES; n++)
                grid->nodes.items[brick * BRICK_NODES + n].outside = 0;
        if (!grid_thicken(ctx, s, dt) || !prepare(ctx, s))
            return false;
        solve_pressure(ctx, s, b, x);
    }
    FOR_WET(ctx, grid, r)
    b[r] = crowding(s, r);
    poisson_solve(ctx, &grid->poisson, b, x, SHIFT_TOLERANCE, NULL, NULL);
    apply(ctx, s, x, SHIFT);
    PARALLEL_FOR(ctx, 2)
    for (size_t brick = 0; brick < s->census.bricks.count; brick++)
        if (is_near_pressure(s, brick))
            carry_outward(s, brick, dt);
    return true;
}
