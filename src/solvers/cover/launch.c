// Importance ordering: which sites launch flakes next, and how many.
//
// Fearing takes the most important site from a queue, one at a time. Here every site above a bar
// launches at once and the bar then falls, which gives the same order in parallel, and makes a
// site's effort independent of distant parts of the scene.
#include "base/random.h"
#include "compute/cluster.h"
#include "compute/parallel.h"
#include "solvers/cover/exposure.h"
#include "solvers/cover/flakes_device.h"

enum { FIRST_BATCH = 4, MOST_FLAKES = 512, MOST_FLAKES_WHEN_SURE = 16, MOST_ROUNDS = 16 };
static const float LOWEST_BAR = 1.5f; // a smaller batch is not worth a visit

enum { FLAKES_AT_ONCE = 1 << 20 }; // on a device
enum { SITES_IN_TURN = 128 };

static FlakeStart start_of(const Sites *sites, const Launch *launch, size_t index, uint64_t key, uint32_t k) {
    const Site *site = &sites->list.items[index];
    float lift = 4 * rays_margin(site->position) / site->normal.z;
    Vec2 from = plan(site->position);
    if (launch->depth) {
        lift += minf(launch->depth[index] + 0.25f * sites->clearance, 0.9f * site->headroom);
    } else if (site->kind == SITE_FLAT) { // any point of the cell, so that no shadow is missed
        Vec2 within = vec2(random_unit(key, 2 * (uint64_t)k) - 0.5f, random_unit(key, 2 * (uint64_t)k + 1) - 0.5f);
        from = add2(cell_centre(sites, site->cell), scale2(within, 0.98f * site_size(sites, site)));
        lift += sites->clearance / 4; // clear of what the plane leaves out
    }
    return (FlakeStart){key, at_height(from, site_height_at(site, from) + lift),
                        launch->slope ? launch->slope[index] : site_gradient(site), k};
}

static void count_flake(const Launch *launch, const FlakeStart *start, Flake flake, Tally *tally) {
    tally->flakes++;
    tally->launched += flake.weight;
    tally->legs += (uint32_t)flake.legs;
    if (flake.escaped) {
        tally->escaped += flake.weight;
        tally->supplied +=
            flake.weight * plan_picture_at(&launch->flight.supply, add2(plan(start->position), flake.wander));
    } else {
        tally->blocked_drift = add2(tally->blocked_drift, scale2(flake.wander, flake.weight));
    }
}

static bool is_too_late(Context *ctx, const Site *site) {
    return !context_running(ctx) || (site->tally.flakes > 0 && context_past_deadline(ctx));
}

// A batch that is not launched becomes 0.
static void launch_batches(Context *ctx, Sites *sites, const Launch *launch, uint16_t *batches) {
    PARALLEL_FOR(ctx, 128)
    for (size_t i = 0; i < sites->list.count; i++) {
        Site *site = &sites->list.items[i];
        if (!batches[i] || is_too_late(ctx, site)) {
            batches[i] = 0;
            continue;
        }
        uint64_t key = site_key(sites, site, launch->seed);
        for (uint32_t k = 0; k < batches[i]; k++) {
            FlakeStart start = start_of(sites, launch, i, key, site->tally.flakes);
            count_flake(launch, &start, flake_rise(&launch->flight, start.position, start.gradient, key, start.index),
                        &site->tally);
        }
    }
}

static void launch_on_device(Context *ctx, Sites *sites, const Launch *launch, FlakeDevice *device, uint16_t *batches) {
    Pool pool = {ctx};
    FlakeStart *starts = POOL_NEW(&pool, FlakeStart, FLAKES_AT_ONCE + UINT16_MAX);
    Flake *flakes = POOL_NEW(&pool, Flake, FLAKES_AT_ONCE + UINT16_MAX);
    uint32_t *places = POOL_NEW(&pool, uint32_t, sites->list.count);
    Site *list = sites->list.items;
    for (size_t first = 0, end = 0; !pool.failed && first < sites->list.count; first = end) {
        uint32_t count = 0;
        for (; end < sites->list.count && count < FLAKES_AT_ONCE; count += batches[end++])
            places[end] = count, batches[end] = batches[end] && is_too_late(ctx, list + end) ? 0 : batches[end];
        PARALLEL_FOR(ctx, 1024)
        for (size_t i = first; i < end; i++)
            for (uint32_t k = 0; k < batches[i]; k++)
                starts[places[i] + k] =
                    start_of(sites, launch, i, site_key(sites, list + i, launch->seed), list[i].tally.flakes + k);
        if (!flake_device_rise(device, &launch->flight, starts, count, flakes))
            break;
        PARALLEL_FOR(ctx, 1024)
        for (size_t i = first; i < end; i++)
            for (uint32_t k = places[i]; k < places[i] + batches[i]; k++)
                count_flake(launch, starts + k, flakes[k], &list[i].tally);
    }
    pool_free(&pool);
}

static void launch_here(Context *ctx, Sites *sites, const Launch *launch, FlakeDevice *device, uint16_t *batches) {
    if (device)
        launch_on_device(ctx, sites, launch, device, batches);
    else
        launch_batches(ctx, sites, launch, batches);
}

