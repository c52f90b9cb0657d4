// Launching the kernels of soft_spheres.cl. All balls get new leashes and neighbours when one has strayed.
//
// Each rank's device has all the balls, and the neighbours, touches and holds of its own. Those on borders pass through
// the host in each step, and all of them when they get new leashes.
#include <string.h>

#include "compute/bins.h"
#include "compute/records.h"
#include "solvers/dem/device_physics.h"
#include "solvers/dem/parts.h"
#include "solvers/rigid/device_panels.h"

DECLARE_SOURCE(soft_spheres_cl);

typedef struct DemDevice {
    Stock stock;
    DemRules rules;
    DevicePanels panels;
    Bins bins;
    Buffer *balls[2], *watches[2], *partners[2], *springs[2], *holds[2]; // now, and next
    Buffer *ranks, *leashes, *neighbours, *neighbour_counts;
    bool is_listed; // the neighbours are good
    Buffer *border, *picked;
    uint32_t border_count;      // NO_INDEX until it is listed
    ARRAY(BorderBall) crossing; // this and the rest are the host's
    ARRAY(Watch) watched;
    ARRAY(Pair) ends;
    Indices partnered;
    ARRAY(Springs) sprung;
    ARRAY(Hold) held;
} DemDevice;

#define TABLES(d, k)                                                                                                   \
    ON((d)->balls[k]), ON((d)->watches[k]), ON((d)->partners[k]), ON((d)->springs[k]), ON((d)->holds[k])
#define STATE(d)                                                                                                       \
    BY((d)->rules), TABLES(d, 0), TABLES(d, 1), ON((d)->ranks), ON((d)->leashes), ON((d)->neighbours),                 \
        ON((d)->neighbour_counts), ON_PANELS((d)->panels)

static bool open_device(Context *ctx, Dem *dem) {
    DemDevice *d = dem->device = NEW(ctx, DemDevice, 1);
    if (!d)
        return false;
    Stock *stock = &d->stock;
    stock->ctx = ctx, d->rules.neighbour_rows = 16, d->rules.touch_rows = 8;
    panels_open(stock, dem->obstacles, 1, &d->panels);
    d->bins = bins_open(stock);
    for (int k = 0; k < 2; k++) {
        d->balls[k] = buffer_new(stock, 0, sizeof(Ball)), d->watches[k] = buffer_new(stock, 0, sizeof(Watch));
        d->partners[k] = buffer_new(stock, 0, sizeof(uint32_t)), d->springs[k] = buffer_new(stock, 0, sizeof(Springs));
        d->holds[k] = buffer_new(stock, 0, sizeof(Hold));
    }
    d->ranks = buffer_new(stock, 0, sizeof(uint32_t)), d->leashes = buffer_new(stock, 0, sizeof(Quad));
    d->neighbours = buffer_new(stock, 0, sizeof(uint32_t)),
    d->neighbour_counts = buffer_new(stock, 0, sizeof(uint32_t));
    d->border = buffer_new(stock, 0, sizeof(uint32_t)), d->picked = buffer_new(stock, 0, sizeof(BorderBall));
    return context_running(ctx);
}

void dem_device_close(Dem *dem) {
    DemDevice *d = dem->device;
    if (!d)
        return;
    stock_free(&d->stock);
    panels_close(&d->panels);
    free(d->crossing.items), free(d->watched.items), free(d->partnered.items), free(d->sprung.items),
        free(d->held.items);
    free(d->ends.items), free(d);
}

static size_t own_count(const Dem *dem) {
    return dem->share.end_ball - dem->share.first_ball;
}

// How far the tables of touches and holds are filled, in elements.
typedef struct Extent {
    size_t touches, holds;
} Extent;

// Makes room for those on the host.
static bool measure_tables(Context *ctx, const Dem *dem, Extent *extent) {
    DemDevice *d = dem->device;
    *extent = (Extent){0};
    for (size_t i = 0; i < own_count(dem); i++) {
        size_t touches = d->watched.items[i].touches * own_count(dem),
               holds = d->watched.items[i].holds * own_count(dem);
        *extent = (Extent){touches > extent->touches ? touches : extent->touches,
                           holds > extent->holds ? holds : extent->holds};
    }
    return ARRAY_RESERVE(ctx, &d->partnered, extent->touches) && ARRAY_RESERVE(ctx, &d->sprung, extent->touches) &&
           ARRAY_RESERVE(ctx, &d->held, extent->holds);
}

