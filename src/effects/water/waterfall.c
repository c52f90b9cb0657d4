// The `waterfall` effect: a lip feeds the world's spray, which lands in its lake.
#include "effects/water/waterfall.h"

#include "base/random.h"
#include "compute/parallel.h"
#include "effects/water/waves.h"
#include "materials/water.h"
#include "world/pouring.h"

// By quality.
static const double USUAL_PARTICLES[] = {3e4, 1e5, 4e5};
static const size_t STRING_COUNTS[] = {600, 2000, 6000};
static const double BYTES_PER_PARTICLE = 220; // with its share of the meshes

typedef struct State {
    Obstacles *obstacles;
    Movers movers;
    Scenery scenery;
    Waves *waves;
    Lip lip;
    SprayLaw law;
    int method;
    Splashes sample; // of the strings' particles
    WaveAccount account;
} State;

// Toward low ground nearby, and if it can toward the usual camera.
static Vec2 way_down(const World *world, Vec3 from, float reach) {
    enum { WAYS = 24 };
    Vec2 best = {0, -1};
    float least = INFINITY;
    for (int k = 0; k < WAYS; k++) {
        Vec2 way = vec2(sinf(2 * PI_F * (float)k / WAYS), -cosf(2 * PI_F * (float)k / WAYS));
        float sum = 4 * reach * way.y;
        for (int step = 1; step <= 4; step++)
            sum += world_ground_under(world, along3(raised(from, reach), at_height(way, 0), reach * (float)step / 4));
        best = sum < least ? way : best, least = minf(least, sum);
    }
    return best;
}

static float drop_from(const World *world, Vec3 point) {
    return maxf(point.z - world->subject.low.z, 0.02f * largest3(box_size(world->subject)));
}

static Vec3 ground_along(const World *world, Vec3 from, Vec2 step, int steps) {
    Vec3 point = along3(from, at_height(step, 0), (float)steps);
    return at_height(plan(point), world_ground_under(world, point));
}

// Spray would lie on a level top, so the lip moves on to where that falls away, if it does so high up.
static Vec3 find_brink(const World *world, Vec3 summit, Vec2 way) {
    const Vec3 size = box_size(world->subject), above = at_height(plan(summit), world->subject.high.z + 0.1f * size.z);
    const float step = maxf(0.01f * size.z, 1e-3f * largest3(size)), steep = 0.7f;
    const Vec2 stride = scale2(way, step);
    for (int k = 0; (float)k * step < length3(size); k++) {
        Vec3 here = k ? ground_along(world, above, stride, k) : summit;
        if (here.z < summit.z - 0.3f * size.z)
            break;
        bool falls = true;
        for (int far = 1; far <= 16; far *= 2)
            falls &= ground_along(world, above, stride, k + far).z < here.z - steep * step * (float)far;
        if (falls)
            return here;
    }
    return summit;
}

// Left to itself, it runs as a weir does with a head of a sixth of its width.
static bool place_lip(Context *ctx, const World *world, WaterfallOptions *o, Lip *lip, float *drop) {
    lip->position = isnan(o->pour[0]) ? world_peak(world) : model_point_to_world(&world->model, o->pour);
    Vec3 given = model_vector_to_world(&world->model, o->velocity);
    Vec2 way =
        isnan(o->velocity[0]) ? way_down(world, lip->position, 0.5f * drop_from(world, lip->position)) : plan(given);
    if (isnan(o->pour[0]) && length2(way) > 0)
        lip->position = find_brink(world, lip->position, scale2(way, 1 / length2(way)));
    *drop = drop_from(world, lip->position);
    if (lip->position.z < world->subject.low.z - *drop)
        return bad_input(ctx,
                         "--pour: lies under the scene; give metres in the input's frame, as `sastrugi info` shows it");
    if (!(*drop > 1e-3f && *drop < 2e4f))
        return bad_input(ctx, "waterfall: the lip is %.3g m over the scene's lowest point; check --pour and --units",
                         *drop);
    o->stream_width = isnan(o->stream_width) ? 0.2 * *drop : o->stream_width;
    o->flow = isnan(o->flow) ? 1.7 * o->stream_width * pow(fmin(o->stream_width / 6, 0.04 * *drop), 1.5) : o->flow;
    lip->width = (float)o->stream_width, lip->flow = o->flow;
    // A deeper sheet holds together for longer, but the lower part of any fall is white.
    lip->sheet_height = minf(6 * cbrtf((float)(o->flow / o->stream_width)), 0.45f * *drop);
    lip->velocity =
        isnan(o->velocity[0]) ? scale3(at_height(way, 0), (float)cbrt(GRAVITY * o->flow / o->stream_width)) : given;
    lip->velocity = length3(lip->velocity) > 1e-3f ? lip->velocity : vec3(0, 0, -1e-3f);
    if (isnan(o->pour[0]))
        model_point_from_world(&world->model, lip->position, o->pour);
    if (isnan(o->velocity[0]))
        model_vector_from_world(&world->model, lip->velocity, o->velocity);
    return true;
}

