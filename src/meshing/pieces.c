// Measuring, dropping and swelling the pieces of a mesh.
#include "meshing/pieces.h"

#include <string.h>

#include "compute/parallel.h"
#include "compute/sort.h"

static uint32_t root_of(uint32_t *parent, uint32_t v) {
    while (parent[v] != v)
        v = parent[v] = parent[parent[v]];
    return v;
}

static void measure(const Pieces *pieces, const Mesh *mesh, double *volume) {
    for (uint32_t v = 0; v < mesh->vertex_count; v++)
        if (pieces->root[v] == v)
            volume[v] = 0;
    for (size_t t = 0; t < mesh->triangle_count;) {
        uint32_t root = pieces->root[mesh->triangles[t][0]];
        double sum = volume[root];
        for (const uint32_t *v; t < mesh->triangle_count && pieces->root[(v = mesh->triangles[t])[0]] == root; t++)
            sum +=
                prism_volume(mesh->positions[v[0]], mesh->positions[v[1]], mesh->positions[v[2]], pieces->level[root]);
        volume[root] = sum;
    }
}

bool pieces_find(Pool *pool, const Mesh *mesh, Pieces *pieces) {
    size_t count = mesh->vertex_count;
    *pieces = (Pieces){pool->ctx, POOL_NEW(pool, uint32_t, count), POOL_NEW(pool, float, count),
                       POOL_NEW(pool, double, count)};
    if (pool->failed)
        return false;
    uint32_t *parent = pieces->root;
    for (uint32_t v = 0; v < count; v++)
        parent[v] = v;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int k = 1; k < 3; k++) {
            uint32_t first = root_of(parent, mesh->triangles[t][0]), other = root_of(parent, mesh->triangles[t][k]);
            parent[first > other ? first : other] = first > other ? other : first;
        }
    for (uint32_t v = 0; v < count; v++) {
        parent[v] = root_of(parent, v);
        pieces->level[v] = mesh->positions[v].z;
    }
    measure(pieces, mesh, pieces->volume);
    return true;
}

// Keeps the triangles of the pieces whose entry is positive.
static void keep_pieces(const Pieces *pieces, Mesh *mesh, const double *entries) {
    size_t kept = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++)
        if (entries[pieces->root[mesh->triangles[t][0]]] > 0)
            memmove(mesh->triangles[kept++], mesh->triangles[t], sizeof *mesh->triangles);
    mesh->triangle_count = kept;
}

bool pieces_drop_smallest(const Pieces *pieces, Mesh *mesh, size_t most_pieces, size_t most_triangles) {
    size_t count = mesh->vertex_count;
    Pool pool = {pieces->ctx};
    double *triangles = POOL_NEW(&pool, double, count);
    uint32_t *order = POOL_NEW(&pool, uint32_t, count);
    uint64_t *keys = POOL_NEW(&pool, uint64_t, count);
    for (size_t t = 0; !pool.failed && t < mesh->triangle_count; t++)
        triangles[pieces->root[mesh->triangles[t][0]]]++;
    for (size_t v = 0; !pool.failed && v < count; v++)
        keys[v] = sort_key_of((float)-pieces->volume[v]);
    bool ok = !pool.failed && sort_order(pool.ctx, keys, count, order);
    for (size_t k = 0; ok && k < count; k++) {
        size_t size = (size_t)triangles[order[k]];
        if (size && most_pieces && size <= most_triangles)
            most_pieces--, most_triangles -= size;
        else
            triangles[order[k]] = 0;
    }
    if (ok)
        keep_pieces(pieces, mesh, triangles);
    pool_free(&pool);
    return ok;
}

static bool is_astray(const Pieces *pieces, const double *volume, uint32_t root) {
    const double close_enough = 0.02;
    double wanted = pieces->volume[root];
    return wanted > 0 && fabs(wanted - volume[root]) >= close_enough * wanted;
}

// The volume gained per metre that a vertex moves, as a vector.
static void find_growth(const Pieces *pieces, const Mesh *mesh, const double *volume, Stint own, Vec3 *growth) {
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        if (!stint_has_corner(own, v) || !is_astray(pieces, volume, pieces->root[v[0]]))
            continue;
        Vec3 normal = cross3(sub3(mesh->positions[v[1]], mesh->positions[v[0]]),
                             sub3(mesh->positions[v[2]], mesh->positions[v[0]]));
        for (int k = 0; k < 3; k++)
            if (stint_has(own, v[k]))
                growth[v[k]] = along3(growth[v[k]], normal, 1.0f / 6);
    }
}

// One Newton step, which leaves `growth` as zeroed as it found it. Returns whether any vertex moved.
static bool swell(const Pieces *pieces, Mesh *mesh, const double *volume, Vec3 *growth, double *area) {
    bool moved = false;
    PARALLEL_STINTS (pieces->ctx, own, 8192, mesh->vertex_count)
        find_growth(pieces, mesh, volume, own, growth);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        uint32_t root = pieces->root[v];
        if (!is_astray(pieces, volume, root))
            continue;
        // The underside stays, or it would sink through what the piece lies on.
        if (growth[v].z < -0.7f * length3(growth[v]))
            growth[v] = vec3(0, 0, 0);
        area[root] = (v == root ? 0 : area[root]) + length3(growth[v]);
    }
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        uint32_t root = pieces->root[v];
        if (!is_astray(pieces, volume, root) || length3(growth[v]) == 0)
            continue;
        double wanted = pieces->volume[root], missing = wanted - volume[root];
        double distance = fmax(-0.5 * wanted, fmin(missing, wanted)) / area[root];
        mesh->positions[v] = along3(mesh->positions[v], unit3(growth[v]), (float)fmin(distance, 0.25 * cbrt(wanted)));
        growth[v] = vec3(0, 0, 0), moved = true;
    }
    return moved;
}

bool pieces_restore_volumes(const Pieces *pieces, Mesh *mesh) {
    enum { STEPS = 3 };
    Pool pool = {pieces->ctx};
    double *volume = POOL_NEW(&pool, double, mesh->vertex_count), *area = POOL_NEW(&pool, double, mesh->vertex_count);
    Vec3 *growth = POOL_NEW(&pool, Vec3, mesh->vertex_count);
    bool ok = !pool.failed;
    for (int step = 0; ok && step <= STEPS; step++) {
        measure(pieces, mesh, volume);
        if (step == STEPS || !swell(pieces, mesh, volume, growth, area))
            break;
    }
    if (ok)
        keep_pieces(pieces, mesh, volume);
    pool_free(&pool);
    return ok;
}
