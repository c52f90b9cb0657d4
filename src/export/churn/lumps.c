// The surface of the points and the tufts. It is hardly smoothed, since broken snow is rough.
#include "base/random.h"
#include "base/text.h"
#include "compute/parallel.h"
#include "export/churn/parts.h"

static const float ROUGHNESS = 0.9f; // by which the volumes of broken points differ
static const float CRUMBLED = 0.3f;  // the share of loose snow that is left to the crumbs, so that cracks show
static const float SMEARED = 0.7f;   // slush does not crack, and gains this share in its place

static bool list_points(Context *ctx, const Clods *clods, float wetness, Bulk *bulk) {
    if (!ARRAY_RESERVE(ctx, &bulk->particles, clods->points.count))
        return false;
    for (const MpmPoint *p = clods->points.items; p < clods->points.items + clods->points.count; p++) {
        float rough = p->flags & CLOD_INTACT
                          ? 0
                          : smoothstep(0.01f, 0.08f, fabsf(p->memory)) + (p->flags & CLOD_GIVEN ? 0.5f : 0);
        float volume = clod_volume(clods, p) * (1 + lerpf(-CRUMBLED, SMEARED, wetness) * clod_looseness(p)) *
                       (1 + ROUGHNESS * minf(rough, 1) * (2 * random_unit(11, p->id) - 1));
        bulk->particles.items[bulk->particles.count++] = (Vec4){p->position.x, p->position.y, p->position.z, volume};
    }
    return true;
}

// What has gathered stands upright, and what clings stands out from its surface.
static bool list_tufts(Context *ctx, const Litter *litter, Bulk *bulk) {
    for (const Tuft *t = litter->tufts.items; t < litter->tufts.items + litter->tufts.count; t++) {
        Vec3 way = t->normal.z > 0.5f ? vec3(0, 0, 1 / t->normal.z) : t->normal;
        float depth = (float)(t->volume / t->area), layers = minf(ceilf(depth / bulk->spacing), 1000);
        for (int k = 0; k < (int)layers; k++) {
            Vec3 at = along3(t->position, way, maxf(depth * ((float)k + 0.5f) / layers, 0.05f * bulk->spacing));
            if (!ARRAY_PUSH(ctx, &bulk->particles, (Vec4){at.x, at.y, at.z, (float)t->volume / layers}))
                return false;
        }
    }
    return true;
}

// The rounded border of the points stays under the cover.
static void tuck_in(Context *ctx, const Plots *plots, Mesh *mesh) {
    PARALLEL_FOR(ctx, 1024)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        uint32_t post =
            mesh->normals[v].z > 0.3f ? plots_post_at(plots, mesh->positions[v], 0.3f * plots->cell) : NO_INDEX;
        if (post != NO_INDEX && mesh->positions[v].z > plots->posts.items[post].rest - plots->cell)
            mesh->positions[v].z -= 0.3f * plots->cell * square(maxf(1 - sown_within(plots, post) / 5.5f, 0));
    }
}

// The cover's own meshes are no walls, since the lumps run into them.
static Rays *build_walls(Context *ctx, const Scene *whole, Scene *bare) {
    Indices added = {0};
    for (uint32_t i = 0; i < whole->instances.count; i++) {
        const Instance *item = &whole->instances.items[i];
        if (item->input == NO_INDEX && text_starts_with(item->name, "sastrugi_") &&
            !text_starts_with(item->name, "sastrugi_ground"))
            (void)ARRAY_PUSH(ctx, &added, i);
    }
    bool ok = scene_view_without(ctx, whole, &added, bare);
    ARRAY_FREE(&added);
    return ok ? rays_build(ctx, bare) : NULL;
}

bool lumps_build(Context *ctx, const World *world, Lumps *lumps) {
    const Churn *churn = &world->churn;
    Scene bare;
    Rays *walls = build_walls(ctx, &world->model.scene, &bare);
    const Litter *litter = &churn->litter;
    Bulk bulk = {.walls = walls,
                 .spacing = litter->tufts.count ? sqrtf(litter->tufts.items[0].area) : churn->plots.cell,
                 .liquid_rounds = litter->tufts.count ? 3 : 1};
    *lumps = (Lumps){0};
    bool ok = walls && list_points(ctx, &churn->clods, churn->wetness, &bulk) && list_tufts(ctx, litter, &bulk) &&
              bulk_field_build(ctx, &bulk, &lumps->field) && bulk_march(ctx, &lumps->field, walls, &lumps->surface) &&
              bulk_shade(ctx, &lumps->field, &lumps->surface);
    if (ok && churn->clods.points.count)
        tuck_in(ctx, &churn->plots, &lumps->surface.mesh);
    ARRAY_FREE(&bulk.particles);
    rays_free(walls);
    scene_free_view(&bare);
    return ok;
}

void lumps_free(Lumps *lumps) {
    bulk_field_free(&lumps->field);
    bulk_surface_free(&lumps->surface);
}
