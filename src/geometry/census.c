// A counting sort by brick and cell.
#include "geometry/census.h"

#include <string.h>

#include "compute/parallel.h"

// A code holds a cell, and its brick's place in a block of 128 to a side, or else FAR.
enum { BLOCK_BITS = 7, BLOCK_MASK = (1 << BLOCK_BITS) - 1, FAR = 1 << 30 };

static void cell_at(const Census *census, const char *record, int32_t at[3]) {
    Vec3 p;
    memcpy(&p, record, sizeof p);
    p = census_in_cells(census, p);
    at[0] = cell_of(p.x), at[1] = cell_of(p.y), at[2] = cell_of(p.z);
}

// Threads read the records, and note each one's cell and where its brick lies from the first record's. Bricks are then
// numbered in the order in which they appear.
static bool find_cells(Context *ctx, Census *census, const char *records, size_t size, size_t count) {
    int32_t corner[3] = {0};
    if (count)
        cell_at(census, records, corner);
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = (corner[axis] >> 3) - BLOCK_MASK / 2;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++) {
        int32_t at[3];
        uint32_t code = 0;
        cell_at(census, records + i * size, at);
        for (int axis = 0; axis < 3; axis++) {
            uint32_t offset = (uint32_t)((at[axis] >> 3) - corner[axis]);
            code |=
                (uint32_t)(at[axis] & 7) << 3 * axis | (offset > BLOCK_MASK ? FAR : offset << (9 + BLOCK_BITS * axis));
        }
        census->cells.items[i] = code;
    }
    uint32_t brick = 0, last = FAR;
    for (size_t i = 0; i < count; i++) {
        uint32_t code = census->cells.items[i];
        if (code & FAR || code / BRICK_NODES != last) {
            int32_t at[3];
            for (int axis = 0; axis < 3; axis++)
                at[axis] = BRICK_SIDE * (corner[axis] + (int32_t)(code >> (9 + BLOCK_BITS * axis) & BLOCK_MASK));
            if (code & FAR)
                cell_at(census, records + i * size, at);
            last = code / BRICK_NODES;
            if ((brick = bricks_find(&census->bricks, at[0] >> 3, at[1] >> 3, at[2] >> 3)) == NO_INDEX) {
                brick = (uint32_t)census->bricks.count;
                if (!bricks_add(ctx, &census->bricks, at[0] >> 3, at[1] >> 3, at[2] >> 3, 0))
                    return false;
            }
        }
        census->cells.items[i] = brick * BRICK_NODES + code % BRICK_NODES;
    }
    return census->bricks.count < NO_INDEX / BRICK_NODES || bricks_link(ctx, &census->bricks);
}

static Occupied find_occupied(const uint32_t *starts) {
    Occupied box = {{7, 7, 7}, {0, 0, 0}};
    for (int row = 0; row < BRICK_NODES; row += BRICK_SIDE)
        for (int n = row; n < row + BRICK_SIDE && starts[row] < starts[row + BRICK_SIDE]; n++)
            for (int axis = 0; axis < 3 && starts[n] < starts[n + 1]; axis++) {
                int8_t at = (int8_t)(n >> 3 * axis & 7);
                box.low[axis] = (int8_t)(at < box.low[axis] ? at : box.low[axis]);
                box.high[axis] = (int8_t)(at > box.high[axis] ? at : box.high[axis]);
            }
    return box;
}

static bool add_margins(Context *ctx, Census *census) {
    PARALLEL_FOR_MANY(ctx, 8, census->peopled)
    for (size_t b = 0; b < census->peopled; b++)
        census->occupied.items[b] = find_occupied(census->starts.items + b * BRICK_NODES);
    for (size_t b = 0; b < census->peopled; b++) {
        Occupied box = census->occupied.items[b];
        Brick brick = census->bricks.items[b];
        for (int z = -(box.low[2] == 0); z <= (box.high[2] == 7); z++)
            for (int y = -(box.low[1] == 0); y <= (box.high[1] == 7); y++)
                for (int x = -(box.low[0] == 0); x <= (box.high[0] == 7); x++)
                    if (!bricks_add(ctx, &census->bricks, brick.at[0] + x, brick.at[1] + y, brick.at[2] + z, 0))
                        return false;
    }
    return bricks_link(ctx, &census->bricks);
}

bool census_take(Context *ctx, Census *census, const void *records, size_t size, size_t count) {
    census->bricks.count = 0;
    if (!bricks_rehash(ctx, &census->bricks) || !ARRAY_RESERVE(ctx, &census->cells, count) ||
        !ARRAY_RESERVE(ctx, &census->order, count) || !find_cells(ctx, census, records, size, count))
        return false;
    size_t cells = (census->peopled = census->bricks.count) * BRICK_NODES;
    if (!ARRAY_RESERVE(ctx, &census->starts, cells + 2) || !ARRAY_RESERVE(ctx, &census->occupied, census->peopled))
        return false;
    uint32_t *starts = memset(census->starts.items, 0, (cells + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[census->cells.items[i] + 2]++;
    for (size_t c = 2; c < cells + 2; c++)
        starts[c] += starts[c - 1];
    for (uint32_t i = 0; i < count; i++)
        census->order.items[starts[census->cells.items[i] + 1]++] = i;
    return add_margins(ctx, census);
}

void census_free(Census *census) {
    bricks_free(&census->bricks);
    ARRAY_FREE(&census->occupied);
    ARRAY_FREE(&census->starts);
    ARRAY_FREE(&census->order);
    ARRAY_FREE(&census->cells);
}
