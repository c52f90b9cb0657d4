// A snowfall on the world's sites and terrains, for every effect that lays snow.
#pragma once

#include "world/effect.h"

typedef struct SnowOptions {
    int preset, method, type;
    double depth, density, passes;
    double flutter, rebound;
    const char *supply;
    Globs detail;
    double repose, repose_spread, transit;
    double rounding, overhang, cornice, bridge, smoothing, unevenness, dusting, grain;
    // These are not in the table.
    bool rehearsal;  // no snow is left, and the stores only learn where it would land
    bool will_drift; // so open ground needs sites too
    bool is_sand;    // it is sand that lies as snow does
} SnowOptions;

#define LEAST_SNOWFALL 1e-6 // m; less than this is none

enum { SNOWFALL_PARAMETER_COUNT = 21 };
extern const Parameter snowfall_parameters[SNOWFALL_PARAMETER_COUNT];

// Lays sites unless the world has them, adds the snow, and notes in each store's `landings` where it went. It replaces
// "auto" in `options` and the stage's spacing.
bool snowfall_lay(Context *ctx, World *world, StageOptions *stage, SnowOptions *options, Outcome *outcome);
// Reshapes what lies on the sites, and keeps its mass by `densities` (kg/m3 on each). The ledger is the caller's.
struct Reworking;
bool snowfall_rework(Context *ctx, World *world, StageOptions *stage, SnowOptions *options,
                     const struct Reworking *work, const float *densities);
Matter snow_fresh(const World *world, const SnowOptions *options); // one cubic metre
// The same with the usual options, which are not the user's, in some weather. A density of NAN makes it a rehearsal.
bool snowfall_lay_usual(Context *ctx, World *world, StageOptions *stage, Weather weather, double depth, double density);
double snowfall_greatest_depth(const World *world); // m
Box world_models_bounds(const World *world);        // of the inputs that stand on terrains; empty without either
// Adds to the estimate what a snowfall that will drift takes, since the wind is solved before its sites are laid.
bool snowfall_expect_drifts(Context *ctx, const World *world, const StageOptions *stage, const SnowOptions *options);
