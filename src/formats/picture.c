// PNG, JPEG and WebP through the distribution's libraries.
#include "formats/picture.h"

#include <png.h>
#include <string.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include "base/system.h"
#include "base/text.h"
#include "compute/parallel.h"

enum { LONGEST_SIDE = 32768, MOST_PIXELS = 16384 * 16384 };

// One decoding. Its failure is kept apart from the context, because it is often only a warning.
typedef struct Decoding {
    Image *image;
    double memory_limit;
    size_t position; // in `image->encoded`
    bool wide;       // a PNG keeps 16 bits a channel
    int bit_depth;   // of a PNG
    char failure[160];
    bool is_too_large;
    Vec2 size; // as its header says
} Decoding;

static bool refuse(Decoding *decoding, const char *cause) {
    snprintf(decoding->failure, sizeof decoding->failure, "%s", cause);
    return false;
}

static bool allocate_pixels(Decoding *decoding, int64_t width, int64_t height) {
    if (width < 1 || height < 1)
        return refuse(decoding, "it has no pixels");
    if (width > LONGEST_SIDE || height > LONGEST_SIDE || width * height > MOST_PIXELS)
        return refuse(decoding, "it is larger than 16384 x 16384 pixels");
    size_t size = (decoding->wide ? 8 : 4) * (size_t)(width * height);
    Image *image = decoding->image;
    decoding->size = vec2((float)width, (float)height);
    image->width = (int)width;
    image->height = (int)height;
    image->rgba = (double)size <= decoding->memory_limit ? malloc(size) : NULL;
    decoding->is_too_large = !image->rgba;
    return image->rgba || refuse(decoding, "its pixels do not fit in memory");
}

static void on_png_error(png_structp png, png_const_charp cause) {
    if (png_get_error_ptr(png))
        refuse(png_get_error_ptr(png), cause);
    png_longjmp(png, 1);
}

static void on_png_warning(png_structp png, png_const_charp cause) {
    (void)png, (void)cause;
}

static void take_png_bytes(png_structp png, png_bytep to, size_t size) {
    Decoding *decoding = png_get_io_ptr(png);
    const Bytes *file = &decoding->image->encoded;
    if (size > file->count - decoding->position)
        png_error(png, "it is cut short");
    memcpy(to, file->items + decoding->position, size);
    decoding->position += size;
}

// Gamma and colour profiles are ignored, as glTF prescribes.
static bool read_png_rows(png_structp png, png_infop info, Decoding *decoding) {
    png_set_read_fn(png, decoding, take_png_bytes);
    png_read_info(png, info);
    png_set_expand(png);
    decoding->bit_depth = png_get_bit_depth(png, info);
    if (decoding->wide) {
        png_set_expand_16(png);
        png_set_swap(png);
    } else {
        png_set_scale_16(png);
    }
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!allocate_pixels(decoding, png_get_image_width(png, info), png_get_image_height(png, info)))
        return false;
    const Image *image = decoding->image;
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < (size_t)image->height; y++)
            png_read_row(png, image->rgba + y * png_get_rowbytes(png, info), NULL);
    return true;
}

static bool try_png_rows(png_structp png, png_infop info, Decoding *decoding) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_png_rows(png, info, decoding);
}

static bool decode_png(Decoding *decoding) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, decoding, on_png_error, on_png_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    bool ok = info ? try_png_rows(png, info, decoding) : refuse(decoding, "memory ran out");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool decode_jpeg(Decoding *decoding) {
    tjhandle jpeg = tjInitDecompress();
    if (!jpeg)
        return refuse(decoding, "memory ran out");
    Image *image = decoding->image;
    const Bytes *file = &image->encoded;
    int width = 0, height = 0, sampling = 0, colours = 0;
    bool ok = tjDecompressHeader3(jpeg, file->items, file->count, &width, &height, &sampling, &colours) == 0 &&
              allocate_pixels(decoding, width, height);
    if (ok &&
        tjDecompress2(jpeg, file->items, file->count, image->rgba, width, 0, height, TJPF_RGBA, TJFLAG_LIMITSCANS) != 0)
        // Stray bytes between markers raise a warning too, and harm no pixel.
        ok = tjGetErrorCode(jpeg) == TJERR_WARNING && !strstr(tjGetErrorStr2(jpeg), "remature end");
    if (!ok && !decoding->failure[0])
        refuse(decoding, tjGetErrorStr2(jpeg));
    tjDestroy(jpeg);
    return ok;
}

