// Fitting hulls to the surface and to their volumes, and adding their triangles.
#include "export/droplets/parts.h"

void shaper_free(Shaper *s) {
    ARRAY_FREE(&s->points), ARRAY_FREE(&s->corners);
    ARRAY_FREE(&s->positions), ARRAY_FREE(&s->normals), ARRAY_FREE(&s->velocities);
}

int shaper_sides(const Shaper *s, float radius) {
    return (int)clampf(s->fineness * powf(1000 * radius / s->store->law.scale, 0.6f), LEAST_SIDES, MOST_SIDES);
}

static float sinking(const Shaper *s, Vec3 point) {
    return maxf(1.6f * rays_margin(point), 3e-5f * s->store->law.scale);
}

Vec3 shaper_sunk(const Shaper *s, Vec3 point, Vec3 normal) {
    return along3(point, normal, -sinking(s, point));
}

Vec3 shaper_reach(const Shaper *s, Vec3 from, Vec3 normal, Vec3 offset) {
    enum { TRIES = 6 };
    float lift = 2 * sinking(s, from) + 0.3f * length3(offset);
    Vec3 over = along3(from, normal, lift), down = scale3(normal, -1);
    Hit hit;
    if (rays_hit(s->walls, over, offset, 1, &hit))
        offset = scale3(offset, maxf(0.98f * hit.distance, 0.05f));
    for (int k = 0; k < TRIES; k++, offset = scale3(offset, 0.72f))
        if (rays_hit(s->walls, add3(over, offset), down, lift + 0.6f * length3(offset), &hit))
            return shaper_sunk(s, along3(add3(over, offset), down, hit.distance), normal);
    return shaper_sunk(s, add3(from, offset), normal);
}

// Between the ring `band` and the next, where the poles count as rings. Gives how many triangles there are.
static int band_triangles(int sides, int rings, int band, int k, uint32_t triangles[2][3]) {
    uint32_t here = (uint32_t)(1 + band * sides + k), next = (uint32_t)(1 + band * sides + (k + 1) % sides);
    uint32_t over = band ? here - (uint32_t)sides : 0, over_next = band ? next - (uint32_t)sides : 0;
    if (band == rings)
        here = next = (uint32_t)(1 + rings * sides);
    int count = 0;
    if (band < rings)
        triangles[count][0] = over, triangles[count][1] = here, triangles[count++][2] = next;
    if (band > 0)
        triangles[count][0] = over, triangles[count][1] = next, triangles[count++][2] = over_next;
    return count;
}

static double hull_volume(const Shaper *s, int sides, int rings, float stretch) {
    const HullPoint *points = s->points.items;
    double volume = 0;
    for (int quad = 0; quad < (rings + 1) * sides; quad++) {
        uint32_t triangles[2][3];
        for (int t = band_triangles(sides, rings, quad / sides, quad % sides, triangles); t-- > 0;) {
            Vec3 c[3];
            for (int k = 0; k < 3; k++) {
                const HullPoint *point = &points[triangles[t][k]];
                c[k] = along3(sub3(point->foot, points->foot), point->up, stretch * point->height);
            }
            volume += prism_volume(c[0], c[1], c[2], 0);
        }
    }
    return volume;
}

void shaper_add_hull(Shaper *s, int sides, float volume, int hidden) {
    if (!context_running(s->ctx))
        return;
    int rings = (int)(s->points.count - 2) / sides, bands = hidden ? rings - hidden : rings + 1;
    double plain = hull_volume(s, sides, rings, 1);
    float stretch = plain > 0 ? clampf((float)(volume / plain), 0.05f, 2) : 1;
    size_t first = s->positions.count, count = hidden ? (size_t)(1 + bands * sides) : s->points.count;
    for (size_t v = 0; v < count; v++) {
        const HullPoint *point = &s->points.items[v];
        if (!ARRAY_PUSH(s->ctx, &s->positions, along3(point->foot, point->up, stretch * point->height)) ||
            !ARRAY_PUSH(s->ctx, &s->normals, point->normal) || !ARRAY_PUSH(s->ctx, &s->velocities, point->velocity))
            return;
    }
    for (int quad = 0; quad < bands * sides; quad++) {
        uint32_t triangles[2][3];
        for (int k = 0, end = 3 * band_triangles(sides, rings, quad / sides, quad % sides, triangles); k < end; k++)
            if (!ARRAY_PUSH(s->ctx, &s->corners, (uint32_t)first + triangles[k / 3][k % 3]))
                return;
    }
}
