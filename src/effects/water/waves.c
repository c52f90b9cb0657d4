// The `waves` effect in time.
#include "effects/water/waves.h"

#include "effects/water/effects.h"
#include "materials/water.h"
#include "world/divided.h"

static const char *const METHOD_NAMES[] = {"shallow", "ripples", "columns", "ocean"};
static const WaveMethod *const METHODS[] = {&waves_shallow, &waves_ripples, &waves_columns, &waves_ocean};

typedef struct State {
    int method;
    Obstacles *obstacles;
    Scenery scenery;
    Waves *waves;
    double *sand;
    WaveAccount account;
} State;

static bool check_options(Context *ctx, const World *world, const WavesOptions *o) {
    if (!isnan(o->flow) && !isnan(o->amount) && !isnan(o->pour_time))
        return bad_input(ctx, "--flow, --amount and --pour-time: any two give the third; leave one out");
    return (o->method == METHOD_COLUMNS ||
            water_refuse(ctx, world, (const char *[]){"layers", NULL}, "applies only to --method columns")) &&
           (o->method == METHOD_OCEAN || o->swell == 0 ||
            water_refuse(ctx, world, (const char *[]){"swell", NULL},
                         "needs --method ocean; choose that, or --swell 0")) &&
           (waves_pour(o) || water_refuse(ctx, world, (const char *[]){"pour-time", "stream-width", "velocity", NULL},
                                          "nothing is poured; add --pour or --flow, or leave it out")) &&
           (!isnan(o->drain[0]) ||
            water_refuse(ctx, world, (const char *[]){"drain-flow", NULL}, "there is no drain; add --drain X,Y,Z"));
}

// A stream a few hundredths of the scene wide, and relatively smaller in a landscape.
static double usual_flow(const Lake *lake) {
    double side = lake->cell * fmax(lake->columns, lake->rows);
    return 6.6 * pow(side / fmin(fmax(50 * pow(side, 0.3), 40), 500), 2.5);
}

static bool place_spring(Context *ctx, const World *world, const char *name, const double at[3], double flow,
                         double width, Spring *spring) {
    const Lake *lake = &world->waters.lake;
    Vec2 centre = plan(isnan(at[0]) ? box_centre(world->subject) : model_point_to_world(&world->model, at));
    uint32_t cell = lake_cell_at(lake, centre);
    float radius = (float)(isnan(width) ? 1.5 * pow(flow * flow / GRAVITY, 0.2) : width / 2);
    *spring = (Spring){centre, .radius = maxf(radius, lake->cell), .flow = flow, .seconds = INFINITY};
    return (cell != NO_INDEX && !lake->voids[cell]) ||
           bad_input(ctx,
                     "--%s: has no floor under it within the simulated area; give metres in the input's frame, as "
                     "`sastrugi info` shows it, or add --ground",
                     name);
}

static bool place_springs(Context *ctx, const World *world, const StageOptions *stage, WavesOptions *o,
                          Spring springs[2]) {
    double duration = fmax(stage->timing->duration, 1e-3), usual = usual_flow(&world->waters.lake);
    if (waves_pour(o)) {
        if (isnan(o->pour_time))
            o->pour_time = isnan(o->amount) ? duration : o->flow > 0 ? o->amount / o->flow : duration * 2 / 3;
        o->flow = !isnan(o->flow) ? o->flow : isnan(o->amount) ? usual : o->amount / o->pour_time;
        if (!place_spring(ctx, world, "pour", o->pour, o->flow, o->stream_width, &springs[0]))
            return false;
        springs[0].velocity = plan(model_vector_to_world(&world->model, o->velocity));
        springs[0].seconds = o->pour_time, o->stream_width = 2 * springs[0].radius;
    }
    if (isnan(o->drain[0]))
        return true;
    o->drain_flow = isnan(o->drain_flow) ? usual : o->drain_flow;
    bool placed = place_spring(ctx, world, "drain", o->drain, o->drain_flow, NAN, &springs[1]);
    springs[1].flow *= -1;
    return placed;
}

// The slopes of wind ripples are Cox and Munk's, less what the cells resolve.
static void plan_weather(const Context *ctx, World *world, const WavesOptions *o) {
    WatersPlan *plan = &world->waters.plan;
    const Lake *lake = &world->waters.lake;
    float depth = 0;
    for (size_t c = 0; lake->edges == EDGES_SEA && c < lake_cells(lake); c++)
        depth = lake->voids[c] || lake_is_inner(lake, c + 1 + (size_t)lake->columns) ==
                                      lake_is_inner(lake, c - 1 - (size_t)lake->columns)
                    ? depth
                    : maxf(depth, lake->sea_level - lake->bed[c]);
    bool has_waves = o->method == METHOD_OCEAN && depth > 0;
    plan->sea = (SeaState){(float)o->wind,
                           has_waves ? (float)o->fetch : 0,
                           has_waves ? (float)o->swell : 0,
                           (float)o->swell_period,
                           water_way_from(o->wind_from),
                           water_way_from(isnan(o->swell_from) ? o->wind_from : o->swell_from),
                           depth,
                           ctx->seed};
    plan->chop = maxf(0.6f * sqrtf(0.00512f * (float)o->wind), waves_pour(o) || o->rain > 0 ? 0.07f : 0);
}

