// A slab on a device. The nodes on its faces and the points that cross them pass through the host.
#include <string.h>

#include "compute/sort.h"
#include "solvers/mpm/device_parts.h"

static bool pack_faces(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    MpmSlab *slab = mpm->slab;
    d->words.count = slab->out[0].count = slab->out[1].count = 0;
    for (uint32_t t = 0; t < d->rules.tile_count; t++)
        for (uint32_t side = 0; side < 2; side++)
            if (mpm->tiles.items[t].corner[slab->axis] == slab->ends[side] && !ARRAY_PUSH(ctx, &d->words, 2 * t + side))
                return false;
    size_t count = d->words.count;
    if (!ARRAY_RESERVE(ctx, &slab->ghost_nodes, count * PACKED_FACE))
        return false;
    buffer_fit(d->listed, count), buffer_fit(d->face_nodes, count * PACKED_FACE);
    buffer_write(d->listed, 0, count, d->words.items);
    LAUNCH(ctx, material_points_cl, "pack_faces", range_of_line(count * GROUP), STATE(d), ON(d->listed),
           ON(d->face_nodes));
    buffer_read(d->face_nodes, 0, count * PACKED_FACE, slab->ghost_nodes.items);
    for (size_t k = 0; k < count && context_running(ctx); k++) {
        const Quad *packed = slab->ghost_nodes.items + k * PACKED_FACE;
        const int32_t *corner = mpm->tiles.items[d->words.items[k] / 2].corner;
        FaceTile face = {{corner[0], corner[1], corner[2]}, (int32_t)packed[0][0]};
        Bytes *out = &slab->out[d->words.items[k] % 2];
        (void)(!face.fields || (bytes_append(ctx, out, &face, sizeof face) &&
                                bytes_append(ctx, out, packed + 1, (size_t)face.fields * FACE_NODES * sizeof(Quad))));
    }
    return context_running(ctx);
}

