// Matter off the ground: tufts that cling to objects or gather on them (Reynolds), and crumbs that fly.
#include "compute/parallel.h"
#include "geometry/buckets.h"
#include "materials/water.h"
#include "solvers/ground/parts.h"

static const double MOST_TUFTS = 60000;
static const float FALL_SPEED = 4;                              // that the air allows a crumb, m/s
static const float FLATTEST_SHED = 0.8f, STEEPEST_HELD = 0.55f; // cosines of a surface's tilt against the felt gravity

void litter_free(Litter *litter) {
    ARRAY_FREE(&litter->tufts);
    ARRAY_FREE(&litter->crumbs);
    *litter = (Litter){0};
}

double litter_volume(const Litter *litter) {
    double volume = 0;
    for (size_t i = 0; i < litter->tufts.count; i++)
        volume += litter->tufts.items[i].volume;
    for (size_t i = 0; i < litter->crumbs.count; i++)
        volume += litter->crumbs.items[i].volume;
    return volume;
}

bool crumb_throw(Context *ctx, Litter *litter, Vec3 position, Vec3 velocity, double volume) {
    return ARRAY_PUSH(ctx, &litter->crumbs, (Crumb){volume, position, velocity, litter->next_id++});
}

static Vec3 twice_area(const Barrier *barrier) {
    return cross3(sub3(barrier->corners[1], barrier->corners[0]), sub3(barrier->corners[2], barrier->corners[0]));
}

static void place_tuft(const Obstacles *obstacles, Tuft *tuft) {
    Barrier barrier = {{tuft->position, tuft->position, tuft->position}, tuft->part, tuft->barrier};
    obstacles_place(obstacles, &barrier);
    tuft->position = triangle_point(barrier.corners, tuft->at);
    tuft->normal = scale3(unit3(twice_area(&barrier)), tuft->side);
    tuft->velocity = obstacles_velocity(obstacles, &barrier, tuft->position);
}

static bool spread_tufts(Context *ctx, Tracker *t) {
    double area = 0, due = 0.5; // tufts
    t->barriers.count = 0;
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(t->obstacles); p++)
        if (!obstacles_gather_part(ctx, t->obstacles, p,
                                   box_padded(obstacles_part(t->obstacles, p).bounds, t->ground.plots->cell),
                                   &t->barriers))
            return false;
    for (size_t b = 0; b < t->barriers.count; b++)
        area += length3(twice_area(&t->barriers.items[b])) / 2;
    double each = fmax(square(t->ground.plots->cell), area / MOST_TUFTS);
    for (const Barrier *b = t->barriers.items; b < t->barriers.items + t->barriers.count; b++) {
        due += length3(twice_area(b)) / 2 / each;
        while (t->litter->tufts.count < (size_t)due) {
            double k = (double)t->litter->tufts.count;
            Vec2 at = vec2((float)fmod(0.5 + 0.7548776662 * k, 1), (float)fmod(0.5 + 0.5698402910 * k, 1));
            Tuft tuft = {0, b->part, b->index, at.x + at.y > 1 ? sub2(vec2(1, 1), at) : at, (float)each, 1};
            place_tuft(t->obstacles, &tuft);
            if (!ARRAY_PUSH(ctx, &t->litter->tufts, tuft))
                return false;
        }
    }
    return true;
}

static bool sees_sky(const Tracker *t, const Tuft *tuft) {
    float top = maxf(obstacles_part(t->obstacles, STILL_PART).bounds.high.z,
                     obstacles_part(t->obstacles, tuft->part).bounds.high.z);
    Vec3 from = raised(tuft->position, 0.3f * t->ground.plots->cell);
    return from.z > top || !obstacles_between(t->obstacles, from, at_height(plan(from), top), GATHER_ALL);
}

static void face_up(Tuft *tuft) {
    if (tuft->normal.z < 0)
        tuft->side = -tuft->side, tuft->normal = scale3(tuft->normal, -1);
}

// Shares a crumb among the tufts round it. Those that are `open` to the sky come first.
static bool take_crumb(Litter *litter, const Buckets *buckets, const bool *open, const Crumb *crumb, float reach) {
    double sum = 0;
    for (int pass = 0; pass < 2 && (!pass || sum > 0); pass++) {
        Nearby nearby = buckets_near(buckets, crumb->position);
        for (uint32_t i; (i = nearby_next(&nearby)) != NO_INDEX;) {
            Tuft *tuft = &litter->tufts.items[i];
            double weight =
                (open[i] ? 1 : 1e-3) * square(maxf(1 - length3(sub3(tuft->position, crumb->position)) / reach, 0));
            sum += pass ? 0 : weight;
            tuft->volume += pass ? crumb->volume * weight / sum : 0;
            if (pass && open[i] && weight > 0)
                face_up(tuft);
        }
    }
    return sum > 0;
}

