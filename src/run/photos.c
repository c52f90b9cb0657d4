// Finding a run's photographs, and taking each through its effect.
#include "run/photos.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "formats/exif.h"
#include "formats/picture.h"
#include "formats/video.h"

typedef struct Darkroom {
    Context *ctx;
    Run *run;
    Paths sources; // the pictures and videos, and then other files that are read
    size_t count;  // of the first
    ARRAY(Print) prints;
    Photograph photograph;
    Bytes mask;
    int size[2]; // of the last picture
    double fps, findings[MOST_FINDINGS];
    // For an effect with a reach: the latest frames, and how many of them are done.
    Image frames[2 * MOST_REACH + 1];
    const char *names[2 * MOST_REACH + 1];
    size_t frame_count, frames_done;
} Darkroom;

static bool is_picture(const char *path) {
    const char *extension = text_extension(path);
    return text_equal_nocase(extension, "png") || text_equal_nocase(extension, "jpg") ||
           text_equal_nocase(extension, "jpeg") || text_equal_nocase(extension, "webp");
}

typedef struct Listing {
    const char *folder;
    Paths *found;
} Listing;

static bool note_picture(Context *ctx, void *user, const char *name) {
    const Listing *listing = user;
    Bytes path = {0};
    bool ok =
        name[0] == '.' || !is_picture(name) ||
        (bytes_print(ctx, &path, "%s%s", listing->folder, name) && paths_add(ctx, listing->found, (char *)path.items));
    ARRAY_FREE(&path);
    return ok;
}

// Shorter names come first, so that frame 9 is before frame 10.
static int compare_names(const void *first, const void *second) {
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    return strlen(a) != strlen(b) ? (strlen(a) > strlen(b)) - (strlen(a) < strlen(b)) : strcmp(a, b);
}

static bool list_input(Context *ctx, const char *input, Paths *found) {
    if (is_picture(input) || video_can_read(text_extension(input)) || text_starts_with(input, "builtin:"))
        return paths_add(ctx, found, input);
    size_t before = found->count;
    Bytes folder = {0};
    bool ok = bytes_print(ctx, &folder, "%s%s", input, *text_file_name(input) ? "/" : "") &&
              (!folder_exists(input) ||
               folder_visit(ctx, (char *)folder.items, note_picture, &(Listing){(char *)folder.items, found}));
    ARRAY_FREE(&folder);
    if (!ok || found->count == before)
        return ok &&
               bad_input(
                   ctx,
                   "%s: is no PNG, JPEG or WebP picture, no video, and no folder with such pictures; check its name",
                   input);
    qsort(found->items + before, found->count - before, sizeof *found->items, compare_names);
    return true;
}

// Runs a task with its defaults, but for a quick and overcast render.
static bool run_aside(Context *ctx, const char *task, const char *input, const char *output) {
    Job job = {0};
    Bytes report = {0}, summary = {0};
    int threads = ctx->threads;
    uint64_t seed = ctx->seed;
    bool ok =
        task_find(ctx, task, &job.task) && paths_add(ctx, &job.inputs, input) && paths_add(ctx, &job.outputs, output) &&
        (job.task.effect ||
         (settings_add(ctx, &job.settings, "sky", "overcast") && settings_add(ctx, &job.settings, "samples", "4"))) &&
        job_run(ctx, &job, &report, &summary);
    ctx->threads = threads, ctx->seed = seed;
    job_free(&job);
    ARRAY_FREE(&report);
    ARRAY_FREE(&summary);
    return ok;
}

// A built-in scene is photographed first, into a file beside the output.
static bool read_still(const Darkroom *d, const char *path, Image *image) {
    Context *ctx = d->ctx;
    if (!text_starts_with(path, "builtin:"))
        return picture_read(ctx, path, image) && exif_set_upright(ctx, image);
    Bytes name = {0};
    const char *beside = d->prints.items[0].path, *preparer = d->run->parts[0].effect->retouch->prepared_by;
    bool ok = bytes_print(ctx, &name, "%.*s.sastrugi-%.0f.png", (int)(text_file_name(beside) - beside), beside,
                          1e6 * system_seconds()) &&
              run_aside(ctx, preparer ? preparer : "render", path, (char *)name.items) &&
              picture_read(ctx, (char *)name.items, image);
    if (name.items)
        remove((char *)name.items);
    ARRAY_FREE(&name);
    return ok;
}

static bool check_memory(const Darkroom *d, const Image *image) {
    const Part *part = &d->run->parts[0];
    double bytes = part->effect->retouch->bytes(part->options, image->width, image->height, d->frame_count > 1);
    bytes += scene_memory(&(Scene){0}); // the program's own
    d->run->estimate = fmax(d->run->estimate, round(bytes));
    return bytes <= d->ctx->memory_limit ||
           bad_input(d->ctx,
                     "--memory-limit: pictures of %d x %d pixels need about %.0f MB; allow that, or make them smaller",
                     image->width, image->height, ceil(bytes / 1e6));
}

