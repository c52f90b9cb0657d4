// Levels from triangles.
#include "geometry/distance.h"
#include "geometry/outside.h"
#include "solvers/stefan/parts.h"

static const float SHEET = 0.9f; // half the thickness at which no slanting wire slips between voxels

// Godunov's solution of |grad level| = 1.
float level_from_neighbours(const Voxels *grid, const float *level, size_t i) {
    float sign = level[i] < 0 ? -1 : 1, near[3];
    for (int k = 0; k < 3; k++)
        near[k] = minf(sign * level[voxels_beside(grid, i, 2 * k)], sign * level[voxels_beside(grid, i, 2 * k + 1)]);
    float a = minf(near[0], minf(near[1], near[2])), c = maxf(near[0], maxf(near[1], near[2]));
    float b = near[0] + near[1] + near[2] - a - c, distance = a + 1;
    if (distance > b)
        distance = (a + b + sqrtf(maxf(2 - square(a - b), 0))) / 2;
    if (distance > c)
        distance = (a + b + c + sqrtf(maxf(3 - square(a - b) - square(b - c) - square(a - c), 0))) / 3;
    return sign * clampf(distance, 0.5f, LEVEL_BAND);
}

bool shape_redistance(Context *ctx, const Voxels *grid, float kept, float *level) {
    size_t count = voxels_count(grid);
    float *old = memory_copy(ctx, level, count, sizeof *level);
    for (int round = 0; old && round < 4; round++) {
        const float *from = round % 2 ? old : level;
        float *to = round % 2 ? level : old;
        PARALLEL_FOR(ctx, 1)
        for (int z = 1; z < grid->size[2] - 1; z++)
            for (int y = 1; y < grid->size[1] - 1; y++)
                for (size_t i = voxels_index(grid, 1, y, z); i < voxels_index(grid, grid->size[0] - 1, y, z); i++)
                    to[i] = fabsf(from[i]) > kept ? level_from_neighbours(grid, from, i) : from[i];
    }
    free(old);
    return old != NULL;
}

bool shape_of_walls(Context *ctx, const Scene *scene, const Voxels *grid, float **level) {
    DistanceField field = {grid->origin, grid->spacing, {grid->size[0], grid->size[1], grid->size[2]}};
    bool ok = distance_field_measure(ctx, scene, &field);
    *level = field.values;
    return ok;
}

// Whether much of the surface encloses nothing at this spacing. A face may lie just midway between voxels.
static bool is_flimsy(const Voxels *grid, const float *distance, const bool *outside) {
    size_t near = 0, bare = 0;
    for (size_t i = 0, count = voxels_count(grid); i < count; i++)
        if (distance[i] < 0.51f && voxels_hold(grid, voxels_place(grid, i), 1))
            near++, bare += !outside_borders(grid, outside, i, false);
    return 50 * bare >= near;
}

// Triangles that lie within the solid leave no trace.
static void give_signs(Context *ctx, const Voxels *grid, const bool *outside, float swelling, float *level) {
    PARALLEL_FOR(ctx, 65536)
    for (size_t i = 0; i < voxels_count(grid); i++) {
        if (outside[i])
            level[i] = level[i] < LEVEL_BAND ? level[i] - swelling : LEVEL_BAND;
        else if (!voxels_hold(grid, voxels_place(grid, i), 1))
            level[i] = LEVEL_BAND;
        else if (!outside_borders(grid, outside, i, true))
            level[i] = -LEVEL_BAND;
        else
            level[i] = swelling > 0 ? minf(level[i] - swelling, -1e-3f) : -maxf(level[i], 1e-3f);
    }
}

// What stands on the ground needs no floor to be closed.
static bool fill_flimsy(Context *ctx, const Voxels *grid, float base, float *level, bool *outside) {
    int lowest = (int)clampf(ceilf(base), 1, (float)grid->size[2] - 1);
    size_t count = voxels_count(grid), below = voxels_index(grid, 0, 0, lowest);
    for (size_t i = 0; i < count; i++)
        outside[i] = i < below && level[i] > SHEET;
    if (!outside_flood(ctx, grid, level, NULL, SHEET, lowest, outside))
        return false;
    give_signs(ctx, grid, outside, SHEET, level);
    for (size_t i = 0; i < voxels_index(grid, 0, 0, lowest + 1) && i < count; i++)
        level[i] = minf(maxf(level[i], base - voxels_place(grid, i).z), LEVEL_BAND);
    return true;
}

bool shape_of_scene(Context *ctx, const Scene *scene, const Voxels *grid, float **level) {
    bool *outside = NEW(ctx, bool, voxels_count(grid));
    Rays *rays = outside && shape_of_walls(ctx, scene, grid, level) ? rays_build(ctx, scene) : NULL;
    bool ok = rays && outside_flood(ctx, grid, *level, rays, 0, 0, outside);
    Box bounds = scene_bounds(scene);
    float base = voxels_from_world(grid, bounds.low).z - (box_size(bounds).z < 3 * grid->spacing ? SHEET : 0);
    if (ok && is_flimsy(grid, *level, outside))
        ok = fill_flimsy(ctx, grid, base, *level, outside);
    else if (ok)
        give_signs(ctx, grid, outside, 0, *level);
    rays_free(rays);
    free(outside);
    return ok && shape_redistance(ctx, grid, 1.5f, *level);
}
