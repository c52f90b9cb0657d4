// An order of the points that does not depend on how they came, and dealing them out among ranks.
#include <string.h>

#include "compute/records.h"
#include "geometry/bricks.h"
#include "solvers/mpm/slabs.h"

enum { FEWEST_POINTS = 2048 }; // for each rank

typedef struct TileCount {
    uint64_t key;
    int32_t corner[3];
    uint32_t count, number; // the second in the order in which they were found
} TileCount;
typedef ARRAY(TileCount) Census; // by key

// A point that is too far out counts for the origin. The advance will report it.
static void corner_of(const Mpm *mpm, const MpmPoint *point, int32_t corner[3]) {
    if (!tile_corner(mpm->per_metre, point->position, corner))
        corner[0] = corner[1] = corner[2] = 0;
}

// The number of the point's tile, or NO_INDEX. `last` is a guess.
static uint32_t find_counted(const Mpm *mpm, const Bricks *found, const MpmPoint *point, uint32_t last) {
    int32_t c[3];
    corner_of(mpm, point, c);
    return last < found->count && memcmp(c, found->items[last].at, sizeof c) == 0
               ? last
               : bricks_find(found, c[0], c[1], c[2]);
}

// The same, but it adds a tile that is new. NO_INDEX on failure.
static uint32_t add_counted(Context *ctx, const Mpm *mpm, Bricks *found, const MpmPoint *point, uint32_t last,
                            Census *census) {
    if ((last = find_counted(mpm, found, point, last)) != NO_INDEX)
        return last;
    int32_t c[3];
    corner_of(mpm, point, c);
    last = (uint32_t)census->count;
    return bricks_add(ctx, found, c[0], c[1], c[2], 0) &&
                   ARRAY_PUSH(ctx, census, (TileCount){tile_key(c), {c[0], c[1], c[2]}, 0, last})
               ? last
               : NO_INDEX;
}

// `homes` may be NULL; else it gets the number of each point's tile. A sample finds most tiles, so that threads can
// look up most points.
static bool take_census(Context *ctx, const Mpm *mpm, const MpmPoint *points, size_t count, bool is_divided,
                        uint32_t *homes, Census *census) {
    Bricks found = {0};
    bool ok = true;
    uint32_t last = NO_INDEX;
    census->count = 0;
    for (size_t i = 0; ok && homes && i < count; i += TILE_SAMPLING)
        ok = (last = add_counted(ctx, mpm, &found, &points[i], last, census)) != NO_INDEX;
    PARALLEL_STINTS (ctx, own, 4096, ok ? count : 0)
        for (size_t i = own.first; homes && i < own.end; i++)
            homes[i] = find_counted(mpm, &found, &points[i], i > own.first ? homes[i - 1] : NO_INDEX);
    for (size_t i = 0; ok && i < count; i++) {
        last = homes && homes[i] != NO_INDEX ? homes[i] : add_counted(ctx, mpm, &found, &points[i], last, census);
        if ((ok = last != NO_INDEX))
            census->items[last].count++; // NOLINT(clang-analyzer-core.NullDereference): it has a record for each brick
        if (homes)
            homes[i] = last;
    }
    bricks_free(&found);
    return ok && records_merge(ctx, is_divided, WORK_MIGRANTS, RECORDS(census));
}

void sort_by_keys(uint32_t *items, size_t count, const void *keys, size_t stride) {
#define KEY(item) (*(const uint32_t *)((const uint8_t *)keys + (item)*stride))
    size_t sorted = 1, gap = 1;
    while (sorted < count && KEY(items[sorted - 1]) <= KEY(items[sorted]))
        sorted++;
    while (4 * gap < count)
        gap = 3 * gap + 1;
    for (; sorted < count && gap > 0; gap /= 3) // Shell's sort
        for (size_t i = gap; i < count; i++) {
            uint32_t item = items[i], key = KEY(item);
            size_t at = i;
            for (; at >= gap && KEY(items[at - gap]) > key; at -= gap)
                items[at] = items[at - gap];
            items[at] = item;
        }
#undef KEY
}

