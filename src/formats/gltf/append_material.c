// Appends a scene's materials and pictures to a glTF document.
#include "formats/gltf/writer.h"
#include "formats/picture.h"

// NO_INDEX for a picture that cannot be had as PNG or JPEG.
static uint32_t add_image(GltfWriter *writer, uint32_t index) {
    if (writer->images[index] != NO_INDEX)
        return writer->images[index];
    const Image *image = &writer->model->scene.images.items[index];
    Bytes file = {0};
    if (picture_encode_common(writer->ctx, image, &file) && file.count) {
        json_t *json = gltf_named(writer, image->name);
        gltf_set(writer, json, "bufferView", json_integer(gltf_add_view(writer, file.items, file.count, 0)));
        gltf_set(writer, json, "mimeType",
                 json_string(picture_extension(&file)[0] == 'p' ? "image/png" : "image/jpeg"));
        writer->images[index] = gltf_append(writer, writer->json, "images", json);
    }
    gltf_keep(writer, file.items);
    return writer->images[index];
}

static json_t *use_extension(GltfWriter *writer, json_t *owner, const char *name) {
    gltf_declare(writer, "extensionsUsed", name);
    return gltf_child(writer, gltf_child(writer, owner, "extensions"), name);
}

static void set_uv_transform(GltfWriter *writer, json_t *use, const Texture *texture) {
    const float(*m)[3] = texture->transform;
    if (m[0][0] == 1 && m[0][1] == 0 && m[0][2] == 0 && m[1][0] == 0 && m[1][1] == 1 && m[1][2] == 0)
        return;
    double angle = atan2f(-m[1][0], m[0][0]);
    json_t *json = use_extension(writer, use, "KHR_texture_transform");
    gltf_set(writer, json, "offset", json_pack("[ff]", m[0][2], m[1][2]));
    gltf_set(writer, json, "rotation", json_real(angle));
    gltf_set(writer, json, "scale",
             json_pack("[ff]", hypotf(m[0][0], m[1][0]), m[0][1] * sin(angle) + m[1][1] * cos(angle)));
}

// Returns the new member of `owner`, or NULL when there is no picture.
static json_t *set_texture(GltfWriter *writer, json_t *owner, const char *key, const Texture *texture) {
    enum { GL_LINEAR = 9729, GL_LINEAR_MIPMAP_LINEAR = 9987 };
    static const int wraps[] = {
        [WRAP_REPEAT] = GL_REPEAT, [WRAP_CLAMP] = GL_CLAMP_TO_EDGE, [WRAP_MIRROR] = GL_MIRRORED_REPEAT};
    uint32_t image =
        texture->image == NO_INDEX || texture->uv_set >= UV_SETS ? NO_INDEX : add_image(writer, texture->image);
    if (image == NO_INDEX)
        return NULL;
    json_int_t sampler =
        gltf_append(writer, writer->json, "samplers",
                    json_pack("{si si si si}", "magFilter", GL_LINEAR, "minFilter", GL_LINEAR_MIPMAP_LINEAR, "wrapS",
                              wraps[texture->wrap[0]], "wrapT", wraps[texture->wrap[1]]));
    uint32_t index = gltf_append(writer, writer->json, "textures",
                                 json_pack("{sI sI}", "source", (json_int_t)image, "sampler", sampler));
    json_t *use = gltf_child(writer, owner, key);
    gltf_set(writer, use, "index", json_integer(index));
    if (texture->uv_set)
        gltf_set(writer, use, "texCoord", json_integer(texture->uv_set));
    set_uv_transform(writer, use, texture);
    return use;
}

static void set_surface(GltfWriter *writer, json_t *json, const Material *material) {
    json_t *surface = gltf_child(writer, json, "pbrMetallicRoughness");
    Vec4 c = material->colour;
    gltf_set(writer, surface, "baseColorFactor",
             json_pack("[ffff]", saturate(c.x), saturate(c.y), saturate(c.z), saturate(c.w)));
    gltf_set(writer, surface, "metallicFactor", json_real(saturate(material->metalness)));
    gltf_set(writer, surface, "roughnessFactor", json_real(saturate(material->roughness)));
    set_texture(writer, surface, "baseColorTexture", &material->colour_map);
    set_texture(writer, surface, "metallicRoughnessTexture", &material->metal_rough_map);
    set_texture(writer, json, "occlusionTexture", &material->occlusion_map);
    json_t *normal_map = set_texture(writer, json, "normalTexture", &material->normal_map);
    if (normal_map)
        gltf_set(writer, normal_map, "scale", json_real(material->normal_scale));
}

static void set_emission(GltfWriter *writer, json_t *json, const Material *material) {
    if (largest3(material->emission) == 0)
        return;
    float strength = maxf(largest3(material->emission), 1);
    Vec3 e = scale3(material->emission, 1 / strength);
    gltf_set(writer, json, "emissiveFactor", json_pack("[fff]", saturate(e.x), saturate(e.y), saturate(e.z)));
    set_texture(writer, json, "emissiveTexture", &material->emission_map);
    if (strength > 1)
        gltf_set(writer, use_extension(writer, json, "KHR_materials_emissive_strength"), "emissiveStrength",
                 json_real(strength));
}

static void set_transparency(GltfWriter *writer, json_t *json, const Material *material) {
    if (material->alpha_mode != ALPHA_OPAQUE)
        gltf_set(writer, json, "alphaMode", json_string(material->alpha_mode == ALPHA_MASK ? "MASK" : "BLEND"));
    if (material->alpha_mode == ALPHA_MASK)
        gltf_set(writer, json, "alphaCutoff", json_real(maxf(material->alpha_cutoff, 0)));
    if (material->transmission > 0) {
        gltf_set(writer, use_extension(writer, json, "KHR_materials_transmission"), "transmissionFactor",
                 json_real(saturate(material->transmission)));
        gltf_set(writer, use_extension(writer, json, "KHR_materials_ior"), "ior",
                 json_real(maxf(material->refractive_index, 1)));
    }
}

uint32_t gltf_append_material(GltfWriter *writer, uint32_t index) {
    if (writer->materials[index] != NO_INDEX)
        return writer->materials[index];
    const Material *material = &writer->model->scene.materials.items[index];
    json_t *json = gltf_named(writer, material->name);
    set_surface(writer, json, material);
    set_emission(writer, json, material);
    set_transparency(writer, json, material);
    if (material->double_sided)
        gltf_set(writer, json, "doubleSided", json_true());
    return writer->materials[index] = gltf_append(writer, writer->json, "materials", json);
}
