// Appends a scene's meshes and instances to a glTF document.
//
// Turns and scales go into the vertices, so that engines see plain nodes. Only meshes with several instances need
// matrices. No vertex is split or welded.
#include <string.h>

#include "formats/gltf/writer.h"

static json_t *describe_array(GltfWriter *writer, const void *data, size_t count, size_t size, int component,
                              const char *type) {
    int target = component == GL_FLOAT ? GL_ARRAY_BUFFER : GL_ELEMENT_ARRAY_BUFFER;
    json_int_t view = gltf_add_view(writer, data, count * size, target);
    return json_pack("{sI si sI ss}", "bufferView", view, "componentType", component, "count", (json_int_t)count,
                     "type", type);
}

static json_t *add_accessor(GltfWriter *writer, json_t *accessor) {
    return json_integer(gltf_append(writer, writer->json, "accessors", accessor));
}

json_t *gltf_add_attribute(GltfWriter *writer, const void *data, size_t count, size_t components) {
    static const char *const types[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4"};
    return add_accessor(writer,
                        describe_array(writer, data, count, components * sizeof(float), GL_FLOAT, types[components]));
}

json_t *gltf_add_positions(GltfWriter *writer, const Mesh *mesh) {
    Box box = box_empty();
    for (size_t v = 0; v < mesh->vertex_count; v++)
        box = box_with(box, mesh->positions[v]);
    json_t *accessor = describe_array(writer, mesh->positions, mesh->vertex_count, sizeof(Vec3), GL_FLOAT, "VEC3");
    gltf_set(writer, accessor, "min", json_pack("[fff]", box.low.x, box.low.y, box.low.z));
    gltf_set(writer, accessor, "max", json_pack("[fff]", box.high.x, box.high.y, box.high.z));
    return add_accessor(writer, accessor);
}

// Overwrites the mesh's triangles when they fit in 16 bits.
static json_t *add_indices(GltfWriter *writer, Mesh *mesh) {
    size_t count = 3 * mesh->triangle_count;
    bool narrow = mesh->vertex_count < UINT16_MAX;
    for (size_t i = 0; i < count && narrow; i++) {
        uint16_t index = (uint16_t)mesh->triangles[i / 3][i % 3];
        memcpy((char *)mesh->triangles + i * sizeof index, &index, sizeof index);
    }
    return add_accessor(writer, describe_array(writer, mesh->triangles, count, narrow ? 2 : 4,
                                               narrow ? GL_UNSIGNED_SHORT : GL_UNSIGNED_INT, "SCALAR"));
}

// glTF wants every UV set that a material uses, and no gap before one.
static bool complete_uvs(Context *ctx, const Material *m, Mesh *mesh) {
    const Texture *maps[] = {&m->colour_map, &m->metal_rough_map, &m->normal_map, &m->occlusion_map, &m->emission_map};
    bool needed = false;
    for (int set = UV_SETS - 1; set >= 0; set--) {
        needed = needed || mesh->uvs[set];
        for (size_t k = 0; k < COUNT_OF(maps); k++)
            needed = needed || (maps[k]->image != NO_INDEX && maps[k]->uv_set == set);
        if (needed && !mesh->uvs[set] && !(mesh->uvs[set] = NEW(ctx, Vec2, mesh->vertex_count)))
            return false;
    }
    return true;
}

static json_t *add_attributes(GltfWriter *writer, Mesh *mesh, const float *cover) {
    static const char *const uv_names[UV_SETS] = {"TEXCOORD_0", "TEXCOORD_1", "TEXCOORD_2", "TEXCOORD_3"};
    size_t count = mesh->vertex_count;
    json_t *attributes = json_object();
    gltf_set(writer, attributes, "POSITION", gltf_add_positions(writer, mesh));
    if (mesh->normals)
        gltf_set(writer, attributes, "NORMAL", gltf_add_attribute(writer, mesh->normals, count, 3));
    if (mesh->normals && mesh->tangents)
        gltf_set(writer, attributes, "TANGENT", gltf_add_attribute(writer, mesh->tangents, count, 4));
    for (int set = 0; set < UV_SETS && mesh->uvs[set]; set++)
        gltf_set(writer, attributes, uv_names[set], gltf_add_attribute(writer, mesh->uvs[set], count, 2));
    for (size_t v = 0; v < count && mesh->colours; v++) {
        Vec4 c = mesh->colours[v];
        mesh->colours[v] = (Vec4){saturate(c.x), saturate(c.y), saturate(c.z), saturate(c.w)};
    }
    if (mesh->colours)
        gltf_set(writer, attributes, "COLOR_0", gltf_add_attribute(writer, mesh->colours, count, 4));
    if (cover)
        gltf_set(writer, attributes, "_SNOW_COVER", gltf_add_attribute(writer, cover, count, 1));
    return attributes;
}

static uint32_t add_mesh(GltfWriter *writer, const Instance *instance, const Affine *baked) {
    Mesh original = writer->model->scene.meshes.items[instance->mesh];
    original.velocities = NULL;
    const Flipbook *book = gltf_flipbook_of(writer, instance);
    Mesh mesh;
    uint32_t index = NO_INDEX;
    if (!mesh_copy(writer->ctx, &mesh, &original))
        return NO_INDEX;
    if (complete_uvs(writer->ctx, &writer->model->scene.materials.items[mesh.material], &mesh)) {
        mesh_transform(writer->ctx, &mesh, baked);
        json_t *primitive = json_object(), *json = gltf_named(writer, mesh.name);
        gltf_set(writer, primitive, "attributes", add_attributes(writer, &mesh, instance->cover));
        if (book)
            gltf_add_targets(writer, primitive, &mesh, book, baked);
        gltf_set(writer, primitive, "indices", add_indices(writer, &mesh));
        gltf_set(writer, primitive, "material", json_integer(gltf_append_material(writer, mesh.material)));
        gltf_append(writer, json, "primitives", primitive);
        index = gltf_append(writer, writer->json, "meshes", json);
    }
    gltf_keep_mesh(writer, &mesh);
    return index;
}

// A node's matrix must be a scale, a turn and a move: its columns are at right angles, and none vanishes.
static bool suits_node(const Affine *transform) {
    Vec3 columns[3];
    for (int k = 0; k < 3; k++)
        columns[k] = unit3(affine_direction(transform, vec3(k == 0, k == 1, k == 2)));
    for (int k = 0; k < 3; k++)
        if (!(fabsf(dot3(columns[k], columns[(k + 1) % 3])) < 1e-6f))
            return false;
    return affine_determinant(transform) != 0;
}

static uint32_t add_node(GltfWriter *writer, const Instance *instance, bool shared) {
    Affine whole = affine_product(&writer->from_world, &instance->transform);
    Affine baked = linear_part(&writer->from_world), undone = affine_inverse(&baked);
    Affine transform = affine_product(&whole, &undone);
    uint32_t own = NO_INDEX, *index = &writer->meshes[instance->mesh];
    if (!shared || !suits_node(&transform)) {
        baked = linear_part(&whole);
        transform = translation_by((double[]){whole.m[0][3], whole.m[1][3], whole.m[2][3]});
        index = &own;
    }
    if (*index == NO_INDEX)
        *index = add_mesh(writer, instance, &baked);
    json_t *node = gltf_named(writer, instance->name);
    gltf_set(writer, node, "mesh", json_integer(*index));
    gltf_set_transform(writer, node, &transform);
    return gltf_append(writer, writer->json, "nodes", node);
}

bool gltf_append_instances(GltfWriter *writer, uint32_t input, const char *root_name) {
    const Scene *scene = &writer->model->scene;
    uint32_t *uses = NEW(writer->ctx, uint32_t, scene->meshes.count);
    if (!uses)
        return false;
    for (size_t i = 0; i < scene->instances.count; i++)
        uses[scene->instances.items[i].mesh] += scene->instances.items[i].input == input;
    Indices animated = {0};
    json_t *root = gltf_named(writer, root_name);
    for (size_t i = 0; i < scene->instances.count && context_running(writer->ctx); i++) {
        const Instance *instance = &scene->instances.items[i];
        if (instance->input != input || !scene_mesh_of(scene, i)->triangle_count)
            continue;
        uint32_t node = add_node(writer, instance, uses[instance->mesh] > 1);
        gltf_append(writer, root, "children", json_integer(node));
        if (gltf_flipbook_of(writer, instance) && !ARRAY_PUSH(writer->ctx, &animated, node))
            break;
    }
    if (animated.count)
        gltf_add_sequence(writer, input, root_name, &animated);
    const Animation *animation = writer->snapshot ? NULL : scene_animation_of(scene, input);
    if (animation && animation->frame_count > 1 && animated.count < animation->flipbooks.count)
        context_warn(writer->ctx,
                     "%s: its topology changes, so glTF holds the first frame alone; write .usda, or NAME####.glb",
                     root_name);
    ARRAY_FREE(&animated);
    free(uses);
    json_t *shown = gltf_shown_scene(writer, writer->json);
    gltf_append(writer, shown, "nodes", json_integer(gltf_append(writer, writer->json, "nodes", root)));
    return context_running(writer->ctx);
}
