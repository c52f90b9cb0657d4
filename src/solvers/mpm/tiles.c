// Finding each point's tile, and making tiles as matter reaches them.
#include <string.h>

#include "compute/sort.h"
#include "solvers/mpm/slabs.h"

enum { SPARE_TILES = 2048 };

// The slot of a tile, or the empty one where it belongs.
static uint32_t *slot_of(const Mpm *mpm, uint64_t key) {
    size_t mask = mpm->table.count - 1, at = random_key(key, 0) & mask;
    while (mpm->table.items[at] != NO_INDEX && mpm->tiles.items[mpm->table.items[at]].key != key)
        at = (at + 1) & mask;
    return &mpm->table.items[at];
}

static bool fill_table(Context *ctx, Mpm *mpm) {
    size_t size = 64;
    while (size < 4 * mpm->tiles.count)
        size *= 2;
    if (!ARRAY_RESERVE(ctx, &mpm->table, size))
        return false;
    mpm->table.count = size;
    memset(mpm->table.items, 0xff, size * sizeof *mpm->table.items);
    for (uint32_t t = 0; t < mpm->tiles.count; t++)
        *slot_of(mpm, mpm->tiles.items[t].key) = t;
    return true;
}

uint32_t tiles_find(Context *ctx, Mpm *mpm, Vec3 point) {
    int32_t corner[3];
    if (!tile_corner(mpm->per_metre, point, corner)) {
        context_record(ctx, STATUS_FAILED,
                       "mpm: matter is at %g, %g, %g after %.4g s, over a million cells out; raise --spacing", point.x,
                       point.y, point.z, mpm->time);
        return NO_INDEX;
    }
    uint64_t key = tile_key(corner);
    uint32_t *slot = slot_of(mpm, key);
    if (*slot != NO_INDEX)
        return *slot;
    if (!ARRAY_PUSH(ctx, &mpm->tiles, (Tile){key, {corner[0], corner[1], corner[2]}}))
        return NO_INDEX;
    uint32_t index = *slot = (uint32_t)mpm->tiles.count - 1;
    return 2 * mpm->tiles.count < mpm->table.count || fill_table(ctx, mpm) ? index : NO_INDEX;
}

bool tiles_clear(Context *ctx, Mpm *mpm) {
    mpm->tiles.count = 0;
    return fill_table(ctx, mpm);
}

static bool find_home(Context *ctx, Mpm *mpm, uint32_t point) {
    uint32_t home = mpm->homes.items[point] = tiles_find(ctx, mpm, mpm->points[point].position);
    if (home == NO_INDEX)
        return false;
    mpm->sights.items[point] = UNSEEN;
    mpm->tiles.items[home].count++;
    return true;
}

Tile *tiles_at(const Mpm *mpm, const int32_t corner[3]) {
    uint32_t index = *slot_of(mpm, tile_key(corner));
    return index != NO_INDEX && mpm->tiles.items[index].count ? &mpm->tiles.items[index] : NULL;
}

static void link_neighbours(Mpm *mpm, Tile *tile) {
    for (int n = 0; n < STENCIL; n++) {
        const int32_t corner[3] = {tile->corner[0] + TILE_CELLS * (n % 3 - 1),
                                   tile->corner[1] + TILE_CELLS * (n / 3 % 3 - 1),
                                   tile->corner[2] + TILE_CELLS * (n / 9 - 1)};
        const Tile *other = tiles_at(mpm, corner);
        tile->neighbours[n] = other ? (uint32_t)(other - mpm->tiles.items) : NO_INDEX;
    }
}

// In the order of their keys, which does not depend on when they were made.
static bool list_active(Context *ctx, Mpm *mpm) {
    size_t count = 0, still_active = 0;
    for (Tile *tile = mpm->tiles.items; tile < mpm->tiles.items + mpm->tiles.count; tile++) {
        count += tile->count > 0;
        if (!tile->count && tile->given)
            free(tile->given), tile->given = NULL, tile->room = 0, tile->is_primed = false;
    }
    for (size_t a = 0; a < mpm->active.count; a++)
        still_active += mpm->tiles.items[mpm->active.items[a]].count > 0;
    if (count == still_active && count == mpm->active.count)
        return true;
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *found = POOL_NEW(&pool, uint32_t, count);
    for (uint32_t t = 0, a = 0; !pool.failed && t < mpm->tiles.count; t++)
        if (mpm->tiles.items[t].count)
            keys[a] = mpm->tiles.items[t].key, found[a++] = t;
    bool ok =
        !pool.failed && ARRAY_RESERVE(ctx, &mpm->active, count) && sort_order(ctx, keys, count, mpm->active.items);
    mpm->active.count = ok ? count : 0;
    for (size_t a = 0; a < mpm->active.count; a++) {
        mpm->active.items[a] = found[mpm->active.items[a]];
        link_neighbours(mpm, &mpm->tiles.items[mpm->active.items[a]]);
    }
    pool_free(&pool);
    return ok;
}

