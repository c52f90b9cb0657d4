// Keeping an avalanche on the device, and launching the kernels of depth_flow.cl.
#include <string.h>

#include "geometry/ray_tree.h"
#include "solvers/avalanche/parts.h"

DECLARE_SOURCE(depth_flow_cl);
enum { TILE = 2 * SLICES_ON_DEVICE }; // cells. A parcel crosses about one in a slice

typedef struct DescentDevice {
    Stock stock;
    Buffer *grounds, *cells, *flows, *pushes, *masses, *sums, *touched, *counts; // of nodes
    Buffer *positions, *velocities, *weights;
    Buffer *peak_thickness, *peak_speed, *erodible, *forest, *held, *built; // by cell
    double *left, *caught;                                                  // the twins of `erodible` and `held`
    Bytes has_parcels;                                                      // by tile, with a margin of one
    Picks near;
    TreeBuffers walls;
    uint32_t count, touched_count;
    float quanta; // in a kilogram
    ARRAY(Quad) staged;
} DescentDevice;

#define NODES(d, e)                                                                                                    \
    BY((d)->rules), ON((e)->grounds), ON((e)->cells), ON((e)->flows), ON((e)->pushes), ON((e)->masses), ON((e)->sums), \
        ON((e)->touched), ON((e)->counts)
#define PARCELS(e) ON((e)->positions), ON((e)->velocities), ON((e)->weights), BY((e)->count)

// Zeros stand in for a map that there is not.
static Buffer *map_of(Stock *stock, const void *values, size_t count, size_t size) {
    return values ? buffer_twin(stock, values, count, size) : buffer_new(stock, count, size);
}

bool descent_device_open(Context *ctx, Descent *d) {
    const Avalanche *a = d->avalanche;
    size_t cells = relief_cells(&a->relief), nodes = d->pitch * ((size_t)a->relief.height + 2 * (size_t)NODE_MARGIN);
    DescentDevice *e = d->device = NEW(ctx, DescentDevice, 1);
    Pool pool = {ctx};
    Quad *grounds = POOL_NEW(&pool, Quad, nodes);
    uint32_t *numbers = POOL_NEW(&pool, uint32_t, nodes);
    const size_t tiles = ((size_t)a->relief.width / TILE + 3) * ((size_t)a->relief.height / TILE + 3);
    if (e && !pool.failed && ARRAY_RESERVE(ctx, &e->has_parcels, e->has_parcels.count = tiles) &&
        (e->left = NEW(ctx, double, cells)) && (e->caught = NEW(ctx, double, cells))) {
        PARALLEL_FOR_MANY(ctx, 4096, nodes)
        for (size_t n = 0; n < nodes; n++)
            nodes_survey(d, n), grounds[n] = d->nodes[n].ground, numbers[n] = d->nodes[n].cell;
        Stock *stock = &e->stock;
        stock->ctx = ctx;
        e->grounds = BUFFER_TWIN(stock, grounds, nodes), e->cells = BUFFER_TWIN(stock, numbers, nodes);
        e->flows = buffer_new(stock, nodes, sizeof(Quad)), e->pushes = buffer_new(stock, nodes, sizeof(Quad));
        e->masses = buffer_new(stock, nodes, sizeof(float)), e->sums = buffer_new(stock, nodes, 4 * sizeof(int64_t));
        e->touched = buffer_new(stock, nodes, sizeof(uint32_t)), e->counts = buffer_new(stock, 3, sizeof(uint32_t));
        e->positions = buffer_new(stock, 0, sizeof(Quad)), e->velocities = buffer_new(stock, 0, sizeof(Quad));
        e->weights = buffer_new(stock, 0, sizeof(double)), e->held = BUFFER_TWIN(stock, e->caught, cells);
        e->peak_thickness = map_of(stock, a->peak_thickness, cells, sizeof(float));
        e->peak_speed = map_of(stock, a->peak_speed, cells, sizeof(float));
        e->erodible = BUFFER_TWIN(stock, e->left, cells);
        e->forest = map_of(stock, d->setup.forest, cells, sizeof(float));
        e->built = map_of(stock, d->setup.built, cells, sizeof(bool));
        e->walls = ray_tree_send(stock, d->setup.buildings ? rays_scene(d->setup.buildings) : &(Scene){0});
    }
    pool_free(&pool);
    return context_running(ctx);
}

void descent_device_close(Descent *d) {
    DescentDevice *e = d->device;
    if (!e)
        return;
    stock_free(&e->stock), picks_free(&e->near);
    free(e->staged.items), free(e->has_parcels.items), free(e->left), free(e->caught);
    free(e);
}

// Lists the cells of the tiles that have parcels, and of those round them.
static bool list_near(Context *ctx, const Descent *d) {
    DescentDevice *e = d->device;
    const Avalanche *a = d->avalanche;
    const size_t width = (size_t)a->relief.width, height = (size_t)a->relief.height, pitch = width / TILE + 3;
    memset(e->has_parcels.items, 0, e->has_parcels.count);
    for (const Parcel *p = a->parcels.items; p < a->parcels.items + a->parcels.count; p++) {
        uint32_t cell = cell_under(d->rules, p->position);
        if (cell != NO_INDEX)
            e->has_parcels.items[(cell / (uint32_t)width / TILE + 1) * pitch + cell % (uint32_t)width / TILE + 1] =
                true;
    }
    Indices *cells = &e->near.indices;
    cells->count = 0;
    for (size_t top = 0; top < height; top += TILE)
        for (size_t left = 0; left < width; left += TILE) {
            bool is_near = false;
            for (size_t k = 0; k < 9; k++)
                is_near |= e->has_parcels.items[(top / TILE + k / 3) * pitch + left / TILE + k % 3];
            if (is_near && !ARRAY_RESERVE(ctx, cells, cells->count + (size_t)TILE * TILE))
                return false;
            for (size_t y = top; is_near && y < top + TILE && y < height; y++)
                for (size_t x = left; x < left + TILE && x < width; x++)
                    cells->items[cells->count++] = (uint32_t)(y * width + x);
        }
    picks_renew(&e->stock, &e->near);
    return true;
}

