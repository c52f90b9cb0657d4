// The DEM's course: from the store to chunks, step by step, and back.
#include "solvers/dem/parts.h"

#include <string.h>

#include "compute/sort.h"

float dem_damping_ratio(double restitution, bool hertz) {
    double decay = -log(fmax(restitution, 1e-3)), linear = decay / sqrt(PI * PI + decay * decay);
    return (float)(hertz ? sqrt(1.25) * linear : linear); // Antypov and Elliott 2011
}

void dem_set_grip(Dem *dem, Grip grains) {
    dem->law.grains = grains;
}

void dem_keep_crushes(Dem *dem, Crushes *crushes) {
    dem->kept_crushes = crushes;
}

void dem_divide_touches(Dem *dem, Share *share) {
    dem->touch_share = share;
}

Dem *dem_open(Context *ctx, const DemLaw *law, Obstacles *obstacles) {
    Dem *dem = NEW(ctx, Dem, 1);
    if (dem)
        dem->law = *law, dem->obstacles = obstacles;
    return dem;
}

static void empty_chunk(Chunk *c) {
    free(c->pairs.ends.items), free(c->pairs.springs.items), free(c->fresh.items);
    free(c->wall_pairs.ends.items), free(c->wall_pairs.springs.items);
    free(c->halo.items), free(c->touching.items), free(c->strays.items), free(c->found.items);
    free(c->barriers.items), free(c->gathered.items), free(c->nearest.items), free(c->hugs.items);
    free(c->pinches.items), free(c->planes.items), free(c->ghosts.items), free(c->ghost_loads.items),
        free(c->shoves.items);
    memset(c, 0, sizeof *c);
}

void dem_close(Dem *dem) {
    if (!dem)
        return;
    dem_device_close(dem);
    for (size_t k = 0; k < dem->chunks.count; k++)
        empty_chunk(dem->chunks.items + k);
    free(dem->ball_of.items);
    free(dem->grain_of.items), free(dem->first_touch.items), free(dem->keys.items);
    free(dem->now.items), free(dem->next.items), free(dem->leashes.items), free(dem->first_leashes.items);
    free(dem->last_added.items), free(dem->added.items), free(dem->chunks.items), free(dem->parts.items);
    free(dem->grid.heads.items), free(dem->grid.buckets.items), free(dem->grid.slots.items);
    free(dem->radii.items), free(dem->crushes.items);
    free(dem->share.border.items), free(dem->share.is_on_border.items), free(dem->share.packed.items);
    free(dem);
}

static int compare_ids(const void *a, const void *b) {
    int64_t first = ((const Granule *)a)->id, second = ((const Granule *)b)->id;
    return (first > second) - (first < second);
}

// Finds where each one's touches start.
static bool index_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches) {
    if (!ARRAY_RESERVE(ctx, &dem->first_touch, grains->count + 2) || !ARRAY_RESERVE(ctx, touches, 1))
        return false;
    size_t kept = 0;
    for (size_t i = 0, t = 0; i < grains->count; i++) {
        dem->first_touch.items[i] = (uint32_t)kept;
        for (; t < touches->count && touches->items[t].first <= grains->items[i].id; t++)
            if (touches->items[t].first == grains->items[i].id)
                touches->items[kept++] = touches->items[t];
    }
    dem->first_touch.items[grains->count] = (uint32_t)kept;
    touches->count = kept;
    return true;
}

// Puts two zeros after each of the low 14 bits.
static uint64_t spread_bits(float cells) {
    uint64_t x = (uint64_t)clampf(cells, 0, 16383);
    x = (x | x << 16) & 0x0000ff0000ffu;
    x = (x | x << 8) & 0x00f00f00f00fu;
    x = (x | x << 4) & 0x0c30c30c30c3u;
    return (x | x << 2) & 0x249249249249u;
}