bool tracker_sow_tufts(Context *ctx, Tracker *t, float reach) {
    Litter *litter = t->litter;
    for (const Tuft *tuft = litter->tufts.items; tuft < litter->tufts.items + litter->tufts.count; tuft++)
        if (tuft->volume > 0 && !crumb_throw(ctx, litter, tuft->position, raised(tuft->velocity, -1e-3f), tuft->volume))
            return false;
    litter->tufts.count = 0;
    if (!spread_tufts(ctx, t) || !litter->crumbs.count || !litter->tufts.count)
        return context_running(ctx);
    reach = maxf(reach, 2.5f * sqrtf(litter->tufts.items[0].area));
    Buckets buckets = {0};
    bool *open = NEW(ctx, bool, litter->tufts.count);
    bool ok = open && buckets_open(ctx, &buckets, litter->tufts.count, reach);
    for (uint32_t i = 0; ok && i < litter->tufts.count; i++) {
        buckets_add(&buckets, i, litter->tufts.items[i].position);
        open[i] = fabsf(litter->tufts.items[i].normal.z) > STEEPEST_HELD && sees_sky(t, &litter->tufts.items[i]);
    }
    size_t kept = 0;
    for (const Crumb *crumb = litter->crumbs.items; crumb < litter->crumbs.items + litter->crumbs.count; crumb++)
        if (!ok || largest3(crumb->velocity) == 0 || !take_crumb(litter, &buckets, open, crumb, reach))
            litter->crumbs.items[kept++] = *crumb;
    litter->crumbs.count = kept;
    buckets_free(&buckets);
    free(open);
    return ok;
}

// The disturbed post that it dips into, or NO_INDEX.
static uint32_t post_under(const Tracker *t, const Tuft *tuft) {
    const Plots *plots = t->ground.plots;
    uint32_t index =
        tuft->position.z < t->ground.bounds.high.z ? plots_post_at(plots, tuft->position, plots->cell) : NO_INDEX;
    if (index == NO_INDEX || !plots->list.items[index / PLOT_POSTS].is_changed ||
        tuft->position.z > plots->posts.items[index].top + plots->cell)
        return NO_INDEX;
    return index;
}

static void pick_up(const Tracker *t, Tuft *tuft, Post *post, uint64_t seed) {
    const Plots *plots = t->ground.plots;
    float patchy = 8 * smoothstep(0.1f, 0.5f, noise3(seed, scale3(tuft->position, 0.12f / plots->cell)));
    double room = fmax(patchy * t->law.cling * tuft->area - tuft->volume, 0), area = (double)plots->cell * plots->cell;
    double taken = fmin(room / area, 0.1 * post->load);
    post->load -= taken, tuft->volume += taken * area;
}

// What cannot rest on its surface falls off in crumbs, the sooner the harder it is shaken.
static bool lets_go(const Tracker *t, const Tuft *tuft, Vec3 acceleration, uint64_t key, float dt) {
    Vec3 felt = raised(scale3(acceleration, 0.3f), (float)GRAVITY);
    float tilt = dot3(tuft->normal, unit3(felt)), shaken = minf(length3(acceleration) / (float)GRAVITY, 4);
    float chance = smoothstep(FLATTEST_SHED, STEEPEST_HELD, tilt) * (1 + shaken) * dt / t->law.cling_time;
    return random_unit(key, 0) < chance;
}

static bool shed(Context *ctx, Tracker *t, Tuft *tuft, uint64_t key) {
    double volume = fmin(tuft->volume, fmax(0.5 * tuft->volume, t->law.cling * tuft->area * 8));
    float cell = t->ground.plots->cell, pieces = minf(ceilf((float)volume / (0.3f * cell * cell * cell)), 24);
    for (int k = 0; k < (int)pieces; k++) {
        uint64_t own = random_key(key, (uint64_t)k + 1);
        Vec3 way = direction_about(tuft->normal, random_unit(own, 1), random_unit(own, 2));
        Vec3 from = along3(tuft->position, way, (float)(tuft->volume / tuft->area) * random_unit(own, 3));
        if (!crumb_throw(ctx, t->litter, from, along3(tuft->velocity, way, 0.05f + 0.15f * length3(tuft->velocity)),
                         volume / pieces))
            return false;
    }
    tuft->volume -= volume;
    return true;
}

