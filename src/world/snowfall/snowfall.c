// A snowfall: from options and weather to the solver, and from its result to the coat.
#include "world/snowfall/parts.h"

#include <string.h>

#include "base/text.h"
#include "formats/picture.h"
#include "formats/terrain/overlay.h"
#include "materials/snow.h"
#include "solvers/cover/fallen.h"

static const struct {
    float per_depth, per_scene; // sites along an edge: per depth, and at least this many across the subject
    float flakes_per_patch;
    size_t most_sites;
} qualities[] = {
    [QUALITY_DRAFT] = {4, 160, 16, 110000},
    [QUALITY_NORMAL] = {8, 420, 48, 450000},
    [QUALITY_FINAL] = {12, 640, 128, 2000000},
};

// Among obstacles, flakes meet about this share of the wind at 10 m, with gusts of this share of that.
static const double NEAR_SURFACE_WIND = 0.07, TURBULENCE = 0.35;
// Snow that will melt breaks up anywhere, so open ground gets sites too: this share of all, or for a long time as many
// as make this many steps, for each site along a depth.
static const double MELTING_SHARE = 0.4, MELTING_WORK = 1e7;
static const double DRIFTING_SHARE = 1.0;
static const double MOST_BYTES_PER_SITE = 780; // on foliage, where they make more triangles

Box world_models_bounds(const World *world) {
    const Scene *scene = &world->model.scene;
    Box box = box_empty();
    for (size_t i = 0; world->fields.count && i < scene->instances.count; i++)
        if (scene->instances.items[i].input != NO_INDEX &&
            !world->model.inputs.items[scene->instances.items[i].input].terrain)
            box = box_union(box, scene_instance_bounds(scene, i));
    return box;
}

// The bounds of what the sites are laid on: the inputs, less any terrains.
static Box subject_of(const World *world) {
    const Scene *scene = &world->model.scene;
    Box box = world_models_bounds(world);
    return !box_is_empty(box) ? box : !box_is_empty(world->subject) ? world->subject : scene_bounds(scene);
}

// The spacing changes with the scene's size only by halving, so that moving an object seldom changes it.
static double choose_spacing(const World *world, const SnowOptions *options, int quality) {
    double size = length3(box_size(subject_of(world)));
    double spacing = options->depth / qualities[quality].per_depth;
    double coarsest = fmax(size / qualities[quality].per_scene, 1e-4),
           finest = fmin(coarsest / 3, 0.08 / qualities[quality].per_depth);
    if (spacing > coarsest) // a small scene is seen close up
        spacing /= spacing > 8 * coarsest ? 4 : 2;
    while (spacing < finest)
        spacing *= 2;
    return spacing;
}

static void resolve_defaults(const World *world, StageOptions *stage, SnowOptions *options) {
    Repose repose = snow_repose(options->type, world->weather.temperature);
    Box bounds = world->fields.count ? subject_of(world) : scene_bounds(&world->model.scene);
    if (options->method < 0)
        options->method = stage->quality == QUALITY_DRAFT ? EXPOSURE_HEIGHT_SPANS : EXPOSURE_FLAKES;
    if (isnan(options->density))
        options->density = snow_density(options->type, world->weather.temperature);
    if (isnan(options->repose))
        options->repose = repose.angle;
    if (isnan(options->repose_spread))
        options->repose_spread = repose.spread;
    if (isnan(options->passes))
        options->passes = stage->quality == QUALITY_DRAFT ? 1 : fmin(fmax(ceil(options->depth / 0.35), 1), 4);
    if (isnan(options->dusting))
        options->dusting = fmax(0.07 * options->depth, fmin(0.005, fmax(length3(box_size(bounds)) / 1000, 1e-4)));
    if (isnan(stage->spacing) && options->depth > 0)
        stage->spacing = choose_spacing(world, options, stage->quality);
    // Cells must stay apart in a float's coordinates.
    while (!box_is_empty(bounds) && stage->spacing < 2e-6 * maxf(largest3(bounds.low), largest3(bounds.high)))
        stage->spacing *= 2;
}

Flight snow_plan_flight(const World *world, const Weather *weather, const SnowOptions *options) {
    Box bounds = scene_bounds(&world->model.scene);
    double drift = NEAR_SURFACE_WIND * weather->wind / snow_fall_speed(options->type);
    drift *= options->will_drift ? 0.3 : 1; // what the wind does to the rest comes later
    drift /= sqrt(1 + drift * drift / 2);   // gales whirl flakes about rather than lay them flat
    return (Flight){.scene = world->rays,
                    .top = bounds.high.z,
                    .drift = scale2(weather_downwind(weather), (float)drift),
                    .wind = world_wind(world),
                    .flutter = (float)hypot(options->flutter, TURBULENCE * drift),
                    .first_leg = 1,
                    .leg_growth = 3,
                    .rebound = (float)options->rebound,
                    .supply = {NULL, bounds}};
}

