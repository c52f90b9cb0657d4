// Finding the underside of what moves, over each post.
#include "compute/parallel.h"
#include "solvers/ground/parts.h"

static const float UNDERFOOT = 0.1f; // m; an object that is farther under a post's floor does not press it

// Threads take the rows of plots in turn.
typedef struct Pen {
    Tracker *tracker;
    int turn, last_turn; // the last is one less than a power of two
    uint32_t last_plot;  // a guess for the next search
    uint32_t barrier;
} Pen;

static bool has_row(const Pen *pen, int32_t y) {
    return (y >> 3 & pen->last_turn) == pen->turn;
}

static void cover_post(Pen *pen, int32_t x, int32_t y, Vec3 point) {
    Tracker *t = pen->tracker;
    const Plots *plots = t->ground.plots;
    if (pen->last_plot >= plots->list.count || plots->list.items[pen->last_plot].at[0] != x >> 3 ||
        plots->list.items[pen->last_plot].at[1] != y >> 3)
        pen->last_plot = bricks_find(&plots->index, x >> 3, y >> 3, 0);
    uint32_t post = plots_post_from(plots, pen->last_plot, x, y, point.z, UNDERFOOT);
    if (post == NO_INDEX || point.z > plots->posts.items[post].top + 3 * plots->cell)
        return;
    Stamp *stamp = &t->stamps.items[post / PLOT_POSTS];
    uint64_t bit = (uint64_t)1 << post % PLOT_POSTS;
    if (!(stamp->trodden & bit) || point.z < t->soles.items[post].point.z)
        t->soles.items[post] = (Sole){point, pen->barrier}, stamp->trodden |= bit;
}

// A blade may lie between the posts' centres, so the edges of barriers that are steep or scrape along count for each
// post that they pass, now or half a step ago.
static void draw_edges(Pen *pen, const Barrier *barrier, Vec3 back, float highest) {
    float cell = pen->tracker->ground.plots->cell;
    for (int k = 0; k < (length2(plan(back)) > 0.5f * cell ? 6 : 3); k++) {
        Vec3 from = along3(barrier->corners[k % 3], back, k >= 3),
             to = along3(barrier->corners[(k + 1) % 3], back, k >= 3);
        int stops = (int)minf(1.5f * length2(plan(sub3(to, from))) / cell, 1e5f) + 1;
        for (int stop = 0; stop < stops; stop++) {
            Vec3 point = lerp3(from, to, (float)stop / (float)stops);
            if (point.z <= highest && has_row(pen, cell_of(point.y / cell)))
                cover_post(pen, cell_of(point.x / cell), cell_of(point.y / cell), point);
        }
    }
}

static void draw_barrier(Pen *pen, const Barrier *barrier, Vec3 back, Box within) {
    const Vec3 *c = barrier->corners;
    Vec3 first = sub3(c[1], c[0]), second = sub3(c[2], c[0]), normal = cross3(first, second);
    float cell = pen->tracker->ground.plots->cell;
    bool scrapes = length2(plan(back)) > 0.3f * cell && fabsf(back.z) < 0.1f * length2(plan(back));
    if (scrapes || fabsf(normal.z) < 0.3f * length3(normal))
        draw_edges(pen, barrier, back, within.high.z);
    Vec3 low = max3(min3(c[0], min3(c[1], c[2])), within.low), high = min3(max3(c[0], max3(c[1], c[2])), within.high);
    for (int32_t y = cell_of(low.y / cell + 0.5f); normal.z != 0 && y < cell_of(high.y / cell + 0.5f); y++)
        for (int32_t x = cell_of(low.x / cell + 0.5f); has_row(pen, y) && x < cell_of(high.x / cell + 0.5f); x++) {
            Vec2 centre = scale2(vec2((float)x + 0.5f, (float)y + 0.5f), cell), way = sub2(centre, plan(c[0]));
            float u = cross2(way, plan(second)) / normal.z, v = cross2(plan(first), way) / normal.z;
            float height = c[0].z + u * first.z + v * second.z;
            if (u >= -1e-4f && v >= -1e-4f && u + v <= 1.0001f && height <= within.high.z)
                cover_post(pen, x, y, at_height(centre, height));
        }
}

