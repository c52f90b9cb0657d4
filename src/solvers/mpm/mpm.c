// The steps of the MPM solver, and how long they are.
#include <string.h>

#include "solvers/mpm/slabs.h"

#define COURANT 0.45f       // cells that the fastest wave crosses in a step
#define IMPLICIT_GAIN 6.0f  // implicit steps are so many times as long
#define SHORTEST_STEP 1e-3f // of that step; a solver that needs less has diverged

MpmPoint mpm_point(Vec3 position, Vec3 velocity, float mass) {
    return (MpmPoint){position, mass, velocity, FRESH_MEMORY, .strength = 1};
}

Mpm *mpm_open(Context *ctx, const MpmSetup *setup, Obstacles *obstacles) {
    Mpm *mpm = NEW(ctx, Mpm, 1);
    if (!mpm)
        return NULL;
    float spacing = setup->spacing;
    float cell_mass = setup->solid->density * spacing * spacing * spacing;
    *mpm = (Mpm){*setup, obstacles, instruction_set(), 1 / spacing, cell_mass, 1 / cell_mass};
    if (ARRAY_RESERVE(ctx, &mpm->held, obstacles_part_count(obstacles))) {
        mpm->held.count = obstacles_part_count(obstacles);
        if (ctx->device && setup->is_implicit)
            context_warn(ctx, "--device opencl: --integrator implicit has no kernels, and runs on the processor");
        if (!ctx->device || setup->is_implicit || mpm_device_open(ctx, mpm))
            return mpm;
    }
    mpm_close(mpm);
    return NULL;
}

void mpm_close(Mpm *mpm) {
    if (!mpm)
        return;
    slab_free(mpm);
    mpm_device_close(mpm);
    tiles_free(mpm);
    ARRAY_FREE(&mpm->held);
    free(mpm);
}

MpmTally mpm_tally(const Mpm *mpm) {
    MpmTally tally = mpm->tally;
    tally.bytes = mpm->count * (2 * sizeof(uint32_t) + sizeof(Sight)) + mpm->tiles.count * sizeof(Tile) +
                  mpm->table.count * sizeof(uint32_t);
    for (size_t a = 0; a < mpm->active.count; a++)
        tally.bytes += active_tile(mpm, a)->room * sizeof(Quad);
    return tally;
}

static float fastest_wall(const Mpm *mpm) {
    float fastest = 0;
    for (size_t part = 1; part < mpm->held.count; part++)
        fastest = maxf(fastest, obstacles_part(mpm->obstacles, part).fastest);
    return fastest;
}

static void scatter(const Mpm *mpm, Tile *tile) {
    if (tile->walls)
        mpm_walls_look(mpm, tile);
    PICK_KERNEL(mpm_scatter, mpm->isa)(mpm, tile);
    if (tile->walls)
        mpm_walls_weigh(mpm, tile);
}

static void hold_nodes(const Mpm *mpm, Tile *tile) {
    if (tile->walls)
        mpm_walls_hold_nodes(mpm, tile);
}

