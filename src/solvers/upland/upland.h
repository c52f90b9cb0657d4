// A season on a landscape: the snowpack's columns under its horizons, and the snow that wind and gravity move.
#pragma once

#include "solvers/avalanche/runout.h"
#include "solvers/snowpack/thaw.h"
#include "solvers/upland/strata.h"

enum { HORIZON_BEARINGS = 24, MOST_MOMENTS = 48 };

typedef struct UplandLaw {
    float station;    // the height at which the weather holds, m
    float lapse_rate; // K/m
    float wettening;  // how the logarithm of precipitation rises with height, 1/m
    float patchiness;
    float drifting;    // a factor on what the wind carries
    float repose;      // radians, of a smooth surface
    double avalanches; // in a day, from each km2 of overloaded slope
    double skiers;     // in a day
} UplandLaw;

// How consecutive cells lie. None of it changes with time.
typedef struct LieBlock {
    float normal[3][PACK_LANES], sky[PACK_LANES], patch[PACK_LANES], lapse[PACK_LANES]; // as in Aspect
    float supply[PACK_LANES]; // its share of the weather's precipitation
    float crest[PACK_LANES];  // how far it stands out of the land round it, as a slope
    float hold[PACK_LANES];   // the depth that it keeps from sloughing, m
    // The sine of the horizon's elevation, in 255ths, by bearings that turn anticlockwise from east.
    uint8_t horizon[HORIZON_BEARINGS][PACK_LANES];
} LieBlock;

typedef struct Sliding {
    double mass, heat; // kg and J
} Sliding;

// Snow on its way down from cliffs.
typedef struct Slough {
    uint32_t *order, *rank; // the cells from the highest down, and each cell's place in that
    Sliding *sliding;       // by rank; it is empty between steps
    uint8_t *stirred;       // by rank: something is sliding there, or too much lies there
} Slough;

// Fill the first part, and open it. It holds nothing that changes from step to step.
typedef struct Upland {
    Relief relief; // it owns this
    Thaw thaw;     // without aspects and ledgers
    Strata *strata;
    Bed bed;
    UplandLaw law;
    Indices ski_starts; // cells, which it owns; none for anywhere
    uint64_t key;

    Pool pool;
    float area, cell; // of a cell, m2, and the root of that
    float shedding;   // the angle at which its cells shed snow, radians
    float stopping;   // the cosine of the slope on which sliding snow starts to stop
    float roughness;  // the depth that hides most of a gentle cell, m
    LieBlock *lies;
    AspectBlock plain; // all that its cells' aspects share
    Slough slough;
    Runout *runout;  // NULL until the first avalanche
    Ledger *ledgers; // for threads' shares of a step
    double *moved;   // likewise, kg
} Upland;

// The weather through one step, at even intervals of about half an hour.
typedef struct Moments {
    Forcing at[MOST_MOMENTS];
    int count;
    int spells;     // into which the columns' time is cut; it divides `count`
    double seconds; // of the whole step
    uint64_t key;   // differs from step to step
} Moments;

// `skyline` is what casts shadows: the ground, or heights above it. Close it even when this fails.
bool upland_open(Context *ctx, Upland *upland, const float *skyline);
// Brings the columns into line with the loose matter, as thaw_begin does.
bool upland_begin(Context *ctx, Upland *upland, const Forcing *forcing, Ledger *ledger);
void upland_close(Upland *upland);

// Snow and rain fall, and the columns take up heat. `liquid`, by cell, soaks in and is replaced by what runs out; if it
// is NULL, that leaves the world.
void upland_thaw(Context *ctx, Upland *upland, const Moments *moments, Matter *liquid, Ledger *ledger);
// The wind takes powder from where it speeds up, and packs it where it slows.
void upland_blow(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger);
// What lies deeper than a slope holds runs down it. It comes last in a step.
void upland_slough(Upland *upland, Ledger *ledger);

// Overloaded slabs release at random.
bool upland_slide(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger);
// Old tracks fade, and skiers make new ones.
bool upland_ski(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger);

// Snow that has been taken for an avalanche. Start it at zero; running it out frees it, even after a failure.
typedef struct Slide {
    Loads loads;
    Matter snow;
} Slide;

bool upland_loosen(Context *ctx, Upland *upland, size_t cell, double mass, Slide *slide);
bool upland_run_out(Context *ctx, Upland *upland, Slide *slide, uint64_t key, Ledger *ledger);

// The kg on a cell down to a vertical depth.
double upland_mass_above(const Upland *upland, size_t cell, float depth);
// Takes up to that many kg from the top of a cell. These two are safe on any thread, for different cells.
Matter upland_take(Upland *upland, size_t cell, double mass);
// Lays snow on a cell, as one of the strata. What a mask keeps from lying there leaves the world.
void upland_put(Upland *upland, size_t cell, Matter snow, Stratum stratum, Ledger *ledger);
// Treads a share of a cell's powder and unstable snow into compacted snow.
void upland_tread(Upland *upland, size_t cell, float share);

// How far a cell stands above the ground some way off on four sides, as a slope.
float upland_crest(const Relief *relief, size_t cell);

static inline float upland_cosine(const Upland *upland, size_t cell) { // of its slope
    return upland->lies[cell / PACK_LANES].normal[2][cell % PACK_LANES];
}
static inline float upland_depth(const Upland *upland, size_t cell) { // vertical, m
    return (float)upland->thaw.loose[cell].volume / upland->area;
}
