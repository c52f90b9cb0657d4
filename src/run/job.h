// One run: a task, its inputs, settings and outputs.
#pragma once

#include "run/history.h"

#include "run/task.h"

typedef ARRAY(char *) Paths;

typedef struct Job {
    Task task; // its name is NULL until one is chosen
    Paths inputs, outputs;
    Settings settings;
    const char *recipe;           // the file of which it is a stage, or NULL
    bool is_interim;              // another stage follows
    const Settings *swept;        // its values, for one run of a sweep; else NULL
    size_t reported_as;           // its number, from 1, where the sweep writes one --report for all; else 0
    ARRAY(struct Job) companions; // effects that share its time; only their tasks and settings count
} Job;

// The effects of a stage: the job itself, and then its companions.
static inline size_t job_member_count(const Job *job) {
    return 1 + job->companions.count;
}
static inline Job *job_member(Job *job, size_t m) {
    return m ? &job->companions.items[m - 1] : job;
}
static inline bool job_takes_time(const Job *job) {
    return job->task.effect && job->task.effect->process;
}

bool paths_add(Context *ctx, Paths *paths, const char *path);
void paths_free(Paths *paths);
void job_free(Job *job);

// One effect of the stage in hand.
enum { MOST_PARTS = 8 };
typedef struct Part {
    const Effect *effect;
    Settings merged; // empty for the first, which has the run's
    StageOptions stage;
    void *options, *state;
    Outcome outcome; // the first's holds what outputs measure, too
    double seconds;
} Part;

// How far a run has come.
typedef struct Position {
    size_t stage, step; // the steps of it that are done
    Clock clock;        // as it was when that stage began, once it has done a step
} Position;

typedef struct Checkpoints {
    char *folder, *file; // NULL for a run that is one step
    Paths marks;         // what the run is made of
    double last;         // system_seconds() of the last one, or of the start
    bool are_anothers;   // another rank keeps them, and the folder
    bool ours, written;  // the folder is this run's; and it holds a checkpoint
} Checkpoints;

// The time-lapse of one stage's outputs.
typedef struct Reel {
    size_t frames; // so far
    RenderHold hold;
} Reel;

// What has been dealt out among ranks since they last collected it.
typedef struct Errands {
    size_t count;
    Bytes news;      // of this rank's own: their files and warnings
    size_t meetings; // cluster_meetings() at the last frame
} Errands;

// A job under way.
typedef struct Run {
    const Job *jobs; // of every stage
    size_t job_count, stage;
    const Job *job; // the one in hand; or a copy of it with other outputs, while those are written
    Settings merged;
    Options options;
    Part parts[MOST_PARTS];
    size_t part_count;
    World world;
    bool adds, retextures;   // whether outputs show added matter, and changed surfaces
    bool frozen;             // the scene stands at --time, and not as its files show it
    double estimate;         // of its peak memory, bytes
    size_t estimated_stages; // so many have had their part in that
    History history;
    ARRAY(Reel) reels; // by stage
    Position position;
    Checkpoints checkpoints;
    Errands errands;
    struct json_t *cluster; // the report's, or NULL
    Paths written;
    Indices replaced;      // the input's instances that the last models lacked, or held in a new form
    struct json_t *stages; // the reports of those that are done
    const char *label;     // of the milestone or frame that is being written, or NULL
} Run;

// Runs the job. On success, `report` holds the JSON report and `summary` a few lines for people.
bool job_run(Context *ctx, const Job *job, Bytes *report, Bytes *summary);

// Adds the settings that a built-in scene brings to the first stage.
bool job_add_scene_preset(Context *ctx, const Run *run, size_t stage, Settings *merged);

// Refuses outputs that cannot be written, before any work is done.
bool outputs_check(Context *ctx, const Run *run);
// Refuses outputs that would replace a file that the inputs refer to.
bool outputs_protect_sources(Context *ctx, const Run *run);
// Writes every output but the report. It covers the run's progress from `start` on.
bool outputs_write(Context *ctx, Run *run, double start);
bool outputs_have_picture(const Job *job);
// Whether the job in hand writes anything for which a rank needs all the matter at once.
bool outputs_show_matter(const Run *run);
// Whether the stage in hand or a later one writes a time series; and a state file.
bool outputs_want_history(const Run *run);
bool outputs_want_state(const Run *run);

// Writes them and then puts the scene back as it was, so that effects can go on.
bool outputs_write_interim(Context *ctx, Run *run, double start);
// The same for other outputs and options, in the midst of a stage, whose progress stands still meanwhile.
bool outputs_write_aside(Context *ctx, Run *run, const Job *job, const Options *options);

// Adds the effects that have just run to `stages`.
bool report_add_stage(Context *ctx, Run *run);
bool report_print(Context *ctx, const Run *run, Bytes *json, Bytes *text);

// The maps of drops and tracks: brief_maps.c. The second writes those of one frame, counted from 1, if --maps is
// numbered; and for frame 0 the final ones, if it is not.
bool brief_maps_check(Context *ctx, const Run *run);
bool brief_maps_write(Context *ctx, Run *run, const Options *options, size_t frame);

// For effects that retexture: surfaces.c. The first refuses options that cannot be met, the second replaces the scene's
// objects and writes the maps, and the third is StageOptions' `milestone`.
bool surfaces_check(Context *ctx, const Run *run);
AgedOptions surfaces_options(Run *run);
bool surfaces_show(Context *ctx, Run *run);
bool surfaces_milestone(Context *ctx, void *run, const char *label);
