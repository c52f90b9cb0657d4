// A lake's closed mesh: marching squares over the cells' centres, with a shore wherever a ray finds one.
//
// Every vertex of the surface has a twin on the bed. Pictures of a sea get ever wider cells beyond the lake's edges.
#include "export/water/parts.h"

enum { OUTER_CELLS = 60 };
static const float OUTER_GROWTH = 1.135f;
static const float CLIFF = 2;       // cells; water is not joined over a higher fall
static const float SINKING = 0.02f; // cells, by which it enters walls so that no air comes between

typedef struct Pillar {
    Vec3 top, bottom, velocity;
    float foam;
    bool side_hidden, bottom_hidden;
} Pillar;

typedef struct Mesher {
    Context *ctx;
    const Showing *showing;
    const Lake *lake;
    Sea sea;
    int margin, size[2];  // of the lattice, which has a dry ring
    uint32_t (*known)[5]; // by node: its pillar, and those of its four shores; counted from 1
    ARRAY(Pillar) pillars;
    Indices tops, others; // corners of triangles: twice a pillar, plus one for its bottom
} Mesher;

typedef struct Node {
    size_t index, cell;
    Vec2 at;
    float spacing; // of the lattice there
    bool wet, beyond;
} Node;

static Node node_at(const Mesher *m, int x, int y) {
    const Lake *lake = m->lake;
    Node node = {(size_t)y * (size_t)m->size[0] + (size_t)x, .spacing = lake->cell};
    int place[2] = {x, y};
    float outward[2];
    for (int axis = 0; axis < 2; axis++) {
        int wanted = place[axis] - 1 - m->margin, last = (axis ? lake->rows : lake->columns) - 2 * LAKE_RING - 1;
        place[axis] = wanted < 0 ? 0 : wanted > last ? last : wanted;
        float growth = wanted == place[axis] ? 1 : powf(OUTER_GROWTH, (float)abs(wanted - place[axis]));
        outward[axis] = copysignf(lake->cell * (growth - 1) / (OUTER_GROWTH - 1), (float)wanted);
        node.spacing = maxf(node.spacing, lake->cell * growth);
    }
    node.cell = (size_t)(place[1] + LAKE_RING) * (size_t)lake->columns + (size_t)(place[0] + LAKE_RING);
    node.at = add2(lake_centre(lake, node.cell), vec2(outward[0], outward[1]));
    node.beyond = node.spacing > lake->cell;
    node.wet =
        x > 0 && y > 0 && x + 1 < m->size[0] && y + 1 < m->size[1] && lake->depth[node.cell] > 10 * lake_dryness(lake);
    return node;
}

// Inside a hull the surface sinks to its bottom, or an open boat would be full.
static float surface_at(const Mesher *m, const Node *node) {
    const Lake *lake = m->lake;
    const Waters *waters = &m->showing->world->waters;
    size_t c = node->cell, columns = (size_t)lake->columns;
    float level = lake->level[c], deepest = waters->plan.sea.depth;
    if (node->beyond && m->margin) {
        float open = lake->sea_level + sea_height(&m->sea, node->at, waters->plan.time, 3.5f * node->spacing);
        float trust = maxf(smoothstep(0.55f * deepest, 0.9f * deepest, lake->sea_level - lake->bed[c]),
                           smoothstep(2, 40, node->spacing / lake->cell));
        return maxf(lerpf(level, open, trust), lake->ground[c] + lake_dryness(lake));
    }
    float keel =
        maxf(maxf(lake->keel[c - 1], lake->keel[c + 1]), maxf(lake->keel[c - columns], lake->keel[c + columns]));
    return keel < FULL_SILL && lake->keel[c] < FULL_SILL
               ? maxf(minf(level, lake->keel[c]), lake->ground[c] + lake_dryness(lake))
               : level;
}

// Ways count anticlockwise from east.
static bool are_joined(const Mesher *m, const Node *a, const Node *b, int way) {
    const Lake *lake = m->lake;
    if (!a->wet || !b->wet || a->cell == b->cell)
        return a->wet && b->wet;
    float sill = lake->sills[way % 2][way < 2 ? a->cell : b->cell],
          low = minf(lake->level[a->cell], lake->level[b->cell]);
    return low > sill && low > maxf(lake->ground[a->cell], lake->ground[b->cell]) - CLIFF * lake->cell;
}

