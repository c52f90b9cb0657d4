// Finding the surfels at a point, and their neighbours.
#include <string.h>

#include "compute/parallel.h"
#include "geometry/surfels/grid_physics.h"
#include "geometry/surfels/surfels.h"

uint32_t surfels_find(const Surfels *surfels, SurfelCursor *cursor, Spot spot) {
    const SurfelIndex index = surfel_index_of(surfels);
    return surfel_at(&index, cursor, spot);
}

static inline void blend_facing(const Surfels *surfels, SurfelCursor *cursor, const Spot *spot, int facing,
                                Blend *blend) {
    const SurfelGrid *grid = &surfels->grids[spot->instance];
    Vec3 at = grid_point(grid, spot->position, facing);
    if (!grid_holds(at))
        return;
    uint32_t x = (uint32_t)(at.x - 0.5f), y = (uint32_t)(at.y - 0.5f);
    Vec2 f = vec2(at.x - 0.5f - (float)x, at.y - 0.5f - (float)y);
    const SurfelIndex index = surfel_index_of(surfels);
    float per_reach = 1 / (REACH * grid->spacing);
    for (uint32_t c = 0; c < 4; c++) {
        float tent = (c & 1 ? f.x : 1 - f.x) * (c & 2 ? f.y : 1 - f.y) + 1e-4f;
        SurfelRun range = cell_surfels(&index, cursor, spot->instance, facing, x + (c & 1), y + (c >> 1));
        for (uint32_t s = range.first; s < range.end && blend->count < MOST_BLENDED; s++) {
            if (fabsf(surfels->depths.items[s] - at.z) > 4 * REACH)
                continue;
            const Surfel *surfel = &surfels->list.items[s];
            float near = 1 - square(dot3(sub3(surfel->position, spot->position), spot->normal) * per_reach);
            float agreement = dot3(surfel->normal, spot->normal);
            if (near > 0 && agreement > 0) {
                blend->surfels[blend->count] = s;
                blend->weights[blend->count++] = tent * square(near) * agreement * surfel->area * square(per_reach);
            }
        }
    }
}

void surfels_blend(const Surfels *surfels, SurfelCursor *cursor, Spot spot, Blend *blend) {
    blend->count = 0;
    for (int axis = 0; axis < 3 && surfels->grids[spot.instance].spacing > 0; axis++)
        if (facing_on(spot.normal, axis) >= 0)
            blend_facing(surfels, cursor, &spot, facing_on(spot.normal, axis), blend);
    float total = 0;
    for (int k = 0; k < blend->count; k++)
        total += blend->weights[k];
    blend->count = total > 1e-30f ? blend->count : 0;
    for (int k = 0; k < blend->count; k++)
        blend->weights[k] /= total;
}

Vec3 surfel_link_direction(const Surfel *surfel, int link) {
    Vec3 level = fabsf(surfel->normal.z) < 0.95f ? vec3(-surfel->normal.y, surfel->normal.x, 0)
                                                 : vec3(surfel->normal.z, 0, -surfel->normal.x);
    level = scale3(unit3(level), link & 1 ? -1 : 1);
    return link < 2 ? level : cross3(surfel->normal, level);
}

bool surfels_link(Context *ctx, Surfels *surfels) {
    enum { RUN = 1024 };
    size_t count = surfels->list.count;
    if (!(surfels->links = memory_new(ctx, count, sizeof *surfels->links)))
        return false;
    PARALLEL_FOR(ctx, 1)
    for (size_t first = 0; first < count; first += RUN) {
        SurfelCursor cursor = {0};
        for (size_t s = first; s < count && s < first + RUN; s++) {
            const Surfel *surfel = &surfels->list.items[s];
            for (int link = 0; link < SURFEL_LINKS; link++) {
                Spot spot = surfel_spot(surfel);
                spot.position = along3(spot.position, surfel_link_direction(surfel, link),
                                       1.1f * surfels->grids[spot.instance].spacing);
                uint32_t found = surfels_find(surfels, &cursor, spot);
                surfels->links[s][link] = found == NO_INDEX ? (uint32_t)s : found;
            }
        }
    }
    return context_running(ctx);
}

void surfels_smooth(Context *ctx, const Surfels *surfels, int passes, float *values, float *spare) {
    float *from = values, *to = spare;
    for (int pass = 0; pass < passes; pass++) {
        PARALLEL_FOR(ctx, 16384)
        for (size_t s = 0; s < surfels->list.count; s++) {
            const uint32_t *link = surfels->links[s];
            to[s] = (2 * from[s] + from[link[0]] + from[link[1]] + from[link[2]] + from[link[3]]) / 6;
        }
        float *done = to;
        to = from, from = done;
    }
    if (from != values)
        memcpy(values, from, surfels->list.count * sizeof *values);
}
