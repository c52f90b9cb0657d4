// The exchange between the bed and the air.
#include "compute/cluster.h"
#include "solvers/drift/parts.h"

#include <string.h>

typedef struct Exchange {
    Air *air;
    Haze haze;
    FloorWind *winds;    // by floor, as are the next two
    float *areas, *sums; // of the spots on each, and of some value times that
} Exchange;

// Turbulence beyond what the mean shear makes comes as gusts, and those move grains as a steady wind does. Before a
// wall, where the pressure is more than the slow air on the ground can meet, faster air comes down as the horseshoe
// vortex. That wanders, so a mean flow shows little of its strength.
float drift_shear(FloorWind wind, float gusts) {
    float mean = dot2(plan(wind.velocity), plan(wind.velocity));
    float eddies = 0.3f * maxf(wind.energy - maxf(mean, 3), 0), vortex = 2.5f * smoothstep(0.6f, 1.15f, wind.ramming);
    return sqrtf(mean + gusts * maxf(eddies, vortex));
}

float drift_ledge_loss(const Blow *blow, float relative_shear) {
    return 0.15f * drifting_flux(&blow->law, blow->shear * relative_shear) * blow->seconds /
           (blow->law.erosion_length * blow->old_density);
}

static float lift_of(const Transport *t, size_t s) {
    return t->bed->spots.items[s].old + t->bed->spots.items[s].packed - t->blow->depth;
}
static float lifted_from(const Transport *t, size_t s) {
    return t->skims[s].lifted / square(t->bed->cell);
}
static float one(const Transport *t, size_t s) {
    return (void)t, (void)s, 1;
}

static void gather(const Transport *t, const Air *air, float (*value)(const Transport *, size_t), float *sums) {
    memset(sums, 0, air->floors.count * sizeof *sums);
    for (size_t s = 0; s < t->bed->spots.count; s++) {
        const Footing *footing = &t->bed->footings[s];
        float amount = value(t, s) * square(t->bed->cell);
        for (int k = 0; k < FOOTING; k++)
            sums[footing->floors[k]] += footing->weights[k] * amount;
    }
}

static bool update_flow(Context *ctx, const Transport *t, Exchange *e) {
    Air *air = e->air;
    gather(t, air, lift_of, e->sums);
    for (size_t f = 0; f < air->floors.count; f++)
        air->floors.items[f].lift = e->areas[f] > 0 ? maxf(e->sums[f] / e->areas[f], 0) : 0;
    float change;
    return air_reshape(ctx, air) && air_advance(ctx, air, t->blow->flow_steps, &change);
}

// The suspension is fed by the surface layer; and where the bed has no spots on the ground, by a saturated one.
static void update_haze(Context *ctx, Transport *t, Exchange *e, float seconds, int steps) {
    Air *air = e->air;
    const Blow *blow = t->blow;
    float open = drifting_flux(&blow->law, blow->shear);
    gather(t, air, lifted_from, e->sums);
    memset(e->haze.source - air->first, 0, air->padded * sizeof(float));
    for (size_t f = 0; f < air->floors.count; f++) {
        const Floor *floor = &air->floors.items[f];
        float shear = drift_shear(e->winds[f], blow->gusts);
        bool is_ground = f == air->first_floor[floor->at[0] * air->grid.size[1] + floor->at[1]];
        float area = maxf(air->width[0][floor->at[0]] * air->width[1][floor->at[1]], e->areas[f]);
        float bare = seconds > 0 ? 1 - e->areas[f] / area : 1;
        e->haze.source[floor->cell] += (seconds > 0 ? e->sums[f] / (area * seconds * t->lifting * open) : 0) +
                                       (is_ground ? bare * minf(transport_flux(t, shear) / open, 1) : 0);
    }
    haze_settle(ctx, air, &e->haze, steps);
}

static void read_air(Context *ctx, Transport *t, const Exchange *e) {
    const Air *air = e->air;
    float open = drifting_flux(&t->blow->law, t->blow->shear);
    PARALLEL_FOR_MANY(ctx, 1024, t->bed->spots.count)
    for (size_t s = 0; s < t->bed->spots.count; s++) {
        const Footing *footing = &t->bed->footings[s];
        FloorWind wind = {0};
        float lift = 0, haze = 0;
        for (int k = 0; k < FOOTING; k++) {
            const Floor *floor = &air->floors.items[footing->floors[k]];
            wind.velocity = along3(wind.velocity, e->winds[footing->floors[k]].velocity, footing->weights[k]);
            wind.energy += footing->weights[k] * e->winds[footing->floors[k]].energy;
            wind.ramming += footing->weights[k] * e->winds[footing->floors[k]].ramming;
            lift += footing->weights[k] * floor->lift;
            haze += footing->weights[k] * e->haze.concentration[floor->cell];
        }
        Skim *skim = &t->skims[s];
        skim->way = unit2(add2(plan(wind.velocity), vec2(0.3f, 0)));
        t->slips[s] = drift_shear(wind, t->blow->gusts);
        skim->mixing = 0.03f * air->law.height * wind.energy;
        skim->seen = t->blow->depth + lift;
        skim->settling = open * (t->lifting * haze + t->blow->law.aloft * t->bed->spots.items[s].sky);
        skim->lifted = 0;
    }
    drift_bed_smooth(ctx, t->bed, true, t->scale / 2, t->slips, t->slips + t->bed->spots.count);
    for (size_t s = 0; s < t->bed->spots.count; s++)
        t->skims[s].shear = t->slips[s];
}

