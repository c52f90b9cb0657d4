// The steps of a liquid, whatever its method.
#include "solvers/liquid/parts.h"

// Leaves the particles in `spare`, from which each brick fetches its own.
static bool begin_sort(Context *ctx, LiquidSolver *s) {
    Motes *motes = &s->liquid->motes, sorted;
    size_t count = motes->count;
    if (!census_take(ctx, &s->census, motes->items, sizeof(Mote), count) || !ARRAY_RESERVE(ctx, &s->spare, count) ||
        !ARRAY_RESERVE(ctx, &s->ties, count) || !ARRAY_RESERVE(ctx, &s->moves, count))
        return false;
    while (s->parishes.count < s->census.peopled)
        if (!ARRAY_PUSH(ctx, &s->parishes, (Parish){0}))
            return false;
    if (!walls_update(ctx, &s->walls, &s->census, false))
        return false;
    sorted = s->spare, sorted.count = count, s->spare = *motes, *motes = sorted;
    return true;
}

static void find_touches(Context *ctx, LiquidSolver *s, size_t brick) {
    const WallBrick *wall = s->walls.current.items[brick];
    Parish *parish = &s->parishes.items[brick];
    float reach = s->setup.method->reach * s->liquid->spacing;
    Nearest guess = {0};
    size_t motes = s->census.starts.items[(brick + 1) * BRICK_NODES] - s->census.starts.items[brick * BRICK_NODES];
    if (4 * motes < parish->most_motes) // bricks change their numbers, so each list would come to fit the fullest
        ARRAY_FREE(&parish->touches), ARRAY_FREE(&parish->pairs), parish->most_motes = 0;
    parish->most_motes = motes > parish->most_motes ? motes : parish->most_motes;
    parish->touches.count = 0;
    FOR_POINTS(&s->census, brick, i) {
        Ties *ties = &s->ties.items[i];
        *ties = (Ties){(uint32_t)parish->touches.count};
        if (!wall || !ARRAY_RESERVE(ctx, &parish->touches, parish->touches.count + MOST_TOUCHES))
            continue;
        ties->touches = (uint16_t)wall_touch(wall, s->obstacles, s->liquid->motes.items[i].position, reach, &guess,
                                             parish->touches.items + ties->touch);
        parish->touches.count += ties->touches;
    }
}

bool liquid_pair_up(Context *ctx, LiquidSolver *s, size_t arrays) {
    size_t count = s->liquid->motes.count;
    if (!ARRAY_RESERVE(ctx, &s->work, arrays * count))
        return false;
    for (size_t i = 0; i < count; i++)
        s->work.items[i] = quad(scale3(s->liquid->motes.items[i].position, 1 / s->liquid->spacing), 0);
    FOR_BRICKS(ctx, s, b)
    PICK_KERNEL(find_pairs, s->isa)(ctx, s, b, s->work.items);
    return context_running(ctx);
}

// A few stray drops do not set the step: the speed is that which all but one in a hundred keep under.
static float usual_top_speed(const LiquidSolver *s) {
    const Motes *motes = &s->liquid->motes;
    size_t bins[SPEED_BINS] = {0}, stride = motes->count / SPEED_SAMPLES + 1;
    size_t spared = motes->count / stride / 100;
    for (size_t i = s->device ? sph_device_count_speeds(s, bins, stride, &spared) : 0; i < motes->count; i += stride)
        bins[speed_bin(motes->items[i].velocity)]++;
    uint32_t bin = SPEED_BINS - 1;
    for (size_t faster = bins[bin]; bin > 0 && faster <= spared; faster += bins[bin])
        bin--;
    return sqrtf(float_of_bits((int32_t)((bin + 1) << SPEED_SHIFT)));
}

static float longest_step(const LiquidSolver *s, double elapsed) {
    const LiquidSetup *setup = &s->setup;
    float speed = usual_top_speed(s), step = INFINITY;
    if (setup->tap.flow > 0 && elapsed < setup->tap.seconds)
        speed = maxf(speed, length3(setup->tap.velocity));
    for (size_t p = 1; p < s->floaters.count; p++) {
        float fastest = obstacles_part(s->obstacles, p).fastest;
        speed = maxf(speed, fastest), step = minf(step, 0.8f * s->census.cell / (fastest + 1e-9f));
    }
    return minf(step, setup->method->longest_step(s, speed + 1e-9f));
}

