// The `drift` effect: a snowfall, and then each spell of wind over it.
#include "effects/wind/drift.h"

static const struct {
    double spots;
    int fewest_flows, most_flows, flow_steps;
    size_t spells;
} qualities[] = {[QUALITY_DRAFT] = {60000, 4, 16, 12, 3},
                 [QUALITY_NORMAL] = {260000, 8, 40, 16, 5},
                 [QUALITY_FINAL] = {900000, 12, 64, 24, MOST_SPELLS}};

typedef struct Drift {
    Context *ctx;
    World *world;
    StageOptions *stage;
    DriftOptions *options;
    SnowOptions snow;
    double start, share; // of the progress, for the spell in hand
    double blown_in, blown_out;
    double mismatch; // kg that the stores gained beyond what the bed did
} Drift;

static void begin_part(const Drift *d, double from, double to) {
    context_begin_task(d->ctx, d->start + from * d->share, (to - from) * d->share);
}

static bool plan_snow(Drift *d) {
    DriftOptions *o = d->options;
    SnowOptions *snow = &d->snow;
    if (!parameters_read(d->ctx, &(ParameterTable){"", snowfall_parameters, SNOWFALL_PARAMETER_COUNT}, NULL, snow))
        return false;
    snow->is_sand = o->matter == DRIFT_SAND;
    if (isnan(o->depth))
        o->depth = world_snow(d->world).volume > 0 ? 0 : snow->depth;
    snow->depth = o->depth, snow->type = o->type, snow->density = o->density, snow->repose = o->repose,
    snow->cornice = o->cornice;
    if (snow->is_sand) {
        snow->density = isnan(o->density) ? 1590 : o->density, snow->repose = isnan(o->repose) ? 31 : o->repose;
        snow->repose_spread = 3, snow->overhang = snow->cornice = snow->bridge = 0, snow->rounding = 2,
        snow->flutter = 0.4;
    }
    return true;
}

// The part of the scene that can drift.
static Box region_of(const World *world, const Airflow *flow) {
    Box scene = box_empty(), bounds = scene_bounds(&world->model.scene), wake = wind_wake(flow->layout.focus);
    for (int k = 0; k < 8; k++)
        scene = box_with(scene, to_wind_frame(flow->layout.downwind, box_corner(bounds, k)));
    return (Box){max3(scene.low, wake.low), min3(scene.high, wake.high)};
}

// The flow is worked out again each time that drifts may have grown by about a layer of its cells.
static void plan_flows(const Drift *d, const Airflow *flow, Blow *blow) {
    const World *world = d->world;
    Matter lying = world_snow(world);
    int quality = d->stage->quality;
    double volume =
        drifting_flux(&blow->law, blow->shear) * (1 + blow->law.suspension) * blow->seconds / blow->law.density;
    double layers = volume / (flow->air.law.height * flow->layout.spacing / 2);
    blow->flows = (int)fmin(qualities[quality].fewest_flows + ceil(layers), qualities[quality].most_flows);
    blow->flow_steps = world->weather.field ? 0 : qualities[quality].flow_steps * (flow->layout.is_even ? 20 : 1);
    blow->old_density = lying.volume > 0 ? (float)((lying.water + lying.mineral) / lying.volume) : blow->law.density;
    blow->depth = world->fields.count ? world->fields.items[0].typical_depth : world->coat.typical_depth;
}

// What the wind has carried through counts both ways. The stores' own change settles the rest.
static void account(Drift *d, Matter before, const Blown *blown) {
    World *world = d->world;
    SnowOptions unit = d->snow;
    unit.density = 1;
    Matter change = matter_sum(world_snow(world), matter_scaled(before, -1)), kilogram = snow_fresh(world, &unit);
    double brought = fmax(blown->in, change.water + change.mineral);
    Matter in = matter_scaled(kilogram, brought);
    in.volume = fmax(change.volume, 0);
    world->ledger.in = matter_sum(world->ledger.in, in);
    world->ledger.out = matter_sum(world->ledger.out, matter_sum(in, matter_scaled(change, -1)));
    d->mismatch += change.water + change.mineral - (blown->in - blown->out);
    d->blown_in += brought, d->blown_out += brought - change.water - change.mineral;
}

static bool blow_over_bed(Drift *d, Airflow *flow, const Spell *spell) {
    Context *ctx = d->ctx;
    World *world = d->world;
    Blow blow = drift_plan_blow(d->options, spell);
    plan_flows(d, flow, &blow);
    BedPlan plan = {world->rays, region_of(world, flow), .ramp = 7 * blow.depth, .depth_at = drift_depth_at,
                    .user = world};
    Vec3 size = box_size(plan.region);
    plan.cell = (float)fmax(sqrt(size.x * size.y / qualities[d->stage->quality].spots), flow->layout.spacing / 4);
    DriftBed bed;
    Blown blown;
    Matter before = world_snow(world);
    begin_part(d, 0.4, 0.88);
    bool ok = drift_bed_open(ctx, &plan, &flow->air, &bed) && drift_blow(ctx, &blow, &flow->air, &bed, &blown) &&
              carve_crests(ctx, &bed, 0.11f * flow->air.law.height * minf((float)d->options->relief, 1.5f)) &&
              carving_follow(ctx, &flow->air, &bed, &world->coat.carving);
    world->coat.carving.strength = d->options->relief_as == RELIEF_GEOMETRY ? 0 : (float)d->options->relief;
    begin_part(d, 0.88, 1);
    ok = ok && drift_hand_back(ctx, world, d->stage, &d->snow,
                               &(Aftermath){d->options, &blow, &flow->air, &bed, wind_wake(flow->layout.focus)});
    if (ok)
        account(d, before, &blown);
    drift_bed_free(&bed);
    return ok;
}

