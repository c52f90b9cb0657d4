// Boxes, stones and logs.
#include "scenes/builder.h"

static const float GRAIN_LENGTH = 2.2f, GRAIN_WIDTH = 0.6f; // metres that a picture covers

float builder_random(Builder *b, float low, float high) {
    return lerpf(low, high, random_unit(0x5a57, b->draws++));
}

Vec3 builder_jitter(Builder *b, float reach) {
    float x = builder_random(b, -reach, reach), y = builder_random(b, -reach, reach);
    return vec3(x, y, builder_random(b, -reach, reach));
}

void builder_paint(Builder *b, uint32_t material, float variation) {
    float shade = builder_random(b, 1 - variation, 1), warmth = builder_random(b, -0.3f, 0.3f) * variation;
    b->material = material;
    b->tint = vec3(shade * minf(1, 1 + warmth), shade * (1 - fabsf(warmth) / 2), shade * minf(1, 1 - warmth));
}

uint32_t builder_vertex(Builder *b, Vec3 position, Vec3 normal, Vec2 uv) {
    uint32_t index = (uint32_t)b->parts[b->material].vertices.count;
    (void)ARRAY_PUSH(b->ctx, &b->parts[b->material].vertices, (BuiltVertex){position, unit3(normal), uv, b->tint});
    return index;
}

void builder_triangle(Builder *b, uint32_t first, uint32_t second, uint32_t third) {
    Indices *corners = &b->parts[b->material].corners;
    (void)(ARRAY_PUSH(b->ctx, corners, first) && ARRAY_PUSH(b->ctx, corners, second) &&
           ARRAY_PUSH(b->ctx, corners, third));
}

void builder_grid(Builder *b, uint32_t columns, uint32_t rows) {
    uint32_t first = (uint32_t)b->parts[b->material].vertices.count - columns * rows;
    for (uint32_t row = 0; row + 1 < rows; row++)
        for (uint32_t column = 0; column + 1 < columns; column++) {
            uint32_t corner = first + row * columns + column;
            builder_triangle(b, corner, corner + 1, corner + columns + 1);
            builder_triangle(b, corner, corner + columns + 1, corner + columns);
        }
}

static void rectangle(Builder *b, Vec3 centre, Vec3 right, Vec3 up, Vec2 uv_centre, Vec2 uv_right, Vec2 uv_up) {
    for (int k = 0; k < 4; k++) {
        float x = k & 1 ? 1 : -1, y = k & 2 ? 1 : -1;
        builder_vertex(b, along3(along3(centre, right, x), up, y), cross3(right, up),
                       add2(uv_centre, add2(scale2(uv_right, x), scale2(uv_up, y))));
    }
    builder_grid(b, 2, 2);
}

void builder_panel(Builder *b, Vec3 centre, Vec3 right, Vec3 up) {
    rectangle(b, centre, right, up, vec2(0.5f, 0.5f), vec2(0.5f, 0), vec2(0, -0.5f));
}

static void right_handed_axes(Extent half, Vec3 axes[3]) {
    axes[0] = half.along;
    axes[1] = half.across;
    axes[2] = scale3(half.up, dot3(cross3(half.along, half.across), half.up) < 0 ? -1 : 1);
}

void builder_tiles(Builder *b, Vec3 centre, Vec3 right, Vec3 up, float side, Vec3 tint) {
    int columns = (int)lrintf(2 * length3(right) / side), rows = (int)lrintf(2 * length3(up) / side);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            Vec3 at = along3(along3(centre, right, (float)(2 * column + 1) / (float)columns - 1), up,
                             (float)(2 * row + 1) / (float)rows - 1);
            builder_paint(b, b->material, 0.1f);
            b->tint = mul3(b->tint, tint);
            builder_panel(b, along3(at, unit3(cross3(right, up)), 0.005f * side), scale3(right, 0.96f / (float)columns),
                          scale3(up, 0.96f / (float)rows));
        }
}

