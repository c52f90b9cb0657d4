// Half-edge collapses ranked by quadric error (Garland and Heckbert 1997), in passes of independent ones.
//
// meshoptimizer is not used here: it has one tolerance for a whole mesh, in floats relative to the
// mesh's size, and does not keep a mesh manifold.
#include "meshing/simplify.h"

#include <string.h>

#include "base/random.h"
#include "compute/parallel.h"
#include "compute/sort.h"
#include "meshing/pieces.h"

enum { MOST_VALENCE = 32, MOST_NEW_VALENCE = 12, RANKS = 3 };

// The area-weighted squared distance to a set of planes, about the vertex that owns it.
typedef struct Quadric {
    float xx, xy, xz, yy, yz, zz;
    Vec3 linear;
    float constant, area;
    float tolerance;
} Quadric;

typedef struct Choice {
    uint32_t target; // NO_INDEX for none
    float cost;      // 1 at the tolerance
} Choice;

typedef struct Simplifier {
    Context *ctx;
    Mesh *mesh;
    Quadric *quadrics;
    Choice *choices;
    uint32_t *first;       // of each vertex's wedges
    uint32_t (*wedges)[2]; // the other two corners of each triangle round a vertex
    uint8_t *stale, *locked;
    uint8_t *ranks;    // of each vertex's cost; RANKS without a choice
    Vec2 *alpha_range; // of the vertices merged into each; NULL without colours
    float slack;       // a factor on all tolerances
} Simplifier;

static Vec3 quadric_times(const Quadric *q, Vec3 v) {
    return vec3(q->xx * v.x + q->xy * v.y + q->xz * v.z, q->xy * v.x + q->yy * v.y + q->yz * v.z,
                q->xz * v.x + q->yz * v.y + q->zz * v.z);
}

static float quadric_at(const Quadric *q, Vec3 offset) {
    return dot3(offset, quadric_times(q, offset)) + 2 * dot3(q->linear, offset) + q->constant;
}

// `offset` leads from the owner of `part` to the owner of `sum`.
static void quadric_add(Quadric *sum, const Quadric *part, Vec3 offset) {
    sum->xx += part->xx, sum->xy += part->xy, sum->xz += part->xz;
    sum->yy += part->yy, sum->yz += part->yz, sum->zz += part->zz;
    sum->linear = add3(sum->linear, add3(part->linear, quadric_times(part, offset)));
    sum->constant += maxf(quadric_at(part, offset), 0);
    sum->area += part->area;
    sum->tolerance = minf(sum->tolerance, 2 * part->tolerance);
}

static void find_wedges(Simplifier *s) {
    mesh_find_wedges(s->ctx, s->mesh, s->mesh->triangle_count, s->first, s->wedges);
}

static uint32_t valence(const Simplifier *s, uint32_t v) {
    return s->first[v + 1] - s->first[v];
}

static void start_quadric(Simplifier *s, uint32_t v, float tolerance) {
    const Vec3 *p = s->mesh->positions;
    Quadric *q = &s->quadrics[v];
    for (uint32_t w = s->first[v]; w < s->first[v + 1]; w++) {
        Vec3 n = cross3(sub3(p[s->wedges[w][0]], p[v]), sub3(p[s->wedges[w][1]], p[v]));
        float area = length3(n), inverse = area > 0 ? 1 / area : 0;
        q->xx += n.x * n.x * inverse, q->xy += n.x * n.y * inverse, q->xz += n.x * n.z * inverse;
        q->yy += n.y * n.y * inverse, q->yz += n.y * n.z * inverse, q->zz += n.z * n.z * inverse;
        q->area += area;
    }
    q->tolerance = tolerance;
}

