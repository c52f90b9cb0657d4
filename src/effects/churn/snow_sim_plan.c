// From the user's options and the scene to the snow's traits, its spacing and its stream.
#include "compute/cluster.h"
#include "compute/device.h"
#include "effects/churn/snow_sim.h"
#include "materials/water.h"
#include "world/pouring.h"

#include "world/scatter.h"
#include <string.h>

static const double USUAL_DEPTH = 0.1;  // of a cover, over the height of what moves
static const double STREAM_FILL = 0.45; // the share of a stream that is snow
static const double LONG_WORK = 2e11;   // points times steps

static bool states(const World *world, const char *name) {
    return climate_states(&world->climate, name);
}

SnowTraits snow_sim_traits(const World *world, const SnowSimOptions *o) {
    const Churn *churn = &world->churn;
    double heat = churn->unit.enthalpy / churn->unit.water, own = fmin((heat + FUSION_HEAT) / ICE_HEAT_CAPACITY, 0);
    double air = isnan(o->air_temperature) ? own : o->air_temperature;
    double scale = churn->unit.water / (o->density * o->density); // most stresses go with the square of the density
    return (SnowTraits){(float)(o->stiffness * scale),
                        (float)(o->crush * scale),
                        (float)(o->tear / o->density),
                        (float)o->hardening,
                        (float)o->friction,
                        (float)o->sintering,
                        (float)o->lumpiness,
                        churn->lump_size,
                        (float)o->weak_layer,
                        (float)o->wall_friction,
                        (float)(o->adhesion * scale),
                        isnan(o->basal_strength) ? INFINITY : (float)(o->basal_strength / churn->unit.water),
                        (float)o->drag,
                        (float)o->mist,
                        (float)heat,
                        (float)air,
                        (float)(isnan(o->wall_temperature) ? air : o->wall_temperature),
                        (float)o->heat_speed,
                        o->model,
                        o->integrator == 1,
                        o->wake == 1,
                        !isnan(o->air_temperature) || !isnan(o->wall_temperature) || o->heat_speed > 1};
}

Box snow_sim_failure(const World *world, const SnowTraits *traits, size_t index) {
    const Coat *coat = &world->coat;
    const Site *site = &coat->sites.list.items[index];
    float depth = coat_depth(coat, index), gradient = length2(site_gradient(site)),
          half = 0.5f * site_size(&coat->sites, site);
    Vec2 centre = cell_centre(&coat->sites, site->cell);
    Vec3 middle = at_height(centre, site_height_at(site, centre) + 0.5f * depth),
         reach = vec3(half + 0.5f * depth, half + 0.5f * depth, 0.5f * depth + half * gradient);
    return coat->cover[index] >= 1 && snow_failure(traits, depth, gradient) != FAILS_NOT
               ? (Box){sub3(middle, reach), add3(middle, reach)}
               : box_empty();
}

static bool overrides_preset(const World *world, const SnowSimOptions *o, const char *name) {
    const char *usual = snow_sim_preset_value(o->preset, name);
    return states(world, name) && (!usual || strcmp(settings_find(world->climate.stated, name), usual) != 0);
}

// Only warnings, so that one description of a snow can be tried in every method.
static void warn_of_idle_traits(Context *ctx, const World *world, const SnowSimOptions *o) {
    const SnowMethod *method = snow_sim_method(o->method)->solver;
    if (overrides_preset(world, o, "stiffness") && method == &snow_flip)
        context_warn(ctx, "--stiffness has no effect in --method flip, whose snow is rigid until it yields");
    if (overrides_preset(world, o, "friction") && (method == &snow_mpm || method == &snow_sph) &&
        o->model != SNOW_CAM_CLAY)
        context_warn(ctx, "--friction has no effect in Stomakhin's law; add --model cam-clay, or give --wall-friction");
}

