// The transfers between a tile's points and its nodes.
#define NARROWER
#include <string.h>

#include "solvers/mpm/parts.h"
#include "solvers/mpm/strain.h"
#include "solvers/mpm/transfer_physics.h"

enum { AHEAD = 8 };

WIDE_INLINE Stencil stencil_of(const Mpm *mpm, const Tile *tile, uint32_t point) {
    Stencil s = stencil_at(tile_place(mpm, tile, mpm->points[point].position));
    if (tile->walls)
        s.hidden = mpm->sights.items[point].hidden, s.opposite = mpm->sights.items[point].opposite;
    return s;
}

WIDE_INLINE void fetch_ahead(const Mpm *mpm, size_t rank) {
    const char *point = (const char *)&mpm->points[mpm->order.items[rank + AHEAD < mpm->count ? rank + AHEAD : rank]];
    __builtin_prefetch(point);
    __builtin_prefetch(point + sizeof(MpmPoint) / 2);
    __builtin_prefetch(point + sizeof(MpmPoint) - 1);
}

WIDE_INLINE void spread(Quad *nodes, const Stencil *s, bool walled, Quad lowest, const Quad slopes[3]) {
    Quad twice = slopes[0] + slopes[0];
    PRAGMA(GCC unroll 3)
    for (int z = 0; z < 3; z++, lowest += slopes[2]) {
        Quad row = lowest;
        PRAGMA(GCC unroll 3)
        for (int y = 0; y < 3; y++, row += slopes[1]) {
            float weight = s->weights[y][1] * s->weights[z][2];
            nodes[node_of(s, walled, 0, y, z)] += row * (weight * s->weights[0][0]);
            nodes[node_of(s, walled, 1, y, z)] += (row + slopes[0]) * (weight * s->weights[1][0]);
            nodes[node_of(s, walled, 2, y, z)] += (row + twice) * (weight * s->weights[2][0]);
        }
    }
}

WIDE_INLINE void give(const Mpm *mpm, Tile *tile, const Stencil *s, const MpmPoint *p, Symmetric stress, float step,
                      Quad carried) {
    Gift gift = gift_of(s, p->mass * mpm->per_kg, carried, p->gradient, stress.diagonal, stress.across, step,
                        mpm->setup.spacing, mpm->per_metre);
    if (s->hidden)
        spread(tile->given, s, true, gift.lowest, gift.slopes);
    else
        spread(tile->given, s, false, gift.lowest, gift.slopes);
}

WIDE_INLINE void scatter_point(const Mpm *mpm, Tile *tile, uint32_t point, float step) {
    const MpmPoint *p = &mpm->points[point];
    Stencil s = stencil_of(mpm, tile, point);
    Vec3 velocity = p->flags & POINT_POISED ? along3(p->velocity, mpm->setup.gravity, -step) : p->velocity;
    give(mpm, tile, &s, p, p->stress, step, quad(velocity, 1));
}

void KERNEL(mpm_scatter_one)(const Mpm *mpm, Tile *tile, uint32_t point) {
    scatter_point(mpm, tile, point, mpm->scattered_step);
}

void KERNEL(mpm_scatter)(const Mpm *mpm, Tile *tile) {
    memset(tile->given, 0, tile_fields(tile) * NODES * sizeof(Quad));
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++) {
        fetch_ahead(mpm, rank);
        if (mpm->homes.items[mpm->order.items[rank]] != NO_INDEX)
            scatter_point(mpm, tile, mpm->order.items[rank], mpm->scattered_step);
    }
}

WIDE_INLINE void add_share(Quad *sum, const Quad *share, int neighbour) {
    static const int first[3] = {0, 0, TILE_CELLS}, end[3] = {TILE_SIDE - TILE_CELLS, TILE_SIDE, TILE_SIDE};
    int i = neighbour % 3, j = neighbour / 3 % 3, k = neighbour / 9;
    int shift = TILE_CELLS * (i - 1 + TILE_SIDE * (j - 1 + TILE_SIDE * (k - 1)));
    for (int z = first[k]; z < end[k]; z++)
        for (int y = first[j]; y < end[j]; y++)
            for (int x = first[i]; x < end[i]; x += 2) {
                int node = x + TILE_SIDE * (y + TILE_SIDE * z);
                sum[node] += share[node - shift], sum[node + 1] += share[node + 1 - shift];
            }
}

