// Checking the options of `freeze` and `melt`, and settling those that follow from the ice: the heater and the
// duration.
#include "base/text.h"
#include "effects/stefan/parts.h"
#include "formats/terrain/overlay.h"

enum { HEATER_PRESET = 1 };
static const double THAW = 80 * HOUR; // degrees times seconds: the usual run for what only lies on the scene
static const double LONGEST_GUESS = 60 * DAY;
static const float GLOW = 5; // W/m2/K, of long-wave exchange

static const float HEATER_GIRTH = 0.2f; // its radius, over its first distance from the ice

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

float stefan_bath_level(const World *world, const StefanOptions *o) {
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
        flux += saturate((stefan_bath_level(world, o) - ice->region.low.z) / box_size(ice->region).z) *
                o->water_temperature * transfer_in_water((float)o->water_temperature, ice->thickness);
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

bool stefan_prepare(Context *ctx, World *world, StageOptions *stage, StefanOptions *o) {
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

bool stefan_foresee(Context *ctx, World *world, StageOptions *stage, void *options, double *duration) {
    if (!stefan_prepare(ctx, world, stage, options))
        return false;
    *duration = world->icework ? world->icework->duration : 600 * ceil(THAW / fmax(air_at_start(world), 2) / 600);
    return true;
}