static bool check_options(Context *ctx, const World *world, const SnowSimOptions *o, bool pours) {
    const SnowSimMethod *method = snow_sim_method(o->method);
    for (const char *const *name = method->unused; *name; name++)
        if (states(world, *name))
            return bad_input(ctx, "--%s: does not apply to --method %s; leave it out, or choose another method", *name,
                             method->solver->name);
    if (!isnan(o->weak_layer) && o->model != SNOW_CAM_CLAY)
        return bad_input(ctx, "--weak-layer: needs --model cam-clay; add that, or leave it out");
    const char *idle = !isnan(o->stream_width)              ? "stream-width"
                       : !isnan(o->pour_time)               ? "pour-time"
                       : !o->fill && !isnan(o->velocity[0]) ? "velocity"
                                                            : NULL;
    if (idle && !pours)
        return bad_input(ctx, "--%s: nothing is poured; add --pour or --amount, or leave it out", idle);
    idle = !isnan(o->spin[0]) ? "spin" : o->collide > 0 ? "collide" : o->firmness != 1 ? "firmness" : NULL;
    if (idle && !o->fill)
        return bad_input(ctx, "--%s: nothing is filled; add --fill, or leave it out", idle);
    if (churn_exists(&world->churn) && world->churn.kind != GROUND_SNOW)
        return bad_input(ctx, "snow-sim: the ground is sand or mud; start from the scene before `tracks`");
    return !churn_exists(&world->churn) || isnan(o->depth) ||
           bad_input(ctx, "--depth: the snow has been churned already, and keeps its depth; leave it out");
}

static Box moving_bounds(const Obstacles *obstacles, size_t part) {
    Box bounds = obstacles_part(obstacles, part).bounds;
    return box_is_empty(bounds) ? (Box){0} : bounds;
}

// The volume of cover that is likely to be awake at once.
static double awake_cover(const World *world, const SnowSimOptions *o, const Arena *arena, const Mould *mould) {
    double depth = world_cover_depth(world), volume = 0;
    SnowTraits traits = snow_sim_traits(world, o);
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(arena->obstacles); p++) {
        Vec3 size = box_size(moving_bounds(arena->obstacles, p));
        volume += (size.x + 2 * depth) * (size.y + 2 * depth) * depth;
    }
    if (mould)
        volume += (box_size(mould->bounds).x + 2 * depth) * 3 * (box_size(mould->bounds).y + 2 * depth) * depth;
    for (size_t s = 0; world->coat.loose && s < world->coat.sites.list.count; s++)
        if (!box_is_empty(snow_sim_failure(world, &traits, s)) ||
            obstacles_move(arena->obstacles, world->coat.sites.list.items[s].anchor.instance))
            volume += world->coat.loose[s].volume;
    return volume > 0 ? volume : 16 * depth * depth * depth;
}

static double usual_amount(const World *world) {
    Vec3 size = box_size(world_standing(world));
    return fmax(0.04 * size.x * size.y * size.z, pow(fmax(0.04 * largest3(size), 0.02), 3));
}

static void aim_chute(const World *world, const StageOptions *stage, const SnowSimOptions *o, double amount,
                      Chute *chute) {
    float size = (float)cbrt(amount);
    *chute = (Chute){isnan(o->pour[0]) ? at_height(world_summit(world), world->subject.high.z + 2 * size)
                                       : model_point_to_world(&world->model, o->pour),
                     isnan(o->velocity[0]) ? vec3(0, 0, 0) : model_vector_to_world(&world->model, o->velocity),
                     .seconds = isnan(o->pour_time) ? fmax(stage->timing->duration * 2 / 3, 1e-3) : o->pour_time};
    if (length3(chute->velocity) < 0.01f)
        chute->velocity = vec3(0, 0, -sqrtf((float)GRAVITY * size));
    float full = (float)sqrt(4 / PI * amount / (chute->seconds * length3(chute->velocity))),
          spacing = world->churn.plots.cell;
    chute->width =
        maxf(isnan(o->stream_width) ? full / sqrtf((float)STREAM_FILL) : (float)o->stream_width, full + 1.5f * spacing);
    chute->points = llround(fmax(amount / pow(spacing, 3), 1));
}

