// The puddle as a closed lens, with a smooth outline and a meniscus.
#include <string.h>

#include "export/stefan/parts.h"
#include "meshing/isosurface.h"

static const float SHORE = 0.45f;        // the blurred wetness at the outline
static const float RUNNEL_DEPTH = 7e-4f; // m, as drawn

// Layers of values by cell.
typedef struct Lens {
    Voxels grid; // two layers, each a copy, so that they can be sampled
    float *wet, *top, *bed, *spare;
} Lens;

static void blur(const Lens *lens, float *values, int rounds) {
    size_t count = voxels_stride(&lens->grid, 2);
    for (int pass = 0; pass < 2 * rounds; pass++) {
        size_t stride = voxels_stride(&lens->grid, pass % 2);
        memcpy(lens->spare, values, count * sizeof *values);
        for (size_t c = stride; c < count - stride; c++)
            values[c] = (lens->spare[c - stride] + 2 * lens->spare[c] + lens->spare[c + stride]) / 4;
    }
    memcpy(values + count, values, count * sizeof *values);
}

static bool are_apart(const Lens *lens, const float *tops, size_t a, size_t b) {
    return fabsf(tops[a] - tops[b]) > lens->grid.spacing + SHALLOWEST_BATH;
}

// Whether water at quite another height lies near a cell, as on a cliff. No lens could span the two.
static bool is_on_a_step(const Lens *lens, const float *tops, size_t c) {
    for (int k = 0; k < 49; k++) {
        int east = k % 7 - 3, north = k / 7 - 3;
        Vec3 place = add3(voxels_place(&lens->grid, c), vec3((float)east, (float)north, 0));
        if (are_apart(lens, tops, c, voxels_nearest(&lens->grid, place)))
            return true;
    }
    return false;
}

// Moves from `left` to `tops` each pool that is clear of those which are there. Both are NAN where it is dry, as it is
// round the grid.
static bool take_pools(Context *ctx, const Lens *lens, float *left, float *tops) {
    size_t count = voxels_stride(&lens->grid, 2);
    bool *seen = NEW(ctx, bool, count);
    Indices pool = {0};
    for (size_t c = 0; c < count; c++)
        tops[c] = NAN;
    for (size_t first = 0; seen && first < count; first++) {
        pool.count = 0;
        if (isnan(left[first]) || seen[first] || !(seen[first] = ARRAY_PUSH(ctx, &pool, (uint32_t)first)))
            continue;
        bool is_clear = true;
        for (size_t k = 0; k < pool.count; k++) {
            uint32_t c = pool.items[k];
            tops[c] = left[c], is_clear = is_clear && !is_on_a_step(lens, tops, c), tops[c] = NAN;
            for (int side = 0; side < 4; side++) {
                size_t next = voxels_beside(&lens->grid, c, side);
                if (!isnan(left[next]) && !seen[next] && !are_apart(lens, left, c, next))
                    seen[next] = ARRAY_PUSH(ctx, &pool, (uint32_t)next);
            }
        }
        for (size_t k = 0; is_clear && k < pool.count; k++)
            tops[pool.items[k]] = left[pool.items[k]], left[pool.items[k]] = NAN;
    }
    free(seen);
    ARRAY_FREE(&pool);
    return context_running(ctx);
}

// A runnel is drawn three cells wide.
static float depth_drawn(const Puddle *puddle, size_t c) {
    size_t north = voxels_stride(&puddle->grid, 1);
    bool runs = false;
    for (int side = 0; puddle->trickles && c >= north && c + north < voxels_count(&puddle->grid) && side < 4; side++)
        runs |= puddle->trickles[c] || puddle->trickles[voxels_beside(&puddle->grid, c, side)];
    return maxf(puddle->depth[c] + puddle->frozen[c], runs ? RUNNEL_DEPTH : 0);
}

// Heights are means over wet cells alone, so that they go on smoothly past the shore.
static void survey(const Puddle *puddle, size_t first, const float *tops, const Lens *lens) {
    for (size_t c = 0, count = voxels_stride(&puddle->grid, 2); c < count; c++) {
        bool is_wet = !isnan(tops[c]) && !is_on_a_step(lens, tops, c);
        lens->wet[c] = is_wet, lens->top[c] = is_wet ? tops[c] : 0;
        lens->bed[c] = is_wet ? tops[c] - depth_drawn(puddle, first + c) : 0;
    }
    blur(lens, lens->wet, 7), blur(lens, lens->top, 7), blur(lens, lens->bed, 7);
}

typedef struct Section {
    float bed, depth;
    float meniscus, rise; // its height, and the share of that which the surface has climbed; negative past the shore
} Section;

static Section section_at(const Lens *lens, Vec2 place) {
    Vec3 flat = at_height(place, 0);
    float wet = maxf(voxels_sample(&lens->grid, lens->wet, flat), 1e-3f);
    float bed = voxels_sample(&lens->grid, lens->bed, flat) / wet;
    float depth = voxels_sample(&lens->grid, lens->top, flat) / wet - bed;
    return (Section){bed, depth, minf(depth, 3e-3f), 1 - square(1 - minf((wet - SHORE) / (1 - SHORE), 1))};
}

static float surface_at(const Lens *lens, Vec2 place) {
    Section at = section_at(lens, place);
    return at.bed + at.depth - at.meniscus * (1 - at.rise);
}

