// A counting sort. Atomics fill each bin in any order, and each item then finds its rank among the bin's ties.
#include "compute/groups.cl"

kernel void count_keys(global const uint2 *keys, uint count, global uint *sizes) {
    if (get_global_id(0) < count)
        atomic_inc(sizes + keys[get_global_id(0)].x);
}

static inline uint sum_of_run(uint8 run) {
    uint4 four = run.lo + run.hi;
    return four.x + four.y + four.z + four.w;
}

// The sum of the values of the group's earlier items.
OF_GROUP uint group_scan(local uint *spare, uint value) {
    uint item = get_local_id(0), before = 0;
    spare[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = item & ~15u; k < item; k++)
        before += spare[k];
    if (item % 16 == 15)
        spare[GROUP + item / 16] = before + value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < item / 16; k++)
        before += spare[GROUP + k];
    return before;
}

kernel void sum_blocks(global const uint8 *sizes, global uint *totals) {
    local uint spare[GROUP + 16];
    uint own = sum_of_run(sizes[get_global_id(0)]), before = group_scan(spare, own);
    if (get_local_id(0) == GROUP - 1)
        totals[get_group_id(0)] = before + own;
}

kernel void scan_blocks(global const uint8 *sizes, global const uint *totals, global uint *starts) {
    local uint spare[GROUP + 16], earlier;
    if (get_local_id(0) == 0)
        earlier = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint block = get_local_id(0); block < get_group_id(0); block += GROUP)
        atomic_add(&earlier, totals[block]);
    uint start = group_scan(spare, sum_of_run(sizes[get_global_id(0)])), run[8];
    start += earlier;
    vstore8(sizes[get_global_id(0)], 0, run);
    for (int k = 0; k < 8; start += run[k++])
        starts[8 * get_global_id(0) + k] = start;
}

// It leaves the sizes zero, for the next sort.
kernel void place_ties(global const uint2 *keys, uint count, global const uint *starts, global uint *sizes,
                       global uint *ties) {
    if (get_global_id(0) >= count)
        return;
    uint2 key = keys[get_global_id(0)];
    ties[starts[key.x] + atomic_dec(sizes + key.x) - 1] = key.y;
}

kernel void rank_items(global const uint2 *keys, uint count, global const uint *starts, global const uint *ties,
                       global uint *order) {
    if (get_global_id(0) >= count)
        return;
    uint2 key = keys[get_global_id(0)];
    uint rank = starts[key.x];
    for (uint k = rank, end = starts[key.x + 1]; k < end; k++)
        rank += ties[k] < key.y;
    order[rank] = get_global_id(0);
}
