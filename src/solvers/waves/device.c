// Keeping a lake on the device, and launching the kernels of shallow.cl.
#include "compute/device.h"
#include "solvers/waves/shallow.h"

DECLARE_SOURCE(shallow_cl);

typedef struct WaveDevice {
    Stock stock;
    Buffer *store, *depth, *base, *u, *v, *sills[2], *flows[2], *allowed, *rise, *pull, *aim[2], *scratch;
    Buffer *voids, *lost, *most;
    Picks watched;
    size_t lasting; // so many of those are not the hulls'
} WaveDevice;

#define GIVEN(d) BUFFERS((d)->store, (d)->depth, (d)->base, (d)->pull, (d)->aim[0], (d)->aim[1])
#define TAKEN(d) BUFFERS((d)->store, (d)->depth, (d)->u, (d)->v, (d)->flows[0], (d)->flows[1])

static bool watch_lasting(Context *ctx, const Waves *w, Indices *cells) {
    waves_list_fixtures(ctx, w, cells);
    for (uint32_t c = 0; w->sponge && c < w->cells; c++)
        (void)(w->sponge[c] == 0 || ARRAY_PUSH(ctx, cells, c));
    return context_running(ctx);
}

bool waves_device_open(Context *ctx, Waves *w) {
    WaveDevice *d = w->device = NEW(ctx, WaveDevice, 1);
    if (!d)
        return false;
    Stock *stock = &d->stock;
    const Lake *lake = w->lake;
    size_t n = w->cells;
    stock->ctx = ctx;
    d->store = BUFFER_TWIN(stock, lake->depth, n), d->depth = BUFFER_TWIN(stock, w->depth, n);
    d->base = BUFFER_TWIN(stock, w->base, n), d->voids = BUFFER_TWIN(stock, lake->voids, n);
    d->u = BUFFER_TWIN(stock, lake->velocity[0], n), d->v = BUFFER_TWIN(stock, lake->velocity[1], n);
    d->rise = BUFFER_TWIN(stock, w->rise, n), d->pull = BUFFER_TWIN(stock, w->pull, n);
    for (int axis = 0; axis < 2; axis++) {
        d->sills[axis] = BUFFER_TWIN(stock, lake->sills[axis], n);
        d->flows[axis] = BUFFER_TWIN(stock, w->flows[axis], n), d->aim[axis] = BUFFER_TWIN(stock, w->aim[axis], n);
    }
    d->allowed = buffer_new(stock, n, sizeof(float)),
    d->scratch = buffer_new(stock, SHALLOW_SCRATCH * n, sizeof(float));
    d->lost = buffer_new(stock, n, sizeof(double)), d->most = buffer_new(stock, 2, sizeof(float));
    for (size_t row = 1; row + 1 < (size_t)lake->rows; row++) // the water is not followed, so the host looks everywhere
        w->reaches[row].first = row * w->columns + 1, w->reaches[row].end = (row + 1) * w->columns - 1;
    bool ok = watch_lasting(ctx, w, &d->watched.indices);
    d->lasting = d->watched.indices.count;
    return ok;
}

void waves_device_close(Waves *w) {
    if (w->device)
        stock_free(&w->device->stock), picks_free(&w->device->watched);
    free(w->device);
}

static bool watch_hulls(Context *ctx, Waves *w) {
    Picks *watched = &w->device->watched;
    watched->indices.count = w->device->lasting;
    waves_list_hulls(ctx, w, &watched->indices);
    picks_renew(&w->device->stock, watched);
    return context_running(ctx);
}

bool waves_device_send(Context *ctx, Waves *w) {
    WaveDevice *d = w->device;
    picks_send(&d->watched, GIVEN(d));
    SEND(d->store, d->depth, d->base, d->u, d->v);
    return watch_hulls(ctx, w);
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
    const WaveRules rules = waves_grid(w).rules;
    const Range range = range_of_plane(w->columns, (size_t)w->lake->rows);
    const double rain = w->setup.rain * dt;
    float most[2] = {0, 0};
    picks_send(&d->watched, GIVEN(d));
    buffer_clear(d->most);
    for (size_t k = 0; k < COUNT_OF(passes); k++)
        LAUNCH(ctx, shallow_cl, passes[k], range, PLANES(d));
    LAUNCH(ctx, shallow_cl, "move", range, PLANES(d), BY(rain), ON(d->voids), ON(d->lost), ON(d->most));
    picks_fetch(&d->watched, TAKEN(d));
    buffer_read(d->most, 0, 2, most);
    for (int row = 1; row + 1 < w->lake->rows; row++)
        w->reaches[row].fastest = most[0], w->reaches[row].flowing = most[1];
}

void waves_device_fetch(Waves *w) {
    WaveDevice *d = w->device;
    picks_send(&d->watched, GIVEN(d));
    FETCH(d->store, d->depth, d->u, d->v, d->rise);
}

void waves_device_count_losses(Waves *w) {
    double *lost = NEW(w->device->stock.ctx, double, w->cells);
    buffer_read(w->device->lost, 0, w->cells, lost);
    buffer_clear(w->device->lost);
    for (size_t c = 0; lost && c < w->cells; c++)
        w->reaches[0].lost += lost[c];
    free(lost);
}
