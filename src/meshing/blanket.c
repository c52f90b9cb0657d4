// The blanket: a top sheet, a bottom sheet, and rings of vertices that join them round each edge.
#include "meshing/blanket.h"
#include "compute/parallel.h"
#include "meshing/fair.h"

static Vec3 mean_normal(const Layer *layer, uint32_t site) {
    return unit3(at_height(scale2(layer->slope[site], -1), 1));
}

// Where a point goes, per metre of its height in the blanket. Columns lean toward the ground's
// normal, so that the lower edge on a slope is as thick as the rest rather than a thin wedge. On a
// plane that is a shear, which keeps the volume; on a dome the columns shorten as they fan out.
static Vec3 lean_of(const Layer *layer, uint32_t i) {
    const float leaning = 0.8f;
    const Sites *sites = layer->sites;
    const Site *site = &sites->list.items[i];
    Vec3 normal = mean_normal(layer, i);
    float fanning = 0;
    FOR_LINKS (sites, l, i) {
        const Link *link = &sites->links[l];
        if (link->to == NO_INDEX)
            continue;
        float apart = (site_size(sites, site) + site_size(sites, &sites->list.items[link->to])) / 2;
        fanning += (link->end - link->start) *
                   dot2(side_normal((int)link->start), plan(sub3(mean_normal(layer, link->to), normal))) / (2 * apart);
    }
    float swelling = 1 + 0.5f * leaning * layer->depth[i] * normal.z * fanning;
    Vec3 column = lerp3(vec3(0, 0, 1), scale3(normal, normal.z), leaning);
    return sub3(scale3(column, 1 / clampf(swelling, 0.9f, 1.3f)), vec3(0, 0, 1));
}

// The thickness of the solid under a site, in which the hidden bottom sheet may stray; 0 for a mere sheet.
static float solid_below(const Layer *layer, const Site *site, float most) {
    Hit hit;
    Vec3 start = raised(site->position, -8 * rays_margin(site->position) / site->normal.z);
    return rays_hit(layer->rays, start, vec3(0, 0, -1), 4 * most, &hit) && hit.at.instance == site->anchor.instance
               ? minf(hit.distance, most) * site->normal.z
               : 0;
}

static void place_sheets(Context *ctx, Blanket *blanket) {
    const Layer *layer = blanket->layer;
    Shell *shell = blanket->shell;
    PARALLEL_FOR(ctx, 1024)
    for (size_t m = 0; m < blanket->patch.members.count; m++) {
        const Site *site = &layer->sites->list.items[blanket->patch.members.items[m]];
        float depth = blanket->height[m], thickness = depth * site->normal.z;
        // The bottom stays above thin sheets, so that it never shows through them.
        float gap = 0.008f * depth;
        Vec3 base = raised(site->position, blanket->lift[m] + gap);
        Vec3 *top = &shell->mesh.positions[m], upright = raised(base, depth);
        blanket->lean[m] = lean_of(layer, blanket->patch.members.items[m]);
        *top = along3(upright, blanket->lean[m], depth);
        if (length3(blanket->lean[m]) > 0.01f)
            stops_short(layer->rays, upright, *top, top);
        shell->mesh.positions[blanket->first_bottom + m] = base;
        shell->tolerance[m] = minf(layer->tolerance, 0.16f * thickness);
        float stray = site->kind == SITE_FLAT ? 0 : 0.25f * solid_below(layer, site, depth);
        shell->tolerance[blanket->first_bottom + m] = maxf(shell->tolerance[m], stray);
    }
}

// Rounds off what is left of the lattice on the visible side, without shrinking it (Taubin 1995).
static bool fair(Context *ctx, Blanket *blanket, size_t visible_triangles) {
    const Patch *patch = &blanket->patch;
    Mesh *mesh = &blanket->shell->mesh;
    float *freedom = NEW(ctx, float, mesh->vertex_count);
    if (!freedom)
        return false;
    for (size_t m = 0; m < patch->members.count; m++)
        freedom[m] = 0.12f * blanket->height[m];
    for (size_t b = 0; b < patch->borders.count; b++) {
        const Border *border = &patch->borders.items[b];
        size_t member = patch->vertex_of[border->at.site];
        // Snow against a wall stays on it.
        bool capped = blanket->cap[b] != NO_INDEX;
        for (size_t k = capped ? RING_LOW : RING_LIP; k < RINGS && (capped || border->kind != RIM_BLOCKED); k++)
            freedom[blanket->first_ring + b * RINGS + k] = 0.12f * blanket->height[member];
    }
    bool ok = mesh_fair(ctx, mesh, visible_triangles, freedom);
    free(freedom);
    return ok;
}

