// Finding loose pieces, and moving them between grids.
#include "solvers/stefan/shards.h"

#include "solvers/stefan/lumps.h"
#include "solvers/stefan/parts.h"

enum { CRUMB = 12 };
static const float OVERHANG = 0.1f; // of its width: the wet base sticks a little

static bool is_loose(const Icework *ice, const Rays *scenery, const Lump *lump) {
    Vec3 top = voxels_to_world(&ice->grid,
                               lerp3(lump_centre(lump), at_height(plan(lump_centre(lump)), lump->bounds.high.z), 0.9f));
    bool loose = lump->voxels < CRUMB || isinf(lump->support[0]) ||
                 (!ice->is_bonded && puddle_surface(ice, scenery, top) > top.z);
    float slack = 2 + OVERHANG * length2(plan(box_size(lump->bounds)));
    for (int k = 0; !ice->is_bonded && k < BEARINGS; k++)
        loose |= dot2(plan(lump_centre(lump)), lump_bearing(k)) > lump->support[k] + slack;
    return loose;
}

// Bit 0: the lump fills a voxel round this one; bit 1: another does.
static unsigned owners(const Voxels *grid, const uint32_t *labels, size_t i, uint32_t label) {
    unsigned bits = 0;
    for (int k = 0; k < 27; k++) {
        uint32_t other = labels[i - voxels_index(grid, 1, 1, 1) + voxels_index(grid, k % 3, k / 3 % 3, k / 9)];
        bits |= other == label ? 1 : other ? 2 : 0;
    }
    return bits;
}

static bool take_flaws(Context *ctx, Icework *ice, Icework *piece) {
    size_t kept = 0;
    bool ok = true;
    for (const Flaw *flaw = ice->flaws.items; flaw < ice->flaws.items + ice->flaws.count; flaw++) {
        Vec3 place = voxels_from_world(&piece->grid, lerp3(flaw->from, flaw->to, 0.5f));
        if (voxels_sample(&piece->grid, piece->level, place) < 0.5f)
            ok = ok && ARRAY_PUSH(ctx, &piece->flaws, *flaw);
        else
            ice->flaws.items[kept++] = *flaw;
    }
    ice->flaws.count = kept;
    return ok;
}

static bool take_out(Context *ctx, Icework *ice, const uint32_t *labels, const Lump *lump, uint32_t label,
                     Shard *shard) {
    const Voxels *grid = &ice->grid;
    Icework *piece = &shard->piece;
    *shard = (Shard){{.grid.spacing = grid->spacing}, lump->voxels, voxels_to_world(grid, lump_centre(lump))};
    if (!icework_regrid(ctx, piece,
                        (Box){voxels_to_world(grid, lump->bounds.low), voxels_to_world(grid, lump->bounds.high)}))
        return false;
    Vec3 shift = lattice_offset(&piece->grid, grid);
    for (size_t own = 0, count = voxels_count(&piece->grid); own < count; own++) {
        Vec3 place = add3(voxels_place(&piece->grid, own), shift);
        size_t i = voxels_nearest(grid, place);
        if (!voxels_hold(grid, place, 1) || (labels[i] && labels[i] != label) || ice->level[i] >= LEVEL_BAND)
            continue;
        unsigned near = labels[i] ? 1 : owners(grid, labels, i, label);
        if (near & 1)
            piece->level[own] = ice->level[i], piece->heat[own] = ice->heat[i], piece->cloud[own] = ice->cloud[i];
        if (near == 1)
            ice->level[i] = LEVEL_BAND, ice->heat[i] = ice->cloud[i] = 0;
    }
    return shape_redistance(ctx, &piece->grid, 1.5f, piece->level) && take_flaws(ctx, ice, piece);
}

static void shard_free(Shard *shard) {
    free(shard->piece.level), free(shard->piece.heat), free(shard->piece.cloud);
    ARRAY_FREE(&shard->piece.flaws);
}

static int by_size(const void *first, const void *second) {
    const Shard *a = first, *b = second;
    for (int k = 0; a->voxels == b->voxels && k < 3; k++)
        if (component(a->centre, k) != component(b->centre, k))
            return component(a->centre, k) < component(b->centre, k) ? -1 : 1;
    return (a->voxels < b->voxels) - (a->voxels > b->voxels);
}

bool shards_break_off(Context *ctx, Icework *ice, const float *walls, const Rays *scenery, Shards *shards,
                      IceSums *before) {
    Lumps lumps = {0};
    Indices loose = {0};
    bool ok = ice_lumps_find(ctx, ice, walls, &lumps);
    for (uint32_t k = 0; ok && k < lumps.list.count; k++)
        ok = !is_loose(ice, scenery, &lumps.list.items[k]) || ARRAY_PUSH(ctx, &loose, k);
    uint32_t *labels = ok && loose.count ? ice_lumps_label(ctx, &ice->grid, &lumps) : NULL;
    if (loose.count)
        *before = icework_sums(ice), ok = labels != NULL;
    for (size_t k = 0; ok && k < loose.count; k++) {
        Shard shard;
        ok = take_out(ctx, ice, labels, &lumps.list.items[loose.items[k]], loose.items[k] + 1, &shard);
        if (!ok || shard.voxels < CRUMB || !(ok = ARRAY_PUSH(ctx, shards, shard)))
            shard_free(&shard);
    }
    if (shards->count)
        qsort(shards->items, shards->count, sizeof(Shard), by_size);
    ARRAY_FREE(&loose);
    ice_lumps_free(&lumps);
    free(labels);
    return ok;
}

