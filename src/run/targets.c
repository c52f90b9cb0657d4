// What the outputs of a run ask of it, and checking before it starts that they can be written.
#include <string.h>

#include "base/system.h"
#include "export/sites_file.h"
#include "render/names.h"
#include "render/passes.h"
#include "run/kinds.h"
#include "world/state/state.h"

bool outputs_have_picture(const Job *job) {
    return job->task.kind != TASK_CONVERT && any_output(job, is_picture);
}

static bool shows_matter(const char *path) {
    return !state_is_file(path) && !is_table(path) && !is_map(path);
}

bool outputs_show_matter(const Run *run) {
    return any_output(run->job, shows_matter) || run->options.motion.particles;
}

static bool any_output_to_come(const Run *run, bool (*test)(const char *path)) {
    for (size_t s = run->stage; s < run->job_count; s++)
        if (any_output(&run->jobs[s], test))
            return true;
    return false;
}

bool outputs_want_history(const Run *run) {
    return any_output_to_come(run, is_table);
}

bool outputs_want_state(const Run *run) {
    return any_output_to_come(run, state_is_file);
}

static bool can_write(const Task *task, const char *extension) {
    return (task->kind != TASK_RENDER && (model_can_write(extension) || text_equal_nocase(extension, "sastrugi") ||
                                          rasters_can_write(task, extension))) ||
           (task->kind != TASK_CONVERT && render_can_write(extension)) ||
           (task->effect && text_equal_nocase(extension, "csv"));
}

