// Which grains may touch: their leashes, the grid that holds those, and each chunk's pairs.
#include "solvers/dem/parts.h"

#include <string.h>

#include "compute/cluster.h"

#define CLOSE 1.03f // of the distance at which a pair touches

Quad leash_of(const Dem *dem, const Ball *ball, bool strayed) {
    return leash_round(ball, strayed, dem->step, dem->diameter, dem->law.bridge);
}

static size_t cell_of_leash(const LeashGrid *grid, Quad leash) {
    size_t cell = 0;
    for (int axis = 2; axis >= 0; axis--)
        cell = cell * grid->cells.size[axis] +
               wrapped_cell(&grid->cells, axis, unwrapped_cell(&grid->cells, axis, leash[axis]));
    return cell;
}

static Bucket empty_bucket(uint32_t next) {
    return (Bucket){{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN}, .next = next};
}

static void fill_slot(LeashGrid *grid, uint32_t slot, uint32_t ball, Quad leash) {
    Bucket *bucket = grid->buckets.items + slot / SLOTS;
    uint32_t lane = slot % SLOTS;
    bucket->x[lane] = leash[0], bucket->y[lane] = leash[1], bucket->z[lane] = leash[2], bucket->radius[lane] = leash[3];
    bucket->balls[lane] = ball, bucket->used |= 1u << lane;
}

static bool grid_insert(Context *ctx, LeashGrid *grid, uint32_t ball, Quad leash) {
    size_t cell = cell_of_leash(grid, leash);
    uint32_t at = grid->heads.items[cell];
    while (at && grid->buckets.items[at].used == (1u << SLOTS) - 1)
        at = grid->buckets.items[at].next;
    if (!at) {
        at = (uint32_t)grid->buckets.count;
        if (!ARRAY_PUSH(ctx, &grid->buckets, empty_bucket(grid->heads.items[cell])))
            return false;
        grid->heads.items[cell] = at;
    }
    grid->slots.items[ball] = at * SLOTS + (uint32_t)__builtin_ctz(~grid->buckets.items[at].used);
    fill_slot(grid, grid->slots.items[ball], ball, leash);
    return true;
}

bool pairs_file_leash(Context *ctx, Dem *dem, uint32_t ball) {
    LeashGrid *grid = &dem->grid;
    Bucket *bucket = grid->buckets.items + grid->slots.items[ball] / SLOTS;
    uint32_t lane = grid->slots.items[ball] % SLOTS;
    bucket->x[lane] = NAN, bucket->used &= ~(1u << lane);
    return grid_insert(ctx, grid, ball, dem->leashes.items[ball]);
}

void pairs_plan_grid(Dem *dem, Box box) {
    LeashGrid *grid = &dem->grid;
    float largest = 0;
    for (size_t i = 0; i < dem->count; i++)
        largest = maxf(largest, dem->radii.items[i]);
    grid->widest = largest + MOST_SLACK * dem->diameter + dem->law.bridge, grid->period = dem->law.period;
    Quad extent = quad(box_size(box), 0), period = {grid->period.x, grid->period.y};
    float cell = 2.02f * grid->widest;
    int *size = grid->cells.size;
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (int)clampf(period[axis] > 0 ? period[axis] / cell : extent[axis] / cell + 8, 3, 4096);
        grid->cells.per_cell[axis] = period[axis] > 0 ? (float)size[axis] / period[axis] : 1 / cell;
    }
    while (!(period[0] > 0) && (double)size[0] * size[1] * size[2] > 8.0 * (double)dem->count + 4096) {
        int *longest = size + (size[0] >= size[1] && size[0] >= size[2] ? 0 : size[1] >= size[2] ? 1 : 2);
        *longest = *longest * 3 / 4;
    }
}

// Turns each ball's cell into its slot, as if they were inserted in turn. Heads are left as the last slots of their
// cells, and `chain` gets the bucket that follows each.
static bool deal_slots(Context *ctx, LeashGrid *grid, size_t count, Indices *chain) {
    bool ok = ARRAY_PUSH(ctx, chain, 0);
    for (uint32_t *slot = grid->slots.items; ok && slot < grid->slots.items + count; slot++) {
        uint32_t *head = &grid->heads.items[*slot];
        bool has_room = *head && (*head + 1) % SLOTS;
        *slot = has_room ? *head + 1 : (uint32_t)chain->count * SLOTS;
        ok = has_room || ARRAY_PUSH(ctx, chain, *head / SLOTS);
        *head = *slot;
    }
    return ok;
}