static bool draw_barriers(Context *ctx, Tracker *t, size_t first, Box within) {
    const Barrier *barriers = t->barriers.items;
    size_t end = t->barriers.count;
    if (!ARRAY_RESERVE(ctx, &t->backs, end))
        return false;
    PARALLEL_FOR_MANY(ctx, 64, end - first)
    for (size_t b = first; b < end; b++)
        t->backs.items[b] =
            scale3(obstacles_velocity(t->obstacles, &barriers[b], barriers[b].corners[0]), -0.5f * t->step);
    int turns = 1;
    while (2 * turns <= stint_threads(ctx, 4, end - first))
        turns *= 2;
    PARALLEL_FOR(ctx, 1)
    for (int turn = 0; turn < turns; turn++)
        for (Pen pen = {t, turn, turns - 1, NO_INDEX, (uint32_t)first}; pen.barrier < end; pen.barrier++)
            draw_barrier(&pen, &barriers[pen.barrier], t->backs.items[pen.barrier], within);
    return true;
}

static bool make_room(Context *ctx, Tracker *t) {
    const Plots *plots = t->ground.plots;
    if (!ARRAY_RESERVE(ctx, &t->stamps, plots->list.count) || !ARRAY_RESERVE(ctx, &t->soles, plots->posts.count))
        return false;
    while (t->stamps.count < plots->list.count)
        t->stamps.items[t->stamps.count++] = (Stamp){0};
    return true;
}

static bool list_treads(Context *ctx, Tracker *t) {
    const Plots *plots = t->ground.plots;
    t->queue.count = t->treads.count = 0;
    for (uint32_t p = 0; p < t->stamps.count; p++) {
        Stamp *stamp = &t->stamps.items[p];
        if (stamp->trodden && !ARRAY_PUSH(ctx, &t->queue, p))
            return false;
        if (stamp->trodden)
            stamp->first = (uint32_t)t->treads.count, t->treads.count += (size_t)__builtin_popcountll(stamp->trodden);
    }
    if (!ARRAY_RESERVE(ctx, &t->treads, t->treads.count))
        return false;
    PARALLEL_FOR_MANY(ctx, 4, t->queue.count)
    for (size_t k = 0; k < t->queue.count; k++) {
        Stamp *stamp = &t->stamps.items[t->queue.items[k]];
        Tread *tread = &t->treads.items[stamp->first];
        for (uint64_t left = stamp->trodden; left; left &= left - 1, tread++) {
            uint32_t within = (uint32_t)__builtin_ctzll(left), post = t->queue.items[k] * PLOT_POSTS + within;
            Sole sole = t->soles.items[post];
            stamp->places[within] = (uint8_t)(tread - &t->treads.items[stamp->first]);
            *tread = (Tread){post, sole.point.z};
            if (sole.point.z < plots->posts.items[post].top)
                tread->velocity = obstacles_velocity(t->obstacles, &t->barriers.items[sole.barrier], sole.point);
        }
    }
    return true;
}

bool treads_find(Context *ctx, Tracker *t) {
    const Plots *plots = t->ground.plots;
    t->stamps.count = t->stamps.count < plots->list.count ? t->stamps.count : plots->list.count;
    for (size_t p = 0; p < t->stamps.count; p++)
        t->stamps.items[p].trodden = 0;
    t->barriers.count = 0;
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(t->obstacles); p++) {
        Box box = box_padded(obstacles_part(t->obstacles, p).bounds, 2 * plots->cell);
        if (box.low.z > t->ground.bounds.high.z + box_size(t->ground.bounds).z ||
            !boxes_meet(box_padded(t->ground.bounds, box_size(t->ground.bounds).z), box))
            continue;
        if (!ground_survey(ctx, &t->ground, box) || !make_room(ctx, t))
            return false;
        box.high.z = plots_highest(plots, box_padded(box, UNDERFOOT)) + 2 * plots->cell;
        size_t first = t->barriers.count;
        if (!box_is_empty(box) &&
            (!obstacles_gather_part(ctx, t->obstacles, p, box, &t->barriers) || !draw_barriers(ctx, t, first, box)))
            return false;
    }
    return list_treads(ctx, t);
}