static bool retouch_and_print(Darkroom *d, Image *image, const char *name, bool is_first) {
    Part *part = &d->run->parts[0];
    Photograph *p = &d->photograph;
    d->mask.count = (size_t)image->width * (size_t)image->height;
    if (!check_memory(d, image) || !ARRAY_RESERVE(d->ctx, &d->mask, d->mask.count))
        return false;
    *p = (Photograph){image,
                      d->mask.items,
                      p->number + 1,
                      is_first,
                      is_first ? 0 : p->time + 1 / d->fps,
                      is_first ? random_key(d->ctx->seed, p->number) : p->key,
                      d->frames,
                      d->frame_count,
                      d->frames_done,
                      d->findings};
    if (!part->effect->retouch->apply(d->ctx, part->options, part->state, p))
        return false;
    for (size_t k = 0; k < d->prints.count; k++)
        if (!print_add(d->ctx, d->run, &d->prints.items[k], p, name, d->fps, &d->sources))
            return false;
    return true;
}

static bool copy_picture(Context *ctx, const Image *from, Image *to) {
    *to = (Image){.width = from->width, .height = from->height, .has_alpha = from->has_alpha};
    return (to->rgba = memory_copy(ctx, from->rgba, (size_t)from->width * (size_t)from->height, 4));
}

// Retouches the waiting frames that come before that place.
static bool catch_up(Darkroom *d, size_t end) {
    bool ok = true;
    for (; ok && d->frames_done < end; d->frames_done++) {
        Image image;
        ok = copy_picture(d->ctx, &d->frames[d->frames_done], &image) &&
             retouch_and_print(d, &image, d->names[d->frames_done], d->frames_done == 0);
        image_free(&image);
    }
    return ok;
}

static void drop_frames(Darkroom *d) {
    for (d->frames_done = 0; d->frame_count > 0;)
        image_free(&d->frames[--d->frame_count]);
}

static bool end_video(Darkroom *d) {
    bool ok = catch_up(d, d->frame_count);
    drop_frames(d);
    return ok;
}

// With a reach, a frame waits for those after it.
static bool develop(Darkroom *d, Image *image, const char *name, bool is_first) {
    const Part *part = &d->run->parts[0];
    size_t reach = part->effect->retouch->reach ? part->effect->retouch->reach(part->options) : 0;
    if (!is_first && (image->width != d->size[0] || image->height != d->size[1]))
        return bad_input(d->ctx,
                         "picture %zu differs in size from those before it; make them alike, or leave out --sequence",
                         d->photograph.number + d->frame_count - d->frames_done + 1);
    d->size[0] = image->width, d->size[1] = image->height;
    if (reach == 0)
        return retouch_and_print(d, image, name, is_first);
    if (is_first && !end_video(d))
        return false;
    if (d->frame_count > 2 * reach) {
        image_free(&d->frames[0]);
        d->frame_count--, d->frames_done--;
        memmove(d->frames, d->frames + 1, d->frame_count * sizeof *d->frames);
        memmove(d->names, d->names + 1, d->frame_count * sizeof *d->names);
    }
    d->names[d->frame_count] = name;
    return copy_picture(d->ctx, image, &d->frames[d->frame_count++]) &&
           (d->frame_count <= 2 * reach || catch_up(d, reach + 1));
}

// Videos that are joined have no sound, since it could not keep in step.
static void pass_on_sound(Darkroom *d, Sound sound) {
    for (size_t k = 0; sound.path && k < d->prints.count; k++) {
        Print *print = &d->prints.items[k];
        if (print->is_mask || !text_equal_nocase(text_extension(print->path), "mp4"))
            continue;
        if (d->count == 1)
            print->sound = sound;
        else
            context_warn(d->ctx, "%s: its sound is left out of %s, which joins several inputs", sound.path,
                         print->path);
    }
}

static bool develop_video(Darkroom *d, const char *path) {
    Video video;
    Image frame = {0};
    if (!video_open(d->ctx, path, d->run->options.photo.fps, &video))
        return false;
    d->fps = video.fps;
    pass_on_sound(d, video.sound);
    size_t count = 0;
    bool ok = true;
    for (; ok && video_read(d->ctx, &video, &frame); count++) // its length is not known
        ok = context_progress(d->ctx, "retouching", (double)count / ((double)count + 100)) &&
             develop(d, &frame, NULL, count == 0);
    image_free(&frame);
    ok = ok && end_video(d);
    return video_close(d->ctx, &video) && ok && (count || bad_input(d->ctx, "%s: has no frames; check the file", path));
}

