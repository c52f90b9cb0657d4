// A terrain's mesh and material.
#include "base/random.h"
#include "compute/parallel.h"
#include "formats/source.h"
#include "formats/terrain/ground.h"
#include "formats/terrain/terrain.h"

static const double BYTES_PER_CELL = 90; // the grid, the mesh, and what builds it

// Adds the triangles between four centres, given anticlockwise. The cut follows the diagonal that rises less, which
// keeps ridges and gullies unbroken. A mesh without triangles only counts them.
static void add_quad(Mesh *mesh, const uint32_t corners[4]) {
    int missing = 0, last_missing = 0;
    for (int k = 0; k < 4; k++)
        if (corners[k] == NO_INDEX)
            missing++, last_missing = k;
    if (missing > 1 || !mesh->triangles) {
        mesh->triangle_count += missing > 1 ? 0 : (size_t)(2 - missing);
        return;
    }
    const Vec3 *p = mesh->positions;
    int first = missing ? last_missing + 1
                        : fabsf(p[corners[0]].z - p[corners[2]].z) > fabsf(p[corners[1]].z - p[corners[3]].z);
    for (int t = 0; t < 2 - missing; t++, mesh->triangle_count++)
        for (int k = 0; k < 3; k++)
            mesh->triangles[mesh->triangle_count][k] = corners[(first + 2 * t + k) % 4];
}

void terrain_join_vertices(const Context *ctx, Mesh *mesh, const uint32_t *vertex_of, size_t width, size_t height,
                           bool north_up) {
    size_t made[MOST_STINTS + 1] = {0};
    for (int pass = 0; pass < 2; pass++) { // the first counts
        PARALLEL_FOR_MANY(ctx, 4096, width * height)
        for (int k = 0; k < MOST_STINTS; k++) {
            Stint rows = stint_part(height - 1, k);
            Mesh own = {.positions = mesh->positions, .triangles = pass ? mesh->triangles + made[k] : NULL};
            for (size_t y = rows.first; y < rows.end; y++)
                for (const uint32_t *v = vertex_of + y * width; v + 1 < vertex_of + (y + 1) * width; v++)
                    add_quad(&own, (uint32_t[]){v[0], v[north_up ? width : 1], v[width + 1], v[north_up ? 1 : width]});
            if (!pass)
                made[k + 1] = own.triangle_count;
        }
        for (int k = 0; !pass && k < MOST_STINTS; k++)
            made[k + 1] += made[k];
    }
    mesh->triangle_count = made[MOST_STINTS];
}

static void fill_mesh(const Context *ctx, const Grid *grid, const Affine *to_mesh, uint32_t *vertex_of, Mesh *mesh) {
    size_t width = (size_t)grid->width;
    uint32_t count = 0;
    for (int y = 0; y < grid->height; y++)
        for (int x = 0; x < grid->width; x++) {
            float height = grid->values[y * width + x];
            vertex_of[y * width + x] = isnan(height) ? NO_INDEX : count;
            if (isnan(height))
                continue;
            Vec2 centre = vec2((float)x + 0.5f, (float)y + 0.5f);
            mesh->positions[count] = affine_point(to_mesh, at_height(centre, height));
            mesh->uvs[0][count++] = vec2(centre.x / (float)grid->width, centre.y / (float)grid->height);
        }
    terrain_join_vertices(ctx, mesh, vertex_of, width, (size_t)grid->height, affine_determinant(to_mesh) < 0);
}

// Gentle ground is turf, which dries with height and gives way to scree. Steep ground is rock. The heights are those of
// the Alps.
Vec3 terrain_ground_colour(const GroundTraits *t) {
    const Vec3 meadow = {0.05f, 0.066f, 0.027f}, heath = {0.11f, 0.095f, 0.05f}, scree = {0.155f, 0.147f, 0.135f};
    const Vec3 grey = {0.064f, 0.065f, 0.07f}, rusty = {0.098f, 0.08f, 0.068f};
    float altitude = t->altitude + 130 * t->mottle + 90 * t->grain, slope = t->slope + 0.07f * (t->rib + t->grain);
    Vec3 turf = lerp3(meadow, heath, saturate(smoothstep(1500, 2500, altitude) + 0.15f * (t->rib + t->mottle)));
    Vec3 rock = scale3(lerp3(grey, rusty, saturate(0.4f + 0.3f * t->mottle + 0.25f * t->band)),
                       clampf(1 + 0.2f * t->band + 0.12f * t->rib, 0.5f, 1.6f));
    float loose = smoothstep(
        0.4f, 0.6f, smoothstep(1900, 3400, altitude) + 0.4f * smoothstep(0.45f, 0.8f, t->slope) - 0.1f * t->rib);
    Vec3 colour = lerp3(lerp3(turf, scree, loose), rock,
                        smoothstep(0.68f, 0.92f, slope + 0.25f * smoothstep(2200, 3400, altitude)));
    return scale3(colour, expf(clampf(0.36f * t->grain + 0.08f * t->mottle, -1.2f, 0.7f)));
}

