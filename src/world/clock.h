// Time in the world: the options of stages that take some, their steps, and the weather during each.
#pragma once

#include "materials/forcing.h"
#include "world/weather.h"

typedef struct Clock {
    bool runs;      // some stage has taken time
    bool dated;     // the user or a series gave the date; else only the sun knows it
    double now;     // on the weather's clock, s
    double elapsed; // over all stages, s
} Clock;

typedef enum FallsAs { FALLS_AS_RAIN, FALLS_AS_SNOW } FallsAs;

// Filled through `timing_parameters`. What is derived is NAN or -1.
typedef struct Timing {
    double duration, step;
    double playback; // of effects that take seconds
    double precipitation, precipitation_time;
    int falls_as;
    double humidity, cloud_cover, temperature_swing, ground_temperature;
    double yearly_swing, storm_interval;
    Globs material;
    uint64_t key; // of the storms; not in the table
} Timing;

extern const ParameterTable timing_parameters;

// The time that a stage takes, in equal steps.
typedef struct Span {
    double start, step; // s
    size_t steps;
} Span;

// How many of `count` evenly spread marks fall to a step. The last step has the last mark.
static inline size_t span_marks(const Span *span, size_t count, size_t index) {
    return (index + 1) * count / span->steps - index * count / span->steps;
}

typedef struct Step {
    size_t index; // within its stage
    double seconds;
    Forcing forcing;   // at its middle
    size_t unrecorded; // how many steps before it share its row of a time series
} Step;

// What a stage's effects suggest, and the frames that the user asks of it, or NAN: each of those needs a step.
typedef struct SpanWish {
    double duration, step, frames;
} SpanWish;

// How long a stage will take, if its effects suggest `usual`.
double clock_duration(const Clock *clock, const Climate *climate, const Timing *timing, double usual);
// Settles when a stage starts and ends, and replaces "auto" in `timing`. It refuses a span over which the series has
// gaps.
bool clock_plan(Context *ctx, const Clock *clock, const Weather *weather, const Climate *climate, SpanWish wish,
                Timing *timing, Span *span);
Vec3 clock_sun(const Climate *climate, double time); // unit, toward it
double clock_temperature(const Weather *weather, const Climate *climate, const Timing *timing, double time);
Step clock_step(const Weather *weather, const Climate *climate, const Timing *timing, const Span *span, size_t index);
