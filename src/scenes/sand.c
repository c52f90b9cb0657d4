// A bare floor, hills, a bowl, an hourglass and a sandbox.
#include "scenes/sand.h"

#include "scenes/textures.h"

static const Vec3 ORIGIN = {0, 0, 0};
static const float FLOOR_REACH = 8;

static void lay_floor(Builder *b, Vec3 sun) {
    builder_paint_patterned(b, "slate", vec3(0.1f, 0.1f, 0.105f), 0.85f, PATTERN_SPECKLE);
    builder_floor(b, FLOOR_REACH, 50);
    builder_finish(b, "floor");
    builder_sun(b, sun);
}

void sand_scene_open(Builder *b, const char *name, Material material) {
    lay_floor(b, vec3(-0.66f, -0.5f, 0.56f));
    builder_paint_new(b, name, material);
}

static Material wood(Builder *b, Vec3 colour, float roughness) {
    Material material = material_plain(colour, roughness);
    material.colour_map = pattern_texture(b->ctx, b->scene, PATTERN_GRAIN);
    return material;
}

bool heap_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    lay_floor(&b, vec3(-0.77f, 0.03f, 0.64f)); // from the side, which shows a cone best
    builder_viewpoint(&b, vec3(0.1f, -0.74f, 0.27f), vec3(0, 0, 0.04f), 21);
    return builder_close(&b);
}

// A hill with gullies, which sinks into the floor at its edge.
static Vec3 hill_point(const void *shape, float u, float v) {
    (void)shape;
    Vec2 p = vec2(1.1f * (u - 0.5f), 1.1f * (v - 0.5f));
    float out = length2(p), ridges = 0;
    for (int octave = 0; octave < 4; octave++) {
        float scale = (float)(1 << octave),
              value = noise3(40 + (uint64_t)octave, at_height(scale2(p, 5 * scale), 0.4f));
        ridges += (0.3f - sqrtf(square(value) + 0.004f)) / scale;
    }
    float hill = 0.2f * expf(-out / 0.22f) + 0.03f + 0.075f * ridges * smoothstep(0, 0.12f, out);
    return at_height(p, lerpf(-0.004f, maxf(hill, 0.004f), smoothstep(0.55f, 0.33f, out)));
}

bool terrain_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    Material rock = material_plain(vec3(0.15f, 0.115f, 0.1f), 0.9f);
    rock.colour_map = pattern_texture(ctx, scene, PATTERN_SPECKLE);
    sand_scene_open(&b, "rock", rock);
    builder_surface(&b, hill_point, NULL, 128, 128, 5);
    builder_finish(&b, "hill");
    builder_viewpoint(&b, vec3(0.2f, -1.05f, 0.68f), vec3(0, -0.03f, 0.07f), 26);
    return builder_close(&b);
}

bool bowl_generate(Context *ctx, Scene *scene) {
    static const Vec2 profile[] = {{0, 0.001f},      {0.07f, 0.001f}, {0.078f, 0.001f}, {0.076f, 0.014f},
                                   {0.13f, 0.03f},   {0.18f, 0.08f},  {0.2f, 0.124f},   {0.2f, 0.131f},
                                   {0.192f, 0.131f}, {0.19f, 0.122f}, {0.171f, 0.083f}, {0.124f, 0.038f},
                                   {0.06f, 0.018f},  {0, 0.018f}};
    Builder b = {ctx, scene};
    sand_scene_open(&b, "glazed_pottery", material_plain(vec3(0.03f, 0.13f, 0.2f), 0.22f));
    builder_turn(&b, ORIGIN, profile, COUNT_OF(profile), 72, 48);
    builder_finish(&b, "bowl");
    builder_viewpoint(&b, vec3(0.12f, -0.72f, 0.56f), vec3(0, 0, 0.075f), 24);
    return builder_close(&b);
}

// The upper bulb, from its neck; the lower one mirrors it.
static const Vec2 BULB[] = {{0.0155f, 0.006f}, {0.045f, 0.04f}, {0.075f, 0.085f}, {0.078f, 0.135f}, {0.055f, 0.17f}};
static const float NECK_HEIGHT = 0.19f;

