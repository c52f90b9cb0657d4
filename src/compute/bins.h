// Sorting items into numbered bins on a device, in an order that repeats from run to run.
#pragma once

#include "compute/device.h"

// Items in one bin follow their ties, which must differ. A kernel sees it as a uint2.
typedef struct BinKey {
    uint32_t bin, tie;
} BinKey;

typedef struct Bins {
    Buffer *keys;   // of each item; a kernel of the caller's writes them
    Buffer *order;  // the items by bin
    Buffer *starts; // of each bin in the order, and one more
    Buffer *sizes, *totals, *ties;
} Bins;

Bins bins_open(Stock *stock);
void bins_fit(Bins *bins, size_t items); // before the keys are written
// It suits bins of up to some hundreds of items.
void bins_sort(Context *ctx, Bins *bins, size_t items, size_t bin_count);

// For items that each step writes in their new order, from the first buffer to the second.
static inline void buffers_swap(Buffer *pair[2]) {
    Buffer *first = pair[0];
    pair[0] = pair[1], pair[1] = first;
}
