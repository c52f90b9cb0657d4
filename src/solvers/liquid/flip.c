// The `flip` method: Foster and Metaxas' staggered grid, with markers that carry the velocity and its gradient.
#include "solvers/liquid/grid.h"

#include <string.h>

static const float CELLS_A_STEP[] = {3.3f, 3, 2}; // by quality
enum { CROWDED = 4, LEAST_CROWD = 12 };           // particles in a cell, and in a brick's cells that have so many
enum { LARGEST_DROPS = 96 }; // in place of that crowd, in the open air where drops keep their own shape

static float longest_step(const LiquidSolver *s, float speed) {
    float cell = s->census.cell, share = CELLS_A_STEP[s->setup.quality];
    float capillary = sqrtf((float)WATER_DENSITY * cell * cell * cell / (5 * PI_F * s->setup.tension + 1e-20f));
    return minf(minf(share * cell / speed, 0.15f * share * sqrtf(cell / (float)GRAVITY)), capillary);
}

static void finish_brick(const LiquidSolver *s, size_t brick, float dt) {
    const WallBrick *wall = s->walls.current.items[brick];
    GridNode *nodes = s->grid->nodes.items + brick * BRICK_NODES;
    uint32_t wet = 0, layers = 0;
    for (size_t n = 0; n < BRICK_NODES; n++) {
        layers |= (uint32_t)(nodes[n].fill + nodes[n].faces[2][MASS] > 0) << (n >> 6);
        for (int axis = 0; axis < 3; axis++) {
            Quad *face = &nodes[n].faces[axis];
            float before = (*face)[NOW] / ((*face)[MASS] + 1e-20f);
            *face = (Quad){before + dt * component(s->setup.gravity, axis), before, 0, (*face)[MASS]};
        }
        nodes[n].fill /= wall ? wall->room[n] : 1, nodes[n].row = NO_INDEX;
        wet += nodes[n].fill >= WET;
    }
    s->grid->wet.items[brick] = wet;
    if (layers)
        s->grid->spans.items[brick] = (NodeSpan){(uint32_t)brick * BRICK_NODES + 64 * __builtin_ctz(layers),
                                                 (uint32_t)brick * BRICK_NODES + 64 * (32 - __builtin_clz(layers))};
    for (size_t k = 0; wall && k < wall->cuts.count; k++) {
        const WallCut *cut = &wall->cuts.items[k];
        nodes[cut->node].cuts |= 1u << cut->axis;
        nodes[cut->node].faces[cut->axis][NOW] = component(cut->velocity, cut->axis);
    }
}

// A cell beside a wall has few particles, and by chance may seem to be air, into which all would rush. It is liquid if
// its neighbours are. `outside` is free until the pressure is solved.
static void find_holes(const LiquidSolver *s, size_t brick) {
    GridNode *nodes = s->grid->nodes.items;
    FOR_DAMP(s->grid, brick, n) {
        if (nodes[n].fill >= WET || s->walls.current.items[brick]->room[n % BRICK_NODES] == 1)
            continue;
        float sum = 0, count = 0, over = 1;
        for (int side = 0; side < 6; side++) {
            uint32_t other = across(s, n, side);
            if (other != NO_INDEX)
                sum += minf(nodes[other].fill, 1), count++, over = side == 5 ? nodes[other].fill : over;
        }
        nodes[n].outside = sum > 0.55f * count && over > 0.3f;
    }
}

static void plug_holes(const LiquidSolver *s, size_t brick) {
    GridNode *nodes = s->grid->nodes.items;
    FOR_DAMP(s->grid, brick, n)
    if (nodes[n].outside > 0)
        nodes[n].outside = 0, nodes[n].fill = 0.7f, s->grid->wet.items[brick]++;
}

// Whether enough of its particles lie close together for a grid to act on them.
static bool is_thick(const Census *census, size_t brick, uint32_t least) {
    const uint32_t *starts = census->starts.items + brick * BRICK_NODES;
    uint32_t crowd = 0;
    for (size_t n = 0; n < BRICK_NODES && crowd < least && starts[n] < starts[BRICK_NODES]; n++)
        crowd += starts[n + 1] - starts[n] >= CROWDED ? starts[n + 1] - starts[n] : 0;
    return crowd >= least;
}

static void choose_uses(Context *ctx, LiquidSolver *s) {
    Bricks *bricks = &s->census.bricks;
    uint8_t *uses = memset(s->grid->uses.items, BRICK_UNUSED, bricks->count);
    uint32_t *thick = memset(s->grid->wet.items, 0, bricks->count * sizeof *thick);
    bool has_drops = drops_can_gather(s);
    PARALLEL_FOR_MANY(ctx, 32, s->census.peopled)
    for (size_t b = 0; b < s->census.peopled; b++)
        thick[b] =
            is_thick(&s->census, b, has_drops && !s->parishes.items[b].touches.count ? LARGEST_DROPS : LEAST_CROWD);
    for (size_t b = 0; b < s->census.peopled; b++) {
        const uint32_t *around = bricks->items[b].around;
        Occupied box = s->census.occupied.items[b];
        bool reaches[27], gridded = false;
        for (int k = 0; k < 27; k++) {
            reaches[k] = around[k] != NO_INDEX;
            for (int axis = 0, rest = k; axis < 3; axis++, rest /= 3)
                reaches[k] &= rest % 3 == 1 || (rest % 3 ? box.high[axis] == 7 : box.low[axis] == 0);
            gridded |= reaches[k] && thick[around[k]];
        }
        for (int k = 0; k < 27 && gridded; k++)
            if (reaches[k] && (k == 13 || !uses[around[k]]))
                uses[around[k]] = k == 13 ? BRICK_GRIDDED : BRICK_MARGIN;
    }
    for (size_t b = 0; b < bricks->count; b++) {
        thick[b] = 0, s->grid->spans.items[b] = (NodeSpan){0};
        for (uint32_t *other = bricks->items[b].around; other < bricks->items[b].around + 27; other++)
            *other = *other != NO_INDEX && uses[*other] ? *other : NO_INDEX;
    }
}

