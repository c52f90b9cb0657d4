// Adding all the drops to the scene.
#include "compute/parallel.h"
#include "compute/sort.h"
#include "export/droplets/parts.h"

static const float FINENESS[] = {8, 12, 18};     // by quality
static const double TRIANGLES[] = {28, 62, 125}; // of a usual drop, likewise
enum { BATCH = 64 };                             // bodies that a thread shapes at once

static Material clear_water(void) {
    Material material = material_plain(vec3(1, 1, 1), 0);
    material.substance = SUBSTANCE_WATER;
    material.transmission = 1;
    material.refractive_index = 1.333f;
    return material;
}

bool droplets_add_particles(Context *ctx, World *world) {
    const Droplets *store = &world->droplets;
    Scene *scene = &world->model.scene;
    if (!droplets_exist(store))
        return true;
    Swarm swarm = {.material = scene_add_material(ctx, scene, "sastrugi_droplet_particles", clear_water())};
    bool ok = swarm.material != NO_INDEX && swarm_resize(ctx, &swarm, store->list.count);
    swarm.is_added = true;
    for (size_t i = 0; ok && i < swarm.count; i++) {
        const Droplet *drop = &store->list.items[i];
        swarm.spheres[i] =
            (Vec4){drop->position.x, drop->position.y, drop->position.z, droplet_ball_radius(drop->mass)};
        swarm.velocities[i] = drop->velocity, swarm.ids[i] = drop->id, swarm.masses[i] = drop->mass;
    }
    if (ok && ARRAY_PUSH(ctx, &scene->swarms, swarm))
        return true;
    swarm_free(&swarm);
    return false;
}

// Which drops and knots make one body.
typedef struct Ties {
    uint32_t *heads; // by knot: the drop that it is joined to, or NO_INDEX
    bool *followed;  // by knot: whether another with water leads to it
    uint32_t *order; // of the drops, from the heaviest
} Ties;

static bool tie(Pool *pool, const Droplets *store, Ties *ties) {
    size_t knots = store->knots.count, drops = store->list.count;
    *ties = (Ties){POOL_NEW(pool, uint32_t, knots), POOL_NEW(pool, bool, knots), POOL_NEW(pool, uint32_t, drops)};
    uint64_t *keys = POOL_NEW(pool, uint64_t, drops);
    if (pool->failed)
        return false;
    for (size_t k = 0; k < knots; k++) {
        const Knot *knot = &store->knots.items[k];
        ties->heads[k] = NO_INDEX;
        if (knot->mass > 0 && knot->next != NO_INDEX)
            ties->followed[knot->next] = true;
    }
    for (uint32_t i = 0; i < drops; i++) {
        const Droplet *drop = &store->list.items[i];
        const Knot *knot = drop->knot == NO_INDEX ? NULL : &store->knots.items[drop->knot];
        keys[i] = sort_key_of(-(float)drop->mass);
        if (knot && knot->mass > 0 && length3(sub3(knot->position, drop->position)) < 3 * drop->radius)
            ties->heads[drop->knot] = i;
    }
    return sort_order(pool->ctx, keys, drops, ties->order);
}

// Bodies are numbered with trails first, by knot, and then drops by weight.
static void shape_body(Shaper *s, const Ties *ties, size_t body) {
    const Droplets *store = s->store;
    if (body < store->knots.count) {
        if (store->knots.items[body].mass > 0 && !ties->followed[body])
            shape_rivulet(s, (uint32_t)body, ties->heads);
        return;
    }
    uint32_t index = ties->order[body - store->knots.count];
    const Droplet *drop = &store->list.items[index];
    if (drop->knot == NO_INDEX || ties->heads[drop->knot] != index)
        (drop->motion == DROPLET_FLIES ? shape_ball : shape_cap)(s, drop);
}

// Shapes a batch anew, as far as it fits. False when some was left out.
static bool shape_batch(Shaper *s, const Ties *ties, size_t batch, size_t most_triangles) {
    size_t bodies = s->store->knots.count + s->store->list.count;
    s->positions.count = s->normals.count = s->velocities.count = s->corners.count = 0;
    for (size_t body = batch * BATCH; body < (batch + 1) * BATCH && body < bodies; body++) {
        size_t vertices = s->positions.count, corners = s->corners.count;
        shape_body(s, ties, body);
        if (s->corners.count / 3 > most_triangles) {
            s->positions.count = vertices, s->corners.count = corners;
            return false;
        }
    }
    return true;
}

// The triangles of a batch, with their place in the mesh.
typedef struct Batch {
    Shaper shaper;
    size_t first_vertex, first_triangle;
} Batch;

