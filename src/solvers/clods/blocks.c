// Which blocks of snow are awake.
#include <string.h>

#include "geometry/tree.h"
#include "solvers/clods/parts.h"
#include "solvers/rigid/shape.h"

enum { SPARSE = 12, LONELY = 24 }; // the most points in a stray's block, and restless ones in the 27 round it
enum { SOWN_BLOCKS = 3 };          // round one that is stirred: one is awake, and the others hide the seam
typedef enum Role { AWAKE, STRAY, ASLEEP, ROLES } Role;

typedef struct Cube {
    int32_t x, y, z;
} Cube;

static Cube cube_of(const Blocks *blocks, Vec3 point) {
    return (Cube){cell_of(point.x * blocks->per_metre), cell_of(point.y * blocks->per_metre),
                  cell_of(point.z * blocks->per_metre)};
}

static uint8_t cube_number(Cube c) {
    return (uint8_t)((c.x & 3) + 4 * (c.y & 3) + 16 * (c.z & 3));
}

const Block *block_at(const Blocks *blocks, Vec3 point) {
    Cube c = cube_of(blocks, point);
    uint32_t node = bricks_node_at(&blocks->bricks, c.x >> 2, c.y >> 2, c.z >> 2);
    return node == NO_INDEX ? NULL : &blocks->items.items[node];
}

bool blocks_hold(const void *blocks, Vec3 point) {
    const Block *block = block_at(blocks, point);
    return block && block->count > SPARSE && !(block->flags & BLOCK_AWAKE);
}

bool blocks_filled(const Blocks *blocks, Vec3 point) {
    const Block *block = block_at(blocks, point);
    return block && block->cells >> cube_number(cube_of(blocks, point)) & 1;
}

void blocks_free(Blocks *blocks) {
    bricks_free(&blocks->bricks);
    ARRAY_FREE(&blocks->items);
}

// The node of a block, or NO_INDEX. `last` is a guess at its brick.
static uint32_t find_block(const Blocks *blocks, int32_t x, int32_t y, int32_t z, uint32_t *last) {
    const int32_t *at = *last < blocks->bricks.count ? blocks->bricks.items[*last].at : NULL;
    if (!at || at[0] != x >> 3 || at[1] != y >> 3 || at[2] != z >> 3)
        *last = bricks_find(&blocks->bricks, x >> 3, y >> 3, z >> 3);
    return *last == NO_INDEX ? NO_INDEX : *last * BRICK_NODES + (uint32_t)((x & 7) + 8 * (y & 7) + 64 * (z & 7));
}

// The same, but it is made if need be. NO_INDEX on failure.
static uint32_t make_block(Context *ctx, Blocks *blocks, int32_t x, int32_t y, int32_t z, uint32_t *last) {
    uint32_t node = find_block(blocks, x, y, z, last);
    if (node != NO_INDEX || !ARRAY_RESERVE(ctx, &blocks->items, blocks->items.count + BRICK_NODES) ||
        !bricks_add(ctx, &blocks->bricks, x >> 3, y >> 3, z >> 3, 0))
        return node;
    memset(blocks->items.items + blocks->items.count, 0, BRICK_NODES * sizeof(Block));
    blocks->items.count += BRICK_NODES;
    return find_block(blocks, x, y, z, last);
}

static Cube place_of(const Blocks *blocks, size_t node) {
    const int32_t *at = blocks->bricks.items[node / BRICK_NODES].at;
    return (Cube){8 * at[0] + (int)(node & 7), 8 * at[1] + (int)(node >> 3 & 7), 8 * at[2] + (int)(node >> 6 & 7)};
}

static Box box_of(const Blocks *blocks, Cube place) {
    float side = BLOCK_SIDE / blocks->per_metre;
    Vec3 low = scale3(vec3((float)place.x, (float)place.y, (float)place.z), side);
    return (Box){low, add3(low, vec3(side, side, side))};
}

// What one rank has found in a block.
typedef struct Tally {
    uint64_t key;
    Cube place;
    Block block;
} Tally;

static uint8_t add_counts(uint8_t a, uint8_t b) {
    return a + b < UINT8_MAX ? (uint8_t)(a + b) : UINT8_MAX;
}