static bool sort_balls(Context *ctx, Dem *dem, const Granules *grains) {
    size_t count = dem->count = grains->count;
    if (!ARRAY_RESERVE(ctx, &dem->keys, count) || !ARRAY_RESERVE(ctx, &dem->grain_of, count) ||
        !ARRAY_RESERVE(ctx, &dem->now, count) || !ARRAY_RESERVE(ctx, &dem->next, count) ||
        !ARRAY_RESERVE(ctx, &dem->radii, count))
        return false;
    Box box = box_empty();
    double radii = 0;
    dem->free_count = 0;
    for (const Granule *grain = grains->items; grain < grains->items + count; grain++)
        box = box_with(box, grain->position), radii += grain->radius, dem->free_count += !grain->fixed;
    dem->diameter = (float)(2 * radii / (double)count);
    float per_cell = 0.5f / dem->diameter;
    PARALLEL_FOR_MANY(ctx, 512, count)
    for (size_t i = 0; i < count; i++) {
        Vec3 cell = scale3(sub3(grains->items[i].position, box.low), per_cell);
        dem->keys.items[i] = spread_bits(cell.x) | spread_bits(cell.y) << 1 | spread_bits(cell.z) << 2 |
                             (uint64_t)grains->items[i].fixed << 42;
    }
    dem->chunk_count = (dem->free_count + CHUNK - 1) / CHUNK;
    return sort_order(ctx, dem->keys.items, count, dem->grain_of.items);
}

// Of the free balls, a rank makes only its own. A device needs all.
static bool make_balls(Context *ctx, Dem *dem, Granules *grains, Touches *touches, bool for_device) {
    for (size_t i = 1; i < grains->count; i++)
        if (grains->items[i].id < grains->items[i - 1].id)
            qsort(grains->items, grains->count, sizeof(Granule), compare_ids);
    if (!sort_balls(ctx, dem, grains) || !share_choose(ctx, dem))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < dem->count; i++) {
        const Granule *grain = grains->items + dem->grain_of.items[i];
        dem->radii.items[i] = grain->radius;
        if (for_device)
            dem->now.items[i] = ball_of_grain(grain);
        else if (is_own_ball(dem, i) || i >= dem->free_count)
            dem->now.items[i] = dem->next.items[i] = ball_of_grain(grain);
    }
    return share_take_touches(ctx, dem, grains, touches) && index_touches(ctx, dem, grains, touches);
}

// Other ranks' chunks are empty, so that loops over all find nothing in them.
static bool take_grains(Context *ctx, Dem *dem, Granules *grains, Touches *touches) {
    if (!make_balls(ctx, dem, grains, touches, false))
        return false;
    while (dem->chunks.count < dem->chunk_count) {
        if (!ARRAY_RESERVE(ctx, &dem->chunks, dem->chunks.count + 1))
            return false;
        memset(dem->chunks.items + dem->chunks.count++, 0, sizeof(Chunk));
    }
    for (size_t c = 0; c < dem->chunk_count; c++) {
        size_t left = dem->free_count - c * CHUNK;
        if (!is_own_ball(dem, c * CHUNK))
            empty_chunk(dem->chunks.items + c);
        dem->chunks.items[c].start = (uint32_t)(c * CHUNK), dem->chunks.items[c].count = left < CHUNK ? left : CHUNK;
    }
    dem->number = dem->travel = 0;
    return crush_begin(ctx, dem, grains) && pairs_begin(ctx, dem, grains, touches);
}

void dem_note_touch(Dem *dem, const Granules *grains, Touch *touches, uint32_t ball, int64_t second, Springs springs) {
    uint32_t grain = dem->grain_of.items[ball];
    if (touches)
        touches[dem->first_touch.items[grain + 1]++] =
            (Touch){grains->items[grain].id, second, quad_xyz(springs.shear), quad_xyz(springs.roll), springs.shear[3]};
    else
        dem->first_touch.items[grain + 2]++;
}

