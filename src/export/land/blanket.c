// The snow on a terrain as closed meshes: the terrain's own triangles, cut where the snow ends, and taken twice.
//
// A blanket lies where snow hides most of a cell. Elsewhere a film with cut-out patches shows it among the rocks.
#include "base/random.h"
#include "export/land/parts.h"
#include "export/snow_look.h"

static const float UNDERSIDE = 0.02f;   // of the depth, above the ground, so that the two never meet
static const float NEAREST_CUT = 0.02f; // to either end of an edge

static const float BLANKET_COVER = 0.8f, FILM_COVER[2] = {0.03f, 0.97f};
static const float CELLS_PER_TILE = 36; // of the film's picture

// A cut across an edge from a snowy vertex to a bare one.
typedef struct Cut {
    uint32_t bare, vertex, next; // `next` is the snowy vertex's cut before it, or NO_INDEX
} Cut;

typedef struct Builder {
    Context *ctx;
    const Mesh *ground;
    const Affine *to_world;
    bool film;
    float tile;           // m
    float *cover, *depth; // for each of the ground's vertices, as are the next three
    float *level;         // snow shows where it is above 0
    uint32_t *top;        // the vertex on the snow's surface, which the one on the underside follows
    uint32_t *last_cut;
    ARRAY(Cut) cuts;
    Mesh mesh; // without arrays while only counting
} Builder;

// Marks the vertices where the ground ends. Round any other, each neighbour follows a corner as often as it leads.
static void mark_outline(const Mesh *ground, uint32_t *balance, float *level) {
    for (size_t t = 0; t < ground->triangle_count; t++)
        for (int k = 0; k < 3; k++)
            balance[ground->triangles[t][k]] += (uint32_t)(random_key(1, ground->triangles[t][(k + 1) % 3]) -
                                                           random_key(1, ground->triangles[t][(k + 2) % 3]));
    for (size_t v = 0; v < ground->vertex_count; v++)
        level[v] = balance[v] ? minf(level[v], -1e-6f) : level[v];
}

static uint32_t add_vertex(Builder *b, Vec3 position, Vec3 normal, float cover) {
    size_t v = b->mesh.vertex_count++;
    if (b->mesh.positions)
        b->mesh.positions[v] = position, b->mesh.normals[v] = normal;
    if (b->mesh.colours) {
        b->mesh.colours[v] = (Vec4){1, 1, 1, snow_dusting_alpha(saturate(cover / BLANKET_COVER))};
        b->mesh.uvs[0][v] = scale2(plan(position), 1 / b->tile);
    }
    return (uint32_t)v;
}

// The underside over a point of the ground. A film keeps clear of where rays leave the ground.
static Vec3 underside(const Builder *b, Vec3 point, float depth) {
    point = affine_point(b->to_world, point);
    return raised(point, b->film ? 4 * rays_margin(point) : UNDERSIDE * depth);
}

static uint32_t cut_vertex(Builder *b, uint32_t snowy, uint32_t bare) {
    for (uint32_t c = b->last_cut[snowy]; c != NO_INDEX; c = b->cuts.items[c].next)
        if (b->cuts.items[c].bare == bare)
            return b->cuts.items[c].vertex;
    const Vec3 *p = b->ground->positions, *n = b->ground->normals;
    float share = clampf(b->level[snowy] / (b->level[snowy] - b->level[bare]), NEAREST_CUT, 1 - NEAREST_CUT);
    uint32_t vertex = add_vertex(b, underside(b, lerp3(p[snowy], p[bare], share), b->depth[snowy]),
                                 unit3(lerp3(n[snowy], n[bare], share)), lerpf(b->cover[snowy], b->cover[bare], share));
    if (ARRAY_PUSH(b->ctx, &b->cuts, (Cut){bare, vertex, b->last_cut[snowy]}))
        b->last_cut[snowy] = (uint32_t)b->cuts.count - 1;
    return vertex;
}

static void add_triangle(Builder *b, const uint32_t corners[3]) {
    uint32_t top[4], under[4];
    int count = 0;
    for (int k = 0; k < 3; k++) {
        uint32_t here = corners[k], next = corners[(k + 1) % 3];
        bool snowy = b->level[here] > 0;
        if (snowy)
            top[count] = b->top[here], under[count++] = b->top[here] + 1;
        if (snowy != (b->level[next] > 0))
            under[count] = top[count] = snowy ? cut_vertex(b, here, next) : cut_vertex(b, next, here), count++;
    }
    for (int k = 2; k < count; k++, b->mesh.triangle_count += 2) {
        if (!b->mesh.triangles)
            continue;
        uint32_t *above = b->mesh.triangles[b->mesh.triangle_count],
                 *below = b->mesh.triangles[b->mesh.triangle_count + 1];
        above[0] = top[0], above[1] = top[k - 1], above[2] = top[k];
        below[0] = under[0], below[1] = under[k], below[2] = under[k - 1];
    }
}

