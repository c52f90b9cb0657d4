// Placing the camera.
#include "render/camera.h"

#include "base/text.h"
#include "render/subject.h"

static const double DEFAULT_BEARING = 145; // south-east: the front of a glTF model, and its left side
static const double DEFAULT_FOV = 35;
static const float FILL = 0.86f; // of the picture that the subject spans

static void aim(Camera *camera, Vec3 forward) {
    camera->forward = unit3(forward);
    Vec3 level = cross3(camera->forward, vec3(0, 0, 1));
    camera->right = length3(level) > 1e-6f ? unit3(level) : vec3(1, 0, 0);
    camera->up = cross3(camera->right, camera->forward);
}

// Moves the camera, without turning it, to the nearest place from which every point is in view.
static void frame_points(Camera *camera, const Subject *subject, bool centred) {
    float slopes[2] = {FILL * camera->half_height * (float)camera->width / (float)camera->height,
                       FILL * camera->half_height};
    Vec3 axes[2] = {camera->right, camera->up}, shift = {0};
    float back = 1e-3f;
    for (int k = 0; k < 2; k++) {
        float high = -INFINITY, low = -INFINITY; // how far the two sides of the view must stand out
        for (size_t i = 0; i < subject->points.count; i++) {
            Vec3 offset = sub3(subject->points.items[i], camera->target);
            float side = dot3(offset, axes[k]), room = slopes[k] * dot3(offset, camera->forward);
            high = maxf(high, side - room);
            low = maxf(low, -side - room);
        }
        back = maxf(back, (centred ? (high + low) / 2 : maxf(high, low)) / slopes[k]);
        shift = along3(shift, axes[k], centred ? (high - low) / 2 : 0);
    }
    camera->target = add3(camera->target, shift);
    camera->position = along3(camera->target, camera->forward, -back);
}

// Tall things are seen from nearly level, flat ones from above.
static double default_elevation(const Subject *subject) {
    Vec3 size = box_size(subject->bounds);
    return lerpf(32, 6, smoothstep(0.03f, 0.35f, size.z / maxf(length2(plan(size)), 1e-9f)));
}

// High enough to see a heap's shape, and over the rim of what holds it.
static double elevation_into(const Subject *subject, Box interest, double bearing) {
    Vec3 centre = box_centre(interest), way = direction_at(bearing, 0);
    float steepest = 0.3f, inner = 0.3f * largest3(box_size(interest));
    for (size_t i = 0; i < subject->points.count; i++) {
        Vec3 offset = sub3(subject->points.items[i], centre);
        float ahead = dot3(offset, way);
        if (ahead > inner && ahead > 0.6f * length2(plan(offset)) && offset.z < 3 * ahead)
            steepest = maxf(steepest, offset.z / ahead + 0.3f);
    }
    return fmin(atanf(steepest) / DEGREE, 62);
}

static void frame_subject(Camera *camera, const Model *model, const Subject *subject, const RenderOptions *options,
                          bool aimed, bool circling) {
    enum { SIDES = 16 };
    float distance = 0;
    double bearing = DEFAULT_BEARING, elevation = default_elevation(subject);
    if (model_first_terrain(model))
        terrain_choose_view(model_first_terrain(model)->terrain, &bearing, &elevation);
    if (options->shot.count)
        bearing = atan2f(options->shot.way.x, options->shot.way.y) / DEGREE,
        elevation = asinf(options->shot.way.z) / DEGREE;
    else if (!options->close_up && options->interest && !box_is_empty(*options->interest))
        elevation = fmax(elevation, elevation_into(subject, *options->interest, bearing));
    for (int side = circling ? SIDES - 1 : 0; side >= 0; side--) {
        aim(camera, negated(direction_at(bearing + 360.0 * side / SIDES, elevation)));
        frame_points(camera, subject, !aimed && !circling);
        distance = maxf(distance, length3(sub3(camera->position, camera->target)));
    }
    camera->position = along3(camera->target, camera->forward, -distance);
}

static void take_viewpoint(Camera *camera, const Viewpoint *view, const Subject *subject) {
    camera->position = view->position;
    camera->forward = view->forward;
    camera->right = unit3(cross3(view->forward, view->up));
    camera->up = cross3(camera->right, camera->forward);
    float ahead = dot3(sub3(box_centre(subject->bounds), view->position), view->forward);
    camera->target =
        along3(view->position, view->forward, maxf(ahead, 0.2f * length3(box_size(subject->bounds)) + 1e-3f));
}

// A built-in scene's first camera is its best view. A file's is as often an editor's leftover.
static bool is_built_in(const Model *model) {
    return model->inputs.count == 1 && text_starts_with(model->inputs.items[0].path, "builtin:");
}

