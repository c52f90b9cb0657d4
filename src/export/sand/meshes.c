// Sand for model files: its simplified surface with UVs, and a small solid for each stray grain.
#include "export/sand/shape.h"
#include "materials/sand.h"
#include "meshing/simplify.h"

static const size_t MOST_STRAYS[] = {4000, 12000, 40000}; // by quality

// UVs are the plan, so they have no seams. Height shears them, so that steep faces are not all streaks.
static bool add_uvs(Context *ctx, Mesh *mesh, float tile) {
    mesh->uvs[0] = NEW(ctx, Vec2, mesh->vertex_count);
    for (size_t v = 0; mesh->uvs[0] && v < mesh->vertex_count; v++) {
        Vec3 p = scale3(mesh->positions[v], 1 / tile);
        mesh->uvs[0][v] = vec2(p.x + 0.4f * p.z, -p.y - 0.3f * p.z);
    }
    return mesh->uvs[0] && mesh_compute_tangents(ctx, mesh, 0);
}

static bool add_object(Context *ctx, Scene *scene, Mesh *mesh, uint32_t material, Appearance *added) {
    mesh->material = material;
    added->triangles += mesh->triangle_count;
    added->volume += mesh_volume(mesh);
    return material != NO_INDEX && scene_add_object(ctx, scene, mesh);
}

// Vertex colours can only darken, so the material is lighter than the mean.
static bool add_strays(Context *ctx, Scene *scene, const Specks *specks, Vec3 mean, Appearance *added) {
    const float headroom = 1.15f;
    Mesh mesh;
    if (!specks_mesh(ctx, specks, "sastrugi_sand_grains", MESH_COLOURS, &mesh))
        return false;
    Vec3 light = min3(max3(scale3(mean, headroom), vec3(1e-3f, 1e-3f, 1e-3f)), vec3(1, 1, 1));
    for (uint32_t i = 0; i < specks->count; i++) {
        Vec3 own = sand_grain_colour(mean, specks->items[i].key);
        for (uint32_t k = 0; k < SPECK_VERTICES; k++)
            mesh.colours[SPECK_VERTICES * i + k] =
                (Vec4){minf(own.x / light.x, 1), minf(own.y / light.y, 1), minf(own.z / light.z, 1), 1};
    }
    bool ok = add_object(ctx, scene, &mesh,
                         scene_add_material(ctx, scene, "sastrugi_sand_grains", material_plain(light, 0.9f)), added);
    mesh_free(&mesh);
    return ok;
}

bool sand_add_meshes(Context *ctx, World *world, const Rays *walls, Quality quality, size_t most_triangles,
                     Appearance *added) {
    const SandPlan *plan = &world->sand;
    Scene *scene = &world->model.scene;
    if (!sand_is_planned(plan))
        return true;
    SandShape shape;
    Specks specks = {0};
    Mesh *mesh = &shape.mesh;
    Vec3 colour = sand_shown_colour(plan);
    bool ok = sand_shape_build(ctx, world, walls, quality, true, &shape);
    // Of a budget, strays get a quarter, unless they are alone.
    size_t room = most_triangles / (mesh->triangle_count ? 4 : 1) / SPECK_TRIANGLES;
    ok = ok &&
         sand_scatter(ctx, world, &shape, (Scatter){12, room < MOST_STRAYS[quality] ? room : MOST_STRAYS[quality]},
                      &specks) &&
         (!mesh->triangle_count ||
          mesh_simplify(ctx, mesh, shape.tolerance, most_triangles - SPECK_TRIANGLES * specks.count));
    if (ok && mesh->triangle_count)
        ok = add_uvs(ctx, mesh, GRAINS_ACROSS_TEXTURE * plan->drawn_size) &&
             add_object(ctx, scene, mesh, sand_add_textured_material(ctx, scene, colour), added);
    sand_clear_walls(ctx, walls, SPECK_SOLID_EXTENT, &specks);
    ok = ok && (!specks.count || add_strays(ctx, scene, &specks, colour, added));
    sand_shape_free(&shape);
    ARRAY_FREE(&specks);
    return ok;
}
