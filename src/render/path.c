// The path tracer's main loop. Each rough surface is lit directly by the sun, one lamp and a panorama,
// and then sends the path on. The sun and point lights are only ever sampled, never hit by chance.
#include "materials/sand.h"
#include "render/caustics.h"
#include "render/foam.h"
#include "render/sand.h"
#include "render/scenery.h"
#include "render/snow.h"
#include "render/tracer.h"

enum { MOST_EVENTS = 96, MOST_GLAZE_BOUNDARIES = 8 };
static const float GLAZE_SHADE = 0.55f;     // the share of sunlight that is left in the shadow of an icicle
static const float ROOM_LAMP = 4;           // the light that ferns get from a lit room, over its glow
static const float FERN_SIDE_SHARE = 0.62f; // of a white surface's light, on each side
static const float SHARP_ALPHA = 0.05f;     // the widest gloss in which detail still shows

static void light_by_sun(Tracer *t, const Path *path, const Surface *surface, const Bsdf *bsdf, float glint) {
    const Stage *stage = t->stage;
    const Sky *sky = &stage->sky;
    Vec3 sun = path->blurred && sky->sun_radius < 0.02f ? sky->sun : sky_sample_sun(sky, sampler_pair(t->sampler));
    bool photons = !path->blurred && caustics_cover(stage->caustics, surface->position);
    if (photons)
        deposit(t, path, LAYER_SUN,
                mul3(scale3(bsdf_albedo(bsdf), 1 / PI_F),
                     caustics_irradiance(stage->caustics, surface->position, surface->face)));
    if (dot3(sun, surface->normal) <= 0 || (photons && path->segment.inside && !path->segment.inside->is_glaze))
        return;
    float density;
    Vec3 from = add3(surface_above(surface), surface->lift);
    Vec3 reflected = mul3(sky->sunlight, bsdf_reflect(bsdf, sun, sky->sun_radius, &density));
    if (t->beams && path->bounces == 0) { // nothing has dimmed the path yet
        int i = t->beams->bundle.count++;
        t->beams->bundle.origins[i] = from;
        t->beams->bundle.directions[i] = sun;
        t->beams->reflected[i] = reflected;
        t->beams->glints[i] = scale3(sky->sunlight, glint);
        t->beams->owners[i] = t->sample;
        return;
    }
    Vec3 left = unshadowed(t, path, from, sun, INFINITY, photons ? CROSS_SHEETS : CROSS_BODIES);
    if (stage->bare_rays != stage->rays && !path->bent && path->bounces == 0 && largest3(left) > 0 &&
        rays_blocked(stage->rays, from, sun, INFINITY))
        left = scale3(left, GLAZE_SHADE);
    deposit(t, path, LAYER_SUN, mul3(left, reflected));
    if (glint > 0)
        deposit(t, path, LAYER_CRISP, scale3(mul3(left, sky->sunlight), glint));
}

// Where lamps are faint beside the sky, most of their samples are dropped and the rest weigh more.
static void light_by_lamp(Tracer *t, const Path *path, const Surface *surface, const Bsdf *bsdf) {
    const Stage *stage = t->stage;
    bool dark = stage->sky.darkness > 0.3f;
    int candidates = path->bounces > 0 ? 1 : dark ? 8 : 2;
    float tried = path->bounces > 0 && !dark ? 0.3f : 1;
    if (tried < 1 && sampler_next(t->sampler) >= tried)
        return;
    Vec3 from = add3(surface_above(surface), surface->lift);
    LampSample lamp;
    if (!lamps_sample(stage, from, surface->normal, candidates, t->sampler, &lamp))
        return;
    float chance = minf(1, 2 * luminance(lamp.irradiance) / (luminance(stage->sky.mean) + 1e-9f)), density;
    if (chance < 1 && sampler_next(t->sampler) >= chance)
        return;
    bool has_area = lamp.density > 0;
    Vec3 reflected = bsdf_reflect(bsdf, lamp.direction, has_area ? 0 : 0.05f / lamp.distance + 0.005f, &density);
    Vec3 light =
        mul3(lamp.irradiance, unshadowed(t, path, from, lamp.direction, lamp.distance * 0.999f - rays_margin(from),
                                         has_area ? CROSS_VEILS : CROSS_BODIES));
    deposit(t, path, LAYER_AMBIENT,
            scale3(mul3(light, reflected), (has_area ? balance(lamp.density, density) : 1) / (tried * chance)));
}

