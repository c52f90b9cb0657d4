// Taubin's (1995) alternation of shrinking and swelling steps.
#include "meshing/fair.h"

#include "compute/parallel.h"

typedef union Neighbour {
    uint32_t wedge[2];
    struct {
        uint32_t vertex;
        float weight;
    };
} Neighbour;

static void find_neighbours(Context *ctx, const Mesh *mesh, size_t triangles, uint32_t *first, Neighbour *neighbours) {
    mesh_find_wedges(ctx, mesh, triangles, first, &neighbours->wedge);
    PARALLEL_FOR_MANY(ctx, 2048, mesh->vertex_count)
    for (size_t v = 0; v < mesh->vertex_count; v++)
        // Weighing by nearness keeps vertices from sliding toward larger triangles.
        for (Neighbour *n = neighbours + first[v]; n < neighbours + first[v + 1]; n++)
            n->weight = 1 / maxf(length3(sub3(mesh->positions[n->vertex], mesh->positions[v])), 1e-9f);
}

bool mesh_fair(Context *ctx, Mesh *mesh, size_t triangles, const float *freedom) {
    enum { ROUNDS = 16 };
    const float shrink = 0.6f, swell = -0.62f;
    Pool pool = {ctx};
    uint32_t *first = POOL_NEW(&pool, uint32_t, mesh->vertex_count + 1);
    Neighbour *neighbours = POOL_NEW(&pool, Neighbour, 3 * triangles);
    Vec3 *spare = POOL_NEW(&pool, Vec3, mesh->vertex_count);
    if (!pool.failed)
        find_neighbours(ctx, mesh, triangles, first, neighbours);
    for (int round = 0; !pool.failed && round < ROUNDS; round++) {
        const Vec3 *from = round % 2 ? spare : mesh->positions;
        Vec3 *to = round % 2 ? mesh->positions : spare;
        PARALLEL_FOR(ctx, 4096)
        for (size_t v = 0; v < mesh->vertex_count; v++) {
            Vec3 pull = vec3(0, 0, 0);
            float total = 1e-30f;
            for (uint32_t n = first[v]; n < first[v + 1] && freedom[v] > 0; n++) {
                pull = along3(pull, sub3(from[neighbours[n].vertex], from[v]), neighbours[n].weight);
                total += neighbours[n].weight;
            }
            float scale = minf(1 / total, freedom[v] / maxf(length3(pull), 1e-30f));
            to[v] = along3(from[v], pull, scale * (round % 2 ? swell : shrink));
        }
    }
    bool ok = !pool.failed;
    pool_free(&pool);
    return ok;
}