static bool grid_fill(Context *ctx, Dem *dem) {
    LeashGrid *grid = &dem->grid;
    Box box = box_empty();
    for (size_t i = 0; i < dem->count; i++)
        box = box_with(box, quad_xyz(dem->leashes.items[i]));
    pairs_plan_grid(dem, box);
    size_t cells = (size_t)grid->cells.size[0] * grid->cells.size[1] * grid->cells.size[2];
    if (!ARRAY_RESERVE(ctx, &grid->heads, cells) || !ARRAY_RESERVE(ctx, &grid->slots, dem->count))
        return false;
    memset(grid->heads.items, 0, cells * sizeof *grid->heads.items);
    PARALLEL_FOR_MANY(ctx, 512, dem->count)
    for (size_t i = 0; i < dem->count; i++)
        grid->slots.items[i] = (uint32_t)cell_of_leash(grid, dem->leashes.items[i]);
    Indices chain = {0};
    bool ok = deal_slots(ctx, grid, dem->count, &chain) && ARRAY_RESERVE(ctx, &grid->buckets, chain.count);
    grid->buckets.count = ok ? chain.count : 0;
    for (size_t cell = 0; cell < cells; cell++)
        grid->heads.items[cell] /= SLOTS;
    PARALLEL_STINTS (ctx, own, 256, grid->buckets.count) {
        for (size_t b = own.first; b < own.end; b++)
            grid->buckets.items[b] = empty_bucket(chain.items[b]);
        for (uint32_t i = 0; i < dem->count; i++)
            if (stint_has(own, grid->slots.items[i] / SLOTS))
                fill_slot(grid, grid->slots.items[i], i, dem->leashes.items[i]);
    }
    ARRAY_FREE(&chain);
    return ok;
}

bool pairs_add(Context *ctx, Pairs *pairs, Pair ends, Springs springs) {
    size_t count = pairs->ends.count;
    if (count % WIDTH == 0) {
        if (!ARRAY_RESERVE(ctx, &pairs->ends, count + WIDTH) || !ARRAY_RESERVE(ctx, &pairs->springs, count + WIDTH))
            return false;
        for (int k = 0; k < WIDTH; k++)
            pairs->ends.items[count + k] = ends;
    }
    pairs->ends.items[count] = ends, pairs->springs.items[count] = springs;
    pairs->ends.count = pairs->springs.count = count + 1;
    return true;
}

bool pairs_press(Context *ctx, const Dem *dem, Grip grip, Pairs *pairs, const Side sides[2], Indices *scratch,
                 Lookahead wanted) {
    InstructionSet isa = instruction_set();
    if (!ARRAY_RESERVE(ctx, scratch, pairs->ends.count + PADDING))
        return false;
    size_t count = PICK_KERNEL(dem_find, isa)(&dem->law, pairs, sides, scratch->items);
    PICK_KERNEL(dem_press, isa)(dem, grip, pairs, sides, scratch->items, count, wanted);
    return true;
}

static Pair pair_of(const Dem *dem, uint32_t a, uint32_t b) {
    return dem->grain_of.items[a] < dem->grain_of.items[b] ? (Pair){a, b} : (Pair){b, a};
}

// Before the first step. Other ranks' balls have not been made.
static Quad first_place(const Dem *dem, const Granules *grains, uint32_t ball) {
    if (is_own_ball(dem, ball))
        return dem->now.items[ball].place;
    const Granule *grain = &grains->items[dem->grain_of.items[ball]];
    return ball >= dem->free_count ? dem->now.items[ball].place : quad(grain->position, grain->radius);
}

