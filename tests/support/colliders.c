// Moving colliders, from two poses and the rays of the first.
#include "support/colliders.h"

bool colliders_open(Context *ctx, const Scene *scene, Colliders *colliders) {
    *colliders = (Colliders){0};
    return pose_open(ctx, scene, 0, &colliders->start) && pose_open(ctx, scene, 0, &colliders->end);
}

bool colliders_step(Context *ctx, Colliders *colliders, double time, double step) {
    double duration = scene_duration(&colliders->start.scene);
    if (!colliders->rays || fmin(time, duration) != fmin(colliders->start.time, duration)) {
        rays_free(colliders->rays);
        colliders->rays = pose_set(ctx, &colliders->start, time) ? rays_build(ctx, &colliders->start.scene) : NULL;
    }
    colliders->start.time = time;
    return colliders->rays && pose_set(ctx, &colliders->end, time + step);
}

Vec3 colliders_velocity(const Colliders *colliders, Anchor at) {
    const uint32_t *corners = scene_mesh_of(&colliders->start.scene, at.instance)->triangles[at.triangle];
    const float weights[3] = {1 - at.u - at.v, at.u, at.v};
    Vec3 velocity = {0};
    for (int k = 0; k < 3; k++)
        velocity = along3(velocity, pose_vertex_velocity(&colliders->start, &colliders->end, at.instance, corners[k]),
                          weights[k]);
    return velocity;
}

void colliders_close(Colliders *colliders) {
    rays_free(colliders->rays);
    pose_close(&colliders->start);
    pose_close(&colliders->end);
    colliders->rays = NULL;
}
