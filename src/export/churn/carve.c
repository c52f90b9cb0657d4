// Pressing the plots into the cover's own mesh, which is cut finer near them and so stays closed and has no seam.
//
// Where the cover has become points it sinks to the floor, a little within their border, so that the two surfaces
// cross.
#include <string.h>

#include "compute/parallel.h"
#include "export/churn/parts.h"
#include "export/snow_look.h"
#include "meshing/pieces.h"
#include "meshing/simplify.h"
#include "meshing/subdivide.h"

static const float FIRST_DIP = 3, FIRST_SUNK = 5.5f, ALL_SUNK = 7.5f; // posts within that border
static const float DIP = 0.06f;   // posts' widths, by which it has gone under them before it sinks
static const float LEFT = 0.004f; // of its thickness, where it has sunk
static const float SUNK_EDGE = 5; // the longest there, in posts
enum { PYRAMID_LEVELS = 24 };

typedef struct Carver {
    const Plots *plots;
    bool sinks;    // anywhere, so that its underside moves too
    Bricks detail; // a pyramid of the changed plots, by level; those that need the finest triangles have a weight
} Carver;

// Whether the cover lies untouched at a place beside a plot, on its level.
static bool lies_beside(const Plots *plots, const Plot *plot, int dx, int dy) {
    FOR_LEVELS(plots, plot->at[0] + dx, plot->at[1] + dy, p) {
        const Plot *other = &plots->list.items[p];
        if (!other->is_sown && other->low < plot->high && other->high > plot->low)
            return true;
    }
    return false;
}

static bool find_detail(Context *ctx, Carver *c) {
    for (const Plot *plot = c->plots->list.items; plot < c->plots->list.items + c->plots->list.count; plot++) {
        bool wanted = plot->is_changed && !plot->is_sown;
        c->sinks |= plot->is_sown;
        for (int k = 0; k < 9 && plot->is_sown; k++)
            wanted |= lies_beside(c->plots, plot, k % 3 - 1, k / 3 - 1);
        for (int level = 0; plot->is_changed && level < PYRAMID_LEVELS; level++)
            if (!bricks_add(ctx, &c->detail, plot->at[0] >> level, plot->at[1] >> level, level, wanted))
                return false;
    }
    return true;
}

static bool is_too_long(const void *carving, const Mesh *mesh, uint32_t a, uint32_t b) {
    const Carver *c = carving;
    Vec3 from = mesh->positions[a], to = mesh->positions[b], middle = scale3(add3(from, to), 0.5f);
    float length = length2(plan(sub3(to, from))) / c->plots->cell;
    if (length < 1.1f || (!c->sinks && maxf(mesh->normals[a].z, mesh->normals[b].z) < -0.5f))
        return false;
    int level = (int)clampf(ceilf(log2f(length / PLOT_SIDE)), 0, PYRAMID_LEVELS - 1);
    PlotRange range = plots_under(c->plots, box_padded((Box){middle, middle}, (0.6f * length + 1) * c->plots->cell));
    for (int k = 0; k < 2; k++)
        range.low[k] >>= level, range.high[k] >>= level;
    FOR_RANGE(range, x, y) {
        uint32_t found = bricks_find(&c->detail, x, y, level);
        if (found != NO_INDEX && (length > SUNK_EDGE || c->detail.items[found].weight > 0))
            return true;
    }
    return false;
}

float sown_within(const Plots *plots, uint32_t post) {
    const Plot *plot = &plots->list.items[post / PLOT_POSTS];
    float x = (float)(post & 7) + 0.5f, y = (float)(post >> 3 & 7) + 0.5f, within = plot->is_sown ? PLOT_SIDE : 0;
    for (int k = 0; k < 9 && plot->is_sown; k++) {
        int dx = k % 3 - 1, dy = k / 3 - 1;
        float away = length2(vec2(dx < 0 ? x : dx > 0 ? PLOT_SIDE - x : 0, dy < 0 ? y : dy > 0 ? PLOT_SIDE - y : 0));
        within = away < within && k != 4 && lies_beside(plots, plot, dx, dy) ? away : within;
    }
    return within;
}

// How far the cover at a post has sunk for points, from 0 to 1.
static float sunk_share(const Plots *plots, uint32_t post) {
    float within = sown_within(plots, post);
    float dip =
        minf(DIP * plots->cell / (plots->posts.items[post].rest - plots->posts.items[post].floor + 1e-9f), 0.5f);
    return lerpf(dip * saturate((within - FIRST_DIP) / (FIRST_SUNK - FIRST_DIP)), 1,
                 saturate((within - FIRST_SUNK) / (ALL_SUNK - FIRST_SUNK)));
}

typedef struct Lift {
    float height, sunk;
    Vec2 slope;
} Lift;

// What lies between a post's floor and its old top is squeezed or stretched with it.
static float lift_of(const Plots *plots, uint32_t index, float height, float sunk) {
    const Post *post = &plots->posts.items[index];
    float thickness = post->rest - post->floor, share = maxf(height - post->floor, 0) / thickness;
    float change =
        lerpf(maxf(post->top, post->floor + LEFT * thickness), post->floor + LEFT * thickness, sunk) - post->rest;
    return change * (change > 0 ? minf(share, 1) : minf(share, 3)) - sunk * (0.1f * plots->cell + 0.012f * thickness);
}

