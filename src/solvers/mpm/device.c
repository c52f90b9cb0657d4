// Launching the kernels of material_points.cl. The host keeps the table of tiles, and chooses the steps.
#include <string.h>

#include "solvers/mpm/device_parts.h"

_Static_assert((int)IS_POISED == POINT_POISED && (int)IS_ROOTED == POINT_ROOTED, "flags are sent as they are");

bool mpm_device_open(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device = NEW(ctx, MpmDevice, 1);
    if (!d)
        return false;
    const MpmSetup *setup = &mpm->setup;
    Stock *stock = &d->stock;
    stock->ctx = ctx;
    d->rules = (MpmRules){setup->gravity, setup->spacing,  mpm->per_metre,  mpm->cell_mass,
                          mpm->per_kg,    setup->friction, setup->adhesion, .closes_gaps = setup->closes_gaps};
    panels_open(stock, mpm->obstacles, mpm->cell_mass, &d->panels);
    d->bins = bins_open(stock);
    for (int k = 0; k < 2; k++)
        d->points[k] = buffer_new(stock, 0, sizeof(Quad)), d->tags[k] = buffer_new(stock, 0, sizeof(PointTag));
    d->tiles = buffer_new(stock, 0, sizeof(TileRecord)), d->table = buffer_new(stock, 0, sizeof(uint32_t));
    d->homeless = buffer_new(stock, MOST_HOMELESS, sizeof(Quad));
    d->nodes = buffer_new(stock, 0, NODES * sizeof(WallNode)), d->cuts = buffer_new(stock, 0, NODES);
    d->node_pieces = buffer_new(stock, 0, NODES * sizeof(uint32_t));
    d->given = buffer_new(stock, 0, FIELDS * NODES * sizeof(Quad));
    d->taken = buffer_new(stock, 0, FIELDS * NODES * sizeof(Quad));
    d->listed = buffer_new(stock, 0, sizeof(uint32_t)), d->face_nodes = buffer_new(stock, 0, sizeof(Quad));
    d->ghosts = buffer_new(stock, 0, sizeof(Ghost)), d->crossers = buffer_new(stock, 0, sizeof(Crosser));
    d->surveyed_pieces = BUFFER_TWIN(stock, d->panels.pieces.items, d->panels.pieces.count);
    return context_running(ctx);
}

void mpm_device_close(Mpm *mpm) {
    MpmDevice *d = mpm->device;
    if (!d)
        return;
    stock_free(&d->stock);
    panels_close(&d->panels);
    ARRAY_FREE(&d->planes);
    ARRAY_FREE(&d->tagged);
    ARRAY_FREE(&d->records);
    ARRAY_FREE(&d->words), ARRAY_FREE(&d->ghostly), ARRAY_FREE(&d->crossing);
    free(d);
}

// Those that the device lacks. If its buffers must grow, it lacks them all.
bool mpm_device_send_tiles(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    size_t count = mpm->tiles.count;
    if (count > d->room) {
        d->room = (uint32_t)(count + count / 8), d->rules.tile_count = d->surveyed = 0;
        Buffer *all[] = {d->tiles, d->nodes, d->node_pieces, d->cuts, d->given, d->taken};
        for (size_t k = 0; k < COUNT_OF(all); k++)
            buffer_fit(all[k], d->room);
    }
    size_t first = d->rules.tile_count;
    if (first == count)
        return true;
    if (!ARRAY_RESERVE(ctx, &d->records, count))
        return false;
    PARALLEL_FOR_MANY(ctx, 8, count - first)
    for (size_t t = first; t < count; t++) {
        Tile *tile = &mpm->tiles.items[t];
        tile_find_pins(mpm, tile);
        d->records.items[t] = (TileRecord){tile->key, {tile->corner[0], tile->corner[1], tile->corner[2]}};
        memcpy(d->records.items[t].pins, tile->pins, sizeof tile->pins);
    }
    buffer_write(d->tiles, first, count - first, d->records.items + first);
    buffer_fit(d->table, mpm->table.count);
    buffer_write(d->table, 0, mpm->table.count, mpm->table.items);
    d->rules.tile_count = (uint32_t)count, d->rules.table_size = (uint32_t)mpm->table.count;
    return true;
}

static void launch_find_cells(Context *ctx, MpmDevice *d) {
    LAUNCH(ctx, material_points_cl, "find_cells", range_of_line(d->rules.count), STATE(d), ON(d->homeless));
}

