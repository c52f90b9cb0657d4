// A plough's blade and a treaded wheel, which move over level ground.
#include "scenes/snow.h"

#include "geometry/animation.h"
#include "scenes/textures.h"
#include "scenes/turning.h"

static const float SECONDS = 3, WHEEL = 0.36f, TYRE = 0.13f; // the second is the radius, and the third half the width

static bool add_track(Context *ctx, Rig *rig, size_t first_value, size_t width, size_t keys) {
    Track track = {first_value,
                   width,
                   keys,
                   width == 4,
                   INTERPOLATION_LINEAR,
                   NEW(ctx, float, keys),
                   NEW(ctx, float, width *keys)};
    for (size_t k = 0; track.times && k < keys; k++)
        track.times[k] = SECONDS * (float)k / (float)(keys - 1);
    if (track.times && track.values && ARRAY_PUSH(ctx, &rig->tracks, track))
        return true;
    free(track.times);
    free(track.values);
    return false;
}

// The instances from `first` on were built about the origin. They start at a place, go east, and turn about the north
// axis. The rig's first node is left for the frame that the scene is read into.
static bool set_moving(Context *ctx, Scene *scene, size_t first, Vec3 start, float speed, float turning) {
    enum { TURN_KEYS = 64 };
    const double values[NODE_WEIGHTS] = {start.x, start.y, start.z, 0, 0, 0, 1, 1, 1, 1};
    Animation *animation = scene_add_animation(ctx, scene, 0);
    Rig *rig = animation ? &animation->rig : NULL;
    bool ok = rig &&
              ARRAY_PUSH(ctx, &rig->nodes, (RigNode){NO_INDEX, .has_matrix = true, .matrix = affine_identity()}) &&
              ARRAY_PUSH(ctx, &rig->nodes, (RigNode){0}) && ARRAY_PUSH(ctx, &rig->order, 0) &&
              ARRAY_PUSH(ctx, &rig->order, 1) && add_track(ctx, rig, NODE_TRANSLATION, 3, 2) &&
              add_track(ctx, rig, NODE_ROTATION, 4, TURN_KEYS);
    for (int k = 0; ok && k < NODE_WEIGHTS; k++)
        ok = ARRAY_PUSH(ctx, &rig->values, values[k]);
    for (int k = 0; ok && k < 6; k++)
        rig->tracks.items[0].values[k] = component(start, k % 3) + (k == 3 ? speed * SECONDS : 0);
    for (size_t k = 0; ok && k < TURN_KEYS; k++) {
        float half = 0.5f * turning * rig->tracks.items[1].times[k];
        rig->tracks.items[1].values[4 * k + 1] = sinf(half), rig->tracks.items[1].values[4 * k + 3] = cosf(half);
    }
    for (size_t i = first; ok && i < scene->instances.count; i++)
        ok = ARRAY_PUSH(ctx, &animation->movers, (Mover){(uint32_t)i, 1, affine_identity()});
    return ok && animation_apply(ctx, animation, 0, scene);
}

static size_t lay_road(Builder *b) {
    builder_paint_patterned(b, "asphalt", vec3(0.05f, 0.05f, 0.055f), 0.7f, PATTERN_SPECKLE);
    builder_floor(b, 7, 25);
    builder_finish(b, "road");
    return b->scene->instances.count;
}

// A piece of a cylinder, without thickness, and slanted so that it throws to the south.
static Vec3 blade_point(const void *shape, float u, float v) {
    float angle = lerpf(-0.85f, 1, v), across = 0.9f * (u - 0.5f), radius = 0.27f;
    return vec3(0.55f * across + radius * (0.66f - cosf(angle)) - *(const float *)shape, across,
                radius * (sinf(angle) + sinf(0.85f)));
}

