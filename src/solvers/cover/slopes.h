// Snowfall on a grid of heights, whose cells are far wider than the snow is deep.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

typedef struct Slopes {
    int width, height;
    const float *ground;         // NAN in voids
    float height_unit;           // m
    Vec2 cell;                   // m from one column, and one row, to the next
    Vec2 downwind;               // unit, along columns and rows
    float blown;                 // the share of snow that the wind moves in the open
    float depth;                 // on open, level ground, m
    float dusting;               // the thickness below which the ground shows through, m
    float repose, repose_spread; // radians, for a smooth surface
    float unevenness;
    const float *supply;  // for each cell, the share of `depth` that falls on it
    const float *allowed; // and the share of what comes that may stay
    uint64_t seed;
} Slopes;

// These two need only the ground, the repose, the unevenness and the seed. They are the angle at which its cells shed
// fresh snow, and a cell's slope as snow meets it, in radians.
float slopes_shedding_angle(const Slopes *slopes);
float slopes_steepness(const Slopes *slopes, int x, int y);

// Adds to `depth` (m, the mean over each cell) and sets `cover`, the share of the cell that snow hides. `fallen` and
// `lost` are summed depths: what came, and what slid off the grid or was not allowed.
bool slopes_receive_snow(Context *ctx, const Slopes *slopes, double *depth, float *cover, double *fallen, double *lost);
