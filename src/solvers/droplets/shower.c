// Rain with Marshall and Palmer's sizes enters the region by its top and its windward sides.
#include "compute/parallel.h"
#include "materials/flakes.h"
#include "solvers/droplets/parts.h"

static const float LARGEST = 5.5e-3f; // m: larger raindrops break up

// Candidates for raindrops, of which those are kept that enter the region.
typedef struct Rainfall {
    float slope, least, most; // of the exponential of diameters
    float gust;               // the greatest stray speed along each level axis
    Vec3 faces;               // the region's areas, across each axis
    float greatest_sweep;     // m3/s
    double per_second;
} Rainfall;

static float diameter_at(const Rainfall *rainfall, float share) {
    return rainfall->least -
           log1pf(share * expm1f(rainfall->slope * (rainfall->least - rainfall->most))) / rainfall->slope;
}

static double mass_of(float diameter) {
    return WATER_DENSITY * PI / 6 * diameter * diameter * diameter;
}

// The mean, over the drops in the air, of their mass times their speed of fall.
static double mean_flux(const DropletLaw *law, const Rainfall *rainfall) {
    enum { BINS = 200 };
    double flux = 0, count = 0;
    for (int bin = 0; bin < BINS; bin++) {
        float diameter = lerpf(rainfall->least, rainfall->most, ((float)bin + 0.5f) / BINS);
        double share = exp(-(double)rainfall->slope * (diameter - rainfall->least));
        flux += share * mass_of(diameter) * droplet_fall_speed(law, diameter), count += share;
    }
    return flux / count;
}

static Rainfall plan_rainfall(const Wetter *w) {
    const Shower *shower = w->shower;
    float scale = w->law->scale, pace = droplet_pace(w->law);
    Vec3 size = box_size(w->store->region);
    Rainfall rainfall = {1 / (raindrop_mean_diameter(fmax(WATER_DENSITY * shower->typical, 0.01 / 3600)) * scale),
                         shower->smallest * scale, LARGEST * scale, pace * (0.4f + 0.25f * length3(shower->wind)),
                         vec3(size.y * size.z, size.x * size.z, size.x * size.y)};
    Vec3 fastest = vec3(pace * fabsf(shower->wind.x) + rainfall.gust, pace * fabsf(shower->wind.y) + rainfall.gust,
                        droplet_fall_speed(w->law, rainfall.most));
    rainfall.greatest_sweep = dot3(rainfall.faces, fastest);
    rainfall.per_second = WATER_DENSITY * shower->rate / mean_flux(w->law, &rainfall) * rainfall.greatest_sweep;
    return rainfall;
}

// A face is chosen by the volume of air that it sweeps. False for a candidate that enters by none.
static bool enter(const Wetter *w, const Rainfall *rainfall, uint64_t key, Landing *drop) {
    float diameter = diameter_at(rainfall, random_unit(key, 0));
    Vec3 stray = vec3(random_unit(key, 1) - random_unit(key, 2), random_unit(key, 3) - random_unit(key, 4), 0);
    Vec3 velocity = raised(along3(scale3(w->shower->wind, droplet_pace(w->law)), stray, rainfall->gust),
                           -droplet_fall_speed(w->law, diameter));
    Vec3 sweeps = mul3(rainfall->faces, vec3(fabsf(velocity.x), fabsf(velocity.y), -velocity.z));
    float choice = random_unit(key, 5) * rainfall->greatest_sweep;
    if (choice >= sweeps.x + sweeps.y + sweeps.z)
        return false;
    Vec3 at = vec3(random_unit(key, 6), random_unit(key, 7), random_unit(key, 8));
    if (choice < sweeps.x)
        at.x = velocity.x < 0;
    else if (choice < sweeps.x + sweeps.y)
        at.y = velocity.y < 0;
    else
        at.z = 1;
    *drop = (Landing){mass_of(diameter), add3(w->store->region.low, mul3(at, box_size(w->store->region))), velocity};
    return true;
}

// What stands outside the region shelters it all the same.
static Landing aim(const Wetter *w, const Rainfall *rainfall, uint64_t key) {
    Landing drop;
    if (!enter(w, rainfall, key, &drop))
        return (Landing){0};
    Vec3 way = unit3(drop.velocity);
    if (!rays_hit(w->rays, drop.position, way, INFINITY, &drop.hit))
        return (Landing){0};
    Vec3 point = along3(drop.position, way, drop.hit.distance);
    if (!wetter_holds(w, drop.hit.at.instance, point) ||
        rays_blocked(w->rays, drop.position, scale3(way, -1), INFINITY))
        return (Landing){0};
    drop.across = wetter_across(w, point), drop.lateness = random_unit(key, 9);
    return drop;
}

bool shower_aim(const Wetter *whole, Pool *pool, Span *span) {
    Rainfall rainfall = plan_rainfall(whole);
    uint64_t key = wetter_key(whole, -2);
    size_t count = 0;
    span->tick_ends = POOL_NEW(pool, size_t, span->ticks);
    for (size_t tick = 0; !pool->failed && tick < span->ticks; tick++)
        span->tick_ends[tick] = count += (size_t)(rainfall.per_second * span->tick + random_unit(key, tick));
    span->landings = POOL_NEW(pool, Landing, count);
    if (pool->failed)
        return false;
    PARALLEL_FOR_MANY(whole->ctx, 8, count)
    for (size_t k = 0; k < count; k++)
        span->landings[k] = aim(whole, &rainfall, random_key(key, k));
    return true;
}

// Only the rain that lands is counted.
void shower_fall(Wetter *w) {
    const Span *span = w->span;
    for (size_t k = w->tick ? span->tick_ends[w->tick - 1] : 0; k < span->tick_ends[w->tick]; k++) {
        const Landing *drop = &span->landings[k];
        if (drop->across < w->low || drop->across >= w->high || drop->mass == 0)
            continue;
        uint32_t index = wetter_add(w, (Droplet){.mass = drop->mass,
                                                 .position = drop->position,
                                                 .normal = {0, 0, 1},
                                                 .velocity = drop->velocity,
                                                 .motion = DROPLET_FLIES});
        if (index == NO_INDEX)
            return;
        w->account.in += drop->mass;
        droplet_strike(w, index, unit3(drop->velocity), &drop->hit, w->time - span->tick * drop->lateness);
    }
}