static bool begin(Context *ctx, World *world, const StageOptions *stage, WavesOptions *o, const State *state) {
    if (!basin_prepare(ctx, world, stage, o, &state->scenery) || !water_scatter(ctx, &world->waters))
        return false;
    water_plan_look(world, &o->look);
    plan_weather(ctx, world, o);
    if (o->swell > 0 && world->waters.plan.sea.swell == 0)
        return bad_input(ctx, "--swell: no sea reaches the edges; give --edges sea and a --level, or --swell 0");
    if (o->swell > 0 && GRAVITY * square((float)o->swell_period) / (2 * PI) < 6 * world->waters.lake.cell)
        context_warn(ctx, "--swell-period: such short waves need a --spacing under %.2gm",
                     GRAVITY * square((float)o->swell_period) / (12 * PI));
    return true;
}

// Floes and sand work on the whole lake.
bool waves_may_divide(const World *world, const WavesOptions *o) {
    return METHODS[o->method] == &waves_shallow && !o->is_icy && !sand_is_planned(&world->sand);
}

// It has been resumed divided, whether it can stay so or not.
static bool divide_lake(Context *ctx, World *world, const WavesOptions *o) {
    const Lake *lake = &world->waters.lake;
    const WetMap *wet = &world->waters.wet;
    if (!waves_may_divide(world, o) || !waves_split(ctx, METHODS[o->method], lake->columns, lake->rows) ||
        wet->columns != lake->columns || wet->rows != lake->rows || wet->cell != lake->cell ||
        wet->corner.x != lake->corner.x || wet->corner.y != lake->corner.y)
        return world_join(ctx, world, &waves_effect);
    Portions planes = world_portions(ctx, world, &waves_effect);
    portions_divide_planes(&planes, lake_cells(lake));
    return true;
}

static bool open_waves(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    WavesOptions *o = values;
    Waters *waters = &world->waters;
    State *state = *opened = NEW(ctx, State, 1);
    bool fresh = !waters->lake.columns;
    if (!state || !check_options(ctx, world, o) || !(state->obstacles = world_open_obstacles(ctx, world, stage)) ||
        !world_open_scenery(ctx, world, state->obstacles, &state->scenery) ||
        (!stage->resumed && !begin(ctx, world, stage, o, state)) || !divide_lake(ctx, world, o))
        return false;
    state->method = o->method, stage->spacing = waters->lake.cell, o->edges = waters->lake.edges;
    WaveSetup setup = {METHODS[o->method],
                       (float)o->roughness,
                       (int)o->layers,
                       .rain = o->rain / WATER_DENSITY,
                       .sea = waters_sea(waters),
                       .spray = water_spray_law(ctx, world, &state->scenery),
                       .throws_spray = o->spray};
    if (sand_is_planned(&world->sand)) {
        if (!(state->sand = NEW(ctx, double, 2 * lake_cells(&waters->lake))))
            return false;
        sandbed_read(world, state->sand);
        const SandTraits *traits = &world->sand.traits;
        setup.sediment = (Sediment){state->sand, world->sand.drawn_size, (float)traits->density, (float)traits->repose};
    }
    if (!place_springs(ctx, world, stage, o, setup.springs) ||
        !(state->waves = waves_open(ctx, &setup, &waters->lake, &waters->sprays, state->obstacles, stage->resumed)))
        return false;
    if (!fresh)
        return true;
    waves_raise_sea(ctx, state->waves, waters->plan.time, &state->account);
    bool ok = waves_make_room(ctx, state->waves, &state->account);
    water_enter(world, state->account.in, state->account.out);
    return ok;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    if (state->sand)
        sandbed_read(world, state->sand);
    return water_run_lake(ctx, world, state->waves, step, &state->account) &&
           (!state->sand || sandbed_write(ctx, world, state->sand, state->account.sand_out));
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Lake *lake = &world->waters.lake;
    double wet = 0, deepest = 0, fastest = 0;
    const Share held = share_held(lake->share, lake_cells(lake));
    for (size_t c = held.first; c < held.first + held.count; c++) {
        wet += lake->depth[c] > lake_dryness(lake), deepest = fmax(deepest, lake->depth[c]);
        fastest = fmax(fastest, lake->peak_speed[c]);
    }
    if (held.is_divided)
        wet = (double)cluster_count(ctx, (size_t)wet, NULL), deepest = cluster_most(ctx, deepest),
        fastest = cluster_most(ctx, fastest);
    outcome->method = METHOD_NAMES[state->method];
    outcome_add(outcome, "cells", (double)(lake->columns - 2 * LAKE_RING) * (lake->rows - 2 * LAKE_RING));
    outcome_add(outcome, "water_m3", waters_total(&world->waters).volume - floes_total(&world->waters.floes).volume);
    outcome_add(outcome, "wet_area_m2", wet * square(lake->cell));
    outcome_add(outcome, "deepest_m", deepest);
    outcome_add(outcome, "peak_speed_m_s", fastest);
    outcome_add(outcome, "spray_particles", (double)world->waters.sprays.list.count);
    if (wet == 0)
        context_warn(
            ctx, "no water stands or flows in the scene; give a higher --level, a greater --flow, or --edges walls");
}

static void close_waves(void *opened) {
    State *state = opened;
    waves_close(state->waves);
    scenery_close(&state->scenery);
    if (state->obstacles)
        obstacles_close(state->obstacles);
    free(state->sand);
    free(state);
}

Obstacles *waves_obstacles(void *state) {
    return ((State *)state)->obstacles;
}

const Process waves_process = {
    6, INFINITY, NULL, open_waves, advance, report, close_waves, .is_brief = true, .divides = DIVIDES_LAKE};
