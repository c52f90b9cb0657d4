// What the parts of the `sand` effect share: its options, its methods and its planning.
#pragma once

#include "solvers/sources/fill.h"
#include "world/effect.h"

typedef struct SandOptions {
    int preset, method, law;
    double pour[3], velocity[3], amount, stream_width, pour_time;
    const char *fill;
    double grain_size, size_spread, density, repose, cohesion, restitution, wall_friction;
    double colour[3], drawn_size;
} SandOptions;

typedef struct SandMethod {
    const char *name;
    const SandSolver *solver;
    bool is_continuum;
    const char *unused[6]; // the parameters that it has no use for, ending with NULL
    double device_bytes;   // for each grain, of which the hybrid keeps a seventh awake; 0 for a height field
} SandMethod;

const SandMethod *sand_method(int choice);
extern const Process sand_process;

// Works out `world->sand` for a stage that begins. `mould` is NULL when nothing is filled.
bool sand_plan(Context *ctx, World *world, const StageOptions *stage, const SandOptions *options, const Mould *mould,
               const Obstacles *obstacles);
// Replaces "auto" by what was planned.
void sand_tell_plan(const World *world, StageOptions *stage, SandOptions *options);
// The grains that the method is given.
GrainRecipe sand_recipe(const SandMethod *method, const SandTraits *traits);
