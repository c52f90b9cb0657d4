// How the levels of a multigrid lie on a device, and the passes of its cycle.
#pragma once

#include "compute/dialect.h"

// The rows of all levels follow one another.
typedef struct LevelSpan {
    uint32_t first, count, evens;
} LevelSpan;

// A level takes the first three on the way down, and the rest on the way up.
enum { PASS_START, PASS_ODDS, PASS_RESTRICT, PASS_CORRECT, PASS_ODDS_AGAIN, PASS_EVENS, CYCLE_PASSES };
enum { SUM_SIZE, SUM_LAST_SIZE, SUM_CURVATURE, SUMS, DOT_PARTS = 64 };
