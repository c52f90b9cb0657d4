// The `liquid` effect in time.
#include "effects/water/liquid.h"
#include "compute/parallel.h"

#include "formats/route_read.h"
#include "materials/water.h"

typedef struct State {
    Obstacles *obstacles;
    Scenery scenery;
    LiquidSetup setup;
    LiquidSolver *solver;
    bool has_drain;
} State;

static bool read_guide(Context *ctx, World *world, LiquidOptions *o, Guide *guide) {
    if (!route_read(ctx, o->guide, &world->model, &guide->route))
        return false;
    double length = 0;
    for (size_t i = 1; i < guide->route.count; i++)
        length += length3(sub3(guide->route.items[i].position, guide->route.items[i - 1].position));
    if (length == 0)
        return bad_input(ctx, "--guide %s: leads nowhere; give at least two different points", o->guide);
    Waters *waters = &world->waters;
    for (size_t i = 0; i < guide->route.count; i++)
        waters->plan.region = box_with(waters->plan.region, guide->route.items[i].position);
    if (isnan(o->guide_width))
        o->guide_width = fmax(maxf(5 * waters->plan.tap.radius, 8 * waters->liquid.spacing), 0.08 * length);
    if (isnan(o->guide_speed))
        o->guide_speed = fmax(length3(waters->plan.tap.velocity), sqrt(GRAVITY * o->guide_width));
    guide->radius = (float)o->guide_width / 2, guide->speed = (float)o->guide_speed;
    return true;
}

// Globules are as stiff as their hardest impact and their own weight need.
static LiquidSetup setup_for(const World *world, const StageOptions *stage, const LiquidOptions *o,
                             const Scenery *scenery) {
    const WatersPlan *plan = &world->waters.plan;
    float spacing = world->waters.liquid.spacing, far = 4e5f * spacing;
    float floor =
        box_is_empty(scenery->bounds) ? world->subject.low.z : minf(world->subject.low.z, scenery->bounds.low.z);
    return (LiquidSetup){liquid_method(o->method),
                         stage->quality,
                         (float)(o->viscosity / WATER_DENSITY),
                         (float)o->tension,
                         (float)o->cling,
                         (float)o->liveliness,
                         (float)o->white_water * smoothstep(0.1f, 0.01f, (float)o->viscosity),
                         (float)o->temperature,
                         {0, 0, -(float)GRAVITY},
                         plan->tap,
                         .globules = {maxf(2 * plan->fastest, 8 * sqrtf((float)GRAVITY * plan->deepest)),
                                      (float)o->strength, (float)o->friction, (float)o->melting_point,
                                      (float)o->wall_temperature, (float)o->diffusivity},
                         .bounds = {{-far, -far, floor}, {far, far, far}},
                         .underhang = maxf(0.25f * box_size(world->subject).z, 10 * spacing),
                         .scenery = scenery->rays,
                         .density = (float)WATER_DENSITY};
}

static void tell_plan(const World *world, StageOptions *stage, LiquidOptions *o) {
    const Waters *waters = &world->waters;
    const Tap *tap = &waters->plan.tap;
    stage->spacing = waters->liquid.spacing, o->finish = waters->plan.finish;
    if (!(tap->flow > 0))
        return;
    o->flow = tap->flow, o->pour_time = tap->seconds, o->amount = tap->flow * tap->seconds;
    o->stream_width = 2 * tap->radius;
    if (isnan(o->pour[0]))
        model_point_from_world(&world->model, tap->position, o->pour);
    model_vector_from_world(&world->model, tap->velocity, o->velocity);
}

