// The `droplets` effect in time: where it rains, at what scale, and the books.
#include "effects/droplets/options.h"
#include "geometry/animation.h"
#include "solvers/droplets/laws.h"
#include "world/icework/icework.h"

static const float TRUE_SIZE_AREA = 1.2f;                    // m2 that get drops of their true size by default
static const float SMALLEST[] = {6e-4f, 4e-4f, 3e-4f};       // raindrop, m, by quality
static const double USUAL_RATE = 15e-3 / 3600;               // m/s, of the rain before a run that has none
static const double PRIOR_TIME = 200, PRIOR_STEP = 1;        // s at true size: the longest lead-in, and its steps
static const double DROPS_PER_AREA = 1.3e5, MOST_RAIN = 0.5; // on a m2 at true size; and m3 in all
static const double BYTES_PER_DROP = 330;
#define WHERE_HINT "rain on less with --only or --extent, or raise --drop-scale"

// The top of a box, and the sides that slanting rain meets.
static float exposed_area(Box box) {
    Vec3 size = box_size(box);
    return size.x * size.y + 0.7f * size.z * (size.x + size.y);
}

static bool choose_objects(Context *ctx, World *world, const DropletsOptions *o, Box *bounds) {
    const Scene *scene = &world->model.scene;
    Droplets *store = &world->droplets;
    if (!ARRAY_RESERVE(ctx, &store->holds, scene->instances.count))
        return false;
    store->holds.count = scene->instances.count;
    for (size_t i = 0; i < store->holds.count; i++) // added ground gets none unless it is named
        store->holds.items[i] =
            !o->only.count && (scene->instances.items[i].input != NO_INDEX || world_is_cast(world, i));
    if (!world_select(ctx, world, "only", &o->only, store->holds.items))
        return false;
    *bounds = box_empty();
    for (size_t i = 0; i < store->holds.count; i++)
        if (store->holds.items[i])
            *bounds = box_union(*bounds, scene_instance_bounds(scene, i));
    return !box_is_empty(*bounds) || bad_input(ctx, "--only: these objects have no triangles; name others");
}

static bool choose_region(Context *ctx, World *world, const DropletsOptions *o) {
    Box box;
    if (!choose_objects(ctx, world, o, &box))
        return false;
    if (!isnan(o->extent)) {
        Vec3 centre = isnan(o->centre[0]) ? box_centre(box) : model_point_to_world(&world->model, o->centre);
        Vec3 half = scale3(vec3(1, 1, 1), (float)o->extent / 2);
        Box cube = {sub3(centre, half), add3(centre, half)};
        if (!boxes_meet(box, cube))
            return bad_input(ctx, "--centre: there is nothing to rain on within --extent of it; give metres in the "
                                  "input's frame, as `sastrugi info` shows it");
        box = (Box){max3(box.low, cube.low), min3(box.high, cube.high)};
    }
    Vec3 margin =
        scale3(vec3(1, 1, 1), 0.01f * largest3(box_size(box)) + 10 * (rays_margin(box.low) + rays_margin(box.high)));
    world->droplets.region = (Box){sub3(box.low, margin), add3(box.high, margin)};
    return true;
}

static bool choose_scale(Context *ctx, Droplets *store, DropletsOptions *o, bool fresh) {
    float area = exposed_area(store->region);
    if (!fresh && !isnan(o->scale) && (float)o->scale != store->law.scale)
        return bad_input(ctx, "--drop-scale: the drops that are there have a scale of %g; leave it out",
                         store->law.scale);
    if (fresh && isnan(o->scale) && (o->scale = ceilf(10 * sqrtf(maxf(area / TRUE_SIZE_AREA, 1))) / 10) > 1)
        context_note(ctx,
                     "drops are %.3g times their true size, to be seen on a scene so large; for true ones choose a "
                     "part with --centre and --extent, or give --drop-scale 1",
                     o->scale);
    store->law.scale = fresh ? (float)o->scale : store->law.scale;
    double needed = BYTES_PER_DROP * DROPS_PER_AREA * area / square(store->law.scale);
    context_expect(ctx, FOR_PARTICLES, needed);
    return needed <= ctx->memory_limit ||
           bad_input(ctx,
                     "--drop-scale: so many drops need about %.0f MB, which is over --memory-limit; " WHERE_HINT
                     " to %.0f",
                     needed / 1e6, ceil(store->law.scale * sqrt(needed / ctx->memory_limit)));
}

// Drops that are there keep their surface and place, but for what the user gives anew.
static bool plan_drops(Context *ctx, World *world, DropletsOptions *o) {
    Droplets *store = &world->droplets;
    DropletLaw *law = &store->law;
    bool fresh = !droplets_exist(store);
    const struct {
        const char *name;
        double *option, unit;
        float *kept;
    } traits[] = {{"contact-angle", &o->contact_angle, DEGREE, &law->contact_angle},
                  {"hysteresis", &o->hysteresis, DEGREE, &law->hysteresis},
                  {"affinity", &o->affinity, 1, &law->affinity},
                  {"affinity-size", &o->affinity_size, 1, &law->affinity_size},
                  {"trail", &o->trail, 1, &law->trail},
                  {"trail-life", &o->trail_life, 1, &law->trail_life},
                  {"wet-time", &o->wet_time, 1, &law->wet_time},
                  {"splash", &o->splash, 1, &law->splash}};
    for (size_t t = 0; t < COUNT_OF(traits); t++)
        if (fresh || climate_states(&world->climate, traits[t].name))
            *traits[t].kept = (float)(*traits[t].option * traits[t].unit);
        else
            *traits[t].option = *traits[t].kept / traits[t].unit;
    return ((!fresh && !o->only.count && isnan(o->extent)) || choose_region(ctx, world, o)) &&
           choose_scale(ctx, store, o, fresh);
}

