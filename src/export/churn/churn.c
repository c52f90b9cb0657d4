// What is off the ground: as particles, as meshes for files, and as the renderer draws it.
#include "export/churn/parts.h"
#include "export/plume.h"
#include "meshing/simplify.h"

static const size_t MOST_SOLIDS[] = {4000, 12000, 40000}, MOST_SPECKS[] = {150000, 600000, 2500000}; // by quality

bool churn_add_particles(Context *ctx, World *world) {
    const Churn *churn = &world->churn;
    const MpmPoints *points = &churn->clods.points;
    Scene *scene = &world->model.scene;
    if (!churn_exists(churn))
        return true;
    Swarm swarm = {.material = scene_add_material(ctx, scene, "sastrugi_particles", churn_plain_material(churn)),
                   .is_added = true};
    if (swarm.material == NO_INDEX || !swarm_resize(ctx, &swarm, points->count + churn->litter.crumbs.count) ||
        !ARRAY_PUSH(ctx, &scene->swarms, swarm)) {
        swarm_free(&swarm);
        return false;
    }
    for (size_t i = 0; i < swarm.count; i++) {
        const MpmPoint *p = i < points->count ? &points->items[i] : NULL;
        Crumb crumb = p ? (Crumb){clod_volume(&churn->clods, p), p->position, p->velocity, p->id}
                        : churn->litter.crumbs.items[i - points->count];
        swarm.spheres[i] =
            (Vec4){crumb.position.x, crumb.position.y, crumb.position.z, (float)cbrt(crumb.volume * 0.75 / PI)};
        swarm.velocities[i] = crumb.velocity, swarm.ids[i] = crumb.id;
        swarm.masses[i] = p ? p->mass : crumb.volume * (churn->unit.water + churn->unit.mineral);
    }
    return true;
}

static bool simplify(Context *ctx, Lumps *lumps, size_t most_triangles) {
    Mesh *mesh = &lumps->surface.mesh;
    float *tolerance = NEW(ctx, float, mesh->vertex_count);
    for (size_t v = 0; tolerance && v < mesh->vertex_count; v++)
        tolerance[v] = lumps->field.spacing * (bulk_on_wall(&lumps->surface, v) ? 0.5f * BULK_WALL_GAP : 0.04f);
    bool ok = tolerance && (!mesh->triangle_count || mesh_simplify(ctx, mesh, tolerance, most_triangles));
    free(tolerance);
    return ok;
}

// Of a budget, crumbs get a quarter.
bool churn_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added) {
    if (!churn_exists(&world->churn))
        return true;
    size_t room = most_triangles / 4 / SPECK_TRIANGLES;
    Lumps lumps;
    Specks crumbs = {0};
    Mesh solids = {0};
    bool ok = lumps_build(ctx, world, &lumps) &&
              crumbs_list(ctx, &world->churn, &lumps, room < MOST_SOLIDS[quality] ? room : MOST_SOLIDS[quality],
                          &crumbs, NULL) &&
              simplify(ctx, &lumps, most_triangles - SPECK_TRIANGLES * crumbs.count) &&
              churn_add_object(ctx, world, &lumps.surface.mesh, world->churn.plots.list.count ? "_lumps" : "", added) &&
              specks_mesh(ctx, &crumbs, "", 0, &solids) && churn_add_object(ctx, world, &solids, "_crumbs", added);
    mesh_free(&solids);
    ARRAY_FREE(&crumbs);
    lumps_free(&lumps);
    return ok;
}

bool churn_add_drawing(Context *ctx, World *world, Quality quality) {
    const Churn *churn = &world->churn;
    Scene *scene = &world->model.scene;
    if (!churn_exists(churn))
        return true;
    Lumps lumps;
    Specks coarse = {0}, fine = {0};
    size_t first = scene->swarms.count;
    uint32_t material = scene_add_material(ctx, scene, "sastrugi_crumbs", churn_plain_material(churn));
    bool ok = lumps_build(ctx, world, &lumps) && material != NO_INDEX &&
              crumbs_list(ctx, churn, &lumps, MOST_SPECKS[quality], &coarse, &fine) &&
              specks_add_swarms(ctx, scene, &coarse, material, SPECK_LOBES) &&
              specks_add_swarms(ctx, scene, &fine, material, 1) &&
              churn_add_object(ctx, world, &lumps.surface.mesh, "_lumps", NULL) &&
              plume_add_volume(ctx, scene, &churn->clods.mist, world->clock.elapsed);
    for (size_t s = first; s < scene->swarms.count; s++)
        scene->swarms.items[s].is_powder = churn->kind == GROUND_SNOW;
    ARRAY_FREE(&coarse);
    ARRAY_FREE(&fine);
    lumps_free(&lumps);
    return ok;
}
