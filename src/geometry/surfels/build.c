// Cutting triangles into grid cells, and merging the fragments of each layer into surfels.
#include "compute/sort.h"
#include "geometry/surfels/grid_physics.h"
#include "geometry/surfels/surfels.h"

enum { DEPTH_BITS = GRID_BITS + 2, DEPTH_STEPS = 4 }; // depth is kept in quarters of a cell
enum { LAYER_DEPTH = 5 };                             // the steps of depth that one surfel may span

typedef struct Cutter {
    Context *ctx;
    const SurfelGrid *grid;
    uint32_t instance;
    ARRAY(Surfel) fragments;
    ARRAY(uint64_t) keys;
    // The triangle in hand.
    int facing;
    Vec3 corners[3], normals[3], on_grid[3];
    float twice_area, area_per_cell; // the first is signed, in cells
} Cutter;

typedef struct Polygon {
    int count;
    Vec2 points[8];
} Polygon;

// Keeps the part where `sign` times the coordinate's excess over `limit` is positive.
static Polygon clip(const Polygon *polygon, int axis, float limit, float sign) {
    Polygon kept = {0};
    for (int k = 0; k < polygon->count && kept.count < 7; k++) {
        Vec2 a = polygon->points[k], b = polygon->points[k + 1 < polygon->count ? k + 1 : 0];
        float from = sign * ((axis ? a.y : a.x) - limit), to = sign * ((axis ? b.y : b.x) - limit);
        if (from >= 0)
            kept.points[kept.count++] = a;
        if ((from >= 0) != (to >= 0))
            kept.points[kept.count++] = lerp2(a, b, from / (from - to));
    }
    return kept;
}

static Polygon strip(const Polygon *polygon, int axis, uint32_t cell) {
    Polygon above = clip(polygon, axis, (float)cell, 1);
    return clip(&above, axis, (float)cell + 1, -1);
}

// The first and last cell that a polygon touches along an axis.
static void span(const Polygon *polygon, int axis, uint32_t cells[2]) {
    float low = GRID_SIDE - 1, high = 0;
    for (int k = 0; k < polygon->count; k++) {
        low = minf(low, axis ? polygon->points[k].y : polygon->points[k].x);
        high = maxf(high, axis ? polygon->points[k].y : polygon->points[k].x);
    }
    cells[0] = (uint32_t)maxf(low, 0), cells[1] = (uint32_t)minf(high, GRID_SIDE - 1);
}

// Until they are finished, normals are weighted by area. The position is that of the largest part, `*chosen` in area,
// or of the outermost where faces lie close behind each other.
static void absorb(const Cutter *c, Surfel *surfel, const Surfel *fragment, float *chosen) {
    float ahead =
        dot3(sub3(fragment->position, surfel->position), fragment->normal) / fragment->area / c->grid->spacing;
    if (fragment->area > *chosen * (ahead > 0.02f ? 0.1f : ahead < -0.02f ? 10 : 1)) {
        *chosen = fragment->area;
        surfel->position = fragment->position;
    }
    surfel->area += fragment->area;
    surfel->normal = add3(surfel->normal, fragment->normal);
}

