// Taking the frames of time-lapses, and joining them into films.
#include "run/reels.h"

#include <string.h>

#include "base/text.h"
#include "formats/picture.h"
#include "render/film.h"
#include "render/names.h"
#include "run/checkpoint.h"
#include "run/models.h"
#include "run/ranks.h"

enum { USUAL_FRAMES = 96 };

static size_t timed_stages(const Run *run, size_t end) {
    size_t count = 0;
    for (size_t s = 0; s < end; s++)
        count += job_takes_time(&run->jobs[s]);
    return count;
}

static bool is_film(const char *path) {
    return film_can_write(text_extension(path));
}

static bool has_moving_maps(const Job *job) {
    return effect_is_brief(job->task.effect) || (job->task.effect && effect_writes(job->task.effect, "frost"));
}

static bool is_numbered(const char *path) {
    return path && frame_mark(path);
}

// Where no time has passed, a film circles the scene instead.
static bool has_reel(const Run *run, size_t stage) {
    const Job *job = &run->jobs[stage];
    bool moving = is_numbered(settings_find(&job->settings, "sites")) ||
                  is_numbered(settings_find(&job->settings, "particles")) ||
                  (has_moving_maps(job) && is_numbered(settings_find(&job->settings, "maps")));
    for (size_t i = 0; i < job->outputs.count; i++)
        moving |= render_is_moving(job->outputs.items[i]);
    return moving && timed_stages(run, stage + 1) > 0;
}

size_t reels_frames_in(const Run *run, const Span *span) {
    size_t stages = timed_stages(run, run->job_count), share = USUAL_FRAMES / (stages ? stages : 1);
    return !isnan(run->options.render.frames)                               ? (size_t)run->options.render.frames
           : share < span->steps && !effect_is_brief(run->job->task.effect) ? share + !share
                                                                            : span->steps;
}

// All the stage's films share one picture.
static bool name_frame(Context *ctx, Run *run, size_t stage, size_t frame, Paths *names) {
    const Paths *outputs = &run->jobs[stage].outputs;
    Bytes spare = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < outputs->count; i++)
        if (frame_mark(outputs->items[i]))
            ok = models_add_path(ctx, outputs->items[i], 0, frame, names);
        else if (is_film(outputs->items[i]) && !spare.count)
            ok = checkpoints_frame_path(ctx, run, stage, frame, &spare) && paths_add(ctx, names, (char *)spare.items);
    ARRAY_FREE(&spare);
    return ok;
}

// A table of sites or particles is written for each frame if its name is numbered, and else only at the end.
static bool name_table(Context *ctx, const char **path, size_t frame, Paths *names) {
    bool numbered = is_numbered(*path);
    if (numbered && !models_add_path(ctx, *path, 0, frame, names))
        return false;
    *path = numbered ? names->items[names->count - 1] : NULL;
    return true;
}

// Every frame has the options of the stage that owns the film, and so its camera. The sun stands still, since frames
// are hours apart.
static bool read_frame_options(Context *ctx, const Run *run, size_t stage, Settings *merged, Options *options) {
    const Job *owner = &run->jobs[stage];
    void *unused = memory_new(ctx, 1, owner->task.effect->options_size);
    bool ok = unused && job_add_scene_preset(ctx, run, stage, merged) &&
              task_read_options(ctx, &owner->task, &owner->settings, merged, options, unused);
    free(unused);
    options->render.date = options->render.location = NULL;
    return ok;
}

static void forget_spare_files(Run *run, size_t from) {
    Paths *written = &run->written;
    size_t kept = from;
    for (size_t i = from; i < written->count; i++)
        if (text_starts_with(written->items[i], run->checkpoints.folder))
            free(written->items[i]);
        else
            written->items[kept++] = written->items[i];
    written->count = kept;
}