// In a file, a film must not gain much volume by it.
static float sinking_at(const Mesher *m, const Node *node) {
    float usual = SINKING * m->lake->cell;
    return m->showing->drawn ? usual : clampf(0.02f * (float)m->lake->depth[node->cell], 0.02f * usual, usual);
}

static Pillar centre_pillar(const Mesher *m, const Node *node) {
    const Lake *lake = m->lake;
    size_t c = node->cell;
    Pillar pillar = {at_height(node->at, surface_at(m, node)),
                     at_height(node->at, lake->ground[c] - sinking_at(m, node)),
                     {lake->velocity[0][c], lake->velocity[1][c], 0},
                     lake->foam[c]};
    Hit hit;
    pillar.foam *= smoothstep(30, 3, node->spacing / lake->cell);
    pillar.bottom_hidden = m->showing->drawn && (node->beyond ||
                                                 !rays_hit(m->showing->walls, raised(pillar.bottom, 0.2f * lake->cell),
                                                           vec3(0, 0, -1), lake->cell, &hit) ||
                                                 hit_is_opaque(m->showing, &hit));
    return pillar;
}

// The surface runs on level to a bank or a wall, or comes down to ground that it is spreading over.
static Pillar shore_pillar(const Mesher *m, const Node *node, const Node *other) {
    const Lake *lake = m->lake;
    Pillar pillar = centre_pillar(m, node);
    float depth = pillar.top.z - lake->ground[node->cell], ground = lake->ground[other->cell],
          gap = SINKING * lake->cell;
    bool ends = other->cell == node->cell || lake->voids[other->cell] || other->wet ||
                ground < lake->ground[node->cell] - CLIFF * lake->cell;
    Vec3 level = at_height(scale2(sub2(other->at, node->at), 1.3f), 0), way = level;
    Hit hit;
    bool hits = rays_hit(m->showing->walls, pillar.top, level, ends ? 1 / 1.3f : 1, &hit);
    float share = hits                    ? hit.distance + gap / length3(level)
                  : ends                  ? 0.48f / 1.3f
                  : ground > pillar.top.z ? 0.7f
                                          : 0.7f * smoothstep(-5, 60, depth / lake_dryness(lake));
    if (!hits && !ends && ground < pillar.top.z)
        way.z = (lerpf(lake->ground[node->cell], ground, 1.3f * share) - pillar.top.z) / share;
    share = minf(share, m->showing->drawn ? 1 : other->wet ? 0.7f : 0.75f);
    pillar.side_hidden = m->showing->drawn && (hits ? hit_is_opaque(m->showing, &hit) : !ends || m->margin);
    pillar.top = along3(pillar.top, way, share);
    Vec3 foot = raised(pillar.bottom, gap + minf(0.1f * lake->cell, depth / 2));
    if (rays_hit(m->showing->walls, foot, level, share, &hit))
        pillar.bottom = along3(pillar.bottom, level, hit.distance + gap / length3(level));
    else
        pillar.bottom = at_height(plan(pillar.top), minf(pillar.bottom.z, pillar.top.z - sinking_at(m, node)));
    return pillar;
}

// `way` is 4 for the node's own.
static bool pillar_of(Mesher *m, const Node *node, const Node *other, int way, uint32_t *pillar) {
    uint32_t *known = &m->known[node->index][way];
    if (!*known && ARRAY_PUSH(m->ctx, &m->pillars, way == 4 ? centre_pillar(m, node) : shore_pillar(m, node, other)))
        *known = (uint32_t)m->pillars.count;
    *pillar = *known - 1;
    return *known;
}

static bool add_triangle(Mesher *m, Indices *list, uint32_t a, uint32_t b, uint32_t c) {
    return ARRAY_PUSH(m->ctx, list, a) && ARRAY_PUSH(m->ctx, list, b) && ARRAY_PUSH(m->ctx, list, c);
}

// If it has a shore, that runs from its last pillar to its first.
static bool add_polygon(Mesher *m, const uint32_t *p, int count, bool has_shore) {
    bool ok = true;
    const Pillar *pillars = m->pillars.items;
    for (int k = 2; ok && k < count; k++) { // the fan starts at a node, so that no other square has its diagonals
        uint32_t a = p[1], b = p[k], c = p[(k + 1) % count];
        ok = add_triangle(m, &m->tops, 2 * a, 2 * b, 2 * c) &&
             (pillars[a].bottom_hidden || add_triangle(m, &m->others, 2 * a + 1, 2 * c + 1, 2 * b + 1));
    }
    uint32_t a = p[count - 1], b = p[0];
    return ok && (!has_shore || pillars[a].side_hidden || pillars[b].side_hidden ||
                  (add_triangle(m, &m->others, 2 * a, 2 * a + 1, 2 * b + 1) &&
                   add_triangle(m, &m->others, 2 * a, 2 * b + 1, 2 * b)));
}

