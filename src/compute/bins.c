// Launching the kernels of counting_sort.cl.
#include "compute/bins.h"

DECLARE_SOURCE(counting_sort_cl);

enum { RUN = 8 }; // bins that one item scans

Bins bins_open(Stock *stock) {
    Bins bins = {buffer_new(stock, 0, sizeof(BinKey))};
    Buffer **words[] = {&bins.order, &bins.starts, &bins.sizes, &bins.totals, &bins.ties};
    for (size_t k = 0; k < COUNT_OF(words); k++)
        *words[k] = buffer_new(stock, 0, sizeof(uint32_t));
    return bins;
}

void bins_fit(Bins *bins, size_t items) {
    buffer_fit(bins->keys, items), buffer_fit(bins->order, items), buffer_fit(bins->ties, items);
}

void bins_sort(Context *ctx, Bins *bins, size_t items, size_t bin_count) {
    uint32_t count = (uint32_t)items;
    Range each = range_of_line(items), runs = range_of_line(bin_count / RUN + 1);
    size_t blocks = range_groups(runs);
    buffer_fit(bins->sizes, blocks * GROUP * RUN), buffer_fit(bins->starts, blocks * GROUP * RUN);
    buffer_fit(bins->totals, blocks);
    LAUNCH(ctx, counting_sort_cl, "count_keys", each, ON(bins->keys), BY(count), ON(bins->sizes));
    if (blocks > 1)
        LAUNCH(ctx, counting_sort_cl, "sum_blocks", runs, ON(bins->sizes), ON(bins->totals));
    LAUNCH(ctx, counting_sort_cl, "scan_blocks", runs, ON(bins->sizes), ON(bins->totals), ON(bins->starts));
    LAUNCH(ctx, counting_sort_cl, "place_ties", each, ON(bins->keys), BY(count), ON(bins->starts), ON(bins->sizes),
           ON(bins->ties));
    LAUNCH(ctx, counting_sort_cl, "rank_items", each, ON(bins->keys), BY(count), ON(bins->starts), ON(bins->ties),
           ON(bins->order));
}
