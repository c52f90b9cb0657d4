// Lists of records that ranks divide among them: merging, dealing out and summing them as one rank would.
#pragma once

#include "compute/cluster.h"
#include "compute/share.h"

// A view of an ARRAY.
typedef struct Records {
    void *home; // the address of its pointer
    size_t *count, *capacity, size;
} Records;
#define RECORDS(array) ((Records){&(array)->items, &(array)->count, &(array)->capacity, sizeof *(array)->items})

uint8_t *records_at(Records records, size_t index);
// Opens or closes a gap, so that the first `*head` records become `wanted` and the rest follow them.
bool records_resize_head(Context *ctx, Records records, size_t *head, size_t wanted);
// Moves the record at `order[i]` to i, in place. It uses up the order.
bool records_permute(Context *ctx, void *records, size_t size, uint32_t *order, size_t count);
// Frees the room beyond its count.
void records_trim(Records records);

// For records that start with a uint64_t key. Every rank gets those of all, by key; equal ones stay in the ranks'
// order. Unless `is_divided`, each only sorts its own.
bool records_merge(Context *ctx, bool is_divided, Work work, Records records);

typedef int RecordOwner(const void *user, const void *record);
// Sends each of the first `*head` records to its owner, a part at a time. Those from one rank keep their order.
bool records_deal(Context *ctx, Work work, Records records, size_t *head, RecordOwner *owner, const void *user);

// The share of a rank that has so many records. Alone, it is not divided.
Share records_share(Context *ctx, size_t count);

// Gives an audience the runs of all ranks.
bool records_join(Context *ctx, Work work, Records records, Share share, Audience audience);

// Has each rank in turn add to a state that starts the same on all, and so ends. Unless `is_divided`, each adds alone.
typedef void Relay(const void *user, void *state);
bool records_relay(Context *ctx, bool is_divided, Relay *add, const void *user, void *state, size_t size);
