// The part of a store that one rank holds.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Between the steps of a process, each rank has a run of the records that one rank would have, and the runs follow
// each other by rank. Zeroed, it stands for a store that is whole on every rank.
typedef struct Share {
    bool is_divided;
    size_t first, count, total; // records
} Share;

// Gives the run that this rank holds, of a store that would have so many records if it were whole.
static inline Share share_held(Share share, size_t whole) {
    return share.is_divided ? share : (Share){false, 0, whole, whole};
}
