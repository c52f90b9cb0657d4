// Keeping the phase field on the device, and launching the kernels of phase_field.cl.
#include "compute/device.h"
#include "solvers/frost/front_physics.h"
#include "solvers/frost/phase.h"

DECLARE_SOURCE(phase_field_cl);
_Static_assert(PHASE_ROUND % 2 == 0, "a round leaves the arrays where their twins are");

typedef struct PhaseDevice {
    Stock stock;
    Buffer *phase[2], *heat[2], *freezing, *aside, *reached, *heading, *cosine, *sine, *arrival;
    Buffer *tiles, *flows, *findings;
    Indices resting, found;
    Picks edited, arrived; // by the host since the last round: cells of the field, and of the pane
    Picks wanted;
} PhaseDevice;

#define EDITABLE(d) BUFFERS((d)->phase[0], (d)->heat[0], (d)->reached, (d)->heading, (d)->cosine, (d)->sine)
// `now` is the copy that holds the present.
#define PLANES(d, now)                                                                                                 \
    BY(rules), ON((d)->phase[now]), ON((d)->heat[now]), ON((d)->phase[1 - (now)]), ON((d)->heat[1 - (now)]),           \
        ON((d)->freezing), ON((d)->aside), ON((d)->reached), ON((d)->heading), ON((d)->cosine), ON((d)->sine),         \
        ON((d)->arrival), ON((d)->tiles)

bool phase_device_open(Context *ctx, PhaseField *f) {
    PhaseDevice *d = f->device = NEW(ctx, PhaseDevice, 1);
    if (!d)
        return false;
    Stock *stock = &d->stock;
    size_t n = (size_t)f->stride * ((size_t)f->rows * PHASE_TILE + 2), tiles = (size_t)f->columns * (size_t)f->rows;
    stock->ctx = ctx;
    d->phase[0] = BUFFER_TWIN(stock, f->phase, n), d->phase[1] = buffer_new(stock, n, sizeof(float));
    d->heat[0] = BUFFER_TWIN(stock, f->heat, n), d->heat[1] = buffer_new(stock, n, sizeof(float));
    d->freezing = BUFFER_TWIN(stock, f->freezing, n), d->aside = BUFFER_TWIN(stock, f->aside, n);
    d->reached = BUFFER_TWIN(stock, f->reached, n), d->heading = BUFFER_TWIN(stock, f->heading, n);
    d->cosine = BUFFER_TWIN(stock, f->cosine, n), d->sine = BUFFER_TWIN(stock, f->sine, n);
    d->arrival = BUFFER_TWIN(stock, f->pane->arrival, pane_cells(f->pane));
    d->flows = BUFFER_TWIN(stock, f->flow, tiles);
    d->tiles = buffer_new(stock, tiles, sizeof(uint32_t)), d->findings = buffer_new(stock, tiles, sizeof(uint32_t));
    return context_running(ctx) && ARRAY_RESERVE(ctx, &d->found, tiles);
}

void phase_device_close(PhaseField *field) {
    PhaseDevice *d = field->device;
    if (!d)
        return;
    stock_free(&d->stock);
    picks_free(&d->edited), picks_free(&d->arrived), picks_free(&d->wanted);
    ARRAY_FREE(&d->resting), ARRAY_FREE(&d->found);
    free(d);
}

void phase_device_rest(PhaseField *field, uint32_t tile) {
    (void)ARRAY_PUSH(field->device->stock.ctx, &field->device->resting, tile);
}

// The part of a square that is in the pane, as cells of the field or of the pane.
static void list_square(const PhaseField *field, int left, int top, int side, bool of_pane, Indices *cells) {
    const Pane *pane = field->pane;
    for (int y = top < 0 ? 0 : top; y < top + side && y < pane->height; y++)
        for (int x = left < 0 ? 0 : left; x < left + side && x < pane->width; x++)
            (void)ARRAY_PUSH(field->device->stock.ctx, cells,
                             of_pane ? (uint32_t)pane_cell(pane, x, y) : (uint32_t)phase_index(field, x, y));
}

static void send_edits(PhaseDevice *d) {
    picks_renew(&d->stock, &d->edited), picks_renew(&d->stock, &d->arrived);
    picks_send(&d->edited, EDITABLE(d));
    picks_send(&d->arrived, BUFFERS(d->arrival));
    d->edited.indices.count = d->arrived.indices.count = 0;
}

