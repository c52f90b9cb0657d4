// Keeping a BCRE bed on the device, lending its stacks to the host, and launching the kernels of bcre_flow.cl.
#include "compute/device.h"
#include "compute/sort.h"
#include "solvers/granular/bcre.h"

DECLARE_SOURCE(bcre_flow_cl);

typedef struct BcreDevice {
    Stock stock;
    Buffer *stacks, *around, *lids, *outflows, *calls;
    uint32_t count; // of the stacks that it has
    Indices borrowed;
    ARRAY(bool) is_borrowed; // of each stack that has been seen
    Picks picks;
} BcreDevice;

#define BED(bcre, d)                                                                                                   \
    BY((bcre)->law), BY((bcre)->per_height), BY((d)->count), ON((d)->stacks), ON((d)->around), ON((d)->lids),          \
        ON((d)->outflows), ON((d)->calls)

bool bcre_device_open(Context *ctx, Bcre *bcre) {
    BcreDevice *d = bcre->device = NEW(ctx, BcreDevice, 1);
    if (!d)
        return false;
    d->stock.ctx = ctx;
    d->stacks = buffer_new(&d->stock, 0, sizeof(Stack)), d->around = buffer_new(&d->stock, 0, sizeof(Around));
    d->lids = buffer_new(&d->stock, 0, sizeof(float)), d->outflows = buffer_new(&d->stock, 0, sizeof(Outflow));
    d->calls = buffer_new(&d->stock, 0, sizeof(uint32_t));
    return context_running(ctx);
}

void bcre_device_close(Bcre *bcre) {
    BcreDevice *d = bcre->device;
    if (d)
        stock_free(&d->stock), picks_free(&d->picks), free(d->borrowed.items), free(d->is_borrowed.items);
    free(d);
}

// Stacks that the host has made count as borrowed.
static bool note_new_stacks(Context *ctx, const Bcre *bcre) {
    BcreDevice *d = bcre->device;
    for (uint32_t s = (uint32_t)d->is_borrowed.count; s < bcre->store->bed.stacks.count; s++)
        if (!ARRAY_PUSH(ctx, &d->is_borrowed, true) || !ARRAY_PUSH(ctx, &d->borrowed, s))
            return false;
    return true;
}

// Marks those that are listed, and picks the ones that were not yet.
static bool pick_listed(Context *ctx, const Bcre *bcre) {
    BcreDevice *d = bcre->device;
    d->picks.indices.count = 0;
    for (const uint32_t *s = bcre->listed.items; s < bcre->listed.items + bcre->listed.count; s++)
        if (*s != NO_INDEX && !d->is_borrowed.items[*s]) {
            d->is_borrowed.items[*s] = true;
            if (!ARRAY_PUSH(ctx, &d->borrowed, *s) || !ARRAY_PUSH(ctx, &d->picks.indices, *s))
                return false;
        }
    picks_renew(&d->stock, &d->picks);
    return true;
}

bool bcre_device_borrow(Context *ctx, Bcre *bcre) {
    BcreDevice *d = bcre->device;
    buffer_follow(d->stacks, bcre->store->bed.stacks.items, d->count);
    if (note_new_stacks(ctx, bcre) && pick_listed(ctx, bcre))
        picks_fetch(&d->picks, BUFFERS(d->stacks));
    return context_running(ctx);
}

const Indices *bcre_device_borrowed(Context *ctx, Bcre *bcre) {
    note_new_stacks(ctx, bcre);
    sort_indices(&bcre->device->borrowed);
    return &bcre->device->borrowed;
}

// New columns change what lies round their neighbours.
static void send_new_columns(Context *ctx, const Bcre *bcre) {
    BcreDevice *d = bcre->device;
    const SandBed *bed = &bcre->store->bed;
    Indices *changed = &d->picks.indices;
    changed->count = 0;
    for (uint32_t s = d->count; s < bed->stacks.count && ARRAY_PUSH(ctx, changed, s); s++)
        for (int k = 0; k < BEARINGS && isinf(bed->stacks.items[s].ceiling); k++)
            EACH_STACK (bed, other, bcre->index.around.items[s].columns[k])
                (void)(other >= d->count || ARRAY_PUSH(ctx, changed, other));
    picks_renew(&d->stock, &d->picks);
    picks_send(&d->picks, BUFFERS(d->around, d->lids));
    d->count = (uint32_t)bed->stacks.count;
}

static void send_borrowed(Context *ctx, const Bcre *bcre) {
    BcreDevice *d = bcre->device;
    d->picks.indices.count = 0;
    for (size_t k = 0; k < d->borrowed.count; k++)
        (void)ARRAY_PUSH(ctx, &d->picks.indices, d->borrowed.items[k]);
    picks_renew(&d->stock, &d->picks);
    picks_send(&d->picks, BUFFERS(d->stacks));
}

static bool give_back(Context *ctx, const Bcre *bcre) {
    BcreDevice *d = bcre->device;
    size_t count = bcre->store->bed.stacks.count;
    if (!note_new_stacks(ctx, bcre))
        return false;
    buffer_follow(d->stacks, bcre->store->bed.stacks.items, count);
    buffer_follow(d->around, bcre->index.around.items, count), buffer_follow(d->lids, bcre->lids.items, count);
    buffer_follow(d->outflows, bcre->outflows.items, count), buffer_fit(d->calls, count + 1);
    send_new_columns(ctx, bcre), send_borrowed(ctx, bcre);
    if (obstacles_part_count(bcre->obstacles) > 1)
        buffer_write(d->lids, 0, count, bcre->lids.items);
    while (d->borrowed.count)
        d->is_borrowed.items[d->borrowed.items[--d->borrowed.count]] = false;
    return context_running(ctx);
}

bool bcre_device_flow(Context *ctx, Bcre *bcre, float seconds) {
    BcreDevice *d = bcre->device;
    if (!give_back(ctx, bcre))
        return false;
    uint32_t calls = 0;
    LAUNCH(ctx, bcre_flow_cl, "find_outflows", range_of_line(d->count), BED(bcre, d), BY(seconds));
    LAUNCH(ctx, bcre_flow_cl, "gather_inflows", range_of_line(d->count), BED(bcre, d));
    buffer_read(d->calls, 0, 1, &calls);
    if (!ARRAY_RESERVE(ctx, &bcre->listed, calls + 1))
        return false;
    buffer_read(d->calls, 1, bcre->listed.count = calls, bcre->listed.items);
    sort_indices(&bcre->listed);
    if (context_running(ctx) && pick_listed(ctx, bcre))
        picks_fetch(&d->picks, BUFFERS(d->stacks, d->outflows));
    return context_running(ctx);
}

bool bcre_device_fetch_all(Context *ctx, Bcre *bcre) {
    BcreDevice *d = bcre->device;
    if (d->count)
        send_borrowed(ctx, bcre), buffer_read(d->stacks, 0, d->count, bcre->store->bed.stacks.items);
    return context_running(ctx);
}
