// The `floes` effect in time: the `waves` effect moves the water and the objects, and the ice rides on that.
#include "effects/water/floes.h"

#include "effects/water/effects.h"
#include "materials/water.h"

static const double FROUDE = 0.16;                           // of a ship that is given no speed
static const double MOST_FLOES = 1e6, FLOES_PER_SQUARE = 10; // the second for each size squared
static const double BYTES_PER_FLOE = 700, BYTES_WITH_MESH = 3300;

typedef struct State {
    void *water;
    Route voyage;
    Pack *pack;
    bool sails;
} State;

// As it stands, or as it was read.
static Box last_input_bounds(const World *world, bool at_rest) {
    const Scene *scene = &world->model.scene;
    Box box = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++) {
        const BodyPlace *moved = at_rest ? bodies_placement(&world->bodies, i) : NULL;
        const Mesh *mesh = scene_mesh_of(scene, i);
        for (size_t v = 0;
             scene->instances.items[i].input + (size_t)1 == world->model.inputs.count && v < mesh->vertex_count; v++)
            box = box_with(
                box, affine_point(moved ? &moved->rest : &scene->instances.items[i].transform, mesh->positions[v]));
    }
    return box;
}

static bool ends_with_land(const World *world) {
    return world->model.inputs.items[world->model.inputs.count - 1].terrain;
}

// It is long, and has no --ground.
static bool ends_with_ship(const World *world) {
    const Scene *scene = &world->model.scene;
    Vec3 size = box_size(last_input_bounds(world, true));
    float length = maxf(size.x, size.y);
    return !ends_with_land(world) && length > 2.2f * minf(size.x, size.y) && size.z > 0.05f * length &&
           scene->instances.items[scene->instances.count - 1].input != NO_INDEX;
}

// Settles whether, and how, the last input sails by itself.
static bool choose_speed(Context *ctx, const World *world, StageOptions *stage, FloesOptions *o) {
    Vec3 size = box_size(last_input_bounds(world, true));
    Vec2 last = world->waters.floes.heading;
    bool is_idle = !stage->bodies.dynamic.count && scene_duration(&world->model.scene) == 0;
    if (stage->bodies.path) {
        o->speed = 0;
        return water_refuse(ctx, world, (const char *[]){"speed", "heading", NULL},
                            "--path steers the ship; use --path-speed");
    }
    if (ends_with_land(world) && (o->speed > 0 || !isnan(o->heading)))
        return bad_input(ctx, "--speed and --heading: a terrain cannot sail; give a ship as the last input");
    if (o->speed == 0 && !isnan(o->heading))
        return bad_input(ctx, "--heading: nothing sails at --speed 0; leave one of them out");
    if (isnan(o->speed))
        o->speed = (is_idle && ends_with_ship(world)) || !isnan(o->heading)
                       ? FROUDE * sqrt(GRAVITY * maxf(size.x, size.y))
                       : 0;
    if (!user_states(world, "facing"))
        stage->bodies.facing = size.x >= size.y ? 90 : 180;
    if (isnan(o->heading))
        o->heading = length2(last) > 0 ? round(10 * atan2f(last.x, last.y) / DEGREE) / 10 : stage->bodies.facing;
    return true;
}

// A ship goes three of its lengths.
static bool foresee(Context *ctx, World *world, StageOptions *stage, void *values, double *duration) {
    FloesOptions *o = values;
    Vec3 size = box_size(last_input_bounds(world, true));
    if (!choose_speed(ctx, world, stage, o))
        return false;
    *duration = o->speed > 0 ? fmin(ceil(3 * maxf(size.x, size.y) / o->speed), 120) : 20;
    return true;
}

static bool plan_voyage(Context *ctx, const World *world, StageOptions *stage, const FloesOptions *o, Route *voyage) {
    if (o->speed == 0)
        return true;
    Box ship = last_input_bounds(world, false);
    double seconds = stage->timing->duration + 1;
    Vec3 base = at_height(plan(box_centre(ship)), ship.low.z), way = at_height(water_way_from(o->heading + 180), 0);
    if (!ARRAY_PUSH(ctx, voyage, (Waypoint){0, base}) ||
        !ARRAY_PUSH(ctx, voyage, (Waypoint){seconds, along3(base, way, (float)(o->speed * seconds))}))
        return false;
    route_measure(voyage);
    stage->bodies.voyage = voyage;
    context_note(ctx,
                 "the last input sails at %.2g m/s on a heading of %.0f degrees; --speed and --heading change that",
                 o->speed, o->heading);
    return true;
}

