// What the parts of the snow solver share.
#pragma once

#include "base/random.h"
#include "compute/parallel.h"
#include "compute/records.h"
#include "materials/solids.h"
#include "materials/water.h"
#include "solvers/clods/clods.h"

enum { BLOCK_SIDE = 4 }; // spacings
enum { CALM = 200 };     // a point's `calm` once it has been slow for long enough to sleep

// Waves run through a cover that stays whole. They wake none of it, unless they are so many times faster than calm, or
// change its memory by so much.
#define TREMOR 4.5f
#define YIELDED 0.1f

enum {
    BLOCK_RESTLESS = 1, // it has points that are not calm
    BLOCK_SWEPT = 2,    // a moving wall passes
    BLOCK_STIRRED = 4,  // by either, unless those points are strays
    BLOCK_AWAKE = 8,    // it or a neighbour is stirred
    BLOCK_GIVEN = 16,   // it has points that are not of the cover
};

typedef struct Block {
    uint64_t cells;          // a bit for each cube of a spacing with a point in it
    uint8_t count, restless; // points, up to 255
    uint8_t flags;
} Block;

// The nodes of the bricks are blocks. They are found anew for each slice of time.
typedef struct Blocks {
    float per_metre; // spacings
    Bricks bricks;
    ARRAY(Block) items;
} Blocks;

struct SnowSolver {
    SnowSetup setup;
    Clods *clods;
    Obstacles *obstacles;
    SnowAccount *account;
    SnowSolid solid;
    void *engine;   // the method's
    Blocks blocks;  // of all ranks' points
    Blocks counted; // of some of this rank's; scratch
    bool is_rousing;
    Barriers barriers;
    size_t awake, strays; // so many points come first, and so many next
    double elapsed;       // at the start of the slice
};

// The speed under which a point may sleep, m/s.
static inline float calm_speed(const Clods *clods) {
    return 0.22f * sqrtf((float)GRAVITY * clods->spacing);
}

// Every rank gets the records of all, by their keys.
static inline bool snow_merge(Context *ctx, const SnowSolver *s, Records records) {
    return records_merge(ctx, s->clods->share.is_divided, WORK_HALOS, records);
}

// shares.c

bool shares_open(Context *ctx, SnowSolver *s); // joins points that were resumed divided, if they cannot stay so
// Keeps only this rank's share, once there are enough points. It must come at the same point on all ranks.
void shares_divide(const Context *ctx, SnowSolver *s);
bool shares_keep(const Context *ctx, const SnowSolver *s, const MpmPoint *point); // a new one
size_t shares_count(Context *ctx, const SnowSolver *s, size_t own);

// blocks.c

// Finds the blocks, sows the cover near those that stir, and puts the points in order: awake, stray and asleep.
// `sorts` also puts those that are awake in the order of their blocks, unless the method will arrange them.
bool blocks_rouse(Context *ctx, SnowSolver *s, float seconds, bool sorts);
const Block *block_at(const Blocks *blocks, Vec3 point); // or NULL
bool blocks_hold(const void *blocks, Vec3 point);        // whether snow sleeps there
bool blocks_filled(const Blocks *blocks, Vec3 point);    // whether that is so in its very cube
void blocks_free(Blocks *blocks);

// air.c
bool strays_fly(Context *ctx, SnowSolver *s, float dt);
void air_drag(Context *ctx, SnowSolver *s, float dt);
bool mist_rise(Context *ctx, SnowSolver *s, float dt);

// sow.c
bool chute_pour(Context *ctx, SnowSolver *s, Chute *chute, double from, double to);
