// From the user's options and the scene to a liquid's stream and spacing, and whether the work can be done.
#include "compute/device.h"
#include "effects/water/liquid.h"
#include "effects/water/waves.h"
#include "geometry/tree.h"
#include "materials/water.h"
#include "world/mould.h"
#include "world/pouring.h"
#include "world/scatter.h"

// By default, the fastest particle travels no further than this, in spacings, unless there are fewer than usual.
static const double USUAL_TRAVEL = 1200, LONG_WORK = 120;
static const double FASTEST_STREAM = 100; // m/s
static const double BYTES_OF_OUTPUTS = 80, MOST_PARTICLES = 1e9;

static bool pours(const World *world, const LiquidOptions *o) {
    return !isnan(o->pour[0]) || !isnan(o->flow) || !isnan(o->amount) ||
           (!o->fill && isnan(o->level) && !world->waters.plan.exists);
}

static bool check_options(Context *ctx, const World *world, const LiquidOptions *o) {
    const LiquidMethod *method = liquid_method(o->method);
    const Waters *waters = &world->waters;
    bool globules = method == &liquid_globules;
    if (!isnan(o->flow) && !isnan(o->amount) && !isnan(o->pour_time))
        return bad_input(ctx, "--flow, --amount and --pour-time: any two give the third; leave one out");
    if (waters->liquid.motes.count && globules && !waters->plan.is_packed)
        return bad_input(ctx,
                         "--method globules: cannot take over the particles of another method; choose flip or sph");
    if (sand_is_planned(&world->sand))
        context_warn(ctx, "a liquid passes through sand; use waves, which wets and moves it");
    return (globules || water_refuse(ctx, world,
                                     (const char *[]){"strength", "friction", "melting-point", "liquid-temperature",
                                                      "wall-temperature", "diffusivity", NULL},
                                     "applies only to --method globules")) &&
           (!globules || water_refuse(ctx, world, (const char *[]){"tension", "cling", "liveliness", NULL},
                                      "does not apply to --method globules")) &&
           (method == &liquid_flip ||
            water_refuse(ctx, world, (const char *[]){"white-water", NULL}, "applies only to --method flip")) &&
           (pours(world, o) || water_refuse(ctx, world, (const char *[]){"pour-time", "stream-width", NULL},
                                            "nothing is poured; add --pour or --flow, or leave it out")) &&
           (pours(world, o) || o->fill ||
            water_refuse(ctx, world, (const char *[]){"velocity", NULL},
                         "nothing is poured; add --pour or --fill, or leave it out")) &&
           (!isnan(o->drain[0]) ||
            water_refuse(ctx, world, (const char *[]){"drain-width", NULL}, "there is no drain; add --drain X,Y,Z")) &&
           (o->guide || water_refuse(ctx, world, (const char *[]){"guide-width", "guide-speed", NULL},
                                     "there is no guide; add --guide FILE")) &&
           (!waters->liquid.motes.count || water_refuse(ctx, world, (const char *[]){"spacing", "level", NULL},
                                                        "the liquid that is there keeps its own; leave it out"));
}

// A part of the subject's box, or a puddle on a flat one.
static double usual_amount(const World *world) {
    Vec3 size = box_size(world_standing(world));
    return fmax(0.08 * size.x * size.y * size.z, pow(0.12 * fmax(largest3(size), 1e-3), 3));
}

// A stream that is left to itself is as fast as after a fall of twice its width, and so keeps most of that.
static bool aim_tap(Context *ctx, const World *world, double duration, const LiquidOptions *o, Tap *tap) {
    Vec3 velocity = model_vector_to_world(&world->model, o->velocity), size = box_size(world_standing(world));
    double area = PI / 4 * o->stream_width * o->stream_width, speed = length3(velocity);
    double flow = isnan(o->flow) && speed > 0 && (isnan(o->amount) || isnan(o->pour_time)) ? area * speed : o->flow;
    double seconds = !isnan(o->pour_time)            ? o->pour_time
                     : flow > 0 && !isnan(o->amount) ? o->amount / flow
                     : isnan(o->amount)              ? duration
                                                     : duration * 2 / 3;
    flow = !isnan(flow) ? flow : (isnan(o->amount) ? usual_amount(world) : o->amount) / seconds;
    double natural = pow(flow / (PI / 2 * sqrt(GRAVITY)), 0.4), own_speed = 2 * sqrt(GRAVITY * fmax(natural, 1e-4));
    if (!(speed > 0.05 * own_speed)) {
        Vec3 way = speed > 0 ? unit3(velocity) : vec3(0, 0, -1);
        speed = isnan(o->velocity[0]) ? own_speed : 0.05 * own_speed;
        speed = isnan(area) ? speed : fmax(flow / area, 0.25 * speed);
        velocity = scale3(way, (float)speed);
    }
    if (speed > FASTEST_STREAM)
        return bad_input(ctx, "--stream-width: %.3g m3/s would leave it at %.0f m/s; give a wider one, or less liquid",
                         flow, speed);
    float radius = (float)sqrt(fmax(flow / speed, isnan(area) ? 0 : area) / PI);
    float clearance = maxf(maxf(0.1f * size.z, 0.3f * minf(size.x, size.y)), 4 * radius);
    *tap = (Tap){isnan(o->pour[0]) ? at_height(world_summit(world), world->subject.high.z + clearance)
                                   : model_point_to_world(&world->model, o->pour),
                 velocity, radius, flow, seconds};
    return true;
}

