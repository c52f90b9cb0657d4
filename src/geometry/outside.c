// A flood through voxels, which triangles hold back.
#include "geometry/outside.h"

#include "compute/parallel.h"

typedef struct Flood {
    const Voxels *grid;
    const float *distance;
    const Rays *rays;
    float gap;
    int lowest;
} Flood;

// A bit for each side by which the flood can leave a voxel. A ray overshoots both ends, so that the flood cannot pass
// through a voxel that lies in a surface.
static uint8_t exits_of(const Flood *f, const int at[3], size_t i) {
    unsigned exits = 0;
    for (int side = 0; side < 6; side++) {
        int axis = side >> 1, to = at[axis] + (side & 1 ? 1 : -1);
        if (to < 0 || to >= f->grid->size[axis] || (axis == 2 ? to : at[2]) < f->lowest)
            continue;
        bool is_open = f->rays ? f->distance[i] > 1.01f : f->distance[voxels_beside(f->grid, i, side)] > f->gap;
        if (f->rays && !is_open) {
            Vec3 step = axis_vector(axis, side & 1 ? 1 : -1), place = vec3((float)at[0], (float)at[1], (float)at[2]);
            is_open = !rays_blocked(f->rays, voxels_to_world(f->grid, along3(place, step, -0.002f)),
                                    scale3(step, f->grid->spacing), 1.004f);
        }
        exits |= (unsigned)is_open << side;
    }
    return (uint8_t)exits;
}

bool outside_flood(Context *ctx, const Voxels *grid, const float *distance, const Rays *rays, float gap, int lowest,
                   bool *outside) {
    const Flood flood = {grid, distance, rays, gap, lowest};
    uint8_t *exits = NEW(ctx, uint8_t, voxels_count(grid));
    PARALLEL_FOR(ctx, 1)
    for (int z = 0; z < (exits ? grid->size[2] : 0); z++)
        for (int y = 0; y < grid->size[1] && context_running(ctx); y++)
            for (int x = 0; x < grid->size[0]; x++)
                exits[voxels_index(grid, x, y, z)] = exits_of(&flood, (int[]){x, y, z}, voxels_index(grid, x, y, z));
    ARRAY(size_t) front = {0};
    size_t start = voxels_count(grid) - 1;
    bool ok = exits && (outside[start] = ARRAY_PUSH(ctx, &front, start));
    while (ok && front.count) {
        size_t i = front.items[--front.count];
        for (int side = 5; ok && side >= 0; side--) { // the last is taken up first, and x is nearest in memory
            size_t next = voxels_beside(grid, i, side);
            if (exits[i] >> side & 1 && !outside[next])
                ok = outside[next] = ARRAY_PUSH(ctx, &front, next);
        }
    }
    ARRAY_FREE(&front);
    free(exits);
    return ok && context_running(ctx);
}

bool outside_borders(const Voxels *grid, const bool *outside, size_t i, bool wanted) {
    size_t first = i - voxels_index(grid, 1, 1, 1);
    for (int k = 0; k < 27; k++)
        if (outside[first + voxels_index(grid, k % 3, k / 3 % 3, k / 9)] == wanted)
            return true;
    return false;
}