static bool add_fragment(Cutter *c, const Polygon *piece, uint32_t x, uint32_t y) {
    float twice = 0;
    Vec2 moment = {0}, first = piece->points[0];
    for (int k = 2; k < piece->count; k++) {
        Vec2 a = sub2(piece->points[k - 1], first), b = sub2(piece->points[k], first);
        twice += fabsf(cross2(a, b));
        moment = add2(moment, scale2(add2(a, b), fabsf(cross2(a, b)) / 3));
    }
    float area = twice / 2 * c->area_per_cell;
    if (!(twice > 1e-9f && area > 1e-30f))
        return true;
    Vec2 offset = sub2(add2(first, scale2(moment, 1 / twice)), plan(c->on_grid[0]));
    Vec2 at = vec2(saturate(cross2(offset, plan(sub3(c->on_grid[2], c->on_grid[0]))) / c->twice_area),
                   saturate(cross2(plan(sub3(c->on_grid[1], c->on_grid[0])), offset) / c->twice_area));
    uint64_t depth = (uint64_t)(DEPTH_STEPS * clampf(triangle_point(c->on_grid, at).z, 0, GRID_SIDE - 1));
    uint64_t key = ((uint64_t)tile_code(c->facing, x, y) * TILE_CELLS + cell_in_tile(x, y)) << DEPTH_BITS | depth;
    Surfel fragment = {triangle_point(c->corners, at), area, scale3(unit3(triangle_point(c->normals, at)), area),
                       c->instance};
    if (!c->keys.count || c->keys.items[c->keys.count - 1] != key)
        return ARRAY_PUSH(c->ctx, &c->fragments, fragment) && ARRAY_PUSH(c->ctx, &c->keys, key);
    Surfel *last = &c->fragments.items[c->fragments.count - 1];
    absorb(c, last, &fragment, &(float){last->area});
    return true;
}

static bool cut_side(Cutter *c, Vec3 normal) {
    c->facing = facing_of(normal);
    Polygon whole = {3};
    for (int k = 0; k < 3; k++) {
        // The mesh's own normals count where they lie near the face, whichever way they point.
        float agreement = dot3(c->normals[k], normal);
        c->normals[k] = fabsf(agreement) > 0.7f ? scale3(c->normals[k], copysignf(1, agreement)) : normal;
        c->on_grid[k] = grid_point(c->grid, c->corners[k], c->facing);
        whole.points[k] = plan(c->on_grid[k]);
    }
    c->twice_area = cross2(sub2(whole.points[1], whole.points[0]), sub2(whole.points[2], whole.points[0]));
    c->area_per_cell = square(c->grid->spacing) / fabsf(in_facing(normal, c->facing).z);
    uint32_t columns[2], rows[2];
    span(&whole, 0, columns);
    bool ok = true;
    for (uint32_t x = columns[0]; ok && c->twice_area != 0 && x <= columns[1]; x++) {
        Polygon column = columns[0] == columns[1] ? whole : strip(&whole, 0, x);
        span(&column, 1, rows);
        for (uint32_t y = rows[0]; ok && y <= rows[1]; y++) {
            Polygon piece = rows[0] == rows[1] ? column : strip(&column, 1, y);
            ok = add_fragment(c, &piece, x, y);
        }
    }
    return ok;
}

static bool cut_instance(Cutter *c, const Scene *scene, const uint8_t *sides) {
    const Mesh *mesh = scene_mesh_of(scene, c->instance);
    const Affine *transform = &scene->instances.items[c->instance].transform;
    c->fragments.count = c->keys.count = 0;
    bool ok = true;
    for (size_t t = 0; ok && t < mesh->triangle_count; t++) {
        scene_triangle(scene, c->instance, t, c->corners);
        Vec3 normal = unit3(cross3(sub3(c->corners[1], c->corners[0]), sub3(c->corners[2], c->corners[0])));
        for (int k = 0; k < 3; k++)
            c->normals[k] = mesh->normals ? affine_normal(transform, mesh->normals[mesh->triangles[t][k]]) : normal;
        ok = (!(sides[t] & SIDE_FRONT) || cut_side(c, normal)) &&
             (!(sides[t] & SIDE_BACK) || cut_side(c, scale3(normal, -1))) && context_running(c->ctx);
    }
    return ok;
}

