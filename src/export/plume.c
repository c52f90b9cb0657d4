// Drawing puffs into a grid.
#include "export/plume.h"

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
