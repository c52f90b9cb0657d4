// Sharing the triangles among the kinds of ice, and giving them their materials.
#include "export/ice.h"

#include <string.h>

#include "export/ice/parts.h"

// Few renderers let sunlight through what refracts, and all under the ice would be black. So in files it is partly
// see-through, and a little white in place of its cloudiness.
static Material clear_ice(void) {
    Material material = material_plain(vec3(0.97f, 0.99f, 1), 0.05f);
    material.substance = SUBSTANCE_ICE;
    material.transmission = 0.87f;
    material.colour.w = 0.62f;
    material.alpha_mode = ALPHA_BLEND;
    material.refractive_index = 1.31f;
    material.cloudiness = 4.5f;
    return material;
}

// Joins the parts into one object.
static bool add_object(Context *ctx, Scene *scene, const Mesh *parts, size_t count, const char *look, Material material,
                       Appearance *added) {
    size_t vertices = 0, triangles = 0;
    for (size_t p = 0; p < count; p++)
        vertices += parts[p].vertex_count, triangles += parts[p].triangle_count;
    Mesh mesh;
    if (!triangles || !mesh_create(ctx, &mesh, "sastrugi_ice", vertices, triangles, MESH_NORMALS))
        return context_running(ctx);
    vertices = triangles = 0;
    for (const Mesh *part = parts; part < parts + count; part++) {
        if (!part->triangle_count)
            continue;
        memcpy(mesh.positions + vertices, part->positions, part->vertex_count * sizeof(Vec3));
        memcpy(mesh.normals + vertices, part->normals, part->vertex_count * sizeof(Vec3));
        for (size_t t = 0; t < part->triangle_count; t++, triangles++)
            for (int k = 0; k < 3; k++)
                mesh.triangles[triangles][k] = part->triangles[t][k] + (uint32_t)vertices;
        vertices += part->vertex_count;
    }
    mesh.material = scene_add_material(ctx, scene, look, material);
    added->triangles += mesh.triangle_count;
    added->volume += mesh_volume(&mesh);
    return scene_add_object(ctx, scene, &mesh) && context_running(ctx);
}

// Detail is planned for `usual` triangles. Only `most` is never exceeded, since a dense scene needs a dense coat.
typedef struct Budget {
    size_t usual, most;
} Budget;

static void spend(Budget *budget, const Mesh *mesh) {
    size_t planned = mesh->triangle_count < budget->usual * 3 / 4 ? mesh->triangle_count : budget->usual * 3 / 4;
    budget->most -= mesh->triangle_count < budget->most ? mesh->triangle_count : budget->most;
    budget->usual = budget->usual - planned < budget->most ? budget->usual - planned : budget->most;
}

// A solid has two faces and rims for each triangle of its sheet.
static bool add_crust(Context *ctx, const World *world, Coating kind, double share, Budget *budget, Sheet *sheet,
                      Mesh *mesh) {
    bool ok = coating_find(ctx, world, kind, (size_t)(share * (double)budget->usual / 2.6), sheet) &&
              crust_mesh(ctx, world, sheet, kind == COATING_RIME, (size_t)(share * (double)budget->most), mesh);
    spend(budget, mesh);
    return ok;
}

static bool add_rime(Context *ctx, World *world, Budget *budget, Appearance *added) {
    Mesh parts[2] = {0};
    Sheet sheet = {0};
    Material material = material_plain(vec3(0.9f, 0.92f, 0.95f), 0.7f);
    material.substance = SUBSTANCE_SNOW;
    bool ok = add_crust(ctx, world, COATING_RIME, 0.3, budget, &sheet, &parts[0]) &&
              feathers_mesh(ctx, world, &sheet, budget->usual / 4 * 3, &parts[1]) &&
              add_object(ctx, &world->model.scene, parts, 2, "sastrugi_rime", material, added);
    spend(budget, &parts[1]);
    sheet_free(&sheet);
    mesh_free(&parts[0]);
    mesh_free(&parts[1]);
    return ok;
}

// It follows crumbs and stalks that are finer than any mesh, and so is no mirror.
static bool add_glazed_soil(Context *ctx, World *world, Budget *budget, Appearance *added) {
    Mesh mesh = {0};
    Sheet sheet = {0};
    Material material = clear_ice();
    material.roughness = 0.36f;
    bool ok = add_crust(ctx, world, COATING_GLAZED_SOIL, 0.1, budget, &sheet, &mesh) &&
              add_object(ctx, &world->model.scene, &mesh, 1, "sastrugi_ground_ice", material, added);
    sheet_free(&sheet);
    mesh_free(&mesh);
    return ok;
}

static bool add_clear_ice(Context *ctx, World *world, Budget *budget, Appearance *added) {
    Mesh parts[3] = {0};
    Sheet sheet = {0};
    double hanging = (double)icicles_wanted_triangles(&world->coat.icicles) / (double)(budget->usual + 1);
    bool ok = add_crust(ctx, world, COATING_GLAZE, 1 - 0.6 * hanging / (1 + hanging), budget, &sheet, &parts[0]) &&
              mounds_mesh(ctx, world, budget->usual / 8, &parts[1]);
    spend(budget, &parts[1]);
    ok = ok && icicles_mesh(ctx, world, budget->usual, &parts[2]) &&
         add_object(ctx, &world->model.scene, parts, 3, "sastrugi_ice", clear_ice(), added);
    sheet_free(&sheet);
    for (size_t p = 0; p < COUNT_OF(parts); p++)
        mesh_free(&parts[p]);
    return ok;
}

bool ice_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added) {
    size_t usual = (size_t)300000 << 2 * quality;
    Budget budget = {most_triangles < usual ? most_triangles : usual,
                     most_triangles / 2 < UINT32_MAX ? most_triangles : UINT32_MAX};
    return !world->coat.runoff.wettings ||
           ((length2(world->coat.icicles.rime_growth) == 0 || add_rime(ctx, world, &budget, added)) &&
            add_glazed_soil(ctx, world, &budget, added) && add_clear_ice(ctx, world, &budget, added));
}
