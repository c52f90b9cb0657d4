// Longest-edge bisection, and displacement.
#include "meshing/subdivide.h"

#include <string.h>

#include "compute/parallel.h"
#include "compute/sort.h"

typedef struct Edge {
    uint32_t ends[2];
} Edge;

static bool widen(Context *ctx, void *values_pointer, size_t width, size_t count, const Edge *edges, size_t added) {
    float *old, *values;
    memcpy(&old, values_pointer, sizeof old);
    if (!old)
        return true;
    if (!(values = NEW(ctx, float, (count + added + 1) * width)))
        return false;
    parallel_copy(ctx, values, old, count * width * sizeof *values);
    for (size_t k = 0; k < added * width; k++)
        values[count * width + k] =
            (old[edges[k / width].ends[0] * width + k % width] + old[edges[k / width].ends[1] * width + k % width]) / 2;
    free(old);
    memcpy(values_pointer, &values, sizeof values);
    return true;
}

static bool add_midpoints(Context *ctx, Mesh *mesh, const Edge *edges, size_t added) {
    size_t count = mesh->vertex_count;
    bool ok = widen(ctx, &mesh->positions, 3, count, edges, added) &&
              widen(ctx, &mesh->normals, 3, count, edges, added) &&
              widen(ctx, &mesh->tangents, 4, count, edges, added) && widen(ctx, &mesh->colours, 4, count, edges, added);
    for (int set = 0; ok && set < UV_SETS; set++)
        ok = widen(ctx, &mesh->uvs[set], 2, count, edges, added);
    for (size_t v = count; ok && v < count + added; v++) {
        if (mesh->normals)
            mesh->normals[v] = unit3(mesh->normals[v]);
        if (mesh->tangents) {
            Vec3 t = unit3(vec3(mesh->tangents[v].x, mesh->tangents[v].y, mesh->tangents[v].z));
            mesh->tangents[v] = (Vec4){t.x, t.y, t.z, copysignf(1, mesh->tangents[v].w)};
        }
    }
    mesh->vertex_count += ok ? added : 0;
    return ok;
}

static float edge_length(const Mesh *mesh, uint32_t a, uint32_t b) {
    return length3(sub3(mesh->positions[a], mesh->positions[b]));
}

// Splits a triangle at its longest edge that has a midpoint, and then its halves. Edge k follows corner k.
// NOLINTNEXTLINE(misc-no-recursion): at most three deep
static void split(const Mesh *mesh, const uint32_t v[3], const uint32_t middles[3], uint32_t (**out)[3]) {
    int cut = -1;
    for (int k = 0; k < 3; k++)
        if (middles[k] != NO_INDEX &&
            (cut < 0 || edge_length(mesh, v[k], v[(k + 1) % 3]) > edge_length(mesh, v[cut], v[(cut + 1) % 3])))
            cut = k;
    if (cut < 0) {
        memcpy((*out)++, v, 3 * sizeof *v);
        return;
    }
    int next = (cut + 1) % 3, last = (cut + 2) % 3;
    split(mesh, (uint32_t[]){v[cut], middles[cut], v[last]}, (uint32_t[]){NO_INDEX, NO_INDEX, middles[last]}, out);
    split(mesh, (uint32_t[]){middles[cut], v[next], v[last]}, (uint32_t[]){NO_INDEX, middles[next], NO_INDEX}, out);
}

// Each side that is cut adds one triangle.
static void split_run(const Mesh *mesh, const uint32_t *middles, Stint own, uint32_t (*out)[3]) {
    out += own.first;
    for (size_t e = 0; e < 3 * own.first; e++)
        out += middles[e] != NO_INDEX;
    for (size_t t = own.first; t < own.end; t++)
        split(mesh, mesh->triangles[t], &middles[3 * t], &out);
}

