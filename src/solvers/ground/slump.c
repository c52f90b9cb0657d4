// Sumner's erosion: where the ground is too steep, a share of the difference runs to the lower neighbours.
#include "compute/parallel.h"
#include "solvers/ground/parts.h"

static const float LEAST_MOVE = 0.02f; // posts' widths; a plot in which less is left to slump comes to rest
enum { MOST_ROUNDS = 3 };

static float post_luck(const Plots *plots, uint32_t post, uint64_t seed) {
    Vec3 at = at_height(scale2(post_centre(plots, post), 1 / plots->cell), 0.5f);
    return noise3(seed, scale3(at, 0.23f)) + 0.6f * noise3(seed + 1, scale3(at, 0.57f));
}

// The cover's own slopes stand, however steep they are.
static void slump_post(Tracker *t, uint32_t index, uint64_t seed, float share) {
    Plots *plots = t->ground.plots;
    const Post *post = &plots->posts.items[index];
    uint32_t others[8];
    float drops[8], steepest = 0;
    for (int way = 0; way < 8; way++) {
        others[way] = plots_beside(plots, index, WAYS[way][0], WAYS[way][1]);
        const Post *other = others[way] == NO_INDEX ? post : &plots->posts.items[others[way]];
        steepest = maxf(steepest, drops[way] = post->top - other->top - maxf(post->rest - other->rest, 0));
    }
    if (steepest < 0.3f * plots->cell * (post->loose > 0 ? t->law.repose : t->law.wall))
        return;
    if (t->firmness.items[index] == 0)
        t->firmness.items[index] = expf(1.2f * t->law.roughness * post_luck(plots, index, seed));
    float firmness = plots->cell * t->firmness.items[index], sum = 0, most = 0;
    for (int way = 0; way < 8; way++) {
        float run = firmness * (way < 4 ? 1 : 1.4142f);
        float excess =
            maxf(minf(0.5f * (drops[way] - t->law.repose * run), post->loose), 0.5f * (drops[way] - t->law.wall * run));
        const Tread *tread = excess > 0 ? tread_at(t, others[way]) : NULL;
        drops[way] = maxf(tread ? minf(excess, tread->ceiling - plots->posts.items[others[way]].top) : excess, 0);
        sum += drops[way], most = maxf(most, drops[way]);
    }
    double moved = fmin(share * most, post->load);
    if (most < LEAST_MOVE * plots->cell || moved <= 0)
        return;
    for (int way = 0; way < 8; way++)
        if (drops[way] > 0) {
            plots_heap(plots, index, -moved * drops[way] / sum);
            plots_heap(plots, others[way], moved * drops[way] / sum);
        }
}

static Box plot_box(const Plots *plots, size_t plot) {
    Vec3 first = at_height(post_centre(plots, plot * PLOT_POSTS), 0);
    return (Box){first, along3(first, vec3(1, 1, 0), (PLOT_SIDE - 1) * plots->cell)};
}

// A hollow at a plot's edge undermines the next plot, so the posts just outside are looked at too.
static void slump_plot(Tracker *t, size_t plot, uint64_t seed, float share) {
    enum { SIDE = PLOT_SIDE + 2, STRIDE = 37 }; // an order that favours no direction
    Plots *plots = t->ground.plots;
    Plot *own = &plots->list.items[plot];
    uint64_t start = random_key(t->moment, plot) % ((uint64_t)SIDE * SIDE);
    own->is_restless = false;
    for (uint64_t k = 0; k < (uint64_t)SIDE * SIDE; k++) {
        int place = (int)((start + k * STRIDE) % ((uint64_t)SIDE * SIDE)), x = place % SIDE - 1, y = place / SIDE - 1;
        int inner_x = x < 0 ? 0 : x - (x == PLOT_SIDE), inner_y = y < 0 ? 0 : y - (y == PLOT_SIDE);
        uint32_t inner = (uint32_t)(plot * PLOT_POSTS) + (uint32_t)(inner_x + PLOT_SIDE * inner_y);
        uint32_t post =
            post_is_void(&plots->posts.items[inner]) ? NO_INDEX : plots_beside(plots, inner, x - inner_x, y - inner_y);
        if (post != NO_INDEX && (post == inner || !plots->list.items[post / PLOT_POSTS].is_restless))
            slump_post(t, post, seed, share);
    }
}

// A plot's slump reaches into those round it, so plots of one colour are three apart.
static int colour_of(const Plot *plot) {
    return (plot->at[0] % 3 + 3) % 3 + 3 * ((plot->at[1] % 3 + 3) % 3);
}

// Lists the lowest level of each place that is restless on any.
static bool list_restless(Context *ctx, Tracker *t, int colour) {
    const Plots *plots = t->ground.plots;
    t->queue.count = 0;
    for (uint32_t p = 0; p < plots->list.count; p++) {
        if (!plots->list.items[p].is_restless || colour_of(&plots->list.items[p]) != colour)
            continue;
        uint32_t lowest = p - (uint32_t)plots->list.items[p].at[2];
        if ((!t->queue.count || t->queue.items[t->queue.count - 1] != lowest) &&
            (!ARRAY_PUSH(ctx, &t->queue, lowest) ||
             !ground_survey(ctx, &t->ground, box_padded(plot_box(plots, p), 2 * plots->cell))))
            return false;
    }
    if (!ARRAY_RESERVE(ctx, &t->firmness, plots->posts.count))
        return false;
    while (t->firmness.count < plots->posts.count)
        t->firmness.items[t->firmness.count++] = 0;
    return true;
}

bool ground_slump(Context *ctx, Tracker *t, float dt) {
    enum { COLOURS = 9 };
    const Plots *plots = t->ground.plots;
    float due = dt / t->law.slumping_time, rounds = minf(ceilf(due), MOST_ROUNDS);
    for (int turn = 0; turn < COLOURS * (int)rounds; turn++) {
        if (!list_restless(ctx, t, (int)((t->moment % COLOURS + 4 * (uint64_t)turn) % COLOURS)))
            return false;
        PRAGMA(omp parallel for schedule(dynamic, 1) num_threads(ctx->threads) if (t->queue.count > 1))
        for (size_t k = 0; k < t->queue.count; k++)
            for (size_t first = t->queue.items[k], p = first;
                 p < plots->list.count && (p == first || plots->list.items[p].at[2] > 0); p++)
                if (plots->list.items[p].is_restless)
                    slump_plot(t, p, ctx->seed, minf(due / rounds, 1));
    }
    return true;
}