SnowLaw snow_plan_law(const Weather *weather, const SnowOptions *options) {
    // Gusts move snow well below the mean threshold.
    float strength = (float)(weather->wind / snow_drift_threshold(options->type, weather->temperature));
    return (SnowLaw){.depth = (float)options->depth,
                     .repose = (float)(options->repose * DEGREE),
                     .repose_spread = (float)(options->repose_spread * DEGREE),
                     .rounding = (float)options->rounding,
                     .overhang = (float)options->overhang,
                     .smoothing = (float)options->smoothing,
                     .unevenness = (float)options->unevenness,
                     .downwind = weather->wind > 0 ? weather_downwind(weather) : vec2(0, 0),
                     .cornice = (float)options->cornice * smoothstep(0.1f, 1.4f, strength),
                     .blown = 0.5f * (float)options->transit * smoothstep(0.4f, 2, strength)};
}

static Focus plan_focus(const World *world, const StageOptions *stage, const Inputs *inputs) {
    Focus focus = {.has_camera = !isnan(stage->viewpoint[0]), .favoured = inputs->favoured};
    if (focus.has_camera) {
        // A pixel of an ordinary picture spans about 1/700 of its distance, and sites may be 2 pixels apart.
        focus.camera = model_point_to_world(&world->model, stage->viewpoint);
        focus.camera_range = 350 * (float)stage->spacing;
    }
    return focus;
}

static bool fit_memory(Context *ctx, const World *world, size_t *most_sites) {
    enum { FEWEST_SITES = 20000 };
    double fixed = scene_memory(&world->model.scene);
    double room = (ctx->memory_limit - fixed) / MOST_BYTES_PER_SITE;
    if (room < FEWEST_SITES)
        return bad_input(ctx,
                         "--memory-limit: %.0f MB is too little for this scene; give --memory-limit %.0fMB or more",
                         ctx->memory_limit / 1e6, ceil((fixed + FEWEST_SITES * MOST_BYTES_PER_SITE) / 1e6) + 1);
    *most_sites = (size_t)fmin((double)*most_sites, room);
    return true;
}

static bool check_uvs(Context *ctx, const World *world, const StageOptions *stage) {
    const Scene *scene = &world->model.scene;
    size_t without = 0;
    for (size_t i = 0; stage->mask && stage->mask_space == MASK_IN_UVS && i < scene->instances.count; i++)
        without += !scene_mesh_of(scene, i)->uvs[0];
    if (without && without == scene->instances.count)
        return bad_input(ctx, "--mask-space uv: the scene has no UVs; use --mask-space plan");
    if (without)
        context_warn(ctx, "--mask-space uv: %zu objects have no UVs, and take the mask's top left pixel", without);
    return true;
}

// A map of areas becomes a picture on the first terrain's grid, and any other picture lies over the whole scene.
static bool read_mask(Context *ctx, const World *world, const StageOptions *stage, Inputs *inputs) {
    inputs->mask_bounds = scene_bounds(&world->model.scene);
    inputs->mask_is_map = area_can_read(text_extension(stage->mask));
    if (!inputs->mask_is_map)
        return picture_read(ctx, stage->mask, &inputs->mask);
    if (!world->fields.count)
        return bad_input(ctx, "--mask %s: a map of areas needs a terrain among the inputs; for models, give a PNG",
                         stage->mask);
    if (stage->mask_space == MASK_IN_UVS)
        return bad_input(ctx, "--mask-space uv: %s has its own place on the map; leave the option out", stage->mask);
    return true;
}

static bool read_inputs(Context *ctx, World *world, const StageOptions *stage, const SnowOptions *options,
                        Inputs *inputs) {
    size_t count = world->model.scene.instances.count;
    if ((stage->mask && !read_mask(ctx, world, stage, inputs)) ||
        (options->supply && !picture_read(ctx, options->supply, &inputs->supply)))
        return false;
    if (options->detail.count && (!(inputs->favoured = NEW(ctx, bool, count)) ||
                                  !world_select(ctx, world, "detail", &options->detail, inputs->favoured)))
        return false;
    bool *clear = NEW(ctx, bool, count), *selected = inputs->selected = NEW(ctx, bool, count);
    bool ok = clear && selected && world_select(ctx, world, "only", &stage->only, selected) &&
              world_select(ctx, world, "keep-clear", &stage->keep_clear, clear);
    for (size_t i = 0; ok && i < count; i++)
        selected[i] = (selected[i] || stage->only.count == 0) && !clear[i];
    free(clear);
    return ok;
}

