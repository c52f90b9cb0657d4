// The arrays of each store that ranks may divide.
#include "world/divided.h"

#define PLANE(lake, array) ((Portion){{&(array), .size = sizeof *(array)}, &(lake)->share, &(lake)->columns})

Portions world_portions(Context *ctx, World *world, const Effect *effect) {
    Clods *clods = &world->churn.clods;
    Granular *sand = &world->granular;
    Waters *waters = &world->waters;
    Lake *lake = &waters->lake;
    switch (cluster_size(ctx) > 1 && effect && effect->process ? effect->process->divides : DIVIDES_NOTHING) {
    case DIVIDES_CLODS:
        return (Portions){ctx, {{RECORDS(&clods->points), &clods->share}}, 1};
    case DIVIDES_TOUCHES:
        return (Portions){ctx, {{RECORDS(&sand->touches), &sand->touch_share}}, 1};
    case DIVIDES_LAKE:
        return (Portions){ctx,
                          {PLANE(lake, lake->depth),
                           PLANE(lake, lake->pending),
                           PLANE(lake, lake->level),
                           PLANE(lake, lake->keel),
                           PLANE(lake, lake->velocity[0]),
                           PLANE(lake, lake->velocity[1]),
                           PLANE(lake, lake->foam),
                           PLANE(lake, lake->peak_depth),
                           PLANE(lake, lake->peak_speed),
                           {{&waters->wet.bands, .size = sizeof(WetBand)}, &waters->wet_share, &waters->wet.columns}},
                          10};
    default:
        return (Portions){ctx};
    }
}

bool world_lend_mapped(const Portions *portions, World *world) {
    Lake *lake = &world->waters.lake;
    const Portions mapped = {
        portions->ctx, {PLANE(lake, lake->depth), PLANE(lake, lake->peak_depth), PLANE(lake, lake->peak_speed)}, 3};
    Share was[MOST_PORTIONS];
    bool ok = portions_join(&mapped, TO_LEADER, was);
    lake->share = was[0];
    return ok;
}

bool world_join(Context *ctx, World *world, const Effect *effect) {
    Portions portions = world_portions(ctx, world, effect);
    Share was[MOST_PORTIONS];
    return portions_join(&portions, TO_ALL, was);
}
