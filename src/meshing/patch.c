// Cutting a patch out of the linked sites, and triangulating it.
#include "meshing/patch.h"

#include <string.h>

#include "compute/parallel.h"

void patch_free(Patch *patch) {
    free(patch->vertex_of);
    free(patch->links);
    free(patch->first_triangle);
    ARRAY_FREE(&patch->members);
    ARRAY_FREE(&patch->borders);
}

// One missing link amid whole ones is a slit without area, which no manifold can close round.
static void close_slits(Patch *patch) {
    for (size_t m = 0; m < patch->members.count; m++) {
        uint32_t i = patch->members.items[m];
        FOR_LINKS (patch->sites, l, i) {
            if (patch->links[l].to != NO_INDEX)
                continue;
            Opening facing = sites_opening_before(patch->sites, patch->links, (Opening){i, l});
            if (facing.site != i && sites_opening_before(patch->sites, patch->links, facing).link == l) {
                patch->links[l].to = facing.site, patch->links[l].twin = facing.link;
                patch->links[facing.link].to = i, patch->links[facing.link].twin = l;
            }
        }
    }
}

// Where surfaces wind more than once round one corner, as on a spiral stair, the face's diagonals could
// repeat another's. Cutting its links leaves a small hole instead.
static void open_spirals(Patch *patch) {
    for (size_t m = 0; m < patch->members.count; m++)
        FOR_LINKS (patch->sites, l, patch->members.items[m]) {
            Face face;
            if (!sites_face(patch->sites, patch->links, patch->members.items[m], l, &face) || face.quarters <= 4)
                continue;
            for (uint32_t link = l; patch->links[link].to != NO_INDEX;) {
                uint32_t site = patch->links[link].to, twin = patch->links[link].twin;
                patch->links[link].to = patch->links[twin].to = NO_INDEX;
                link = link_before(patch->sites, site, twin);
            }
        }
}

// Returns whether there are spirals.
static bool count_triangles(Context *ctx, Patch *patch) {
    bool has_spirals = false;
    PRAGMA(omp parallel for schedule(dynamic, 4096) num_threads(ctx->threads) reduction(|| : has_spirals))
    for (size_t m = 0; m < patch->members.count; m++) {
        uint32_t count = 0;
        FOR_LINKS (patch->sites, l, patch->members.items[m]) {
            Face face;
            if (!sites_face(patch->sites, patch->links, patch->members.items[m], l, &face))
                continue;
            count += (uint32_t)(face.first_rim != NO_INDEX ? face.count : face.count > 2 ? face.count - 2 : 0);
            has_spirals = has_spirals || face.quarters > 4;
        }
        patch->first_triangle[m + 1] = count;
    }
    for (size_t m = 0; m < patch->members.count; m++)
        patch->first_triangle[m + 1] += patch->first_triangle[m];
    return has_spirals;
}

static Border border_of(const Sites *sites, const float *field, uint32_t i, uint32_t l) {
    const Link *link = &sites->links[l];
    if (link->to == NO_INDEX) {
        const Rim *rim = &sites->rims.items[link->twin];
        return (Border){{i, l}, NO_INDEX, rim->position, rim->outward, rim->overhang, rim->kind, .curls = rim->curls};
    }
    Vec3 from = sites->list.items[i].position, to = sites->list.items[link->to].position;
    float crossing = clampf(field[i] / (field[i] - field[link->to]), 0.15f, 0.9f);
    return (Border){{i, l},   NO_INDEX,     lerp3(from, to, crossing), unit2(sub2(plan(to), plan(from))), 0,
                    RIM_DROP, .fades = true};
}

static bool add_borders(Context *ctx, Patch *patch, const float *field) {
    const Sites *sites = patch->sites;
    for (size_t m = 0; m < patch->members.count; m++)
        FOR_LINKS (sites, l, patch->members.items[m]) {
            if (patch->links[l].to != NO_INDEX)
                continue;
            patch->links[l].twin = (uint32_t)patch->borders.count;
            if (!ARRAY_PUSH(ctx, &patch->borders, border_of(sites, field, patch->members.items[m], l)))
                return false;
        }
    for (uint32_t b = 0; b < patch->borders.count; b++) {
        Opening before = sites_opening_before(sites, patch->links, patch->borders.items[b].at);
        patch->borders.items[patch->links[before.link].twin].after = b;
    }
    return true;
}