// Gives how many batches are of use. The one after them has the totals.
static size_t shape_all(Shaper plain, const Ties *ties, size_t most_triangles, Batch *batches, size_t count,
                        bool *whole) {
    enum { AT_ONCE = 32 }; // which bounds the work beyond `most_triangles`
    size_t used = 0;
    for (*whole = true; *whole && used < count && context_running(plain.ctx);) {
        size_t end = used + AT_ONCE < count ? used + AT_ONCE : count;
        PARALLEL_FOR(plain.ctx, 1)
        for (size_t b = used; b < end; b++) {
            Shaper own = plain;
            shaper_free(&batches[b].shaper);
            shape_batch(&own, ties, b, SIZE_MAX);
            batches[b].shaper = own;
        }
        for (Batch *b = &batches[used]; *whole && used < end; b++, used++) {
            if (b->shaper.corners.count / 3 > most_triangles - b->first_triangle)
                *whole = shape_batch(&b->shaper, ties, used, most_triangles - b->first_triangle);
            b[1].first_vertex = b->first_vertex + b->shaper.positions.count;
            b[1].first_triangle = b->first_triangle + b->shaper.corners.count / 3;
        }
    }
    return used;
}

static void place_batch(const Batch *batch, Mesh *mesh) {
    const Shaper *s = &batch->shaper;
    for (size_t v = 0, to = batch->first_vertex; v < s->positions.count; v++, to++) {
        mesh->positions[to] = s->positions.items[v];
        mesh->normals[to] = s->normals.items[v];
        mesh->velocities[to] = s->velocities.items[v];
    }
    for (size_t k = 0; k < s->corners.count; k++)
        mesh->triangles[batch->first_triangle + k / 3][k % 3] = (uint32_t)batch->first_vertex + s->corners.items[k];
}

bool droplets_mesh(Context *ctx, const World *world, const Rays *walls, Quality quality, bool drawn,
                   size_t most_triangles, Mesh *mesh) {
    Shaper plain = {ctx, &world->droplets, &world->model.scene, walls, FINENESS[quality], drawn};
    size_t count = (plain.store->knots.count + plain.store->list.count + BATCH - 1) / BATCH, used = 0;
    Pool pool = {ctx};
    Batch *batches = POOL_NEW(&pool, Batch, count + 1);
    Ties ties;
    bool whole = true;
    bool lacks_memory = ctx->memory_limit / DROP_TRIANGLE_BYTES < (double)most_triangles;
    most_triangles = lacks_memory ? (size_t)(ctx->memory_limit / DROP_TRIANGLE_BYTES) : most_triangles;
    if (tie(&pool, plain.store, &ties))
        used = shape_all(plain, &ties, most_triangles, batches, count, &whole);
    if (!whole) {
        plain.fineness /= 2;
        used = shape_all(plain, &ties, most_triangles, batches, count, &whole);
    }
    if (!whole && context_running(ctx))
        context_warn(ctx, "%s: the smallest drops are left out; raise it%s",
                     lacks_memory ? "--memory-limit" : "--max-triangles",
                     lacks_memory ? ", or --drop-scale" : ", or write --maps");
    if (context_running(ctx) && mesh_create(ctx, mesh, "sastrugi_water", batches[used].first_vertex,
                                            batches[used].first_triangle, MESH_NORMALS | MESH_VELOCITIES)) {
        PARALLEL_FOR(ctx, 16)
        for (size_t b = 0; b < used; b++)
            place_batch(&batches[b], mesh);
    }
    for (size_t b = 0; batches && b < count; b++)
        shaper_free(&batches[b].shaper);
    pool_free(&pool);
    return context_running(ctx);
}

// The renderer knows drops by their material's name.
static bool add_drops(Context *ctx, World *world, const Rays *walls, Quality quality, size_t most_triangles,
                      Appearance *added) {
    Scene *scene = &world->model.scene;
    Mesh mesh = {0};
    if (droplets_exist(&world->droplets) && droplets_mesh(ctx, world, walls, quality, !added, most_triangles, &mesh) &&
        mesh.triangle_count &&
        (mesh.material = scene_add_material(ctx, scene, "sastrugi_droplets", clear_water())) != NO_INDEX) {
        if (added)
            added->triangles += mesh.triangle_count, added->volume += mesh_volume(&mesh);
        return scene_add_object(ctx, scene, &mesh);
    }
    mesh_free(&mesh);
    return context_running(ctx);
}

bool droplets_add_meshes(Context *ctx, World *world, const Rays *walls, Quality quality, size_t most_triangles,
                         Appearance *added) {
    return add_drops(ctx, world, walls, quality, most_triangles, added);
}

bool droplets_add_drawing(Context *ctx, World *world, const Rays *walls, Quality quality) {
    return add_drops(ctx, world, walls, quality, SIZE_MAX, NULL);
}

double droplets_usual_triangles(const World *world, Quality quality) {
    return TRIANGLES[quality] * (double)world->droplets.list.count;
}