// Each touch's two balls. The second is NO_INDEX if it has gone, and AT_WALL for a wall.
#define AT_WALL (NO_INDEX - 1)
static bool find_ends(Context *ctx, const Dem *dem, const Granules *grains, const Touches *touches) {
    DemDevice *d = dem->device;
    if (!ARRAY_RESERVE(ctx, &d->ends, d->ends.count = dem->first_touch.items[grains->count]))
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t grain = 0; grain < grains->count; grain++)
        for (uint32_t t = dem->first_touch.items[grain]; t < dem->first_touch.items[grain + 1]; t++) {
            uint32_t other = grain_with_id(grains, touches->items[t].second);
            d->ends.items[t] = (Pair){dem->ball_of.items[grain], other != NO_INDEX ? dem->ball_of.items[other]
                                                                 : touches->items[t].second < 0 ? AT_WALL
                                                                                                : NO_INDEX};
        }
    return true;
}

static Springs springs_of(const Touch *touch) {
    return (Springs){quad(touch->shear, touch->forgiven), quad(touch->roll, 0)};
}

// Counts each ball's touches and holds, and may write them too.
static void deal_touches(const Context *ctx, const Dem *dem, const Touches *touches, bool writes) {
    DemDevice *d = dem->device;
    const size_t columns = own_count(dem);
    PARALLEL_STINTS (ctx, own, 4096, columns) {
        for (size_t column = own.first; column < own.end; column++)
            d->watched.items[column] = (Watch){0};
        for (size_t t = 0; t < d->ends.count; t++) {
            const uint32_t ends[2] = {d->ends.items[t].first, d->ends.items[t].second};
            for (int k = 0; k < 2; k++) {
                size_t column = ends[k] - dem->share.first_ball;
                Watch *watch = stint_has(own, column) ? &d->watched.items[column] : NULL;
                if (watch && ends[1] < AT_WALL) {
                    size_t at = watch->touches++ * columns + column;
                    if (writes)
                        d->partnered.items[at] = ends[1 - k], d->sprung.items[at] = springs_of(touches->items + t);
                } else if (watch && ends[1] == AT_WALL && watch->holds < MOST_PLANES) {
                    size_t at = watch->holds++ * columns + column;
                    if (writes)
                        d->held.items[at] =
                            (Hold){springs_of(touches->items + t), .plane = {wall_normal_of(touches->items[t].second)}};
                }
            }
        }
    }
}

static bool send_grains(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches) {
    DemDevice *d = dem->device;
    size_t count = dem->count, moving = own_count(dem);
    if (!ARRAY_RESERVE(ctx, &d->watched, moving) || !find_ends(ctx, dem, grains, touches))
        return false;
    Box box = box_empty();
    for (uint32_t i = 0; i < count; i++)
        box = box_with(box, quad_xyz(dem->now.items[i].place));
    pairs_plan_grid(dem, box);
    Extent extent;
    deal_touches(ctx, dem, touches, false);
    if (!measure_tables(ctx, dem, &extent))
        return false;
    deal_touches(ctx, dem, touches, true);
    for (int k = 0; k < 2; k++)
        buffer_fit(d->balls[k], count), buffer_fit(d->watches[k], moving),
            buffer_fit(d->holds[k], MOST_PLANES * moving);
    buffer_fit(d->partners[0], extent.touches), buffer_fit(d->springs[0], extent.touches);
    buffer_fit(d->ranks, count), buffer_fit(d->leashes, count), buffer_fit(d->neighbour_counts, moving);
    bins_fit(&d->bins, count);
    buffer_write(d->balls[0], 0, count, dem->now.items);
    buffer_write(d->balls[1], dem->free_count, count - dem->free_count, dem->now.items + dem->free_count);
    buffer_write(d->ranks, 0, count, dem->grain_of.items), buffer_write(d->watches[0], 0, moving, d->watched.items);
    buffer_write(d->partners[0], 0, extent.touches, d->partnered.items);
    buffer_write(d->springs[0], 0, extent.touches, d->sprung.items);
    buffer_write(d->holds[0], 0, extent.holds, d->held.items);
    return context_running(ctx);
}

