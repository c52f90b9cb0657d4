// What showing a world will take, foreseen before its stage has run.
#pragma once

#include "export/aged/aged.h"
#include "export/appearance.h"

// What the outputs ask for.
typedef struct Showcase {
    const StageOptions *stage;
    const Effect *effect; // that is about to run, or NULL
    bool has_pictures, has_volumes;
    bool has_maps; // of droplets
    Representation as;
    double texture_size, most_triangles; // NAN unless they were given
    const AgedOptions *aged;             // NULL unless surfaces are baked
    double pixels;                       // of each picture
} Showcase;

// Adds to the context's estimates.
bool showcase_expect_memory(Context *ctx, World *world, const Showcase *showcase);
