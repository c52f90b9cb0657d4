// Drawing puffs into a grid.
#include "export/plume.h"

#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"

enum { CELLS_ACROSS = 72 };

static float radius_of(const Plume *mist, const Puff *puff) {
    return mist->size * (1 + 2 * puff->age);
}

static void fill_layer(const Plume *mist, const Volume *volume, float cell, float clock, int z) {
    float *layer = volume->extinction + (size_t)z * (size_t)volume->size[0] * (size_t)volume->size[1];
    for (const Puff *puff = mist->puffs.items; puff < mist->puffs.items + mist->puffs.count; puff++) {
        Vec3 at = sub3(scale3(sub3(puff->position, volume->bounds.low), 1 / cell), vec3(0.5f, 0.5f, 0.5f));
        float radius = maxf(radius_of(mist, puff) / cell, 1.5f), rise = square(at.z - (float)z);
        // The kernel (1 - r^2)^2 holds 32 pi / 105.
        float peak = mist->shade * smoothstep(0, 0.06f, puff->age) * square(1 - puff->age) /
                     (0.9574f * radius * cell * square(radius * cell));
        for (int y = (int)maxf(at.y - radius, 0);
             rise < square(radius) && (float)y < minf(at.y + radius, (float)volume->size[1]); y++)
            for (int x = (int)maxf(at.x - radius, 0); (float)x < minf(at.x + radius, (float)volume->size[0]); x++)
                layer[y * volume->size[0] + x] +=
                    peak *
                    square(maxf(1 - (square(at.x - (float)x) + square(at.y - (float)y) + rise) / square(radius), 0));
    }
    for (int k = 0; k < volume->size[0] * volume->size[1]; k++) {
        int row = k / volume->size[0];
        Vec3 at = along3(volume->bounds.low, vec3((float)(k % volume->size[0]), (float)row, (float)z), cell);
        layer[k] *= layer[k] > 0 ? maxf(1 + 1.2f * noise3(41, raised(scale3(at, 0.9f / mist->size), -clock)), 0) : 0;
    }
}

bool cloud_add(Context *ctx, Scene *scene, Box box, float cell, Vec3 albedo, Volume *volume) {
    Vec3 size = scale3(box_size(box), 1 / cell);
    size = vec3(ceilf(size.x), ceilf(size.y), ceilf(size.z));
    *volume = (Volume){{box.low, along3(box.low, size, cell)},
                       {(int)size.x, (int)size.y, (int)size.z},
                       NEW(ctx, float, (size_t)size.x *(size_t)size.y *(size_t)size.z),
                       albedo,
                       0.6f};
    if (volume->extinction && ARRAY_PUSH(ctx, &scene->volumes, *volume))
        return true;
    free(volume->extinction);
    return false;
}

// Each block comes to be at most one farther from cloud than any of the 26 round it.
static void spread_clearance(const size_t size[3], uint8_t *clearance) {
    size_t count = size[0] * size[1] * size[2];
    for (int pass = 0; pass < 2; pass++)
        for (size_t n = 0; n < count; n++) {
            size_t i = pass ? count - 1 - n : n;
            for (size_t k = 0; k < 27 && clearance[i]; k++) {
                size_t x = i % size[0] + k % 3 - 1, y = i / size[0] % size[1] + k / 3 % 3 - 1,
                       z = i / size[0] / size[1] + k / 9 - 1;
                int other = x < size[0] && y < size[1] && z < size[2] ? clearance[(z * size[1] + y) * size[0] + x] + 1
                                                                      : UINT8_MAX;
                clearance[i] = other < clearance[i] ? (uint8_t)other : clearance[i];
            }
        }
}

bool cloud_find_clearance(Context *ctx, Volume *volume) {
    size_t n[3], blocks[3];
    for (int k = 0; k < 3; k++)
        n[k] = (size_t)volume->size[k], blocks[k] = n[k] / VOLUME_BLOCK + 1;
    size_t cells = n[0] * n[1] * n[2], count = blocks[0] * blocks[1] * blocks[2], capacity = 0;
    if (!array_grow(ctx, &volume->extinction, &capacity, cells + count / sizeof(float) + 1, sizeof(float)))
        return false;
    uint8_t *clearance = memset(volume->extinction + cells, UINT8_MAX, count);
    PARALLEL_FOR(ctx, VOLUME_BLOCK)
    for (size_t z = 0; z < n[2]; z++)
        for (size_t y = 0; y < n[1]; y++) {
            const float *row = volume->extinction + (z * n[1] + y) * n[0];
            for (size_t x = 0; x < n[0]; x++)
                if (row[x] > 0)
                    clearance[(z / VOLUME_BLOCK * blocks[1] + y / VOLUME_BLOCK) * blocks[0] + x / VOLUME_BLOCK] = 0;
        }
    spread_clearance(blocks, clearance);
    volume->clearance = clearance;
    return true;
}

bool plume_add_volume(Context *ctx, Scene *scene, const Plume *mist, double time) {
    Box box = box_empty();
    for (const Puff *puff = mist->puffs.items; puff < mist->puffs.items + mist->puffs.count; puff++)
        box = box_union(box, box_padded((Box){puff->position, puff->position}, radius_of(mist, puff)));
    if (box_is_empty(box))
        return true;
    float cell = largest3(box_size(box)) / CELLS_ACROSS;
    Volume volume;
    if (!cloud_add(ctx, scene, box, cell, vec3(0.98f, 0.99f, 1), &volume))
        return false;
    PARALLEL_FOR(ctx, 1)
    for (int z = 0; z < volume.size[2]; z++)
        fill_layer(mist, &volume, cell, (float)fmod(3 * time / mist->lifetime, 4096), z);
    return true;
}
