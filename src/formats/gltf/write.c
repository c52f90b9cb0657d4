// Assembles a glTF document and writes it as GLB, or as JSON with a buffer beside it.
#include <string.h>

#include "base/text.h"
#include "formats/gltf/writer.h"

static void check_built(GltfWriter *writer, int status) {
    if (status != 0)
        context_record(writer->ctx, STATUS_FAILED,
                       "cannot build the glTF document: memory ran out or a value is not finite; lower --quality");
}

void gltf_set(GltfWriter *writer, json_t *object, const char *key, json_t *value) {
    check_built(writer, json_object_set_new(object, key, value));
}

uint32_t gltf_append(GltfWriter *writer, json_t *object, const char *key, json_t *value) {
    if (!json_is_array(json_object_get(object, key)))
        gltf_set(writer, object, key, json_array());
    json_t *array = json_object_get(object, key);
    check_built(writer, json_array_append_new(array, value));
    return (uint32_t)json_array_size(array) - 1;
}

json_t *gltf_child(GltfWriter *writer, json_t *object, const char *key) {
    if (!json_is_object(json_object_get(object, key)))
        gltf_set(writer, object, key, json_object());
    return json_object_get(object, key);
}

json_t *gltf_named(GltfWriter *writer, const char *name) {
    char *printable = name_from_file(writer->ctx, name ? name : "");
    json_t *object = printable && printable[0] ? json_pack("{ss}", "name", printable) : json_object();
    free(printable);
    return object;
}

void gltf_declare(GltfWriter *writer, const char *list, const char *extension) {
    const json_t *names = json_object_get(writer->json, list);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && strcmp(name, extension) == 0)
            return;
    }
    gltf_append(writer, writer->json, list, json_string(extension));
}

static size_t padding(size_t size) {
    return (4 - size % 4) % 4;
}

void gltf_keep(GltfWriter *writer, void *block) {
    if (block && !ARRAY_PUSH(writer->ctx, &writer->kept, block))
        free(block);
}

void gltf_keep_mesh(GltfWriter *writer, Mesh *mesh) {
    void *blocks[] = {mesh->positions, mesh->normals, mesh->tangents, mesh->colours, mesh->triangles};
    for (size_t k = 0; k < COUNT_OF(blocks); k++)
        gltf_keep(writer, blocks[k]);
    for (int set = 0; set < UV_SETS; set++)
        gltf_keep(writer, mesh->uvs[set]);
    mesh_free(&(Mesh){mesh->name, .velocities = mesh->velocities});
    *mesh = (Mesh){0};
}

size_t gltf_add_bytes(GltfWriter *writer, const void *data, size_t size) {
    size_t offset = writer->binary_size += padding(writer->binary_size);
    if (size && ARRAY_PUSH(writer->ctx, &writer->pieces, (GltfPiece){data, size}))
        writer->binary_size += size;
    return offset;
}

uint32_t gltf_add_view(GltfWriter *writer, const void *data, size_t size, int target) {
    json_int_t offset = (json_int_t)gltf_add_bytes(writer, data, size);
    json_t *view = json_pack("{si sI sI}", "buffer", 0, "byteOffset", offset, "byteLength", (json_int_t)size);
    if (target)
        gltf_set(writer, view, "target", json_integer(target));
    return gltf_append(writer, writer->json, "bufferViews", view);
}

void gltf_set_transform(GltfWriter *writer, json_t *node, const Affine *transform) {
    const double(*m)[4] = transform->m;
    bool moves = false, turns = false;
    for (int row = 0; row < 3; row++) {
        moves = moves || fabs(m[row][3]) > 1e-9;
        for (int column = 0; column < 3; column++)
            turns = turns || fabs(m[row][column] - (row == column)) > 1e-12;
    }
    if (moves && !turns)
        gltf_set(writer, node, "translation", json_pack("[fff]", m[0][3], m[1][3], m[2][3]));
    for (int k = 0; k < 16 && turns; k++)
        gltf_append(writer, node, "matrix", json_real(k % 4 < 3 ? m[k % 4][k / 4] : k == 15));
}

json_t *gltf_shown_scene(GltfWriter *writer, json_t *document) {
    const json_t *scenes = json_object_get(document, "scenes"), *nodes = json_object_get(document, "nodes");
    if (json_array_size(scenes))
        return json_array_get(scenes, gltf_size_or(document, "scene", 0));
    size_t count = json_array_size(nodes);
    bool *is_child = NEW(writer->ctx, bool, count);
    if (!is_child)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const json_t *children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++)
            is_child[gltf_size(json_array_get(children, k))] = true;
    }
    json_t *scene = json_object();
    for (size_t i = 0; i < count; i++)
        if (!is_child[i])
            gltf_append(writer, scene, "nodes", json_integer((json_int_t)i));
    free(is_child);
    gltf_set(writer, document, "scene", json_integer(gltf_append(writer, document, "scenes", scene)));
    return json_array_get(json_object_get(document, "scenes"), 0);
}

// The first glTF input's own frame; without one, metres and Y up about the first input's origin.
static Affine output_from_world(const Model *model) {
    Affine to_world = frame_to_z_up(1, UP_Y);
    for (size_t i = 0; i < model->inputs.count; i++) {
        const ModelInput *input = &model->inputs.items[i];
        if (input->gltf)
            return affine_inverse(&input->to_world);
        for (int k = 0; i == 0 && k < 3; k++)
            to_world.m[k][3] = input->to_world.m[k][3];
    }
    return affine_inverse(&to_world);
}

