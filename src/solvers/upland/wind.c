// Snow that the wind moves. Along each line downwind, its load relaxes toward what the wind there can carry.
#include "base/random.h"
#include "materials/drifting.h"
#include "solvers/upland/parts.h"

enum { SPEEDS = 32, LOOKS = 4 };
static const float FASTEST = 2.4f;                            // over the weather's wind
static const float SHEAR = 0.045f;                            // shear velocity over the wind at 10 m
static const float THRESHOLD = 0.2f;                          // of powder, m/s
static const float EROSION_LENGTH = 150, DEPOSIT_LENGTH = 40; // m
static const float SLAB_DENSITY = 280;                        // kg/m3

typedef struct Gale {
    Upland *upland;
    Lines lines;
    float carried[SPEEDS + 1];     // kg that pass along a line in the step, by the wind's share of FASTEST
    int back[LOOKS], aside[LOOKS]; // where a cell looks upwind for shelter, in steps and in cells across
    float nearness[LOOKS];         // 1/m
    float eroding, depositing;     // the shares of the way to its capacity that the load goes in a cell
} Gale;

// kg/m/s. Suspension adds more the further the wind is over its threshold.
static float flux_of(float wind) {
    float shear = SHEAR * wind;
    return drifting_flux(&(Drifting){.threshold = THRESHOLD}, shear) * (1 + 0.6f * square(shear / THRESHOLD));
}

// Sums what each speed of wind carries over the moments, and gives the mean way that it goes.
static Vec2 sum_winds(const Moments *moments, float *carried) {
    Vec2 way = {0};
    for (const Forcing *f = moments->at; f < moments->at + moments->count; f++) {
        for (int s = 0; s <= SPEEDS; s++)
            carried[s] +=
                flux_of((float)f->wind * FASTEST * (float)s / SPEEDS) * (float)moments->seconds / (float)moments->count;
        way = add2(way, scale2(f->downwind, flux_of((float)f->wind * FASTEST)));
    }
    return way;
}

// The wind slows where the ground rises toward it (Winstral's shelter), and speeds up on crests (Liston and Elder).
static float capacity_at(const Gale *g, ptrdiff_t cell, int across, int step) {
    const float *ground = g->upland->relief.ground;
    float shelter = -INFINITY;
    for (int k = 0; k < LOOKS && g->back[k] <= step; k++) {
        ptrdiff_t other = lines_cell(&g->lines, across - g->aside[k], step - g->back[k]);
        if (other >= 0)
            shelter = maxf((ground[other] - ground[cell]) * g->nearness[k], shelter);
    }
    float speed = 1 - 0.9f * (isinf(shelter) ? 0 : clampf(shelter, -0.4f, 0.8f)) +
                  2.2f * g->upland->lies[cell / PACK_LANES].crest[cell % PACK_LANES];
    float at = clampf(speed * (SPEEDS / FASTEST), 0, SPEEDS - 1e-3f);
    return lerpf(g->carried[(int)at], g->carried[(int)at + 1], at - floorf(at));
}

typedef struct Burden {
    Matter snow;
    bool entered; // the line is over the ground
} Burden;

// Land beyond the map is taken to be like the first cell, so that the windward edge is not swept bare.
static void enter(const Gale *g, size_t cell, float capacity, Burden *load, Ledger *ledger) {
    const Upland *upland = g->upland;
    const Matter *loose = &upland->thaw.loose[cell];
    double mass = minf(capacity, upland->strata->profiles[cell].mass[STRATUM_POWDER] * upland->area / g->eroding);
    *load = (Burden){{mass, mass > 0 ? mass * loose->enthalpy / loose->water : 0}, true};
    ledger->in = matter_sum(ledger->in, load->snow);
}

static void leave(Burden *load, Ledger *ledger) {
    if (load->entered)
        ledger->out = matter_sum(ledger->out, load->snow);
    *load = (Burden){0};
}

