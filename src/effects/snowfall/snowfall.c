// The `snowfall` effect in time: what falls, the boxes that it fills, and the books.
#include "world/snowfall/snowfall.h"
#include "effects/snowfall/parts.h"
#include "solvers/flurry/column.h"

static const double COUNTS[] = {2e5, 1e6, 4e6}, BYTES_PER_PARTICLE = 110; // the first by quality
static const double LONGEST_STEP = 1 / 24.0;
static const float TIER_SIDES[] = {24, 6}; // m, of the boxes before a camera

typedef struct State {
    Faller *faller;
    int slices; // of a frame
    FlurryAccount account;
} State;

static bool choose_rates(Context *ctx, const World *world, SnowfallOptions *o, double rates[HYDROMETEORS]) {
    if (isnan(o->cloud)) {
        o->kind = o->kind >= 0            ? o->kind
                  : o->temperature <= 0.5 ? KIND_SNOW
                  : o->temperature <= 2.5 ? KIND_SLEET
                                          : KIND_RAIN;
        rates[o->kind == KIND_SLEET ? FALLS_SNOW : o->kind] = o->rate * (o->kind == KIND_SLEET ? 0.5 : 1);
        rates[FALLS_RAIN] += o->kind == KIND_SLEET ? o->rate / 2 : 0;
        return !climate_states(&world->climate, "updraught") ||
               bad_input(ctx, "--updraught: needs a --cloud; add that, or leave it out");
    }
    if (o->kind >= 0 || climate_states(&world->climate, "rate"))
        return bad_input(ctx, "--cloud: decides the kind and the rate; leave out --kind, --rate and --preset");
    column_precipitate((CloudColumn){o->temperature, o->cloud, o->updraught}, rates);
    o->rate = rates[FALLS_SNOW] + rates[FALLS_GRAUPEL] + rates[FALLS_RAIN];
    o->kind = rates[FALLS_RAIN] > 0.9 * o->rate          ? KIND_RAIN
              : rates[FALLS_RAIN] > 0.1 * o->rate        ? KIND_SLEET
              : rates[FALLS_GRAUPEL] > rates[FALLS_SNOW] ? KIND_GRAUPEL
                                                         : KIND_SNOW;
    context_note(ctx, "the cloud gives %.2g mm/h of snow, %.2g of graupel and %.2g of rain", HOUR * rates[FALLS_SNOW],
                 HOUR * rates[FALLS_GRAUPEL], HOUR * rates[FALLS_RAIN]);
    if (!(o->rate > 0))
        context_warn(ctx, "--cloud: nothing falls from so thin or warm a cloud; make it deeper, or raise --updraught");
    return true;
}

// The user's, or a built-in scene's own.
static bool find_camera(const World *world, const StageOptions *stage, Vec3 *eye, Vec3 *forward) {
    const Scene *scene = &world->model.scene;
    if (!isnan(stage->viewpoint[0])) {
        *eye = model_point_to_world(&world->model, stage->viewpoint);
        *forward = unit3(sub3(
            isnan(stage->aim[0]) ? box_centre(world->subject) : model_point_to_world(&world->model, stage->aim), *eye));
    } else if (scene->viewpoints.count) {
        *eye = scene->viewpoints.items[0].position, *forward = scene->viewpoints.items[0].forward;
    }
    return !isnan(stage->viewpoint[0]) || scene->viewpoints.count;
}

// The widest holds the scene and the camera; without one, wherever a camera that frames the subject may stand.
static void lay_tiers(const World *world, const StageOptions *stage, Flurry *flurry) {
    Box scene = scene_bounds(&world->model.scene), wide = scene;
    Vec3 eye = {0}, forward = {0}, size = box_size(world->subject);
    bool has_camera = find_camera(world, stage, &eye, &forward);
    float reach = maxf(maxf(size.z, 0.4f * maxf(size.x, size.y)), 0.1f);
    wide = box_union(wide, has_camera ? box_with(box_padded(scene, 0.2f * reach), eye)
                                      : box_padded(world->subject, 1.6f * reach));
    wide.low.z = minf(scene.low.z, has_camera ? eye.z : INFINITY) - 0.1f * reach;
    wide.high.z = maxf(scene.high.z, has_camera ? eye.z : -INFINITY) + 0.4f * reach;
    flurry->tiers[flurry->tier_count++].box = wide;
    for (size_t k = 0; has_camera && k < COUNT_OF(TIER_SIDES); k++) {
        Vec3 centre = along3(eye, forward, 0.45f * TIER_SIDES[k]), half = scale3(vec3(1, 1, 0.6f), TIER_SIDES[k] / 2);
        if (TIER_SIDES[k] < 0.7f * largest3(box_size(wide)))
            flurry->tiers[flurry->tier_count++].box = (Box){sub3(centre, half), add3(centre, half)};
    }
}