void builder_box(Builder *b, Vec3 centre, Extent half) {
    Vec3 axes[3];
    right_handed_axes(half, axes);
    Vec2 shift = plan(builder_jitter(b, 1));
    for (int face = 0; face < 6; face++) {
        int out = face / 2, first = (out + 1 + face % 2) % 3, second = (out + 2 - face % 2) % 3;
        float a = length3(axes[first]), c = length3(axes[second]);
        rectangle(b, along3(centre, axes[out], face % 2 ? -1 : 1), axes[first], axes[second], shift,
                  second == 0 ? vec2(0, a / GRAIN_WIDTH) : vec2(a / GRAIN_LENGTH, 0),
                  second == 0 ? vec2(c / GRAIN_LENGTH, 0) : vec2(0, c / GRAIN_WIDTH));
    }
}

void builder_block(Builder *b, Vec3 low, Vec3 high) {
    Vec3 half = scale3(sub3(high, low), 0.5f);
    builder_box(b, add3(low, half), (Extent){{half.x, 0, 0}, {0, half.y, 0}, {0, 0, half.z}});
}

void builder_beam(Builder *b, Vec3 from, Vec3 to, float width, float thickness, Vec3 facing) {
    Vec3 along = scale3(sub3(to, from), 0.5f), across = unit3(cross3(facing, along));
    builder_box(b, add3(from, along),
                (Extent){along, scale3(across, width / 2), scale3(unit3(cross3(along, across)), thickness / 2)});
}

// Each corner of the box becomes three vertices, one on each face that meets there.
void builder_stone(Builder *b, Vec3 centre, Extent half, float wear) {
    Vec3 axes[3];
    right_handed_axes(half, axes);
    float bevel = wear * minf(length3(axes[0]), minf(length3(axes[1]), length3(axes[2])));
    Vec2 shift = plan(builder_jitter(b, 1));
    uint32_t at[8][3];
    for (int corner = 0; corner < 8; corner++) {
        Vec3 outward[3], point = builder_jitter(b, 0.45f * bevel), diagonal = {0};
        for (int k = 0; k < 3; k++) {
            point = along3(point, axes[k], corner >> k & 1 ? 1 : -1);
            outward[k] = scale3(unit3(axes[k]), corner >> k & 1 ? 1 : -1);
            diagonal = add3(diagonal, outward[k]);
        }
        for (int k = 0; k < 3; k++) {
            Vec3 p = along3(point, sub3(outward[k], diagonal), bevel);
            at[corner][k] = builder_vertex(b, add3(centre, p), along3(outward[k], diagonal, 0.2f),
                                           add2(shift, vec2(1.3f * (p.x + p.y), 1.3f * p.z + 0.7f * (p.x - p.y))));
        }
    }
    for (int corner = 0; corner < 8; corner++) {
        bool odd = (corner ^ corner >> 1 ^ corner >> 2) & 1;
        builder_triangle(b, at[corner][0], at[corner][odd ? 1 : 2], at[corner][odd ? 2 : 1]);
        for (int k = 0; k < 3; k++) {
            int u = (k + 1) % 3, v = (k + 2) % 3, other = corner ^ 1 << k;
            if (odd) { // an odd corner owns its three edges, and half of each of its faces
                builder_triangle(b, at[corner][v], at[corner][u], at[other][u]);
                builder_triangle(b, at[corner][v], at[other][u], at[other][v]);
                builder_triangle(b, at[corner][k], at[corner ^ 1 << u][k], at[corner ^ 1 << v][k]);
            }
        }
    }
}

static void log_end(Builder *b, Vec3 centre, Vec3 x, Vec3 y, int sides, bool far) {
    Vec3 normal = scale3(cross3(x, y), far ? 1 : -1);
    uint32_t hub = builder_vertex(b, centre, normal, vec2(0.5f, 0.5f));
    for (int k = 0; k < sides; k++) {
        float angle = (far ? 2 : -2) * PI_F * (float)k / (float)sides, c = cosf(angle), s = sinf(angle);
        builder_vertex(b, along3(along3(centre, x, c), y, s), normal, vec2(0.5f + 0.49f * c, 0.5f + 0.49f * s));
        builder_triangle(b, hub, hub + 1 + (uint32_t)k, hub + 1 + (uint32_t)((k + 1) % sides));
    }
}