// The solver's `order` and `homes` are free between advances.
static bool sort_points(Context *ctx, Mpm *mpm, MpmPoint *points, size_t count) {
    Census census = {0};
    bool ok = ARRAY_RESERVE(ctx, &mpm->homes, count) && ARRAY_RESERVE(ctx, &mpm->order, count) &&
              take_census(ctx, mpm, points, count, false, mpm->homes.items, &census);
    uint32_t *ends = ok ? NEW(ctx, uint32_t, census.count) : NULL, *order = mpm->order.items, start = 0;
    if (ends) {
        for (const TileCount *tile = census.items; tile < census.items + census.count; start += tile++->count)
            ends[tile->number] = start;
        for (uint32_t i = 0; i < count; i++)
            order[ends[mpm->homes.items[i]]++] = i;
        PARALLEL_FOR_MANY(ctx, 16, census.count)
        for (size_t t = 0; t < census.count; t++) {
            const TileCount *tile = &census.items[t];
            sort_by_keys(order + ends[tile->number] - tile->count, tile->count, &points->id, sizeof *points);
        }
        if (mpm->device)
            mpm_device_permute(ctx, mpm, points, order, count);
        else
            records_permute(ctx, points, sizeof *points, order, count);
    }
    free(ends);
    ARRAY_FREE(&census);
    return context_running(ctx);
}

// What each rank gets: the tiles whose measure is at least its bound, and under the next rank's. The measure is the
// corner along an axis, or without one the key.
typedef struct Cuts {
    const Mpm *mpm;
    int axis, ranks;
    int64_t *bounds; // from malloc. The first is unused
    size_t total;    // points
} Cuts;

static int rank_of(const Cuts *cuts, const int32_t corner[3]) {
    int64_t measure = cuts->axis < 0 ? (int64_t)tile_key(corner) : corner[cuts->axis];
    int low = 0;
    for (int high = cuts->ranks; high - low > 1;) {
        int middle = (low + high) / 2;
        *(cuts->bounds[middle] <= measure ? &low : &high) = middle;
    }
    return low;
}

static int point_owner(const void *user, const void *point) {
    const Cuts *cuts = user;
    int32_t corner[3];
    corner_of(cuts->mpm, point, corner);
    return rank_of(cuts, corner);
}

static void cut_runs(const Census *census, Cuts *cuts) {
    size_t before = 0, t = 0;
    cuts->axis = -1;
    for (int rank = 1; rank < cuts->ranks; rank++) {
        while (t < census->count && before * (size_t)cuts->ranks < cuts->total * (size_t)rank)
            before += census->items[t++].count;
        cuts->bounds[rank] = t < census->count ? (int64_t)census->items[t].key : INT64_MAX;
    }
}

// The axis along which the tiles reach farthest, with their lowest corner and the count of their layers.
static int longest_axis(const Census *census, int32_t *lowest, int *layers) {
    int longest = 0;
    *lowest = *layers = 0;
    for (int axis = 0; axis < 3; axis++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (size_t t = 0; t < census->count; t++) {
            int32_t corner = census->items[t].corner[axis];
            low = corner < low ? corner : low, high = corner > high ? corner : high;
        }
        if (high >= low && (high - low) / TILE_CELLS + 1 > *layers)
            longest = axis, *lowest = low, *layers = (high - low) / TILE_CELLS + 1;
    }
    return longest;
}

// Slabs have about as many points as each other, and at least one layer of tiles, which may be empty.
static bool cut_slabs(Context *ctx, const Census *census, Cuts *cuts) {
    const int ranks = cuts->ranks;
    int32_t lowest;
    int layers;
    cuts->axis = longest_axis(census, &lowest, &layers);
    layers = layers > ranks ? layers : ranks;
    size_t *counts = NEW(ctx, size_t, (size_t)layers), before = 0;
    if (!counts)
        return false;
    for (size_t t = 0; t < census->count; t++)
        counts[(census->items[t].corner[cuts->axis] - lowest) / TILE_CELLS] += census->items[t].count;
    for (int rank = 1, layer = 0; rank < ranks; rank++) {
        do
            before += counts[layer++];
        while (layer < layers - (ranks - rank) &&
               (before + counts[layer] / 2) * (size_t)ranks < cuts->total * (size_t)rank);
        cuts->bounds[rank] = lowest + layer * TILE_CELLS;
    }
    free(counts);
    return true;
}