bool patch_create(Context *ctx, Patch *patch, const Sites *sites, const float *field) {
    *patch = (Patch){sites, NEW(ctx, uint32_t, sites->list.count), .links = NEW(ctx, Link, sites_link_count(sites))};
    if (!patch->vertex_of || !patch->links)
        return false;
    for (uint32_t i = 0; i < sites->list.count; i++) {
        patch->vertex_of[i] = field[i] >= 0 ? (uint32_t)patch->members.count : NO_INDEX;
        if (patch->vertex_of[i] != NO_INDEX && !ARRAY_PUSH(ctx, &patch->members, i))
            return false;
    }
    if (!(patch->first_triangle = NEW(ctx, uint32_t, patch->members.count + 1)))
        return false;
    PARALLEL_FOR_MANY(ctx, 2048, patch->members.count)
    for (size_t m = 0; m < patch->members.count; m++) {
        uint32_t i = patch->members.items[m];
        FOR_LINKS (sites, l, i) {
            patch->links[l] = sites->links[l];
            if (sites->links[l].to != NO_INDEX && !(field[sites->links[l].to] >= 0))
                patch->links[l].to = NO_INDEX;
        }
    }
    close_slits(patch);
    if (count_triangles(ctx, patch))
        open_spirals(patch), count_triangles(ctx, patch);
    return add_borders(ctx, patch, field);
}

size_t patch_triangle_count(const Patch *patch) {
    return patch->first_triangle[patch->members.count];
}

static float span(const Mesh *mesh, uint32_t a, uint32_t b) {
    Vec3 way = sub3(mesh->positions[a], mesh->positions[b]);
    return dot3(way, way);
}

static void triangulate_face(const Patch *patch, const Face *face, Sheet sheet, Mesh *mesh) {
    uint32_t v[MOST_FACE_SITES];
    int count = face->count;
    for (int k = 0; k < count; k++)
        v[k] = sheet.first_site + patch->vertex_of[face->sites[k]];
    if (face->first_rim == NO_INDEX) {
        // Near ties go one way, so that a regular lattice gets a regular mesh.
        int apex = count == 4 && span(mesh, v[1], v[3]) < 0.95f * span(mesh, v[0], v[2]);
        for (int k = 2; k < count; k++)
            mesh_push_triangle(mesh, v[apex], v[(apex + k - 1) % count], v[(apex + k) % count], sheet.faces_down);
        return;
    }
    // Every diagonal ends on a border, so none can repeat a link.
    uint32_t first = sheet.first_border + patch->links[face->first_rim].twin * sheet.border_stride;
    uint32_t last = sheet.first_border + patch->links[face->last_rim].twin * sheet.border_stride;
    int middle = count / 2;
    if (count == 2 && span(mesh, last, v[0]) < span(mesh, first, v[1]))
        middle = 0;
    for (int k = 1; k < count; k++)
        mesh_push_triangle(mesh, k <= middle ? first : last, v[k - 1], v[k], sheet.faces_down);
    mesh_push_triangle(mesh, first, v[middle], last, sheet.faces_down);
}

void patch_triangulate(Context *ctx, const Patch *patch, Sheet sheet, Mesh *mesh) {
    PARALLEL_STINTS (ctx, own, 4096, patch->members.count) {
        Mesh part = *mesh;
        part.triangle_count += patch->first_triangle[own.first];
        for (size_t m = own.first; m < own.end; m++)
            FOR_LINKS (patch->sites, l, patch->members.items[m]) {
                Face face;
                if (sites_face(patch->sites, patch->links, patch->members.items[m], l, &face) && face.count > 0)
                    triangulate_face(patch, &face, sheet, &part);
            }
    }
    mesh->triangle_count += patch_triangle_count(patch);
}

// How far the scene stands above the straight line between two points over it.
static float bulge(const Rays *rays, Vec3 a, Vec3 b, float most) {
    if (!rays_blocked(rays, a, sub3(b, a), 1))
        return 0;
    float highest = 0;
    for (int k = 1; k <= 3; k++) {
        Hit hit;
        if (rays_hit(rays, raised(lerp3(a, b, (float)k / 4), most), vec3(0, 0, -1), most, &hit))
            highest = maxf(highest, most - hit.distance);
    }
    return highest;
}

void patch_find_lift(Context *ctx, const Patch *patch, const Rays *rays, const float *height, float *lift) {
    const Sites *sites = patch->sites;
    PARALLEL_FOR(ctx, 1024)
    for (size_t m = 0; m < patch->members.count; m++) {
        uint32_t i = patch->members.items[m];
        const Site *site = &sites->list.items[i];
        float size = site_size(sites, site);
        lift[m] = 0;
        FOR_LINKS (sites, l, i) {
            uint32_t j = patch->links[l].to;
            if (j == NO_INDEX || minf(height[m], height[patch->vertex_of[j]]) > size)
                continue;
            // Far apart, sites on a swell also leave it showing in the middle of their faces.
            float fall = site_height_at(site, plan(sites->list.items[j].position)) - sites->list.items[j].position.z;
            if (size > 2 * sites->step_height)
                lift[m] = maxf(lift[m], minf(0.8f * fall, 0.2f * size) - 0.3f * height[m]);
            Vec3 there = raised(sites->list.items[j].position, height[patch->vertex_of[j]]);
            lift[m] = maxf(lift[m], 1.2f * bulge(rays, raised(site->position, height[m]), there, 0.4f * size));
        }
    }
}
