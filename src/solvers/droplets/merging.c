// Drops that touch become one, with their mass and momentum.
#include "solvers/droplets/parts.h"

// Radii at true size, m; what would make a drop wider drains away. A corner wicks water along itself, and a hanging
// drop needs room to grow until it drips.
static const float WIDEST_IN_CORNER = 0.004f, WIDEST_PUDDLE = 0.0065f, WIDEST_HANGING = 0.012f;

// Drops on the two sides of a sheet or a wall do not touch.
static bool touch(const Wetter *w, const Droplet *a, const Droplet *b) {
    Vec3 gap = sub3(b->position, a->position);
    return dot3(gap, gap) < square(a->radius + b->radius) && a != b && b->mass > 0 && b->motion != DROPLET_FLIES &&
           dot3(a->normal, b->normal) > -0.3f &&
           !rays_blocked(w->rays, along3(wetter_above(w, a), a->normal, 0.3f * a->radius),
                         along3(along3(gap, b->normal, 0.3f * b->radius), a->normal, -0.3f * a->radius), 1);
}

Droplet *droplet_find_touching(const Wetter *w, const Droplet *drop) {
    Vec3 points[MOST_COVER];
    float half = FINDER_REACH / 2 * w->law->scale;
    for (size_t k = 0, count = finder_cover(w, drop, points); k < count; k++) {
        Search search = finder_search(w, FIND_DROPS, points[k], half + minf(drop->radius, half));
        for (uint32_t index; (index = search_next(&search)) != NO_INDEX;)
            if (touch(w, drop, wetter_drop(w, index)))
                return wetter_drop(w, index);
    }
    return NULL;
}

// Moves a drop to the surface under a point, if nothing is in the way and that surface is like its own.
static void shift_to(const Wetter *w, Droplet *drop, Vec3 point) {
    Vec3 from = wetter_above(w, drop), way = in_plane3(sub3(point, drop->position), drop->normal);
    Vec3 over = add3(from, way), down = scale3(drop->normal, -1);
    Hit hit;
    if (rays_blocked(w->rays, from, way, 1.05f) ||
        !rays_hit(w->rays, over, down, 2 * wetter_lift(w, from) + 0.3f * length3(way), &hit) ||
        fabsf(dot3(hit.normal, down)) < 0.8f)
        return;
    drop->position = along3(over, down, hit.distance);
    drop->normal = scale3(hit.normal, dot3(hit.normal, down) > 0 ? -1 : 1);
}

// The heavier one lives on, in the first one's place in the list.
static void merge(Wetter *w, Droplet *drop, Droplet *other) {
    Droplet heavy = drop->mass >= other->mass ? *drop : *other, light = drop->mass >= other->mass ? *other : *drop;
    float share = (float)(light.mass / (heavy.mass + light.mass));
    heavy.mass += light.mass;
    heavy.motion = drop->motion;
    if (heavy.knot == NO_INDEX || (light.knot != NO_INDEX && length3(light.velocity) > length3(heavy.velocity)))
        heavy.knot = light.knot;
    if (light.struck > heavy.struck)
        heavy.struck = light.struck, heavy.splat = light.splat;
    shift_to(w, &heavy, lerp3(heavy.position, light.position, share));
    heavy.velocity = in_plane3(lerp3(heavy.velocity, light.velocity, share), heavy.normal);
    heavy.radius = droplet_rest_radius(w->law, heavy.mass, heavy.normal);
    float widest = heavy.normal.z < -0.1f      ? WIDEST_HANGING
                   : length3(heavy.crease) > 0 ? WIDEST_IN_CORNER
                                               : WIDEST_PUDDLE;
    float excess = heavy.radius / (widest * w->law->scale);
    if (excess > 1) {
        double kept = heavy.mass / (excess * square(excess));
        w->account.out += heavy.mass - kept;
        heavy.mass = kept;
        heavy.radius = droplet_rest_radius(w->law, kept, heavy.normal);
    }
    *drop = heavy;
    other->mass = 0;
}

void droplet_coalesce(Wetter *w, Droplet *drop) {
    for (Droplet *other; (other = droplet_find_touching(w, drop));)
        merge(w, drop, other);
}
