// Stepping the BCRE model: the order of its parts, and the sand that leaves edges.
#include "solvers/granular/bcre.h"

#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"
#include "materials/water.h"

#define COURANT 0.4f
#define BRIM 1.5 // cells of sand, at the speed of a fall through half a cell: the most that an edge lets by
#define DEEP 2.0 // cells of rolling sand, beyond which that grows as over a weir

// Sand leaves an edge in whole parcels, so the last is drawn by chance. What lies at the edge may make a smaller one.
static bool spill(Context *ctx, Bcre *bcre, Stack *stack, const Stack *beside, double mass) {
    const BcreLaw *law = &bcre->law;
    Granular *store = bcre->store;
    uint64_t key;
    memcpy(&key, &stack->mass, sizeof key);
    key =
        random_key(random_key(key ^ ctx->seed, (uint64_t)store->next_id), (uint64_t)(beside - store->bed.stacks.items));
    double whole = law->density * PI / 6 * pow(law->parcel, 3), each = fmin(whole, stack->rolling);
    if (each < whole / 8)
        return true;
    Vec2 centre = stack_centre(&store->bed, beside), way = unit2(sub2(centre, stack_centre(&store->bed, stack)));
    for (int n = (int)(mass / each + random_unit(key, 0)); n > 0 && stack->rolling >= each; n--) {
        key = random_key(key, 1);
        Vec2 at = add2(centre, scale2(vec2(random_unit(key, 0) - 0.5f, random_unit(key, 1) - 0.5f), 0.9f * law->cell));
        float height = lerpf(stack->rest, minf(stack->top, beside->ceiling), random_unit(key, 2));
        float speed = sqrtf((float)GRAVITY * law->cell) * (0.2f + random_unit(key, 3));
        Granule parcel = {store->next_id++, each, at_height(at, minf(height, beside->ceiling - 0.1f * law->cell)),
                          at_height(scale2(way, speed), -speed / 2),
                          .radius = law->parcel / 2 * (float)cbrt(each / whole)};
        if (!ARRAY_PUSH(ctx, &store->grains, parcel))
            return false;
        bcre_give(bcre, stack, -each, -each);
    }
    return true;
}

static BcreGrid grid_of(const Bcre *bcre) {
    return (BcreGrid){bcre->law,        bcre->per_height,    bcre->store->bed.stacks.items, bcre->index.around.items,
                      bcre->lids.items, bcre->outflows.items};
}

// Lists the stacks that spill.
static bool flow_on_host(Context *ctx, Bcre *bcre, float seconds) {
    const BcreGrid grid = grid_of(bcre);
    uint32_t count = (uint32_t)bcre->store->bed.stacks.count;
    if (!ARRAY_RESERVE(ctx, &bcre->senders, count + 1))
        return false;
    uint8_t *senders = memset(bcre->senders.items, 0, count);
    PRAGMA(omp parallel for schedule(dynamic, 512) num_threads(ctx->threads) if (count > 2048))
    for (uint32_t s = 0; s < count; s++)
        grid.outflows[s] = bcre_outflow(&grid, s, seconds);
    for (uint32_t s = 0; s < count; s++) {
        const Outflow *out = grid.outflows + s;
        for (int k = 0; k < 2; k++)
            if (out->to[k] != NO_INDEX)
                senders[out->to[k]] |= 1 << (out->bearings[k] + BEARINGS / 2) % BEARINGS;
        if ((out->spills[0] || out->spills[1]) && !ARRAY_PUSH(ctx, &bcre->listed, s))
            return false;
    }
    PRAGMA(omp parallel for schedule(static) num_threads(ctx->threads) if (count > 8192))
    for (uint32_t s = 0; s < count; s++)
        bcre_gather(&grid, s, senders[s]);
    return true;
}

static bool flow(Context *ctx, Bcre *bcre, float seconds) {
    Stack *stacks = bcre->store->bed.stacks.items;
    double brim = BRIM * sqrt(GRAVITY * bcre->law.cell) * seconds * bcre->per_height;
    bcre->listed.count = 0;
    if (!ARRAY_RESERVE(ctx, &bcre->outflows, bcre->store->bed.stacks.count + 1) ||
        !(bcre->device ? bcre_device_flow : flow_on_host)(ctx, bcre, seconds))
        return false;
    for (const uint32_t *s = bcre->listed.items; s < bcre->listed.items + bcre->listed.count; s++) {
        const Outflow *out = bcre->outflows.items + *s;
        for (int k = 0; k < 2; k++) {
            double head = stacks[*s].rolling / bcre->per_height / bcre->law.cell;
            if (out->spills[k] && !spill(ctx, bcre, stacks + *s, stacks + out->to[k],
                                         fmin(out->moved[k], brim * fmax(pow(head / DEEP, 1.5), 1))))
                return false;
        }
    }
    return true;
}

