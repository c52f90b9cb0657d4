// The process that `freeze` and `melt` share.
#include "effects/stefan/parts.h"
#include "formats/picture.h"
#include "formats/terrain/overlay.h"

typedef struct State {
    World *world;
    const StefanOptions *options;
    Remainder scenery;
    Stefan *solver;
    Image mask;
    PlanPicture plan_mask;
    bool *icy; // by instance
    size_t steps;
} State;

static double longest_step(const World *world, const StageOptions *stage, double duration) {
    (void)world;
    return fmin(duration / (stage->quality == QUALITY_FINAL ? 48 : 24), world->climate.series.count ? HOUR : DAY);
}

// By default warm water could melt a fifth of the ice, and a cascade has several times what can freeze.
static Seep spring_of(const World *world, const StageOptions *stage, StefanOptions *o) {
    const Icework *ice = world->icework;
    Seep spring = o->spring;
    double duration = stage->span.step * (double)stage->span.steps, height = box_size(ice->region).z;
    if (!stefan_pours(o))
        return (Seep){0};
    if (isnan(o->pour_time))
        o->pour_time = fmax(2 * duration / 3, 1);
    if (isnan(o->amount))
        o->amount =
            o->melts ? 0.3 * pow(ice->thickness, 3) * FUSION_HEAT / WATER_HEAT_CAPACITY / fmax(o->water_temperature, 5)
                     : 0.6 * height * height * (o->stream_width + 0.1 * height) * o->pour_time / ice->duration;
    spring.flow = WATER_DENSITY * o->amount / o->pour_time;
    spring.seconds = o->pour_time, spring.temperature = o->water_temperature;
    return spring;
}

static float weigh_heat(const void *opened, Vec3 point) {
    const State *state = opened;
    return (state->mask.width ? plan_picture_at(&state->plan_mask, plan(point)) : 1) *
           (1 - world_cap_shelter(state->world, state->icy, point));
}

// Where the world has run-off, water that leaves the puddle joins it.
static bool hand_to_runoff(void *user, Vec3 point, Matter water) {
    State *state = user;
    return world_pour(state->world, state->scenery.rays, raised(point, state->world->icework->grid.spacing), water);
}

static StefanLaw law_of(const World *world, const StageOptions *stage, StefanOptions *o, const State *state) {
    return (StefanLaw){!o->melts                    ? STEFAN_FREEZES
                       : o->method == BY_MORPHOLOGY ? STEFAN_ERODES
                                                    : STEFAN_MELTS,
                       o->surroundings == OUTDOORS,
                       (float)o->convection,
                       climate_states(&world->climate, "ground-temperature") ? stage->timing->ground_temperature : NAN,
                       (float)o->heater_power,
                       (float)o->regelation,
                       (float)o->icicles,
                       (float)o->aeration,
                       spring_of(world, stage, o),
                       world_wind(world),
                       stage->mask || world->coat.loose ? weigh_heat : NULL,
                       state};
}

// A voxel that is off the melting point has an equation of conduction. In freezing, all come to be so in time. In
// melting, pieces fall in time, and are copied into a larger grid.
static void expect_scratch(Context *ctx, const Icework *ice, const StageOptions *stage, bool melts) {
    const double each = 170, per_copied = 13; // bytes; the first with the coarser levels
    const double done = fmin(stage->span.step * (double)stage->span.steps / ice->duration, 1);
    double count = 0;
    for (size_t i = 0; i < voxels_count(&ice->grid); i++)
        if (level_fill(ice->level[i]) > 0)
            count += melts ? ice->heat[i] < -1.001 * level_fill(ice->level[i]) * icework_latent(ice) : done;
    context_expect(ctx, FOR_SCRATCH, each * count + (melts ? done * per_copied * (double)voxels_count(&ice->grid) : 0));
}

static bool strike(Context *ctx, World *world, const StefanOptions *o) {
    if (isnan(o->impact[0]))
        return true;
    return icework_strike(ctx, world->icework, model_point_to_world(&world->model, o->impact), o->impact_energy,
                          ctx->seed);
}

static void bathe(Context *ctx, World *world, const StefanOptions *o, Stefan *solver) {
    Matter added = stefan_bathe(ctx, solver, stefan_bath_level(world, o), o->water_temperature);
    world->ledger.in = matter_sum(world->ledger.in, added);
    if (!(added.water > 0))
        context_warn(ctx, "--level: no water stands that high round the ice; raise it, or put the ice in a vessel");
    else if (stefan_bath_leaks(solver, stefan_bath_level(world, o)))
        context_warn(ctx, "--level: nothing near the ice holds water that high, so the bath runs off at once; lower "
                          "it, or put the ice in a vessel");
}

// The grid makes room for what lies on the ice, which the solver then takes in.
static bool open_solver(Context *ctx, World *world, const StefanSetup *setup, bool resumed, State *state) {
    Icework *ice = world->icework;
    Burdens loads = {0};
    bool ok = resumed || world_gather_loads(ctx, world, state->icy, &loads);
    float depth = 2 * icework_load_depth(ice, &loads);
    if (ok && depth > 0.5f * ice->grid.spacing)
        ok = icework_regrid(ctx, ice,
                            box_padded(voxels_bounds(&ice->grid), depth - (ICE_MARGIN - 1) * ice->grid.spacing));
    ok = ok && (state->solver = stefan_open(ctx, setup, ice)) && stefan_take_loads(ctx, state->solver, &loads);
    ARRAY_FREE(&loads);
    return ok;
}