// Writes the latest frame of the stage at `user`.
static bool write_frame(Context *ctx, Run *run, const void *user) {
    size_t stage = *(const size_t *)user;
    Reel *reel = &run->reels.items[stage];
    Job job = run->jobs[stage];
    Settings merged = {0};
    Options options;
    Paths tables = {0};
    size_t frame = reel->frames, written = run->written.count;
    job.outputs = (Paths){0};
    bool ok = read_frame_options(ctx, run, stage, &merged, &options) &&
              (!cluster_leads(ctx) || brief_maps_write(ctx, run, &options, frame)) &&
              name_frame(ctx, run, stage, frame, &job.outputs) &&
              name_table(ctx, &options.mesh.sites, frame, &tables) &&
              name_table(ctx, &options.motion.particles, frame, &tables);
    if (ok) {
        options.maps.folder = NULL;
        options.render.hold = &reel->hold;
        run->label = "frame";
        ok = outputs_write_aside(ctx, run, &job, &options);
        run->label = NULL;
        forget_spare_files(run, written);
    }
    paths_free(&job.outputs);
    paths_free(&tables);
    settings_free(&merged);
    return ok;
}

// Ranks take frames in turn. But all need the first one's camera and exposure, and so take that together.
static bool take_frame(Context *ctx, Run *run, size_t stage, double share_of_stage) {
    Reel *reel = &run->reels.items[stage];
    reel->hold.turn = ((double)timed_stages(run, run->stage) + share_of_stage) / (double)timed_stages(run, stage + 1);
    if (++reel->frames > 1 && !ranks_keep_step(ctx, run))
        return ranks_deal(ctx, run, write_frame, &stage);
    bool ok = ranks_collect(ctx, run) && write_frame(ctx, run, &stage);
    ranks_note_frame(ctx, run);
    return ok;
}

bool reels_take_frame(Context *ctx, Run *run, double share_of_stage) {
    for (size_t s = run->stage; s < run->job_count; s++)
        if (has_reel(run, s) && !take_frame(ctx, run, s, share_of_stage))
            return false;
    return true;
}

static bool join_film(Context *ctx, Run *run, const char *path) {
    const RenderOptions *options = &run->options.render;
    size_t frames = run->reels.items[run->stage].frames;
    Film film;
    if (!film_open(ctx, &film, path, options->image_size, options->fps))
        return false;
    Bytes name = {0};
    bool ok = true;
    for (size_t frame = 1; ok && frame <= frames; frame++) {
        Image image = {0};
        ok = checkpoints_frame_path(ctx, run, run->stage, frame, &name) &&
             picture_read(ctx, (char *)name.items, &image) &&
             ((image.width == options->image_size[0] && image.height == options->image_size[1]) ||
              bad_input(ctx, "%s: is not the film's frame any more; start afresh", (char *)name.items)) &&
             film_add(&film, &image);
        image_free(&image);
    }
    ARRAY_FREE(&name);
    if (film_close(ctx, &film) && !ok)
        return run_failed(ctx, "%s: ffmpeg stopped before the last frame; check its installation", path);
    return context_running(ctx) && paths_add(ctx, &run->written, path);
}

bool reels_write_outputs(Context *ctx, Run *run, double start) {
    const Job *whole = run->job;
    bool (*write)(Context *, Run *, double) = whole->is_interim ? outputs_write_interim : outputs_write;
    if (!ranks_collect(ctx, run))
        return false;
    if (!has_reel(run, run->stage))
        return write(ctx, run, start);
    Job stills = *whole;
    stills.outputs = (Paths){0};
    bool ok = run->reels.items[run->stage].frames || take_frame(ctx, run, run->stage, 0); // --duration 0 has no steps
    for (size_t i = 0; ok && i < whole->outputs.count; i++) {
        const char *path = whole->outputs.items[i];
        ok = is_film(path) ? !cluster_leads(ctx) || join_film(ctx, run, path)
                           : frame_mark(path) || paths_add(ctx, &stills.outputs, path);
    }
    if (is_numbered(run->options.mesh.sites))
        run->options.mesh.sites = NULL;
    if (is_numbered(run->options.motion.particles))
        run->options.motion.particles = NULL;
    if (has_moving_maps(whole) && is_numbered(run->options.maps.folder))
        run->options.maps.folder = NULL;
    run->job = &stills;
    ok = ok && write(ctx, run, start);
    run->job = whole;
    paths_free(&stills.outputs);
    return ok;
}
