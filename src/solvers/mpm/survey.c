// What the triangles near a tile mean for its grid: each node's nearest wall, the edges that are cut, and each cell's
// list.
#include <string.h>

#include "geometry/closest.h"
#include "solvers/mpm/parts.h"
#include "solvers/rigid/shape.h"

typedef struct Survey {
    const Mpm *mpm;
    const Tile *tile;
    Walls *walls;
    Vec3 positions[NODES];
    uint8_t cuts[NODES]; // a bit for the edge along each axis
} Survey;

typedef struct Range {
    int low[3], high[3];
} Range;

// The nodes from `least` to `most` that are within some cells of a barrier's box.
static Range nodes_near(const Survey *s, const Barrier *barrier, float cells, int least, int most) {
    Box box = box_of_corners(barrier->corners);
    Quad low = quad(sub3(box.low, s->positions[0]), 0) * s->mpm->per_metre - cells;
    Quad high = quad(sub3(box.high, s->positions[0]), 0) * s->mpm->per_metre + cells;
    Range range;
    for (int k = 0; k < 3; k++) {
        range.low[k] = (int)ceilf(clampf(low[k], (float)least, (float)most + 1));
        range.high[k] = (int)floorf(clampf(high[k], (float)least - 1, (float)most));
    }
    return range;
}

#define FOR_NODES(range, x, y, z)                                                                                      \
    for (int z = (range).low[2]; (z) <= (range).high[2]; (z)++)         /* NOLINT(bugprone-macro-parentheses) */       \
        for (int y = (range).low[1]; (y) <= (range).high[1]; (y)++)     /* NOLINT(bugprone-macro-parentheses) */       \
            for (int x = (range).low[0]; (x) <= (range).high[0]; (x)++) /* NOLINT(bugprone-macro-parentheses) */

static void approach_nodes(Survey *s, uint32_t index, float cells) {
    const Barrier *barrier = &s->walls->barriers.items[index];
    Range range = nodes_near(s, barrier, cells, 0, TILE_SIDE - 1);
    FOR_NODES(range, x, y, z) {
        int n = x + TILE_SIDE * (y + TILE_SIDE * z);
        WallNode *node = &s->walls->nodes[n];
        if (outline_gap_squared(&s->walls->outlines[index], s->positions[n]) > square(node->distance))
            continue;
        Vec3 way = sub3(triangle_closest(barrier->corners, s->positions[n]), s->positions[n]);
        if (dot3(way, way) < square(node->distance))
            *node = (WallNode){unit3(way), length3(way), index};
    }
}

// Triangles that share an edge work out the same number for it, so no line of the grid slips between them.
static void cut_edges(Survey *s, const Barrier *barrier, int axis) {
    static const int strides[3] = {1, TILE_SIDE, TILE_SIDE * TILE_SIDE};
    Range range = nodes_near(s, barrier, 0.01f, 0, TILE_SIDE - 1);
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    for (int i = range.low[u]; i <= range.high[u]; i++)
        for (int j = range.low[v]; j <= range.high[v]; j++) {
            int first = i * strides[u] + j * strides[v];
            Quad origin = quad(s->positions[first], 0);
            double p[3][3], weights[3];
            for (int k = 0; k < 9; k++)
                p[k / 3][k % 3] = (double)quad(barrier->corners[k / 3], 0)[k % 3] - origin[k % 3];
            for (int k = 0; k < 3; k++)
                weights[k] = p[(k + 1) % 3][u] * p[(k + 2) % 3][v] - p[(k + 1) % 3][v] * p[(k + 2) % 3][u];
            double sum = weights[0] + weights[1] + weights[2];
            if (sum == 0 || weights[0] * sum < 0 || weights[1] * sum < 0 || weights[2] * sum < 0)
                continue;
            double edge =
                (weights[0] * p[0][axis] + weights[1] * p[1][axis] + weights[2] * p[2][axis]) / sum * s->mpm->per_metre;
            if (edge >= 0 && edge < TILE_SIDE - 1)
                s->cuts[first + (int)edge * strides[axis]] |= (uint8_t)(1 << axis);
        }
}

static void find_open_edges(Survey *s) {
    for (int cell = 0; cell < CELLS; cell++) {
        int lowest = cell % TILE_CELLS +
                     TILE_SIDE * (cell / TILE_CELLS % TILE_CELLS + TILE_SIDE * (cell / (TILE_CELLS * TILE_CELLS)));
        open_edges(s->cuts + lowest, s->walls->open[cell]);
    }
}

