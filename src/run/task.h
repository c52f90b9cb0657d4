// The things that a job can do, and the options that each takes.
#pragma once

#include "export/aged/aged.h"
#include "export/appearance.h"
#include "render/render.h"

typedef enum TaskKind { TASK_EFFECT, TASK_RENDER, TASK_CONVERT, TASK_INFO, TASK_RUN } TaskKind;

typedef struct Task {
    TaskKind kind;
    const char *name, *summary, *example;
    const Effect *effect;  // for TASK_EFFECT
    bool retextures, adds; // whether its outputs show changed surfaces, and added matter
} Task;

enum { DEVICE_CPU, DEVICE_OPENCL };
typedef struct RunOptions {
    double seed, threads, time_limit, memory_limit, checkpoint_every, device_number;
    bool resume;
    int device;
    Globs sweeps;
    const char *report;
} RunOptions;

typedef struct MeshOptions {
    int as; // a Representation
    double max_triangles, lods, texture_size;
    bool added_only, shelter;
    const char *sites;
} MeshOptions;

typedef struct MotionOptions {
    double time, voxel_size;
    const char *particles;
} MotionOptions;

typedef struct PhotoOptions {
    const char *mask;
    double fps, duration;
    bool is_sequence;
} PhotoOptions;

// The values of every table but the effect's own.
typedef struct Options {
    SceneOptions scene;
    Weather weather;
    Timing timing;
    StageOptions stage;
    MeshOptions mesh;
    MotionOptions motion;
    MapOptions maps;
    RenderOptions render;
    RunOptions run;
    PhotoOptions photo;
} Options;

extern const ParameterTable brief_parameters; // of effects that take seconds; it fills Options
extern const ParameterTable mesh_parameters;

// The registry: effects first, then the other tasks. False past the end.
bool task_at(size_t index, Task *task);
bool task_find(Context *ctx, const char *name, Task *task);

// A task's parameter tables, each with where its values go within Options.
#define IN_EFFECT_OPTIONS SIZE_MAX
enum { MOST_TABLES = 16 };
typedef struct Tables {
    struct {
        const ParameterTable *table;
        size_t offset;
    } items[MOST_TABLES];
    size_t count;
} Tables;

Tables task_tables(const Task *task);
// What a table is about: "effect", "world" (weather, time and selection), "scene", "output", "picture" or "run".
const char *task_part_of(const Task *task, const ParameterTable *table);
// NULL if the task has no such parameter. Else `*of_outputs` tells whether it shapes only what is written.
const Parameter *task_lookup(const Task *task, const char *name, bool *of_outputs);
// Whether an option names a file that is read.
bool task_reads_file(const Task *task, const char *name);
// The file that a setting reads, which is all of its value or its last part; else NULL.
const char *task_file_in(const Task *task, const Setting *setting);
// Where the file's name starts in a value whose form is like WHEN,ACTION,FILE; else NULL.
const char *parameter_trailing_file(const Parameter *parameter, const char *value);
// NULL, after recording bad input with the nearest known name, if the task has no such parameter.
const Parameter *task_parameter(Context *ctx, const Task *task, const char *name);
// Records that none of the tasks has a parameter, likewise, and yields false.
bool tasks_refuse(Context *ctx, const Task *tasks, size_t count, const char *name);

// Adds what a built-in scene brings to an effect. `input` is the only one, or NULL for the effect's own scene.
bool task_add_scene_preset(Context *ctx, const Task *task, const char *input, const Settings *settings,
                           Settings *merged);

// Fills `options`, and `effect_options` for an effect, from defaults, the preset and the user's
// settings in turn. Text fields point into `merged`, which the caller frees.
bool task_read_options(Context *ctx, const Task *task, const Settings *settings, Settings *merged, Options *options,
                       void *effect_options);
