// The tracker's steps.
#include "solvers/ground/parts.h"

static const double TICK = 1.0 / 60;   // the longest step of what clings and flies, s
enum { MOST_STEPS = 400, SLUMPS = 3 }; // in one of those

Tracker *tracker_open(Context *ctx, const GroundLaw *law, const Ground *ground, Litter *litter, Obstacles *obstacles) {
    Tracker *t = NEW(ctx, Tracker, 1);
    if (t)
        *t = (Tracker){*law, *ground, litter, obstacles};
    return t;
}

void tracker_close(Tracker *t) {
    if (!t)
        return;
    ARRAY_FREE(&t->barriers);
    ARRAY_FREE(&t->treads);
    ARRAY_FREE(&t->surrounds);
    ARRAY_FREE(&t->backs);
    ARRAY_FREE(&t->soles);
    ARRAY_FREE(&t->lots);
    ARRAY_FREE(&t->stamps);
    ARRAY_FREE(&t->queue);
    ARRAY_FREE(&t->firmness);
    free(t);
}

// Nothing moves by more than two posts in one.
static int steps_in(const Tracker *t, double seconds) {
    float fastest = 0;
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(t->obstacles); p++)
        fastest = maxf(fastest, obstacles_part(t->obstacles, p).fastest);
    return (int)fmin(fmax(ceil(0.5 * fastest * seconds / t->ground.plots->cell), SLUMPS), MOST_STEPS);
}

bool tracker_advance(Context *ctx, Tracker *t, double elapsed, double seconds, TrackAccount *account) {
    size_t ticks = (size_t)fmax(ceil(seconds / TICK - 1e-6), 1);
    double tick = seconds / (double)ticks;
    for (size_t k = 0; k < ticks; k++) {
        int steps = steps_in(t, tick);
        t->ticks = (uint64_t)llround(elapsed / tick) + k;
        t->step = (float)tick / (float)steps;
        for (int step = 0, slumped = 0; step < steps; step++, account->steps++) {
            t->moment =
                random_key(ctx->seed, (uint64_t)llround(1e7 * (elapsed + tick * ((double)k + (double)step / steps))));
            if (!obstacles_advance(ctx, t->obstacles, tick / steps) || !treads_find(ctx, t) || !treads_press(ctx, t))
                return false;
            if ((step + 1) * SLUMPS / steps > slumped && (slumped++, !ground_slump(ctx, t, (float)tick / SLUMPS)))
                return false;
        }
        if (!litter_advance(ctx, t, (float)tick, account))
            return false;
    }
    t->firmness.count = 0;
    return plots_drop_unchanged(ctx, t->ground.plots);
}
