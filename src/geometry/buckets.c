// Cells are twice the reach wide, so a search visits at most eight.
#include "geometry/buckets.h"

// A cell's hash mixes the sum of its three numbers times these.
static const uint64_t STRIDES[3] = {0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9};

static int64_t number_of(float cells) {
    float bounded = fabsf(cells) < 1e18f ? cells : 0;
    return (int64_t)bounded - (bounded < (float)(int64_t)bounded);
}

static uint64_t sum_of(Vec3 cells) {
    return (uint64_t)number_of(cells.x) * STRIDES[0] + (uint64_t)number_of(cells.y) * STRIDES[1] +
           (uint64_t)number_of(cells.z) * STRIDES[2];
}

static uint32_t hash_of(uint64_t sum) {
    return (uint32_t)((sum ^ sum >> 32) * STRIDES[0] >> 32);
}

bool buckets_open(Context *ctx, Buckets *buckets, size_t count, float reach) {
    size_t size = 2;
    while (size < 2 * count && size <= UINT32_MAX / 2)
        size *= 2;
    *buckets = (Buckets){NEW(ctx, uint32_t, size), NEW(ctx, BucketEntry, count), (uint32_t)(size - 1), 0.5f / reach};
    return buckets->heads && buckets->entries;
}

void buckets_add(Buckets *buckets, uint32_t index, Vec3 point) {
    uint32_t cell = hash_of(sum_of(scale3(point, buckets->per_cell))), *head = &buckets->heads[cell & buckets->mask];
    buckets->entries[index] = (BucketEntry){point, cell, *head};
    *head = index + 1;
}

bool buckets_grow(Context *ctx, Buckets *buckets, size_t held, size_t count, float reach) {
    Buckets grown;
    bool ok = buckets_open(ctx, &grown, count, reach);
    for (uint32_t index = 0; ok && index < held; index++)
        buckets_add(&grown, index, buckets->entries[index].point);
    buckets_free(ok ? buckets : &grown);
    if (ok)
        *buckets = grown;
    return ok;
}

void buckets_free(Buckets *buckets) {
    free(buckets->heads);
    free(buckets->entries);
    *buckets = (Buckets){0};
}

// `axes` has a bit for each along which the search spans two cells.
static Nearby search(const Buckets *buckets, Vec3 point, float radius, Vec3 low, unsigned axes) {
    Nearby nearby = {buckets, point, radius};
    uint64_t first = sum_of(low);
    for (unsigned k = 8; k-- > 0;) {
        uint32_t cell = hash_of(first + (k & 1) * STRIDES[0] + (k >> 1 & 1) * STRIDES[1] + (k >> 2) * STRIDES[2]);
        nearby.cells[nearby.cell_count] = cell;
        nearby.cell_count += !(k & ~axes) & (buckets->heads && buckets->heads[cell & buckets->mask]);
    }
    return nearby;
}

Nearby buckets_near(const Buckets *buckets, Vec3 point) {
    return search(buckets, point, INFINITY, sub3(scale3(point, buckets->per_cell), vec3(0.5f, 0.5f, 0.5f)), 7);
}

Nearby buckets_within(const Buckets *buckets, Vec3 point, float radius) {
    Vec3 low = scale3(sub3(point, vec3(radius, radius, radius)), buckets->per_cell),
         high = scale3(add3(point, vec3(radius, radius, radius)), buckets->per_cell);
    unsigned axes = (unsigned)((number_of(low.x) != number_of(high.x)) | (number_of(low.y) != number_of(high.y)) << 1 |
                               (number_of(low.z) != number_of(high.z)) << 2);
    return search(buckets, point, radius, low, axes);
}

uint32_t nearby_next(Nearby *nearby) {
    const Buckets *buckets = nearby->buckets;
    for (;;) {
        while (nearby->next) {
            uint32_t index = nearby->next - 1;
            const BucketEntry *entry = &buckets->entries[index];
            Vec3 gap = sub3(entry->point, nearby->point);
            nearby->next = entry->next;
            if ((entry->cell == nearby->cells[nearby->cell_count]) & (dot3(gap, gap) <= square(nearby->radius)))
                return index;
        }
        if (!nearby->cell_count)
            return NO_INDEX;
        nearby->next = buckets->heads[nearby->cells[--nearby->cell_count] & buckets->mask];
    }
}