bool plough_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    size_t first = lay_road(&b);
    Material paint = material_plain(vec3(0.75f, 0.2f, 0.01f), 0.35f);
    paint.double_sided = true;
    builder_paint_new(&b, "orange_paint", paint);
    builder_surface(&b, blade_point, &(float){0}, 2, 10, 1);
    builder_paint_new(&b, "steel", material_plain(vec3(0.03f, 0.03f, 0.035f), 0.5f));
    builder_beam(&b, blade_point(&(float){0}, 0, 1), blade_point(&(float){0}, 1, 1), 0.03f, 0.03f, vec3(0, 0, 1));
    builder_beam(&b, blade_point(&(float){0.03f}, 0, 0.6f), blade_point(&(float){0.03f}, 1, 0.6f), 0.05f, 0.05f,
                 vec3(0, 0, 1));
    for (int side = 0; side < 2; side++)
        builder_beam(&b, blade_point(&(float){0.03f}, side ? 0.8f : 0.2f, 0.6f), vec3(-0.6f, 0, 0.32f), 0.04f, 0.04f,
                     vec3(0, 0, 1));
    builder_finish(&b, "plough");
    builder_sun(&b, vec3(-0.55f, -0.75f, 0.33f));
    builder_viewpoint(&b, vec3(1.9f, -2.5f, 1.9f), vec3(0.05f, -0.2f, 0.1f), 29);
    return builder_close(&b) && set_moving(ctx, scene, first, vec3(-1.6f, 0, 0.002f), 2.6f, 0);
}

// About the north axis, from one rim of the hub over the tread to the other.
static Vec3 tyre_point(const void *shape, float u, float v) {
    const Vec2 *section = shape; // its middle's radius and its half depth
    float turn = 2 * PI_F * v, wide = sinf(turn), deep = -cosf(turn);
    float radius = section->x + section->y * copysignf(powf(fabsf(deep), 0.4f), deep);
    return vec3(radius * cosf(2 * PI_F * u), -TYRE * copysignf(powf(fabsf(wide), 0.4f), wide),
                radius * sinf(2 * PI_F * u));
}

bool wheel_generate(Context *ctx, Scene *scene) {
    enum { LUGS = 18 };
    const float lug = 0.032f, speed = 1.8f;
    Builder b = {ctx, scene};
    size_t first = lay_road(&b);
    builder_paint_new(&b, "rubber", material_plain(vec3(0.018f, 0.018f, 0.02f), 0.6f));
    builder_surface(&b, tyre_point, &(Vec2){WHEEL - lug - 0.07f, 0.07f}, 48, 16, 1);
    for (int k = 0; k < 2 * LUGS; k++) {
        float angle = PI_F * (float)k / LUGS, side = k % 2 ? 1 : -1, radius = WHEEL - 0.75f * lug;
        Vec3 from = vec3(radius * cosf(angle), -0.01f * side, radius * sinf(angle)),
             to = vec3(radius * cosf(angle + 0.26f), 1.04f * TYRE * side, radius * sinf(angle + 0.26f));
        builder_beam(&b, from, to, 0.036f, 1.5f * lug, vec3(cosf(angle + 0.13f), 0, sinf(angle + 0.13f)));
    }
    builder_paint_new(&b, "yellow_paint", material_plain(vec3(0.75f, 0.45f, 0.02f), 0.35f));
    builder_ellipsoid(&b, vec3(0, 0, 0), (Extent){{0.21f, 0, 0}, {0, 0, -0.21f}, {0, 0.07f, 0}}, 32);
    builder_ellipsoid(&b, vec3(0, 0, 0), (Extent){{0.06f, 0, 0}, {0, 0, -0.06f}, {0, 0.11f, 0}}, 16);
    builder_finish(&b, "wheel");
    builder_sun(&b, vec3(-0.85f, 0.35f, 0.36f));
    builder_viewpoint(&b, vec3(-1.15f, -1.75f, 1.45f), vec3(0.42f, 0, 0.24f), 30);
    return builder_close(&b) && set_moving(ctx, scene, first, vec3(-0.47f, 0, WHEEL), speed, speed / WHEEL);
}