static void trace(Builder *b) {
    const Mesh *ground = b->ground;
    b->mesh.vertex_count = b->mesh.triangle_count = b->cuts.count = 0;
    for (size_t v = 0; v < ground->vertex_count; v++) {
        b->last_cut[v] = NO_INDEX;
        if (b->level[v] <= 0)
            continue;
        Vec3 foot = underside(b, ground->positions[v], b->depth[v]);
        float thickness = maxf(b->film ? 0.1f * b->depth[v] : b->depth[v], 1e-3f + 1e-6f * fabsf(foot.z));
        b->top[v] = add_vertex(b, raised(foot, thickness), ground->normals[v], b->cover[v]);
        add_vertex(b, foot, scale3(ground->normals[v], -1), b->cover[v]);
    }
    for (size_t t = 0; t < ground->triangle_count; t++)
        add_triangle(b, ground->triangles[t]);
}

// Counts first, and then builds.
bool blanket_build(Context *ctx, const Lying *lying, Mesh *mesh) {
    size_t count = lying->ground->vertex_count;
    bool film = lying->tile > 0;
    Pool pool = {ctx};
    Builder b = {ctx,
                 lying->ground,
                 lying->to_world,
                 film,
                 lying->tile,
                 lying->cover,
                 lying->depth,
                 lying->level,
                 POOL_NEW(&pool, uint32_t, count),
                 POOL_NEW(&pool, uint32_t, count)};
    if (!pool.failed) {
        mark_outline(b.ground, b.top, b.level);
        trace(&b);
    }
    bool ok = context_running(ctx) &&
              mesh_create(ctx, &b.mesh, film ? "sastrugi_snow_dusting" : "sastrugi_snow", b.mesh.vertex_count,
                          b.mesh.triangle_count, MESH_NORMALS | (film ? MESH_COLOURS | MESH_UVS : 0));
    if (ok)
        trace(&b);
    *mesh = b.mesh;
    ARRAY_FREE(&b.cuts);
    pool_free(&pool);
    return ok && context_running(ctx) && mesh_drop_unused_vertices(ctx, mesh);
}

static bool build(Context *ctx, const Scene *scene, const Field *field, bool film, Mesh *mesh) {
    const Terrain *terrain = field->terrain;
    const Mesh *ground = scene_mesh_of(scene, terrain->instance);
    size_t count = ground->vertex_count;
    Pool pool = {ctx};
    Lying lying = {ground,
                   &scene->instances.items[terrain->instance].transform,
                   POOL_NEW(&pool, float, count),
                   POOL_NEW(&pool, float, count),
                   POOL_NEW(&pool, float, count),
                   film ? CELLS_PER_TILE * (float)sqrt(field->area) : 0};
    for (size_t i = 0, v = 0; !pool.failed && i < grid_cells(&terrain->grid); i++) {
        if (isnan(terrain->grid.values[i]))
            continue;
        float cover = lying.cover[v] = field->cover[i];
        lying.level[v] = film ? minf(cover - FILM_COVER[0], FILM_COVER[1] - cover) : cover - BLANKET_COVER;
        lying.depth[v++] = field_depth(field, i);
    }
    bool ok = !pool.failed && blanket_build(ctx, &lying, mesh);
    pool_free(&pool);
    return ok;
}

// Leaves the mesh empty when so coarse a grid has no surface.
static bool build_coarse(Context *ctx, const Field *field, int stride, Mesh *mesh) {
    Terrain terrain;
    Field coarse;
    Scene scene = {0};
    size_t triangles;
    bool ok = field_coarsen(ctx, field, stride, &terrain, &coarse);
    for (size_t i = 0; ok && i < grid_cells(&terrain.grid); i++)
        coarse.cover[i] *= BLANKET_COVER / 0.6f; // it stands for the film too
    bool solid = ok && terrain_has_surface(&terrain);
    if (solid && (ok = terrain_add_to_scene(ctx, "", NULL, &terrain, &scene, &triangles))) {
        Affine to_frame = terrain_grid_to_frame(&terrain), to_grid = affine_inverse(&to_frame);
        Affine to_world = affine_product(&coarse.to_world, &to_grid), *own = &scene.instances.items[0].transform;
        *own = affine_product(&to_world, own);
        ok = build(ctx, &scene, &coarse, false, mesh);
    }
    scene_free(&scene);
    grid_free(&terrain.grid);
    free(coarse.loose);
    free(coarse.cover);
    return ok;
}

// Collapsing edges would let the ground through a blanket so thin, so it is built again on fewer cells.
static bool fit_budget(Context *ctx, const Field *field, size_t most_triangles, Mesh *mesh) {
    bool ok = true;
    for (int stride = 1; ok && mesh->triangle_count > most_triangles;) {
        stride = (int)fmax(stride + 1, stride * sqrt((double)mesh->triangle_count / (double)(most_triangles + 1)));
        mesh_free(mesh);
        ok = build_coarse(ctx, field, stride, mesh);
    }
    return ok;
}

bool blanket_on_cells(Context *ctx, const Scene *scene, const Field *field, bool film, size_t most_triangles,
                      Mesh *mesh) {
    return build(ctx, scene, field, film, mesh) && (film || fit_budget(ctx, field, most_triangles, mesh));
}
