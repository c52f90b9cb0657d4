// The order of a run.
#include "run/job.h"

#include "base/system.h"
#include "base/text.h"
#include "compute/device.h"
#include "render/looks.h"
#include "run/checkpoint.h"
#include "run/estimate.h"
#include "run/land.h"
#include "run/models.h"
#include "run/photos.h"
#include "run/ranks.h"
#include "run/recipe.h"
#include "run/reels.h"
#include "run/schedule.h"
#include "run/sweep.h"
#include "world/divided.h"
#include "world/landscape.h"
#include "world/wind.h"

// Linking, shaping, meshing and writing follow refinement, and take about as long as it did.
static const double REFINING_SHARE = 0.3;

bool paths_add(Context *ctx, Paths *paths, const char *path) {
    char *copy = text_copy(ctx, path);
    if (copy && ARRAY_PUSH(ctx, paths, copy))
        return true;
    free(copy);
    return false;
}

void paths_free(Paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}

void job_free(Job *job) {
    paths_free(&job->inputs);
    paths_free(&job->outputs);
    settings_free(&job->settings);
    for (size_t c = 0; c < job->companions.count; c++)
        settings_free(&job->companions.items[c].settings);
    ARRAY_FREE(&job->companions);
}

// The ranks on a machine share its cores, unless they are bound to fewer.
static int usual_threads(const Cluster *cluster) {
    int cores = system_cores(), share = cluster ? cluster->machine_cores / cluster->machine_size : cores;
    return share >= cores ? cores : share + !share;
}

// They share its memory too. Since that steers refinement, all go by the rank that has least.
static double usual_memory(Context *ctx) {
    return cluster_least(ctx, system_memory() / (ctx->cluster ? ctx->cluster->machine_size : 1));
}

static void set_budgets(Context *ctx, const RunOptions *options) {
    double time_limit = ctx->stage_share * options->time_limit;
    ctx->seed = (uint64_t)options->seed;
    ctx->threads = isnan(options->threads) ? usual_threads(ctx->cluster) : (int)options->threads;
    ctx->deadline = isnan(time_limit) ? INFINITY : system_seconds() + REFINING_SHARE * time_limit;
    ctx->memory_limit = isnan(options->memory_limit) ? usual_memory(ctx) : options->memory_limit;
}

// A stage has the device to itself, since another may ask for a different one.
static bool open_device(Context *ctx, const RunOptions *options) {
    if (options->device != DEVICE_OPENCL)
        return isnan(options->device_number) || bad_input(ctx, "--device-number: needs --device opencl; add that");
    return (ctx->device = device_open(ctx, isnan(options->device_number) ? -1 : (int)options->device_number)) != NULL;
}

static void close_device(Context *ctx) {
    device_close(ctx->device);
    ctx->device = NULL;
}

// Outputs show what a state file brought, too.
static bool show_what_is_there(Context *ctx, Run *run) {
    World *world = &run->world;
    Options *options = &run->options;
    bool more = (world_adds(world) && !run->adds) || (world_retextures(world) && !run->retextures);
    if (run->job->task.effect)
        world->quality = options->stage.quality;
    options->stage.quality = world->quality;
    for (size_t i = 0; !more && run->job->task.kind == TASK_CONVERT && i < run->merged.count; i++)
        if (parameter_find(&mesh_parameters, run->merged.items[i].name))
            return bad_input(ctx,
                             "--%s: the input holds nothing that an effect added; give a state file, or leave it out",
                             run->merged.items[i].name);
    if (!more || run->job->task.kind == TASK_INFO)
        return true;
    run->adds |= world_adds(world);
    run->retextures |= world_retextures(world);
    if (!settings_find(&run->merged, "as"))
        options->mesh.as = run->adds ? AS_GEOMETRY : AS_TEXTURE;
    return !run->retextures || surfaces_check(ctx, run);
}

