// `photo-desnow`: its parameters, whether it snows, and the mask of what a method took.
#include <string.h>

#include "base/system.h"
#include "compute/parallel.h"
#include "effects/photo/effects.h"
#include "geometry/gamma.h"
#include "solvers/desnow/desnow.h"

typedef struct DesnowOptions {
    int method;
    double flake_size;
    bool always;
} DesnowOptions;

static const char *const method_names[] = {"learned",    "guided",  "chroma",    "cues", "dictionary",
                                           "background", "streaks", "frequency", NULL};
enum { METHOD_LEARNED = 0, METHOD_BACKGROUND = 5 };
static const struct Method {
    StillRemover *still;
    VideoRemover *video;
    double bytes; // for each pixel, measured; without the network
} methods[] = {{desnow_learned, NULL, 44},  {desnow_guided, NULL, 55},     {desnow_chroma, NULL, 52},
               {desnow_cues, NULL, 59},     {desnow_dictionary, NULL, 70}, {NULL, desnow_background, 128},
               {NULL, desnow_streaks, 143}, {NULL, desnow_frequency, 64}};

static const Parameter parameters[] = {
    {"method", offsetof(DesnowOptions, method), PARAMETER_CHOICE, "auto",
     "The last three need a video from a fixed camera; by default background for such a video, and otherwise learned",
     .choices = method_names},
    {"flake-size", offsetof(DesnowOptions, flake_size), PARAMETER_INTEGER, "auto",
     "The width of the large flakes in pixels; by default 12, or a sixtieth of the shorter side", QUANTITY_NONE, 2, 256,
     4, 64},
    {"always", offsetof(DesnowOptions, always), PARAMETER_FLAG, "false",
     "Treat every picture, and not only those in which it is found to snow"},
};

typedef struct State {
    Watch watch;
    Gamma gamma;
    int method;
    float evidence; // smoothed over a video's frames
    bool is_snowing;
    double frames, learned, snowing, hidden, evidences, seconds,
        angles[2]; // sums; the last of doubled angles' sines and cosines
} State;

static bool find_in_still(Canvas *c, StillRemover *remover, const Image *picture, int size, Colours clear,
                          Verdict *verdict) {
    Colours snowy = colours_new(c);
    if (c->pool.failed)
        return false;
    for (size_t i = 0; i < c->count; i++)
        colour_put(snowy, i, colour_of_bytes(picture->rgba + 4 * i));
    return desnow_learned(c, snowy, size, clear) && desnow_judge(c, snowy, clear, verdict) &&
           (remover == desnow_learned || remover(c, snowy, size, clear));
}

static bool find_in_video(Canvas *c, State *s, const Photograph *p, int size, Colours clear, Verdict *verdict) {
    if (p->frame_count < 3)
        return bad_input(
            c->ctx,
            "--method %s: compares three frames or more; give a video, or pictures with --sequence, or use "
            "--method learned",
            method_names[s->method]);
    return methods[s->method].video(c, &(Clip){p->frames, p->frame_count, p->place}, size, &s->watch, clear, verdict);
}

static float light_of(const Gamma *gamma, const uint8_t *pixel) {
    return (gamma->linear[pixel[0]] + gamma->linear[pixel[1]] + gamma->linear[pixel[2]]) / 3;
}

// A change of one level is no snow. Gives the snow's light, as that of the brightest pixels which lost much.
static float quantise(const Canvas *c, const Gamma *gamma, Colours clear, const uint8_t *before, uint8_t *after) {
    PARALLEL_FOR(c->ctx, 4096)
    for (size_t i = 0; i < c->count; i++) {
        int most = 0;
        for (size_t k = 0; k < 3; k++) {
            after[4 * i + k] = (uint8_t)(255 * saturate(clear.of[k][i]) + 0.5f);
            int change = abs(after[4 * i + k] - before[4 * i + k]);
            most = change > most ? change : most;
        }
        if (most <= 1)
            memcpy(after + 4 * i, before + 4 * i, 3);
    }
    size_t levels[256] = {0}, count = 0, brighter = 0;
    for (size_t i = 0; i < c->count; i++)
        if (before[4 * i + 1] > after[4 * i + 1] + 24)
            levels[before[4 * i + 1]]++, count++;
    int level = 255;
    while (level > 0 && (brighter += levels[level]) < count / 50)
        level--;
    return gamma->linear[level];
}

// Puts the clear picture in place, and gives the mask's mean.
static bool replace(Canvas *c, const Gamma *gamma, Colours clear, const Photograph *p, double *hidden) {
    uint8_t *before = p->picture->rgba, *after = POOL_NEW(&c->pool, uint8_t, 4 * c->count);
    if (!after)
        return false;
    float snow = quantise(c, gamma, clear, before, after);
    size_t sum = 0;
    for (size_t i = 0; i < c->count; i++) {
        float behind = light_of(gamma, after + 4 * i), taken = light_of(gamma, before + 4 * i) - behind;
        sum += p->mask[i] = (uint8_t)(255 * saturate(taken / maxf(snow - behind, 0.25f * snow)) + 0.5f);
        memcpy(before + 4 * i, after + 4 * i, 3);
    }
    *hidden = (double)sum / 255 / (double)c->count;
    return true;
}

