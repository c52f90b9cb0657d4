// From a model to picture and film files.
#include "render/render.h"

#include <string.h>

#include "base/text.h"
#include "compute/cluster.h"
#include "formats/picture.h"
#include "geometry/pose.h"
#include "render/film.h"
#include "render/flakes.h"
#include "render/looks.h"
#include "render/names.h"
#include "render/passes.h"

enum { STILL_SAMPLES = 16, FILM_SAMPLES = 8, LEAST_HURRIED_SAMPLES = 4, TURN_FRAMES = 96 };

typedef struct Shoot {
    const Model *model;
    const RenderOptions *options;
    const char *const *paths;
    size_t path_count;
    unsigned passes;
    int frames, samples;
    bool animated, circling;
    int pictures; // for progress
    Camera camera;
    float exposure; // 0 until the first frame is metered; then it holds for all
    Film *film;     // or NULL; only the leading rank has it open
    Bytes *post;    // while a rank is alone with a frame: the film's pixels, or the names of its files; else NULL
    FileListener *listener;
    void *user;
} Shoot;

// Writes to a path, with the frame's number for its #s and `ending` in place of its extension.
static bool save(Context *ctx, const Shoot *shoot, const char *path, int frame, const char *pass, const char *ending,
                 const Bytes *file) {
    const char *dot = text_extension(path) - 1, *mark = frame_mark(path) ? frame_mark(path) : dot;
    int digits = (int)strspn(mark, "#");
    Bytes name = {0};
    bool ok = bytes_print(ctx, &name, "%.*s%.*d%.*s%s%s.%s", (int)(mark - path), path, digits, digits ? frame + 1 : 0,
                          (int)(dot - mark) - digits, mark + digits, pass ? "." : "", pass ? pass : "", ending);
    const char *target = (const char *)name.items, *panorama = shoot->options->environment;
    for (size_t i = 0; ok && i <= shoot->model->files.count; i++) {
        const char *input = i < shoot->model->files.count ? shoot->model->files.items[i] : panorama;
        if (input && file_is_same(target, input))
            ok = bad_input(ctx, "%s: is an input, and is never overwritten; choose another output name", target);
    }
    ok = ok && file_write(ctx, target, file->items, file->count) &&
         (shoot->post ? bytes_append(ctx, shoot->post, target, name.count + 1)
                      : !shoot->listener || shoot->listener(ctx, shoot->user, target));
    ARRAY_FREE(&name);
    return ok;
}

// An EXR holds radiance, without the automatic exposure.
static bool encode_radiance(Context *ctx, const Frame *frame, float gain, Bytes *file) {
    Vec3 *radiance = NEW(ctx, Vec3, frame_area(frame));
    for (size_t i = 0; radiance && i < frame_area(frame); i++)
        radiance[i] = scale3(pixel_radiance(&frame->pixels[i]), gain);
    bool ok = radiance && hdr_encode_exr(ctx, frame->width, frame->height, "RGB", (const float *)radiance, file);
    free(radiance);
    return ok;
}

static bool deliver(Context *ctx, const Shoot *shoot, const char *path, const Frame *frame, int number,
                    const char *pass) {
    float gain = exp2f((float)shoot->options->exposure);
    Image image = {0};
    Bytes file = {0};
    bool ok;
    if (has_extension(path, "exr"))
        ok = encode_radiance(ctx, frame, gain, &file);
    else if (!frame_develop(ctx, frame, gain * shoot->exposure, (float)shoot->options->bloom, &image))
        ok = false;
    else if (shoot->film)
        ok = shoot->post ? bytes_append(ctx, shoot->post, image.rgba, 4 * frame_area(frame))
                         : film_add(shoot->film, &image);
    else
        ok = has_extension(path, "png") ? picture_encode_png(ctx, &image, &file)
                                        : picture_encode_jpeg(ctx, &image, 92, &file);
    ok = ok && (shoot->film || save(ctx, shoot, path, number, pass, text_extension(path), &file));
    image_free(&image);
    ARRAY_FREE(&file);
    return ok;
}