// From where it starts to where it has flown, or fallen.
static Box expected_region(const World *world, Box start, Vec3 velocity, double duration) {
    float ground = world_ground_under(world, box_centre(start)), size = largest3(box_size(start));
    float flight =
        (velocity.z + sqrtf(square(velocity.z) + 2 * (float)GRAVITY * maxf(start.low.z - ground, 0))) / (float)GRAVITY;
    Vec3 way = at_height(scale2(plan(velocity), minf(flight, (float)duration)), 0);
    Hit hit;
    way = scale3(way, length3(way) > 0 && rays_hit(world->rays, box_centre(start), way, 1, &hit) ? hit.distance : 1);
    Vec3 end = at_height(plan(add3(box_centre(start), way)), ground);
    return box_union(start,
                     (Box){sub3(end, vec3(1.7f * size, 1.7f * size, 0)), add3(end, vec3(1.7f * size, 1.7f * size, 0))});
}

static bool check_work(Context *ctx, const World *world, const StageOptions *stage, const SnowSimOptions *o,
                       double volume) {
    const double whole = 10; // bytes that every rank needs for every point: for its blocks, and for writing a state
    const SnowMethod *method = snow_sim_method(o->method)->solver;
    bool divides = method->arrange && o->integrator != 1 && !stage->is_shown;
    double spacing = world->churn.plots.cell, count = volume / pow(spacing, 3), duration = stage->timing->duration,
           each = divides ? cluster_bytes(ctx, whole, method->bytes - whole) : method->bytes,
           room = fmin(ctx->memory_limit / each, 2e9);
    context_expect(ctx, FOR_PARTICLES, count * each);
    if (count > room)
        return bad_input(ctx,
                         "--spacing: %.3g particles do not fit in %.3g GB of memory; give --spacing %.3gmm or more, "
                         "less snow, or a higher --memory-limit%s",
                         count, ctx->memory_limit / 1e9, 1.05e3 * spacing * cbrt(count / room),
                         divides ? OR_MORE_RANKS : "");
    enum { MPM_DEVICE_BYTES = 550 };
    if (method == &snow_mpm && o->integrator == 0 &&
        !device_admit(ctx, (DeviceNeed){"spacing", spacing, 3, cluster_bytes(ctx, 0, MPM_DEVICE_BYTES) * count, 0.3}))
        return false;
    if (count * duration * sqrt(o->stiffness / o->density) / spacing * method->bytes / 100 > LONG_WORK)
        context_warn(ctx, "%.3g particles for %g s may take hours; a --spacing twice as large is about 16 times faster",
                     count, duration);
    return true;
}

// The cover is sown some way round what moves. Given snow breaks up, and its mesh grows with that.
static void expect_memory(Context *ctx, const World *world, const StageOptions *stage, const SnowSimOptions *o,
                          const Arena *arena, Vec3 from, double given) {
    const float whole = 60, lying = 220, broken = 300, loose = 400; // bytes of mesh for a point
    const float breaking = 0.2f, crumbling = 3, speed = 1;          // s, s and m/s
    const float spacing = world->churn.plots.cell, margin = 16 * spacing, seconds = (float)stage->timing->duration;
    const double each = pow(spacing, 3),
                 swept = obstacles_swept_area(ctx, arena->obstacles, &world->model.scene, seconds,
                                              (float)world_cover_depth(world), margin),
                 cover = fmin(world_cover_depth(world) * swept, world_snow(world).volume);
    if (cover > 0) {
        arena_expect_columns(ctx, world, stage, arena, margin);
        context_expect(ctx, FOR_PARTICLES, (given + cover) / each * snow_sim_method(o->method)->solver->bytes);
    }
    Scatter scatter = world_expect_spill(ctx, world, &(Spill){from, given, spacing, speed * seconds});
    if (stage->is_shown)
        context_expect(ctx, FOR_MESH,
                       lying * cover / each + scatter.count * lerpf(whole, broken, saturate(seconds / breaking)) +
                           loose * scatter.loose * saturate(seconds / crumbling));
}