void builder_log(Builder *b, Log log) {
    float length = length3(sub3(log.to, log.from));
    Vec3 axis = unit3(sub3(log.to, log.from)), tint = b->tint;
    Vec3 x = unit3(cross3(axis, fabsf(axis.z) < 0.9f ? vec3(0, 0, 1) : vec3(1, 0, 0))), y = cross3(axis, x);
    Vec2 shift = plan(builder_jitter(b, 1));
    int rings = 2 + (int)(length / 0.8f);
    for (int ring = 0; ring < rings; ring++) {
        float t = (float)ring / (float)(rings - 1), radius = lerpf(log.radius, log.end_radius, t);
        float unevenness = ring > 0 && ring < rings - 1 ? 0.05f : 0;
        Vec3 centre = add3(lerp3(log.from, log.to, t), builder_jitter(b, unevenness * radius));
        radius *= 1 + builder_random(b, -unevenness, unevenness);
        b->tint = scale3(tint, builder_random(b, 0.8f, 1));
        for (int k = 0; k <= log.sides; k++) {
            float turn = (float)k / (float)log.sides, angle = 2 * PI_F * (k < log.sides ? turn : 0);
            Vec3 out = along3(scale3(x, cosf(angle)), y, sinf(angle));
            builder_vertex(b, along3(centre, out, radius), out, add2(shift, vec2(t * length / GRAIN_LENGTH, turn)));
        }
    }
    builder_grid(b, (uint32_t)log.sides + 1, (uint32_t)rings);
    uint32_t material = b->material;
    b->material = log.end_material;
    b->tint = tint;
    log_end(b, log.from, scale3(x, log.radius), scale3(y, log.radius), log.sides, false);
    log_end(b, log.to, scale3(x, log.end_radius), scale3(y, log.end_radius), log.sides, true);
    b->material = material;
}

void builder_viewpoint(Builder *b, Vec3 eye, Vec3 target, float fov) {
    Vec3 forward = unit3(sub3(target, eye)), up = unit3(cross3(cross3(forward, vec3(0, 0, 1)), forward));
    (void)ARRAY_PUSH(b->ctx, &b->scene->viewpoints, (Viewpoint){eye, forward, up, fov * (float)DEGREE});
}

void builder_sun(Builder *b, Vec3 toward) {
    Light sun = {LIGHT_DISTANT, .direction = unit3(scale3(toward, -1)), .intensity = {2700, 2700, 2700}};
    (void)ARRAY_PUSH(b->ctx, &b->scene->lights, sun);
}

static void finish_part(Builder *b, const char *name, uint32_t material) {
    const BuiltVertex *vertices = b->parts[material].vertices.items;
    const Indices *corners = &b->parts[material].corners;
    Mesh mesh;
    if (!mesh_create(b->ctx, &mesh, name, b->parts[material].vertices.count, corners->count / 3,
                     MESH_NORMALS | MESH_UVS | MESH_COLOURS))
        return;
    mesh.material = material;
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        mesh.positions[v] = vertices[v].position;
        mesh.normals[v] = vertices[v].normal;
        mesh.uvs[0][v] = vertices[v].uv;
        mesh.colours[v] =
            (Vec4){saturate(vertices[v].tint.x), saturate(vertices[v].tint.y), saturate(vertices[v].tint.z), 1};
    }
    for (size_t k = 0; k < corners->count; k++)
        mesh.triangles[k / 3][k % 3] = corners->items[k];
    scene_add_object(b->ctx, b->scene, &mesh);
}

void builder_finish(Builder *b, const char *name) {
    for (uint32_t material = 0; material < MOST_BUILT_MATERIALS; material++) {
        if (b->parts[material].corners.count && context_running(b->ctx))
            finish_part(b, name, material);
        b->parts[material].corners.count = b->parts[material].vertices.count = 0;
    }
}

bool builder_close(Builder *b) {
    for (int material = 0; material < MOST_BUILT_MATERIALS; material++) {
        ARRAY_FREE(&b->parts[material].vertices);
        ARRAY_FREE(&b->parts[material].corners);
    }
    return context_running(b->ctx);
}

void builder_paint_new(Builder *b, const char *name, Material material) {
    uint32_t index = scene_add_material(b->ctx, b->scene, name, material);
    builder_paint(b, index == NO_INDEX ? 0 : index, 0);
}

void builder_paint_patterned(Builder *b, const char *name, Vec3 colour, float roughness, Pattern pattern) {
    Material material = material_plain(colour, roughness);
    material.colour_map = pattern_texture(b->ctx, b->scene, pattern);
    builder_paint_new(b, name, material);
}