static bool open_liquid(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    LiquidOptions *o = values;
    Waters *waters = &world->waters;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state || !(state->obstacles = world_open_obstacles(ctx, world, stage)) ||
        !world_open_scenery(ctx, world, state->obstacles, &state->scenery))
        return false;
    if (isnan(o->temperature))
        o->temperature = o->strength > 0 && o->melting_point < 100 ? o->melting_point + 15 : 20;
    if (!stage->resumed && !liquid_begin(ctx, world, stage, o, &state->scenery))
        return false;
    if (isnan(o->diffusivity)) // a layer four particles thick takes about a second
        o->diffusivity = 6 * square(waters->liquid.spacing);
    if (isnan(o->tension)) // on a finer grid, the noise in its curvature would keep water from resting
        o->tension = fmin(0.072, 6 * WATER_DENSITY * GRAVITY * square(waters->liquid.spacing));
    LiquidSetup *setup = &state->setup;
    *setup = setup_for(world, stage, o, &state->scenery);
    if (o->guide && !read_guide(ctx, world, o, &setup->guide))
        return false;
    if ((state->has_drain = !isnan(o->drain[0]))) {
        o->drain_width =
            isnan(o->drain_width) ? fmax(0.3 * waters->plan.deepest, 6 * waters->liquid.spacing) : o->drain_width;
        setup->drain = model_point_to_world(&world->model, o->drain), setup->drain_radius = (float)o->drain_width / 2;
    }
    tell_plan(world, stage, o);
    return (state->solver = liquid_open(ctx, setup, &waters->liquid, state->obstacles)) != NULL;
}

// Only what touches the scene wets it.
static bool wet_the_scene(Context *ctx, Waters *waters, const Rays *rays, double seconds) {
    const Mote *motes = waters->liquid.motes.items;
    size_t count = waters->plan.finish == FINISH_CLEAR ? waters->liquid.motes.count : 0;
    float spacing = waters->liquid.spacing;
    bool *lies = NEW(ctx, bool, count);
    if (!lies)
        return false;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < count; i++)
        lies[i] = motes[i].touches && rays_blocked(rays, motes[i].position, vec3(0, 0, -1), 4 * spacing);
    wet_map_dry(ctx, &waters->wet, seconds);
    for (size_t i = 0; i < count; i++)
        if (lies[i])
            wet_map_soak(&waters->wet, plan(motes[i].position), motes[i].position.z - 3 * spacing,
                         motes[i].position.z + spacing);
    free(lies);
    return true;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    Waters *waters = &world->waters;
    LiquidAccount account = {0};
    if (!liquid_advance(ctx, state->solver, (double)step->index * step->seconds, step->seconds, &account))
        return false;
    double each = mote_volume(&waters->liquid);
    waters->plan.time += step->seconds;
    waters->plan.drained += each * (double)account.drained, waters->plan.lost += each * (double)account.lost;
    waters->plan.choked += each * (double)account.choked;
    water_enter(world, each * (double)account.poured, each * (double)(account.drained + account.lost));
    return wet_the_scene(ctx, waters, state->scenery.rays, step->seconds);
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Waters *waters = &world->waters;
    const WatersPlan *plan = &waters->plan;
    double volume = waters_total(waters).volume, all = volume + plan->lost + plan->drained, fastest = 0;
    for (size_t i = 0; i < waters->liquid.motes.count; i++)
        fastest = fmax(fastest, length3(waters->liquid.motes.items[i].velocity));
    outcome->method = state->setup.method->name;
    outcome_add(outcome, "particles", (double)waters->liquid.motes.count);
    outcome_add(outcome, "liquid_m3", volume);
    outcome_add(outcome, "drained_m3", plan->drained);
    outcome_add(outcome, "lost_m3", plan->lost);
    outcome_add(outcome, "fastest_m_s", fastest);
    outcome_add(outcome, "white_water_particles", (double)waters->liquid.flecks.count);
    if (plan->lost > 0.005 * all)
        context_warn(ctx, "%.3g%% of the liquid fell off the scene; catch it with --ground, or a wider --ground-size",
                     100 * plan->lost / all);
    if (plan->choked > 0.02 * (all + plan->choked))
        context_warn(ctx, "%.3g m3 was not poured, because the stream starts in a surface; move --pour clear of it",
                     plan->choked);
    if (state->has_drain && plan->drained == 0)
        context_warn(ctx, "--drain: no liquid came within %.3g m of it; move it, or give a greater --drain-width",
                     state->setup.drain_radius);
}

static void close_liquid(void *opened) {
    State *state = opened;
    liquid_close(state->solver);
    ARRAY_FREE(&state->setup.guide.route);
    scenery_close(&state->scenery);
    if (state->obstacles)
        obstacles_close(state->obstacles);
    free(state);
}

const Process liquid_process = {2, INFINITY, NULL, open_liquid, advance, report, close_liquid, .is_brief = true};
