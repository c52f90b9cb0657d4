// Paths at the boundaries of ice and water, and within them.
#include "render/tracer.h"

static const float ICE_ANISOTROPY = 0.3f;
static const float SUN_THROUGH_BODIES = 0.05f; // radians: seen through ice it is drawn wide, to be found at all

// The mirror images of the sun and of point lights, which no path can hit.
static void light_boundary(Tracer *t, const Path *path, const Surface *surface, float ratio) {
    const Stage *stage = t->stage;
    Vec3 view = negated(path->segment.direction), from = surface_above(surface);
    LampSample lights[2] = {{stage->sky.sun, stage->sky.sunlight, INFINITY}};
    int count = 1 + (stage->lamps.lights.count && stage->lamps.count &&
                     lamps_sample(stage, from, surface->normal, 2, t->sampler, &lights[1]) && lights[1].density == 0);
    for (int k = 0; k < count; k++) {
        float share = boundary_reflect(surface->normal, view, lights[k].direction, surface->finish.roughness, ratio,
                                       k ? 0.05f / lights[k].distance + 0.005f : 2 * stage->sky.sun_radius);
        if (share > 1e-3f)
            deposit(t, path, LAYER_CRISP,
                    mul3(scale3(lights[k].irradiance, share),
                         unshadowed(t, path, from, lights[k].direction, lights[k].distance * 0.999f, CROSS_SHEETS)));
    }
}

// At the first boundaries that the eye meets, both ways are followed; later one is drawn by Fresnel's odds.
void cross_boundary(Tracer *t, Path *path, const Surface *surface) {
    const Prop *prop = surface->prop;
    float ratio = surface->from_outside ? prop->body.refractive_index : 1 / prop->body.refractive_index;
    if (!path->blurred && surface->from_outside)
        light_boundary(t, path, surface, ratio);
    Vec3 view = negated(path->segment.direction), refracted;
    Vec3 facet = boundary_facet(surface->normal, view, surface->finish.roughness, sampler_pair(t->sampler));
    float reflectance = fresnel(dot3(view, facet), ratio), luck = sampler_next(t->sampler);
    bool split = path->bounces == 0 && path->splits++ < MOST_SPLITS && reflectance < 1;
    path->density = path->sun_radius = 0;
    path->bent = true;
    Path mirrored = *path;
    mirrored.segment.origin = surface_above(surface);
    mirrored.segment.direction = on_side(mirror(view, facet), surface->face);
    if (!refract(view, facet, ratio, &refracted) || (!split && luck < reflectance)) {
        *path = mirrored;
        return;
    }
    path->segment.origin = surface_below(surface);
    path->segment.direction = on_side(refracted, negated(surface->face));
    path->segment.inside = surface->from_outside ? prop : NULL;
    path->throughput = scale3(path->throughput, (split ? 1 - reflectance : 1) / (prop->is_glaze ? 1 : square(ratio)));
    path->sun_radius = path->bounces == 0 ? maxf(SUN_THROUGH_BODIES, t->stage->sky.sun_radius) : 0;
    float chance = minf(1, (path->splits == 1 ? 50 : 5) * reflectance);
    if (split && luck < chance) {
        mirrored.throughput = scale3(mirrored.throughput, reflectance / chance);
        follow_branch(t, mirrored);
    }
}

static Vec3 sample_phase(Vec3 direction, float anisotropy, Vec2 u) {
    float g = anisotropy, s = (1 - g * g) / (1 - g + 2 * g * u.x);
    return around_axis(direction, clampf((1 + g * g - s * s) / (2 * g), -1, 1), u.y);
}

// Sunlight that something within ice turns toward the eye.
static void light_in_ice(Tracer *t, const Path *path, Layer layer) {
    const Sky *sky = &t->stage->sky;
    const Segment *s = &path->segment;
    if (sky_has_sun(sky))
        deposit(t, path, layer,
                mul3(scale3(sky->sunlight, phase(dot3(sky->sun, s->direction), ICE_ANISOTROPY)),
                     unshadowed(t, path, s->origin, sky->sun, INFINITY, CROSS_BODIES)));
}

