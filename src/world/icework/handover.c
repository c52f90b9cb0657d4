// Matter that passes between the icework and the world's other stores.
#include "world/icework/icework.h"

bool world_has_had_snow(const World *world) {
    bool has_store = world->coat.loose != NULL;
    for (size_t f = 0; f < world->fields.count; f++)
        has_store |= world->fields.items[f].loose != NULL;
    return has_store && !world_has_drifted_sand(world);
}

bool world_has_lying_ice(const World *world) {
    const Coat *coat = &world->coat;
    bool lies = world_has_had_snow(world) || coat->icicles.list.count || frost_exists(&world->frost);
    for (size_t s = 0; !lies && coat->runoff.wettings && s < coat->skin.surfels.list.count; s++)
        lies = coat->runoff.wettings[s].ice > 0;
    return lies;
}

// The snowpack takes what lies under it for ground, which may be warm.
static void chill_bed(World *world, size_t site) {
    PackBlock *block = &world->coat.pack.blocks[site / PACK_LANES];
    for (int layer = 0; layer < BED_LAYERS; layer++) {
        double *heat = &block->bed_heat[layer][site % PACK_LANES], warmth = fmax(*heat, 0);
        *heat -= warmth;
        ledger_add_heat(&world->ledger, -warmth * block->area[site % PACK_LANES]);
    }
}

static bool gather_snow(Context *ctx, World *world, const bool *icy, Burdens *loads) {
    Coat *coat = &world->coat;
    for (size_t i = 0; coat->loose && i < coat->sites.list.count; i++) {
        const Site *site = &coat->sites.list.items[i];
        if (icy[site->anchor.instance] && coat->pack.landings) // or more would come to lie where the ice was
            coat->pack.landings[i].share = 0;
        if (icy[site->anchor.instance] && coat->pack.blocks)
            chill_bed(world, i);
        if (!icy[site->anchor.instance] || !(coat->loose[i].water > 0) || world_site_is_cap(world, i))
            continue;
        Matter snow = coat->loose[i];
        if (!ARRAY_PUSH(ctx, loads, (Burden){site->position, site->area, snow}))
            return false;
        coat->loose[i] = (Matter){0}, coat->cover[i] = 0;
        world->ledger.out = matter_sum(world->ledger.out, (Matter){.mineral = snow.mineral, .solute = snow.solute});
    }
    return true;
}

static bool gather_wettings(Context *ctx, World *world, const bool *icy, Burdens *loads) {
    Coat *coat = &world->coat;
    for (size_t s = 0; coat->runoff.wettings && s < coat->skin.surfels.list.count; s++) {
        const Surfel *surfel = &coat->skin.surfels.list.items[s];
        Wetting *w = &coat->runoff.wettings[s];
        if (!icy[surfel->instance])
            continue;
        if (w->ice > 0 &&
            !ARRAY_PUSH(ctx, loads,
                        (Burden){surfel->position, surfel->area, {w->ice, w->ice_heat, .volume = w->ice_volume}}))
            return false;
        world->icework->film.water += w->water + w->absorbed;
        world->icework->film.enthalpy += w->heat + (w->ice > 0 ? 0 : w->ice_heat);
        *w = (Wetting){0};
    }
    return true;
}

// A patch without an area gains no more.
static bool gather_frost(Context *ctx, World *world, const bool *icy, Burdens *loads) {
    float reach = 1e-3f * largest3(box_size(world->subject)) + 0.5f * world->icework->grid.spacing;
    for (FrostSheet *sheet = world->frost.sheets; sheet < world->frost.sheets + FROST_KINDS; sheet++)
        for (size_t p = 0; p < sheet->patches.count; p++) {
            FrostPatch *patch = &sheet->patches.items[p];
            Lookout at = patch->lookout;
            Hit hit;
            if (!(patch->area > 0) ||
                !rays_hit(world->rays, along3(at.position, at.normal, reach), scale3(at.normal, -1), 2 * reach, &hit) ||
                !icy[hit.at.instance])
                continue;
            Matter frost = {patch->water, patch->enthalpy, .volume = patch->water / FROST_DENSITY};
            if (frost.water > 0 && !ARRAY_PUSH(ctx, loads, (Burden){at.position, patch->area, frost}))
                return false;
            patch->water = patch->enthalpy = patch->area = 0;
        }
    return true;
}