// Within a video it takes less to go on snowing than to start, so that the result does not flicker.
static void weigh(State *s, Verdict verdict, bool is_first) {
    s->evidence = is_first ? verdict.evidence : lerpf(s->evidence, verdict.evidence, 0.5f);
    s->is_snowing = s->evidence > (!is_first && s->is_snowing ? 0.6f : 1);
    s->frames++, s->snowing += s->is_snowing, s->evidences += s->evidence;
    if (s->is_snowing && !isnan(verdict.angle))
        s->angles[0] += sin(2.0 * verdict.angle), s->angles[1] += cos(2.0 * verdict.angle);
}

// It takes more motion to leave the background's model than to enter it. Equal frames are a film of one picture.
static int choose_method(const Canvas *c, const State *s, const Photograph *p) {
    if (p->frame_count < 3 || memcmp(p->frames[0].rgba, p->frames[p->frame_count - 1].rgba, 4 * c->count) == 0)
        return METHOD_LEARNED;
    float most = !p->is_first && s->method == METHOD_BACKGROUND ? 0.03f : 0.015f;
    return clip_motion(c, &(Clip){p->frames, p->frame_count, p->place}) < most ? METHOD_BACKGROUND : METHOD_LEARNED;
}

static bool apply(Context *ctx, void *options, void *state, const Photograph *p) {
    const DesnowOptions *o = options;
    State *s = state;
    double start = system_seconds(), hidden = 0;
    Canvas c = canvas_of(ctx, p->picture->width, p->picture->height);
    int size = (int)(isnan(o->flake_size) ? fmax(12, fmin(c.width, c.height) / 60) : o->flake_size);
    Colours clear = colours_new(&c);
    Verdict verdict = {0};
    s->method = o->method < 0 ? choose_method(&c, s, p) : o->method;
    s->learned += s->method == METHOD_LEARNED;
    if (p->is_first || methods[s->method].still) {
        free(s->watch.mixtures);
        s->watch = (Watch){0};
    }
    gamma_fill(&s->gamma);
    memset(p->mask, 0, c.count);
    bool ok = !c.pool.failed &&
              (methods[s->method].still ? find_in_still(&c, methods[s->method].still, p->picture, size, clear, &verdict)
                                        : find_in_video(&c, s, p, size, clear, &verdict));
    weigh(s, verdict, p->is_first);
    ok = ok && (!(s->is_snowing || o->always) || replace(&c, &s->gamma, clear, p, &hidden));
    const double findings[] = {s->is_snowing, s->evidence, hidden, s->is_snowing ? verdict.angle / DEGREE : NAN};
    memcpy(p->findings, findings, sizeof findings);
    pool_free(&c.pool);
    s->hidden += hidden, s->seconds += system_seconds() - start;
    return ok && context_running(ctx);
}

static void report(const void *state, Outcome *outcome) {
    const State *s = state;
    outcome->method = method_names[s->method];
    outcome_add(outcome, "frames", s->frames);
    outcome_add(outcome, "learned_share", s->learned / s->frames);
    outcome_add(outcome, "snowing_share", s->snowing / s->frames);
    outcome_add(outcome, "evidence", s->evidences / s->frames);
    outcome_add(outcome, "hidden_share", s->hidden / s->frames);
    if (s->angles[0] != 0 || s->angles[1] != 0)
        outcome_add(outcome, "streak_angle_deg", atan2(s->angles[0], s->angles[1]) / 2 / DEGREE);
    outcome_add(outcome, "removal_seconds", s->seconds);
}

static void close_desnow(void *state) {
    free(((State *)state)->watch.mixtures);
}

_Static_assert((int)CLIP_REACH <= (int)MOST_REACH, "the run keeps enough frames");
static size_t reach(const void *options) {
    int method = ((const DesnowOptions *)options)->method;
    return method < 0 || methods[method].video ? CLIP_REACH : 0;
}

// A video may be given either default method, frame by frame.
static double bytes(const void *options, int width, int height, bool is_clip) {
    int method = ((const DesnowOptions *)options)->method;
    const struct Method *m = &methods[method >= 0 ? method : is_clip ? METHOD_BACKGROUND : METHOD_LEARNED];
    double network = m->still ? desnow_network_bytes(width, height) : 0;
    return network + m->bytes * width * height;
}

static const Retouch retouch = {
    sizeof(State), apply,        bytes,
    report,        close_desnow, (const char *const[]){"snowing", "evidence", "hidden_share", "streak_angle_deg", NULL},
    reach,         "photo-snow"};

const Effect photo_desnow_effect = {
    .name = "photo-desnow",
    .summary = "Finds and removes falling snow in a picture, a folder of them, or a video",
    .example = "photo-desnow builtin:fence -o clear.png --snow-mask mask.png",
    .scene = "builtin:cabin",
    .parameters = {"Removing snow", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(DesnowOptions),
    .reads = (const char *const[]){NULL},
    .writes = (const char *const[]){NULL},
    .retouch = &retouch,
};
