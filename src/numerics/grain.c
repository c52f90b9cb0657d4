// Tabled value noise.
#include "numerics/grain.h"

#include "base/random.h"
#include "numerics/grain_physics.h"

enum { CELLS = GRAIN_PERIOD * GRAIN_PERIOD * GRAIN_PERIOD, MOST_OCTAVES = 10 };

bool grain_create(Context *ctx, uint64_t key, Grain *grain) {
    const float range = 2.7f; // interpolation shrinks the deviation of uniform values to 1 from this
    grain->table = NEW(ctx, Four, CELLS);
    for (size_t k = 0; grain->table && k < 4 * (size_t)CELLS; k++)
        grain->table[k / 4].v[k % 4] = range * (2 * random_unit(key, k) - 1);
    return grain->table != NULL;
}

void grain_free(Grain *grain) {
    free(grain->table);
    grain->table = NULL;
}

Four grain_at(const Grain *grain, Vec3 point) {
    return grain_value(grain, point);
}

typedef int32_t FourIndices __attribute__((vector_size(16)));

// As `lookup`, with the three coordinates side by side.
static inline FourLanes lookup_lanes(const Grain *grain, FourLanes point) {
    static const FourIndices strides = {1, GRAIN_PERIOD, GRAIN_PERIOD * GRAIN_PERIOD, 0};
    point = (FourLanes)((FourIndices)point & (point < 1e9f) & (point > -1e9f));
    FourIndices below = __builtin_convertvector(point, FourIndices) + (point < 0);
    FourLanes t = point - __builtin_convertvector(below, FourLanes), eased = t * t * (3 - 2 * t);
    FourIndices low = below & (GRAIN_PERIOD - 1), high = (below + 1) & (GRAIN_PERIOD - 1);
    return blend_corners(grain, (int[]){low[0], high[0]}, (int[]){low[1] * strides[1], high[1] * strides[1]},
                         (int[]){low[2] * strides[2], high[2] * strides[2]}, eased[0], eased[1], eased[2]);
}

static inline FourLanes lanes_of(Vec3 p) {
    return (FourLanes){p.x, p.y, p.z, 0};
}

// `turned` is affine, so its columns are found once, by the compiler.
static inline Four sum_octaves(const Grain *grain, Vec3 point, Octaves octaves, bool upright) {
    const float ratio = 2.13f;
    const FourLanes shift = lanes_of(turned(vec3(0, 0, 0), upright)),
                    x = lanes_of(turned(vec3(1, 0, 0), upright)) - shift,
                    y = lanes_of(turned(vec3(0, 1, 0), upright)) - shift,
                    z = lanes_of(turned(vec3(0, 0, 1), upright)) - shift;
    FourLanes p = (FourLanes){point.x, point.y, point.z / octaves.stretch, 0} / octaves.largest, sum = {0};
    float strength = 1, variance = 0, least = octaves.smallest;
    for (int octave = 0; octave < MOST_OCTAVES && (octave == 0 || octaves.largest >= least); octave++) {
        p = (x * p[0] + y * p[1]) + (z * p[2] + shift);
        sum += lookup_lanes(grain, p) * strength;
        variance += square(strength);
        p *= ratio, strength *= octaves.gain, least *= ratio;
    }
    return four_of(sum * (1 / sqrtf(variance)));
}

Four grain_fractal(const Grain *grain, Vec3 point, Octaves octaves) {
    return octaves.stretch > 1 ? sum_octaves(grain, point, octaves, true) : sum_octaves(grain, point, octaves, false);
}
