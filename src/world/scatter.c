// Foreseeing how widely particles will spread. The figures in bytes are fitted to measured peaks.
#include "world/scatter.h"

#include "geometry/bricks.h"
#include "world/pouring.h"

Scatter scatter_count(Context *ctx, const Vec3 *positions, size_t stride, size_t count, float spacing) {
    Bricks cubes = {0};
    for (size_t i = 0; i < count; i++) {
        Vec3 at = scale3(*(const Vec3 *)((const char *)positions + i * stride), 1 / (BRICK_SIDE * spacing));
        if (largest3(at) < 1e6f &&
            !bricks_add(ctx, &cubes, (int32_t)floorf(at.x), (int32_t)floorf(at.y), (int32_t)floorf(at.z), 0))
            break;
    }
    Scatter scatter = {(double)count, fmin((double)count, 3 * (double)cubes.count)};
    bricks_free(&cubes);
    return scatter;
}

double scatter_surfacing_bytes(Scatter scatter, bool is_liquid) {
    return is_liquid ? 280 * scatter.count + 1900 * scatter.loose : 150 * scatter.count + 3300 * scatter.loose;
}

// In plan, as seen from a point. `escapes` gets the share of the ways in which nothing stands within reach.
static double open_area(const World *world, Vec3 eye, float reach, double *escapes) {
    enum { RAYS = 32 };
    double area = *escapes = 0;
    for (int k = 0; k < RAYS; k++) {
        float turn = 2 * PI_F * ((float)k + 0.3f) / RAYS;
        Hit hit;
        bool meets = rays_hit(world->rays, eye, vec3(cosf(turn), sinf(turn), 0), reach, &hit);
        area += PI / RAYS * square(meets ? hit.distance : reach), *escapes += meets ? 0 : 1.0 / RAYS;
    }
    return area;
}

// The share of a volume that the walls round a landing place hold, filled in layers up to where they are mostly open.
// `area` gets what is open in the last layer.
static double share_contained(const World *world, Vec3 landing, double volume, float reach, double *area) {
    const float layer = (float)cbrt(volume) / 8;
    double held = 0, escapes;
    for (int k = 1; k <= 64 && held < volume; k++) {
        *area = open_area(world, raised(landing, (float)k * layer), reach, &escapes);
        if (escapes > 0.2)
            return held / volume;
        held += *area * layer;
    }
    return 1;
}

// The share of a circle in plan that has anything under it.
static double share_caught(const World *world, Vec3 centre, float radius) {
    enum { RAYS = 16 };
    double share = 0;
    for (int k = 0; k < RAYS; k++) {
        float turn = 2 * PI_F * ((float)k + 0.3f) / RAYS;
        Vec3 from = along3(centre, vec3(cosf(turn), sinf(turn), 0), radius);
        share += rays_blocked(world->rays, from, vec3(0, 0, -1), INFINITY) ? 1.0 / RAYS : 0;
    }
    return share;
}

// Solvers keep copies of those that are near their matter.
static double triangles_near(const Scene *scene, Vec3 centre, float reach) {
    double count = 0;
    for (uint32_t i = 0; i < scene->instances.count; i++) {
        const size_t all = scene_mesh_of(scene, i)->triangle_count, stride = all / 1000 + 1;
        for (size_t t = 0; t < all; t += stride) {
            Vec3 corners[3];
            scene_triangle(scene, i, (uint32_t)t, corners);
            count += corners[0].z < centre.z && length2(plan(sub3(corners[0], centre))) < reach ? (double)stride : 0;
        }
    }
    return count;
}

// A liquid that walls do not hold runs out into a layer. Anything that falls on from where it lands breaks up sooner.
Scatter world_expect_spill(Context *ctx, const World *world, const Spill *spill) {
    const double per_triangle = spill->is_liquid ? 350 : 100, most_per_particle = 2500;
    const double count = spill->volume / pow(spill->spacing, 3), layer = spill->volume / spill->spacing;
    const float size = (float)cbrt(spill->volume), landing = world_ground_under(world, spill->from);
    const float reach = minf(spill->travel + size, (float)sqrt(layer / PI));
    if (!(count > 0))
        return (Scatter){0};
    double area = 0,
           spilt = 1 - share_contained(world, at_height(plan(spill->from), landing), spill->volume, reach, &area);
    double spread = area / layer;
    spilt *= 0.4 + 0.6 * share_caught(world, spill->from, reach / 2); // the rest falls off the scene
    bool falls_on = landing > world->subject.low.z + size;
    Scatter scatter = {count, spilt * count *
                                  fmin(falls_on           ? 2 * sqrt(spread)
                                       : spill->is_liquid ? sqrt(spread)
                                                          : 0,
                                       1)};
    double walls = per_triangle * triangles_near(&world->model.scene, spill->from, (float)sqrt(area / PI));
    context_expect(ctx, FOR_WALLS, fmin(walls, most_per_particle * count));
    context_expect(ctx, FOR_SCRATCH, spill->loose_bytes * scatter.loose);
    return scatter;
}