// A vessel may be thinner than the cells, so a bath's vertices are drawn back to just within the first wall.
static Vec3 kept_in_vessel(const Lens *lens, const Rays *scenery, Vec2 place, Vec3 vertex) {
    Vec3 flat = at_height(place, 0), inward = at_height(plan(voxels_slope_at(&lens->grid, lens->wet, flat, 1)), 0);
    Vec3 within = along3(flat, inward, 2 / (length3(inward) + 0.01f));
    Section at = section_at(lens, plan(within));
    Vec3 start = at_height(plan(voxels_to_world(&lens->grid, within)), at.bed + 0.95f * at.depth),
         way = sub3(vertex, start);
    Hit hit;
    return at.depth > SHALLOWEST_BATH && rays_hit(scenery, start, way, 1, &hit)
               ? along3(start, way, minf(hit.distance + 5e-4f / length3(way), 1))
               : vertex;
}

// The isosurface of one layer is a flat pillow: its faces are moved to the water's top and bed. Normals come from the
// heights, since those of the slivers along the shore would draw it in dashes.
static void shape_pillow(const Lens *lens, const Rays *scenery, Mesh *mesh) {
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        Vec3 place = voxels_from_world(&lens->grid, mesh->positions[v]);
        Vec2 p = plan(place);
        Section at = section_at(lens, p);
        float sunk = 2e-4f + 0.1f * at.depth; // into the scene, which hides the underside
        bool is_under = place.z < -5e-3f;
        mesh->positions[v].z =
            is_under ? at.bed - sunk
                     : at.bed + at.depth - at.meniscus + (place.z > 5e-3f ? at.meniscus * maxf(at.rise, 0) : -1e-4f);
        mesh->positions[v] = kept_in_vessel(lens, scenery, p, mesh->positions[v]);
        Vec3 up = unit3(vec3(surface_at(lens, vec2(p.x - 1, p.y)) - surface_at(lens, vec2(p.x + 1, p.y)),
                             surface_at(lens, vec2(p.x, p.y - 1)) - surface_at(lens, vec2(p.x, p.y + 1)),
                             2 * lens->grid.spacing));
        mesh->normals[v] = is_under ? vec3(0, 0, -1) : up;
    }
}

// What water can lie on: not what became ice, nor the snow that has been added over it.
static bool view_beds(Context *ctx, const World *world, Scene *beds) {
    const Scene *scene = &world->model.scene;
    Indices hidden = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < world->icework->consumed.count; k++)
        ok = ARRAY_PUSH(ctx, &hidden, world->icework->consumed.items[k]);
    for (uint32_t i = 0; ok && i < scene->instances.count; i++)
        if (scene->instances.items[i].input == NO_INDEX && scene_material_of(scene, i)->substance == SUBSTANCE_SNOW)
            ok = ARRAY_PUSH(ctx, &hidden, i);
    ok = ok && scene_view_without(ctx, scene, &hidden, beds);
    ARRAY_FREE(&hidden);
    return ok;
}

static bool add_lens(Context *ctx, const Lens *lens, const Rays *scenery, Mesh *mesh) {
    size_t count = voxels_stride(&lens->grid, 2);
    for (size_t c = 0; c < 2 * count; c++)
        lens->spare[c] = c < count ? SHORE - lens->wet[c] : 1;
    Mesh pillow = {0};
    bool ok = isosurface_mesh(ctx, &lens->grid, lens->spare, &pillow);
    if (ok)
        shape_pillow(lens, scenery, &pillow);
    return meshes_join(ctx, mesh, &pillow) && ok;
}

// Pools that lie side by side at different heights, as on a plinth and round it, get different lenses.
static bool add_layer(Context *ctx, const Icework *ice, const Rays *scenery, int layer, Mesh *mesh) {
    enum { MOST_LENSES = 3 };
    Pool pool = {ctx};
    size_t count = voxels_stride(&ice->puddle.grid, 2), first = (size_t)layer * count;
    Lens lens = {ice->puddle.grid, POOL_NEW(&pool, float, 2 * count), POOL_NEW(&pool, float, 2 * count),
                 POOL_NEW(&pool, float, 2 * count), POOL_NEW(&pool, float, 2 * count)};
    lens.grid.size[2] = 2, lens.grid.origin.z = 0;
    float *left = POOL_NEW(&pool, float, count), *tops = POOL_NEW(&pool, float, count);
    for (size_t c = 0; !pool.failed && c < count; c++) {
        float depth = depth_drawn(&ice->puddle, first + c);
        float bed = depth > 1e-4f ? puddle_bed(ice, scenery, first + c) : NAN;
        left[c] = isfinite(bed) ? bed + depth : NAN;
    }
    bool ok = !pool.failed;
    for (int k = 0; ok && k < MOST_LENSES; k++) {
        size_t wet = 0;
        while (wet < count && isnan(left[wet]))
            wet++;
        if (wet < count && (ok = take_pools(ctx, &lens, left, tops))) {
            survey(&ice->puddle, first, tops, &lens);
            ok = add_lens(ctx, &lens, scenery, mesh);
        }
    }
    pool_free(&pool);
    return ok;
}

bool puddle_mesh(Context *ctx, const World *world, Mesh *mesh) {
    const Icework *ice = world->icework;
    *mesh = (Mesh){0};
    if (!icework_has_puddle(ice))
        return true;
    Scene scenery = {0};
    Rays *rays = view_beds(ctx, world, &scenery) ? rays_build(ctx, &scenery) : NULL;
    bool ok = rays != NULL;
    for (int layer = 0; ok && layer < ice->puddle.grid.size[2]; layer++)
        ok = add_layer(ctx, ice, rays, layer, mesh);
    rays_free(rays);
    scene_free_view(&scenery);
    return ok;
}
