// A slope that falls to the south.
#include "scenes/terrains.h"

bool couloir_generate(Context *ctx, Grid *grid) {
    const float cell = 5, slope = 0.6f;
    if (!grid_create(ctx, "builtin:couloir", 160, 240, grid))
        return false;
    grid_set_cell(grid, cell);
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++)
            grid->values[y * grid->width + x] = 1500 + slope * cell * (float)(grid->height - y);
    return true;
}
