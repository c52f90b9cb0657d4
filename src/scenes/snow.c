// A brick wall, a yard, a hill and a hut with a tin roof; and snowballs.
#include "scenes/snow.h"

#include "scenes/textures.h"
#include "scenes/turning.h"

static const float BALL = 0.11f, HILL_BALL = 0.2f, HILL_SLOPE = 0.55f;

static Vec3 ball_point(const void *shape, float u, float v) {
    const Vec4 *ball = shape;
    float out = maxf(sinf(PI_F * v), 1e-3f); // so that no triangle at a pole is without area
    Vec3 way = vec3(cosf(2 * PI_F * u) * out, sinf(2 * PI_F * u) * out, -cosf(PI_F * v));
    Vec3 centre = vec3(ball->x, ball->y, ball->z);
    return along3(centre, way,
                  ball->w *
                      (1 + 0.07f * noise3(3, along3(centre, way, 1.7f)) + 0.035f * noise3(4, along3(centre, way, 4))));
}

static bool make_balls(Context *ctx, Scene *scene, const Vec4 *balls, size_t count) {
    Builder b = {ctx, scene};
    builder_paint_new(&b, "fill", material_plain(vec3(0.9f, 0.9f, 0.9f), 1));
    for (size_t k = 0; k < count; k++) {
        builder_surface(&b, ball_point, &balls[k], 48, 24, 1);
        builder_finish(&b, k ? "second_ball" : "ball");
    }
    return builder_close(&b);
}

// The wall's face is at y = 0.
static void build_yard(Builder *b, float half_width, int courses) {
    const float length = 0.225f, rise = 0.075f, joint = 0.01f;
    builder_paint_patterned(b, "paving", vec3(0.075f, 0.075f, 0.08f), 0.8f, PATTERN_SPECKLE);
    builder_floor(b, 12, 30);
    builder_finish(b, "paving");
    builder_paint_patterned(b, "mortar", vec3(0.24f, 0.22f, 0.19f), 1, PATTERN_SPECKLE);
    builder_block(b, vec3(-half_width, 0.003f, 0), vec3(half_width, 0.2f, rise * (float)courses));
    builder_paint_patterned(b, "brick", vec3(0.27f, 0.075f, 0.04f), 0.85f, PATTERN_SPECKLE);
    for (int course = 0; course < courses; course++)
        for (int k = -1; length * (float)k < 2 * half_width; k++) {
            float from = length * ((float)k + 0.5f * (float)(course % 2)) - half_width;
            float to = minf(from + length - joint, half_width);
            builder_paint(b, b->material, 0.55f);
            if (to > maxf(from, -half_width) + joint)
                builder_block(b, vec3(maxf(from, -half_width), 0, rise * (float)course + joint),
                              vec3(to, 0.01f, rise * (float)(course + 1)));
        }
    builder_finish(b, "wall");
}

bool wall_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    build_yard(&b, 3, 30);
    builder_sun(&b, vec3(0.55f, -0.65f, 0.52f));
    builder_viewpoint(&b, vec3(-1.35f, -1.45f, 1.05f), vec3(-0.05f, -0.15f, 0.78f), 30);
    return builder_close(&b);
}

bool wall_fill_generate(Context *ctx, Scene *scene) {
    return make_balls(ctx, scene, &(Vec4){0.15f, -0.42f, 0.9f, BALL}, 1);
}

bool snowballs_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    build_yard(&b, 9, 40);
    builder_sun(&b, vec3(-0.6f, -0.6f, 0.52f));
    builder_viewpoint(&b, vec3(1.9f, -3.1f, 1.15f), vec3(0, -2, 0.98f), 30);
    return builder_close(&b);
}

bool snowballs_fill_generate(Context *ctx, Scene *scene) {
    return make_balls(ctx, scene, (Vec4[]){{-0.25f, -2, 1, BALL}, {0.25f, -2, 1, 0.9f * BALL}}, 2);
}

// It falls eastward, and levels out.
static Vec3 hill_point(const void *shape, float u, float v) {
    (void)shape;
    float x = lerpf(-3, 7, u);
    return vec3(x, lerpf(-3, 5, v), HILL_SLOPE * 0.4f * log1pf(expf((3.6f - x) / 0.4f)));
}

bool hill_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    builder_paint_patterned(&b, "turf", vec3(0.09f, 0.085f, 0.035f), 1, PATTERN_SPECKLE);
    builder_surface(&b, hill_point, NULL, 40, 4, 20);
    builder_finish(&b, "hill");
    builder_sun(&b, vec3(0.25f, 0.85f, 0.4f));
    builder_viewpoint(&b, vec3(4.9f, -2.3f, 1.75f), vec3(1.75f, 0, 1.05f), 27);
    return builder_close(&b);
}

bool hill_fill_generate(Context *ctx, Scene *scene) {
    return make_balls(ctx, scene, &(Vec4){0, 0, hill_point(NULL, 0.3f, 0).z + 1.08f * HILL_BALL + 0.05f, HILL_BALL}, 1);
}

// The roof falls southward.
bool roof_generate(Context *ctx, Scene *scene) {
    const float half = 0.9f, depth = 1.1f, front = 1.5f, slope = 0.62f;
    Builder b = {ctx, scene};
    builder_paint_patterned(&b, "turf", vec3(0.09f, 0.085f, 0.035f), 1, PATTERN_SPECKLE);
    builder_floor(&b, 5, 20);
    builder_finish(&b, "ground");
    builder_paint_patterned(&b, "planks", vec3(0.2f, 0.035f, 0.025f), 0.8f, PATTERN_GRAIN);
    for (int k = 0; k < 12; k++) {
        float along = ((float)k + 0.5f) / 12, x = half * (2 * along - 1), y = depth * along;
        for (int side = 0; side < 2; side++) {
            builder_paint(&b, b.material, 0.4f);
            builder_beam(&b, vec3(x, depth * (float)side, 0),
                         vec3(x, depth * (float)side, front + slope * depth * (float)side - 0.02f), half / 6 - 0.006f,
                         0.025f, vec3(0, 1, 0));
            builder_beam(&b, vec3(side ? half : -half, y, 0), vec3(side ? half : -half, y, front + slope * y - 0.04f),
                         depth / 12 - 0.005f, 0.025f, vec3(1, 0, 0));
        }
    }
    builder_finish(&b, "hut");
    builder_paint_new(&b, "tin", material_plain(vec3(0.035f, 0.05f, 0.055f), 0.35f));
    Vec3 low = vec3(0, -0.25f, front + 0.02f - 0.25f * slope),
         high = vec3(0, depth + 0.1f, front + 0.02f + (depth + 0.1f) * slope), up = unit3(vec3(0, -slope, 1));
    builder_beam(&b, low, high, 2 * half + 0.25f, 0.03f, up);
    builder_finish(&b, "roof");
    builder_sun(&b, vec3(-0.85f, -0.25f, 0.46f));
    builder_viewpoint(&b, vec3(3.6f, -4.1f, 2.1f), vec3(0, -0.3f, 1.15f), 28);
    return builder_close(&b);
}
