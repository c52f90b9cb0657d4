// Points that ranks divide among them. Each rank has the blocks, the plots and the mist of all.
//
// Nothing in a slice depends on the order of the points, or on which rank has them: what they give to those is merged
// by their ids, and the method arranges those that it moves.
#include "compute/portions.h"
#include "solvers/clods/parts.h"

enum { FEWEST_POINTS = 2048, IDS_IN_TURN = 64 }; // for each rank

static bool are_worth_dividing(const Context *ctx, const SnowSolver *s, size_t count) {
    return cluster_size(ctx) > 1 && count >= FEWEST_POINTS * (size_t)cluster_size(ctx) && s->setup.method->arrange &&
           !s->setup.traits.is_implicit;
}

bool shares_open(Context *ctx, SnowSolver *s) {
    Clods *clods = s->clods;
    Share was[MOST_PORTIONS];
    return are_worth_dividing(ctx, s, clods->share.total) ||
           portions_join(&(Portions){ctx, {{RECORDS(&clods->points), &clods->share}}, 1}, TO_ALL, was);
}

bool shares_keep(const Context *ctx, const SnowSolver *s, const MpmPoint *point) {
    return !s->clods->share.is_divided || cluster_owns(ctx, point->id / IDS_IN_TURN);
}

void shares_divide(const Context *ctx, SnowSolver *s) {
    MpmPoints *points = &s->clods->points;
    if (s->clods->share.is_divided || s->is_rousing || !are_worth_dividing(ctx, s, points->count))
        return;
    size_t kept = 0;
    s->clods->share.is_divided = true;
    for (size_t i = 0; i < points->count; i++)
        if (shares_keep(ctx, s, &points->items[i]))
            points->items[kept++] = points->items[i];
    points->count = kept;
    records_trim(RECORDS(points));
}

size_t shares_count(Context *ctx, const SnowSolver *s, size_t own) {
    return s->clods->share.is_divided ? cluster_count(ctx, own, NULL) : own;
}

// The state is a mass and a heat.
static void add_points(const void *user, void *state) {
    const MpmPoints *points = user;
    double *sums = state;
    for (const MpmPoint *p = points->items; p < points->items + points->count; p++)
        sums[0] += p->mass, sums[1] += (double)p->mass * p->heat;
}

void clods_weigh(const Clods *clods, double *mass, double *heat) {
    double sums[2] = {0, 0};
    if (!clods->share.is_divided)
        add_points(&clods->points, sums);
    *mass = clods->share.is_divided ? clods->mass : sums[0], *heat = clods->share.is_divided ? clods->heat : sums[1];
}

bool snow_settle(Context *ctx, SnowSolver *s) {
    Clods *clods = s->clods;
    size_t count = clods->points.count;
    double sums[2] = {0, 0};
    if (s->setup.method->arrange && !s->setup.method->arrange(ctx, s, &count, false))
        return false;
    if (!clods->share.is_divided)
        return true;
    clods->share = records_share(ctx, count);
    bool ok = records_relay(ctx, true, add_points, &clods->points, sums, sizeof sums);
    clods->mass = sums[0], clods->heat = sums[1];
    return ok;
}
