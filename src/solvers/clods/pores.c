// Laying out the cells, faces and walls that the stress solve of `flip` works on.
#include <string.h>

#include "solvers/clods/porous.h"

static const float LEAST_MASS = 0.05f; // motes, on a face that stress can act on

void porous_free(Porous *p) {
    ARRAY_FREE(&p->pores);
    ARRAY_FREE(&p->panes);
    ARRAY_FREE(&p->braces);
    ARRAY_FREE(&p->pushes);
    ARRAY_FREE(&p->pane_of);
}

// 0 for a face that is a wall, has no mass or does not exist, and on failure.
static uint32_t make_pane(Context *ctx, const LiquidSolver *s, Porous *p, uint32_t node, uint32_t axis) {
    const GridNode *own = node == NO_INDEX ? NULL : &s->grid->nodes.items[node];
    if (!own || own->cuts >> axis & 1 || own->faces[axis][MASS] < LEAST_MASS)
        return 0;
    uint32_t *pane = &p->pane_of.items[(size_t)3 * node + axis];
    if (!*pane && ARRAY_PUSH(ctx, &p->panes,
                             (Pane){node, axis, 8 / own->faces[axis][MASS], own->faces[axis][NOW],
                                    .braces = {NO_INDEX, NO_INDEX}}))
        *pane = (uint32_t)p->panes.count - 1;
    return *pane;
}

static bool brace_pore(Context *ctx, const LiquidSolver *s, Porous *p, Pore *pore, const Touch *touch, Vec3 at,
                       float dt) {
    Brace brace = {*touch, at, scale3(touch->normal, maxf(touch->distance - 0.6f * s->liquid->spacing, 0) / dt)};
    for (int axis = 0; axis < 3; axis++) {
        int open = (pore->faces[axis][0] > 0) + (pore->faces[axis][1] > 0);
        brace.shares = add3(brace.shares, axis_vector(axis, open ? 1 / (float)open : 0));
        for (int side = 0; side < 2; side++)
            p->panes.items[pore->faces[axis][side]].braces[side] = (uint32_t)p->braces.count;
    }
    pore->brace = (uint32_t)p->braces.count;
    return ARRAY_PUSH(ctx, &p->braces, brace);
}

// Its limits are the mean of its points' durabilities, and it starts from their last stress.
static bool add_pore(Context *ctx, const LiquidSolver *s, Porous *p, uint32_t node, float dt) {
    const uint32_t first = s->census.starts.items[node], end = s->census.starts.items[node + 1];
    const Solid *solid = &engine_of(s)->snow->solid.solid;
    float unit = dt / s->census.cell / (float)(end - first);
    Pore pore = {node, .brace = NO_INDEX};
    const Touch *nearest = NULL;
    bool pinned = false;
    for (uint32_t i = first; i < end; i++) {
        const MpmPoint *point = point_of(s, i);
        const Touch *touch = touches_of(s, node / BRICK_NODES, i);
        float hardness = solid_hardness(solid, point->memory), durability = unit * point->strength;
        pore.crush += durability * hardness * traits_of(s)->crush,
            pore.cohesion +=
            durability * lerpf(minf(hardness, 1), hardness, traits_of(s)->sintering) * traits_of(s)->tear;
        for (int k = 0; k < 3; k++)
            pore.stress[k] += unit * component(point->stress.diagonal, k),
                pore.stress[3 + k] += unit * component(point->stress.across, k);
        nearest = touch && (!nearest || touch->distance < nearest->distance) ? touch : nearest;
        pinned |= is_pinned(s, i);
    }
    for (int side = 0; side < 6; side++) {
        uint32_t pane = pore.faces[side >> 1][side & 1] =
            make_pane(ctx, s, p, face_owner(&s->census.bricks, node, side), (uint32_t)side >> 1);
        if (pinned)
            p->panes.items[pane].agility = p->panes.items[pane].free = 0;
    }
    s->grid->nodes.items[node].row = (uint32_t)p->pores.count;
    return (!nearest || nearest->distance > 1.3f * s->liquid->spacing ||
            brace_pore(ctx, s, p, &pore, nearest, s->liquid->motes.items[first].position, dt)) &&
           ARRAY_PUSH(ctx, &p->pores, pore);
}

