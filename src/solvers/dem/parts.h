// The DEM's working form of the grains, and the steps that its files share.
//
// Free grains are sorted along a Morton curve and cut into chunks; fixed ones follow. A chunk alone writes its grains,
// so a pair across two chunks is worked out by both, to the same bits, and no sum depends on the threads.
//
// Each grain has a leash: a sphere that it stays inside. Grains whose leashes overlap are paired. A grain that strays
// from its leash gets a new one and new pairs, so a few fast grains do not cost the slow ones a new search.
#pragma once

#include "compute/kernel.h"
#include "solvers/dem/contact_physics.h"
#include "solvers/dem/dem.h"
#include "solvers/dem/plane_physics.h"

enum { CHUNK = 1024, SLOTS = 8, PADDING = 64 };

typedef struct Pair {
    uint32_t first, second; // the lower id is first
} Pair;

typedef struct Pairs {
    ARRAY(Pair) ends;
    ARRAY(Springs) springs;
} Pairs;

// One end of a list of pairs. Balls from `start` on have `count` loads, and one more takes those of all others.
typedef struct Side {
    const Ball *balls;
    Load *loads;
    uint32_t start, count;
} Side;

// A grain whose leash meets barriers.
typedef struct Hug {
    uint32_t ball, first, count;  // its barriers
    uint32_t planes[MOST_PLANES]; // NO_INDEX until needed
    Vec3 checked;                 // where it was when the planes were found
    float clearance;              // from there to the nearest barrier
    float radius;                 // the grain's own, even when it is crushed
    bool stale, moving;
} Hug;

// A grain between walls that close on it.
typedef struct Pinch {
    uint32_t ball;
    Vec3 from; // where it was before the step
    WallPlane walls[2];
} Pinch;

// What the parts that never give way are doing to the grains that they touch.
typedef enum Pressing { PRESSING_NONE, PRESSING_HOLDS, PRESSING_DRIVES } Pressing;

static inline Pressing firmer(Pressing a, Pressing b) {
    return a > b ? a : b;
}

typedef struct Chunk {
    uint32_t start, count;
    Pairs pairs, wall_pairs;
    Indices halo; // the balls of other chunks that it was first paired with, in order
    Indices touching, strays, found;
    ARRAY(Pair) fresh;
    Barriers barriers, gathered;
    ARRAY(Vec4) nearest; // scratch: points of barriers, with their distances
    ARRAY(Hug) hugs;
    ARRAY(Pinch) pinches;
    ARRAY(WallPlane) planes; // a plane's pair and its ghost, a ball without size, have the plane's own index
    ARRAY(Ball) ghosts;
    ARRAY(Load) ghost_loads;
    ARRAY(Shove) shoves; // for each part
    uint32_t hug_of[CHUNK];
    Pressing pressing;
    bool pressed;           // hard, by such a part
    _Atomic uint64_t round; // the last in which a thread has taken it
} Chunk;

// What a thread will want next. The contact law asks for it bit by bit, so that memory answers while it computes.
typedef struct Lookahead {
    const Ball *written, *read; // the chunk's own after the step, and those of the chunk that follows
    const Quad *leashes;
    const uint32_t *halo; // of that which follows
    size_t written_count, read_count, halo_count;
} Lookahead;

// Up to eight leashes in one cell of the grid.
typedef struct Bucket {
    float x[SLOTS], y[SLOTS], z[SLOTS], radius[SLOTS]; // x is NAN in a free slot
    uint32_t balls[SLOTS], next, used;
} Bucket;

typedef struct LeashGrid {
    Wrapping cells;
    float widest; // the radius of the largest leash
    Vec2 period;
    Indices heads; // bucket 0 is always empty
    ARRAY(Bucket) buckets;
    Indices slots; // of each ball: its bucket times SLOTS, plus its lane
} LeashGrid;

typedef struct AddedPair {
    uint32_t other, next;
} AddedPair;

// The chunks that this rank steps.
typedef struct DemShare {
    bool is_split; // else they are all
    size_t first, end;
    size_t first_ball, end_ball;
    Indices border;     // its balls that are paired with another rank's
    Bytes is_on_border; // by ball: those, and the ones that they are paired with
    Bytes packed;
} DemShare;