static Springs recall(const Dem *dem, Pair pair, const Granules *grains, const Touches *touches) {
    Quad a = first_place(dem, grains, pair.first), b = first_place(dem, grains, pair.second);
    float apart = gap_squared(a, b, dem->law.period);
    if (apart >= square(a[3] + b[3]))
        return (Springs){0};
    const uint32_t *range = dem->first_touch.items + dem->grain_of.items[pair.first];
    int64_t second = grains->items[dem->grain_of.items[pair.second]].id;
    for (const Touch *touch = touches->items + range[0]; touch < touches->items + range[1]; touch++)
        if (touch->second == second)
            return (Springs){quad(touch->shear, touch->forgiven), quad(touch->roll, 0)};
    return (Springs){{0, 0, 0, dem->law.forgives ? a[3] + b[3] - sqrtf(apart) : 0}};
}

static bool list_halo(Context *ctx, Chunk *chunk) {
    enum { REMEMBERED = 2048 };
    uint32_t seen[REMEMBERED];
    memset(seen, 0xff, sizeof seen);
    chunk->halo.count = 0;
    if (!ARRAY_RESERVE(ctx, &chunk->halo, chunk->pairs.ends.count + 1))
        return false;
    for (const Pair *pair = chunk->pairs.ends.items; pair < chunk->pairs.ends.items + chunk->pairs.ends.count; pair++) {
        uint32_t other = pair->first - chunk->start < chunk->count ? pair->second : pair->first;
        chunk->halo.items[chunk->halo.count] = other;
        chunk->halo.count += (other - chunk->start >= chunk->count) & (seen[other % REMEMBERED] != other);
        seen[other % REMEMBERED] = other;
    }
    return true;
}

// Close pairs come first, so that the springs in use lie together in memory.
static bool pair_chunk(Context *ctx, const Dem *dem, Chunk *chunk, const Granules *grains, const Touches *touches) {
    DemSearch *search = PICK_KERNEL(dem_search, instruction_set());
    chunk->pairs.ends.count = chunk->fresh.count = 0;
    for (uint32_t i = chunk->start; i < chunk->start + chunk->count; i++) {
        if (!search(ctx, &dem->grid, dem->leashes.items[i], &chunk->found))
            return false;
        uint32_t *found = chunk->found.items;
        size_t count = 0;
        for (size_t k = 0; k < chunk->found.count; k++) // leave out those that have had their turn
            found[count] = found[k], count += found[k] - chunk->start > i - chunk->start;
        if (!ARRAY_RESERVE(ctx, &chunk->fresh, chunk->fresh.count + count + 1))
            return false;
        size_t close = 0;
        for (size_t k = 0; k < count; k++) {
            Quad a = dem->now.items[i].place, b = first_place(dem, grains, found[k]);
            bool is_close = gap_squared(a, b, dem->law.period) < square(CLOSE * (a[3] + b[3]));
            chunk->fresh.items[chunk->fresh.count] = pair_of(dem, i, found[k]), chunk->fresh.count += !is_close;
            found[close] = found[k], close += is_close;
        }
        for (size_t k = 0; k < close; k++) {
            Pair pair = pair_of(dem, i, found[k]);
            if (!pairs_add(ctx, &chunk->pairs, pair, recall(dem, pair, grains, touches)))
                return false;
        }
    }
    for (size_t k = 0; k < chunk->fresh.count; k++)
        if (!pairs_add(ctx, &chunk->pairs, chunk->fresh.items[k], (Springs){0}))
            return false;
    return list_halo(ctx, chunk);
}

typedef struct Beginning {
    const Granules *grains;
    const Touches *touches;
} Beginning;

static void begin_chunk(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *user) {
    (void)ahead;
    const Beginning *b = user;
    if (pair_chunk(ctx, dem, chunk, b->grains, b->touches))
        walls_begin(ctx, dem, chunk, b->grains, b->touches);
}