static bool open_world(Context *ctx, Run *run) {
    const Job *job = run->job;
    if (job->inputs.count == 0 && !job->task.effect && !run->options.weather.file)
        return bad_input(ctx, "%s needs an input; try `sastrugi %s`", job->task.name, job->task.example);
    bool built_in = !job->inputs.count && job->task.effect;
    const char *const *paths = built_in ? &job->task.effect->scene : (const char *const *)job->inputs.items;
    for (size_t later = run->stage + 1; later < run->job_count; later++)
        if (effect_drifts(run->jobs[later].task.effect)) // from a direction that is not known yet
            run->options.scene.wake = vec2(1e-3f, 0);
    run->world.weather = run->options.weather;
    return context_progress(ctx, "reading", 0) && land_open_world(ctx, run, paths, built_in ? 1 : job->inputs.count) &&
           (!job->task.effect || !effect_has_weather(job->task.effect) ||
            world_adopt_wind(ctx, &run->world, &job->settings)) &&
           show_what_is_there(ctx, run);
}

static void put_down(Run *run) {
    settings_free(&run->merged);
    for (size_t p = 0; p < MOST_PARTS; p++) {
        settings_free(&run->parts[p].merged);
        free(run->parts[p].options);
        run->parts[p] = (Part){0};
    }
    run->part_count = 0;
}

bool job_add_scene_preset(Context *ctx, const Run *run, size_t stage, Settings *merged) {
    const Job *job = &run->jobs[0];
    static const char *const lights[] = {"environment", "sky-colour", "sun-from", "sun-elevation", "location", "date"};
    if (stage > 0 || job->inputs.count > 1)
        return true;
    bool ok =
        task_add_scene_preset(ctx, &job->task, job->inputs.count ? job->inputs.items[0] : NULL, &job->settings, merged);
    for (size_t i = 0; i < COUNT_OF(lights); i++) // the scene's sky gives way to the user's light
        if (settings_find(&job->settings, lights[i]))
            settings_remove(merged, "sky");
    return ok;
}

// Makes a job the run's current one, and checks what can be checked without the inputs. The first effect's settings
// give the weather.
static bool take_up(Context *ctx, Run *run, size_t stage) {
    const Job *job = run->job = &run->jobs[stage];
    put_down(run);
    run->stage = stage;
    run->adds = job->task.adds;
    run->retextures = job->task.retextures;
    if (!job_add_scene_preset(ctx, run, stage, &run->merged))
        return false;
    for (size_t p = 0; p < job_member_count(job); p++) {
        const Job *own = p ? &job->companions.items[p - 1] : job;
        Part *part = &run->parts[p];
        Options options;
        part->effect = own->task.effect;
        run->part_count += part->effect != NULL;
        if (!(part->options = memory_new(ctx, 1, part->effect ? part->effect->options_size : 0)) ||
            !task_read_options(ctx, &own->task, &own->settings, p ? &part->merged : &run->merged, &options,
                               part->options))
            return false;
        part->stage = options.stage;
        if (p == 0)
            run->options = options;
    }
    if (job->task.effect && job->task.effect->retouch)
        return true;
    land_hold_date(run);
    return outputs_check(ctx, run);
}

static bool open_stage(Context *ctx, Run *run) {
    set_budgets(ctx, &run->options.run);
    context_begin_task(ctx, 0, 0);
    return open_world(ctx, run) && landscape_raise(ctx, &run->world) && models_settle_motion(ctx, run) &&
           outputs_protect_sources(ctx, run) && rasters_check(ctx, run) &&
           (!outputs_have_picture(run->job) ||
            looks_check_names(ctx, &run->world.model.scene, &run->options.render, run->adds || run->retextures));
}

static bool run_stage(Context *ctx, Run *run) {
    const Job *job = run->job;
    const Effect *effect = job->task.effect;
    double effect_share = !effect                         ? 0
                          : effect->process               ? (outputs_have_picture(job) ? 0.55 : 0.85)
                          : effect_writes(effect, "wind") ? (outputs_have_picture(job) ? 0.55 : 0.85)
                          : outputs_have_picture(job)     ? 0.12
                                                          : 0.62;
    if (effect) {
        run->parts[0].stage.is_shown = outputs_show_matter(run) || run->stage + 1 < run->job_count;
        context_begin_task(ctx, 0.02, effect_share - 0.02);
        if (!open_device(ctx, &run->options.run) || !schedule_stage(ctx, run))
            return false;
    }
    if (run->options.run.device == DEVICE_OPENCL && !(ctx->device && device_tally(ctx->device)->launches))
        context_warn(ctx, "--device opencl: this run of %s has no kernels for a device, and used the processor",
                     job->task.name);
    if (isfinite(ctx->deadline)) // pictures may take what is left of the whole limit
        ctx->deadline += (1 - REFINING_SHARE) * ctx->stage_share * run->options.run.time_limit;
    if (!run_estimate_memory(ctx, run) || !reels_write_outputs(ctx, run, effect_share) ||
        (effect && !report_add_stage(ctx, run)))
        return false;
    close_device(ctx);
    if (run->stage + 1 < run->job_count && !world_join(ctx, &run->world, effect))
        return false;
    run->position = (Position){run->stage + 1};
    if (job->is_interim)
        checkpoint_offer(ctx, run);
    return true;
}