// Ranks take runs of sites in turn, and then trade their tallies.
static void launch_among_ranks(Context *ctx, Sites *sites, const Launch *launch, FlakeDevice *device,
                               uint16_t *batches) {
    Site *list = sites->list.items;
    uint16_t *own = NEW(ctx, uint16_t, sites->list.count);
    Bytes tallies = {0};
    Mail mail = {0};
    if (!own)
        return;
    for (size_t i = 0; i < sites->list.count; i++)
        own[i] = cluster_owns(ctx, i / SITES_IN_TURN) ? batches[i] : 0;
    launch_here(ctx, sites, launch, device, own);
    bool ok = true;
    for (size_t i = 0; ok && i < sites->list.count; i++)
        if (batches[i] && cluster_owns(ctx, i / SITES_IN_TURN))
            ok = bytes_append(ctx, &tallies, &list[i].tally, sizeof(Tally));
    ok = ok && cluster_gather(ctx, WORK_FLAKES, sites->list.count, &tallies, TO_ALL, &mail);
    for (size_t i = 0; ok && i < sites->list.count; i++) {
        if (!batches[i])
            continue;
        uint16_t before = (uint16_t)(list[i].tally.flakes - own[i]);
        ok = mail_copy(&mail, cluster_owner(ctx, i / SITES_IN_TURN), &list[i].tally, sizeof(Tally));
        batches[i] = (uint16_t)(list[i].tally.flakes - before);
    }
    mail_free(&mail);
    ARRAY_FREE(&tallies);
    free(own);
}

// The number of flakes that a site deserves, over the number that it has had.
static float importance(const Sites *sites, const Launch *launch, Site *site, float bar) {
    Tally *tally = &site->tally;
    float area = square(site_size(sites, site) / launch->patch);
    float choice = square(focus_weight(&launch->focus, site->position, site->anchor.instance));
    float steepness = minf(1, 0.3f + 1.4f * site->normal.z); // steep faces keep little of what they catch
    float effort = maxf(1, (float)tally->legs / (4 * (float)tally->flakes)); // long paths cost more
    float deserved = minf(launch->flakes_per_patch * area * choice * steepness / effort, MOST_FLAKES);
    if (deserved <= bar * (float)tally->flakes || tally->times_sure >= 2)
        return 0; // spares looking at the neighbours
    bool part_shaded = tally->supplied > 0 && tally->supplied < tally->launched;
    if (!part_shaded && site_disagreement(sites, &(Mask){0}, site) == 0) {
        deserved = minf(deserved / 4, MOST_FLAKES_WHEN_SURE);
        tally->times_sure += deserved <= LOWEST_BAR * (float)tally->flakes;
    }
    return deserved / (float)tally->flakes;
}

// Lets every site that is new, or above the bar, launch. Counts them in `active`.
static bool run_round(Context *ctx, Sites *sites, Launch *launch, FlakeDevice *device, float bar, size_t *active) {
    size_t count = sites->list.count;
    uint16_t *batches = NEW(ctx, uint16_t, count);
    if (!batches)
        return false;
    PARALLEL_FOR(ctx, 1024)
    for (size_t i = 0; i < count; i++) {
        Site *site = &sites->list.items[i];
        float rank = site->tally.flakes ? importance(sites, launch, site, bar) : 0;
        batches[i] = site->tally.flakes == 0 ? FIRST_BATCH
                     : rank > bar            ? (uint16_t)((minf(rank, 4) - 1) * (float)site->tally.flakes)
                                             : 0;
    }
    for (size_t i = 0; i < count; i++)
        launch->legs -= sites->list.items[i].tally.legs;
    (cluster_size(ctx) > 1 ? launch_among_ranks : launch_here)(ctx, sites, launch, device, batches);
    for (size_t i = 0; i < count; i++) {
        *active += batches[i] > 0;
        launch->flakes += batches[i];
        launch->legs += sites->list.items[i].tally.legs;
    }
    free(batches);
    return context_running(ctx);
}

static bool run_rounds(Context *ctx, Sites *sites, Launch *launch, FlakeDevice *device) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        size_t active = 0;
        float bar = maxf(LOWEST_BAR, 8 / (float)(1 << round));
        if (!run_round(ctx, sites, launch, device, bar, &active))
            return false;
        if (cluster_past_deadline(ctx))
            return true;
        // Splitting waits until tallies say enough, and stops in time for the new sites to complete.
        bool changed = false;
        if (launch->may_split && round % 2 == 1 && round < MOST_ROUNDS - 4 &&
            !split_where_sites_differ(ctx, sites, launch, &changed))
            return false;
        if (bar == LOWEST_BAR && round % 2 == 1 && !changed && active == 0)
            break;
    }
    return !launch->may_split || merge_where_sites_agree(ctx, sites, launch);
}

bool launch_flakes(Context *ctx, Sites *sites, Launch *launch) {
    if (!ctx->device || launch->flight.wind)
        return run_rounds(ctx, sites, launch, NULL);
    FlakeDevice device;
    bool ok = flake_device_open(ctx, &launch->flight, &device) && run_rounds(ctx, sites, launch, &device);
    stock_free(&device.stock);
    return ok;
}