// Glaze is thin, so what it scatters is added as a veil, lit by the sun and by one direction of the sky or the land.
void veil_by_glaze(Tracer *t, Path *path) {
    const Segment *s = &path->segment;
    const Sky *sky = &t->stage->sky;
    float lost = -expm1f(-s->inside->body.scattering * s->length);
    if (lost < 0.004f)
        return;
    Vec3 middle = along3(s->origin, s->direction, 0.5f * s->length);
    Vec2 u = sampler_pair(t->sampler);
    bool sunward = sky_has_sun(sky) && sampler_next(t->sampler) < 0.5f;
    Vec3 way = sunward ? sky->sun : around_axis(vec3(0, 0, 1), u.x, u.y);
    Vec3 source = sunward ? scale3(sky->sunlight, phase(dot3(way, s->direction), ICE_ANISOTROPY))
                          : lerp3(sky->mean, sky->land, 0.5f);
    Vec3 light = mul3(source, unshadowed(t, path, middle, way, INFINITY, CROSS_BODIES));
    guide(t, path, grey(lost), scale3(t->ray->direction, -lost));
    deposit(t, path, LAYER_AMBIENT, scale3(light, sky_has_sun(sky) ? 2 * lost : lost));
    path->throughput = scale3(path->throughput, 1 - lost);
}

// A true random walk through cloudy ice, and bubbles, which mirror or spread light. True when the path
// turned before the segment's end.
bool turn_in_ice(Tracer *t, Path *path) {
    Segment *s = &path->segment;
    const Body *body = &s->inside->body;
    float flight = body->scattering > 0 ? -logf(1 - sampler_next(t->sampler)) / body->scattering : INFINITY, distance;
    Vec3 normal;
    bool bubble = s->inside->material.bubbles > 0 && !path->blurred && media_find_bubble(s, &distance, &normal) &&
                  distance < flight;
    distance = bubble ? distance : minf(flight, s->length);
    path->throughput = mul3(path->throughput, attenuation(body->absorption, minf(distance, 1e5f)));
    if (!(distance < s->length))
        return false;
    s->origin = along3(s->origin, s->direction, distance);
    if (bubble) { // its image of the sun is too small to find, so it is spread over the bubble
        light_in_ice(t, path, LAYER_CRISP);
        path->sun_radius = 0;
        Vec3 back = negated(s->direction), inside;
        float ratio = 1 / body->refractive_index;
        if (sampler_next(t->sampler) < fresnel(dot3(back, normal), ratio) || !refract(back, normal, ratio, &inside))
            s->direction = mirror(back, normal);
        else // leaving the sphere turns it as much again
            s->direction = mirror(s->direction, inside);
        return true;
    }
    guide(t, path, grey(1), negated(t->ray->direction));
    light_in_ice(t, path, LAYER_AMBIENT);
    s->direction = sample_phase(s->direction, ICE_ANISOTROPY, sampler_pair(t->sampler));
    path->bounces += path->bounces == 0;
    path->blurred = true;
    path->density = path->sun_radius = 0;
    return true;
}

// The bloom on carved ice is matte, and shows a form that refraction alone would hide. The rest of the path goes on.
void meet_bloom(Tracer *t, Path *path, Surface surface) {
    static const Prop prop = {.material = {.name = NULL}};
    float share =
        1 - powf(1 - surface.prop->bloom, 1 / (0.3f - 0.7f * minf(dot3(path->segment.direction, surface.normal), 0)));
    Path matte = *path;
    matte.throughput = scale3(path->throughput, share);
    path->throughput = scale3(path->throughput, 1 - share);
    surface.prop = &prop, surface.finish = (Finish){vec3(0.8f, 0.88f, 0.95f), .roughness = 1, .refractive_index = 1};
    if (scatter_path(t, &matte, &surface, 0) &&
        !rays_blocked(t->stage->rays, matte.segment.origin, matte.segment.direction, 0.1f * path->travelled))
        meet_sky(t, &matte); // too faint to be worth a path of its own
}

// Russian roulette for a path that a cloud in ice has dimmed, which would else be mirrored about in it for long.
bool outlasts_cloud(Tracer *t, Path *path) {
    float chance = 5 * largest3(path->throughput);
    if (chance >= 1)
        return true;
    path->throughput = scale3(path->throughput, 1 / maxf(chance, 1e-9f));
    return sampler_next(t->sampler) < chance;
}
