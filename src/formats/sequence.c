// Finds the files of a sequence, and gathers their meshes and particles into one animation.
#include "formats/sequence.h"

#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "compute/sort.h"
#include "formats/gltf/document.h"

enum { MOST_DIGITS = 9 };

typedef struct Sequence {
    Source *source;
    const char *mark; // the run of #s in the path
    int digits;
    Indices numbers;
    Animation *animation;
    size_t first_instance, first_material; // flipbook i belongs to instance `first_instance + i`
} Sequence;

bool sequence_is_pattern(const char *path) {
    return strchr(text_file_name(path), '#') && !file_exists(path);
}

static bool consider_name(Context *ctx, void *user, const char *name) {
    Sequence *sequence = user;
    const char *pattern = text_file_name(sequence->source->path);
    size_t start = (size_t)(sequence->mark - pattern);
    if (strncmp(name, pattern, start) != 0)
        return true;
    const char *number = name + start, *ending = sequence->mark + sequence->digits;
    int length = (int)strlen(number) - (int)strlen(ending);
    bool matches = length >= sequence->digits && length <= MOST_DIGITS && (int)strspn(number, "0123456789") >= length &&
                   (length == sequence->digits || number[0] != '0') && strcmp(number + length, ending) == 0;
    uint32_t value = 0;
    for (int i = 0; i < length && matches; i++)
        value = 10 * value + (uint32_t)(number[i] - '0');
    return !matches || ARRAY_PUSH(ctx, &sequence->numbers, value);
}

static bool find_numbers(Sequence *sequence) {
    const Source *source = sequence->source;
    Indices *numbers = &sequence->numbers;
    if (!folder_visit(source->ctx, source->path, consider_name, sequence))
        return false;
    if (!numbers->count)
        return bad_input(source->ctx, "%s: no file has a number of %d digits in place of the #s; check the path",
                         source->path, sequence->digits);
    if (numbers->count > MOST_FRAMES)
        return bad_input(source->ctx, "%s: has over %d frames; move some elsewhere", source->path, MOST_FRAMES);
    sort_indices(numbers);
    for (size_t i = 2; i < numbers->count; i++)
        if (numbers->items[i] - numbers->items[i - 1] != numbers->items[1] - numbers->items[0]) {
            context_warn(
                source->ctx,
                "%s: the numbers step unevenly near %u, but frames are played evenly; check that none is missing",
                source->path, numbers->items[i - 1]);
            break;
        }
    return true;
}

// The first frame to use a material's name defines it.
static uint32_t adopt_material(Sequence *sequence, Scene *frame, uint32_t index) {
    Context *ctx = sequence->source->ctx;
    Scene *scene = sequence->source->scene;
    Material material = frame->materials.items[index];
    for (size_t i = sequence->first_material; i < scene->materials.count; i++)
        if (strcmp(scene->materials.items[i].name, material.name) == 0 &&
            scene->materials.items[i].colour.x == material.colour.x &&
            scene->materials.items[i].colour.y == material.colour.y &&
            scene->materials.items[i].colour.z == material.colour.z)
            return (uint32_t)i;
    Texture *maps[] = {&material.colour_map, &material.metal_rough_map, &material.normal_map, &material.occlusion_map,
                       &material.emission_map};
    for (size_t k = 0; k < COUNT_OF(maps); k++) {
        if (maps[k]->image == NO_INDEX)
            continue;
        const Image *from = &frame->images.items[maps[k]->image];
        Image copy = {0};
        bool ok = from->encoded.count ? (copy.name = text_copy(ctx, from->name)) &&
                                            bytes_append(ctx, &copy.encoded, from->encoded.items, from->encoded.count)
                                      : image_create(ctx, &copy, from->name, from->width, from->height);
        if (ok && copy.rgba) {
            memcpy(copy.rgba, from->rgba, 4 * (size_t)from->width * (size_t)from->height);
            copy.has_alpha = from->has_alpha;
        }
        maps[k]->image = ok ? scene_add_image(ctx, scene, &copy) : NO_INDEX;
        image_free(&copy);
    }
    return scene_add_material(ctx, scene, material.name, material);
}

// Fills the frames in which the object was absent.
static bool pad(Sequence *sequence, Flipbook *book, size_t count) {
    Context *ctx = sequence->source->ctx;
    if (!ARRAY_RESERVE(ctx, &book->frames, count + 1))
        return false;
    while (book->frames.count < count) {
        if (!mesh_create(ctx, &book->frames.items[book->frames.count], "", 0, 0, 0))
            return false;
        book->frames.items[book->frames.count++].material = sequence->source->scene->meshes.items[book->mesh].material;
    }
    return true;
}

static bool add_object(Sequence *sequence, const Instance *first, uint32_t material) {
    Source *source = sequence->source;
    Mesh empty;
    if (!mesh_create(source->ctx, &empty, first->name, 0, 0, 0))
        return false;
    empty.material = material;
    uint32_t mesh = scene_add_mesh(source->ctx, source->scene, &empty);
    const double(*m)[4] = first->transform.m;
    return mesh != NO_INDEX && ARRAY_PUSH(source->ctx, &sequence->animation->flipbooks, (Flipbook){mesh}) &&
           scene_add_instance(source->ctx, source->scene, first->name, mesh,
                              translation_by((double[]){m[0][3], m[1][3], m[2][3]})) != NO_INDEX;
}

