// Shallow-ice flow on a device: an item for each cell, with the ring of sinks round open edges.
#include "compute/groups.cl"
#include "solvers/glacier/flow_physics.h"

#define PLANES                                                                                                         \
    FlowRules rules, FlowExtent extent, global float *bed, global float *surface, global float *line,                  \
        global float *extra, global int *ice, global float *east, global float *south
#define GRID ((FlowGrid){rules, bed, surface, line, extra, ice, east, south})

// Negative outside.
static inline ptrdiff_t own_cell(FlowRules rules, FlowExtent extent) {
    int x = (int)get_global_id(0), y = (int)get_global_id(1);
    return x < extent.columns && y < extent.rows ? extent.first + (ptrdiff_t)y * rules.stride + x : -1;
}

kernel void mirror_walls(PLANES) {
    int k = (int)get_global_id(0), across = extent.columns + 2;
    if (k >= 2 * (across + extent.rows))
        return;
    int x = k < 2 * across ? k / 2 - 1 : k & 1 ? extent.columns : -1;
    int y = k >= 2 * across ? k / 2 - across : k & 1 ? extent.rows : -1;
    ptrdiff_t to = extent.first + (ptrdiff_t)y * rules.stride + x;
    ptrdiff_t from =
        extent.first + (ptrdiff_t)clamp(y, 0, extent.rows - 1) * rules.stride + clamp(x, 0, extent.columns - 1);
    ice[to] = ice[from], surface[to] = surface[from];
}

kernel void cross_faces(PLANES, float years, float growth, global float *most) {
    local float spare[GROUP];
    ptrdiff_t i = own_cell(rules, extent);
    FlowPace across = {0, 0}, down = {0, 0};
    if (i >= 0)
        across = flow_cross_face(GRID, i, 0, years, growth), down = flow_cross_face(GRID, i, 1, years, growth);
    group_raise(spare, most, maxf(across.diffusivity, down.diffusivity));
    group_raise(spare, most + 1, maxf(across.speed, down.speed));
}

// Each group keeps its own sums of what was gained and lost.
kernel void settle_cells(PLANES, float years, global long *sums) {
    local long spare[GROUP];
    ptrdiff_t i = own_cell(rules, extent);
    int change = i >= 0 ? flow_settle_cell(GRID, i, years) : 0;
    long gained = group_count(spare, max(change, 0)), lost = group_count(spare, max(-change, 0));
    if (item_in_group() == 0)
        sums[2 * group_number()] += gained, sums[2 * group_number() + 1] += lost;
}
