// Laying the lattice, finding where walls cut it, and spreading matter over it.
//
// A node beside a wall has more or less room than a whole cell. Matter and room are blurred alike and then divided, so
// that a layer's thickness does not depend on where the wall happens to cross the lattice.
#include <string.h>

#include "compute/parallel.h"
#include "meshing/bulk.h"

static const float LEAST_IN_BRICK = 3; // cells of matter; less cannot reach the level
// Fewer vertical passes keep the foot of a heap thin; on its flanks the level ones do their work.
static const int PASSES[] = {0, 1, 2, 0, 1, 0, 1};

static Vec3 in_cells(const BulkField *field, Vec3 point) {
    return sub3(scale3(point, 1 / field->spacing), vec3(BULK_OFFSET, BULK_OFFSET, BULK_OFFSET));
}

// While bricks are weighed, each notes which of the 27 about it its matter reaches, a bit for each.
typedef struct Weighing {
    BulkField *field;
    Indices reached;
    uint32_t last; // particles that come in order mostly share a brick with the one before
} Weighing;

// Bits `step` apart, for the brick before, its own and the one after.
static uint32_t reached_along(float place, float reach, int step) {
    float within = place - (float)(cell_of(place) & ~7);
    return (uint32_t)(within - reach < -1) | 1u << step | (uint32_t)(within + reach >= BRICK_SIDE) << 2 * step;
}

// `p` and `reach` are in cells.
static bool weigh_point(Context *ctx, Weighing *w, Vec3 p, Vec3 reach, float volume) {
    Bricks *bricks = &w->field->bricks;
    int32_t x = cell_of(p.x) >> 3, y = cell_of(p.y) >> 3, z = cell_of(p.z) >> 3;
    if (volume == 0)
        return true;
    if (w->last >= w->reached.count || memcmp(bricks->items[w->last].at, (int32_t[]){x, y, z}, 3 * sizeof x) != 0)
        w->last = bricks_find(bricks, x, y, z);
    if (w->last >= w->reached.count) {
        w->last = (uint32_t)w->reached.count;
        if (!bricks_add(ctx, bricks, x, y, z, 0) || !ARRAY_PUSH(ctx, &w->reached, 0))
            return false;
    }
    bricks->items[w->last].weight += volume;
    w->reached.items[w->last] |=
        reached_along(p.x, reach.x, 1) * reached_along(p.y, reach.y, 3) * reached_along(p.z, reach.z, 9);
    return true;
}

// A particle reaches a node further in each round of blurring.
static bool weigh_bricks(Context *ctx, const Bulk *bulk, Weighing *w) {
    const BulkField *field = w->field;
    const Vec3 one = {1, 1, 1},
               blurred = field->is_liquid ? scale3(one, (float)bulk->liquid_rounds + 1) : vec3(4, 4, 3);
    bool ok = true;
    for (size_t i = 0; ok && i < bulk->particles.count; i++) {
        Vec4 particle = bulk->particles.items[i];
        ok = weigh_point(ctx, w, in_cells(field, vec3(particle.x, particle.y, particle.z)), blurred, particle.w);
    }
    for (const Blob *blob = bulk->blobs.items; ok && blob < bulk->blobs.items + bulk->blobs.count; blob++)
        ok = weigh_point(ctx, w, in_cells(field, blob->centre), along3(one, blob->reach, 1 / field->spacing),
                         blob->volume);
    for (size_t s = 0; ok && s < bulk->slabs.count; s++) {
        const Slab *slab = &bulk->slabs.items[s];
        Vec3 size = box_size(slab->box), p = in_cells(field, at_height(plan(box_centre(slab->box)), slab->base));
        int32_t top = cell_of(in_cells(field, slab->box.high).z) >> 3;
        for (int32_t z = cell_of(p.z) >> 3; ok && z <= top; z++)
            ok = weigh_point(ctx, w, vec3(p.x, p.y, (float)z * BRICK_SIDE), scale3(one, 9), size.x * size.y * size.z);
    }
    return ok;
}

