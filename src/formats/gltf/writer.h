// The stages of writing glTF: the users' documents are joined, and the rest of the scene is appended.
#pragma once

#include "formats/gltf/document.h"
#include "formats/target.h"

// Bytes of the buffer, which start at a multiple of four.
typedef struct GltfPiece {
    const void *data;
    size_t size;
} GltfPiece;

typedef struct GltfWriter {
    Context *ctx;
    const Model *model;
    json_t *json;
    ARRAY(GltfPiece) pieces; // of the one buffer with data
    size_t binary_size;
    ARRAY(void *) kept;                    // blocks that pieces lie in
    size_t placeholder_size;               // of a second buffer without data, for compressed views
    Affine from_world;                     // to the output's frame
    uint32_t *meshes, *materials, *images; // by index in the scene: the output's index, or NO_INDEX until written
    bool snapshot;                         // nothing moves, and documents that have animations are not joined
} GltfWriter;

// Building JSON: write.c. Each takes over `value`, and records in the context when memory runs out.

void gltf_set(GltfWriter *writer, json_t *object, const char *key, json_t *value);
// Appends to the array under `key`, creating it if need be, and returns the index.
uint32_t gltf_append(GltfWriter *writer, json_t *object, const char *key, json_t *value);
json_t *gltf_child(GltfWriter *writer, json_t *object, const char *key); // an object, created if need be
json_t *gltf_named(GltfWriter *writer, const char *name);                // a new object with that "name"
// Lists a name once in "extensionsUsed" or "extensionsRequired".
void gltf_declare(GltfWriter *writer, const char *list, const char *extension);
// Takes over a block from malloc, or a mesh's arrays, and frees them when the file is written.
void gltf_keep(GltfWriter *writer, void *block);
void gltf_keep_mesh(GltfWriter *writer, Mesh *mesh);
// Appends bytes to the buffer, and returns their offset. They are not copied, and must last until the file is written.
size_t gltf_add_bytes(GltfWriter *writer, const void *data, size_t size);
// The same with a buffer view, whose index is returned. `target` may be 0.
uint32_t gltf_add_view(GltfWriter *writer, const void *data, size_t size, int target);
void gltf_set_transform(GltfWriter *writer, json_t *node, const Affine *transform);
// The scene that viewers show. One is made from the root nodes if the document has none.
json_t *gltf_shown_scene(GltfWriter *writer, json_t *document);

// The users' documents: join.c

// The first document to be joined keeps every index, and its frame must be the output's.
bool gltf_join(GltfWriter *writer, const ModelInput *input);
// Edits a copy of an input's JSON so that it no longer shows the objects that were replaced: detach.c.
void gltf_detach_replaced(const Model *model, const ModelInput *input, json_t *json);

// Everything else: append.c and append_material.c

json_t *gltf_add_attribute(GltfWriter *writer, const void *data, size_t count, size_t components); // of floats
json_t *gltf_add_positions(GltfWriter *writer, const Mesh *mesh);
// Adds the instances of one input, or with NO_INDEX the added ones, under a new root node.
bool gltf_append_instances(GltfWriter *writer, uint32_t input, const char *root_name);
uint32_t gltf_append_material(GltfWriter *writer, uint32_t index); // from the scene's index to the output's

// Sequences: append_motion.c

// The frames that an instance is to be written with, or NULL.
const Flipbook *gltf_flipbook_of(const GltfWriter *writer, const Instance *instance);
// `first` is the first frame, with `baked` applied.
void gltf_add_targets(GltfWriter *writer, json_t *primitive, const Mesh *first, const Flipbook *book,
                      const Affine *baked);
// Animates the nodes that have such targets.
void gltf_add_sequence(GltfWriter *writer, uint32_t input, const char *name, const Indices *nodes);
