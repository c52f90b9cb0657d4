// The `season` effect: the snowpack's solver on each store of the world's snow.
#include <string.h>

#include "effects/season/parts.h"
#include "effects/season/season.h"
#include "world/snowfall/snowfall.h"
#include "world/water.h"

static const double BYTES_PER_CELL = 400; // peak use on a terrain, measured, from reading to writing a raster

typedef struct Season {
    Pool pool;
    const StageOptions *stage;
    Tract tract; // without sites if none has snow
    Territory *territories;
    size_t territory_count;
    Moments moments;
    ThawLaw law;
} Season;

// Open country needs no surfels for its meltwater, unless another effect shows it.
static void want_water(const World *world, const StageOptions *stage, const void *values, WaterOptions *water) {
    (void)stage, (void)values;
    bool open = world->fields.count == world->model.inputs.count || box_size(world->subject).z == 0;
    if (open && !water->shown)
        water->detail = 0;
    water->rains_on_land = world->fields.count > 0;
}

static ThawLaw plan_law(Context *ctx, SeasonOptions *options) {
    if (options->method < 0)
        options->method = isnan(options->melt_factor) ? THAW_ENERGY_BALANCE : THAW_DEGREE_DAY;
    else if (options->method == THAW_ENERGY_BALANCE && !isnan(options->melt_factor))
        context_warn(ctx, "--melt-factor has no effect on an energy balance; use --method degree-day");
    if (options->method == THAW_DEGREE_DAY && isnan(options->melt_factor))
        options->melt_factor = thaw_usual_law().melt_factor * DAY;
    return (ThawLaw){options->method,
                     (float)options->fresh_albedo,
                     (float)options->old_albedo,
                     (float)options->fresh_density,
                     (float)options->compaction_time,
                     (float)options->held_water,
                     (float)(options->melt_factor / DAY)};
}

static bool open_tract(World *world, const SeasonOptions *options, const Objects *objects, Season *season) {
    const StageOptions *stage = season->stage;
    Context *ctx = season->pool.ctx;
    Coat *coat = &world->coat;
    float depth = coat->pack.landing_depth;
    season->tract =
        (Tract){&coat->sites, {&coat->pack, NULL, coat->loose, coat->cover, 0.03f * depth, 0.07f * depth, season->law}};
    Forcing first = clock_step(&world->weather, &world->climate, stage->timing, &stage->span, 0).forcing;
    return world_index(ctx, world) && tract_survey(&season->pool, world, stage, options, objects, &season->tract) &&
           (stage->resumed || thaw_begin(ctx, &season->tract.thaw, &first, &world->ledger));
}

static bool open_territories(World *world, const SeasonOptions *options, const Objects *objects, Season *season) {
    bool ok = (season->territories = POOL_NEW(&season->pool, Territory, world->fields.count)) != NULL;
    for (size_t f = 0; ok && f < world->fields.count; f++) {
        Field *field = &world->fields.items[f];
        if (!field->pack.count)
            continue;
        Territory *territory = &season->territories[season->territory_count++];
        territory->field = field;
        territory->upland.thaw = (Thaw){&field->pack, NULL, field->loose, field->cover, .law = season->law};
        territory->upland.bed = objects->beds[field->terrain->instance];
        ok = territory_open(season->pool.ctx, world, season->stage, options, territory);
    }
    return ok;
}

static bool check_memory(Context *ctx, const World *world) {
    double bytes = 0;
    for (size_t f = 0; f < world->fields.count; f++)
        bytes += BYTES_PER_CELL * (double)grid_cells(&world->fields.items[f].terrain->grid);
    context_expect(ctx, FOR_GRID, bytes);
    return bytes <= ctx->memory_limit ||
           bad_input(ctx, "--memory-limit: a season on this terrain needs %.0f MB; allow that, or crop or coarsen it",
                     ceil(bytes / 1e6));
}

static void warn_without_terrain(Context *ctx, const World *world) {
    const ParameterTable *table = &season_effect.parameters;
    for (const Parameter *p = table->items; !world->fields.count && p < table->items + table->count; p++)
        if (p->group && strcmp(p->group, "Landscape") == 0 && climate_states(&world->climate, p->name))
            context_warn(ctx, "--%s has no effect without a terrain among the inputs", p->name);
}

static bool open_season(Context *ctx, World *world, StageOptions *stage, void *values, void **state) {
    SeasonOptions *options = values;
    Season *season = *state = NEW(ctx, Season, 1);
    if (!season)
        return false;
    *season = (Season){{ctx}, stage, .law = plan_law(ctx, options)};
    Objects objects;
    warn_without_terrain(ctx, world);
    return check_memory(ctx, world) && objects_describe(&season->pool, world, stage, options, &objects) &&
           season_lay_snow(ctx, world, stage, options) &&
           (!world->coat.pack.count || open_tract(world, options, &objects, season)) &&
           open_territories(world, options, &objects, season);
}

