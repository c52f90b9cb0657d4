// Maps of drops for games. Each texel looks up from its surface at the drops' own meshes, so seams do not cut them.
#include "compute/parallel.h"
#include "export/droplets/parts.h"
#include "formats/picture.h"
#include "meshing/texels.h"

typedef struct Baker {
    const Mesh *layout, *water;
    const Rays *rays; // of the water alone
    Footprint *prints;
    float tallest; // that a drop can be
} Baker;

// The water's normal over a point, if the point is in a drop. A ray that starts in one leaves by its top.
static bool look_up(const Baker *b, Vec3 point, Vec3 up, Vec3 *normal) {
    Hit hit;
    if (!rays_hit(b->rays, point, up, b->tallest, &hit) || dot3(hit.normal, up) <= 0)
        return false;
    const uint32_t *v = b->water->triangles[hit.at.triangle];
    const Vec3 *normals = b->water->normals;
    *normal = unit3(triangle_point((Vec3[]){normals[v[0]], normals[v[1]], normals[v[2]]}, vec2(hit.at.u, hit.at.v)));
    return dot3(*normal, up) > -0.9f; // else it is the base of a drop on the other side
}

// The mean normal in tangent space, and the share that is wet. A sheet shows the drops of both its sides.
static Vec4 bake_texel(const Baker *b, size_t triangle, Vec2 corner) {
    static const Vec2 samples[] = {{0.375f, 0.125f}, {0.875f, 0.375f}, {0.625f, 0.875f}, {0.125f, 0.625f}};
    Vec4 tangent = b->layout->tangents[3 * triangle];
    Vec3 up = b->layout->normals[3 * triangle], across = vec3(tangent.x, tangent.y, tangent.z), sum = {0};
    Vec3 along = scale3(cross3(up, across), tangent.w);
    float wet = 0;
    for (size_t k = 0; k < COUNT_OF(samples); k++) {
        Vec2 at;
        texels_nearest(b->prints[triangle].corners, add2(corner, samples[k]), &at);
        Vec3 point = triangle_point(&b->layout->positions[3 * triangle], at), normal;
        if (look_up(b, point, up, &normal) || look_up(b, point, scale3(up, -1), &normal))
            wet++, sum = add3(sum, vec3(dot3(normal, across), dot3(normal, along), fabsf(dot3(normal, up))));
        else
            sum.z++;
    }
    sum = unit3(sum);
    size_t count = COUNT_OF(samples);
    return (Vec4){sum.x, sum.y, sum.z, wet / (float)count};
}

static bool bake_and_encode(Context *ctx, Baker *b, int side, NormalStyle style, DropletMaps *maps) {
    size_t triangles = b->layout->triangle_count;
    uint16_t *mask = NEW(ctx, uint16_t, (size_t)side * (size_t)side);
    b->prints = NEW(ctx, Footprint, triangles);
    for (size_t v = 0; b->prints && v < 3 * triangles; v++)
        b->prints[v / 3].corners[v % 3] = scale2(b->layout->uvs[0][v], (float)side);
    uint32_t *owners = mask && b->prints ? texels_claim(ctx, b->prints, triangles, side, 2) : NULL;
    Image image = {0};
    bool ok = owners && image_create(ctx, &image, "", side, side);
    int rows = ok ? side : 0;
    PARALLEL_FOR(ctx, 8)
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < side && context_running(ctx); x++) {
            size_t t = (size_t)y * (size_t)side + (size_t)x;
            Vec4 texel = owners[t] == NO_INDEX || !b->rays ? (Vec4){0, 0, 1, 0}
                                                           : bake_texel(b, owners[t], vec2((float)x, (float)y));
            float channels[4] = {texel.x, style == NORMALS_DX ? -texel.y : texel.y, texel.z, 1};
            for (size_t c = 0; c < 4; c++)
                image.rgba[4 * t + c] = (uint8_t)(128 + 127.4f * channels[c]);
            mask[t] = (uint16_t)(65535 * texel.w);
        }
    ok = ok && context_running(ctx) && picture_encode_png(ctx, &image, &maps->normal) &&
         picture_encode_png16(ctx, mask, side, side, &maps->mask);
    image_free(&image);
    free(owners), free(mask), free(b->prints);
    return ok;
}

bool droplets_bake(Context *ctx, const World *world, Quality quality, int side, NormalStyle style, DropletMaps *maps) {
    Scene water = {0};
    Mesh mesh = {0};
    Rays *rays = NULL;
    bool has_own_uvs = false;
    bool ok = droplets_lay_out(ctx, world, side, &maps->layout, &has_own_uvs) &&
              droplets_mesh(ctx, world, world->rays, quality, false, SIZE_MAX, &mesh);
    if (ok && mesh.triangle_count)
        ok = scene_add_material(ctx, &water, "", material_plain(vec3(1, 1, 1), 0)) != NO_INDEX &&
             scene_add_object(ctx, &water, &mesh) && (rays = rays_build(ctx, &water)) != NULL;
    Baker baker = {&maps->layout, water.meshes.items, rays, .tallest = 0.02f * world->droplets.law.scale};
    ok = ok && bake_and_encode(ctx, &baker, side, style, maps);
    if (has_own_uvs)
        mesh_free(&maps->layout);
    rays_free(rays);
    scene_free(&water);
    mesh_free(&mesh);
    return ok;
}