static int by_key(const void *first, const void *second) {
    const Ghost *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

// The messages go to the device as they are, for a face's record is as large as a node.
bool device_slab_trade_nodes(Context *ctx, Mpm *mpm) {
    _Static_assert(sizeof(FaceTile) == sizeof(Quad), "see above");
    MpmDevice *d = mpm->device;
    MpmSlab *slab = mpm->slab;
    if (!pack_faces(ctx, mpm) || !cluster_swap(ctx, WORK_HALOS, slab->out, slab->in, NULL))
        return false;
    buffer_fit(d->face_nodes, (slab->in[0].count + slab->in[1].count) / sizeof(Quad));
    d->ghostly.count = 0;
    for (size_t side = 0, first = 0; side < 2; first += slab->in[side++].count / sizeof(Quad)) {
        size_t size = slab->in[side].count / sizeof(Quad);
        buffer_write(d->face_nodes, first, size, slab->in[side].items);
        for (size_t at = 0; at < size;) {
            FaceTile face;
            memcpy(&face, slab->in[side].items + at++ * sizeof(Quad), sizeof face);
            if (!ARRAY_PUSH(ctx, &d->ghostly,
                            (Ghost){tile_key(face.corner), (uint32_t)(first + at), (uint32_t)face.fields}))
                return false;
            at += (size_t)face.fields * FACE_NODES;
        }
    }
    if (d->ghostly.count)
        qsort(d->ghostly.items, d->ghostly.count, sizeof(Ghost), by_key);
    buffer_fit(d->ghosts, d->rules.ghost_count = (uint32_t)d->ghostly.count);
    buffer_write(d->ghosts, 0, d->ghostly.count, d->ghostly.items);
    return context_running(ctx);
}

// The loads are integers, so their order does not matter.
bool device_slab_read(Context *ctx, Mpm *mpm, uint32_t news[NEWS_WORDS]) {
    DevicePanels *panels = &mpm->device->panels;
    if (!panels_read(panels, news))
        return false;
    if (!mpm->slab || !panels->has_free)
        return true;
    int64_t *sums = panels->sums.items + NEWS_WORDS / 2;
    size_t count = panels->sums.count - NEWS_WORDS / 2;
    Mail mail;
    bool ok = cluster_gather(ctx, WORK_HALOS, count, &(Bytes){(uint8_t *)sums, count * sizeof *sums}, TO_ALL, &mail);
    for (int rank = 0; ok && rank < cluster_size(ctx); rank++)
        for (size_t k = 0; ok && k < count; k++) {
            int64_t sum = 0;
            ok = mail_copy(&mail, rank, &sum, sizeof sum);
            sums[k] = rank ? sums[k] + sum : sum;
        }
    mail_free(&mail);
    return ok;
}

// Fills `crossing` with the points that have left the slab. The first report has the step's loads.
static bool fetch_leavers(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    uint32_t news[NEWS_WORDS], room = 0;
    for (bool is_first = true; is_first || news[NEWS_LEAVERS] > room; is_first = false) {
        room = (uint32_t)(d->crossing.capacity > MOST_HOMELESS ? d->crossing.capacity : MOST_HOMELESS);
        buffer_fit(d->crossers, room);
        LAUNCH(ctx, material_points_cl, "find_leavers", range_of_line(d->rules.count), STATE(d), ON(d->crossers),
               BY(room));
        if (!(is_first ? device_slab_read(ctx, mpm, news) : panels_read(&d->panels, news)) ||
            !ARRAY_RESERVE(ctx, &d->crossing, news[NEWS_LEAVERS]))
            return false;
        if (is_first)
            mpm->least_memory = -float_of_bits((int32_t)news[NEWS_PACKING]), panels_hand_over(&d->panels);
    }
    buffer_read(d->crossers, 0, d->crossing.count = news[NEWS_LEAVERS], d->crossing.items);
    return context_running(ctx);
}

// A message has each point as the device has it, and then as the host does. `words` gets the gaps that they leave.
static bool send_off(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    MpmSlab *slab = mpm->slab;
    d->words.count = slab->out[0].count = slab->out[1].count = 0;
    for (const Crosser *c = d->crossing.items; c < d->crossing.items + d->crossing.count; c++)
        if (!bytes_append(ctx, &slab->out[c->side], c, sizeof *c) ||
            !bytes_append(ctx, &slab->out[c->side], &mpm->points[c->tag.slot], sizeof(MpmPoint)) ||
            !slab_vacate(ctx, mpm, c->tag.slot) || !ARRAY_PUSH(ctx, &d->words, c->at))
            return false;
    sort_indices(&d->words);
    return true;
}

// Those that come fill the first gaps, and then follow the rest.
static bool take_in(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    const Bytes *in = mpm->slab->in;
    d->crossing.count = 0;
    for (int side = 0; side < 2; side++)
        for (size_t at = 0; at < in[side].count; at += sizeof(Crosser) + sizeof(MpmPoint)) {
            Crosser c;
            MpmPoint point;
            memcpy(&c, in[side].items + at, sizeof c), memcpy(&point, in[side].items + at + sizeof c, sizeof point);
            size_t k = d->crossing.count;
            c.at = k < d->words.count ? d->words.items[k] : (uint32_t)(d->rules.count + k - d->words.count);
            if ((c.tag.slot = slab_house(ctx, mpm, &point, c.tag.index)) == NO_INDEX ||
                tiles_find(ctx, mpm, quad_xyz(c.planes[POINT_POSITION])) == NO_INDEX ||
                !ARRAY_PUSH(ctx, &d->crossing, c))
                return false;
        }
    return true;
}

// Spaces the planes of the points wider. The next points hold nothing yet, and so serve for the move.
static void widen(Context *ctx, MpmDevice *d, uint32_t count) {
    uint32_t stride = count + count / 8;
    buffer_fit(d->points[1], (size_t)POINT_PLANES * stride), buffer_fit(d->tags[1], stride);
    LAUNCH(ctx, material_points_cl, "widen_planes", range_of_line(d->rules.count), STATE(d), ON(d->points[1]),
           ON(d->tags[1]), BY(stride));
    buffers_swap(d->points), buffers_swap(d->tags);
    buffer_fit(d->points[1], (size_t)POINT_PLANES * stride), buffer_fit(d->tags[1], stride);
    bins_fit(&d->bins, stride);
    d->rules.stride = stride;
}

// The last points fill the gaps that are left, from `first` on.
static bool close_gaps(Context *ctx, MpmDevice *d, size_t first, uint32_t count) {
    Indices moves = {0};
    const uint32_t *gaps = d->words.items;
    size_t end = d->words.count;
    for (uint32_t last = d->rules.count; last-- > count && context_running(ctx);)
        if (gaps[end - 1] == last)
            end--;
        else
            (void)(ARRAY_PUSH(ctx, &moves, last) && ARRAY_PUSH(ctx, &moves, gaps[first++]));
    uint32_t pairs = (uint32_t)moves.count / 2;
    buffer_fit(d->listed, moves.count), buffer_write(d->listed, 0, moves.count, moves.items);
    LAUNCH(ctx, material_points_cl, "shift_points", range_of_line(pairs), BY(d->rules), ON(d->points[0]),
           ON(d->tags[0]), ON(d->listed), BY(pairs));
    ARRAY_FREE(&moves);
    return context_running(ctx);
}

bool device_slab_migrate(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    if (!fetch_leavers(ctx, mpm) || !send_off(ctx, mpm))
        return false;
    double most[2] = {-mpm->least_memory};
    if (!cluster_swap(ctx, WORK_MIGRANTS, mpm->slab->out, mpm->slab->in, most) || !take_in(ctx, mpm))
        return false;
    mpm->least_memory = (float)-most[0];
    uint32_t come = (uint32_t)d->crossing.count, count = d->rules.count + come - (uint32_t)d->words.count;
    if (count > d->rules.stride)
        widen(ctx, d, count);
    buffer_fit(d->crossers, come), buffer_write(d->crossers, 0, come, d->crossing.items);
    LAUNCH(ctx, material_points_cl, "place_points", range_of_line(come), BY(d->rules), ON(d->points[0]), ON(d->tags[0]),
           ON(d->crossers), BY(come));
    if (count < d->rules.count && !close_gaps(ctx, d, come, count))
        return false;
    d->rules.count = count;
    return mpm_device_send_tiles(ctx, mpm);
}