static bool pass_time(Context *ctx, World *world, const Shower *shower, double seconds) {
    DropletAccount account = {0};
    bool ok =
        world_index(ctx, world) && droplets_advance(ctx, &world->droplets, world->rays, shower, seconds, &account);
    ledger_add(&world->ledger,
               &(Ledger){water_matter(account.in / WATER_DENSITY), water_matter(account.out / WATER_DENSITY)});
    return ok;
}

// Light rain would take long to wet anything, so it falls faster, with its own sizes of drop.
static bool rain_before(Context *ctx, World *world, Shower shower, double depth) {
    double pace = droplet_pace(&world->droplets.law), seconds = fmin(depth / shower.typical, PRIOR_TIME * pace);
    size_t steps = (size_t)ceil(seconds / (PRIOR_STEP * pace));
    for (size_t step = 0; step < steps; step++) {
        shower.rate = depth / seconds;
        if ((step % 20 == 0 && !context_progress(ctx, "raining", (double)step / (double)steps)) ||
            !pass_time(ctx, world, &shower, seconds / (double)steps))
            return false;
    }
    return true;
}

static bool check_options(Context *ctx, const World *world, const StageOptions *stage, const DropletsOptions *o) {
    if (!isnan(stage->spacing))
        return bad_input(ctx, "--spacing: droplets has no grid; use --drop-scale for fewer and larger drops");
    if (!isnan(o->centre[0]) && isnan(o->extent))
        return bad_input(ctx, "--centre: has no effect without --extent; add --extent 50cm");
    if (scene_duration(&world->model.scene) > 0)
        context_warn(ctx,
                     "droplets acts on the first pose of the animation, and does not follow it; choose another with "
                     "`sastrugi convert --time`");
    return true;
}

static bool open_droplets(Context *ctx, World *world, StageOptions *stage, void *values, void **opened) {
    DropletsOptions *o = values;
    Droplets *store = &world->droplets;
    Shower *shower = *opened = NEW(ctx, Shower, 1);
    bool fresh = !droplets_exist(store);
    if (!shower || !check_options(ctx, world, stage, o) || (!stage->resumed && !plan_drops(ctx, world, o)))
        return false;
    Vec2 wind = scale2(weather_downwind(&(Weather){.wind_from = o->wind_from}), (float)o->wind);
    double rate = o->rain / WATER_DENSITY, scale = o->scale = store->law.scale;
    *shower = (Shower){rate, rate > 0 ? rate : USUAL_RATE, at_height(wind, 0), SMALLEST[stage->quality], ctx->seed};
    if (stage->resumed)
        return true;
    if (isnan(o->prior_rain)) // a drizzle has not got as far as rain has
        o->prior_rain = fresh ? 4e-4 * scale * fmin(sqrt(shower->typical / USUAL_RATE), 1) : 0;
    double depth = o->prior_rain + rate * stage->timing->duration;
    if (depth * exposed_area(store->region) / (scale * scale * scale) > MOST_RAIN)
        return bad_input(ctx,
                         "--prior-rain and --duration: %.3g m of rain is too much to follow drop by drop; lower them, "
                         "or " WHERE_HINT,
                         depth);
    return rain_before(ctx, world, *shower, o->prior_rain);
}

static bool advance(Context *ctx, World *world, void *shower, const Step *step) {
    size_t parts = (size_t)ceil(step->seconds / (PRIOR_STEP * droplet_pace(&world->droplets.law)));
    for (size_t part = 0; part < parts; part++)
        if (!pass_time(ctx, world, shower, step->seconds / (double)parts))
            return false;
    return true;
}

static void report(Context *ctx, const World *world, const void *shower, Outcome *outcome) {
    const Droplets *store = &world->droplets;
    double counts[3] = {0}, heaviest = 0, trails = 0;
    (void)shower;
    for (size_t i = 0; i < store->list.count; i++) {
        const Droplet *drop = &store->list.items[i];
        counts[drop->motion]++;
        heaviest = fmax(heaviest, drop->motion == DROPLET_RESTS ? drop->mass : 0);
    }
    for (size_t i = 0; i < store->knots.count; i++)
        trails += store->knots.items[i].mass > 0 ? store->knots.items[i].length : 0;
    outcome->method = "kaneda";
    outcome_add(outcome, "drops", (double)store->list.count);
    outcome_add(outcome, "drops_running", counts[DROPLET_RUNS]);
    outcome_add(outcome, "drops_flying", counts[DROPLET_FLIES]);
    outcome_add(outcome, "heaviest_at_rest_kg", heaviest);
    outcome_add(outcome, "trails_m", trails);
    outcome_add(outcome, "water_m3", droplets_mass(store) / WATER_DENSITY);
    if (!store->list.count)
        context_warn(
            ctx, "no drop lies on the scene; raise --rain or --prior-rain, or turn --wind-from toward its open side");
}

const Process droplets_process = {4, INFINITY, NULL, open_droplets, advance, report, free, .is_brief = true};