// Ice keeps the wind from raising waves.
static bool open_water(Context *ctx, World *world, StageOptions *stage, FloesOptions *o, State *state) {
    WavesOptions given = o->water, *water = &o->water;
    if (!parameters_read(ctx, &waves_effect.parameters, NULL, water))
        return false;
    water->level = given.level, water->extent = given.extent, water->wind = given.wind,
    water->wind_from = given.wind_from;
    water->swell = given.swell, water->swell_period = given.swell_period;
    water->method = METHOD_OCEAN, water->fetch = 0, water->spray = false, water->is_icy = true;
    if (!world->waters.lake.columns && world->model.inputs.count == 1 && ends_with_ship(world))
        water->edges = EDGES_SEA; // or its own hull would count as a basin
    if (!world->waters.lake.columns && world->fields.count && isnan(water->level))
        return bad_input(ctx, "--level: a terrain does not tell where its water stands; give that height");
    water->look = (WaterLook){{0.02, 0.07, 0.1}, 8, 0.015};
    if (!waves_process.open(ctx, world, stage, water, &state->water))
        return false;
    world->waters.plan.chop *= stage->resumed ? 1 : 0.3f;
    return true;
}

// The bounds of the deepest water's own surface.
static Box find_water(const Lake *lake) {
    Box area = box_empty();
    size_t deepest = 0;
    for (size_t c = 0; c < lake_cells(lake); c++)
        if (lake_is_inner(lake, c) && lake->depth[c] > lake_dryness(lake)) {
            area = box_with(area, at_height(lake_centre(lake, c), 0));
            deepest = !lake_is_inner(lake, deepest) || lake->depth[c] > lake->depth[deepest] ? c : deepest;
        }
    area = box_padded(area, lake->cell / 2);
    area.low.z = area.high.z = lake->edges == EDGES_SEA ? lake->sea_level : lake->level[deepest];
    return area;
}

static bool choose_size(Context *ctx, const World *world, const Obstacles *obstacles, Box area, FloesOptions *o) {
    Vec3 water = box_size(area);
    double side = sqrt((double)water.x * water.y), ship = 0;
    for (size_t part = STILL_PART + 1; part < obstacles_part_count(obstacles); part++)
        ship = fmax(ship, largest3(at_height(plan(box_size(obstacles_part(obstacles, part).bounds)), 0)));
    if (isnan(o->size))
        o->size = fmax(ship > 0 ? fmin(fmax(0.25 * ship, side / 80), side / 8) : side / 25,
                       isnan(o->thickness) ? 0.02 : 4 * o->thickness);
    o->thickness = isnan(o->thickness) ? fmin(fmax(o->size / 16, 0.002), 1.5) : o->thickness;
    double count = FLOES_PER_SQUARE * side * side / (o->size * o->size),
           most = fmin(ctx->memory_limit / BYTES_WITH_MESH, MOST_FLOES);
    context_expect(ctx, FOR_PARTICLES, count * BYTES_PER_FLOE);
    if (count > most)
        return bad_input(ctx,
                         "--size: makes about %.2g floes, which do not fit; give %.2gm or more, or a smaller --extent",
                         count, 1.1 * o->size * sqrt(count / most));
    return o->size >= 2 * o->thickness || !user_states(world, "size") ||
           bad_input(ctx,
                     "--thickness: floes that are thicker than half their --size would capsize; give %.2gm or less",
                     o->size / 2);
}