// Appends the surfel that starts at the sorted fragment `*next`.
static bool add_surfel(Cutter *c, const uint32_t *order, size_t *next, Surfels *surfels) {
    uint64_t key = c->keys.items[order[*next]];
    Surfel surfel = {.instance = c->instance};
    int facing = (int)((key >> DEPTH_BITS) / TILE_CELLS >> 2 * TILE_BITS);
    float chosen = 0;
    for (; *next < c->keys.count && c->keys.items[order[*next]] < key + LAYER_DEPTH; ++*next)
        absorb(c, &surfel, &c->fragments.items[order[*next]], &chosen);
    surfel.normal = unit3(scale3(surfel.normal, 1 / surfel.area));
    surfel.area = minf(surfel.area, 1.05f * square(c->grid->spacing) / fabsf(in_facing(surfel.normal, facing).z));
    return ARRAY_PUSH(c->ctx, &surfels->list, surfel) &&
           ARRAY_PUSH(c->ctx, &surfels->depths, grid_point(c->grid, surfel.position, facing).z);
}

static bool merge_fragments(Cutter *c, Surfels *surfels) {
    uint32_t *order = NEW(c->ctx, uint32_t, c->keys.count);
    bool ok = order && sort_order(c->ctx, c->keys.items, c->keys.count, order);
    for (size_t next = 0; ok && next < c->keys.count;) {
        uint64_t code = (c->keys.items[order[next]] >> DEPTH_BITS) / TILE_CELLS;
        SurfelTile tile = {tile_key(c->instance, (uint32_t)code)};
        for (uint64_t cell = 0; cell < TILE_CELLS; cell++) {
            tile.start[cell] = (uint32_t)surfels->list.count;
            while (ok && next < c->keys.count && c->keys.items[order[next]] >> DEPTH_BITS == code * TILE_CELLS + cell)
                ok = add_surfel(c, order, &next, surfels);
        }
        tile.start[TILE_CELLS] = (uint32_t)surfels->list.count;
        ok = ok && ARRAY_PUSH(c->ctx, &surfels->tiles, tile);
    }
    free(order);
    return ok;
}

bool surfels_index(Context *ctx, Surfels *surfels) {
    size_t size = 2;
    while (size < 3 * surfels->tiles.count)
        size *= 2;
    surfels->table_mask = size - 1;
    if (!(surfels->table = NEW(ctx, uint32_t, size)))
        return false;
    for (size_t t = 0; t < surfels->tiles.count; t++) {
        size_t slot = tile_slot(surfels->table_mask, surfels->tiles.items[t].key);
        while (surfels->table[slot])
            slot = (slot + 1) & surfels->table_mask;
        surfels->table[slot] = (uint32_t)t + 1;
    }
    return true;
}

bool surfels_build(Context *ctx, const Scene *scene, const Sides *sides, const float *spacing, float coarseness,
                   Surfels *surfels) {
    Cutter cutter = {ctx};
    bool ok = (surfels->grids = NEW(ctx, SurfelGrid, scene->instances.count)) != NULL;
    for (uint32_t i = 0; ok && i < scene->instances.count; i++) {
        if (!(spacing[i] > 0))
            continue;
        Box bounds = scene_instance_bounds(scene, i);
        float cell = maxf(coarseness * spacing[i], largest3(box_size(bounds)) / (GRID_SIDE - 8));
        // The odd margin keeps the faces of boxes off the borders of cells.
        surfels->grids[i] = (SurfelGrid){along3(bounds.low, vec3(2.382f, 2.414f, 2.368f), -cell), cell};
        cutter.grid = &surfels->grids[i];
        cutter.instance = i;
        ok = cut_instance(&cutter, scene, sides->bits + sides->first[i]) && merge_fragments(&cutter, surfels);
    }
    ARRAY_FREE(&cutter.fragments);
    ARRAY_FREE(&cutter.keys);
    return ok && surfels_index(ctx, surfels);
}

void surfels_free(Surfels *surfels) {
    free(surfels->list.items);
    free(surfels->depths.items);
    free(surfels->links);
    free(surfels->grids);
    free(surfels->tiles.items);
    free(surfels->table);
    *surfels = (Surfels){0};
}
