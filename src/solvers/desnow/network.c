// A small U-shaped network that gives a translucency mask and a residual, after DesnowNet (Liu and others 2018).
// It sees the picture and its peaks, in whose units the residual is. scripts/desnow/network.py describes the same
// layers.
#include "solvers/desnow/network.h"

#include "solvers/desnow/desnow.h"

// Each level halves the sides; the picture itself is level 0, and enters with its pixels in groups of four.
static const struct Layer {
    int channels, side, level, added; // the last is an earlier layer, or 0
} layers[] = {{24, 0, 1, 0}, {32, 3, 1, 0}, {32, 3, 1, 1}, {64, 3, 2, 0}, {64, 3, 2, 3}, {96, 3, 3, 0},  {96, 3, 3, 5},
              {96, 3, 3, 6}, {96, 3, 3, 7}, {64, 1, 2, 4}, {64, 3, 2, 9}, {32, 1, 1, 2}, {32, 3, 1, 11}, {16, 3, 1, 0}};
enum { LAYERS = COUNT_OF(layers), COARSEST = 8, HALO = 64, WIDEST_WINDOW = 768, LEARNED_SIZE = 12, PEAK_RADIUS = 4 };
static const float DENSEST = 0.75f, FAINT_VEIL = 3.0f / 255;
// What is typically taken from a picture in which it just snows. It parts the pairs that training holds back.
static const float LEAST_SNOW = 0.25f / 255;

typedef struct Network {
    Features features[LAYERS];
    Convolution steps[LAYERS];
} Network;

static float half_at(size_t index) {
    int bits = desnow_weights[2 * index] | desnow_weights[2 * index + 1] << 8, power = bits >> 10 & 31;
    float size = (float)((bits & 1023) + (power ? 1024 : 0)) * (float)(1u << (power ? power : 1)) * 0x1p-25f;
    return bits >> 15 ? -size : size;
}

static bool open_network(Pool *pool, int width, int height, Network *n) {
    float *weights = POOL_NEW(pool, float, desnow_weights_size / 2);
    if (!weights)
        return false;
    for (size_t k = 0; k < desnow_weights_size / 2; k++)
        weights[k] = half_at(k);
    size_t used = 0;
    for (size_t k = 0; k < LAYERS; k++) {
        const struct Layer *l = &layers[k];
        Features *f = &n->features[k];
        *f = (Features){NULL, width >> l->level, height >> l->level, l->channels};
        f->values = POOL_NEW(pool, float, (size_t)(f->width + 2) * (size_t)(f->height + 2) * (size_t)f->channels);
        if (k == 0)
            continue;
        size_t biases = used + (size_t)(l->side * l->side * layers[k - 1].channels * l->channels);
        n->steps[k] = (Convolution){f - 1,
                                    l->added ? &n->features[l->added] : NULL,
                                    f,
                                    weights + used,
                                    weights + biases,
                                    l->side,
                                    k + 1 < LAYERS ? 0 : -INFINITY};
        used = biases + (size_t)l->channels;
    }
    return !pool->failed && (2 * used == desnow_weights_size ||
                             bad_input(pool->ctx, "the network's weights do not fit its layers; run scripts/train"));
}

// The part of one side that the network sees at a time, and the part of that which is far enough from its ends.
typedef struct Stretch {
    int start, first, end;
} Stretch;

static int rounded_up(int value, int step) {
    return (value + step - 1) / step * step;
}

static int window_for(int length, int step) {
    int parts = length <= WIDEST_WINDOW ? 1 : (length - 2 * HALO - 1) / (WIDEST_WINDOW - 2 * HALO) + 1;
    return rounded_up((length + 2 * HALO * (parts - 1) + parts - 1) / parts, step);
}

static Stretch stretch_from(int first, int window, int length) {
    int start = first ? first - HALO : 0;
    return (Stretch){start, first, start + window >= length ? length : start + window - HALO};
}

static float *channel_at(const Features *f, int x, int y, int channel) {
    return features_at(f, x / 2, y / 2) + 4 * channel + 2 * (y % 2) + x % 2;
}

static void run_window(const Canvas *c, const Network *n, Colours snowy, Colours peaks, Stretch across, Stretch down,
                       Colours clear) {
    const Features *input = &n->features[0], *output = &n->features[LAYERS - 1];
    ConvolveRow *convolve = PICK_KERNEL(convolve_row, instruction_set());
    PARALLEL_FOR(c->ctx, 32)
    for (int y = 0; y < 2 * input->height; y++)
        for (int x = 0; x < 2 * input->width; x++)
            for (int k = 0; k < 3; k++) {
                size_t i = pixel_at(c, across.start + x, down.start + y);
                *channel_at(input, x, y, k) = 3 * snowy.of[k][i] - 1,
                                         *channel_at(input, x, y, 3 + k) = 6 * peaks.of[k][i];
            }
    for (size_t k = 1; k < LAYERS; k++) {
        PARALLEL_FOR(c->ctx, 4)
        for (int y = 0; y < n->features[k].height; y++)
            convolve(&n->steps[k], y);
    }
    PARALLEL_FOR(c->ctx, 32)
    for (int y = down.first; y < down.end; y++)
        for (int x = across.first; x < across.end; x++) {
            const float *found = channel_at(output, x - across.start, y - down.start, 0);
            float mask = DENSEST / (1 + expf(4 - found[0]));
            size_t i = pixel_at(c, x, y);
            for (size_t k = 0; k < 3; k++)
                clear.of[k][i] =
                    saturate((snowy.of[k][i] - mask) / (1 - mask) + found[4 + 4 * k] * (peaks.of[k][i] + 0.04f) / 2);
        }
}

