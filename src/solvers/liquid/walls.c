// Gathering and keeping the walls of bricks.
#include "solvers/liquid/walls.h"

#include "compute/parallel.h"

static void forget(WallBrick *wall) {
    if (!wall)
        return;
    ARRAY_FREE(&wall->barriers);
    ARRAY_FREE(&wall->tree);
    ARRAY_FREE(&wall->cuts);
    free(wall);
}

static Box barrier_box(const void *barriers, size_t index) {
    return box_of_corners(((const Barrier *)barriers)[index].corners);
}

static Box box_of_brick(const Census *census, const Brick *brick) {
    Vec3 low = census_position(census, brick_origin(brick->at));
    return (Box){low, along3(low, vec3(1, 1, 1), BRICK_SIDE * census->cell)};
}

static bool index_barriers(Context *ctx, const Barriers *found, WallBrick *wall) {
    uint32_t *order = NEW(ctx, uint32_t, found->count);
    bool ok = order && tree_build(ctx, barrier_box, found->items, found->count, order, &wall->tree) &&
              ARRAY_RESERVE(ctx, &wall->barriers, found->count);
    for (size_t k = 0; ok && k < found->count; k++) {
        wall->barriers.items[wall->barriers.count++] = found->items[order[k]];
        wall->moves |= found->items[k].part != STILL_PART;
    }
    free(order);
    if (ok)
        tree_fit(&wall->tree, barrier_box, wall->barriers.items);
    return ok;
}

static bool lies_in(const Facet *facet, const Barrier *barrier, float tolerance) {
    const Vec3 *c = barrier->corners;
    return largest3(vec3(facet_height(facet, c[0]), facet_height(facet, c[1]), facet_height(facet, c[2]))) <= tolerance;
}

// Floors, tanks and rooms are made of a few planes, which are far quicker to ask than their triangles.
static int find_facets(WallBrick *wall) {
    int count = 0;
    for (const Barrier *b = wall->barriers.items; b < wall->barriers.items + wall->barriers.count; b++) {
        int k = 0;
        while (k < count && !lies_in(&wall->facets[k], b, FLATNESS * wall->cell))
            k++;
        if (k == MOST_FACETS)
            return 0;
        if (k == count)
            wall->facets[count++] = (Facet){b->corners[0], corners_normal(b->corners)};
    }
    return count;
}

// NULL where there is no wall, and on failure.
static WallBrick *gather(Context *ctx, const Obstacles *obstacles, Box box, float cell) {
    Barriers found = {0};
    WallBrick *wall = NULL;
    if (obstacles_gather(ctx, obstacles, box_padded(box, WALL_MARGIN * cell), GATHER_ALL, SIZE_MAX, &found) &&
        found.count && (wall = NEW(ctx, WallBrick, 1)) && index_barriers(ctx, &found, wall)) {
        Nearest nearest = {0};
        wall->low = box.low, wall->cell = cell, wall->facet_count = find_facets(wall);
        for (int k = 0; k < 64; k++) {
            Vec3 centre = vec3((float)(2 * (k & 3) + 1), (float)(2 * (k >> 2 & 3) + 1), (float)(2 * (k >> 4) + 1));
            wall_nearest(wall, along3(box.low, centre, cell), (WALL_MARGIN + 1) * cell, GATHER_ALL, &nearest);
            wall->clearance[k] = nearest.distance;
        }
    }
    ARRAY_FREE(&found);
    return wall;
}

// A brick's weight is 1 while what is known of it holds.
static void mark_moved(Walls *walls, const Census *census) {
    for (size_t b = 0; b < walls->bricks.count; b++) {
        Box box = box_padded(box_of_brick(census, &walls->bricks.items[b]), WALL_MARGIN * census->cell);
        bool stale = walls->known.items[b] && walls->known.items[b]->moves;
        for (size_t p = 1; !stale && p < obstacles_part_count(walls->obstacles); p++)
            stale = boxes_meet(obstacles_part(walls->obstacles, p).bounds, box);
        walls->bricks.items[b].weight = stale ? 0 : walls->bricks.items[b].weight;
    }
}

static void forget_all(Walls *walls) {
    for (size_t b = 0; b < walls->known.count; b++)
        forget(walls->known.items[b]);
    walls->known.count = 0;
    bricks_free(&walls->bricks);
}

