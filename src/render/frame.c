// Tracing every pixel of a frame, in tiles.
#include "render/frame.h"

#include "compute/parallel.h"

enum { TILE = 16 };

// A tent reaching nearly a pixel each way, from a uniform number.
static float tent(float u) {
    return copysignf(0.9f * (1 - sqrtf(1 - fabsf(2 * u - 1))), u - 0.5f);
}

static bool is_finite(const Sample *sample) {
    float sum = luminance(sample->albedo) + luminance(sample->normal) + sample->distance;
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        sum += luminance(sample->light[layer]);
    return sum < 1e15f && sum > -1e15f;
}

typedef struct Job {
    const Stage *stage;
    const Camera *camera;
    uint64_t seed;
    int samples, sample_bits;
    Frame *frame;
} Job;

// Until a pixel is finished it holds sums, and its variances are sums of squares.
static void add_sample(Pixel *pixel, const Sample *sample) {
    if (!is_finite(sample))
        return;
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        pixel->light[layer] = add3(pixel->light[layer], sample->light[layer]);
    for (int layer = 0; layer < LAYER_CRISP; layer++)
        pixel->variance[layer] += square(luminance(sample->light[layer]));
    pixel->albedo = add3(pixel->albedo, sample->albedo);
    pixel->normal = add3(pixel->normal, sample->normal);
    pixel->distance += sample->distance;
    pixel->coverage += sample->distance > 0 ? 1.0f : 0.0f;
}

static void finish_pixel(Pixel *pixel, int samples) {
    float share = 1 / (float)samples;
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        pixel->light[layer] = scale3(pixel->light[layer], share);
    for (int layer = 0; layer < LAYER_CRISP; layer++) {
        float mean_squared = square(luminance(pixel->light[layer]));
        pixel->variance[layer] =
            samples > 1 ? maxf(pixel->variance[layer] * share - mean_squared, 0) / (float)(samples - 1) : mean_squared;
    }
    pixel->albedo = scale3(pixel->albedo, share);
    pixel->normal = scale3(pixel->normal, share);
    pixel->distance /= maxf(pixel->coverage, 1);
    pixel->coverage *= share;
}

// Traces the samples of `width` pixels in a row, in full bundles whatever their number in a pixel.
static void trace_run(Context *ctx, const Job *job, int left, int y, int width) {
    Pixel *pixels = job->frame->pixels + (size_t)y * (size_t)job->frame->width + (size_t)left;
    int total = width * job->samples;
    for (int first = 0; first < total && context_running(ctx); first += BUNDLE_SIZE) {
        int count = total - first < BUNDLE_SIZE ? total - first : BUNDLE_SIZE;
        Sampler samplers[BUNDLE_SIZE];
        CameraRay rays[BUNDLE_SIZE];
        Sample samples[BUNDLE_SIZE];
        for (int i = 0; i < count; i++) {
            int x = left + (first + i) / job->samples;
            samplers[i] = sampler_at(job->seed, (uint32_t)x, (uint32_t)y, (uint32_t)((first + i) % job->samples),
                                     job->sample_bits);
            Vec2 u = sampler_pair(&samplers[i]);
            rays[i] =
                camera_ray(job->camera, vec2((float)x + 0.5f + tent(u.x), (float)y + 0.5f + tent(u.y)), &samplers[i]);
        }
        paths_trace(job->stage, count, rays, samplers, samples);
        for (int i = 0; i < count; i++)
            add_sample(&pixels[(first + i) / job->samples], &samples[i]);
    }
    for (int x = 0; x < width; x++)
        finish_pixel(&pixels[x], job->samples);
}

bool frame_trace(Context *ctx, const Stage *stage, const Camera *camera, int samples, double done, double share,
                 Frame *frame) {
    *frame = (Frame){camera->width, camera->height};
    for (size_t i = 0; i < stage->scene->volumes.count; i++)
        frame->has_billows |= stage->scene->volumes.items[i].is_powder;
    if (!(frame->pixels = NEW(ctx, Pixel, frame_area(frame))))
        return false;
    Job job = {stage, camera, ctx->seed, samples, 0, frame};
    while (1 << job.sample_bits < samples)
        job.sample_bits++;
    int across = (frame->width + TILE - 1) / TILE, tiles = across * ((frame->height + TILE - 1) / TILE);
    int batch = 48 * ctx->threads;
    for (int first = 0; first < tiles && context_progress(ctx, "rendering", done + share * first / tiles);
         first += batch) {
        int last = first + batch < tiles ? first + batch : tiles;
        PARALLEL_FOR(ctx, 1)
        for (int tile = first; tile < last; tile++) {
            int left = tile % across * TILE, top = tile / across * TILE;
            for (int y = top; y < top + TILE && y < frame->height; y++)
                trace_run(ctx, &job, left, y, left + TILE < frame->width ? TILE : frame->width - left);
        }
    }
    return context_running(ctx);
}
