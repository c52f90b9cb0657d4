// The process that `freeze` and `melt` share.
#include "base/text.h"
#include "effects/stefan/parts.h"
#include "formats/picture.h"
#include "formats/terrain/overlay.h"

enum { HEATER_PRESET = 1 };
static const double THAW = 80 * HOUR; // degrees times seconds: the usual run for what only lies on the scene
static const double LONGEST_GUESS = 60 * DAY;
static const float GLOW = 5; // W/m2/K, of long-wave exchange

static const float HEATER_GIRTH = 0.2f; // its radius, over its first distance from the ice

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

static double air_at_start(const World *world) {
    const Climate *climate = &world->climate;
    double time = !isnan(climate->moment) ? climate->moment : climate->series.count ? climate->series.times[0] : 0;
    double air = weather_at(&world->weather, climate, time).temperature;
    return isnan(air) ? world->weather.temperature : air;
}

static bool refuse_idle(Context *ctx, const World *world, bool used, const char *name, const char *needs) {
    return used || !climate_states(&world->climate, name) ||
           bad_input(ctx, "--%s has no effect without %s; add that, or leave it out", name, needs);
}

static bool check_options(Context *ctx, const World *world, const StageOptions *stage, const StefanOptions *o) {
    bool pours = stefan_pours(o), previews = o->method == BY_MORPHOLOGY;
    if (stage->mask && (stage->mask_space == MASK_IN_UVS || area_can_read(text_extension(stage->mask))))
        return bad_input(ctx, "--mask %s: ice follows only a picture that is laid over it from above", stage->mask);
    if (climate_states(&world->climate, "precipitation") || stage->timing->material.count)
        context_warn(ctx, "--precipitation and --material do not act on the ice of `freeze` and `melt`");
    if (o->melts && (world->waters.floes.list.count || glacier_exists(&world->glacier)))
        context_warn(ctx, "`melt` leaves floes and glaciers as they are; `glacier` melts its own ice");
    if (previews && (pours || !isnan(o->level)))
        return bad_input(ctx, "--method morphology knows no warm water; drop --pour and --level, or the method");
    if (previews &&
        (climate_states(&world->climate, "ground-temperature") || climate_states(&world->climate, "ice-temperature")))
        context_warn(ctx, "--method morphology conducts no heat, so --ground-temperature and --ice-temperature do not "
                          "change what melts");
    return refuse_idle(ctx, world, pours || o->melts, "icicles", "--pour") &&
           refuse_idle(ctx, world, pours, "amount", "--pour") &&
           refuse_idle(ctx, world, pours, "pour-time", "--pour") &&
           refuse_idle(ctx, world, pours, "stream-width", "--pour") &&
           refuse_idle(ctx, world, !isnan(o->impact[0]), "impact-energy", "--impact") &&
           refuse_idle(ctx, world, previews, "regelation", "--method morphology") &&
           refuse_idle(ctx, world, o->made_of == MADE_OF_SNOW, "snow-density", "--made-of snow") &&
           refuse_idle(ctx, world, !o->melts || pours || !isnan(o->level), "water-temperature", "--pour or --level");
}

static float distance_to_ice(const Icework *ice, Vec3 point) {
    float nearest = INFINITY;
    for (size_t i = 0, count = voxels_count(&ice->grid); i < count; i++)
        if (fabsf(ice->level[i]) < 0.5f)
            nearest = minf(nearest, length3(sub3(voxels_to_world(&ice->grid, voxels_place(&ice->grid, i)), point)));
    return isfinite(nearest) ? nearest : ice->thickness;
}

// Close to the east of the ice, a little above its middle, so that it eats into one side.
static Vec3 usual_heater(const Icework *ice) {
    Vec3 size = box_size(ice->region), centre = box_centre(ice->region);
    float gap = 0.08f * largest3(size) + 0.1f * ice->thickness;
    Vec3 heater = add3(centre, vec3(size.x / 2 + gap, 0, 0.12f * size.z));
    heater.x -= clampf(distance_to_ice(ice, heater) - gap, 0, 0.8f * gap); // its stand stays beside the ice's foot
    return heater;
}

// By default it gives the nearest ice 1.5 kW/m2. A resumed stage has that in the store, as the ice has receded since.
static void place_heater(const World *world, bool resumed, StefanOptions *o) {
    Icework *ice = world->icework;
    bool placed = o->melts && !isnan(o->heater[0]);
    if (!placed && !(o->melts && (o->preset == HEATER_PRESET || o->heater_power > 0))) {
        o->heater_power = ice->heater_radius = 0, ice->view = ice->region;
        return;
    }
    if (!resumed) {
        ice->heater = placed ? model_point_to_world(&world->model, o->heater) : usual_heater(ice);
        ice->heater_radius =
            HEATER_GIRTH * maxf(distance_to_ice(ice, ice->heater), 0.08f * largest3(box_size(ice->region)));
        ice->view = box_with(ice->region, along3(ice->heater, sub3(ice->heater, box_centre(ice->region)), 0.3f));
    }
    if (isnan(o->heater_power))
        o->heater_power = round(1500 * 4 * PI * square(ice->heater_radius / HEATER_GIRTH) * 1000) / 1000;
}

static float bath_level(const World *world, const StefanOptions *o) { // or NAN
    return model_point_to_world(&world->model, (double[]){o->level, o->level, o->level}).z;
}

static bool check_heater(Context *ctx, const Icework *ice, const StefanOptions *o) {
    Vec3 place = voxels_from_world(&ice->grid, ice->heater);
    return !(o->heater_power > 0) || !voxels_hold(&ice->grid, place, 0) ||
           voxels_sample(&ice->grid, ice->level, place) > 0 ||
           bad_input(ctx, "--heater: that point is inside the ice; give one beside it");
}

