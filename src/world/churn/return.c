// From the churn back to the cover.
#include "world/churn/lying.h"
#include "world/snowfall/snowfall.h"

static const float BLANKET_DEPTH = 0.006f; // from which snow that lands on a bare site hides it, m
enum { EVEN_SITES = 100 };                 // as many as for so many later steps

static Matter matter_of_point(const Churn *churn, const MpmPoint *p) {
    return (Matter){p->mass, (double)p->mass * p->heat, .volume = clod_volume(&churn->clods, p)};
}

typedef struct Store {
    Matter *loose; // NULL for none
    float *cover;
    double area;
} Store;

// The site or the cell at a point of a surface.
static Store store_at(World *world, Vec3 point, float tolerance) {
    Coat *coat = &world->coat;
    uint32_t site = coat->loose ? sites_locate(&coat->sites, point, tolerance) : NO_INDEX;
    if (site != NO_INDEX)
        return (Store){&coat->loose[site], &coat->cover[site], coat->sites.list.items[site].area};
    for (const Field *field = world->fields.items; field < world->fields.items + world->fields.count; field++) {
        const Grid *grid = &field->terrain->grid;
        Affine to_grid = affine_inverse(&field->to_world);
        Vec3 at = affine_point(&to_grid, point);
        int x = cell_of(at.x), y = cell_of(at.y);
        size_t cell = (size_t)y * (size_t)grid->width + (size_t)x;
        if (field->loose && x >= 0 && y >= 0 && x < grid->width && y < grid->height && !isnan(grid->values[cell]))
            return (Store){&field->loose[cell], &field->cover[cell], field->area};
    }
    return (Store){0};
}

static void put(Store store, Matter matter) {
    if (!store.loose)
        return;
    *store.loose = matter_sum(*store.loose, matter);
    *store.cover = maxf(*store.cover, minf((float)(store.loose->volume / store.area) / BLANKET_DEPTH, 2));
}

static void drop(World *world, Vec3 point, Matter matter) {
    float cell = world->churn.plots.cell;
    Vec3 from = raised(point, 0.5f * cell);
    Hit hit;
    if (matter.water > 0 && rays_hit(world->rays, from, vec3(0, 0, -1), INFINITY, &hit))
        put(store_at(world, raised(from, -hit.distance), 2 * cell + world->coat.sites.unit), matter);
}

static void scale_snow(Matter *loose, size_t count, double factor) {
    for (size_t i = 0; loose && i < count; i++)
        loose[i] = (Matter){factor * loose[i].water, factor * loose[i].enthalpy, loose[i].mineral, loose[i].solute,
                            factor * loose[i].volume};
}

static void return_plots(World *world) {
    const Churn *churn = &world->churn;
    const Plots *plots = &churn->plots;
    for (size_t k = 0; k < plots->posts.count; k++) {
        const Post *post = &plots->posts.items[k];
        double gain = (post->load - ((double)post->rest - post->floor)) * plots->cell * plots->cell;
        Store store = gain != 0 ? store_at(world, at_height(post_centre(plots, k), post->floor),
                                           post->rest - post->floor + plots->cell)
                                : (Store){0};
        if (gain > 0)
            put(store, matter_scaled(churn->unit, gain));
        else if (store.loose && store.loose->water > 0)
            scale_snow(store.loose, 1, fmax(1 + gain * churn->unit.water / store.loose->water, 0));
    }
}

// Sites lie where objects stood. New ones take the depth of the old ones in their places.
static bool lay_sites_again(Context *ctx, World *world) {
    Coat *coat = &world->coat,
         old = {coat->sites, NULL, coat->loose, coat->cover, coat->slope, .pack = coat->pack, .liquid = coat->liquid};
    StageOptions stage = {world->quality, NAN, .viewpoint = {NAN, NAN, NAN}, .later_steps = EVEN_SITES};
    coat->sites = (Sites){.bears = coat->bears}, coat->pack = (Snowpack){0};
    coat->loose = coat->liquid = NULL, coat->cover = NULL, coat->slope = NULL;
    for (size_t k = 0; coat->bears && k < world->churn.movers.count; k++)
        coat->bears[world->churn.movers.items[k]] = true;
    coat->typical_depth = coat->typical_depth > 0 ? coat->typical_depth : 6 * world->churn.plots.cell;
    bool ok = snowfall_lay_usual(ctx, world, &stage, world->weather, coat->typical_depth, NAN);
    for (size_t s = 0; ok && old.loose && coat->loose && s < coat->sites.list.count; s++) {
        const Site *site = &coat->sites.list.items[s];
        uint32_t was = sites_locate(&old.sites, site->position, 2 * old.sites.unit);
        if (was != NO_INDEX)
            coat->loose[s] = matter_scaled(old.loose[was], site->area / old.sites.list.items[was].area),
            coat->cover[s] = old.cover[was];
    }
    coat_free(&old);
    return ok;
}

// Posts were measured on the cover's mesh, and some snow finds no site. All the cover makes that good; whatever else
// differs crosses the ledger.
static void balance(World *world, Matter before) {
    double snow = world_snow(world).water,
           factor = snow > 0 ? fmax(1 + (before.water - world_total(world).water) / snow, 0) : 1;
    scale_snow(world->coat.loose, world->coat.sites.list.count, factor);
    for (size_t f = 0; f < world->fields.count; f++)
        scale_snow(world->fields.items[f].loose, grid_cells(&world->fields.items[f].terrain->grid), factor);
    Matter now = world_total(world);
    world->ledger.out =
        matter_sum(world->ledger.out,
                   (Matter){before.water - now.water, 0, before.mineral - now.mineral, before.solute - now.solute});
    ledger_add_heat(&world->ledger, now.enthalpy - before.enthalpy);
}

bool churn_return(Context *ctx, World *world) {
    Churn *churn = &world->churn;
    if (!churn_exists(churn))
        return true;
    if (churn->kind != GROUND_SNOW) {
        context_warn(ctx, "the weather does not act on the sand or mud of `tracks`");
        return true;
    }
    Matter before = world_total(world);
    return_plots(world);
    if (!world_index(ctx, world) || ((churn->movers.count || !world->coat.loose) && !lay_sites_again(ctx, world)))
        return false;
    for (size_t i = 0; i < churn->clods.points.count; i++)
        drop(world, churn->clods.points.items[i].position, matter_of_point(churn, &churn->clods.points.items[i]));
    for (size_t i = 0; i < churn->litter.tufts.count; i++)
        drop(world, churn->litter.tufts.items[i].position,
             matter_scaled(churn->unit, churn->litter.tufts.items[i].volume));
    for (size_t i = 0; i < churn->litter.crumbs.count; i++)
        drop(world, churn->litter.crumbs.items[i].position,
             matter_scaled(churn->unit, churn->litter.crumbs.items[i].volume));
    churn_free(churn);
    balance(world, before);
    context_note(ctx, "the snow that was moved becomes a cover, which is too coarse to keep its tracks and lumps");
    return true;
}