static void inputs_free(Inputs *inputs) {
    image_free(&inputs->mask);
    image_free(&inputs->supply);
    free(inputs->favoured);
    free(inputs->selected);
}

// The sites' first snowfall settles what bears them. Terrains bear none: their snow is in the fields.
static bool choose_bearers(Context *ctx, World *world, const Inputs *inputs, bool *any) {
    size_t count = world->model.scene.instances.count;
    Coat *coat = &world->coat;
    if (!coat->bears) {
        if (!(coat->sites.bears = coat->bears = NEW(ctx, bool, count)))
            return false;
        memcpy(coat->bears, inputs->selected, count * sizeof(bool));
        for (size_t f = 0; f < world->fields.count; f++)
            coat->bears[world->fields.items[f].terrain->instance] = false;
    }
    *any = world->fields.count == 0;
    for (size_t i = 0; i < count; i++)
        *any |= coat->bears[i];
    return true;
}

Matter snow_fresh(const World *world, const SnowOptions *options) {
    if (options->is_sand)
        return (Matter){.mineral = options->density, .volume = 1};
    return (Matter){options->density, options->density * ice_enthalpy(world->weather.temperature), .volume = 1};
}

static bool note_landings(Context *ctx, Coat *coat, const SnowOptions *options, const double *before,
                          const FallenSnow *result) {
    const Sites *sites = &coat->sites;
    if (!snowpack_expect(ctx, &coat->pack, sites->list.count, (float)options->depth))
        return false;
    for (size_t i = 0; i < sites->list.count; i++) {
        double added = fmax(result->volume[i] - (before ? before[i] : 0), 0) / sites->list.items[i].area;
        coat->pack.landings[i] = (Landing){(float)(added / options->depth), result->room[i], result->cover[i]};
    }
    return true;
}

// Leaves the coat ready for snow.
static bool store_nothing(Context *ctx, Coat *coat, const SnowOptions *options, FallenSnow *result) {
    free(coat->slope);
    coat->slope = result->slope;
    result->slope = NULL;
    if (coat->loose)
        return true;
    coat->grain = (float)options->grain;
    return (coat->cover = NEW(ctx, float, coat->sites.list.count)) &&
           (coat->loose = NEW(ctx, Matter, coat->sites.list.count));
}

// Hands the solver's volumes to the coat. Old and new snow mix, since sliding has moved both.
static bool store(Context *ctx, World *world, const SnowOptions *options, FallenSnow *result) {
    Coat *coat = &world->coat;
    Matter fresh = snow_fresh(world, options);
    Matter fallen = matter_scaled(fresh, result->fallen), all = matter_sum(coat_total(coat), fallen);
    Matter mixed = all.volume > 0 ? matter_scaled(all, 1 / all.volume) : fresh;
    if (!coat->loose && !(coat->loose = NEW(ctx, Matter, coat->sites.list.count)))
        return false;
    for (size_t i = 0; i < coat->sites.list.count; i++)
        coat->loose[i] = matter_scaled(mixed, result->volume[i]);
    world->ledger.in = matter_sum(world->ledger.in, fallen);
    world->ledger.out = matter_sum(world->ledger.out, matter_scaled(mixed, result->lost));
    free(coat->cover);
    free(coat->slope);
    coat->cover = result->cover;
    coat->slope = result->slope;
    result->cover = NULL;
    result->slope = NULL;
    snowpack_freshen(&coat->pack);
    coat->typical_depth += (float)options->depth;
    coat->grain = (float)options->grain;
    return true;
}

static void report(Context *ctx, const World *world, const Snowfall *snowfall, const FallenSnow *result,
                   Outcome *outcome) {
    const Coat *coat = &world->coat;
    outcome_add(outcome, "sites", (double)coat->sites.list.count);
    outcome_add(outcome, "spacing_m", ldexp(snowfall->spacing, result->shortfall));
    outcome_add(outcome, "site_splits", (double)snowfall->launch.splits);
    outcome_add(outcome, "site_merges", (double)snowfall->launch.merges);
    outcome_add(outcome, "flakes", (double)snowfall->launch.flakes);
    outcome_add(outcome, "flake_legs", (double)snowfall->launch.legs);
    if (snowfall->hurried || context_past_deadline(ctx))
        context_warn(ctx, "the time limit cut refinement short; raise --time-limit for finer snow");
    else if (!result->stable)
        context_warn(ctx,
                     "some snow was still sliding when the work allowed for it ran out; raise --repose or --spacing");
}

