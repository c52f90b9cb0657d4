// One iteration: trace, measure the exposure, advance the processes, and carry what they loosen.
#include "solvers/ageing/ageing.h"

#include "base/random.h"
#include "base/system.h"
#include "compute/parallel.h"
#include "materials/water.h"

static const float FALL_SPEED = 6.5f;   // of a raindrop, m/s
static const float RAIN_SHARE = 0.7f;   // of the tons; the rest are dust
static const float LEAK_SHARE = 0.004f; // besides
static const double LEAK_RUST = 0.004;  // kg/m3 in the water of an old pipe

enum { RAIN_DIRECTIONS = 12 };

typedef struct Iteration {
    Context *ctx;
    Ageing *ageing;
    Skin *skin;
    Pool pool;
    TonPaths water, dust;
    float *landed, *flowed, *settled, *spare, *area; // by surfel
    Exposure exposure;
} Iteration;

static const Fabric *fabric_of(const Skin *skin, size_t surfel) {
    return skin->coverings[skin->surfels.list.items[surfel].instance].fabric;
}

// How readily a surface takes up water and what it carries. Rust, moss and eroded stone are thirstier than they were
// new.
static float thirst(const Skin *skin, size_t s) {
    const float *is = skin->conditions[s].of;
    return fabric_of(skin, s)->porosity + 0.4f * saturate(is[CHANNEL_CORROSION] / 200) + is[CHANNEL_MOSS] +
           0.3f * saturate(is[CHANNEL_EROSION] / 1000);
}

static bool trace(Iteration *it, size_t tons) {
    Ageing *a = it->ageing;
    const Skin *skin = it->skin;
    Motion *reflectance = POOL_NEW(&it->pool, Motion, skin->surfels.list.count);
    float *absorption = it->spare;
    if (!reflectance)
        return false;
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < skin->surfels.list.count; s++) {
        const Surfel *surfel = &skin->surfels.list.items[s];
        const float *is = skin->conditions[s].of;
        // A dry surface drinks more than one that run-off keeps wet. On the ground, water lies and soaks in.
        float dry = 1 / (1 + 2 * is[CHANNEL_RAIN] + 0.5f * is[CHANNEL_RUNOFF]);
        bool lying = surfel->normal.z > 0.97f && surfel->position.z < skin->focus.low.z + skin->spacing;
        // Driving rain is too light to saturate a wall.
        absorption[s] = minf(1.3f * thirst(skin, s), 0.85f) * smoothstep(0.6f, 0.1f, surfel->normal.z);
        reflectance[s] = a->reflectance;
        reflectance[s].flow += thirst(skin, s) * (0.002f + 0.035f * dry) + (lying ? 0.3f : 0);
    }
    TonScene scene = {a->rays,       &skin->surfels,          reflectance, absorption, skin->bounds, a->step,
                      skin->spacing, &skin->weathering.grain, a->meander};
    uint64_t key = it->exposure.key;
    size_t drops = 1 + (size_t)(RAIN_SHARE * (float)tons);
    Emitter rain = {EMITTER_AREA,
                    a->rain,
                    drops,
                    skin->focus,
                    at_height(a->climate.wind, -FALL_SPEED),
                    (float)a->climate.gusts,
                    .key = random_key(key, 0)};
    Emitter dust = {EMITTER_ENVIRONMENT, a->dust, tons > drops ? tons - drops : 1, skin->focus,
                    .key = random_key(key, 1)};
    Emitter leak = {EMITTER_POINT,
                    {0, 0.05f, 0.95f},
                    50 + (size_t)(LEAK_SHARE * (float)tons),
                    skin->focus,
                    .gusts = 0.15f * sqrtf(a->step),
                    .point = a->leak.point,
                    .key = random_key(key, 2)};
    leak.load.kg[CARGO_RUST] = LEAK_RUST * it->exposure.years;
    double start = system_seconds();
    // Water's weights are m3 a year.
    bool ok = tons_trace(it->ctx, &scene, &leak, (float)a->leak.flow, &it->water);
    for (size_t b = 0; ok && b < it->water.batches.count; b++)
        a->leak.lands |= it->water.batches.items[b].visits.count > 0;
    ok = ok && tons_trace(it->ctx, &scene, &rain, (float)a->climate.rainfall, &it->water) &&
         tons_trace(it->ctx, &scene, &dust, 1, &it->dust);
    a->tracing_seconds += system_seconds() - start;
    return ok;
}

