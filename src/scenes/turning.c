// Normals come from differences, so that a shape need only give its points.
#include "scenes/turning.h"

#include "compute/parallel.h"

static const float PINHOLE = 2e-5f; // m: the radius at a pole, so that no triangle is without area

void builder_surface(Builder *b, SurfaceFunction *function, const void *shape, uint32_t columns, uint32_t rows,
                     float repeats) {
    float du = 0.5f / (float)columns, dv = 0.5f / (float)rows;
    size_t first = b->parts[b->material].vertices.count, count = (size_t)(columns + 1) * (rows + 1);
    if (!ARRAY_RESERVE(b->ctx, &b->parts[b->material].vertices, first + count))
        return;
    b->parts[b->material].vertices.count += count;
    PARALLEL_FOR_MANY(b->ctx, 16, count)
    for (size_t k = 0; k < count; k++) {
        size_t column = k % (columns + 1), row = k / (columns + 1);
        float u = (float)column / (float)columns, v = (float)row / (float)rows, inner = clampf(v, dv, 1 - dv);
        Vec3 along = sub3(function(shape, u + du, inner), function(shape, u - du, inner));
        Vec3 across = sub3(function(shape, u, inner + dv), function(shape, u, inner - dv));
        b->parts[b->material].vertices.items[first + k] = (BuiltVertex){
            function(shape, u, v), unit3(cross3(unit3(along), unit3(across))), scale2(vec2(u, v), repeats), b->tint};
    }
    builder_grid(b, columns + 1, rows + 1);
}

typedef struct Turned {
    Vec3 foot;
    const Vec2 *profile;
    size_t count;
} Turned;

// A quadratic B-spline, which reaches its two ends.
static Vec2 profile_at(const Turned *turned, float v) {
    const Vec2 *p = turned->profile;
    size_t spans = turned->count - 2, k = (size_t)clampf(v * (float)spans, 0, (float)spans - 1);
    float t = v * (float)spans - (float)k;
    Vec2 from = k == 0 ? p[0] : lerp2(p[k], p[k + 1], 0.5f),
         to = k + 1 == spans ? p[k + 2] : lerp2(p[k + 1], p[k + 2], 0.5f);
    return lerp2(lerp2(from, p[k + 1], t), lerp2(p[k + 1], to, t), t);
}

static Vec2 round_way(float u) {
    float angle = 2 * PI_F * (u - floorf(u));
    return vec2(cosf(angle), sinf(angle));
}

static Vec3 turned_point(const void *shape, float u, float v) {
    const Turned *turned = shape;
    Vec2 p = profile_at(turned, v);
    return add3(turned->foot, at_height(scale2(round_way(u), maxf(p.x, PINHOLE)), p.y));
}

void builder_turn(Builder *b, Vec3 foot, const Vec2 *profile, size_t count, uint32_t sides, uint32_t rows) {
    builder_surface(b, turned_point, &(Turned){foot, profile, count}, sides, rows, 1);
}

typedef struct Ellipsoid {
    Vec3 centre;
    Extent half;
} Ellipsoid;

static Vec3 ellipsoid_point(const void *shape, float u, float v) {
    const Ellipsoid *e = shape;
    Vec2 out = scale2(round_way(u), maxf(sinf(PI_F * v), PINHOLE / length3(e->half.along)));
    return along3(along3(along3(e->centre, e->half.along, out.x), e->half.across, out.y), e->half.up, -cosf(PI_F * v));
}

void builder_ellipsoid(Builder *b, Vec3 centre, Extent half, uint32_t sides) {
    builder_surface(b, ellipsoid_point, &(Ellipsoid){centre, half}, sides, sides / 2, 1);
}

static Vec3 floor_point(const void *half_side, float u, float v) {
    return scale3(vec3(2 * u - 1, 2 * v - 1, 0), *(const float *)half_side);
}

void builder_floor(Builder *b, float half_side, float repeats) {
    builder_surface(b, floor_point, &half_side, 1, 1, repeats);
}