// With more than one frame, the still becomes a film.
static bool develop_still(Darkroom *d, size_t index, size_t frames) {
    const char *path = d->sources.items[index];
    Image still = {0}, frame = {0};
    bool ok = read_still(d, path, &still) && image_create(d->ctx, &frame, "", still.width, still.height);
    frame.has_alpha = still.has_alpha;
    for (size_t k = 0; ok && k < frames; k++) {
        memcpy(frame.rgba, still.rgba, 4 * (size_t)still.width * (size_t)still.height);
        ok = context_progress(d->ctx, "retouching", ((double)index + (double)k / (double)frames) / (double)d->count) &&
             develop(d, &frame, frames == 1 && is_picture(path) ? text_file_name(path) : NULL,
                     k == 0 && (index == 0 || !d->run->options.photo.is_sequence));
    }
    image_free(&still);
    image_free(&frame);
    return ok;
}

static bool list_files(Darkroom *d) {
    const Job *job = d->run->job;
    const char *mask = d->run->options.photo.mask;
    bool ok = job->inputs.count || paths_add(d->ctx, &d->sources, job->task.effect->scene);
    for (size_t i = 0; ok && i < job->inputs.count; i++)
        ok = list_input(d->ctx, job->inputs.items[i], &d->sources);
    d->count = d->sources.count;
    for (size_t s = 0; ok && s < job->settings.count; s++)
        ok = !task_file_in(&job->task, &job->settings.items[s]) ||
             paths_add(d->ctx, &d->sources, job->settings.items[s].value);
    for (size_t i = 0; ok && i < job->outputs.count; i++)
        ok = (!mask || !*text_file_name(mask) || !file_is_same(mask, job->outputs.items[i]) ||
              bad_input(d->ctx, "%s: named as an output twice; give each output its own name", mask)) &&
             ARRAY_PUSH(d->ctx, &d->prints, (Print){job->outputs.items[i]});
    if (mask && *text_extension(mask) && !text_equal_nocase(text_extension(mask), "png"))
        context_warn(d->ctx, "--snow-mask %s: only PNG keeps the mask exact", mask);
    for (size_t i = 0; ok && d->run->options.run.report && i < d->sources.count; i++)
        ok = !file_is_same(d->run->options.run.report, d->sources.items[i]) ||
             bad_input(d->ctx, "%s: is an input, and inputs are never overwritten; choose another name",
                       d->sources.items[i]);
    return ok && (!mask || ARRAY_PUSH(d->ctx, &d->prints, (Print){mask, true})) &&
           (d->prints.count ||
            bad_input(d->ctx, "nothing to write; name an output, as in `sastrugi %s`", job->task.example));
}

static bool develop_all(Darkroom *d) {
    const PhotoOptions *o = &d->run->options.photo;
    bool is_lone = d->count == 1 && !video_can_read(text_extension(d->sources.items[0])), moves = false;
    for (size_t k = 0; k < d->prints.count; k++)
        moves |= print_is_moving(&d->prints.items[k]);
    if (!isnan(o->duration) && !is_lone)
        return bad_input(d->ctx, "--duration: is for a film of one picture; leave it out");
    d->fps = isnan(o->fps) ? USUAL_FRAME_RATE : o->fps;
    size_t frames = is_lone && (moves || !isnan(o->duration))
                        ? (size_t)fmax(round(d->fps * (isnan(o->duration) ? 4 : o->duration)), 1)
                        : 1;
    for (size_t k = 0; k < d->prints.count; k++)
        if (!print_check(d->ctx, d->run->parts[0].effect->retouch, &d->prints.items[k], !is_lone || frames > 1))
            return false;
    for (size_t i = 0; i < d->count; i++)
        if (!(video_can_read(text_extension(d->sources.items[i])) ? develop_video(d, d->sources.items[i])
                                                                  : develop_still(d, i, frames)))
            return false;
    return end_video(d);
}

bool photos_run(Context *ctx, Run *run) {
    Part *part = &run->parts[0];
    const Retouch *retouch = part->effect->retouch;
    Darkroom d = {ctx, run};
    double start = system_seconds();
    bool ok = (part->state = memory_new(ctx, 1, retouch->state_size)) && list_files(&d) && develop_all(&d);
    for (size_t k = 0; k < d.prints.count; k++)
        ok &= print_close(ctx, run, &d.prints.items[k]);
    if (ok)
        retouch->report(part->state, &part->outcome);
    if (part->state)
        retouch->close(part->state);
    free(part->state);
    part->state = NULL, part->seconds = system_seconds() - start;
    drop_frames(&d);
    paths_free(&d.sources);
    ARRAY_FREE(&d.prints);
    ARRAY_FREE(&d.mask);
    return ok && report_add_stage(ctx, run);
}
