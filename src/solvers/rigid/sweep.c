// Foreseeing the ground that moving parts will pass over.
#include "geometry/bricks.h"
#include "solvers/rigid/parts.h"

enum { MOMENTS = 48, CELLS_ACROSS = 48, MOST_TRIANGLES = 1000 }; // the last are looked at in a piece

typedef struct Sweep {
    const Obstacles *obstacles;
    float depth, margin, cell;
    Bricks cells;
} Sweep;

static bool cover(Context *ctx, Sweep *s, Box box) {
    box = box_padded(box, s->margin);
    if (!(largest3(box_size(box)) < 8 * CELLS_ACROSS * s->cell && largest3(box.low) < 1e6f * s->cell))
        return true;
    for (long y = lroundf(box.low.y / s->cell); y < lroundf(box.high.y / s->cell); y++)
        for (long x = lroundf(box.low.x / s->cell); x < lroundf(box.high.x / s->cell); x++)
            if (!bricks_add(ctx, &s->cells, (int32_t)x, (int32_t)y, 0, 0))
                return false;
    return true;
}

// Its turns are left out.
static Vec3 shift_later(const Obstacles *obstacles, const MovingPart *part, double seconds) {
    if (!part->carried || !obstacles->route.count)
        return vec3(0, 0, 0);
    return sub3(route_position(&obstacles->route, obstacles->store->time - obstacles->store->route_start + seconds),
                box_centre(obstacles->cargo));
}

// What dips into the cover, from one time to the next.
static bool sweep_guided(Context *ctx, Sweep *s, const MovingPart *part, const Scene *posed, double from, double to) {
    const Piece *first = s->obstacles->pieces.items + part->first_piece,
                *end = s->obstacles->pieces.items + part->end_piece;
    const Vec3 shift = shift_later(s->obstacles, part, from), next = shift_later(s->obstacles, part, to);
    float bottom = INFINITY;
    for (const Piece *piece = first; piece < end; piece++)
        bottom = minf(bottom, scene_instance_bounds(posed, piece->instance).low.z);
    for (const Piece *piece = first; piece < end; piece++) {
        const size_t count = scene_mesh_of(posed, piece->instance)->triangle_count;
        for (size_t t = 0; t < count; t += count / MOST_TRIANGLES + 1) {
            Vec3 corners[3];
            scene_triangle(posed, piece->instance, (uint32_t)t, corners);
            Box box = box_of_corners(corners);
            if (box.low.z < bottom + s->depth &&
                !cover(ctx, s, (Box){add3(box.low, min3(shift, next)), add3(box.high, max3(shift, next))}))
                return false;
        }
    }
    return true;
}

// A free part is taken to go no farther than its own size.
static bool sweep_free(Context *ctx, Sweep *s, const MovingPart *part) {
    bool ok = true;
    for (size_t p = part->first_piece; ok && p < part->end_piece; p++) {
        Box box = s->obstacles->pieces.items[p].bounds;
        ok = cover(ctx, s, box_padded(box, 0.5f * largest3(box_size(box))));
    }
    return ok;
}

double obstacles_swept_area(Context *ctx, const Obstacles *obstacles, const Scene *scene, double seconds, float depth,
                            float margin) {
    Sweep s = {obstacles, depth, margin, maxf(margin / 2, 1e-6f)};
    for (size_t p = obstacles->parts.items[STILL_PART].end_piece; p < obstacles->pieces.count; p++)
        if (!box_is_empty(obstacles->pieces.items[p].bounds))
            s.cell = maxf(s.cell, largest3(box_size(obstacles->pieces.items[p].bounds)) / CELLS_ACROSS);
    bool ok = obstacles->parts.count > 1;
    for (int moment = 0; ok && moment < MOMENTS; moment++) {
        const double from = seconds * moment / MOMENTS, to = from + seconds / MOMENTS;
        Pose pose;
        ok = bodies_pose(ctx, obstacles->store, scene, obstacles->store->time + from, &pose);
        for (size_t p = STILL_PART + 1; ok && p < obstacles->parts.count; p++) {
            const MovingPart *part = &obstacles->parts.items[p];
            ok = part->kind == PART_FREE ? moment > 0 || sweep_free(ctx, &s, part)
                                         : sweep_guided(ctx, &s, part, &pose.scene, from, to);
        }
        pose_close(&pose);
    }
    double area = (double)s.cells.count * s.cell * s.cell;
    bricks_free(&s.cells);
    return area;
}