// Long enough for a quarter of a block to melt, for still water to freeze through (Plank), or for icicles to reach the
// foot of a cascade.
static double guess_duration(const World *world, const StefanOptions *o) {
    const Icework *ice = world->icework;
    double air = air_at_start(world), size = ice->thickness, latent = FUSION_HEAT * ice->density;
    double transfer = o->convection * transfer_in_air((float)air, 0.6f * (float)world->weather.wind,
                                                      stefan_pours(o) ? 0.05f : ice->thickness) +
                      GLOW;
    if (!o->melts && stefan_pours(o))
        return 0.085 * box_size(ice->region).z * latent / (transfer * fmax(-air, 2));
    if (!o->melts)
        return 1.4 * latent / fmax(-air, 2) * (size / (6 * transfer) + size * size / (24 * ICE_CONDUCTIVITY));
    double flux = transfer * air + (o->surroundings == OUTDOORS ? 60 : 0);
    if (o->heater_power > 0)
        flux += 0.075 * o->heater_power / (4 * PI * square(ice->heater_radius / HEATER_GIRTH));
    if (!isnan(o->level))
        flux += saturate((bath_level(world, o) - ice->region.low.z) / box_size(ice->region).z) * o->water_temperature *
                transfer_in_water((float)o->water_temperature, ice->thickness);
    return 0.07 * size * latent / fmax(flux, 20);
}

// Where only snow, icicles, glaze and frost lie, their own effects melt them by the weather.
static bool check_bodiless(Context *ctx, const World *world, StefanOptions *o) {
    static const char *const names[] = {"heater",       "heater-power", "level",           "pour",
                                        "impact",       "made-of",      "ice-temperature", "cloudiness",
                                        "snow-density", "convection",   "regelation",      "mask"};
    const char *given = o->preset == HEATER_PRESET   ? "preset heater"
                        : o->method == BY_MORPHOLOGY ? "method morphology"
                                                     : NULL;
    for (size_t k = 0; k < COUNT_OF(names); k++)
        given = climate_states(&world->climate, names[k]) ? names[k] : given;
    if (o->surroundings == INDOORS && climate_states(&world->climate, "surroundings"))
        given = "surroundings indoors";
    if (climate_states(&world->climate, "spacing"))
        context_warn(ctx, "--spacing: what lies on the scene keeps the spacing that it was laid with");
    o->heater_power = 0, o->surroundings = OUTDOORS;
    return !given ||
           bad_input(ctx,
                     "--%s acts on bodies of ice, but only what lies on the scene is melting; choose objects to "
                     "become ice with --only, or leave it out",
                     given);
}

static bool prepare(Context *ctx, World *world, StageOptions *stage, StefanOptions *o) {
    if (o->is_prepared)
        return true;
    o->is_prepared = true;
    const Climate *climate = &world->climate;
    if (o->surroundings < 0)
        o->surroundings = climate->series.count || climate_states(climate, "location") || !isnan(climate->moment) ||
                          world_has_had_snow(world);
    o->ice_temperature = isnan(o->ice_temperature) ? fmin(air_at_start(world), 0) : o->ice_temperature;
    if (o->melts) // its table lacks these
        o->icicles = 14, o->aeration = 0.3;
    else
        o->level = NAN;
    if (!check_options(ctx, world, stage, o) || !stefan_take_sources(ctx, world, stage, o))
        return false;
    Icework *ice = world->icework;
    if (!ice)
        return check_bodiless(ctx, world, o);
    place_heater(world, stage->resumed, o);
    if (!stage->resumed) {
        if (!check_heater(ctx, ice, o))
            return false;
        double guess = guess_duration(world, o);
        ice->duration = fmin(guess < 600 ? ceil(guess) : 60 * ceil(guess / 60), LONGEST_GUESS);
        ice->tally = (IceTally){0}, ice->pace = 0, ice->cast.is_current = false;
    }
    return true;
}

static bool foresee(Context *ctx, World *world, StageOptions *stage, void *options, double *duration) {
    if (!prepare(ctx, world, stage, options))
        return false;
    *duration = world->icework ? world->icework->duration : 600 * ceil(THAW / fmax(air_at_start(world), 2) / 600);
    return true;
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

static bool strike(Context *ctx, World *world, const StefanOptions *o) {
    if (isnan(o->impact[0]))
        return true;
    return icework_strike(ctx, world->icework, model_point_to_world(&world->model, o->impact), o->impact_energy,
                          ctx->seed);
}

static void bathe(Context *ctx, World *world, const StefanOptions *o, Stefan *solver) {
    Matter added = stefan_bathe(ctx, solver, bath_level(world, o), o->water_temperature);
    world->ledger.in = matter_sum(world->ledger.in, added);
    if (!(added.water > 0))
        context_warn(ctx, "--level: no water stands that high round the ice; raise it, or put the ice in a vessel");
    else if (stefan_bath_leaks(solver, bath_level(world, o)))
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
    if (!state || !prepare(ctx, world, stage, o))
        return false;
    Icework *ice = world->icework;
    *state = (State){world, o, .plan_mask = {&state->mask, world->subject}, .steps = stage->span.steps};
    if (!ice)
        return true;
    o->impact_energy = isnan(o->impact_energy) ? 2000 * pow(ice->thickness, 3) : o->impact_energy;
    float top = fmaxf(ice->region.high.z, bath_level(world, o) + 0.1f * ice->thickness);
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
    return foresee(ctx, world, stage, options, duration);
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
                                .foresee = foresee,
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