// Bricks with enough matter are kept, with the neighbours that it reaches.
static bool lay_bricks(Context *ctx, const Bulk *bulk, BulkField *field) {
    Weighing w = {field, .last = NO_INDEX};
    bool ok = weigh_bricks(ctx, bulk, &w);
    size_t kept = 0;
    for (size_t b = 0; b < w.reached.count; b++)
        if (field->bricks.items[b].weight >= LEAST_IN_BRICK * field->spacing * square(field->spacing))
            w.reached.items[kept] = w.reached.items[b], field->bricks.items[kept++] = field->bricks.items[b];
    field->bricks.count = kept;
    ok = ok && bricks_rehash(ctx, &field->bricks);
    for (size_t b = 0; b < kept; b++)
        for (int k = 0; ok && k < 27; k++) {
            const int32_t *at = field->bricks.items[b].at;
            ok = !(w.reached.items[b] >> k & 1) ||
                 bricks_add(ctx, &field->bricks, at[0] + k % 3 - 1, at[1] + k / 3 % 3 - 1, at[2] + k / 9 - 1, 0);
        }
    ARRAY_FREE(&w.reached);
    return ok && bricks_link(ctx, &field->bricks);
}

static uint8_t cut_from(const Rays *walls, Vec3 from, Vec3 edge) {
    Hit hit;
    return rays_hit(walls, along3(from, edge, -BULK_OVERSHOOT), edge, 1 + 2 * BULK_OVERSHOOT, &hit)
               ? (uint8_t)clampf(255 * hit.distance, 1, 255)
               : 0;
}

// One ray clears a whole row of edges.
static bool cut_brick(const BulkField *field, const Rays *walls, size_t brick) {
    bool any = false;
    for (int axis = 0; axis < 3; axis++)
        for (size_t row = 0; row < 64; row++) {
            size_t stride = (size_t)1 << 3 * axis,
                   first = brick * BRICK_NODES + row % stride + row / stride * stride * 8;
            Vec3 edge = axis_vector(axis, field->spacing);
            if (!rays_blocked(walls, along3(bulk_position(field, first), edge, -0.01f), edge, BRICK_SIDE + 0.02f))
                continue;
            for (size_t node = first; node < first + 8 * stride; node += stride) {
                Cuts *cuts = &field->cuts[node];
                Vec3 from = bulk_position(field, node);
                cuts->near[axis] = cut_from(walls, from, edge);
                uint8_t far = cuts->near[axis] ? cut_from(walls, add3(from, edge), scale3(edge, -1)) : 0;
                cuts->far[axis] = cuts->near[axis] && !far ? 1 : far;
            }
            any = true;
        }
    return any;
}

// In cells. It is exactly 1 only where no wall is near.
static float room_of(const BulkField *field, size_t node) {
    int sum = 0, count = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t before = bricks_along(&field->bricks, node, axis, -1);
        int ahead = field->cuts[node].near[axis], behind = before == NO_INDEX ? 0 : field->cuts[before].far[axis];
        sum += ahead + behind, count += (ahead > 0) + (behind > 0);
    }
    return count ? 0.5f + (float)sum / (255.1f * (float)count) : 1;
}

static void spread_particle(const BulkField *field, const Rays *walls, const float *room, Vec4 particle) {
    Vec3 centre = vec3(particle.x, particle.y, particle.z), p = in_cells(field, centre);
    Vec3 t = sub3(p, vec3(floorf(p.x), floorf(p.y), floorf(p.z)));
    uint32_t first = bricks_node_at(&field->bricks, cell_of(p.x), cell_of(p.y), cell_of(p.z)), nodes[8] = {0};
    float weights[8] = {0}, sum = 0;
    bool within = (first & 7) < 7 && (first >> 3 & 7) < 7 && (first >> 6 & 7) < 7;
    for (int k = 0; k < 8 && first != NO_INDEX; k++) {
        nodes[k] = within ? first + (uint32_t)((k & 1) + 4 * (k & 2) + 16 * (k & 4))
                          : bricks_beside(&field->bricks, first, k & 1, k >> 1 & 1, k >> 2);
        bool hidden =
            nodes[k] == NO_INDEX ||
            (room[nodes[k]] != 1 && rays_blocked(walls, centre, sub3(bulk_position(field, nodes[k]), centre), 1.002f));
        sum += weights[k] = hidden ? 0 : (k & 1 ? t.x : 1 - t.x) * (k & 2 ? t.y : 1 - t.y) * (k & 4 ? t.z : 1 - t.z);
    }
    float each = particle.w / (maxf(sum, 1e-12f) * field->spacing * square(field->spacing));
    for (int k = 0; k < 8; k++)
        if (weights[k] > 0)
            field->fill[nodes[k]] += weights[k] * each;
}

