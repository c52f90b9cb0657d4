// Launching the kernel of tons.cl, and putting its records in the order of the batches.
#include "compute/parallel.h"
#include "geometry/ray_tree.h"
#include "solvers/tons/emit.h"

DECLARE_SOURCE(tons_cl);
enum { BATCHES_AT_ONCE = 256, TONS_AT_ONCE = BATCHES_AT_ONCE * BATCH_SIZE };

typedef struct TonDevice {
    Stock stock;
    TreeBuffers tree;
    Buffer *grids, *tiles, *depths, *table, *reflectance, *absorption, *noise;
    Buffer *launches, *keys, *records, *pages, *used;
    TonLaunch *own_launches;
    uint64_t *own_keys;
    TonRecord *own_records;
    ARRAY(VisitPage) own_pages;
} TonDevice;

static void send_scene(const TonScene *scene, TonDevice *d) {
    const Surfels *surfels = scene->surfels;
    Stock *stock = &d->stock;
    d->tree = ray_tree_send(stock, rays_scene(scene->rays));
    d->grids = BUFFER_TWIN(stock, surfels->grids, rays_scene(scene->rays)->instances.count);
    d->tiles = BUFFER_TWIN(stock, surfels->tiles.items, surfels->tiles.count);
    d->depths = BUFFER_TWIN(stock, surfels->depths.items, surfels->list.count);
    d->table = BUFFER_TWIN(stock, surfels->table, surfels->table_mask + 1);
    d->reflectance = BUFFER_TWIN(stock, scene->reflectance, surfels->list.count);
    d->absorption = BUFFER_TWIN(stock, scene->absorption, scene->absorption ? surfels->list.count : 0);
    d->noise = BUFFER_TWIN(stock, scene->relief->table, (size_t)GRAIN_PERIOD * GRAIN_PERIOD * GRAIN_PERIOD);
    d->launches = buffer_new(stock, TONS_AT_ONCE, sizeof(TonLaunch)),
    d->keys = buffer_new(stock, TONS_AT_ONCE, sizeof(uint64_t));
    d->records = buffer_new(stock, TONS_AT_ONCE, sizeof(TonRecord));
    d->pages = buffer_new(stock, 0, sizeof(VisitPage)), d->used = buffer_new(stock, 1, sizeof(uint32_t));
}

// When the pages run out, the same tons are traced again with enough.
static bool trace(Context *ctx, const TonScene *scene, const Emitter *emitter, uint32_t count, TonDevice *d) {
    const uint64_t mask = scene->surfels->table_mask;
    const int32_t absorbs = scene->absorption != NULL, kind = emitter->kind;
    buffer_write(d->launches, 0, count, d->own_launches), buffer_write(d->keys, 0, count, d->own_keys);
    uint32_t used = 4 * count;
    for (uint32_t room = 0; room < used && ARRAY_RESERVE(ctx, &d->own_pages, (size_t)used + used / 4);) {
        buffer_fit(d->pages, room = (uint32_t)d->own_pages.capacity);
        buffer_clear(d->used);
        LAUNCH(ctx, tons_cl, "trace", ((Range){{count, 1, 1}, {64, 1, 1}}), ON_TREE(d->tree), ON(d->grids),
               ON(d->tiles), ON(d->depths), ON(d->table), BY(mask), ON(d->reflectance), ON(d->absorption), BY(absorbs),
               ON(d->noise), BY(scene->bounds), BY(scene->step), BY(scene->spacing), BY(scene->meander), BY(kind),
               BY(emitter->motion), ON(d->launches), ON(d->keys), BY(count), ON(d->records), ON(d->pages), BY(room),
               ON(d->used));
        buffer_read(d->used, 0, 1, &used);
    }
    buffer_read(d->records, 0, count, d->own_records), buffer_read(d->pages, 0, used, d->own_pages.items);
    return context_running(ctx);
}

static void fill_batch(Context *ctx, const TonDevice *d, size_t first, TonBatch *batch) {
    for (size_t k = first; k < first + BATCH_SIZE; k++) {
        const TonRecord *record = &d->own_records[k];
        if (!(d->own_launches[k].weight > 0) || !ARRAY_PUSH(ctx, &batch->tons, record->ton))
            continue;
        batch->segments += record->segments, batch->flow_steps += record->flow_steps;
        for (uint32_t v = 0, page = record->page; v < record->ton.visits; v++) {
            page = v && v % PAGE_VISITS == 0 ? d->own_pages.items[page].next : page;
            (void)ARRAY_PUSH(ctx, &batch->visits, d->own_pages.items[page].visits[v % PAGE_VISITS]);
        }
    }
}

bool tons_trace_on_device(Context *ctx, const TonScene *scene, const Emitter *emitter, float scale, size_t first,
                          size_t end, TonBatch *batches) {
    if (first == end)
        return true;
    Pool pool = {ctx};
    TonDevice d = {{ctx},
                   .own_launches = POOL_NEW(&pool, TonLaunch, TONS_AT_ONCE),
                   POOL_NEW(&pool, uint64_t, TONS_AT_ONCE),
                   POOL_NEW(&pool, TonRecord, TONS_AT_ONCE)};
    send_scene(scene, &d);
    for (size_t count; first < end && context_running(ctx); first += count) {
        count = end - first < BATCHES_AT_ONCE ? end - first : BATCHES_AT_ONCE;
        PARALLEL_FOR(ctx, 4096)
        for (size_t k = 0; k < count * BATCH_SIZE; k++)
            d.own_launches[k] = emitter_turn(emitter, scene->bounds, scale, first * BATCH_SIZE + k, &d.own_keys[k]);
        if (!trace(ctx, scene, emitter, (uint32_t)(count * BATCH_SIZE), &d))
            break;
        PARALLEL_FOR(ctx, 1)
        for (size_t b = 0; b < count; b++)
            fill_batch(ctx, &d, b * BATCH_SIZE, &batches[first + b]);
    }
    stock_free(&d.stock), pool_free(&pool), ARRAY_FREE(&d.own_pages);
    return context_running(ctx);
}
