// The order of a tick within a lane. Drops at rest cost nothing in one, and those that move go in turn.
#include <string.h>

#include "compute/parallel.h"
#include "solvers/droplets/parts.h"

enum { TICKS_BETWEEN_BREAKS = 6 };

uint32_t wetter_add(Wetter *w, Droplet drop) {
    uint32_t index = (uint32_t)(w->store->list.count + w->drops.count);
    drop = droplet_begun(w->law, drop, w->next_id);
    w->next_id += w->id_stride;
    return ARRAY_PUSH(w->ctx, &w->drops, drop) ? index : NO_INDEX;
}

static bool moves(const Droplet *drop) {
    return drop->mass > 0 && drop->motion != DROPLET_RESTS;
}

static void enlist(Wetter *w, uint32_t index) {
    if (moves(wetter_drop(w, index)))
        (void)ARRAY_PUSH(w->ctx, &w->moving, index);
}

static void enter_tick(Wetter *w, size_t tick) {
    w->tick = tick, w->time = w->span->start + (double)(tick + 1) * w->span->tick;
}

static bool strays(const Wetter *w, const Droplet *drop) {
    return !wetter_contains(w, drop->position, drop->radius) ||
           (drop->knot != NO_INDEX && !wetter_owns_knot(w, drop->knot));
}

// A merged drop takes the index of the one that came to it, so only new drops have to be enlisted.
static void take_tick(Wetter *w, bool rains) {
    size_t known = w->drops.count, kept = 0;
    for (size_t m = 0; m < w->moving.count; m++) {
        uint32_t index = w->moving.items[m];
        const Droplet *drop = wetter_drop(w, index);
        if (!moves(drop))
            continue;
        if (strays(w, drop)) {
            (void)ARRAY_PUSH(w->ctx, &w->strays, (Stray){index, (uint32_t)w->tick});
            continue;
        }
        (drop->motion == DROPLET_FLIES ? droplet_fly : droplet_run)(w, index, (float)w->span->tick);
        if (moves(wetter_drop(w, index)))
            w->moving.items[kept++] = index;
    }
    w->moving.count = kept;
    if (rains)
        shower_fall(w);
    if ((w->span->ticks - 1 - w->tick) % TICKS_BETWEEN_BREAKS == 0)
        trails_break(w);
    for (size_t k = known; k < w->drops.count; k++)
        enlist(w, (uint32_t)(w->store->list.count + k));
}

// Lists the drops of a lane. Since they are sorted now and then, most lie together and the rest can be skipped.
static bool gather(Context *ctx, const uint8_t *homes, size_t count, uint8_t home, Indices *found) {
    enum { RUN = 16 };
    for (const uint8_t *at = homes, *end = homes + count; (at = memchr(at, home, (size_t)(end - at)));) {
        if (!ARRAY_RESERVE(ctx, found, found->count + RUN))
            return false;
        size_t kept = found->count;
        for (const uint8_t *stop = end - at > RUN ? at + RUN : end; at < stop; kept += *at++ == home)
            found->items[kept] = (uint32_t)(at - homes);
        found->count = kept;
    }
    return true;
}

void lane_run(Wetter *w, uint8_t home) {
    if (!gather(w->ctx, w->span->homes, w->store->list.count, home, &w->members))
        return;
    finder_reserve(w, FIND_DROPS, w->members.count);
    for (size_t m = 0; m < w->members.count; m++)
        finder_file_drop(w, w->members.items[m]), enlist(w, w->members.items[m]);
    for (uint32_t k = 0; k < w->store->knots.count; k++)
        if (w->span->knot_homes[k] == home)
            trails_note(w, k);
    for (size_t tick = 0; tick < w->span->ticks && context_running(w->ctx); tick++)
        enter_tick(w, tick), take_tick(w, true);
}

// How a lane's own indices change in the store.
typedef struct Shift {
    uint32_t from, by;
} Shift;

static void shift(uint32_t *index, Shift change) {
    if (*index >= change.from && *index != NO_INDEX)
        *index += change.by;
}

static void shift_all(Indices *indices, Shift change) {
    for (size_t k = 0; k < indices->count; k++)
        shift(&indices->items[k], change);
}

