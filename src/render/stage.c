// Preparing a scene for tracing.
#include "render/stage.h"

#include <string.h>

#include "base/text.h"
#include "render/caustics.h"
#include "render/land.h"
#include "render/looks.h"
#include "render/scenery.h"

// Pure water and ice absorb red most. A material's colour is what one metre of it lets through besides.
static Body body_of(const Material *material, float top) {
    bool ice = material->substance == SUBSTANCE_ICE;
    Vec3 colour = min3(max3(rgb_of(material->colour), grey(1e-3f)), grey(1));
    Vec3 absorption = sub3(ice ? vec3(0.26f, 0.07f, 0.015f) : vec3(0.34f, 0.06f, 0.015f),
                           scale3(vec3(logf(colour.x), logf(colour.y), logf(colour.z)),
                                  material->colour_depth > 0 ? 1 / material->colour_depth : 1));
    return (Body){ice ? 1.31f : 1.333f, absorption, material->cloudiness, add3(absorption, grey(material->cloudiness)),
                  top};
}

static Prop prop_of(const Scene *scene, size_t instance, const Material *material) {
    const Affine *transform = &scene->instances.items[instance].transform;
    Prop prop = {.mesh = scene_mesh_of(scene, instance),
                 .material = *material,
                 .axes = {affine_direction(transform, vec3(1, 0, 0)), affine_direction(transform, vec3(0, 1, 0)),
                          affine_direction(transform, vec3(0, 0, 1))},
                 .origin = affine_point(transform, vec3(0, 0, 0)),
                 .mirrored = affine_determinant(transform) < 0};
    float size = maxf(largest3(prop.axes.x), maxf(largest3(prop.axes.y), largest3(prop.axes.z)));
    float scale = size > 0 ? 1 / size : 1;
    Vec3 x = scale3(prop.axes.x, scale), y = scale3(prop.axes.y, scale), z = scale3(prop.axes.z, scale);
    prop.normal_axes = (Basis){cross3(y, z), cross3(z, x), cross3(x, y)};
    prop.see_through =
        prop_refracts(&prop) || prop.material.transmission > 0 || prop.material.alpha_mode == ALPHA_BLEND;
    prop.tinted =
        prop.mesh->colours && !prop_refracts(&prop) &&
        (material->substance == scene_material_of(scene, instance)->substance || material->alpha_mode != ALPHA_OPAQUE);
    prop.is_drops = prop_refracts(&prop) && material->name && strcmp(material->name, "sastrugi_droplets") == 0;
    prop.is_frost = material->name && text_starts_with(material->name, "sastrugi_frost");
    prop.is_ferns = prop.is_frost && strcmp(material->name, "sastrugi_frost_ferns") == 0;
    prop.is_glaze = prop_refracts(&prop) && material->name &&
                    (strcmp(material->name, "sastrugi_ice") == 0 ||
                     strcmp(material->name, "sastrugi_ground_ice") == 0 || prop.is_drops);
    if (prop_refracts(&prop) && material->name && strcmp(material->name, "sastrugi_solid_ice") == 0)
        prop.bloom = 1 - material->transmission;
    if (prop_refracts(&prop))
        prop.body = body_of(material, scene_instance_bounds(scene, instance).high.z);
    return prop;
}

static bool place_props(Context *ctx, Stage *stage, const RenderOptions *options) {
    const Scene *scene = stage->scene;
    Material *materials = NEW(ctx, Material, scene->instances.count);
    stage->props = NEW(ctx, Prop, scene->instances.count + 1); // with room for the land
    bool ok = materials && stage->props && looks_apply(ctx, scene, options, materials);
    for (size_t i = 0; ok && i < scene->instances.count; i++) {
        stage->props[i] = prop_of(scene, i, &materials[i]);
        stage->any_see_through |= stage->props[i].see_through;
        stage->bare_see_through |= stage->props[i].see_through && !stage->props[i].is_glaze;
        stage->any_bodies |= prop_refracts(&stage->props[i]);
        ok = materials[i].landform == LANDFORM_NONE || stage->grain.table || grain_create(ctx, 0, &stage->grain);
    }
    free(materials);
    return ok;
}

