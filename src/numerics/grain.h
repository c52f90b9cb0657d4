// Fast solid noise from a table, four independent values at a time, for work at every texel.
#pragma once

#include "base/memory.h"
#include "numerics/table_physics.h"

bool grain_create(Context *ctx, uint64_t key, Grain *grain);
void grain_free(Grain *grain);

// Value noise with features one unit apart, a mean of 0 and a standard deviation of about 1.
Four grain_at(const Grain *grain, Vec3 point);

// Octaves whose features run from `largest` down to `smallest`, in the point's units, each `gain` times as strong as
// the last. The standard deviation is about 1. With `stretch` above 1, features are that much longer along Z.
typedef struct Octaves {
    float largest, smallest, gain, stretch;
} Octaves;

Four grain_fractal(const Grain *grain, Vec3 point, Octaves octaves);
