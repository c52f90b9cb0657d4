// Meshing the coat's snow and giving it UVs and materials.
#include "export/appearance.h"

#include "base/text.h"
#include "export/snow_look.h"
#include "meshing/simplify.h"
#include "world/blanket.h"

static bool add_object(Context *ctx, Scene *scene, Mesh *mesh, const char *name, uint32_t material, Appearance *added) {
    free(mesh->name);
    mesh->name = text_copy(ctx, name);
    mesh->material = material;
    added->triangles += mesh->triangle_count;
    added->volume += mesh_volume(mesh);
    return mesh->name && material != NO_INDEX && scene_add_object(ctx, scene, mesh);
}

static bool add_blanket(Context *ctx, World *world, Mesh *mesh, float tile, Appearance *added) {
    Scene *scene = &world->model.scene;
    return mesh->triangle_count == 0 ||
           (snow_add_uvs(ctx, mesh, tile, 0.3f * world->coat.typical_depth) && snow_add_tangents(ctx, mesh) &&
            add_object(ctx, scene, mesh, "sastrugi_snow", snow_add_blanket_material(ctx, scene, world->coat.grain),
                       added));
}

static bool add_dusting(Context *ctx, Scene *scene, Mesh *mesh, float tile, Appearance *added) {
    for (size_t v = 0; v < mesh->vertex_count; v++)
        mesh->colours[v].w = snow_dusting_alpha(mesh->colours[v].w);
    added->dusting_volume = mesh_volume(mesh);
    return mesh->triangle_count == 0 ||
           (snow_add_uvs(ctx, mesh, tile, 0) &&
            add_object(ctx, scene, mesh, "sastrugi_snow_dusting", snow_add_dusting_material(ctx, scene), added));
}

bool appearance_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added) {
    const Coat *coat = &world->coat;
    *added = (Appearance){0};
    if (!coat->loose)
        return true;
    Shell blanket = {0}, dusting = {0};
    bool ok = world_blanket(ctx, world, quality, &blanket, &dusting);
    // Of a budget, the dusting gets a third of the share that it has now, unless it is alone.
    double dust = (double)dusting.mesh.triangle_count,
           share = dust / fmax(dust + 3 * (double)blanket.mesh.triangle_count, 1);
    size_t for_dusting = most_triangles == SIZE_MAX ? SIZE_MAX : (size_t)(share * (double)most_triangles);
    float tile = snow_tile(coat->sites.unit);
    ok = ok && mesh_simplify(ctx, &dusting.mesh, dusting.tolerance, for_dusting) &&
         context_progress(ctx, "meshing", 0.5) &&
         mesh_simplify(ctx, &blanket.mesh, blanket.tolerance, most_triangles - dusting.mesh.triangle_count) &&
         add_blanket(ctx, world, &blanket.mesh, tile, added) &&
         add_dusting(ctx, &world->model.scene, &dusting.mesh, tile, added);
    shell_free(&blanket);
    shell_free(&dusting);
    return ok;
}
