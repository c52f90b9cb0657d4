// Soft ground as a height field that exists only near where it is disturbed: square plots of posts, on any number of
// levels. Everywhere else the ground's cover stays as it was given.
#pragma once

#include "geometry/bricks.h"

enum { PLOT_SIDE = 8, PLOT_POSTS = 64, MOST_LEVELS = 6 };
enum { POST_BYTES = 150, SHOWN_POST_BYTES = 470 }; // peak use: while it is pressed, and while it is meshed

// A column of matter. It is void, and takes none, where no cover lay.
typedef struct Post {
    double load;            // its matter, as a depth at the cover's density, m
    float floor, rest, top; // heights: under it, of the cover as it lay, and of its surface now
    float loose;            // the depth that has been thrown on it, m
} Post;

typedef struct Plot {
    int32_t at[3];    // in plots, and then the level
    float low, high;  // no floor is lower, and no top higher; `low` is the greater if all are void
    bool is_changed;  // from the cover
    bool is_restless; // it may slump
    bool is_sown;     // its matter has become particles
} Plot;

// Gives the bottom and top of each layer of the cover over a point, and their number. It is called on any thread.
typedef int Sounder(const void *cover, Vec2 point, Vec2 spans[MOST_LEVELS]);

typedef struct Plots {
    float cell;        // the side of a post, m; 0 without a ground
    ARRAY(Plot) list;  // the levels of a place lie side by side
    ARRAY(Post) posts; // PLOT_POSTS for each, x fastest
    Bricks index;      // of `list`; plots_index makes it again
} Plots;

// Plots with the cover from which more are made.
typedef struct Ground {
    Plots *plots;
    Sounder *sound; // NULL without a cover
    const void *cover;
    Box bounds; // of the cover
} Ground;

bool plots_index(Context *ctx, Plots *plots);
void plots_free(Plots *plots);
// Makes the plots under a box, on all levels.
bool ground_survey(Context *ctx, const Ground *ground, Box box);
// The highest top among the surveyed plots that reach into a box or lie just over it; -INFINITY without any.
float plots_highest(const Plots *plots, Box box);
bool plots_drop_unchanged(Context *ctx, Plots *plots); // once they are many; it renumbers the rest
double plots_gain(const Plots *plots);                 // over the cover as it lay, m3 at its density

static inline bool post_is_void(const Post *post) {
    return !(post->rest > post->floor);
}

static inline Vec2 post_centre(const Plots *plots, size_t post) {
    const int32_t *at = plots->list.items[post / PLOT_POSTS].at;
    return scale2(vec2((float)(PLOT_SIDE * at[0] + (int)(post & 7)) + 0.5f,
                       (float)(PLOT_SIDE * at[1] + (int)(post >> 3 & 7)) + 0.5f),
                  plots->cell);
}

// The post at a place, counted in posts, that comes nearest to a height, if that is within `reach`. Else NO_INDEX.
// `first` is the plot of level 0 there, or NO_INDEX.
static inline uint32_t plots_post_from(const Plots *plots, uint32_t first, int32_t x, int32_t y, float height,
                                       float reach) {
    uint32_t found = NO_INDEX;
    for (uint32_t p = first; p < plots->list.count && (p == first || plots->list.items[p].at[2] > 0); p++) {
        uint32_t index = p * PLOT_POSTS + (uint32_t)((x & 7) + PLOT_SIDE * (y & 7));
        const Post *post = &plots->posts.items[index];
        float away = maxf(post->floor - height, height - maxf(post->top, post->rest));
        if (!post_is_void(post) && away <= reach)
            found = index, reach = away;
    }
    return found;
}
static inline uint32_t plots_post(const Plots *plots, int32_t x, int32_t y, float height, float reach) {
    return plots_post_from(plots, bricks_find(&plots->index, x >> 3, y >> 3, 0), x, y, height, reach);
}
static inline uint32_t plots_post_at(const Plots *plots, Vec3 point, float reach) {
    return plots_post(plots, cell_of(point.x / plots->cell), cell_of(point.y / plots->cell), point.z, reach);
}
// The post that continues one, at a place that is counted from its plot's corner and lies outside that; or NO_INDEX.
uint32_t plots_beyond(const Plots *plots, size_t post, int x, int y);
// Its neighbour on the same level, or NO_INDEX.
static inline uint32_t plots_beside(const Plots *plots, size_t post, int dx, int dy) {
    int x = (int)(post & 7) + dx, y = (int)(post >> 3 & 7) + dy;
    uint32_t other = (uint32_t)post + (uint32_t)(dx + PLOT_SIDE * dy);
    return (x | y) & ~7 ? plots_beyond(plots, post, x, y) : post_is_void(&plots->posts.items[other]) ? NO_INDEX : other;
}
// Adds loose matter of that load to a post, or takes some from the top if it is negative.
void plots_heap(Plots *plots, size_t index, double load);

typedef struct PlotRange {
    int32_t low[2], high[2];
} PlotRange;

static inline PlotRange plots_under(const Plots *plots, Box box) {
    float scale = 1 / (PLOT_SIDE * plots->cell);
    return box_is_empty(box) ? (PlotRange){{0, 0}, {-1, -1}}
                             : (PlotRange){{cell_of(box.low.x * scale), cell_of(box.low.y * scale)},
                                           {cell_of(box.high.x * scale), cell_of(box.high.y * scale)}};
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_LEVELS(plots, x, y, p)                                                                                     \
    for (uint32_t level = 0, p; (p = bricks_find(&(plots)->index, x, y, (int32_t)level)) != NO_INDEX; level++)
#define FOR_RANGE(range, x, y)                                                                                         \
    for (int32_t y = (range).low[1]; y <= (range).high[1]; y++)                                                        \
        for (int32_t x = (range).low[0]; x <= (range).high[0]; x++)
// NOLINTEND(bugprone-macro-parentheses)
