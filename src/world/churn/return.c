// From points and litter back to the plots, and from those back to the cover.
#include "world/churn/lying.h"

// `matter` is what it is, and `packing` its volume over that at the cover's density.
static bool drop(Context *ctx, World *world, const Ground *ground, Vec3 point, Matter matter, float packing) {
    Churn *churn = &world->churn;
    Plots *plots = ground->plots;
    if (!ground_survey(ctx, ground, (Box){point, point}))
        return false;
    uint32_t post = ground->sound ? plots_post_at(plots, point, INFINITY) : NO_INDEX;
    if (post == NO_INDEX) {
        world->ledger.out = matter_sum(world->ledger.out, matter);
        return true;
    }
    double load = matter.volume / ((double)plots->cell * plots->cell);
    plots_heap(plots, post, packing * load);
    plots->posts.items[post].load += (1 - (double)packing) * load, plots->posts.items[post].loose = 0;
    ledger_add_heat(&world->ledger, churn->unit.enthalpy * matter.volume - matter.enthalpy);
    return true;
}

bool churn_drop_points(Context *ctx, World *world, const Ground *ground) {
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

bool churn_drop_litter(Context *ctx, World *world, const Ground *ground) {
    Litter *litter = &world->churn.litter;
    bool ok = true;
    for (size_t i = 0; ok && i < litter->tufts.count; i++)
        ok = litter->tufts.items[i].volume == 0 ||
             drop(ctx, world, ground, litter->tufts.items[i].position,
                  matter_scaled(world->churn.unit, litter->tufts.items[i].volume), 1);
    for (size_t i = 0; ok && i < litter->crumbs.count; i++)
        ok = drop(ctx, world, ground, litter->crumbs.items[i].position,
                  matter_scaled(world->churn.unit, litter->crumbs.items[i].volume), 1);
    litter_free(litter);
    return ok;
}

// The matter on the site or the cell under a point; NULL for none.
static Matter *store_under(World *world, Vec3 point, float tolerance) {
    uint32_t site = world->coat.loose ? sites_locate(&world->coat.sites, point, tolerance) : NO_INDEX;
    if (site != NO_INDEX)
        return &world->coat.loose[site];
    for (const Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++) {
        const Grid *grid = &field->terrain->grid;
        Affine to_grid = affine_inverse(&field->to_world);
        Vec3 at = affine_point(&to_grid, point);
        int x = cell_of(at.x), y = cell_of(at.y);
        if (field->loose && x >= 0 && y >= 0 && x < grid->width && y < grid->height &&
            !isnan(grid->values[(size_t)y * grid->width + x]))
            return &field->loose[(size_t)y * grid->width + x];
    }
    return NULL;
}

static void scale_snow(Matter *loose, size_t count, double factor) {
    for (size_t i = 0; loose && i < count; i++)
        loose[i] = (Matter){factor * loose[i].water, factor * loose[i].enthalpy, loose[i].mineral, loose[i].solute,
                            factor * loose[i].volume};
}

// The posts were measured on the cover's mesh, so a site may have less than they lost. All the cover makes that good.
static void return_plots(World *world) {
    const Churn *churn = &world->churn;
    const Plots *plots = &churn->plots;
    Matter due = matter_sum(world_snow(world), churn_total(churn));
    for (size_t k = 0; k < plots->posts.count; k++) {
        const Post *post = &plots->posts.items[k];
        double gain = (post->load - ((double)post->rest - post->floor)) * plots->cell * plots->cell;
        Matter *store = gain != 0 ? store_under(world, at_height(post_centre(plots, k), post->floor),
                                                post->rest - post->floor + plots->cell)
                                  : NULL;
        if (store && gain > 0)
            *store = matter_sum(*store, matter_scaled(churn->unit, gain));
        else if (store && store->water > 0)
            scale_snow(store, 1, fmax(1 + gain * churn->unit.water / store->water, 0));
    }
    double there = world_snow(world).water, factor = there > 0 ? fmax(due.water, 0) / there : 0;
    scale_snow(world->coat.loose, world->coat.sites.list.count, factor);
    for (size_t f = 0; f < world->fields.count; f++)
        scale_snow(world->fields.items[f].loose, grid_cells(&world->fields.items[f].terrain->grid), factor);
    if (factor == 0) // no cover is left to make it good
        *(due.water > 0 ? &world->ledger.out.water : &world->ledger.in.water) += fabs(due.water);
    ledger_add_heat(&world->ledger, world_snow(world).enthalpy - due.enthalpy);
}

bool churn_return(Context *ctx, World *world) {
    if (!churn_exists(&world->churn))
        return true;
    if (world->churn.kind != GROUND_SNOW || !(world_snow(world).water > 0)) {
        context_warn(ctx, "the weather does not act on %s",
                     world->churn.kind != GROUND_SNOW ? "the sand or mud of `tracks`"
                                                      : "snow that `snow-sim` left without a cover");
        return true;
    }
    Lying lying = {0};
    bool ok = world_index(ctx, world) && lying_open(ctx, world, world->rays, world->quality, &lying) &&
              churn_drop_points(ctx, world, &lying.ground) && churn_drop_litter(ctx, world, &lying.ground);
    if (ok) {
        return_plots(world);
        churn_free(&world->churn);
        context_note(ctx, "the snow that was moved joins the cover, which is too coarse to keep its tracks and lumps");
    }
    lying_close(&lying);
    return ok;
}
