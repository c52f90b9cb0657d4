// From the user's options and the scene to the sand's traits and its stream, and whether the work can be done.
#include "compute/cluster.h"
#include "compute/device.h"
#include "effects/sand/options.h"
#include "materials/water.h"
#include "solvers/granular/continuum.h"
#include "world/pouring.h"
#include "world/scatter.h"

static const double USUAL_GRAINS[] = {15000, 60000, 240000}; // by quality
static const double FINEST_DRAWN = 3e-4, DRAWN_SHARE = 0.14; // m; and of a simulated grain
static const double FASTEST_STREAM = 100;                    // m/s
static const double LONG_WORK = 3e10;                        // grains times diameters travelled at the top speed
static const double MOST_GRAINS = 2e9, BYTES_OF_OUTPUTS = 100, BYTES_OF_FILLING = 210; // for each grain

static bool states(const World *world, const char *name) {
    return climate_states(&world->climate, name);
}

static double cone_height(double volume, double repose) {
    return cbrt(3 / PI * volume * tan(repose) * tan(repose));
}

static double cone_volume(double height, double repose) {
    return PI / 3 * height * height * height / (tan(repose) * tan(repose));
}

// A tenth of the subject's box, or a heap on a part of a flat one; but no more than fits under a given nozzle.
static double usual_amount(const World *world, const Nozzle *nozzle, double repose) {
    Vec3 size = box_size(world->subject);
    double radius = fmax(0.15 * minf(size.x, size.y), 0.05 * largest3(size));
    double amount = fmax(0.1 * size.x * size.y * size.z, cone_volume(radius * tan(repose), repose));
    if (isnan(nozzle->position.x))
        return amount;
    return fmin(amount, cone_volume(fmax(0.4 * (nozzle->position.z - world->subject.low.z), 0.01), repose));
}

// A tall, slender subject gets a shower, which reaches its ledges.
static void place_nozzle(const World *world, double amount, double repose, Nozzle *nozzle) {
    Vec3 size = box_size(world->subject);
    float heap = (float)cone_height(amount, repose), clearance = maxf(0.1f * size.z, minf(heap, maxf(size.x, size.y)));
    Vec3 over = at_height(world_summit(world), world->subject.high.z + clearance);
    float ground = world_ground_under(world, raised(over, rays_margin(over)));
    bool tall = world_is_tall(world);
    nozzle->position = at_height(plan(over), maxf(over.z, tall ? over.z : ground + 1.5f * heap));
    if (isnan(nozzle->width) && tall && minf(size.x, size.y) > 0) {
        nozzle->width = 1.1f * sqrtf(size.x * size.y);
        nozzle->position = at_height(plan(box_centre(world->subject)), over.z);
    }
}

// Sand that is there already keeps its traits, unless the user gives others.
static void choose_traits(const World *world, const StageOptions *stage, const SandOptions *o, SandPlan *plan) {
    const SandTraits *was = &world->sand.traits;
    bool continued = sand_is_planned(&world->sand);
#define KEPT(name, old, given) (continued && !states(world, name) ? (old) : (given))
    plan->traits = (SandTraits){.grain_size = KEPT("grain-size", was->grain_size, o->grain_size),
                                .size_spread = KEPT("size-spread", was->size_spread, o->size_spread),
                                .density = KEPT("density", was->density, o->density),
                                .repose = KEPT("repose", was->repose, o->repose * DEGREE),
                                .wall_friction = KEPT("wall-friction", was->wall_friction, o->wall_friction),
                                .restitution = KEPT("restitution", was->restitution, o->restitution),
                                .cohesion = KEPT("cohesion", was->cohesion, o->cohesion),
                                .law = KEPT("contact", was->law, o->law),
                                .quality = stage->quality,
                                .spacing = stage->spacing};
    plan->colour =
        KEPT("colour", world->sand.colour, vec3((float)o->colour[0], (float)o->colour[1], (float)o->colour[2]));
    plan->drawn_size = states(world, "grain-size") ? (float)o->drawn_size
                                                   : KEPT("drawn-size", world->sand.drawn_size, (float)o->drawn_size);
#undef KEPT
}

