// Pressing posts down to what stands on them, and passing what they lose to the rim.
#include "solvers/ground/parts.h"

static const float LEFT_OVER = 0.1f; // of the cover's depth stays under a sole that reaches the floor
static const float THROWING = 1.5f;  // the speed from which an object throws all the spray that it can, m/s
enum { LONGEST_RUN = 400 };          // posts

// A tread's pattern survives, flattened, in the layer that is left.
static float lowest_top(const Post *post, float ceiling) {
    float left = LEFT_OVER * (post->rest - post->floor);
    return maxf(ceiling, post->floor + left + 0.6f * maxf(ceiling - post->floor, -left));
}

static bool throw_spray(Context *ctx, Tracker *t, Tread *tread) {
    const Plots *plots = t->ground.plots;
    uint64_t key = random_key(t->moment, tread->post);
    float speed = length2(plan(tread->velocity)), size = plots->cell * (0.05f + 0.5f * square(random_unit(key, 0)));
    double due = t->law.spray * smoothstep(0.2f, THROWING, speed) * tread->excess;
    if (due < size * random_unit(key, 1) || size > tread->excess)
        return true;
    size = (float)fmax(size, due), tread->excess -= size;
    const Post *post = &plots->posts.items[tread->post];
    Vec3 way = direction_about(vec3(0, 0, 1), 0.7f * random_unit(key, 2), random_unit(key, 3));
    Vec3 velocity = along3(at_height(scale2(plan(tread->velocity), 0.5f + 0.6f * random_unit(key, 4)), 0), way,
                           speed * (0.2f + 0.5f * random_unit(key, 5)));
    return crumb_throw(ctx, t->litter,
                       at_height(post_centre(plots, tread->post), maxf(post->rest, post->top) + plots->cell), velocity,
                       (double)size * plots->cell * plots->cell);
}

// What comes down packs the ground, and what moves sideways mostly pushes it.
static bool press_post(Context *ctx, Tracker *t, Tread *tread) {
    Plots *plots = t->ground.plots;
    Post *post = &plots->posts.items[tread->post];
    float top = lowest_top(post, tread->ceiling), lost = post->top - top;
    tread->distance = top < post->top + 0.5f * plots->cell ? UINT32_MAX : 0;
    if (lost <= 0)
        return true;
    float falling = saturate(-2 * tread->velocity.z / (length3(tread->velocity) + 1e-6f));
    float packed = t->law.compression * (dot3(tread->velocity, tread->velocity) > 0 ? lerpf(0.8f, 1, falling) : 1);
    float thrown = minf(lost, post->loose); // which has been packed once already
    tread->excess = fmin((1 - packed) * lost + packed * thrown * (1 - falling), post->load);
    post->load -= tread->excess, post->top = top, post->loose -= thrown;
    plots->list.items[tread->post / PLOT_POSTS].is_changed = plots->list.items[tread->post / PLOT_POSTS].is_restless =
        true;
    return throw_spray(ctx, t, tread);
}

static uint32_t distance_of(const Tracker *t, uint32_t post) {
    return post == NO_INDEX ? UINT32_MAX : tread_at(t, post) ? tread_at(t, post)->distance : 0;
}

// Sumner's contour map. `queue` lists the treads that are shut in, from the rim inward.
static bool map_contours(Context *ctx, Tracker *t) {
    if (!ARRAY_RESERVE(ctx, &t->queue, t->treads.count))
        return false;
    t->queue.count = 0;
    for (uint32_t k = 0; k < t->treads.count; k++)
        for (int way = 0; way < 4 && t->treads.items[k].distance == UINT32_MAX; way++)
            if (distance_of(t, plots_beside(t->ground.plots, t->treads.items[k].post, WAYS[way][0], WAYS[way][1])) == 0)
                t->treads.items[t->queue.items[t->queue.count++] = k].distance = 1;
    for (size_t next = 0; next < t->queue.count; next++) {
        const Tread *own = &t->treads.items[t->queue.items[next]];
        for (int way = 0; way < 4; way++) {
            uint32_t post = plots_beside(t->ground.plots, own->post, WAYS[way][0], WAYS[way][1]);
            if (post != NO_INDEX && distance_of(t, post) == UINT32_MAX)
                t->treads.items[t->queue.items[t->queue.count++] = (uint32_t)(tread_at(t, post) - t->treads.items)]
                    .distance = own->distance + 1;
        }
    }
    return true;
}

