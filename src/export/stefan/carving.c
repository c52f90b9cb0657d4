// Detail that is finer than the voxels, such as a statue's face, is carved back into the ice's mesh from the objects
// that it was made of. It is how far they lie from the ice, less the mean of that nearby, and it fades as the ice
// melts.
#include "compute/parallel.h"
#include "export/stefan/parts.h"
#include "formats/picture.h"
#include "geometry/shading.h"
#include "meshing/isosurface.h"
#include "meshing/subdivide.h"

static const float REACH = 2;              // cells on either side of the surface in which the objects are looked for
static const float DEEPEST = 0.7f;         // cells
static const float FAINTEST = 0.02f;       // cells of detail that are worth more triangles
static const float FINEST = 0.33f;         // cells along an edge, at most, where there is detail
static const float TILT_DEPTH = 0.15f;     // cells of detail that a normal turned by a radian counts as
static const float EMBOSSING_STEP = 0.04f; // cells in a round, at most
enum { MOST_CUT_TRIANGLES = 200000, EMBOSSING_ROUNDS = 10 }; // cuts are coarser for a mesh of about so many

typedef struct Carver {
    const Icework *ice;
    const Rays *rays;
    float *sums, *weights; // by voxel: of the offsets nearby
    float finest;
    float *busy; // likewise, of the squares of the detail
} Carver;

typedef struct Detail {
    float depth; // cells outward
    Vec3 normal;
    float kept; // from 0 to 1
} Detail;

// Where the objects lie, from a vertex; `kept` is 0 if nowhere. The ray starts in the air, not in the ice beyond a gap.
static Detail mould_at(const Carver *c, Vec3 point, Vec3 normal) {
    const Voxels *grid = &c->ice->grid;
    float start = REACH;
    while (start > 0.6f &&
           voxels_sample(grid, c->ice->level, along3(voxels_from_world(grid, point), normal, start)) < 0.5f * start)
        start -= 0.5f;
    Hit hit;
    if (!rays_hit(c->rays, along3(point, normal, start * grid->spacing), scale3(normal, -grid->spacing), start + REACH,
                  &hit))
        return (Detail){0, normal};
    Vec3 face = scale3(hit.normal, copysignf(1, dot3(hit.normal, normal)));
    return (Detail){start - hit.distance, scene_shading_normal(rays_scene(c->rays), hit.at, face), 1};
}

static void spread(const Voxels *grid, Vec3 point, float value, float *values) {
    Octet at = voxels_octet(grid, voxels_from_world(grid, point));
    for (int k = 0; k < 8; k++)
        values[octet_cell(grid, at, k)] += value * octet_weight(at, k);
}

static Detail detail_at(const Carver *c, Vec3 point, Vec3 normal) {
    const Voxels *grid = &c->ice->grid;
    Octet at = voxels_octet(grid, voxels_from_world(grid, point));
    float weight = octet_sample(grid, c->weights, at), mean = octet_sample(grid, c->sums, at) / maxf(weight, 1e-6f);
    float kept = smoothstep(0.9f, 0.2f, mean) * smoothstep(-1.7f, -1.1f, mean) * smoothstep(0.08f, 0.2f, weight);
    Detail mould = kept > 0 ? mould_at(c, point, normal) : (Detail){0, normal};
    kept *= mould.kept;
    return (Detail){kept * DEEPEST * tanhf((mould.depth - mean) / DEEPEST), unit3(lerp3(normal, mould.normal, kept)),
                    kept};
}

// By vertex, for free().
static Detail *measure(Context *ctx, const Carver *c, const Mesh *mesh, Detail (*of)(const Carver *, Vec3, Vec3)) {
    Detail *details = NEW(ctx, Detail, mesh->vertex_count);
    PARALLEL_FOR(ctx, 1024)
    for (size_t v = 0; v < (details ? mesh->vertex_count : 0); v++)
        details[v] = of(c, mesh->positions[v], mesh->normals[v]);
    return details;
}

// Returns the share of the surface that has detail.
static float survey(Context *ctx, Carver *c, const Mesh *mesh) {
    const Voxels *grid = &c->ice->grid;
    Detail *details = measure(ctx, c, mesh, mould_at);
    for (size_t v = 0; details && v < mesh->vertex_count; v++) {
        spread(grid, mesh->positions[v], details[v].kept * details[v].depth, c->sums);
        spread(grid, mesh->positions[v], details[v].kept, c->weights);
    }
    voxels_blur(ctx, grid, 1, c->sums), voxels_blur(ctx, grid, 1, c->weights);
    free(details);
    details = measure(ctx, c, mesh, detail_at);
    size_t busy = 0;
    for (size_t v = 0; details && v < mesh->vertex_count; v++) {
        float size = square(details[v].depth) + square(TILT_DEPTH * length3(sub3(details[v].normal, mesh->normals[v])));
        spread(grid, mesh->positions[v], size, c->busy), busy += size > square(FAINTEST);
    }
    free(details);
    return (float)busy / (float)mesh->vertex_count;
}

static bool is_too_coarse(const void *carver, const Mesh *mesh, uint32_t a, uint32_t b) {
    const Carver *c = carver;
    const Voxels *grid = &c->ice->grid;
    Vec3 from = voxels_from_world(grid, mesh->positions[a]), to = voxels_from_world(grid, mesh->positions[b]);
    float length = length3(sub3(from, to));
    return length > c->finest && voxels_sample(grid, c->busy, lerp3(from, to, 0.5f)) > square(FAINTEST / length);
}