// Within a tile, points keep the caller's order; in a slab, that which they have among all ranks'.
bool tiles_order_points(Context *ctx, Mpm *mpm) {
    if (!list_active(ctx, mpm))
        return false;
    uint32_t end = 0;
    for (size_t a = 0; a < mpm->active.count; a++) {
        Tile *tile = &mpm->tiles.items[mpm->active.items[a]];
        tile->first = end += tile->count;
    }
    const uint32_t *homes = mpm->homes.items;
    uint32_t *order = mpm->order.items;
    for (uint32_t point = (uint32_t)mpm->count; point > 0;) { // a run of points with one home at a time
        uint32_t home = homes[point - 1];
        if (home == NO_INDEX) {
            point--;
            continue;
        }
        uint32_t first = mpm->tiles.items[home].first;
        while (point > 0 && homes[point - 1] == home)
            order[--first] = --point;
        mpm->tiles.items[home].first = first;
    }
    if (mpm->slab) {
        FOR_TILES(ctx, mpm, a)
        sort_by_keys(mpm->order.items + active_tile(mpm, a)->first, active_tile(mpm, a)->count, mpm->slab->places.items,
                     sizeof(uint32_t));
    }
    return true;
}

// Tiles that matter has left are kept for their walls, until there are many.
bool tiles_start(Context *ctx, Mpm *mpm) {
    size_t kept = 0;
    bool crowded = mpm->tiles.count > 2 * mpm->active.count + SPARE_TILES;
    for (size_t t = 0; t < mpm->tiles.count; t++) {
        Tile *tile = &mpm->tiles.items[t];
        if (crowded && !tile->count) {
            mpm_walls_free(tile->walls);
            continue;
        }
        tile->count = 0, tile->left = tile->is_primed = tile->knows_pins = false;
        mpm->tiles.items[kept++] = *tile;
    }
    mpm->tiles.count = kept, mpm->active.count = 0;
    bool ok = fill_table(ctx, mpm) && ARRAY_RESERVE(ctx, &mpm->order, mpm->count) &&
              ARRAY_RESERVE(ctx, &mpm->homes, mpm->count) && ARRAY_RESERVE(ctx, &mpm->sights, mpm->count);
    for (uint32_t point = 0; ok && point < mpm->count; point++)
        ok = find_home(ctx, mpm, point);
    return ok && tiles_order_points(ctx, mpm);
}

static void join_primed(const Mpm *mpm, uint32_t point) {
    Tile *tile = &mpm->tiles.items[mpm->homes.items[point]];
    if (!tile->is_primed)
        return;
    if (tile->walls)
        mpm_walls_look_from(mpm, tile, point);
    PICK_KERNEL(mpm_scatter_one, mpm->isa)(mpm, tile, point);
}

bool tiles_admit(Context *ctx, Mpm *mpm, uint32_t point) {
    if (!find_home(ctx, mpm, point))
        return false;
    join_primed(mpm, point);
    return true;
}

bool tiles_sort(Context *ctx, Mpm *mpm) {
    bool any = false;
    for (size_t a = 0; a < mpm->active.count; a++) {
        uint32_t index = mpm->active.items[a];
        size_t end = a + 1 < mpm->active.count ? mpm->tiles.items[mpm->active.items[a + 1]].first : mpm->count;
        if (!mpm->tiles.items[index].left)
            continue;
        any = true, mpm->tiles.items[index].left = false;
        for (size_t rank = mpm->tiles.items[index].first; rank < end; rank++)
            if (mpm->homes.items[mpm->order.items[rank]] == NO_INDEX) {
                mpm->tiles.items[index].count--;
                if (!tiles_admit(ctx, mpm, mpm->order.items[rank]))
                    return false;
            }
    }
    return !any || tiles_order_points(ctx, mpm);
}

void tile_find_pins(const Mpm *mpm, Tile *tile) {
    const Anchorage *anchorage = &mpm->setup.anchorage;
    if (anchorage->holds && !tile->knows_pins) {
        memset(tile->pins, 0, sizeof tile->pins);
        for (int n = 0; n < NODES; n++)
            tile->pins[n / 8] |= (uint8_t)(anchorage->holds(anchorage->map, slot_position(mpm, tile, n)) << n % 8);
    }
    tile->knows_pins = true;
}

static void prepare(Context *ctx, const Mpm *mpm, Tile *tile) {
    tile_find_pins(mpm, tile);
    mpm_walls_survey(ctx, mpm, tile);
    size_t room = (mpm->setup.is_implicit ? PLANES : PLANE_TAKEN + 1) * tile_fields(tile) * NODES;
    if (tile->room == room)
        return;
    free(tile->given);
    tile->given = NEW(ctx, Quad, room);
    tile->taken = tile->given ? tile_plane(tile, PLANE_TAKEN) : NULL, tile->room = (uint32_t)room;
}

bool tiles_lay_out(Context *ctx, Mpm *mpm) {
    size_t unready = 0;
    for (size_t a = 0; a < mpm->active.count; a++) {
        const Tile *tile = active_tile(mpm, a);
        unready += tile->surveyed != mpm->epoch || !tile->knows_pins || !tile->given;
    }
    if (unready) {
        FOR_TILES(ctx, mpm, a)
        prepare(ctx, mpm, active_tile(mpm, a));
    }
    return context_running(ctx);
}

void tiles_free(Mpm *mpm) {
    for (size_t t = 0; t < mpm->tiles.count; t++)
        mpm_walls_free(mpm->tiles.items[t].walls), free(mpm->tiles.items[t].given);
    ARRAY_FREE(&mpm->tiles);
    ARRAY_FREE(&mpm->table);
    ARRAY_FREE(&mpm->active);
    ARRAY_FREE(&mpm->hardness);
    ARRAY_FREE(&mpm->order);
    ARRAY_FREE(&mpm->homes);
    ARRAY_FREE(&mpm->sights);
}