static void spread_blob(const BulkField *field, const Blob *blob) {
    Vec3 p = in_cells(field, blob->centre), reach = min3(scale3(blob->reach, 1 / field->spacing), vec3(7, 7, 7));
    int32_t at[3] = {cell_of(p.x) >> 3, cell_of(p.y) >> 3, cell_of(p.z) >> 3};
    uint32_t brick = bricks_find(&field->bricks, at[0], at[1], at[2]);
    p = sub3(p, scale3(vec3((float)at[0], (float)at[1], (float)at[2]), BRICK_SIDE));
    for (int z = cell_of(p.z - reach.z) + 1; brick != NO_INDEX && z <= cell_of(p.z + reach.z); z++)
        for (int y = cell_of(p.y - reach.y) + 1; y <= cell_of(p.y + reach.y); y++)
            for (int x = cell_of(p.x - reach.x) + 1; x <= cell_of(p.x + reach.x); x++) {
                Vec3 gap = scale3(sub3(vec3((float)x, (float)y, (float)z), p), field->spacing);
                float left = 1 - dot3(gap, quadric_apply(&blob->shape, gap));
                uint32_t node = left > 0 ? bricks_node(&field->bricks, brick, x, y, z) : NO_INDEX;
                if (node != NO_INDEX)
                    field->fill[node] += blob->peak * left * left * left;
            }
}

static float overlap(int32_t node, float low, float high) {
    return maxf(minf((float)node + 0.5f, high) - maxf((float)node - 0.5f, low), 0);
}

static void spread_slab(const BulkField *field, const Rays *walls, const float *room, const Slab *slab) {
    Vec3 low = in_cells(field, at_height(plan(slab->box.low), slab->base)), high = in_cells(field, slab->box.high);
    Box inner = {lerp3(slab->box.low, slab->box.high, 0.02f), lerp3(slab->box.low, slab->box.high, 0.98f)};
    inner.low.z = maxf(inner.low.z, slab->box.low.z + 0.02f * field->spacing),
    inner.high.z = maxf(inner.high.z, inner.low.z);
    for (int32_t y = cell_of(low.y + 0.5f); y <= cell_of(high.y + 0.5f); y++)
        for (int32_t x = cell_of(low.x + 0.5f); x <= cell_of(high.x + 0.5f); x++)
            for (int32_t z = cell_of(low.z + 0.5f); z <= cell_of(high.z + 1); z++) {
                uint32_t node = bricks_node_at(&field->bricks, x, y, z);
                if (node == NO_INDEX)
                    continue;
                Vec3 position = bulk_position(field, node), from = min3(max3(position, inner.low), inner.high);
                if ((room[node] == 1 && position.z > inner.low.z) ||
                    !rays_blocked(walls, from, sub3(position, from), 1.002f))
                    field->fill[node] += overlap(x, low.x, high.x) * overlap(y, low.y, high.y) *
                                         clampf(high.z - (float)z - 0.5f + room[node], 0, room[node]);
            }
}

// The first and last layers of a brick along an axis, as they were before a pass of blurring.
enum { LAYER_NODES = BRICK_SIDE * BRICK_SIDE };
typedef float Ends[2][LAYER_NODES];

// Nodes that are neighbours along the axis are `stride` apart. This is the first on the line through a layer's node.
static size_t line_start(size_t stride, size_t n) {
    return n + 7 * (n & ~(stride - 1));
}

