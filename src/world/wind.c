// From the world to the air solver, and back.
#include "world/wind.h"
#include "compute/device.h"

#include "formats/vdb/vdb.h"

static const struct {
    double cells;
    float tolerance, effort;
} qualities[] = {[QUALITY_DRAFT] = {110000, 3e-4f, 0.4f},
                 [QUALITY_NORMAL] = {520000, 1.5e-4f, 0.8f},
                 [QUALITY_FINAL] = {2200000, 8e-5f, 1.2f}};

// Turbulent flow round sharp bodies has one shape at every speed, so it is found at this one and scaled.
static const float SOLVED_SPEED = 10;
static const float AIR_KINEMATIC_VISCOSITY = 1.3e-5f;

// Among models, a terrain is only ground.
static bool *list_ignored(Context *ctx, const World *world) {
    const Scene *scene = &world->model.scene;
    bool *ignored = world->fields.count ? NEW(ctx, bool, scene->instances.count) : NULL;
    for (size_t i = 0; ignored && i < scene->instances.count; i++)
        ignored[i] = scene->instances.items[i].input == NO_INDEX ||
                     world->model.inputs.items[scene->instances.items[i].input].terrain;
    return ignored;
}

static bool open_air(Context *ctx, const World *world, const StageOptions *stage, const WindOptions *options,
                     Airflow *flow) {
    const Scene *scene = &world->model.scene;
    bool *ignored = list_ignored(ctx, world);
    flow->plain = plain_survey(scene, world->rays, world->fields.count > 0);
    flow->layout = (AirLayout){weather_downwind(&world->weather), ignored, qualities[stage->quality].cells,
                               options->cell, options->method == AIR_LATTICE_BOLTZMANN};
    AirGrid grid = {0};
    bool ok = context_running(ctx) && air_lay_out(ctx, scene, &flow->plain, &flow->layout, &grid) &&
              device_admit(ctx, (DeviceNeed){"wind-cell", flow->layout.spacing, 2}) && stage_set_up(ctx, stage);
    AirLaw law = {options->method, SOLVED_SPEED, box_size(flow->layout.focus).z, (float)options->roughness,
                  AIR_KINEMATIC_VISCOSITY};
    ok = ok && air_open(ctx, &grid, &law, world->rays, &flow->plain, &flow->air);
    flow->layout.ignored = NULL;
    air_grid_free(&grid);
    free(ignored);
    return ok;
}

bool airflow_open(Context *ctx, World *world, const StageOptions *stage, WindOptions *options, Airflow *flow) {
    const int quality = stage->quality;
    *flow = (Airflow){0};
    if (isnan(options->roughness))
        options->roughness = world_snow(world).volume > 0 ? 1e-3 : 1e-2;
    if (!context_progress(ctx, "finding walls", 0) || !world_index(ctx, world) ||
        !open_air(ctx, world, stage, options, flow))
        return false;
    Air *air = &flow->air;
    options->cell = flow->layout.spacing;
    if (world->weather.field)
        return air_impose(ctx, air, &world->wind);
    if (!air_guess(ctx, air) || !air_settle(ctx, air, qualities[quality].tolerance, qualities[quality].effort))
        return false;
    if (context_past_deadline(ctx))
        context_warn(ctx, "the time limit stopped the wind before it had settled; raise --time-limit");
    wind_field_free(&world->wind);
    world->wind = (WindField){.speed = (float)world->weather.wind,
                              .roughness = air->law.roughness,
                              .ground = flow->layout.focus.low.z,
                              .spacing = (float)flow->layout.spacing,
                              .focus = flow->layout.focus,
                              .moment = NAN};
    return air_store(ctx, air, world->wind.speed / SOLVED_SPEED, &world->wind);
}

void airflow_report(const Airflow *flow, const World *world, Outcome *outcome) {
    static const char *const methods[] = {"navier-stokes", "lattice-boltzmann"};
    outcome->method = world->weather.field ? "given" : methods[flow->air.law.method];
    outcome_add(outcome, "air_cells", (double)air_grid_cells(&flow->air.grid));
    outcome_add(outcome, "air_cell_m", flow->layout.spacing);
    outcome_add(outcome, "air_steps", (double)flow->air.steps);
    outcome_add(outcome, "air_work_steps", (double)flow->air.steps + flow->air.guessed_steps);
}

static void scale_field(WindField *field, float speed) {
    float scale = speed / field->speed;
    for (size_t c = 0; c < air_grid_cells(&field->grid); c++)
        if (field->cells[c].energy >= 0)
            field->cells[c] = (Breeze){scale3(field->cells[c].velocity, scale), square(scale) * field->cells[c].energy};
    field->speed = speed;
}

bool world_adopt_wind(Context *ctx, World *world, const Settings *stated) {
    Weather *weather = &world->weather;
    WindField *field = &world->wind;
    const Climate *climate = &world->climate;
    if (weather->field) {
        if (settings_find(stated, "wind-from") || climate->series.count)
            return bad_input(ctx, "--wind-field %s: the field has its own direction; drop --wind-from and --weather",
                             weather->field);
        wind_field_free(field);
        if (!vdb_read_wind(ctx, weather->field, &world->model.inputs.items[0].to_world, world->subject, field))
            return false;
    }
    if (!field->cells || field->speed == 0 || climate->series.count)
        return true;
    if (!settings_find(stated, "wind-from"))
        weather->wind_from = fmod(atan2f(-field->grid.downwind.x, -field->grid.downwind.y) / DEGREE + 360, 360);
    if (!settings_find(stated, "wind"))
        weather->wind = fmin(field->speed, 50);
    else if (weather->field && weather->wind > 0)
        scale_field(field, (float)weather->wind);
    return true;
}
