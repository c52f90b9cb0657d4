// Laying snow over a picture in linear light: what lies, then haze, then what falls.
#include <string.h>

#include "base/system.h"
#include "effects/photo/parts.h"
#include "materials/flakes.h"
#include "solvers/veil/veil.h"

enum { METHOD_HYBRID, METHOD_SPECTRAL, METHOD_PARTICLES };
static const float FARTHEST = 20; // m; snow beyond this counts as haze

typedef struct State {
    VeilLaw law;
    Backdrop backdrop;
    Gamma gamma;
    Vec3 snow; // its colour, away from lamps
    float lamps;
    float start, speck_span, speck_mean; // of the far flakes
    float tile[VEIL_TILE * VEIL_TILE], spare[VEIL_TILE * VEIL_TILE];
    Streaks streaks;
    Ambience ambience;
    double frames, hidden, seconds;
    int method;
} State;

// By day, snow is nearly as bright as the bright parts of the scene, and takes a little of their tint. It is night when
// the top of the picture is dark and smooth, or the whole is very dark, and those parts are then lamps.
static void measure_light(const Image *picture, const PhotoSnowOptions *o, State *s) {
    size_t count = (size_t)picture->width * (size_t)picture->height, levels[256] = {0}, brighter = 0;
    double sums[3] = {1e-6, 1e-6, 1e-6}, dark = 0;
    for (size_t i = 0; i < count; i++) {
        levels[picture->rgba[4 * i + 1]]++;
        dark += 3 * i < count && picture->rgba[4 * i + 1] < 48 && picture->rgba[4 * i + 2] < 80 &&
                abs(picture->rgba[4 * i + 1] - picture->rgba[4 * (i > 3 ? i - 3 : 0) + 1]) < 5;
        for (size_t k = 0; k < 3; k++)
            sums[k] += s->gamma.linear[picture->rgba[4 * i + k]];
    }
    int level = 255;
    while (level > 0 && (brighter += levels[level]) < count / 16)
        level--;
    float mean = (float)(sums[1] / (double)count),
          night = maxf(smoothstep(0.35f, 0.6f, (float)(3 * dark / (double)count)), smoothstep(0.012f, 0.006f, mean)) *
                  (1 - smoothstep(0.15f, 0.3f, mean));
    float light = lerpf(clampf(0.6f * s->gamma.linear[level] + mean, 0.65f, 0.92f), 0.1f + 0.6f * mean, night);
    Vec3 tint = min3(vec3((float)(sums[0] / sums[1]), 1, (float)(sums[2] / sums[1])), vec3(1.5f, 1, 1.5f));
    s->snow = scale3(
        lerp3(vec3(0.97f, 1, 1.05f), tint, lerpf(lerpf(0.1f, 0.6f, smoothstep(0.08f, 0.25f, mean)), 0.35f, night)),
        isnan(o->brightness) ? light : (float)o->brightness);
    s->lamps = isnan(o->lamps) ? night : (float)o->lamps;
}

static bool begin(Context *ctx, const PhotoSnowOptions *o, const Photograph *photograph, State *s) {
    // The mean flux of flakes whose sizes scatter, over that of the mean flake. It goes as the size to the power
    // of 2.16.
    const float lognormal = expf(square(VEIL_SPREAD) * 2.16f * 1.16f / 2);
    const Image *picture = photograph->picture;
    if (o->settled > 0 && !o->depth_map && !o->normal_map)
        return bad_input(ctx, "--settled: needs to know what faces up; add --depth-map or --normal-map");
    if (o->normal_map && o->settled == 0)
        return bad_input(ctx, "--normal-map: only places lying snow; add --settled 1");
    bool is_wet = flakes_are_wet(o->temperature);
    float diameter = (float)flake_diameter(o->temperature), fall = flake_speed(diameter, is_wet);
    double mass = flake_density(diameter, is_wet) * PI / 6 * pow(diameter, 3);
    s->law = (VeilLaw){picture->width,
                       picture->height,
                       (float)(picture->height / (2 * tan(o->fov * DEGREE / 2))),
                       (float)o->aperture,
                       (float)o->shutter,
                       (float)(o->rate / (lognormal * mass * fall)),
                       diameter,
                       fall,
                       (float)(o->wind - o->pan),
                       photograph->key};
    s->method = o->method;
    gamma_fill(&s->gamma);
    s->start = veil_nearness(&s->law) / (o->method == METHOD_SPECTRAL ? 2.0f : 1);
    s->speck_span = 1.5f * veil_nearness(&s->law) - s->start;
    s->backdrop.stride = ((size_t)picture->width + VEIL_RUN - 1) / VEIL_RUN * VEIL_RUN;
    measure_light(picture, o, s);
    if (s->lamps > 0.5f && isnan(o->lamps) && photograph->number == 1)
        context_note(ctx, "the picture is taken for night; --brightness and --lamps overrule that");
    return ambience_open(ctx, &s->law, &s->ambience);
}

// Without a map, haze takes the bottom of a picture to be near. `down` is from 0 to 1.
static float usual_depth(const PhotoSnowOptions *o, float down) {
    float far = (float)o->far_depth, near = minf(4, far);
    return near * powf(far / near, smoothstep(1.15f, 0.1f, down));
}