// Only near the parcels. One that outran those cells would trade nothing until the next time, and so keep the books.
static bool send_maps(Context *ctx, const Descent *d) {
    DescentDevice *e = d->device;
    const Avalanche *a = d->avalanche;
    if (!list_near(ctx, d))
        return false;
    for (size_t k = 0; a->erodible && k < e->near.indices.count; k++)
        e->left[e->near.indices.items[k]] = a->erodible[e->near.indices.items[k]];
    if (a->erodible)
        buffer_clear(e->erodible), picks_send(&e->near, BUFFERS(e->erodible));
    if (d->setup.forest)
        buffer_clear(e->held), buffer_clear(e->forest), picks_send(&e->near, BUFFERS(e->forest));
    return true;
}

static void fetch_maps(Context *ctx, const Descent *d, DescentAccount *account) {
    DescentDevice *e = d->device;
    Avalanche *a = d->avalanche;
    if (a->peak_thickness)
        picks_fetch(&e->near, BUFFERS(e->peak_thickness, e->peak_speed));
    if (a->erodible)
        picks_fetch(&e->near, BUFFERS(e->erodible));
    if (d->setup.forest)
        picks_fetch(&e->near, BUFFERS(e->held));
    for (size_t k = 0, count = context_running(ctx) ? e->near.indices.count : 0; k < count; k++) {
        uint32_t c = e->near.indices.items[k];
        if (a->erodible && e->left[c] < a->erodible[c] &&
            ARRAY_PUSH(ctx, &account->eroded, (Load){c, a->erodible[c] - e->left[c]}))
            a->erodible[c] = e->left[c];
        if (d->setup.forest)
            a->stranded[c] += e->caught[c], account->held_by_forest += e->caught[c];
    }
}

bool descent_device_send(Context *ctx, Descent *d) {
    DescentDevice *e = d->device;
    const Parcel *parcels = d->avalanche->parcels.items;
    size_t count = e->count = (uint32_t)d->avalanche->parcels.count;
    if (!ARRAY_RESERVE(ctx, &e->staged, 3 * count + 1))
        return false;
    Quad *positions = e->staged.items, *velocities = positions + count;
    double *weights = (double *)(velocities + count), whole = 1e-9;
    for (size_t i = 0; i < count; i++)
        positions[i] = quad(parcels[i].position, 0), velocities[i] = quad(parcels[i].velocity, 0),
        whole += weights[i] = parcels[i].mass;
    e->quanta = (float)(0x1p50 / whole); // all of it at 8 km/s would still fit
    buffer_fit(e->positions, count), buffer_fit(e->velocities, count), buffer_fit(e->weights, count);
    buffer_write(e->positions, 0, count, positions), buffer_write(e->velocities, 0, count, velocities);
    buffer_write(e->weights, 0, count, weights);
    d->trades = d->avalanche->erodible != NULL;
    return send_maps(ctx, d) && context_running(ctx);
}

void descent_device_fetch(Context *ctx, Descent *d, DescentAccount *account) {
    DescentDevice *e = d->device;
    fetch_maps(ctx, d, account);
    Quad *positions = e->staged.items, *velocities = positions + e->count;
    double *weights = (double *)(velocities + e->count);
    buffer_read(e->positions, 0, e->count, positions), buffer_read(e->velocities, 0, e->count, velocities);
    buffer_read(e->weights, 0, e->count, weights);
    for (size_t i = 0; i < e->count; i++) {
        Parcel *p = &d->avalanche->parcels.items[i];
        p->position = quad_xyz(positions[i]), p->velocity = quad_xyz(velocities[i]), p->mass = weights[i];
    }
}

void descent_device_sum(Context *ctx, Descent *d) {
    DescentDevice *e = d->device;
    LAUNCH(ctx, depth_flow_cl, "clear_nodes", range_of_line(e->touched_count), NODES(d, e));
    buffer_clear(e->counts);
    LAUNCH(ctx, depth_flow_cl, "scatter", range_of_line(e->count), NODES(d, e), PARCELS(e), BY(e->quanta));
    LAUNCH(ctx, depth_flow_cl, "settle_nodes", range_of_line(4 * (size_t)e->count), NODES(d, e), BY(e->quanta),
           ON(e->peak_thickness), ON(e->peak_speed));
    int32_t counts[3] = {0};
    buffer_read(e->counts, 0, 3, counts);
    e->touched_count = (uint32_t)counts[0], d->fastest = float_of_bits(counts[1]),
    d->thickest = float_of_bits(counts[2]);
}

void descent_device_move(Context *ctx, Descent *d, float seconds) {
    DescentDevice *e = d->device;
    LAUNCH(ctx, depth_flow_cl, "trade", range_of_line(e->touched_count), NODES(d, e), BY(seconds), ON(e->erodible),
           ON(e->forest), ON(e->held));
    LAUNCH(ctx, depth_flow_cl, "move", range_of_line(e->count), NODES(d, e), PARCELS(e), BY(seconds), ON(e->built),
           ON_TREE(e->walls));
}