static void fly(const LiquidSolver *s, size_t brick, float dt) {
    FOR_POINTS(&s->census, brick, i) {
        Mote *mote = &s->liquid->motes.items[i];
        const Touch *touches = touches_of(s, brick, i);
        Vec3 velocity = along3(mote->velocity, s->setup.gravity, dt);
        *mote = (Mote){mote->position, touches ? clung(s, touches, velocity, 1, dt) : velocity,
                       .temperature = mote->temperature, .id = mote->id};
        s->moves.items[i] = scale3(mote->velocity, dt), s->grid->fizz.items[i] = 0;
    }
}

// A splash needs far more cells for its particles than a pool, so the estimate follows the bricks.
static bool check_memory(Context *ctx, const LiquidSolver *s) {
    const double per_mote = 130, per_cell = 85;
    double bytes = per_mote * (double)s->liquid->motes.count + per_cell * BRICK_NODES * (double)s->census.bricks.count;
    return bytes <= ctx->memory_limit ||
           bad_input(ctx,
                     "--memory-limit: the particles spread until their grid outgrows it; give a higher limit, or "
                     "--spacing %.2gmm, which needs about a quarter as much",
                     2e3 * s->liquid->spacing);
}

bool flip_transfer(Context *ctx, LiquidSolver *s, float dt, Projection *project) {
    const Bricks *bricks = &s->census.bricks;
    Staggered *grid = s->grid = s->grid ? s->grid : NEW(ctx, Staggered, 1);
    if (!grid || !check_memory(ctx, s) || !ARRAY_RESERVE(ctx, &grid->nodes, bricks->count * BRICK_NODES) ||
        !ARRAY_RESERVE(ctx, &grid->wet, bricks->count + 1) ||
        !ARRAY_RESERVE(ctx, &grid->fizz, s->liquid->motes.count) || !ARRAY_RESERVE(ctx, &grid->spans, bricks->count) ||
        !ARRAY_RESERVE(ctx, &grid->uses, bricks->count + 1) || !walls_cut(ctx, &s->walls))
        return false;
    choose_uses(ctx, s);
    const uint8_t *uses = grid->uses.items;
    PARALLEL_FOR(ctx, 8)
    for (size_t b = 0; b < bricks->count; b++)
        if (uses[b])
            memset(grid->nodes.items + b * BRICK_NODES, 0, BRICK_NODES * sizeof(GridNode));
    for (int colour = 0; colour < 8; colour++) {
        FOR_BRICKS(ctx, s, b)
        if (uses[b] == BRICK_GRIDDED && brick_colour(&bricks->items[b]) == colour)
            PICK_KERNEL(flip_spread, s->isa)(s, b, dt);
    }
    PARALLEL_FOR(ctx, 4)
    for (size_t b = 0; b < bricks->count; b++)
        if (uses[b])
            finish_brick(s, b, dt);
    for (int pass = 0; pass < 2; pass++) {
        PARALLEL_FOR(ctx, 4)
        for (size_t b = 0; b < bricks->count; b++)
            if (uses[b] && s->walls.current.items[b])
                (pass ? plug_holes : find_holes)(s, b);
    }
    if (!project(ctx, s, dt))
        return false;
    FOR_BRICKS(ctx, s, b)
    (uses[b] == BRICK_GRIDDED ? PICK_KERNEL(flip_gather, s->isa) : fly)(s, b, dt);
    return true;
}

static bool step(Context *ctx, LiquidSolver *s, float dt) {
    if (!flip_transfer(ctx, s, dt, grid_project))
        return false;
    s->iterations += s->grid->poisson.iterations, s->grid->poisson.iterations = 0;
    drops_gather(ctx, s, dt);
    return flecks_advance(ctx, s, dt);
}

void flip_free(Staggered *grid) {
    if (!grid)
        return;
    ARRAY_FREE(&grid->nodes);
    ARRAY_FREE(&grid->wet);
    ARRAY_FREE(&grid->uses);
    ARRAY_FREE(&grid->spans);
    ARRAY_FREE(&grid->homes);
    ARRAY_FREE(&grid->paddles);
    ARRAY_FREE(&grid->work);
    ARRAY_FREE(&grid->fizz);
    poisson_free(&grid->poisson);
    free(grid);
}

const LiquidMethod liquid_flip = {"flip", {5e4, 3e5, 1.5e6}, 200, 1, false, true, 2, longest_step, step};