// A tuft looks at the sky in one tick of several.
static bool advance_tufts(Context *ctx, Tracker *t, float dt, TrackAccount *account) {
    enum { TICKS_A_LOOK = 8 };
    size_t count = t->litter->tufts.count;
    if (!ARRAY_RESERVE(ctx, &t->lots, count))
        return false;
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < count; i++) {
        Tuft *tuft = &t->litter->tufts.items[i];
        Vec3 before = tuft->velocity;
        place_tuft(t->obstacles, tuft);
        bool catches = t->law.snowfall > 0 && (t->ticks + i) % TICKS_A_LOOK == 0 &&
                       fabsf(tuft->normal.z) > STEEPEST_HELD && sees_sky(t, tuft);
        if (catches)
            face_up(tuft);
        uint32_t post = post_under(t, tuft);
        t->lots.items[i] =
            (Lot){post, catches,
                  (tuft->volume > 0 || catches || post != NO_INDEX) &&
                      lets_go(t, tuft, scale3(sub3(tuft->velocity, before), 1 / dt), random_key(t->moment, i), dt)};
    }
    for (size_t i = 0; i < count; i++) {
        Tuft *tuft = &t->litter->tufts.items[i];
        Lot lot = t->lots.items[i];
        if (lot.post != NO_INDEX)
            pick_up(t, tuft, &t->ground.plots->posts.items[lot.post], ctx->seed);
        if (lot.catches) {
            double fallen = TICKS_A_LOOK * dt * t->law.snowfall * tuft->area * tuft->normal.z;
            tuft->volume += fallen, account->fallen += fallen;
        }
        if (lot.sheds && tuft->volume > 0 && !shed(ctx, t, tuft, random_key(t->moment, i)))
            return false;
    }
    return true;
}

// A large crumb breaks over the posts round where it lands.
static void land(Plots *plots, uint32_t post, double volume) {
    double load = volume / ((double)plots->cell * plots->cell), share = load > 0.3 * plots->cell ? load / 6 : 0;
    for (int way = 0; way < 4 && share > 0; way++) {
        uint32_t other = plots_beside(plots, post, WAYS[way][0], WAYS[way][1]);
        if (other != NO_INDEX)
            plots_heap(plots, other, share), load -= share;
    }
    plots_heap(plots, post, load);
}

// Returns whether it is still a crumb.
static bool fly(Context *ctx, Tracker *t, Crumb *crumb, float dt, TrackAccount *account) {
    Plots *plots = t->ground.plots;
    Vec3 velocity = raised(crumb->velocity, -(float)GRAVITY * dt);
    velocity = scale3(velocity, 1 / (1 + dt * (float)GRAVITY * length3(velocity) / square(FALL_SPEED)));
    Vec3 to = along3(crumb->position, velocity, dt);
    uint32_t post = velocity.z < 0 && ground_survey(ctx, &t->ground, (Box){to, to})
                        ? plots_post_at(plots, to, plots->cell - dt * velocity.z)
                        : NO_INDEX;
    if (post != NO_INDEX && to.z <= plots->posts.items[post].top) {
        land(plots, post, crumb->volume);
        return false;
    }
    if (!obstacles_between(t->obstacles, crumb->position, to, GATHER_STILL))
        crumb->position = to, crumb->velocity = velocity;
    else if (obstacles_between(t->obstacles, crumb->position, raised(crumb->position, -plots->cell), GATHER_STILL))
        crumb->velocity = vec3(0, 0, 0);
    else
        crumb->velocity = vec3(0, 0, -0.3f * plots->cell / dt);
    bool is_lost = to.z < minf(t->ground.bounds.low.z, obstacles_part(t->obstacles, STILL_PART).bounds.low.z) - 1;
    account->lost += is_lost ? crumb->volume : 0;
    return !is_lost;
}

bool litter_advance(Context *ctx, Tracker *t, float dt, TrackAccount *account) {
    Litter *litter = t->litter;
    size_t kept = 0;
    for (Crumb *crumb = litter->crumbs.items; crumb < litter->crumbs.items + litter->crumbs.count; crumb++)
        if (largest3(crumb->velocity) == 0 || fly(ctx, t, crumb, dt, account))
            litter->crumbs.items[kept++] = *crumb;
    litter->crumbs.count = kept;
    return advance_tufts(ctx, t, dt, account) && context_running(ctx);
}
