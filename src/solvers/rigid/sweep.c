// Foreseeing the ground that moving parts will pass over.
#include "geometry/bricks.h"
#include "solvers/rigid/parts.h"

// Its turns are left out. A free part is taken to go no farther than its own size.
static Box bounds_later(const Obstacles *obstacles, const Pose *pose, const Piece *piece, double seconds) {
    const MovingPart *part = &obstacles->parts.items[piece->part];
    if (part->kind == PART_FREE)
        return box_padded(piece->bounds, 0.5f * largest3(box_size(piece->bounds)));
    Box box = scene_instance_bounds(&pose->scene, piece->instance);
    if (!part->carried || !obstacles->route.count)
        return box;
    Vec3 shift =
        sub3(route_position(&obstacles->route, obstacles->store->time - obstacles->store->route_start + seconds),
             box_centre(obstacles->cargo));
    return (Box){add3(box.low, shift), add3(box.high, shift)};
}

double obstacles_swept_area(Context *ctx, const Obstacles *obstacles, const Scene *scene, double seconds,
                            float margin) {
    enum { MOMENTS = 48, CELLS_ACROSS = 16 };
    const size_t first = obstacles->parts.items[STILL_PART].end_piece;
    float cell = 1e-6f;
    for (size_t p = first; p < obstacles->pieces.count; p++)
        if (!box_is_empty(obstacles->pieces.items[p].bounds))
            cell = maxf(cell, (largest3(box_size(obstacles->pieces.items[p].bounds)) + 2 * margin) / CELLS_ACROSS);
    Bricks cells = {0};
    for (int moment = 0; moment <= MOMENTS && first < obstacles->pieces.count && context_running(ctx); moment++) {
        const double later = seconds * moment / MOMENTS;
        Pose pose;
        bool ok = bodies_pose(ctx, obstacles->store, scene, obstacles->store->time + later, &pose);
        for (size_t p = first; ok && p < obstacles->pieces.count; p++) {
            Box box = box_padded(bounds_later(obstacles, &pose, &obstacles->pieces.items[p], later), margin);
            if (!(largest3(box_size(box)) < 8 * CELLS_ACROSS * cell && largest3(box.low) < 1e6f * cell))
                continue;
            for (long y = lroundf(box.low.y / cell); y < lroundf(box.high.y / cell); y++)
                for (long x = lroundf(box.low.x / cell); ok && x < lroundf(box.high.x / cell); x++)
                    ok = bricks_add(ctx, &cells, (int32_t)x, (int32_t)y, 0, 0);
        }
        pose_close(&pose);
    }
    double area = (double)cells.count * cell * cell;
    bricks_free(&cells);
    return area;
}