static void attach(Porous *p, uint32_t pane, int pair, bool speeds_up, uint32_t push) {
    p->panes.items[pane].pulls[2 * pair + !speeds_up] = push;
}

static uint32_t pane_before(const LiquidSolver *s, const Porous *p, uint32_t node, int way, int axis) {
    uint32_t other = across(s, node, 2 * way);
    return other == NO_INDEX ? 0 : p->pane_of.items[(size_t)3 * other + (size_t)axis];
}

// A stress exists only where all its faces do, so that none resists a rigid motion. The pace keeps the iteration
// stable.
static void join_pore(const LiquidSolver *s, Porous *p, uint32_t index) {
    Pore *pore = &p->pores.items[index];
    const Pane *panes = p->panes.items;
    float most = 1e-3f, braced = 0;
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        uint32_t push = 6 * (index + 1) + (uint32_t)a, *beside = pore->beside[a];
        float agility = panes[pore->faces[a][0]].agility + panes[pore->faces[a][1]].agility;
        if (pore->faces[a][0] && pore->faces[a][1]) {
            attach(p, pore->faces[a][0], 0, true, push), attach(p, pore->faces[a][1], 0, false, push);
            most = maxf(most, 5 * agility);
        }
        braced =
            maxf(braced, pore->brace == NO_INDEX ? 0 : 5 * agility * component(p->braces.items[pore->brace].shares, a));
        beside[0] = pane_before(s, p, pore->node, b, a), beside[1] = pane_before(s, p, pore->node, a, b);
        if (!beside[0] || !beside[1] || !pore->faces[a][0] || !pore->faces[b][0]) {
            beside[0] = beside[1] = 0;
            continue;
        }
        attach(p, beside[0], 1, true, push + 3), attach(p, pore->faces[a][0], 1, false, push + 3);
        attach(p, beside[1], 2, true, push + 3), attach(p, pore->faces[b][0], 2, false, push + 3);
        most = maxf(most, 3.4f * (panes[beside[0]].agility + panes[beside[1]].agility +
                                  panes[pore->faces[a][0]].agility + panes[pore->faces[b][0]].agility));
    }
    pore->pace = 1 / most;
    if (pore->brace != NO_INDEX)
        p->braces.items[pore->brace].pace = braced;
}

bool porous_lay(Context *ctx, LiquidSolver *s, Porous *p, float dt) {
    size_t nodes = s->census.bricks.count * BRICK_NODES;
    float *shares = engine_of(s)->shares.items;
    p->pores.count = p->panes.count = p->braces.count = 0;
    if (!ARRAY_RESERVE(ctx, &p->pane_of, 3 * nodes) || !ARRAY_PUSH(ctx, &p->panes, (Pane){0}))
        return false;
    for (size_t b = 0; b < s->census.bricks.count; b++)
        if (s->grid->uses.items[b])
            memset(p->pane_of.items + 3 * b * BRICK_NODES, 0, (size_t)3 * BRICK_NODES * sizeof(uint32_t));
    for (uint32_t node = 0; node < s->census.peopled * BRICK_NODES; node++)
        if (s->grid->uses.items[node / BRICK_NODES] == BRICK_GRIDDED &&
            s->census.starts.items[node] < s->census.starts.items[node + 1] && !add_pore(ctx, s, p, node, dt))
            return false;
    for (uint32_t index = 0; index < p->pores.count; index++)
        join_pore(s, p, index);
    memset(shares, 0, s->floaters.count * sizeof *shares);
    for (const Brace *brace = p->braces.items; brace < p->braces.items + p->braces.count; brace++)
        shares[brace->touch.part] += is_free(s, brace->touch.part)
                                         ? (float)(24 * mote_mass(s) / s->floaters.items[brace->touch.part].view.mass)
                                         : 0;
    for (Brace *brace = p->braces.items; brace < p->braces.items + p->braces.count; brace++)
        brace->pace = 1 / (brace->pace + shares[brace->touch.part] + 1e-3f);
    return ARRAY_RESERVE(ctx, &p->pushes, 6 * (p->pores.count + 1));
}
