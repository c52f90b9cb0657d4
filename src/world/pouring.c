// The scene as a stream meets it.
#include "world/pouring.h"

static const float SUMMIT = 0.95f; // of the height

float world_ground_under(const World *world, Vec3 point) {
    Hit hit;
    return rays_hit(world->rays, point, vec3(0, 0, -1), INFINITY, &hit) ? point.z - hit.distance : world->subject.low.z;
}

// `nearest` gets the vertex of that part which is nearest to it in plan, if there is any.
static Box part_over(const World *world, float share, Vec3 *nearest) {
    const Vec2 sought = plan(*nearest);
    float least = INFINITY;
    const Scene *scene = &world->model.scene;
    float level = world->subject.low.z + share * box_size(world->subject).z;
    Box top = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++) {
        const Mesh *mesh = scene_mesh_of(scene, i);
        for (size_t v = 0; scene->instances.items[i].input != NO_INDEX && v < mesh->vertex_count; v++) {
            Vec3 point = affine_point(&scene->instances.items[i].transform, mesh->positions[v]);
            if (point.z < level)
                continue;
            top = box_with(top, point);
            float away = length2(sub2(plan(point), sought));
            if (away < least)
                least = away, *nearest = point;
        }
    }
    return box_is_empty(top) ? world->subject : top;
}

Vec2 world_summit(const World *world) {
    return plan(box_centre(part_over(world, SUMMIT, &(Vec3){0})));
}

Vec3 world_peak(const World *world) {
    Vec3 top = at_height(world_summit(world), world->subject.high.z);
    top.z = world_ground_under(world, raised(top, 8 * rays_margin(top)));
    if (top.z < world->subject.low.z + 0.7f * box_size(world->subject).z)
        part_over(world, SUMMIT, &top);
    return top;
}

Box world_standing(const World *world) {
    Box box = part_over(world, 0.15f, &(Vec3){0});
    box.low.z = world->subject.low.z;
    return box;
}
