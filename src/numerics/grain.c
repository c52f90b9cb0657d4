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

Four grain_fractal(const Grain *grain, Vec3 point, Octaves octaves) {
    const float ratio = 2.13f;
    Vec3 p = scale3(vec3(point.x, point.y, point.z / octaves.stretch), 1 / octaves.largest);
    FourLanes sum = {0};
    float strength = 1, variance = 0, size = octaves.largest;
    for (int octave = 0; octave < MOST_OCTAVES && (octave == 0 || size >= octaves.smallest); octave++) {
        p = turned(p, octaves.stretch > 1);
        sum += lookup(grain, p) * strength;
        variance += square(strength);
        p = scale3(p, ratio);
        strength *= octaves.gain;
        size /= ratio;
    }
    return four_of(sum / sqrtf(variance));
}
