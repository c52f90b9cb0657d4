// A glacier's grid on the context's device, where it stays for a whole advance.
#pragma once

#include "compute/device.h"
#include "solvers/glacier/flow_physics.h"

// A strip finds the fluxes from the row before it too, and mirrors walls along its halos.
typedef struct FlowExtents {
    FlowExtent cells, faces, walls;
} FlowExtents;

typedef struct FlowDevice {
    Stock stock;
    FlowRules rules;
    FlowGrid host;
    ptrdiff_t corner;
    FlowExtents extents;
    Buffer *bed, *surface, *line, *extra, *ice, *east, *south, *most, *sums;
} FlowDevice;

// The grid's arrays hold `size` values, and start `corner` before its pointers. Free the stock even when this fails.
bool flow_device_open(Context *ctx, const FlowGrid *grid, ptrdiff_t corner, size_t size, FlowExtents extents,
                      FlowDevice *device);
void flow_device_begin(FlowDevice *device);
FlowPace flow_device_cross_faces(FlowDevice *device, bool walled, float years, float growth);
void flow_device_settle_cells(FlowDevice *device, float years);
// For halos: the ice of some of the grid's cells, and with it their surface.
void flow_device_fetch_ice(FlowDevice *device, ptrdiff_t first, size_t count);
void flow_device_send_ice(FlowDevice *device, ptrdiff_t first, size_t count);
// Fetches the ice, and adds the quanta that were gained and lost to `sums`.
void flow_device_end(FlowDevice *device, int64_t sums[2]);
