// Sums over the store of sand, and the height and slope of its heap from a map of the lowest layer.
#include "world/sand.h"

enum { MAP_SIDE = 384, WINDOW = 2 };

void granular_free(Granular *store) {
    ARRAY_FREE(&store->grains);
    ARRAY_FREE(&store->bed.stacks);
    ARRAY_FREE(&store->touches), ARRAY_FREE(&store->crushes), ARRAY_FREE(&store->grazes);
    ARRAY_FREE(&store->points);
    *store = (Granular){0};
}

double granular_mass(const Granular *store) {
    double mass = 0;
    for (size_t i = 0; i < store->grains.count; i++)
        mass += store->grains.items[i].mass;
    for (size_t s = 0; s < store->bed.stacks.count; s++)
        mass += store->bed.stacks.items[s].mass;
    return mass;
}

// A grain at rest, or a stack.
typedef struct Piece {
    Vec2 at;
    float low, high, volume; // with its pores
} Piece;

typedef struct Plot {
    float low, high, volume;
} Plot;

typedef struct HeapMap {
    Vec2 corner;
    float cell;
    Plot *plots;
} HeapMap;

static bool piece_at(const Granular *store, const SandPlan *plan, size_t index, Piece *piece) {
    double bulk_density = SAND_PACKING * plan->traits.density;
    if (index < store->grains.count) {
        const Granule *g = &store->grains.items[index];
        *piece = (Piece){vec2(g->position.x, g->position.y), g->position.z - g->radius, g->position.z + g->radius,
                         (float)(g->mass / bulk_density)};
        return dot3(g->velocity, g->velocity) < 20 * g->radius; // slower than after a fall of its radius
    }
    const Stack *stack = &store->bed.stacks.items[index - store->grains.count];
    *piece = (Piece){scale2(vec2((float)stack->x + 0.5f, (float)stack->y + 0.5f), store->bed.cell), stack->floor,
                     stack->top, (float)(stack->mass / bulk_density)};
    return stack->top > stack->floor && isfinite(stack->floor);
}

static Plot *plot_at(const HeapMap *map, Vec2 point) {
    Vec2 at = scale2(sub2(point, map->corner), 1 / map->cell);
    return at.x >= 0 && at.y >= 0 && at.x < MAP_SIDE && at.y < MAP_SIDE ? &map->plots[(int)at.y * MAP_SIDE + (int)at.x]
                                                                        : NULL;
}

// Cells are whole numbers of the bed's, and centred on the sand.
static void place_map(const Granular *store, const SandPlan *plan, HeapMap *map) {
    double x = 0, y = 0, volume = 1e-30;
    Piece piece;
    for (size_t i = 0; i < store->grains.count + store->bed.stacks.count; i++)
        if (piece_at(store, plan, i, &piece))
            x += piece.volume * piece.at.x, y += piece.volume * piece.at.y, volume += piece.volume;
    float bed = store->bed.cell, cell = maxf(1.5f * plan->parcel, (float)cbrt(volume) / 40);
    map->cell = store->bed.stacks.count ? bed * ceilf(cell / bed - 0.25f + (cell < bed / 4)) : cell;
    map->corner = scale2(vec2(floorf((float)(x / volume) / map->cell) - 0.5f * MAP_SIDE,
                              floorf((float)(y / volume) / map->cell) - 0.5f * MAP_SIDE),
                         map->cell);
}

// What lies higher than all the sand of a plot could reach is on another level.
static void draw_map(const Granular *store, const SandPlan *plan, const HeapMap *map) {
    Piece piece;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < store->grains.count + store->bed.stacks.count; i++) {
            Plot *plot = piece_at(store, plan, i, &piece) ? plot_at(map, piece.at) : NULL;
            if (plot && pass == 0) {
                plot->high = plot->low = plot->volume > 0 ? minf(plot->low, piece.low) : piece.low;
                plot->volume += piece.volume;
            } else if (plot && piece.high < plot->low + 1.6f * plot->volume / square(map->cell) + 2 * map->cell) {
                plot->high = maxf(plot->high, piece.high);
            }
        }
}

// The gradient of the plane that fits the tops round a plot; negative unless all have sand.
static float gradient_at(const HeapMap *map, const Plot *plot) {
    Vec2 moment = {0};
    float spread = 0;
    for (int y = -WINDOW; y <= WINDOW; y++)
        for (int x = -WINDOW; x <= WINDOW; x++) {
            const Plot *other = plot + (ptrdiff_t)y * MAP_SIDE + x;
            if (other->volume == 0)
                return -1;
            moment = add2(moment, scale2(vec2((float)x, (float)y), other->high - plot->high));
            spread += (float)(x * x);
        }
    return length2(moment) / (spread * map->cell);
}

static double median_slope(const HeapMap *map, float height) {
    enum { BINS = 900 };
    int counts[BINS + 1] = {0}, total = 0;
    for (int y = WINDOW; y < MAP_SIDE - WINDOW; y++)
        for (int x = WINDOW; x < MAP_SIDE - WINDOW; x++) {
            const Plot *plot = &map->plots[y * MAP_SIDE + x];
            float share = (plot->high - plot->low) / height;
            float gradient = share > 0.25f && share < 0.8f ? gradient_at(map, plot) : -1;
            if (gradient >= 0)
                counts[(int)(atanf(gradient) / (PI_F / 2) * BINS)]++, total++;
        }
    int bin = 0;
    for (int below = counts[0]; 2 * below < total; below += counts[bin])
        bin++;
    return 90.0 * bin / BINS;
}

bool sand_measure(Context *ctx, const Granular *store, const SandPlan *plan, SandMeasures *measures) {
    *measures = (SandMeasures){granular_mass(store), (double)store->grains.count};
    for (size_t s = 0; s < store->bed.stacks.count; s++)
        measures->grains += store->bed.stacks.items[s].count;
    if (measures->mass == 0)
        return true;
    measures->particle_share = (double)store->grains.count / fmax(measures->grains, 1);
    if (plan->is_continuum) {
        double loose = granular_mass(&(Granular){.grains = store->grains});
        measures->grains = round(measures->mass / plan->traits.density / sphere_volume(plan->traits.grain_size / 2));
        measures->particle_share = loose / measures->mass;
    }
    HeapMap map = {.plots = NEW(ctx, Plot, (size_t)MAP_SIDE * MAP_SIDE)};
    if (!map.plots)
        return false;
    place_map(store, plan, &map);
    draw_map(store, plan, &map);
    for (int p = 0; p < MAP_SIDE * MAP_SIDE; p++)
        measures->height = maxf(map.plots[p].high - map.plots[p].low, (float)measures->height);
    measures->slope = measures->height > 0 ? median_slope(&map, (float)measures->height) : 0;
    free(map.plots);
    return true;
}