void phase_device_edit(PhaseField *field, int x, int y, int reach, bool is_current) {
    PhaseDevice *d = field->device;
    if (is_current) {
        list_square(field, x - reach, y - reach, 2 * reach + 1, true, &d->arrived.indices);
    } else {
        send_edits(d);
        d->wanted.indices.count = 0;
        list_square(field, x - reach, y - reach, 2 * reach + 1, false, &d->wanted.indices);
        picks_renew(&d->stock, &d->wanted);
        picks_fetch(&d->wanted, EDITABLE(d));
    }
    list_square(field, x - reach, y - reach, 2 * reach + 1, false, &d->edited.indices);
}

static Range load_tiles(PhaseDevice *d, const Indices *tiles) {
    buffer_write(d->tiles, 0, tiles->count, tiles->items);
    return range_of_plane(PHASE_TILE * tiles->count, GROUP / PHASE_TILE);
}

static size_t review_band(Context *ctx, PhaseField *field, Range range) {
    PhaseDevice *d = field->device;
    const PhaseRules rules = phase_grid(field).rules;
    const uint32_t count = (uint32_t)field->band.count;
    buffer_clear(d->findings);
    LAUNCH(ctx, phase_field_cl, "review_tiles", range, PLANES(d, 0), ON(d->findings));
    buffer_read(d->findings, 0, count, d->found.items);
    size_t frozen = 0;
    uint32_t any = 0;
    for (size_t b = 0; b < count && context_running(ctx); b++) {
        field->stirring[field->band.items[b]] = d->found.items[b] & STIRS_ALL;
        frozen += d->found.items[b] / HAS_FROZEN, any |= d->found.items[b];
    }
    for (int32_t colour = 0; any & HAS_STRAYS && colour < 4; colour++)
        LAUNCH(ctx, phase_field_cl, "orient_strays", range_of_line(count), PLANES(d, 0), ON(d->findings), BY(count),
               BY(colour));
    return frozen;
}

size_t phase_device_advance(Context *ctx, PhaseField *field) {
    PhaseDevice *d = field->device;
    PhaseRules rules = phase_grid(field).rules;
    const int32_t width = field->columns * PHASE_TILE, height = field->rows * PHASE_TILE;
    send_edits(d);
    SEND(d->flows);
    Range range = load_tiles(d, &d->resting);
    LAUNCH(ctx, phase_field_cl, "rest_tiles", range, PLANES(d, 0));
    d->resting.count = 0;
    range = load_tiles(d, &field->band);
    for (int s = 0; s < PHASE_ROUND; s++, rules.steps = ++field->steps) {
        LAUNCH(ctx, phase_field_cl, "mirror_border", range_of_line(2 * (size_t)(width + height + 2)), PLANES(d, s % 2),
               BY(width), BY(height));
        LAUNCH(ctx, phase_field_cl, "step_tiles", range, PLANES(d, s % 2), ON(d->flows));
    }
    return review_band(ctx, field, range);
}

void phase_fetch(PhaseField *field) {
    PhaseDevice *d = field->device;
    if (!d)
        return;
    send_edits(d);
    buffers_fetch(EDITABLE(d));
    FETCH(d->freezing, d->aside, d->arrival);
}

// Tiles outside the band are as they were when they were last in it.
void phase_fetch_front(PhaseField *field) {
    PhaseDevice *d = field->device;
    for (int of_pane = 0; d && of_pane < 2; of_pane++) {
        send_edits(d);
        d->wanted.indices.count = 0;
        for (const uint32_t *tile = field->band.items; tile < field->band.items + field->band.count; tile++)
            list_square(field, (int)*tile % field->columns * PHASE_TILE, (int)*tile / field->columns * PHASE_TILE,
                        PHASE_TILE, of_pane, &d->wanted.indices);
        picks_renew(&d->stock, &d->wanted);
        if (of_pane)
            picks_fetch(&d->wanted, BUFFERS(d->arrival));
        else
            picks_fetch(&d->wanted, EDITABLE(d)), picks_fetch(&d->wanted, BUFFERS(d->freezing));
    }
}
