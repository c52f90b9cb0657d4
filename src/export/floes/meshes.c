// Adding the floes to the scene.
#include "compute/parallel.h"
#include "export/floes.h"
#include "export/floes/shape.h"
#include "export/snow_look.h"

static const float SPACING[] = {
    [QUALITY_DRAFT] = 1.5f, [QUALITY_NORMAL] = 0.7f, [QUALITY_FINAL] = 0.35f}; // in thicknesses
static const size_t TRIANGLES[] = {[QUALITY_DRAFT] = 300000, [QUALITY_NORMAL] = 1000000, [QUALITY_FINAL] = 4000000};
enum { FAR_RINGS = 14 }; // of repeats round the field

// Detail goes by where a floe started, so that it does not change in a film. Returns the triangles.
static size_t plan_cuts(const Floes *floes, const FloeList *list, float spacing, float least_area, FloeCut *cuts) {
    size_t triangles = 0;
    for (size_t i = 0; i < list->count; i++) {
        const Floe *floe = &list->items[i];
        Vec3 home = at_height(floe->home, 0);
        float away = box_is_empty(floes->focus)
                         ? 0
                         : length2(plan(sub3(home, min3(max3(home, floes->focus.low), floes->focus.high))));
        cuts[i] = floe_area(floe) < least_area
                      ? (FloeCut){0}
                      : floe_cut(floe, spacing * floe->thickness * (1 + away / (3 * floes->size)));
        triangles += cut_triangles(cuts[i]);
    }
    return triangles;
}

// The same, with a spacing that widens until there are no more than are wanted.
static size_t plan_cuts_within(const Floes *floes, const FloeList *list, float *spacing, size_t wanted, FloeCut *cuts) {
    size_t triangles;
    while ((triangles = plan_cuts(floes, list, *spacing, 0, cuts)) > wanted && *spacing < 100)
        *spacing *= 1.5f;
    return triangles;
}

static bool build(Context *ctx, const Floes *floes, const FloeList *list, float spacing, size_t wanted,
                  size_t most_triangles, Mesh *mesh) {
    Pool pool = {ctx};
    Grain grain = {0};
    FloeCut *cuts = POOL_NEW(&pool, FloeCut, list->count);
    size_t(*firsts)[2] = pool_new(&pool, list->count + 1, sizeof *firsts);
    bool ok = !pool.failed && grain_create(ctx, 92, &grain);
    if (ok)
        plan_cuts_within(floes, list, &spacing, wanted, cuts);
    for (float least = 0; ok && plan_cuts(floes, list, spacing, least, cuts) > most_triangles;)
        least = 1.2f * least + square(floes->size / 20);
    for (size_t i = 0; ok && i < list->count; i++)
        firsts[i + 1][0] = firsts[i][0] + cut_vertices(cuts[i]),
                   firsts[i + 1][1] = firsts[i][1] + cut_triangles(cuts[i]);
    ok = ok && mesh_create(ctx, mesh, "sastrugi_ice_floes", firsts[list->count][0], firsts[list->count][1],
                           MESH_COLOURS | MESH_UVS | MESH_VELOCITIES);
    PARALLEL_FOR(ctx, 32)
    for (size_t i = 0; i < (ok ? list->count : 0); i++)
        if (cuts[i].points)
            floe_shape(floes, &list->items[i], cuts[i], &grain, mesh, firsts[i][0], firsts[i][1]);
    ok = ok && mesh_compute_normals(ctx, mesh);
    // A top without inner rings would look like a pillow, so its rim takes the normal of its middle.
    for (size_t i = 0; ok && i < list->count; i++)
        for (size_t k = 0; cuts[i].rings == cuts[i].edge_rings && k < (size_t)cuts[i].points; k++)
            mesh->normals[firsts[i + 1][0] - 3 - k] = mesh->normals[firsts[i + 1][0] - 1];
    grain_free(&grain);
    pool_free(&pool);
    return ok && mesh_compute_tangents(ctx, mesh, 0);
}

// Floes are white with air and snow, so they are drawn as snow and not as clear ice.
static uint32_t add_material(Context *ctx, Scene *scene) {
    uint32_t snow = snow_add_blanket_material(ctx, scene, 0.7f);
    if (snow == NO_INDEX)
        return NO_INDEX;
    Material material = scene->materials.items[snow];
    material.is_afloat = true, material.roughness = 0.55f;
    return scene_add_material(ctx, scene, "sastrugi_floes", material);
}

