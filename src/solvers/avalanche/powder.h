// Mixed motion (Tsuda): the dense flow sheds snow into a cloud and drags its air along, and the snow settles again.
#pragma once

#include "solvers/avalanche/avalanche.h"
#include "solvers/powder/cloud.h"

typedef struct Powder Powder;

// Lays about so many cells along the ground that an avalanche has covered, with room round it and beyond its end.
bool powder_lay_out(Context *ctx, const Avalanche *rehearsal, double cells, PowderCloud *cloud);

// Snow is shed at `lift` times the air's density and the flow's speed. NULL on failure.
Powder *powder_open(Context *ctx, PowderCloud *cloud, float lift, float vorticity);
float powder_slice(Context *ctx, const Powder *powder, const Avalanche *avalanche); // the longest that it can take, s
// Adds the kilograms that rise, and those that leave the grid or settle off the relief.
bool powder_advance(Context *ctx, Powder *powder, Avalanche *avalanche, float dt, double *lifted, double *lost);
void powder_close(Powder *powder);
