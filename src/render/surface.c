// Interpolation of vertex attributes, and glTF's texture maps.
#include "render/surface.h"

#include "geometry/shading.h"
#include "render/sand.h"
#include "render/stone.h"

static Vec3 blend3(Anchor at, Vec3 a, Vec3 b, Vec3 c) {
    return along3(along3(a, sub3(b, a), at.u), sub3(c, a), at.v);
}

static float decode(const Stage *stage, float srgb) {
    float x = saturate(srgb) * 255;
    int below = (int)x;
    return lerpf(stage->linear_of_srgb[below], stage->linear_of_srgb[below + 1], x - (float)below);
}

static Vec4 sample_colour(const Stage *stage, Anchor at, const Texture *texture) {
    Vec4 texel = scene_sample(stage->scene, at, texture);
    return (Vec4){decode(stage, texel.x), decode(stage, texel.y), decode(stage, texel.z), texel.w};
}

Vec3 surface_emission(const Stage *stage, Anchor at) {
    const Material *material = &stage->props[at.instance].material;
    if (material->emission_map.image == NO_INDEX)
        return material->emission;
    return mul3(material->emission, rgb_of(sample_colour(stage, at, &material->emission_map)));
}

static void apply_material(const Stage *stage, Anchor at, Surface *surface) {
    const Material *material = &surface->prop->material;
    Finish finish = {rgb_of(material->colour), material->metalness, material->roughness, material->refractive_index,
                     material->transmission};
    float alpha = material->colour.w;
    if (material->colour_map.image != NO_INDEX) {
        Vec4 texel = sample_colour(stage, at, &material->colour_map);
        finish.colour = mul3(finish.colour, rgb_of(texel));
        alpha *= texel.w;
    }
    if (surface->prop->tinted) {
        Vec4 tint = scene_vertex_colour(stage->scene, at);
        finish.colour = mul3(finish.colour, rgb_of(tint));
        alpha *= tint.w;
    }
    if (material->metal_rough_map.image != NO_INDEX) {
        Vec4 texel = scene_sample(stage->scene, at, &material->metal_rough_map);
        finish.roughness *= texel.y;
        finish.metalness *= texel.z;
    }
    finish.colour = min3(max3(finish.colour, grey(0)), grey(1));
    surface->finish = finish;
    surface->opacity = material->alpha_mode == ALPHA_BLEND ? saturate(alpha) : 1;
    surface->emission = surface_emission(stage, at);
}

Finish surface_dry_finish(const Stage *stage, Anchor at, Vec3 under) {
    Surface surface = {.prop = &stage->props[at.instance]};
    apply_material(stage, at, &surface);
    if (surface.prop->is_frost)
        surface.finish.colour = lerp3(under, surface.finish.colour, surface.opacity);
    return surface.finish;
}

// Interpolates the normals, and lifts the point onto the vertices' tangent planes so that a coarse
// mesh does not shadow itself in facets (Hanika 2021).
static void apply_normals(Anchor at, const Vec3 corners[3], Surface *surface) {
    const Prop *prop = surface->prop;
    const uint32_t *v = prop->mesh->triangles[at.triangle];
    float weights[3] = {1 - at.u - at.v, at.u, at.v};
    Vec3 sum = {0}, lift = {0};
    for (int k = 0; k < 3; k++) {
        Vec3 normal = from_basis(&prop->normal_axes, prop->mesh->normals[v[k]]);
        float length = length3(normal);
        if (!(length > 0))
            return;
        normal = scale3(normal, copysignf(1 / length, dot3(normal, surface->face)));
        sum = along3(sum, normal, weights[k]);
        lift = along3(lift, normal, weights[k] * maxf(0, dot3(sub3(corners[k], surface->position), normal)));
    }
    surface->smooth = unit3(sum);
    surface->lift = lift;
}

