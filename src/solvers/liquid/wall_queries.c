// Distances to a brick's walls, and moves against them.
#include "solvers/liquid/walls.h"

static bool is_wanted(const Barrier *barrier, unsigned which) {
    return which & (barrier->part == STILL_PART ? GATHER_STILL : GATHER_MOVING);
}

static bool box_stands_out(Box box, Vec3 point, const Touch *touches, int count) {
    Vec3 half = scale3(sub3(box.high, box.low), 0.5f), offset = sub3(add3(box.low, half), point);
    for (const Touch *t = touches; t < touches + count; t++)
        if (!stands_out(t, offset,
                        half.x * fabsf(t->normal.x) + half.y * fabsf(t->normal.y) + half.z * fabsf(t->normal.z)))
            return false;
    return true;
}

static void try_barrier(const Barrier *barrier, Vec3 point, const Touch *touches, int count, Nearest *nearest) {
    if (box_gap_squared(box_of_corners(barrier->corners), point) >= square(nearest->distance))
        return;
    Vec3 closest = triangle_closest(barrier->corners, point), offset = sub3(closest, point);
    float distance = length3(offset);
    if (distance < nearest->distance && makes_corner(barrier->corners, offset, distance, touches, count))
        *nearest = (Nearest){barrier, closest, distance};
}

static void search(const WallBrick *wall, Vec3 point, unsigned which, const Touch *touches, int count,
                   Nearest *nearest) {
    for (size_t n = 0; n < wall->tree.count;) {
        const TreeNode *node = &wall->tree.items[n];
        bool near = box_gap_squared(node->box, point) < square(nearest->distance) &&
                    box_stands_out(node->box, point, touches, count);
        n = near || node->count ? n + 1 : node->next;
        for (uint32_t k = 0; near && k < node->count; k++)
            if (is_wanted(&wall->barriers.items[node->next + k], which))
                try_barrier(&wall->barriers.items[node->next + k], point, touches, count, nearest);
    }
}

void wall_nearest(const WallBrick *wall, Vec3 point, float reach, unsigned which, Nearest *nearest) {
    const Barrier *guess = nearest->barrier;
    *nearest = (Nearest){.distance = reach};
    if (guess)
        try_barrier(guess, point, NULL, 0, nearest);
    search(wall, point, which, NULL, 0, nearest);
}

int wall_touch(const WallBrick *wall, const Obstacles *obstacles, Vec3 point, float reach, Nearest *guess,
               Touch touches[MOST_TOUCHES]) {
    int facets = facets_within(wall, point, reach);
    if (!facets || wall_clearance(wall, point) >= reach)
        return 0;
    wall_nearest(wall, point, reach, GATHER_ALL, guess);
    int count = 0;
    for (Nearest next = *guess; next.barrier;) {
        touches[count++] = (Touch){touch_normal(next.barrier->corners, point, next.point, next.distance, reach),
                                   next.distance, .part = next.barrier->part};
        if (next.barrier->part != STILL_PART)
            touches[count - 1].velocity = obstacles_velocity(obstacles, next.barrier, next.point);
        next = (Nearest){.distance = wall->barriers.count > FINE_WALL ? FINE_REACH * reach : reach};
        if (count < MOST_TOUCHES && count < facets)
            search(wall, point, GATHER_ALL, touches, count, &next);
    }
    return count;
}

Stop wall_stop(const WallBrick *wall, Vec3 from, Vec3 move, float skin, unsigned which) {
    Stop stop = {.share = 2};
    float tolerance = SEAM * wall->cell;
    Box box = box_padded(box_with((Box){from, from}, add3(from, move)), skin + tolerance);
    size_t node = 0;
    for (const TreeNode *leaf; (leaf = tree_next(&wall->tree, box, &node));)
        for (const Barrier *b = wall->barriers.items + leaf->next; b < wall->barriers.items + leaf->next + leaf->count;
             b++) {
            if (!is_wanted(b, which) || !boxes_meet(box, box_of_corners(b->corners)))
                continue;
            if (stops_sooner(b->corners, from, move, skin, tolerance, &stop.normal, &stop.share))
                stop.barrier = b;
        }
    return stop;
}