static void light_by_panorama(Tracer *t, const Path *path, const Surface *surface, const Bsdf *bsdf) {
    const Panorama *panorama = &t->stage->sky.panorama;
    float density, other;
    Vec3 direction = panorama_sample(panorama, sampler_pair(t->sampler), &density);
    Vec3 reflected = bsdf_reflect(bsdf, direction, 0, &other);
    if (other <= 0 || density <= 0)
        return;
    Vec3 light =
        mul3(panorama_radiance(panorama, direction),
             unshadowed(t, path, add3(surface_above(surface), surface->lift), direction, INFINITY, CROSS_VEILS));
    deposit(t, path, LAYER_AMBIENT, scale3(mul3(light, reflected), balance(density, other) / density));
}

// Russian roulette, by the share of the first surface's light that the path can still bring.
static bool survives(Tracer *t, Path *path, float eagerness) {
    float chance = eagerness * largest3(path->throughput) / maxf(largest3(t->sample->albedo), 1e-3f);
    if (chance >= 1)
        return true;
    path->throughput = scale3(path->throughput, 1 / maxf(chance, 1e-9f));
    return sampler_next(t->sampler) < chance;
}

static bool bounce_off(Tracer *t, Path *path, const Surface *surface, const Bsdf *bsdf) {
    Bounce bounce;
    if (!bsdf_sample(bsdf, sampler_pair(t->sampler), &bounce))
        return false;
    bool clear = bounce.lobe == LOBE_CLEAR;
    path->segment.origin = path->last_lit = clear ? surface_below(surface) : surface_above(surface);
    path->segment.direction = on_side(bounce.direction, clear ? negated(surface->face) : surface->face);
    path->throughput = mul3(path->throughput, bounce.weight);
    path->density = bounce.density;
    path->sun_radius = 0;
    path->blurred |= bounce.lobe == LOBE_MATTE || bsdf->alpha > SHARP_ALPHA;
    path->bent |= clear;
    path->bounces +=
        !clear || (path->blurred && path->bounces == 0); // what lies behind smooth glass is seen first hand
    return survives(t, path, path->bounces <= 1 ? 16 : 1.4f);
}

static void follow(Tracer *t, Path *path);

void follow_branch(Tracer *t, Path branch) {
    Sampler *shared = t->sampler, own = *shared;
    own.draw += 1000 * (uint32_t)branch.splits;
    t->sampler = &own;
    follow(t, &branch);
    t->sampler = shared;
}

// Smooth glass is both seen through and mirrored in, since leaving that to chance would speckle it.
static void look_through(Tracer *t, Path *path, const Surface *surface, Bsdf *bsdf) {
    path->splits++;
    path->bent = true;
    Path through = *path;
    through.segment.origin = surface_below(surface);
    through.throughput = mul3(path->throughput, bsdf->clear);
    follow_branch(t, through);
    bsdf->gloss_chance = minf(bsdf->gloss_chance / maxf(1 - bsdf->clear_chance, 1e-6f), 1);
    bsdf->clear_chance = 0;
}

bool scatter_path(Tracer *t, Path *path, Surface *surface, float footprint) {
    const Stage *stage = t->stage;
    Vec3 view = negated(path->segment.direction);
    bool snow = surface->prop->material.substance == SUBSTANCE_SNOW;
    float glint = 0;
    if (snow) { // its gloss is its glints
        surface->finish.refractive_index = surface->prop->material.wetness > 0 ? surface->finish.refractive_index : 1;
        guide(t, path, surface->finish.colour, surface->normal);
        if (path->bounces == 0) {
            glint = snow_glint(surface, view, stage->sky.sun, footprint);
            view = snow_wander(stage, surface, t->sampler) ? surface->normal : view;
        }
    }
    if (surface->prop->material.grain_size > 0 && !path->blurred && sky_has_sun(&stage->sky))
        sand_let_light_in(surface, stage->sky.sun);
    Bsdf bsdf;
    bsdf_open(&bsdf, &stage->gloss, &surface->finish, surface->normal, view, path->blurred);
    if (!snow)
        guide(t, path, along3(bsdf_albedo(&bsdf), bsdf.clear, bsdf.alpha > SHARP_ALPHA ? 1 : 0),
              scale3(surface->normal, 1.01f - bsdf.clear_chance));
    if (bsdf.clear_chance > 0 && bsdf.alpha <= SHARP_ALPHA && path->bounces == 0 && path->splits < MOST_SPLITS)
        look_through(t, path, surface, &bsdf);
    if (sky_has_sun(&stage->sky))
        light_by_sun(t, path, surface, &bsdf, glint);
    if (stage->lamps.count)
        light_by_lamp(t, path, surface, &bsdf);
    if (stage->sky.kind == SKY_PICTURE)
        light_by_panorama(t, path, surface, &bsdf);
    return bounce_off(t, path, surface, &bsdf);
}

