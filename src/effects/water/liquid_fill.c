// The liquid that a stage starts with: that of a lake, or of a mould. Solids and hulls that stand in it are left dry.
#include "effects/water/liquid.h"
#include "solvers/sources/room.h"

typedef struct Filling {
    const World *world;
    const Mould *mould; // or else the lake
    Vec3 velocity;
    uint32_t container; // a closed object that is meant to be full, or NO_INDEX
    float clearance;    // between a new particle and a wall, in spacings
} Filling;

static bool lake_holds(const World *world, Vec3 point, Vec3 *velocity) {
    const Lake *lake = &world->waters.lake;
    uint32_t c = lake_cell_at(lake, plan(point));
    if (c == NO_INDEX || lake->depth[c] <= 0 || point.z < lake->ground[c] || point.z > lake->level[c])
        return false;
    *velocity = vec3(lake->velocity[0][c], lake->velocity[1][c], 0);
    return !rays_blocked(world->rays, point, at_height(sub2(lake_centre(lake, c), plan(point)), 0), 1);
}

static bool holds(const Filling *filling, Vec3 point, Vec3 *velocity) {
    *velocity = filling->velocity;
    return filling->mould ? mould_holds(filling->mould, point) : lake_holds(filling->world, point, velocity);
}

static bool wants(const void *shape, Vec3 point, Vec3 *velocity) {
    const Filling *filling = shape;
    const World *world = filling->world;
    if (!holds(filling, point, velocity))
        return false;
    if (wall_is_within(world->rays, point, filling->clearance * world->waters.liquid.spacing))
        return false;
    uint32_t solid = solid_round(world->rays, point);
    return solid == NO_INDEX || solid == filling->container;
}

static bool has_point(const void *filling, Vec3 point) {
    return holds(filling, point, &(Vec3){0});
}

static bool fill(Context *ctx, World *world, const LiquidSetup *setup, Filling filling, Box box) {
    filling.clearance = setup->method->slides ? 0.03f : 0.25f; // particles that feel each other feel a wall too
    filling.container = solid_container(world->rays, box, has_point, &filling);
    return context_progress(ctx, "filling", 0.2) &&
           liquid_fill(ctx, setup, box, wants, &filling, &world->waters.liquid);
}

bool liquid_fill_mould(Context *ctx, World *world, const LiquidSetup *setup, const Mould *mould, Vec3 velocity) {
    return fill(ctx, world, setup, (Filling){world, mould, velocity}, mould->bounds);
}

bool liquid_take_waters(Context *ctx, World *world, const LiquidSetup *setup) {
    Waters *waters = &world->waters;
    Box box = lake_bounds(&waters->lake);
    // The top layer of particles, and not the bottom one, is to lie half a spacing within.
    box.low.z = box.high.z - waters->liquid.spacing * ceilf(box_size(box).z / waters->liquid.spacing - 0.2f);
    if (!box_is_empty(box) && !fill(ctx, world, setup, (Filling){world}, box))
        return false;
    if (!water_cut_strings(ctx, waters))
        return false;
    double due = 0.5;
    for (size_t i = 0; i < waters->sprays.list.count; i++) {
        const Splash *s = &waters->sprays.list.items[i];
        if ((due += s->volume / mote_volume(&waters->liquid)) < 1)
            continue;
        if (!liquid_add(ctx, &waters->liquid, s->position, s->velocity, setup->temperature))
            return false;
        due--;
    }
    lake_free(&waters->lake);
    waters->sprays.list.count = waters->mist.puffs.count = 0, waters->plan.chop = 0;
    return true;
}