static bool check_options(Context *ctx, const World *world, const SandOptions *o, bool pours) {
    const SandMethod *method = sand_method(o->method);
    for (const char *const *name = method->unused; *name; name++)
        if (states(world, *name))
            return bad_input(ctx, "--%s: does not apply to --method %s; leave it out, or choose another method%s",
                             *name, method->name, states(world, "preset") && o->preset ? " or preset" : "");
    const char *idle = !isnan(o->stream_width) ? "stream-width" : !isnan(o->pour_time) ? "pour-time" : NULL;
    idle = !idle && !o->fill && !isnan(o->velocity[0]) ? "velocity" : idle;
    if (idle && !pours)
        return bad_input(ctx, "--%s: nothing is poured; add --pour or --amount, or leave it out", idle);
    if (granular_mass(&world->granular) > 0 && states(world, "density") && o->density != world->sand.traits.density)
        return bad_input(ctx, "--density: the sand that is there has %gkg/m3, and keeps it; give that, or no preset",
                         world->sand.traits.density);
    return true;
}

// Gives the bulk volume that is poured.
static double aim_stream(const World *world, const StageOptions *stage, const SandOptions *o, SandPlan *plan) {
    Nozzle *nozzle = &plan->nozzle;
    const Vec3 unset = {NAN, NAN, NAN};
    *nozzle = (Nozzle){!isnan(o->pour[0])          ? model_point_to_world(&world->model, o->pour)
                       : world->sand.nozzle.grains ? world->sand.nozzle.position
                                                   : unset,
                       isnan(o->velocity[0]) ? unset : model_vector_to_world(&world->model, o->velocity),
                       (float)o->stream_width,
                       isnan(o->pour_time) ? fmax(stage->timing->duration * 2 / 3, 1e-3) : o->pour_time};
    double amount = isnan(o->amount) ? usual_amount(world, nozzle, plan->traits.repose) : o->amount;
    if (!isnan(nozzle->position.x))
        return amount;
    place_nozzle(world, amount, plan->traits.repose, nozzle);
    // What lands on a tall subject must run off it and fall again, or the last frame has sand hanging in the air.
    double fall = sqrt(2 * (nozzle->position.z - world->subject.low.z) / GRAVITY), duration = stage->timing->duration;
    if (isnan(o->pour_time) && world_is_tall(world))
        nozzle->seconds = fmin(nozzle->seconds, fmax(duration - 3.5 * fall, nozzle->seconds / 2));
    return amount;
}

static void size_grains(const World *world, SandPlan *plan) {
    SandTraits *traits = &plan->traits;
    // A continuum's particles go on as grains of their own size.
    if (world->sand.is_continuum && !plan->is_continuum && !world->granular.bed.stacks.count &&
        !states(world, "grain-size"))
        traits->grain_size = world->sand.parcel;
    bool chosen = !isnan(traits->grain_size);
    if (!chosen) {
        double one = recipe_mean_volume(&(GrainRecipe){1, traits->size_spread});
        traits->grain_size = fmax(cbrt(SAND_PACKING * traits->volume / (USUAL_GRAINS[traits->quality] * one)), 5e-5);
    }
    if (isnan(plan->drawn_size))
        plan->drawn_size = (float)(chosen && states(world, "grain-size")
                                       ? traits->grain_size
                                       : fmax(DRAWN_SHARE * traits->grain_size *
                                                  cbrt(USUAL_GRAINS[traits->quality] / USUAL_GRAINS[QUALITY_NORMAL]),
                                              FINEST_DRAWN));
    plan->drawn_size = minf(plan->drawn_size, (float)traits->grain_size);
}

// Sand that is poured on a tall subject ends at its feet, and spreads wider for its fall.
static Box expected_heap(const World *world, const SandPlan *plan) {
    Vec3 foot = plan->nozzle.position;
    float height = (float)cone_height(plan->traits.volume, plan->traits.repose);
    foot.z = world_is_tall(world) ? world->subject.low.z : maxf(world->subject.low.z, world_ground_under(world, foot));
    float radius = 1.1f * height / tanf((float)plan->traits.repose) + 0.15f * maxf(plan->nozzle.position.z - foot.z, 0);
    return (Box){sub3(foot, vec3(radius, radius, 0)), add3(foot, vec3(radius, radius, 1.3f * height))};
}