// A particle is too small for shape to matter much: it is matte, and lit through from behind.
static bool meet_particle(Tracer *t, Path *path, const Hit *hit) {
    if (path->bounces > t->stage->bounces)
        return false;
    if (t->sample->distance == 0)
        t->sample->distance = path->travelled;
    const Scene *scene = t->stage->scene;
    const Swarm *swarm = &scene->swarms.items[hit->at.instance];
    Prop prop = {.material = scene->materials.items[swarm->material]};
    bool icy = prop.material.substance != SUBSTANCE_OTHER && prop.material.substance != SUBSTANCE_SAND;
    Vec3 back = negated(path->segment.direction), normal = on_side(hit->normal, back);
    if (swarm->is_powder)
        normal = unit3(add3(scale3(normal, 0.8f), along3(vec3(0, 0, 0.6f), t->stage->sky.sun, 0.25f)));
    if (icy || swarm->discs)
        normal = around_axis(normal, 1 - (icy ? 1.6f : 1) * sampler_next(t->sampler), sampler_next(t->sampler));
    float radius = swarm->spheres[hit->at.triangle].w;
    Vec3 position = along3(path->segment.origin, path->segment.direction, hit->distance);
    Surface surface = {
        .prop = &prop,
        .position = along3(position, normal, icy || swarm->discs || swarm->is_powder ? 2.05f * radius : 0.05f * radius),
        .face = normal,
        .smooth = normal,
        .normal = normal,
        .finish = {rgb_of(prop.material.colour), .refractive_index = 1}};
    if (prop.material.grain_size > 0 && swarm->ids && !path->blurred) {
        uint64_t key = (uint64_t)swarm->ids[hit->at.triangle];
        surface.finish.colour = sand_grain_colour(surface.finish.colour, key);
        surface.normal = sand_facet(key, normal);
        if (swarm->velocities) // light goes deep into a stream, by more bounces than paths take
            surface.lift = scale3(t->stage->sky.sun, -minf(12 * radius, 5e-3f) * logf(1 - sampler_next(t->sampler)));
    }
    prop.material.substance = SUBSTANCE_OTHER;
    path->segment.direction = negated(normal);
    return scatter_path(t, path, &surface, 0);
}

// Light that the path meets at its segment's end, as opposed to light that it went looking for.
static void meet_light(Tracer *t, const Path *path, Vec3 radiance, float light_density) {
    float weight = path->density > 0 && light_density > 0 ? balance(path->density, light_density) : 1;
    deposit(t, path, path->bent ? LAYER_SUN : LAYER_CRISP, scale3(radiance, weight));
}

void meet_sky(Tracer *t, const Path *path) {
    const Sky *sky = &t->stage->sky;
    Vec3 direction = path->segment.direction;
    if (path->bent)
        guide(t, path, grey(1), negated(direction));
    Vec3 radiance = path->blurred ? sky_radiance(sky, direction) : scenery_radiance(sky, direction, path->sun_radius);
    meet_light(t, path, radiance,
               sky->kind == SKY_PICTURE && path->density > 0 ? panorama_density(&sky->panorama, direction) : 0);
}

// Foam is lit from above, whichever side it is seen from.
static bool meet_foam(Tracer *t, Path *path, Surface *surface) {
    static const Prop prop = {.material = {.name = NULL}};
    foam_dress(surface);
    surface->prop = &prop;
    path->segment.inside = NULL;
    path->segment.direction = negated(surface->normal);
    return scatter_path(t, path, surface, 0);
}

