// The method `flip`: Takahashi's porous snow. It is rigid while its stress lies within limits: the pressure between its
// cohesion and its durability, and the shear under friction times the pressure, plus cohesion. Beyond them it flows.
//
// The stresses that leave the least kinetic energy are found together, by projected gradients with Nesterov's momentum.
#include "solvers/clods/porous.h"

#include <string.h>

#include "solvers/rigid/resistance.h"

static const float CELLS_A_STEP = 0.6f;
static const float DILATION = 0.25f; // the volume that unconfined snow gains in a unit of shear
enum { ITERATIONS = 60 };

static float rate_of(const Porous *p, const Pore *pore, int k) {
    const Pane *panes = p->panes.items;
    if (k < 3)
        return panes[pore->faces[k][1]].velocity - panes[pore->faces[k][0]].velocity;
    const uint32_t *beside = pore->beside[k - 3];
    return 0.5f * (panes[pore->faces[k - 3][0]].velocity - panes[beside[0]].velocity +
                   panes[pore->faces[(k - 2) % 3][0]].velocity - panes[beside[1]].velocity);
}

static bool has_stress(const Pore *pore, int k) {
    return k < 3 ? pore->faces[k][0] && pore->faces[k][1] : pore->beside[k - 3][0] > 0;
}

// Brings a stress within its limits. Returns whether it was beyond them.
static bool yield(const Pore *pore, float friction, float stress[6]) {
    float pressure = -(stress[0] + stress[1] + stress[2]) / 3, kept = clampf(pressure, -pore->cohesion, pore->crush),
          squared = 1e-30f;
    for (int k = 0; k < 6; k++)
        stress[k] += k < 3 ? pressure : 0, squared += (k < 3 ? 1.0f : 2.0f) * square(stress[k]);
    float share = minf((friction * maxf(kept, 0) + pore->cohesion + minf(kept, 0)) / sqrtf(squared), 1);
    for (int k = 0; k < 6; k++)
        stress[k] = has_stress(pore, k) ? share * stress[k] - (k < 3 ? kept : 0) : 0;
    return share < 1 || kept != pressure;
}

static void press_wall(const LiquidSolver *s, const Porous *p, const Pore *pore, float momentum, float dt) {
    Brace *brace = &p->braces.items[pore->brace];
    const Touch *touch = &brace->touch;
    const Floater *body = &s->floaters.items[touch->part];
    Vec3 wall = is_free(s, touch->part) ? add3(floater_course(body, brace->point), floater_change(body, brace->point))
                                        : touch->velocity;
    Vec3 slip = brace->slack;
    for (int a = 0; a < 3; a++)
        if (component(brace->shares, a) > 0)
            slip =
                add3(slip, axis_vector(a, component(brace->shares, a) * (p->panes.items[pore->faces[a][0]].velocity +
                                                                         p->panes.items[pore->faces[a][1]].velocity) -
                                              component(wall, a)));
    float stick = dot3(brace->slack, brace->slack) > 0 ? 0 : traits_of(s)->adhesion * dt / s->census.cell;
    Vec3 before = brace->impulse;
    brace->impulse = wall_resistance(sub3(scale3(slip, brace->pace), brace->push), touch->normal,
                                     traits_of(s)->wall_friction, stick);
    brace->push = along3(brace->impulse, sub3(brace->impulse, before), momentum);
}

static void update_pore(const LiquidSolver *s, const Porous *p, size_t index, float momentum, float dt) {
    Pore *pore = &p->pores.items[index];
    float *push = p->pushes.items + 6 * (index + 1), stress[6];
    for (int k = 0; k < 6; k++)
        stress[k] = has_stress(pore, k) ? push[k] + pore->pace * rate_of(p, pore, k) : 0;
    pore->has_yielded = yield(pore, sqrtf(2) * traits_of(s)->friction, stress);
    for (int k = 0; k < 6; k++)
        push[k] = stress[k] + momentum * (stress[k] - pore->stress[k]), pore->stress[k] = stress[k];
    if (pore->brace != NO_INDEX)
        press_wall(s, p, pore, momentum, dt);
}

static void update_panes(Context *ctx, LiquidSolver *s, const Porous *p) {
    const float *pushes = p->pushes.items;
    PARALLEL_FOR_MANY(ctx, 512, p->panes.count)
    for (size_t f = 1; f < p->panes.count; f++) {
        Pane *pane = &p->panes.items[f];
        const uint32_t *at = pane->pulls;
        float sum = pushes[at[0]] - pushes[at[1]] + (pushes[at[2]] - pushes[at[3]]) + (pushes[at[4]] - pushes[at[5]]);
        for (int side = 0; side < 2; side++)
            if (pane->braces[side] != NO_INDEX)
                sum += component(
                    mul3(p->braces.items[pane->braces[side]].push, p->braces.items[pane->braces[side]].shares),
                    (int)pane->axis);
        pane->velocity = pane->free + pane->agility * sum;
    }
    floaters_clear(s);
    for (const Brace *b = p->braces.items; s->floaters.count > 1 && b < p->braces.items + p->braces.count; b++)
        if (is_free(s, b->touch.part))
            floater_push(&s->floaters.items[b->touch.part], b->point, scale3(b->push, -8 * mote_mass(s)));
    floaters_respond(s);
}