// Adds what all ranks have counted to the blocks. Those are made in an order that does not depend on the points'.
static bool add_counted(Context *ctx, SnowSolver *s, Box *bounds) {
    ARRAY(Tally) tallies = {0};
    bool ok = true;
    for (size_t node = 0; ok && node < s->counted.items.count; node++) {
        if (!s->counted.items.items[node].count)
            continue;
        const int32_t *at = s->counted.bricks.items[node / BRICK_NODES].at;
        uint64_t key = 0;
        for (int axis = 2; axis >= 0; axis--)
            key = key << 21 | (uint64_t)((at[axis] + (1 << 10)) & 0x1fffff);
        ok = ARRAY_PUSH(ctx, &tallies, (Tally){key, place_of(&s->counted, node), s->counted.items.items[node]});
    }
    ok = ok && snow_merge(ctx, s, RECORDS(&tallies));
    uint32_t last = NO_INDEX;
    for (const Tally *t = tallies.items; ok && t < tallies.items + tallies.count; t++) {
        uint32_t node = make_block(ctx, &s->blocks, t->place.x, t->place.y, t->place.z, &last);
        if (!(ok = node != NO_INDEX))
            break;
        Block *block = &s->blocks.items.items[node];
        block->count = add_counts(block->count, t->block.count),
        block->restless = add_counts(block->restless, t->block.restless);
        block->cells |= t->block.cells, block->flags |= t->block.flags;
        *bounds = box_union(*bounds, box_of(&s->blocks, t->place));
    }
    ARRAY_FREE(&tallies);
    return ok;
}

// What a point adds to its block.
typedef struct Mark {
    uint8_t cube, flags; // the first is the number of its bit, or 64
} Mark;

static uint32_t make_block_at(Context *ctx, Blocks *blocks, Vec3 point, uint32_t *last) {
    Cube c = cube_of(blocks, point);
    return make_block(ctx, blocks, c.x >> 2, c.y >> 2, c.z >> 2, last);
}

// Only slow points fill their cubes, and so stop a stray or a stream. A sample makes most bricks, so that threads can
// look up most points.
static bool fill_blocks(Context *ctx, const MpmPoint *points, size_t count, Blocks *blocks, uint32_t *nodes) {
    uint32_t last = NO_INDEX;
    Mark *marks = NEW(ctx, Mark, count);
    bool ok = marks != NULL;
    for (size_t i = 0; ok && i < count; i += 251)
        ok = make_block_at(ctx, blocks, points[i].position, &last) != NO_INDEX;
    PARALLEL_STINTS (ctx, own, 4096, ok ? count : 0) {
        uint32_t guess = NO_INDEX;
        for (size_t i = own.first; i < own.end; i++) {
            const MpmPoint *p = &points[i];
            Cube c = cube_of(blocks, p->position);
            nodes[i] = find_block(blocks, c.x >> 2, c.y >> 2, c.z >> 2, &guess);
            marks[i] = (Mark){p->calm > 0 ? cube_number(c) : 64,
                              (p->calm < CALM ? BLOCK_RESTLESS : 0) | (p->flags & CLOD_GIVEN ? BLOCK_GIVEN : 0)};
        }
    }
    for (size_t i = 0; ok && i < count; i++) {
        if (nodes[i] == NO_INDEX &&
            !(ok = (nodes[i] = make_block_at(ctx, blocks, points[i].position, &last)) != NO_INDEX))
            break;
        Block *block = &blocks->items.items[nodes[i]];
        block->count += block->count < UINT8_MAX;
        block->restless += marks[i].flags & BLOCK_RESTLESS && block->restless < UINT8_MAX;
        block->cells |= marks[i].cube < 64 ? (uint64_t)1 << marks[i].cube : 0, block->flags |= marks[i].flags;
    }
    free(marks);
    return ok;
}

// Notes the points from `nodes->count` on.
static bool count_points(Context *ctx, SnowSolver *s, Indices *nodes, Box *bounds) {
    const MpmPoints *points = &s->clods->points;
    Blocks *counted = &s->counted;
    const size_t first = nodes->count, count = points->count - first;
    counted->bricks.count = counted->items.count = 0;
    if (!ARRAY_RESERVE(ctx, nodes, points->count) || !bricks_rehash(ctx, &counted->bricks) ||
        (count && !fill_blocks(ctx, points->items + first, count, counted, nodes->items + first)))
        return false;
    nodes->count = points->count;
    uint32_t *bricks = add_counted(ctx, s, bounds) ? NEW(ctx, uint32_t, counted->bricks.count) : NULL;
    for (size_t b = 0; bricks && b < counted->bricks.count; b++) {
        const int32_t *at = counted->bricks.items[b].at;
        bricks[b] = bricks_find(&s->blocks.bricks, at[0], at[1], at[2]);
    }
    PARALLEL_FOR_MANY(ctx, 16384, count)
    for (size_t i = first; i < (bricks ? nodes->count : 0); i++)
        nodes->items[i] = bricks[nodes->items[i] / BRICK_NODES] * BRICK_NODES + nodes->items[i] % BRICK_NODES;
    free(bricks);
    return context_running(ctx);
}

