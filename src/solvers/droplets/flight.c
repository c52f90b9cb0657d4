// Drops in the air, and their impacts: they flatten, and the hardest throw off satellites.
#include "solvers/droplets/parts.h"

static const float FINEST = 1.1e-4f;   // the radius of the smallest satellite at true size, m
static const float LEFT_SHARE = 0.65f; // of satellites, which the recoiling rim leaves on the surface
enum { MOST_SATELLITES = 5 };

// Leaves a satellite on the surface under the splash's rim, or else throws it from there.
static void cast_off(Wetter *w, const Droplet *parent, double mass, Vec3 out, uint64_t key) {
    Vec3 from = wetter_above(w, parent), down = scale3(parent->normal, -1);
    float reach = parent->splat * (1 + 1.5f * random_unit(key, 0));
    Droplet satellite = {.mass = mass, .position = from, .normal = parent->normal, .motion = DROPLET_FLIES};
    Hit hit;
    if (!rays_blocked(w->rays, from, out, 1.05f * reach))
        satellite.position = along3(from, out, reach);
    bool stays = random_unit(key, 1) < LEFT_SHARE &&
                 rays_hit(w->rays, satellite.position, down, 2 * wetter_lift(w, from) + 0.3f * reach, &hit) &&
                 wetter_holds(w, hit.at.instance, satellite.position);
    if (stays) {
        satellite.position = along3(satellite.position, down, hit.distance);
        satellite.normal = scale3(hit.normal, dot3(hit.normal, down) > 0 ? -1 : 1);
    } else {
        satellite.velocity = scale3(along3(out, parent->normal, 0.2f + 0.6f * random_unit(key, 2)),
                                    length3(parent->velocity) * (0.05f + 0.2f * random_unit(key, 3)));
    }
    uint32_t index = wetter_add(w, satellite);
    if (index != NO_INDEX && stays)
        droplet_settle(w, index);
}

void droplet_strike(Wetter *w, uint32_t index, Vec3 way, const Hit *hit, double time) {
    Droplet drop = *wetter_drop(w, index);
    drop.position = along3(drop.position, way, hit->distance);
    drop.normal = scale3(hit->normal, dot3(hit->normal, way) > 0 ? -1 : 1);
    if (!wetter_holds(w, hit->at.instance, drop.position)) {
        wetter_lose(w, wetter_drop(w, index));
        return;
    }
    Impact impact = droplet_impact(w->law, drop.mass, fabsf(dot3(drop.velocity, drop.normal)));
    drop.struck = time, drop.splat = impact.splat;
    double scattered = impact.scattered * drop.mass;
    float sizes = droplet_ball_radius(scattered) / (2 * FINEST * w->law->scale);
    int count = (int)minf(sizes * square(sizes), MOST_SATELLITES);
    uint64_t key = wetter_key(w, drop.id);
    for (int k = 0; k < count; k++) { // an oblique impact throws them forward
        uint64_t own = random_key(key, (uint64_t)k);
        double mass = scattered / count * (0.125 + 0.875 * square(random_unit(own, 4)));
        Vec3 out =
            add3(direction_about(drop.normal, 1, random_unit(own, 5)), in_plane3(scale3(way, 0.8f), drop.normal));
        drop.mass -= mass;
        cast_off(w, &drop, mass, unit3(out), own);
    }
    drop.velocity = vec3(0, 0, 0); // the surface takes its momentum while it is thin
    *wetter_drop(w, index) = drop;
    droplet_settle(w, index);
}

// The drag is that which gives it its speed of fall.
void droplet_fly(Wetter *w, uint32_t index, float seconds) {
    Droplet *drop = wetter_drop(w, index);
    Vec3 wind = scale3(w->shower->wind, 0.5f * droplet_pace(w->law)), relative = sub3(drop->velocity, wind);
    float terminal = droplet_fall_speed(w->law, 2 * droplet_ball_radius(drop->mass));
    float braking = 1 + seconds * (float)GRAVITY * length3(relative) / square(terminal);
    Vec3 before = drop->velocity;
    drop->velocity = along3(wind, raised(relative, -(float)GRAVITY * seconds), 1 / braking);
    Vec3 travel = scale3(add3(before, drop->velocity), seconds / 2), way = unit3(travel);
    Hit hit;
    if (rays_hit(w->rays, drop->position, way, length3(travel) + 2 * rays_margin(drop->position), &hit)) {
        droplet_strike(w, index, way, &hit, w->time);
        return;
    }
    drop->position = add3(drop->position, travel);
    Box air = w->store->region;
    air.high.z = INFINITY;
    air.low.z -= 0.25f * largest3(box_size(w->store->region)); // so that drips are seen to fall
    if (!boxes_meet(air, (Box){drop->position, drop->position}))
        wetter_lose(w, drop);
}