// From -1 in a gully to 1 on a rib.
static float rib_at(const Terrain *terrain, size_t cell) {
    const Grid *grid = &terrain->grid;
    size_t width = (size_t)grid->width, column = cell % width;
    const float *h = grid->values + cell;
    if (column == 0 || column + 1 == width || cell < width || cell + width >= grid_cells(grid))
        return 0;
    float rib = (4 * h[0] - h[-1] - h[1] - *(h - width) - h[width]) * (float)(grid->unit / terrain->cell[0]);
    return isnan(rib) ? 0 : clampf(2.5f * rib, -1.5f, 1.5f);
}

static void colour_by_slope(Context *ctx, const Terrain *terrain, const uint32_t *vertex_of, Mesh *mesh) {
    float patch = (float)(6 * terrain->cell[0] / terrain->map.unit);
    PARALLEL_FOR(ctx, 4096)
    for (size_t i = 0; i < grid_cells(&terrain->grid); i++) {
        uint32_t v = vertex_of[i];
        if (v == NO_INDEX)
            continue;
        Vec3 colour = terrain_ground_colour(
            &(GroundTraits){(float)(terrain->grid.values[i] * terrain->grid.unit),
                            length2(plan(mesh->normals[v])) / maxf(mesh->normals[v].z, 0.01f), rib_at(terrain, i), 0,
                            noise3(5, scale3(mesh->positions[v], 1 / patch)), random_unit(6, v) - 0.5f});
        mesh->colours[v] = (Vec4){colour.x, colour.y, colour.z, 1};
    }
}

static uint32_t add_material(Context *ctx, const char *drape, const Grid *grid, Scene *scene) {
    Material material = material_plain(vec3(1, 1, 1), 1);
    material.double_sided = true;
    if (drape) {
        Image image;
        if (!terrain_read_drape(ctx, drape, grid, &image))
            return NO_INDEX;
        material.colour_map = texture_of(scene_add_image(ctx, scene, &image));
        material.colour_map.wrap[0] = material.colour_map.wrap[1] = WRAP_CLAMP;
    }
    return scene_add_material(ctx, scene, "terrain", material);
}

bool terrain_has_surface(const Terrain *terrain) {
    const Grid *grid = &terrain->grid;
    for (int y = 0; y + 1 < grid->height; y++)
        for (int x = 0; x + 1 < grid->width; x++) {
            const float *above = grid->values + (size_t)y * grid->width + x, *below = above + grid->width;
            if (!isnan(above[0]) + !isnan(above[1]) + !isnan(below[0]) + !isnan(below[1]) >= 3)
                return true;
        }
    return false;
}

static bool build_mesh(Context *ctx, const char *path, const Terrain *terrain, const Affine *to_mesh, bool coloured,
                       Mesh *mesh) {
    const Grid *grid = &terrain->grid;
    size_t vertices = grid_cells(grid) - terrain->voids;
    if (!terrain_has_surface(terrain))
        return bad_input(ctx, "%s: no three neighbouring cells have heights; check its size and its nodata", path);
    if (BYTES_PER_CELL * (double)vertices > ctx->memory_limit)
        return bad_input(ctx, "%s: its surface needs %.0f MB; raise --memory-limit, or crop or coarsen the terrain",
                         path, BYTES_PER_CELL * (double)vertices / 1e6);
    uint32_t *vertex_of = NEW(ctx, uint32_t, grid_cells(grid));
    char *name = source_stem(&(Source){.ctx = ctx, .path = path});
    bool ok = vertex_of && name &&
              mesh_create(ctx, mesh, name, vertices, 2 * vertices, MESH_UVS | (coloured ? MESH_COLOURS : 0));
    if (ok)
        fill_mesh(ctx, grid, to_mesh, vertex_of, mesh);
    ok = ok && mesh_compute_normals(ctx, mesh);
    if (ok && coloured)
        colour_by_slope(ctx, terrain, vertex_of, mesh);
    free(vertex_of);
    free(name);
    return ok;
}

bool terrain_add_to_scene(Context *ctx, const char *path, const char *drape, Terrain *terrain, Scene *scene,
                          size_t *triangles) {
    // The mesh lies about the grid's middle, where its floats are finest.
    Affine to_mesh = terrain_grid_to_frame(terrain);
    double middle[3];
    affine_apply(&to_mesh, (double[]){terrain->grid.width / 2.0, terrain->grid.height / 2.0, 0}, middle);
    for (int k = 0; k < 2; k++)
        to_mesh.m[k][3] -= middle[k];
    Mesh mesh = {0};
    if (!build_mesh(ctx, path, terrain, &to_mesh, !drape, &mesh) ||
        (mesh.material = add_material(ctx, drape, &terrain->grid, scene)) == NO_INDEX) {
        mesh_free(&mesh);
        return false;
    }
    *triangles = mesh.triangle_count;
    terrain->instance = (uint32_t)scene->instances.count;
    if (!scene_add_object(ctx, scene, &mesh))
        return false;
    scene->instances.items[terrain->instance].transform = translation_by(middle);
    return true;
}