static bool sweep_barrier(Context *ctx, SnowSolver *s, const Barrier *barrier, Box within, float seconds) {
    Blocks *blocks = &s->blocks;
    Vec3 middle = triangle_point(barrier->corners, vec2(1.0f / 3, 1.0f / 3));
    float travel = seconds * length3(obstacles_velocity(s->obstacles, barrier, middle));
    Box box = box_overlap(box_padded(box_of_corners(barrier->corners), travel), within);
    Cube low = cube_of(blocks, box.low), high = cube_of(blocks, box.high);
    uint32_t last = NO_INDEX;
    for (int32_t z = low.z >> 2; z <= high.z >> 2; z++)
        for (int32_t y = low.y >> 2; y <= high.y >> 2; y++)
            for (int32_t x = low.x >> 2; x <= high.x >> 2; x++) {
                if (!triangle_meets_box(barrier->corners, box_padded(box_of(blocks, (Cube){x, y, z}), 0.5f * travel)))
                    continue;
                uint32_t node = make_block(ctx, blocks, x, y, z, &last);
                if (node == NO_INDEX)
                    return false;
                blocks->items.items[node].flags |= BLOCK_SWEPT;
            }
    return true;
}

// Only where there is snow: among the points, or no higher than the cover.
static bool sweep(Context *ctx, SnowSolver *s, Box points, float seconds) {
    float side = BLOCK_SIDE * s->clods->spacing;
    const Ground *ground = &s->setup.ground;
    for (size_t p = STILL_PART + 1; p < obstacles_part_count(s->obstacles); p++) {
        PartView part = obstacles_part(s->obstacles, p);
        Box near = box_padded(part.bounds, side + part.fastest * seconds), low = near;
        if (part.fastest == 0 && isinf(part.mass))
            continue;
        if (ground->sound && boxes_meet(near, ground->bounds) && !ground_survey(ctx, ground, near))
            return false;
        low.high.z =
            ground->sound && boxes_meet(near, ground->bounds) ? plots_highest(ground->plots, near) + side : -INFINITY;
        Box within = box_is_empty(low) ? box_empty() : low;
        within = boxes_meet(near, box_padded(points, 2 * side))
                     ? box_union(within, box_overlap(near, box_padded(points, 2 * side)))
                     : within;
        s->barriers.count = 0;
        if (!box_is_empty(within) && !obstacles_gather_part(ctx, s->obstacles, p, within, &s->barriers))
            return false;
        for (size_t b = 0; b < s->barriers.count; b++)
            if (!sweep_barrier(ctx, s, &s->barriers.items[b], within, seconds))
                return false;
    }
    return true;
}

static bool is_lonely(const Blocks *blocks, size_t node) {
    int sum =
        blocks->items.items[node].count > SPARSE || blocks->items.items[node].flags & BLOCK_SWEPT ? LONELY + 1 : 0;
    for (int k = 0; k < 27 && sum <= LONELY; k++) {
        uint32_t other = bricks_beside(&blocks->bricks, node, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1);
        sum += other == NO_INDEX                                ? 0
               : blocks->items.items[other].flags & BLOCK_SWEPT ? LONELY + 1
                                                                : blocks->items.items[other].restless;
    }
    return sum <= LONELY;
}

static bool stir(Context *ctx, SnowSolver *s) {
    Blocks *blocks = &s->blocks;
    uint32_t last = NO_INDEX;
    if (!bricks_link(ctx, &blocks->bricks))
        return false;
    for (size_t node = 0; node < blocks->items.count; node++)
        if (blocks->items.items[node].flags & (BLOCK_RESTLESS | BLOCK_SWEPT) && !is_lonely(blocks, node))
            blocks->items.items[node].flags |= BLOCK_STIRRED;
    for (size_t node = 0; node < blocks->items.count; node++) {
        if (!(blocks->items.items[node].flags & BLOCK_STIRRED))
            continue;
        Cube at = place_of(blocks, node);
        for (int k = 0; k < 27; k++) {
            uint32_t other = make_block(ctx, blocks, at.x + k % 3 - 1, at.y + k / 3 % 3 - 1, at.z + k / 9 - 1, &last);
            if (other == NO_INDEX)
                return false;
            blocks->items.items[other].flags |= BLOCK_AWAKE;
        }
        Box box = box_of(blocks, at);
        Vec3 margin = scale3(vec3(SOWN_BLOCKS, SOWN_BLOCKS, 1.2f), BLOCK_SIDE * s->clods->spacing);
        if (!snow_sow(ctx, s, (Box){sub3(box.low, margin), add3(box.high, margin)}))
            return false;
    }
    return true;
}

