// Finding falling snow in pictures and videos, and taking it out.
#pragma once

#include "geometry/image.h"
#include "numerics/planes.h"

// Each of these fills `clear` from one picture. `size` is the width of its largest flakes, in pixels.
typedef bool StillRemover(Canvas *c, Colours snowy, int size, Colours clear);
StillRemover desnow_learned, desnow_guided, desnow_chroma, desnow_cues, desnow_dictionary;
double desnow_network_bytes(int width, int height); // that desnow_learned takes beside its planes

// A frame among its neighbours, from a camera that stands still.
enum { CLIP_REACH = 2, CLIP_FRAMES = 2 * CLIP_REACH + 1 };
typedef struct Clip {
    const Image *frames;
    size_t count, at; // from 3 to CLIP_FRAMES; and which of them is in hand
} Clip;

// What is kept from frame to frame. It starts as zeros, for each video.
typedef struct Watch {
    struct Mixture *mixtures;     // by pixel, from malloc
    float share, angle, variance; // of the streaks that fall one way; the variance is of the angle's estimate
    size_t frames;
} Watch;

typedef struct Verdict {
    float evidence; // it snows where this is over 1
    float angle;    // of the streaks from straight down towards the right, in radians; or NAN
} Verdict;

typedef bool VideoRemover(Canvas *c, const Clip *clip, int size, Watch *watch, Colours clear, Verdict *verdict);
VideoRemover desnow_background, desnow_streaks, desnow_frequency;

// Whether it snows in one picture, by what desnow_learned took from it.
bool desnow_judge(Canvas *c, Colours snowy, Colours clear, Verdict *verdict);

// The colour of a pixel in the frame that ranks so among the clip's, from the darkest.
static inline Vec3 clip_ranked(const Clip *clip, size_t pixel, size_t rank) {
    int keys[CLIP_FRAMES] = {0};
    for (size_t k = 0; k < clip->count; k++) {
        const uint8_t *p = clip->frames[k].rgba + 4 * pixel;
        keys[k] = (p[0] + p[1] + p[2]) * CLIP_FRAMES + (int)k;
        for (size_t j = k; j > 0; j--) {
            int low = keys[j - 1] < keys[j] ? keys[j - 1] : keys[j];
            keys[j] += keys[j - 1] - low, keys[j - 1] = low;
        }
    }
    return colour_of_bytes(clip->frames[keys[rank] % CLIP_FRAMES].rgba + 4 * pixel);
}
static inline Vec3 clip_colour(const Clip *clip, size_t pixel) {
    return colour_of_bytes(clip->frames[clip->at].rgba + 4 * pixel);
}

// background.c: the share of pixels that change for longer than a flake takes to pass, in a third of the picture or
// more.
float clip_motion(const Canvas *c, const Clip *clip);

// What a frame holds besides its background.
typedef struct Foreground {
    Colours behind; // the frame, with the background in place of all that may be snow
    float *rise;    // how much brighter than its background such a pixel is, or 0
    float excess;   // the typical share of pixels that flash bright, less twice that of those that flash dark
} Foreground;

bool foreground_find(Canvas *c, const Clip *clip, int size, Watch *watch, Foreground *foreground);