struct Dem {
    DemLaw law;
    Obstacles *obstacles;
    bool timeless;      // the obstacles stand as they are
    float step, number; // its length, and its count since the lists were made
    float diameter;     // the mean
    float travel;       // of the fastest part, since grains last looked for moving barriers
    size_t free_count, count, chunk_count;
    size_t first_pairs, added_pairs; // of all ranks
    Indices grain_of;                // each ball's place in the store
    Indices ball_of;                 // the reverse, among ranks or on a device
    Indices first_touch;             // of each grain of the store, and one more
    ARRAY(uint64_t) keys;
    ARRAY(Ball) now, next;
    ARRAY(float) radii;                 // the grains' own; the balls of crushed ones are smaller
    ARRAY(Quad) leashes, first_leashes; // centre and radius, with the grain's own
    Indices last_added;                 // of the pairs added since, those whose lower ball is this one
    ARRAY(AddedPair) added;
    ARRAY(Chunk) chunks;
    uint64_t round; // of jobs on them
    ARRAY(PartView) parts;
    LeashGrid grid;
    DemShare share;
    Share *touch_share;    // the caller's, or NULL
    Crushes *kept_crushes; // the caller's, or NULL
    Crushes crushes;       // one for each free ball, or none where nothing could crush them
    bool crushing;         // some are crushed, or may be in this step
    Pressing pressing;
    bool overrun; // a wall has gone through one on which grains are pinned

    struct DemDevice *device; // NULL until one is used
};

static inline bool is_own_ball(const Dem *dem, size_t ball) {
    return ball - dem->share.first_ball < dem->share.end_ball - dem->share.first_ball;
}

static inline Ball ball_of_grain(const Granule *grain) {
    float moves = grain->fixed ? 0 : 1;
    return (Ball){quad(grain->position, grain->radius), quad(scale3(grain->velocity, moves), (float)(1 / grain->mass)),
                  quad(scale3(grain->spin, moves), 1 / grain->radius)};
}

static inline ContactRules contact_rules_of(const Dem *dem) {
    const DemLaw *law = &dem->law;
    return (ContactRules){law->frequency, law->hertz,  law->damping_ratio, law->viscosity, law->shear_ratio,
                          law->cohesion,  law->bridge, law->period,        dem->step,      dem->number};
}

// Brings a record into the cache. A run of these waits for many at once, where a burst of prefetches is dropped.
static inline void fetch(const void *record) {
    (void)*(const volatile char *)record;
}

// dem.c

// Counts a touch for its first grain, or with `touches` writes it.
void dem_note_touch(Dem *dem, const Granules *grains, Touch *touches, uint32_t ball, int64_t second, Springs springs);

// device.c

// Takes the sorted balls through some of the steps, and counts those off. It stops before one that would crush or
// pinch a grain, and then sets `is_stuck`.
bool dem_device_run(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches, size_t *steps,
                    bool *is_stuck);
void dem_device_note_touches(Context *ctx, Dem *dem, const Granules *grains,
                             Touch *touches); // those with which that ended
void dem_device_close(Dem *dem);

// contact_kernels.c

// Adds the forces of the pairs that are listed. The list has room for PADDING more.
typedef void DemPress(const Dem *dem, Grip grip, Pairs *pairs, const Side sides[2], uint32_t *list, size_t count,
                      Lookahead wanted);
DECLARE_KERNEL(DemPress, dem_press);

// dem_kernels.c

// Lists the pairs that touch, and returns their count. `touching` has room for PADDING more than there are pairs.
typedef size_t DemFind(const DemLaw *law, const Pairs *pairs, const Side sides[2], uint32_t *touching);
DECLARE_KERNEL(DemFind, dem_find);
// Steps a chunk's balls from `now` to `next`.
typedef void DemMove(Dem *dem, const Chunk *chunk, const Load *loads);
DECLARE_KERNEL(DemMove, dem_move);
// Lists the balls whose leashes overlap this one. False when memory runs out.
typedef bool DemSearch(Context *ctx, const LeashGrid *grid, Quad leash, Indices *found);
DECLARE_KERNEL(DemSearch, dem_search);

