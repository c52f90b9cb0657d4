// MPM among ranks. For one advance, each has the tiles of a slab, and the points that are in them.
//
// Ranks trade the nodes on the faces between slabs, and points migrate across those. Every sum keeps the order that
// it has on one rank, and so gives the same bits.
#include <string.h>

#include "compute/cluster.h"
#include "solvers/mpm/parts.h"

enum { FEWEST_POINTS = 2048 };                                          // for each rank
enum { FACE_NODES = (TILE_SIDE - TILE_CELLS) * TILE_SIDE * TILE_SIDE }; // that a tile shares with the next

// A tile on a slab's face. Its nodes there follow it in a message.
typedef struct FaceTile {
    int32_t corner[3], fields;
} FaceTile;

// What has a place in the order of the tiles, and then in that of its own tile.
typedef struct Turn {
    uint64_t key, index;
} Turn;

typedef struct Migrant {
    Turn turn; // the tile that it has left, and its index
    MpmPoint point;
} Migrant;

typedef struct TileLoad {
    Turn turn;
    Load load;
} TileLoad;

typedef struct MpmSlab {
    int axis;
    int32_t ends[2];     // the lowest and highest corner of its tiles along that
    bool has_bodies;     // that are free
    Bytes out[2], in[2]; // for the rank before, and the one after
    ARRAY(Quad) ghost_nodes;
    ARRAY(Migrant) migrants;
    ARRAY(TileLoad) loads;
    Walls any_walls; // which give a ghost its three fields
} MpmSlab;

static int compare_turns(const void *first, const void *second) {
    const Turn *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->index > b->index) - (a->index < b->index);
}

// The axis along which the tiles reach farthest, with their lowest corner and the count of their layers.
static int longest_axis(const Mpm *mpm, int32_t *lowest, int *layers) {
    int longest = 0;
    *layers = 0;
    for (int axis = 0; axis < 3; axis++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (size_t a = 0; a < mpm->active.count; a++) {
            int32_t corner = active_tile(mpm, a)->corner[axis];
            low = corner < low ? corner : low, high = corner > high ? corner : high;
        }
        if (high >= low && (high - low) / TILE_CELLS + 1 > *layers)
            longest = axis, *lowest = low, *layers = (high - low) / TILE_CELLS + 1;
    }
    return longest;
}

// Slabs have about as many points as each other, and at least one layer of tiles. The outer two have no outer end.
static bool cut_slab(Context *ctx, const Mpm *mpm, int32_t lowest, int layers, MpmSlab *slab) {
    const int ranks = cluster_size(ctx), me = cluster_rank(ctx);
    size_t *counts = NEW(ctx, size_t, (size_t)layers), before = 0;
    if (!counts)
        return false;
    for (size_t a = 0; a < mpm->active.count; a++)
        counts[(active_tile(mpm, a)->corner[slab->axis] - lowest) / TILE_CELLS] += active_tile(mpm, a)->count;
    slab->ends[0] = INT32_MIN, slab->ends[1] = INT32_MAX;
    for (int rank = 1, layer = 0; rank < ranks; rank++) {
        do
            before += counts[layer++];
        while (layer < layers - (ranks - rank) &&
               (before + counts[layer] / 2) * (size_t)ranks < mpm->count * (size_t)rank);
        if (rank == me)
            slab->ends[0] = lowest + layer * TILE_CELLS;
        else if (rank == me + 1)
            slab->ends[1] = lowest + (layer - 1) * TILE_CELLS;
    }
    free(counts);
    return true;
}

bool slab_begin(Context *ctx, Mpm *mpm) {
    if (cluster_size(ctx) == 1 || ctx->device || mpm->setup.is_implicit ||
        mpm->count < FEWEST_POINTS * (size_t)cluster_size(ctx))
        return true;
    int32_t lowest = 0;
    int layers, axis = longest_axis(mpm, &lowest, &layers);
    if (layers < cluster_size(ctx))
        return true;
    MpmSlab *slab = mpm->slab = NEW(ctx, MpmSlab, 1);
    if (!slab)
        return false;
    slab->axis = axis;
    if (!cut_slab(ctx, mpm, lowest, layers, slab))
        return false;
    for (size_t part = 1; part < mpm->held.count; part++)
        slab->has_bodies |= isfinite(obstacles_part(mpm->obstacles, part).mass);
    for (size_t a = 0; a < mpm->active.count; a++) {
        Tile *tile = active_tile(mpm, a);
        while (tile->count && (tile->corner[axis] < slab->ends[0] || tile->corner[axis] > slab->ends[1]))
            mpm->homes.items[mpm->order.items[tile->first + --tile->count]] = NO_INDEX;
    }
    return tiles_order_points(ctx, mpm);
}

void slab_free(Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    if (!slab)
        return;
    for (int side = 0; side < 2; side++)
        ARRAY_FREE(&slab->out[side]), ARRAY_FREE(&slab->in[side]);
    ARRAY_FREE(&slab->ghost_nodes), ARRAY_FREE(&slab->migrants), ARRAY_FREE(&slab->loads);
    free(slab);
    mpm->slab = NULL;
}

