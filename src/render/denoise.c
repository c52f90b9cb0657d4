// An edge-avoiding à-trous wavelet filter (Dammertz and others 2010) steered by each pixel's variance,
// as in the spatial part of SVGF (Schied and others 2017). It smooths the light that falls on surfaces
// rather than their colour, so textures stay sharp.
#include "compute/parallel.h"
#include "render/frame.h"

// Each quantity is a plane of its own, so that the filter's rows vectorise.
typedef struct Signal {
    float *red, *green, *blue, *variance;
} Signal;

typedef struct Guides {
    int width, height;
    float *x, *y, *z; // of the mean normal
    float *nearness;  // 1 / distance, which is nearly linear across a flat surface
    float *slope_x, *slope_y;
} Guides;

typedef struct Tuning {
    int passes;
    float deviations; // of noise within which two pixels count as alike
    float normal_strictness, depth_strictness;
} Tuning;

static const Tuning TUNINGS[LAYER_CRISP] = {
    [LAYER_SUN] = {2, 1.3f, 30, 1}, [LAYER_AMBIENT] = {4, 3.2f, 14, 1}, [LAYER_HAZE] = {3, 7, 0, 0.03f}};

static const Tuning BILLOWS = {1, 2.5f, 0, 0};

enum { RUN = 128 };

// The gentler of the two one-sided differences, so that a silhouette does not count as a slope.
static float gentle_slope(const float *value, ptrdiff_t step, bool has_before, bool has_after) {
    float before = has_before ? value[0] - value[-step] : 0, after = has_after ? value[step] - value[0] : 0;
    return fabsf(before) < fabsf(after) ? before : after;
}

static void fill_guides(const Frame *frame, const Guides *guides) {
    for (size_t i = 0; i < frame_area(frame); i++) {
        const Pixel *pixel = &frame->pixels[i];
        Vec3 normal = unit3(pixel->normal);
        guides->x[i] = normal.x;
        guides->y[i] = normal.y;
        guides->z[i] = normal.z;
        guides->nearness[i] = pixel->distance > 0 ? 1 / pixel->distance : 0;
    }
    for (int y = 0; y < frame->height; y++)
        for (int x = 0; x < frame->width; x++) {
            size_t i = (size_t)y * (size_t)frame->width + (size_t)x;
            guides->slope_x[i] = gentle_slope(guides->nearness + i, 1, x > 0, x + 1 < frame->width);
            guides->slope_y[i] = gentle_slope(guides->nearness + i, frame->width, y > 0, y + 1 < frame->height);
        }
}

// A few samples can miss the noise in a pixel, so its neighbours' variance is mixed in.
static float local_variance(const Guides *guides, const float *variance, int x, int y) {
    const float *row = variance + (size_t)y * (size_t)guides->width;
    const float *above = y > 0 ? row - guides->width : row, *below = y + 1 < guides->height ? row + guides->width : row;
    return (2 * row[x] + row[x > 0 ? x - 1 : x] + row[x + 1 < guides->width ? x + 1 : x] + above[x] + below[x]) / 6;
}

typedef struct Sums {
    float red[RUN], green[RUN], blue[RUN], variance[RUN], weight[RUN];
    float light_strictness[RUN];
} Sums;

// Adds to the sums of pixels `start + from` up to `start + to` their neighbours at (dx, dy).
static void add_tap(const Guides *g, const Signal *in, const Tuning *tuning, ptrdiff_t start, int from, int to, int dx,
                    int dy, float kernel, Sums *restrict sums) {
    ptrdiff_t offset = (ptrdiff_t)dy * g->width + dx;
    float normal_strictness = tuning->normal_strictness, depth_strictness = tuning->depth_strictness;
    float tolerance = 0.006f + 0.001f * sqrtf((float)(dx * dx + dy * dy));
    PRAGMA(omp simd)
    for (int k = from; k < to; k++) {
        ptrdiff_t p = start + k, q = p + offset;
        float turn = square(g->x[p] - g->x[q]) + square(g->y[p] - g->y[q]) + square(g->z[p] - g->z[q]);
        float expected = g->nearness[p] + g->slope_x[p] * (float)dx + g->slope_y[p] * (float)dy;
        float step = fabsf(g->nearness[q] - expected) / (tolerance * (g->nearness[p] + g->nearness[q]) + 1e-20f);
        float contrast = 0.3f * fabsf(in->red[p] - in->red[q]) + 0.5f * fabsf(in->green[p] - in->green[q]) +
                         0.2f * fabsf(in->blue[p] - in->blue[q]);
        float unlike = normal_strictness * turn + depth_strictness * step + sums->light_strictness[k] * contrast;
        float weight = kernel * square(square(square(maxf(0, 1 - unlike / 8)))); // close to exp(-unlike)
        weight = weight > 1e-6f ? weight : 0;
        sums->red[k] += weight * in->red[q];
        sums->green[k] += weight * in->green[q];
        sums->blue[k] += weight * in->blue[q];
        sums->variance[k] += weight * weight * in->variance[q];
        sums->weight[k] += weight;
    }
}

