// Making plots from the cover, and finding posts.
#include "solvers/ground/plots.h"

#include <string.h>

enum { SPARE_PLOTS = 4096 };

bool plots_index(Context *ctx, Plots *plots) {
    bricks_free(&plots->index);
    plots->index = (Bricks){0};
    for (const Plot *plot = plots->list.items; plot < plots->list.items + plots->list.count; plot++)
        if (!bricks_add(ctx, &plots->index, plot->at[0], plot->at[1], plot->at[2], 0))
            return false;
    return true;
}

void plots_free(Plots *plots) {
    ARRAY_FREE(&plots->list);
    ARRAY_FREE(&plots->posts);
    bricks_free(&plots->index);
    *plots = (Plots){0};
}

static bool add_plot(Context *ctx, Plots *plots, int32_t x, int32_t y, int32_t level) {
    if (!ARRAY_RESERVE(ctx, &plots->posts, plots->posts.count + PLOT_POSTS) ||
        !ARRAY_PUSH(ctx, &plots->list, (Plot){{x, y, level}, 1e30f, -1e30f}))
        return false;
    memset(plots->posts.items + plots->posts.count, 0, PLOT_POSTS * sizeof(Post));
    plots->posts.count += PLOT_POSTS;
    return bricks_add(ctx, &plots->index, x, y, level, 0);
}

// A span joins the first level that it continues, if its place there is free.
static bool survey_plot(Context *ctx, const Ground *ground, int32_t x, int32_t y) {
    Plots *plots = ground->plots;
    size_t first = plots->list.count;
    float step = PLOT_SIDE * plots->cell;
    if (!add_plot(ctx, plots, x, y, 0))
        return false;
    for (size_t k = 0; k < PLOT_POSTS; k++) {
        Vec2 spans[MOST_LEVELS];
        int count = ground->sound(ground->cover, post_centre(plots, first * PLOT_POSTS + k), spans);
        for (const Vec2 *span = spans; span < spans + count; span++) {
            size_t p = first;
            for (; p < plots->list.count && plots->list.items[p].low < plots->list.items[p].high; p++)
                if (post_is_void(&plots->posts.items[p * PLOT_POSTS + k]) &&
                    span->x < plots->list.items[p].high + step && span->y > plots->list.items[p].low - step)
                    break;
            if (p == plots->list.count && !add_plot(ctx, plots, x, y, (int32_t)(p - first)))
                return false;
            Plot *plot = &plots->list.items[p];
            plots->posts.items[p * PLOT_POSTS + k] = (Post){(double)span->y - span->x, span->x, span->y, span->y};
            plot->low = minf(plot->low, span->x), plot->high = maxf(plot->high, span->y);
        }
    }
    return true;
}

bool ground_survey(Context *ctx, const Ground *ground, Box box) {
    if (!ground->sound)
        return true;
    Box within = box_padded(ground->bounds, 2 * PLOT_SIDE * ground->plots->cell);
    box.low.z = within.low.z, box.high.z = within.high.z;
    PlotRange range = plots_under(ground->plots, boxes_meet(box, within)
                                                     ? (Box){max3(box.low, within.low), min3(box.high, within.high)}
                                                     : box_empty());
    double posts = PLOT_POSTS * (1.0 + range.high[0] - range.low[0]) * (1.0 + range.high[1] - range.low[1]);
    if (posts * sizeof(Post) > fmin(ctx->memory_limit / 4, 4e10))
        return bad_input(
            ctx,
            "--spacing: the ground under what moves needs %.3g columns, which do not fit in memory; give a wider one",
            posts);
    FOR_RANGE(range, x, y)
    if (bricks_find(&ground->plots->index, x, y, 0) == NO_INDEX && !survey_plot(ctx, ground, x, y))
        return false;
    return true;
}

float plots_highest(const Plots *plots, Box box) {
    PlotRange range = plots_under(plots, plots->list.count ? box : box_empty());
    float highest = -INFINITY;
    FOR_RANGE(range, x, y)
    FOR_LEVELS(plots, x, y, p) {
        const Plot *plot = &plots->list.items[p];
        highest = plot->low <= box.high.z && plot->high >= box.low.z ? maxf(highest, plot->high) : highest;
    }
    return highest;
}

// All the levels of a place stay or go together.
bool plots_drop_unchanged(Context *ctx, Plots *plots) {
    size_t changed = 0, kept = 0;
    for (size_t p = 0; p < plots->list.count; p++)
        changed += plots->list.items[p].is_changed;
    if (plots->list.count < 3 * changed + SPARE_PLOTS)
        return true;
    for (size_t first = 0, end = 0; first < plots->list.count; first = end) {
        bool stays = false;
        do
            stays |= plots->list.items[end++].is_changed;
        while (end < plots->list.count && plots->list.items[end].at[2] > 0);
        if (!stays)
            continue;
        memmove(plots->list.items + kept, plots->list.items + first, (end - first) * sizeof(Plot));
        memmove(plots->posts.items + kept * PLOT_POSTS, plots->posts.items + first * PLOT_POSTS,
                (end - first) * PLOT_POSTS * sizeof(Post));
        kept += end - first;
    }
    plots->list.count = kept, plots->posts.count = kept * PLOT_POSTS;
    return plots_index(ctx, plots);
}

double plots_gain(const Plots *plots) {
    double sum = 0;
    for (const Post *post = plots->posts.items; post < plots->posts.items + plots->posts.count; post++)
        sum += post->load - ((double)post->rest - post->floor);
    return sum * plots->cell * plots->cell;
}

uint32_t plots_beyond(const Plots *plots, size_t post, int x, int y) {
    const int32_t *at = plots->list.items[post / PLOT_POSTS].at;
    return plots_post(plots, PLOT_SIDE * at[0] + x, PLOT_SIDE * at[1] + y, plots->posts.items[post].rest,
                      PLOT_SIDE * plots->cell);
}

void plots_heap(Plots *plots, size_t index, double load) {
    Post *post = &plots->posts.items[index];
    Plot *plot = &plots->list.items[index / PLOT_POSTS];
    post->load += load;
    post->top = maxf(post->top + (float)load, post->floor), post->loose = maxf(post->loose + (float)load, 0);
    plot->high = maxf(plot->high, post->top), plot->is_changed = plot->is_restless = true;
}