// One round. `*cuts` is how many sides of triangles it cut.
static bool halve(Context *ctx, Mesh *mesh, EdgeTest *is_too_long, const void *user, size_t *cuts) {
    size_t sides = 3 * mesh->triangle_count, added = 0;
    Pool pool = {ctx};
    uint32_t *middles = POOL_NEW(&pool, uint32_t, sides), (*triangles)[3] = NULL;
    size_t count = 0;
    PRAGMA(omp parallel for schedule(dynamic, 8192) num_threads(ctx->threads) reduction(+ : count))
    for (size_t e = 0; e < (pool.failed ? 0 : sides); e++) {
        uint32_t a = mesh->triangles[e / 3][e % 3], b = mesh->triangles[e / 3][(e + 1) % 3];
        middles[e] = is_too_long(user, mesh, a < b ? a : b, a < b ? b : a) ? 0 : NO_INDEX;
        count += middles[e] == 0;
    }
    *cuts = count;
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count), *cut_sides = POOL_NEW(&pool, uint32_t, count);
    Edge *edges = POOL_NEW(&pool, Edge, count);
    for (size_t e = 0, k = 0; !pool.failed && k < count; e++) {
        uint32_t a = mesh->triangles[e / 3][e % 3], b = mesh->triangles[e / 3][(e + 1) % 3];
        if (middles[e] == 0)
            keys[k] = a < b ? (uint64_t)a << 32 | b : (uint64_t)b << 32 | a, cut_sides[k++] = (uint32_t)e;
    }
    bool ok = !pool.failed && sort_order(ctx, keys, count, order);
    for (size_t k = 0; ok && k < count; k++) {
        uint64_t key = keys[order[k]];
        if (k == 0 || key != keys[order[k - 1]])
            edges[added++] = (Edge){{(uint32_t)(key >> 32), (uint32_t)key}};
        middles[cut_sides[order[k]]] = (uint32_t)(mesh->vertex_count + added - 1);
    }
    if (ok && *cuts && add_midpoints(ctx, mesh, edges, added) &&
        (triangles = memory_new(ctx, mesh->triangle_count + *cuts + 1, sizeof *triangles))) {
        PARALLEL_STINTS (ctx, own, 8192, mesh->triangle_count)
            split_run(mesh, middles, own, triangles);
        free(mesh->triangles);
        mesh->triangles = triangles;
        mesh->triangle_count += *cuts;
    }
    pool_free(&pool);
    return context_running(ctx);
}

static bool refine(Context *ctx, Mesh *mesh, EdgeTest *is_too_long, const void *user, int most_rounds) {
    size_t cuts = 1;
    for (int round = 0; cuts && round < most_rounds; round++)
        if (!halve(ctx, mesh, is_too_long, user, &cuts))
            return false;
    return true;
}

bool mesh_refine(Context *ctx, Mesh *mesh, EdgeTest *is_too_long, const void *user) {
    return refine(ctx, mesh, is_too_long, user, 24);
}

static bool is_longer(const void *longest, const Mesh *mesh, uint32_t a, uint32_t b) {
    return edge_length(mesh, a, b) > *(const float *)longest;
}

bool mesh_subdivide(Context *ctx, Mesh *mesh, float longest) {
    return refine(ctx, mesh, is_longer, &longest, 16);
}

bool mesh_displace(Context *ctx, Mesh *mesh, const float *heights) {
    size_t count = mesh->vertex_count;
    Pool pool = {ctx};
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count);
    Vec3 *outward = POOL_NEW(&pool, Vec3, count);
    for (size_t t = 0; !pool.failed && t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        Vec3 across = cross3(sub3(mesh->positions[v[1]], mesh->positions[v[0]]),
                             sub3(mesh->positions[v[2]], mesh->positions[v[0]]));
        for (int k = 0; k < 3; k++)
            outward[v[k]] = add3(outward[v[k]], across);
    }
    for (size_t v = 0; !pool.failed && v < count; v++)
        keys[v] = point_key(0, mesh->positions[v]);
    bool ok = !pool.failed && sort_order(ctx, keys, count, order);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        Vec3 move = {0};
        for (; end < count && keys[order[end]] == keys[order[first]]; end++)
            move = along3(move, unit3(outward[order[end]]), heights[order[end]]);
        for (size_t k = first; k < end; k++)
            mesh->positions[order[k]] = along3(mesh->positions[order[k]], move, 1 / (float)(end - first));
    }
    pool_free(&pool);
    return ok;
}