static bool begin(Context *ctx, World *world, const StageOptions *stage, WaterfallOptions *o, const State *state,
                  float drop) {
    Waters *waters = &world->waters;
    WavesOptions pool = {.edges = waters->lake.columns ? -1 : EDGES_OPEN,
                         .level = o->level,
                         .depth = NAN,
                         .extent = NAN,
                         .pour = {NAN},
                         .flow = 0,
                         .amount = NAN};
    Vec3 ground = box_size(state->scenery.bounds);
    float wide = 3 * largest3(box_size(world->subject)); // a fall is thrown clear of what it runs down
    if (!waters->lake.columns && minf(ground.x, ground.y) > wide)
        pool.extent = wide;
    StageOptions coarser = *stage; // the fall needs the time more
    coarser.quality = stage->quality > QUALITY_DRAFT ? stage->quality - 1 : QUALITY_DRAFT;
    if (!basin_prepare(ctx, world, &coarser, &pool, &state->scenery) || !water_scatter(ctx, waters))
        return false;
    if (!isnan(o->level) && lake_volume(&waters->lake) == 0)
        context_warn(ctx, "--level: no hollow holds water at %g m, so there is no pool yet", o->level);
    water_plan_look(world, &o->look);
    Vec3 foot = at_height(plan(state->lip.position), state->lip.position.z - drop),
         half = {0.3f * drop, 0.3f * drop, 0};
    waters->plan.region = box_with((Box){sub3(foot, half), add3(foot, half)}, state->lip.position);
    waters->plan.sea = (SeaState){(float)o->wind, .downwind = water_way_from(o->wind_from), .seed = ctx->seed};
    waters->plan.chop = 0.12f, waters->plan.streak = (float)o->streak;
    // Mist grows with the power of the fall, and is as dense as one that is a tenth as large.
    float size = 0.045f * drop + 0.08f * state->lip.width;
    float power = (float)(o->flow / (0.0035 * pow(drop, 2.5)));
    waters->mist.size = size, waters->mist.lifetime = 1.2f * sqrtf(drop);
    waters->mist.shade = (float)o->mist * 0.05f * square(size) * sqrtf(minf(power, 4)) * smoothstep(0.3f, 5, drop);
    return true;
}

static SprayLaw law_for(const Context *ctx, const World *world, const StageOptions *stage, const WaterfallOptions *o,
                        const State *state, float drop) {
    SprayLaw law = water_spray_law(ctx, world, &state->scenery);
    float flight = 2 * sqrtf(2 * drop / (float)GRAVITY), floor = state->lip.position.z - drop;
    law.volume = o->flow * flight / USUAL_PARTICLES[stage->quality];
    law.bounce = (float)o->bounce, law.friction = (float)o->friction, law.scatter = (float)o->scatter;
    law.fall_speed = maxf(9, 6.5f * sqrtf(drop)), law.lifetime = 3 * flight;
    law.gentle = 0.5f * (float)GRAVITY * lip_sheet_time(&state->lip);
    law.pool_top = (isnan(o->level) ? floor : maxf(floor, water_height_to_world(world, o->level))) + 0.1f * drop;
    return law;
}

static void heed_movers(Context *ctx, State *state) {
    if (obstacles_part_count(state->obstacles) == 1)
        return;
    if (state->method == METHOD_STRINGS)
        context_warn(ctx, "strings are traced once, and pass through moving objects; use --method particles");
    else
        state->movers.obstacles = state->obstacles, state->law.movers = &state->movers;
}

static bool open_fall(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    WaterfallOptions *o = values;
    Waters *waters = &world->waters;
    State *state = *opened = NEW(ctx, State, 1);
    float drop;
    if (!state || !(state->obstacles = world_open_obstacles(ctx, world, stage)) || !world_index(ctx, world) ||
        !world_open_scenery(ctx, world, state->obstacles, &state->scenery) ||
        !place_lip(ctx, world, o, &state->lip, &drop) || (!stage->resumed && !begin(ctx, world, stage, o, state, drop)))
        return false;
    state->method = o->method, state->law = law_for(ctx, world, stage, o, state, drop),
    stage->spacing = waters->lake.cell;
    context_expect(ctx, FOR_PARTICLES, USUAL_PARTICLES[stage->quality] * BYTES_PER_PARTICLE);
    heed_movers(ctx, state);
    const SprayLaw *law = &state->law;
    Nappe nappe = {state->lip, law->friction, law->fall_speed, law->wind, law->seed};
    if (!stage->resumed && !(waters->nappe = memory_copy(ctx, &nappe, 1, sizeof nappe)))
        return false;
    WaveSetup setup = {&waves_shallow, 0.03f, 1, .spray = state->law, .throws_spray = true};
    return (stage->resumed || o->method != METHOD_STRINGS ||
            strings_lay(ctx, &state->lip, &state->law, &waters->lake, STRING_COUNTS[stage->quality],
                        &waters->strings)) &&
           (state->waves = waves_open(ctx, &setup, &waters->lake, &waters->sprays, state->obstacles, stage->resumed));
}

