// The table of a grain.
#pragma once

#include "compute/dialect.h"

enum { GRAIN_PERIOD = 32 };

typedef struct Four {
    float v[4];
} Four;

typedef struct Grain {
    GLOBAL Four *table; // GRAIN_PERIOD cubed
} Grain;