static bool decode_webp(Decoding *decoding) {
    Image *image = decoding->image;
    const Bytes *file = &image->encoded;
    int width = 0, height = 0;
    if (!WebPGetInfo(file->items, file->count, &width, &height))
        return refuse(decoding, "its header is damaged");
    return allocate_pixels(decoding, width, height) &&
           (WebPDecodeRGBAInto(file->items, file->count, image->rgba, 4 * (size_t)width * (size_t)height, 4 * width) ||
            refuse(decoding, "it is damaged or cut short"));
}

static bool has_mark(const Bytes *file, size_t offset, const char *mark) {
    return file->count >= offset + strlen(mark) && memcmp(file->items + offset, mark, strlen(mark)) == 0;
}

const char *picture_extension(const Bytes *file) {
    if (has_mark(file, 0, "\x89PNG"))
        return "png";
    if (has_mark(file, 0, "\xff\xd8"))
        return "jpg";
    if (has_mark(file, 0, "RIFF") && has_mark(file, 8, "WEBP"))
        return "webp";
    return has_mark(file, 1, "KTX 20") ? "ktx2" : "";
}

bool picture_may_have_alpha(const Bytes *file) {
    enum { FIRST_CHUNK = 8, COLOUR_TYPE = 25, CHUNK_FRAME = 12 };
    if (strcmp(picture_extension(file), "png") != 0 || file->count <= COLOUR_TYPE)
        return strcmp(picture_extension(file), "jpg") != 0;
    for (size_t at = FIRST_CHUNK; at + CHUNK_FRAME <= file->count && !has_mark(file, at + 4, "IDAT");
         at += CHUNK_FRAME + (size_t)png_get_uint_32(file->items + at))
        if (has_mark(file, at + 4, "tRNS"))
            return true;
    return file->items[COLOUR_TYPE] & PNG_COLOR_MASK_ALPHA;
}

static bool decode(Decoding *decoding) {
    Image *image = decoding->image;
    if (image->rgba)
        return true;
    const char *kind = picture_extension(&image->encoded);
    bool ok = strcmp(kind, "png") == 0    ? decode_png(decoding)
              : strcmp(kind, "jpg") == 0  ? decode_jpeg(decoding)
              : strcmp(kind, "webp") == 0 ? decode_webp(decoding)
                                          : refuse(decoding, "it is not PNG, JPEG or WebP");
    if (!ok) {
        free(image->rgba);
        image->rgba = NULL;
        image->width = image->height = 0;
        return false;
    }
    uint8_t opacity = 0xff;
    for (size_t i = 0; i < (size_t)image->width * (size_t)image->height; i++)
        opacity &= image->rgba[4 * i + 3];
    image->has_alpha = opacity != 0xff;
    return true;
}

// Without any memory, decoding stops at the header.
Vec2 picture_size(const Image *image) {
    Image probe = {.encoded = image->encoded};
    Decoding decoding = {&probe};
    if (!image->rgba && image->encoded.count)
        decode(&decoding);
    return image->rgba ? vec2((float)image->width, (float)image->height) : decoding.size;
}

bool picture_decode(Context *ctx, Image *image) {
    Decoding decoding = {.image = image, .memory_limit = ctx->memory_limit};
    return decode(&decoding) || bad_input(ctx, "%s: cannot decode the picture: %s; %s",
                                          image->name ? image->name : "picture", decoding.failure,
                                          decoding.is_too_large ? "raise --memory-limit, or make it smaller"
                                                                : "save it again as PNG or JPEG");
}

static void warn_of_failure(Context *ctx, const Decoding *decoding) {
    if (decoding->failure[0])
        context_warn(ctx, "%s: cannot decode the picture: %s; it counts as plain and opaque until it is saved as PNG",
                     decoding->image->name, decoding->failure);
}

void picture_decode_or_warn(Context *ctx, Image *image) {
    Decoding decoding = {.image = image, .memory_limit = ctx->memory_limit};
    decode(&decoding);
    warn_of_failure(ctx, &decoding);
}