static bool sow(Context *ctx, World *world, FloesOptions *o, const FloeLaw *law, const State *state) {
    Waters *waters = &world->waters;
    Floes *floes = &waters->floes;
    Box area = find_water(&waters->lake);
    if (floes_exist(floes))
        return water_refuse(
            ctx, world,
            (const char *[]){"concentration", "size", "thickness", "snow", "density", "temperature", "level", NULL},
            "the floes that are there stay as they are; leave it out");
    if (box_is_empty(area))
        return bad_input(ctx, "there is no water for the ice; give a higher --level");
    if (!choose_size(ctx, world, waves_obstacles(state->water), area, o))
        return false;
    *floes = (Floes){.area = area,
                     .size = (float)o->size,
                     .density = (float)o->density,
                     .snow = (float)o->snow,
                     .temperature = (float)o->temperature,
                     .focus = waters->plan.region,
                     .hull = box_empty()};
    if (!floes_sow(ctx, floes, law, &waters->lake, waves_obstacles(state->water), (float)o->concentration,
                   (float)o->thickness))
        return false;
    world->ledger.in = matter_sum(world->ledger.in, floes_total(floes));
    double reached = floes_concentration(floes, &waters->lake);
    if (reached < o->concentration - 0.08)
        context_warn(ctx, "--concentration: only %.0f%% could be covered; thinner or smaller floes fit better",
                     100 * reached);
    return true;
}

static bool open_floes(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    FloesOptions *o = values;
    Floes *floes = &world->waters.floes;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state || !plan_voyage(ctx, world, stage, o, &state->voyage) || !open_water(ctx, world, stage, o, state))
        return false;
    state->sails = stage->span.steps && (stage->bodies.path || stage->bodies.voyage);
    if (isnan(o->strength))
        o->strength = 7e5 - 5e5 * exp((floes_exist(floes) ? (double)floes->temperature : o->temperature) / 6);
    FloeLaw law = {(float)o->strength, (float)o->friction, (float)o->hull_friction,
                   scale2(water_way_from(o->water.wind_from), (float)o->water.wind),
                   scale2(water_way_from(o->current_from), (float)o->current)};
    if (!stage->resumed && !sow(ctx, world, o, &law, state))
        return false;
    if (!stage->resumed)
        floes->tally = (FloeTally){0};
    for (size_t i = 0; i < state->voyage.count; i++)
        floes->focus = box_with(floes->focus, state->voyage.items[i].position);
    return (state->pack = pack_open(ctx, &law, floes, &world->waters.lake, waves_obstacles(state->water))) != NULL;
}

static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    IceLoad *load = &world->waters.floes.load; // over all the steps of a row
    double share = 1 / (1 + (double)step->unrecorded);
    for (int k = 0; k < 3; k++)
        load->force[k] *= 1 - share;
    load->resistance *= 1 - share, load->peak = step->unrecorded ? load->peak : 0;
    for (double left = step->seconds; left > 1e-9 * step->seconds;) {
        Step slice = {.seconds = left / ceil(left / pack_longest_step(state->pack))};
        if (!waves_process.advance(ctx, world, state->water, &slice) ||
            !pack_advance(ctx, state->pack, (float)slice.seconds, (float)(share * slice.seconds / step->seconds)))
            return false;
        left -= slice.seconds;
    }
    return true;
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Floes *floes = &world->waters.floes;
    const FloeTally *tally = &floes->tally;
    outcome->method = "events";
    outcome_add(outcome, "floes", (double)floes->list.count);
    outcome_add(outcome, "concentration", floes_concentration(floes, &world->waters.lake));
    outcome_add(outcome, "ice_m3", floes_volume(floes));
    outcome_add(outcome, "splits", tally->splits);
    outcome_add(outcome, "bending_failures", tally->bends);
    outcome_add(outcome, "rafted_floes", (double)pack_rafted(state->pack));
    outcome_add(outcome, "mean_resistance_n", tally->way > 0 ? tally->work / tally->way : 0);
    outcome_add(outcome, "greatest_load_n", tally->greatest_load);
    if (!floes->list.count)
        context_warn(ctx, "no water is deep and wide enough for a floe; lower --thickness or --size, or raise --level");
    else if (state->sails && tally->way == 0)
        context_warn(ctx, "the ship never meets the water's surface; check --level, and the heights of any --path");
    else if (!box_is_empty(floes->hull) &&
             !boxes_meet(box_padded(floes->hull, largest3(box_size(floes->hull))), floes->area))
        context_warn(ctx, "the ship has left the ice; give a greater --extent, or a shorter --duration");
}

static void close_floes(void *opened) {
    State *state = opened;
    pack_close(state->pack);
    if (state->water)
        waves_process.close(state->water);
    ARRAY_FREE(&state->voyage);
    free(state);
}

const Process floes_process = {
    20, INFINITY, NULL, open_floes, advance, report, close_floes, .is_brief = true, .foresee = foresee};
