// Joining runs of voxels into lumps.
#include "solvers/stefan/lumps.h"

#include "compute/parallel.h"

static const float TOUCH = 1.3f; // cells

// Ice never reaches the grid's sides.
static IceRuns find_runs(Context *ctx, const Icework *ice, const float *walls, Stint layers) {
    IceRuns runs = {0};
    size_t layer = voxels_stride(&ice->grid, 2);
    float floor = (ice->floor - ice->grid.origin.z) / ice->grid.spacing;
    for (size_t z = layers.first; z < layers.end; z++)
        for (uint32_t i = (uint32_t)(z * layer), end = (uint32_t)(i + layer); i < end; i++) {
            if (!(ice->level[i] < 0))
                continue;
            IceRun run = {i, i, NO_INDEX, NO_INDEX};
            for (; ice->level[i] < 0; run.end = ++i)
                if (walls[i] < TOUCH || (float)z < floor + TOUCH)
                    run.first_contact = run.first_contact == NO_INDEX ? i : run.first_contact, run.last_contact = i;
            if (!ARRAY_PUSH(ctx, &runs, run))
                return runs;
        }
    return runs;
}

static uint32_t root_of(IceRun *runs, uint32_t r) {
    while (runs[r].lump != r)
        r = runs[r].lump = runs[runs[r].lump].lump;
    return r;
}

// Joins each run to those that lie a stride before it. A root is its lump's first run.
static void join_runs(IceRuns *list, size_t stride) {
    IceRun *runs = list->items;
    for (uint32_t r = 0, behind = 0; r < list->count; r++) {
        while (runs[behind].end + stride <= runs[r].first)
            behind++;
        for (uint32_t other = behind; runs[other].first + stride < runs[r].end; other++) {
            uint32_t a = root_of(runs, other), b = root_of(runs, r);
            runs[a > b ? a : b].lump = a > b ? b : a;
        }
    }
}

static void add_run(const Voxels *grid, const IceRun *run, const Vec2 bearings[BEARINGS], Lump *lump) {
    Vec3 place = voxels_place(grid, run->first);
    float length = (float)(run->end - run->first);
    lump->voxels += run->end - run->first;
    lump->bounds = box_with(box_with(lump->bounds, place), add3(place, vec3(length - 1, 0, 0)));
    lump->sum[0] += (place.x + (length - 1) / 2.0) * length;
    lump->sum[1] += (double)place.y * length, lump->sum[2] += (double)place.z * length;
    for (int k = 0; run->first_contact != NO_INDEX && k < BEARINGS; k++) {
        uint32_t farthest = bearings[k].x > 0 ? run->last_contact : run->first_contact;
        lump->support[k] =
            maxf(lump->support[k], dot2(vec2(place.x + (float)(farthest - run->first), place.y), bearings[k]));
    }
}

static bool measure_lumps(Context *ctx, const Voxels *grid, Lumps *lumps) {
    Lump empty = {.bounds = box_empty()};
    Vec2 bearings[BEARINGS];
    for (int k = 0; k < BEARINGS; k++)
        bearings[k] = lump_bearing(k), empty.support[k] = -INFINITY;
    IceRun *runs = lumps->runs.items;
    for (uint32_t r = 0; r < lumps->runs.count; r++) { // a parent comes first, and so has its lump already
        bool is_root = runs[r].lump == r;
        runs[r].lump = is_root ? (uint32_t)lumps->list.count : runs[runs[r].lump].lump;
        if (is_root && !ARRAY_PUSH(ctx, &lumps->list, empty))
            return false;
        add_run(grid, &runs[r], bearings, &lumps->list.items[runs[r].lump]);
    }
    return true;
}

bool ice_lumps_find(Context *ctx, const Icework *ice, const float *walls, Lumps *lumps) {
    IceRuns parts[MOST_STINTS];
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < MOST_STINTS; k++)
        parts[k] = find_runs(ctx, ice, walls, stint_part((size_t)ice->grid.size[2], k));
    bool ok = context_running(ctx);
    for (IceRuns *part = parts; part < parts + MOST_STINTS; part++) {
        for (size_t r = 0; ok && r < part->count; r++)
            part->items[r].lump = (uint32_t)lumps->runs.count, ok = ARRAY_PUSH(ctx, &lumps->runs, part->items[r]);
        ARRAY_FREE(part);
    }
    for (int axis = 1; ok && axis < 3; axis++)
        join_runs(&lumps->runs, voxels_stride(&ice->grid, axis));
    return ok && measure_lumps(ctx, &ice->grid, lumps);
}

uint32_t *ice_lumps_label(Context *ctx, const Voxels *grid, const Lumps *lumps) {
    uint32_t *labels = NEW(ctx, uint32_t, voxels_count(grid));
    PARALLEL_FOR_MANY(ctx, 256, lumps->runs.count)
    for (size_t r = 0; r < (labels ? lumps->runs.count : 0); r++)
        for (uint32_t i = lumps->runs.items[r].first; i < lumps->runs.items[r].end; i++)
            labels[i] = lumps->runs.items[r].lump + 1;
    return labels;
}

void ice_lumps_free(Lumps *lumps) {
    ARRAY_FREE(&lumps->list);
    ARRAY_FREE(&lumps->runs);
}