double snowfall_greatest_depth(const World *world) {
    float deepest = 0;
    for (size_t i = 0; i < world->coat.sites.list.count; i++)
        deepest = maxf(coat_depth(&world->coat, i), deepest);
    for (size_t f = 0; f < world->fields.count; f++)
        for (size_t i = 0; i < grid_cells(&world->fields.items[f].terrain->grid); i++)
            deepest = maxf(field_depth(&world->fields.items[f], i), deepest);
    return deepest;
}

static bool plan_snowfall(Context *ctx, World *world, const StageOptions *stage, const SnowOptions *options,
                          const Inputs *inputs, bool spacing_given, Snowfall *snowfall) {
    enum { MOST_SITES_WHEN_ASKED = 4000000 };
    *snowfall = (Snowfall){.scene = &world->model.scene,
                           .method = options->method,
                           .law = snow_plan_law(&world->weather, options),
                           .spacing = (float)stage->spacing,
                           .bridge = (float)(options->bridge * options->depth),
                           .dusting = (float)options->dusting,
                           .passes = (int)options->passes,
                           .spacing_is_required = spacing_given};
    Launch *launch = &snowfall->launch;
    snowfall->law.lying = world->coat.typical_depth;
    launch->most_sites = spacing_given ? MOST_SITES_WHEN_ASKED : qualities[stage->quality].most_sites;
    if (!fit_memory(ctx, world, &launch->most_sites) || !world_index(ctx, world))
        return false;
    if (stage->later_steps > 0)
        snowfall->even_sites =
            (size_t)fmin(MELTING_SHARE * (double)launch->most_sites,
                         fmax(MELTING_WORK * qualities[stage->quality].per_depth / (double)stage->later_steps, 1));
    if (options->will_drift) {
        snowfall->even_sites =
            (size_t)fmin((double)launch->most_sites, DRIFTING_SHARE * (double)qualities[stage->quality].most_sites);
        snowfall->extra_sites = snowfall->even_sites / 2;
        snowfall->wake = world_wind(world);
    }
    launch->flight = snow_plan_flight(world, &world->weather, options);
    launch->flight.supply.image = inputs->supply.rgba ? &inputs->supply : NULL;
    launch->mask = (Mask){{inputs->mask.rgba ? &inputs->mask : NULL, inputs->mask_bounds},
                          stage->mask_space == MASK_IN_UVS ? snowfall->scene : NULL};
    launch->focus = plan_focus(world, stage, inputs);
    launch->patch = (float)fmax(4 * stage->spacing, fmin(0.3 * options->depth, 8 * stage->spacing));
    launch->flakes_per_patch = qualities[stage->quality].flakes_per_patch;
    launch->seed = ctx->seed;
    return true;
}

typedef struct Laying {
    const World *world;
    const StageOptions *stage;
} Laying;

static bool note_sites(Context *ctx, const void *user) {
    const Laying *laying = user;
    coat_expect_memory(ctx, &laying->world->coat, &laying->world->model.scene);
    return stage_set_up(ctx, laying->stage);
}

static bool fall(Context *ctx, World *world, StageOptions *stage, const SnowOptions *options, const Inputs *inputs,
                 bool spacing_given, Outcome *outcome) {
    Coat *coat = &world->coat;
    Snowfall snowfall;
    if (!plan_snowfall(ctx, world, stage, options, inputs, spacing_given, &snowfall))
        return false;
    snowfall.are_laid_out = note_sites, snowfall.user = &(Laying){world, stage};
    if (coat->sites.list.count && !stage_set_up(ctx, stage))
        return false;
    double *before = coat->loose && !options->rehearsal ? NEW(ctx, double, coat->sites.list.count) : NULL;
    for (size_t i = 0; before && i < coat->sites.list.count; i++)
        before[i] = coat->loose[i].volume;
    FallenSnow result = {0};
    bool ok = context_running(ctx) && fallen_snow(ctx, &snowfall, &coat->sites, before, &result) &&
              note_landings(ctx, coat, options, before, &result) &&
              (options->rehearsal ? store_nothing(ctx, coat, options, &result) : store(ctx, world, options, &result));
    if (ok)
        report(ctx, world, &snowfall, &result, outcome);
    free(before);
    fallen_snow_free(&result);
    return ok;
}

