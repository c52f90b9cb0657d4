// Sequences whose topology is fixed, as glTF animation: each frame after the first is a morph target.
#include "formats/gltf/writer.h"

const Flipbook *gltf_flipbook_of(const GltfWriter *writer, const Instance *instance) {
    const Animation *animation = writer->snapshot ? NULL : scene_animation_of(&writer->model->scene, instance->input);
    if (!animation || !animation->flipbooks.count || animation->frame_count < 2)
        return NULL;
    const Flipbook *book = &animation->flipbooks.items[instance->mesh - animation->flipbooks.items[0].mesh];
    return book->steady ? book : NULL;
}

static json_t *add_target(GltfWriter *writer, const Mesh *first, const Mesh *frame, const Affine *baked) {
    Mesh moves, shape = {frame->name, frame->vertex_count, 0, frame->positions, frame->normals};
    if (!mesh_copy(writer->ctx, &moves, &shape))
        return NULL;
    mesh_transform(writer->ctx, &moves, baked);
    for (size_t v = 0; v < moves.vertex_count; v++) {
        moves.positions[v] = sub3(moves.positions[v], first->positions[v]);
        if (moves.normals)
            moves.normals[v] = sub3(moves.normals[v], first->normals[v]);
    }
    json_t *target = json_object();
    gltf_set(writer, target, "POSITION", gltf_add_positions(writer, &moves));
    if (moves.normals)
        gltf_set(writer, target, "NORMAL", gltf_add_attribute(writer, moves.normals, moves.vertex_count, 3));
    gltf_keep_mesh(writer, &moves);
    return target;
}

void gltf_add_targets(GltfWriter *writer, json_t *primitive, const Mesh *first, const Flipbook *book,
                      const Affine *baked) {
    for (size_t frame = 1; frame < book->frames.count && context_running(writer->ctx); frame++)
        gltf_append(writer, primitive, "targets", add_target(writer, first, &book->frames.items[frame], baked));
}

static json_t *describe_floats(GltfWriter *writer, const float *values, size_t count) {
    json_int_t view = gltf_add_view(writer, values, count * sizeof *values, 0);
    return json_pack("{sI si sI ss}", "bufferView", view, "componentType", GL_FLOAT, "count", (json_int_t)count, "type",
                     "SCALAR");
}

// One sampler serves every object of a sequence.
static void add_sampler(GltfWriter *writer, json_t *json, const Animation *animation) {
    size_t frames = animation->frame_count, targets = frames - 1;
    float *times = NEW(writer->ctx, float, frames), *weights = NEW(writer->ctx, float, frames *targets);
    for (size_t frame = 1; frame < frames && times && weights; frame++) {
        times[frame] = (float)((double)frame / animation->frame_rate);
        weights[frame * targets + frame - 1] = 1;
    }
    if (times && weights) {
        json_t *input = describe_floats(writer, times, frames),
               *output = describe_floats(writer, weights, frames * targets);
        gltf_append(writer, input, "min", json_real(0));
        gltf_append(writer, input, "max", json_real(times[targets]));
        json_int_t first = gltf_append(writer, writer->json, "accessors", input);
        json_int_t second = gltf_append(writer, writer->json, "accessors", output);
        gltf_append(writer, json, "samplers", json_pack("{sI sI}", "input", first, "output", second));
    }
    gltf_keep(writer, times);
    gltf_keep(writer, weights);
}

void gltf_add_sequence(GltfWriter *writer, uint32_t input, const char *name, const Indices *nodes) {
    json_t *json = gltf_named(writer, name);
    add_sampler(writer, json, scene_animation_of(&writer->model->scene, input));
    for (size_t i = 0; i < nodes->count; i++)
        gltf_append(
            writer, json, "channels",
            json_pack("{si s{sI ss}}", "sampler", 0, "target", "node", (json_int_t)nodes->items[i], "path", "weights"));
    gltf_append(writer, writer->json, "animations", json);
}
