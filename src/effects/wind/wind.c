// The `wind` effect: the flow round the scene, which stays in the world for later effects.
#include "world/wind.h"

#include "effects/wind/effects.h"

typedef struct Options {
    WindOptions flow;
    double streamlines, gusts_at;
} Options;

static const Parameter parameters[] = {
    {"streamlines", offsetof(Options, streamlines), PARAMETER_INTEGER, "90",
     "How many lines show the flow in models and pictures", QUANTITY_NONE, 0, 5000, 20, 500},
    {"gusts-at", offsetof(Options, gusts_at), PARAMETER_NUMBER, "auto",
     "Add the gusts of this moment to what is written; by default only the mean wind is", QUANTITY_TIME, 0, 1e5, 0, 60},
    WIND_PARAMETERS(offsetof(Options, flow)),
};

// The series' wind at --date, or its strongest.
static bool take_series(Context *ctx, World *world) {
    const Climate *climate = &world->climate;
    const Series *series = &climate->series;
    double time = climate->moment, strongest = -1;
    for (size_t row = 0; row < series->count && isnan(climate->moment); row++) {
        Weather now = weather_at(&world->weather, climate, series->times[row]);
        if (now.wind > strongest && !isnan(now.wind_from))
            strongest = now.wind, time = series->times[row];
    }
    Weather now = isnan(time) ? world->weather : weather_at(&world->weather, climate, time);
    if (isnan(time + now.wind + now.wind_from) || (!series->values[SERIES_WIND] && !climate_states(climate, "wind")))
        return bad_input(ctx, "%s: has no wind then; choose another --date, or give --wind and --wind-from",
                         series->path);
    world->weather.wind = fmin(now.wind, 50), world->weather.wind_from = now.wind_from;
    context_note(ctx, "%s: at %s, %.1f m/s from %.0f degrees", series->path, series_time_text(series, time).text,
                 now.wind, now.wind_from);
    return true;
}

static void report_speeds(const WindField *field, Outcome *outcome) {
    float fastest = 0;
    for (size_t c = 0; c < air_grid_cells(&field->grid); c++)
        if (air_grid_centre(&field->grid, 2, (int)(c / ((size_t)field->grid.size[0] * (size_t)field->grid.size[1]))) <
            field->focus.high.z)
            fastest = maxf(fastest, length3(field->cells[c].velocity));
    outcome_add(outcome, "wind_m_s", field->speed);
    outcome_add(outcome, "greatest_speed_m_s", fastest);
}

static bool apply(Context *ctx, World *world, StageOptions *stage, void *values, Outcome *outcome) {
    const double usual = 8; // m/s
    Options *options = values;
    if (world->climate.series.count && !take_series(ctx, world))
        return false;
    if (!world->climate.series.count && !climate_states(&world->climate, "wind") && world->weather.wind == 0)
        world->weather.wind = usual;
    if (world->weather.wind == 0)
        context_warn(ctx, "the air is calm, so there is no flow to show; raise --wind");
    if (climate_states(&world->climate, "temperature"))
        context_warn(ctx, "--temperature has no effect on wind, which has no buoyancy");
    if (stage->only.count || stage->keep_clear.count || stage->mask)
        context_warn(ctx, "--only, --keep-clear and --mask have no effect on wind, which meets every object");
    options->flow.cell = isnan(options->flow.cell) ? stage->spacing : options->flow.cell;
    Airflow flow;
    bool ok = airflow_open(ctx, world, stage, &options->flow, &flow);
    if (ok) {
        stage->spacing = options->flow.cell;
        world->wind.moment = options->gusts_at;
        world->streamlines = (int)options->streamlines;
        airflow_report(&flow, world, outcome);
        report_speeds(&world->wind, outcome);
    }
    air_free(&flow.air);
    return ok;
}

const Effect wind_effect = {
    .name = "wind",
    .summary = "The flow of air round a scene, as streamlines or a volume",
    .example = "wind builtin:village --wind 8m/s --quality draft -o wind.png -o wind.vdb",
    .scene = "builtin:village",
    .parameters = {"Wind", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(Options),
    .reads = (const char *const[]){NULL},
    .writes = (const char *const[]){"wind", NULL},
    .apply = apply,
};