// Returns how many triangles come before the bottom sheet's.
static size_t triangulate(Context *ctx, Blanket *blanket) {
    const Patch *patch = &blanket->patch;
    Mesh *mesh = &blanket->shell->mesh;
    mesh->triangle_count = 0;
    patch_triangulate(ctx, patch, (Sheet){0, blanket->first_ring + RING_HIGH, RINGS, false}, mesh);

    for (uint32_t b = 0; b < patch->borders.count; b++) {
        uint32_t here = blanket->first_ring + b * RINGS,
                 next = blanket->first_ring + patch->borders.items[b].after * RINGS;
        if (blanket->cap[b] != NO_INDEX)
            mesh_push_triangle(mesh, next + RING_HIGH, here + RING_HIGH,
                               blanket->first_ring + blanket->cap[b] * RINGS + RING_LOW, false);
        for (uint32_t k = 0; k + 1 < RINGS && blanket->cap[b] == NO_INDEX; k++) {
            mesh_push_triangle(mesh, here + k, next + k, next + k + 1, false);
            mesh_push_triangle(mesh, here + k, next + k + 1, here + k + 1, false);
        }
    }
    size_t visible = mesh->triangle_count;
    for (uint32_t b = 0; b < patch->borders.count; b++)
        if (blanket->cap[b] != NO_INDEX)
            mesh_push_triangle(mesh, blanket->first_ring + b * RINGS,
                               blanket->first_ring + patch->borders.items[b].after * RINGS,
                               blanket->first_ring + blanket->cap[b] * RINGS + RING_LIP, false);
    patch_triangulate(ctx, patch, (Sheet){blanket->first_bottom, blanket->first_ring + RING_FOOT, RINGS, true}, mesh);
    return visible;
}

// Where the blanket thins into a dusting, its last sites sink so that it ends without a step.
static float taper(const Layer *layer, uint32_t site) {
    const Sites *sites = layer->sites;
    float least = 1;
    if (layer_has_thawed(layer, site))
        return 1;
    FOR_LINKS (sites, l, site)
        if (sites->links[l].to != NO_INDEX && layer->cover[sites->links[l].to] < 1)
            least = minf(least, (layer->cover[site] - 1) / (layer->cover[site] - layer->cover[sites->links[l].to]));
    return lerpf(0.55f, 1, least);
}

// Snow swallows a rail above it, but stops at a ceiling.
static float height_at(const Layer *layer, uint32_t i) {
    const Site *site = &layer->sites->list.items[i];
    float height = layer->depth[i] * taper(layer, i);
    if (height < 0.95f * site->headroom)
        return height;
    int covered = 0;
    for (int side = 0; side < 4; side++) {
        Vec3 way = at_height(scale2(side_normal(side), 0.7f), 1);
        covered += rays_blocked(layer->rays, raised(site->position, 0.1f * site->headroom), way, 1.5f * site->headroom);
    }
    return covered >= 3 ? 0.95f * site->headroom : height;
}

static bool build(Context *ctx, Pool *pool, Blanket *blanket) {
    const Layer *layer = blanket->layer;
    const Sites *sites = layer->sites;
    float *field = POOL_NEW(pool, float, sites->list.count),
          thinnest = minf(0.1f * sites->unit, 0.01f * layer->typical_depth);
    for (size_t i = 0; field && i < sites->list.count; i++)
        field[i] =
            layer->depth[i] > thinnest + 4 * rays_margin(sites->list.items[i].position) ? layer->cover[i] - 1 : -1;
    if (!field || !patch_create(ctx, &blanket->patch, sites, field))
        return false;
    size_t members = blanket->patch.members.count, borders = blanket->patch.borders.count,
           vertices = 2 * members + RINGS * borders;
    blanket->first_bottom = (uint32_t)members;
    blanket->first_ring = (uint32_t)(2 * members);
    blanket->height = POOL_NEW(pool, float, members);
    blanket->lift = POOL_NEW(pool, float, members);
    blanket->lean = POOL_NEW(pool, Vec3, members);
    blanket->cap = POOL_NEW(pool, uint32_t, borders);
    blanket->shell->tolerance = NEW(ctx, float, vertices);
    size_t triangles = 2 * patch_triangle_count(&blanket->patch) + 2 * (size_t)(RINGS - 1) * borders;
    if (pool->failed || !blanket->shell->tolerance ||
        !mesh_create(ctx, &blanket->shell->mesh, "", vertices, triangles, 0))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t m = 0; m < members; m++)
        blanket->height[m] = height_at(layer, blanket->patch.members.items[m]);
    patch_find_lift(ctx, &blanket->patch, layer->rays, blanket->height, blanket->lift);
    place_sheets(ctx, blanket);
    if (!blanket_place_edges(ctx, blanket) || !fair(ctx, blanket, triangulate(ctx, blanket)) ||
        !mesh_compute_normals(ctx, &blanket->shell->mesh))
        return false;
    blanket_flatten_edge_normals(blanket);
    return true;
}

bool shell_blanket(Context *ctx, const Layer *layer, Shell *shell) {
    *shell = (Shell){0};
    Pool pool = {ctx};
    Blanket blanket = {layer, .shell = shell};
    bool ok = build(ctx, &pool, &blanket);
    patch_free(&blanket.patch);
    pool_free(&pool);
    return ok && context_running(ctx);
}

void shell_free(Shell *shell) {
    mesh_free(&shell->mesh);
    free(shell->tolerance);
    shell->tolerance = NULL;
}