static void deepen(float *typical, const Snowpack *pack, float depth) {
    *typical = maxf(*typical, minf(*typical + depth, pack->landing_depth));
}

// The scale of the snow's texture follows what falls, and its grain coarsens in a thaw.
static void age_look(World *world, const Season *season, const Step *step) {
    const double coarsening = 2 * DAY, renewing_fall = 5; // s, and kg/m2
    const float fresh_grain = 0.5f;
    Coat *coat = &world->coat;
    double fall = step->forcing.snowfall * step->seconds;
    if (step->forcing.temperature > 0)
        coat->grain = lerpf(1, coat->grain, (float)exp(-step->seconds / coarsening));
    coat->grain = lerpf(fresh_grain, coat->grain, (float)exp(-fall / renewing_fall));
    if (season->tract.sites)
        deepen(&coat->typical_depth, &coat->pack, (float)fall / season->law.fresh_density);
    for (const Territory *territory = season->territories; territory < season->territories + season->territory_count;
         territory++)
        deepen(&territory->field->typical_depth, &territory->field->pack, (float)fall / season->law.fresh_density);
}

static bool advance_tract(Context *ctx, World *world, Tract *tract, const Step *step) {
    bool sunny = step->forcing.direct > 0 && step->forcing.sun.z > 0;
    if (sunny && !tract_find_sun(ctx, tract, step->forcing.sun))
        return false;
    bool edges =
        tract->thaw.law.method == THAW_ENERGY_BALANCE && thaw_find_bare_warmth(ctx, &tract->thaw, tract->beside);
    if (edges && !diffusion_run(ctx, &tract->blur, tract->beside))
        return false;
    ThawStep thawing = {&step->forcing, step->seconds, sunny ? tract->sunlit : NULL, edges ? tract->beside : NULL,
                        world->coat.liquid};
    thaw_advance(ctx, &tract->thaw, &thawing, &world->ledger);
    return true;
}

static bool advance(Context *ctx, World *world, void *state, const Step *step) {
    Season *season = state;
    if (season->tract.sites && !advance_tract(ctx, world, &season->tract, step))
        return false;
    if (season->territory_count)
        territory_sample_weather(ctx, world, season->stage, step->index, &season->moments);
    for (size_t k = 0; k < season->territory_count; k++)
        if (!territory_advance(ctx, world, &season->territories[k], step->index, &season->moments))
            return false;
    age_look(world, season, step);
    return context_running(ctx);
}

static void report_territories(const Season *season, Outcome *outcome) {
    UplandTally sum = {0};
    for (size_t k = 0; k < season->territory_count; k++) {
        const UplandTally *tally = &season->territories[k].field->strata.tally;
        sum.blown += tally->blown, sum.sloughed += tally->sloughed, sum.released += tally->released;
        sum.avalanches += tally->avalanches, sum.descents += tally->descents;
    }
    outcome_add(outcome, "blown_kg", sum.blown);
    outcome_add(outcome, "sloughed_kg", sum.sloughed);
    outcome_add(outcome, "avalanches", sum.avalanches);
    outcome_add(outcome, "avalanche_kg", sum.released);
    outcome_add(outcome, "ski_descents", sum.descents);
}

static void report(Context *ctx, const World *world, const void *state, Outcome *outcome) {
    const Season *season = state;
    ThawSummary summary = {0};
    double places = (double)world->coat.pack.count;
    if (season->tract.sites)
        thaw_summarise(&season->tract.thaw, &summary);
    for (size_t k = 0; k < season->territory_count; k++) {
        thaw_summarise(&season->territories[k].upland.thaw, &summary);
        places += (double)season->territories[k].field->pack.count;
    }
    Matter snow = world_snow(world);
    outcome->method = season->law.method == THAW_DEGREE_DAY ? "degree-day" : "energy-balance";
    outcome_add(outcome, "places", places);
    outcome_add(outcome, "snow_kg", snow.water);
    outcome_add(outcome, "snow_volume_m3", snow.volume);
    outcome_add(outcome, "greatest_depth_m", snowfall_greatest_depth(world));
    outcome_add(outcome, "snow_area_m2", summary.area);
    outcome_add(outcome, "held_water_kg", summary.held);
    outcome_add(outcome, "snow_albedo", summary.area > 0 ? summary.albedo / summary.area : 0);
    if (season->territory_count)
        report_territories(season, outcome);
    if (places == 0)
        context_warn(ctx, "no snow lay or fell on anything that faces the sky; give --depth or --precipitation, check "
                          "--up, or add --ground");
}

static void close_season(void *state) {
    Season *season = state;
    tract_free_sun(&season->tract);
    for (size_t k = 0; k < season->territory_count; k++)
        territory_close(&season->territories[k]);
    pool_free(&season->pool);
    free(season);
}

const Process season_process = {2 * DAY, 0.5 * HOUR, want_water,   open_season,
                                advance, report,     close_season, .longest_step = season_longest_step};