// Frost is both seen and seen through, since chance would blur its ferns. False where there is none.
static bool part_at_frost(Tracer *t, Path *path, Surface *surface) {
    if (surface->opacity < 0.004f)
        return false;
    Path through = *path;
    through.splits++;
    through.segment.origin = surface_below(surface);
    through.throughput = scale3(path->throughput, 1 - surface->opacity);
    if (t->sample->distance == 0)
        t->sample->distance = path->travelled;
    follow_branch(t, through);
    path->throughput = scale3(path->throughput, surface->opacity);
    surface->opacity = 1;
    return true;
}

static Vec3 lamp_behind(Vec3 glow) {
    return scale3(lerp3(glow, grey(largest3(glow)), 0.55f), ROOM_LAMP);
}

// Ferns scatter as much light forward as back, so they shine against the sun.
static bool meet_ferns(Tracer *t, Path *path, Surface *surface, float footprint) {
    Surface behind = *surface;
    behind.face = negated(surface->face), behind.normal = negated(surface->normal);
    behind.smooth = negated(surface->smooth), behind.lift = grey(0);
    behind.finish.refractive_index = 1;
    path->throughput = scale3(path->throughput, FERN_SIDE_SHARE);
    Path forward = *path;
    forward.segment.direction = negated(behind.normal);
    Vec3 normal = t->sample->normal;
    if (scatter_path(t, &forward, &behind, footprint)) {
        Hit hit;
        // A glowing pane stands for a room, whose lamp is far brighter and whiter than the walls that show through it.
        if (!t->stage->lamps.count || !rays_hit(t->stage->rays, surface_below(surface), behind.face, 0.05f, &hit) ||
            !prop_glows(&t->stage->props[hit.at.instance]))
            follow_branch(t, forward);
        else
            meet_light(t, path, lamp_behind(surface_emission(t->stage, hit.at)), 0);
    }
    t->sample->normal = normal;
    return scatter_path(t, path, surface, footprint);
}

// False when the path ends.
static bool meet_surface(Tracer *t, Path *path, const Hit *hit) {
    const Stage *stage = t->stage;
    const Prop *prop = &stage->props[hit->at.instance];
    bool spent = path->bounces > stage->bounces;
    if (spent && !prop->see_through && !prop_glows(prop))
        return false;
    float footprint = path->blurred ? 0 : t->ray->spread * path->travelled + 1e-9f;
    Surface surface;
    if (path->blurred)
        surface_roughly_at(stage, hit, path->segment.origin, path->segment.direction, &surface);
    else
        surface_at(stage, hit, path->segment.direction, footprint, &surface);
    if (prop->is_frost && surface.opacity < 1 && path->bounces == 0 && path->splits < MOST_SPLITS &&
        part_at_frost(t, path, &surface) && prop->is_ferns)
        return meet_ferns(t, path, &surface, footprint);
    if (surface.opacity < 1 && !prop_refracts(prop) && sampler_next(t->sampler) >= surface.opacity) {
        path->segment.origin = surface_below(&surface);
        return true;
    }
    if (t->sample->distance == 0)
        t->sample->distance = path->travelled;
    if (prop_glows(prop))
        meet_light(
            t, path, surface.emission,
            lamps_density(&stage->lamps, prop->first_lamp + hit->at.triangle, sub3(surface.position, path->last_lit)));
    if (path->segment.inside && path->segment.inside->is_drops && !prop->see_through)
        surface_under_drop(stage, path->segment.inside, &surface);
    else if (path->segment.inside && path->segment.inside->is_glaze && !prop_refracts(prop))
        surface_immerse(&surface);
    else if (path->segment.inside && stage->scene->wet && !prop_refracts(prop))
        surface.finish.refractive_index = 1.05f; // the map has darkened it, but a film of water has no gloss in water
    if (prop->material.foam_size > 0 && foam_cover(&surface, hit->at, footprint) > sampler_next(t->sampler))
        return !spent && meet_foam(t, path, &surface);
    if (!prop_refracts(prop))
        return !spent && scatter_path(t, path, &surface, footprint);
    // Pieces that overlap are one body, with no boundary within.
    if (path->segment.inside == prop && (surface.from_outside || path->overlaps)) {
        path->overlaps += surface.from_outside ? 1 : -1;
        path->segment.origin = surface_below(&surface);
    } else {
        path->glaze_boundaries += prop->is_glaze;
        path->overlaps = 0;
        if (prop->bloom > 0 && surface.from_outside && !path->bent && !path->blurred)
            meet_bloom(t, path, surface);
        cross_boundary(t, path, &surface);
    }
    return true;
}

