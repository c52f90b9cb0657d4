// Scene storage and surface look-ups.
#include "geometry/scene.h"

#include "base/text.h"
#include "geometry/animation.h"

Texture texture_of(uint32_t image) {
    return (Texture){.image = image, .transform = {{1, 0, 0}, {0, 1, 0}}};
}

Material material_plain(Vec3 colour, float roughness) {
    Texture none = texture_of(NO_INDEX);
    return (Material){.colour = {colour.x, colour.y, colour.z, 1},
                      .roughness = roughness,
                      .normal_scale = 1,
                      .refractive_index = 1.5f,
                      .colour_map = none,
                      .metal_rough_map = none,
                      .normal_map = none,
                      .occlusion_map = none,
                      .emission_map = none,
                      .alpha_cutoff = 0.5f};
}

uint32_t scene_add_mesh(Context *ctx, Scene *scene, Mesh *mesh) {
    if (!ARRAY_PUSH(ctx, &scene->meshes, *mesh)) {
        mesh_free(mesh);
        return NO_INDEX;
    }
    *mesh = (Mesh){0};
    return (uint32_t)scene->meshes.count - 1;
}

uint32_t scene_add_image(Context *ctx, Scene *scene, Image *image) {
    if (!ARRAY_PUSH(ctx, &scene->images, *image)) {
        image_free(image);
        return NO_INDEX;
    }
    *image = (Image){0};
    return (uint32_t)scene->images.count - 1;
}

uint32_t scene_add_material(Context *ctx, Scene *scene, const char *name, Material material) {
    material.name = text_copy(ctx, name);
    if (material.name && ARRAY_PUSH(ctx, &scene->materials, material))
        return (uint32_t)scene->materials.count - 1;
    free(material.name);
    return NO_INDEX;
}

uint32_t scene_add_instance(Context *ctx, Scene *scene, const char *name, uint32_t mesh, Affine transform) {
    Instance instance = {text_copy(ctx, name), mesh, transform, NO_INDEX, NO_INDEX};
    if (instance.name && ARRAY_PUSH(ctx, &scene->instances, instance))
        return (uint32_t)scene->instances.count - 1;
    free(instance.name);
    return NO_INDEX;
}

bool scene_add_object(Context *ctx, Scene *scene, Mesh *mesh) {
    uint32_t index = scene_add_mesh(ctx, scene, mesh);
    return index != NO_INDEX &&
           scene_add_instance(ctx, scene, scene->meshes.items[index].name, index, affine_identity()) != NO_INDEX;
}

SceneMark scene_mark(const Scene *scene) {
    return (SceneMark){scene->meshes.count,    scene->materials.count, scene->images.count,
                       scene->instances.count, scene->swarms.count,    scene->volumes.count};
}

void scene_truncate(Scene *scene, SceneMark mark) {
    while (scene->meshes.count > mark.meshes)
        mesh_free(&scene->meshes.items[--scene->meshes.count]);
    while (scene->materials.count > mark.materials)
        free(scene->materials.items[--scene->materials.count].name);
    while (scene->images.count > mark.images)
        image_free(&scene->images.items[--scene->images.count]);
    while (scene->volumes.count > mark.volumes)
        free(scene->volumes.items[--scene->volumes.count].extinction);
    while (scene->swarms.count > mark.swarms)
        swarm_free(&scene->swarms.items[--scene->swarms.count]);
    while (scene->instances.count > mark.instances) {
        free(scene->instances.items[--scene->instances.count].name);
        free(scene->instances.items[scene->instances.count].cover);
    }
}

void scene_free(Scene *scene) {
    scene_truncate(scene, (SceneMark){0});
    ARRAY_FREE(&scene->meshes);
    ARRAY_FREE(&scene->materials);
    ARRAY_FREE(&scene->images);
    ARRAY_FREE(&scene->instances);
    ARRAY_FREE(&scene->lights);
    ARRAY_FREE(&scene->viewpoints);
    ARRAY_FREE(&scene->volumes);
    ARRAY_FREE(&scene->swarms);
    scene_stop(scene);
}

bool swarm_resize(Context *ctx, Swarm *swarm, size_t count) {
    swarm_free(swarm);
    swarm->spheres = NEW(ctx, Vec4, count);
    swarm->velocities = NEW(ctx, Vec3, count);
    swarm->ids = NEW(ctx, int64_t, count);
    swarm->masses = NEW(ctx, double, count);
    bool ok = swarm->spheres && swarm->velocities && swarm->ids && swarm->masses;
    swarm->count = ok ? count : 0;
    return ok;
}

void swarm_free(Swarm *swarm) {
    free(swarm->spheres);
    free(swarm->velocities);
    free(swarm->ids);
    free(swarm->masses);
    swarm->count = 0, swarm->spheres = NULL, swarm->velocities = NULL, swarm->ids = NULL, swarm->masses = NULL;
}

size_t scene_particle_count(const Scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->swarms.count; i++)
        count += scene->swarms.items[i].count;
    return count;
}

Box scene_instance_bounds(const Scene *scene, size_t instance) {
    const Mesh *mesh = scene_mesh_of(scene, instance);
    Box box = box_empty();
    for (size_t v = 0; v < mesh->vertex_count; v++)
        box = box_with(box, affine_point(&scene->instances.items[instance].transform, mesh->positions[v]));
    return box;
}

