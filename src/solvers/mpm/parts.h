// The inside of the MPM solver.
//
// A point belongs to the cell of the lowest of its 27 nodes, and a tile holds the points of 4 x 4 x 4 cells. Each tile
// has its own copy of the nodes that those reach, and adds up its neighbours' shares in a fixed order. So no two
// threads write to one place. The transfers are fused: points that have taken their velocities give them back for the
// next step at once, while they are in the cache.
//
// Near walls a node has three fields. The first is for the points that can reach it without crossing a wall. The others
// are for those that cannot, from the side of its nearest wall and from the opposite one. So matter on the two sides of
// a wall shares nothing, and each side finds the wall solid.
#pragma once

#include "materials/solids.h"
#include "solvers/mpm/grid_physics.h"
#include "solvers/mpm/mpm.h"

// A tile's copies of its nodes. Explicit steps have the first two.
enum { PLANE_GIVEN, PLANE_TAKEN, PLANE_SOLUTION, PLANE_RESIDUAL, PLANE_TRIAL, PLANE_FILTER, PLANES };

// What the matter of one tile does to a free body.
typedef struct Load {
    uint32_t part;
    Vec3 centre;
    float mass; // that it holds back, kg
    Shove shove;
} Load;

// Quick bounds on a barrier: its plane, and a box.
typedef struct Outline {
    Quad low, high;
    Vec3 normal;
    float offset;
} Outline;

// The barrier is no nearer than the root of this.
static inline float outline_gap_squared(const Outline *outline, Vec3 point) {
    Vec3 out = max3(max3(sub3(quad_xyz(outline->low), point), sub3(point, quad_xyz(outline->high))), vec3(0, 0, 0));
    return 0.999f * maxf(dot3(out, out), square(dot3(outline->normal, point) - outline->offset));
}

// The barriers near one tile, as they stood when it was surveyed.
typedef struct Walls {
    Barriers barriers; // those that move come first
    size_t moving;
    Barriers placed;   // the same ones where they are now; scratch space
    Outline *outlines; // of each barrier
    WallNode nodes[NODES];
    uint32_t open[CELLS][3];   // for a cell's stencil, the nodes whose edge along each axis is not cut
    uint32_t first[CELLS + 1]; // of each cell in `listed`
    Indices listed;            // the barriers that its points may meet within a step
    ARRAY(Load) loads;
} Walls;

typedef struct Tile {
    uint64_t key;
    int32_t corner[3];     // its lowest node
    uint32_t first, count; // of its points, in the solver's order
    uint32_t neighbours[STENCIL];
    Walls *walls;            // NULL without any
    uint64_t surveyed;       // the epoch; 0 for never
    Quad *given, *taken;     // by field and node: its own momentum and mass; and everyone's velocity and mass
    uint32_t room;           // of the block from malloc that `given` starts, in nodes
    uint8_t pins[NODES / 8]; // the nodes that are anchored
    float fastest;           // of its nodes, m/s
    float least_memory;      // of its points
    double sum;              // its part of a sum over all tiles
    bool left;               // some of its points have
    bool is_primed;          // `given` is ready for the next step
    bool knows_pins;
} Tile;

typedef void TileKernel(const Mpm *mpm, Tile *tile);
DECLARE_KERNEL(TileKernel, mpm_scatter);
DECLARE_KERNEL(TileKernel, mpm_add_up);
DECLARE_KERNEL(TileKernel, mpm_gather);
DECLARE_KERNEL(TileKernel, mpm_sum_shares); // the part of adding up that fills `taken` with the sums of `given`
DECLARE_KERNEL(TileKernel,
               mpm_probe); // gives the momentum that a step of PLANE_TRIAL's velocities would make by straining
typedef void PointKernel(const Mpm *mpm, Tile *tile, uint32_t point);
DECLARE_KERNEL(PointKernel, mpm_scatter_one);

struct Mpm {
    MpmSetup setup;
    Obstacles *obstacles;
    InstructionSet isa;
    float per_metre;         // cells
    float cell_mass, per_kg; // the unit of the nodes' masses, kg; and its inverse
    MpmTally tally;
    double time; // since it was opened, s

    MpmPoint *points;
    size_t count;
    Indices order, homes; // the points by tile, and the tile of each
    ARRAY(Sight) sights;

    ARRAY(Tile) tiles;
    Indices table, active; // a hash table of the tiles; and those with points, by key
    struct MpmSlab *slab;  // during an advance that ranks share; else NULL
    ARRAY(float) hardness; // by point, in implicit steps

    float step;           // s
    float scattered_step; // that for which points give their momentum, s
    float least_memory;   // of all points, which tells how hard the hardest is
    float wall_move;      // the farthest that a wall went in it, m
    uint64_t epoch;       // of the moving walls
    ARRAY(float) held;    // by part: the mass that it holds back, kg

    struct MpmDevice *device; // NULL on the processor
};

static inline size_t tile_fields(const Tile *tile) {
    return tile->walls ? FIELDS : 1;
}