static bool set_outdoors(Context *ctx, Stage *stage, const RenderOptions *options) {
    if (!isnan(options->fog)) // Koschmieder: at the limit of sight, 2% of contrast is left
        stage->fog = (Fog){(float)(3.912 / options->fog), box_is_empty(stage->bounds) ? 0 : stage->bounds.low.z,
                           (float)options->fog_height};
    SkyKind kind = sky_kind(options);
    bool open_air = kind != SKY_PLAIN && kind != SKY_PICTURE, small = largest3(box_size(stage->focus)) < 1000;
    Country country = {0};
    if ((kind != SKY_PLAIN && !land_lay(ctx, stage, open_air, &country)) ||
        !sky_open(ctx, &stage->sky, options, stage->scene, country.grounded ? &country.albedo : NULL))
        return false;
    if (stage_has_land(stage)) {
        size_t last = stage->scene->instances.count - 1;
        stage->props[last] = prop_of(stage->scene, last, scene_material_of(stage->scene, last));
    }
    if (country.flooded) // hills are of earth, whatever lies before them
        stage->sky.land_albedo = vec3(0.15f, 0.135f, 0.1f);
    bool hills = options->backdrop < 0 ? small && country.grounded : options->backdrop == BACKDROP_HILLS;
    return !open_air || !hills || scenery_paint_hills(ctx, &stage->sky, options->image_size[1], stage_has_land(stage));
}

static bool index_scene(Context *ctx, Stage *stage, float shutter) {
    const Scene *scene = stage->scene;
    Mesh *meshes = NEW(ctx, Mesh, scene->meshes.count);
    if (!meshes)
        return false;
    stage->bare_scene = *scene;
    stage->bare_scene.swarms.count = 0;
    stage->bare_scene.meshes.items = meshes;
    bool glazed = false;
    for (size_t i = 0; i < scene->instances.count; i++) {
        glazed |= stage->props[i].is_glaze;
        if (!stage->props[i].is_glaze)
            meshes[scene->instances.items[i].mesh] = *scene_mesh_of(scene, i);
    }
    stage->rays = rays_build_for_light(ctx, scene, shutter);
    stage->bare_rays = glazed && stage->rays ? rays_build_for_light(ctx, &stage->bare_scene, shutter) : stage->rays;
    return stage->bare_rays != NULL;
}

Stage *stage_build(Context *ctx, const Model *model, const Scene *scene, const RenderOptions *options, Box focus) {
    Stage *stage = NEW(ctx, Stage, 1);
    if (!stage)
        return NULL;
    stage->scene = scene;
    stage->bounds = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++)
        if (!scene_material_of(scene, i)->is_afloat)
            stage->bounds = box_union(stage->bounds, scene_instance_bounds(scene, i));
    stage->focus = focus;
    stage->bounces = (int)options->bounces;
    stage->shutter = isnan(options->shutter) ? 0.008f : (float)options->shutter;
    for (size_t s = 0; s < scene->swarms.count; s++) {
        const Swarm *swarm = &scene->swarms.items[s];
        stage->swarms_scatter |= !swarm->is_powder && (!swarm->is_detail || !options->hold);
        stage->swarms_shade |= !swarm->is_sparse;
        stage->swarms_are_powder = swarm->is_powder && (s == 0 || stage->swarms_are_powder);
    }
    for (size_t k = 0; k < COUNT_OF(stage->linear_of_srgb); k++)
        stage->linear_of_srgb[k] = srgb_to_linear((float)k / 255);
    gloss_table_fill(&stage->gloss);
    bool ok = place_props(ctx, stage, options) && set_outdoors(ctx, stage, options) &&
              index_scene(ctx, stage, stage->shutter);
    // Three sun rays for each pixel, in no more than a quarter of the memory.
    size_t photons = (size_t)fmin(3.0 * options->image_size[0] * options->image_size[1], ctx->memory_limit / 400);
    if (ok && lamps_collect(ctx, stage, model, options) && caustics_trace(ctx, stage, photons))
        return stage;
    stage_free(stage);
    return NULL;
}

void stage_free(Stage *stage) {
    if (!stage)
        return;
    grain_free(&stage->grain);
    caustics_free(stage->caustics);
    lamps_free(&stage->lamps);
    sky_close(&stage->sky);
    if (stage->bare_rays != stage->rays)
        rays_free(stage->bare_rays);
    free(stage->bare_scene.meshes.items);
    rays_free(stage->rays);
    land_free(&stage->land);
    free(stage->props);
    free(stage);
}
