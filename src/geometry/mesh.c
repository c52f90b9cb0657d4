// Mesh storage and whole-mesh measures.
#include "geometry/mesh.h"

#include <string.h>

#include "base/text.h"
#include "compute/parallel.h"

enum { STINT = 8192 }; // vertices

bool mesh_create(Context *ctx, Mesh *mesh, const char *name, size_t vertices, size_t triangles, unsigned attributes) {
    *mesh = (Mesh){.name = text_copy(ctx, name), .vertex_count = vertices, .triangle_count = triangles};
    mesh->positions = NEW(ctx, Vec3, vertices + 1);
    mesh->triangles = memory_new(ctx, triangles + 1, sizeof *mesh->triangles);
    bool ok = mesh->name && mesh->positions && mesh->triangles;
    if (attributes & MESH_NORMALS)
        ok = (mesh->normals = NEW(ctx, Vec3, vertices)) && ok;
    if (attributes & MESH_TANGENTS)
        ok = (mesh->tangents = NEW(ctx, Vec4, vertices)) && ok;
    for (unsigned set = 0; set < UV_SETS; set++)
        if (attributes & (unsigned)MESH_UVS << set)
            ok = (mesh->uvs[set] = NEW(ctx, Vec2, vertices)) && ok;
    if (attributes & MESH_COLOURS)
        ok = (mesh->colours = NEW(ctx, Vec4, vertices)) && ok;
    if (attributes & MESH_VELOCITIES)
        ok = (mesh->velocities = NEW(ctx, Vec3, vertices)) && ok;
    if (!ok)
        mesh_free(mesh);
    return ok;
}

static void copy_vertex(Mesh *to, size_t slot, const Mesh *from, size_t vertex) {
    to->positions[slot] = from->positions[vertex];
    if (to->normals && from->normals)
        to->normals[slot] = from->normals[vertex];
    if (to->tangents && from->tangents)
        to->tangents[slot] = from->tangents[vertex];
    for (int set = 0; set < UV_SETS; set++)
        if (to->uvs[set] && from->uvs[set])
            to->uvs[set][slot] = from->uvs[set][vertex];
    if (to->colours && from->colours)
        to->colours[slot] = from->colours[vertex];
    if (to->velocities && from->velocities)
        to->velocities[slot] = from->velocities[vertex];
}

unsigned mesh_attributes(const Mesh *mesh) {
    unsigned attributes =
        (mesh->normals ? MESH_NORMALS : 0) | (mesh->tangents ? MESH_TANGENTS : 0) | (mesh->colours ? MESH_COLOURS : 0);
    for (unsigned set = 0; set < UV_SETS; set++)
        attributes |= mesh->uvs[set] ? (unsigned)MESH_UVS << set : 0;
    return attributes | (mesh->velocities ? MESH_VELOCITIES : 0);
}

bool mesh_copy(Context *ctx, Mesh *copy, const Mesh *mesh) {
    if (!mesh_create(ctx, copy, mesh->name, mesh->vertex_count, mesh->triangle_count, mesh_attributes(mesh)))
        return false;
    PARALLEL_FOR_MANY(ctx, STINT, mesh->vertex_count)
    for (size_t v = 0; v < mesh->vertex_count; v++)
        copy_vertex(copy, v, mesh, v);
    parallel_copy(ctx, copy->triangles, mesh->triangles, mesh->triangle_count * sizeof *mesh->triangles);
    copy->material = mesh->material;
    return true;
}

void mesh_free(Mesh *mesh) {
    free(mesh->name);
    free(mesh->positions);
    free(mesh->normals);
    free(mesh->tangents);
    for (int set = 0; set < UV_SETS; set++)
        free(mesh->uvs[set]);
    free(mesh->colours);
    free(mesh->velocities);
    free(mesh->triangles);
    ARRAY_FREE(&mesh->slivers);
    *mesh = (Mesh){0};
}

static void find_normals(Mesh *mesh, Stint own) {
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        if (!stint_has_corner(own, v))
            continue;
        Vec3 side[3];
        for (int k = 0; k < 3; k++)
            side[k] = sub3(mesh->positions[v[(k + 1) % 3]], mesh->positions[v[k]]);
        Vec3 normal = cross3(side[0], side[1]);
        float area = length3(normal);
        for (int k = 0; k < 3 && area > 0; k++) {
            if (!stint_has(own, v[k]))
                continue;
            float angle = atan2f(area, -dot3(side[k], side[(k + 2) % 3]));
            mesh->normals[v[k]] = along3(mesh->normals[v[k]], normal, angle / area);
        }
    }
    for (size_t v = own.first; v < own.end; v++)
        mesh->normals[v] = unit3(mesh->normals[v]);
}