static void tally(Iteration *it) {
    Ageing *a = it->ageing;
    TonTally water = {it->landed, it->flowed}, dust = {.settled = it->settled};
    PARALLEL_FOR(it->ctx, 1)
    for (int k = 0; k < 2; k++)
        tons_tally(k ? &it->dust : &it->water, k ? &dust : &water);
    for (int c = 0; c < CARGOES; c++)
        a->cargo_in.kg[c] += water.emitted_load.kg[c];
    a->tons += water.tons + dust.tons;
    a->segments += water.segments + dust.segments;
    a->water_in += WATER_DENSITY * it->exposure.years * water.emitted_weight;
    // What settles is absorbed, and evaporates long before the next iteration.
    a->water_out += WATER_DENSITY * it->exposure.years * (water.settled_weight + water.escaped_weight);
}

// What an unsheltered surfel of that slope would catch, less in crevices.
static float rain_guide(const Vec3 *drops, Vec3 normal, float cavity) {
    float sum = 0;
    for (int k = 0; k < RAIN_DIRECTIONS; k++)
        sum += maxf(-dot3(drops[k], normal), 0);
    return (sum / RAIN_DIRECTIONS + 0.004f) * (1.02f - cavity);
}

// Dust falls on ledges, and the still air of crevices drops more of it.
static float dust_guide(Vec3 normal, float cavity) {
    return (0.4f + 0.6f * maxf(normal.z, 0)) * (1 + 5 * cavity);
}

// Tons land too sparsely to count on each surfel. They are counted on the coarse ones, and shared out within those by
// slope and cavity.
static bool measure_landings(Iteration *it) {
    Ageing *a = it->ageing;
    Skin *skin = it->skin;
    size_t count = skin->surfels.list.count, coarse = skin->coarse.list.count;
    float *wide[4], *guide = it->spare, *spare = POOL_NEW(&it->pool, float, coarse);
    for (int f = 0; f < 4; f++)
        wide[f] = POOL_NEW(&it->pool, float, coarse);
    if (it->pool.failed || (!a->rain_sum && !(a->rain_sum = NEW(it->ctx, float, coarse))))
        return false;
    Vec3 drops[RAIN_DIRECTIONS];
    for (int k = 0; k < RAIN_DIRECTIONS; k++) {
        Vec2 gust = scale2(normal_pair(((float)k + 0.5f) / RAIN_DIRECTIONS, GOLDEN_FRACTION * (float)k),
                           (float)a->climate.gusts);
        drops[k] = at_height(scale2(add2(a->climate.wind, gust), 1 / FALL_SPEED), -1);
    }
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < count; s++)
        guide[s] = rain_guide(drops, skin->surfels.list.items[s].normal, skin->conditions[s].of[CHANNEL_CAVITY]);
    for (size_t s = 0; s < count; s++) {
        uint32_t parent = skin->parents[s].surfels[0];
        if (skin->parents[s].weights[0] == 0)
            continue;
        a->rain_sum[parent] += it->landed[s];
        wide[1][parent] += it->settled[s];
        wide[2][parent] += skin->surfels.list.items[s].area * guide[s];
        wide[3][parent] += skin->surfels.list.items[s].area;
    }
    for (size_t s = 0; s < coarse; s++)
        wide[0][s] = a->rain_sum[s] / (float)a->iterations;
    for (int f = 0; f < 4; f++)
        surfels_smooth(it->ctx, &skin->coarse, f % 2 ? 12 : 3, wide[f], spare);
    for (size_t s = 0; s < coarse; s++)
        for (int f = 0; f < 2; f++)
            wide[f][s] /= wide[f + 2][s] + 1e-30f;
    skin_refine(it->ctx, skin, 2, wide, (float *[]){it->landed, it->exposure.dust});
    float rainfall = (float)a->climate.rainfall + 1e-30f;
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < count; s++) {
        float *is = skin->conditions[s].of;
        const Surfel *surfel = &skin->surfels.list.items[s];
        is[CHANNEL_RAIN] = minf(it->landed[s] / rainfall, 2) * guide[s];
        if (a->wind) // only the wind brings rain to a wall
            is[CHANNEL_RAIN] *=
                lerpf(wind_exposure(a->wind, surfel->position, surfel->normal), 1, fabsf(surfel->normal.z));
        // An open surface keeps about an eighth of the flux of an isotropic field. Air bends into shelter as rays do
        // not, for which the root stands.
        it->exposure.dust[s] = (float)a->climate.dust * sqrtf(minf(8 * it->exposure.dust[s], 1.5f)) *
                               dust_guide(surfel->normal, is[CHANNEL_CAVITY]);
    }
    return true;
}

