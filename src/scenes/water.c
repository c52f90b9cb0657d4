// A stony creek, a beach with rocks, and a cliff over a pool.
#include "scenes/water.h"

#include "scenes/textures.h"
#include "scenes/turning.h"

static uint32_t add_speckled(Builder *b, const char *name, Vec3 colour) {
    Material material = material_plain(colour, 0.9f);
    material.colour_map = pattern_texture(b->ctx, b->scene, PATTERN_SPECKLE);
    uint32_t index = scene_add_material(b->ctx, b->scene, name, material);
    builder_paint(b, index == NO_INDEX ? 0 : index, 0);
    return b->material;
}

static float fractal(uint64_t key, Vec3 point, int octaves) {
    float sum = 0;
    for (int octave = 0; octave < octaves; octave++)
        sum += noise3(key + (uint64_t)octave, scale3(point, (float)(1 << octave))) / (float)(1 << octave);
    return sum;
}

enum { FACES = 12 };
typedef struct Boulder {
    Vec3 centre, half;
    uint64_t key;
    Vec3 faces[FACES]; // the normals of planes that cut it, over their distances
} Boulder;

// A ball with a few flat faces knocked off it.
static Vec3 boulder_point(const void *shape, float u, float v) {
    const Boulder *boulder = shape;
    v = clampf(v, 2e-3f, 1 - 2e-3f); // or the triangles at its poles would have no area
    Vec3 way = vec3(cosf(2 * PI_F * u) * sinf(PI_F * v), sinf(2 * PI_F * u) * sinf(PI_F * v), -cosf(PI_F * v));
    float sum = 1;
    for (int k = 0; k < FACES; k++) {
        float reach = maxf(dot3(way, boulder->faces[k]), 0), squared = square(reach), eighth = square(square(squared));
        sum += eighth * square(squared) * squared;
    }
    float radius = powf(sum, -1.0f / 14) * (1 + 0.07f * fractal(boulder->key, scale3(way, 2), 3));
    return add3(boulder->centre, mul3(scale3(way, radius), boulder->half));
}

static void add_boulder(Builder *b, uint32_t material, Vec3 centre, float radius, uint32_t sides) {
    Vec3 half = add3(vec3(1.1f, 1.1f, 0.8f), builder_jitter(b, 0.25f));
    builder_paint(b, material, 0.5f);
    Boulder boulder = {centre, scale3(half, radius), b->draws};
    for (uint64_t k = 0; k < FACES; k++) {
        Vec3 face = direction_about(vec3(0, 0, k % 3 ? 1 : -1), random_unit(boulder.key, 2 * k),
                                    random_unit(boulder.key, 2 * k + 1));
        boulder.faces[k] = scale3(face, 1 / (0.6f + 0.3f * random_unit(boulder.key, 50 + k)));
    }
    builder_surface(b, boulder_point, &boulder, sides, sides / 2, maxf(4 * radius, 1));
}

// The ground at the middle is finely cut, and its rim lies `reach` times as far away.
static float widening(float share, float reach) {
    float s = 2 * share - 1;
    return s + (reach - 1) * powf(s, 9);
}

static float creek_line(float x) {
    return 0.45f * sinf(0.9f * x + 0.3f) * expf(-x * x / 60);
}

// It falls eastward by two ledges.
static float creek_height(Vec2 p) {
    float aside = fabsf(p.y - creek_line(p.x)), wander = 0.5f * noise3(3, vec3(0.9f * p.y, 0.2f * p.x, 0));
    float fall =
        0.025f * p.x + 0.2f * smoothstep(-1.1f, -0.6f, p.x + wander) + 0.16f * smoothstep(1, 1.6f, p.x - wander);
    return 0.45f * smoothstep(0.45f, 1.7f, aside) - fall + 0.5f * smoothstep(-3.7f, -4.5f, p.x) +
           0.05f * fractal(7, at_height(scale2(p, 1.6f), 0), 4);
}

static Vec3 creek_point(const void *shape, float u, float v) {
    (void)shape;
    Vec2 p = vec2(9 * u - 4.5f, 5.4f * v - 2.7f);
    return at_height(p, creek_height(p));
}

bool creek_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    add_speckled(&b, "gravel", vec3(0.23f, 0.175f, 0.115f));
    builder_surface(&b, creek_point, NULL, 240, 144, 14);
    builder_finish(&b, "bed");
    uint32_t stone = add_speckled(&b, "stone", vec3(0.36f, 0.33f, 0.29f));
    for (int k = 0; k < 1500; k++) {
        float x = builder_random(&b, -4.2f, 4.2f), aside = builder_random(&b, -1.9f, 1.9f),
              luck = builder_random(&b, 0, 1);
        float radius =
            k < 90 ? 0.12f + 0.26f * luck * luck * smoothstep(0, 1, fabsf(aside) + 0.3f) : 0.025f + 0.07f * luck * luck;
        Vec2 p = vec2(x, creek_line(x) + aside);
        add_boulder(&b, stone, at_height(p, creek_height(p) + 0.15f * radius), radius, k < 90 ? 40 : 12);
    }
    builder_finish(&b, "stones");
    builder_sun(&b, vec3(0.1f, -0.62f, 0.78f));
    builder_viewpoint(&b, vec3(3.3f, -0.9f, 1.75f), vec3(0.1f, 0.05f, -0.25f), 32);
    return builder_close(&b);
}

