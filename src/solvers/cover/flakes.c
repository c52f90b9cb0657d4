// Flakes on the processor, and the pictures that steer them.
#include "solvers/cover/flakes.h"

static Vec2 drift_at(const Flight *flight, Vec3 point);
#include "solvers/cover/walk_physics.h"

float picture_brightness(const Image *image, Vec2 uv) {
    Vec4 colour = image_sample(image, uv, (const Wrap[]){WRAP_CLAMP, WRAP_CLAMP});
    return (colour.x + colour.y + colour.z) / 3 * colour.w;
}

float plan_picture_at(const PlanPicture *picture, Vec2 point) {
    if (!picture->image)
        return 1;
    Vec3 size = box_size(picture->bounds);
    return picture_brightness(
        picture->image, vec2((point.x - picture->bounds.low.x) / size.x, (picture->bounds.high.y - point.y) / size.y));
}

float flight_catch(const Flight *flight, Vec2 gradient) {
    float mean = 1 + (1 - FOLLOWING) * dot2(gradient, flight->drift);
    return clampf(mean, 0.2f, 1.6f);
}

static Vec2 drift_at(const Flight *flight, Vec3 point) {
    return flight->wind ? scale2(plan(wind_near(flight->wind, point, vec3(0, 0, 1))), length2(flight->drift))
                        : flight->drift;
}

Vec3 flight_gusty_path(const Flight *flight, Vec2 gradient) {
    return gusty_path(flight, gradient);
}

Flake flake_rise(const Flight *flight, Vec3 start, Vec2 gradient, uint64_t key, uint32_t index) {
    return flake_walk(flight, start, gradient, key, index);
}
