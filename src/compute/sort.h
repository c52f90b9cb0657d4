// Stable sorting by integer keys.
#pragma once

#include "base/memory.h"
#include "base/random.h"

// Fills `order` with the indices of `keys` from least to greatest. Equal keys keep their order.
bool sort_order(Context *ctx, const uint64_t *keys, size_t count, uint32_t *order);

void sort_indices(Indices *indices); // in place, from least to greatest

// A key that sorts as the number does.
static inline uint64_t sort_key_of(float value) {
    union {
        float number;
        uint32_t bits;
    } pun = {value};
    return pun.bits >> 31 ? ~pun.bits : pun.bits | 0x80000000u;
}

// A key that points in one place share, within a group.
static inline uint64_t point_key(uint32_t group, Vec3 point) {
    return random_key(random_key(random_key(group, sort_key_of(point.x + 0)), sort_key_of(point.y + 0)),
                      sort_key_of(point.z + 0));
}
