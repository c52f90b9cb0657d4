// The ice's own surface and its white core, and the materials of all icework.
#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "export/snow_look.h"
#include "export/stefan/parts.h"
#include "meshing/isosurface.h"
#include "meshing/simplify.h"

static const float CLEAR_SKIN = 0.8f;  // cells, over the white of a cascade
static const float PUDDLE_HAZE = 110;  // per metre: a thin sheet freezes fast, and keeps its air
static const float MOST_BLOOM = 0.15f; // the share of a carving that is frosted
static const float WHITE_CORE = 3;     // the optical depth through the ice's thickness at which files show a core

static Material clear_material(bool frozen, float roughness) {
    Material material = material_plain(frozen ? vec3(0.94f, 0.98f, 1) : vec3(1, 1, 1), roughness);
    material.substance = frozen ? SUBSTANCE_ICE : SUBSTANCE_WATER;
    material.transmission = 1;
    material.refractive_index = frozen ? 1.31f : 1.333f;
    return material;
}

static Material air_material(const Icework *ice, bool is_tinted) {
    Vec3 cascade = is_tinted ? vec3(0.8f, 0.88f, 0.94f) : vec3(0.62f, 0.8f, 0.92f);
    Material material = material_plain(ice->is_bonded ? cascade : vec3(0.93f, 0.95f, 0.97f), 0.5f);
    material.substance = ice->is_bonded ? SUBSTANCE_SNOW : SUBSTANCE_OTHER;
    return material;
}

// It takes over the mesh. `added` may be NULL.
static bool add_object(Context *ctx, Scene *scene, Mesh *mesh, const char *name, uint32_t material, Appearance *added) {
    free(mesh->name);
    mesh->name = text_copy(ctx, name), mesh->material = material;
    if (added)
        added->triangles += mesh->triangle_count, added->volume += mesh_volume(mesh);
    bool ok = context_running(ctx) && (!mesh->triangle_count || scene_add_object(ctx, scene, mesh));
    mesh_free(mesh);
    return ok;
}

static bool add_as(Context *ctx, Scene *scene, Mesh *mesh, const char *name, const char *look, Material material,
                   Appearance *added) {
    return add_object(ctx, scene, mesh, name, mesh->triangle_count ? scene_add_material(ctx, scene, look, material) : 0,
                      added);
}

bool meshes_join(Context *ctx, Mesh *mesh, Mesh *more) {
    Mesh both;
    bool ok = mesh_create(ctx, &both, "", mesh->vertex_count + more->vertex_count,
                          mesh->triangle_count + more->triangle_count, MESH_NORMALS);
    for (size_t v = 0; ok && v < both.vertex_count; v++) {
        const Mesh *from = v < mesh->vertex_count ? mesh : more;
        size_t own = v < mesh->vertex_count ? v : v - mesh->vertex_count;
        both.positions[v] = from->positions[own], both.normals[v] = from->normals[own];
    }
    for (size_t k = 0; ok && k < 3 * both.triangle_count; k++)
        both.triangles[k / 3][k % 3] =
            k / 3 < mesh->triangle_count
                ? mesh->triangles[k / 3][k % 3]
                : more->triangles[k / 3 - mesh->triangle_count][k % 3] + (uint32_t)mesh->vertex_count;
    mesh_free(more);
    if (ok)
        mesh_free(mesh), *mesh = both;
    return ok;
}

// From -1 to 1, in upright streaks that are about so many cells wide, as running water leaves them.
static float streaks_at(const Icework *ice, Vec3 point, float width) {
    Vec3 p = mul3(point, scale3(vec3(1, 1, 0.09f), 1 / (width * ice->grid.spacing)));
    return clampf(1.3f * noise3(5, p) + 0.7f * noise3(6, scale3(p, 2.1f)), -1, 1);
}

static float clear_skin(const Icework *ice, size_t i) {
    if (fabsf(ice->level[i] + CLEAR_SKIN) > 1.8f)
        return CLEAR_SKIN;
    return CLEAR_SKIN + 0.45f * streaks_at(ice, voxels_to_world(&ice->grid, voxels_place(&ice->grid, i)), 2.6f);
}

// A cascade is white wherever it is more than an icicle thick, in flutes under its clear skin.
static bool core_mesh(Context *ctx, const Icework *ice, Mesh *mesh) {
    float *values = ice_extinction(ctx, ice, false), least = WHITE_CORE / ice->thickness;
    for (size_t i = 0; values && i < voxels_count(&ice->grid); i++)
        values[i] = ice->is_bonded ? maxf(1 - values[i], ice->level[i] + clear_skin(ice, i))
                                   : maxf(1 - values[i] / least, ice->level[i] + 1);
    bool ok = values && isosurface_mesh(ctx, &ice->grid, values, mesh);
    free(values);
    return ok;
}