static void keep_ends(const float *own, size_t stride, Ends ends) {
    for (size_t n = 0; n < LAYER_NODES; n++)
        ends[0][n] = own[line_start(stride, n)], ends[1][n] = own[line_start(stride, n) + 7 * stride];
}

// One plane of a brick, in place. Nothing passes a wall or the lattice's edge.
static void blur_brick(const BulkField *field, size_t brick, int axis, bool is_walled, Ends *ends, float *plane) {
    const size_t stride = (size_t)1 << 3 * axis, step = axis == 2 ? 9 : axis == 1 ? 3 : 1, first = brick * BRICK_NODES;
    const uint32_t *around = field->bricks.items[brick].around, low = around[13 - step], high = around[13 + step];
    const float *below = low == NO_INDEX ? ends[brick][0] : ends[low][1];
    const float *above = high == NO_INDEX ? ends[brick][1] : ends[high][0];
    float before[BRICK_NODES], after[BRICK_NODES], *own = plane + first;
    memcpy(before + stride, own, (BRICK_NODES - stride) * sizeof *own);
    memcpy(after, own + stride, (BRICK_NODES - stride) * sizeof *own);
    for (size_t n = 0; n < LAYER_NODES; n++) {
        size_t start = line_start(stride, n), end = start + 7 * stride;
        bool is_cut = is_walled && low != NO_INDEX && field->cuts[low * (size_t)BRICK_NODES + end].near[axis];
        before[start] = is_cut ? own[start] : below[n], after[end] = above[n];
    }
    for (size_t n = 0; is_walled && n < BRICK_NODES; n++)
        if (field->cuts[first + n].near[axis]) {
            after[n] = own[n];
            if ((n >> 3 * axis & 7) < 7)
                before[n + stride] = own[n + stride];
        }
    for (size_t n = 0; n < BRICK_NODES; n++)
        own[n] = 0.5f * own[n] + 0.25f * (before[n] + after[n]);
}

// A brick's first nodes end edges that belong to the bricks before it.
static bool meets_walls(const BulkField *field, const bool *is_cut, size_t brick) {
    const uint32_t *around = field->bricks.items[brick].around;
    bool meets = is_cut[brick];
    for (int step = 1; step <= 9; step *= 3)
        meets |= around[13 - step] != NO_INDEX && is_cut[around[13 - step]];
    return meets;
}

static bool blur(Context *ctx, const Bulk *bulk, const BulkField *field, const bool *is_cut, float *room) {
    size_t bricks = field->bricks.count, nodes = bricks * BRICK_NODES;
    size_t passes = field->is_liquid ? 3 * (size_t)bulk->liquid_rounds : COUNT_OF(PASSES);
    Ends *ends = NEW(ctx, Ends, bricks);
    if (!ends)
        return false;
    for (size_t pass = 0; pass < 2 * passes; pass++) {
        int axis = field->is_liquid ? (int)(pass % 3) : PASSES[pass % passes];
        float *plane = pass < passes ? field->fill : room;
        PARALLEL_FOR(ctx, 64)
        for (size_t b = 0; b < bricks; b++)
            keep_ends(plane + b * BRICK_NODES, (size_t)1 << 3 * axis, ends[b]);
        PARALLEL_FOR(ctx, 32)
        for (size_t b = 0; b < bricks; b++)
            blur_brick(field, b, axis, meets_walls(field, is_cut, b), ends, plane);
    }
    PARALLEL_FOR_MANY(ctx, 8192, nodes)
    for (size_t node = 0; node < nodes; node++)
        field->fill[node] /= room[node];
    free(ends);
    return true;
}

