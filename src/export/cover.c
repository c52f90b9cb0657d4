// Interpolating the sites' cover.
//
// Every corner of the lattice gets one value from the linked sites round it, and a cell is a fan from its centre to
// those corners. Neighbours of any sizes therefore agree along their border, and nothing crosses a wall or a drop.
#include "export/cover.h"

#include "compute/parallel.h"
#include "world/icework/icework.h"

static const float FAINTEST = 0.02f; // a triangle with no more than this anywhere is bare

static void fill_corners(const Coat *coat, uint32_t site, uint32_t link, float *corners) {
    const Sites *sites = &coat->sites;
    Face face;
    if (!sites_face(sites, sites->links, site, link, &face))
        return;
    float sum = 0, weights = 0;
    for (int k = 0; k < face.count; k++) {
        float weight = 1 / site_size(sites, &sites->list.items[face.sites[k]]);
        sum += weight * saturate(coat->cover[face.sites[k]]);
        weights += weight;
    }
    for (int k = 0; k < face.count; k++) {
        corners[link] = sum / weights;
        if (sites->links[link].to != NO_INDEX)
            link = link_before(sites, sites->links[link].to, sites->links[link].twin);
    }
}

// Drawing a centre toward its border keeps single cells from showing as spots.
static float centre_value(const Coat *coat, size_t site, const float *corners) {
    const Sites *sites = &coat->sites;
    float border = 0;
    FOR_LINKS (sites, l, site)
        border += (sites->links[l].end - sites->links[l].start) *
                  (corners[l] + corners[link_before(sites, (uint32_t)site, l)]) / 8;
    return lerpf(saturate(coat->cover[site]), border, 0.6f);
}

static float interpolate(const Cover *cover, uint32_t index, Vec2 point) {
    const Sites *sites = &cover->world->coat.sites;
    const Site *site = &sites->list.items[index];
    Vec2 offset = scale2(sub2(point, cell_centre(sites, site->cell)), 2 / site_size(sites, site));
    offset = vec2(clampf(offset.x, -1, 1), clampf(offset.y, -1, 1));
    float outward = maxf(maxf(fabsf(offset.x), fabsf(offset.y)), 1e-6f);
    int side = fabsf(offset.x) > fabsf(offset.y) ? (offset.x > 0 ? 0 : 2) : (offset.y > 0 ? 1 : 3);
    float along = (float)side + 0.5f + 0.5f * cross2(side_normal(side), offset) / outward;
    uint32_t l = sites->first_link[index];
    while (l + 1 < sites->first_link[index + 1] && sites->links[l].end < along)
        l++;
    const Link *link = &sites->links[l];
    float border = lerpf(cover->corners[link_before(sites, index, l)], cover->corners[l],
                         saturate((along - link->start) / (link->end - link->start)));
    return lerpf(cover->centres[index], border, outward);
}

// Winding says nothing, so an underside is known by what lies above it.
static uint32_t find_site(const World *world, Vec3 point) {
    const Sites *sites = &world->coat.sites;
    float margin = rays_margin(point);
    uint32_t near = sites_locate(sites, point, 2 * sites->step_height + 4 * sites->unit);
    const Site *site = near == NO_INDEX ? NULL : &sites->list.items[near];
    if (site && site->kind == SITE_FLAT && fabsf(site_height_at(site, plan(point)) - point.z) < 2 * margin)
        return near;
    Hit above;
    bool sheltered = rays_hit(world->rays, raised(point, 2 * margin), vec3(0, 0, 1), INFINITY, &above);
    if (sheltered && above.distance < sites->clearance)
        return NO_INDEX;
    return site && !sheltered ? near : sites_nearest_visible(sites, world->rays, point);
}

Probe cover_probe(const Cover *cover, size_t instance, size_t triangle) {
    const Scene *scene = &cover->world->model.scene;
    const Mesh *mesh = scene_mesh_of(scene, instance);
    Probe probe;
    scene_triangle(scene, instance, triangle, probe.corners);
    const Vec3 *c = probe.corners;
    Vec3 face = unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
    float steepest = cover->world->coat.sites.steepest;
    probe.hold = cover->world->coat.bears[instance] ? smoothstep(0.5f * steepest, steepest, fabsf(face.z)) : 0;
    for (int k = 0; k < 3; k++) {
        Vec3 normal = mesh->normals && probe.hold > 0 ? affine_normal(&scene->instances.items[instance].transform,
                                                                      mesh->normals[mesh->triangles[triangle][k]])
                                                      : face;
        // A normal far from its face's was smoothed over a sharp edge.
        float agreement = dot3(normal, face);
        probe.upness[k] = fabsf(agreement) < 0.8f ? fabsf(face.z) : agreement * face.z < 0 ? -normal.z : normal.z;
    }
    return probe;
}

