// The record of where grains have touched walls.
#include "compute/records.h"
#include "compute/sort.h"
#include "geometry/bricks.h"
#include "materials/water.h"
#include "solvers/granular/granular.h"

static uint64_t cell_key(Vec3 position, float cell) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = key << 21 | ((uint64_t)cell_of(component(position, axis) / cell) & 0x1fffff);
    return key;
}

static Graze *find_graze(const Grazes *grazes, size_t count, uint64_t key, float cell) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cell_key(grazes->items[middle].position, cell) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && cell_key(grazes->items[low].position, cell) == key ? grazes->items + low : NULL;
}

// Puts them in order, with one to a cell.
static bool merge_grazes(Context *ctx, Grazes *grazes, float cell) {
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, grazes->count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, grazes->count);
    Graze *old = POOL_NEW(&pool, Graze, grazes->count);
    for (size_t i = 0; !pool.failed && i < grazes->count; i++)
        old[i] = grazes->items[i], keys[i] = cell_key(old[i].position, cell);
    bool ok = !pool.failed && sort_order(ctx, keys, grazes->count, order);
    size_t kept = 0;
    for (size_t i = 0; ok && i < grazes->count; i++)
        if (i && keys[order[i]] == keys[order[i - 1]])
            grazes->items[kept - 1].count += old[order[i]].count;
        else
            grazes->items[kept++] = old[order[i]];
    grazes->count = ok ? kept : grazes->count;
    pool_free(&pool);
    return ok;
}

// A grain that slides along a wall.
typedef struct Slider {
    int64_t id;
    Vec3 position;
} Slider;

bool granular_note_grazes(Context *ctx, Granular *store, float diameter) {
    const Granule *grain = store->grains.items, *end = grain + store->grains.count;
    float cell = GRAZE_CELL * diameter;
    size_t known = store->grazes.count;
    ARRAY(Slider) sliders = {0};
    bool ok = true;
    for (size_t t = 0; ok && t < store->touches.count; t++) {
        const Touch *touch = store->touches.items + t;
        while (grain < end && grain->id < touch->first)
            grain++;
        // Grains that lie still have been counted as they came.
        ok = touch->second >= 0 || grain == end || grain->id != touch->first ||
             dot3(grain->velocity, grain->velocity) < 0.1f * (float)GRAVITY * diameter ||
             ARRAY_PUSH(ctx, &sliders, (Slider){grain->id, grain->position});
    }
    ok = ok && (!store->touch_share.is_divided || records_merge(ctx, true, WORK_JOINS, RECORDS(&sliders)));
    for (const Slider *slider = sliders.items; ok && slider < sliders.items + sliders.count; slider++) {
        Graze *graze = find_graze(&store->grazes, known, cell_key(slider->position, cell), cell);
        if (graze)
            graze->count++;
        else
            ok = ARRAY_PUSH(ctx, &store->grazes, (Graze){slider->position, 1});
    }
    ARRAY_FREE(&sliders);
    return ok && (store->grazes.count == known || merge_grazes(ctx, &store->grazes, cell));
}