// `recipe` is NULL for a lone job.
static bool enter_stage(Context *ctx, Run *run, const Recipe *recipe, size_t stage) {
    ctx->stage_start = (double)stage / (double)run->job_count, ctx->stage_share = 1 / (double)run->job_count;
    bool ok = take_up(ctx, run, stage);
    run->options.scene.places = recipe ? recipe->inputs.items : NULL;
    return ok;
}

static bool blame_stage(Context *ctx, const Run *run, const Recipe *recipe) {
    if (recipe)
        context_locate(ctx, "%s", recipe->places.items[run->stage]);
    return false;
}

static bool retouch(Context *ctx, Run *run) {
    if (!cluster_leads(ctx))
        return true;
    const Cluster *cluster = cluster_leave(ctx);
    set_budgets(ctx, &run->options.run);
    context_begin_task(ctx, 0, 1);
    bool ok = photos_run(ctx, run);
    ctx->cluster = cluster;
    return ok;
}

// Every stage is checked before the first starts. A checkpoint has no scene, so the first is opened in any case.
static bool run_stages(Context *ctx, Run *run, const Recipe *recipe) {
    if (recipe)
        run->jobs = recipe->stages.items, run->job_count = recipe->stages.count;
    for (size_t s = 0; s < run->job_count; s++)
        if (!ARRAY_PUSH(ctx, &run->reels, (Reel){0}) || !enter_stage(ctx, run, recipe, s) ||
            (s > 0 && !land_check_weather(ctx, run)))
            return blame_stage(ctx, run, recipe);
    if (run->job->task.effect && run->job->task.effect->retouch)
        return retouch(ctx, run);
    if (run->stage > 0 && !enter_stage(ctx, run, recipe, 0))
        return false;
    if (!open_stage(ctx, run)) // an input that is at fault is named itself
        return run->world.model.inputs.count && blame_stage(ctx, run, recipe);
    if (!checkpoints_open(ctx, run))
        return false;
    while (run->position.stage < run->job_count) {
        size_t stage = run->position.stage;
        if ((stage > 0 && !(enter_stage(ctx, run, recipe, stage) && open_stage(ctx, run))) || !run_stage(ctx, run))
            return blame_stage(ctx, run, recipe);
    }
    return true;
}

static bool write_report(Context *ctx, Run *run, Bytes *report, Bytes *summary) {
    return report_print(ctx, run, report, summary) &&
           (!run->options.run.report || run->jobs[0].reported_as ||
            file_write(ctx, run->options.run.report, report->items, report->count));
}

bool job_run(Context *ctx, const Job *job, Bytes *report, Bytes *summary) {
    if (settings_find(&job->settings, "sweep"))
        return sweep_run(ctx, job, report, summary);
    Run run = {job, 1, .job = job};
    Recipe recipe = {0};
    bool ok = job->task.kind == TASK_RUN ? recipe_read(ctx, job, &recipe) && run_stages(ctx, &run, &recipe)
                                         : run_stages(ctx, &run, NULL);
    ctx->stage_start = 0, ctx->stage_share = 1;
    context_begin_task(ctx, 1, 0);
    ok = ok && ranks_account(ctx, &run.cluster) && (!cluster_leads(ctx) || write_report(ctx, &run, report, summary)) &&
         context_progress(ctx, "done", 1);
    ok = cluster_conclude(ctx, ok);
    checkpoints_close(ctx, &run, ok);
    world_free(&run.world);
    close_device(ctx);
    put_down(&run);
    ARRAY_FREE(&run.reels);
    ARRAY_FREE(&run.history);
    paths_free(&run.written);
    ARRAY_FREE(&run.replaced);
    ARRAY_FREE(&run.errands.news);
    json_decref(run.cluster);
    json_decref(run.stages);
    recipe_free(&recipe);
    return ok;
}