// Makes tiles for the points that have asked, until none asks.
static bool house_points(Context *ctx, Mpm *mpm, uint32_t news[NEWS_WORDS]) {
    MpmDevice *d = mpm->device;
    while (news[NEWS_HOMELESS]) {
        size_t count = news[NEWS_HOMELESS] < MOST_HOMELESS ? news[NEWS_HOMELESS] : MOST_HOMELESS,
               before = mpm->tiles.count;
        buffer_read(d->homeless, 0, count, d->planes.items);
        for (size_t k = 0; k < count; k++)
            if (!context_running(ctx) || tiles_find(ctx, mpm, quad_xyz(d->planes.items[k])) == NO_INDEX)
                return false;
        if (mpm->tiles.count == before)
            return run_failed(ctx, "--device opencl: the device rounds positions wrongly; use --device cpu");
        if (!mpm_device_send_tiles(ctx, mpm))
            return false;
        launch_find_cells(ctx, d);
        if (!panels_read(&d->panels, news))
            return false;
    }
    return true;
}

bool mpm_device_permute(Context *ctx, Mpm *mpm, MpmPoint *points, const uint32_t *order, size_t count) {
    _Static_assert(sizeof(MpmPoint) <= POINT_PLANES * sizeof(Quad), "a point fits in its planes");
    if (!ARRAY_RESERVE(ctx, &mpm->device->planes, POINT_PLANES * count + MOST_HOMELESS))
        return false;
    char *sorted = (char *)mpm->device->planes.items;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + i * sizeof *points, points + order[i], sizeof *points);
    parallel_copy(ctx, points, sorted, count * sizeof *points);
    return true;
}

// Tiles are kept for their walls, until many may be empty. Anchors must be looked up again.
bool mpm_device_begin(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    size_t count = mpm->count;
    bool afresh = !d->occupied || mpm->setup.anchorage.holds || 2 * mpm->tiles.count > 3 * d->occupied;
    if (!ARRAY_RESERVE(ctx, &d->planes, POINT_PLANES * count + MOST_HOMELESS) ||
        !ARRAY_RESERVE(ctx, &d->tagged, count) || (afresh && !tiles_clear(ctx, mpm)))
        return false;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t i = 0; i < count; i++) {
        const MpmPoint *p = &mpm->points[i];
        const Quad planes[POINT_PLANES] = {quad(p->position, p->mass),
                                           quad(p->velocity, p->flags & (IS_POISED | IS_ROOTED)),
                                           quad(p->gradient[0], 0),
                                           quad(p->gradient[1], 0),
                                           quad(p->gradient[2], 0),
                                           quad(p->strain.diagonal, p->memory),
                                           quad(p->strain.across, p->strength),
                                           quad(p->stress.diagonal, 0),
                                           quad(p->stress.across, 0)};
        for (size_t k = 0; k < POINT_PLANES; k++)
            d->planes.items[k * count + i] = planes[k];
        d->tagged.items[i] = (PointTag){mpm->slab ? mpm->slab->places.items[i] : (uint32_t)i, (uint32_t)i, UNSEEN};
    }
    for (size_t i = 0; i < count; i += TILE_SAMPLING) // the device asks for the rest
        if (tiles_find(ctx, mpm, mpm->points[i].position) == NO_INDEX)
            return false;
    for (int k = 0; k < 2; k++)
        buffer_fit(d->points[k], POINT_PLANES * count), buffer_fit(d->tags[k], count);
    bins_fit(&d->bins, count);
    buffer_write(d->points[0], 0, POINT_PLANES * count, d->planes.items);
    buffer_write(d->tags[0], 0, count, d->tagged.items);
    d->solid = solid_copy(mpm->setup.solid);
    d->rules.count = d->rules.stride = (uint32_t)count, d->rules.ghost_count = 0;
    if (mpm->slab)
        d->rules.axis = mpm->slab->axis, memcpy(d->rules.ends, mpm->slab->ends, sizeof d->rules.ends);
    if (afresh)
        d->rules.tile_count = d->surveyed = 0;
    panels_follow(&d->panels);
    if (!mpm_device_send_tiles(ctx, mpm))
        return false;
    launch_find_cells(ctx, d);
    uint32_t news[NEWS_WORDS];
    bool ok = panels_read(&d->panels, news) && house_points(ctx, mpm, news);
    d->occupied = afresh ? mpm->tiles.count : d->occupied;
    return ok;
}

bool mpm_device_lay_out(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    mpm->epoch += d->renewals != d->panels.renewals; // the faces of the last survey are gone
    d->rules.epoch = d->epoch != mpm->epoch ? (uint32_t)mpm->epoch : 0;
    d->epoch = mpm->epoch, d->renewals = d->panels.renewals;
    if (d->rules.epoch)
        SEND(d->surveyed_pieces);
    if (d->rules.epoch || d->surveyed < d->rules.tile_count)
        LAUNCH(ctx, material_points_cl, "survey_nodes", range_of_line((size_t)d->rules.tile_count * NODES),
               STATE_POSED(d, d->surveyed_pieces), BY(d->surveyed));
    d->surveyed = d->rules.tile_count;
    LAUNCH(ctx, material_points_cl, "look_round", range_of_line(d->rules.count), STATE_POSED(d, d->surveyed_pieces));
    bins_sort(ctx, &d->bins, d->rules.count, (size_t)d->rules.tile_count * CELLS);
    return context_running(ctx);
}

