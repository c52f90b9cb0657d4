// Waterlines of unrepaired meshes, as convex outlines.
#include "compute/parallel.h"
#include "compute/sort.h"
#include "solvers/floes/parts.h"

typedef ARRAY(Vec2) Points;

static bool slice(const Barrier *barrier, float level, Vec2 ends[2]) {
    int count = 0;
    for (int k = 0; k < 3; k++) {
        Vec3 from = barrier->corners[k], to = barrier->corners[(k + 1) % 3];
        if ((from.z > level) != (to.z > level) && count < 2)
            ends[count++] = lerp2(plan(from), plan(to), (level - from.z) / (to.z - from.z));
    }
    return count == 2;
}

// It is a little wider than its points, so that even a sheet has an inside. The points are spoilt.
static bool wrap(Context *ctx, Points *points, float skin, Convex *outline) {
    size_t count = points->count;
    if (!ARRAY_RESERVE(ctx, points, 6 * count + 2))
        return false;
    for (size_t i = 0; i < count; i++) {
        points->items[count + 2 * i] = add2(points->items[i], vec2(skin, 0.3f * skin));
        points->items[count + 2 * i + 1] = add2(points->items[i], vec2(0.3f * skin, skin));
    }
    *outline = convex_hull(points->items, 3 * count);
    points->count = 0;
    return true;
}

// Marks a segment at even steps, where it crosses the area.
static bool mark(Context *ctx, const Vec2 ends[2], Box area, float step, Points *points) {
    size_t steps = (size_t)minf(length2(sub2(ends[1], ends[0])) / step, 1e6f) + 1;
    for (size_t k = 0; k <= steps; k++) {
        Vec2 p = lerp2(ends[0], ends[1], (float)k / (float)steps);
        if (p.x >= area.low.x && p.x <= area.high.x && p.y >= area.low.y && p.y <= area.high.y &&
            !ARRAY_PUSH(ctx, points, p))
            return false;
    }
    return true;
}

static bool gather_posts(Context *ctx, const Points *marks, Vec2 corner, float width, Walls *walls) {
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, marks->count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, marks->count);
    for (size_t i = 0; !pool.failed && i < marks->count; i++)
        keys[i] = (uint64_t)((marks->items[i].y - corner.y) / width) << 32 |
                  (uint64_t)((marks->items[i].x - corner.x) / width);
    Points post = {0};
    bool ok = !pool.failed && sort_order(ctx, keys, marks->count, order);
    for (size_t n = 0; ok && n < marks->count; n++) {
        Wall wall = {.part = STILL_PART};
        ok = ARRAY_PUSH(ctx, &post, marks->items[order[n]]);
        if (ok && (n + 1 == marks->count || keys[order[n + 1]] != keys[order[n]]))
            ok = wrap(ctx, &post, 0.03f * width, &wall.outline) &&
                 (wall.outline.count < 3 || ARRAY_PUSH(ctx, walls, wall));
    }
    ARRAY_FREE(&post);
    pool_free(&pool);
    return ok;
}

bool walls_add_still(Context *ctx, const Obstacles *obstacles, Box area, float draft, float width, Walls *walls) {
    Barriers near = {0};
    Points marks = {0};
    area.low.z -= draft;
    bool ok = obstacles_gather(ctx, obstacles, area, GATHER_STILL, SIZE_MAX, &near);
    for (size_t b = 0; ok && b < 2 * near.count; b++) {
        Vec2 ends[2];
        ok = !slice(&near.items[b / 2], b % 2 ? area.high.z : area.low.z, ends) ||
             mark(ctx, ends, area, width / 6, &marks);
    }
    ok = ok && gather_posts(ctx, &marks, plan(area.low), width, walls);
    ARRAY_FREE(&near);
    ARRAY_FREE(&marks);
    return ok;
}

static bool outline_at(Context *ctx, const Barriers *near, float level, float skin, Points *points, Convex *outline) {
    for (size_t b = 0; b < near->count; b++) {
        Vec2 ends[2];
        if (slice(&near->items[b], level, ends) &&
            !(ARRAY_PUSH(ctx, points, ends[0]) && ARRAY_PUSH(ctx, points, ends[1])))
            return false;
    }
    return wrap(ctx, points, skin, outline);
}

// The rigid motion in the plan that fits a sample of its corners best.
static void find_motion(const Obstacles *obstacles, const Barriers *near, Wall *wall) {
    Vec2 centre = convex_measure(&wall->outline).centre, arms = {0}, velocities = {0};
    float count = 0, turning = 0, spread = 0;
    for (size_t k = 0; k < 3 * near->count; k += 1 + near->count / 40) {
        Vec3 corner = near->items[k / 3].corners[k % 3];
        Vec2 arm = sub2(plan(corner), centre),
             velocity = plan(obstacles_velocity(obstacles, &near->items[k / 3], corner));
        arms = add2(arms, arm), velocities = add2(velocities, velocity);
        count++, turning += cross2(arm, velocity), spread += dot2(arm, arm);
    }
    wall->spin = (turning - cross2(arms, velocities) / count) / maxf(spread - dot2(arms, arms) / count, 1e-9f);
    wall->velocity = scale2(sub2(velocities, spun(wall->spin, arms)), 1 / count);
}

bool walls_add_moving(Context *ctx, const Obstacles *obstacles, Box area, float draft, Walls *walls) {
    Barriers near = {0};
    float level = area.high.z;
    bool ok = true;
    for (size_t part = STILL_PART + 1; ok && part < obstacles_part_count(obstacles); part++) {
        Wall wall = {.drop = 1.5f * draft, .part = (uint32_t)part};
        Box band = obstacles_part(obstacles, part).bounds;
        band.low.z = level - wall.drop, band.high.z = level;
        near.count = 0;
        ok = obstacles_gather_part(ctx, obstacles, part, band, &near);
        PARALLEL_FOR_MANY(ctx, 16, near.count)
        for (int low = 0; low < 2; low++) {
            Points points = {0};
            outline_at(ctx, &near, low ? band.low.z : level, 0.03f * draft, &points, low ? &wall.below : &wall.outline);
            ARRAY_FREE(&points);
        }
        ok = ok && context_running(ctx);
        if (ok && wall.outline.count > 2) {
            find_motion(obstacles, &near, &wall);
            ok = ARRAY_PUSH(ctx, walls, wall);
        }
    }
    ARRAY_FREE(&near);
    return ok;
}
