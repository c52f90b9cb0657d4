// The lattice Boltzmann method: its walls, its open sides, and the mean flow that it hands to the grid's faces.
#include "solvers/air/lattice.h"

#include <string.h>

static const float TYPICAL_SPEED = 0.08f; // in cells a step

int lattice_crossing(const Air *air) {
    return (int)((float)air->grid.size[0] / TYPICAL_SPEED);
}

static bool steps(const Air *air, ptrdiff_t c, int axis, int sign) {
    return sign == 0 || air->open[axis][sign > 0 ? c + air->stride[axis] : c] > 0;
}

// A diagonal is open only if both ways round it are, so nothing slips between two walls that meet at an edge.
static bool is_cut(const Air *air, const int at[3], int way) {
    const int *e = WAY[way];
    for (int first = 0; first < 3; first++) {
        int here[3] = {at[0], at[1], at[2]};
        for (int k = 0; k < 3; k++) {
            int a = (first + k) % 3;
            if (!steps(air, air_cell(air, here[0], here[1], here[2]), a, -e[a]))
                return true;
            here[a] -= here[a] - e[a] >= 0 && here[a] - e[a] < air->grid.size[a] ? e[a] : 0;
        }
    }
    return false;
}

void lattice_reshape(Context *ctx, Air *air) {
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c) {
            air->lattice->cut[c] = 0;
            for (int way = 1; way < WAYS; way++)
                air->lattice->cut[c] |= is_cut(air, (int[]){x, (int)y, z}, way) << way;
        }
}

static float equilibrium(int way, Vec3 u) {
    float along = dot3(u, vec3((float)WAY[way][0], (float)WAY[way][1], (float)WAY[way][2]));
    return way_weight(way) * (3 * along + 4.5f * square(along) - 1.5f * dot3(u, u));
}

static bool lattice_open(Context *ctx, Air *air) {
    Lattice *lattice = POOL_NEW(&air->pool, Lattice, 1);
    int32_t *cut = POOL_NEW(&air->pool, int32_t, air->padded);
    if (air->pool.failed)
        return false;
    *lattice = (Lattice){.cut = cut + air->first, .ambient = air_new_array(air), .speed = air->pace / TYPICAL_SPEED};
    lattice->mean[3] = air_new_array(air);
    for (int way = 0; way < WAYS; way++)
        lattice->now[way] = air_new_array(air), lattice->next[way] = air_new_array(air);
    for (int a = 0; a < 3; a++)
        lattice->slip[a] = air_new_array(air), lattice->mean[a] = air_new_array(air);
    if (air->pool.failed)
        return false;
    air->lattice = lattice;
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c) {
            lattice->ambient[c] = minf(air->viscosity[c] / (lattice->speed * air->width[0][0]), 0.3f);
            for (int way = 0; way < WAYS; way++)
                lattice->now[way][c] = equilibrium(way, scale3(air_velocity(air, c), 1 / lattice->speed));
        }
    lattice_reshape(ctx, air);
    return true;
}

static int way_of(int x, int y, int z) {
    int way = 0;
    while (WAY[way][0] != x || WAY[way][1] != y || WAY[way][2] != z)
        way++;
    return way;
}

// The inflow and the sky are walls that move with the wind. The outflow keeps its velocity, at the density of rest.
static void feed_ends(const Air *air, int way) {
    const Lattice *lattice = air->lattice;
    const int *size = air->grid.size, *e = WAY[way];
    float *f = lattice->now[way], push = 6 * way_weight(way) * (float)e[0] / lattice->speed;
    const float *back = lattice->now[way_of(-e[0], -e[1], -e[2])];
    ptrdiff_t hop = air_cell(air, e[0], e[1], e[2]);
    for (int z = 0; e[0] && z < size[2]; z++)
        for (int y = 0; y < size[1]; y++) {
            ptrdiff_t c = air_cell(air, e[0] > 0 ? 0 : size[0] - 1, y, z);
            float excess = 0;
            for (int other = 0; e[0] < 0 && other < WAYS; other++)
                excess += lattice->now[other][c];
            ptrdiff_t last = c - hop - air->stride[0];
            f[c - hop] = e[0] > 0 ? back[c] + push * air->velocity[0][c]
                                  : f[air->fluid[last] > 0 ? last : c] - 0.1f * way_weight(way) * excess;
        }
    for (int x = 0; e[2] < 0 && x < size[0]; x++)
        for (int y = 0; y < size[1]; y++) {
            ptrdiff_t c = air_cell(air, x, y, size[2] - 1);
            f[c - hop] = back[c] + push * air->velocity[0][c + air->stride[2]];
        }
}

// The sides are mirrors.
static void feed_sides(const Air *air, int way) {
    const int *size = air->grid.size, *e = WAY[way];
    float *f = air->lattice->now[way];
    const float *mirrored = air->lattice->now[way_of(e[0], -e[1], e[2])];
    for (int z = 0; e[1] && z < size[2]; z++)
        for (int x = 0; x < size[0]; x++) {
            ptrdiff_t c = air_cell(air, x, e[1] > 0 ? 0 : size[1] - 1, z);
            f[c - e[1]] = mirrored[c];
        }
}

static void take_step(Context *ctx, Air *air) {
    Lattice *lattice = air->lattice;
    PARALLEL_FOR_MANY(ctx, 4096, air->padded)
    for (int way = 1; way < WAYS; way++)
        feed_sides(air, way);
    for (int way = 1; way < WAYS; way++)
        feed_ends(air, way);
    FOR_LAYERS (ctx, air, z)
        PICK_KERNEL(lattice_sweep, air->isa)(air, z);
    for (int way = 0; way < WAYS; way++) {
        float *old = lattice->now[way];
        lattice->now[way] = lattice->next[way], lattice->next[way] = old;
    }
}

bool lattice_advance(Context *ctx, Air *air, int steps) {
    if (!air->lattice && !lattice_open(ctx, air))
        return false;
    Lattice *lattice = air->lattice;
    for (int a = 0; a < 4; a++)
        memset(lattice->mean[a] - air->first, 0, air->padded * sizeof(float));
    for (int step = 0; step < steps && context_running(ctx); step++)
        take_step(ctx, air);
    float scale = lattice->speed / (2 * (float)steps);
    FOR_LAYERS (ctx, air, z)
        FOR_CELLS_IN (air, z, x, y, c) {
            air->pressure[c] = 2 * scale * lattice->speed * lattice->mean[3][c] / 3;
            for (int a = 0; a < 3; a++)
                if (air->open[a][c] > 0 && air->fluid[c - air->stride[a]] > 0)
                    air->velocity[a][c] = scale * (lattice->mean[a][c] + lattice->mean[a][c - air->stride[a]]);
        }
    air_repeat_edges(ctx, air, air->velocity[0]);
    return context_running(ctx);
}