static float bloom_of(float carved) {
    return MOST_BLOOM * smoothstep(0.1f, 0.35f, carved);
}

// Pictures draw a cascade as they do glaze, which its material's name asks for.
static bool add_body(Context *ctx, World *world, Mesh *mesh, float carved, Appearance *added) {
    const Icework *ice = world->icework;
    Scene *scene = &world->model.scene;
    if (icework_is_snow(ice) && mesh->triangle_count)
        return snow_add_body_uvs(ctx, mesh, snow_tile(ice->grid.spacing / 4), !added) &&
               add_object(ctx, scene, mesh, "sastrugi_snow", snow_add_blanket_material(ctx, scene, 0.8f), added);
    IceSums sums = icework_sums(ice);
    Material material = clear_material(true, 0.02f);
    material.transmission -= ice->is_bonded ? 0 : bloom_of(carved);
    if (ice->is_bonded && added) // few renderers let sunlight through to its core unless it is see-through
        material.alpha_mode = ALPHA_BLEND, material.colour.w = 0.55f;
    if (ice->is_bonded)
        material.cloudiness = 9, material.roughness = 0.07f;
    else // small things are given some of the blue that large ones have
        material.cloudiness = added ? ice->haze / ice->thickness : 0, // pictures have it as a volume
            material.colour_depth = 0.25f * ice->thickness * (1 + 2 * ice->thickness);
    return sums.solid > 0.01 * sums.liquid
               ? add_as(ctx, scene, mesh, "sastrugi_ice", ice->is_bonded ? "sastrugi_ice" : "sastrugi_solid_ice",
                        material, added)
               : add_as(ctx, scene, mesh, "sastrugi_water", "sastrugi_still_water", clear_material(false, 0), added);
}

static bool puddle_is_frozen(const Icework *ice) {
    return ice->puddle.held.ice > 0.2 * ice->puddle.held.water;
}

static bool add_puddle(Context *ctx, World *world, Mesh *mesh, Appearance *added) {
    bool frozen = puddle_is_frozen(world->icework);
    Material material = clear_material(frozen, frozen ? 0.3f : 0);
    material.cloudiness = frozen ? PUDDLE_HAZE : 0;
    return add_as(ctx, &world->model.scene, mesh, frozen ? "sastrugi_ice" : "sastrugi_water",
                  frozen ? "sastrugi_puddle_ice" : "sastrugi_puddle", material, added);
}

static size_t share_of(size_t most_triangles, double share) {
    return most_triangles == SIZE_MAX ? SIZE_MAX : (size_t)(share * (double)most_triangles);
}

bool icework_add_meshes(Context *ctx, World *world, size_t most_triangles, Appearance *added) {
    const Icework *ice = world->icework;
    if (!ice)
        return true;
    Scene *scene = &world->model.scene;
    Mesh body = {0}, water = {0}, air = {0}, more = {0};
    float cell = ice->grid.spacing, carved;
    Appearance within = {0};
    bool ok = ice_surface_mesh(ctx, world, &body, &carved);
    ok = ok && mesh_simplify_evenly(ctx, &body, 0.04f * cell, share_of(most_triangles, 0.7)) &&
         puddle_mesh(ctx, world, &water) && add_body(ctx, world, &body, carved, added) &&
         mesh_simplify_evenly(ctx, &water, 3e-5f, share_of(most_triangles, 0.1)) &&
         add_puddle(ctx, world, &water, added);
    if (ok && !icework_is_snow(ice)) {
        ok = core_mesh(ctx, ice, &air) &&
             mesh_simplify_evenly(ctx, &air, 0.2f * cell, share_of(most_triangles, 0.05)) &&
             flaws_mesh(ctx, ice, share_of(most_triangles, 0.1), &more) && meshes_join(ctx, &air, &more) &&
             add_as(ctx, scene, &air, "sastrugi_ice_air", "sastrugi_ice_air", air_material(ice, false), &within) &&
             ice_drops_mesh(ctx, ice, &water) &&
             (water.triangle_count > share_of(most_triangles, 0.05) ||
              add_as(ctx, scene, &water, "sastrugi_water", "sastrugi_drips", clear_material(false, 0), added));
        added->triangles += within.triangles;
    }
    mesh_free(&body), mesh_free(&water), mesh_free(&air), mesh_free(&more);
    return ok;
}

