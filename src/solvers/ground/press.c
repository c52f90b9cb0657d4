// Pressing posts down to what stands on them, and passing what they lose to the rim.
#include "compute/parallel.h"
#include "solvers/ground/parts.h"

static const float LEFT_OVER = 0.1f; // of the cover's depth stays under a sole that reaches the floor
static const float THROWING = 1.5f;  // the speed from which an object throws all the spray that it can, m/s
enum { LONGEST_RUN = 400 };          // posts

// A tread's pattern survives, flattened, in the layer that is left.
static float lowest_top(const Post *post, float ceiling) {
    float left = LEFT_OVER * (post->rest - post->floor);
    return maxf(ceiling, post->floor + left + 0.6f * maxf(ceiling - post->floor, -left));
}

static void loosen_spray(const Tracker *t, Tread *tread) {
    const Plots *plots = t->ground.plots;
    uint64_t key = random_key(t->moment, tread->post);
    float speed = length2(plan(tread->velocity)), size = plots->cell * (0.05f + 0.5f * square(random_unit(key, 0)));
    double due = t->law.spray * smoothstep(0.2f, THROWING, speed) * tread->excess;
    if (due >= size * random_unit(key, 1) && size <= tread->excess)
        tread->thrown = (float)fmax(size, due), tread->excess -= tread->thrown;
}

static bool throw_spray(Context *ctx, Tracker *t, const Tread *tread) {
    const Plots *plots = t->ground.plots;
    uint64_t key = random_key(t->moment, tread->post);
    float speed = length2(plan(tread->velocity));
    const Post *post = &plots->posts.items[tread->post];
    Vec3 way = direction_about(vec3(0, 0, 1), 0.7f * random_unit(key, 2), random_unit(key, 3));
    Vec3 velocity = along3(at_height(scale2(plan(tread->velocity), 0.5f + 0.6f * random_unit(key, 4)), 0), way,
                           speed * (0.2f + 0.5f * random_unit(key, 5)));
    return crumb_throw(ctx, t->litter,
                       at_height(post_centre(plots, tread->post), maxf(post->rest, post->top) + plots->cell), velocity,
                       (double)tread->thrown * plots->cell * plots->cell);
}

// What comes down packs the ground, and what moves sideways mostly pushes it.
static void press_post(const Tracker *t, Tread *tread) {
    Plots *plots = t->ground.plots;
    Post *post = &plots->posts.items[tread->post];
    float top = lowest_top(post, tread->ceiling), lost = post->top - top;
    tread->distance = top < post->top + 0.5f * plots->cell ? UINT32_MAX : 0;
    if (lost <= 0)
        return;
    float falling = saturate(-2 * tread->velocity.z / (length3(tread->velocity) + 1e-6f));
    float packed = t->law.compression * (dot3(tread->velocity, tread->velocity) > 0 ? lerpf(0.8f, 1, falling) : 1);
    float thrown = minf(lost, post->loose); // which has been packed once already
    tread->excess = fmin((1 - packed) * lost + packed * thrown * (1 - falling), post->load);
    post->load -= tread->excess, post->top = top, post->loose -= thrown;
    plots->list.items[tread->post / PLOT_POSTS].is_changed = plots->list.items[tread->post / PLOT_POSTS].is_restless =
        true;
    loosen_spray(t, tread);
}

static uint32_t distance_of(const Tracker *t, uint32_t post) {
    return post == NO_INDEX ? UINT32_MAX : tread_at(t, post) ? tread_at(t, post)->distance : 0;
}

static Surround surround_of(const Tracker *t, const Tread *tread) {
    Surround surround = {0};
    for (int way = 0; way < 8; way++) {
        uint32_t post = plots_beside(t->ground.plots, tread->post, WAYS[way][0], WAYS[way][1]);
        bool is_rim = distance_of(t, post) == 0;
        surround.places[way] = is_rim || post == NO_INDEX ? post : (uint32_t)(tread_at(t, post) - t->treads.items);
        surround.rim |= (uint8_t)(is_rim << way);
    }
    return surround;
}