// Takes the path along its segment, which ends at `hit` if `solid`. False when the path ends.
static bool advance(Tracer *t, Path *path, bool solid, Hit *hit) {
    const Stage *stage = t->stage;
    Segment *s = &path->segment;
    s->length = solid ? hit->distance : INFINITY;
    if (!solid && s->direction.z > 0) // it has slipped out where water meets a wall
        s->inside = NULL;
    bool particle = (path->blurred ? stage->swarms_scatter : stage->scene->swarms.count > 0) &&
                    rays_hit_particle(stage->rays, s->origin, s->direction, s->length, s->time, hit);
    s->length = particle ? hit->distance : s->length;
    bool is_veiled = s->inside ? s->inside->material.substance == SUBSTANCE_WATER : stage_is_misty(stage);
    if (s->inside && s->inside->is_glaze && solid) {
        veil_by_glaze(t, path);
        is_veiled = false;
    } else if (s->inside && s->inside->material.substance == SUBSTANCE_ICE && solid) {
        if (turn_in_ice(t, path))
            return true;
        is_veiled = stage->scene->volumes.count > 0;
    }
    if (is_veiled) {
        Veil veil = media_veil(stage, s, path->bounces == 0, t->sampler);
        deposit(t, path, LAYER_HAZE, veil.radiance);
        path->throughput = mul3(path->throughput, veil.transmittance);
        if (s->inside && s->inside->material.substance == SUBSTANCE_ICE && !outlasts_cloud(t, path))
            return false;
    }
    if (!solid && !particle) {
        meet_sky(t, path);
        return false;
    }
    path->travelled += s->length;
    return particle ? meet_particle(t, path, hit) : meet_surface(t, path, hit);
}

static void follow(Tracer *t, Path *path) {
    const Segment *s = &path->segment;
    for (int event = 0; event < MOST_EVENTS; event++) {
        Hit hit;
        bool bare = path->blurred || path->glaze_boundaries >= MOST_GLAZE_BOUNDARIES;
        if (bare && s->inside && s->inside->is_glaze)
            path->segment.inside = NULL;
        if (!advance(t, path,
                     rays_hit(bare ? t->stage->bare_rays : t->stage->rays, s->origin, s->direction, INFINITY, &hit),
                     &hit))
            return;
    }
}

void paths_trace(const Stage *stage, int count, const CameraRay *rays, Sampler *samplers, Sample *samples) {
    Bundle bundle = {count};
    for (int i = 0; i < count; i++) {
        bundle.origins[i] = rays[i].origin;
        bundle.directions[i] = rays[i].direction;
    }
    Hit hits[BUNDLE_SIZE];
    unsigned met = rays_hit_bundle(stage->rays, &bundle, hits);
    bool plain_shadows = !stage->any_see_through && !stage->swarms_shade && !stage_is_misty(stage);
    Sunbeams beams;
    beams.bundle.count = 0;
    for (int i = 0; i < count; i++) {
        samples[i] = (Sample){0};
        Tracer tracer = {stage, &rays[i], &samplers[i], &samples[i], plain_shadows ? &beams : NULL};
        Path path = {.segment = {rays[i].origin, rays[i].direction, INFINITY, rays[i].inside, rays[i].time},
                     .throughput = grey(1),
                     .sun_radius = stage->sky.sun_radius};
        if (advance(&tracer, &path, met >> i & 1, &hits[i]))
            follow(&tracer, &path);
    }
    unsigned blocked = beams.bundle.count ? rays_blocked_bundle(stage->rays, &beams.bundle) : 0;
    for (int i = 0; i < beams.bundle.count; i++)
        if (!(blocked >> i & 1)) {
            Vec3 *light = beams.owners[i]->light;
            light[LAYER_SUN] = add3(light[LAYER_SUN], beams.reflected[i]);
            light[LAYER_CRISP] = add3(light[LAYER_CRISP], beams.glints[i]);
        }
}
