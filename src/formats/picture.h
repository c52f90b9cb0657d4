// Picture codecs.
#pragma once

#include "geometry/scene.h"

// Fills the pixels from `encoded`, unless they are there already. A damaged picture is bad input.
bool picture_decode(Context *ctx, Image *image);
// The same, except that a damaged picture gets a warning and stays without pixels.
void picture_decode_or_warn(Context *ctx, Image *image);
Vec2 picture_size(const Image *image); // in pixels, from its header if need be; zero if that is damaged
bool picture_read(Context *ctx, const char *path, Image *image);

// A grey PNG at its full depth.
typedef struct GreyPicture {
    int width, height, bit_depth;
    uint16_t (*pixels)[4]; // RGBA from 0 to 65535, rows from the top; from malloc, even after a failure
} GreyPicture;

// A picture in colour is bad input.
bool picture_read_grey(Context *ctx, const char *path, GreyPicture *picture);

// Decodes every picture that a material uses. One that cannot be decoded gets a warning.
bool picture_decode_all(Context *ctx, Scene *scene);
// The same for those pictures alone that can cut holes.
bool picture_decode_holes(Context *ctx, Scene *scene);
// Whether a file has the means to hold transparency. Cheap, as it reads only the header.
bool picture_may_have_alpha(const Bytes *file);
// "png", "jpg", "webp", "ktx2" or "", by a file's first bytes.
const char *picture_extension(const Bytes *file);

// These append the pixels to `file`. PNG has an alpha channel when the image `has_alpha`.
bool picture_encode_png(Context *ctx, const Image *image, Bytes *file);
bool picture_encode_jpeg(Context *ctx, const Image *image, int quality, Bytes *file);
// Sixteen bits of grey, rows from the top. For one channel of floats, see hdr_encode_exr with the channel "Y".
bool picture_encode_png16(Context *ctx, const uint16_t *grey, int width, int height, Bytes *out);
// Appends a PNG or JPEG file, the two that every program opens: the image's own if it is one. Appends nothing, with a
// warning, when the image cannot be decoded.
bool picture_encode_common(Context *ctx, const Image *image, Bytes *file);