// Lists in `touching` the pairs that overlap now and that this chunk answers for. New ones have slack springs.
static void list_overlaps(Context *ctx, const Dem *dem, Chunk *chunk) {
    chunk->touching.count = 0;
    if (!ARRAY_RESERVE(ctx, &chunk->touching, chunk->pairs.ends.count + 1))
        return;
    for (uint32_t p = 0; p < chunk->pairs.ends.count; p++) {
        Pair pair = chunk->pairs.ends.items[p];
        Quad a = dem->now.items[pair.first].place, b = dem->now.items[pair.second].place;
        bool mine = (pair.first - chunk->start < chunk->count) | (pair.first >= dem->free_count);
        chunk->touching.items[chunk->touching.count] = p;
        chunk->touching.count += mine & (gap_squared(a, b, dem->law.period) < square(a[3] + b[3]));
    }
}

static Springs springs_now(const Dem *dem, const Pairs *pairs, uint32_t p) {
    return pairs->springs.items[p].roll[3] == dem->number ? pairs->springs.items[p] : (Springs){0};
}

// Those whose first ball is free, or else fixed.
static void note_chunk(Dem *dem, const Granules *grains, const Chunk *chunk, bool of_fixed, Touch *touches) {
    for (size_t t = 0; t < chunk->touching.count; t++) {
        uint32_t p = chunk->touching.items[t];
        Pair pair = chunk->pairs.ends.items[p];
        if ((pair.first >= dem->free_count) != of_fixed)
            continue;
        if (touches)
            dem_note_touch(dem, grains, touches, pair.first, grains->items[dem->grain_of.items[pair.second]].id,
                           springs_now(dem, &chunk->pairs, p));
        else
            dem_note_touch(dem, grains, NULL, pair.first, 0, (Springs){0});
    }
    for (uint32_t p = 0; !of_fixed && p < chunk->planes.count; p++)
        if (chunk->planes.items[p].used)
            dem_note_touch(dem, grains, touches, chunk->wall_pairs.ends.items[p].first,
                           wall_id(chunk->planes.items[p].normal), springs_now(dem, &chunk->wall_pairs, p));
}

typedef struct GrainLists {
    const Granules *grains;
    Touch *touches;
} GrainLists;

static void note_free_balls(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *user) {
    (void)ctx, (void)ahead;
    const GrainLists *lists = user;
    note_chunk(dem, lists->grains, chunk, false, lists->touches);
}

// A fixed ball may touch those of several chunks.
static void note_touches(Context *ctx, Dem *dem, const Granules *grains, Touch *touches) {
    chunks_each(ctx, dem, true, note_free_balls, &(GrainLists){grains, touches});
    for (size_t c = 0; c < dem->chunk_count && dem->free_count < dem->count; c++)
        note_chunk(dem, grains, dem->chunks.items + c, true, touches);
}

static void return_balls(const Dem *dem, const Granules *grains, size_t start, size_t end) {
    for (size_t i = start; i < end; i++) {
        Granule *grain = grains->items + dem->grain_of.items[i];
        const Ball *ball = dem->now.items + i;
        grain->position = quad_xyz(ball->place), grain->velocity = quad_xyz(ball->motion);
        grain->spin = quad_xyz(ball->spin);
    }
}

typedef void TouchLister(Context *ctx, Dem *dem, const Granules *grains, Touch *touches);

static bool return_touches(Context *ctx, Dem *dem, const Granules *grains, Touches *touches, TouchLister *list) {
    uint32_t *first = memset(dem->first_touch.items, 0, (grains->count + 2) * sizeof(uint32_t));
    list(ctx, dem, grains, NULL);
    for (size_t i = 1; i < grains->count + 2; i++)
        first[i] += first[i - 1];
    if (!context_running(ctx) || !ARRAY_RESERVE(ctx, touches, first[grains->count + 1] + 1))
        return false;
    touches->count = first[grains->count + 1];
    list(ctx, dem, grains, touches->items);
    return share_return_touches(ctx, dem, grains, touches);
}

static void return_chunk(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *grains) {
    (void)ahead;
    return_balls(dem, grains, chunk->start, chunk->start + chunk->count);
    list_overlaps(ctx, dem, chunk);
}

