// The subject is whatever has steep faces and is not a wide flat sheet, with all that lies near it.
#include "render/subject.h"

#include "base/text.h"
#include "geometry/pose.h"

enum { MOST_POINTS = 30000, MOMENTS = 12 };

// Ground, and snow or water lying on it, spans most of the scene and is low for its width.
static bool is_backdrop(const Scene *scene, size_t instance, Vec3 scene_size) {
    const Instance *item = &scene->instances.items[instance];
    Vec3 size = box_size(scene_instance_bounds(scene, instance));
    return text_starts_with(item->name, "sastrugi_") ||
           (size.x > 0.7f * scene_size.x && size.y > 0.7f * scene_size.y && size.z < 0.1f * minf(size.x, size.y) &&
            size.z < 0.5f * scene_size.z);
}

static Box steep_bounds(const Scene *scene, size_t instance) {
    Box box = box_empty();
    size_t count = scene_mesh_of(scene, instance)->triangle_count;
    for (size_t t = 0; t < count; t += 1 + count / MOST_POINTS) {
        Vec3 c[3];
        scene_triangle(scene, instance, t, c);
        if (fabsf(unit3(cross3(sub3(c[1], c[0]), sub3(c[2], c[0]))).z) < 0.7f)
            box = box_with(box_with(box_with(box, c[0]), c[1]), c[2]);
    }
    return box;
}

// Adds a sample of the vertices that lie in `region`, from the instances not marked in `skipped`.
static bool gather(Context *ctx, const Scene *scene, const bool *skipped, Box region, Subject *subject) {
    size_t total = 0;
    for (size_t i = 0; i < scene->instances.count; i++)
        total += skipped && skipped[i] ? 0 : scene_mesh_of(scene, i)->vertex_count;
    for (size_t i = 0; i < scene->instances.count; i++) {
        const Mesh *mesh = scene_mesh_of(scene, i);
        size_t stride = mesh->vertex_count > 64 ? 1 + total / MOST_POINTS : 1;
        for (size_t v = 0; !(skipped && skipped[i]) && v < mesh->vertex_count; v += stride) {
            Vec3 point = affine_point(&scene->instances.items[i].transform, mesh->positions[v]);
            if (largest3(sub3(min3(max3(point, region.low), region.high), point)) > 0)
                continue;
            if (!ARRAY_PUSH(ctx, &subject->points, point))
                return false;
            subject->bounds = box_with(subject->bounds, point);
        }
    }
    return true;
}

// Particles that came from a file, which gave them ids, are there to be seen. Others are weather.
static bool gather_particles(Context *ctx, const Swarm *swarm, Subject *subject) {
    for (size_t i = 0; swarm->ids && !swarm->is_added && i < swarm->count; i += 1 + swarm->count / MOST_POINTS) {
        Vec4 s = swarm->spheres[i];
        for (int side = -1; side <= 1; side += 2) {
            Vec3 point = along3(vec3(s.x, s.y, s.z), vec3(1, 1, 1), (float)side * s.w);
            if (!ARRAY_PUSH(ctx, &subject->points, point))
                return false;
            subject->bounds = box_with(subject->bounds, point);
        }
    }
    return true;
}

// Heaps are round and pointed, so the middles of its lower edges and of its top stand for a box.
static bool gather_box(Context *ctx, Box box, Subject *subject) {
    Vec3 centre = box_centre(box), half = scale3(box_size(box), 0.5f);
    for (int k = 0; k <= 8 && !box_is_empty(box); k++) {
        Vec3 way = k == 8 ? vec3(0, 0, 1) : vec3(cosf(PI_F / 4 * (float)k), sinf(PI_F / 4 * (float)k), -1);
        if (!ARRAY_PUSH(ctx, &subject->points, add3(centre, mul3(half, way))))
            return false;
        subject->bounds = box_with(subject->bounds, add3(centre, mul3(half, way)));
    }
    return true;
}

static bool add_moment(Context *ctx, const Scene *scene, Subject *subject) {
    bool *backdrop = NEW(ctx, bool, scene->instances.count);
    if (!backdrop)
        return false;
    Box whole = scene_bounds(scene), steep = box_empty();
    for (size_t i = 0; i < scene->instances.count; i++) {
        backdrop[i] = is_backdrop(scene, i, box_size(whole));
        if (!backdrop[i])
            steep = box_union(steep, steep_bounds(scene, i));
    }
    float reach = 0.75f * largest3(box_size(steep));
    Vec3 margin = vec3(reach, reach, reach);
    Box near = box_is_empty(steep) ? whole : (Box){sub3(steep.low, margin), add3(steep.high, margin)};
    bool ok = gather(ctx, scene, backdrop, near, subject);
    for (size_t i = 0; i < scene->swarms.count && ok; i++)
        ok = gather_particles(ctx, &scene->swarms.items[i], subject);
    free(backdrop);
    return ok && (subject->points.count || gather(ctx, scene, NULL, whole, subject));
}

bool subject_find(Context *ctx, const Scene *scene, double seconds, const Box *interest, Subject *subject) {
    *subject = (Subject){.bounds = box_empty()};
    Pose pose = {0};
    bool ok = (!interest || gather_box(ctx, *interest, subject)) && add_moment(ctx, scene, subject) &&
              (seconds == 0 || pose_open(ctx, scene, 0, &pose));
    for (int moment = 1; moment <= MOMENTS && ok && seconds > 0; moment++)
        ok = pose_set(ctx, &pose, seconds * moment / MOMENTS) && add_moment(ctx, &pose.scene, subject);
    pose_close(&pose);
    if (ok && !subject->points.count) {
        subject->bounds = box_with(subject->bounds, vec3(0, 0, 0));
        ok = ARRAY_PUSH(ctx, &subject->points, vec3(0, 0, 0));
    }
    return ok;
}

bool subject_within(Context *ctx, const Scene *scene, Box box, Subject *subject) {
    *subject = (Subject){.bounds = box_empty()};
    Vec3 quarter = scale3(box_size(box), 0.25f);
    return gather_box(ctx, (Box){add3(box.low, quarter), sub3(box.high, quarter)}, subject) &&
           gather(ctx, scene, NULL, box, subject);
}

bool subject_of_points(Context *ctx, const Vec3 *points, size_t count, Subject *subject) {
    *subject = (Subject){.bounds = box_empty()};
    for (size_t i = 0; i < count && ARRAY_PUSH(ctx, &subject->points, points[i]); i++)
        subject->bounds = box_with(subject->bounds, points[i]);
    return subject->points.count == count;
}
