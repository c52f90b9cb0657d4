// Grids of several resolutions: each level's cells are two by two of the one before.
#pragma once

#include "geometry/relief.h"

enum { MOST_ICE_LEVELS = 14 };

// Level 0 is borrowed. A cell of a further one is a void only if all its four are.
typedef struct Levels {
    Relief beds[MOST_ICE_LEVELS];
    int count;
} Levels;

// Free them even when this fails.
bool levels_open(Context *ctx, const Relief *bed, int count, Levels *levels);
void levels_free(Levels *levels);
// A level's size and place, without its ground.
Relief level_shape(const Relief *bed, int level);
// Where a column and row of level 0 lie on a level.
static inline Vec2 level_place(Vec2 at, int level) {
    float scale = 1 / (float)(1 << level);
    return vec2((at.x + 0.5f) * scale - 0.5f, (at.y + 0.5f) * scale - 0.5f);
}

// Wide cells hide steep faces. This is about how much steeper cells of 30 m would show them; it is chosen by eye.
static inline float hidden_steepness(const Relief *bed) {
    return clampf(powf(relief_cell_area(bed) / 900, 0.13f), 0.85f, 1.7f);
}

// Each of these returns a new array for free(), or NULL on failure.
// The means of level 0's values over a level's cells, leaving out NANs.
float *levels_mean(Context *ctx, const Levels *levels, const float *values, int level);
// Ice on another level, with the same volume in each cell of the coarser. On a finer one it has a smooth surface, and
// so fills the hollows of the bed.
double *levels_move_ice(Context *ctx, const Levels *levels, const double *thickness, int from, int to);

// Smooths values by a near Gaussian of about this deviation, in metres. They hold no NAN.
void relief_blur(Context *ctx, const Relief *relief, float deviation, float *values);