void KERNEL(mpm_sum_shares)(const Mpm *mpm, Tile *tile) {
    size_t fields = tile_fields(tile);
    memset(tile->taken, 0, fields * NODES * sizeof(Quad));
    for (int n = 0; n < STENCIL; n++) {
        const Tile *other = tile->neighbours[n] == NO_INDEX ? NULL : &mpm->tiles.items[tile->neighbours[n]];
        for (size_t field = 0; other && field < fields && field < tile_fields(other); field++)
            add_share(tile->taken + field * NODES, other->given + field * NODES, n);
    }
}

// Only the nodes that the tile's own points reach get a velocity.
void KERNEL(mpm_add_up)(const Mpm *mpm, Tile *tile) {
    size_t fields = tile_fields(tile);
    KERNEL(mpm_sum_shares)(mpm, tile);
    Quad fall = quad(scale3(mpm->setup.gravity, mpm->step), 0);
    float fastest = 0;
    for (size_t node = 0; node < fields * NODES; node++) {
        bool moves = tile->given[node][3] > LEAST_MASS && !tile_is_pinned(tile, node);
        fastest = maxf(fastest, node_move(&tile->taken[node], moves, fall));
    }
    tile->fastest = sqrtf(fastest);
}

// Near walls, points are moved later.
WIDE_INLINE void take_velocity(const Mpm *mpm, Tile *tile, uint32_t point, Quad found[4]) {
    MpmPoint *p = &mpm->points[point];
    Stencil s = stencil_of(mpm, tile, point);
    if (s.hidden)
        sample(tile->taken, &s, true, found);
    else
        sample(tile->taken, &s, false, found);
    p->velocity = p->flags & POINT_ROOTED ? vec3(0, 0, 0) : quad_xyz(found[0]);
    for (int k = 0; k < 3; k++)
        p->gradient[k] = quad_xyz(found[k + 1] * mpm->per_metre);
    if (!tile->walls) {
        p->position = along3(p->position, p->velocity, mpm->step);
        tile_check(mpm, tile, point);
    }
}

void KERNEL(mpm_gather)(const Mpm *mpm, Tile *tile) {
    Wide least = wide(0);
    for (size_t first = tile->first, end = first + tile->count; first < end; first += BATCH) {
        Set sets[SETS];
        size_t count = end - first < BATCH ? end - first : BATCH;
        for (size_t k = 0; k < count; k++) {
            sets[k / WIDTH].points[k % WIDTH] = &mpm->points[mpm->order.items[first + k]];
            fetch_ahead(mpm, first + k);
            take_velocity(mpm, tile, mpm->order.items[first + k], sets[k / WIDTH].found[k % WIDTH]);
        }
        strain_batch(mpm->setup.solid, sets, count, mpm->step, mpm->per_metre);
        for (int s = 0; s < SETS; s++)
            least = wide_min(least, sets[s].strained.memory);
    }
    tile->least_memory = 0;
    for (int k = 0; k < WIDTH; k++)
        tile->least_memory = minf(tile->least_memory, least[k]);
}

void KERNEL(mpm_probe)(const Mpm *mpm, Tile *tile) {
    const Quad *trial = tile_plane(tile, PLANE_TRIAL);
    memset(tile->given, 0, tile_fields(tile) * NODES * sizeof(Quad));
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++) {
        uint32_t point = mpm->order.items[rank];
        Stencil s = stencil_of(mpm, tile, point);
        Quad found[4];
        fetch_ahead(mpm, rank);
        if (s.hidden)
            sample(trial, &s, true, found);
        else
            sample(trial, &s, false, found);
        Symmetric stress =
            stress_of_motion(mpm->setup.solid, mpm->hardness.items[point] * mpm->step * mpm->per_metre, found + 1);
        give(mpm, tile, &s, &mpm->points[point], stress, mpm->step, (Quad){0});
    }
}
