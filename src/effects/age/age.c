// Ageing a world: its options become a climate, and the years pass in iterations.
#include <stdio.h>
#include <string.h>

#include "effects/age/options.h"

#include "compute/cluster.h"
#include "world/coverings.h"

enum { MOST_STAGES = 32 };
static const double MOST_YEARS = 5000, YEAR = 31557600;

static const double WIND_NEAR_GROUND = 0.6; // relative to that at 10 m

typedef struct Stages {
    double years[MOST_STAGES];
    size_t count;
} Stages;

// A bare number is years here, since nobody ages a scene by seconds.
static bool parse_years(Context *ctx, const char *text, Stages *stages) {
    for (const char *rest = text;; rest++) {
        char part[64], *end;
        size_t length = strcspn(rest, ",");
        snprintf(part, sizeof part, "%.*s", (int)length, rest);
        double years = strtod(part, &end);
        if (end == part || end[strspn(end, " ")]) {
            if (!quantity_parse(ctx, "years", part, QUANTITY_TIME, &years))
                return false;
            years /= YEAR;
        }
        if (!(years >= 0 && years <= MOST_YEARS))
            return bad_input(ctx, "--years %s: out of range; give 0 to %g", text, MOST_YEARS);
        if (stages->count == MOST_STAGES || (stages->count && years <= stages->years[stages->count - 1]))
            return bad_input(ctx, "--years %s: give at most %d stages, each later than the last, like 0,10,50", text,
                             MOST_STAGES);
        stages->years[stages->count++] = years;
        if (!*(rest += length))
            return true;
    }
}

static Motion motion_of(const double values[3]) {
    return (Motion){(float)values[0], (float)values[1], (float)values[2]};
}

static bool check_motion(Context *ctx, const char *name, const double values[3]) {
    return values[0] + values[1] + values[2] <= 1 + 1e-9 ||
           bad_input(ctx, "--%s: the three chances add up to more than 1; lower them", name);
}

// The mean of a channel, or NAN when the series lacks it or the user gave the parameter.
static double mean_unless_stated(const Climate *climate, SeriesChannel channel, const char *parameter) {
    const float *values = climate->series.values[channel];
    double sum = 0, time = 0;
    for (size_t row = 0; values && row < climate->series.count; row++)
        if (!isnan(values[row])) {
            sum += values[row] * series_interval(&climate->series, row);
            time += series_interval(&climate->series, row);
        }
    return time > 0 && !climate_states(climate, parameter) ? sum / time : NAN;
}