// With a device, only the stacks that the host has borrowed can have come to the frontier.
static bool widen_bed(Context *ctx, Bcre *bcre) {
    const Indices *borrowed = bcre->device ? bcre_device_borrowed(ctx, bcre) : NULL;
    for (size_t k = 0, count = borrowed ? borrowed->count : bcre->store->bed.stacks.count; k < count; k++) {
        uint32_t s = borrowed ? borrowed->items[k] : (uint32_t)k;
        BcreGrid grid = grid_of(bcre);
        if (bcre_is_at_frontier(&grid, s) && !bed_surround(ctx, &bcre->index, s))
            return false;
    }
    return true;
}

bool bcre_advance(Context *ctx, Bcre *bcre, double seconds) {
    float speed = bcre->law.speed;
    for (size_t p = 1; p < obstacles_part_count(bcre->obstacles); p++)
        speed = maxf(speed, obstacles_part(bcre->obstacles, p).fastest);
    int steps = (int)ceil(seconds * speed / (COURANT * bcre->law.cell) - 1e-6);
    for (int k = 0; k < steps; k++) {
        float step = (float)(seconds / steps);
        if (!bcre_move_parcels(ctx, bcre, step) || !widen_bed(ctx, bcre) || !bcre_meet_bodies(ctx, bcre, step) ||
            !flow(ctx, bcre, step) || !obstacles_advance(ctx, bcre->obstacles, seconds / steps) ||
            !context_running(ctx))
            return false;
    }
    return !bcre->device || bcre_device_fetch_all(ctx, bcre);
}

void bcre_close(Bcre *bcre) {
    if (!bcre)
        return;
    bed_index_close(&bcre->index);
    bcre_device_close(bcre);
    free(bcre->listed.items), free(bcre->senders.items), free(bcre->outflows.items), free(bcre->lids.items),
        free(bcre->covered.items);
    free(bcre->steps_in.items), free(bcre->velocities.items);
    free(bcre);
}

Bcre *bcre_open(Context *ctx, const BcreLaw *law, Granular *store, Obstacles *obstacles) {
    Bcre *bcre = NEW(ctx, Bcre, 1);
    if (!bcre)
        return NULL;
    *bcre = (Bcre){*law, store, obstacles, .per_height = law->density * SAND_PACKING * law->cell * law->cell};
    store->touches.count = 0;
    if (granular_take_bed(ctx, store, &bcre->index, obstacles,
                          (BedKind){law->cell, false, law->density, law->parcel}) &&
        (!ctx->device || bcre_device_open(ctx, bcre)))
        return bcre;
    bcre_close(bcre);
    return NULL;
}

// Sand on it. Rolling grains come to rest within about a cell, so that the heap stands close to θ₀.

static BcreLaw sand_law(const SandTraits *traits) {
    static const double cells_across[] = {28, 44, 70}; // the cube of the sand's volume, by quality
    double side = cbrt(traits->volume), speed = 0.6 * sqrt(GRAVITY * side);
    double cell = isnan(traits->spacing) ? side / cells_across[traits->quality] : traits->spacing;
    return (BcreLaw){.cell = (float)cell,
                     .rest_slope = (float)tan(traits->repose),
                     .start_slope = (float)tan(traits->repose + 3 * DEGREE),
                     .rate = (float)(2 * speed / cell),
                     .speed = (float)speed,
                     .parcel = (float)(0.7 * cell),
                     .density = traits->density};
}

static SandNeeds sand_needs(const SandTraits *traits) {
    BcreLaw law = sand_law(traits);
    return (SandNeeds){
        .parcel = law.parcel, .slice = 0.5 * sqrt(law.cell / GRAVITY), .spacing = law.cell, .bytes = 45, .asleep = 0.9};
}

static void *sand_open(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles) {
    BcreLaw law = sand_law(traits);
    return bcre_open(ctx, &law, store, obstacles);
}

static bool sand_advance(Context *ctx, void *solver, double seconds) {
    return bcre_advance(ctx, solver, seconds);
}

static void sand_close(void *solver) {
    bcre_close(solver);
}

const SandSolver sand_bcre = {sand_needs, sand_open, sand_advance, sand_close};