// Drops that are too fine to follow stray from the falling water and from young mist, to what lies near.
typedef struct Sprinkle {
    Vec3 at, normal; // the normal is zero for a miss
} Sprinkle;

static Sprinkle sprinkle(const Rays *rays, Vec3 from, float reach, uint64_t key) {
    Vec3 way = direction_about(vec3(0, 0, random_unit(key, 0) < 0.3f ? 1 : -1), sqrtf(random_unit(key, 1)),
                               random_unit(key, 2));
    Hit hit;
    if (!rays_hit(rays, from, way, reach, &hit))
        return (Sprinkle){0};
    return (Sprinkle){along3(from, way, hit.distance), scale3(hit.normal, dot3(hit.normal, way) > 0 ? -1 : 1)};
}

static void wet_the_rock(Context *ctx, Waters *waters, const SprayLaw *law, const Splashes *spray, uint64_t key) {
    const size_t sprinklers = spray->count ? 1500 : 0, count = sprinklers + waters->mist.puffs.count;
    float cell = waters->wet.cell, size = waters->mist.size;
    for (const Splash *s = spray->items; s < spray->items + spray->count; s++)
        if (s->struck > 0)
            wet_map_soak(&waters->wet, plan(s->position), s->position.z - 2 * cell, s->position.z + cell);
    Sprinkle *drops = NEW(ctx, Sprinkle, count);
    if (!drops)
        return;
    PARALLEL_FOR(ctx, 128)
    for (size_t k = 0; k < count; k++) {
        if (k < sprinklers) {
            const Splash *s = &spray->items[random_key(key, k) % spray->count];
            float reach = minf(length3(s->velocity) * sqrtf(size / (float)GRAVITY), 2.5f * size);
            drops[k] = sprinkle(law->rays, s->position, reach, random_key(key + 1, k));
        } else if (waters->mist.puffs.items[k - sprinklers].age < 0.15f) {
            drops[k] = sprinkle(law->rays, waters->mist.puffs.items[k - sprinklers].position, size,
                                random_key(key + 2, k - sprinklers));
        }
    }
    for (size_t k = 0; k < count; k++)
        if (largest3(drops[k].normal) > 0)
            wet_map_splash(&waters->wet, drops[k].at, drops[k].normal);
    free(drops);
}

static bool advance_slice(Context *ctx, World *world, State *state, const Step *step) {
    enum { SAMPLE = 10000 };
    Waters *waters = &world->waters;
    bool strung = state->method == METHOD_STRINGS;
    double from = (double)step->index * step->seconds, to = (double)(step->index + 1) * step->seconds;
    double added = strung ? state->lip.flow * step->seconds : 0;
    state->sample.count = 0;
    if (!strings_advance(ctx, &waters->strings, step->seconds, &waters->sprays) ||
        !water_run_lake(ctx, world, state->waves, step, &state->account) ||
        !(strung ? strings_particles(ctx, &waters->strings, SAMPLE, &state->sample)
                 : lip_shed(ctx, &state->lip, &state->law, &waters->lake, from, to, &waters->sprays, &added)))
        return false;
    water_enter(world, added, 0);
    if (waters->nappe)
        waters->nappe->time = to;
    const Splashes *spray = strung ? &state->sample : &waters->sprays.list;
    wet_the_rock(ctx, waters, &state->law, spray, random_key(state->law.seed, (uint64_t)step->index));
    return mist_advance(ctx, &waters->mist, &state->law, spray, waters->plan.time, (float)step->seconds);
}

// New water makes its first flight in one piece, which shows as bands when frames are far apart.
static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    const double longest = 0.05; // s
    size_t slices = (size_t)ceil(step->seconds / longest);
    for (size_t k = 0; k < slices; k++)
        if (!advance_slice(ctx, world, opened,
                           &(Step){step->index * slices + k, step->seconds / (double)slices, step->forcing}))
            return false;
    return true;
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Waters *waters = &world->waters;
    outcome->method = state->method == METHOD_STRINGS ? "strings" : "particles";
    outcome_add(outcome, "spray_particles", (double)waters->sprays.list.count);
    outcome_add(outcome, "strings", (double)waters->strings.list.count);
    outcome_add(outcome, "falling_m3", spray_volume(&waters->sprays) + strings_volume(&waters->strings));
    outcome_add(outcome, "pool_m3", lake_volume(&waters->lake));
    outcome_add(outcome, "mist_puffs", (double)waters->mist.puffs.count);
    if (world->ledger.out.water > 0 && lake_volume(&waters->lake) == 0)
        context_warn(ctx, "all the water falls off the scene, so there is no pool; catch it with --ground");
}

static void close_fall(void *opened) {
    State *state = opened;
    waves_close(state->waves);
    scenery_close(&state->scenery);
    if (state->obstacles)
        obstacles_close(state->obstacles);
    ARRAY_FREE(&state->movers.before);
    ARRAY_FREE(&state->sample);
    free(state);
}

const Process waterfall_process = {6, 1.0 / 24, NULL, open_fall, advance, report, close_fall, .is_brief = true};
