// Launching the kernels of soft_spheres.cl. All balls get new leashes and neighbours when one has strayed.
#include <string.h>

#include "compute/bins.h"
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
    bool is_listed;  // the neighbours are good
    Indices ball_of; // each grain. This and the rest are the host's
    ARRAY(Watch) watched;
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
    return context_running(ctx);
}

void dem_device_close(Dem *dem) {
    DemDevice *d = dem->device;
    if (!d)
        return;
    stock_free(&d->stock);
    panels_close(&d->panels);
    free(d->ball_of.items), free(d->watched.items), free(d->partnered.items), free(d->sprung.items),
        free(d->held.items);
    free(d);
}

// How far the tables of touches and holds are filled, in elements.
typedef struct Extent {
    size_t touches, holds;
} Extent;

// Makes room for those on the host.
static bool measure_tables(Context *ctx, const Dem *dem, Extent *extent) {
    DemDevice *d = dem->device;
    *extent = (Extent){0};
    for (size_t i = 0; i < dem->free_count; i++) {
        size_t touches = d->watched.items[i].touches * dem->free_count,
               holds = d->watched.items[i].holds * dem->free_count;
        *extent = (Extent){touches > extent->touches ? touches : extent->touches,
                           holds > extent->holds ? holds : extent->holds};
    }
    return ARRAY_RESERVE(ctx, &d->partnered, extent->touches) && ARRAY_RESERVE(ctx, &d->sprung, extent->touches) &&
           ARRAY_RESERVE(ctx, &d->held, extent->holds);
}

// NO_INDEX if it has gone.
static uint32_t ball_with_id(const DemDevice *d, const Granules *grains, int64_t id) {
    size_t low = 0;
    for (size_t high = grains->count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(grains->items[middle].id <= id ? &low : &high) = middle;
    }
    return grains->items[low].id == id ? d->ball_of.items[low] : NO_INDEX;
}

// Counts each ball's touches and holds, and may write them too.
static void deal_touches(const Dem *dem, const Granules *grains, const Touches *touches, bool writes) {
    DemDevice *d = dem->device;
    memset(d->watched.items, 0, dem->free_count * sizeof(Watch));
    for (size_t grain = 0; grain < grains->count; grain++)
        for (uint32_t t = dem->first_touch.items[grain]; t < dem->first_touch.items[grain + 1]; t++) {
            const Touch *touch = touches->items + t;
            Springs springs = {quad(touch->shear, touch->forgiven), quad(touch->roll, 0)};
            const uint32_t ends[2] = {d->ball_of.items[grain],
                                      touch->second < 0 ? NO_INDEX : ball_with_id(d, grains, touch->second)};
            if (touch->second < 0 && ends[0] < dem->free_count && d->watched.items[ends[0]].holds < MOST_PLANES) {
                size_t at = d->watched.items[ends[0]].holds++ * dem->free_count + ends[0];
                if (writes)
                    d->held.items[at] = (Hold){springs, .plane = {wall_normal_of(touch->second)}};
            }
            for (int k = 0; k < 2 && ends[1] != NO_INDEX; k++) {
                if (ends[k] >= dem->free_count)
                    continue;
                size_t at = d->watched.items[ends[k]].touches++ * dem->free_count + ends[k];
                if (writes)
                    d->partnered.items[at] = ends[1 - k], d->sprung.items[at] = springs;
            }
        }
}

static bool send_grains(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches) {
    DemDevice *d = dem->device;
    size_t count = dem->count, moving = dem->free_count;
    if (!ARRAY_RESERVE(ctx, &d->ball_of, count) || !ARRAY_RESERVE(ctx, &d->watched, moving))
        return false;
    Box box = box_empty();
    for (uint32_t i = 0; i < count; i++)
        d->ball_of.items[dem->grain_of.items[i]] = i, box = box_with(box, quad_xyz(dem->now.items[i].place));
    pairs_plan_grid(dem, box);
    Extent extent;
    deal_touches(dem, grains, touches, false);
    if (!measure_tables(ctx, dem, &extent))
        return false;
    deal_touches(dem, grains, touches, true);
    for (int k = 0; k < 2; k++)
        buffer_fit(d->balls[k], count), buffer_fit(d->watches[k], moving),
            buffer_fit(d->holds[k], MOST_PLANES * moving);
    buffer_fit(d->partners[0], extent.touches), buffer_fit(d->springs[0], extent.touches);
    buffer_fit(d->ranks, count), buffer_fit(d->leashes, count), buffer_fit(d->neighbour_counts, moving);
    bins_fit(&d->bins, count);
    buffer_write(d->balls[0], 0, count, dem->now.items);
    buffer_write(d->balls[1], moving, count - moving, dem->now.items + moving);
    buffer_write(d->ranks, 0, count, dem->grain_of.items), buffer_write(d->watches[0], 0, moving, d->watched.items);
    buffer_write(d->partners[0], 0, extent.touches, d->partnered.items);
    buffer_write(d->springs[0], 0, extent.touches, d->sprung.items);
    buffer_write(d->holds[0], 0, extent.holds, d->held.items);
    return context_running(ctx);
}

