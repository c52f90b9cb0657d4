// Stauffer and Grimson's (1999) model of the background: a mixture of Gaussians at each pixel. Snow is foreground that
// is brighter than its background, is pale, is gone within a few frames, and is not large.
#include "compute/parallel.h"
#include "solvers/desnow/desnow.h"

enum { MODES = 3 };
static const float LEARNING = 0.05f, MATCH = 2.5f; // by frame; and in standard deviations
static const float NEW_SPREAD = 4 / 255.0f, LEAST_SPREAD = 1.5f / 255, MOST_SPREAD = 6 / 255.0f;
static const float MOST_TINT = 0.3f;      // that lamps give to flakes
static const float LEAST_EXCESS = 0.001f; // of the pixels, where it snows

typedef struct Mode {
    Vec3 mean;
    float variance, weight;
} Mode;
typedef struct Mixture {
    Mode modes[MODES]; // the background first
} Mixture;

static float distance_from(const Mode *mode, Vec3 colour) {
    Vec3 gap = sub3(colour, mode->mean);
    return dot3(gap, gap) / 3;
}

static void learn(Mixture *mixture, Vec3 colour, float rate) {
    Mode *modes = mixture->modes;
    int k = 0;
    while (k < MODES && distance_from(&modes[k], colour) >= square(MATCH) * modes[k].variance)
        k++;
    if (k == MODES)
        modes[--k] = (Mode){colour, square(NEW_SPREAD), 0};
    for (int j = 0; j < MODES; j++)
        modes[j].weight = maxf((1 - rate) * modes[j].weight + (j == k ? rate : 0), 1e-6f);
    float pull = rate / modes[k].weight;
    modes[k].variance = clampf(lerpf(modes[k].variance, distance_from(&modes[k], colour), rate), square(LEAST_SPREAD),
                               square(MOST_SPREAD));
    modes[k].mean = lerp3(modes[k].mean, colour, pull);
    for (; k > 0 && square(modes[k].weight) * modes[k - 1].variance > square(modes[k - 1].weight) * modes[k].variance;
         k--) {
        Mode risen = modes[k];
        modes[k] = modes[k - 1], modes[k - 1] = risen;
    }
}

// An object moves a few tiles, and a camera all but those of plain sky.
float clip_motion(const Canvas *c, const Clip *clip) {
    enum { ACROSS = 6, TILES = ACROSS * ACROSS, STEP = 7, MOST_WITH_OBJECTS = TILES / 3 };
    float shares[TILES] = {0};
    for (size_t i = 0, width = (size_t)c->width; i < c->count; i += STEP)
        if (grey_of(sub3(clip_ranked(clip, i, clip->count / 2), clip_ranked(clip, i, 0))) > 24 / 255.0f)
            shares[i / width * ACROSS / (size_t)c->height * ACROSS + i % width * ACROSS / width] +=
                STEP * TILES / (float)c->count;
    float most = 0;
    for (int t = 0; t < TILES; t++) {
        int livelier = 0;
        for (int other = 0; other < TILES; other++)
            livelier += shares[other] >= shares[t];
        most = livelier > MOST_WITH_OBJECTS ? maxf(most, shares[t]) : most;
    }
    return most;
}

static float chroma_of(Vec3 colour) {
    return largest3(colour) - least3(colour);
}

// Whether the frame before or the one after also differs from the background.
static bool lingers(const Clip *clip, size_t pixel, const Mode *background, float least) {
    for (size_t k = clip->at ? clip->at - 1 : 1; k <= clip->at + 1 && k < clip->count; k += 2)
        if (distance_from(background, colour_of_bytes(clip->frames[k].rgba + 4 * pixel)) > square(least))
            return true;
    return false;
}

// Where most of a square wider than a flake is coloured foreground, or is there for several frames, something else is
// there.
static bool spare_objects(const Canvas *c, const Clip *clip, int size, float *lasting, const Foreground *f) {
    if (!plane_mean(c, lasting, size / 2, lasting))
        return false;
    for (size_t i = 0; i < c->count; i++)
        lasting[i] = (float)(lasting[i] > 0.7f);
    if (!plane_mean(c, lasting, size, lasting))
        return false;
    for (size_t i = 0; i < c->count; i++)
        if (lasting[i] > 1e-5f)
            f->rise[i] = 0, colour_put(f->behind, i, clip_colour(clip, i));
    return true;
}

bool foreground_find(Canvas *c, const Clip *clip, int size, Watch *watch, Foreground *f) {
    float *balance = plane_new(c), *lasting = plane_new(c);
    *f = (Foreground){colours_new(c), plane_new(c)};
    if (c->pool.failed || (!watch->mixtures && !(watch->mixtures = NEW(c->ctx, Mixture, c->count))))
        return false;
    PARALLEL_FOR(c->ctx, 4096)
    for (size_t i = 0; i < c->count; i++) {
        Vec3 colour = clip_colour(clip, i), usual = clip_ranked(clip, i, (clip->count - 1) / 3);
        Mode *background = watch->mixtures[i].modes;
        if (watch->frames == 0)
            *background = (Mode){usual, square(NEW_SPREAD), 1};
        float noise = MATCH * sqrtf(background->variance),
              flicker = grey_of(sub3(colour, clip_ranked(clip, i, clip->count / 2)));
        bool is_stale = distance_from(background, usual) > square(2 * noise);
        Vec3 behind = is_stale ? usual : background->mean;
        bool is_coloured = chroma_of(colour) > chroma_of(behind) + MOST_TINT;
        bool may_be_snow =
            !is_coloured && least3(sub3(colour, behind)) > -noise && grey_of(sub3(colour, behind)) > noise / 2;
        colour_put(f->behind, i, may_be_snow ? behind : colour);
        f->rise[i] = may_be_snow ? grey_of(sub3(colour, behind)) : 0;
        balance[i] = flicker > 2 * noise ? 1.0f : flicker < -2 * noise ? -2.0f : 0;
        lasting[i] = (float)(distance_from(background, colour) > square(3 * noise) &&
                             (is_coloured || lingers(clip, i, background, 3 * noise)));
        learn(&watch->mixtures[i], colour, LEARNING);
    }
    watch->frames++;
    return spare_objects(c, clip, size, lasting, f) && plane_typical(c, balance, &f->excess);
}

bool desnow_background(Canvas *c, const Clip *clip, int size, Watch *watch, Colours clear, Verdict *verdict) {
    Foreground f;
    if (!foreground_find(c, clip, size, watch, &f))
        return false;
    for (size_t i = 0; i < c->count; i++)
        colour_put(clear, i, colour_at(f.behind, i));
    *verdict = (Verdict){maxf(f.excess, 0) / LEAST_EXCESS, NAN};
    return true;
}
