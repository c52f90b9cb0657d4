// The coat's storage.
#include "world/coat.h"

Matter coat_total(const Coat *coat) {
    Matter total = {0};
    for (size_t i = 0; coat->loose && i < coat->sites.list.count; i++)
        total = matter_sum(total, coat->loose[i]);
    return total;
}

Matter coat_total_of_all(const Coat *coat) {
    Matter total = matter_sum(coat_total(coat), snowpack_total(&coat->pack));
    for (size_t i = 0; coat->liquid && i < coat->sites.list.count; i++)
        total = matter_sum(total, coat->liquid[i]);
    total = matter_sum(total, matter_of_cargo(skin_total(&coat->skin)));
    total = matter_sum(total, runoff_total(&coat->runoff, coat->skin.surfels.list.count));
    return matter_sum(matter_sum(total, coat->plaster.matter), icicles_total(&coat->icicles));
}

void coat_expect_memory(Context *ctx, const Coat *coat, const Scene *scene) {
    const double per_leafy_site = 720, per_surfel = 330; // peak use, measured, from reading to writing
    double bytes = 0;
    for (const Site *site = coat->sites.list.items; site < coat->sites.list.items + coat->sites.list.count; site++)
        bytes += site->anchor.instance < scene->instances.count &&
                         scene_material_of(scene, site->anchor.instance)->alpha_mode != ALPHA_OPAQUE
                     ? per_leafy_site
                     : SITE_BYTES;
    context_expect(ctx, FOR_SITES, bytes);
    context_expect(ctx, FOR_SURFELS, per_surfel * (double)coat->skin.surfels.list.count);
}

void coat_free(Coat *coat) {
    sites_free(&coat->sites);
    skin_free(&coat->skin);
    runoff_free(&coat->runoff);
    icicles_free(&coat->icicles);
    snowpack_free(&coat->pack);
    mesh_free(&coat->plaster.mesh);
    free(coat->carving.swerves);
    free(coat->liquid);
    free(coat->bears);
    free(coat->loose);
    free(coat->cover);
    free(coat->slope);
    *coat = (Coat){0};
}
