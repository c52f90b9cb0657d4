// What the path tracer's files share.
#pragma once

#include "render/media.h"
#include "render/path.h"

enum { MOST_SPLITS = 2 };

typedef struct Path {
    Segment segment;
    Vec3 throughput;
    float travelled;  // from the camera
    float density;    // with which its direction was drawn; 0 where lights were not sampled instead
    Vec3 last_lit;    // where they were
    float sun_radius; // of the disc that it may see, or 0
    int bounces, splits;
    int glaze_boundaries; // met so far
    int overlaps;         // how many more pieces of the body that it is in lie round it
    bool bent;            // by ice, water or glass
    bool blurred;         // by a rough surface, so that detail no longer shows
} Path;

// The first sunlight of a bundle of paths, waiting for its shadow rays to be traced together.
typedef struct Sunbeams {
    Bundle bundle;
    Vec3 reflected[BUNDLE_SIZE], glints[BUNDLE_SIZE];
    Sample *owners[BUNDLE_SIZE];
} Sunbeams;

typedef struct Tracer {
    const Stage *stage;
    const CameraRay *ray;
    Sampler *sampler;
    Sample *sample;
    Sunbeams *beams; // NULL where shadows are more than blocked or not
} Tracer;

static inline void deposit(Tracer *t, const Path *path, Layer layer, Vec3 radiance) {
    Vec3 light = mul3(path->throughput, radiance);
    if (path->bounces > 0) { // a rare bright find would stay as a speck, so it is capped
        const Sky *sky = &t->stage->sky;
        float ceiling =
            24 * maxf(maxf(largest3(sky->mean), 0.1f * largest3(sky->sunlight) + 0.02f), t->stage->lamps.glow);
        float peak = largest3(light);
        light = peak > ceiling ? scale3(light, ceiling / peak) : light;
        layer = LAYER_AMBIENT;
    }
    t->sample->light[layer] = add3(t->sample->light[layer], light);
}

// Records what the denoiser steers by, at the first thing that scatters widely.
static inline void guide(Tracer *t, const Path *path, Vec3 albedo, Vec3 normal) {
    if (path->bounces > 0)
        return;
    t->sample->albedo = add3(t->sample->albedo, mul3(path->throughput, albedo));
    t->sample->normal = along3(t->sample->normal, normal, luminance(path->throughput));
}

static inline Vec3 unshadowed(const Tracer *t, const Path *path, Vec3 from, Vec3 direction, float reach,
                              Crossing crossing) {
    return shadow_transmittance(t->stage, (Segment){from, direction, reach, path->segment.inside, t->ray->time},
                                crossing);
}

// Keeps a direction that a shading normal gave on the proper side of the true surface.
static inline Vec3 on_side(Vec3 direction, Vec3 face) {
    return along3(direction, face, -2 * minf(dot3(direction, face), 0));
}

// path.c

// Follows one way of a split path to its end, with random numbers of its own.
void follow_branch(Tracer *t, Path branch);
// Lights a rough surface, and sends the path on. False when it ends.
bool scatter_path(Tracer *t, Path *path, Surface *surface, float footprint);
void meet_sky(Tracer *t, const Path *path);

// refraction.c

void cross_boundary(Tracer *t, Path *path, const Surface *surface);
void meet_bloom(Tracer *t, Path *path, Surface surface);
void veil_by_glaze(Tracer *t, Path *path);
bool turn_in_ice(Tracer *t, Path *path);
bool outlasts_cloud(Tracer *t, Path *path);