bool snow_sim_plan(Context *ctx, World *world, const StageOptions *stage, const SnowSimOptions *o, const Arena *arena,
                   const Mould *mould) {
    Churn *churn = &world->churn;
    bool asked = !isnan(o->pour[0]) || !isnan(o->amount), moves = obstacles_part_count(arena->obstacles) > 1;
    bool bare = !asked && !mould && isnan(o->depth) && !churn_exists(churn) && !(world_snow(world).volume > 0),
         pours = asked || (bare && !moves);
    double depth = o->depth, duration = stage->timing->duration;
    for (size_t p = STILL_PART + 1; bare && p < obstacles_part_count(arena->obstacles); p++)
        depth = fmax(depth, fmax(USUAL_DEPTH * box_size(moving_bounds(arena->obstacles, p)).z, 0.001));
    if (isnan(depth) && !isnan(o->cover_density))
        return bad_input(ctx, "--cover-density: no cover is laid; add --depth, or leave it out");
    if (!check_options(ctx, world, o, pours) ||
        (!isnan(depth) &&
         !arena_lay_snow(ctx, world, stage, arena, depth, isnan(o->cover_density) ? o->density / 2 : o->cover_density,
                         o->temperature)) ||
        !world_index(ctx, world))
        return false;
    warn_of_idle_traits(ctx, world, o);
    if (!isnan(o->basal_strength) && !(world_snow(world).volume > 0))
        context_warn(ctx, "--basal-strength has no effect without a cover; add --depth");
    arena_start_churn(world, o->density, o->temperature);
    double amount = !pours             ? 0
                    : isnan(o->amount) ? usual_amount(world)
                                       : o->amount,
           given = amount + (mould ? mould->volume : 0);
    double volume = given + awake_cover(world, o, arena, mould);
    if (!arena_set_cell(ctx, world, stage,
                        (float)cbrt(volume / snow_sim_method(o->method)->solver->points[stage->quality])) ||
        !check_work(ctx, world, stage, o, o->wake ? given + world_snow(world).volume : volume))
        return false;
    expect_memory(ctx, world, stage, o, arena,
                  mould ? box_centre(mould->bounds) : at_height(world_summit(world), world->subject.high.z + 1e-3f),
                  given);
    churn->clods.spacing = churn->plots.cell, churn->clods.density = (float)churn->unit.water;
    float lump =
        maxf(mould ? 0.33f * (float)cbrt(mould->volume) : 0.12f * (float)cbrt(amount), 0.7f * world_cover_depth(world));
    churn->lump_size = !isnan(o->lump_size) ? (float)o->lump_size
                                            : maxf(maxf(lump, 8 * churn->plots.cell), given > 0 ? 0 : churn->lump_size);
    if (!churn->clods.mist.puffs.count) {
        float size = maxf(0.6f * churn->lump_size, 4 * churn->plots.cell);
        churn->clods.mist.size = size, churn->clods.mist.lifetime = 10 * sqrtf(size / (float)GRAVITY),
        churn->clods.mist.shade = 0.1f * size * size;
    }
    churn->wetness = (float)o->wetness, churn->chute = (Chute){0}, churn->account = (SnowAccount){0};
    if (mould)
        churn->region = box_union(
            churn->region,
            expected_region(world, mould->bounds,
                            isnan(o->velocity[0]) ? vec3(0, 0, 0) : model_vector_to_world(&world->model, o->velocity),
                            duration));
    if (!pours)
        return true;
    aim_chute(world, stage, o, amount, &churn->chute);
    if (churn->chute.width > 1.1 * o->stream_width)
        context_warn(ctx, "--stream-width: so much snow needs %.3g m; give a higher --velocity or a longer --pour-time",
                     churn->chute.width);
    churn->region = box_union(
        churn->region,
        expected_region(world,
                        box_padded((Box){churn->chute.position, churn->chute.position}, 0.5f * (float)cbrt(amount)),
                        churn->chute.velocity, duration));
    return churn->chute.width < 1000 * churn->plots.cell ||
           bad_input(ctx, "--stream-width: the stream would be over 1,000 particles wide; give a narrower one, a "
                          "longer --pour-time or a higher --velocity");
}
