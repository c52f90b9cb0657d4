// Tracing every pixel of a frame, in tiles.
#include "render/frame.h"

#include "compute/cluster.h"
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

// Its pixels' columns and rows.
typedef struct Tile {
    int left, width, top, bottom;
} Tile;

static Tile tile_at(const Frame *frame, int number) {
    int across = (frame->width + TILE - 1) / TILE, left = number % across * TILE, top = number / across * TILE;
    return (Tile){left, left + TILE < frame->width ? TILE : frame->width - left, top,
                  top + TILE < frame->height ? top + TILE : frame->height};
}

// Packs this rank's tiles into `own`; or with `mail`, unpacks those of the others.
static bool move_tiles(Context *ctx, Frame *frame, int tiles, Bytes *own, Mail *mail) {
    bool ok = true;
    for (int number = 0; ok && number < tiles; number++) {
        Tile tile = tile_at(frame, number);
        int owner = cluster_owner(ctx, (size_t)number);
        for (int y = tile.top; ok && y < tile.bottom && owner > 0 && (mail || owner == cluster_rank(ctx)); y++) {
            Pixel *run = frame->pixels + (size_t)y * (size_t)frame->width + (size_t)tile.left;
            size_t size = (size_t)tile.width * sizeof *run;
            ok = mail ? mail_copy(mail, owner, run, size) : bytes_append(ctx, own, run, size);
        }
    }
    return ok;
}

static bool gather_tiles(Context *ctx, Frame *frame, int tiles) {
    Bytes own = {0};
    Mail mail = {0};
    bool ok = move_tiles(ctx, frame, tiles, &own, NULL) &&
              cluster_gather(ctx, WORK_TILES, (size_t)tiles, &own, TO_LEADER, &mail) &&
              (!cluster_leads(ctx) || move_tiles(ctx, frame, tiles, NULL, &mail));
    ARRAY_FREE(&own);
    mail_free(&mail);
    return ok;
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
    int tiles = (frame->width + TILE - 1) / TILE * ((frame->height + TILE - 1) / TILE);
    int ranks = cluster_size(ctx), batch = 48 * ctx->threads * ranks;
    for (int first = 0; first < tiles && context_progress(ctx, "rendering", done + share * first / tiles);
         first += batch) {
        int last = first + batch < tiles ? first + batch : tiles;
        PARALLEL_FOR(ctx, 1)
        for (int number = first + cluster_rank(ctx); number < last; number += ranks) {
            Tile tile = tile_at(frame, number);
            for (int y = tile.top; y < tile.bottom; y++)
                trace_run(ctx, &job, tile.left, y, tile.width);
        }
    }
    return context_running(ctx) && (ranks == 1 || gather_tiles(ctx, frame, tiles));
}