static bool cut(Context *ctx, const Mpm *mpm, const Census *census, Dealing dealing, Cuts *cuts) {
    *cuts = (Cuts){mpm, .ranks = cluster_size(ctx), .bounds = NEW(ctx, int64_t, (size_t)cluster_size(ctx))};
    for (size_t t = 0; t < census->count; t++)
        cuts->total += census->items[t].count;
    if (cuts->bounds && dealing == DEAL_RUNS)
        cut_runs(census, cuts);
    return cuts->bounds && (dealing == DEAL_RUNS || cut_slabs(ctx, census, cuts));
}

// The outer two slabs have no outer end.
static bool open_slab(Context *ctx, Mpm *mpm, const Cuts *cuts) {
    const int me = cluster_rank(ctx);
    MpmSlab *slab = mpm->slab = NEW(ctx, MpmSlab, 1);
    if (!slab)
        return false;
    slab->axis = cuts->axis, slab->total = cuts->total;
    slab->ends[0] = me > 0 ? (int32_t)cuts->bounds[me] : INT32_MIN;
    slab->ends[1] = me + 1 < cuts->ranks ? (int32_t)cuts->bounds[me + 1] - TILE_CELLS : INT32_MAX;
    for (size_t part = 1; part < mpm->held.count; part++)
        slab->has_bodies |= isfinite(obstacles_part(mpm->obstacles, part).mass);
    return true;
}

// The slab's points are those of its tiles, in the order that one rank would have them in among all.
static bool find_places(Context *ctx, MpmSlab *slab, const Census *census, const Cuts *cuts, size_t count) {
    if (!ARRAY_RESERVE(ctx, &slab->places, count))
        return false;
    uint32_t place = 0;
    for (const TileCount *tile = census->items; tile < census->items + census->count; place += tile++->count)
        for (uint32_t k = 0, own = rank_of(cuts, tile->corner) == cluster_rank(ctx) ? tile->count : 0; k < own; k++)
            slab->places.items[slab->places.count++] = place + k;
    return true;
}

bool mpm_arrange(Context *ctx, Mpm *mpm, MpmPoints *points, size_t *count, Dealing dealing) {
    slab_free(mpm);
    if (dealing == DEAL_NONE)
        return sort_points(ctx, mpm, points->items, *count);
    Census census = {0};
    Cuts cuts = {0};
    bool ok =
        take_census(ctx, mpm, points->items, *count, true, NULL, &census) && cut(ctx, mpm, &census, dealing, &cuts) &&
        records_deal(ctx, WORK_MIGRANTS, RECORDS(points), count, point_owner, &cuts) &&
        sort_points(ctx, mpm, points->items, *count) &&
        (dealing == DEAL_RUNS || (open_slab(ctx, mpm, &cuts) && find_places(ctx, mpm->slab, &census, &cuts, *count)));
    if (points->capacity > points->count + points->count / 2)
        records_trim(RECORDS(points));
    free(cuts.bounds);
    ARRAY_FREE(&census);
    return ok;
}

bool slab_copy_own(Context *ctx, Mpm *mpm, const MpmPoint *points, size_t count, MpmPoints *own) {
    slab_free(mpm);
    if (cluster_size(ctx) == 1 || mpm->setup.is_implicit || count < FEWEST_POINTS * (size_t)cluster_size(ctx))
        return true;
    Census census = {0};
    Cuts cuts = {0};
    bool ok = take_census(ctx, mpm, points, count, false, NULL, &census) && cut(ctx, mpm, &census, DEAL_SLABS, &cuts) &&
              open_slab(ctx, mpm, &cuts);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = point_owner(&cuts, &points[i]) != cluster_rank(ctx) ||
             (ARRAY_PUSH(ctx, own, points[i]) && ARRAY_PUSH(ctx, &mpm->slab->places, i));
    free(cuts.bounds);
    ARRAY_FREE(&census);
    return ok;
}
