// One picture in linear light: tracing it, removing its noise, and developing it for a screen.
#pragma once

#include "render/camera.h"

// The means over one pixel's samples.
typedef struct Pixel {
    Vec3 light[LAYER_COUNT];
    float variance[LAYER_CRISP]; // of the mean luminance
    Vec3 albedo, normal;
    float distance; // over the samples that met a surface; 0 when none did
    float coverage; // their share
} Pixel;

typedef struct Frame {
    int width, height;
    Pixel *pixels;    // rows from the top; from malloc
    bool has_billows; // its haze has fine detail, which denoising must keep
} Frame;

// Reports progress from `done` to `done + share` of the current task. Ranks share the tiles, and only their leader
// gets the whole frame.
bool frame_trace(Context *ctx, const Stage *stage, const Camera *camera, int samples, double done, double share,
                 Frame *frame);
bool frame_denoise(Context *ctx, Frame *frame);

// The factor on radiance that exposes the frame well. `dimming` is the sky's.
float frame_meter(const Frame *frame, float dimming);
// Through the lens's glow and the filmic curve to 8-bit sRGB.
bool frame_develop(Context *ctx, const Frame *frame, float exposure, float bloom, Image *image);

static inline size_t frame_area(const Frame *frame) {
    return (size_t)frame->width * (size_t)frame->height;
}

static inline Vec3 pixel_radiance(const Pixel *pixel) {
    return add3(add3(pixel->light[LAYER_SUN], pixel->light[LAYER_AMBIENT]),
                add3(pixel->light[LAYER_HAZE], pixel->light[LAYER_CRISP]));
}