// The directions in which a normal map's red and green tilt the normal, for the outer side.
static bool tangent_frame(Anchor at, const Vec3 corners[3], const Surface *surface, Vec3 outer, Basis *frame) {
    const Prop *prop = surface->prop;
    const Mesh *mesh = prop->mesh;
    const uint32_t *v = mesh->triangles[at.triangle];
    int set = prop->material.normal_map.uv_set;
    Vec3 tangent, up_the_picture;
    float handedness;
    if (mesh->tangents) {
        tangent = from_basis(&prop->axes, blend3(at, rgb_of(mesh->tangents[v[0]]), rgb_of(mesh->tangents[v[1]]),
                                                 rgb_of(mesh->tangents[v[2]])));
        handedness = prop->mirrored ? -mesh->tangents[v[0]].w : mesh->tangents[v[0]].w;
    } else if (triangle_uv_ways(mesh, set, at.triangle, corners, &tangent, &up_the_picture)) {
        handedness = dot3(cross3(outer, tangent), up_the_picture);
    } else {
        return false;
    }
    tangent = along3(tangent, outer, -dot3(tangent, outer));
    if (!(dot3(tangent, tangent) > 0))
        return false;
    tangent = unit3(tangent);
    *frame = (Basis){tangent, scale3(cross3(outer, tangent), copysignf(1, handedness)), outer};
    return true;
}

static void apply_normal_map(const Stage *stage, Anchor at, const Vec3 corners[3], Surface *surface) {
    const Material *material = &surface->prop->material;
    float side = surface->from_outside ? 1 : -1;
    Basis frame;
    if (!stage->scene->images.items[material->normal_map.image].rgba ||
        !tangent_frame(at, corners, surface, scale3(surface->smooth, side), &frame))
        return;
    Vec3 tilt = normal_map_tilt(stage->scene, material, at);
    surface->normal = unit3(scale3(from_basis(&frame, tilt), side));
}

uint64_t surface_cell(Vec3 point, float size) {
    int exponent;
    frexpf(size, &exponent);
    Vec3 cell = scale3(point, ldexpf(1, -exponent));
    uint64_t key = random_key((uint64_t)exponent, (uint64_t)llrintf(cell.x));
    return random_key(random_key(key, (uint64_t)llrintf(cell.y)), (uint64_t)llrintf(cell.z));
}

// Each grain has its own shade and tilt. Where a pixel covers many, their contrast fades.
static void apply_grain(Surface *surface, float footprint) {
    const float grain = 5e-4f;
    float size = maxf(0.6f * footprint, grain), contrast = sqrtf(sqrtf(grain / size));
    uint64_t key = surface_cell(surface->position, size);
    float mineral = random_unit(key, 0), shade = mineral < 0.07f ? -0.8f : 0.9f * (mineral - 0.468f);
    surface->finish.colour = min3(scale3(surface->finish.colour, 1 + contrast * shade), grey(1));
    surface->normal = around_axis(surface->normal, 1 - 0.2f * contrast * random_unit(key, 1), random_unit(key, 2));
}

// A film of water turns back light that the surface has scattered, which then meets the surface
// again and is absorbed more (Angstrom 1925; Lekner and Dorf 1988). Water in the pores darkens it further.
static float wet_albedo(float dry) {
    const float turned_back = 0.475f;
    float soaked = dry * (0.75f + 0.25f * dry);
    return soaked * (1 - turned_back) / (1 - soaked * turned_back);
}

static void apply_wetness(Surface *surface, float wetness) {
    Finish *finish = &surface->finish;
    Vec3 wet = vec3(wet_albedo(finish->colour.x), wet_albedo(finish->colour.y), wet_albedo(finish->colour.z));
    float film = smoothstep(0.3f, 1, wetness); // the pores fill first
    finish->colour = lerp3(finish->colour, wet, smoothstep(0, 0.6f, wetness) * (1 - finish->metalness));
    finish->roughness = lerpf(finish->roughness, minf(finish->roughness, 0.12f), film);
    finish->refractive_index = lerpf(finish->refractive_index, 1.333f, film);
    surface->normal = unit3(lerp3(surface->normal, surface->smooth, 0.6f * film));
}

void surface_immerse(Surface *surface) {
    Vec3 dry = surface->finish.colour, wet = vec3(wet_albedo(dry.x), wet_albedo(dry.y), wet_albedo(dry.z));
    surface->finish.colour = lerp3(lerp3(dry, wet, 0.7f), dry, surface->finish.metalness);
    surface->finish.refractive_index = 1.1f;
}