// Turns amounts on surfels into amounts by area, with slivers of surfels evened out.
static void per_area(Iteration *it, float *amounts) {
    surfels_smooth(it->ctx, &it->skin->surfels, 1, amounts, it->spare);
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < it->skin->surfels.list.count; s++)
        amounts[s] /= it->area[s];
}

static void measure_runoff(Iteration *it) {
    const Surfels *surfels = &it->skin->surfels;
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < surfels->list.count; s++)
        it->area[s] =
            surfels->list.items[s].area + 0.02f * square(surfels->grids[surfels->list.items[s].instance].spacing);
    surfels_smooth(it->ctx, surfels, 1, it->area, it->spare);
    per_area(it, it->flowed);
    float unit = maxf((float)it->ageing->climate.rainfall, 0.05f) * it->ageing->step;
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < surfels->list.count; s++) {
        float *runoff = &it->skin->conditions[s].of[CHANNEL_RUNOFF];
        float now = it->flowed[s] * surfels->grids[surfels->list.items[s].instance].spacing / unit;
        *runoff = lerpf(*runoff, now, 1 / (float)it->ageing->iterations);
    }
}

static bool carry_and_mark(Iteration *it) {
    Skin *skin = it->skin;
    size_t count = skin->surfels.list.count;
    float *grip = it->flowed, *amounts = it->landed;
    PARALLEL_FOR(it->ctx, 16384)
    for (size_t s = 0; s < count; s++) {
        float steps = skin->surfels.grids[skin->surfels.list.items[s].instance].spacing / it->ageing->step;
        grip[s] = 1 - 1 / (1 + steps * (0.1f + 0.35f * thirst(skin, s)));
    }
    // Each is serial, and neither touches what the other does.
    PARALLEL_FOR(it->ctx, 1)
    for (int k = 0; k < 2; k++)
        if (k)
            marks_advance(it->ctx, it->ageing, skin, &it->exposure, &it->dust);
        else
            tons_carry(it->ctx, &it->water, count, grip, skin->loose, skin->bonded, &it->ageing->cargo_out,
                       &it->ageing->exchanges);
    if (!context_running(it->ctx))
        return false;
    for (int c = 0; c < CARGOES; c++) {
        PARALLEL_FOR(it->ctx, 16384)
        for (size_t s = 0; s < count; s++)
            amounts[s] = (float)skin->bonded[s].kg[c];
        per_area(it, amounts);
        PARALLEL_FOR(it->ctx, 16384)
        for (size_t s = 0; s < count; s++)
            skin->conditions[s].of[CHANNEL_GRIME + c] = amounts[s] * (float)it->ageing->rates.streaks;
    }
    return true;
}

bool ageing_iterate(Context *ctx, Ageing *ageing, Skin *skin, float years, size_t tons) {
    Iteration it = {
        ctx, ageing, skin, {ctx}, .exposure = {.years = years, .key = random_key(ctx->seed, ++skin->iterations)}};
    ageing->iterations++;
    float **fields[] = {&it.landed, &it.flowed, &it.settled, &it.spare, &it.area, &it.exposure.dust};
    for (size_t f = 0; f < COUNT_OF(fields); f++)
        *fields[f] = POOL_NEW(&it.pool, float, skin->surfels.list.count);
    bool ok = !it.pool.failed && trace(&it, tons);
    if (ok) {
        tally(&it);
        measure_runoff(&it);
    }
    ok = ok && measure_landings(&it) && processes_advance(ctx, ageing, skin, &it.exposure) && carry_and_mark(&it);
    tons_free(&it.water);
    tons_free(&it.dust);
    pool_free(&it.pool);
    return ok;
}

void ageing_free(Ageing *ageing) {
    ARRAY_FREE(&ageing->exchanges);
    free(ageing->rain_sum);
    ageing->rain_sum = NULL;
}
