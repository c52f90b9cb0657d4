// Reading and writing whole models: the files' frames, and what is kept to write them back.
#pragma once

#include "base/parameters.h"
#include "formats/terrain/terrain.h"

typedef enum UpAxis { UP_Y, UP_Z } UpAxis;

// One input of a scene.
typedef struct ModelInput {
    char *path;
    size_t triangles; // of every instance, with those that were skipped as unusable
    double size[3];   // metres, along the file's own axes
    double unit;      // metres per file unit, as assumed
    UpAxis up;
    Affine to_world;           // from the file's coordinates
    struct GltfDocument *gltf; // the user's JSON and buffers; NULL for other formats
    Terrain *terrain;          // NULL for models
} ModelInput;

// A scene with the record of where it came from. Instances that were added later follow the
// inputs' and have no `input`.
typedef struct Model {
    Scene scene;
    ARRAY(ModelInput) inputs;
    ARRAY(char *) files; // every file that was read, including buffers, materials and pictures
} Model;

// Fills an empty scene, in metres with Z up, for an input named "builtin:NAME". A terrain fills the empty grid
// instead, and gives the scene only its viewpoints.
typedef bool SceneGenerator(Context *ctx, const char *name, Scene *scene, Grid *grid);

// What is said of one input alone, as in ReadOptions.
typedef struct InputPlace {
    double units, height;
    int up;
    double at[3]; // its origin, in metres along the first input's axes; NAN where the file has it
    double turn;  // degrees clockwise from above
} InputPlace;

typedef struct ReadOptions {
    double units;  // NAN: what the format says
    double height; // NAN: unscaled
    int up;        // an UpAxis, or -1: what the format says
    SceneGenerator *generate;
    TerrainOptions terrain;
    const InputPlace *places; // by input; may be NULL
    bool may_be_small;        // bowls and cups are no surprise
} ReadOptions;

// Reads the inputs into one scene in the world's frame, notes the size and axes assumed, and warns
// when the size is implausible. Pictures that cut holes are decoded; others stay encoded.
bool model_read(Context *ctx, const char *const *paths, size_t count, const ReadOptions *options, Model *model);
void model_free(Model *model);
// The input on whose grid and map areas are laid and rasters written; NULL without one.
const ModelInput *model_first_terrain(const Model *model);

// A position that the user gave in metres along the first input's axes.
Vec3 model_point_to_world(const Model *model, const double point[3]);
// The same for a velocity or another vector.
Vec3 model_vector_to_world(const Model *model, const double vector[3]);
// Their inverses, for a model with an input.
void model_point_from_world(const Model *model, Vec3 point, double out[3]);
void model_vector_from_world(const Model *model, Vec3 vector, double out[3]);

// The name of a metal-rough picture whose red channel is snow cover.
#define COVER_PICTURE "sastrugi_snow_cover"

typedef struct WriteOptions {
    bool added_only;
    bool snapshot;     // the scene as it stands, without its motion
    double frame_rate; // per second, of formats that sample motion; 0 for the usual
    double voxel_size; // m; 0 or NAN to suit the scene
} WriteOptions;

bool model_can_write(const char *extension);
// Writes the scene in the format of the path's extension, with any side files. It refuses to
// overwrite one of `files`.
bool model_write(Context *ctx, const Model *model, const char *path, const WriteOptions *options);