// Nodes at the lattice's edge stay outside, so that the surface closes.
static void clear_edge(const BulkField *field, size_t brick) {
    static const int first[3] = {0, 0, 7}, last[3] = {0, 7, 7}; // of the nodes that face a neighbour
    float *fill = field->fill + brick * BRICK_NODES;
    for (int k = 0; k < 27; k++)
        for (int z = first[k / 9]; field->bricks.items[brick].around[k] == NO_INDEX && z <= last[k / 9]; z++)
            for (int y = first[k / 3 % 3]; y <= last[k / 3 % 3]; y++)
                for (int n = first[k % 3] + 8 * y + 64 * z; n <= last[k % 3] + 8 * y + 64 * z; n++)
                    fill[n] = fill[n] >= BULK_LEVEL ? 0 : fill[n];
}

static void spread_all(Context *ctx, const Bulk *bulk, const BulkField *field, bool *is_cut, float *room) {
    size_t bricks = field->bricks.count;
    PARALLEL_FOR(ctx, 16)
    for (size_t b = 0; b < bricks; b++)
        is_cut[b] = cut_brick(field, bulk->walls, b);
    PARALLEL_FOR(ctx, 16)
    for (size_t b = 0; b < bricks; b++) {
        bool walled = meets_walls(field, is_cut, b);
        for (size_t node = b * BRICK_NODES; node < (b + 1) * BRICK_NODES; node++)
            room[node] = walled ? room_of(field, node) : 1;
    }
    for (size_t i = 0; i < bulk->particles.count; i++)
        spread_particle(field, bulk->walls, room, bulk->particles.items[i]);
    for (size_t s = 0; s < bulk->slabs.count; s++)
        spread_slab(field, bulk->walls, room, &bulk->slabs.items[s]);
    if (!blur(ctx, bulk, field, is_cut, room))
        return;
    for (size_t i = 0; i < bulk->blobs.count; i++)
        spread_blob(field, &bulk->blobs.items[i]);
    PARALLEL_FOR(ctx, 16)
    for (size_t b = 0; b < bricks; b++)
        clear_edge(field, b);
}

bool bulk_field_build(Context *ctx, const Bulk *bulk, BulkField *field) {
    *field = (BulkField){bulk->spacing, .is_liquid = bulk->liquid_rounds > 0};
    if (!lay_bricks(ctx, bulk, field))
        return false;
    double bytes = 12.0 * BRICK_NODES * (double)field->bricks.count;
    if (bytes > ctx->memory_limit)
        return bad_input(ctx,
                         "--memory-limit: meshing matter that is spread so widely needs over %.0f MB; raise the limit, "
                         "lower --quality, or write --particles or a state",
                         bytes / 1e6);
    size_t nodes = field->bricks.count * BRICK_NODES;
    float *room = NEW(ctx, float, nodes);
    bool *is_cut = NEW(ctx, bool, field->bricks.count);
    field->fill = NEW(ctx, float, nodes), field->cuts = NEW(ctx, Cuts, nodes);
    if (room && is_cut && field->fill && field->cuts)
        spread_all(ctx, bulk, field, is_cut, room);
    free(room);
    free(is_cut);
    return context_running(ctx);
}

void bulk_field_free(BulkField *field) {
    bricks_free(&field->bricks);
    free(field->fill);
    free(field->cuts);
    *field = (BulkField){0};
}

float bulk_field_at(const BulkField *field, Vec3 point) {
    Vec3 p = in_cells(field, point), t = sub3(p, vec3(floorf(p.x), floorf(p.y), floorf(p.z)));
    uint32_t first = bricks_node_at(&field->bricks, cell_of(p.x), cell_of(p.y), cell_of(p.z));
    float sum = 0, fullest = 0;
    bool cut = false;
    for (int k = 0; k < 8 && first != NO_INDEX; k++) {
        uint32_t node = bricks_beside(&field->bricks, first, k & 1, k >> 1 & 1, k >> 2);
        if (node == NO_INDEX)
            continue;
        sum += field->fill[node] * (k & 1 ? t.x : 1 - t.x) * (k & 2 ? t.y : 1 - t.y) * (k & 4 ? t.z : 1 - t.z);
        fullest = maxf(fullest, field->fill[node]);
        for (int axis = 0; axis < 3; axis++)
            cut |= !(k >> axis & 1) && field->cuts[node].near[axis];
    }
    return cut ? fullest : sum;
}
