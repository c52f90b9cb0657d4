// The methods that run on the liquid solver's census, walls and neighbours. A mote's id is the index of its point.
#pragma once

#include "solvers/clods/parts.h"
#include "solvers/liquid/parts.h"

typedef struct MoteEngine {
    SnowSolver *snow;
    Liquid liquid;
    LiquidSolver *solver;
    Bytes pinned;        // by point: it lies against snow that sleeps, and is held still
    ARRAY(float) shares; // by part: how firmly it meets each mote that touches it
    float seconds;       // of the slice
    ARRAY(Quad) work;    // the method's own
} MoteEngine;

void *motes_open(Context *ctx, SnowSolver *snow, const LiquidMethod *method);
bool motes_advance(Context *ctx, SnowSolver *snow, size_t count, double seconds);
void motes_close(void *engine);

static inline MoteEngine *engine_of(const LiquidSolver *s) {
    return s->setup.user;
}
static inline const SnowTraits *traits_of(const LiquidSolver *s) {
    return &engine_of(s)->snow->setup.traits;
}
static inline MpmPoint *point_of(const LiquidSolver *s, size_t mote) {
    return &engine_of(s)->snow->clods->points.items[s->liquid->motes.items[mote].id];
}
static inline bool is_pinned(const LiquidSolver *s, size_t mote) {
    return engine_of(s)->pinned.items[s->liquid->motes.items[mote].id];
}
static inline Quad *work_array(const LiquidSolver *s, int which) {
    return s->work.items + (size_t)which * s->liquid->motes.count;
}
// With a step of its weight.
static inline Vec3 free_velocity(const LiquidSolver *s, size_t mote, float dt) {
    return along3(s->liquid->motes.items[mote].velocity, s->setup.gravity,
                  point_of(s, mote)->flags & POINT_POISED ? 0 : dt);
}
// Its diameter, in spacings. The cube root is for memories from -2 to 0.
static inline float point_size(const MpmPoint *point) {
    float third = minf(point->memory, 0) * (1.0f / 3);
    return 1 / (1 - third + 0.5f * third * third);
}

// contact.c

// A mote's velocity, as the walls that never give way leave it. `weight` is the share of the step's forces that the
// velocity has had, and `filter` may be NULL.
Vec3 motes_meet_walls(const LiquidSolver *s, size_t brick, size_t mote, Vec3 velocity, float dt, float weight,
                      Quad *filter);
// The same for free bodies, which are shoved back.
void motes_meet_bodies(LiquidSolver *s, Quad *velocities, float dt);
// Gives the motes those velocities, and their moves.
void motes_finish(Context *ctx, LiquidSolver *s, Quad *velocities, float dt);

// heat.c: conduction, melting and sintering over the slice, in its last step. It needs the pairs, and two arrays from
// `first` on.
void motes_exchange_heat(Context *ctx, LiquidSolver *s, int first);

// sph_kernels.c
typedef void MoteKernel(const LiquidSolver *s, size_t brick, const Quad *velocities, float dt);
DECLARE_KERNEL(MoteKernel, snow_sph_strain);