// A cell's points are within half a cell of its middle node. Counts the barriers of each, or lists them from the back.
static void list_barriers(Survey *s, bool counting) {
    Walls *walls = s->walls;
    for (size_t index = walls->barriers.count; index-- > 0;) {
        const Barrier *barrier = &walls->barriers.items[index];
        float cells = 0.51f + LONGEST_MOVE + WALL_SKIN + (index < walls->moving ? LONGEST_WALL_MOVE + STALEST_WALL : 0);
        bool large =
            length3(quad_xyz(walls->outlines[index].high - walls->outlines[index].low)) > 2 * s->mpm->setup.spacing;
        Range range = nodes_near(s, barrier, cells, 1, TILE_CELLS);
        FOR_NODES(range, x, y, z) {
            Vec3 middle = s->positions[x + TILE_SIDE * (y + TILE_SIDE * z)];
            if (outline_gap_squared(&walls->outlines[index], middle) > 3 * square(cells * s->mpm->setup.spacing))
                continue;
            if (large && index >= walls->moving &&
                !triangle_meets_box(barrier->corners, box_padded((Box){middle, middle}, cells * s->mpm->setup.spacing)))
                continue;
            uint32_t *first = &walls->first[x - 1 + TILE_CELLS * (y - 1 + TILE_CELLS * (z - 1))];
            if (counting)
                ++*first;
            else
                walls->listed.items[--*first] = (uint32_t)index;
        }
    }
}

static bool list_loads(Context *ctx, const Mpm *mpm, Walls *walls) {
    walls->loads.count = 0;
    for (size_t b = 0; b < walls->moving; b++) {
        uint32_t part = walls->barriers.items[b].part;
        if ((b == 0 || part != walls->barriers.items[b - 1].part) &&
            isfinite(obstacles_part(mpm->obstacles, part).mass) && !ARRAY_PUSH(ctx, &walls->loads, (Load){part}))
            return false;
    }
    return true;
}

static bool map_walls(Context *ctx, const Mpm *mpm, const Tile *tile, Walls *walls) {
    Survey s = {mpm, tile, walls};
    size_t count = walls->barriers.count;
    free(walls->outlines);
    if (!(walls->outlines = NEW(ctx, Outline, count)) || !ARRAY_RESERVE(ctx, &walls->placed, walls->moving))
        return false;
    for (int n = 0; n < NODES; n++) {
        s.positions[n] = slot_position(mpm, tile, n);
        walls->nodes[n] = (WallNode){.distance = REACH * mpm->setup.spacing, .barrier = NO_INDEX};
    }
    for (uint32_t b = 0; b < count; b++) {
        const Vec3 *c = walls->barriers.items[b].corners;
        Box box = box_of_corners(c);
        Vec3 normal = unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0])));
        walls->outlines[b] = (Outline){quad(box.low, 0), quad(box.high, 0), normal, dot3(normal, c[0])};
        for (int axis = 0; axis < 3; axis++)
            cut_edges(&s, &walls->barriers.items[b], axis);
    }
    // A sample first, which spares most of the others the exact distance.
    for (uint32_t b = 0; count > 64 && b < count; b += 8)
        approach_nodes(&s, b, REACH);
    for (uint32_t b = 0; b < count; b++)
        approach_nodes(&s, b, REACH);
    find_open_edges(&s);
    memset(walls->first, 0, sizeof walls->first);
    list_barriers(&s, true);
    for (int cell = 1; cell <= CELLS; cell++)
        walls->first[cell] += walls->first[cell - 1];
    if (!ARRAY_RESERVE(ctx, &walls->listed, walls->first[CELLS]))
        return false;
    list_barriers(&s, false);
    return list_loads(ctx, mpm, walls);
}

bool mpm_walls_survey(Context *ctx, const Mpm *mpm, Tile *tile) {
    if (tile->surveyed == mpm->epoch)
        return true;
    Box nodes = {node_position(mpm, tile, 0, 0, 0),
                 node_position(mpm, tile, TILE_SIDE - 1, TILE_SIDE - 1, TILE_SIDE - 1)};
    Box box = box_padded(nodes, REACH * mpm->setup.spacing);
    Barriers found = {0};
    bool ok = obstacles_gather(ctx, mpm->obstacles, box, GATHER_MOVING, SIZE_MAX, &found);
    size_t moving = found.count;
    bool same = tile->surveyed && !moving && !(tile->walls && tile->walls->moving);
    tile->surveyed = mpm->epoch;
    if (same)
        return ok;
    tile->is_primed = false;
    ok = ok && obstacles_gather(ctx, mpm->obstacles, box, GATHER_STILL, SIZE_MAX, &found);
    for (size_t rank = tile->first; rank < tile->first + tile->count; rank++)
        mpm->sights.items[mpm->order.items[rank]] = UNSEEN;
    if (!ok || !found.count || !(tile->walls || (tile->walls = NEW(ctx, Walls, 1)))) {
        ARRAY_FREE(&found);
        mpm_walls_free(tile->walls);
        tile->walls = NULL;
        return context_running(ctx);
    }
    ARRAY_FREE(&tile->walls->barriers);
    tile->walls->barriers = found, tile->walls->moving = moving;
    return map_walls(ctx, mpm, tile, tile->walls);
}

void mpm_walls_free(Walls *walls) {
    if (!walls)
        return;
    ARRAY_FREE(&walls->barriers);
    ARRAY_FREE(&walls->placed);
    ARRAY_FREE(&walls->listed);
    ARRAY_FREE(&walls->loads);
    free(walls->outlines);
    free(walls);
}