Box scene_bounds(const Scene *scene) {
    Box box = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++)
        box = box_union(box, scene_instance_bounds(scene, i));
    return box;
}

// A picture's file is kept twice, in its document and by itself. Its pixels count once they have been decoded.
double scene_memory(const Scene *scene) {
    double bytes = 17e6 + 160 * (double)scene_triangle_count(scene);
    for (const Image *image = scene->images.items; image < scene->images.items + scene->images.count; image++)
        if (image->encoded.count)
            bytes += 2 * (double)image->encoded.count + (image->rgba ? 4.0 * image->width * image->height : 0);
    return bytes;
}

size_t scene_triangle_count(const Scene *scene) {
    size_t count = 0;
    for (size_t i = 0; i < scene->instances.count; i++)
        count += scene_mesh_of(scene, i)->triangle_count;
    return count;
}

void scene_triangle(const Scene *scene, size_t instance, size_t triangle, Vec3 corners[3]) {
    const Mesh *mesh = scene_mesh_of(scene, instance);
    for (int k = 0; k < 3; k++)
        corners[k] =
            affine_point(&scene->instances.items[instance].transform, mesh->positions[mesh->triangles[triangle][k]]);
}

static float blend(Anchor at, float a, float b, float c) {
    return a + at.u * (b - a) + at.v * (c - a);
}

Vec2 scene_uv(const Scene *scene, Anchor at, int uv_set) {
    const Mesh *mesh = scene_mesh_of(scene, at.instance);
    const Vec2 *uvs = uv_set < UV_SETS ? mesh->uvs[uv_set] : NULL;
    if (!uvs)
        return vec2(0, 0);
    const uint32_t *v = mesh->triangles[at.triangle];
    return vec2(blend(at, uvs[v[0]].x, uvs[v[1]].x, uvs[v[2]].x), blend(at, uvs[v[0]].y, uvs[v[1]].y, uvs[v[2]].y));
}

Vec4 scene_sample(const Scene *scene, Anchor at, const Texture *texture) {
    if (texture->image == NO_INDEX)
        return (Vec4){1, 1, 1, 1};
    Vec2 uv = scene_uv(scene, at, texture->uv_set);
    const float(*m)[3] = texture->transform;
    Vec2 moved = vec2(m[0][0] * uv.x + m[0][1] * uv.y + m[0][2], m[1][0] * uv.x + m[1][1] * uv.y + m[1][2]);
    return image_sample(&scene->images.items[texture->image], moved, texture->wrap);
}

Vec4 scene_vertex_colour(const Scene *scene, Anchor at) {
    const Mesh *mesh = scene_mesh_of(scene, at.instance);
    if (!mesh->colours)
        return (Vec4){1, 1, 1, 1};
    const uint32_t *v = mesh->triangles[at.triangle];
    Vec4 a = mesh->colours[v[0]], b = mesh->colours[v[1]], c = mesh->colours[v[2]];
    return (Vec4){blend(at, a.x, b.x, c.x), blend(at, a.y, b.y, c.y), blend(at, a.z, b.z, c.z),
                  blend(at, a.w, b.w, c.w)};
}

Vec4 scene_colour(const Scene *scene, Anchor at) {
    const Material *material = scene_material_of(scene, at.instance);
    Vec4 base = material->colour, tint = scene_vertex_colour(scene, at);
    Vec4 map = scene_sample(scene, at, &material->colour_map);
    if (material->colour_map.image != NO_INDEX)
        map = (Vec4){srgb_to_linear(map.x), srgb_to_linear(map.y), srgb_to_linear(map.z), map.w};
    return (Vec4){base.x * tint.x * map.x, base.y * tint.y * map.y, base.z * tint.z * map.z, base.w * tint.w * map.w};
}

bool scene_has_holes(const Scene *scene, size_t instance) {
    const Material *material = scene_material_of(scene, instance);
    if (material->alpha_mode == ALPHA_OPAQUE)
        return false;
    uint32_t image = material->colour_map.image;
    return (image != NO_INDEX && scene->images.items[image].has_alpha) || scene_mesh_of(scene, instance)->colours ||
           (material->alpha_mode == ALPHA_MASK && material->colour.w < material->alpha_cutoff);
}

bool scene_is_hole(const Scene *scene, Anchor at) {
    const Material *material = scene_material_of(scene, at.instance);
    if (material->alpha_mode == ALPHA_OPAQUE)
        return false;
    float alpha = scene_sample(scene, at, &material->colour_map).w * scene_vertex_colour(scene, at).w;
    return material->alpha_mode == ALPHA_MASK ? alpha * material->colour.w < material->alpha_cutoff : alpha < 0.5f;
}

bool scene_view_without(Context *ctx, const Scene *whole, const Indices *hidden, Scene *view) {
    *view = *whole;
    view->instances.items = memory_copy(ctx, whole->instances.items, whole->instances.count, sizeof(Instance));
    view->meshes.items = NEW(ctx, Mesh, ++view->meshes.count);
    for (size_t m = 0; view->meshes.items && m < whole->meshes.count; m++)
        view->meshes.items[m] = whole->meshes.items[m];
    for (size_t k = 0; view->instances.items && k < hidden->count; k++)
        view->instances.items[hidden->items[k]].mesh = (uint32_t)whole->meshes.count;
    return context_running(ctx);
}

void scene_free_view(Scene *view) {
    free(view->instances.items);
    free(view->meshes.items);
}
