// The working form of a lake, which its methods share.
//
// In a step a method turns its own state into flows over the faces. The driver cuts back those that would overdraw a
// cell, and moves the water; then the method finishes. So no method can make water, lose it or go below the bed.
#pragma once

#include <string.h>

#include "compute/cluster.h"
#include "compute/kernel.h"
#include "solvers/waves/transport_physics.h"
#include "solvers/waves/waves.h"

// Water counts as filling this share of a hull, which makes the pressure there a function of the depth (Preissmann's
// slot). Less would need shorter steps.
#define HULL_POROSITY 0.3f

// The cells of a row that are or have been near water.
typedef struct Reach {
    size_t first, end;
    float fastest; // signal, m/s
    float flowing; // water
    double lost;   // m, to voids
} Reach;

// Where a moving part stands in a cell.
typedef struct Peg {
    uint32_t cell, part;
    float cover;       // the share of the cell
    float under, over; // heights
    Vec3 velocity;
    float overlap; // with the water, m
} Peg;

// What an upright line meets of one part.
typedef struct Sounding {
    float under, over, rim;
    Vec3 velocity; // of the underside
} Sounding;

// A face over which water falls free.
typedef struct Brink {
    uint32_t upper, lower;
    int axis;
    float crest;
} Brink;

struct WaveMethod {
    int planes, scratch; // of memory, and of its own work
    bool is_layered;     // each layer has that much memory
    float hull_caution;  // by which a step is shorter while a body is in the water
    bool (*open)(Context *ctx, Waves *w);
    void (*start)(Waves *w);                              // from the lake's velocities; these two may be NULL
    float (*longest_step)(Context *ctx, Waves *w);        // s
    void (*find_flows)(Context *ctx, Waves *w, float dt); // and applies `pull`; if NULL, `finish` moves the water too
    void (*finish)(Context *ctx, Waves *w, float dt);     // and sets the lake's velocities; may see new depths
    void (*prepare)(Context *ctx, Waves *w);              // at the start of each call; may be NULL
};

struct Waves {
    WaveSetup setup;
    Lake *lake;
    Sprays *sprays;
    Obstacles *obstacles;
    Pool pool;
    InstructionSet isa;
    size_t cells, columns;
    float dry;
    Reach *reaches;      // by row
    Strip stepped, seen; // the rows that this rank steps; and those with their halos
    Strip held;          // the rows that its planes hold: the last, if the lake is divided, or else all

    float *depth;    // 0 where it is dry
    float *base;     // the level less the depth
    float *flows[2]; // m2/s
    float *allowed;  // the share of its outflows that a cell can afford
    float *rise;     // of the depth in the last step, m/s
    float *pull;     // the share of its difference from `aim` that a velocity loses in this step
    float *aim[2];
    float *scratch;
    float *spare; // for the slow processes
    void *own;    // the method's, from the pool

    Indices spring_cells[2];
    Indices pulled; // the cells whose `pull` is set by bodies, springs and spray
    float *sponge;  // how fast the open sea takes over, 1/s; NULL without one
    float *phasors; // of the sea's waves: cosines and sines by column
    double *gains;  // by row: what the sponge gave, and took
    float deepest;  // of the sea at the edges
    ARRAY(Peg) pegs;
    ARRAY(Brink) brinks; // whose lower cells are held
    bool has_brinks;     // on any rank
    Barriers barriers;
    ARRAY(Sounding) soundings;
    struct WaveDevice *device; // NULL on the processor
    struct WaveStrip *strip;   // NULL unless ranks share the rows
    float travel;              // of the fastest part, since the pegs were set
};

static inline size_t first_cell(const Waves *w, Strip rows) {
    return (size_t)rows.first * w->columns;
}
static inline size_t end_cell(const Waves *w, Strip rows) {
    return (size_t)rows.end * w->columns;
}
static inline bool is_in_rows(const Waves *w, Strip rows, size_t cell) {
    return cell >= first_cell(w, rows) && cell < end_cell(w, rows);
}

static inline float *memory_plane(const Waves *w, int plane) {
    return w->lake->memory + (size_t)plane * w->cells;
}
static inline float *scratch_plane(const Waves *w, int plane) {
    return w->scratch + (size_t)plane * w->cells;
}

static inline WaveGrid waves_grid(const Waves *w) {
    const Lake *lake = w->lake;
    return (WaveGrid){{(uint32_t)w->cells, (uint32_t)w->columns, lake->cell, w->dry, w->setup.roughness},
                      lake->depth,
                      w->depth,
                      w->base,
                      lake->velocity[0],
                      lake->velocity[1],
                      lake->sills[0],
                      lake->sills[1],
                      w->flows[0],
                      w->flows[1],
                      w->allowed,
                      w->rise,
                      w->pull,
                      w->aim[0],
                      w->aim[1],
                      w->scratch};
}

static inline Reach *first_reach(const Waves *w) {
    return w->reaches + w->held.first + (w->held.first == 0);
}
static inline Reach *end_reach(const Waves *w) {
    return w->reaches + w->held.end - (w->held.end == w->lake->rows);
}

// The rows that are held and can hold water, as each thread gets them; counted from the first.
Stints waves_bands(const Context *ctx, const Waves *w);
// Over those rows.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_ROWS(ctx, w, reach)                                                                                        \
    for (Stints bands = waves_bands(ctx, w); bands.count; bands.count = 0)                                             \
        PARALLEL_WEIGHED (bands, band)                                                                                 \
            for (Reach *reach = first_reach(w) + bands.firsts[band]; reach < first_reach(w) + bands.firsts[band + 1];  \
                 reach++)
// NOLINTEND(bugprone-macro-parentheses)