bool mote_diverged(Context *ctx, const Mote *mote, double elapsed) {
    return run_failed(ctx, "liquid: particle %lld diverged after %.4g s; try another --method or --quality",
                      (long long)mote->id, elapsed);
}

static bool remove_gone(Context *ctx, LiquidSolver *s, double elapsed, LiquidAccount *account) {
    Motes *motes = &s->liquid->motes;
    size_t end = 0; // after the last that may be gone
    for (size_t b = 0; b < s->census.peopled; b++)
        end = s->parishes.items[b].has_gone ? s->census.starts.items[(b + 1) * BRICK_NODES] : end;
    for (size_t i = end; i-- > 0;) {
        Vec3 at = motes->items[i].position;
        if (!isfinite(at.x + at.y + at.z))
            return mote_diverged(ctx, &motes->items[i], elapsed);
        bool drained = is_drained(s, at);
        if (drained || is_lost(s, at))
            ++*(drained ? &account->drained : &account->lost), motes->items[i] = motes->items[--motes->count];
    }
    return true;
}

static bool take_step(Context *ctx, LiquidSolver *s, float dt) {
    if (!begin_sort(ctx, s))
        return false;
    FOR_BRICKS(ctx, s, b) {
        FOR_POINTS(&s->census, b, i)
        s->liquid->motes.items[i] = s->spare.items[s->census.order.items[i]];
        find_touches(ctx, s, b);
    }
    guide_steer(ctx, s, dt);
    floaters_begin(s, dt);
    return context_running(ctx) && s->setup.method->step(ctx, s, dt) && liquid_travel(ctx, s, dt);
}

bool liquid_advance(Context *ctx, LiquidSolver *s, double elapsed, double seconds, LiquidAccount *account) {
    if (s->device)
        sph_device_begin(s, seconds);
    for (double done = 0; done < seconds; account->steps++) {
        double steps = ceil((seconds - done) / longest_step(s, elapsed + done)), from = elapsed + done;
        if (!(steps < 1e8))
            return run_failed(ctx, "liquid: it ran away after %.4g s; try another --method, or a wider --spacing",
                              from);
        float dt = (float)((seconds - done) / fmax(steps, 1));
        done = steps <= 1 ? seconds : done + dt;
        s->is_last = steps <= 1;
        s->moment = random_key(ctx->seed, (uint64_t)llround(from * 1e7));
        bool ok = s->device ? sph_device_step(ctx, s, dt, from, account)
                            : take_step(ctx, s, dt) && remove_gone(ctx, s, from, account);
        if (!ok || !tap_pour(ctx, s, from, elapsed + done, account))
            return false;
    }
    account->iterations += s->iterations, s->iterations = 0;
    return !s->device || sph_device_end(ctx, s);
}

LiquidSolver *liquid_open(Context *ctx, const LiquidSetup *setup, Liquid *liquid, Obstacles *obstacles) {
    LiquidSolver *s = NEW(ctx, LiquidSolver, 1);
    if (!s)
        return NULL;
    *s = (LiquidSolver){
        *setup, liquid, obstacles, instruction_set(), .census = {2 * liquid->spacing}, .walls = {obstacles}};
    s->floaters.count = obstacles_part_count(obstacles);
    if ((s->floaters.items = NEW(ctx, Floater, s->floaters.count)) &&
        (!ctx->device || setup->method != &liquid_sph || sph_device_open(ctx, s)))
        return s;
    liquid_close(s);
    return NULL;
}

void liquid_close(LiquidSolver *s) {
    if (!s)
        return;
    for (size_t b = 0; b < s->parishes.count; b++)
        ARRAY_FREE(&s->parishes.items[b].touches), ARRAY_FREE(&s->parishes.items[b].pairs);
    sph_device_close(s);
    census_free(&s->census);
    walls_free(&s->walls);
    flip_free(s->grid);
    ARRAY_FREE(&s->spare);
    ARRAY_FREE(&s->parishes);
    ARRAY_FREE(&s->ties);
    ARRAY_FREE(&s->moves);
    ARRAY_FREE(&s->floaters);
    ARRAY_FREE(&s->work);
    free(s);
}

void liquid_free(Liquid *liquid) {
    ARRAY_FREE(&liquid->motes);
    ARRAY_FREE(&liquid->flecks);
    *liquid = (Liquid){0};
}
