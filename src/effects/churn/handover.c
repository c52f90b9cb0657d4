// From one of the two effects to the other: points and litter drop on the plots.
#include "effects/churn/arena.h"

// `packing` is its volume over that at the cover's density.
static bool drop(Context *ctx, World *world, const Ground *ground, Vec3 point, Matter matter, float packing) {
    Plots *plots = ground->plots;
    if (!ground_survey(ctx, ground, (Box){point, point}))
        return false;
    uint32_t post = ground->sound ? plots_post_at(plots, point, INFINITY) : NO_INDEX;
    ledger_add_heat(&world->ledger, world->churn.unit.enthalpy * matter.volume - matter.enthalpy);
    if (post == NO_INDEX)
        return ARRAY_PUSH(ctx, &world->churn.litter.crumbs,
                          (Crumb){matter.volume, point, .id = world->churn.litter.next_id++});
    double load = matter.volume / ((double)plots->cell * plots->cell);
    plots_heap(plots, post, packing * load);
    plots->posts.items[post].load += (1 - (double)packing) * load, plots->posts.items[post].loose = 0;
    return true;
}

bool arena_drop_points(Context *ctx, World *world, const Ground *ground) {
    Clods *clods = &world->churn.clods;
    Plots *plots = ground->plots;
    for (size_t post = 0; post < plots->posts.count; post++)
        if (plots->list.items[post / PLOT_POSTS].is_sown)
            plots->posts.items[post].top = plots->posts.items[post].floor;
    for (size_t p = 0; p < plots->list.count; p++)
        plots->list.items[p].is_sown = false;
    for (size_t i = 0; i < clods->points.count; i++) {
        const MpmPoint *p = &clods->points.items[i];
        Matter matter = {p->mass, (double)p->mass * p->heat, .volume = p->mass / world->churn.unit.water};
        if (!drop(ctx, world, ground, p->position, matter, clod_volume(clods, p) / (float)matter.volume))
            return false;
    }
    clods_free(clods);
    return true;
}

bool arena_drop_litter(Context *ctx, World *world, const Ground *ground, Burdens *burdens) {
    Litter old = world->churn.litter;
    bool ok = true;
    world->churn.litter = (Litter){.next_id = old.next_id};
    for (size_t i = 0; ok && i < old.tufts.count; i++) {
        const Tuft *t = &old.tufts.items[i];
        float depth = (float)(t->volume / (t->area * maxf(t->normal.z, 0.5f)));
        ok = t->volume == 0 ||
             (t->normal.z > 0.5f && depth > 0.3f * ground->plots->cell
                  ? ARRAY_PUSH(ctx, burdens, (Burden){t->position, depth, t->volume})
                  : drop(ctx, world, ground, t->position, matter_scaled(world->churn.unit, t->volume), 1));
    }
    for (size_t i = 0; ok && i < old.crumbs.count; i++)
        ok = drop(ctx, world, ground, old.crumbs.items[i].position,
                  matter_scaled(world->churn.unit, old.crumbs.items[i].volume), 1);
    litter_free(&old);
    return ok;
}