// Snow sticks best near freezing, and a wall is as white as it gets after a few hours.
static bool plaster_walls(Drift *d, const Spell *spell) {
    SnowOptions packed = d->snow;
    packed.density = drift_plan_blow(d->options, spell).law.density;
    Matter fresh = snow_fresh(d->world, &packed);
    float stickiness = lerpf(0.6f, 1.15f, smoothstep(-15, 0, (float)spell->temperature));
    float amount = (float)d->options->plaster * stickiness * (1 - expf(-(float)(spell->seconds / HOUR))) *
                   smoothstep(0, 14, (float)spell->wind);
    return d->snow.is_sand || amount == 0 || drift_plaster(d->ctx, d->world, d->stage->quality, amount, &fresh);
}

static void warn_of_short_ground(const Drift *d, const Airflow *flow) {
    float height = flow->air.law.height;
    bool stands = flow->plain.scene.high.z > flow->plain.level + 0.5f * height;
    if (stands && !flow->plain.is_terrain &&
        region_of(d->world, flow).high.x < flow->layout.focus.high.x + 1.5f * height)
        context_warn(d->ctx,
                     "the ground ends too soon for drifts in the lee; give --ground-size %.0fm or more where the scene "
                     "is first read",
                     ceilf(largest3(box_size(flow->layout.focus)) + 12 * height));
}

static bool blow_spell(Drift *d, const Spell *spell, bool is_first, bool is_last, Outcome *outcome) {
    World *world = d->world;
    world->weather.wind = spell->wind, world->weather.wind_from = spell->wind_from,
    world->weather.temperature = spell->temperature;
    Airflow flow;
    begin_part(d, 0, 0.28);
    StageOptions blowing = *d->stage;
    if (!isnan(blowing.spacing) && !world->coat.sites.list.count) // only laying the sites will tell how many it makes
        blowing.is_set_up = NULL;
    bool ok = airflow_open(d->ctx, world, &blowing, &d->options->flow, &flow);
    begin_part(d, 0.28, 0.4);
    ok = ok && (!is_first || snowfall_lay(d->ctx, world, d->stage, &d->snow, outcome)) &&
         blow_over_bed(d, &flow, spell) && (!is_last || plaster_walls(d, spell));
    if (ok && is_last) {
        airflow_report(&flow, world, outcome);
        warn_of_short_ground(d, &flow);
    }
    air_free(&flow.air);
    return ok;
}

static bool blow_spells(Drift *d, const Spells *spells, Outcome *outcome) {
    double start = d->ctx->progress_start, cell = d->options->flow.cell;
    d->snow.will_drift = true, d->snow.transit = 0;
    if (d->snow.depth < LEAST_SNOWFALL && !d->world->coat.loose &&
        world_snow(d->world).volume == 0) // bare ground needs sites
        d->snow.rehearsal = true, d->snow.depth = 0.1;
    d->share = d->ctx->progress_share / (double)spells->count;
    if (isnan(d->stage->spacing) && !snowfall_expect_drifts(d->ctx, d->world, d->stage, &d->snow))
        return false;
    for (size_t s = 0; s < spells->count; s++) {
        d->start = start + d->share * (double)s;
        d->options->flow.cell = cell;
        if (!blow_spell(d, &spells->items[s], s == 0, s + 1 == spells->count, outcome))
            return false;
    }
    return true;
}

bool drift_apply(Context *ctx, World *world, StageOptions *stage, void *values, Outcome *outcome) {
    DriftOptions *o = values;
    Drift d = {ctx, world, stage, o};
    Spells spells;
    o->flow.roughness = isnan(o->flow.roughness) ? 1e-3 : o->flow.roughness;
    if (!plan_snow(&d) || !drift_find_spells(ctx, world, o, qualities[stage->quality].spells, &spells))
        return false;
    if (!d.snow.is_sand && !world->climate.series.count && spells.count && world->weather.temperature > THAW)
        context_warn(ctx, "at %g C real snow is too wet to drift; lower --temperature", world->weather.temperature);
    if (!spells.count) {
        Blow calm = drift_plan_blow(o, &(Spell){1, 0, world->weather.temperature});
        if (world->climate.series.count)
            context_warn(ctx, "%s: nothing drifts in those days, which are too calm or too warm; choose another --date",
                         world->climate.series.path);
        else if (o->duration > 0)
            context_warn(ctx, "nothing drifts in a wind under %.1f m/s; give a stronger --wind, or a lower --threshold",
                         calm.law.threshold / calm.shear);
    }
    if (spells.count ? !blow_spells(&d, &spells, outcome) : !snowfall_lay(ctx, world, stage, &d.snow, outcome))
        return false;
    o->density = d.snow.density, o->repose = d.snow.repose;
    outcome_add(outcome, "spells", (double)spells.count);
    outcome_add(outcome, "blown_in_kg", d.blown_in);
    outcome_add(outcome, "blown_out_kg", d.blown_out);
    outcome_add(outcome, "mismatch_kg", d.mismatch);
    outcome_add(outcome, d.snow.is_sand ? "sand_volume_m3" : "snow_volume_m3", world_snow(world).volume);
    outcome_add(outcome, "greatest_depth_m", snowfall_greatest_depth(world));
    return true;
}
