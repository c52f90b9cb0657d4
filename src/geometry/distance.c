// Exact distances near triangles, and their sign from a flood that rays hold back.
#include "geometry/distance.h"

#include "compute/parallel.h"
#include "geometry/outside.h"

enum { MARGIN = DISTANCE_BAND + 1, LONGEST_SIDE = 8 }; // voxels; longer triangles are split, to keep their boxes tight
static const float SHEET_RADIUS = 0.6f;                // voxels

static double count_along(float length, double spacing) {
    return ceil(length / spacing) + 2 * MARGIN + 1;
}

double distance_voxel_count(Box bounds, double spacing) {
    Vec3 size = box_size(bounds);
    return count_along(size.x, spacing) * count_along(size.y, spacing) * count_along(size.z, spacing);
}

static size_t index_of(const DistanceField *field, int x, int y, int z) {
    return ((size_t)z * (size_t)field->size[1] + (size_t)y) * (size_t)field->size[0] + (size_t)x;
}

static float distance_to_triangle(Vec3 point, const Vec3 c[3]) {
    Vec3 normal = cross3(sub3(c[1], c[0]), sub3(c[2], c[0]));
    float area = length3(normal), nearest = INFINITY;
    bool over = area > 0;
    for (int k = 0; k < 3; k++) {
        Vec3 side = sub3(c[(k + 1) % 3], c[k]), offset = sub3(point, c[k]);
        Vec3 away = along3(offset, side, -saturate(dot3(offset, side) / maxf(dot3(side, side), 1e-30f)));
        nearest = minf(nearest, dot3(away, away));
        over = over && dot3(cross3(side, offset), normal) >= 0;
    }
    return over ? fabsf(dot3(sub3(point, c[0]), normal)) / area : sqrtf(nearest);
}

// The layers that one thread fills.
typedef struct Slab {
    int low, high;
} Slab;

// The corners and the distances are in voxels.
static void stamp(DistanceField *field, Slab slab, const Vec3 c[3]) {
    Box box = box_with(box_with((Box){c[0], c[0]}, c[1]), c[2]);
    const float low[3] = {box.low.x, box.low.y, box.low.z}, high[3] = {box.high.x, box.high.y, box.high.z};
    int first[3], last[3];
    for (int k = 0; k < 3; k++) {
        first[k] = (int)maxf(ceilf(low[k] - DISTANCE_BAND), 0);
        last[k] = (int)minf(high[k] + DISTANCE_BAND, (float)field->size[k] - 1);
    }
    for (int z = first[2] > slab.low ? first[2] : slab.low; z <= last[2] && z < slab.high; z++)
        for (int y = first[1]; y <= last[1]; y++)
            for (int x = first[0]; x <= last[0]; x++) {
                Vec3 point = vec3((float)x, (float)y, (float)z);
                Vec3 gap = sub3(min3(max3(point, box.low), box.high), point);
                float *value = &field->values[index_of(field, x, y, z)];
                if (dot3(gap, gap) < square(*value))
                    *value = minf(*value, distance_to_triangle(point, c));
            }
}

static void stamp_pieces(DistanceField *field, Slab slab, const Vec3 c[3]) {
    Box grid = {{0, 0, (float)slab.low}, {(float)field->size[0], (float)field->size[1], (float)slab.high}};
    if (!boxes_meet(box_padded(grid, DISTANCE_BAND), box_with(box_with((Box){c[0], c[0]}, c[1]), c[2])))
        return;
    int longest = 0;
    float sides[3];
    for (int k = 0; k < 3; k++) {
        sides[k] = length3(sub3(c[(k + 1) % 3], c[k]));
        longest = sides[k] > sides[longest] ? k : longest;
    }
    if (!(sides[longest] > LONGEST_SIDE)) {
        stamp(field, slab, c);
        return;
    }
    Vec3 a = c[longest], b = c[(longest + 1) % 3], apex = c[(longest + 2) % 3], middle = lerp3(a, b, 0.5f);
    stamp_pieces(field, slab, (Vec3[]){a, middle, apex});
    stamp_pieces(field, slab, (Vec3[]){middle, b, apex});
}

static bool give_signs(Context *ctx, const Scene *scene, DistanceField *field, size_t count) {
    bool *outside = NEW(ctx, bool, count);
    Rays *rays = outside ? rays_build(ctx, scene) : NULL;
    Voxels grid = {field->origin, field->spacing, {field->size[0], field->size[1], field->size[2]}};
    bool ok = rays && outside_flood(ctx, &grid, field->values, rays, 0, 0, outside);
    for (size_t i = 0; i < count && ok; i++) {
        float distance = field->values[i];
        if (outside[i] && distance < 1 && !outside_borders(&grid, outside, i, false))
            distance -= SHEET_RADIUS;
        field->values[i] = (outside[i] ? distance : -distance) * field->spacing;
    }
    rays_free(rays);
    free(outside);
    return ok;
}

// `first` is the origin in voxels.
static void measure_slab(Context *ctx, const Scene *scene, Vec3 first, Slab slab, DistanceField *field) {
    for (size_t i = index_of(field, 0, 0, slab.low), end = index_of(field, 0, 0, slab.high); i < end; i++)
        field->values[i] = DISTANCE_BAND;
    for (size_t i = 0; i < scene->instances.count; i++)
        for (size_t t = 0; t < scene_mesh_of(scene, i)->triangle_count && context_running(ctx); t++) {
            Vec3 corners[3];
            scene_triangle(scene, i, t, corners);
            for (int k = 0; k < 3; k++)
                corners[k] = sub3(scale3(corners[k], 1 / field->spacing), first);
            stamp_pieces(field, slab, corners);
        }
}

static bool measure(Context *ctx, const Scene *scene, Vec3 first, DistanceField *field) {
    if (!(field->values = NEW(ctx, float, index_of(field, 0, 0, field->size[2]))))
        return false;
    int slabs = ctx->threads > 1 ? 3 * ctx->threads : 1;
    PARALLEL_FOR(ctx, 1)
    for (int k = 0; k < slabs; k++)
        measure_slab(ctx, scene, first, (Slab){field->size[2] * k / slabs, field->size[2] * (k + 1) / slabs}, field);
    return context_running(ctx);
}

bool distance_field_measure(Context *ctx, const Scene *scene, DistanceField *field) {
    return measure(ctx, scene, scale3(field->origin, 1 / field->spacing), field);
}

bool distance_field_build(Context *ctx, const Scene *scene, Box bounds, float spacing, DistanceField *field) {
    // Voxels lie on a lattice that is fixed in the world, between the round numbers where faces tend to be.
    Vec3 low = scale3(bounds.low, 1 / spacing), size = box_size(bounds);
    Vec3 first = vec3(floorf(low.x) + 0.5f - MARGIN, floorf(low.y) + 0.5f - MARGIN, floorf(low.z) + 0.5f - MARGIN);
    *field = (DistanceField){
        scale3(first, spacing),
        spacing,
        {(int)count_along(size.x, spacing), (int)count_along(size.y, spacing), (int)count_along(size.z, spacing)}};
    return measure(ctx, scene, first, field) && give_signs(ctx, scene, field, index_of(field, 0, 0, field->size[2]));
}
