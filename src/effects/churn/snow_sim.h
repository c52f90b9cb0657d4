// What the parts of the `snow-sim` effect share.
#pragma once

#include "effects/churn/arena.h"
#include "solvers/sources/fill.h"

typedef struct SnowSimOptions {
    int preset, method, model, integrator, wake;
    const char *fill;
    double pour[3], velocity[3], spin[3], collide, firmness, amount, pour_time, stream_width, depth, cover_density;
    double density, stiffness, crush, tear, hardening, friction, sintering, lumpiness, lump_size, weak_layer;
    double wall_friction, adhesion, basal_strength, drag, mist, wetness;
    double temperature, air_temperature, wall_temperature, heat_speed;
} SnowSimOptions;

typedef struct SnowSimMethod {
    const SnowMethod *solver;
    const char *unused[7]; // the parameters that it has no use for, ending with NULL
} SnowSimMethod;

const SnowSimMethod *snow_sim_method(int choice);
// The text that the preset with that index gives a parameter, or NULL.
const char *snow_sim_preset_value(int choice, const char *name);
extern const Process snow_sim_process;

// snow_sim_plan.c

SnowTraits snow_sim_traits(const World *world, const SnowSimOptions *options);
// Lays any cover, and plans the churn for a stage that begins. `mould` is NULL when nothing is filled.
bool snow_sim_plan(Context *ctx, World *world, const StageOptions *stage, const SnowSimOptions *options,
                   const Arena *arena, const Mould *mould);
// The box round the snow of the site with that index, if that slides off; else an empty one.
Box snow_sim_failure(const World *world, const SnowTraits *traits, size_t index);

// snow_sim_fill.c: the snow that a stage starts with.
bool snow_sim_fill(Context *ctx, World *world, const SnowSimOptions *options, SnowSolver *solver, const Scene *shape,
                   const Mould *mould);