double desnow_network_bytes(int width, int height) {
    double values = 0;
    for (size_t k = 0; k < LAYERS; k++)
        values += layers[k].channels / (double)(1 << 2 * layers[k].level);
    return sizeof(float) * values * window_for(width, COARSEST * PIXEL_RUN) * window_for(height, COARSEST);
}

static bool run_network(const Canvas *c, Colours snowy, Colours clear) {
    int width = window_for(c->width, COARSEST * PIXEL_RUN), height = window_for(c->height, COARSEST);
    Canvas own = canvas_of(c->ctx, c->width, c->height);
    Colours peaks = colours_new(&own);
    Network network;
    bool ok = open_network(&own.pool, width, height, &network);
    for (int k = 0; ok && k < 3; k++)
        ok = plane_peaks(c, snowy.of[k], PEAK_RADIUS, peaks.of[k]);
    for (Stretch down = {0}; ok && down.end < c->height;) {
        down = stretch_from(down.end, height, c->height);
        for (Stretch across = {0}; across.end < c->width && (ok = context_running(c->ctx));) {
            across = stretch_from(across.end, width, c->width);
            run_window(c, &network, snowy, peaks, across, down, clear);
        }
    }
    pool_free(&own.pool);
    return ok;
}

// Flakes that are larger than those it learned are found in a reduced copy, and what that loses is taken off here.
static bool remove_larger(const Canvas *c, int factor, Colours clear) {
    Canvas small = canvas_of(c->ctx, (c->width + factor - 1) / factor, (c->height + factor - 1) / factor);
    Colours before = colours_new(&small), after = colours_new(&small);
    float *change = NEW(c->ctx, float, c->count);
    bool ok = change && !small.pool.failed;
    for (int k = 0; ok && k < 3; k++)
        for (int y = 0; y < small.height * factor; y++)
            for (int x = 0; x < small.width * factor; x++)
                before.of[k][pixel_at(&small, x / factor, y / factor)] +=
                    clear.of[k][pixel_at(c, x, y)] / (float)(factor * factor);
    ok = ok && run_network(&small, before, after);
    for (int k = 0; ok && k < 3; k++) {
        for (int y = 0; y < c->height; y++)
            for (int x = 0; x < c->width; x++) {
                size_t i = pixel_at(&small, x / factor, y / factor);
                change[pixel_at(c, x, y)] = after.of[k][i] - before.of[k][i];
            }
        ok = plane_mean(c, change, factor / 2, change);
        for (size_t i = 0; i < c->count; i++)
            clear.of[k][i] = saturate(clear.of[k][i] + change[i]);
    }
    free(change);
    pool_free(&small.pool);
    return ok;
}

// The network takes too much from wide flakes. What lay behind one is seldom darker than the ground on which it stands,
// which an opening by a wider square leaves.
static bool keep_ground(const Canvas *c, Colours snowy, int size, Colours clear) {
    float *peaks = NEW(c->ctx, float, c->count);
    bool ok = peaks;
    for (int k = 0; ok && k < 3; k++) {
        ok = plane_peaks(c, snowy.of[k], size, peaks);
        for (size_t i = 0; i < c->count; i++)
            clear.of[k][i] = maxf(clear.of[k][i], snowy.of[k][i] - peaks[i] - FAINT_VEIL);
    }
    free(peaks);
    return ok;
}

bool desnow_learned(Canvas *c, Colours snowy, int size, Colours clear) {
    bool ok = run_network(c, snowy, clear);
    for (int factor = 2; ok && factor * LEARNED_SIZE <= size; factor *= 2)
        ok = remove_larger(c, factor, clear);
    return ok && keep_ground(c, snowy, size, clear);
}

// Changes of a few levels are the network's own noise, and do not count.
bool desnow_judge(Canvas *c, Colours snowy, Colours clear, Verdict *verdict) {
    float *taken = plane_new(c), typical = 0;
    for (size_t i = 0; taken && i < c->count; i++)
        taken[i] = maxf(grey_of(sub3(colour_at(snowy, i), colour_at(clear, i))) - 8 / 255.0f, 0);
    bool ok = taken && plane_typical(c, taken, &typical);
    *verdict = (Verdict){typical / LEAST_SNOW, NAN};
    return ok;
}