// The sea lies to the north, with its level at 0.
static float beach_height(Vec2 p) {
    float out = p.y + 28 + 2.5f * sinf(0.07f * p.x) * expf(-p.x * p.x / 4000);
    float bar = 0.5f * expf(-square((out - 30 - 5 * sinf(0.09f * p.x)) / 7));
    float land =
        2 * tanhf(-0.04f * out) + 0.6f * smoothstep(-14, -30, out) * fractal(5, at_height(scale2(p, 0.1f), 0), 2);
    return out < 0 ? land : -5.5f * tanhf(out * (0.009f + 0.0002f * minf(out, 200))) + bar * smoothstep(0, 9, out);
}

static Vec3 beach_point(const void *shape, float u, float v) {
    (void)shape;
    Vec2 p = vec2(75 * widening(u, 30), 75 * widening(v, 30));
    return at_height(p, beach_height(p));
}

bool beach_generate(Context *ctx, Scene *scene) {
    static const Vec3 rocks[] = {{9, -17, 2.6f},  {12.5f, -14, 1.7f}, {6.5f, -20.5f, 1},
                                 {13, -20, 1.3f}, {18, -6, 2.4f},     {3, -27, 0.5f}};
    Builder b = {ctx, scene};
    Material sand = material_plain(vec3(0.52f, 0.41f, 0.26f), 0.9f);
    sand.substance = SUBSTANCE_SAND;
    scene_add_material(ctx, scene, "sand", sand);
    builder_paint(&b, 0, 0);
    builder_surface(&b, beach_point, NULL, 200, 200, 1);
    builder_finish(&b, "beach");
    uint32_t stone = add_speckled(&b, "stone", vec3(0.15f, 0.125f, 0.105f));
    for (size_t k = 0; k < COUNT_OF(rocks); k++)
        add_boulder(&b, stone, at_height(plan(rocks[k]), beach_height(plan(rocks[k])) + 0.4f * rocks[k].z), rocks[k].z,
                    64);
    builder_finish(&b, "rocks");
    builder_sun(&b, vec3(-0.6f, -0.35f, 0.72f));
    builder_viewpoint(&b, vec3(-12, -43, 9), vec3(2, -8, 0), 34);
    return builder_close(&b);
}

// A profile from the pool's near shore, up the face and back over the top, with a notch in the middle.
static Vec3 cliff_point(const void *shape, float u, float v) {
    static const Vec2 profile[] = {{-16, 0.4f},   {-9, 0.3f},    {-6.5f, -0.7f}, {-3.5f, -1.1f}, {-2, -0.3f},
                                   {-1.5f, 1.6f}, {-1.3f, 3.2f}, {-0.1f, 3.9f},  {0.6f, 5.5f},   {0.4f, 7.3f},
                                   {0.3f, 8.4f},  {1.6f, 8.7f},  {9, 9.2f}};
    (void)shape;
    size_t last = COUNT_OF(profile) - 1;
    float place = minf(v * (float)last, (float)last - 0.001f), x = 11 * widening(u, 1.6f);
    Vec2 p = lerp2(profile[(int)place], profile[(int)place + 1], place - floorf(place));
    float side = smoothstep(1, 3.2f, fabsf(x)), face = smoothstep(-0.5f, 1.5f, p.y);
    Vec3 point = vec3(x, p.x - 0.045f * minf(x * x, 90) * face,
                      p.y + side * smoothstep(6, 8.5f, p.y) + smoothstep(4, 8, fabsf(x)) * maxf(0.4f - p.y, 0));
    Vec3 strata = vec3(0.3f * point.x, 0.3f * point.y, 0.9f * point.z);
    float rough = 0.55f * fractal(21, strata, 2) + 0.35f * (0.3f - fabsf(fractal(25, scale3(point, 0.8f), 4)));
    return along3(point, vec3(0, -face, 0.25f), rough * (0.6f + 0.8f * side));
}

bool cliff_generate(Context *ctx, Scene *scene) {
    Builder b = {ctx, scene};
    uint32_t stone = add_speckled(&b, "rock", vec3(0.19f, 0.16f, 0.125f));
    builder_surface(&b, cliff_point, NULL, 300, 300, 16);
    for (int k = 0; k < 260; k++) {
        float u = builder_random(&b, 0.08f, 0.92f), v = builder_random(&b, 0.03f, 0.42f),
              luck = builder_random(&b, 0, 1);
        add_boulder(&b, stone, cliff_point(NULL, u, v), 0.18f + 0.75f * luck * luck * luck, 24);
    }
    builder_finish(&b, "cliff");
    builder_sun(&b, vec3(-0.35f, -0.62f, 0.7f));
    builder_viewpoint(&b, vec3(5, -20, 5.5f), vec3(0, -2, 3.7f), 36);
    return builder_close(&b);
}
