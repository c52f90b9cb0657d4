// Running avalanches to their end.
#include "solvers/avalanche/runout.h"

#include "solvers/avalanche/parts.h"

enum { PARCELS = 200 }; // at the least; there are four to a cell

struct Runout {
    Avalanche avalanche; // it borrows the relief, and has no maps
    Descent *descent;
};

bool descent_run_out(Context *ctx, Descent *descent, double seconds, DescentAccount *account) {
    const Relief *relief = &descent->avalanche->relief;
    // In units of the time that a fall across the relief would take.
    double unit = sqrt(descent->rules.cell * fmax(relief->width, relief->height) / GRAVITY),
           end = descent->avalanche->time + fmin(seconds, 40 * unit);
    bool ok = true;
    while (ok && !descent->avalanche->stopped && descent->avalanche->time < end)
        ok = descent_advance(ctx, descent, unit / 8, account);
    return ok;
}

Runout *runout_open(Context *ctx, const Relief *relief) {
    Runout *runout = NEW(ctx, Runout, 1);
    if (!runout)
        return NULL;
    runout->avalanche.relief = *relief;
    runout->descent = descent_open(ctx, &(DescentSetup){&descent_depth_averaged, .stop = 0.02f, .is_small = true},
                                   &runout->avalanche, true);
    if (runout->descent)
        return runout;
    free(runout);
    return NULL;
}

bool runout_run(Context *ctx, Runout *runout, const Friction *friction, float density, const Loads *released,
                uint64_t key, Loads *deposited, double *lost) {
    Avalanche *a = &runout->avalanche;
    DescentAccount account = {0};
    a->density = density, a->time = 0, a->parcels.count = a->next_id = 0;
    runout->descent->setup.friction = *friction;
    deposited->count = 0;
    if (!avalanche_sow_layer(ctx, a, released, PARCELS, 2, key) ||
        !descent_run_out(ctx, runout->descent, INFINITY, &account) ||
        !ARRAY_RESERVE(ctx, deposited, 4 * a->parcels.count + 1))
        return false;
    for (const Parcel *p = a->parcels.items; p < a->parcels.items + a->parcels.count; p++)
        deposited->count +=
            relief_share_out(&a->relief, plan(p->position), p->mass, deposited->items + deposited->count);
    *lost += account.lost;
    return true;
}

void runout_close(Runout *runout) {
    if (!runout)
        return;
    descent_close(runout->descent);
    ARRAY_FREE(&runout->avalanche.parcels);
    free(runout);
}