bool mpm_device_solve_grid(Context *ctx, Mpm *mpm, Fastest *fastest) {
    MpmDevice *d = mpm->device;
    size_t tiles = d->rules.tile_count;
    uint32_t news[NEWS_WORDS];
    d->rules.step = mpm->step;
    LAUNCH(ctx, material_points_cl, "scatter_points", range_of_line(tiles * GROUP), STATE(d));
    if (mpm->slab && !device_slab_trade_nodes(ctx, mpm))
        return false;
    if (d->panels.has_free && device_slab_read(ctx, mpm, news)) {
        for (PanelPiece *piece = d->panels.pieces.items; piece < d->panels.pieces.items + d->panels.pieces.count;
             piece++)
            piece->firmness =
                body_firmness(piece->mass, 2 * panels_mass_on(&d->panels, piece->part)); // it can turn too
        SEND(d->panels.sent_pieces);
    }
    LAUNCH(ctx, material_points_cl, "move_nodes", ((Range){{tiles * NODES, FIELDS, 1}, {GROUP, 1, 1}}), STATE(d),
           ON(d->ghosts), ON(d->face_nodes));
    if (!device_slab_read(ctx, mpm, news))
        return false;
    float own = float_of_bits((int32_t)news[NEWS_SPEED]), speed = mpm->slab ? (float)cluster_most(ctx, own) : own;
    *fastest =
        (Fastest){speed, tiles ? node_position(mpm, &mpm->tiles.items[news[NEWS_FAST_TILE]], 2, 2, 2) : vec3(0, 0, 0),
                  speed > own};
    return context_running(ctx);
}

void mpm_device_hand_over_loads(const Mpm *mpm) {
    panels_hand_over(&mpm->device->panels);
}

bool mpm_device_move_points(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    uint32_t news[NEWS_WORDS];
    d->rules.wall_move = mpm->wall_move;
    panels_follow(&d->panels);
    LAUNCH(ctx, material_points_cl, "gather_points", range_of_line(d->rules.count), STATE(d), BY(d->solid),
           ON(d->points[1]), ON(d->tags[1]));
    buffers_swap(d->points), buffers_swap(d->tags);
    if (mpm->slab && !device_slab_migrate(ctx, mpm))
        return false;
    launch_find_cells(ctx, d);
    if (!panels_read(&d->panels, news))
        return false;
    if (!mpm->slab)
        mpm->least_memory = -float_of_bits((int32_t)news[NEWS_PACKING]), panels_hand_over(&d->panels);
    return house_points(ctx, mpm, news);
}

bool mpm_device_end(Context *ctx, Mpm *mpm) {
    MpmDevice *d = mpm->device;
    size_t count = d->rules.count, stride = d->rules.stride;
    if (!ARRAY_RESERVE(ctx, &d->planes, POINT_PLANES * stride) || !ARRAY_RESERVE(ctx, &d->tagged, count))
        return false;
    buffer_read(d->points[0], 0, POINT_PLANES * stride, d->planes.items);
    buffer_read(d->tags[0], 0, count, d->tagged.items);
    if (!context_running(ctx))
        return false;
    PARALLEL_FOR_MANY(ctx, 2048, count)
    for (size_t rank = 0; rank < count; rank++) {
        MpmPoint *p = &mpm->points[d->tagged.items[rank].slot];
        Quad planes[POINT_PLANES];
        for (size_t k = 0; k < POINT_PLANES; k++)
            planes[k] = d->planes.items[k * stride + rank];
        p->position = quad_xyz(planes[POINT_POSITION]), p->velocity = quad_xyz(planes[POINT_VELOCITY]);
        for (int k = 0; k < 3; k++)
            p->gradient[k] = quad_xyz(planes[POINT_GRADIENT + k]);
        p->strain = (Symmetric){quad_xyz(planes[POINT_STRAIN]), quad_xyz(planes[POINT_STRAIN + 1])};
        p->stress = (Symmetric){quad_xyz(planes[POINT_STRESS]), quad_xyz(planes[POINT_STRESS + 1])};
        p->memory = planes[POINT_STRAIN][3], p->strength = planes[POINT_STRAIN + 1][3];
    }
    return true;
}