void shards_free(Shards *shards) {
    for (size_t k = 0; k < shards->count; k++)
        shard_free(&shards->items[k]);
    ARRAY_FREE(shards);
}

// The height under which as much of it lies as floats under water.
static float waterline(const Shard *shard, float density) {
    const Voxels *grid = &shard->piece.grid;
    size_t i = 0;
    for (double left = density / WATER_DENSITY * (double)shard->voxels; left > 0 && i + 1 < voxels_count(grid); i++)
        left -= shard->piece.level[i] < 0;
    return voxels_to_world(grid, voxels_place(grid, i)).z + grid->spacing / 2;
}

Affine shard_drop(const Shard *shard, const Icework *ice, const Rays *scenery) {
    const Voxels *grid = &shard->piece.grid;
    const float *level = shard->piece.level;
    size_t layer = voxels_stride(grid, 2);
    float least = INFINITY; // cells
    for (size_t i = layer, count = voxels_count(grid); i < count; i++) {
        if (level_fill(level[i]) == 0 || level_fill(level[i - layer]) > 0)
            continue;
        Vec3 point = voxels_to_world(grid, voxels_place(grid, i)), place = voxels_from_world(&ice->grid, point);
        Hit hit;
        least = minf(least, (point.z - ice->floor) / grid->spacing);
        if (least > 0 && rays_hit(scenery, point, vec3(0, 0, -grid->spacing), least, &hit))
            least = hit.distance;
        for (int gap = 0; (float)gap < least; gap++)
            if (ice->level[voxels_nearest(&ice->grid, raised(place, -(float)gap))] < 0)
                least = (float)gap;
    }
    Affine motion = affine_identity();
    float afloat = (waterline(shard, ice->density) - puddle_surface(ice, scenery, shard->centre)) / grid->spacing;
    motion.m[2][3] = -grid->spacing * minf(floorf(clampf(least, 0, 1e6f)), ceilf(afloat));
    return motion;
}

Box shard_bounds(const Shard *shard, const Affine *motion) {
    const Voxels *grid = &shard->piece.grid;
    Box box = box_empty();
    for (size_t i = 0, count = voxels_count(grid); i < count; i++)
        if (level_fill(shard->piece.level[i]) > 0 && shard->piece.level[i] > -2)
            box = box_with(box, affine_point(motion, voxels_to_world(grid, voxels_place(grid, i))));
    return box_padded(box, grid->spacing);
}

static void put_voxel(const Icework *piece, Vec3 place, Icework *ice, size_t i) {
    Octet at = voxels_octet(&piece->grid, place);
    float level = octet_sample(&piece->grid, piece->level, at);
    if (!(level < ice->level[i]))
        return;
    double fill = 0, heat = 0, cloud = 0, gained = (double)level_fill(level) - level_fill(ice->level[i]);
    for (int k = 0; gained > 0 && k < 8; k++) {
        size_t own = octet_cell(&piece->grid, at, k);
        double weight = octet_weight(at, k), share = level_fill(piece->level[own]);
        fill += weight * share, heat += weight * piece->heat[own], cloud += weight * share * piece->cloud[own];
    }
    if (gained > 0) {
        ice->heat[i] += gained * (fill > 0 ? heat / fill : -icework_latent(ice));
        ice->cloud[i] = maxf(ice->cloud[i], fill > 0 ? (float)(cloud / fill) : 0);
    }
    ice->level[i] = level;
}

Vec3 shard_put(Context *ctx, const Shard *shard, const Affine *motion, Icework *ice) {
    const Icework *piece = &shard->piece;
    Affine back = affine_inverse(motion);
    Voxels part = icework_grid_for(shard_bounds(shard, motion), ice->grid.spacing);
    Vec3 shift = lattice_offset(&part, &ice->grid), lowest = vec3(0, 0, INFINITY);
    for (size_t own = 0, count = voxels_count(&part); own < count; own++) {
        Vec3 place = add3(voxels_place(&part, own), shift), point = voxels_to_world(&ice->grid, place);
        if (!voxels_hold(&ice->grid, place, 2))
            continue;
        Vec3 from = voxels_from_world(&piece->grid, affine_point(&back, point));
        if (point.z < lowest.z && piece->level[voxels_nearest(&piece->grid, from)] < 0)
            lowest = point;
        put_voxel(piece, from, ice, voxels_nearest(&ice->grid, place));
    }
    for (const Flaw *flaw = piece->flaws.items; flaw < piece->flaws.items + piece->flaws.count; flaw++)
        (void)ARRAY_PUSH(ctx, &ice->flaws,
                         (Flaw){affine_point(motion, flaw->from), affine_point(motion, flaw->to), flaw->radius});
    return lowest;
}
