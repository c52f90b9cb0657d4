// Finding the points near a point, through a hashed grid that they can be added to one by one.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

typedef struct BucketEntry {
    Vec3 point;
    uint32_t cell; // a hash of it
    uint32_t next; // counted from 1
} BucketEntry;

typedef struct Buckets {
    uint32_t *heads;
    BucketEntry *entries;
    uint32_t mask;
    float per_cell;
} Buckets;

// For points numbered below `count`, and searches that reach at most `reach`. Free them even when this fails.
bool buckets_open(Context *ctx, Buckets *buckets, size_t count, float reach);
// Makes room for more, in buckets that are zeroed or hold the points numbered below `held`.
bool buckets_grow(Context *ctx, Buckets *buckets, size_t held, size_t count, float reach);
void buckets_add(Buckets *buckets, uint32_t index, Vec3 point);
void buckets_free(Buckets *buckets);

typedef struct Nearby {
    const Buckets *buckets;
    Vec3 point;
    float radius;
    uint32_t cells[8], cell_count; // that are left to visit, from the last
    uint32_t next;
} Nearby;

// Yields every point within reach once, and some that are farther; then NO_INDEX. Safe on any thread.
Nearby buckets_near(const Buckets *buckets, Vec3 point);
// The same for just those within a radius, which is at most the reach.
Nearby buckets_within(const Buckets *buckets, Vec3 point, float radius);
uint32_t nearby_next(Nearby *nearby);