static bool fall_everywhere(Context *ctx, World *world, StageOptions *stage, const SnowOptions *options, Inputs *inputs,
                            bool spacing_given, Outcome *outcome) {
    bool on_sites;
    if (!choose_bearers(ctx, world, inputs, &on_sites) || !snow_check_fields(ctx, world) ||
        (!on_sites && !stage_set_up(ctx, stage)) || !snow_on_fields(ctx, world, stage, options, inputs) ||
        (on_sites && !fall(ctx, world, stage, options, inputs, spacing_given, outcome)))
        return false;
    if (!on_sites) {
        outcome->method = "grid";
        snow_warn_of_site_options(ctx, world);
        stage->spacing = sqrt(world->fields.items[0].area);
    }
    return true;
}

bool snowfall_lay(Context *ctx, World *world, StageOptions *stage, SnowOptions *options, Outcome *outcome) {
    bool spacing_given = !isnan(stage->spacing);
    if (options->is_sand ? world_snow(world).water > 0 : world_has_drifted_sand(world))
        return bad_input(
            ctx, "snow and drifted sand cannot lie in one state; write the first as .glb, and give that as the input");
    resolve_defaults(world, stage, options);
    outcome->method = options->method == EXPOSURE_FLAKES ? "fearing" : "map";
    float size = largest3(box_size(world->subject));
    if (size > 0 && !options->rehearsal && options->depth > 0.25 * size)
        context_warn(ctx, "%g m of snow buries a scene %.3g m across; check --units or --height, or lower --depth",
                     options->depth, size);
    Inputs inputs = {0};
    bool ok = check_uvs(ctx, world, stage) && read_inputs(ctx, world, stage, options, &inputs) &&
              (options->depth < LEAST_SNOWFALL ||
               fall_everywhere(ctx, world, stage, options, &inputs, spacing_given, outcome));
    inputs_free(&inputs);
    return ok;
}

bool snowfall_rework(Context *ctx, World *world, StageOptions *stage, SnowOptions *options, const Reworking *work,
                     const float *densities) {
    Coat *coat = &world->coat;
    SnowOptions lying = *options;
    lying.depth = maxf(coat->typical_depth, 2 * coat->sites.unit);
    resolve_defaults(world, stage, &lying);
    Inputs inputs = {0};
    Snowfall snowfall;
    FallenSnow result = {0};
    bool ok = read_inputs(ctx, world, stage, &lying, &inputs) &&
              plan_snowfall(ctx, world, stage, &lying, &inputs, false, &snowfall);
    snowfall.law.lying = 0;
    ok = ok && fallen_snow_rework(ctx, &snowfall, &coat->sites, work, &result);
    for (size_t i = 0; ok && i < coat->sites.list.count; i++) {
        lying.density = densities[i];
        coat->loose[i] = matter_scaled(snow_fresh(world, &lying), result.volume[i]);
        coat->cover[i] = result.cover[i], coat->slope[i] = result.slope[i];
    }
    fallen_snow_free(&result);
    inputs_free(&inputs);
    return ok;
}

bool snowfall_lay_usual(Context *ctx, World *world, StageOptions *stage, Weather weather, double depth,
                        double density) {
    SnowOptions snow = {.rehearsal = isnan(density)};
    Outcome outcome = {0};
    if (!parameters_read(ctx, &(ParameterTable){"", snowfall_parameters, SNOWFALL_PARAMETER_COUNT}, NULL, &snow))
        return false;
    snow.depth = depth, snow.density = density;
    Weather usual = world->weather;
    const Settings *stated = world->climate.stated;
    world->weather = weather;
    world->climate.stated = NULL;
    bool ok = snowfall_lay(ctx, world, stage, &snow, &outcome);
    world->weather = usual;
    world->climate.stated = stated;
    return ok;
}

// Even ones on the ground and on what stands there, within the quality's budget.
static double usual_drift_sites(const World *world, int quality, const SnowOptions *options) {
    const Scene *scene = &world->model.scene;
    Vec3 size = box_size(scene_bounds(scene)), c[3];
    double area = size.x * size.y, spacing = 2 * choose_spacing(world, options, quality);
    for (uint32_t i = 0; i < scene->instances.count; i++)
        for (uint32_t t = 0; scene->instances.items[i].input != NO_INDEX && t < scene_mesh_of(scene, i)->triangle_count;
             t++)
            scene_triangle(scene, i, t, c), area += length3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0]))) / 4;
    return fmin(area / (spacing * spacing), (double)qualities[quality].most_sites);
}

bool snowfall_expect_drifts(Context *ctx, const World *world, const StageOptions *stage, const SnowOptions *options) {
    if (!world->coat.sites.list.count && (!world->fields.count || !box_is_empty(world_models_bounds(world))))
        context_expect(ctx, FOR_SITES, SITE_BYTES * usual_drift_sites(world, stage->quality, options));
    return snow_check_fields(ctx, world);
}