static bool add_heater(Context *ctx, Scene *scene, const Icework *ice) {
    Material element = material_plain(vec3(0.1f, 0.02f, 0.01f), 0.6f);
    element.emission = vec3(9, 1.5f, 0.2f);
    Mesh mesh = {0};
    bool ok = heater_mesh(ctx, ice, true, &mesh) &&
              add_as(ctx, scene, &mesh, "sastrugi_heater", "sastrugi_heater_element", element, NULL) &&
              heater_mesh(ctx, ice, false, &mesh) &&
              add_as(ctx, scene, &mesh, "sastrugi_heater", "sastrugi_heater",
                     material_plain(vec3(0.03f, 0.03f, 0.035f), 0.4f), NULL);
    mesh_free(&mesh);
    return ok;
}

// A flat base is let a little into what it stands on, or the two would flicker.
static bool surface_mesh(Context *ctx, const World *world, Mesh *mesh, float *carved) {
    const Icework *ice = world->icework;
    bool ok = ice_surface_mesh(ctx, world, mesh, carved);
    for (size_t v = 0; ok && v < mesh->vertex_count; v++)
        mesh->positions[v].z -= 0.15f * ice->grid.spacing * smoothstep(-0.8f, -1, mesh->normals[v].z);
    for (size_t v = 0; ok && ice->is_bonded && v < mesh->vertex_count; v++) { // running water ripples its ice
        Vec3 p = mul3(mesh->positions[v], scale3(vec3(0.45f, 0.45f, 0.6f), 1 / ice->grid.spacing));
        mesh->normals[v] = unit3(along3(mesh->normals[v], vec3(noise3(7, p), noise3(8, p), 1.5f * noise3(9, p)), 0.4f));
    }
    return ok;
}

// Ice with less air lets light deeper, and returns it bluer.
static bool tint_core(Context *ctx, const Icework *ice, Mesh *mesh) {
    if (!(mesh->colours = NEW(ctx, Vec4, mesh->vertex_count)))
        return false;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        float streak = 0.5f * (streaks_at(ice, mesh->positions[v], 2.6f) + streaks_at(ice, mesh->positions[v], 9));
        float depth = saturate(0.4f + 0.9f * streak - 0.45f * mesh->normals[v].z);
        mesh->colours[v] = (Vec4){lerpf(1, 0.3f, depth), lerpf(1, 0.56f, depth), lerpf(1, 0.7f, depth), 1};
    }
    return true;
}

static bool add_air(Context *ctx, Scene *scene, const Icework *ice) {
    Mesh mesh = {0};
    bool ok = (ice->is_bonded ? core_mesh(ctx, ice, &mesh) && tint_core(ctx, ice, &mesh)
                              : ice_add_cloud(ctx, scene, ice) && flaws_mesh(ctx, ice, SIZE_MAX, &mesh)) &&
              add_as(ctx, scene, &mesh, "sastrugi_ice_air", "sastrugi_ice_air", air_material(ice, true), NULL);
    mesh_free(&mesh);
    return ok;
}

// Drops and a shallow puddle are part of clear ice's mesh, so that no boundary shows where they overlap it; but
// the puddle of frosted ice would be frosted too.
bool icework_add_drawing(Context *ctx, World *world) {
    const Icework *ice = world->icework;
    if (!ice)
        return true;
    Scene *scene = &world->model.scene;
    Mesh mesh = {0}, water = {0};
    float carved;
    bool clear = !icework_is_snow(ice), merges = clear && !ice->is_bonded && !puddle_is_frozen(ice);
    for (size_t c = 0; merges && ice->puddle.depth && c < voxels_count(&ice->puddle.grid); c++)
        merges = ice->puddle.depth[c] <= SHALLOWEST_BATH;
    bool ok = surface_mesh(ctx, world, &mesh, &carved) && puddle_mesh(ctx, world, &water) &&
              (merges && mesh.triangle_count && bloom_of(carved) == 0 ? meshes_join(ctx, &mesh, &water)
                                                                      : add_puddle(ctx, world, &water, NULL)) &&
              (!clear || (ice_drops_mesh(ctx, ice, &water) && meshes_join(ctx, &mesh, &water))) &&
              add_body(ctx, world, &mesh, carved, NULL) && (!clear || add_air(ctx, scene, ice)) &&
              (ice->heater_radius == 0 || add_heater(ctx, scene, ice));
    mesh_free(&mesh), mesh_free(&water);
    return ok;
}

const Box *icework_interest(const World *world) {
    return world->icework && !world->icework->is_bonded ? &world->icework->view : NULL;
}
