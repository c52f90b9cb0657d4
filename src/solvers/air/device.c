// Keeping the air on the device, and launching the kernels of steady_flow.cl.
#include "numerics/poisson_device.h"
#include "solvers/air/parts.h"
#include "solvers/air/planes_physics.h"

DECLARE_SOURCE(steady_flow_cl);

typedef struct AirDevice {
    Stock stock;
    AirRules rules;
    Buffer *planes, *tables, *cells;
    PoissonDevice poisson;
} AirDevice;

#define AIR(d) BY((d)->rules), ON((d)->planes), ON((d)->tables)

static float *array_of(const Air *air, int plane) {
    float *const arrays[PLANE_NEXT] = {
        air->fluid,   air->climb,   air->gap,      air->grip,        air->drag[0],     air->drag[1],     air->drag[2],
        air->open[0], air->open[1], air->open[2],  air->velocity[0], air->velocity[1], air->velocity[2], air->flux[0],
        air->flux[1], air->flux[2], air->pressure, air->energy,      air->dissipation, air->viscosity};
    return arrays[plane] - air->first;
}

static AirDevice *send_air(Context *ctx, const Air *air) {
    AirDevice *d = NEW(ctx, AirDevice, 1);
    if (!d)
        return NULL;
    *d = (AirDevice){{ctx},
                     {.padded = (uint32_t)air->padded,
                      (uint32_t)air->first,
                      .pace = air->pace,
                      air->inertia,
                      air->law.height,
                      air->law.roughness,
                      air->law.viscosity,
                      air->law.is_laminar,
                      air->law.is_closed}};
    uint32_t all = 0;
    for (int a = 0; a < 3; all += 3 * d->rules.table_sizes[a++]) {
        d->rules.size[a] = air->grid.size[a], d->rules.stride[a] = (int32_t)air->stride[a];
        d->rules.tables[a] = all + AIR_GHOSTS, d->rules.table_sizes[a] = (uint32_t)(air->apart[a] - air->width[a]);
    }
    d->tables = buffer_new(&d->stock, all, sizeof(float));
    for (int a = 0; a < 3; a++)
        buffer_write(d->tables, d->rules.tables[a] - AIR_GHOSTS, 3 * (size_t)d->rules.table_sizes[a],
                     air->width[a] - AIR_GHOSTS);
    d->planes = buffer_new(&d->stock, AIR_PLANES * air->padded, sizeof(float));
    for (int plane = 0; plane < PLANE_NEXT; plane++)
        buffer_write(d->planes, (size_t)plane * air->padded, air->padded, array_of(air, plane));
    d->cells = BUFFER_TWIN(&d->stock, air->poisson.levels->cells.items, air->rows.count);
    d->poisson = poisson_send(&d->stock, &air->poisson);
    return d;
}

void air_drop_device(Air *air) {
    if (air->device)
        stock_free(&air->device->stock);
    free(air->device);
    air->device = NULL;
}

static void take_step(Context *ctx, const AirDevice *d, int iterations) {
    const size_t along = (size_t)d->rules.size[0], across = (size_t)d->rules.size[1], up = (size_t)d->rules.size[2];
    const Range cells = {{across + 2 * (size_t)AIR_GHOSTS, along + AIR_GHOSTS, up}, {32, 4, 1}};
    const uint32_t rows = (uint32_t)d->poisson.poisson->levels->rows.count;
    const float karman = KARMAN;
    const int32_t no = 0, yes = 1, velocity = PLANE_VELOCITY, energy = PLANE_ENERGY;
    LAUNCH(ctx, steady_flow_cl, "sweep_momentum", ((Range){{across, 1, 3 * up}, {32, SWEPT_AT_ONCE, 1}}), AIR(d));
    LAUNCH(ctx, steady_flow_cl, "accept", cells, AIR(d), BY(velocity));
    LAUNCH(ctx, steady_flow_cl, "finish_flow", cells, AIR(d), BY(no));
    LAUNCH(ctx, steady_flow_cl, "serve_rows", range_of_line(rows), AIR(d), ON(d->cells), BY(rows), ON(d->poisson.b),
           BY(no));
    poisson_solve_on_device(ctx, &d->poisson, iterations);
    LAUNCH(ctx, steady_flow_cl, "serve_rows", range_of_line(rows), AIR(d), ON(d->cells), BY(rows), ON(d->poisson.x),
           BY(yes));
    LAUNCH(ctx, steady_flow_cl, "finish_flow", cells, AIR(d), BY(yes));
    if (d->rules.is_laminar)
        return;
    LAUNCH(ctx, steady_flow_cl, "sweep_turbulence", ((Range){{across, 1, up}, {32, SWEPT_AT_ONCE, 1}}), AIR(d),
           BY(karman));
    LAUNCH(ctx, steady_flow_cl, "accept", cells, AIR(d), BY(energy));
}

void air_step_on_device(Context *ctx, Air *air, int steps, int iterations) {
    if (!air->device && !(air->device = send_air(ctx, air)))
        return;
    for (int step = 0; step < steps && context_running(ctx); step++)
        take_step(ctx, air->device, iterations);
    for (int plane = PLANE_VELOCITY; plane < PLANE_NEXT; plane++)
        buffer_read(air->device->planes, (size_t)plane * air->padded, air->padded, array_of(air, plane));
}