// The hardest impact is that of the highest sand on the scene's lowest point.
static void expect_extremes(const World *world, const SandOptions *o, const Mould *mould, SandPlan *plan) {
    SandTraits *traits = &plan->traits;
    const Nozzle *nozzle = &plan->nozzle;
    float low = world->subject.low.z;
    double energy = GRAVITY * cbrt(traits->volume); // J/kg
    double awake = 1 - sand_method(o->method)->solver->needs(traits).asleep;
    traits->deepest = fmax(awake * cbrt(traits->volume), world->sand.traits.deepest);
    plan->region = sand_is_planned(&world->sand) ? world->sand.region : box_empty();
    for (size_t i = 0; i < world->granular.grains.count; i++) {
        const Granule *grain = &world->granular.grains.items[i];
        energy = fmax(energy, dot3(grain->velocity, grain->velocity) / 2 + GRAVITY * (grain->position.z - low));
    }
    if (nozzle->width > 0) {
        energy = fmax(energy, dot3(nozzle->velocity, nozzle->velocity) / 2 + GRAVITY * (nozzle->position.z - low));
        plan->region = box_union(plan->region, expected_heap(world, plan));
    }
    if (mould) {
        double speed = isnan(o->velocity[0]) ? 0 : length3(model_vector_to_world(&world->model, o->velocity));
        energy = fmax(energy, speed * speed / 2 + GRAVITY * (mould->bounds.high.z - low));
        traits->deepest = fmax(traits->deepest, box_size(mould->bounds).z);
        plan->region = box_union(plan->region, mould->bounds);
    }
    traits->fastest = sqrt(2 * energy);
}

// A body strikes as fast as it moves now, or when it has fallen. Sand stops it within about its own size, by a pressure
// for which a share of the equivalent depth stands: a bed that is too soft for that would throw it back.
static void expect_bodies(const World *world, const Obstacles *obstacles, SandTraits *traits) {
    const double share = 0.5, most = 12 * traits->deepest;
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(obstacles); p++) {
        PartView part = obstacles_part(obstacles, p);
        double fall = isinf(part.mass) ? 0 : fmax(part.bounds.low.z - world->subject.low.z, 0);
        double speed = sqrt(square(part.fastest) + 2 * GRAVITY * fall), size = largest3(box_size(part.bounds));
        traits->fastest = fmax(traits->fastest, speed);
        if (isfinite(part.mass) && size > 0) {
            double pressure = part.mass * speed * speed / (size * size * size);
            traits->deepest =
                fmax(traits->deepest, fmin(share * pressure / (SAND_PACKING * traits->density * GRAVITY), most));
        }
    }
}

GrainRecipe sand_recipe(const SandMethod *method, const SandTraits *traits) {
    SandNeeds needs = method->solver->needs(traits);
    return (GrainRecipe){needs.parcel, needs.spread, traits->density};
}

static double count_of(const SandMethod *method, const SandTraits *traits, double volume) {
    GrainRecipe recipe = sand_recipe(method, traits);
    return SAND_PACKING * volume / recipe_mean_volume(&recipe);
}

typedef struct SandWork {
    double duration; // s
    double settling; // the share of the sand that has time to come to rest, and so need not all be awake at once
    bool divides;    // among ranks
    bool is_shown;
    double filled; // the share of the sand that is packed into a mould
} SandWork;

static double bytes_needed(const Context *ctx, const SandMethod *method, const SandTraits *traits, SandWork work) {
    SandNeeds needs = method->solver->needs(traits);
    double awake = 1 - needs.asleep * work.settling, divided = work.divides ? needs.divided : 0;
    return count_of(method, traits, traits->volume) *
           fmax(cluster_bytes(ctx, awake * (needs.bytes - divided) + (work.is_shown ? BYTES_OF_OUTPUTS : 0),
                              awake * divided),
                BYTES_OF_FILLING * work.filled);
}

// As a share of the limit.
static double memory_needed(const Context *ctx, const SandMethod *method, const SandTraits *traits, SandWork work) {
    return fmax(bytes_needed(ctx, method, traits, work) / ctx->memory_limit,
                count_of(method, traits, traits->volume) / MOST_GRAINS);
}