// chunks.c

// `ahead` is the chunk that this thread takes next, or NULL.
typedef void ChunkJob(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *user);
// For this rank's own chunks; on one thread unless it `is_heavy`.
void chunks_each(Context *ctx, Dem *dem, bool is_heavy, ChunkJob *job, const void *user);

// pairs.c

Quad leash_of(const Dem *dem, const Ball *ball, bool strayed);
void pairs_plan_grid(Dem *dem, Box box); // for leashes whose centres are there
bool pairs_add(Context *ctx, Pairs *pairs, Pair ends, Springs springs);
bool pairs_press(Context *ctx, const Dem *dem, Grip grip, Pairs *pairs, const Side sides[2], Indices *scratch,
                 Lookahead wanted);
bool pairs_begin(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches);
bool pairs_file_leash(Context *ctx, Dem *dem, uint32_t ball); // in the grid, after it has changed
bool pairs_follow_strays(Context *ctx, Dem *dem);

// walls.c

bool walls_begin(Context *ctx, const Dem *dem, Chunk *chunk, const Granules *grains, const Touches *touches);
// Finds the barriers that a ball's leash meets.
bool walls_survey(Context *ctx, const Dem *dem, Chunk *chunk, uint32_t ball);
bool walls_survey_moving(Context *ctx, const Dem *dem, Chunk *chunk);
bool walls_press(Context *ctx, const Dem *dem, Chunk *chunk, Side grains);
// Holds back the balls that the step has taken too deep into a wall, and lists those that are pinched.
bool walls_hold(Context *ctx, Dem *dem, Chunk *chunk);
int64_t wall_id(Vec3 normal);
Vec3 wall_normal_of(int64_t id);

// shares.c, in the order of an advance. The middle three are only for a share that is split.

bool share_choose(Context *ctx, Dem *dem);                        // once the grains are sorted
bool share_begin(Context *ctx, Dem *dem, const Granules *grains); // once its chunks have their pairs
bool share_strays(Context *ctx, Dem *dem);                        // every chunk gets its `strays`, with their leashes
bool share_borders(Context *ctx,
                   Dem *dem); // and the `fresh` pairs of own balls; those on borders are brought up to date
bool share_join_grains(Context *ctx, Dem *dem, Granules *grains); // once its own have come back

// touch_shares.c

uint32_t grain_with_id(const Granules *grains, int64_t id); // which are in order; NO_INDEX if there is none
bool share_take_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches); // once it is chosen
bool share_return_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches);
// The same for touches that are still as they were taken.
bool share_restore_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches);

// squeeze.c

// Moves the pinched balls to where they have room, or pins them. The obstacles must stand as they did before the step.
bool squeeze_out(Context *ctx, Dem *dem);
// Puts a ball somewhere else between two steps.
bool squeeze_place(Context *ctx, Dem *dem, Chunk *chunk, uint32_t ball, Vec3 place, Vec3 velocity);

// crush.c

static inline bool is_pinned(const Crush *crush) {
    return crush->mover != STILL_PART;
}
static inline bool ball_is_pinned(const Dem *dem, uint32_t ball) {
    return dem->crushing && is_pinned(dem->crushes.items + ball);
}

bool crush_begin(Context *ctx, Dem *dem, const Granules *grains);
bool crush_end(Context *ctx, Dem *dem, Granules *grains);
// Keeps walls from throwing crushed balls, or drawing them along, when they part.
void crush_ease_walls(const Dem *dem, Chunk *chunk);
// Takes back the step of a chunk's pinned balls, and shrinks or swells its balls by how hard they are pressed.
void crush_step(Dem *dem, const Chunk *chunk);
bool crush_pin(Context *ctx, Dem *dem, Chunk *chunk, const Pinch *pinch);
// Carries pinned balls along and lets them go, after the obstacles have moved.
bool crush_follow(Context *ctx, Dem *dem);

#define MOST_STEPS 1e4f  // from one start, since a step's number must be exact in a float
#define WALL_TRAVEL 0.5f // diameters that a part may move before grains look for it again
