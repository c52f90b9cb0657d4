// Generating snow's tiling textures.
#include "export/snow_look.h"

#include "base/random.h"
#include "compute/parallel.h"
#include "numerics/tiling.h"

enum { SIDE = 512 };
// Grains show where the picture's alpha times the vertices' passes the cutoff. It is low so that
// renderers that blend instead of cutting get about the same cover.
static const float CUTOFF = 0.24f;
static const float FIRST_GRAIN = 0.13f; // the cover at which it appears: where the vertices' alpha passes the cutoff

typedef struct Octave {
    int period;
    float height;
} Octave;

Vec3 snow_colour(void) {
    return vec3(0.88f, 0.90f, 0.93f);
}

// A tiling sum of octaves of noise, for free().
static float *make_relief(Context *ctx, uint64_t key, const Octave *octaves, size_t count, float speckle) {
    float *relief = NEW(ctx, float, (size_t)SIDE *SIDE);
    PARALLEL_FOR(ctx, 16)
    for (size_t y = 0; y < (relief ? SIDE : 0); y++) {
        for (size_t x = 0; x < SIDE; x++)
            relief[y * SIDE + x] = speckle * (random_unit(key, y * SIDE + x) - 0.5f);
        for (size_t o = 0; o < count; o++)
            tiling_add_row(key + o + 1, octaves[o].period, octaves[o].height, SIDE, (int)y, relief + y * SIDE);
    }
    return relief;
}

static Material snow_material(void) {
    Material material = material_plain(snow_colour(), 0.62f);
    material.substance = SUBSTANCE_SNOW;
    return material;
}

uint32_t snow_add_blanket_material(Context *ctx, Scene *scene, float grain) {
    // Heights in texels: gentle dimples, clumps of flakes, and single crystals.
    static const Octave octaves[] = {{5, 5.5f}, {11, 4.5f}, {23, 2.6f}, {53, 1.2f}, {139, 0.6f}};
    Material material = snow_material();
    if (grain == 0)
        return scene_add_material(ctx, scene, "sastrugi_snow", material);
    Image image;
    float *relief = make_relief(ctx, 11, octaves, COUNT_OF(octaves), 0.9f);
    if (relief && image_create(ctx, &image, "sastrugi_snow_normal", SIDE, SIDE)) {
        for (size_t y = 0; y < SIDE; y++)
            for (size_t x = 0; x < SIDE; x++) {
                float here = relief[y * SIDE + x];
                Vec3 normal = unit3(
                    vec3(here - relief[y * SIDE + (x + 1) % SIDE], relief[(y + 1) % SIDE * SIDE + x] - here, 1.6f));
                float channels[4] = {normal.x, normal.y, normal.z, 1};
                for (size_t c = 0; c < 4; c++)
                    image.rgba[4 * (y * SIDE + x) + c] = (uint8_t)(127.5f * channels[c] + 128);
            }
        material.normal_map = texture_of(scene_add_image(ctx, scene, &image));
        material.normal_scale = 1.4f * grain;
    }
    free(relief);
    return context_running(ctx) ? scene_add_material(ctx, scene, "sastrugi_snow", material) : NO_INDEX;
}

float snow_dusting_alpha(float cover) {
    return powf(cover, 0.7f);
}

