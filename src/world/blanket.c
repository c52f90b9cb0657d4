// From the coat to the layer that its shells are made of.
#include "world/blanket.h"

// The error allowed in simplifying, in level-0 cells.
static const float tolerances[] = {[QUALITY_DRAFT] = 0.4f, [QUALITY_NORMAL] = 0.28f, [QUALITY_FINAL] = 0.2f};

static bool make_shells(Context *ctx, const World *world, const Rays *rays, Quality quality, Shell *blanket,
                        Shell *dusting) {
    const Coat *coat = &world->coat;
    size_t count = coat->sites.list.count;
    float *depth = NEW(ctx, float, 3 * count);
    if (!depth)
        return false;
    float *cover = depth + count, *thawed = cover + count;
    for (size_t i = 0; i < count; i++)
        depth[i] = coat_depth(coat, i), cover[i] = coat->cover[i], thawed[i] = snowpack_thawed(&coat->pack, i);
    Layer layer = {
        &coat->sites, rays, depth, cover, coat->slope, coat->typical_depth, tolerances[quality] * coat->sites.unit,
        thawed};
    bool ok = (!coat->pack.blocks || layer_round_thawed(ctx, &layer, depth, cover)) &&
              shell_blanket(ctx, &layer, blanket) &&
              (!dusting || (context_progress(ctx, "meshing", 0.3) && shell_dusting(ctx, &layer, dusting)));
    free(depth);
    return ok;
}

bool world_blanket(Context *ctx, const World *world, Quality quality, Shell *blanket, Shell *dusting) {
    if (!world->churn.movers.count)
        return make_shells(ctx, world, world->rays, quality, blanket, dusting);
    Scene still;
    Rays *rays =
        scene_view_without(ctx, &world->model.scene, &world->churn.movers, &still) ? rays_build(ctx, &still) : NULL;
    bool ok = rays && make_shells(ctx, world, rays, quality, blanket, dusting);
    rays_free(rays);
    scene_free_view(&still);
    return ok;
}