// Leaves the points as they are, so that it can be tried again.
static bool solve_grid(Context *ctx, Mpm *mpm, Fastest *found) {
    mpm->scattered_step = mpm->step;
    FOR_TILES(ctx, mpm, a) {
        Tile *tile = active_tile(mpm, a);
        if (!tile->is_primed)
            scatter(mpm, tile);
        tile->is_primed = false;
    }
    for (size_t part = 0; part < mpm->held.count; part++)
        mpm->held.items[part] = 0;
    for (size_t a = 0; a < mpm->active.count; a++) {
        const Walls *walls = active_tile(mpm, a)->walls;
        for (size_t i = 0; walls && i < walls->loads.count; i++)
            tile_load_hold(mpm, &walls->loads.items[i]);
    }
    if (mpm->slab && !slab_trade_nodes(ctx, mpm))
        return false;
    FOR_TILES(ctx, mpm, a) {
        Tile *tile = active_tile(mpm, a);
        if (mpm->setup.is_implicit)
            memset(tile_plane(tile, PLANE_FILTER), 0, tile_fields(tile) * NODES * sizeof(Quad));
        PICK_KERNEL(mpm_add_up, mpm->isa)(mpm, tile);
        hold_nodes(mpm, tile);
    }
    if (mpm->setup.is_implicit) {
        if (!mpm_solve_implicit(ctx, mpm))
            return false;
        FOR_TILES(ctx, mpm, a)
        hold_nodes(mpm, active_tile(mpm, a));
    }
    if (mpm->slab)
        return slab_fastest(ctx, mpm, found);
    const Tile *fastest = active_tile(mpm, 0);
    for (size_t a = 1; a < mpm->active.count; a++)
        fastest = active_tile(mpm, a)->fastest > fastest->fastest ? active_tile(mpm, a) : fastest;
    *found = (Fastest){fastest->fastest, mpm->points[mpm->order.items[fastest->first]].position};
    return true;
}

static void hand_over_loads(Context *ctx, Mpm *mpm) {
    if (mpm->device)
        mpm_device_hand_over_loads(mpm);
    else if (mpm->slab)
        slab_hand_over_loads(ctx, mpm);
    for (size_t a = 0; a < mpm->active.count; a++) {
        const Walls *walls = active_tile(mpm, a)->walls;
        for (size_t i = 0; walls && i < walls->loads.count; i++) {
            Load *load = &walls->loads.items[i];
            if (!mpm->slab)
                obstacles_shove(mpm->obstacles, load->part, load->shove);
            load->shove = (Shove){0};
        }
    }
}

// `next` is the step after this one, or 0. Moving walls would outdate what points give for that.
static bool move_points(Context *ctx, Mpm *mpm, double step, double next) {
    mpm->scattered_step = (float)next;
    bool still = mpm->held.count == 1;
    float before = fastest_wall(mpm);
    hand_over_loads(ctx, mpm);
    if (!obstacles_advance(ctx, mpm->obstacles, step))
        return false;
    mpm->wall_move = still ? 0 : maxf(before, fastest_wall(mpm)) * mpm->step;
    if (mpm->device)
        return mpm_device_move_points(ctx, mpm);
    FOR_TILES(ctx, mpm, a) {
        Tile *tile = active_tile(mpm, a);
        PICK_KERNEL(mpm_gather, mpm->isa)(mpm, tile);
        if (tile->walls)
            mpm_walls_move_points(mpm, tile);
        if ((tile->is_primed = next > 0 && !(tile->walls && tile->walls->moving)))
            scatter(mpm, tile);
    }
    mpm->least_memory = 0;
    for (size_t a = 0; a < mpm->active.count; a++)
        mpm->least_memory = minf(mpm->least_memory, active_tile(mpm, a)->least_memory);
    hand_over_loads(ctx, mpm);
    return mpm->slab ? slab_migrate(ctx, mpm) : tiles_sort(ctx, mpm);
}

static float usual_step(const Mpm *mpm) {
    const MpmSetup *setup = &mpm->setup;
    float sound = setup->solid->wave_speed * sqrtf(solid_hardness(setup->solid, mpm->least_memory));
    return setup->fixed_step > 0 ? 1.0001f * setup->fixed_step
                                 : (setup->is_implicit ? IMPLICIT_GAIN : 1) * COURANT * setup->spacing / sound;
}

// One of the equal steps that fill `left`, if nothing gets much faster.
static double plan_step(const Mpm *mpm, double left, float fastest) {
    float spacing = mpm->setup.spacing, usual = usual_step(mpm);
    float longest = minf(minf(usual, 0.85f * LONGEST_MOVE * spacing / maxf(fastest, 1e-10f)),
                         0.85f * LONGEST_WALL_MOVE * spacing / maxf(fastest_wall(mpm), 1e-10f));
    return left > 0 ? left / ceil(left / maxf(longest, SHORTEST_STEP * usual)) : 0;
}

