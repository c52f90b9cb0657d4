// From the points that are awake to the liquid solver's motes, and back.
#include "solvers/clods/motes.h"

void *motes_open(Context *ctx, SnowSolver *snow, const LiquidMethod *method) {
    MoteEngine *e = NEW(ctx, MoteEngine, 1);
    if (!e)
        return NULL;
    *e = (MoteEngine){snow, {snow->clods->spacing}};
    LiquidSetup setup = {method, .gravity = snow->setup.gravity,
                         .bounds = {{-1e30f, -1e30f, -1e30f}, {1e30f, 1e30f, 1e30f}}, .density = snow->clods->density,
                         .user = e};
    if (ARRAY_RESERVE(ctx, &e->shares, obstacles_part_count(snow->obstacles)) &&
        (e->solver = liquid_open(ctx, &setup, &e->liquid, snow->obstacles)))
        return e;
    motes_close(e);
    return NULL;
}

void motes_close(void *engine) {
    MoteEngine *e = engine;
    liquid_close(e->solver);
    liquid_free(&e->liquid);
    ARRAY_FREE(&e->pinned);
    ARRAY_FREE(&e->shares);
    ARRAY_FREE(&e->work);
    free(e);
}

static bool lies_against_sleepers(const SnowSolver *snow, const MpmPoint *p) {
    for (int k = 0; k < 8 && p->calm > 0 && !snow->setup.traits.wakes_all; k++)
        if (blocks_hold(&snow->blocks, along3(p->position, vec3(k & 1 ? 1 : -1, k & 2 ? 1 : -1, k & 4 ? 1 : -1),
                                              1.3f * snow->clods->spacing)))
            return true;
    return false;
}

bool motes_advance(Context *ctx, SnowSolver *snow, size_t count, double seconds) {
    MoteEngine *e = snow->engine;
    MpmPoint *points = snow->clods->points.items;
    Motes *motes = &e->liquid.motes;
    LiquidAccount account = {0};
    if (!ARRAY_RESERVE(ctx, motes, count) || !ARRAY_RESERVE(ctx, &e->pinned, count))
        return false;
    motes->count = count, e->seconds = (float)seconds;
    PARALLEL_FOR_MANY(ctx, 512, count)
    for (size_t i = 0; i < count; i++) {
        const MpmPoint *p = &points[i];
        const Vec3 *g = p->gradient;
        motes->items[i] = (e->pinned.items[i] = p->flags & POINT_ROOTED || lies_against_sleepers(snow, p))
                              ? (Mote){p->position, .id = (uint32_t)i}
                              : (Mote){p->position,
                                       p->velocity,
                                       {{g[0].x, g[1].x, g[2].x}, {g[0].y, g[1].y, g[2].y}, {g[0].z, g[1].z, g[2].z}},
                                       .id = (uint32_t)i};
    }
    if (!liquid_advance(ctx, e->solver, snow->elapsed, seconds, &account))
        return false;
    for (const Mote *m = motes->items; m < motes->items + motes->count; m++) {
        MpmPoint *p = &points[m->id];
        p->position = m->position, p->velocity = m->velocity;
        for (int k = 0; k < 3; k++)
            p->gradient[k] = vec3(component(m->affine[0], k), component(m->affine[1], k), component(m->affine[2], k));
    }
    snow->account->steps += account.steps, snow->account->iterations += account.iterations;
    snow->account->point_steps += (double)count * (double)account.steps;
    return true;
}
