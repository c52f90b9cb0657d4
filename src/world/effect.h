// What an effect is to the engine: a descriptor with its parameters, and one function or a process in time.
#pragma once

#include "world/world.h"

typedef enum Quality { QUALITY_DRAFT, QUALITY_NORMAL, QUALITY_FINAL } Quality;

// What sets the scene's objects in motion, for effects that take seconds; see bodies.h.
typedef struct BodyOptions {
    Globs dynamic, material;
    double density, friction, bounce, rolling;
    const char *path;
    Globs carry;
    double speed, facing;
    bool keeps_heading, loops;
    const Route *voyage; // that an effect gives the last input in place of a path, or NULL; not in the table
} BodyOptions;

// What every effect is told besides its own parameters.
typedef struct StageOptions {
    int quality;    // a Quality
    double spacing; // NAN: from the scene and the quality
    Globs only, keep_clear;
    BodyOptions bodies; // from a table of its own
    const char *mask;
    int mask_space;             // a MaskSpace
    double viewpoint[3];        // the user's camera in the input's frame, or NAN; not in the table
    double aim[3], fov, aspect; // what it looks at, or NAN; its vertical radians; its width over its height. Likewise
    // Writes the run's outputs for the world as it is now, with a label in their names; not in the table.
    bool (*milestone)(Context *ctx, void *run, const char *label);
    // An effect that takes no time calls this through `stage_set_up`, when it has laid out its work and not yet done
    // it.
    bool (*is_set_up)(Context *ctx, void *run);
    void *run;
    size_t later_steps; // about how many steps of time the snow that it lays will go through; not in the table
    // These are for effects that take time, and are not in the table.
    const Timing *timing;
    Span span;
    bool is_shown; // as meshes, pictures or tables, for which a rank needs all its matter at once; not in the table
    bool resumed;  // the world comes from a checkpoint within this stage, and holds what the stage started with already
} StageOptions;

static inline bool stage_set_up(Context *ctx, const StageOptions *stage) {
    return !stage->is_set_up || stage->is_set_up(ctx, stage->run);
}

typedef enum MaskSpace { MASK_IN_PLAN, MASK_IN_UVS } MaskSpace;

extern const ParameterTable stage_parameters;

// What an effect reports about its run.
enum { MOST_METRICS = 32 };
typedef struct Outcome {
    const char *method;
    struct Metric {
        const char *name;
        double value;
    } metrics[MOST_METRICS];
    size_t metric_count;
} Outcome;

void outcome_add(Outcome *outcome, const char *name, double value);

// Named values for some parameters. What the user sets overrides them.
typedef struct Preset {
    const char *name, *summary;
    const char *values[16][2]; // name and value, ending with NULL
} Preset;

// What ranks may hold only a share of while a process runs; see divided.h.
typedef enum Divides { DIVIDES_NOTHING, DIVIDES_CLODS, DIVIDES_TOUCHES, DIVIDES_LAKE } Divides;

// An effect that takes time. The scheduler advances all the effects of a stage over the same steps.
//
// Whatever changes from step to step belongs in the world, where checkpoints find it. `state` holds only what `open`
// can work out again, to the bit, from the options and from parts of the world that steps leave alone.
struct WaterOptions;
typedef struct Process {
    double duration, step; // s: how long it runs by default, and the longest step that it does well with
    // Before the world's water is opened, each effect may change how that behaves. May be NULL.
    void (*want_water)(const World *world, const StageOptions *stage, const void *options, struct WaterOptions *water);
    // Replaces "auto" in `options`. `close` gets any state, even when this fails.
    bool (*open)(Context *ctx, World *world, StageOptions *stage, void *options, void **state);
    bool (*advance)(Context *ctx, World *world, void *state, const Step *step);
    void (*report)(Context *ctx, const World *world, const void *state, Outcome *outcome); // after the last step
    void (*close)(void *state);
    // It takes seconds, in which the weather and the world's water play no part. It has a stage to itself, a step is a
    // frame, and it takes only a duration, a quality and a spacing from the shared tables.
    bool is_brief;
    // These are for brief ones. A slow one takes years instead, in a hundred steps or one for each frame.
    bool is_slow;
    // It comes before `open`, and replaces `duration` by what this run needs. May be NULL.
    bool (*foresee)(Context *ctx, World *world, StageOptions *stage, void *options, double *duration);
    // Replaces `step` by what suits this world, over a stage that long. May be NULL.
    double (*longest_step)(const World *world, const StageOptions *stage, double duration);
    // It must have its stage to itself, and is resumed with that store divided.
    Divides divides;
} Process;

// One picture for an effect on photographs.
typedef struct Photograph {
    Image *picture; // which it changes
    uint8_t *mask;  // by pixel: the share that falling snow hides, in 255ths; it fills this
    size_t number;  // from 1, within the run
    bool is_first;  // of its video, or alone
    double time;    // since that one, s
    uint64_t key;   // differs from one video or lone picture to the next
    // Its video's nearest frames as they were read, if the effect has a reach; and its own place among them.
    const Image *frames;
    size_t frame_count, place;
    double *findings; // one for each of the effect's columns, which it fills
} Photograph;

enum { MOST_FINDINGS = 4, MOST_REACH = 2 };

// An effect on photographs has no world. Its state starts as so many zero bytes.
typedef struct Retouch {
    size_t state_size;
    bool (*apply)(Context *ctx, void *options, void *state, const Photograph *photograph);
    // At its peak, with the picture and the frames round it. `is_clip` tells whether it has any of those.
    double (*bytes)(const void *options, int width, int height, bool is_clip);
    void (*report)(const void *state, Outcome *outcome);
    void (*close)(void *state);
    const char *const *columns;           // of a table with a row for each picture; up to MOST_FINDINGS, and then NULL
    size_t (*reach)(const void *options); // how many frames it needs on either side, up to MOST_REACH. May be NULL
    const char *prepared_by;              // an effect that first acts on the picture of a built-in scene, or NULL
} Retouch;

typedef struct Effect {
    const char *name, *summary;
    const char *example;       // arguments that run as they stand
    const char *scene;         // its input when the user gives none
    ParameterTable parameters; // those named "method" and "preset" are choices
    size_t options_size;
    const Preset *presets;
    size_t preset_count;
    // What built-in scenes bring, by their names, unless the user gives --pour or --fill.
    const Preset *scene_presets;
    size_t scene_preset_count;
    const char *preset_option; // the choice that picks a preset, if "preset" is only another name for it
    bool retextures;           // it changes the scene's own surfaces; unless it takes time, it then adds no meshes
    bool is_indoors;           // of the shared tables it takes only a quality, and no weather
    const char *const *reads, *const *writes; // channels, ending with NULL
    // `options` was filled through `parameters`. The effect replaces "auto" there by the values it used.
    bool (*apply)(Context *ctx, World *world, StageOptions *stage, void *options, Outcome *outcome);
    const Process *process; // in place of `apply`
    const Retouch *retouch; // likewise
} Effect;

bool effect_writes(const Effect *effect, const char *channel);

bool effect_reads(const Effect *effect, const char *channel);

static inline bool effect_drifts(const Effect *effect) {
    return effect && effect_writes(effect, "wind") && effect_writes(effect, "snow_depth");
}
static inline bool effect_is_brief(const Effect *effect) {
    return effect && effect->process && effect->process->is_brief;
}
// Without an effect, there may be weather too.
static inline bool effect_has_weather(const Effect *effect) {
    return !effect || !(effect_is_brief(effect) || effect->is_indoors || effect->retouch);
}
