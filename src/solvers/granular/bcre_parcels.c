// Sand that falls between the levels of a BCRE bed. Parcels meet walls, and not each other.
#include "geometry/closest.h"
#include "materials/water.h"
#include "solvers/granular/bcre.h"

// Takes from a parcel's velocity what leads into the barriers that lie within its move.
static bool deflect(Context *ctx, Bcre *bcre, Granule *parcel, float seconds) {
    float reach = length3(parcel->velocity) * seconds + parcel->radius;
    Vec3 at = parcel->position, half = {reach, reach, reach};
    bcre->barriers.count = 0;
    if (!obstacles_gather(ctx, bcre->obstacles, (Box){sub3(at, half), add3(at, half)}, GATHER_ALL, SIZE_MAX,
                          &bcre->barriers))
        return false;
    for (const Barrier *b = bcre->barriers.items; b < bcre->barriers.items + bcre->barriers.count; b++) {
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
            Vec3 impulse = scale3(change, -(float)parcel->mass);
            Vec3 arm = sub3(point, obstacles_part(bcre->obstacles, b->part).centre);
            obstacles_shove(bcre->obstacles, b->part, (Shove){impulse, cross3(arm, impulse)});
        }
    }
    return true;
}

// Lists the stack that answers for each parcel, or NO_INDEX.
static bool find_hosts(Context *ctx, Bcre *bcre) {
    const Granules *parcels = &bcre->store->grains;
    bcre->listed.count = 0;
    for (const Granule *parcel = parcels->items; parcel < parcels->items + parcels->count; parcel++) {
        uint32_t column = bed_make_column(ctx, &bcre->index, parcel->position);
        if (column == NO_INDEX || !bed_surround(ctx, &bcre->index, column) ||
            !ARRAY_PUSH(ctx, &bcre->listed, bed_host(&bcre->index, parcel->position)))
            return false;
    }
    return !bcre->device || bcre_device_borrow(ctx, bcre);
}

// Whether the stack has room, and the parcel reaches it within a step.
static bool lands_on(const Stack *stack, const Granule *parcel, float seconds) {
    float lowest = parcel->position.z - parcel->radius + minf(parcel->velocity.z, 0) * seconds;
    return lowest <= stack->top && stack->top < stack->ceiling;
}

bool bcre_move_parcels(Context *ctx, Bcre *bcre, float seconds) {
    if (!find_hosts(ctx, bcre))
        return false;
    Granules *parcels = &bcre->store->grains;
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < parcels->count; i++) {
        Granule parcel = parcels->items[i];
        parcel.velocity.z -= (float)GRAVITY * seconds;
        uint32_t s = bcre->listed.items[i];
        if (s != NO_INDEX && lands_on(bcre->store->bed.stacks.items + s, &parcel, seconds)) {
            bcre_give(bcre, bcre->store->bed.stacks.items + s, parcel.mass, parcel.mass);
            continue;
        }
        ok = ok && deflect(ctx, bcre, &parcel, seconds);
        Vec3 to = along3(parcel.position, parcel.velocity, seconds);
        if (bcre->barriers.count && obstacles_between(bcre->obstacles, parcel.position, to, GATHER_STILL))
            parcel.velocity = vec3(0, 0, 0);
        else
            parcel.position = to;
        parcels->items[kept++] = parcel;
    }
    parcels->count = kept;
    return ok;
}
