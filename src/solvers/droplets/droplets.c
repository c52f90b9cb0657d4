// Sharing drops among threads. The region is cut into upright lanes, which pass a second each on their own. Drops that
// come to an edge wait there, and then catch up in turn. The lanes follow from the work and not from the threads.
#include "compute/parallel.h"
#include "compute/sort.h"
#include "solvers/droplets/parts.h"

static const double TICK = 1.0 / 72;       // s at true size: half the time in which a drop gets up to speed
static const float NARROWEST_LANE = 0.05f; // m at true size
enum { TICKS_IN_SPAN = 72, TICKS_BETWEEN_SORTS = 288, LEAST_SHARED = 1200 }; // the last in drops

Droplet droplet_begun(const DropletLaw *law, Droplet drop, int64_t id) {
    drop.id = id;
    drop.knot = NO_INDEX;
    drop.waymark = drop.position;
    drop.radius = droplet_rest_radius(law, drop.mass, drop.normal);
    return drop;
}

bool droplets_add(Context *ctx, Droplets *store, Droplet drop) {
    return ARRAY_PUSH(ctx, &store->list, droplet_begun(&store->law, drop, store->next_id++));
}

// The edges lie elsewhere in each span, so that they leave no mark.
static size_t cut_lanes(const Wetter *whole, Wetter lanes[MOST_LANES]) {
    const Droplets *store = whole->store;
    float low = wetter_across(whole, store->region.low), width = wetter_across(whole, store->region.high) - low;
    size_t work = store->list.count + whole->span->tick_ends[whole->span->ticks - 1];
    size_t edges = (size_t)minf(minf(sqrtf((float)work / LEAST_SHARED), width / (NARROWEST_LANE * store->law.scale)),
                                MOST_LANES - 1);
    float offset = random_unit(wetter_key(whole, -3), 0);
    for (size_t l = 0; l <= edges; l++) {
        lanes[l] = *whole;
        lanes[l].next_id = store->next_id + (int64_t)l, lanes[l].id_stride = (int64_t)edges + 1;
        if (l)
            lanes[l - 1].high = lanes[l].low = low + width * ((float)l - offset) / (float)edges;
    }
    return edges + 1;
}

static uint8_t home_of(const Wetter *lanes, size_t count, Vec3 point) {
    float across = wetter_across(lanes, point);
    size_t home = 0;
    for (size_t l = 1; l < count; l++)
        home += across >= lanes[l].low;
    return (uint8_t)home;
}

static bool find_homes(Pool *pool, const Wetter *lanes, size_t count, Span *span) {
    const Droplets *store = lanes->store;
    size_t drops = store->list.count, all = drops + store->knots.count;
    if (!(span->homes = POOL_NEW(pool, uint8_t, all)))
        return false;
    span->knot_homes = span->homes + drops;
    PARALLEL_FOR_MANY(pool->ctx, 256, all)
    for (size_t i = 0; i < all; i++)
        span->homes[i] =
            home_of(lanes, count, i < drops ? store->list.items[i].position : store->knots.items[i - drops].position);
    return true;
}

// The last drops take the places of those that are gone.
static void sweep_up(Droplets *store) {
    for (size_t i = store->list.count; i-- > 0;)
        if (store->list.items[i].mass == 0)
            store->list.items[i] = store->list.items[--store->list.count];
}

// Neighbours in space become neighbours in memory, in strips that lie along the lanes.
static void sort_drops(Context *ctx, Droplets *store, Vec3 across) {
    size_t count = store->list.count;
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count);
    Droplet *old = POOL_NEW(&pool, Droplet, count);
    float per_strip = 1 / (4 * FINDER_REACH * store->law.scale);
    PARALLEL_FOR_MANY(ctx, 256, count)
    for (size_t i = 0; i < (pool.failed ? 0 : count); i++) {
        Vec3 at = scale3(sub3((old[i] = store->list.items[i]).position, store->region.low), per_strip);
        keys[i] = (uint64_t)clampf(dot3(at, across), 0, 2047) << 11 |
                  (uint64_t)clampf(at.x + at.y + at.z - dot3(at, across), 0, 2047);
    }
    if (!pool.failed && sort_order(ctx, keys, count, order)) {
        PARALLEL_FOR_MANY(ctx, 256, count)
        for (size_t i = 0; i < count; i++)
            store->list.items[i] = old[order[i]];
    }
    pool_free(&pool);
}

static void pass_span(Wetter whole, Span span, DropletAccount *account) {
    Context *ctx = whole.ctx;
    Pool pool = {ctx};
    Wetter lanes[MOST_LANES];
    whole.span = &span;
    size_t count = shower_aim(&whole, &pool, &span) ? cut_lanes(&whole, lanes) : 0;
    if (count && find_homes(&pool, lanes, count, &span)) {
        PARALLEL_FOR(ctx, 1)
        for (size_t l = 0; l < count; l++) {
            Wetter own = lanes[l]; // apart from the others' lines of cache
            lane_run(&own, (uint8_t)l);
            lanes[l] = own;
        }
        if (lanes_join(lanes, count))
            lane_run_strays(&whole, lanes, count), lanes_join(&whole, 1);
    }
    for (size_t l = 0; l <= count; l++) {
        Wetter *lane = l < count ? &lanes[l] : &whole;
        account->in += lane->account.in, account->out += lane->account.out;
        lane_free(lane);
    }
    pool_free(&pool);
}

bool droplets_advance(Context *ctx, Droplets *store, const Rays *rays, const Shower *shower, double seconds,
                      DropletAccount *account) {
    Wetter whole = {ctx, store, &store->law, rays, shower, .low = -INFINITY, .high = INFINITY, .id_stride = 1};
    Vec3 size = box_size(store->region), across = vec3(size.x >= size.y, size.x < size.y, 0);
    size_t ticks = (size_t)ceil(seconds / (TICK * droplet_pace(&store->law)) - 1e-6);
    for (size_t done = 0; done < ticks && context_running(ctx); done += TICKS_IN_SPAN) {
        Span span = {store->time, seconds / (double)ticks, ticks - done < TICKS_IN_SPAN ? ticks - done : TICKS_IN_SPAN,
                     across};
        if (store->list.count > LEAST_SHARED && store->ticks % TICKS_BETWEEN_SORTS < span.ticks)
            sort_drops(ctx, store, across);
        pass_span(whole, span, account);
        store->time += (double)span.ticks * span.tick, store->ticks += span.ticks;
        sweep_up(store);
        trails_dry(store);
    }
    return context_running(ctx);
}

double droplets_mass(const Droplets *store) {
    double mass = 0;
    for (size_t i = 0; i < store->list.count; i++)
        mass += store->list.items[i].mass;
    for (size_t i = 0; i < store->knots.count; i++)
        mass += store->knots.items[i].mass;
    return mass;
}

void droplets_free(Droplets *store) {
    ARRAY_FREE(&store->holds);
    ARRAY_FREE(&store->list);
    ARRAY_FREE(&store->knots);
    *store = (Droplets){0};
}
