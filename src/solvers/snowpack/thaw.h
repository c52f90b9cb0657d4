// Lying snow through time: a column at each place gains snow, exchanges heat, melts, drains, refreezes and settles.
//
// The laws and their constants are those of the Factorial Snow Model (Essery 2015), with all of its options on.
#pragma once

#include "materials/forcing.h"
#include "solvers/snowpack/snowpack.h"

typedef enum ThawMethod { THAW_ENERGY_BALANCE, THAW_DEGREE_DAY } ThawMethod;

typedef struct ThawLaw {
    ThawMethod method;
    float fresh_albedo, old_albedo;
    float fresh_density;   // kg/m3
    float compaction_time; // s
    float holding;         // the share of the pores that keeps water against gravity
    float melt_factor;     // kg/m2/s for each degree above freezing, by degree-days
} ThawLaw;

ThawLaw thaw_usual_law(void);

// What snow lies on: layers that double in thickness downward, and behind them the air, a room or nothing.
typedef struct Bed {
    float thickness;    // of its top layer, m
    float conductivity; // W/m/K
    float capacity;     // J/m3/K
    float moisture;     // the water that freezes in it between 0 and -2 C, kg/m3
    float albedo;
    float backing; // the conductance to what is behind it, W/m2/K
    float inside;  // the temperature there, C, or NAN for the air's
} Bed;

// How one place lies. None of it changes with time.
typedef struct Aspect {
    float area;   // seen from above, m2; 0 in a void
    Vec3 normal;  // of the snow's surface
    float sky;    // the view factor of the open sky
    Vec2 walls;   // the sum of the view factors of steep faces, each times the way that it faces
    float warm;   // the view factor of heated things, each times the share of its inner warmth that reaches its surface
    float warmth; // the same, each also times that inner temperature, C
    float contact; // the same for faces within reach of conduction, which warm its bed
    float draught; // how much more air moves about it than over a plain, as a conductance in calm, W/m2/K
    float patch;   // a factor near 1 on the sunlight and the air's heat that its snow takes up
    float fringe;  // the same on what it takes from bare ground, which varies over shorter lengths
    float lapse;   // how much warmer its air is than the weather's, K
    float heated;  // how much of its bed's back is at the `inside` temperature, rather than the air's
    Bed bed;
} Aspect;

// Aspects of consecutive places, as the kernels read them.
typedef struct AspectBlock {
    float normal[3][PACK_LANES], sky[PACK_LANES], walls[2][PACK_LANES], warm[PACK_LANES], warmth[PACK_LANES],
        contact[PACK_LANES];
    float draught[PACK_LANES], patch[PACK_LANES], fringe[PACK_LANES], lapse[PACK_LANES];
    // Of the bed's top layer: m2 K/W, J/m2/K and J/m2.
    float resistance[PACK_LANES], capacity[PACK_LANES], latent[PACK_LANES];
    float albedo[PACK_LANES], backing[PACK_LANES], inside[PACK_LANES], heated[PACK_LANES];
    float area[PACK_LANES]; // of the sloping surface
} AspectBlock;

// The places of one store. Fill all but `ledgers`, which is as long as the pack has blocks.
typedef struct Thaw {
    Snowpack *pack;
    AspectBlock *aspects;
    Matter *loose;
    float *cover;
    float thinnest; // the thickness below which melting snow no longer hides what it lies on, m
    float dusting;  // and that of fresh snow which does, m
    ThawLaw law;
    Ledger *ledgers;
} Thaw;

// Safe on any thread, for different places.
void thaw_set_aspect(Thaw *thaw, size_t place, const Aspect *aspect);
// Brings the layers into line with the loose matter, once all aspects are set. Beds that are new start at the ground's
// temperature if they are soil, else in balance with the air. Their heat enters the ledger.
bool thaw_begin(Context *ctx, Thaw *thaw, const Forcing *forcing, Ledger *ledger);
// The same for one block, and without the ledger. `forcing` is NULL unless its beds are new.
void thaw_begin_block(const Thaw *thaw, size_t block, const AspectBlock *aspect, const Forcing *forcing);

typedef struct ThawStep {
    const Forcing *forcing;
    double seconds;
    const float *sunlit; // by place, padded to whole blocks: the share of the sun that it sees; NULL for all of it
    const float *beside; // likewise: how far above freezing the bare ground round it is, K; NULL for nowhere
    Matter *liquid;      // by place: water that soaks in at the top, and afterwards what has run out at the bottom
} ThawStep;

// Fills how far above freezing each bare place is, and 0 under snow, for whole blocks. False if no snow could feel it.
bool thaw_find_bare_warmth(Context *ctx, const Thaw *thaw, float *warmth);
void thaw_advance(Context *ctx, Thaw *thaw, const ThawStep *step, Ledger *ledger);

// What the snow of a store is like, as sums that add.
typedef struct ThawSummary {
    double held;         // liquid water in it, kg
    double area, albedo; // that it lies on, m2, and the sum of albedo times area
} ThawSummary;

void thaw_summarise(const Thaw *thaw, ThawSummary *summary);