// Takes the `planned` step or a shorter one, which it returns, and plans the next. 0 on failure.
static double take_step(Context *ctx, Mpm *mpm, double left, double *planned) {
    for (double step = *planned;; step = left / ceil(2 * left / step), mpm->tally.retries++) {
        mpm->step = (float)step;
        Fastest worst;
        if (!(mpm->device ? mpm_device_solve_grid : solve_grid)(ctx, mpm, &worst))
            return 0;
        if (worst.speed * mpm->step <= LONGEST_MOVE * mpm->setup.spacing) {
            *planned = plan_step(mpm, left - step, worst.speed);
            return move_points(ctx, mpm, step, *planned) ? step : 0;
        }
        if (step < SHORTEST_STEP * usual_step(mpm) && !worst.is_elsewhere) {
            Vec3 at = worst.near;
            context_record(ctx, STATUS_FAILED,
                           "mpm: diverged near %.3g, %.3g, %.3g (metres, Z up) after %.4g s, even in steps of %.2g s; "
                           "slow down what moves there, or try another --spacing",
                           at.x, at.y, at.z, mpm->time, step);
            return 0;
        }
    }
}

static bool advance(Context *ctx, Mpm *mpm, MpmPoint *points, size_t count, double seconds) {
    mpm->points = points, mpm->count = count, mpm->least_memory = 0;
    if (!(mpm->slab ? mpm->slab->total : count)) {
        mpm->time += seconds;
        return obstacles_advance(ctx, mpm->obstacles, seconds);
    }
    if (!(mpm->device ? mpm_device_begin : tiles_start)(ctx, mpm))
        return false;
    float fastest = 0, stale = INFINITY; // how far walls have moved since they were surveyed
    float packing = 0;
    PARALLEL_FOR_REDUCED(ctx, 4096, count, max : fastest, packing)
    for (size_t i = 0; i < count; i++)
        fastest = maxf(fastest, dot3(points[i].velocity, points[i].velocity)),
        packing = maxf(packing, -points[i].memory);
    mpm->least_memory = -packing;
    if (mpm->slab)
        fastest = (float)cluster_most(ctx, fastest), mpm->least_memory = (float)cluster_least(ctx, mpm->least_memory);
    for (double left = seconds, planned = plan_step(mpm, left, sqrtf(fastest)); left > 0; mpm->tally.steps++) {
        if (stale > STALEST_WALL * mpm->setup.spacing) {
            mpm->epoch += !mpm->epoch || mpm->held.count > 1;
            stale = 0;
        }
        double step =
            (mpm->device ? mpm_device_lay_out : tiles_lay_out)(ctx, mpm) ? take_step(ctx, mpm, left, &planned) : 0;
        if (step == 0)
            return false;
        left -= step, mpm->time += step, stale += mpm->wall_move;
    }
    return (!mpm->device || mpm_device_end(ctx, mpm)) && (!mpm->slab || slab_close_up(ctx, mpm));
}

bool mpm_advance(Context *ctx, Mpm *mpm, MpmPoint *points, size_t count, double seconds) {
    MpmPoints own = {0};
    bool ok = slab_copy_own(ctx, mpm, points, count, &own);
    if (mpm->slab)
        mpm->slab->list = &own;
    ok = ok && (mpm->slab ? advance(ctx, mpm, own.items, own.count, seconds) && slab_join(ctx, mpm, points)
                          : advance(ctx, mpm, points, count, seconds));
    slab_free(mpm);
    ARRAY_FREE(&own);
    return ok;
}

bool mpm_advance_arranged(Context *ctx, Mpm *mpm, MpmPoints *points, size_t *count, double seconds) {
    if (!mpm->slab)
        return mpm_advance(ctx, mpm, points->items, *count, seconds);
    mpm->slab->list = points;
    bool ok = advance(ctx, mpm, points->items, *count, seconds);
    *count = mpm->count;
    slab_free(mpm);
    return ok;
}
