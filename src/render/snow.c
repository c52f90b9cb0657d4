// Subsurface light as a walk of two flights, one in and one out, instead of the hundreds that real
// light takes. It keeps what shows: soft shadow edges with blue fringes, and glowing thin rims.
#include "render/snow.h"

#include "render/land.h"

static const float MEAN_FLIGHT = 0.022f; // metres
static const float SHALLOW_SHARE = 0.4f; // of light that leaves where it entered, and so shows the grain
// Per metre of flight, which stands for a far longer winding path. Ice absorbs red most.
static const Vec3 ABSORPTION = {4.5f, 1.6f, 0};

static bool is_snow(const Stage *stage, const Hit *hit) {
    return stage->props[hit->at.instance].material.substance == SUBSTANCE_SNOW;
}

// Where a flight within snow ends. If its meshes overlap, that is not at a surface which has more snow beyond it.
static bool fly(const Stage *stage, bool overlaps, Vec3 origin, Vec3 direction, float reach, Hit *hit) {
    bool found = false;
    float gone = 0;
    Hit next;
    for (int k = 0; k < (overlaps ? 4 : 1) && rays_hit(stage->rays, along3(origin, direction, gone), direction,
                                                       found ? 12 * MEAN_FLIGHT : reach - gone, &next);
         k++) {
        bool leaves = is_snow(stage, &next) && !prop_entered(&stage->props[next.at.instance], &next, direction);
        if (found && !leaves)
            break;
        gone = next.distance += gone;
        if (!overlaps || leaves || !is_snow(stage, &next))
            *hit = next, found = true;
        gone += rays_margin(origin);
    }
    return found;
}

bool snow_wander(const Stage *stage, Surface *surface, Sampler *sampler) {
    Vec2 inward = sampler_pair(sampler), outward = sampler_pair(sampler);
    float chance = (sampler_next(sampler) - SHALLOW_SHARE) / (1 - SHALLOW_SHARE);
    if (chance < 0 || !surface->from_outside || surface->prop->material.alpha_mode != ALPHA_OPAQUE)
        return false;
    if (rays_margin(surface->position) > 0.1f * MEAN_FLIGHT) // far from the origin, floats cannot follow the flights
        return false;
    float flight = -MEAN_FLIGHT * logf(maxf(1 - chance, 1e-3f)) + 1e-4f, travelled = 0;
    Vec3 origin = surface_below(surface), direction = sample_cosine(negated(surface->face), inward);
    Hit hit;
    bool overlaps = surface->prop->material.is_overlapped;
    if (!fly(stage, overlaps, origin, direction, flight, &hit)) {
        origin = along3(origin, direction, flight);
        direction = sample_cosine(surface->face, outward);
        travelled = flight;
        if (!fly(stage, overlaps, origin, direction, 12 * MEAN_FLIGHT, &hit))
            return false;
    }
    if (!is_snow(stage, &hit) || prop_entered(&stage->props[hit.at.instance], &hit, direction))
        return false;
    // The land and the snow that it continues overlap, and no light reaches the lower one.
    Vec3 exit = along3(origin, direction, hit.distance), up = {0, 0, 1};
    Hit upper;
    if (stage_has_land(stage) && !land_surrounds(&stage->land, exit) &&
        rays_hit(stage->rays, raised(exit, rays_margin(exit)), up, 1, &upper) && is_snow(stage, &upper) &&
        upper.normal.z > 0)
        return false;
    // Dividing by the mean loss keeps the albedo of level, evenly lit snow.
    Vec3 restored = mul3(surface->finish.colour, along3(grey(1), ABSORPTION, 2.2f * MEAN_FLIGHT));
    // Light that reaches the underside comes back as from deep snow, or a blanket's thin edge would
    // show as a dark line against the dusting.
    if (hit.normal.z * dot3(hit.normal, direction) < 0 && fabsf(hit.normal.z) > 0.7f && surface->face.z > 0) {
        surface->finish.colour = mul3(restored, attenuation(ABSORPTION, 2.2f * flight));
        return false;
    }
    Vec3 colour = mul3(restored, attenuation(ABSORPTION, travelled + hit.distance));
    surface_at(stage, &hit, dot3(hit.normal, direction) > 0 ? negated(hit.normal) : hit.normal, 0, surface);
    surface->finish.colour = colour;
    return true;
}

// Space is cut into cells about a pixel wide, each with one face that points anywhere. Cells are
// fixed to the world, so glints stay in place and twinkle as the camera moves.
float snow_glint(const Surface *surface, Vec3 view, Vec3 sun, float footprint) {
    const float cap = 0.0022f; // 1 - cosine of the angle within which a face catches the sun
    uint64_t key = surface_cell(surface->position, maxf(0.5f * footprint, 4e-4f));
    Vec3 face = around_axis(surface->smooth, random_unit(key, 0), random_unit(key, 1));
    float miss = (1 - dot3(face, unit3(add3(view, sun)))) / cap;
    if (miss >= 1)
        return 0;
    // A distant crystal fills less of its pixel.
    return 3.5f * square(random_unit(key, 2)) * (1 - miss) * minf(1, 0.025f / footprint);
}