static bool is_joined(const GltfWriter *writer, const ModelInput *input) {
    return input->gltf && !(writer->snapshot && json_object_get(input->gltf->json, "animations"));
}

static bool assemble(GltfWriter *writer, bool added_only) {
    const Model *model = writer->model;
    for (size_t i = 0; i < model->inputs.count && !added_only; i++)
        if (is_joined(writer, &model->inputs.items[i]) && !gltf_join(writer, &model->inputs.items[i]))
            return false;
    if (!writer->json)
        writer->json = json_pack("{s{ss ss}}", "asset", "version", "2.0", "generator", "Sastrugi " SASTRUGI_VERSION);
    gltf_shown_scene(writer, writer->json);
    for (uint32_t i = 0; i < model->inputs.count && !added_only; i++)
        if (!is_joined(writer, &model->inputs.items[i]) &&
            !gltf_append_instances(writer, i, text_file_name(model->inputs.items[i].path)))
            return false;
    if (!gltf_append_instances(writer, NO_INDEX, "sastrugi"))
        return false;
    if (writer->binary_size == 0)
        return context_running(writer->ctx);
    writer->binary_size += padding(writer->binary_size);
    if (!json_array_size(json_object_get(writer->json, "buffers")))
        gltf_append(writer, writer->json, "buffers", json_object());
    json_t *buffer = json_array_get(json_object_get(writer->json, "buffers"), 0);
    gltf_set(writer, buffer, "byteLength", json_integer((json_int_t)writer->binary_size));
    if (writer->placeholder_size)
        gltf_append(writer, writer->json, "buffers",
                    json_pack("{sI s{s{sb}}}", "byteLength", (json_int_t)writer->placeholder_size, "extensions",
                              MESHOPT_EXTENSION, "fallback", true));
    return context_running(writer->ctx);
}

static void put_pieces(FILE *stream, const GltfPiece *pieces, size_t count, const char *filler) {
    for (size_t k = 0; k < count; k++) {
        fwrite(pieces[k].data, 1, pieces[k].size, stream);
        fwrite(filler, 1, padding(pieces[k].size), stream);
    }
}

static void begin_chunk(FILE *stream, uint32_t type, size_t size) {
    uint32_t header[] = {(uint32_t)(size + padding(size)), type};
    fwrite(header, sizeof header, 1, stream);
}

static bool write_glb(GltfWriter *writer, Target *target) {
    char *text = json_dumps(writer->json, JSON_COMPACT);
    check_built(writer, !text);
    if (!text)
        return false;
    size_t length = strlen(text), binary = writer->binary_size;
    size_t total = 20 + length + padding(length) + (binary ? 8 + binary : 0);
    if (total <= UINT32_MAX) {
        uint32_t header[] = {GLB_MAGIC, 2, (uint32_t)total};
        fwrite(header, sizeof header, 1, target->stream);
        begin_chunk(target->stream, GLB_JSON, length);
        put_pieces(target->stream, &(GltfPiece){text, length}, 1, "   ");
        if (binary)
            begin_chunk(target->stream, GLB_BIN, binary);
        put_pieces(target->stream, writer->pieces.items, writer->pieces.count, "\0\0\0");
    }
    free(text);
    return total <= UINT32_MAX ||
           run_failed(writer->ctx, "%s: a GLB holds at most 4 GB; write .gltf instead", target->path);
}

static json_t *escaped_uri(Context *ctx, const char *name) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
    Bytes uri = {0};
    for (const char *c = name; *c; c++)
        bytes_print(ctx, &uri, strchr(plain, *c) ? "%c" : "%%%02X", (unsigned char)*c);
    json_t *result = json_string((char *)uri.items);
    ARRAY_FREE(&uri);
    return result;
}

static bool write_separate(GltfWriter *writer, Target *target) {
    if (writer->binary_size) {
        const char *name = NULL;
        FILE *stream = target_open_side(target, ".bin", &name);
        if (!stream)
            return false;
        put_pieces(stream, writer->pieces.items, writer->pieces.count, "\0\0\0");
        gltf_set(writer, json_array_get(json_object_get(writer->json, "buffers"), 0), "uri",
                 escaped_uri(writer->ctx, name));
    }
    if (json_dumpf(writer->json, target->stream, JSON_INDENT(1)) != 0 && !ferror(target->stream))
        check_built(writer, 1);
    fputc('\n', target->stream);
    return context_running(writer->ctx);
}

static uint32_t *unwritten(Pool *pool, size_t count) {
    uint32_t *indices = POOL_NEW(pool, uint32_t, count);
    return indices ? memset(indices, 0xff, count * sizeof *indices) : NULL;
}

bool gltf_write(Target *target) {
    const Scene *scene = &target->model->scene;
    Pool pool = {target->ctx};
    GltfWriter writer = {target->ctx,
                         target->model,
                         .from_world = output_from_world(target->model),
                         .meshes = unwritten(&pool, scene->meshes.count),
                         .materials = unwritten(&pool, scene->materials.count),
                         .images = unwritten(&pool, scene->images.count),
                         .snapshot = target->snapshot};
    bool packed = text_equal_nocase(text_extension(target->path), "glb");
    bool ok = !pool.failed && assemble(&writer, target->added_only) &&
              (packed ? write_glb(&writer, target) : write_separate(&writer, target));
    json_decref(writer.json);
    for (size_t k = 0; k < writer.kept.count; k++)
        free(writer.kept.items[k]);
    ARRAY_FREE(&writer.kept), ARRAY_FREE(&writer.pieces);
    pool_free(&pool);
    return ok;
}