// Its floor is shaded as a hollow that mirrors the drop's top, which stands for the caustic at the cost of one ray.
void surface_under_drop(const Stage *stage, const Prop *drops, Surface *surface) {
    surface_immerse(surface);
    Hit hit;
    if (surface->finish.metalness > 0.5f || !drops->mesh->normals ||
        !rays_hit(stage->rays, surface_above(surface), surface->face, INFINITY, &hit) ||
        &stage->props[hit.at.instance] != drops)
        return;
    const uint32_t *v = drops->mesh->triangles[hit.at.triangle];
    const Vec3 *normals = drops->mesh->normals;
    Vec3 top = unit3(from_basis(&drops->normal_axes, blend3(hit.at, normals[v[0]], normals[v[1]], normals[v[2]])));
    surface->normal = unit3(along3(surface->normal, in_plane3(top, surface->face), -1.2f));
    float rim = smoothstep(0.35f, 0.85f, length3(in_plane3(top, surface->face))); // light is bent away from under it
    surface->finish.colour = min3(scale3(surface->finish.colour, lerpf(1.2f, 0.5f, rim)), grey(1));
    surface->finish.refractive_index = 1;
}

// Tips a normal that faces away from the viewer until it is just visible.
static Vec3 facing(Vec3 normal, Vec3 direction) {
    float hidden = dot3(normal, direction) + 0.02f;
    return hidden > 0 ? unit3(along3(normal, direction, -hidden)) : normal;
}

static inline Vec3 locate(const Prop *prop, Anchor at, Vec3 corners[3]) {
    const uint32_t *v = prop->mesh->triangles[at.triangle];
    for (int k = 0; k < 3; k++)
        corners[k] = add3(prop->origin, from_basis(&prop->axes, prop->mesh->positions[v[k]]));
    return blend3(at, corners[0], corners[1], corners[2]);
}

static inline void open_surface(const Stage *stage, const Hit *hit, Vec3 direction, Surface *surface) {
    const Prop *prop = surface->prop = &stage->props[hit->at.instance];
    surface->from_outside = prop_entered(prop, hit, direction);
    surface->face = dot3(hit->normal, direction) < 0 ? hit->normal : negated(hit->normal);
    surface->normal = surface->smooth = surface->face;
    surface->lift = grey(0);
    apply_material(stage, hit->at, surface);
}

static void apply_weathering(const Stage *stage, Surface *surface) {
    const Material *material = &surface->prop->material;
    float wetness = material->wetness;
    if (stage->scene->wet && !prop_refracts(surface->prop))
        wetness = maxf(wetness, wet_map_at(stage->scene->wet, surface->position, surface->smooth));
    if (wetness > 0)
        apply_wetness(surface, saturate(wetness));
    if (material->dust > 0)
        surface->finish.dust = material->dust * smoothstep(-0.3f, 0.8f, surface->smooth.z);
}

// Stopping just short along the ray saves fetching the corners. Only a path that goes through needs them.
void surface_roughly_at(const Stage *stage, const Hit *hit, Vec3 origin, Vec3 direction, Surface *surface) {
    Vec3 corners[3];
    open_surface(stage, hit, direction, surface);
    surface->position = surface->prop->see_through ? locate(surface->prop, hit->at, corners)
                                                   : along3(origin, direction, 0.9999f * hit->distance);
    apply_weathering(stage, surface);
}

void surface_at(const Stage *stage, const Hit *hit, Vec3 direction, float footprint, Surface *surface) {
    Vec3 corners[3];
    open_surface(stage, hit, direction, surface);
    const Prop *prop = surface->prop;
    surface->position = locate(prop, hit->at, corners);
    if (prop->mesh->normals)
        apply_normals(hit->at, corners, surface);
    surface->normal = surface->smooth;
    Anchor at = hit->at;
    bool is_rough = footprint > 0 && prop->material.landform != LANDFORM_NONE;
    Roughness roughness = is_rough ? stone_roughen(stage, prop, corners, footprint, &at) : (Roughness){{0}};
    if (at.u != hit->at.u)
        apply_material(stage, at, surface);
    if (footprint > 0 && prop->material.normal_map.image != NO_INDEX)
        apply_normal_map(stage, at, corners, surface);
    if (is_rough)
        stone_apply(roughness, surface);
    if (footprint > 0 && prop->material.grain_size > 0)
        sand_apply_grains(surface);
    else if (footprint > 0 && prop->material.substance == SUBSTANCE_SAND)
        apply_grain(surface, footprint);
    apply_weathering(stage, surface);
    surface->normal = facing(surface->normal, direction);
}