// What methods with velocities on faces know of one.
typedef struct Gate {
    float depth;         // the mean, but no more than stands over its floor
    float drop;          // of the surface across it
    float before, after; // the depth that stands over its floor on each side
} Gate;

// Heights enter as differences, so that thin water on a high mountain keeps its digits.
static inline Gate gate_at(const float *base, const float *depth, const float *sills, size_t c, size_t stride) {
    float here = depth[c], there = depth[c + stride], step = base[c + stride] - base[c], sill = sills[c] - base[c];
    float floor = maxf(maxf(step, 0), sill), beyond = step + there;
    Gate gate = {.before = maxf(here - floor, 0), .after = maxf(beyond - floor, 0)};
    gate.depth = minf(maxf(gate.before, gate.after), 0.5f * (here + there));
    gate.drop = gate.depth > 0 ? maxf(here, sill) - maxf(beyond, sill) : 0;
    return gate;
}

// transport_kernels.c

typedef void WaveRow(const Waves *w, Reach *reach, float dt);
DECLARE_KERNEL(WaveRow, waves_allow);    // sets `allowed`
DECLARE_KERNEL(WaveRow, waves_cut_back); // the flows
DECLARE_KERNEL(WaveRow, waves_move);     // the water
DECLARE_KERNEL(WaveRow, waves_centre);   // sets the lake's velocities from the flows, and the reach's speeds
void waves_each_row(Context *ctx, const Waves *w, WaveRow *row, float dt);
enum { MOST_SWEPT_KERNELS = 6 };
// The same for several kernels in turn, in one pass over memory. Each may reach one row to either side.
void waves_sweep_rows(Context *ctx, const Waves *w, WaveRow *const *kernels, int count, float dt);

// waves.c

void waves_wake(Waves *w, size_t cell);
// Adds or takes water, and gives what it could, m.
double waves_give(Waves *w, size_t cell, double depth);
// Draws a cell's water toward a velocity in the next step.
bool waves_pull(Context *ctx, Waves *w, uint32_t cell, float share, Vec2 velocity);
float waves_fastest(const Waves *w);
Reach waves_wet_cells(const Waves *w, int row); // the part of its reach from the first water to the last
void waves_move_water(Context *ctx, Waves *w, float dt);
// These add the cells that a step reads besides moving the water.
bool waves_list_springs(Context *ctx, const Waves *w, Indices *cells);
bool waves_list_brinks(Context *ctx, const Waves *w, Indices *cells);
bool waves_list_hulls(Context *ctx, const Waves *w, Indices *cells);
// Sets two planes of velocities on faces from those at the centres.
void waves_stagger(const Waves *w, float *east, float *north);

// hulls.c

bool hulls_survey(Context *ctx, Waves *w);
void hulls_displace(Waves *w); // sets `base` under the pegs
float hulls_longest_step(const Waves *w);
bool hulls_exchange(Context *ctx, Waves *w, float dt);

// device.c: the steps of `shallow` on the context's device. Between them the host works on the *watched* cells alone:
// those of springs, hulls, brinks, the sponge and a strip's ends. It has the others only from a fetch to the next send.
// The device has the rows that are `seen`.

bool waves_device_open(Context *ctx, Waves *w);
void waves_device_close(Waves *w);
// The whole lake at first. After the slow processes, only the cells that they have noted, if nothing else has changed.
bool waves_device_send(Context *ctx, Waves *w, bool is_first);
void waves_device_note_splash(Context *ctx, Waves *w, size_t cell);
bool waves_device_watch(Context *ctx, Waves *w); // after the hulls have been surveyed anew
void waves_device_step(Context *ctx, Waves *w, float dt);
void waves_device_send_halos(Waves *w);
void waves_device_fetch(Waves *w);
void waves_device_count_losses(Waves *w); // into the reaches

// strips.c: the steps of `shallow` among ranks. Between them a rank has its own strip, the halos and the watched cells
// of springs and hulls. A lake that is not divided has its brinks watched too, and is joined for the slow processes.

enum { STRIP_HALO = 3 }; // rows that a step's result depends on, to either side
enum { FOAM_HALO = 8 };  // and foam's, in the steps between two slow processes

bool waves_strip_open(Context *ctx, Waves *w); // before the planes are filled. It lays `scratch`
bool waves_strip_list(Context *ctx, Waves *w); // once the brinks are known
void waves_strip_close(Waves *w);
bool waves_strip_watch(Context *ctx, Waves *w, bool is_whole); // after the hulls have been surveyed anew
bool waves_strip_share(Context *ctx, Waves *w);                // every rank gets the watched cells from their own
bool waves_strip_step(Context *ctx, Waves *w, float dt);
bool waves_strip_agree(Context *ctx, Waves *w,
                       bool follows); // on every row's reach and gains, and may follow the water
bool waves_strip_join(Context *ctx, Waves *w);
// These are for a lake that is divided, and do nothing otherwise.
bool waves_strip_refresh(Context *ctx, Waves *w); // the halos of its depths and velocities
bool waves_strip_trade_foam(Context *ctx, Waves *w);
void waves_strip_shed(Waves *w); // the memory of the cells that were watched elsewhere

// sponge.c

bool sponge_open(Waves *w);
// Draws the water toward the sea's; everywhere that is deep if `dt` is infinite.
void sponge_relax(Context *ctx, Waves *w, double time, float dt);
void sponge_settle(Waves *w, WaveAccount *account); // what that gave and took

// froth.c

bool brinks_survey(Context *ctx, Waves *w);
void brinks_catch(Waves *w, float dt);
bool froth_advance(Context *ctx, Waves *w, double time, float dt, WaveAccount *account); // foam and spray

// sediment.c

void sediment_advance(Context *ctx, Waves *w, float dt, WaveAccount *account);
