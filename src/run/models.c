// Writes models and particles, posing the scene for names with "####".
#include "run/models.h"

#include <string.h>

#include "base/text.h"
#include "formats/particles.h"
#include "geometry/pose.h"
#include "render/names.h"
#include "run/ranks.h"

static bool check_content(Context *ctx, const Run *run) {
    const Scene *scene = &run->world.model.scene;
    const Task *task = &run->job->task;
    if (run->options.motion.particles && !scene->swarms.count && !sand_is_planned(&run->world.sand) &&
        !run->world.waters.plan.exists && !droplets_exist(&run->world.droplets) && !churn_exists(&run->world.churn) &&
        !flurry_exists(&run->world.flurry) && !snowslide_exists(&run->world.slide) && !effect_is_brief(task->effect))
        return bad_input(ctx, "--particles: the scene has no particles; leave the option out");
    if (task->effect && scene->swarms.count && !scene->instances.count)
        return bad_input(ctx, "%s needs surfaces, and the input has only particles; add a model, or --ground",
                         task->name);
    return true;
}

bool models_settle_motion(Context *ctx, Run *run) {
    Scene *scene = &run->world.model.scene;
    double time = run->options.motion.time;
    for (size_t i = 0; i < scene->animations.count; i++)
        scene->animations.items[i].frame_rate = run->options.render.fps;
    double duration = scene_duration(scene);
    if (isnan(time))
        return check_content(ctx, run);
    if (time > duration)
        context_warn(ctx, "--time: the scene is at rest from %.4g s on", duration);
    for (size_t i = 0; i < scene->animations.count; i++)
        if (!animation_apply(ctx, &scene->animations.items[i], time, scene))
            return false;
    run->frozen = duration > 0;
    scene_stop(scene);
    return check_content(ctx, run);
}

bool models_add_path(Context *ctx, const char *path, int level, size_t frame, Paths *paths) {
    Bytes name = {0};
    const char *extension = text_extension(path), *mark = frame_mark(path);
    const char *rest = mark ? mark + strspn(mark, "#") : path;
    bool ok = (!mark || bytes_print(ctx, &name, "%.*s%0*zu", (int)(mark - path), path, (int)(rest - mark), frame)) &&
              (level ? bytes_print(ctx, &name, "%.*slod%d.%s", (int)(extension - rest), rest, level, extension)
                     : bytes_print(ctx, &name, "%s", rest)) &&
              paths_add(ctx, paths, (char *)name.items);
    ARRAY_FREE(&name);
    return ok;
}

// One output, which may be many files.
typedef struct Delivery {
    const char *path;
    int level;
    bool particles;
    WriteOptions options;
} Delivery;

static bool write_file(Context *ctx, Run *run, const Model *model, const Delivery *delivery, size_t frame) {
    if (!models_add_path(ctx, delivery->path, delivery->level, frame, &run->written))
        return false;
    const char *path = run->written.items[run->written.count - 1];
    return delivery->particles ? particles_write(ctx, model, path, &delivery->options)
                               : model_write(ctx, model, path, &delivery->options);
}

typedef struct PosedFrame {
    const Delivery *delivery;
    Pose *pose;
    size_t number; // from 0
} PosedFrame;

static bool write_frame(Context *ctx, Run *run, const void *user) {
    const PosedFrame *frame = user;
    if (!pose_set(ctx, frame->pose, (double)frame->number / frame->delivery->options.frame_rate))
        return false;
    Model posed = run->world.model;
    posed.scene = frame->pose->scene;
    return write_file(ctx, run, &posed, frame->delivery, frame->number + 1);
}

static bool write_frames(Context *ctx, Run *run, Delivery delivery, size_t frames) {
    Pose pose;
    bool ok = pose_open(ctx, &run->world.model.scene, 0, &pose);
    delivery.options.snapshot = true;
    for (size_t frame = 0; frame < frames && ok; frame++)
        ok = context_progress(ctx, "writing", (double)frame / (double)frames) &&
             ranks_deal(ctx, run, write_frame, &(PosedFrame){&delivery, &pose, frame});
    pose_close(&pose);
    return ok && ranks_collect(ctx, run);
}

static bool deliver(Context *ctx, Run *run, const char *path, int level, bool particles) {
    const Options *options = &run->options;
    Delivery delivery = {path,
                         level,
                         particles,
                         {options->mesh.added_only, run->frozen, options->render.fps, options->motion.voxel_size}};
    size_t frames = scene_frame_count(&run->world.model.scene, options->render.fps);
    if (frames == 1 || !frame_mark(path))
        return context_progress(ctx, "writing", 0.9) &&
               (!cluster_leads(ctx) || write_file(ctx, run, &run->world.model, &delivery, 1));
    return frames_check(ctx, path, frames) && write_frames(ctx, run, delivery, frames);
}

bool models_is_particle_table(const Run *run, const char *path) {
    return text_equal_nocase(text_extension(path), "csv") && run->job->task.kind == TASK_CONVERT &&
           run->world.model.scene.swarms.count && !run->world.climate.series.count;
}

static bool note_replaced(Context *ctx, Run *run) {
    const Scene *scene = &run->world.model.scene;
    bool ok = true;
    run->replaced.count = 0;
    for (uint32_t i = 0; ok && run->job->task.effect && i < scene->instances.count; i++)
        if (scene->instances.items[i].input != NO_INDEX && scene_mesh_of(scene, i)->triangle_count == 0)
            ok = ARRAY_PUSH(ctx, &run->replaced, i);
    return ok;
}

bool models_write(Context *ctx, Run *run, int level) {
    if (!note_replaced(ctx, run))
        return false;
    run->world.model.scene.wind = run->world.wind.cells ? &run->world.wind : NULL;
    for (size_t i = 0; i < run->job->outputs.count; i++) {
        const char *path = run->job->outputs.items[i];
        bool particles = models_is_particle_table(run, path);
        if ((particles || model_can_write(text_extension(path))) && !deliver(ctx, run, path, level, particles))
            return false;
    }
    return level || !run->options.motion.particles || deliver(ctx, run, run->options.motion.particles, 0, true);
}