bool picture_read(Context *ctx, const char *path, Image *image) {
    *image = (Image){.name = text_copy(ctx, path)};
    if (image->name && file_read(ctx, path, &image->encoded) && picture_decode(ctx, image))
        return true;
    image_free(image);
    return false;
}

static bool is_grey(const GreyPicture *picture) {
    for (size_t i = 0; i < (size_t)picture->width * (size_t)picture->height; i++)
        if (picture->pixels[i][0] != picture->pixels[i][1] || picture->pixels[i][0] != picture->pixels[i][2])
            return false;
    return true;
}

bool picture_read_grey(Context *ctx, const char *path, GreyPicture *picture) {
    Image image = {0};
    Decoding decoding = {.image = &image, .memory_limit = ctx->memory_limit, .wide = true};
    bool ok = file_read(ctx, path, &image.encoded) &&
              (decode_png(&decoding) ||
               bad_input(ctx, "%s: cannot decode the PNG: %s; copy or export it again", path, decoding.failure));
    *picture = (GreyPicture){image.width, image.height, decoding.bit_depth, (uint16_t(*)[4])image.rgba};
    ARRAY_FREE(&image.encoded);
    return ok && (is_grey(picture) ||
                  bad_input(ctx, "%s: is a colour picture, not a height map; lay it on a terrain with --drape", path));
}

static void want(const Context *ctx, Scene *scene, const Texture *texture, Decoding *decodings) {
    if (texture->image == NO_INDEX)
        return;
    Image *image = &scene->images.items[texture->image];
    if (!image->rgba && image->encoded.count)
        decodings[texture->image] = (Decoding){.image = image, .memory_limit = ctx->memory_limit};
}

static bool decode_used(Context *ctx, Scene *scene, bool only_holes) {
    size_t count = scene->images.count;
    Decoding *decodings = NEW(ctx, Decoding, count);
    if (!decodings)
        return false;
    for (size_t i = 0; i < scene->materials.count; i++) {
        const Material *m = &scene->materials.items[i];
        const Texture *maps[] = {&m->colour_map, &m->metal_rough_map, &m->normal_map, &m->occlusion_map,
                                 &m->emission_map};
        size_t wanted = only_holes ? m->alpha_mode != ALPHA_OPAQUE : COUNT_OF(maps);
        for (size_t k = 0; k < wanted; k++)
            want(ctx, scene, maps[k], decodings);
    }
    PARALLEL_FOR(ctx, 1)
    for (size_t i = 0; i < count; i++)
        if (decodings[i].image && (!only_holes || picture_may_have_alpha(&decodings[i].image->encoded)) &&
            context_running(ctx))
            decode(&decodings[i]);
    for (size_t i = 0; i < count; i++)
        warn_of_failure(ctx, &decodings[i]);
    free(decodings);
    return context_running(ctx);
}

bool picture_decode_all(Context *ctx, Scene *scene) {
    return decode_used(ctx, scene, false);
}

bool picture_decode_holes(Context *ctx, Scene *scene) {
    return decode_used(ctx, scene, true);
}

bool picture_encode_jpeg(Context *ctx, const Image *image, int quality, Bytes *file) {
    tjhandle jpeg = tjInitCompress();
    unsigned char *encoded = NULL;
    unsigned long size = 0;
    bool ok = (jpeg && tjCompress2(jpeg, image->rgba, image->width, 0, image->height, TJPF_RGBA, &encoded, &size,
                                   TJSAMP_444, quality, TJFLAG_ACCURATEDCT) == 0) ||
              run_failed(ctx, "cannot encode a JPEG: %s; write a PNG instead", tjGetErrorStr2(jpeg));
    ok = ok && bytes_append(ctx, file, encoded, size);
    tjFree(encoded);
    if (jpeg)
        tjDestroy(jpeg);
    return ok;
}

bool picture_encode_common(Context *ctx, const Image *image, Bytes *file) {
    const char *kind = picture_extension(&image->encoded);
    if (strcmp(kind, "png") == 0 || strcmp(kind, "jpg") == 0)
        return bytes_append(ctx, file, image->encoded.items, image->encoded.count);
    if (image->rgba)
        return picture_encode_png(ctx, image, file);
    Image decoded = *image;
    picture_decode_or_warn(ctx, &decoded);
    bool ok = !decoded.rgba || picture_encode_png(ctx, &decoded, file);
    free(decoded.rgba);
    return ok;
}