bool world_gather_loads(Context *ctx, World *world, const bool *icy, Burdens *loads) {
    return world_index(ctx, world) && gather_snow(ctx, world, icy, loads) && gather_wettings(ctx, world, icy, loads) &&
           gather_frost(ctx, world, icy, loads);
}

static uint32_t surfel_under(const World *world, const Rays *rays, Vec3 point) {
    Hit hit;
    if (!world->coat.runoff.wettings || !rays_hit(rays, point, vec3(0, 0, -1), INFINITY, &hit))
        return NO_INDEX;
    Spot spot = {raised(point, -hit.distance), scale3(hit.normal, hit.normal.z < 0 ? -1 : 1), hit.at.instance};
    return surfels_find(&world->coat.skin.surfels, &(SurfelCursor){0}, spot);
}

bool world_pour(World *world, const Rays *rays, Vec3 point, Matter water) {
    uint32_t surfel = surfel_under(world, rays, point);
    if (surfel != NO_INDEX)
        runoff_put(&world->coat.runoff, &world->coat.skin, surfel, water, 0);
    return surfel != NO_INDEX;
}

// Its cells share the water by their depths, and the ice by their lids. What finds no surfel has run off.
static void release_cells(World *world, const Rays *scenery, double depths, double lids) {
    Puddle *puddle = &world->icework->puddle;
    Wetting held = puddle->held, *left = &puddle->held;
    for (size_t c = 0; c < voxels_count(&puddle->grid); c++) {
        double wet = depths > 0 ? puddle->depth[c] / depths : 0, icy = lids > 0 ? puddle->frozen[c] / lids : 0;
        Vec3 top = voxels_to_world(&puddle->grid, voxels_place(&puddle->grid, c));
        top.z = wet + icy > 0 ? puddle_bed(world->icework, scenery, c) + SHALLOWEST_BATH / 2 : -INFINITY;
        uint32_t surfel = isfinite(top.z) ? surfel_under(world, scenery, top) : NO_INDEX;
        puddle->depth[c] = puddle->frozen[c] = 0;
        for (int sign = 1; surfel != NO_INDEX && sign >= -1; sign -= 2) {
            Wetting *w = sign > 0 ? &world->coat.runoff.wettings[surfel] : left;
            w->water += sign * wet * held.water, w->heat += sign * wet * held.heat, w->ice += sign * icy * held.ice;
            w->ice_heat += sign * icy * held.ice_heat, w->ice_volume += sign * icy * held.ice_volume;
        }
    }
    world->ledger.out = matter_sum(world->ledger.out, runoff_total(&(Runoff){.wettings = left}, 1));
    *left = (Wetting){0};
    free(puddle->trickles), puddle->trickles = NULL;
}

bool world_release_puddle(Context *ctx, World *world) {
    const Icework *ice = world->icework;
    if (!ice || !icework_has_puddle(ice) || !world->coat.runoff.wettings)
        return true;
    double depths = 0, lids = 0;
    for (size_t c = 0; c < voxels_count(&ice->puddle.grid); c++)
        depths += ice->puddle.depth[c], lids += ice->puddle.frozen[c];
    Scene scenery = {0};
    Rays *rays =
        scene_view_without(ctx, &world->model.scene, &ice->consumed, &scenery) ? rays_build(ctx, &scenery) : NULL;
    if (rays)
        release_cells(world, rays, depths, lids);
    rays_free(rays);
    scene_free_view(&scenery);
    return context_running(ctx);
}