// Returns the mass that it lifts.
static double blow_over(const Gale *g, int line, int step, Burden *load, Ledger *ledger) {
    Upland *upland = g->upland;
    int across = line + lines_shift(&g->lines, step);
    ptrdiff_t at = lines_cell(&g->lines, across, step);
    if (at < 0 || isnan(upland->relief.ground[at])) {
        leave(load, ledger);
        return 0;
    }
    size_t cell = (size_t)at;
    float powder = upland->strata->profiles[cell].mass[STRATUM_POWDER] * upland->area, least = 0.02f * upland->area;
    if (load->entered && powder < least && load->snow.water == 0)
        return 0;
    float capacity = capacity_at(g, at, across, step);
    if (!load->entered) {
        enter(g, cell, capacity, load, ledger);
        return 0;
    }
    double lifted = fmin(g->eroding * (capacity - load->snow.water), powder);
    if (lifted > least) {
        load->snow = matter_sum(load->snow, upland_take(upland, cell, lifted));
        return lifted;
    }
    double dropped = g->depositing * (load->snow.water - capacity);
    if (dropped > least) {
        Matter slab = matter_scaled(load->snow, dropped / load->snow.water);
        load->snow = matter_sum(load->snow, matter_scaled(slab, -1));
        slab.volume = dropped / SLAB_DENSITY;
        bool weak = unstable_share(upland_cosine(upland, cell)) > 0.5f;
        upland_put(upland, cell, slab, weak ? STRATUM_UNSTABLE : STRATUM_STABLE, ledger);
    }
    return 0;
}

// Lines that run down the columns advance side by side, so that both orders read along the rows.
static double blow_bundle(const Gale *g, int first, Ledger *ledger) {
    Burden loads[BUNDLE_LINES] = {0};
    int count = g->lines.count - first < BUNDLE_LINES ? g->lines.count - first : BUNDLE_LINES;
    int stride = g->lines.across == 1 ? 1 : PACK_LANES;
    double lifted = 0;
    for (int start = 0; start < g->lines.length; start += stride)
        for (int k = 0; k < count; k++)
            for (int step = start; step < start + stride && step < g->lines.length; step++)
                lifted += blow_over(g, first + k, step, &loads[k], ledger);
    for (int k = 0; k < count; k++)
        leave(&loads[k], ledger);
    return lifted;
}

void upland_blow(Context *ctx, Upland *upland, const Moments *moments, Ledger *ledger) {
    const float veering = 0.3f; // radians either way, from step to step, which also keeps the lines from showing
    Gale g = {upland};
    Vec2 way = sum_winds(moments, g.carried);
    if (!(upland->law.drifting > 0 && length2(way) > 0))
        return;
    float angle = atan2f(way.y, way.x) + veering * (2 * random_unit(moments->key, 1) - 1);
    g.lines = lines_toward(&upland->relief, vec2(cosf(angle), sinf(angle)));
    for (int s = 0; s <= SPEEDS; s++)
        g.carried[s] *= upland->law.drifting * g.lines.width;
    for (int k = 0; k < LOOKS; k++) { // as far as 200 m, or four cells
        g.back[k] = (int)maxf(roundf(200 * powf(0.35f, (float)(LOOKS - 1 - k)) / g.lines.step), (float)k + 1);
        g.aside[k] = (int)lrintf(g.lines.lean * (float)g.back[k]);
        g.nearness[k] = 1 / ((float)g.back[k] * g.lines.step);
    }
    g.eroding = -expm1f(-g.lines.step / EROSION_LENGTH), g.depositing = -expm1f(-g.lines.step / DEPOSIT_LENGTH);
    PARALLEL_FOR(ctx, 1)
    for (int first = 0; first < g.lines.count; first += BUNDLE_LINES) {
        Ledger crossed = {0};
        upland->moved[first / BUNDLE_LINES] = blow_bundle(&g, first, &crossed);
        upland->ledgers[first / BUNDLE_LINES] = crossed;
    }
    for (int bundle = 0; bundle * BUNDLE_LINES < g.lines.count; bundle++) {
        ledger_add(ledger, &upland->ledgers[bundle]);
        upland->strata->tally.blown += upland->moved[bundle];
    }
}
