// Moving a lake: its methods, what feeds it, and the bodies, spray and sand that it meets.
#pragma once

#include "solvers/rigid/obstacles.h"
#include "solvers/spray/spray.h"
#include "solvers/waves/sea.h"

typedef struct WaveMethod WaveMethod;
extern const WaveMethod waves_shallow, waves_ripples, waves_columns, waves_ocean;

// A round source; or a drain, whose flow is negative.
typedef struct Spring {
    Vec2 centre, velocity;
    float radius;
    double flow, seconds; // m3/s, from the start of the stage for so long
} Spring;

typedef struct Sediment {
    double *thickness; // by cell, with its pores, m, and then a spare plane; NULL without sand
    float grain_size, density, repose;
} Sediment;

typedef struct WaveSetup {
    const WaveMethod *method;
    float roughness; // Manning's n; 0 turns off all friction
    int layers;      // of each column, in that method
    Spring springs[2];
    double rain; // m/s
    Sea sea;     // that comes in over the edges
    Sediment sediment;
    SprayLaw spray;
    bool throws_spray;
} WaveSetup;

// What came and went, m3.
typedef struct WaveAccount {
    double in, out, sand_out;
    size_t steps;
} WaveAccount;

typedef struct Waves Waves;

// The lake's memory is made afresh from its velocities unless `resumed`. All that is given must outlast the result,
// which is NULL on failure.
Waves *waves_open(Context *ctx, const WaveSetup *setup, Lake *lake, Sprays *sprays, Obstacles *obstacles, bool resumed);
// `start` is on the sea's clock, and `elapsed` on that of the springs.
bool waves_advance(Context *ctx, Waves *waves, double start, double elapsed, double seconds, WaveAccount *account);
void waves_close(Waves *waves);

// Puts the sea's waves on all the deep water, as if they had been running.
void waves_raise_sea(Context *ctx, Waves *waves, double time, WaveAccount *account);
// Gives the depth at which bodies that stand in water that was filled without them have displaced their share.
bool waves_make_room(Context *ctx, Waves *waves, WaveAccount *account);

// Whether ranks share the rows of a lake of that size. Only then may it be divided, and never with sediment.
bool waves_split(const Context *ctx, const WaveMethod *method, int columns, int rows);

enum { MOST_WAVE_LAYERS = 6 };