static bool open_process(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    StefanOptions *o = values;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state || !stefan_prepare(ctx, world, stage, o))
        return false;
    Icework *ice = world->icework;
    *state = (State){world, o, .plan_mask = {&state->mask, world->subject}, .steps = stage->span.steps};
    if (!ice)
        return true;
    expect_scratch(ctx, ice, stage, o->melts);
    o->impact_energy = isnan(o->impact_energy) ? 2000 * pow(ice->thickness, 3) : o->impact_energy;
    float top = fmaxf(ice->region.high.z, stefan_bath_level(world, o) + 0.1f * ice->thickness);
    if (!(state->icy = world_icy_instances(ctx, world)) ||
        (stage->mask && !picture_read(ctx, stage->mask, &state->mask)) ||
        !remainder_open(ctx, world, &ice->consumed, &state->scenery) ||
        (o->melts && !puddle_create(ctx, ice, icework_total(ice).volume, scene_bounds(&state->scenery.scene), top,
                                    96 << stage->quality)))
        return false;
    StefanSetup setup = {law_of(world, stage, o, state), &state->scenery.scene, state->scenery.rays, hand_to_runoff,
                         state};
    if (!open_solver(ctx, world, &setup, stage->resumed, state))
        return false;
    if (!stage->resumed && !isnan(o->level))
        bathe(ctx, world, o, state->solver);
    return stage->resumed || !o->melts || strike(ctx, world, o);
}

// What other effects of the stage have left on the ice, such as the water from under its snow.
static bool take_new_loads(Context *ctx, World *world, State *state) {
    Burdens loads = {0};
    bool ok = world_gather_loads(ctx, world, state->icy, &loads) && stefan_take_loads(ctx, state->solver, &loads);
    ARRAY_FREE(&loads);
    return ok;
}

// Water is struck once it has had its time to freeze.
static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    const StefanOptions *o = state->options;
    if (!state->solver)
        return true;
    if (!take_new_loads(ctx, world, state) ||
        !stefan_advance(ctx, state->solver, &step->forcing, (double)step->index * step->seconds, step->seconds,
                        &world->ledger))
        return false;
    if (!o->melts)
        return step->index + 1 < state->steps || strike(ctx, world, o);
    bool moved = false;
    world_heat_snow(world, o->heater_power * step->seconds);
    if (world->icework->tally.melted <= 0)
        return true;
    if (!stefan_let_fall(ctx, world->icework, stefan_walls(state->solver), &state->scenery, o->method == BY_ENTHALPY,
                         &world->ledger, &moved))
        return false;
    world_undercut_caps(world, state->icy, state->scenery.rays);
    return !moved || stefan_refresh(ctx, state->solver);
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const StefanOptions *o = ((const State *)opened)->options;
    const Icework *ice = world->icework;
    outcome->method = o->method == BY_MORPHOLOGY ? "morphology" : "enthalpy";
    if (!ice)
        return;
    IceSums sums = icework_sums(ice);
    outcome_add(outcome, "voxels", (double)voxels_count(&ice->grid));
    outcome_add(outcome, "substeps", ice->tally.substeps);
    outcome_add(outcome, "ice_kg", sums.solid * ice->density);
    outcome_add(outcome, "liquid_kg", sums.water - sums.solid * ice->density);
    outcome_add(outcome, "volume_m3", sums.solid + sums.liquid);
    outcome_add(outcome, "heat_gained_j", ice->tally.heat);
    outcome_add(outcome, "poured_kg", ice->tally.poured);
    if (o->melts) {
        outcome_add(outcome, "melted_kg", ice->tally.melted);
        outcome_add(outcome, "puddle_water_kg", ice->puddle.held.water);
        outcome_add(outcome, "puddle_ice_kg", ice->puddle.held.ice);
        outcome_add(outcome, "fallen_pieces", ice->tally.fallen);
    } else {
        outcome_add(outcome, "trapped_air_m3", ice->tally.trapped);
    }
    if (o->melts && !(ice->tally.melted > 0) && sums.solid > icework_cell_volume(ice) && ice->tally.substeps > 0)
        context_warn(ctx, "nothing melted; it needs a --temperature above 0C, the sun, a --heater or warm water");
    if (o->melts && stefan_stream_has_missed(((const State *)opened)->solver))
        context_warn(ctx, "--pour: the stream misses the ice; start it above the ice");
    if (!o->melts && !(sums.solid > 0) && ice->tally.substeps > 0)
        context_warn(ctx,
                     "nothing froze; it needs a --temperature below 0C and time, and a stream must meet the scene");
}

static void close_process(void *opened) {
    State *state = opened;
    stefan_close(state->solver);
    remainder_close(&state->scenery);
    image_free(&state->mask);
    free(state->icy), free(state);
}

static bool foresee_melt(Context *ctx, World *world, StageOptions *stage, void *options, double *duration) {
    ((StefanOptions *)options)->melts = true;
    return stefan_foresee(ctx, world, stage, options, duration);
}

static bool open_melt(Context *ctx, World *world, StageOptions *stage, void *options, void **opened) {
    ((StefanOptions *)options)->melts = true;
    return open_process(ctx, world, stage, options, opened);
}

const Process freeze_process = {12 * HOUR,
                                HOUR,
                                NULL,
                                open_process,
                                advance,
                                report,
                                close_process,
                                .foresee = stefan_foresee,
                                .longest_step = longest_step};
const Process melt_process = {2 * HOUR,
                              HOUR,
                              NULL,
                              open_melt,
                              advance,
                              report,
                              close_process,
                              .foresee = foresee_melt,
                              .longest_step = longest_step};