// Points at the surface also read faces that no stress reaches. Each of those shares its neighbours' change.
static void carry_outward(const LiquidSolver *s, Porous *p, uint32_t node, int axis) {
    Quad *face = &s->grid->nodes.items[node].faces[axis];
    Pane *panes[6];
    int count = 0;
    float mass = 0, gained = 0, own = (*face)[NOW] - (*face)[BEFORE];
    for (int side = 0; side < 6; side++) {
        uint32_t other = across(s, node, side),
                 pane = other == NO_INDEX ? 0 : p->pane_of.items[(size_t)3 * other + (size_t)axis];
        if (!pane)
            continue;
        Quad next = s->grid->nodes.items[other].faces[axis];
        panes[count++] = &p->panes.items[pane];
        mass += next[MASS], gained += next[MASS] * (p->panes.items[pane].velocity - next[BEFORE] - own);
    }
    float change = gained / (mass + (*face)[MASS]);
    (*face)[NOW] += change;
    while (count-- > 0)
        panes[count]->velocity -= panes[count]->agility > 0 ? change * (*face)[MASS] / mass : 0;
}

static void hand_back(const LiquidSolver *s, Porous *p) {
    for (size_t b = 0; b < s->census.bricks.count; b++)
        FOR_DAMP(s->grid, b, node)
    for (int axis = 0; axis < 3; axis++)
        if (s->grid->nodes.items[node].faces[axis][MASS] > 0 && !(s->grid->nodes.items[node].cuts >> axis & 1) &&
            !p->pane_of.items[(size_t)3 * node + (size_t)axis])
            carry_outward(s, p, node, axis);
    for (const Pane *pane = p->panes.items + 1; pane < p->panes.items + p->panes.count; pane++)
        s->grid->nodes.items[pane->node].faces[pane->axis][NOW] = pane->velocity;
}

// Durability follows the plastic volume, which is kept near what the crowding shows.
static void wear(const LiquidSolver *s, const Porous *p, const Pore *pore, float dt) {
    float scale = dt / s->census.cell, swelling = 0, squared = 0, fill = s->grid->nodes.items[pore->node].fill;
    const float *stress = pore->stress;
    for (int k = 0; k < 6 && pore->has_yielded; k++) {
        float rate = has_stress(pore, k) ? scale * rate_of(p, pore, k) : 0;
        swelling += k < 3 ? rate : 0, squared += (k < 3 ? 1.0f : 2.0f) * square(rate);
    }
    swelling += DILATION * sqrtf(squared) *
                smoothstep(0.5f, 0, -(stress[0] + stress[1] + stress[2]) / (3 * pore->crush + 1e-20f));
    float loosest = logf(1.3f / clampf(fill, 0.5f, 3)), densest = engine_of(s)->snow->solid.densest;
    for (uint32_t i = s->census.starts.items[pore->node]; i < s->census.starts.items[pore->node + 1]; i++) {
        MpmPoint *point = point_of(s, i);
        point->memory = maxf(minf(point->memory + swelling, loosest), densest);
        point->stress = (Symmetric){scale3(vec3(stress[0], stress[1], stress[2]), 1 / scale),
                                    scale3(vec3(stress[3], stress[4], stress[5]), 1 / scale)};
    }
}

static bool project(Context *ctx, LiquidSolver *s, float dt) {
    Porous p = {0};
    bool ok = porous_lay(ctx, s, &p, dt);
    if (ok) {
        memset(p.pushes.items, 0, 6 * sizeof(float));
        for (size_t c = 0; c < p.pores.count; c++) {
            yield(&p.pores.items[c], sqrtf(2) * traits_of(s)->friction, p.pores.items[c].stress);
            memcpy(p.pushes.items + 6 * (c + 1), p.pores.items[c].stress, 6 * sizeof(float));
        }
        for (int k = 0; k < ITERATIONS; k++, s->iterations++) {
            update_panes(ctx, s, &p);
            PARALLEL_FOR_MANY(ctx, 128, p.pores.count)
            for (size_t c = 0; c < p.pores.count; c++)
                update_pore(s, &p, c, k + 1 < ITERATIONS ? minf((float)k / (float)(k + 3), 0.9f) : 0, dt);
        }
        update_panes(ctx, s, &p);
        floaters_shove(s);
        PARALLEL_FOR_MANY(ctx, 128, p.pores.count)
        for (size_t c = 0; c < p.pores.count; c++)
            wear(s, &p, &p.pores.items[c], dt);
        hand_back(s, &p);
    }
    porous_free(&p);
    return ok;
}

static float longest_step(const LiquidSolver *s, float speed) {
    return minf(CELLS_A_STEP * s->census.cell / speed, 0.12f * sqrtf(s->census.cell / (float)GRAVITY));
}

// The grid gives every mote its weight, so those that are poised lose it first.
static bool step(Context *ctx, LiquidSolver *s, float dt) {
    Mote *motes = s->liquid->motes.items;
    for (size_t i = 0; i < s->liquid->motes.count; i++)
        motes[i].velocity = along3(free_velocity(s, i, dt), s->setup.gravity, -dt);
    if (!flip_transfer(ctx, s, dt, project))
        return false;
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i) {
        bool is_stray = s->grid->uses.items[b] != BRICK_GRIDDED;
        point_of(s, i)->memory = is_stray ? maxf(point_of(s, i)->memory, 0.3f) : point_of(s, i)->memory;
        if (is_pinned(s, i))
            motes[i] = (Mote){motes[i].position, .id = motes[i].id};
        else if (is_stray)
            motes[i].velocity = motes_meet_walls(s, b, i, motes[i].velocity, dt, 1, NULL);
        if (is_stray || is_pinned(s, i))
            s->moves.items[i] = scale3(motes[i].velocity, dt);
    }
    return true;
}

static void *open_flip(Context *ctx, SnowSolver *snow) {
    static const LiquidMethod method = {"flip", .reach = 2, .longest_step = longest_step, .step = step};
    return motes_open(ctx, snow, &method);
}

const SnowMethod snow_flip = {"flip", {2.5e4, 1e5, 6e5}, 600, 0.2f, 0.8f, 0, open_flip, motes_advance, motes_close};
