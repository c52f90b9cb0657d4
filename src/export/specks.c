// The shapes of specks.
#include "export/specks.h"

#include "base/random.h"

static const float STILL = 30; // radii a second, below which a grain is not blurred

// Spheres at the corners of an uneven tetrahedron, which overlap so far that they look like one stone.
static Vec4 lobe_of(const Speck *speck, uint64_t lobe) {
    Vec3 axis = direction_about(vec3(0, 0, 1), random_unit(speck->key, 30), random_unit(speck->key, 31));
    Vec3 way = lobe == 0 ? scale3(axis, -1)
                         : direction_about(axis, 0.3f + 0.7f * random_unit(speck->key, 32 + lobe),
                                           random_unit(speck->key, 32) + (float)lobe / (SPECK_LOBES - 1));
    float size = 0.6f + 0.3f * random_unit(speck->key, 40 + lobe);
    Vec3 centre = along3(speck->position, way, (SPECK_LOBE_EXTENT - size) * speck->radius);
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

bool specks_add_swarms(Context *ctx, Scene *scene, const Specks *specks, uint32_t material, size_t lobes) {
    return add_swarm(ctx, scene, specks, material, lobes, false) &&
           add_swarm(ctx, scene, specks, material, lobes, true);
}

static void shape_stray(Mesh *mesh, uint32_t index, const Speck *speck) {
    Vec3 axes[3] = {direction_about(vec3(0, 0, 1), random_unit(speck->key, 30), random_unit(speck->key, 31))};
    axes[1] = perpendicular3(axes[0]), axes[2] = cross3(axes[0], axes[1]);
    uint32_t first = SPECK_VERTICES * index;
    for (uint32_t k = 0; k < SPECK_VERTICES; k++) {
        mesh->normals[first + k] = scale3(axes[k / 2], k % 2 ? -1 : 1);
        mesh->positions[first + k] =
            along3(speck->position, mesh->normals[first + k],
                   speck->radius * (SPECK_SOLID_EXTENT - 0.3f * random_unit(speck->key, 32 + k)));
    }
    for (uint32_t t = 0; t < SPECK_TRIANGLES; t++) {
        uint32_t *corners = mesh->triangles[SPECK_TRIANGLES * index + t], mirrored = (t ^ t >> 1 ^ t >> 2) & 1;
        corners[0] = first + (t & 1);
        corners[1 + mirrored] = first + 2 + (t >> 1 & 1);
        corners[2 - mirrored] = first + 4 + (t >> 2);
    }
}

bool specks_mesh(Context *ctx, const Specks *specks, const char *name, unsigned attributes, Mesh *mesh) {
    if (!mesh_create(ctx, mesh, name, SPECK_VERTICES * specks->count, SPECK_TRIANGLES * specks->count,
                     MESH_NORMALS | attributes))
        return false;
    for (uint32_t i = 0; i < specks->count; i++)
        shape_stray(mesh, i, &specks->items[i]);
    return true;
}