// The flipbook that an object of this frame continues, or their count. Names decide only when objects come or go,
// because many exporters number them by frame.
static size_t find_book(const Sequence *sequence, const Scene *frame, size_t object) {
    const Animation *animation = sequence->animation;
    size_t count = animation->flipbooks.count;
    if (count == frame->instances.count && animation->flipbooks.items[object].frames.count <= animation->frame_count)
        return object;
    for (size_t i = 0; i < count && animation->frame_count; i++)
        if (animation->flipbooks.items[i].frames.count <= animation->frame_count &&
            strcmp(sequence->source->scene->instances.items[sequence->first_instance + i].name,
                   frame->instances.items[object].name) == 0)
            return i;
    return count;
}

static bool take_object(Sequence *sequence, Scene *frame, size_t object) {
    Source *source = sequence->source;
    Animation *animation = sequence->animation;
    const Instance *instance = &frame->instances.items[object];
    uint32_t material = adopt_material(sequence, frame, scene_mesh_of(frame, object)->material);
    size_t index = find_book(sequence, frame, object);
    if (material == NO_INDEX || (index == animation->flipbooks.count && !add_object(sequence, instance, material)))
        return false;
    Flipbook *book = &animation->flipbooks.items[index];
    if (!pad(sequence, book, animation->frame_count) ||
        !mesh_copy(source->ctx, &book->frames.items[book->frames.count], scene_mesh_of(frame, object)))
        return false;
    Mesh *mesh = &book->frames.items[book->frames.count++];
    Affine undone = affine_inverse(&source->scene->instances.items[sequence->first_instance + index].transform);
    Affine local = affine_product(&undone, &instance->transform);
    mesh_transform(source->ctx, mesh, &local);
    mesh->material = material;
    return true;
}

static bool take_particles(Sequence *sequence, Scene *frame) {
    Source *source = sequence->source;
    ParticleFrames *all = &sequence->animation->particles;
    if (!frame->swarms.count)
        return true;
    if (!all->frames.count) {
        Swarm swarm = {.material = adopt_material(sequence, frame, frame->swarms.items[0].material)};
        all->swarm = (uint32_t)source->scene->swarms.count;
        if (swarm.material == NO_INDEX || !ARRAY_PUSH(source->ctx, &source->scene->swarms, swarm))
            return false;
    }
    while (all->frames.count <= sequence->animation->frame_count)
        if (!ARRAY_PUSH(source->ctx, &all->frames, (Particles){0}))
            return false;
    Particles *own = &frame->animations.items[0].particles.frames.items[0];
    all->frames.items[all->frames.count - 1] = *own;
    *own = (Particles){0};
    return true;
}

static bool read_frame(Sequence *sequence, FrameReader *read, uint32_t number) {
    Source *source = sequence->source;
    Bytes path = {0};
    Scene scene = {0};
    ModelInput input = {.unit = 1};
    bool ok = bytes_print(source->ctx, &path, "%.*s%0*u%s", (int)(sequence->mark - source->path), source->path,
                          sequence->digits, number, sequence->mark + sequence->digits);
    Source frame = {source->ctx, source->model, &scene, &input, (char *)path.items, .in_sequence = true};
    ok = ok && read(&frame) && take_particles(sequence, &scene);
    for (size_t i = 0; i < scene.instances.count && ok; i++)
        ok = take_object(sequence, &scene, i);
    if (!source->input->triangles)
        *source->input = (ModelInput){source->input->path, input.triangles, .unit = input.unit, .up = input.up};
    if (ok && system_memory_used() > source->ctx->memory_limit)
        ok = bad_input(source->ctx, "%s: the frames up to this one fill the memory; use fewer, or raise --memory-limit",
                       frame.path);
    sequence->animation->frame_count++;
    gltf_document_free(input.gltf);
    scene_free(&scene);
    ARRAY_FREE(&path);
    return ok;
}

static bool is_steady(const Flipbook *book) {
    const Mesh *first = &book->frames.items[0];
    for (size_t i = 1; i < book->frames.count; i++) {
        const Mesh *mesh = &book->frames.items[i];
        if (mesh->vertex_count != first->vertex_count || mesh->triangle_count != first->triangle_count ||
            mesh_attributes(mesh) != mesh_attributes(first) ||
            memcmp(mesh->triangles, first->triangles, mesh->triangle_count * sizeof *mesh->triangles) != 0)
            return false;
    }
    return true;
}

static bool finish(Sequence *sequence) {
    Source *source = sequence->source;
    Animation *animation = sequence->animation;
    bool ok = animation->flipbooks.count || animation->particles.frames.count ||
              bad_input(source->ctx, "%s: no frame has triangles or particles; export them again", source->path);
    for (size_t i = 0; i < animation->flipbooks.count && ok; i++) {
        Flipbook *book = &animation->flipbooks.items[i];
        ok = pad(sequence, book, animation->frame_count);
        book->steady = ok && is_steady(book);
    }
    while (ok && animation->particles.frames.count && animation->particles.frames.count < animation->frame_count)
        ok = ARRAY_PUSH(source->ctx, &animation->particles.frames, (Particles){0});
    return ok;
}

bool sequence_read(Source *source, FrameReader *read) {
    const char *mark = strchr(text_file_name(source->path), '#');
    Sequence sequence = {source,
                         mark,
                         (int)strspn(mark, "#"),
                         .animation = source_add_animation(source),
                         .first_instance = source->scene->instances.count,
                         .first_material = source->scene->materials.count};
    bool ok = sequence.animation && find_numbers(&sequence);
    for (size_t i = 0; i < sequence.numbers.count && ok; i++)
        ok = read_frame(&sequence, read, sequence.numbers.items[i]);
    ARRAY_FREE(&sequence.numbers);
    return ok && finish(&sequence);
}
