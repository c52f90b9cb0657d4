// The pattern of foam.
#include "render/foam.h"

#include "base/random.h"

// Foam gathers where noise of three sizes is near zero, which is along winding lines. Fine lines fade with distance.
static float lace(Vec3 point, float blur) {
    float sum = 0.35f * noise3(70, scale3(point, 0.31f));
    for (int octave = 0; octave < 3; octave++) {
        float scale = (float)(1 + octave * octave * 2), weight = 0.5f - 0.12f * (float)octave;
        float line = minf(3.2f * fabsf(noise3(71 + (uint64_t)octave, scale3(point, scale))), 1);
        sum += weight * lerpf(line, 0.55f, smoothstep(0.25f, 0.8f, blur * scale));
    }
    return sum;
}

float foam_cover(const Surface *surface, Anchor at, float footprint) {
    const Mesh *mesh = surface->prop->mesh;
    const uint32_t *v = mesh->triangles[at.triangle];
    if (!mesh->colours)
        return 0;
    float foam =
        1 - (mesh->colours[v[0]].w * (1 - at.u - at.v) + mesh->colours[v[1]].w * at.u + mesh->colours[v[2]].w * at.v);
    float size = surface->prop->material.foam_size;
    if (foam < 0.01f || footprint == 0)
        return 0.8f * foam * foam;
    float thickness = 1.3f * foam - lace(scale3(surface->position, 1 / size), footprint / size);
    return smoothstep(-0.22f, 0.3f, thickness) * smoothstep(0, 0.2f, foam) * 0.97f;
}

void foam_dress(Surface *surface) {
    Vec3 water = rgb_of(surface->prop->material.colour);
    if (!surface->from_outside)
        surface->face = negated(surface->face), surface->smooth = negated(surface->smooth), surface->lift = grey(0);
    // Thick foam is heaped in billows, between which the water shows.
    Vec3 at = scale3(surface->position, 1.3f / surface->prop->material.foam_size), tilt = {0};
    float height = 0;
    for (int octave = 0; octave < 2; octave++, at = scale3(at, 2.7f)) {
        float here = fabsf(noise3(75, at)), weight = octave ? 0.6f : 1;
        tilt = along3(tilt,
                      vec3(here - fabsf(noise3(75, add3(at, vec3(0.1f, 0, 0)))),
                           here - fabsf(noise3(75, add3(at, vec3(0, 0.1f, 0)))), 0),
                      5 * weight);
        height += weight * here;
    }
    surface->normal = unit3(add3(surface->smooth, in_plane3(tilt, surface->smooth)));
    float raised_part = smoothstep(0, 0.45f, height);
    surface->finish =
        (Finish){scale3(lerp3(grey(1), water, lerpf(0.6f, 0.12f, raised_part)), lerpf(0.58f, 0.85f, raised_part)),
                 .roughness = 1, .refractive_index = 1};
}