uint32_t snow_add_dusting_material(Context *ctx, Scene *scene) {
    enum { BINS = 1024 };
    static const Octave octaves[] = {{11, 0.16f}, {37, 0.2f}, {97, 0.3f}, {211, 0.55f}};
    Material material = snow_material();
    Image image;
    float *relief = make_relief(ctx, 23, octaves, COUNT_OF(octaves), 0.5f);
    if (relief && image_create(ctx, &image, "sastrugi_snow_grains", SIDE, SIDE)) {
        // Ranking the texels makes each appear at its own cover, evenly up to 1.
        uint32_t higher[BINS + 1] = {0};
        for (size_t t = 0; t < (size_t)SIDE * SIDE; t++) {
            relief[t] = floorf(saturate(0.5f - relief[t] / 2.4f) * (BINS - 1));
            higher[(size_t)relief[t] + 1]++;
        }
        for (size_t bin = 0; bin < BINS; bin++)
            higher[bin + 1] += higher[bin];
        for (size_t t = 0; t < (size_t)SIDE * SIDE; t++) {
            float appears_at = (float)higher[(size_t)relief[t]] / (SIDE * SIDE);
            uint8_t *texel = &image.rgba[4 * t];
            texel[0] = texel[1] = texel[2] = 255;
            texel[3] = (uint8_t)(255 * minf(CUTOFF / snow_dusting_alpha(lerpf(FIRST_GRAIN, 1, appears_at)), 1));
        }
        image.has_alpha = true;
        material.colour_map = texture_of(scene_add_image(ctx, scene, &image));
        material.alpha_mode = ALPHA_MASK;
        material.alpha_cutoff = CUTOFF;
    }
    free(relief);
    return context_running(ctx) ? scene_add_material(ctx, scene, "sastrugi_snow_dusting", material) : NO_INDEX;
}

// UVs are the plan, so they have no seams and one scale. Leaning them by the normal unrolls
// shoulders of about the given radius, and a slow warp hides that the pictures repeat.
bool snow_add_uvs(Context *ctx, Mesh *mesh, float tile, float radius) {
    mesh->uvs[0] = NEW(ctx, Vec2, mesh->vertex_count);
    PARALLEL_FOR(ctx, 4096)
    for (size_t v = 0; v < (mesh->uvs[0] ? mesh->vertex_count : 0); v++) {
        Vec3 normal = mesh->normals[v];
        Vec2 point = add2(plan(mesh->positions[v]), scale2(plan(normal), radius * (1 - normal.z)));
        Vec3 slow = at_height(scale2(point, 0.21f / tile), 0.5f);
        mesh->uvs[0][v] = vec2(point.x / tile + 0.6f * noise3(1, slow), -point.y / tile + 0.6f * noise3(2, slow));
    }
    return mesh->uvs[0] != NULL;
}

bool snow_add_body_uvs(Context *ctx, Mesh *mesh, float tile, bool has_seams) {
    Mesh mapped; // with each vertex once for each axis
    if (!mesh_create(ctx, &mapped, "", 3 * mesh->vertex_count, mesh->triangle_count, MESH_NORMALS | MESH_UVS))
        return false;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        Vec3 way = add3(add3(mesh->normals[v[0]], mesh->normals[v[1]]), mesh->normals[v[2]]);
        int axis = fabsf(way.z) >= maxf(fabsf(way.x), fabsf(way.y)) ? 2 : fabsf(way.y) > fabsf(way.x);
        for (int k = 0; k < 3; k++) {
            uint32_t own = mapped.triangles[t][k] = 3 * v[k] + (has_seams ? (uint32_t)axis : 0);
            Vec3 p = mapped.positions[own] = mesh->positions[v[k]];
            mapped.normals[own] = mesh->normals[v[k]];
            mapped.uvs[0][own] = scale2(has_seams ? vec2(component(p, (axis + 1) % 3), -component(p, (axis + 2) % 3))
                                                  : vec2(0.87f * (p.x - p.y), 0.5f * (p.x + p.y) - p.z),
                                        1 / tile);
        }
    }
    mesh_free(mesh);
    *mesh = mapped;
    return mesh_drop_unused_vertices(ctx, mesh) && mesh_compute_tangents(ctx, mesh, 0);
}

bool snow_add_tangents(Context *ctx, Mesh *mesh, Vec2 along) {
    free(mesh->tangents);
    mesh->tangents = NEW(ctx, Vec4, mesh->vertex_count);
    for (size_t v = 0; mesh->tangents && v < mesh->vertex_count; v++) {
        // That way, carried by the shortest turn from straight up to the normal.
        Vec3 n = mesh->normals[v];
        float rise = dot2(plan(n), along), lean = rise / (1 + fabsf(n.z));
        Vec3 tangent = unit3(vec3(along.x - n.x * lean, along.y - n.y * lean, n.z < 0 ? rise : -rise));
        mesh->tangents[v] = (Vec4){tangent.x, tangent.y, tangent.z, 1};
    }
    return mesh->tangents != NULL;
}