static bool check_format(Context *ctx, const Task *task, const char *path) {
    static const char *const known[] = {"glb", "gltf", "obj", "ply", "stl", "usda", "vdb", "tif",     "asc",
                                        "npy", "png",  "jpg", "exr", "mp4", "gif",  "csv", "sastrugi"};
    if (can_write(task, text_extension(path)))
        return true;
    char list[128] = "";
    Suggestion suggestion = {.wrong = text_extension(path)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (can_write(task, known[i])) {
            suggestion_offer(&suggestion, known[i]);
            snprintf(list + strlen(list), sizeof list - strlen(list), " .%s", known[i]);
        }
    return bad_input(ctx, "-o %s: %s cannot write '.%s' files; did you mean .%s? It writes%s", path, task->name,
                     suggestion.wrong, suggestion.nearest, list);
}

static bool list_targets(Context *ctx, const Run *run, Paths *targets) {
    const Options *options = &run->options;
    for (size_t i = 0; i < run->job->outputs.count; i++) {
        const char *path = run->job->outputs.items[i];
        if (!is_model(path) && !paths_add(ctx, targets, path))
            return false;
        for (int level = 0; is_model(path) && level < options->mesh.lods; level++)
            if (!models_add_path(ctx, path, level, 1, targets))
                return false;
    }
    return (!options->motion.particles || models_add_path(ctx, options->motion.particles, 0, 1, targets)) &&
           (!options->mesh.sites || paths_add(ctx, targets, options->mesh.sites)) &&
           (!options->run.report || paths_add(ctx, targets, options->run.report));
}

static bool check_not_source(Context *ctx, const Paths *targets, const char *source) {
    for (size_t i = 0; source && i < targets->count; i++)
        if (file_is_same(targets->items[i], source))
            return bad_input(ctx, "%s: is an input, and inputs are never overwritten; choose another name",
                             targets->items[i]);
    return true;
}

// Checks the targets against the files that options name, such as masks.
static bool check_option_files(Context *ctx, const Job *job, const Paths *targets) {
    for (size_t s = 0; s < job->settings.count; s++) {
        const Setting *setting = &job->settings.items[s];
        if (!check_not_source(ctx, targets, task_file_in(&job->task, setting)))
            return false;
    }
    return true;
}

static bool check_targets(Context *ctx, const Run *run, const Paths *targets) {
    if (targets->count == 0 && !run->options.maps.folder && !run->job->is_interim && run->job->task.kind != TASK_INFO)
        return bad_input(ctx, "nothing to write; name an output, as in `sastrugi %s`", run->job->task.example);
    if (!check_not_source(ctx, targets, run->job->recipe))
        return false;
    for (size_t i = 0; i < run->jobs[0].inputs.count; i++)
        if (!check_not_source(ctx, targets, run->jobs[0].inputs.items[i]))
            return false;
    for (size_t i = 0; i < targets->count; i++) {
        for (size_t k = 0; k < i; k++)
            if (file_is_same(targets->items[i], targets->items[k]))
                return bad_input(ctx, "%s: named as an output twice; give each output its own name", targets->items[i]);
        if (!file_check_writable(ctx, targets->items[i]))
            return false;
    }
    for (size_t s = 0; s < run->job_count; s++)
        for (size_t m = 0; m < job_member_count(&run->jobs[s]); m++)
            if (!check_option_files(ctx, job_member((Job *)&run->jobs[s], m), targets))
                return false;
    return true;
}

static bool may_be_terrain(const char *input) {
    return grid_can_read(text_extension(input)) || state_is_file(input) || strcmp(input, "builtin:mountain") == 0 ||
           strcmp(input, "builtin:couloir") == 0;
}

// Snow on a landscape always has pictures. The inputs are not read yet.
static bool may_have_terrain(const Run *run) {
    const Paths *inputs = &run->jobs[0].inputs;
    const Effect *effect = run->jobs[0].task.effect;
    bool may = !inputs->count && effect && may_be_terrain(effect->scene);
    for (size_t i = 0; i < inputs->count; i++)
        may |= may_be_terrain(inputs->items[i]);
    return may;
}

static void warn_of_idle_options(Context *ctx, const Run *run) {
    const Job *job = run->job;
    const MeshOptions *mesh = &run->options.mesh;
    for (size_t i = 0; i < job->outputs.count; i++)
        if (strchr(text_file_name(job->outputs.items[i]), '#') && !frame_mark(job->outputs.items[i]))
            context_warn(ctx, "-o %s: is one file; write #### for a file for each frame", job->outputs.items[i]);
    for (size_t s = 0; s < job->settings.count; s++) {
        const char *name = job->settings.items[s].name;
        // The camera also steers where an effect puts its detail.
        if (!outputs_have_picture(job) && parameter_find(&render_parameters, name) && strcmp(name, "camera") != 0 &&
            !(may_have_terrain(run) && (strcmp(name, "look-at") == 0 || strcmp(name, "fov") == 0)) &&
            job->task.kind != TASK_INFO && job->task.kind != TASK_CONVERT &&
            !(run->options.weather.file && strcmp(name, "date") == 0) &&
            !((job->task.retextures || job->recipe) && strcmp(name, "location") == 0) &&
            !(job->recipe && strcmp(name, "date") == 0) &&
            !(job_takes_time(job) &&
              (strcmp(name, "location") == 0 || strcmp(name, "date") == 0 || strcmp(name, "frames") == 0)) &&
            !(effect_is_brief(job->task.effect) && strcmp(name, "fps") == 0))
            context_warn(ctx, "--%s has no effect without a picture; add -o NAME.png", name);
        if (!any_output(job, is_model) && (strcmp(name, "lods") == 0 || strcmp(name, "added-only") == 0))
            context_warn(ctx, "--%s has no effect without a model; add -o NAME.glb", name);
        if (!any_output(job, is_volume) && strcmp(name, "voxel-size") == 0)
            context_warn(ctx, "--voxel-size has no effect without a volume; add -o NAME.vdb");
        if (run->options.weather.wind == 0 && !run->options.weather.file && strcmp(name, "wind-from") == 0 &&
            !(job->task.effect &&
              (effect_writes(job->task.effect, "wind") || parameter_find(&job->task.effect->parameters, "wind-from"))))
            context_warn(ctx, "--wind-from has no effect in calm air; add --wind 8m/s");
        if (!mesh->sites && strcmp(name, "shelter") == 0)
            context_warn(ctx, "--shelter has no effect without --sites");
        if (!run->options.stage.mask && strcmp(name, "mask-space") == 0)
            context_warn(ctx, "--mask-space has no effect without --mask");
        if (mesh->as != AS_TEXTURE && !job->task.retextures && !run->options.maps.folder && !may_have_terrain(run) &&
            strcmp(name, "texture-size") == 0)
            context_warn(ctx, "--texture-size has no effect without --as texture");
    }
}

bool outputs_check(Context *ctx, const Run *run) {
    const Job *job = run->job;
    const MeshOptions *mesh = &run->options.mesh;
    if (job->task.kind == TASK_INFO && job->outputs.count)
        return bad_input(ctx, "-o %s: info writes no files; use --json or --report", job->outputs.items[0]);
    for (size_t i = 0; i < job->outputs.count; i++)
        if (!check_format(ctx, &job->task, job->outputs.items[i]))
            return false;
    if (mesh->sites && !sites_file_can_write(text_extension(mesh->sites)))
        return bad_input(ctx, "--sites %s: unknown format; end the name with .csv or .ply", mesh->sites);
    const char *particles = run->options.motion.particles;
    if (particles && !sites_file_can_write(text_extension(particles)))
        return bad_input(ctx, "--particles %s: unknown format; end the name with .csv or .ply", particles);
    if (!brief_maps_check(ctx, run) || (run->retextures && !surfaces_check(ctx, run)))
        return false;
    if (run->adds && mesh->as != AS_GEOMETRY && (mesh->lods > 1 || !isnan(mesh->max_triangles)))
        return bad_input(ctx, "--lods and --max-triangles apply to added meshes; drop them, or use --as geometry");
    unsigned passes = 0;
    if (mesh->as != AS_GEOMETRY && !passes_chosen(ctx, &run->options.render, &passes))
        return false;
    if (passes & (1u << PASS_MATTER | 1u << PASS_UNDER | 1u << PASS_BARE))
        return bad_input(ctx, "--pass: matter, under and bare need snow as meshes; drop them, or use --as geometry");
    RenderOptions render = run->options.render;
    render.frames = job_takes_time(job) ? NAN : render.frames; // a later stage's film may have them
    if (job->task.effect && effect_writes(job->task.effect, "flurry") && isnan(render.fog))
        render.fog = 1; // the fall will bring its own
    if (outputs_have_picture(job) &&
        !render_check(ctx, &render, (const char *const *)job->outputs.items, job->outputs.count))
        return false;
    Paths targets = {0};
    bool ok = list_targets(ctx, run, &targets) && check_targets(ctx, run, &targets);
    paths_free(&targets);
    if (ok)
        warn_of_idle_options(ctx, run);
    return ok;
}

bool outputs_protect_sources(Context *ctx, const Run *run) {
    Paths targets = {0};
    bool ok = list_targets(ctx, run, &targets);
    for (size_t f = 0; ok && f < run->world.model.files.count; f++)
        ok = check_not_source(ctx, &targets, run->world.model.files.items[f]);
    paths_free(&targets);
    return ok;
}