static inline Quad *tile_plane(const Tile *tile, int plane) {
    return tile->given + (size_t)plane * tile_fields(tile) * NODES;
}

static inline bool tile_is_pinned(const Tile *tile, size_t slot) {
    return slot < NODES && tile->pins[slot / 8] >> slot % 8 & 1;
}

static inline Tile *active_tile(const Mpm *mpm, size_t index) {
    return &mpm->tiles.items[mpm->active.items[index]];
}

#define FOR_TILES(ctx, mpm, a)                                                                                         \
    PARALLEL_FOR(ctx, 4)                                                                                               \
    for (size_t a = 0; (a) < (mpm)->active.count; (a)++) /* NOLINT(bugprone-macro-parentheses) */

static inline Quad tile_place(const Mpm *mpm, const Tile *tile, Vec3 point) {
    return place_in_tile(mpm->per_metre, tile->corner, point);
}

static inline Vec3 node_position(const Mpm *mpm, const Tile *tile, int x, int y, int z) {
    return node_in_tile(mpm->setup.spacing, tile->corner, x, y, z);
}

static inline Vec3 slot_position(const Mpm *mpm, const Tile *tile, int slot) {
    int n = slot % NODES;
    return node_position(mpm, tile, n % TILE_SIDE, n / TILE_SIDE % TILE_SIDE, n / (TILE_SIDE * TILE_SIDE));
}

// Notes it if a point that has moved is out of its tile.
static inline void tile_check(const Mpm *mpm, Tile *tile, uint32_t point) {
    Quad at = tile_place(mpm, tile, mpm->points[point].position);
    if (!(at[0] >= 0 && at[1] >= 0 && at[2] >= 0 && at[0] < TILE_CELLS && at[1] < TILE_CELLS && at[2] < TILE_CELLS))
        tile->left = true, mpm->homes.items[point] = NO_INDEX;
}

static inline void tile_load_hold(Mpm *mpm, const Load *load) {
    mpm->held.items[load->part] += 2 * load->mass; // for it can turn as well
}

// tiles.c
bool tiles_start(Context *ctx, Mpm *mpm); // for new points
bool tiles_sort(Context *ctx, Mpm *mpm);  // after some have left their tiles
bool tiles_lay_out(Context *ctx, Mpm *mpm);
void tiles_free(Mpm *mpm);
Tile *tiles_at(const Mpm *mpm, const int32_t corner[3]);  // NULL unless it has points
bool tiles_admit(Context *ctx, Mpm *mpm, uint32_t point); // one that has left its tile
bool tiles_order_points(Context *ctx, Mpm *mpm);          // after that; it leaves out those without a home
// These keep the table for a device, whose tiles have no points or nodes here.
bool tiles_clear(Context *ctx, Mpm *mpm);
uint32_t tiles_find(Context *ctx, Mpm *mpm, Vec3 point); // makes it if need be; NO_INDEX on failure
void tile_find_pins(const Mpm *mpm, Tile *tile);

// The fastest node of a step.
typedef struct Fastest {
    float speed; // m/s
    Vec3 near;
    bool is_elsewhere; // on another rank, which alone knows where
} Fastest;

enum { TILE_SAMPLING = 61 }; // points. With about 500 in a tile, such a sample misses few tiles

// device.c. As `records_permute`, but on all threads, by way of the room that points pass through to the device.
bool mpm_device_permute(Context *ctx, Mpm *mpm, MpmPoint *points, const uint32_t *order, size_t count);
// The rest are in the order of a call of `mpm_advance`.
bool mpm_device_open(Context *ctx, Mpm *mpm);
bool mpm_device_begin(Context *ctx, Mpm *mpm);
bool mpm_device_lay_out(Context *ctx, Mpm *mpm);
bool mpm_device_solve_grid(Context *ctx, Mpm *mpm, Fastest *fastest);
void mpm_device_hand_over_loads(const Mpm *mpm);
bool mpm_device_move_points(Context *ctx, Mpm *mpm); // once the obstacles have moved
bool mpm_device_end(Context *ctx, Mpm *mpm);
void mpm_device_close(Mpm *mpm);

// survey.c: brings a tile's walls up to the epoch.
bool mpm_walls_survey(Context *ctx, const Mpm *mpm, Tile *tile);
void mpm_walls_free(Walls *walls);

// implicit.c: corrects the velocities in `taken` for the stresses that they will cause within the step.
bool mpm_solve_implicit(Context *ctx, Mpm *mpm);

// walls.c, in the order of a step.
void mpm_walls_look(const Mpm *mpm, const Tile *tile);
void mpm_walls_look_from(const Mpm *mpm, const Tile *tile, uint32_t point);
void mpm_walls_weigh(const Mpm *mpm, Tile *tile);
void mpm_walls_hold_nodes(const Mpm *mpm, Tile *tile);
void mpm_walls_move_points(const Mpm *mpm, Tile *tile); // once the obstacles have moved