// Sumner's contour map. `queue` lists the treads that are shut in, from the rim inward.
static bool map_contours(Context *ctx, Tracker *t) {
    enum { ALONG_AXES = 15 };
    Tread *treads = t->treads.items;
    if (!ARRAY_RESERVE(ctx, &t->queue, t->treads.count) || !ARRAY_RESERVE(ctx, &t->surrounds, t->treads.count))
        return false;
    PARALLEL_FOR_MANY(ctx, 64, t->treads.count)
    for (size_t k = 0; k < t->treads.count; k++)
        if (treads[k].distance)
            t->surrounds.items[k] = surround_of(t, &treads[k]);
    t->queue.count = 0;
    for (uint32_t k = 0; k < t->treads.count; k++)
        if (treads[k].distance && t->surrounds.items[k].rim & ALONG_AXES)
            treads[t->queue.items[t->queue.count++] = k].distance = 1;
    for (size_t next = 0; next < t->queue.count; next++) {
        uint32_t own = t->queue.items[next];
        const Surround *surround = &t->surrounds.items[own];
        for (int way = 0; way < 4; way++) {
            uint32_t other = surround->places[way];
            if (!(surround->rim >> way & 1) && other != NO_INDEX && treads[other].distance == UINT32_MAX)
                treads[t->queue.items[t->queue.count++] = other].distance = treads[own].distance + 1;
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
            if (other == NO_INDEX || plots->posts.items[other].top >= level)
                continue;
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
static bool pass_outward(Context *ctx, Tracker *t, uint32_t index) {
    Tread *treads = t->treads.items, *tread = &treads[index];
    const Surround *surround = &t->surrounds.items[index];
    double weights[8], sum = 0;
    Vec2 push = scale2(plan(tread->velocity), 1 / (length3(tread->velocity) + 1e-6f));
    for (int way = 0; way < 8; way++) {
        uint32_t place = surround->places[way];
        bool is_outward = surround->rim >> way & 1 || (place != NO_INDEX && treads[place].distance < tread->distance);
        float along = dot2(push, vec2(WAYS[way][0], WAYS[way][1])) * (way < 4 ? 1 : 0.70711f);
        sum += weights[way] = is_outward ? maxf(1 + 2 * along, 0.01f) : 0;
    }
    double share = tread->excess / sum;
    for (int way = 0; way < 8; way++) {
        if (surround->rim >> way & 1) {
            if (!heap_up(ctx, t, surround->places[way], share * weights[way]))
                return false;
        } else if (weights[way] > 0) {
            Tread *next = &treads[surround->places[way]];
            next->velocity = next->excess > 0 ? next->velocity : tread->velocity;
            next->excess += share * weights[way];
        }
    }
    tread->excess = 0;
    return true;
}

bool treads_press(Context *ctx, Tracker *t) {
    PARALLEL_FOR_MANY(ctx, 4, t->queue.count)
    for (size_t k = 0; k < t->queue.count; k++) {
        const Stamp *stamp = &t->stamps.items[t->queue.items[k]];
        for (int n = 0; n < __builtin_popcountll(stamp->trodden); n++)
            press_post(t, &t->treads.items[stamp->first + (size_t)n]);
    }
    bool any = false;
    for (const Tread *tread = t->treads.items; tread < t->treads.items + t->treads.count; tread++) {
        if (tread->thrown > 0 && !throw_spray(ctx, t, tread))
            return false;
        any |= tread->excess > 0;
    }
    if (!any || !map_contours(ctx, t))
        return context_running(ctx);
    for (size_t k = t->queue.count; k-- > 0;)
        if (t->treads.items[t->queue.items[k]].excess > 0 && !pass_outward(ctx, t, t->queue.items[k]))
            return false;
    for (const Tread *tread = t->treads.items; tread < t->treads.items + t->treads.count; tread++)
        if (tread->excess != 0) // what has no way out is packed
            t->ground.plots->posts.items[tread->post].load += tread->excess;
    return true;
}
