// The world's liquid water: the one process that every stage with time shares.
//
// In each step rain lands, then the stage's effects advance, and then the water runs. Effects meet it in three stores:
// the `liquid` of sites and of terrains' cells, and the run-off's `wettings` and `dripping`.
#pragma once

#include "world/effect.h"

// How the run-off is laid out by the first stage that needs it, and how it behaves in this one.
typedef struct WaterOptions {
    RunoffLaw law;
    double meander, unevenness; // as in Unevenness
    bool shapes;                // an effect cares about those two, so ways that were found with others are found again
    double detail;              // how many surfels, relative to the usual; 0 leaves water to drain away where it is
    const StageOptions *shown;  // that of an effect whose outputs show what is wet or stained, or NULL
    bool rains_on_land;         // an effect lets the rain fall on the snow of terrains, by their heights
} WaterOptions;

WaterOptions water_usual_options(void);

typedef struct Water Water;

// Lays the skin and the run-off unless the world has them. Water stays within the selection of any of the `count`
// effects, of which the first's gives the rest. NULL on failure.
Water *water_open(Context *ctx, World *world, const StageOptions *const *stages, size_t count,
                  const WaterOptions *options);
// Links it with the snow that lies on sites and cells, once the stage's effects have laid those.
bool water_meet_snow(Context *ctx, World *world, Water *water);
// Rain lands in `wettings`, and where snow lies, in `liquid`.
bool water_land(Context *ctx, World *world, Water *water, const Step *step);
// Takes all `liquid` down to the surfaces under it, lets what is `dripping` fall, and advances the run-off.
bool water_run(Context *ctx, World *world, Water *water, const Step *step);
void water_free(Water *water);