bool pairs_begin(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches) {
    if (!ARRAY_RESERVE(ctx, &dem->leashes, dem->count) || !ARRAY_RESERVE(ctx, &dem->first_leashes, dem->count) ||
        !ARRAY_RESERVE(ctx, &dem->last_added, dem->count))
        return false;
    PARALLEL_FOR_MANY(ctx, 512, dem->count)
    for (size_t i = 0; i < dem->count; i++) {
        const Ball ball = is_own_ball(dem, i) || i >= dem->free_count
                              ? dem->now.items[i]
                              : ball_of_grain(&grains->items[dem->grain_of.items[i]]);
        dem->first_leashes.items[i] = dem->leashes.items[i] =
            i < dem->free_count ? leash_of(dem, &ball, false) : ball.place;
        dem->last_added.items[i] = NO_INDEX;
    }
    dem->added.count = dem->first_pairs = dem->added_pairs = 0;
    if (!grid_fill(ctx, dem))
        return false;
    chunks_each(ctx, dem, true, begin_chunk, &(Beginning){grains, touches});
    for (size_t c = 0; c < dem->chunk_count; c++)
        dem->first_pairs += dem->chunks.items[c].pairs.ends.count;
    return context_running(ctx) && (!dem->share.is_split || share_begin(ctx, dem, grains));
}

static bool was_added(const Dem *dem, Pair pair) {
    for (uint32_t k = dem->last_added.items[pair.first]; k != NO_INDEX; k = dem->added.items[k].next)
        if (dem->added.items[k].other == pair.second)
            return true;
    return false;
}

// Lists the pairs that a chunk's strays lack, with the lower ball first.
static void find_fresh(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *user) {
    (void)ahead, (void)user;
    DemSearch *search = PICK_KERNEL(dem_search, instruction_set());
    chunk->fresh.count = 0;
    for (size_t s = 0; s < chunk->strays.count; s++) {
        uint32_t i = chunk->strays.items[s];
        Quad mine = dem->first_leashes.items[i];
        if (!search(ctx, &dem->grid, dem->leashes.items[i], &chunk->found) || !walls_survey(ctx, dem, chunk, i))
            return;
        for (size_t k = 0; k < chunk->found.count; k++) {
            uint32_t j = chunk->found.items[k];
            Quad its = dem->first_leashes.items[j];
            Pair pair = i < j ? (Pair){i, j} : (Pair){j, i};
            bool from_the_start = gap_squared(mine, its, dem->law.period) < square(mine[3] + its[3]);
            if (!from_the_start && !was_added(dem, pair) && !ARRAY_PUSH(ctx, &chunk->fresh, pair))
                return;
        }
    }
}

static bool add_fresh(Context *ctx, Dem *dem, Pair fresh) {
    uint32_t *last = dem->last_added.items + fresh.first;
    if (!ARRAY_PUSH(ctx, &dem->added, (AddedPair){fresh.second, *last}))
        return false;
    *last = (uint32_t)dem->added.count - 1;
    Chunk *low = dem->chunks.items + fresh.first / CHUNK;
    Chunk *high = fresh.second < dem->free_count ? dem->chunks.items + fresh.second / CHUNK : low;
    Pair pair = pair_of(dem, fresh.first, fresh.second);
    return (!is_own_ball(dem, low->start) || pairs_add(ctx, &low->pairs, pair, (Springs){0})) &&
           (high == low || !is_own_ball(dem, high->start) || pairs_add(ctx, &high->pairs, pair, (Springs){0}));
}

bool pairs_follow_strays(Context *ctx, Dem *dem) {
    size_t strays = 0;
    if (dem->share.is_split && !share_strays(ctx, dem))
        return false;
    for (Chunk *chunk = dem->chunks.items; chunk < dem->chunks.items + dem->chunk_count; chunk++)
        for (size_t s = 0; s < chunk->strays.count; s++, strays++)
            if (!pairs_file_leash(ctx, dem, chunk->strays.items[s]))
                return false;
    chunks_each(ctx, dem, strays > 100, find_fresh, NULL);
    if (dem->share.is_split && !share_borders(ctx, dem))
        return false;
    size_t added = 0;
    for (Chunk *chunk = dem->chunks.items; chunk < dem->chunks.items + dem->chunk_count; chunk++)
        for (const Pair *fresh = chunk->fresh.items; fresh < chunk->fresh.items + chunk->fresh.count; fresh++) {
            if (was_added(dem, *fresh)) // two strays find each other
                continue;
            if (!add_fresh(ctx, dem, *fresh))
                return false;
            added += is_own_ball(dem, fresh->first);
        }
    dem->added_pairs += dem->share.is_split ? cluster_count(ctx, added, NULL) : added;
    return context_running(ctx);
}