// A body of given snow moves as a whole, so none of it sleeps while any of it stirs.
static void wake_given(Blocks *blocks) {
    bool any = false;
    for (const Block *b = blocks->items.items; b < blocks->items.items + blocks->items.count; b++)
        any |= b->flags & BLOCK_GIVEN && b->flags & BLOCK_AWAKE;
    for (Block *b = blocks->items.items; any && b < blocks->items.items + blocks->items.count; b++)
        b->flags |= b->flags & BLOCK_GIVEN && b->count > SPARSE ? BLOCK_AWAKE : 0;
}

static Role role_of(const SnowSolver *s, MpmPoint *p, const Block *block) {
    if (block->flags & BLOCK_STIRRED || s->setup.traits.wakes_all)
        p->flags &= (uint8_t)~POINT_POISED;
    else if (p->flags & CLOD_INTACT) // or it would crack where the sleepers hold it
        p->memory = minf(p->memory, 0);
    if (block->flags & BLOCK_SWEPT || 2 * block->restless > block->count ||
        (block->flags & BLOCK_STIRRED && fabsf(p->memory) > YIELDED))
        p->flags &= (uint8_t)~POINT_ROOTED;
    if (s->setup.traits.wakes_all || block->flags & BLOCK_AWAKE)
        return AWAKE;
    if (p->calm < CALM)
        return STRAY;
    p->velocity = p->gradient[0] = p->gradient[1] = p->gradient[2] = vec3(0, 0, 0);
    return ASLEEP;
}

static void swap_points(MpmPoint *points, uint32_t *keys, size_t a, size_t b) {
    MpmPoint point = points[a];
    uint32_t key = keys[a];
    points[a] = points[b], points[b] = point, keys[a] = keys[b], keys[b] = key;
}

// Moves as few as it can. Gives the end of those with a key under the limit.
static size_t partition(MpmPoint *points, uint32_t *keys, size_t first, size_t end, uint32_t limit) {
    while (first < end)
        if (keys[first] < limit)
            first++;
        else if (keys[--end] < limit)
            swap_points(points, keys, first, end);
    return first;
}

// A counting sort in place.
static bool sort_awake(Context *ctx, SnowSolver *s, uint32_t *nodes) {
    uint32_t *starts = NEW(ctx, uint32_t, s->blocks.items.count + 1);
    if (!starts)
        return false;
    for (size_t i = 0; i < s->awake; i++)
        starts[nodes[i] + 1]++;
    for (size_t node = 0; node < s->blocks.items.count; node++)
        starts[node + 1] += starts[node];
    for (size_t i = 0; i < s->awake; i++)
        nodes[i] = starts[nodes[i]]++;
    for (size_t i = 0; i < s->awake; i++)
        while (nodes[i] != i)
            swap_points(s->clods->points.items, nodes, i, nodes[i]);
    free(starts);
    return true;
}

bool blocks_rouse(Context *ctx, SnowSolver *s, float seconds, bool sorts) {
    const uint32_t not_awake = NO_INDEX - ROLES;
    Blocks *blocks = &s->blocks;
    MpmPoints *points = &s->clods->points;
    Indices nodes = {0};
    Box bounds = box_empty();
    blocks->bricks.count = blocks->items.count = 0, s->is_rousing = true;
    bool ok = bricks_rehash(ctx, &blocks->bricks) && count_points(ctx, s, &nodes, &bounds) &&
              sweep(ctx, s, bounds, seconds) &&
              (s->setup.traits.wakes_all || (stir(ctx, s) && count_points(ctx, s, &nodes, &bounds)));
    s->is_rousing = false;
    wake_given(blocks);
    PARALLEL_FOR_MANY(ctx, 2048, points->count)
    for (size_t i = 0; i < (ok ? points->count : 0); i++) {
        Role role = role_of(s, &points->items[i], &blocks->items.items[nodes.items[i]]);
        nodes.items[i] = role == AWAKE ? nodes.items[i] : not_awake + role;
    }
    if (ok) {
        s->awake = partition(points->items, nodes.items, 0, points->count, not_awake);
        s->strays = partition(points->items, nodes.items, s->awake, points->count, not_awake + ASLEEP) - s->awake;
    }
    ok = ok && (!sorts || s->setup.method->arrange || sort_awake(ctx, s, nodes.items));
    ARRAY_FREE(&nodes);
    return ok;
}