static double or_else(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

// A series of weather stands for every year.
static void take_series(Context *ctx, World *world, AgeOptions *o) {
    const double usual_shortwave = 125; // W/m2
    const Climate *climate = &world->climate;
    const Series *series = &climate->series;
    Weather *weather = &world->weather;
    if (series->count == 0)
        return;
    weather->temperature =
        or_else(mean_unless_stated(climate, SERIES_TEMPERATURE, "temperature"), weather->temperature);
    o->humidity = or_else(mean_unless_stated(climate, SERIES_HUMIDITY, "humidity") / 100, o->humidity);
    o->rainfall = or_else(mean_unless_stated(climate, SERIES_PRECIPITATION, "rainfall") * YEAR / 1000, o->rainfall);
    o->sunshine = or_else(mean_unless_stated(climate, SERIES_SHORTWAVE, "sunshine") / usual_shortwave, o->sunshine);
    Vec2 mean = {0};
    double squares = 0, rows = 0;
    for (size_t row = 0; row < series->count; row++) {
        Weather now = weather_at(weather, climate, series->times[row]);
        if (isnan(now.wind + now.wind_from))
            continue;
        mean = lerp2(mean, scale2(weather_downwind(&now), (float)now.wind), 1 / (float)++rows);
        squares += now.wind * now.wind;
    }
    if (series->values[SERIES_WIND] && rows > 0 && !climate_states(climate, "wind")) {
        weather->wind = length2(mean);
        if (!climate_states(climate, "gusts"))
            o->gusts = fmax(WIND_NEAR_GROUND * sqrt(fmax(squares / rows - dot2(mean, mean), 0) / 2), 0.5);
    }
    if (length2(mean) > 0 && !climate_states(climate, "wind-from"))
        weather->wind_from = atan2f(-mean.x, -mean.y) / DEGREE;
    context_note(ctx, "from the weather: %.1f C, %.0f%% humidity, %.0f mm of rain a year", weather->temperature,
                 100 * o->humidity, 1000 * o->rainfall);
    if (series->times[series->count - 1] - series->times[0] < 0.9 * YEAR)
        context_warn(ctx,
                     "%s: covers less than a year, and its means stand for all seasons; override them with --climate",
                     series->path);
}

static Ageing ageing_for(const World *world, AgeOptions *o) {
    const Skin *skin = &world->coat.skin;
    if (isnan(o->flow_step))
        o->flow_step = maxf(skin->weathering.size / 28, 3 * skin->spacing);
    Ageing ageing = {world->rays,
                     {{world->weather.temperature, o->humidity, o->sulphur, o->chloride},
                      o->rainfall,
                      o->dust / 1000,
                      o->sunshine,
                      scale2(weather_downwind(&world->weather), (float)(WIND_NEAR_GROUND * world->weather.wind)),
                      o->gusts},
                     .wind = world_wind(world),
                     .rates = o->rates,
                     .rain = motion_of(o->rain_motion),
                     .dust = motion_of(o->dust_motion),
                     .reflectance = motion_of(o->reflectance),
                     .step = (float)o->flow_step,
                     .meander = (float)o->meander};
    if (!isnan(o->leak[0]))
        ageing.leak = (Leak){model_point_to_world(&world->model, o->leak), o->leak_flow * 0.36525};
    return ageing;
}

static bool open_skin(Context *ctx, World *world, StageOptions *stage, const AgeOptions *options) {
    Skin *skin = &world->coat.skin;

    if (!skin_lay(ctx, world, stage,
                  (SkinOrder){(size_t)250000 << 2 * stage->quality, &options->material, .shows = true}))
        return false;
    if (skin->weathering.aged)
        return true;
    skin->weathering.aged = true;
    skin->weathering.thickness = (float)options->thickness;
    skin->weathering.saltiness = saturate((float)options->chloride / 100);
    if (skin->surfels.list.count == 0)
        context_warn(ctx, "nothing ages; say what things are made of with --material, or widen --only");
    return true;
}

// Each stage gets its share of the iterations by its length, and at least two.
static bool pass_years(Context *ctx, Skin *skin, Ageing *ageing, const AgeOptions *options, double from, double until,
                       double last) {
    int steps = until > from && skin->surfels.list.count
                    ? (int)fmax(round(options->iterations * (until - from) / last), fmin(options->iterations, 2))
                    : 0;
    for (int step = 0; step < steps; step++) {
        size_t tons = (size_t)(options->tons / options->iterations / (cluster_past_deadline(ctx) ? 8 : 1));
        if (!context_progress(ctx, "tracing γ-tons", 0.2 + 0.8 * (from + (until - from) * step / steps) / last) ||
            !ageing_iterate(ctx, ageing, skin, (float)((until - from) / steps), tons))
            return false;
    }
    skin->weathering.years += (float)(until - from);
    return marks_index(ctx, &skin->weathering.marks);
}

static void report(World *world, const Ageing *ageing, Outcome *outcome) {
    const Skin *skin = &world->coat.skin;
    Matter in = matter_of_cargo(ageing->cargo_in), out = matter_of_cargo(ageing->cargo_out);
    in.water = ageing->water_in, out.water = ageing->water_out;
    world->ledger.in = matter_sum(world->ledger.in, in);
    world->ledger.out = matter_sum(world->ledger.out, out);
    double marks[MARK_SCRATCH + 1] = {0};
    for (size_t m = 0; m < skin->weathering.marks.list.count; m++)
        marks[skin->weathering.marks.list.items[m].kind]++;
    outcome->method = "gamma-tons";
    outcome_add(outcome, "surfels", (double)skin->surfels.list.count);
    outcome_add(outcome, "tons", (double)ageing->tons);
    outcome_add(outcome, "ton_segments", (double)ageing->segments);
    outcome_add(outcome, "tracing_seconds", ageing->tracing_seconds);
    outcome_add(outcome, "steel_first_year_um", corrosion_first_year(METAL_STEEL, ageing->climate.air));
    outcome_add(outcome, "copper_first_year_um", corrosion_first_year(METAL_COPPER, ageing->climate.air));
    outcome_add(outcome, "thalli", marks[MARK_THALLUS]);
    outcome_add(outcome, "dents", marks[MARK_DENT]);
    outcome_add(outcome, "scratches", marks[MARK_SCRATCH]);
}

bool age_apply(Context *ctx, World *world, StageOptions *stage, void *values, Outcome *outcome) {
    AgeOptions *options = values;
    Stages stages = {0};
    if (!parse_years(ctx, options->years, &stages) || !check_motion(ctx, "rain-motion", options->rain_motion) ||
        !check_motion(ctx, "dust-motion", options->dust_motion) || !open_skin(ctx, world, stage, options) ||
        !stage_set_up(ctx, stage))
        return false;
    Skin *skin = &world->coat.skin;
    if (isnan(options->tons))
        options->tons = fmax((double)skin->surfels.list.count, 20000);
    if (isnan(options->iterations))
        options->iterations = 3 + 2 * stage->quality;
    take_series(ctx, world, options);
    skin->weathering.lushness =
        smoothstep(12, 26, (float)world->weather.temperature) * smoothstep(0.65f, 0.85f, (float)options->humidity);
    Ageing ageing = ageing_for(world, options);
    bool ok = true;
    for (size_t s = 0; ok && s < stages.count; s++) {
        char label[32];
        snprintf(label, sizeof label, "%gy", stages.years[s]);
        ok = pass_years(ctx, skin, &ageing, options, s ? stages.years[s - 1] : 0, stages.years[s],
                        stages.years[stages.count - 1]) &&
             (s + 1 == stages.count || !stage->milestone || stage->milestone(ctx, stage->run, label));
    }
    if (ok && isnan(options->leak[0]) && climate_states(&world->climate, "leak-flow"))
        context_warn(ctx, "--leak-flow has no effect without --leak");
    if (ok && ageing.iterations && ageing.leak.flow > 0 && !ageing.leak.lands)
        context_warn(ctx, "--leak: its water falls on nothing that ages; give a point just above a surface");
    report(world, &ageing, outcome);
    ageing_free(&ageing);
    return ok;
}