static bool march_square(Mesher *m, const Node corners[4]) {
    bool joined[4], whole = true, ok = true;
    uint32_t pillars[6];
    for (int k = 0; k < 4; k++)
        whole &= joined[k] = are_joined(m, &corners[k], &corners[(k + 1) % 4], k);
    for (int k = 0; ok && whole && k < 4; k++)
        ok = pillar_of(m, &corners[k], NULL, 4, &pillars[k]);
    if (whole)
        return ok && add_polygon(m, pillars, 4, false);
    for (int first = 0; ok && first < 4; first++) {
        int before = (first + 3) % 4, count = 0, k = first;
        if (!corners[first].wet || joined[before])
            continue;
        ok = pillar_of(m, &corners[first], &corners[before], (before + 2) % 4, &pillars[count++]);
        for (; (ok = ok && pillar_of(m, &corners[k], NULL, 4, &pillars[count++])) && joined[k];)
            k = (k + 1) % 4;
        ok = ok && pillar_of(m, &corners[k], &corners[(k + 1) % 4], k, &pillars[count++]) &&
             add_polygon(m, pillars, count, true);
    }
    return ok;
}

// The surface's normals are its own, right up to the shore.
static bool finish(const Mesher *m, Mesh *mesh) {
    size_t tops = m->tops.count / 3, all = tops + m->others.count / 3;
    if (!mesh_create(m->ctx, mesh, "sastrugi_water", 2 * m->pillars.count, all, WATER_ATTRIBUTES))
        return false;
    for (size_t v = 0; v < 2 * m->pillars.count; v++) {
        const Pillar *pillar = &m->pillars.items[v / 2];
        mesh->positions[v] = v % 2 ? pillar->bottom : pillar->top, mesh->velocities[v] = pillar->velocity;
        mesh->colours[v] = (Vec4){1, 1, 1, v % 2 ? 1 : 1 - saturate(pillar->foam)};
    }
    for (size_t k = 0; k < 3 * all; k++)
        mesh->triangles[k / 3][k % 3] = k < 3 * tops ? m->tops.items[k] : m->others.items[k - 3 * tops];
    mesh->triangle_count = tops;
    bool ok = mesh_compute_normals(m->ctx, mesh);
    mesh->triangle_count = all;
    for (size_t v = 1; ok && v < mesh->vertex_count; v += 2)
        mesh->normals[v] = vec3(0, 0, -1);
    return ok && mesh_drop_unused_vertices(m->ctx, mesh);
}

bool lake_mesh(Context *ctx, const Showing *showing, Mesh *mesh) {
    const Waters *waters = &showing->world->waters;
    const Lake *lake = &waters->lake;
    int margin = showing->drawn && lake->edges == EDGES_SEA && !showing->world->fields.count ? OUTER_CELLS : 0;
    Mesher m = {ctx,    showing,
                lake,   waters_sea(waters),
                margin, {lake->columns - 2 * LAKE_RING + 2 + 2 * margin, lake->rows - 2 * LAKE_RING + 2 + 2 * margin}};
    m.known = memory_new(ctx, (size_t)m.size[0] * (size_t)m.size[1], sizeof *m.known);
    bool ok = m.known != NULL;
    for (int y = 0; ok && y + 1 < m.size[1]; y++) {
        Node corners[4] = {[1] = node_at(&m, 0, y), [2] = node_at(&m, 0, y + 1)};
        for (int x = 1; ok && x < m.size[0]; x++) {
            corners[0] = corners[1], corners[3] = corners[2];
            corners[1] = node_at(&m, x, y), corners[2] = node_at(&m, x, y + 1);
            ok = march_square(&m, corners);
        }
    }
    ok = ok && finish(&m, mesh);
    free(m.known);
    ARRAY_FREE(&m.pillars);
    ARRAY_FREE(&m.tops);
    ARRAY_FREE(&m.others);
    return ok;
}
