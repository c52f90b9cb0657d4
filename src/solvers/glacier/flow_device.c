// Launching the kernels of ice_flow.cl.
#include "solvers/glacier/flow_device.h"

DECLARE_SOURCE(ice_flow_cl);

#define PLANES(d, extent)                                                                                              \
    BY((d)->rules), BY((d)->extents.extent), ON((d)->bed), ON((d)->surface), ON((d)->line), ON((d)->extra),            \
        ON((d)->ice), ON((d)->east), ON((d)->south)

static Range range_of(FlowExtent extent) {
    return range_of_plane((size_t)extent.columns, (size_t)extent.rows);
}

bool flow_device_open(Context *ctx, const FlowGrid *grid, ptrdiff_t corner, size_t size, FlowExtents extents,
                      FlowDevice *d) {
    *d = (FlowDevice){{ctx}, grid->rules, *grid, corner, extents};
    d->extents.cells.first += corner, d->extents.faces.first += corner, d->extents.walls.first += corner;
    d->bed = BUFFER_TWIN(&d->stock, grid->bed - corner, size);
    d->surface = BUFFER_TWIN(&d->stock, grid->surface - corner, size);
    d->line = BUFFER_TWIN(&d->stock, grid->line - corner, size);
    d->extra = BUFFER_TWIN(&d->stock, grid->extra - corner, size);
    d->ice = BUFFER_TWIN(&d->stock, grid->ice - corner, size);
    d->east = buffer_new(&d->stock, size, sizeof(float)), d->south = buffer_new(&d->stock, size, sizeof(float));
    d->most = buffer_new(&d->stock, 1, sizeof(FlowPace));
    d->sums = buffer_new(&d->stock, range_groups(range_of(extents.cells)), 2 * sizeof(int64_t));
    return context_running(ctx);
}

void flow_device_begin(FlowDevice *d) {
    SEND(d->surface, d->line, d->extra, d->ice);
    buffer_clear(d->sums);
}

FlowPace flow_device_cross_faces(FlowDevice *d, bool walled, float years, float growth) {
    Context *ctx = d->stock.ctx;
    if (walled)
        LAUNCH(ctx, ice_flow_cl, "mirror_walls",
               range_of_line(2 * (size_t)(d->extents.walls.columns + d->extents.walls.rows + 2)), PLANES(d, walls));
    FlowPace pace = {0};
    buffer_clear(d->most);
    LAUNCH(ctx, ice_flow_cl, "cross_faces", range_of(d->extents.faces), PLANES(d, faces), BY(years), BY(growth),
           ON(d->most));
    buffer_read(d->most, 0, 1, &pace);
    return (FlowPace){pace.diffusivity, sqrtf(pace.speed)};
}

void flow_device_settle_cells(FlowDevice *d, float years) {
    LAUNCH(d->stock.ctx, ice_flow_cl, "settle_cells", range_of(d->extents.cells), PLANES(d, cells), BY(years),
           ON(d->sums));
}

void flow_device_fetch_ice(FlowDevice *d, ptrdiff_t first, size_t count) {
    buffer_read(d->ice, (size_t)(d->corner + first), count, d->host.ice + first);
}

void flow_device_send_ice(FlowDevice *d, ptrdiff_t first, size_t count) {
    buffer_write(d->ice, (size_t)(d->corner + first), count, d->host.ice + first);
    buffer_write(d->surface, (size_t)(d->corner + first), count, d->host.surface + first);
}

void flow_device_end(FlowDevice *d, int64_t sums[2]) {
    size_t groups = range_groups(range_of(d->extents.cells));
    int64_t *each = NEW(d->stock.ctx, int64_t, 2 * groups);
    buffer_read(d->sums, 0, groups, each);
    for (size_t k = 0; each && k < 2 * groups; k++)
        sums[k % 2] += each[k];
    free(each);
    FETCH(d->ice);
}