static bool return_grains(Context *ctx, Dem *dem, Granules *grains, Touches *touches) {
    chunks_each(ctx, dem, true, return_chunk, grains);
    return share_join_grains(ctx, dem, grains) && return_touches(ctx, dem, grains, touches, note_touches) &&
           crush_end(ctx, dem, grains);
}

static void fetch_balls(const Dem *dem, const Chunk *chunk) {
    const Ball *balls = dem->now.items;
    const uint32_t *halo = chunk->halo.items;
    for (uint32_t i = chunk->start, end = i + chunk->count; i < end; i++)
        fetch(balls + i);
    for (size_t k = 0, count = chunk->halo.count; k < count; k++)
        fetch(&balls[halo[k]].place), fetch(&balls[halo[k]].spin);
}

static Lookahead look_ahead(const Dem *dem, const Chunk *chunk, const Chunk *ahead) {
    Lookahead wanted = {.written = dem->next.items + chunk->start,
                        .leashes = dem->leashes.items + chunk->start,
                        .written_count = chunk->count};
    if (ahead) {
        wanted.read = dem->now.items + ahead->start, wanted.read_count = ahead->count;
        wanted.halo = ahead->halo.items, wanted.halo_count = ahead->halo.count;
    }
    return wanted;
}

static void step_chunk(Context *ctx, Dem *dem, Chunk *chunk, const Chunk *ahead, const void *surveys) {
    const bool survey = *(const bool *)surveys;
    Load loads[CHUNK + 1] = {0};
    Side side = {dem->now.items, loads, chunk->start, chunk->count};
    chunk->strays.count = 0;
    fetch_balls(dem, chunk);
    if ((survey && !walls_survey_moving(ctx, dem, chunk)) || !walls_press(ctx, dem, chunk, side) ||
        !pairs_press(ctx, dem, dem->law.grains, &chunk->pairs, (Side[]){side, side}, &chunk->touching,
                     look_ahead(dem, chunk, ahead)) ||
        !ARRAY_RESERVE(ctx, &chunk->strays, CHUNK))
        return;
    PICK_KERNEL(dem_move, instruction_set())(dem, chunk, loads);
    if (dem->crushing)
        crush_step(dem, chunk);
    if (!walls_hold(ctx, dem, chunk))
        return;
    const Ball *balls = dem->next.items;
    const float bridge = dem->law.bridge;
    Quad *leashes = dem->leashes.items;
    for (uint32_t i = chunk->start, end = i + chunk->count; i < end; i++) {
        if (has_strayed(leashes[i], balls[i].place, bridge))
            leashes[i] = leash_of(dem, balls + i, true), chunk->strays.items[chunk->strays.count++] = i;
    }
}

// Returns the speed of the fastest.
static float view_parts(Dem *dem) {
    float fastest = 0;
    for (size_t part = 1; part < dem->parts.count; part++) {
        dem->parts.items[part] = obstacles_part(dem->obstacles, part);
        fastest = maxf(fastest, dem->parts.items[part].fastest);
    }
    return fastest;
}

static bool step_all(Context *ctx, Dem *dem) {
    float moved = view_parts(dem) * dem->step;
    bool survey = dem->travel + moved > WALL_TRAVEL * dem->diameter;
    dem->travel = (survey ? 0 : dem->travel) + moved, dem->number++;
    chunks_each(ctx, dem, true, step_chunk, &survey);
    if (!context_running(ctx))
        return false;
    Ball *balls = dem->now.items;
    dem->now.items = dem->next.items, dem->next.items = balls;
    for (size_t part = 1; !dem->timeless && part < dem->parts.count; part++)
        for (size_t c = 0; c < dem->chunk_count; c++)
            obstacles_shove(dem->obstacles, part, dem->chunks.items[c].shoves.items[part]);
    return squeeze_out(ctx, dem) && (dem->timeless || obstacles_advance(ctx, dem->obstacles, dem->step)) &&
           crush_follow(ctx, dem) && pairs_follow_strays(ctx, dem);
}