// Lists every rank's loads on free bodies, in the order of their tiles.
static bool gather_loads(Context *ctx, Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    Bytes *own = &slab->out[0];
    Mail mail = {0};
    bool ok = true;
    own->count = slab->loads.count = 0;
    if (!slab->has_bodies)
        return true;
    for (size_t a = 0; a < mpm->active.count; a++) {
        const Tile *tile = active_tile(mpm, a);
        for (size_t i = 0; ok && tile->walls && i < tile->walls->loads.count; i++)
            ok = bytes_append(ctx, own, &(TileLoad){{tile->key, i}, tile->walls->loads.items[i]}, sizeof(TileLoad));
    }
    ok = ok && cluster_gather(ctx, WORK_HALOS, 0, own, TO_ALL, &mail);
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
        for (TileLoad load; ok && mail_left(&mail, rank);)
            ok = mail_copy(&mail, rank, &load, sizeof load) && ARRAY_PUSH(ctx, &slab->loads, load);
    mail_free(&mail);
    if (slab->loads.count)
        qsort(slab->loads.items, slab->loads.count, sizeof(TileLoad), compare_turns);
    return ok;
}

void slab_hand_over_loads(Context *ctx, Mpm *mpm) {
    if (!gather_loads(ctx, mpm))
        return;
    for (size_t i = 0; i < mpm->slab->loads.count; i++)
        obstacles_shove(mpm->obstacles, mpm->slab->loads.items[i].load.part, mpm->slab->loads.items[i].load.shove);
}

static const int NODE_STRIDES[3] = {1, TILE_SIDE, TILE_SIDE *TILE_SIDE}, NEIGHBOUR_STRIDES[3] = {1, 3, 9};

// The slot of a node on a tile's low or high face, counted through all its fields.
static int face_slot(int axis, int side, int k) {
    int field = k / FACE_NODES, layer = k % FACE_NODES / (TILE_SIDE * TILE_SIDE) + side * TILE_CELLS;
    return field * NODES + layer * NODE_STRIDES[axis] + k / TILE_SIDE % TILE_SIDE * NODE_STRIDES[(axis + 2) % 3] +
           k % TILE_SIDE * NODE_STRIDES[(axis + 1) % 3];
}

// It also forgets the tile's last ghosts there.
static bool pack_face(Context *ctx, MpmSlab *slab, Tile *tile, int side) {
    FaceTile face = {{tile->corner[0], tile->corner[1], tile->corner[2]}, (int32_t)tile_fields(tile)};
    Quad nodes[FIELDS * FACE_NODES];
    for (int k = 0; k < face.fields * FACE_NODES; k++)
        nodes[k] = tile->given[face_slot(slab->axis, side, k)];
    for (int n = 0; n < STENCIL; n++)
        if (n / NEIGHBOUR_STRIDES[slab->axis] % 3 == 2 * side)
            tile->neighbours[n] = NO_INDEX;
    return bytes_append(ctx, &slab->out[side], &face, sizeof face) &&
           bytes_append(ctx, &slab->out[side], nodes, (size_t)face.fields * FACE_NODES * sizeof *nodes);
}

// A ghost is a neighbour's tile, of which only the nodes on the face are known. Ghosts lie past the end of the tiles.
static void add_ghost(Mpm *mpm, int side, const FaceTile *face, const uint8_t *nodes, size_t index) {
    MpmSlab *slab = mpm->slab;
    Quad *given = slab->ghost_nodes.items + slab->ghost_nodes.count;
    slab->ghost_nodes.count += (size_t)face->fields * NODES;
    mpm->tiles.items[index] = (Tile){.walls = face->fields > 1 ? &slab->any_walls : NULL, .given = given};
    for (int k = 0; k < face->fields * FACE_NODES; k++)
        memcpy(&given[face_slot(slab->axis, !side, k)], nodes + k * sizeof(Quad), sizeof(Quad));
    for (int n = 0; n < STENCIL; n++) {
        int32_t corner[3];
        for (int k = 0; k < 3; k++)
            corner[k] = face->corner[k] - TILE_CELLS * (n / NEIGHBOUR_STRIDES[k] % 3 - 1);
        Tile *own = corner[slab->axis] == slab->ends[side] ? tiles_at(mpm, corner) : NULL;
        if (own)
            own->neighbours[n] = (uint32_t)index;
    }
}

