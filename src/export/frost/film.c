// The film that carries frost's maps over the scene's own surfaces.
#include <string.h>

#include "base/text.h"
#include "compute/parallel.h"
#include "export/frost/parts.h"
#include "meshing/sheet.h"

static const char *const NAMES[FROST_KINDS] = {"sastrugi_frost_ferns", "sastrugi_frost_hoar"};

bool frost_film(Context *ctx, const Frost *frost, FrostKind kind, Mesh *film) {
    const FrostSheet *sheet = &frost->sheets[kind];
    if (!mesh_create(ctx, film, NAMES[kind], sheet->corners.count, sheet->corners.count / 3, MESH_NORMALS | MESH_UVS))
        return false;
    for (uint32_t v = 0; v < sheet->corners.count; v++) {
        const FrostCorner *corner = &sheet->corners.items[v];
        film->positions[v] = corner->position, film->normals[v] = corner->normal, film->uvs[0][v] = corner->uv;
        film->triangles[v / 3][v % 3] = v;
    }
    return mesh_compute_tangents(ctx, film, 0);
}

// Corners are joined where they share their place on the maps too. Each vertex's `instance` is one of its corners.
static bool glue_film(Context *ctx, const FrostSheet *sheet, Sheet *glued) {
    bool ok = true;
    for (uint32_t c = 0; ok && c < sheet->corners.count; c++) {
        const FrostCorner *corner = &sheet->corners.items[c];
        SheetVertex vertex = {corner->position, .cell = corner->uv.x + PI_F * corner->uv.y, .instance = c};
        ok = ARRAY_PUSH(ctx, &glued->vertices, vertex) && ARRAY_PUSH(ctx, &glued->corners, c);
    }
    return ok && sheet_weld(ctx, glued) && sheet_glue(ctx, glued);
}

// The back shows the maps' first texel, which is clear. Tangents follow the front alone.
static bool map_closed_film(Context *ctx, const FrostSheet *sheet, const Sheet *glued, Mesh *film) {
    size_t count = glued->vertices.count, triangles = film->triangle_count;
    if (!(film->uvs[0] = NEW(ctx, Vec2, 2 * count)))
        return false;
    for (size_t v = 0; v < count; v++) {
        const FrostCorner *corner = &sheet->corners.items[glued->vertices.items[v].instance];
        film->normals[v] = corner->normal, film->uvs[0][v] = corner->uv;
        film->normals[count + v] = scale3(corner->normal, -1);
        film->uvs[0][count + v] = vec2(0.5f / (float)sheet->width, 0.5f / (float)sheet->height);
    }
    film->triangle_count = glued->corners.count / 3;
    bool ok = mesh_compute_tangents(ctx, film, 0);
    film->triangle_count = triangles;
    return ok;
}

static bool closed_film(Context *ctx, const Frost *frost, FrostKind kind, Mesh *film) {
    const FrostSheet *sheet = &frost->sheets[kind];
    Sheet glued = {0};
    Vec3 *front = glue_film(ctx, sheet, &glued) ? NEW(ctx, Vec3, glued.vertices.count) : NULL;
    for (size_t v = 0; front && v < glued.vertices.count; v++)
        front[v] = glued.vertices.items[v].position;
    bool ok = front && sheet_thicken(ctx, &glued, front, film) && map_closed_film(ctx, sheet, &glued, film);
    free(front), free(film->name);
    sheet_free(&glued);
    return (film->name = text_copy(ctx, NAMES[kind])) && ok;
}

// Thin frost is a little blue. The first texel lies in a chart's margin.
static bool paint_colours(Context *ctx, const FrostSheet *sheet, FrostKind kind, const float *thickness, Image *image) {
    if (!image_create(ctx, image, "frost_colour", sheet->width, sheet->height))
        return false;
    image->has_alpha = true;
    PARALLEL_FOR(ctx, 65536)
    for (size_t t = 0; t < sheet_texels(sheet); t++) {
        float opacity = t > 0 && thickness[t] > 0 ? frost_opacity(kind, thickness[t]) : 0;
        uint8_t *texel = &image->rgba[4 * t];
        texel[0] = (uint8_t)(208 + 36 * opacity), texel[1] = (uint8_t)(228 + 20 * opacity), texel[2] = 255;
        texel[3] = (uint8_t)(255 * opacity);
    }
    return true;
}

static uint32_t add_material(Context *ctx, const Frost *frost, FrostKind kind, Scene *scene) {
    const FrostSheet *sheet = &frost->sheets[kind];
    float *thickness = frost_thickness(ctx, frost, kind);
    Image colours = {0}, normals = {0};
    Material material = material_plain(vec3(1, 1, 1), kind == FROST_HOAR ? 0.8f : 0.4f);
    material.alpha_mode = ALPHA_BLEND, material.double_sided = true, material.refractive_index = 1.31f;
    material.normal_scale = kind == FROST_HOAR ? 0.5f : 1;
    if (thickness && paint_colours(ctx, sheet, kind, thickness, &colours) &&
        frost_paint_normals(ctx, sheet, thickness, NORMALS_GL, &normals)) {
        material.colour_map = texture_of(scene_add_image(ctx, scene, &colours));
        material.normal_map = texture_of(scene_add_image(ctx, scene, &normals));
    }
    image_free(&colours), image_free(&normals);
    free(thickness);
    return context_running(ctx) ? scene_add_material(ctx, scene, NAMES[kind], material) : NO_INDEX;
}

static bool has_ice(const FrostSheet *sheet) {
    for (size_t p = 0; p < sheet->patches.count; p++)
        if (sheet->patches.items[p].water > 0)
            return true;
    return false;
}

bool frost_add_meshes(Context *ctx, World *world, bool closed, size_t most_triangles, Appearance *added) {
    const Frost *frost = &world->frost;
    Scene *scene = &world->model.scene;
    for (FrostKind kind = 0; kind < FROST_KINDS; kind++) {
        if (!frost->sheets[kind].corners.count || !has_ice(&frost->sheets[kind]))
            continue;
        Mesh film = {0};
        bool ok = (closed ? closed_film : frost_film)(ctx, frost, kind, &film);
        size_t triangles = film.triangle_count;
        if (ok && triangles > most_triangles) {
            context_warn(ctx, "%s needs %zu triangles, and is left out; raise --max-triangles or lower --lods",
                         NAMES[kind], triangles);
        } else if (ok && triangles) {
            ok = (film.material = add_material(ctx, frost, kind, scene)) != NO_INDEX &&
                 scene_add_object(ctx, scene, &film);
            added->triangles += triangles, most_triangles -= triangles;
        }
        mesh_free(&film);
        if (!ok)
            return false;
    }
    return frost_add_tufts(ctx, frost, scene, most_triangles, added);
}

bool frost_open_films(Context *ctx, World *world) {
    Scene *scene = &world->model.scene;
    for (size_t i = 0; i < scene->instances.count; i++)
        for (FrostKind kind = 0; kind < FROST_KINDS; kind++) {
            Mesh *mesh = &scene->meshes.items[scene->instances.items[i].mesh], film = {0};
            if (!world->frost.sheets[kind].corners.count || scene->instances.items[i].input != NO_INDEX ||
                !mesh->name || strcmp(mesh->name, NAMES[kind]) != 0)
                continue;
            if (!frost_film(ctx, &world->frost, kind, &film)) {
                mesh_free(&film);
                return false;
            }
            film.material = mesh->material;
            mesh_free(mesh);
            *mesh = film;
        }
    return true;
}
