// Whole avalanches at once, by the depth-averaged method, for those who want only where they end.
#pragma once

#include "solvers/avalanche/descent.h"

typedef struct Runout Runout;

// The relief must outlast it. Its cost in time and memory follows the ground that avalanches touch. NULL on failure.
Runout *runout_open(Context *ctx, const Relief *relief);
// Replaces `deposited`, in which a cell may come several times, and adds the kilograms that leave the relief to `lost`.
bool runout_run(Context *ctx, Runout *runout, const Friction *friction, float density, const Loads *released,
                uint64_t key, Loads *deposited, double *lost);
void runout_close(Runout *runout);

// Moves an avalanche on until it stops, but for at most so many seconds, and no longer than a very slow one could need.
bool descent_run_out(Context *ctx, Descent *descent, double seconds, DescentAccount *account);