bool floes_add_meshes(Context *ctx, World *world, Quality quality, size_t most_triangles, Appearance *added) {
    const Floes *floes = &world->waters.floes;
    Scene *scene = &world->model.scene;
    Mesh mesh = {0};
    if (!floes->list.count)
        return true;
    bool ok = build(ctx, floes, &floes->list, SPACING[quality],
                    most_triangles < TRIANGLES[quality] ? most_triangles : TRIANGLES[quality], most_triangles, &mesh);
    if (ok && mesh.triangle_count) {
        added->triangles += mesh.triangle_count, added->volume += mesh_volume(&mesh);
        ok = (mesh.material = add_material(ctx, scene)) != NO_INDEX && scene_add_object(ctx, scene, &mesh);
    }
    mesh_free(&mesh);
    return ok;
}

double floes_usual_triangles(Context *ctx, const World *world, Quality quality) {
    const Floes *floes = &world->waters.floes;
    FloeCut *cuts = NEW(ctx, FloeCut, floes->list.count);
    float spacing = SPACING[quality];
    size_t triangles = cuts ? plan_cuts_within(floes, &floes->list, &spacing, TRIANGLES[quality], cuts) : 0;
    free(cuts);
    return (double)triangles;
}

bool floes_add_drawing(Context *ctx, World *world, Quality quality) {
    const Floes *floes = &world->waters.floes;
    Scene *scene = &world->model.scene;
    size_t before = scene->instances.count;
    if (!floes_add_meshes(ctx, world, quality, SIZE_MAX, &(Appearance){0}))
        return false;
    if (!floes->pattern.count || scene->instances.count == before || world->fields.count)
        return true;
    Mesh mesh = {0};
    bool ok = build(ctx, floes, &floes->pattern, 100, SIZE_MAX, SIZE_MAX, &mesh);
    mesh.material = scene_mesh_of(scene, before)->material;
    uint32_t repeated = ok ? scene_add_mesh(ctx, scene, &mesh) : NO_INDEX;
    mesh_free(&mesh);
    for (int y = -FAR_RINGS; y <= FAR_RINGS; y++)
        for (int x = -FAR_RINGS; x <= FAR_RINGS && context_running(ctx); x++) {
            Affine place = affine_identity();
            place.m[0][3] = floes->drifted.x + (float)x * box_size(floes->area).x;
            place.m[1][3] = floes->drifted.y + (float)y * box_size(floes->area).y;
            if (x || y)
                scene_add_instance(ctx, scene, "sastrugi_ice_floes", repeated, place);
        }
    return context_running(ctx);
}

bool floes_add_particles(Context *ctx, World *world) {
    const Floes *floes = &world->waters.floes;
    Scene *scene = &world->model.scene;
    if (!floes->list.count)
        return true;
    Swarm swarm = {.material =
                       scene_add_material(ctx, scene, "sastrugi_floe_particles", material_plain(snow_colour(), 0.7f)),
                   .is_added = true};
    bool ok = swarm.material != NO_INDEX && swarm_resize(ctx, &swarm, floes->list.count);
    for (size_t i = 0; ok && i < swarm.count; i++) {
        const Floe *f = &floes->list.items[i];
        swarm.spheres[i] = (Vec4){f->position.x, f->position.y, f->position.z, sqrtf(floe_area(f) / PI_F)};
        swarm.velocities[i] = f->velocity, swarm.ids[i] = f->id,
        swarm.masses[i] = f->volume * floes_bulk_density(floes);
    }
    if (ok && ARRAY_PUSH(ctx, &scene->swarms, swarm))
        return true;
    swarm_free(&swarm);
    return false;
}

bool floes_view(const Floes *floes, Vec3 points[FLOE_VIEW_POINTS], Vec3 *camera, Vec3 *sun) {
    if (!floes_exist(floes) || box_is_empty(floes->hull))
        return false;
    Vec3 ahead = at_height(floes->heading, 0), starboard = vec3(ahead.y, -ahead.x, 0);
    Vec3 middle = at_height(plan(box_centre(floes->hull)), floes->area.low.z);
    float length = length2(plan(box_size(floes->hull)));
    for (int k = 0; k < 8; k++)
        points[k] = box_corner(floes->hull, k);
    points[8] = along3(middle, ahead, 0.7f * length), points[9] = along3(middle, ahead, -1.5f * length);
    *camera = unit3(raised(along3(scale3(ahead, 0.75f), starboard, 0.66f), 0.48f));
    *sun = unit3(raised(along3(scale3(ahead, -0.45f), starboard, 0.89f), 0.36f));
    return true;
}