// No grain or wall may come near the longest move in a step.
static bool count_steps(Context *ctx, Dem *dem, const Granules *grains, double seconds, size_t *steps) {
    float gain = length3(dem->law.gravity) * (float)seconds, wall_speed = view_parts(dem), rate = 0;
    size_t free_count = 0;
    for (const Granule *grain = grains->items; grain < grains->items + grains->count; grain++) {
        float speed = length3(grain->velocity);
        if (!isfinite(speed + largest3(grain->spin) + grain->position.x + grain->position.y + grain->position.z))
            return run_failed(ctx, "the motion of grain %lld is no longer finite; try --quality final",
                              (long long)grain->id);
        if (!grain->fixed)
            rate = maxf(rate, (maxf(speed, 2 * wall_speed) + gain) / grain->radius), free_count++;
    }
    *steps = free_count ? (size_t)ceil(seconds / fmin(dem->law.step, 0.9 * LONGEST_MOVE / (rate + 1e-30)) - 1e-6) : 0;
    return true;
}

// Leaves the steps in which walls crush or pinch grains, for which there are no kernels.
static bool advance_on_device(Context *ctx, Dem *dem, Granules *grains, Touches *touches, size_t *steps) {
    bool is_stuck = dem->kept_crushes && dem->kept_crushes->count;
    while (*steps && !is_stuck) {
        if (!make_balls(ctx, dem, grains, touches, true) ||
            !dem_device_run(ctx, dem, grains, touches, steps, &is_stuck))
            return false;
        if (dem->number == 0 && !share_restore_touches(ctx, dem, grains, touches))
            return false;
        if (dem->number == 0)
            break;
        PARALLEL_STINTS (ctx, own, 4096, dem->share.end_ball - dem->share.first_ball)
            return_balls(dem, grains, dem->share.first_ball + own.first, dem->share.first_ball + own.end);
        if (!share_join_grains(ctx, dem, grains) || !return_touches(ctx, dem, grains, touches, dem_device_note_touches))
            return false;
    }
    if (is_stuck)
        context_warn(ctx, "--device opencl: grains that a moving object crushes or pinches have no kernels, so the "
                          "sand runs on the processor while there are any");
    return true;
}

bool dem_advance(Context *ctx, Dem *dem, Granules *grains, Touches *touches, double seconds) {
    size_t steps;
    dem->parts.count = obstacles_part_count(dem->obstacles);
    if (!ARRAY_RESERVE(ctx, &dem->parts, dem->parts.count) || !count_steps(ctx, dem, grains, seconds, &steps))
        return false;
    if (!steps)
        return dem->timeless || obstacles_advance(ctx, dem->obstacles, seconds);
    dem->parts.items[STILL_PART] = (PartView){.mass = INFINITY};
    dem->step = (float)(seconds / (double)steps);
    if (ctx->device && !dem->timeless && !advance_on_device(ctx, dem, grains, touches, &steps))
        return false;
    while (steps) {
        if (!take_grains(ctx, dem, grains, touches))
            return false;
        // Strays leave pairs behind them, which a new start clears away.
        do {
            if (!step_all(ctx, dem))
                return false;
        } while (--steps && dem->number < MOST_STEPS && dem->added_pairs < dem->first_pairs + 2 * dem->free_count);
        if (!return_grains(ctx, dem, grains, touches))
            return false;
    }
    return true;
}

bool dem_relax(Context *ctx, Obstacles *obstacles, Granules *grains) {
    enum { ROUNDS = 8, STEPS = 8 };
    const DemLaw law = {.frequency = 1e5f, .damping_ratio = 0.4f, .shear_ratio = 1, .step = 4e-6};
    Dem *dem = dem_open(ctx, &law, obstacles);
    Touches touches = {0};
    bool ok = dem && (dem->timeless = true);
    for (int round = 0; ok && round < ROUNDS; round++) {
        ok = dem_advance(ctx, dem, grains, &touches, STEPS * law.step);
        for (Granule *grain = grains->items; grain < grains->items + grains->count; grain++)
            grain->velocity = grain->fixed ? grain->velocity : vec3(0, 0, 0);
    }
    dem_close(dem), free(touches.items);
    return ok;
}
