// Sand that falls between the levels of a BCRE bed. Parcels meet walls, and not each other.
#include "compute/parallel.h"
#include "geometry/closest.h"
#include "materials/water.h"
#include "solvers/granular/bcre.h"

// Takes from a parcel's velocity what leads into the barriers that lie within its move, and moves it. Unless it
// `may_shove`, it does nothing and returns false where it would shove a part.
static bool move_parcel(Context *ctx, const Bcre *bcre, Granule *stored, float seconds, bool may_shove,
                        Barriers *near) {
    Granule moved = *stored, *parcel = &moved;
    float reach = length3(parcel->velocity) * seconds + parcel->radius;
    Vec3 at = parcel->position, half = {reach, reach, reach};
    near->count = 0;
    obstacles_gather(ctx, bcre->obstacles, (Box){sub3(at, half), add3(at, half)}, GATHER_ALL, SIZE_MAX, near);
    for (size_t k = 0; k < near->count; k++) {
        const Barrier *b = near->items + k;
        Vec3 point = triangle_closest(b->corners, at), normal = unit3(sub3(at, point));
        Vec3 slip = sub3(parcel->velocity, obstacles_velocity(bcre->obstacles, b, point));
        float gap = length3(sub3(at, point)) - parcel->radius / 2,
              excess = -dot3(slip, normal) - maxf(gap, 0) / seconds;
        if (excess <= 0)
            continue;
        Vec3 along = in_plane3(slip, normal);
        Vec3 change =
            along3(scale3(normal, excess), unit3(along), -minf(length3(along), bcre->law.rest_slope * excess));
        parcel->velocity = add3(parcel->velocity, change);
        if (b->part != STILL_PART) {
            if (!may_shove)
                return false;
            Vec3 impulse = scale3(change, -(float)parcel->mass);
            Vec3 arm = sub3(point, obstacles_part(bcre->obstacles, b->part).centre);
            obstacles_shove(bcre->obstacles, b->part, (Shove){impulse, cross3(arm, impulse)});
        }
    }
    Vec3 to = along3(at, parcel->velocity, seconds);
    if (near->count && obstacles_between(bcre->obstacles, at, to, GATHER_STILL))
        parcel->velocity = vec3(0, 0, 0);
    else
        parcel->position = to;
    *stored = moved;
    return true;
}

static bool is_surrounded(const BedIndex *index, uint32_t column) {
    for (int k = 0; column != NO_INDEX && k < BEARINGS; k++)
        if (index->around.items[column].columns[k] == NO_INDEX)
            return false;
    return column != NO_INDEX;
}

// Lists the stack that answers for each parcel, or NO_INDEX. Those that need new columns are done in turn.
static bool find_hosts(Context *ctx, Bcre *bcre) {
    const uint32_t unsurveyed = NO_INDEX - 1;
    const Granules *parcels = &bcre->store->grains;
    if (!ARRAY_RESERVE(ctx, &bcre->listed, bcre->listed.count = parcels->count))
        return false;
    uint32_t *hosts = bcre->listed.items;
    PARALLEL_FOR_MANY(ctx, 128, parcels->count)
    for (size_t i = 0; i < parcels->count; i++) {
        Vec3 at = parcels->items[i].position;
        hosts[i] = is_surrounded(&bcre->index, bed_column(&bcre->index, at)) ? bed_host(&bcre->index, at) : unsurveyed;
    }
    for (size_t i = 0; i < parcels->count; i++) {
        if (hosts[i] != unsurveyed)
            continue;
        uint32_t column = bed_make_column(ctx, &bcre->index, parcels->items[i].position);
        if (column == NO_INDEX || !bed_surround(ctx, &bcre->index, column))
            return false;
        hosts[i] = bed_host(&bcre->index, parcels->items[i].position);
    }
    return !bcre->device || bcre_device_borrow(ctx, bcre);
}

// Whether the stack has room, and the parcel reaches it within a step.
static bool lands_on(const Stack *stack, const Granule *parcel, float seconds) {
    float lowest = parcel->position.z - parcel->radius + minf(parcel->velocity.z, 0) * seconds;
    return lowest <= stack->top && stack->top < stack->ceiling;
}

static void land_parcels(Bcre *bcre, float seconds) {
    Granules *parcels = &bcre->store->grains;
    size_t kept = 0;
    for (size_t i = 0; i < parcels->count; i++) {
        Granule *parcel = parcels->items + i;
        parcel->velocity.z -= (float)GRAVITY * seconds;
        uint32_t s = bcre->listed.items[i];
        if (s != NO_INDEX && lands_on(bcre->store->bed.stacks.items + s, parcel, seconds))
            bcre_give(bcre, bcre->store->bed.stacks.items + s, parcel->mass, parcel->mass);
        else if (kept++ != i)
            parcels->items[kept - 1] = *parcel;
    }
    parcels->count = kept;
}

// Those that shove a part go last, in turn.
bool bcre_move_parcels(Context *ctx, Bcre *bcre, float seconds) {
    if (!find_hosts(ctx, bcre))
        return false;
    land_parcels(bcre, seconds);
    Granules *parcels = &bcre->store->grains;
    uint32_t *has_moved = bcre->listed.items;
    PARALLEL_STINTS (ctx, own, 128, parcels->count) {
        Barriers near = {0};
        for (size_t i = own.first; i < own.end; i++)
            has_moved[i] = move_parcel(ctx, bcre, parcels->items + i, seconds, false, &near);
        ARRAY_FREE(&near);
    }
    Barriers near = {0};
    for (size_t i = 0; i < parcels->count; i++)
        if (!has_moved[i])
            move_parcel(ctx, bcre, parcels->items + i, seconds, true, &near);
    ARRAY_FREE(&near);
    return context_running(ctx);
}