// Under a time limit, a small trial picture tells how many samples the time that is left allows.
static bool fit_samples(Context *ctx, Shoot *shoot, const Stage *stage) {
    if (!isfinite(ctx->deadline))
        return true;
    Camera trial = camera_on_stage(&shoot->camera, stage, 0);
    trial.width = 1 + trial.width / 8;
    trial.height = 1 + trial.height / 8;
    Frame frame;
    double start = system_seconds();
    bool ok = frame_trace(ctx, stage, &trial, 2, 0, 0, &frame);
    free(frame.pixels);
    double now = system_seconds(), allowed = 0.8 * (ctx->deadline - now) / (32 * (now - start) * shoot->pictures);
    if ((allowed = cluster_least(ctx, allowed)) >= shoot->samples)
        return ok;
    shoot->samples = (int)fmax(allowed, fmin(shoot->samples, LEAST_HURRIED_SAMPLES));
    if (allowed >= shoot->samples)
        context_warn(ctx, "--time-limit: leaves time for --samples %d only", shoot->samples);
    else
        context_warn(ctx,
                     "--time-limit: will be overrun, since even --samples %d needs about %.0f s more; raise it, or "
                     "lower --image-size",
                     shoot->samples, ceil(32 * (now - start) * shoot->pictures * shoot->samples));
    return ok;
}

static bool write_passes(Context *ctx, const Shoot *shoot, const char *path, const Stage *stage, const Camera *camera,
                         int number) {
    bool ok = true, exr = has_extension(path, "exr");
    Bytes file = {0};
    for (Pass pass = 0; ok && pass < PASS_BARE; pass++) {
        file.count = 0;
        if (shoot->passes >> pass & 1)
            ok = pass_encode(ctx, stage, camera, pass, exr, &file) &&
                 save(ctx, shoot, path, number, pass_name(pass), exr ? "exr" : "png", &file);
    }
    file.count = 0;
    if (ok && number == 0 && shoot->passes & (1u << PASS_OBJECT | 1u << PASS_UNDER))
        ok = passes_encode_legend(ctx, stage->scene, &file) && save(ctx, shoot, path, number, "objects", "csv", &file);
    ARRAY_FREE(&file);
    return ok;
}

static bool shoot_frame(Context *ctx, Shoot *shoot, const Stage *stage, int number, bool bare) {
    RenderHold *hold = shoot->options->hold;
    float angle = !shoot->circling ? 0 : 2 * PI_F * (hold ? (float)hold->turn : (float)number / (float)shoot->frames);
    Camera camera = camera_on_stage(&shoot->camera, stage, angle);
    if (shoot->animated) // the focus holds while things move through it
        shoot->camera.focus = camera.focus;
    double share = 1.0 / shoot->pictures;
    Frame frame;
    bool leads = cluster_leads(ctx);
    bool ok =
        frame_trace(ctx, stage, &camera, shoot->samples, share * (number + bare * shoot->frames), share, &frame) &&
        (!leads ||
         ((!shoot->options->denoise || frame_denoise(ctx, &frame)) && flakes_draw(ctx, stage, &camera, &frame)));
    if (ok && shoot->exposure == 0)
        shoot->exposure = (float)cluster_most(ctx, leads ? frame_meter(&frame, stage->sky.dimming) : 0);
    if (ok && hold && !hold->taken) {
        const Camera *c = &shoot->camera;
        *hold = (RenderHold){true,
                             c->position,
                             c->target,
                             {c->right, c->up, c->forward},
                             camera.focus,
                             shoot->exposure,
                             camera_leash(c, shoot->options->followed),
                             hold->turn};
    }
    for (size_t p = 0; ok && leads && p < shoot->path_count; p++)
        ok = deliver(ctx, shoot, shoot->paths[p], &frame, number, bare ? pass_name(PASS_BARE) : NULL);
    free(frame.pixels);
    for (size_t p = 0; ok && leads && !bare && p < shoot->path_count; p++)
        ok = write_passes(ctx, shoot, shoot->paths[p], stage, &camera, number);
    return ok;
}