// Moves the vertices out and in until the edges lie across the wanted normals (Nehab and others 2005), which gives
// a normal map's detail a shape.
static bool emboss(Context *ctx, Mesh *mesh, const Detail *details, float cell) {
    Vec2 *pulls = NEW(ctx, Vec2, mesh->vertex_count); // the sum of the moves that edges ask for, and their number
    for (int round = 0; pulls && round < EMBOSSING_ROUNDS; round++) {
        PARALLEL_STINTS (ctx, own, 8192, mesh->vertex_count)
            for (size_t e = 0; e < 3 * mesh->triangle_count; e++) {
                uint32_t a = mesh->triangles[e / 3][e % 3];
                if (!stint_has(own, a) || details[a].kept == 0)
                    continue;
                uint32_t b = mesh->triangles[e / 3][(e + 1) % 3];
                Vec3 wanted = scale3(add3(details[a].normal, details[b].normal), 0.5f);
                pulls[a].x += dot3(sub3(mesh->positions[b], mesh->positions[a]), wanted), pulls[a].y++;
            }
        PARALLEL_FOR_MANY(ctx, 4096, mesh->vertex_count)
        for (size_t v = 0; v < mesh->vertex_count; v++) {
            float move = clampf(pulls[v].x / (pulls[v].y + 1), -EMBOSSING_STEP * cell, EMBOSSING_STEP * cell);
            mesh->positions[v] = along3(mesh->positions[v], mesh->normals[v], details[v].kept * move);
            pulls[v] = vec2(0, 0);
        }
    }
    free(pulls);
    return pulls != NULL;
}

// Each normal is the mean over its triangles' corners, which hides the steps along a crease.
static void take_normals(Mesh *mesh, const Detail *details) {
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        Vec3 sum = add3(add3(details[v[0]].normal, details[v[1]].normal), details[v[2]].normal);
        for (int k = 0; k < 3; k++)
            mesh->normals[v[k]] = along3(mesh->normals[v[k]], sum, 10 * details[v[k]].kept);
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        mesh->normals[v] = unit3(mesh->normals[v]);
}

static bool carve(Context *ctx, Carver *c, Mesh *mesh, float share) {
    c->finest = maxf(FINEST, 0.7f * sqrtf(share * (float)mesh->triangle_count / MOST_CUT_TRIANGLES));
    Detail *details = mesh_refine(ctx, mesh, is_too_coarse, c) ? measure(ctx, c, mesh, detail_at) : NULL;
    for (size_t v = 0; details && v < mesh->vertex_count; v++)
        mesh->positions[v] = along3(mesh->positions[v], mesh->normals[v], details[v].depth * c->ice->grid.spacing);
    bool ok = details && emboss(ctx, mesh, details, c->ice->grid.spacing);
    if (ok)
        take_normals(mesh, details);
    free(details);
    return ok;
}

// Chords cut the corners of a round shape, so all but its base is moved out by the little that they lose.
static void restore_volume(const Icework *ice, Mesh *mesh) {
    IceSums sums = icework_sums(ice);
    double area = icework_area(ice);
    float shift = area > 0 ? (float)((sums.solid + sums.liquid - mesh_volume(mesh)) / area) : 0;
    shift = clampf(shift, 0, 0.1f * ice->grid.spacing);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        mesh->positions[v] =
            along3(mesh->positions[v], mesh->normals[v], shift * smoothstep(-1, -0.7f, mesh->normals[v].z));
}

// A view of the objects that became ice, as they were. Free it even when this fails.
static bool view_moulds(Context *ctx, const Scene *scene, const Icework *ice, Scene *view) {
    if (!scene_view_without(ctx, scene, &(Indices){0}, view))
        return false;
    for (size_t i = 0; i < view->instances.count; i++)
        view->instances.items[i].mesh = (uint32_t)scene->meshes.count;
    for (size_t k = 0; k < ice->moulds.count; k++) {
        view->instances.items[ice->consumed.items[k]].mesh = ice->moulds.items[k];
        uint32_t map = scene_material_of(view, ice->consumed.items[k])->normal_map.image;
        if (map != NO_INDEX)
            picture_decode_or_warn(ctx, &scene->images.items[map]);
    }
    return true;
}

static bool carve_moulds(Context *ctx, const World *world, Mesh *mesh, float *carved) {
    const Icework *ice = world->icework;
    Scene moulds = {0};
    Pool pool = {ctx};
    size_t count = voxels_count(&ice->grid);
    Rays *rays = view_moulds(ctx, &world->model.scene, ice, &moulds) ? rays_build(ctx, &moulds) : NULL;
    Carver c = {
        ice, rays, POOL_NEW(&pool, float, count), POOL_NEW(&pool, float, count), 0, POOL_NEW(&pool, float, count)};
    if (rays && !pool.failed && (*carved = survey(ctx, &c, mesh)) > 0)
        (void)carve(ctx, &c, mesh, *carved);
    rays_free(rays);
    scene_free_view(&moulds);
    pool_free(&pool);
    return context_running(ctx);
}

bool ice_surface_mesh(Context *ctx, const World *world, Mesh *mesh, float *carved) {
    const Icework *ice = world->icework;
    *carved = 0;
    bool ok = isosurface_mesh(ctx, &ice->grid, ice->level, mesh) &&
              (!ice->moulds.count || !mesh->triangle_count || carve_moulds(ctx, world, mesh, carved));
    if (ok)
        restore_volume(ice, mesh);
    return ok;
}