bool mesh_compute_normals(Context *ctx, Mesh *mesh) {
    free(mesh->normals);
    if (!(mesh->normals = NEW(ctx, Vec3, mesh->vertex_count)))
        return false;
    PARALLEL_STINTS (ctx, own, STINT, mesh->vertex_count)
        find_normals(mesh, own);
    return true;
}

static void find_tangents(Mesh *mesh, const Vec2 *uvs, Stint own) {
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        if (!stint_has_corner(own, v))
            continue;
        Vec2 a = sub2(uvs[v[1]], uvs[v[0]]), b = sub2(uvs[v[2]], uvs[v[0]]);
        Vec3 first = sub3(mesh->positions[v[1]], mesh->positions[v[0]]),
             second = sub3(mesh->positions[v[2]], mesh->positions[v[0]]);
        float sign = copysignf(1, cross2(a, b));
        Vec3 right = scale3(along3(scale3(first, b.y), second, -a.y), sign),
             up = scale3(along3(scale3(first, b.x), second, -a.x), sign);
        for (int k = 0; k < 3; k++) {
            Vec4 *sum = &mesh->tangents[v[k]];
            if (stint_has(own, v[k]))
                *sum = (Vec4){sum->x + right.x, sum->y + right.y, sum->z + right.z,
                              sum->w + dot3(cross3(mesh->normals[v[k]], right), up)};
        }
    }
    for (size_t v = own.first; v < own.end; v++) {
        Vec4 sum = mesh->tangents[v];
        Vec3 normal = unit3(mesh->normals[v]), right = in_plane3(unit3(vec3(sum.x, sum.y, sum.z)), normal);
        right = length3(right) > 1e-3f ? unit3(right) : perpendicular3(normal);
        mesh->tangents[v] = (Vec4){right.x, right.y, right.z, sum.w < 0 ? -1 : 1};
    }
}

bool mesh_compute_tangents(Context *ctx, Mesh *mesh, int uv_set) {
    free(mesh->tangents);
    if (!(mesh->tangents = NEW(ctx, Vec4, mesh->vertex_count)))
        return false;
    PARALLEL_STINTS (ctx, own, STINT, mesh->vertex_count)
        find_tangents(mesh, mesh->uvs[uv_set], own);
    return true;
}

void mesh_find_wedges(Context *ctx, const Mesh *mesh, size_t triangles, uint32_t *first, uint32_t (*wedges)[2]) {
    PARALLEL_STINTS (ctx, own, STINT, mesh->vertex_count) {
        memset(first + own.first + 1, 0, (own.end - own.first) * sizeof *first);
        for (size_t t = 0; t < triangles; t++)
            for (int k = 0; k < 3; k++)
                if (stint_has(own, mesh->triangles[t][k]))
                    first[mesh->triangles[t][k] + 1]++;
    }
    first[0] = 0;
    for (uint32_t v = 0, start = 0; v < mesh->vertex_count; v++)
        start += first[v + 1], first[v + 1] = start - first[v + 1];
    PARALLEL_STINTS (ctx, own, STINT, mesh->vertex_count)
        for (size_t t = 0; t < triangles; t++) {
            const uint32_t *v = mesh->triangles[t];
            for (int k = 0; k < 3; k++)
                if (stint_has(own, v[k])) {
                    uint32_t *wedge = wedges[first[v[k] + 1]++];
                    wedge[0] = v[k == 2 ? 0 : k + 1], wedge[1] = v[k == 0 ? 2 : k - 1];
                }
        }
}

bool mesh_drop_unused_vertices(Context *ctx, Mesh *mesh) {
    uint32_t *slot = NEW(ctx, uint32_t, mesh->vertex_count);
    if (!slot)
        return false;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            slot[mesh->triangles[t][k]] = 1;
    uint32_t kept = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (slot[v]) {
            copy_vertex(mesh, kept, mesh, v);
            slot[v] = kept++;
        }
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            mesh->triangles[t][k] = slot[mesh->triangles[t][k]];
    mesh->vertex_count = kept;
    free(slot);
    return true;
}

double mesh_volume(const Mesh *mesh) {
    double volume = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        volume += prism_volume(mesh->positions[v[0]], mesh->positions[v[1]], mesh->positions[v[2]], 0);
    }
    return volume;
}