// The link condition: the two ends share only the two neighbours across their edge.
static bool stays_manifold(const Simplifier *s, uint32_t u, uint32_t v) {
    int shared = 0;
    for (uint32_t a = s->first[u]; a < s->first[u + 1]; a++)
        for (uint32_t b = s->first[v]; b < s->first[v + 1]; b++)
            if (s->wedges[a][0] == s->wedges[b][0] && (++shared > 2 || valence(s, s->wedges[a][0]) <= 3))
                return false;
    return shared == 2;
}

// No triangle turns over or becomes a needle that it was not.
static bool stays_shapely(const Simplifier *s, uint32_t u, uint32_t v) {
    const float least_cosine = 0.5f, least_fatness = 0.01f;
    const Vec3 *p = s->mesh->positions;
    for (uint32_t w = s->first[u]; w < s->first[u + 1]; w++) {
        uint32_t a = s->wedges[w][0], b = s->wedges[w][1];
        if (a == v || b == v)
            continue;
        Vec3 side = sub3(p[b], p[a]), from = sub3(p[u], p[a]), to = sub3(p[v], p[a]);
        Vec3 before = cross3(side, from), after = cross3(side, to);
        float was = length3(before), is = length3(after), base = dot3(side, side);
        float fatness = is / (base + dot3(to, to) + 1e-30f), fatness_before = was / (base + dot3(from, from) + 1e-30f);
        if (fatness < minf(least_fatness, 0.7f * fatness_before) ||
            (fatness_before > 1e-3f && dot3(before, after) < least_cosine * was * is))
            return false;
    }
    return true;
}

static float cost_of(const Simplifier *s, uint32_t u, uint32_t v) {
    const float shading = 0.05f, alpha_step = 0.22f;
    const Mesh *mesh = s->mesh;
    const Quadric *q = &s->quadrics[u];
    Vec3 way = sub3(mesh->positions[v], mesh->positions[u]), turn = sub3(mesh->normals[v], mesh->normals[u]);
    // A normal that is carried far across a flat stretch shows, even where the shape is right.
    float error = fabsf(quadric_at(q, way)) / maxf(q->area, 1e-30f) +
                  square(shading) * minf(dot3(turn, turn), 1) * dot3(way, way);
    float cost = error / square(s->slack * q->tolerance + 1e-12f);
    if (s->alpha_range) {
        float alpha = mesh->colours[v].w;
        cost = maxf(cost,
                    square(maxf(s->alpha_range[u].y - alpha, alpha - s->alpha_range[u].x) / (alpha_step * s->slack)));
    }
    return cost;
}

static Choice choose(const Simplifier *s, uint32_t u) {
    uint32_t count = valence(s, u);
    float costs[MOST_VALENCE], ranks[MOST_VALENCE], longest = 1e-30f;
    if (count > MOST_VALENCE)
        return (Choice){NO_INDEX};
    for (uint32_t k = 0; k < count; k++) {
        uint32_t v = s->wedges[s->first[u] + k][0];
        Vec3 way = sub3(s->mesh->positions[v], s->mesh->positions[u]);
        costs[k] = count + valence(s, v) - 4 <= MOST_NEW_VALENCE || count <= 4 ? cost_of(s, u, v) : INFINITY;
        ranks[k] = dot3(way, way);
        longest = maxf(longest, ranks[k]);
    }
    for (uint32_t k = 0; k < count; k++) // among equals, the shortest edge
        ranks[k] = costs[k] <= 1 ? costs[k] + 0.1f * ranks[k] / longest : INFINITY;
    for (;;) {
        uint32_t best = 0;
        for (uint32_t k = 1; k < count; k++)
            best = ranks[k] < ranks[best] ? k : best;
        if (count == 0 || isinf(ranks[best]))
            return (Choice){NO_INDEX};
        uint32_t v = s->wedges[s->first[u] + best][0];
        if (stays_shapely(s, u, v) && stays_manifold(s, u, v))
            return (Choice){v, costs[best]};
        ranks[best] = INFINITY;
    }
}

enum { FREE, BESIDE_COLLAPSE, COLLAPSED };

