// What the parts of the `waves` effect share.
#pragma once

#include "effects/water/common.h"

enum { METHOD_SHALLOW, METHOD_RIPPLES, METHOD_COLUMNS, METHOD_OCEAN };

typedef struct WavesOptions {
    int preset, method, edges;
    double level, depth, extent;
    const char *fill;
    double pour[3], flow, amount, pour_time, stream_width, velocity[3];
    double drain[3], drain_flow, rain;
    double roughness, layers;
    bool spray;
    double wind, wind_from, fetch, swell, swell_period, swell_from;
    WaterLook look;
    bool is_icy;   // it then has more open sea round a ship, and fewer cells; not in the table
    bool is_gauge; // the lake only finds where a liquid's level lies, and is never stepped or shown; likewise
} WavesOptions;

extern const Process waves_process;
bool waves_may_divide(const World *world, const WavesOptions *options); // the lake among ranks
// What moves in the water, from the state that the process has opened.
Obstacles *waves_obstacles(void *state);

static inline bool waves_pour(const WavesOptions *o) {
    return !isnan(o->pour[0]) || !isnan(o->flow) || !isnan(o->amount);
}

// basin.c: lays the world's lake if it has none, and fills it. It replaces "auto" in the level, depth and edges.
bool basin_prepare(Context *ctx, World *world, const StageOptions *stage, WavesOptions *o, const Scenery *scenery);

// sandbed.c

// Turns all the world's sand into stacks on the lake's cells.
bool sandbed_lay(Context *ctx, World *world);
// Between those stacks and a thickness on each cell. Both set the lake's ground.
void sandbed_read(World *world, double *thickness);
bool sandbed_write(Context *ctx, World *world, const double *thickness, double lost);
