// Keeping an avalanche on the device, and launching the kernels of depth_flow.cl.
#include "geometry/ray_tree.h"
#include "solvers/avalanche/parts.h"

DECLARE_SOURCE(depth_flow_cl);

typedef struct DescentDevice {
    Stock stock;
    Buffer *grounds, *cells, *flows, *pushes, *masses, *sums, *touched, *counts; // of nodes
    Buffer *positions, *velocities, *weights;
    Buffer *peak_thickness, *peak_speed, *erodible, *forest, *held, *built; // by cell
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
    if (e && !pool.failed) {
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
        e->weights = buffer_new(stock, 0, sizeof(double)), e->held = buffer_new(stock, cells, sizeof(double));
        e->peak_thickness = map_of(stock, a->peak_thickness, cells, sizeof(float));
        e->peak_speed = map_of(stock, a->peak_speed, cells, sizeof(float));
        e->erodible = buffer_new(stock, cells, sizeof(double));
        e->forest = map_of(stock, d->setup.forest, cells, sizeof(float));
        e->built = map_of(stock, d->setup.built, cells, sizeof(bool));
        e->walls = ray_tree_send(stock, d->setup.buildings ? rays_scene(d->setup.buildings) : &(Scene){0});
    }
    pool_free(&pool);
    return context_running(ctx);
}

void descent_device_close(Descent *d) {
    if (d->device)
        stock_free(&d->device->stock), ARRAY_FREE(&d->device->staged);
    free(d->device);
}

void descent_device_begin(Descent *d) {
    if (d->avalanche->erodible)
        buffer_write(d->device->erodible, 0, relief_cells(&d->avalanche->relief), d->avalanche->erodible);
}

bool descent_device_end(Context *ctx, Descent *d, DescentAccount *account) {
    DescentDevice *e = d->device;
    Avalanche *a = d->avalanche;
    size_t cells = relief_cells(&a->relief);
    double *values = NEW(ctx, double, a->erodible || d->setup.forest ? cells : 0);
    if (a->peak_thickness)
        FETCH(e->peak_thickness, e->peak_speed);
    buffer_read(e->erodible, 0, a->erodible ? cells : 0, values);
    for (size_t c = 0; a->erodible && c < cells && context_running(ctx); c++)
        if (values[c] < a->erodible[c] &&
            ARRAY_PUSH(ctx, &account->eroded, (Load){(uint32_t)c, a->erodible[c] - values[c]}))
            a->erodible[c] = values[c];
    buffer_read(e->held, 0, d->setup.forest ? cells : 0, values);
    for (size_t c = 0; d->setup.forest && c < cells && context_running(ctx); c++)
        a->stranded[c] += values[c], account->held_by_forest += values[c];
    buffer_clear(e->held);
    free(values);
    return context_running(ctx);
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
    return context_running(ctx);
}

void descent_device_fetch(Descent *d) {
    DescentDevice *e = d->device;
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