static void merge(Simplifier *s, uint32_t u, uint32_t v) {
    quadric_add(&s->quadrics[v], &s->quadrics[u], sub3(s->mesh->positions[v], s->mesh->positions[u]));
    if (s->alpha_range)
        s->alpha_range[v] =
            vec2(minf(s->alpha_range[v].x, s->alpha_range[u].x), maxf(s->alpha_range[v].y, s->alpha_range[u].y));
}

static void lock_ring(Simplifier *s, uint32_t u) {
    for (uint32_t w = s->first[u]; w < s->first[u + 1]; w++)
        s->locked[s->wedges[w][0]] = BESIDE_COLLAPSE;
    s->locked[u] = COLLAPSED;
}

static Stint rewrite_triangles(Simplifier *s, Stint own) {
    Mesh *mesh = s->mesh;
    size_t kept = own.first;
    for (size_t t = own.first; t < own.end; t++) {
        uint32_t v[3];
        for (int k = 0; k < 3; k++) {
            v[k] = mesh->triangles[t][k];
            v[k] = s->locked[v[k]] == COLLAPSED ? s->choices[v[k]].target : v[k];
        }
        memcpy(mesh->triangles[kept], v, sizeof v);
        kept += v[0] != v[1] && v[1] != v[2] && v[2] != v[0];
    }
    return (Stint){own.first, kept};
}

// No two collapses have one target, since that is in the ring that the first locks.
static void collapse(Simplifier *s) {
    Mesh *mesh = s->mesh;
    Stint kept[MOST_STINTS] = {0};
    PARALLEL_FOR_MANY(s->ctx, 2048, mesh->vertex_count)
    for (uint32_t u = 0; u < mesh->vertex_count; u++)
        if (s->locked[u] == COLLAPSED)
            merge(s, u, s->choices[u].target);
    PARALLEL_STINTS (s->ctx, own, 8192, mesh->triangle_count)
        kept[own.index] = rewrite_triangles(s, own);
    mesh->triangle_count = stints_close_up(kept, mesh->triangles, sizeof *mesh->triangles);
}

// Makes up to `most` collapses, cheapest first, none beside another. Returns how many.
static size_t run_pass(Simplifier *s, size_t most) {
    static const float rank_limits[RANKS] = {0.03f, 0.3f, 1};
    size_t count = s->mesh->vertex_count, made = 0;
    find_wedges(s);
    PARALLEL_FOR(s->ctx, 2048)
    for (uint32_t u = 0; u < count; u++) {
        uint32_t target = s->choices[u].target;
        // A choice holds until the ring round its vertex changes, or the link condition with it.
        if (s->stale[u] || (target != NO_INDEX && !stays_manifold(s, u, target)))
            s->choices[u] = choose(s, u);
        Choice choice = s->choices[u];
        s->locked[u] = FREE, s->ranks[u] = 0;
        for (int rank = 0; rank < RANKS; rank++)
            s->ranks[u] += choice.target == NO_INDEX || choice.cost > rank_limits[rank];
    }
    for (int rank = 0; rank < RANKS; rank++)
        for (const uint8_t *at = s->ranks; made < most && (at = memchr(at, rank, count - (size_t)(at - s->ranks)));
             at++) {
            uint32_t u = (uint32_t)(at - s->ranks);
            if (!s->locked[u] && !s->locked[s->choices[u].target])
                lock_ring(s, u), made++;
        }
    collapse(s);
    memcpy(s->stale, s->locked, count);
    return made;
}

