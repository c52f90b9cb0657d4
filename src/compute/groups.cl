// What the items of a work group do together. Every item must make the call, and `spare` holds GROUP values.
#pragma once

#include "compute/dialect.h"

#define GROUP 256
// For a function that is given a kernel's local array. If it is not inlined, PoCL lets all groups share one such array.
#define OF_GROUP static inline __attribute__((always_inline))

static inline size_t item_in_group(void) {
    return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

static inline size_t group_number(void) {
    return get_group_id(0) + get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

// The order is fixed, so that sums of floats repeat. Only the first item gets the result.
#define DEFINE_REDUCTION(name, type, combine)                                                                          \
    OF_GROUP type name(local type *spare, type value) {                                                                \
        size_t item = item_in_group();                                                                                 \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        spare[item] = value;                                                                                           \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        for (size_t k = item + 16; item < 16 && k < GROUP; k += 16)                                                    \
            spare[item] = combine(spare[item], spare[k]);                                                              \
        barrier(CLK_LOCAL_MEM_FENCE);                                                                                  \
        type all = spare[0];                                                                                           \
        for (size_t k = 1; item == 0 && k < 16; k++)                                                                   \
            all = combine(all, spare[k]);                                                                              \
        return all;                                                                                                    \
    }
#define PLUS(a, b) ((a) + (b))
DEFINE_REDUCTION(group_most, float, maxf)
DEFINE_REDUCTION(group_sum, float, PLUS)
DEFINE_REDUCTION(group_count, long, PLUS)

// Raises a float in a buffer to the group's greatest. None may be negative, so their bits are in the same order.
OF_GROUP void group_raise(local float *spare, global float *most, float value) {
    value = group_most(spare, value);
    if (item_in_group() == 0 && value > 0)
        atomic_max((volatile global int *)most, as_int(value));
}