// Launches a kernel that writes the next touches, again if a table proves too small.
static bool work_on_pairs(Context *ctx, DemDevice *d, const char *kernel, uint32_t news[NEWS_WORDS]) {
    DemRules *rules = &d->rules;
    Range moving = range_of_line(rules->own_count);
    while (true) {
        buffer_fit(d->partners[1], (size_t)rules->touch_rows * rules->own_count);
        buffer_fit(d->springs[1], (size_t)rules->touch_rows * rules->own_count);
        if (!d->is_listed) {
            buffer_fit(d->neighbours, (size_t)rules->neighbour_rows * rules->own_count);
            d->border_count = NO_INDEX;
            LAUNCH(ctx, soft_spheres_cl, "leash_balls", range_of_line(rules->count), STATE(d), ON(d->bins.keys));
            bins_sort(ctx, &d->bins, rules->count,
                      (size_t)rules->cells.size[0] * rules->cells.size[1] * rules->cells.size[2]);
            LAUNCH(ctx, soft_spheres_cl, "list_neighbours", moving, STATE(d), ON(d->bins.order), ON(d->bins.starts));
        }
        LAUNCH(ctx, soft_spheres_cl, kernel, moving, STATE(d));
        if (!panels_read(&d->panels, news))
            return false;
        d->is_listed = news[NEWS_NEIGHBOURS] <= rules->neighbour_rows;
        if (!d->is_listed)
            rules->neighbour_rows = news[NEWS_NEIGHBOURS] + 4;
        else if (news[NEWS_TOUCHES] > rules->touch_rows)
            rules->touch_rows = news[NEWS_TOUCHES] + 2;
        else
            return true;
    }
}

static bool fetch_grains(Context *ctx, Dem *dem) {
    DemDevice *d = dem->device;
    uint32_t news[NEWS_WORDS];
    Extent extent;
    if (!work_on_pairs(ctx, d, "list_overlaps", news))
        return false;
    buffer_read(d->balls[0], dem->share.first_ball, own_count(dem), dem->now.items + dem->share.first_ball);
    buffer_read(d->watches[1], 0, own_count(dem), d->watched.items);
    if (!context_running(ctx) || !measure_tables(ctx, dem, &extent))
        return false;
    buffer_read(d->partners[1], 0, extent.touches, d->partnered.items);
    buffer_read(d->springs[1], 0, extent.touches, d->sprung.items);
    buffer_read(d->holds[0], 0, extent.holds, d->held.items);
    return context_running(ctx);
}

static bool trade_all(Context *ctx, Dem *dem) {
    DemDevice *d = dem->device;
    const size_t first = dem->share.first_ball, end = dem->share.end_ball;
    buffer_read(d->balls[0], first, end - first, dem->now.items + first);
    if (!cluster_join_runs(ctx, WORK_JOINS, dem->now.items, first * sizeof(Ball), (end - first) * sizeof(Ball), TO_ALL))
        return false;
    buffer_write(d->balls[0], 0, first, dem->now.items);
    buffer_write(d->balls[0], end, dem->free_count - end, dem->now.items + end);
    return context_running(ctx);
}

static bool trade_borders(Context *ctx, Dem *dem) {
    DemDevice *d = dem->device;
    if (d->border_count == NO_INDEX) {
        uint32_t news[NEWS_WORDS];
        buffer_fit(d->border, own_count(dem));
        LAUNCH(ctx, soft_spheres_cl, "list_border", range_of_line(own_count(dem)), STATE(d), ON(d->border));
        if (!panels_read(&d->panels, news))
            return false;
        d->border_count = news[NEWS_BORDER];
    }
    if (!ARRAY_RESERVE(ctx, &d->crossing, d->border_count))
        return false;
    buffer_fit(d->picked, d->crossing.count = d->border_count);
    LAUNCH(ctx, soft_spheres_cl, "pick_border", range_of_line(d->border_count), ON(d->balls[0]), ON(d->border),
           ON(d->picked), BY(d->border_count));
    buffer_read(d->picked, 0, d->border_count, d->crossing.items);
    if (!records_join(ctx, WORK_HALOS, RECORDS(&d->crossing), records_share(ctx, d->border_count), TO_ALL))
        return false;
    uint32_t count = (uint32_t)d->crossing.count;
    buffer_fit(d->picked, count), buffer_write(d->picked, 0, count, d->crossing.items);
    LAUNCH(ctx, soft_spheres_cl, "place_border", range_of_line(count), ON(d->balls[0]), ON(d->picked), BY(count));
    return context_running(ctx);
}