// Raises the tolerances until the mesh fits.
static bool meet_budget(Simplifier *s, const Pieces *pieces, size_t most_triangles) {
    enum { TRIANGLES_PER_PIECE = 24 };
    const float greatest_slack = 1e5f;
    Mesh *mesh = s->mesh;
    if (!pieces_drop_smallest(pieces, mesh, most_triangles / TRIANGLES_PER_PIECE + 1, SIZE_MAX))
        return false;
    memset(s->stale, 1, mesh->vertex_count);
    while (mesh->triangle_count > most_triangles && s->slack < greatest_slack && context_running(s->ctx)) {
        size_t before = mesh->triangle_count;
        if (2 * run_pass(s, (before - most_triangles + 1) / 2) <= before / 20) {
            s->slack *= 1.5f;
            memset(s->stale, 1, mesh->vertex_count);
        }
    }
    return mesh->triangle_count <= most_triangles || pieces_drop_smallest(pieces, mesh, SIZE_MAX, most_triangles);
}

// Moves each vertex that repeats an earlier one's position by a few roundings.
static bool part_twins(Context *ctx, Mesh *mesh) {
    size_t slots = 2 * mesh->vertex_count + 1;
    uint64_t *seen = NEW(ctx, uint64_t, slots);
    for (size_t v = 0; seen && v < mesh->vertex_count; v++) {
        Vec3 *p = &mesh->positions[v];
        for (bool repeated = true; repeated;) {
            uint64_t hash = random_key(random_key(sort_key_of(p->x), sort_key_of(p->y)), sort_key_of(p->z)) | 1;
            size_t slot = hash % slots;
            while (seen[slot] && seen[slot] != hash)
                slot = (slot + 1) % slots;
            repeated = seen[slot] == hash;
            seen[slot] = hash;
            p->z += repeated ? 1e-5f + 1e-6f * largest3(*p) : 0;
        }
    }
    bool ok = seen != NULL;
    free(seen);
    return ok;
}

bool mesh_simplify(Context *ctx, Mesh *mesh, const float *tolerance, size_t most_triangles) {
    size_t count = mesh->vertex_count;
    Pool pool = {ctx};
    Simplifier s = {ctx,
                    mesh,
                    POOL_NEW(&pool, Quadric, count),
                    POOL_NEW(&pool, Choice, count),
                    POOL_NEW(&pool, uint32_t, count + 1),
                    pool_new(&pool, 3 * mesh->triangle_count, sizeof *s.wedges),
                    POOL_NEW(&pool, uint8_t, count),
                    POOL_NEW(&pool, uint8_t, count),
                    POOL_NEW(&pool, uint8_t, count),
                    mesh->colours ? POOL_NEW(&pool, Vec2, count) : NULL,
                    1};
    Pieces pieces;
    bool ok = !pool.failed && pieces_find(&pool, mesh, &pieces);
    if (ok) {
        find_wedges(&s);
        PARALLEL_FOR(ctx, 4096)
        for (uint32_t v = 0; v < count; v++) {
            start_quadric(&s, v, tolerance[v]);
            s.stale[v] = true;
            if (s.alpha_range)
                s.alpha_range[v] = vec2(mesh->colours[v].w, mesh->colours[v].w);
        }
        // The last few collapses would each cost a whole pass.
        while (context_running(ctx) && 2 * run_pass(&s, SIZE_MAX) > mesh->triangle_count / 25)
            continue;
        ok = (mesh->triangle_count <= most_triangles || meet_budget(&s, &pieces, most_triangles)) &&
             pieces_restore_volumes(&pieces, mesh);
    }
    pool_free(&pool);
    return ok && context_running(ctx) && mesh_drop_unused_vertices(ctx, mesh) && part_twins(ctx, mesh);
}

bool mesh_simplify_evenly(Context *ctx, Mesh *mesh, float tolerance, size_t most_triangles) {
    if (!mesh->triangle_count)
        return true;
    float *tolerances = NEW(ctx, float, mesh->vertex_count);
    for (size_t v = 0; tolerances && v < mesh->vertex_count; v++)
        tolerances[v] = tolerance;
    bool ok = tolerances && mesh_simplify(ctx, mesh, tolerances, most_triangles);
    free(tolerances);
    return ok;
}
