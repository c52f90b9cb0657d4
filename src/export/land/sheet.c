// The mesh of a terrain's portrait.
#include "compute/parallel.h"
#include "export/land/parts.h"
#include "formats/terrain/ground.h"

bool portrait_map(Context *ctx, const Relief *relief, const Portrait *portrait, const Affine *to_world, Mesh *mesh) {
    free(mesh->uvs[0]);
    free(mesh->tangents);
    mesh->uvs[0] = NEW(ctx, Vec2, mesh->vertex_count), mesh->tangents = NEW(ctx, Vec4, mesh->vertex_count);
    if (!mesh->uvs[0] || !mesh->tangents)
        return false;
    Vec2 way = unit2(relief->across);
    float handedness = cross2(relief->across, relief->down) < 0 ? 1 : -1;
    PARALLEL_FOR(ctx, 4096)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        Vec2 at = relief_from_world(relief, plan(affine_point(to_world, mesh->positions[v])));
        mesh->uvs[0][v] = vec2(axis_coordinate(&portrait->axes[0], at.x), axis_coordinate(&portrait->axes[1], at.y));
        Vec3 tangent = tangent_along(mesh->normals[v], way);
        mesh->tangents[v] = (Vec4){tangent.x, tangent.y, tangent.z, handedness};
    }
    return true;
}

static bool build_graded(Context *ctx, const Relief *relief, const Portrait *portrait, const Affine *to_world,
                         const char *name, Mesh *mesh) {
    const Axis *axes = portrait->axes;
    size_t width = (size_t)axes[0].vertices, height = (size_t)axes[1].vertices;
    uint32_t *vertex_of = NEW(ctx, uint32_t, width * height);
    bool ok = vertex_of && mesh_create(ctx, mesh, name, width * height, 2 * width * height, 0);
    Affine to_mesh = affine_inverse(to_world);
    PARALLEL_FOR(ctx, 16)
    for (size_t y = 0; y < (ok ? height : 0); y++)
        for (size_t x = 0, v = y * width; x < width; x++, v++) {
            Vec2 at = vec2(axis_cell(&axes[0], (float)x / (float)(width - 1)),
                           axis_cell(&axes[1], (float)y / (float)(height - 1)));
            vertex_of[v] = isnan(portrait->heights[v]) ? NO_INDEX : (uint32_t)v;
            mesh->positions[v] = affine_point(&to_mesh, at_height(relief_to_world(relief, at), portrait->heights[v]));
        }
    if (ok)
        terrain_join_vertices(ctx, mesh, vertex_of, width, height, cross2(relief->across, relief->down) < 0);
    free(vertex_of);
    return ok && mesh_drop_unused_vertices(ctx, mesh) && mesh_compute_normals(ctx, mesh);
}

bool portrait_mesh(Context *ctx, const Scene *scene, const Field *field, const Relief *relief, const Portrait *portrait,
                   Mesh *mesh) {
    const Mesh *own = &scene->meshes.items[portrait->own_mesh];
    const Affine *to_world = &scene->instances.items[field->terrain->instance].transform;
    if (!(portrait->heights ? build_graded(ctx, relief, portrait, to_world, own->name, mesh)
                            : mesh_copy(ctx, mesh, own)))
        return false;
    free(mesh->colours);
    mesh->colours = NULL;
    return portrait_map(ctx, relief, portrait, to_world, mesh);
}
