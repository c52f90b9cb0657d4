// The dusting: a film that carries scattered grains in its alpha, from the bare surface to under the blanket.
#include "meshing/patch.h"
#include "meshing/shells.h"

static const float FAINTEST = 0.06f;  // cover below this is not drawn
static const float THICKEST = 0.005f; // m; grains on a thicker film would seem to float

// Positive on dusted sites, and on the blanket's first sites beside them, so that no gap opens between.
static float dusted(const Layer *layer, size_t i) {
    const Sites *sites = layer->sites;
    if (sites->list.items[i].kind == SITE_BRIDGE || layer_has_thawed(layer, i))
        return -1;
    bool shows = layer->cover[i] < 1;
    FOR_LINKS (sites, l, i)
        shows |= sites->links[l].to != NO_INDEX && layer->cover[sites->links[l].to] < 1 &&
                 !layer_has_thawed(layer, sites->links[l].to);
    return shows ? layer->cover[i] - FAINTEST : -10;
}

static void place_vertices(const Layer *layer, const Patch *patch, const float *gap, const float *lift, Shell *shell) {
    Mesh *mesh = &shell->mesh;
    size_t members = patch->members.count;
    for (size_t m = 0; m < members; m++) {
        uint32_t i = patch->members.items[m];
        const Site *site = &layer->sites->list.items[i];
        // Under the blanket the film is as thin as can be; elsewhere it holds the snow's volume.
        float thickness = layer->cover[i] < 1 ? minf(layer->depth[i], THICKEST) : 0;
        mesh->positions[members + m] = raised(site->position, gap[m] + lift[m]);
        mesh->positions[m] =
            raised(mesh->positions[members + m], maxf(thickness, minf(0.5f * gap[m], 0.05f * layer->typical_depth)));
        mesh->normals[m] = site->normal;
        mesh->normals[members + m] = scale3(site->normal, -1);
        mesh->colours[m] = mesh->colours[members + m] = (Vec4){1, 1, 1, minf(layer->cover[i], 1)};
        shell->tolerance[m] = shell->tolerance[members + m] = 0.6f * gap[m] * site->normal.z;
    }
    for (size_t b = 0; b < patch->borders.count; b++) {
        const Border *border = &patch->borders.items[b];
        size_t m = patch->vertex_of[border->at.site], v = 2 * members + b;
        float alpha = mesh->colours[m].w;
        mesh->positions[v] = raised(border->position, gap[m] + lift[m]);
        mesh->normals[v] = mesh->normals[m];
        mesh->colours[v] = (Vec4){1, 1, 1, border->fades && alpha < 1 ? 0 : alpha};
        shell->tolerance[v] = shell->tolerance[m];
    }
}

static bool build(Context *ctx, Pool *pool, const Layer *layer, Patch *patch, Shell *shell) {
    const Sites *sites = layer->sites;
    float *field = POOL_NEW(pool, float, sites->list.count);
    for (size_t i = 0; field && i < sites->list.count; i++)
        field[i] = dusted(layer, i);
    if (!field || !patch_create(ctx, patch, sites, field))
        return false;
    uint32_t members = (uint32_t)patch->members.count;
    size_t vertices = 2 * (size_t)members + patch->borders.count;
    float *gap = POOL_NEW(pool, float, members), *lift = POOL_NEW(pool, float, members);
    shell->tolerance = NEW(ctx, float, vertices);
    if (pool->failed || !shell->tolerance ||
        !mesh_create(ctx, &shell->mesh, "", vertices, 2 * patch_triangle_count(patch), MESH_NORMALS | MESH_COLOURS))
        return false;
    for (size_t m = 0; m < members; m++) {
        const Site *site = &sites->list.items[patch->members.items[m]];
        gap[m] = (maxf(0.1f * sites->unit,
                       site->kind == SITE_FLAT ? 0 : 0.05f * minf(site_size(sites, site), sites->clearance)) +
                  4 * rays_margin(site->position)) /
                 site->normal.z;
    }
    patch_find_lift(ctx, patch, layer->rays, gap, lift);
    place_vertices(layer, patch, gap, lift, shell);
    shell->mesh.triangle_count = 0;
    patch_triangulate(ctx, patch, (Sheet){0, 2 * members, 1, false}, &shell->mesh);
    patch_triangulate(ctx, patch, (Sheet){members, 2 * members, 1, true}, &shell->mesh);
    return true;
}

bool shell_dusting(Context *ctx, const Layer *layer, Shell *shell) {
    *shell = (Shell){0};
    Pool pool = {ctx};
    Patch patch = {0};
    bool ok = build(ctx, &pool, layer, &patch, shell);
    patch_free(&patch);
    pool_free(&pool);
    return ok && context_running(ctx);
}
