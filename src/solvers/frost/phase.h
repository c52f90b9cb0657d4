// Kobayashi's phase field, in its dimensionless form, on a grid with insulated sides. Only the tiles in a band at the
// front are stepped (Kim and Lin 2003).
#pragma once

#include "compute/kernel.h"
#include "solvers/frost/pane.h"
#include "solvers/frost/phase_physics.h"

static inline PhaseLaw phase_kobayashi(void) {
    return (PhaseLaw){0.03f, 1e-4f, 3e-4f, 0.01f, 0.02f, 1.8f, .bend_run = 1};
}

// On cells this coarse, arms are a few cells wide and have many barbs.
static inline PhaseLaw phase_of_frost(const Habit *habit) {
    return (PhaseLaw){
        0.05f, 2.5e-4f, 3e-4f, 0.014f, 0.09f, 1.56f, 0.4f, habit->curl / habit->length, 0.6f * habit->length};
}

// The arrays by cell have a border of one. Liquid starts at a temperature of 0, and freezes at `freezing`.
typedef struct PhaseField {
    PhaseLaw law;
    Pane *pane;        // gets the step at which each cell froze
    int columns, rows; // of tiles
    ptrdiff_t stride;
    float *phase, *heat, *next_phase, *next_heat;
    float *freezing;
    float *aside;         // the way from its spine, in breadths
    float *reached;       // the step at which it was oriented
    float *heading;       // of the crystal's first axis
    float *cosine, *sine; // of six times that
    Vec2 *flow;           // by tile: of the air that carries heat, cells a step
    uint8_t *stirring;    // by tile: which of it and its neighbours must be stepped, as bits
    uint8_t *awake;
    Indices band;
    bool whole; // every cell is stepped
    uint32_t steps;
    size_t waiting;             // nuclei whose time has not come
    struct PhaseDevice *device; // NULL on the processor
    Pool pool;
} PhaseField;

// Takes the pane's freezing temperatures and nuclei. Free it even when this fails.
bool phase_open(Context *ctx, PhaseField *field, Pane *pane, PhaseLaw law);
void phase_free(PhaseField *field);

static inline ptrdiff_t phase_index(const PhaseField *field, int x, int y) {
    return (y + 1) * field->stride + x + 1;
}
static inline bool phase_is_oriented(const PhaseField *field, ptrdiff_t i) {
    return field->cosine[i] != 0 || field->sine[i] != 0;
}
static inline PhaseGrid phase_grid(const PhaseField *f) {
    const Pane *pane = f->pane;
    return (PhaseGrid){{pane->key, f->law, pane->width, pane->height, f->columns, (int32_t)f->stride, f->steps},
                       f->phase,
                       f->heat,
                       f->next_phase,
                       f->next_heat,
                       f->freezing,
                       f->aside,
                       f->reached,
                       f->heading,
                       f->cosine,
                       f->sine,
                       pane->arrival};
}

// Freezes a cell at once, with its latent heat.
void phase_freeze(PhaseField *field, int x, int y);
// Takes PHASE_ROUND steps, and returns how many cells froze in them.
size_t phase_advance(Context *ctx, PhaseField *field);
// On a device, the arrays here are out of date until one of these: all of them, or what walkers of vapour need.
void phase_fetch(PhaseField *field);
void phase_fetch_front(PhaseField *field);
size_t phase_frozen_cells(const PhaseField *field);

// One step of the tile whose first cell is given, into the `next` arrays.
typedef void PhaseKernel(const PhaseField *field, ptrdiff_t first, Vec2 flow);
DECLARE_KERNEL(PhaseKernel, phase_step_tile);

// phase_device.c

bool phase_device_open(Context *ctx, PhaseField *field);
void phase_device_close(PhaseField *field);
void phase_device_rest(PhaseField *field, uint32_t tile); // it has fallen asleep
// The host is about to change the cells within `reach` of one, and they are sent before the next round.
void phase_device_edit(PhaseField *field, int x, int y, int reach, bool is_current);
size_t phase_device_advance(Context *ctx, PhaseField *field); // the band, with its review
