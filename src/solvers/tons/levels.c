// Rays that march through levels, in place of those of rays.h.
#include "solvers/tons/levels.h"

static const float STRIDE = 0.5f; // cells; nothing that voxels can hold is thinner

typedef LevelSolid Rays;

typedef struct Hit {
    struct {
        uint32_t instance;
    } at;
    float distance;
    Vec3 normal;
} Hit;

Vec3 level_solid_normal(const LevelSolid *solid, Vec3 place) {
    float slope[3];
    for (int k = 0; k < 3; k++)
        slope[k] = level_solid_at(solid, add3(place, axis_vector(k, 0.5f))) -
                   level_solid_at(solid, add3(place, axis_vector(k, -0.5f)));
    return unit3(vec3(slope[0], slope[1], slope[2]));
}

// A ray that starts inside, where the solid has grown over a drop, hits at once unless it is on its way out.
static bool rays_hit(const Rays *solid, Vec3 origin, Vec3 way, float reach, Hit *hit) {
    float before = level_solid_at(solid, origin);
    for (float from = 0; from < reach;) {
        float to = minf(from + maxf(before, STRIDE), reach), level = level_solid_at(solid, along3(origin, way, to));
        if (level < minf(before, 0)) {
            *hit = (Hit){.distance = lerpf(from, to, maxf(before, 0) / (before - level))};
            hit->normal = level_solid_normal(solid, along3(origin, way, hit->distance));
            return dot3(hit->normal, way) < 0;
        }
        from = to, before = level;
    }
    return false;
}

static bool rays_blocked(const Rays *solid, Vec3 origin, Vec3 way, float reach) {
    return rays_hit(solid, origin, way, reach, &(Hit){0});
}

#include "solvers/tons/flow_physics.h"

bool drop_run_on_levels(Drop *drop, const LevelSolid *solid, Vec3 push, float length, float lift) {
    return run_drop(drop, solid, push, length, lift);
}
