// What the files of the air solver share.
#pragma once

#include "solvers/air/air.h"
#include "solvers/air/air_physics.h"

// A screen of porosity p loses this much of the dynamic pressure, times 1 / p^2 - 1 (Richards and Robinson 1999).
#define SCREEN_LOSS 1.04f

// Layers are shared among the threads, if there are enough cells.
#define FOR_LAYERS(ctx, air, z)                                                                                        \
    PARALLEL_FOR_MANY(ctx, 4096, (air)->padded)                                                                        \
    for (int z = 0; (z) < (air)->grid.size[2]; (z)++) /* NOLINT(bugprone-macro-parentheses) */
#define FOR_CELLS_IN(air, z, x, y, cell)                                                                               \
    for (int x = 0; (x) < (air)->grid.size[0]; (x)++)        /* NOLINT(bugprone-macro-parentheses) */                  \
        for (ptrdiff_t y = 0, cell = air_cell(air, x, 0, z); /* NOLINT(bugprone-macro-parentheses) */                  \
             (y) < (air)->grid.size[1]; (y)++, (cell)++)

float *air_new_array(Air *air); // by cell; NULL on failure
bool air_allocate(Context *ctx, const AirGrid *grid, const AirLaw *law, Air *air);
bool air_survey(Context *ctx, Air *air);
bool air_find_inflow(Context *ctx, Air *air);
void air_fill_with_inflow(Air *air);

// Ghost cells beside and behind the grid repeat their neighbours.
void air_repeat_edges(const Context *ctx, const Air *air, float *values);
void air_find_fluxes(Context *ctx, Air *air);
bool air_prepare_pressure(Context *ctx, Air *air);
void air_project(Context *ctx, Air *air, int iterations);
void air_step_momentum(Context *ctx, Air *air);
void air_step_turbulence(Context *ctx, Air *air);

// device.c: takes steps on the context's device, where the flow stays, and fetches a copy. After any change on the
// host, the device's must be dropped.
void air_step_on_device(Context *ctx, Air *air, int steps, int iterations);
void air_drop_device(Air *air);

bool lattice_advance(Context *ctx, Air *air, int steps);
int lattice_crossing(const Air *air); // the steps in which the wind crosses the grid
void lattice_reshape(Context *ctx, Air *air);

// Each writes one layer of `next`, marching downwind.
typedef void AirSweep(const Air *air, int z);
typedef void AirMarch(const Air *air, int z, int first, int end); // these only from the row `first` to `end`
DECLARE_KERNEL(AirMarch, air_sweep_momentum);
DECLARE_KERNEL(AirMarch, air_sweep_turbulence); // energy, dissipation and viscosity
typedef void HazeSweep(const Air *air, const Haze *haze, int z);
DECLARE_KERNEL(HazeSweep, air_sweep_haze);
// Takes the gradient of `next[0]` from one layer's velocities, and adds it to the pressure.
DECLARE_KERNEL(AirSweep, air_sweep_correction); // with the fluxes that follow
DECLARE_KERNEL(AirSweep, air_sweep_fluxes);
