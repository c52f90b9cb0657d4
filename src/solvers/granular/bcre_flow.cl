// The BCRE flow on a device: an item for each stack.
#include "solvers/granular/bcre_physics.h"

#define BED                                                                                                            \
    BcreLaw law, double per_height, uint count, global Stack *stacks, global const Around *around,                     \
        global const float *lids, global Outflow *outflows
#define GRID                                                                                                           \
    { law, per_height, stacks, around, lids, outflows }

// `calls` holds a count, and then the stacks that need the host, in any order.
kernel void find_outflows(BED, global uint *calls, float seconds) {
    BcreGrid grid = GRID;
    uint s = get_global_id(0);
    if (s == 0)
        calls[0] = 0;
    if (s < count)
        outflows[s] = bcre_outflow(&grid, s, seconds);
}

kernel void gather_inflows(BED, global uint *calls) {
    BcreGrid grid = GRID;
    uint s = get_global_id(0);
    if (s >= count)
        return;
    bcre_gather(&grid, s, (1 << BEARINGS) - 1);
    if (outflows[s].spills[0] || outflows[s].spills[1] || bcre_is_at_frontier(&grid, s))
        calls[1 + atomic_inc(calls)] = s;
}