// What lands on the rim runs on downhill, and fills each post only as far as it can lie there.
static bool heap_up(Context *ctx, Tracker *t, uint32_t post, double load) {
    Plots *plots = t->ground.plots;
    for (int stop = 0; stop < LONGEST_RUN && load > 0; stop++) {
        Vec3 here = at_height(post_centre(plots, post), 0);
        if (stop % 4 == 3 && !ground_survey(ctx, &t->ground, box_padded((Box){here, here}, 5 * plots->cell)))
            return false;
        uint32_t lowest = NO_INDEX;
        float level = plots->posts.items[post].top + (float)load;
        for (int way = 0; way < 8; way++) {
            uint32_t other = plots_beside(plots, post, WAYS[way][0], WAYS[way][1]);
            float rise =
                t->law.repose * plots->cell * (way < 4 ? 1 : 1.4142f) * (1 + 0.4f * random_unit(t->moment, other));
            if (distance_of(t, other) == 0 && plots->posts.items[other].top + rise < level)
                lowest = other, level = plots->posts.items[other].top + rise;
        }
        if (lowest == NO_INDEX)
            break;
        double kept = fmin(fmax(level - plots->posts.items[post].top, 0), load);
        plots_heap(plots, post, kept);
        post = lowest, load -= kept;
    }
    plots_heap(plots, post, load);
    return true;
}

// Down the contours, and mostly the way that the object goes.
static bool pass_outward(Context *ctx, Tracker *t, Tread *tread) {
    uint32_t posts[8];
    double weights[8], sum = 0;
    Vec2 push = scale2(plan(tread->velocity), 1 / (length3(tread->velocity) + 1e-6f));
    for (int way = 0; way < 8; way++) {
        posts[way] = plots_beside(t->ground.plots, tread->post, WAYS[way][0], WAYS[way][1]);
        float along = dot2(push, unit2(vec2(WAYS[way][0], WAYS[way][1])));
        sum += weights[way] = distance_of(t, posts[way]) < tread->distance ? maxf(1 + 2 * along, 0.01f) : 0;
    }
    for (int way = 0; way < 8; way++) {
        if (weights[way] > 0 && distance_of(t, posts[way]) == 0) {
            if (!heap_up(ctx, t, posts[way], tread->excess * weights[way] / sum))
                return false;
        } else if (weights[way] > 0) {
            Tread *next = tread_at(t, posts[way]);
            next->velocity = next->excess > 0 ? next->velocity : tread->velocity;
            next->excess += tread->excess * weights[way] / sum;
        }
    }
    tread->excess = 0;
    return true;
}

bool treads_press(Context *ctx, Tracker *t) {
    bool any = false;
    for (Tread *tread = t->treads.items; tread < t->treads.items + t->treads.count; tread++) {
        if (!press_post(ctx, t, tread))
            return false;
        any |= tread->excess > 0;
    }
    if (any && !map_contours(ctx, t))
        return false;
    for (size_t k = any ? t->queue.count : 0; k-- > 0;)
        if (t->treads.items[t->queue.items[k]].excess > 0 && !pass_outward(ctx, t, &t->treads.items[t->queue.items[k]]))
            return false;
    for (const Tread *tread = t->treads.items; tread < t->treads.items + t->treads.count; tread++)
        t->ground.plots->posts.items[tread->post].load += tread->excess; // what has no way out is packed
    return true;
}
