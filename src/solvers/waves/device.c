// Keeping a lake on the device, and launching the kernels of shallow.cl.
#include "compute/device.h"
#include "solvers/waves/shallow.h"

DECLARE_SOURCE(shallow_cl);

typedef struct WaveDevice {
    Stock stock;
    Buffer *store, *depth, *base, *u, *v, *sills[2], *flows[2], *allowed, *rise, *pull, *aim[2], *scratch;
    Buffer *voids, *lost, *most;
    Picks watched, halos, splashed; // their cells count from the first that is seen
    size_t lasting;                 // so many of those are not the hulls'
    bool *is_watched;
} WaveDevice;

#define GIVEN(d) BUFFERS((d)->store, (d)->depth, (d)->base, (d)->pull, (d)->aim[0], (d)->aim[1])
#define TAKEN(d) BUFFERS((d)->store, (d)->depth, (d)->u, (d)->v, (d)->flows[0], (d)->flows[1])

// Numbers the cells from `first` on as the device does, and drops those that it lacks. With `is_listed`, which it keeps
// up, it also drops those that were listed before.
static void renumber(const Waves *w, Indices *cells, size_t first, bool *is_listed) {
    const uint32_t start = (uint32_t)first_cell(w, w->seen), count = (uint32_t)end_cell(w, w->seen) - start;
    size_t kept = first;
    for (size_t i = first; i < cells->count; i++) {
        uint32_t cell = cells->items[i] - start;
        if (cell >= count || (is_listed && is_listed[cell]))
            continue;
        cells->items[kept++] = cell;
        if (is_listed)
            is_listed[cell] = true;
    }
    cells->count = kept;
}

// The rows that are seen, and that lie within so many of the strip's halos.
static bool list_ends(Context *ctx, const Waves *w, int within, Indices *cells) {
    const Strip inner = {w->stepped.first > 0 ? w->stepped.first + within : 0,
                         w->stepped.end < w->lake->rows ? w->stepped.end - within : w->stepped.end};
    for (size_t c = first_cell(w, w->seen); c < end_cell(w, w->seen); c++)
        (void)(is_in_rows(w, inner, c) || ARRAY_PUSH(ctx, cells, (uint32_t)c));
    return context_running(ctx);
}

static bool watch_lasting(Context *ctx, const Waves *w, Indices *cells) {
    for (size_t c = first_cell(w, w->seen); w->sponge && c < end_cell(w, w->seen); c++)
        (void)(w->sponge[c] == 0 || ARRAY_PUSH(ctx, cells, (uint32_t)c));
    bool ok = waves_list_springs(ctx, w, cells) && waves_list_brinks(ctx, w, cells) &&
              list_ends(ctx, w, STRIP_HALO + 1, cells);
    renumber(w, cells, 0, w->device->is_watched);
    return ok;
}

#define TWIN(array) BUFFER_TWIN(stock, (array) + first_cell(w, w->seen), n)

bool waves_device_open(Context *ctx, Waves *w) {
    WaveDevice *d = w->device = NEW(ctx, WaveDevice, 1);
    if (!d)
        return false;
    Stock *stock = &d->stock;
    const Lake *lake = w->lake;
    size_t n = end_cell(w, w->seen) - first_cell(w, w->seen);
    stock->ctx = ctx;
    if (!(d->is_watched = POOL_NEW(&w->pool, bool, n)))
        return false;
    d->store = TWIN(lake->depth), d->depth = TWIN(w->depth), d->base = TWIN(w->base), d->voids = TWIN(lake->voids);
    d->u = TWIN(lake->velocity[0]), d->v = TWIN(lake->velocity[1]), d->rise = TWIN(w->rise), d->pull = TWIN(w->pull);
    for (int axis = 0; axis < 2; axis++)
        d->sills[axis] = TWIN(lake->sills[axis]), d->flows[axis] = TWIN(w->flows[axis]),
        d->aim[axis] = TWIN(w->aim[axis]);
    d->allowed = buffer_new(stock, n, sizeof(float)),
    d->scratch = buffer_new(stock, SHALLOW_SCRATCH * n, sizeof(float));
    d->lost = buffer_new(stock, n, sizeof(double)), d->most = buffer_new(stock, 2, sizeof(float));
    for (size_t row = 1; row + 1 < (size_t)lake->rows; row++) // the water is not followed, so the host looks everywhere
        w->reaches[row].first = row * w->columns + 1, w->reaches[row].end = (row + 1) * w->columns - 1;
    bool ok = watch_lasting(ctx, w, &d->watched.indices) && list_ends(ctx, w, 0, &d->halos.indices);
    renumber(w, &d->halos.indices, 0, NULL);
    if (w->strip)
        picks_renew(stock, &d->halos);
    d->lasting = d->watched.indices.count;
    return ok;
}

