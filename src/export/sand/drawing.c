// Sand for the renderer. Coarse sand is its own particles over the bed; fine sand is a surface strewn with grains.
#include "base/random.h"
#include "export/sand/shape.h"

static const Scatter SCATTERS[] = {{48, 250000, true}, {64, 900000, true}, {96, 3000000, true}}; // by quality
static const float STILL = 30;           // radii a second, below which a grain is not blurred
static const double LOBED_SHARE = 0.008; // grains larger than this share of the sand's size have an uneven outline
static const float LOBE_EXTENT = 1.2f;   // radii
enum { LOBES = 4 };

static bool list_particles(Context *ctx, const Granules *grains, Specks *specks) {
    if (!ARRAY_RESERVE(ctx, specks, grains->count))
        return false;
    for (size_t i = 0; i < grains->count; i++) {
        const Granule *g = &grains->items[i];
        specks->items[specks->count++] = (Speck){g->position, g->velocity, g->radius, random_key(83, (uint64_t)g->id)};
    }
    return true;
}

// Spheres at the corners of an uneven tetrahedron, which overlap so far that they look like one stone.
static Vec4 lobe_of(const Speck *speck, uint64_t lobe) {
    Vec3 axis = direction_about(vec3(0, 0, 1), random_unit(speck->key, 30), random_unit(speck->key, 31));
    Vec3 way = lobe == 0 ? scale3(axis, -1)
                         : direction_about(axis, 0.3f + 0.7f * random_unit(speck->key, 32 + lobe),
                                           random_unit(speck->key, 32) + (float)lobe / (LOBES - 1));
    float size = 0.6f + 0.3f * random_unit(speck->key, 40 + lobe);
    Vec3 centre = along3(speck->position, way, (LOBE_EXTENT - size) * speck->radius);
    return (Vec4){centre.x, centre.y, centre.z, size * speck->radius};
}

static bool is_moving(const Speck *speck) {
    return length3(speck->velocity) > STILL * speck->radius;
}

// Still grains are kept apart from moving ones, since they are far quicker to index.
static bool add_swarm(Context *ctx, Scene *scene, const Specks *specks, uint32_t material, size_t lobes, bool moving) {
    size_t count = 0;
    for (size_t i = 0; i < specks->count; i++)
        count += is_moving(&specks->items[i]) == moving ? lobes : 0;
    if (!count)
        return true;
    Swarm swarm = {0,        NEW(ctx, Vec4, count),           moving ? NEW(ctx, Vec3, count) : NULL,
                   material, .ids = NEW(ctx, int64_t, count), .is_added = true};
    bool ok = swarm.spheres && swarm.ids && (!moving || swarm.velocities);
    for (size_t i = 0; ok && i < specks->count; i++) {
        const Speck *s = &specks->items[i];
        for (size_t lobe = 0; is_moving(s) == moving && lobe < lobes; lobe++, swarm.count++) {
            swarm.spheres[swarm.count] =
                lobes > 1 ? lobe_of(s, lobe) : (Vec4){s->position.x, s->position.y, s->position.z, s->radius};
            swarm.ids[swarm.count] = (int64_t)(s->key >> 1);
            if (moving)
                swarm.velocities[swarm.count] = s->velocity;
        }
    }
    if (ok && ARRAY_PUSH(ctx, &scene->swarms, swarm))
        return true;
    swarm_free(&swarm);
    return false;
}

bool sand_add_drawing(Context *ctx, World *world, const Rays *walls, Quality quality) {
    const SandPlan *plan = &world->sand;
    Scene *scene = &world->model.scene;
    if (!sand_is_planned(plan))
        return true;
    Material material = material_plain(sand_shown_colour(plan), 0.9f);
    material.substance = SUBSTANCE_SAND;
    material.grain_size = plan->drawn_size;
    uint32_t index = scene_add_material(ctx, scene, "sastrugi_sand", material);
    bool coarse = sand_shows_particles(plan);
    size_t lobes = plan->drawn_size > LOBED_SHARE * cbrt(plan->traits.volume) ? LOBES : 1;
    size_t first = scene->swarms.count;
    SandShape shape;
    Specks specks = {0};
    bool ok = sand_shape_build(ctx, world, walls, quality, !coarse, &shape) && index != NO_INDEX &&
              (coarse ? list_particles(ctx, &world->granular.grains, &specks)
                      : sand_scatter(ctx, world, &shape, SCATTERS[quality], &specks) &&
                            sand_line_ledges(ctx, world, walls, SCATTERS[quality].most, &specks));
    if (lobes > 1)
        sand_clear_walls(ctx, walls, LOBE_EXTENT, &specks);
    ok =
        ok && add_swarm(ctx, scene, &specks, index, lobes, false) && add_swarm(ctx, scene, &specks, index, lobes, true);
    for (size_t s = first; s < scene->swarms.count; s++)
        scene->swarms.items[s].is_detail = !coarse && lobes == 1;
    shape.mesh.material = index;
    ok = ok && (!shape.mesh.triangle_count || scene_add_object(ctx, scene, &shape.mesh));
    sand_shape_free(&shape);
    ARRAY_FREE(&specks);
    return ok;
}
