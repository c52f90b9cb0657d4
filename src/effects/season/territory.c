// The season on terrains: opening their solver, and taking it through a step.
#include "base/random.h"
#include "effects/season/parts.h"
#include "world/landscape.h"
#include "world/snowfall/snowfall.h"

static const double MOMENT = 0.5 * HOUR; // the longest time for which one sample of the weather stands

static const struct {
    double work;  // cells times steps, beyond which steps grow
    double spell; // the longest step of the columns, s
} qualities[] = {
    [QUALITY_DRAFT] = {2e6, 8 * HOUR}, [QUALITY_NORMAL] = {1e7, 4 * HOUR}, [QUALITY_FINAL] = {1e8, 2 * HOUR}};

double season_longest_step(const World *world, const StageOptions *stage, double duration) {
    static const double hours[] = {0.5, 1, 2, 3, 4, 6, 8, 12, 24};
    double cells = 0;
    for (size_t f = 0; f < world->fields.count; f++)
        cells += (double)grid_cells(&world->fields.items[f].terrain->grid);
    size_t k = 0;
    while (world->fields.count == world->model.scene.instances.count && !world->coat.loose &&
           !world->coat.runoff.wettings && k + 1 < COUNT_OF(hours) &&
           cells * duration / (hours[k] * HOUR) > qualities[stage->quality].work)
        k++;
    return hours[k] * HOUR;
}

// Models on the terrain cast shadows as if they were solid down to the ground.
static void raise_skyline(Context *ctx, const World *world, const Relief *relief, float *skyline) {
    Box models = world_models_bounds(world);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < relief_cells(relief); i++) {
        Vec3 top = at_height(plan(relief_point(relief, i)), models.high.z);
        Hit hit;
        bool met = boxes_meet(box_padded(models, 0.01f), (Box){top, top}) &&
                   rays_hit(world->rays, raised(top, 1), vec3(0, 0, -1), INFINITY, &hit);
        skyline[i] = met ? maxf(top.z + 1 - hit.distance, relief->ground[i]) : relief->ground[i];
    }
}

static bool begin_strata(Context *ctx, const SeasonOptions *options, Field *field) {
    Strata *strata = &field->strata;
    if (!strata->profiles && !(strata->profiles = NEW(ctx, SnowProfile, field->pack.count)))
        return false;
    strata->strength = (float)options->weak_layer, strata->crags = (float)options->crags;
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < field->pack.count; i++)
        strata->profiles[i] = field_profile(field, i);
    return true;
}

static bool read_ski_area(Context *ctx, const World *world, const SeasonOptions *options, Upland *upland) {
    if (options->ski_area && options->skiers == 0)
        context_warn(ctx, "--ski-area has no effect without --skiers");
    Portions area = {0};
    bool ok =
        !options->ski_area || territory_read_area(ctx, world, &upland->relief, "ski-area", options->ski_area, &area);
    for (size_t k = 0; ok && k < area.count; k++)
        ok = ARRAY_PUSH(ctx, &upland->ski_starts, area.items[k].cell);
    ARRAY_FREE(&area);
    return ok;
}

bool territory_open(Context *ctx, World *world, const StageOptions *stage, const SeasonOptions *options,
                    Territory *territory) {
    Field *field = territory->field;
    Upland *upland = &territory->upland;
    upland->strata = &field->strata;
    upland->key = random_key(ctx->seed, 70 + field->terrain->instance);
    upland->law = (UplandLaw){season_station_height(world, options),
                              (float)options->lapse_rate / 1000,
                              (float)log1p(options->precipitation_gradient) / 1000,
                              (float)options->patchiness,
                              (float)options->drifting,
                              (float)(options->repose * DEGREE),
                              options->avalanches,
                              options->skiers};
    if (!field_relief(ctx, field, &upland->relief) || !edits_read(ctx, world, stage, options, territory) ||
        !read_ski_area(ctx, world, options, upland))
        return false;
    float *skyline = box_is_empty(world_models_bounds(world)) ? NULL : NEW(ctx, float, field->pack.count);
    if (skyline && world_index(ctx, world))
        raise_skyline(ctx, world, &upland->relief, skyline);
    bool ok = context_running(ctx) && upland_open(ctx, upland, skyline ? skyline : upland->relief.ground);
    free(skyline);
    Forcing first = clock_step(&world->weather, &world->climate, stage->timing, &stage->span, 0).forcing;
    return ok &&
           (stage->resumed || (begin_strata(ctx, options, field) && upland_begin(ctx, upland, &first, &world->ledger)));
}

void territory_sample_weather(Context *ctx, const World *world, const StageOptions *stage, size_t step,
                              Moments *moments) {
    const Span *span = &stage->span;
    int spells = (int)fmax(ceil(span->step / qualities[stage->quality].spell - 1e-6), 1);
    int each = (int)fmin(fmax(ceil(span->step / spells / MOMENT - 1e-6), 1), MOST_MOMENTS / spells);
    moments->count = spells * each, moments->spells = spells, moments->seconds = span->step;
    moments->key = random_key(random_key(ctx->seed, 71), (uint64_t)llrint(world->clock.elapsed * 100));
    Span fine = {span->start, span->step / moments->count, span->steps * (size_t)moments->count};
    for (int m = 0; m < moments->count; m++)
        moments->at[m] = clock_step(&world->weather, &world->climate, stage->timing, &fine,
                                    step * (size_t)moments->count + (size_t)m)
                             .forcing;
}

bool territory_advance(Context *ctx, World *world, Territory *territory, size_t step, const Moments *moments) {
    Upland *upland = &territory->upland;
    upland_thaw(ctx, upland, moments, territory->field->liquid, &world->ledger);
    upland_blow(ctx, upland, moments, &world->ledger);
    if (!upland_slide(ctx, upland, moments, &world->ledger) || !upland_ski(ctx, upland, moments, &world->ledger) ||
        !edits_apply(ctx, territory, step, moments, &world->ledger))
        return false;
    upland_slough(upland, &world->ledger);
    return context_running(ctx);
}

void territory_close(Territory *territory) {
    for (size_t e = 0; e < territory->edits.count; e++)
        ARRAY_FREE(&territory->edits.items[e].area);
    ARRAY_FREE(&territory->edits);
    upland_close(&territory->upland);
}
