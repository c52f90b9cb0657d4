// The built-in terrains. Each creates its grid, sets the size of the cells, and fills them with heights in metres.
#pragma once

#include "formats/terrain/grid.h"

bool mountain_generate(Context *ctx, Grid *grid);
bool couloir_generate(Context *ctx, Grid *grid);
