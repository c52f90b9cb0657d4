// The inner state of lying snow and of what it lies on. A place is a site of the coat, or a cell of a terrain.
#pragma once

#include "base/memory.h"
#include "materials/matter.h"

enum { PACK_LANES = 64, SNOW_LAYERS = 3, BED_LAYERS = 4 };

// What falling snow does at one place, as the last snowfall showed. On a terrain, where a season moves the snow
// itself, it tells only of shelter and masks.
typedef struct Landing {
    float share; // of the depth that falls on open, level ground
    float room;  // the vertical depth at which it takes no more, m; may be infinite
    float cover; // the most that snow gives it
} Landing;

// Consecutive places, layer by layer from the top. Amounts are per m2 of the sloping surface. The layers only tell how
// the loose matter is shared out: that stays the store of the snow's mass, enthalpy and volume.
typedef struct PackBlock {
    double bed_heat[BED_LAYERS][PACK_LANES];  // of the ground or object, J/m2, from thawed at 0 C
    float area[PACK_LANES];                   // m2; 0 in a void, and past the last place
    float mass[SNOW_LAYERS][PACK_LANES];      // ice and held water, kg/m2
    float heat[SNOW_LAYERS][PACK_LANES];      // J/m2, from liquid water at 0 C
    float thickness[SNOW_LAYERS][PACK_LANES]; // m
    float albedo[PACK_LANES];                 // of deep snow
    float surface[PACK_LANES];                // its temperature, C
    float thawed[PACK_LANES]; // from 0 where snow lies as it fell, to 1 where melting has given it its edges
} PackBlock;

// A store: all of it is part of the world's state.
typedef struct Snowpack {
    size_t count;        // of places; 0 until snow has fallen
    Landing *landings;   // `count` of them
    float landing_depth; // of the snowfall that they were found for, m
    PackBlock *blocks;   // snowpack_block_count() of them, or NULL until time has passed over the snow
} Snowpack;

static inline size_t snowpack_block_count(const Snowpack *pack) {
    return (pack->count + PACK_LANES - 1) / PACK_LANES;
}

static inline float snowpack_thawed(const Snowpack *pack, size_t place) {
    return pack->blocks ? pack->blocks[place / PACK_LANES].thawed[place % PACK_LANES] : 0;
}

// New snow has come to lie on all of it.
void snowpack_freshen(Snowpack *pack);
// Makes room for the landings of a snowfall, which the caller fills.
bool snowpack_expect(Context *ctx, Snowpack *pack, size_t count, float depth);
// What it holds besides the loose matter that it describes.
Matter snowpack_total(const Snowpack *pack);
void snowpack_free(Snowpack *pack);
