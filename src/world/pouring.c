// The scene as a stream meets it.
#include "world/pouring.h"

static const float SUMMIT = 0.95f; // of the height

float world_ground_under(const World *world, Vec3 point) {
    Hit hit;
    return rays_hit(world->rays, point, vec3(0, 0, -1), INFINITY, &hit) ? point.z - hit.distance : world->subject.low.z;
}

static Box part_over(const World *world, float share) {
    const Scene *scene = &world->model.scene;
    float level = world->subject.low.z + share * box_size(world->subject).z;
    Box top = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++) {
        const Mesh *mesh = scene_mesh_of(scene, i);
        for (size_t v = 0; scene->instances.items[i].input != NO_INDEX && v < mesh->vertex_count; v++) {
            Vec3 point = affine_point(&scene->instances.items[i].transform, mesh->positions[v]);
            top = point.z >= level ? box_with(top, point) : top;
        }
    }
    return box_is_empty(top) ? world->subject : top;
}

Vec2 world_summit(const World *world) {
    return plan(box_centre(part_over(world, SUMMIT)));
}

// The middle of a triangle's corners that are over a level. Returns their number.
static int middle_over(const Vec3 corners[3], float level, Vec3 *middle) {
    int count = 0;
    for (int k = 0; k < 3; k++)
        if (corners[k].z >= level)
            *middle = count++ ? lerp3(*middle, corners[k], 1 / (float)count) : corners[k];
    return count;
}

// A face of the top comes before an edge, and that before a corner.
Vec3 world_peak(const World *world) {
    const Scene *scene = &world->model.scene;
    const float low = world->subject.low.z, height = box_size(world->subject).z;
    const Vec2 summit = world_summit(world);
    Vec3 peak = at_height(summit, world->subject.high.z), corners[3], middle = {0};
    peak.z = world_ground_under(world, raised(peak, 8 * rays_margin(peak)));
    if (peak.z >= low + 0.7f * height)
        return peak;
    float least = INFINITY;
    int most = 1;
    for (uint32_t i = 0; i < scene->instances.count; i++)
        for (uint32_t t = 0; scene->instances.items[i].input != NO_INDEX && t < scene_mesh_of(scene, i)->triangle_count;
             t++) {
            scene_triangle(scene, i, t, corners);
            int count = middle_over(corners, low + SUMMIT * height, &middle);
            float away = length2(sub2(plan(middle), summit));
            if (count > most || (count == most && away < least))
                most = count, least = away, peak = middle;
        }
    return peak;
}

Box world_standing(const World *world) {
    Box box = part_over(world, 0.15f);
    box.low.z = world->subject.low.z;
    return box;
}