static void filter_run(const Guides *guides, const Signal *in, const Signal *out, const Tuning *tuning, int stride,
                       int x, int y) {
    static const float kernel[5] = {0.3f, 0.75f, 1, 0.75f, 0.3f};
    int count = guides->width - x < RUN ? guides->width - x : RUN;
    ptrdiff_t start = (ptrdiff_t)y * guides->width + x;
    Sums sums = {0};
    for (int k = 0; k < count; k++)
        sums.light_strictness[k] =
            1 / (tuning->deviations * sqrtf(local_variance(guides, in->variance, x + k, y)) + 1e-9f);
    for (int tap = 0; tap < 25; tap++) {
        int dx = (tap % 5 - 2) * stride, dy = (tap / 5 - 2) * stride;
        int from = x + dx < 0 ? -(x + dx) : 0, room = guides->width - x - dx;
        if (y + dy >= 0 && y + dy < guides->height)
            add_tap(guides, in, tuning, start, from, room < count ? room : count, dx, dy,
                    kernel[tap % 5] * kernel[tap / 5], &sums);
    }
    for (int k = 0; k < count; k++) {
        float scale = 1 / sums.weight[k];
        out->red[start + k] = sums.red[k] * scale;
        out->green[start + k] = sums.green[k] * scale;
        out->blue[start + k] = sums.blue[k] * scale;
        out->variance[start + k] = sums.variance[k] * scale * scale;
    }
}

// What a layer is divided by while it is filtered.
static Vec3 carrier(const Pixel *pixel, int layer) {
    return layer == LAYER_HAZE ? grey(1) : add3(pixel->albedo, grey(1e-3f));
}

static void denoise_layer(Context *ctx, Frame *frame, const Guides *guides, Signal signals[2], int layer) {
    bool noisy = false;
    for (size_t i = 0; i < frame_area(frame); i++) {
        const Pixel *pixel = &frame->pixels[i];
        Vec3 albedo = carrier(pixel, layer);
        signals[0].red[i] = pixel->light[layer].x / albedo.x;
        signals[0].green[i] = pixel->light[layer].y / albedo.y;
        signals[0].blue[i] = pixel->light[layer].z / albedo.z;
        signals[0].variance[i] = pixel->variance[layer] / square(luminance(albedo));
        noisy |= pixel->variance[layer] > 0;
    }
    if (!noisy)
        return;
    const Tuning *tuning = layer == LAYER_HAZE && frame->has_billows ? &BILLOWS : &TUNINGS[layer];
    for (int pass = 0; pass < tuning->passes && context_running(ctx); pass++) {
        PARALLEL_FOR(ctx, 8)
        for (int y = 0; y < frame->height; y++)
            for (int x = 0; x < frame->width; x += RUN)
                filter_run(guides, &signals[pass % 2], &signals[1 - pass % 2], tuning, 1 << pass, x, y);
    }
    const Signal *result = &signals[tuning->passes % 2];
    for (size_t i = 0; i < frame_area(frame); i++)
        frame->pixels[i].light[layer] =
            mul3(vec3(result->red[i], result->green[i], result->blue[i]), carrier(&frame->pixels[i], layer));
}

bool frame_denoise(Context *ctx, Frame *frame) {
    Pool pool = {ctx};
    float *p[14];
    for (size_t k = 0; k < COUNT_OF(p); k++)
        p[k] = POOL_NEW(&pool, float, frame_area(frame));
    if (!pool.failed) {
        Guides guides = {frame->width, frame->height, p[0], p[1], p[2], p[3], p[4], p[5]};
        Signal signals[2] = {{p[6], p[7], p[8], p[9]}, {p[10], p[11], p[12], p[13]}};
        fill_guides(frame, &guides);
        for (int layer = 0; layer < LAYER_CRISP; layer++)
            denoise_layer(ctx, frame, &guides, signals, layer);
    }
    pool_free(&pool);
    return context_running(ctx);
}