bool slab_trade_nodes(Context *ctx, Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    bool ok = gather_loads(ctx, mpm);
    memset(mpm->held.items, 0, mpm->held.count * sizeof *mpm->held.items);
    for (size_t i = 0; i < slab->loads.count; i++)
        tile_load_hold(mpm, &slab->loads.items[i].load);
    slab->out[0].count = slab->out[1].count = slab->ghost_nodes.count = 0;
    for (size_t a = 0; a < mpm->active.count; a++)
        for (int side = 0; ok && side < 2; side++)
            ok = active_tile(mpm, a)->corner[slab->axis] != slab->ends[side] ||
                 pack_face(ctx, slab, active_tile(mpm, a), side);
    if (!ok || !cluster_swap(ctx, WORK_HALOS, slab->out, slab->in, NULL))
        return false;
    size_t faces = (slab->in[0].count + slab->in[1].count) / (FACE_NODES * sizeof(Quad)), index = mpm->tiles.count;
    if (!ARRAY_RESERVE(ctx, &mpm->tiles, mpm->tiles.count + faces) ||
        !ARRAY_RESERVE(ctx, &slab->ghost_nodes, faces * NODES))
        return false;
    for (int side = 0; side < 2; side++)
        for (size_t at = 0; at < slab->in[side].count;) {
            FaceTile face;
            memcpy(&face, slab->in[side].items + at, sizeof face);
            add_ghost(mpm, side, &face, slab->in[side].items + at + sizeof face, index++);
            at += sizeof face + (size_t)face.fields * FACE_NODES * sizeof(Quad);
        }
    return true;
}

bool slab_fastest(Context *ctx, Mpm *mpm, Fastest *fastest) {
    Fastest own = {-1};
    for (size_t a = 0; a < mpm->active.count; a++) {
        const Tile *tile = active_tile(mpm, a);
        if (tile->fastest > own.speed)
            own = (Fastest){tile->fastest, mpm->points[mpm->order.items[tile->first]].position};
    }
    float speed = (float)cluster_most(ctx, own.speed);
    *fastest = (Fastest){speed, own.near, speed > own.speed};
    return context_running(ctx);
}

// Takes the points out of a tile that have left it.
static bool send_off(Context *ctx, Mpm *mpm, Tile *tile) {
    MpmSlab *slab = mpm->slab;
    bool ok = true;
    tile->left = false;
    for (size_t rank = tile->first, end = rank + tile->count; ok && rank < end; rank++) {
        uint32_t point = mpm->order.items[rank];
        if (mpm->homes.items[point] != NO_INDEX)
            continue;
        Migrant migrant = {{tile->key, point}, mpm->points[point]};
        int32_t corner[3];
        bool is_near = tile_corner(mpm->per_metre, migrant.point.position, corner); // else admitting it fails
        bool is_after = is_near && corner[slab->axis] > slab->ends[1];
        tile->count--;
        ok = is_after || (is_near && corner[slab->axis] < slab->ends[0])
                 ? bytes_append(ctx, &slab->out[is_after], &migrant, sizeof migrant)
                 : ARRAY_PUSH(ctx, &slab->migrants, migrant);
    }
    return ok;
}

bool slab_migrate(Context *ctx, Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    double most[2] = {-mpm->least_memory};
    bool ok = true;
    slab->out[0].count = slab->out[1].count = slab->migrants.count = 0;
    for (size_t a = 0; ok && a < mpm->active.count; a++)
        ok = !active_tile(mpm, a)->left || send_off(ctx, mpm, active_tile(mpm, a));
    if (!ok || !cluster_swap(ctx, WORK_MIGRANTS, slab->out, slab->in, most))
        return false;
    mpm->least_memory = (float)-most[0];
    for (int side = 0; side < 2; side++)
        for (size_t at = 0; ok && at < slab->in[side].count; at += sizeof(Migrant))
            ok = ARRAY_PUSH(ctx, &slab->migrants, *(const Migrant *)(slab->in[side].items + at));
    if (slab->migrants.count)
        qsort(slab->migrants.items, slab->migrants.count, sizeof(Migrant), compare_turns);
    for (size_t i = 0; ok && i < slab->migrants.count; i++) {
        const Migrant *migrant = &slab->migrants.items[i];
        mpm->points[migrant->turn.index] = migrant->point;
        ok = tiles_admit(ctx, mpm, (uint32_t)migrant->turn.index);
    }
    return ok && (!(slab->migrants.count + slab->out[0].count + slab->out[1].count) || tiles_order_points(ctx, mpm));
}

bool slab_end(Context *ctx, Mpm *mpm) {
    Bytes *own = &mpm->slab->out[0];
    Mail mail = {0};
    bool ok = true;
    own->count = 0;
    for (uint32_t point = 0; ok && point < mpm->count; point++)
        ok = mpm->homes.items[point] == NO_INDEX || (bytes_append(ctx, own, &point, sizeof point) &&
                                                     bytes_append(ctx, own, &mpm->points[point], sizeof(MpmPoint)));
    ok = ok && cluster_gather(ctx, WORK_JOINS, mpm->count, own, TO_ALL, &mail);
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
        for (uint32_t point; ok && rank != cluster_rank(ctx) && mail_left(&mail, rank);)
            ok = mail_copy(&mail, rank, &point, sizeof point) &&
                 mail_copy(&mail, rank, &mpm->points[point], sizeof(MpmPoint));
    mail_free(&mail);
    slab_free(mpm);
    return ok;
}