float cover_sample(const Cover *cover, const Probe *probe, Vec2 at) {
    float steepest = cover->world->coat.sites.steepest;
    float upness = (1 - at.x - at.y) * probe->upness[0] + at.x * probe->upness[1] + at.y * probe->upness[2];
    float hold = probe->hold * smoothstep(steepest, steepest + 0.2f, upness);
    if (!(hold > 0))
        return 0;
    Vec3 point = probe_point(probe, at);
    uint32_t site = find_site(cover->world, point);
    return site == NO_INDEX ? 0 : hold * saturate(interpolate(cover, site, plan(point)));
}

// Samples a triangle on a grid. Its cover is left negative when it is bare, unless a site has shown otherwise.
static void survey(const Cover *cover, Facet *facet) {
    Probe probe = cover_probe(cover, facet->instance, facet->triangle);
    Box box = box_with(box_with(box_with(box_empty(), probe.corners[0]), probe.corners[1]), probe.corners[2]);
    int rows = (int)clampf(ceilf(largest3(box_size(box)) / (2 * cover->world->coat.sites.unit)), 1, 8);
    float sum = 0, most = facet->cover, count = 0;
    for (int i = 0; i < rows; i++)
        for (int j = 0; i + j < rows; j++) {
            float value =
                cover_sample(cover, &probe, scale2(vec2((float)i + 0.33f, (float)j + 0.33f), 1 / (float)rows));
            sum += value;
            most = maxf(most, value);
            count++;
        }
    facet->cover = most > FAINTEST ? sum / count : -1;
}

static bool find_facets(Context *ctx, Cover *cover) {
    const Scene *scene = &cover->world->model.scene;
    const Coat *coat = &cover->world->coat;
    size_t *first = NEW(ctx, size_t, scene->instances.count), count = 0;
    if (!first || !ARRAY_RESERVE(ctx, &cover->facets, scene_triangle_count(scene) + 1)) {
        free(first);
        return false;
    }
    Facet *facets = cover->facets.items;
    for (uint32_t i = 0; i < scene->instances.count; i++) {
        first[i] = count;
        for (uint32_t t = 0; t < scene_mesh_of(scene, i)->triangle_count; t++)
            facets[count++] = (Facet){i, t};
    }
    for (size_t s = 0; s < coat->sites.list.count; s++) {
        const Site *site = &coat->sites.list.items[s];
        if (site->kind == SITE_BRIDGE)
            continue;
        Facet *facet = &facets[first[site->anchor.instance] + site->anchor.triangle];
        facet->sites++;
        facet->cover = maxf(facet->cover, coat->cover[s]);
    }
    free(first);
    PARALLEL_FOR(ctx, 256)
    for (size_t f = 0; f < count; f++)
        if (context_running(ctx))
            survey(cover, &facets[f]);
    for (size_t f = 0; f < count; f++)
        if (facets[f].cover >= 0 &&
            !world_ice_stands_for(cover->world, facets[f].instance)) // outputs draw the ice anew
            facets[cover->facets.count++] = facets[f];
    if (cover->world->icework)
        context_warn(ctx, "snow that lies on a body of ice shows only with --as geometry");
    return context_running(ctx);
}

bool cover_open(Context *ctx, const World *world, Cover *cover) {
    const Coat *coat = &world->coat;
    const Sites *sites = &coat->sites;
    *cover = (Cover){world, NEW(ctx, float, sites->list.count), NEW(ctx, float, sites_link_count(sites))};
    if (!cover->centres || !cover->corners)
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < sites->list.count; i++)
        FOR_LINKS (sites, l, i)
            fill_corners(coat, (uint32_t)i, l, cover->corners);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < sites->list.count; i++)
        cover->centres[i] = centre_value(coat, i, cover->corners);
    return find_facets(ctx, cover);
}

void cover_free(Cover *cover) {
    free(cover->centres);
    free(cover->corners);
    ARRAY_FREE(&cover->facets);
    *cover = (Cover){0};
}
