// Looks, frames and books.
#include "effects/water/common.h"

#include "compute/parallel.h"

void water_plan_look(World *world, WaterLook *look) {
    WatersPlan *plan = &world->waters.plan;
    if (!plan->exists || user_states(world, "colour"))
        plan->colour = vec3((float)look->colour[0], (float)look->colour[1], (float)look->colour[2]);
    if (!plan->exists || user_states(world, "colour") || user_states(world, "colour-depth"))
        plan->colour_depth = (float)look->colour_depth;
    if (!plan->exists || user_states(world, "cloudiness"))
        plan->cloudiness = (float)look->cloudiness;
    *look = (WaterLook){{plan->colour.x, plan->colour.y, plan->colour.z}, plan->colour_depth, plan->cloudiness};
    plan->region = plan->exists ? plan->region : box_empty();
    plan->exists = true, plan->streak = 1;
}

bool water_refuse(Context *ctx, const World *world, const char *const *names, const char *why) {
    for (; *names; names++)
        if (user_states(world, *names))
            return bad_input(ctx, "--%s: %s", *names, why);
    return true;
}

static int up_axis(const World *world) {
    return world->model.inputs.items[0].up == UP_Y ? 1 : 2;
}

float water_height_to_world(const World *world, double height) {
    const ModelInput *input = &world->model.inputs.items[0];
    return (float)(input->to_world.m[2][up_axis(world)] * height / input->unit + input->to_world.m[2][3]);
}

double water_height_from_world(const World *world, float height) {
    const ModelInput *input = &world->model.inputs.items[0];
    return (height - input->to_world.m[2][3]) / input->to_world.m[2][up_axis(world)] * input->unit;
}

Vec2 water_way_from(double bearing) {
    return weather_downwind(&(Weather){.wind_from = bearing});
}

void water_enter(World *world, double in, double out) {
    world->ledger.in = matter_sum(world->ledger.in, water_matter(in));
    world->ledger.out = matter_sum(world->ledger.out, water_matter(out));
}

bool water_cut_strings(Context *ctx, Waters *waters) {
    enum { FOR_EACH = 40 };
    bool ok = strings_particles(ctx, &waters->strings, FOR_EACH * waters->strings.list.count, &waters->sprays.list);
    ARRAY_FREE(&waters->strings.list);
    free(waters->nappe);
    waters->nappe = NULL;
    return ok;
}

bool water_scatter(Context *ctx, Waters *waters) {
    const Motes *motes = &waters->liquid.motes;
    for (size_t i = 0; i < motes->count; i++)
        if (!spray_add(ctx, &waters->sprays, motes->items[i].position, motes->items[i].velocity,
                       mote_volume(&waters->liquid)))
            return false;
    liquid_free(&waters->liquid);
    waters->plan.finish = FINISH_CLEAR, waters->mist.puffs.count = 0;
    return water_cut_strings(ctx, waters);
}

static void wet_the_shore(Context *ctx, Waters *waters, double seconds) {
    const Lake *lake = &waters->lake;
    const Share held = share_held(lake->share, lake_cells(lake));
    WetMap own = waters->wet; // which is divided as the lake is
    if (held.is_divided)
        own.bands += held.first, own.rows = (int)(held.count / (size_t)lake->columns);
    wet_map_dry(ctx, &own, seconds);
    PARALLEL_FOR_MANY(ctx, 2048, held.count) // the map has the lake's cells
    for (size_t c = held.first; c < held.first + held.count; c++)
        if (lake->depth[c] > 3 * lake_dryness(lake))
            wet_map_soak(&waters->wet, lake_centre(lake, c), lake->bed[c] - lake->cell,
                         lake->level[c] + 0.1f * lake->cell);
}

bool water_run_lake(Context *ctx, World *world, Waves *waves, const Step *step, WaveAccount *account) {
    Waters *waters = &world->waters;
    *account = (WaveAccount){.steps = account->steps};
    if (!waves_advance(ctx, waves, waters->plan.time, (double)step->index * step->seconds, step->seconds, account))
        return false;
    waters->plan.time += step->seconds;
    water_enter(world, account->in, account->out);
    wet_the_shore(ctx, waters, step->seconds);
    return true;
}

SprayLaw water_spray_law(const Context *ctx, const World *world, const Scenery *scenery) {
    const Waters *waters = &world->waters;
    float cell = waters->lake.cell, floor = fminf(world->subject.low.z, waters->lake.sea_floor);
    return (SprayLaw){scenery->rays,
                      0.004 * cell * cell * cell,
                      .bounce = 0.15f,
                      .friction = 0.2f,
                      .scatter = 0.3f,
                      .fall_speed = maxf(9, 12 * sqrtf(cell)),
                      .wind = at_height(scale2(waters->plan.sea.downwind, 0.6f * waters->plan.sea.wind), 0),
                      .pool_top = INFINITY,
                      .abyss = floor - 0.1f * box_size(world->subject).z - 2 * cell,
                      .lifetime = 3 + sqrtf(box_size(world->subject).z),
                      .seed = ctx->seed};
}
