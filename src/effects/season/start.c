// The snow that a season starts with, and where more will land.
#include "effects/season/parts.h"
#include "world/snowfall/snowfall.h"

static const double USUAL_DEPTH = 0.25; // m
static const double WARMEST_FALL = -3;  // C

// How deep the snow that falls in the stage would lie once it has settled a little, and the mean wind that it falls in.
static double foresee_snow(const World *world, const StageOptions *stage, Weather *weather) {
    const double settled = 200; // kg/m3
    double mass = 0, east = 0, north = 0, wind = 0;
    Span span = stage->span; // a terrain sees the weather within its long steps
    size_t parts = world->fields.count ? (size_t)fmax(ceil(span.step / (0.5 * HOUR)), 1) : 1;
    span.step /= (double)parts, span.steps *= parts;
    for (size_t index = 0; index < span.steps; index++) {
        Forcing f = clock_step(&world->weather, &world->climate, stage->timing, &span, index).forcing;
        // Rain may be snow higher up.
        double fall = (f.snowfall + (world->fields.count ? f.rainfall : 0)) * span.step;
        mass += fall, wind += fall * f.wind;
        east -= fall * f.wind * f.downwind.x, north -= fall * f.wind * f.downwind.y;
    }
    if (wind > 0) // winds from all sides leave no lee
        weather->wind = hypot(east, north) / mass, weather->wind_from = atan2(east, north) / DEGREE;
    return mass / settled;
}

static bool let_fall(Context *ctx, World *world, StageOptions *stage, Weather weather, double depth, double density) {
    weather.temperature = fmin(weather.temperature, WARMEST_FALL);
    return snowfall_lay_usual(ctx, world, stage, weather, depth, density);
}

static float shallowest_landing(const World *world) {
    float depth = world->coat.pack.landings ? world->coat.pack.landing_depth : INFINITY;
    for (size_t f = 0; f < world->fields.count; f++)
        if (world->fields.items[f].pack.landings)
            depth = minf(depth, world->fields.items[f].pack.landing_depth);
    return isinf(depth) ? 0 : depth;
}

bool season_lay_snow(Context *ctx, World *world, StageOptions *stage, SeasonOptions *options) {
    Box bounds = world->subject;
    double deepest = fmin(0.4, 0.08 * largest3(box_size(bounds))), spacing = stage->spacing;
    Weather storm = world->weather;
    double coming = fmin(foresee_snow(world, stage, &storm), deepest);
    bool stormy = stage->timing->storm_interval > 0;
    bool expected = stormy || (options->edits.count && world->fields.count); // these need stores even if nothing falls
    if (isnan(options->depth))
        options->depth = shallowest_landing(world) > 0 || world->climate.series.count || coming > 0 || stormy
                             ? 0
                             : fmin(USUAL_DEPTH, deepest);
    if (stage->resumed)
        return true;
    stage->later_steps = stage->span.steps;
    if (options->depth >= LEAST_SNOWFALL &&
        !let_fall(ctx, world, stage, world->weather, options->depth, options->density))
        return false;
    // A much thinner snowfall tells little of how this snow will lie.
    if ((coming < LEAST_SNOWFALL && !expected) || shallowest_landing(world) > coming / 3)
        return true;
    stage->spacing = spacing;
    return let_fall(ctx, world, stage, storm, fmax(coming, deepest / 8), NAN);
}