bool walls_update(Context *ctx, Walls *walls, const Census *census, bool moved) {
    size_t count = census->bricks.count;
    if (walls->bricks.count > 6 * count + 2000)
        forget_all(walls);
    if (moved)
        mark_moved(walls, census);
    for (const Brick *brick = census->bricks.items; brick < census->bricks.items + count; brick++)
        if (!bricks_add(ctx, &walls->bricks, brick->at[0], brick->at[1], brick->at[2], 0) ||
            (walls->known.count < walls->bricks.count && !ARRAY_PUSH(ctx, &walls->known, NULL)))
            return false;
    if (!ARRAY_RESERVE(ctx, &walls->current, count))
        return false;
    walls->current.count = count;
    PARALLEL_FOR(ctx, 2)
    for (size_t b = 0; b < count; b++) {
        const Brick *brick = &census->bricks.items[b];
        uint32_t index = bricks_find(&walls->bricks, brick->at[0], brick->at[1], brick->at[2]);
        if (walls->bricks.items[index].weight == 0) {
            forget(walls->known.items[index]);
            walls->known.items[index] = gather(ctx, walls->obstacles, box_of_brick(census, brick), census->cell);
            walls->bricks.items[index].weight = 1;
        }
        walls->current.items[b] = walls->known.items[index];
    }
    return context_running(ctx);
}

static float height_over(const Touch *touch, Vec3 offset, float cell) {
    return dot3(offset, touch->normal) + touch->distance / cell;
}

// A particle shares itself among the centres that it can see. This is what one gets of a liquid that fills the room.
static float room_among(const Touch *touches, int count, float cell) {
    bool seen[27];
    for (int k = 0; k < 27; k++) {
        int y = k / 3 % 3, z = k / 9;
        seen[k] = true;
        for (int t = 0; t < count; t++)
            seen[k] &= height_over(&touches[t], vec3((float)(k % 3 - 1), (float)(y - 1), (float)(z - 1)), cell) > 0;
    }
    float room = 0;
    for (int k = 0; k < 64; k++) {
        const int at[3] = {k & 3, k >> 2 & 3, k >> 4};
        Vec3 point = scale3(vec3((float)at[0] - 1.5f, (float)at[1] - 1.5f, (float)at[2] - 1.5f), 0.5f);
        Vec3 far = {fabsf(point.x), fabsf(point.y), fabsf(point.z)};
        float cover = 1, sum = 0;
        for (int t = 0; t < count; t++)
            cover *= saturate(0.5f + 2 * height_over(&touches[t], point, cell));
        for (int c = 0; c < 8 && cover > 0; c++)
            if (seen[13 + (c & 1) * (at[0] < 2 ? -1 : 1) + (c >> 1 & 1) * (at[1] < 2 ? -3 : 3) +
                     (c >> 2) * (at[2] < 2 ? -9 : 9)])
                sum += (c & 1 ? far.x : 1 - far.x) * (c & 2 ? far.y : 1 - far.y) * (c & 4 ? far.z : 1 - far.z);
        room += cover > 0 ? 0.125f * cover * (1 - far.x) * (1 - far.y) * (1 - far.z) / sum : 0;
    }
    return room;
}

static void cut_cell(Context *ctx, const Obstacles *obstacles, WallBrick *wall, size_t node, Nearest *guess) {
    Vec3 centre = along3(wall->low, add3(brick_offset(node), vec3(0.5f, 0.5f, 0.5f)), wall->cell);
    Touch touches[MOST_TOUCHES];
    int count = wall_touch(wall, obstacles, centre, 1.5f * wall->cell, guess, touches);
    wall->room[node] = count ? room_among(touches, count, wall->cell) : 1;
    bool near = count && touches[0].distance < 1.01f * wall->cell;
    for (int axis = 0; near && axis < 3; axis++) {
        Vec3 edge = axis_vector(axis, -1.001f * wall->cell), from = along3(centre, edge, -0.0005f);
        Stop stop = wall_stop(wall, from, edge, 0, GATHER_ALL);
        if (stop.barrier &&
            !ARRAY_PUSH(ctx, &wall->cuts,
                        (WallCut){(uint16_t)node, (uint16_t)axis, stop.barrier->part, stop.share,
                                  obstacles_velocity(obstacles, stop.barrier, along3(from, edge, stop.share))}))
            return;
    }
}

bool walls_cut(Context *ctx, const Walls *walls) {
    PARALLEL_FOR(ctx, 2)
    for (size_t b = 0; b < walls->current.count; b++) {
        WallBrick *wall = walls->current.items[b];
        if (!wall || wall->is_cut)
            continue;
        Nearest guess = {0};
        for (size_t node = 0; node < BRICK_NODES; node++)
            cut_cell(ctx, walls->obstacles, wall, node, &guess);
        wall->is_cut = true;
    }
    return context_running(ctx);
}

void walls_free(Walls *walls) {
    forget_all(walls);
    ARRAY_FREE(&walls->known);
    ARRAY_FREE(&walls->current);
}
