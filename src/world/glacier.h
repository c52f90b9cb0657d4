// The world's glaciers.
#pragma once

#include "formats/terrain/grid.h"
#include "geometry/relief.h"
#include "materials/matter.h"

typedef struct Glacier {
    Relief bed;
} Glacier;

static inline bool glacier_exists(const Glacier *glacier) {
    return glacier->bed.ground != NULL;
}
Matter glacier_total(const Glacier *glacier);
void glacier_free(Glacier *glacier);

// Fills its bands on the terrain's cells, `ice_thickness` first, and counts them. Their values belong to the pool.
enum { MOST_GLACIER_BANDS = 12 };
size_t glacier_bands(Pool *pool, const Glacier *glacier, Band *bands);
