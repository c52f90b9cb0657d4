// Parcels against the objects that they carry along, or that plough through them.
#include "geometry/closest.h"
#include "solvers/avalanche/bingham.h"
#include "solvers/rigid/resistance.h"

static const float FRICTION = 0.4f;
static const float EASING = 0.1f; // of an overlap, in a step

// What an object would do to a parcel's velocity if it were infinitely heavy.
typedef struct Nudge {
    uint32_t parcel;
    Vec3 change;
} Nudge;

static bool find_nudge(Context *ctx, Descent *d, size_t part, uint32_t i, float dt) {
    Bingham *b = d->engine;
    const Parcel *p = &d->avalanche->parcels.items[i];
    float radius = 0.5f * d->avalanche->spacing, least = 2 * radius;
    const Barrier *nearest = NULL;
    Vec3 foot = {0};
    b->near.count = 0;
    if (!obstacles_gather_part(ctx, d->setup.obstacles, part, box_padded((Box){p->position, p->position}, least),
                               &b->near))
        return false;
    for (const Barrier *barrier = b->near.items; barrier < b->near.items + b->near.count; barrier++) {
        Vec3 point = triangle_closest(barrier->corners, p->position);
        if (length3(sub3(p->position, point)) < least)
            least = length3(sub3(p->position, point)), foot = point, nearest = barrier;
    }
    if (!nearest)
        return true;
    Vec3 normal = unit3(sub3(p->position, foot)),
         slip = sub3(p->velocity, obstacles_velocity(d->setup.obstacles, nearest, foot));
    Vec3 change = wall_resistance(along3(slip, normal, (least > radius ? 1 : EASING) * (least - radius) / dt), normal,
                                  FRICTION, 0);
    return dot3(change, change) == 0 || ARRAY_PUSH(ctx, &b->nudges, (Nudge){i, change});
}

// A body's mass is shared among the parcels that touch it, so that together they cannot throw it.
static void share_nudges(Descent *d, size_t part, PartView view) {
    const Bingham *b = d->engine;
    double touching = 0;
    for (size_t n = 0; n < b->nudges.count; n++)
        touching += d->avalanche->parcels.items[b->nudges.items[n].parcel].mass;
    Shove shove = {0};
    for (size_t n = 0; n < b->nudges.count; n++) {
        Parcel *p = &d->avalanche->parcels.items[b->nudges.items[n].parcel];
        Vec3 change = scale3(b->nudges.items[n].change, (float)(1 / (1 + 3 * touching / view.mass)));
        Vec3 impulse = scale3(change, -(float)p->mass);
        p->velocity = add3(p->velocity, change);
        shove =
            (Shove){add3(shove.impulse, impulse), add3(shove.turn, cross3(sub3(p->position, view.centre), impulse))};
    }
    obstacles_shove(d->setup.obstacles, part, shove);
}

bool bingham_meet_bodies(Context *ctx, Descent *d, float dt) {
    const Parcels *parcels = &d->avalanche->parcels;
    Bingham *b = d->engine;
    for (size_t part = 1; part < obstacles_part_count(d->setup.obstacles); part++) {
        PartView view = obstacles_part(d->setup.obstacles, part);
        Box reach = box_padded(view.bounds, d->avalanche->spacing);
        b->nudges.count = 0;
        for (uint32_t i = 0; i < parcels->count; i++)
            if (boxes_meet(reach, (Box){parcels->items[i].position, parcels->items[i].position}) &&
                !find_nudge(ctx, d, part, i, dt))
                return false;
        if (b->nudges.count)
            share_nudges(d, part, view);
    }
    return true;
}