// `filled` and `poured` are bulk volumes. What is poured lies still after about one and a half of its falls, and a
// moving object may wake any of the sand.
static SandWork work_of(const World *world, const SandMethod *method, const SandPlan *plan, const Obstacles *obstacles,
                        double filled, double poured, double duration) {
    const SandTraits *traits = &plan->traits;
    bool is_still = obstacles_part_count(obstacles) == 1;
    double falling = poured > 0 ? poured * fmin(1.5 * traits->fastest / GRAVITY / plan->nozzle.seconds, 1) : 0;
    double loose = (filled + falling) / traits->volume +
                   (double)world->granular.grains.count / count_of(method, traits, traits->volume);
    return (SandWork){duration, is_still ? fmax(1 - loose, 0) : 0,
                      is_still && method->solver->needs(traits).divided > 0};
}

static bool check_work(Context *ctx, const SandMethod *method, const SandTraits *traits, SandWork work) {
    enum { MOST_TRIES = 600 };
    const char *name = method->is_continuum ? "spacing" : "grain-size";
    double count = count_of(method, traits, traits->volume), parcel = sand_recipe(method, traits).diameter;
    if (memory_needed(ctx, method, traits, work) > 1) {
        SandTraits coarser = *traits;
        double *size = method->is_continuum ? &coarser.spacing : &coarser.grain_size;
        *size = method->is_continuum ? method->solver->needs(traits).spacing : *size;
        for (int k = 0; k < MOST_TRIES && memory_needed(ctx, method, &coarser, work) > 0.9; k++)
            *size *= 1.03;
        return bad_input(
            ctx,
            "--%s: %.3g particles do not fit in %.3g GB of memory; give --%s %.3gmm or more, less sand, or a "
            "higher --memory-limit%s",
            name, count, ctx->memory_limit / 1e9, name, 1e3 * *size, work.divides ? OR_MORE_RANKS : "");
    }
    context_expect(ctx, FOR_PARTICLES, bytes_needed(ctx, method, traits, work));
    double size = method->is_continuum ? method->solver->needs(traits).spacing : traits->grain_size;
    enum { BALL_BYTES = 140 }; // that each rank's device has for every grain
    double on_device = method->is_continuum ? cluster_bytes(ctx, 0, method->device_bytes)
                       : work.divides       ? cluster_bytes(ctx, BALL_BYTES, method->device_bytes - BALL_BYTES)
                                            : method->device_bytes;
    if (!device_admit(ctx, (DeviceNeed){name, size, method->device_bytes ? 3 : 2, count * on_device, 0.3}))
        return false;
    if (count * work.duration * traits->fastest / parcel > LONG_WORK)
        context_warn(ctx, "%.3g particles for %g s may take hours; a --%s twice as large is about 16 times faster",
                     count, work.duration, name);
    return true;
}

static bool check_nozzle(Context *ctx, const World *world, Vec3 position) {
    float height = position.z - world->subject.low.z, size = largest3(box_size(world->subject));
    if (height < -0.01f * size)
        return bad_input(
            ctx, "--pour: lies %.3g m under the scene; give metres in the input's frame, as `sastrugi info` shows it",
            -height);
    if (height > 100 * size)
        return bad_input(ctx,
                         "--pour: lies %.3g m over a scene of %.3g m; give it in metres, whatever the file's units",
                         height, size);
    return true;
}

static bool open_nozzle(Context *ctx, const SandMethod *method, double amount, double duration, SandPlan *plan) {
    Nozzle *nozzle = &plan->nozzle;
    bool aimed = !isnan(nozzle->velocity.x);
    nozzle_fit(nozzle, SAND_PACKING * amount / nozzle->seconds, sand_recipe(method, &plan->traits).diameter);
    nozzle->tapers &= method->solver != &sand_mpm; // a stream that is thinner than its cells would build a spire
    if (duration > 0 && !aimed && length3(nozzle->velocity) > FASTEST_STREAM)
        return bad_input(
            ctx,
            "--amount: %.3g m3 in %.3g s would leave the nozzle at %.0f m/s; give a wider --stream-width, a "
            "longer --duration or less sand",
            amount, nozzle->seconds, length3(nozzle->velocity));
    return true;
}