// A quadratic spline of the nine nearest posts.
static Lift lift_at(const Plots *plots, const float *sunk, Vec3 point) {
    Vec2 at = scale2(plan(point), 1 / plots->cell), off = vec2(at.x - floorf(at.x) - 0.5f, at.y - floorf(at.y) - 0.5f);
    float weights[2][3], slopes[2][3], lifts[9], sum = 1e-9f;
    bool found[9];
    Lift lift = {0};
    for (int axis = 0; axis < 2; axis++) {
        float t = axis ? off.y : off.x;
        weights[axis][0] = 0.5f * square(0.5f - t), weights[axis][1] = 0.75f - t * t,
        weights[axis][2] = 0.5f * square(0.5f + t);
        slopes[axis][0] = t - 0.5f, slopes[axis][1] = -2 * t, slopes[axis][2] = t + 0.5f;
    }
    for (int k = 0; k < 9; k++) {
        uint32_t post =
            plots_post(plots, cell_of(at.x) + k % 3 - 1, cell_of(at.y) + k / 3 - 1, point.z, 4 * plots->cell);
        float weight = (found[k] = post != NO_INDEX) ? weights[0][k % 3] * weights[1][k / 3] : 0;
        lifts[k] = found[k] ? lift_of(plots, post, point.z, sunk[post]) : 0;
        sum += weight, lift.height += weight * lifts[k], lift.sunk += found[k] ? weight * sunk[post] : 0;
    }
    lift.height /= sum, lift.sunk = sum > 1e-6f ? lift.sunk / sum : NAN;
    for (int k = 0; k < 9; k++)
        if (found[k])
            lift.slope = add2(lift.slope,
                              scale2(vec2(slopes[0][k % 3] * weights[1][k / 3], weights[0][k % 3] * slopes[1][k / 3]),
                                     (lifts[k] - lift.height) / plots->cell));
    return lift;
}

// A piece that has all but sunk would leave its lips hanging in the air.
static bool drop_sunk_pieces(Context *ctx, Mesh *mesh, const float *sunk) {
    Pool pool = {ctx};
    Pieces pieces;
    float *balance = POOL_NEW(&pool, float, mesh->vertex_count);
    bool ok = balance && pieces_find(&pool, mesh, &pieces);
    size_t kept = 0;
    for (size_t v = 0; ok && v < mesh->vertex_count; v++)
        balance[pieces.root[v]] += isnan(sunk[v]) ? -0.05f : sunk[v] > 0.9f ? 0.01f : -1;
    for (size_t t = 0; ok && t < mesh->triangle_count; t++)
        if (balance[pieces.root[mesh->triangles[t][0]]] <= 0)
            memmove(mesh->triangles[kept++], mesh->triangles[t], sizeof *mesh->triangles);
    mesh->triangle_count = ok ? kept : mesh->triangle_count;
    pool_free(&pool);
    return ok && mesh_drop_unused_vertices(ctx, mesh);
}

static bool carve(Context *ctx, const Carver *c, Mesh *mesh, size_t most_triangles) {
    const Plots *plots = c->plots;
    Pool pool = {ctx};
    bool ok = mesh_refine(ctx, mesh, is_too_long, c);
    float *sunk = POOL_NEW(&pool, float, plots->posts.count), *shares = POOL_NEW(&pool, float, mesh->vertex_count);
    if (!ok || pool.failed) {
        pool_free(&pool);
        return false;
    }
    PARALLEL_FOR(ctx, 4096)
    for (uint32_t post = 0; post < plots->posts.count; post++)
        sunk[post] = sunk_share(plots, post);
    PARALLEL_FOR(ctx, 1024)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        Lift lift = lift_at(plots, sunk, mesh->positions[v]);
        Vec3 *normal = &mesh->normals[v];
        mesh->positions[v].z += lift.height, shares[v] = lift.sunk;
        *normal = unit3(along3(*normal, at_height(lift.slope, 0), lift.sunk > 0 ? 0 : -maxf(normal->z, 0)));
    }
    ok = !c->sinks || drop_sunk_pieces(ctx, mesh, shares);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        shares[v] = 0.05f * plots->cell;
    ok = ok && (mesh->triangle_count <= most_triangles || mesh_simplify(ctx, mesh, shares, most_triangles)) &&
         (!mesh->tangents || snow_add_tangents(ctx, mesh, vec2(1, 0)));
    pool_free(&pool);
    return ok;
}

// Under a budget, points get half of it.
bool churn_carve(Context *ctx, World *world, size_t first, size_t most_triangles, Appearance *added) {
    const Churn *churn = &world->churn;
    Scene *scene = &world->model.scene;
    Carver c = {&churn->plots};
    Mesh layer = {0};
    most_triangles /= churn->clods.points.count && most_triangles != SIZE_MAX ? 2 : 1;
    bool ok = find_detail(ctx, &c);
    if (churn->spread.floors.count)
        ok = ok && spread_mesh(ctx, &churn->spread, &layer) && carve(ctx, &c, &layer, most_triangles) &&
             churn_add_object(ctx, world, &layer, "", added);
    for (size_t i = first; ok && churn->kind == GROUND_SNOW && churn->plots.list.count && i < scene->instances.count;
         i++) {
        Mesh *mesh = &scene->meshes.items[scene->instances.items[i].mesh];
        if (strcmp(mesh->name, "sastrugi_snow") != 0)
            continue;
        added->triangles -= mesh->triangle_count, added->volume -= mesh_volume(mesh);
        ok = carve(ctx, &c, mesh, most_triangles > added->triangles ? most_triangles - added->triangles : 0);
        added->triangles += mesh->triangle_count, added->volume += mesh_volume(mesh);
        Material *material = &scene->materials.items[mesh->material];
        material->colour = churn_plain_material(churn).colour, material->wetness = churn->wetness,
        material->is_overlapped = churn->clods.points.count > 0;
    }
    mesh_free(&layer);
    bricks_free(&c.detail);
    return ok;
}
