// What the files of a snowfall share.
#pragma once

#include "solvers/cover/pack.h"
#include "world/snowfall/snowfall.h"

// What the options refer to.
typedef struct Inputs {
    Image mask, supply;
    Box mask_bounds;
    bool mask_is_map;          // it is a map of areas; snow_on_fields then draws `mask` for the models
    bool *favoured, *selected; // for each instance
} Inputs;

Flight snow_plan_flight(const World *world, const Weather *weather, const SnowOptions *options);
SnowLaw snow_plan_law(const Weather *weather, const SnowOptions *options);

// Lets the snow fall on the selected terrains.
bool snow_check_fields(Context *ctx, const World *world); // that it will fit in memory
bool snow_on_fields(Context *ctx, World *world, const StageOptions *stage, const SnowOptions *options, Inputs *inputs);
// For a scene of terrains alone.
void snow_warn_of_site_options(Context *ctx, const World *world);