bool dem_device_run(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches, size_t *steps,
                    bool *is_stuck) {
    if (!(dem->device || open_device(ctx, dem)) || !send_grains(ctx, dem, grains, touches))
        return false;
    DemDevice *d = dem->device;
    const DemLaw *law = &dem->law;
    d->rules = (DemRules){contact_rules_of(dem),
                          dem->grid.cells,
                          law->gravity,
                          dem->diameter,
                          law->grains.sliding,
                          law->grains.rolling,
                          law->walls.sliding,
                          law->walls.rolling,
                          law->forgives,
                          dem->kept_crushes != NULL,
                          (uint32_t)dem->count,
                          (uint32_t)dem->free_count,
                          d->rules.neighbour_rows,
                          d->rules.touch_rows,
                          (uint32_t)dem->share.first_ball,
                          (uint32_t)own_count(dem)};
    d->is_listed = false, d->panels.unit = 1 / dem->now.items[0].motion[3];
    for (dem->number = 0; *steps && dem->number < MOST_STEPS; dem->number++, --*steps) {
        uint32_t news[NEWS_WORDS];
        d->rules.law.number = dem->number + 1;
        panels_follow(&d->panels);
        if (!work_on_pairs(ctx, d, "step_balls", news))
            return false;
        double worst = news[NEWS_STUCK] ? 2 : news[NEWS_STRAYED] != 0;
        worst = dem->share.is_split ? cluster_most(ctx, worst) : worst;
        if ((*is_stuck = worst == 2))
            break;
        d->is_listed = worst == 0;
        buffers_swap(d->balls), buffers_swap(d->watches), buffers_swap(d->partners), buffers_swap(d->springs),
            buffers_swap(d->holds);
        panels_hand_over(&d->panels);
        if ((dem->share.is_split && !(d->is_listed ? trade_borders : trade_all)(ctx, dem)) ||
            !obstacles_advance(ctx, dem->obstacles, dem->step))
            return false;
    }
    return dem->number == 0 || fetch_grains(ctx, dem);
}

// A ball's touches with those that come later in the store, or else with fixed ones that come earlier.
static void note_ball(Dem *dem, const Granules *grains, size_t column, bool of_fixed, Touch *touches) {
    const DemDevice *d = dem->device;
    const uint32_t *grain_of = dem->grain_of.items, i = (uint32_t)(dem->share.first_ball + column);
    const size_t columns = own_count(dem);
    for (size_t row = 0, at = column; row < d->watched.items[column].touches; row++, at += columns) {
        uint32_t j = d->partnered.items[at];
        if ((j >= dem->free_count && grain_of[j] < grain_of[i]) != of_fixed)
            continue;
        if (touches)
            dem_note_touch(dem, grains, touches, of_fixed ? j : i, grains->items[grain_of[of_fixed ? i : j]].id,
                           d->sprung.items[at]);
        else
            dem_note_touch(dem, grains, NULL, of_fixed ? j : i, 0, (Springs){0});
    }
    for (size_t row = 0, at = column; !of_fixed && row < d->watched.items[column].holds; row++, at += columns) {
        const Hold *hold = d->held.items + at;
        dem_note_touch(dem, grains, touches, i, wall_id(hold->plane.normal),
                       hold->springs.roll[3] == dem->number ? hold->springs : (Springs){0});
    }
}

void dem_device_note_touches(Context *ctx, Dem *dem, const Granules *grains, Touch *touches) {
    PARALLEL_FOR_MANY(ctx, 1024, own_count(dem))
    for (size_t column = 0; column < own_count(dem); column++)
        note_ball(dem, grains, column, false, touches);
    for (size_t column = 0; column < own_count(dem) && dem->free_count < dem->count; column++)
        note_ball(dem, grains, column, true, touches);
}
