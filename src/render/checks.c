// Refusing, before any work, outputs and options that cannot be rendered.
#include <string.h>

#include "base/text.h"
#include "render/film.h"
#include "render/frame.h"
#include "render/looks.h"
#include "render/names.h"
#include "render/passes.h"

static const double BYTES_PER_PIXEL = sizeof(Pixel) + 14 * sizeof(float); // at the peak, while denoising

bool has_extension(const char *path, const char *extension) {
    return text_equal_nocase(text_extension(path), extension);
}

bool render_can_write(const char *extension) {
    return text_equal_nocase(extension, "png") || text_equal_nocase(extension, "jpg") ||
           text_equal_nocase(extension, "jpeg") || text_equal_nocase(extension, "exr") || film_can_write(extension);
}

const char *frame_mark(const char *path) {
    return strstr(text_file_name(path), "##");
}

bool render_is_moving(const char *path) {
    return film_can_write(text_extension(path)) || frame_mark(path);
}

static bool check_output(Context *ctx, const RenderOptions *options, const char *path) {
    if (!film_can_write(text_extension(path)))
        return true;
    if (frame_mark(path))
        return bad_input(ctx, "%s: a film is one file; leave out the #s, or write a sequence of .png", path);
    return film_check(ctx, path, options->image_size, options->fps);
}

static bool check_panorama(Context *ctx, const char *path) {
    if (!file_exists(path))
        return bad_input(ctx, "%s: no such file; check the path of --environment", path);
    if (!has_extension(path, "hdr"))
        return bad_input(ctx, "%s: --environment reads Radiance pictures only; save it as .hdr", path);
    HdrImage image = {0};
    bool ok = hdr_read(ctx, path, &image);
    free(image.pixels);
    return ok;
}

// Whether `other` is the name that one of the chosen passes of `path` gets.
static bool is_pass_of(const char *other, const char *path, unsigned passes) {
    size_t stem = (size_t)(text_extension(path) - path);
    for (Pass pass = 0; pass < PASS_COUNT && strncmp(other, path, stem) == 0; pass++)
        if (passes >> pass & 1 && text_starts_with(other + stem, pass_name(pass)) &&
            other + stem + strlen(pass_name(pass)) + 1 == text_extension(other))
            return true;
    return false;
}

static bool check_pass_names(Context *ctx, const RenderOptions *options, const char *const *outputs, size_t count) {
    unsigned passes;
    if (!passes_chosen(ctx, options, &passes))
        return false;
    for (size_t i = 0; i < count * count; i++)
        if (render_can_write(text_extension(outputs[i / count])) &&
            render_can_write(text_extension(outputs[i % count])) &&
            is_pass_of(outputs[i / count], outputs[i % count], passes))
            return bad_input(ctx, "-o %s: a pass of %s has that name; choose another", outputs[i / count],
                             outputs[i % count]);
    return true;
}

static bool check_options(Context *ctx, const RenderOptions *options) {
    const int *size = options->image_size;
    double bytes = BYTES_PER_PIXEL * size[0] * size[1], fit = sqrt(ctx->memory_limit / bytes);
    context_expect(ctx, FOR_PICTURE, bytes);
    if (bytes > ctx->memory_limit)
        return bad_input(ctx, "--image-size %dx%d: needs %.0f MB; raise --memory-limit or give at most %dx%d", size[0],
                         size[1], bytes / 1e6, (int)(fit * size[0]), (int)(fit * size[1]));
    if (!isnan(options->focus) && options->aperture == 0)
        return bad_input(ctx, "--focus: everything is sharp through a pinhole; give --aperture too, such as 5cm");
    if (options->environment && !check_panorama(ctx, options->environment))
        return false;
    return sky_check(ctx, options) && lamps_check(ctx, options) && looks_check(ctx, options);
}

// Tells of numbers that were changed from their defaults but cannot show.
static bool warn_of_idle_options(Context *ctx, const RenderOptions *options, bool moving, bool developed) {
    RenderOptions usual = {0};
    if (!parameters_read(ctx, &render_parameters, NULL, &usual))
        return false;
    SkyKind sky = sky_kind(options);
    bool has_air = sky == SKY_CLEAR || sky == SKY_NIGHT;
    const struct {
        bool idle;
        const char *name, *needs;
    } checks[] = {
        {!has_air && options->clouds != usual.clouds, "clouds", "a clear or night sky"},
        {!has_air && options->haze != usual.haze, "haze", "a clear or night sky"},
        {sky == SKY_OVERCAST && options->sun_size != usual.sun_size, "sun-size", "a sky with a sun"},
        {sky == SKY_OVERCAST && options->sun_strength != usual.sun_strength, "sun-strength", "a sky with a sun"},
        {isnan(options->fog) && options->fog_height != usual.fog_height, "fog-height", "--fog"},
        {!moving && !isnan(options->frames), "frames", "a film or a #### sequence"},
        {!moving && options->fps != usual.fps, "fps", "a film or a #### sequence"},
        {!developed && options->bloom != usual.bloom, "bloom", "a picture that is not an EXR"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i].idle)
            context_warn(ctx, "--%s has no effect without %s", checks[i].name, checks[i].needs);
    return true;
}

bool render_check(Context *ctx, const RenderOptions *options, const char *const *outputs, size_t count) {
    bool moving = false, stills = false, developed = false;
    for (size_t i = 0; i < count; i++) {
        if (!render_can_write(text_extension(outputs[i])))
            continue;
        if (!check_output(ctx, options, outputs[i]))
            return false;
        moving |= render_is_moving(outputs[i]);
        developed |= !has_extension(outputs[i], "exr");
        stills |= !film_can_write(text_extension(outputs[i]));
    }
    if (options->turntable && !moving)
        return bad_input(ctx, "--turntable: no output can hold it; add -o turn.mp4, turn.gif or turn####.png");
    if (options->passes.count && !stills)
        return bad_input(ctx, "--pass: passes go beside pictures; add -o NAME.png, NAME.exr or NAME####.png");
    return check_options(ctx, options) && check_pass_names(ctx, options, outputs, count) &&
           warn_of_idle_options(ctx, options, moving, developed);
}