// Launches a kernel that writes the next touches, again if a table proves too small.
static bool work_on_pairs(Context *ctx, DemDevice *d, const char *kernel, uint32_t news[NEWS_WORDS]) {
    DemRules *rules = &d->rules;
    Range moving = range_of_line(rules->free_count);
    while (true) {
        buffer_fit(d->partners[1], (size_t)rules->touch_rows * rules->free_count);
        buffer_fit(d->springs[1], (size_t)rules->touch_rows * rules->free_count);
        if (!d->is_listed) {
            buffer_fit(d->neighbours, (size_t)rules->neighbour_rows * rules->free_count);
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
    buffer_read(d->balls[0], 0, dem->free_count, dem->now.items);
    buffer_read(d->watches[1], 0, dem->free_count, d->watched.items);
    if (!context_running(ctx) || !measure_tables(ctx, dem, &extent))
        return false;
    buffer_read(d->partners[1], 0, extent.touches, d->partnered.items);
    buffer_read(d->springs[1], 0, extent.touches, d->sprung.items);
    buffer_read(d->holds[0], 0, extent.holds, d->held.items);
    return context_running(ctx);
}

bool dem_device_run(Context *ctx, Dem *dem, const Granules *grains, const Touches *touches, size_t *steps,
                    bool *is_stuck) {
    if (!(dem->device || open_device(ctx, dem)) || !send_grains(ctx, dem, grains, touches))
        return false;
    DemDevice *d = dem->device;
    const DemLaw *law = &dem->law;
    d->rules =
        (DemRules){contact_rules_of(dem),   dem->grid.cells,           law->gravity,         dem->diameter,
                   law->grains.sliding,     law->grains.rolling,       law->walls.sliding,   law->walls.rolling,
                   law->forgives,           dem->kept_crushes != NULL, (uint32_t)dem->count, (uint32_t)dem->free_count,
                   d->rules.neighbour_rows, d->rules.touch_rows};
    d->is_listed = false, d->panels.unit = 1 / dem->now.items[0].motion[3];
    for (dem->number = 0; *steps && dem->number < MOST_STEPS; dem->number++, --*steps) {
        uint32_t news[NEWS_WORDS];
        d->rules.law.number = dem->number + 1;
        panels_follow(&d->panels);
        if (!work_on_pairs(ctx, d, "step_balls", news))
            return false;
        if ((*is_stuck = news[NEWS_STUCK]))
            break;
        d->is_listed = !news[NEWS_STRAYED];
        buffers_swap(d->balls), buffers_swap(d->watches), buffers_swap(d->partners), buffers_swap(d->springs),
            buffers_swap(d->holds);
        panels_hand_over(&d->panels);
        if (!obstacles_advance(ctx, dem->obstacles, dem->step))
            return false;
    }
    return dem->number == 0 || fetch_grains(ctx, dem);
}

void dem_device_note_touches(Dem *dem, const Granules *grains, Touch *touches) {
    const DemDevice *d = dem->device;
    const uint32_t *grain_of = dem->grain_of.items;
    for (uint32_t i = 0; i < dem->free_count; i++) {
        for (size_t row = 0, at = i; row < d->watched.items[i].touches; row++, at += dem->free_count) {
            uint32_t j = d->partnered.items[at], first = grain_of[i] < grain_of[j] ? i : j;
            dem_note_touch(dem, grains, touches, first, grains->items[grain_of[first == i ? j : i]].id,
                           d->sprung.items[at]);
        }
        for (size_t row = 0, at = i; row < d->watched.items[i].holds; row++, at += dem->free_count) {
            const Hold *hold = d->held.items + at;
            dem_note_touch(dem, grains, touches, i, wall_id(hold->plane.normal),
                           hold->springs.roll[3] == dem->number ? hold->springs : (Springs){0});
        }
    }
}
