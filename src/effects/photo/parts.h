// What the files of `photo-snow` share.
#pragma once

#include "effects/photo/effects.h"

typedef struct PhotoSnowOptions {
    int preset, method;
    double rate, temperature, wind, pan, brightness, lamps, fov, tilt, shutter, aperture, visibility, settled,
        depth_unit, far_depth;
    const char *depth_map, *normal_map;
} PhotoSnowOptions;

extern const Retouch photo_snow_retouch;

// What is known of the scene behind each pixel. Its rows are `stride` apart, and each plane is from malloc, or NULL.
typedef struct Backdrop {
    size_t stride;
    float tilt;       // of the camera, downwards, radians
    float *depths;    // m; infinite in the sky
    float *clearness; // with them, the share of light that passes the haze
    float *settled;   // the share that lying snow hides
    float *shades;    // its brightness, over that of the flakes
} Backdrop;

static inline float clearness_at(const PhotoSnowOptions *o, float depth) {
    return isnan(o->visibility) ? 1 : expf(-3.912f * depth / (float)o->visibility);
}

// `stride` is set already.
bool backdrop_read(Context *ctx, const PhotoSnowOptions *o, const Photograph *photograph, float focal,
                   Backdrop *backdrop);
void backdrop_free(Backdrop *backdrop);