bool hourglass_generate(Context *ctx, Scene *scene) {
    static const Vec2 plate[] = {{0, 0},          {0.115f, 0},     {0.125f, 0}, {0.127f, 0.01f},
                                 {0.125f, 0.02f}, {0.115f, 0.02f}, {0, 0.02f}};
    static const Vec2 post[] = {{0.009f, 0},     {0.011f, 0.02f}, {0.004f, 0.03f}, {0.008f, 0.1f},
                                {0.004f, 0.16f}, {0.011f, 0.17f}, {0.004f, 0.18f}, {0.008f, 0.24f},
                                {0.004f, 0.31f}, {0.011f, 0.32f}, {0.009f, 0.34f}};
    Vec2 profile[2 * COUNT_OF(BULB)];
    for (size_t k = 0; k < COUNT_OF(BULB); k++) {
        profile[COUNT_OF(BULB) + k] = BULB[k];
        profile[COUNT_OF(BULB) - 1 - k] = vec2(BULB[k].x, -BULB[k].y);
    }
    Material glass = material_plain(vec3(0.97f, 0.99f, 0.98f), 0.02f);
    glass.transmission = 1;
    glass.double_sided = true;
    Builder b = {ctx, scene};
    sand_scene_open(&b, "glass", glass);
    builder_turn(&b, raised(ORIGIN, NECK_HEIGHT), profile, COUNT_OF(profile), 56, 48);
    builder_finish(&b, "glass");
    builder_paint_new(&b, "wood", wood(&b, vec3(0.2f, 0.08f, 0.03f), 0.4f));
    builder_turn(&b, raised(ORIGIN, 2e-4f), plate, COUNT_OF(plate), 56, 15);
    builder_turn(&b, raised(ORIGIN, 2 * NECK_HEIGHT - 0.0202f), plate, COUNT_OF(plate), 56, 15);
    for (int k = 0; k < 4; k++) {
        float angle = 1.08f + PI_F / 2 * (float)k;
        builder_turn(&b, vec3(0.112f * cosf(angle), 0.112f * sinf(angle), 0.02f), post, COUNT_OF(post), 16, 45);
    }
    builder_finish(&b, "frame");
    builder_viewpoint(&b, vec3(0.3f, -1.0f, 0.5f), vec3(0, 0, 0.187f), 24);
    return builder_close(&b);
}

// A little narrower than the glass.
bool hourglass_fill_generate(Context *ctx, Scene *scene) {
    static const Vec2 profile[] = {{0, 0.012f},      {0.015f, 0.012f}, {0.017f, 0.013f}, {0.043f, 0.04f},
                                   {0.073f, 0.085f}, {0.074f, 0.112f}, {0.073f, 0.115f}, {0, 0.115f}};
    Builder b = {ctx, scene};
    builder_paint_new(&b, "fill", material_plain(vec3(0.56f, 0.41f, 0.24f), 1));
    builder_turn(&b, raised(ORIGIN, NECK_HEIGHT), profile, COUNT_OF(profile), 48, 24);
    builder_finish(&b, "fill");
    return builder_close(&b);
}

static const float BOX_HALF = 0.15f, BOX_DEPTH = 0.08f, BOARD = 0.018f;

bool sandbox_generate(Context *ctx, Scene *scene) {
    const float height = BOX_DEPTH + 0.025f, middle = BOX_HALF + BOARD / 2, radius = 0.032f;
    Builder b = {ctx, scene};
    lay_floor(&b, vec3(-0.88f, -0.25f, 0.4f)); // low, to show the crater
    builder_paint_new(&b, "wood", wood(&b, vec3(0.27f, 0.14f, 0.06f), 0.7f));
    for (int k = 0; k < 4; k++) {
        Vec3 out = vec3((float)(k == 0) - (float)(k == 2), (float)(k == 1) - (float)(k == 3), 0),
             along = vec3(-out.y, out.x, 0);
        builder_paint(&b, b.material, 0.2f);
        builder_box(&b, raised(along3(scale3(out, middle), along, BOARD / 2), height / 2),
                    (Extent){scale3(along, middle), scale3(out, BOARD / 2), {0, 0, height / 2}});
    }
    builder_finish(&b, "box");
    builder_paint_new(&b, "steel", material_plain(vec3(0.45f, 0.025f, 0.02f), 0.3f));
    builder_ellipsoid(&b, vec3(0, 0, 0.6f), (Extent){{radius, 0, 0}, {0, radius, 0}, {0, 0, radius}}, 40);
    builder_finish(&b, "ball");
    builder_viewpoint(&b, vec3(0.26f, -0.64f, 0.6f), vec3(0, -0.01f, 0.05f), 26);
    return builder_close(&b);
}

bool sandbox_fill_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    builder_paint_new(&b, "fill", material_plain(vec3(0.56f, 0.41f, 0.24f), 1));
    builder_block(&b, vec3(-BOX_HALF, -BOX_HALF, 0), vec3(BOX_HALF, BOX_HALF, BOX_DEPTH));
    builder_finish(&b, "fill");
    return builder_close(&b);
}
