// What the files of the `avalanche` effect share.
#pragma once

#include "solvers/avalanche/descent.h"
#include "world/effect.h"
#include "world/mantle.h"

enum { PRESET_DRY, PRESET_POWDER, PRESET_WET };

#define REACHED_CELL_BYTES 96.0 // of a cell's, those of the maps that only the flow touches

typedef struct AvalancheOptions {
    int preset, method;
    const char *release;
    double release_point[3], release_radius, thickness, density;
    double depth, entrainment, erodible;
    int friction;
    double mu, xi, cohesion, curvature, viscosity, strength, stability;
    const char *forest, *fit;
    double forest_braking;
    bool powder;
    double lift, vorticity;
    bool runs_out; // the user gave no duration; not in the table
} AvalancheOptions;

#define OUTLINE_THICKNESS 0.1f // m; the flow's outline is where its peak thickness passes this

static inline bool is_stated(const World *world, const char *name) {
    return climate_states(&world->climate, name);
}

// What lies in the flow's way, and how it flows. Close it even when opening fails.
typedef struct Course {
    DescentSetup setup; // for the depth-averaged method, without obstacles or powder
    Pool pool;
    Scene buildings;
    Rays *rays;
    float *observed; // the share of each cell that --fit gives; or NULL
} Course;

// course.c. `obstacles` tells which objects move, and so are no buildings; it may be NULL.
bool course_open(Context *ctx, World *world, const AvalancheOptions *options, const Obstacles *obstacles,
                 Course *course);
void course_close(Course *course);
// Intersection over union of the flow's outline and an area.
double outline_overlap(const Avalanche *flow, const float *observed);

// release.c. Fills the slide's slab and trigger, takes that snow from the mantle or brings it in, and replaces "auto".
bool release_slab(Context *ctx, World *world, const Mantle *mantle, AvalancheOptions *options);

// rehearsal.c. Fits the friction if asked to. Then runs the slab down coarsely, for the slide's duration and region,
// and lays out any cloud.
bool rehearse(Context *ctx, World *world, const StageOptions *stage, const AvalancheOptions *options);

// start.c. Sets the world's avalanche up, unless one is under way.
bool avalanche_start(Context *ctx, World *world, StageOptions *stage, AvalancheOptions *options);

extern const Process avalanche_process;
