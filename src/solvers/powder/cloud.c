// The cloud's store, and its billows.
#include "solvers/powder/cloud.h"

#include "base/random.h"
#include "compute/parallel.h"

enum { WINDOW_ROOM = 6, WINDOW_GRAIN = 8 }; // cells; a window that grows in strides is seldom set up anew

bool cloud_create(Context *ctx, PowderCloud *cloud) {
    cloud->ground = NEW(ctx, float, cloud_layer(cloud));
    cloud->snow = NEW(ctx, float, cloud_length(cloud)), cloud->pressure = NEW(ctx, float, cloud_length(cloud));
    for (int k = 0; k < 3; k++)
        cloud->velocity[k] = NEW(ctx, float, cloud_length(cloud));
    return context_running(ctx);
}

void cloud_free(PowderCloud *cloud) {
    free(cloud->ground);
    free(cloud->snow);
    free(cloud->pressure);
    for (int k = 0; k < 3; k++)
        free(cloud->velocity[k]);
    ARRAY_FREE(&cloud->billows);
    *cloud = (PowderCloud){0};
}

double cloud_mass(const PowderCloud *cloud) {
    double sums[4] = {0};
    for (int z = 0; z < cloud->size[2]; z++)
        for (int y = cloud->low[1]; y < cloud->high[1]; y++) {
            const float *row = cloud->snow + cloud_index(cloud, 0, y, z);
            for (int x = cloud->low[0]; x < cloud->high[0]; x++)
                sums[x & 3] += row[x];
        }
    return (sums[0] + sums[1] + sums[2] + sums[3]) * cloud->cell * cloud->cell * cloud->cell;
}

float cloud_fastest(const PowderCloud *cloud) {
    float fastest = 0;
    for (int k = 0; k < 3; k++)
        for (int z = 0; z < cloud->size[2]; z++)
            for (int y = cloud->low[1]; y < cloud->high[1]; y++) {
                const float *row = cloud->velocity[k] + cloud_index(cloud, 0, y, z);
                PRAGMA(omp simd reduction(max : fastest))
                for (int x = cloud->low[0]; x < cloud->high[0]; x++)
                    fastest = maxf(fabsf(row[x]), fastest);
            }
    return fastest;
}

static float blend_layer(const PowderCloud *cloud, const float *layer, Vec2 at) {
    float x = clampf(at.x - 0.5f, 0, (float)cloud->size[0] - 1), y = clampf(at.y - 0.5f, 0, (float)cloud->size[1] - 1);
    const float *near = layer + cloud_index(cloud, (int)x, (int)y, 0), *far = near + cloud->size[0] + 1;
    x -= floorf(x);
    return lerpf(lerpf(near[0], near[1], x), lerpf(far[0], far[1], x), y - floorf(y));
}

float cloud_sample(const PowderCloud *cloud, const float *values, Vec3 at) {
    float z = clampf(at.z - 0.5f, 0, (float)cloud->size[2] - 1);
    const float *layer = values + cloud_index(cloud, 0, 0, (int)z);
    return lerpf(blend_layer(cloud, layer, plan(at)), blend_layer(cloud, layer + cloud_layer(cloud), plan(at)),
                 z - floorf(z));
}

float cloud_ground_at(const PowderCloud *cloud, Vec2 at) {
    return blend_layer(cloud, cloud->ground, at);
}

void cloud_include(PowderCloud *cloud, int x, int y) {
    bool empty = cloud->high[0] == 0;
    for (int k = 0; k < 2; k++) {
        int at = k ? y : x, low = at < WINDOW_ROOM ? 0 : (at - WINDOW_ROOM) / WINDOW_GRAIN * WINDOW_GRAIN;
        int high = ((at + WINDOW_ROOM) / WINDOW_GRAIN + 1) * WINDOW_GRAIN;
        high = high > cloud->size[k] ? cloud->size[k] : high;
        cloud->low[k] = empty || low < cloud->low[k] ? low : cloud->low[k];
        cloud->high[k] = high > cloud->high[k] ? high : cloud->high[k];
    }
}

static Vec3 velocity_at(const PowderCloud *cloud, Vec3 at) {
    return vec3(cloud_sample(cloud, cloud->velocity[0], add3(at, vec3(0.5f, 0, 0))),
                cloud_sample(cloud, cloud->velocity[1], add3(at, vec3(0, 0.5f, 0))),
                cloud_sample(cloud, cloud->velocity[2], raised(at, 0.5f)));
}

static bool sow_billows(Context *ctx, PowderCloud *cloud, const bool *taken) {
    const float eagerness = 0.3f; // the chance in a step
    for (int z = 0; z < cloud->size[2]; z++)
        for (int y = cloud->low[1]; y < cloud->high[1]; y++)
            for (int x = cloud->low[0]; x < cloud->high[0]; x++) {
                size_t i = cloud_index(cloud, x, y, z);
                if (cloud->snow[i] < VISIBLE_POWDER || taken[i])
                    continue;
                uint64_t key = random_key(random_key(ctx->seed, cloud->steps), i);
                Vec3 at = vec3((float)x + random_unit(key, 1), (float)y + random_unit(key, 2),
                               (float)z + random_unit(key, 3));
                if (random_unit(key, 0) < eagerness &&
                    !ARRAY_PUSH(ctx, &cloud->billows, (Billow){at, 0, cloud->next_id++}))
                    return false;
            }
    return true;
}

bool cloud_move_billows(Context *ctx, PowderCloud *cloud, float dt) {
    Billow *billows = cloud->billows.items;
    PARALLEL_FOR_MANY(ctx, 512, cloud->billows.count)
    for (size_t b = 0; b < cloud->billows.count; b++) {
        Vec3 at = along3(billows[b].at, velocity_at(cloud, billows[b].at), dt / cloud->cell);
        at.z = maxf(at.z, 0);
        bool inside = at.x > 0 && at.y > 0 && at.x < (float)cloud->size[0] && at.y < (float)cloud->size[1] &&
                      at.z < (float)cloud->size[2];
        billows[b].at = at;
        billows[b].age =
            inside && cloud_sample(cloud, cloud->snow, at) > 0.3f * VISIBLE_POWDER ? billows[b].age + dt : -1;
    }
    bool *taken = NEW(ctx, bool, cloud_length(cloud));
    if (!taken)
        return false;
    size_t kept = 0;
    for (size_t b = 0; b < cloud->billows.count; b++) {
        if (billows[b].age < 0)
            continue;
        Vec3 corner = max3(sub3(billows[b].at, vec3(0.5f, 0.5f, 0.5f)), vec3(0, 0, 0));
        for (int k = 0; k < 8; k++)
            taken[cloud_index(cloud, (int)corner.x + (k & 1), (int)corner.y + (k >> 1 & 1), (int)corner.z + (k >> 2))] =
                true;
        billows[kept++] = billows[b];
    }
    cloud->billows.count = kept;
    bool ok = sow_billows(ctx, cloud, taken);
    free(taken);
    return ok;
}
