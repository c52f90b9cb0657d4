// What the files of `glacier` share.
#pragma once

#include "effects/glacier/glacier.h"

typedef enum GlacierEdges { GLACIER_OPEN, GLACIER_WALLS } GlacierEdges;

typedef struct GlacierOptions {
    int method;
    double ela, ela_rise;
    const char *climate;
    double gradient, accumulation, sunshine, repose;
    const char *balance, *ice;
    double softness, sliding, speed_limit;
    int edges;
    double crevasses, debris;
} GlacierOptions;

extern const Process glacier_process;

// Makes the world's glacier or takes up the one it has, sets its laws and maps, and feeds it the lying snow.
bool glacier_begin(Context *ctx, World *world, const StageOptions *stage, const GlacierOptions *options);
// The equilibrium line that gives a landscape valley glaciers, in the world's frame.
double glacier_usual_line(const Relief *bed);

// Which level of cells works when: the coarsest first, and the bed's own last.
typedef struct Itinerary {
    int levels;
    double from[MOST_ICE_LEVELS]; // the year in which each takes over
} Itinerary;

Itinerary glacier_plan(const Icefield *ice, double years, Quality quality);