static void join(Wetter *w, Shift drops, Shift knots) {
    Droplets *store = w->store;
    for (size_t k = 0; k < w->drops.count; k++) {
        shift(&w->drops.items[k].knot, knots);
        store->list.items[drops.from + drops.by + k] = w->drops.items[k];
    }
    for (size_t k = 0; k < w->knots.count; k++) {
        shift(&w->knots.items[k].next, knots);
        store->knots.items[knots.from + knots.by + k] = w->knots.items[k];
    }
    for (size_t k = 0; w->knots.count && k < w->members.count; k++)
        shift(&store->list.items[w->members.items[k]].knot, knots);
    for (size_t k = 0; k < w->continued.count; k++)
        shift(&store->knots.items[w->continued.items[k]].next, knots);
    for (size_t k = 0; k < w->strays.count; k++)
        shift(&w->strays.items[k].index, drops);
    shift_all(&w->bordering, drops);
    shift_all(&w->finders[FIND_DROPS].owners, drops);
    shift_all(&w->finders[FIND_KNOTS].owners, knots);
}

bool lanes_join(Wetter *lanes, size_t count) {
    Droplets *store = lanes->store;
    Shift drops[MOST_LANES + 1] = {{(uint32_t)store->list.count}},
                             knots[MOST_LANES + 1] = {{(uint32_t)store->knots.count}};
    for (size_t l = 0; l < count; l++) {
        drops[l + 1] = (Shift){drops[l].from, drops[l].by + (uint32_t)lanes[l].drops.count};
        knots[l + 1] = (Shift){knots[l].from, knots[l].by + (uint32_t)lanes[l].knots.count};
        store->next_id = lanes[l].next_id > store->next_id ? lanes[l].next_id : store->next_id;
    }
    if (!context_running(lanes->ctx) || !ARRAY_RESERVE(lanes->ctx, &store->list, store->list.count + drops[count].by) ||
        !ARRAY_RESERVE(lanes->ctx, &store->knots, store->knots.count + knots[count].by))
        return false;
    PARALLEL_STINTS (lanes->ctx, own, 1, count)
        for (size_t l = own.first; l < own.end; l++)
            join(&lanes[l], drops[l], knots[l]);
    store->list.count += drops[count].by, store->knots.count += knots[count].by;
    return true;
}

// Of two drops that touch across an edge, one at least lies over it. Most that do touch nothing.
static void keep_touching(Wetter whole, Wetter *lane) {
    Indices *drops = &lane->bordering;
    size_t kept = 0;
    whole.ignored = lane;
    for (size_t k = 0; k < drops->count; k++) {
        const Droplet *drop = wetter_drop(&whole, drops->items[k]);
        if (drop->mass > 0 && drop->motion == DROPLET_RESTS && droplet_find_touching(&whole, drop))
            drops->items[kept++] = drops->items[k];
    }
    drops->count = kept;
}

void lane_run_strays(Wetter *w, Wetter *lanes, size_t count) {
    size_t taken[MOST_LANES] = {0};
    w->others = lanes, w->other_count = count, w->next_id = w->store->next_id;
    PARALLEL_STINTS (w->ctx, own, 1, count)
        for (size_t l = own.first; l < own.end; l++)
            keep_touching(*w, &lanes[l]);
    for (size_t tick = 0; tick < w->span->ticks && context_running(w->ctx); tick++) {
        for (size_t l = 0; l < count; l++)
            for (; taken[l] < lanes[l].strays.count && lanes[l].strays.items[taken[l]].tick == tick; taken[l]++)
                enlist(w, lanes[l].strays.items[taken[l]].index);
        enter_tick(w, tick), take_tick(w, false);
    }
    for (const Wetter *lane = lanes; lane < lanes + count; lane++)
        for (size_t k = 0; k < lane->bordering.count; k++) {
            const Droplet *drop = wetter_drop(w, lane->bordering.items[k]);
            if (drop->mass > 0 && drop->motion == DROPLET_RESTS)
                droplet_settle(w, lane->bordering.items[k]);
        }
}

void lane_free(Wetter *w) {
    for (size_t k = 0; k < COUNT_OF(w->finders); k++)
        buckets_free(&w->finders[k].buckets), ARRAY_FREE(&w->finders[k].owners);
    ARRAY_FREE(&w->drops), ARRAY_FREE(&w->knots), ARRAY_FREE(&w->moving), ARRAY_FREE(&w->bordering);
    ARRAY_FREE(&w->strays), ARRAY_FREE(&w->wet), ARRAY_FREE(&w->continued), ARRAY_FREE(&w->members);
}