// A scene as it stands for the latest frame.
typedef struct Take {
    const Scene *scene;
    bool bare;
    Pose pose;
    Stage *stage;
} Take;

static bool stage_and_shoot(Context *ctx, Shoot *shoot, Take *take, int number) {
    if (shoot->animated || !take->stage) {
        stage_free(take->stage);
        bool posed = !shoot->animated || pose_set(ctx, &take->pose, number / shoot->options->fps);
        take->stage = posed ? stage_build(ctx, shoot->model, shoot->animated ? &take->pose.scene : take->scene,
                                          shoot->options, camera_focus_region(&shoot->camera))
                            : NULL;
    }
    return take->stage && (take->bare || number || fit_samples(ctx, shoot, take->stage)) &&
           shoot_frame(ctx, shoot, take->stage, number, take->bare);
}

static bool pass_on_post(Context *ctx, const Shoot *shoot, Mail *mail, int rank) {
    if (shoot->film) {
        Image image = {.width = shoot->camera.width, .height = shoot->camera.height};
        image.rgba = (uint8_t *)mail_take(mail, rank, 4 * (size_t)image.width * (size_t)image.height);
        return image.rgba && film_add(shoot->film, &image);
    }
    while (mail_left(mail, rank)) {
        const char *path = mail_text(mail, rank);
        if (!path || (shoot->listener && !shoot->listener(ctx, shoot->user, path)))
            return false;
    }
    return true;
}

// Each rank takes one of the frames from `first` on, and their leader hears of all in order.
static bool shoot_round(Context *ctx, Shoot *shoot, Take *take, int first) {
    int number = first + cluster_rank(ctx);
    Bytes post = {0};
    Mail mail = {0};
    const Cluster *cluster = cluster_leave(ctx);
    shoot->post = &post;
    bool ok = number >= shoot->frames || stage_and_shoot(ctx, shoot, take, number);
    shoot->post = NULL, ctx->cluster = cluster;
    ok = ok && cluster_gather(ctx, WORK_FRAMES, (size_t)first, &post, TO_LEADER, &mail);
    for (int rank = 0; ok && cluster_leads(ctx) && rank < cluster_size(ctx) && first + rank < shoot->frames; rank++)
        ok = pass_on_post(ctx, shoot, &mail, rank);
    ARRAY_FREE(&post);
    mail_free(&mail);
    return ok;
}

// The first frame sets the focus and the exposure, so ranks take it together.
static bool shoot_scene(Context *ctx, Shoot *shoot, const Scene *scene, bool bare) {
    Take take = {scene, bare};
    bool ok = (!shoot->animated || pose_open(ctx, scene, 0, &take.pose)) && stage_and_shoot(ctx, shoot, &take, 0);
    for (int number = 1; ok && number < shoot->frames; number += cluster_size(ctx))
        ok = (cluster_size(ctx) > 1 ? shoot_round : stage_and_shoot)(ctx, shoot, &take, number);
    stage_free(take.stage);
    pose_close(&take.pose);
    return ok;
}

// The same pictures of a scene that borrows everything but what effects added.
static bool shoot_bare(Context *ctx, Shoot *shoot) {
    const Scene *whole = &shoot->model->scene;
    Scene bare = *whole;
    bare.instances.count = bare.volumes.count = 0;
    bare.swarms.count = whole->animations.count ? whole->swarms.count : 0; // then they are inputs
    if (!(bare.instances.items = NEW(ctx, Instance, whole->instances.count)))
        return false;
    for (size_t i = 0; i < whole->instances.count; i++)
        if (!instance_is_matter(&whole->instances.items[i]))
            bare.instances.items[bare.instances.count++] = whole->instances.items[i];
    bool ok = shoot_scene(ctx, shoot, &bare, true);
    free(bare.instances.items);
    return ok;
}