void waves_device_close(Waves *w) {
    if (w->device)
        stock_free(&w->device->stock), picks_free(&w->device->watched), picks_free(&w->device->halos),
            picks_free(&w->device->splashed);
    free(w->device);
}

static bool watch_hulls(Context *ctx, Waves *w) {
    Picks *watched = &w->device->watched;
    while (watched->indices.count > w->device->lasting)
        w->device->is_watched[watched->indices.items[--watched->indices.count]] = false;
    waves_list_hulls(ctx, w, &watched->indices);
    renumber(w, &watched->indices, w->device->lasting, w->device->is_watched);
    picks_renew(&w->device->stock, watched);
    return context_running(ctx);
}

#define WATER(d) BUFFERS((d)->store, (d)->depth, (d)->base, (d)->u, (d)->v)

bool waves_device_send(Context *ctx, Waves *w, bool is_first) {
    WaveDevice *d = w->device;
    Picks *splashed = &d->splashed;
    if (!is_first && !w->strip && !w->setup.sediment.thickness && splashed->indices.count < w->cells / 4) {
        picks_renew(&d->stock, splashed), picks_send(splashed, WATER(d));
        splashed->indices.count = 0;
        return context_running(ctx);
    }
    splashed->indices.count = 0;
    picks_send(&d->watched, BUFFERS(d->pull, d->aim[0], d->aim[1]));
    buffers_send(WATER(d));
    return watch_hulls(ctx, w);
}

void waves_device_note_splash(Context *ctx, Waves *w, size_t cell) {
    if (w->device)
        (void)ARRAY_PUSH(ctx, &w->device->splashed.indices, (uint32_t)cell);
}

bool waves_device_watch(Context *ctx, Waves *w) {
    WaveDevice *d = w->device;
    picks_send(&d->watched, GIVEN(d));
    if (watch_hulls(ctx, w))
        picks_fetch(&d->watched, TAKEN(d));
    return context_running(ctx);
}

#define PLANES(d)                                                                                                      \
    BY(rules), ON((d)->store), ON((d)->depth), ON((d)->base), ON((d)->u), ON((d)->v), ON((d)->sills[0]),               \
        ON((d)->sills[1]), ON((d)->flows[0]), ON((d)->flows[1]), ON((d)->allowed), ON((d)->rise), ON((d)->pull),       \
        ON((d)->aim[0]), ON((d)->aim[1]), ON((d)->scratch), BY(dt)

void waves_device_step(Context *ctx, Waves *w, float dt) {
    static const char *const passes[] = {"predict", "solve_faces", "allow", "cut_back"};
    WaveDevice *d = w->device;
    WaveRules rules = waves_grid(w).rules;
    rules.cells = (uint32_t)(end_cell(w, w->seen) - first_cell(w, w->seen));
    const int32_t own[2] = {w->stepped.first - w->seen.first, w->stepped.end - w->seen.first};
    const Range range = range_of_plane(w->columns, (size_t)(w->seen.end - w->seen.first));
    const double rain = w->setup.rain * dt;
    float most[2] = {0, 0};
    picks_send(&d->watched, GIVEN(d));
    buffer_clear(d->most);
    for (size_t k = 0; k < COUNT_OF(passes); k++)
        LAUNCH(ctx, shallow_cl, passes[k], range, PLANES(d));
    LAUNCH(ctx, shallow_cl, "move", range, PLANES(d), BY(rain), ON(d->voids), ON(d->lost), ON(d->most), BY(own));
    picks_fetch(&d->watched, TAKEN(d));
    buffer_read(d->most, 0, 2, most);
    for (int row = 1; row + 1 < w->lake->rows; row++)
        w->reaches[row].fastest = most[0], w->reaches[row].flowing = most[1];
}

void waves_device_send_halos(Waves *w) {
    picks_send(&w->device->halos, BUFFERS(w->device->u, w->device->v));
}

void waves_device_fetch(Waves *w) {
    WaveDevice *d = w->device;
    picks_send(&d->watched, GIVEN(d));
    FETCH(d->store, d->depth, d->u, d->v, d->rise);
}

void waves_device_count_losses(Waves *w) {
    const size_t first = first_cell(w, w->stepped), count = end_cell(w, w->stepped) - first;
    double *lost = NEW(w->device->stock.ctx, double, count);
    buffer_read(w->device->lost, first - first_cell(w, w->seen), count, lost);
    buffer_clear(w->device->lost);
    for (size_t c = 0; lost && c < count; c++)
        w->reaches[(first + c) / w->columns].lost += lost[c];
    free(lost);
}
