// What makes the mass balance differ between places at one height: sunshine, and snow that slides.
#pragma once

#include "compute/cluster.h"
#include "solvers/glacier/flow.h"

// Fills each cell's sunshine in the melting season over that of open, level ground, less one. Latitude is in degrees.
bool balance_find_sunshine(Context *ctx, const Relief *bed, double latitude, float *surplus);

// Adds to `extra` what moves each year as the gains of faces steeper than about `repose` (a slope) slide down to
// gentler ones. The additions sum to zero. If `is_split`, all ranks call it, and each reads `line` and adds to `extra`
// only in its strip.
bool balance_shed_snow(Context *ctx, const Relief *bed, const double *thickness, BalanceLaw law, const float *line,
                       float repose, bool is_split, float *extra);
