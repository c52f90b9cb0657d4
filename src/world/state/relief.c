// The fields of a relief.
#include "world/state/parts.h"

static const Column columns[] = {COLUMN(Relief, width, int32_t), COLUMN(Relief, height, int32_t),
                                 COLUMN(Relief, origin, float),  COLUMN(Relief, across, float),
                                 COLUMN(Relief, down, float),    COLUMN(Relief, fineness, int32_t)};

static bool fits_terrain(const World *world, const Relief *relief) {
    const Grid *grid = world->fields.count == 1 ? &world->fields.items[0].terrain->grid : NULL;
    return grid ? relief->width == (int64_t)grid->width * relief->fineness &&
                      relief->height == (int64_t)grid->height * relief->fineness
                : relief->fineness == 0 && world->fields.count == 0;
}

void archive_relief(Archive *a, const World *world, Relief *relief) {
    size_t entered = archive_enter(a, "relief", SIZE_MAX);
    archive_record(a, "", relief, LAYOUT(Relief, columns));
    Vec2 cell = relief_cell_size(relief);
    archive_expect(a,
                   relief->width >= 2 && relief->height >= 2 && relief_cells(relief) <= MOST_GRID_CELLS &&
                       fits_terrain(world, relief),
                   "width");
    archive_expect(a, is_size(cell.x) && is_size(cell.y) && is_bounded(at_height(relief->origin, 0)), "across");
    archive_array(a, "ground", &relief->ground, relief_cells(relief), NUMBERS(float, 1));
    bool sound = relief->ground != NULL;
    for (size_t i = 0; archive_has_read(a) && sound && i < relief_cells(relief); i++)
        sound = !(fabsf(relief->ground[i]) > 1e9f);
    archive_expect(a, sound, "ground");
    archive_leave(a, entered);
}