static bool plan_held_frame(Context *ctx, Shoot *shoot, const RenderHold *hold) {
    Camera *c = &shoot->camera;
    shoot->frames = 1;
    shoot->circling = shoot->options->turntable;
    if (!camera_place(ctx, shoot->model, shoot->options, shoot->circling ? TURN_FRAMES : 0, 0, c))
        return false;
    if (hold->taken) {
        c->position = hold->position, c->target = hold->target, c->focus = hold->focus;
        c->right = hold->axes[0], c->up = hold->axes[1], c->forward = hold->axes[2];
        shoot->exposure = hold->exposure;
        if (c->is_framed && shoot->options->followed)
            camera_follow(c, *shoot->options->followed, hold->leash);
    }
    return true;
}

// A film plays the scene's animation. Without one, the camera circles the scene.
static bool plan_frames(Context *ctx, Shoot *shoot, const char *path) {
    const RenderOptions *options = shoot->options;
    const Scene *scene = &shoot->model->scene;
    bool moving = render_is_moving(path);
    if (options->hold)
        return plan_held_frame(ctx, shoot, options->hold);
    shoot->animated = moving && scene_duration(scene) > 0;
    shoot->circling = moving && (options->turntable || !shoot->animated);
    size_t frames = !moving                   ? 1
                    : !isnan(options->frames) ? (size_t)options->frames
                    : shoot->animated         ? scene_frame_count(scene, options->fps)
                                              : TURN_FRAMES;
    if (!frames_check(ctx, path, frames))
        return false;
    shoot->frames = (int)frames;
    double seconds = shoot->animated ? fmin((shoot->frames - 1) / options->fps, scene_duration(scene)) : 0;
    return camera_place(ctx, shoot->model, options, shoot->circling ? shoot->frames : 0, seconds, &shoot->camera);
}

bool render_to_files(Context *ctx, Model *model, const RenderOptions *options, const char *const *paths, size_t count,
                     FileListener *listener, void *user) {
    const char *path = paths[0];
    bool moving = render_is_moving(path) || options->hold, filmed = film_can_write(text_extension(path));
    bool encodes = filmed && cluster_leads(ctx);
    Film film;
    Shoot shoot = {model, options, paths, count, .film = filmed ? &film : NULL, .listener = listener, .user = user};
    shoot.samples = !isnan(options->samples) ? (int)options->samples : moving ? FILM_SAMPLES : STILL_SAMPLES;
    if (!looks_check_names(ctx, &model->scene, options, false) ||
        (!filmed && !passes_chosen(ctx, options, &shoot.passes)) || !plan_frames(ctx, &shoot, path) ||
        !picture_decode_all(ctx, &model->scene) ||
        (encodes && !film_open(ctx, &film, path, options->image_size, options->fps)))
        return false;
    if (shoot.circling && !options->turntable)
        context_note(ctx, "%s: nothing in the scene moves, so the camera circles it", path);
    if (!moving && !isnan(options->shutter) && model->scene.swarms.count == 0)
        context_warn(ctx, "--shutter has no effect on a still without particles");
    bool bare = shoot.passes >> PASS_BARE & 1;
    shoot.pictures = shoot.frames * (1 + bare);
    bool ok = shoot_scene(ctx, &shoot, &model->scene, false) && (!bare || shoot_bare(ctx, &shoot));
    if (encodes && film_close(ctx, &film) && !ok)
        return run_failed(ctx, "%s: ffmpeg stopped before the last frame; check its installation", path);
    return ok && context_running(ctx) && (!filmed || !listener || listener(ctx, user, path));
}
