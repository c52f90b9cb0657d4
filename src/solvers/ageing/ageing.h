// Ageing a skin. Each iteration traces rain and dust over the surface as it then is, and lets the years act on it.
#pragma once

#include "geometry/wind_field.h"
#include "solvers/ageing/skin.h"

typedef struct YearlyClimate {
    CorrosiveAir air;
    double rainfall; // m a year
    double dust;     // kg/m2 a year that stay on open, level ground
    double sunshine; // relative to a temperate place's
    Vec2 wind;       // while it rains, m/s
    double gusts;    // m/s
} YearlyClimate;

typedef struct Leak {
    Vec3 point;
    double flow; // m3 a year; 0 for none
    bool lands;  // found out by tracing
} Leak;

// How strongly each process acts, relative to the usual.
typedef struct Rates {
    double corrosion, peeling, streaks, algae, lichen, moss, erosion, crust, dents, scratches;
} Rates;

typedef struct Ageing {
    const Rays *rays;
    YearlyClimate climate;
    const WindField *wind; // or NULL
    Leak leak;
    Rates rates;
    Motion rain, dust;  // as emitted
    Motion reflectance; // of a smooth, clean surface; absorption and growth add to the loss of flow
    float step;         // of flow, m
    float meander;

    // Totals so far.
    uint64_t iterations;
    float *rain_sum;            // by coarse surfel: the weight that landed, over all iterations
    double water_in, water_out; // kg
    Cargo cargo_in, cargo_out;
    size_t tons, segments;
    double tracing_seconds;
    Bytes exchanges; // scratch, kept since new memory is slow
} Ageing;

bool ageing_iterate(Context *ctx, Ageing *ageing, Skin *skin, float years, size_t tons);
void ageing_free(Ageing *ageing);

// What one iteration's tons did, by surfel.
typedef struct Exposure {
    float *dust; // kg/m2 a year
    float years;
    uint64_t key;
} Exposure;

// Advances every process by the exposure's years, and loosens what water will carry away: processes.c.
bool processes_advance(Context *ctx, Ageing *ageing, Skin *skin, const Exposure *exposure);
// Seeds and grows lichen, and adds dents and scratches where `blows` landed: blemishes.c.
bool marks_advance(Context *ctx, const Ageing *ageing, Skin *skin, const Exposure *exposure, const TonPaths *blows);