// Neither a drift's face nor the wave of a ripple may move more than a fraction of a cell in a step.
static int count_steps(const Transport *t) {
    enum { FEWEST = 12, MOST = 400 };
    const Blow *blow = t->blow;
    float flux =
        drifting_flux(&blow->law, 1.5f * blow->shear) - drifting_flux(&blow->law, blow->shear) + t->blown->flux / 4;
    float length = maxf(blow->law.deposit_length, 1.5f * t->bed->cell);
    return (int)clampf(flux * blow->seconds / (float)blow->flows / (0.25f * blow->law.density * length * t->bed->cell),
                       FEWEST, MOST);
}

// Takes out the steps that the air's cells leave on roofs.
static void smooth_layer(Context *ctx, const Transport *t, size_t member, float length) {
    char *first = (char *)t->bed->spots.items + member;
    size_t count = t->bed->spots.count;
    for (size_t s = 0; s < count; s++)
        memcpy(&t->slips[s], first + s * sizeof(DriftSpot), sizeof(float));
    drift_bed_smooth(ctx, t->bed, true, length, t->slips, t->slips + count);
    for (size_t s = 0; s < count; s++)
        memcpy(first + s * sizeof(DriftSpot), &t->slips[s], sizeof(float));
}

static bool run(Context *ctx, Transport *t, Exchange *e) {
    const Blow *blow = t->blow;
    Air *air = e->air;
    int steps = count_steps(t);
    t->step = blow->seconds / (float)(blow->flows * steps);
    transport_tabulate(t);
    gather(t, air, one, e->areas);
    for (int flow = 0; flow < blow->flows; flow++) {
        if (!context_progress(ctx, "drifting", (double)flow / blow->flows) ||
            (flow > 0 && blow->flow_steps && !cluster_past_deadline(ctx) && !update_flow(ctx, t, e)))
            return false;
        PARALLEL_FOR_MANY(ctx, 1024, air->floors.count)
        for (size_t f = 0; f < air->floors.count; f++)
            e->winds[f] = air_over_floor(air, &air->floors.items[f]);
        if (t->lifting > 0)
            update_haze(ctx, t, e, flow ? (float)steps * t->step : 0, flow ? 20 : 80);
        read_air(ctx, t, e);
        for (int step = 0; step < steps && context_running(ctx); step++)
            transport_step(ctx, t);
        t->blown->steps += (size_t)steps;
    }
    for (size_t s = 0; s < t->bed->spots.count; s++)
        t->blown->out += t->skims[s].arriving;
    smooth_layer(ctx, t, offsetof(DriftSpot, start), 0.12f * t->scale);
    smooth_layer(ctx, t, offsetof(DriftSpot, old), 0.12f * t->scale);
    smooth_layer(ctx, t, offsetof(DriftSpot, packed), 0.5f * t->scale);
    return context_running(ctx);
}

bool drift_blow(Context *ctx, const Blow *blow, Air *air, DriftBed *bed, Blown *blown) {
    const Drifting *law = &blow->law;
    Pool pool = {ctx};
    size_t floors = air->floors.count;
    *blown = (Blown){.flux = drifting_flux(law, blow->shear) * (1 + law->suspension)};
    Transport t = {blow,
                   bed,
                   POOL_NEW(&pool, Skim, bed->spots.count),
                   POOL_NEW(&pool, float, 4 * bed->spots.count),
                   .scale = maxf(4 * air->width[2][0], 2 * bed->cell),
                   .blown = blown};
    Exchange e = {air, .winds = POOL_NEW(&pool, FloorWind, floors), .areas = POOL_NEW(&pool, float, floors),
                  .sums = POOL_NEW(&pool, float, floors)};
    // The air is solved at its own speed, and grains fall through it in proportion.
    float pace = KARMAN * air->law.speed / log1pf(10 / air->law.roughness) / blow->shear;
    bool ok = !pool.failed && haze_open(air, law->fall_speed * pace, &e.haze);
    e.haze.meander = 0.3f * air->law.height;
    t.lifting = blown->flux > 0 ? law->suspension * e.haze.fall_speed / e.haze.depth : 0;
    ok = ok && run(ctx, &t, &e);
    pool_free(&pool);
    return ok;
}
