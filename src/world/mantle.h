// The world's lying snow as a relief sees it: on a terrain's cells, or else on the sites that the sky sees.
#pragma once

#include "world/world.h"

// Close it even when opening fails.
typedef struct Mantle {
    World *world;
    const Relief *relief;
    // For sites: those under each cell, as linked lists, and for each site how many cells share it.
    uint32_t *first, *sharers;
    ARRAY(struct MantleLink) links;
} Mantle;

bool mantle_open(Context *ctx, World *world, const Relief *relief, Mantle *mantle);
void mantle_close(Mantle *mantle);
Matter mantle_at(const Mantle *mantle, uint32_t cell);
// At most what lay there when the mantle was opened, less what has been taken since.
Matter mantle_take(const Mantle *mantle, uint32_t cell, double kilograms);

// Makes the world's avalanche part of its lying snow, which keeps the mass and not the detail. Powder still in the air
// falls where it is. Where no snow can lie, the avalanche stays as it is.
bool snowslide_return(Context *ctx, World *world);