static bool lay_cover(Context *ctx, World *world, const StageOptions *stage, const SnowfallOptions *o,
                      const Flurry *flurry) {
    Matter unit = flurry_matter(flurry, (Masses){{1, 0}});
    double coming =
        (flurry->rates[FALLS_SNOW] + flurry->rates[FALLS_GRAUPEL]) * stage->timing->duration * o->lapse * unit.volume;
    StageOptions falling = {stage->quality, NAN,
                            .viewpoint = {stage->viewpoint[0], stage->viewpoint[1], stage->viewpoint[2]}};
    Weather weather = world->weather;
    weather.temperature = fmin(o->temperature, 0), weather.wind = o->wind, weather.wind_from = o->wind_from;
    if (coming > 10)
        return bad_input(ctx, "--time-lapse: would lay %.3g m of snow; lower it, or --rate or --duration", coming);
    if (o->depth > 0 && !snowfall_lay_usual(ctx, world, &falling, weather, o->depth, 1 / unit.volume))
        return false;
    return coming == 0 || (o->depth > coming) ||
           snowfall_lay_usual(ctx, world, &falling, weather, fmax(coming, 0.01), NAN);
}

static bool begin(Context *ctx, World *world, const StageOptions *stage, SnowfallOptions *o, Vec2 wind, int slices) {
    Flurry *flurry = &world->flurry;
    world->ledger.out = matter_sum(world->ledger.out, flurry_total(flurry));
    flurry_free(flurry);
    *flurry = (Flurry){.temperature = (float)o->temperature,
                       .size = (float)o->size,
                       .fluttering = (float)o->flutter,
                       .wind = wind,
                       .lapse = o->lapse,
                       .period = o->repeats ? slices * (int64_t)stage->span.steps : 0,
                       .seconds = (float)fmax(stage->span.step / slices, 1e-6),
                       .seed = ctx->seed};
    o->count = isnan(o->count) ? COUNTS[stage->quality] : o->count;
    if (o->count * BYTES_PER_PARTICLE > ctx->memory_limit)
        return bad_input(ctx, "--count: does not fit --memory-limit; give %.0f or fewer",
                         ctx->memory_limit / BYTES_PER_PARTICLE);
    if (!choose_rates(ctx, world, o, flurry->rates) || !lay_cover(ctx, world, stage, o, flurry))
        return false;
    lay_tiers(world, stage, flurry);
    bool ok = flurry_plan(ctx, flurry, o->count);
    context_expect(ctx, FOR_PARTICLES, (double)flurry->swirls.count * FLURRY_LANES * BYTES_PER_PARTICLE);
    return ok;
}

static bool open_snowfall(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    SnowfallOptions *o = values;
    State *state = *opened = NEW(ctx, State, 1);
    if (!state)
        return false;
    if (!isnan(stage->spacing))
        return bad_input(ctx, "--spacing: falling snow has no grid; use --count");
    const WindField *field =
        isnan(o->wind) && world->wind.cells && !climate_states(&world->climate, "wind-from") ? &world->wind : NULL;
    o->wind = field ? field->speed : isnan(o->wind) ? 1.5 : o->wind;
    Vec2 wind =
        scale2(field ? field->grid.downwind : weather_downwind(&(Weather){.wind_from = o->wind_from}), (float)o->wind);
    state->slices = (int)fmax(ceil(stage->span.step / LONGEST_STEP - 1e-6), 1);
    if ((!stage->resumed && !begin(ctx, world, stage, o, wind, state->slices)) || !world_index(ctx, world) ||
        !(state->faller = faller_open(ctx, &world->flurry, &world->model.scene, world->rays, field, (float)o->gusts)))
        return false;
    if (stage->resumed)
        return true;
    bool ok = faller_begin(ctx, state->faller);
    world->ledger.in = matter_sum(world->ledger.in, flurry_total(&world->flurry));
    return ok;
}

// Rain that lands leaves the world.
static bool advance(Context *ctx, World *world, void *opened, const Step *step) {
    State *state = opened;
    const Flurry *flurry = &world->flurry;
    FlurryAccount now = {{{0}}};
    (void)step;
    for (int k = 0; k < state->slices; k++)
        faller_step(ctx, state->faller, &now);
    bool lies = now.landed.of[0] > 0 && cover_receive(ctx, world, flurry_matter(flurry, (Masses){{now.landed.of[0]}}));
    Masses gone = {{now.left.of[0] + (lies ? 0 : now.landed.of[0]), now.left.of[1] + now.landed.of[1]}};
    world->ledger.in = matter_sum(world->ledger.in, flurry_matter(flurry, now.entered));
    world->ledger.out = matter_sum(world->ledger.out, flurry_matter(flurry, gone));
    state->account.landed.of[0] += now.landed.of[0], state->account.landed.of[1] += now.landed.of[1];
    return true;
}

static void report(Context *ctx, const World *world, const void *opened, Outcome *outcome) {
    const State *state = opened;
    const Flurry *flurry = &world->flurry;
    (void)ctx;
    outcome->method = "particles";
    outcome_add(outcome, "particles", (double)flurry->swirls.count * FLURRY_LANES);
    outcome_add(outcome, "snow_mm_h", HOUR * flurry->rates[FALLS_SNOW]);
    outcome_add(outcome, "graupel_mm_h", HOUR * flurry->rates[FALLS_GRAUPEL]);
    outcome_add(outcome, "rain_mm_h", HOUR * flurry->rates[FALLS_RAIN]);
    outcome_add(outcome, "landed_kg", state->account.landed.of[0] + state->account.landed.of[1]);
    outcome_add(outcome, "visibility_m", fmin(3.912 / flurry->extinction, 1e6));
}

static void close_snowfall(void *opened) {
    faller_close(((State *)opened)->faller);
    free(opened);
}

const Process snowfall_process = {2, INFINITY, NULL, open_snowfall, advance, report, close_snowfall, .is_brief = true};