bool camera_place(Context *ctx, const Model *model, const RenderOptions *options, int turn_frames, double seconds,
                  Camera *camera) {
    const Scene *scene = &model->scene;
    bool circling = turn_frames > 0;
    bool placed = !isnan(options->camera[0]), aimed = !isnan(options->look_at[0]);
    size_t chosen = isnan(options->viewpoint) ? scene->viewpoints.count && is_built_in(model) && !placed && !aimed
                                              : (size_t)options->viewpoint;
    if (chosen > scene->viewpoints.count)
        return bad_input(ctx, "--viewpoint %zu: the scene has %zu cameras; choose one of them, or 0 to frame it",
                         chosen, scene->viewpoints.count);
    if (chosen && (placed || aimed))
        return bad_input(ctx, "--viewpoint: --camera and --look-at place the camera too; leave one or the other out");
    const Viewpoint *view = chosen ? &scene->viewpoints.items[chosen - 1] : NULL;
    double fov = !isnan(options->fov) ? options->fov * DEGREE : view ? view->fov : DEFAULT_FOV * DEGREE;
    *camera = (Camera){.half_height = (float)tan(fov / 2),
                       .width = options->image_size[0],
                       .height = options->image_size[1],
                       .lens_radius = (float)options->aperture / 2,
                       .focus = (float)options->focus,
                       .sweep = circling && !isnan(options->shutter)
                                    ? (float)(2 * PI * options->shutter * options->fps / turn_frames)
                                    : 0};
    Subject subject;
    bool ok = options->shot.count ? subject_of_points(ctx, options->shot.points, options->shot.count, &subject)
              : options->close_up ? subject_within(ctx, scene, *options->interest, &subject)
                                  : subject_find(ctx, scene, seconds, options->interest, &subject);
    camera->is_framed = !view && !placed && !aimed;
    camera->target = aimed ? model_point_to_world(model, options->look_at) : box_centre(subject.bounds);
    if (ok && view) {
        take_viewpoint(camera, view, &subject);
    } else if (ok && !placed) {
        frame_subject(camera, model, &subject, options, aimed, circling);
    } else if (ok) {
        camera->position = model_point_to_world(model, options->camera);
        aim(camera, sub3(camera->target, camera->position));
        if (!(length3(sub3(camera->target, camera->position)) > 0))
            ok = bad_input(ctx, "--camera: stands on the point it looks at; move it or give another --look-at");
    }
    ARRAY_FREE(&subject.points);
    return ok;
}

float camera_leash(const Camera *camera, const Box *followed) {
    if (!followed)
        return 0;
    float room = camera->half_height * length3(sub3(camera->target, camera->position));
    return maxf(room - 0.5f * length2(plan(box_size(*followed))),
                length2(plan(sub3(box_centre(*followed), camera->target))));
}

void camera_follow(Camera *camera, Box followed, float leash) {
    Vec3 away = at_height(plan(sub3(box_centre(followed), camera->target)), 0);
    Vec3 shift = scale3(unit3(away), maxf(length3(away) - leash, 0));
    camera->position = add3(camera->position, shift), camera->target = add3(camera->target, shift);
}

Box camera_focus_region(const Camera *camera) {
    float half_width = camera->half_height * maxf((float)camera->width / (float)camera->height, 1);
    Vec3 reach = grey(length3(sub3(camera->target, camera->position)) * (1.2f + half_width));
    return (Box){sub3(camera->target, reach), add3(camera->target, reach)};
}

static Vec3 turned(Vec3 v, Vec2 turn) {
    return vec3(turn.x * v.x - turn.y * v.y, turn.y * v.x + turn.x * v.y, v.z);
}

static Vec3 turned_about(Vec3 point, Vec3 centre, Vec2 turn) {
    return add3(centre, turned(sub3(point, centre), turn));
}

// The camera is inside a body if the first boundary above it is seen from within.
static const Prop *body_around(const Stage *stage, Vec3 point) {
    Vec3 up = unit3(vec3(0.013f, 0.007f, 1));
    Hit hit;
    for (int k = 0; k < 32 && stage->any_bodies && rays_hit(stage->rays, point, up, INFINITY, &hit); k++) {
        const Prop *prop = &stage->props[hit.at.instance];
        if (prop_refracts(prop))
            return prop_entered(prop, &hit, up) ? NULL : prop;
        point = along3(point, up, hit.distance + 2 * rays_margin(point));
    }
    return NULL;
}

Camera camera_on_stage(const Camera *camera, const Stage *stage, float angle) {
    Camera moved = *camera;
    Vec2 turn = vec2(cosf(angle), sinf(angle));
    if (angle != 0)
        moved.position = turned_about(camera->position, camera->target, turn);
    moved.right = turned(camera->right, turn);
    moved.up = turned(camera->up, turn);
    moved.forward = turned(camera->forward, turn);
    moved.inside = body_around(stage, moved.position);
    Hit hit; // the focus is found before turning, so that it holds through a film
    if (isnan(camera->focus))
        moved.focus = rays_hit(stage->rays, camera->position, camera->forward, INFINITY, &hit)
                          ? maxf(hit.distance, 1e-3f)
                          : length3(sub3(camera->target, camera->position));
    return moved;
}

CameraRay camera_ray(const Camera *camera, Vec2 pixel, Sampler *sampler) {
    float pitch = 2 * camera->half_height / (float)camera->height;
    Vec3 direction = along3(along3(camera->forward, camera->right, pitch * (pixel.x - 0.5f * (float)camera->width)),
                            camera->up, pitch * (0.5f * (float)camera->height - pixel.y));
    CameraRay ray = {camera->position, direction, pitch, sampler ? sampler_next(sampler) : 0.5f, camera->inside};
    if (sampler && camera->lens_radius > 0) {
        Vec2 lens = scale2(sample_disc(sampler_pair(sampler)), camera->lens_radius);
        Vec3 offset = along3(scale3(camera->right, lens.x), camera->up, lens.y);
        ray.origin = add3(ray.origin, offset);
        ray.direction = along3(direction, offset, -1 / camera->focus);
    }
    if (sampler && camera->sweep > 0) {
        Vec2 turn = vec2(cosf(camera->sweep * (ray.time - 0.5f)), sinf(camera->sweep * (ray.time - 0.5f)));
        ray.origin = turned_about(ray.origin, camera->target, turn);
        ray.direction = turned(ray.direction, turn);
    }
    ray.direction = unit3(ray.direction);
    return ray;
}
