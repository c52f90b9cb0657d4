// Wetting, drying and reading the map.
#include "geometry/wet_map.h"

#include "compute/parallel.h"

#include "base/random.h"
#include "base/spline.h"

// The film runs off in seconds, and the pores take minutes to dry.
static const float FILM_TIME = 6, DAMP = 0.55f, DRYING_TIME = 900;

void wet_map_free(WetMap *map) {
    free(map->bands), free(map->rounded);
    *map = (WetMap){0};
}

bool wet_map_create(Context *ctx, Vec2 corner, float cell, int columns, int rows, WetMap *map) {
    wet_map_free(map);
    *map = (WetMap){columns, rows, corner, cell, NEW(ctx, WetBand, (size_t)columns * (size_t)rows)};
    return map->bands != NULL;
}

static WetBand *band_at(const WetMap *map, WetBand *bands, float x, float y) {
    return x >= 0 && y >= 0 && x < (float)map->columns && y < (float)map->rows
               ? &bands[(size_t)y * (size_t)map->columns + (size_t)x]
               : NULL;
}

void wet_map_soak(WetMap *map, Vec2 point, float low, float high) {
    WetBand *band =
        band_at(map, map->bands, (point.x - map->corner.x) / map->cell, (point.y - map->corner.y) / map->cell);
    if (band)
        *band =
            band->wetness > 0 ? (WetBand){minf(band->low, low), maxf(band->high, high), 1} : (WetBand){low, high, 1};
}

static Vec2 in_front(const WetMap *map, Vec3 point, Vec3 normal) {
    return add2(plan(point), scale2(plan(normal), 1.5f * map->cell * smoothstep(0.5f, 0.1f, normal.z)));
}

void wet_map_splash(WetMap *map, Vec3 point, Vec3 normal) {
    wet_map_soak(map, in_front(map, point, normal), point.z - 2 * map->cell, point.z + map->cell);
}

void wet_map_dry(const Context *ctx, WetMap *map, double seconds) {
    float kept = expf(-(float)seconds / FILM_TIME), lost = DAMP * (float)seconds / DRYING_TIME;
    size_t count = (size_t)map->columns * (size_t)map->rows;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++) {
        float *wetness = &map->bands[i].wetness;
        *wetness = maxf(minf(*wetness, DAMP + (*wetness - DAMP) * kept) - lost, 0);
    }
}

// The wet bands among the sixteen round a point, with the weights of a cubic B-spline.
typedef struct Nearby {
    WetBand bands[16];
    float weights[16];
    int count;
} Nearby;

static void find_nearby(const WetMap *map, Vec2 point, Nearby *near) {
    float x = (point.x - map->corner.x) / map->cell - 0.5f, y = (point.y - map->corner.y) / map->cell - 0.5f;
    float across[4], up[4];
    cubic_weights(x - floorf(x), across), cubic_weights(y - floorf(y), up);
    x = floorf(x) - 1, y = floorf(y) - 1, near->count = 0;
    for (int k = 0; k < 16; k++) {
        const WetBand *band =
            band_at(map, map->rounded ? map->rounded : map->bands, x + (float)(k & 3), y + (float)(k >> 2));
        if (band && band->wetness > 0)
            near->bands[near->count] = *band, near->weights[near->count++] = across[k & 3] * up[k >> 2];
    }
}

// How far a height is within a band.
static float inset(const WetBand *band, float z) {
    return minf(z - band->low, band->high - z);
}

// Bands that end at one height leave a sharp line, as on a shore. Those that differ fade over their difference, or each
// would show as a tooth.
static float blur_at(const Nearby *near, float z, float cell, float least) {
    float total = 1e-9f, sum = 0, squares = 0;
    for (int k = 0; k < near->count; k++) {
        float within = clampf(inset(&near->bands[k], z) / cell, -6, 6), weight = near->weights[k];
        total += weight, sum += weight * within, squares += weight * within * within;
    }
    return cell * minf(least + 2 * sqrtf(maxf(squares / total - square(sum / total), 0)), 4);
}

float wet_map_at(const WetMap *map, Vec3 point, Vec3 normal) {
    Nearby near;
    find_nearby(map, in_front(map, point, normal), &near);
    if (!near.count)
        return 0;
    float blur = blur_at(&near, point.z, map->cell, map->rounded ? 1 : 0.15f), wetness = 0, cover = 0;
    for (int k = 0; k < near.count; k++) {
        float weight = near.weights[k] * smoothstep(-blur, blur, inset(&near.bands[k], point.z));
        cover += weight, wetness += weight * near.bands[k].wetness;
    }
    if (cover < 0.1f)
        return 0;
    // A slow noise hides the lattice's straight runs.
    float shift = cover < 0.8f ? 1.4f * noise3(83, scale3(point, 0.4f / map->cell)) * (0.8f - cover) * cover : 0;
    return wetness / cover * smoothstep(0.14f, 0.6f, cover + shift);
}