// As `waves` would fill the scene.
static bool lay_level(Context *ctx, World *world, const StageOptions *stage, double level, const Scenery *scenery) {
    WavesOptions o = {.edges = world->waters.lake.columns ? -1 : EDGES_OPEN,
                      .level = level,
                      .depth = NAN,
                      .extent = NAN,
                      .pour = {NAN},
                      .flow = NAN,
                      .amount = NAN,
                      .is_gauge = true};
    StageOptions own = *stage;
    Scenery whole = {world->model.scene, world->rays, scene_bounds(&world->model.scene)};
    if (stage->bodies.path || scene_duration(&whole.scene) > 0) // the vessel itself may move
        scenery = &whole;
    own.spacing = NAN, own.quality = QUALITY_NORMAL;
    return basin_prepare(ctx, world, &own, &o, scenery) &&
           (lake_volume(&world->waters.lake) > 0 ||
            bad_input(ctx,
                      "--level: no hollow holds liquid at %g m; give a height between its floor and its rim, as "
                      "`sastrugi info` shows them, or use --fill",
                      level));
}

// Where the liquid starts, and where a stream may fall.
static Box expected_region(const World *world, const Mould *mould, double volume) {
    const Waters *waters = &world->waters;
    const Tap *tap = &waters->plan.tap;
    Box region = box_union(lake_bounds(&waters->lake), mould ? mould->bounds : box_empty());
    if (mould) { // it falls, and spreads
        region = box_padded(region, 0.3f * (float)cbrt(mould->volume));
        region.low.z = world_ground_under(world, box_centre(mould->bounds));
    }
    for (size_t i = 0; i < waters->liquid.motes.count; i++)
        region = box_with(region, waters->liquid.motes.items[i].position);
    if (!(tap->flow > 0))
        return region;
    float rising = maxf(tap->velocity.z, 0) / (float)GRAVITY, side = (float)cbrt(volume);
    Vec3 top = raised(along3(tap->position, tap->velocity, rising), -0.5f * (float)GRAVITY * square(rising));
    Vec3 foot = at_height(plan(top), world->subject.low.z);
    return box_union(box_with(box_with(region, tap->position), top),
                     (Box){sub3(foot, vec3(side, side, 0)), add3(foot, vec3(side, side, 0))});
}

static bool choose_spacing(Context *ctx, const StageOptions *stage, const LiquidMethod *method, double volume,
                           double travel, Liquid *liquid) {
    enum { SPH_DEVICE_BYTES = 780 };
    double usual = method->particles[stage->quality];
    double spacing = liquid->motes.count ? liquid->spacing
                     : !isnan(stage->spacing)
                         ? stage->spacing
                         : fmax(fmax(cbrt(volume / usual), pow(volume * travel / (usual * USUAL_TRAVEL), 0.25)), 1e-4);
    double count = volume / pow(spacing, 3),
           room = fmin(ctx->memory_limit / (method->bytes + BYTES_OF_OUTPUTS), MOST_PARTICLES);
    context_expect(ctx, FOR_PARTICLES, count * (method->bytes + BYTES_OF_OUTPUTS));
    if (count > room)
        return bad_input(ctx,
                         "--spacing: %.3g particles do not fit in %.3g GB of memory; give --spacing %.2gm or more, "
                         "less liquid, or a higher --memory-limit",
                         count, ctx->memory_limit / 1e9, 1.1 * spacing * cbrt(count / room));
    if (method == &liquid_sph && !device_admit(ctx, (DeviceNeed){"spacing", spacing, 3, SPH_DEVICE_BYTES * count, 0.5}))
        return false;
    if (volume > 0 && count < 1)
        return bad_input(ctx,
                         "--spacing: one particle of %g m is more than all %.3g m3 of the liquid; give %.2gm or less",
                         spacing, volume, cbrt(volume / 1000));
    if (count * travel / spacing > LONG_WORK * USUAL_TRAVEL * method->particles[QUALITY_NORMAL])
        context_warn(ctx, "%.3g particles for %g s may take hours; a --spacing twice as wide is about 16 times faster",
                     count, stage->timing->duration);
    liquid->spacing = (float)spacing;
    return true;
}

