// What slabs trade in a step on the processor, and the slots of their points.
#include "solvers/mpm/slabs.h"

#include <string.h>

#include "compute/records.h"

// A migrant between ranks.
typedef struct Traveller {
    Turn turn;
    MpmPoint point;
} Traveller;

static int compare_turns(const void *first, const void *second) {
    const Turn *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : (a->index > b->index) - (a->index < b->index);
}

void slab_free(Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    if (!slab)
        return;
    for (int side = 0; side < 2; side++)
        ARRAY_FREE(&slab->out[side]), ARRAY_FREE(&slab->in[side]);
    ARRAY_FREE(&slab->ghost_nodes), ARRAY_FREE(&slab->migrants), ARRAY_FREE(&slab->loads);
    ARRAY_FREE(&slab->places), ARRAY_FREE(&slab->vacant);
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

static const int NEIGHBOUR_STRIDES[3] = {1, 3, 9};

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

bool slab_vacate(Context *ctx, Mpm *mpm, uint32_t slot) {
    mpm->slab->places.items[slot] = NO_INDEX;
    return ARRAY_PUSH(ctx, &mpm->slab->vacant, slot);
}

// The caller's other points follow the solver's, and must make way.
static bool add_slots(Context *ctx, Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    size_t had = mpm->count, count = had + had / 64 + 256;
    if (!records_resize_head(ctx, RECORDS(slab->list), &mpm->count, count) ||
        !ARRAY_RESERVE(ctx, &slab->places, count) ||
        (!mpm->device && !(ARRAY_RESERVE(ctx, &mpm->order, count) && ARRAY_RESERVE(ctx, &mpm->homes, count) &&
                           ARRAY_RESERVE(ctx, &mpm->sights, count))))
        return false;
    mpm->points = slab->list->items, slab->places.count = count;
    for (size_t slot = count; slot-- > had;) {
        if (!mpm->device)
            mpm->homes.items[slot] = NO_INDEX;
        if (!slab_vacate(ctx, mpm, (uint32_t)slot))
            return false;
    }
    return true;
}

uint32_t slab_house(Context *ctx, Mpm *mpm, const MpmPoint *point, uint32_t place) {
    MpmSlab *slab = mpm->slab;
    if (!slab->vacant.count && !add_slots(ctx, mpm))
        return NO_INDEX;
    uint32_t slot = slab->vacant.items[--slab->vacant.count];
    mpm->points[slot] = *point, slab->places.items[slot] = place;
    return slot;
}

// Takes the points out of a tile that have left it.
static bool send_off(Context *ctx, Mpm *mpm, Tile *tile) {
    MpmSlab *slab = mpm->slab;
    bool ok = true;
    tile->left = false;
    for (size_t rank = tile->first, end = rank + tile->count; ok && rank < end; rank++) {
        uint32_t slot = mpm->order.items[rank];
        if (mpm->homes.items[slot] != NO_INDEX)
            continue;
        Turn turn = {tile->key, slab->places.items[slot]};
        int32_t corner[3];
        bool is_near = tile_corner(mpm->per_metre, mpm->points[slot].position, corner); // else admitting it fails
        bool is_after = is_near && corner[slab->axis] > slab->ends[1];
        tile->count--;
        ok = is_after || (is_near && corner[slab->axis] < slab->ends[0])
                 ? bytes_append(ctx, &slab->out[is_after], &(Traveller){turn, mpm->points[slot]}, sizeof(Traveller)) &&
                       slab_vacate(ctx, mpm, slot)
                 : ARRAY_PUSH(ctx, &slab->migrants, (Migrant){turn, slot});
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
        for (size_t at = 0; ok && at < slab->in[side].count; at += sizeof(Traveller)) {
            const Traveller *come = (const Traveller *)(slab->in[side].items + at);
            uint32_t slot = slab_house(ctx, mpm, &come->point, (uint32_t)come->turn.index);
            ok = slot != NO_INDEX && ARRAY_PUSH(ctx, &slab->migrants, (Migrant){come->turn, slot});
        }
    if (slab->migrants.count)
        qsort(slab->migrants.items, slab->migrants.count, sizeof(Migrant), compare_turns);
    for (size_t i = 0; ok && i < slab->migrants.count; i++)
        ok = tiles_admit(ctx, mpm, slab->migrants.items[i].slot);
    return ok && (!(slab->migrants.count + slab->out[0].count + slab->out[1].count) || tiles_order_points(ctx, mpm));
}

bool slab_close_up(Context *ctx, Mpm *mpm) {
    MpmSlab *slab = mpm->slab;
    uint32_t *places = slab->places.items;
    size_t count = mpm->count - slab->vacant.count, last = mpm->count;
    for (const uint32_t *slot = slab->vacant.items; slot < slab->vacant.items + slab->vacant.count; slot++) {
        if (*slot >= count)
            continue;
        do
            last--;
        while (places[last] == NO_INDEX);
        mpm->points[*slot] = mpm->points[last], places[*slot] = places[last];
    }
    slab->vacant.count = 0, slab->places.count = count;
    return records_resize_head(ctx, RECORDS(slab->list), &mpm->count, count);
}

bool slab_join(Context *ctx, const Mpm *mpm, MpmPoint *whole) {
    enum { AT_ONCE = 1 << 13 };
    Bytes *own = &mpm->slab->out[0];
    bool ok = true;
    for (size_t next = 0, end = (size_t)cluster_most(ctx, (double)mpm->count); ok && next < end; next += AT_ONCE) {
        Mail mail = {0};
        own->count = 0;
        for (size_t i = next; ok && i < next + AT_ONCE && i < mpm->count; i++)
            ok = bytes_append(ctx, own, &mpm->slab->places.items[i], sizeof(uint32_t)) &&
                 bytes_append(ctx, own, &mpm->points[i], sizeof(MpmPoint));
        ok = ok && cluster_gather(ctx, WORK_JOINS, mpm->slab->total, own, TO_ALL, &mail);
        for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
            for (uint32_t place; ok && mail_left(&mail, rank);)
                ok = mail_copy(&mail, rank, &place, sizeof place) &&
                     mail_copy(&mail, rank, &whole[place], sizeof(MpmPoint));
        mail_free(&mail);
    }
    return context_running(ctx);
}