static const float *row_of(const Backdrop *backdrop, const float *plane, int y, const float *otherwise) {
    return plane ? plane + (size_t)y * backdrop->stride : otherwise;
}

static void compose_band(Context *ctx, const PhotoSnowOptions *o, const State *s, const Photograph *photograph,
                         int top) {
    const Backdrop *b = &s->backdrop;
    float *through = NEW(ctx, float, (VEIL_BAND + 2) * b->stride);
    if (!through)
        return;
    float *depths = through + VEIL_BAND * b->stride, *clearness = depths + b->stride;
    for (size_t i = 0; i < VEIL_BAND * b->stride; i++)
        through[i] = 1;
    for (size_t x = 0; x < b->stride; x++)
        depths[x] = s->start + s->speck_span; // without a map, far snow ends with its specks
    VeilBand band = {top, s->law.height - top < VEIL_BAND ? s->law.height - top : VEIL_BAND, (int)b->stride,
                     row_of(b, b->depths, top, NULL), through};
    InstructionSet isa = instruction_set();
    if (s->method != METHOD_SPECTRAL)
        PICK_KERNEL(veil_draw, isa)(&s->streaks, &band);
    for (int y = top; y < top + band.rows; y++) {
        size_t first = (size_t)y * (size_t)s->law.width;
        float usual = clearness_at(o, usual_depth(o, (float)y / (float)s->law.height));
        for (size_t x = 0; x < b->stride; x++)
            clearness[x] = usual;
        VeilRow row = {&s->ambience,
                       &s->gamma,
                       y,
                       s->law.width,
                       row_of(b, through, y - top, NULL),
                       row_of(b, b->depths, y, depths),
                       s->tile + y % VEIL_TILE * VEIL_TILE,
                       s->start,
                       maxf(FARTHEST, s->start + s->speck_span),
                       s->method == METHOD_PARTICLES ? 0 : veil_extinction(&s->law),
                       s->speck_span,
                       s->speck_mean,
                       row_of(b, b->clearness, y, clearness),
                       row_of(b, b->settled, y, NULL),
                       row_of(b, b->shades, y, NULL),
                       photograph->picture->rgba + 4 * first,
                       photograph->mask + first};
        PICK_KERNEL(veil_blend, isa)(&row);
    }
    free(through);
}

static bool is_numbered(const char *path) {
    return path && strstr(path, "##");
}

static bool apply(Context *ctx, void *options, void *state, const Photograph *photograph) {
    const PhotoSnowOptions *o = options;
    State *s = state;
    if ((photograph->is_first && !begin(ctx, o, photograph, s)) ||
        ((photograph->is_first || is_numbered(o->depth_map) || is_numbered(o->normal_map)) &&
         !backdrop_read(ctx, o, photograph, s->law.focal, &s->backdrop)))
        return false;
    double start = system_seconds();
    if (s->method != METHOD_PARTICLES) {
        s->speck_mean = veil_spectrum(ctx, &s->law, s->start, s->speck_span, photograph->time, s->tile, s->spare);
        ambience_blow(&s->law, photograph->time, &s->ambience);
    }
    if ((photograph->is_first || s->lamps > 0) &&
        !ambience_light(&s->law, &s->gamma, photograph->picture->rgba, s->snow, s->lamps, &s->ambience))
        return false;
    if (s->method != METHOD_SPECTRAL && !veil_streaks(ctx, &s->law, photograph->time, &s->streaks))
        return false;
    PARALLEL_FOR(ctx, 1)
    for (int top = 0; top < s->law.height; top += VEIL_BAND)
        compose_band(ctx, o, s, photograph, top);
    size_t count = (size_t)s->law.width * (size_t)s->law.height, sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += photograph->mask[i];
    const double findings[] = {(double)sum / 255 / (double)count, s->snow.x, s->snow.y, s->snow.z};
    memcpy(photograph->findings, findings, sizeof findings);
    s->frames++, s->hidden += findings[0], s->seconds += system_seconds() - start;
    return context_running(ctx);
}

static void report(const void *state, Outcome *outcome) {
    const State *s = state;
    outcome->method = parameter_find(&photo_snow_effect.parameters, "method")->choices[s->method];
    outcome_add(outcome, "frames", s->frames);
    outcome_add(outcome, "hidden_share", s->hidden / s->frames);
    outcome_add(outcome, "snow_red", s->snow.x);
    outcome_add(outcome, "snow_green", s->snow.y);
    outcome_add(outcome, "snow_blue", s->snow.z);
    outcome_add(outcome, "lamps", s->lamps);
    outcome_add(outcome, "drawing_seconds", s->seconds);
}

static void close_snow(void *state) {
    backdrop_free(&((State *)state)->backdrop);
    streaks_free(&((State *)state)->streaks);
    pool_free(&((State *)state)->ambience.canvas.pool);
}

static double bytes(const void *options, int width, int height, bool is_clip) {
    const PhotoSnowOptions *o = options;
    (void)is_clip;
    return (12.0 + (o->depth_map ? 14 : 0) + (o->settled > 0 ? 28 : 0)) * width * height;
}

const Retouch photo_snow_retouch = {
    sizeof(State), apply,      bytes,
    report,        close_snow, (const char *const[]){"hidden_share", "snow_red", "snow_green", "snow_blue", NULL}};