bool sand_plan(Context *ctx, World *world, const StageOptions *stage, const SandOptions *options, const Mould *mould,
               const Obstacles *obstacles) {
    const SandMethod *method = sand_method(options->method);
    bool pours = !isnan(options->pour[0]) || !isnan(options->amount) || (!mould && !sand_is_planned(&world->sand));
    SandPlan plan = {
        .is_continuum = method->is_continuum, .lost = world->sand.lost, .lost_mass = world->sand.lost_mass};
    if (!states(world, "repose"))
        plan.easing[0] = world->sand.easing[0], plan.easing[1] = world->sand.easing[1];
    SandTraits *traits = &plan.traits;
    if (!check_options(ctx, world, options, pours) || !world_index(ctx, world))
        return false;
    choose_traits(world, stage, options, &plan);
    double amount = pours ? aim_stream(world, stage, options, &plan) : 0, duration = stage->timing->duration;
    traits->volume =
        amount + (mould ? mould->volume : 0) + granular_mass(&world->granular) / (SAND_PACKING * traits->density);
    size_grains(world, &plan);
    if (states(world, "grain-size") && traits->grain_size > largest3(box_size(world->subject)))
        return bad_input(ctx, "--grain-size: %g m is larger than the scene; give a unit, as in %gmm",
                         traits->grain_size, traits->grain_size);
    if (pours && !check_nozzle(ctx, world, plan.nozzle.position))
        return false;
    traits->volume = fmax(traits->volume, pow(traits->grain_size, 3));
    traits->deepest = cbrt(traits->volume),
    traits->fastest = sqrt(2 * GRAVITY * traits->deepest); // until the stream is known
    if (pours && !open_nozzle(ctx, method, amount, duration, &plan))
        return false;
    expect_extremes(world, options, mould, &plan);
    expect_bodies(world, obstacles, traits);
    SandWork work = work_of(world, method, &plan, obstacles, mould ? mould->volume : 0, amount, duration);
    work.is_shown = stage->is_shown, work.filled = mould ? mould->volume / traits->volume : 0;
    if (!check_work(ctx, method, traits, work))
        return false;
    plan.parcel = (float)sand_recipe(method, traits).diameter;
    plan.nozzle.grains = pours ? llround(fmax(count_of(method, traits, amount), 1)) : 0;
    world->sand = plan;
    Vec3 from = pours ? plan.nozzle.position : box_centre(plan.region);
    Scatter scatter = world_expect_spill(
        ctx, world, &(Spill){from, traits->volume, plan.parcel, (float)(traits->fastest * duration)});
    // Most gathers in heaps, whose surface counts. The thin edges of a bed get a lining.
    bool is_lined = !plan.is_continuum && !sand_shows_particles(&plan) && method->solver != &sand_dem;
    scatter.loose *= fmin((is_lined ? 19 : 11) / cbrt(fmax(scatter.count, 1)), 1);
    context_expect(ctx, FOR_SURFACING, stage->is_shown ? scatter_surfacing_bytes(scatter, false) : 0);
    return true;
}

void sand_tell_plan(const World *world, StageOptions *stage, SandOptions *o) {
    const SandPlan *plan = &world->sand;
    const SandTraits *traits = &plan->traits;
    const SandMethod *method = sand_method(o->method);
    stage->spacing = method->solver->needs(traits).spacing;
    o->grain_size = traits->grain_size, o->size_spread = traits->size_spread, o->density = traits->density;
    o->repose = traits->repose / DEGREE, o->wall_friction = traits->wall_friction, o->restitution = traits->restitution;
    o->cohesion = traits->cohesion, o->law = traits->law, o->drawn_size = plan->drawn_size;
    o->colour[0] = plan->colour.x, o->colour[1] = plan->colour.y, o->colour[2] = plan->colour.z;
    if (!plan->nozzle.grains)
        return;
    o->amount = isnan(o->amount) ? (double)plan->nozzle.grains / count_of(method, traits, 1) : o->amount;
    o->stream_width = plan->nozzle.width, o->pour_time = plan->nozzle.seconds;
    if (isnan(o->pour[0]))
        model_point_from_world(&world->model, plan->nozzle.position, o->pour);
    if (isnan(o->velocity[0]))
        model_vector_from_world(&world->model, plan->nozzle.velocity, o->velocity);
}
