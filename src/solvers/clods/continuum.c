// The method `mpm`: the material point solver, with a law of snow.
#include "solvers/clods/parts.h"

static void *open_mpm(Context *ctx, SnowSolver *s) {
    const SnowTraits *traits = &s->setup.traits;
    MpmSetup setup = {&s->solid.solid,       2 * s->clods->spacing,
                      traits->wall_friction, s->setup.gravity,
                      traits->adhesion,      true,
                      traits->is_implicit,   .anchorage = {traits->wakes_all ? NULL : blocks_hold, &s->blocks}};
    return mpm_open(ctx, &setup, s->obstacles);
}

static bool advance(Context *ctx, SnowSolver *s, size_t count, double seconds) {
    MpmTally before = mpm_tally(s->engine);
    count = shares_count(ctx, s, count);
    bool ok = mpm_advance_arranged(ctx, s->engine, &s->clods->points, &s->awake, seconds);
    MpmTally after = mpm_tally(s->engine);
    s->account->steps += after.steps - before.steps, s->account->iterations += after.iterations - before.iterations;
    s->account->point_steps += (double)count * (double)(after.steps - before.steps);
    return ok;
}

static bool arrange(Context *ctx, SnowSolver *s, size_t *count, bool for_advance) {
    return mpm_arrange(ctx, s->engine, &s->clods->points, count,
                       !s->clods->share.is_divided ? DEAL_NONE
                       : for_advance               ? DEAL_SLABS
                                                   : DEAL_RUNS);
}

static void close_mpm(void *engine) {
    mpm_close(engine);
}

const SnowMethod snow_mpm = {"mpm", {2.5e4, 1e5, 6e5}, 200, 0.2f, 0.6f, 3, open_mpm, advance, close_mpm, arrange};
