// The cloud's store, and its billows.
#include "solvers/powder/cloud.h"

#include <string.h>

#include "base/random.h"
#include "solvers/powder/parts.h"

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

double cloud_mass_in(const void *powder_cloud, Stint layers) {
    enum { LANES = 8 };
    const PowderCloud *cloud = powder_cloud;
    double sums[LANES] = {0}, sum = 0;
    for (int z = (int)layers.first; z < (int)layers.end; z++)
        for (int y = cloud->low[1]; y < cloud->high[1]; y++) {
            const float *row = cloud->snow + cloud_index(cloud, 0, y, z);
            int x = cloud->low[0];
            for (; x + LANES <= cloud->high[0]; x += LANES)
                for (int k = 0; k < LANES; k++)
                    sums[k] += row[x + k];
            for (; x < cloud->high[0]; x++)
                sum += row[x];
        }
    for (int k = 0; k < LANES; k++)
        sum += sums[k];
    return sum * cloud->cell * cloud->cell * cloud->cell;
}

double cloud_mass(const PowderCloud *cloud) {
    return cloud_mass_in(cloud, (Stint){0, (size_t)cloud->size[2]});
}

float cloud_fastest(Context *ctx, const PowderCloud *cloud) {
    float fastest = 0;
    PRAGMA(omp parallel for schedule(static) num_threads(ctx->threads) reduction(max : fastest))
    for (int z = 0; z < cloud->size[2]; z++)
        for (int k = 0; k < 3; k++)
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

enum { VACANT, TAKEN, SOWN }; // a cell, as to billows

static uint64_t sowing_key(const Context *ctx, const PowderCloud *cloud, size_t cell) {
    return random_key(random_key(ctx->seed, cloud->steps), cell);
}

static bool sow_billows(Context *ctx, PowderCloud *cloud, uint8_t *cells) {
    const float eagerness = 0.3f; // the chance in a step
    FOR_CLOUD_ROWS (ctx, cloud, y, z)
        for (size_t i = cloud_index(cloud, cloud->low[0], y, z); i < cloud_index(cloud, cloud->high[0], y, z); i++)
            if (cloud->snow[i] >= VISIBLE_POWDER && cells[i] == VACANT &&
                random_unit(sowing_key(ctx, cloud, i), 0) < eagerness)
                cells[i] = SOWN;
    const size_t row = cloud_index(cloud, 0, 1, 0), layer = cloud_layer(cloud), length = cloud_length(cloud);
    for (const uint8_t *found = cells; (found = memchr(found, SOWN, length - (size_t)(found - cells))); found++) {
        size_t i = (size_t)(found - cells), x = i % row, y = i % layer / row, z = i / layer;
        uint64_t key = sowing_key(ctx, cloud, i);
        Vec3 at = vec3((float)x + random_unit(key, 1), (float)y + random_unit(key, 2), (float)z + random_unit(key, 3));
        if (!ARRAY_PUSH(ctx, &cloud->billows, (Billow){at, 0, cloud->next_id++}))
            return false;
    }
    return true;
}

// Returns those that stay.
static Stint carry_billows(PowderCloud *cloud, Stint own, float dt) {
    Billow *billows = cloud->billows.items;
    size_t kept = own.first;
    for (size_t b = own.first; b < own.end; b++) {
        Vec3 at = along3(billows[b].at, velocity_at(cloud, billows[b].at), dt / cloud->cell);
        at.z = maxf(at.z, 0);
        bool inside = at.x > 0 && at.y > 0 && at.x < (float)cloud->size[0] && at.y < (float)cloud->size[1] &&
                      at.z < (float)cloud->size[2];
        if (inside && cloud_sample(cloud, cloud->snow, at) > 0.3f * VISIBLE_POWDER)
            billows[kept++] = (Billow){at, billows[b].age + dt, billows[b].id};
    }
    return (Stint){own.first, kept};
}

static void mark_taken(const PowderCloud *cloud, Stint layers, uint8_t *cells) {
    for (size_t b = 0; b < cloud->billows.count; b++) {
        Vec3 corner = max3(sub3(cloud->billows.items[b].at, vec3(0.5f, 0.5f, 0.5f)), vec3(0, 0, 0));
        for (int z = (int)corner.z; z < (int)corner.z + 2; z++)
            for (int k = 0; k < 4 && stint_has(layers, (size_t)z); k++)
                cells[cloud_index(cloud, (int)corner.x + (k & 1), (int)corner.y + (k >> 1), z)] = TAKEN;
    }
}

bool cloud_move_billows(Context *ctx, PowderCloud *cloud, float dt) {
    Stint kept[MOST_STINTS] = {0};
    PARALLEL_STINTS (ctx, own, 512, cloud->billows.count)
        kept[own.index] = carry_billows(cloud, own, dt);
    cloud->billows.count = stints_close_up(kept, cloud->billows.items, sizeof(Billow));
    uint8_t *cells = NEW(ctx, uint8_t, cloud_length(cloud));
    if (!cells)
        return false;
    PARALLEL_STINTS (ctx, layers, 4, (size_t)cloud->size[2] + 1)
        mark_taken(cloud, layers, cells);
    bool ok = sow_billows(ctx, cloud, cells);
    free(cells);
    return ok;
}