static bool make_plan(Context *ctx, World *world, const StageOptions *stage, LiquidOptions *o, const Mould *mould) {
    Waters *waters = &world->waters;
    WatersPlan *plan = &waters->plan;
    double duration = fmax(stage->timing->duration, 1e-3);
    plan->tap = (Tap){0};
    if (pours(world, o) && !aim_tap(ctx, world, duration, o, &plan->tap))
        return false;
    double volume =
        waters_total(waters).volume + (mould ? mould->volume : 0) + plan->tap.flow * fmin(plan->tap.seconds, duration);
    if (volume == 0)
        context_warn(ctx, "there is no liquid; give a --flow or an --amount above 0");
    if (!isnan(o->amount) && plan->tap.flow > 0 && plan->tap.seconds > 1.001 * duration)
        context_warn(ctx,
                     "--amount: takes %.3g s to pour, and the run ends sooner; give a longer --duration for all of it",
                     plan->tap.seconds);
    plan->finish = plan->exists && !user_states(world, "finish") ? plan->finish : o->finish;
    plan->is_packed = liquid_method(o->method)->packs_closely;
    water_plan_look(world, &o->look);
    plan->region = expected_region(world, mould, volume);
    Vec3 given = isnan(o->velocity[0]) ? vec3(0, 0, 0) : model_vector_to_world(&world->model, o->velocity);
    double thrown = maxf(length3(plan->tap.velocity), length3(given));
    double fall = fmax(plan->region.high.z - world->subject.low.z, cbrt(volume));
    plan->fastest = (float)fmax(sqrt(thrown * thrown + 2 * GRAVITY * fall), 0.1);
    plan->deepest = (float)fmax(mould ? box_size(mould->bounds).z : 0, cbrt(volume));
    const LiquidMethod *method = liquid_method(o->method);
    if (!choose_spacing(ctx, stage, method, volume, plan->fastest * duration, &waters->liquid))
        return false;
    Vec3 from = plan->tap.flow > 0 ? plan->tap.position : box_centre(mould ? mould->bounds : plan->region);
    const double flip_grid = 900; // bytes for each loose particle
    Spill spill = {from,
                   volume,
                   waters->liquid.spacing,
                   plan->fastest * (float)duration,
                   true,
                   method == &liquid_flip ? flip_grid : 0};
    Scatter scatter = world_expect_spill(ctx, world, &spill);
    scatter.loose *= method == &liquid_flip ? 0.5 : 1; // its drops hold several particles
    context_expect(ctx, FOR_SURFACING, stage->is_shown ? scatter_surfacing_bytes(scatter, true) : 0);
    return true;
}

static bool lay_wet_map(Context *ctx, World *world) {
    enum { MOST_ACROSS = 700 };
    Waters *waters = &world->waters;
    Box area = box_is_empty(waters->plan.region) ? world->subject : waters->plan.region;
    area = box_padded(area, largest3(box_size(area)));
    Vec3 size = box_size(area);
    float cell = maxf(1.5f * waters->liquid.spacing, largest3(size) / MOST_ACROSS);
    return wet_map_create(ctx, plan(area.low), cell, (int)(size.x / cell) + 1, (int)(size.y / cell) + 1, &waters->wet);
}

// Particles have one volume, so what a lake held is rounded; the ledger has the difference.
static bool add_liquid(Context *ctx, World *world, const LiquidOptions *o, const Mould *mould) {
    Waters *waters = &world->waters;
    LiquidSetup setup = {liquid_method(o->method), .temperature = (float)o->temperature};
    double before = waters_total(waters).volume;
    if (!liquid_take_waters(ctx, world, &setup))
        return false;
    if (fabs(waters_total(waters).volume - before) > 0.04 * before)
        context_warn(ctx, "%.3g m3 of standing water makes %.3g m3 of particles; a smaller --spacing comes closer",
                     before, waters_total(waters).volume);
    size_t first = waters->liquid.motes.count;
    Vec3 velocity = isnan(o->velocity[0]) ? vec3(0, 0, 0) : model_vector_to_world(&world->model, o->velocity);
    return !mould || (liquid_fill_mould(ctx, world, &setup, mould, velocity) &&
                      (waters->liquid.motes.count > first ||
                       bad_input(ctx,
                                 "--fill %s: has no room for a particle of %.3g mm; give a smaller --spacing, or "
                                 "check its units",
                                 o->fill, 1e3 * waters->liquid.spacing)));
}

bool liquid_begin(Context *ctx, World *world, const StageOptions *stage, LiquidOptions *o, const Scenery *scenery) {
    Waters *waters = &world->waters;
    Model shape = {0};
    Mould mould = {0};
    Ledger books = world->ledger;
    double before = waters_total(waters).volume;
    bool has_map = waters->wet.bands;
    if (waters->lake.columns && waters->lake.edges != EDGES_OPEN)
        return bad_input(ctx, "liquid: the water that is there is held by its --edges, which a liquid would pass "
                              "through; go on with waves");
    bool ok = check_options(ctx, world, o) && world_index(ctx, world) &&
              (isnan(o->level) || lay_level(ctx, world, stage, o->level, scenery)) &&
              (!o->fill || world_read_mould(ctx, world, o->fill, &shape, &mould)) &&
              make_plan(ctx, world, stage, o, o->fill ? &mould : NULL) &&
              add_liquid(ctx, world, o, o->fill ? &mould : NULL) && (has_map || lay_wet_map(ctx, world));
    double added = waters_total(waters).volume - before;
    world->ledger = books;
    water_enter(world, fmax(added, 0), fmax(-added, 0));
    mould_close(&mould);
    model_free(&shape);
    return ok;
}
