// Marching cubes, brick by brick. The table of cases is worked out by joining a cube's crossings, face by face, into
// loops. On an edge that a wall cuts, the vertex lies just short of the wall.
#include "compute/parallel.h"
#include "meshing/bulk.h"

enum { ROWS = BRICK_SIDE + 1, END = 255 };

// A cube's edges are numbered 3 times their lower corner plus their axis.
typedef struct Case {
    uint8_t edges[17]; // of each loop, and then END; a second END closes the list
    uint8_t triangles, middles;
} Case;

typedef struct Block {
    uint16_t inside[ROWS][ROWS]; // by z and y, a bit for each x; with the first nodes of the next bricks
    size_t vertex, triangle;     // its numbers of them, and then its first
    uint32_t slot, first;        // among the bricks that have any; its first vertex
} Block;

typedef struct March {
    const BulkField *field;
    const Rays *walls;
    Case cases[256];
    Block *blocks;
    // By slot and node: its first vertex within the brick, times 4, and a bit for having one along x and along y.
    uint16_t (*vertices)[BRICK_NODES];
    BulkSurface *surface;
} March;

// Each run of inside corners round a face is cut off on its own, which the cube across that face does too.
static void link_edges(unsigned inside, int next[24]) {
    static const int faces[6][4] = {{4, 5, 7, 6}, {0, 2, 3, 1}, {0, 1, 5, 4}, {1, 3, 7, 5}, {3, 2, 6, 7}, {2, 0, 4, 6}};
    for (int e = 0; e < 24; e++)
        next[e] = -1;
    for (int f = 0; f < 6; f++)
        for (int k = 0; k < 4; k++) {
            const int *c = faces[f];
            if (inside >> c[k] & 1 || !(inside >> c[(k + 1) % 4] & 1))
                continue;
            int last = k + 1;
            while (inside >> c[(last + 1) % 4] & 1)
                last++;
            int a = c[k], b = c[(k + 1) % 4], p = c[last % 4], q = c[(last + 1) % 4];
            next[3 * (a & b) + ((a ^ b) >> 1)] = 3 * (p & q) + ((p ^ q) >> 1);
        }
}

// A long loop may cross a face twice, where a diagonal could be the next cube's too; it gets a vertex in its middle.
static bool has_middle(int length) {
    return length >= 6;
}

static Case case_of(unsigned inside) {
    Case result = {0};
    int next[24], count = 0;
    link_edges(inside, next);
    for (int start = 0; start < 24; start++) {
        int length = 0;
        for (int e = start, following; (following = next[e]) >= 0; next[e] = -1, e = following)
            result.edges[count + length++] = (uint8_t)e;
        if (!length)
            continue;
        result.edges[count + length] = END, count += length + 1;
        result.middles += has_middle(length), result.triangles += (uint8_t)(has_middle(length) ? length : length - 2);
    }
    result.edges[count] = END;
    return result;
}

// Of the cube whose first corner is a node.
static unsigned corners_inside(const Block *block, int node) {
    int x = node & 7, y = node >> 3 & 7, z = node >> 6;
    return (block->inside[z][y] >> x & 3u) | (block->inside[z][y + 1] >> x & 3u) << 2 |
           (block->inside[z + 1][y] >> x & 3u) << 4 | (block->inside[z + 1][y + 1] >> x & 3u) << 6;
}

static bool is_crossed(unsigned corners, int axis) {
    return (corners ^ corners >> (1 << axis)) & 1;
}

static void count_block(const March *m, size_t brick) {
    Block *block = &m->blocks[brick];
    unsigned any = 0, all = ~0u;
    for (int z = 0; z < ROWS; z++)
        for (int y = 0; y < ROWS; y++) {
            uint32_t first = bricks_node(&m->field->bricks, brick, 0, y, z);
            uint32_t last = bricks_node(&m->field->bricks, brick, BRICK_SIDE, y, z);
            unsigned bits = last != NO_INDEX && m->field->fill[last] >= BULK_LEVEL ? 1u << BRICK_SIDE : 0;
            for (uint32_t x = 0; first != NO_INDEX && x < BRICK_SIDE; x++)
                bits |= (unsigned)(m->field->fill[first + x] >= BULK_LEVEL) << x;
            block->inside[z][y] = (uint16_t)bits, any |= bits, all &= bits;
        }
    for (int n = 0; any && all != (1u << ROWS) - 1 && n < BRICK_NODES; n++) {
        unsigned corners = corners_inside(block, n);
        block->triangle += m->cases[corners].triangles;
        block->vertex += m->cases[corners].middles + (size_t)is_crossed(corners, 0) + is_crossed(corners, 1) +
                         is_crossed(corners, 2);
    }
}

static void place_vertex(const March *m, uint32_t node, int axis, size_t vertex) {
    const BulkField *field = m->field;
    float here = field->fill[node], there = field->fill[bricks_along(&field->bricks, node, axis, 1)];
    Vec3 from = bulk_position(field, node), edge = axis_vector(axis, field->spacing);
    Vec3 *position = &m->surface->mesh.positions[vertex];
    if (!field->cuts[node].near[axis]) {
        *position = along3(from, edge, clampf((BULK_LEVEL - here) / (there - here), 0.02f, 0.98f));
        return;
    }
    if (here < BULK_LEVEL)
        from = add3(from, edge), edge = scale3(edge, -1);
    Hit hit;
    if (!rays_hit(m->walls, along3(from, edge, -BULK_OVERSHOOT), edge, 1 + 2 * BULK_OVERSHOOT, &hit))
        hit = (Hit){.distance = 0.01f, .normal = unit3(edge)};
    float reach = hit.distance - BULK_OVERSHOOT; // negative if the wall is just behind the node
    Vec3 wall = m->surface->walls[vertex] = scale3(hit.normal, dot3(hit.normal, edge) * reach > 0 ? -1 : 1);
    *position = along3(along3(from, edge, maxf(reach, 0.002f)), wall, BULK_WALL_GAP * field->spacing);
}

// This leaves the block's `vertex` at the first of those in the middles of loops.
static void place_vertices(const March *m, size_t brick) {
    Block *block = &m->blocks[brick];
    for (int n = 0; block->slot != NO_INDEX && n < BRICK_NODES; n++) {
        unsigned corners = corners_inside(block, n);
        m->vertices[block->slot][n] = (uint16_t)(4 * (block->vertex - block->first) + is_crossed(corners, 0) +
                                                 2 * (size_t)is_crossed(corners, 1));
        for (int axis = 0; corners && axis < 3; axis++)
            if (is_crossed(corners, axis))
                place_vertex(m, (uint32_t)brick * BRICK_NODES + (uint32_t)n, axis, block->vertex++);
    }
}

static uint32_t vertex_from(const March *m, uint32_t node, int axis) {
    const Block *block = &m->blocks[node / BRICK_NODES];
    uint32_t entry = m->vertices[block->slot][node % BRICK_NODES];
    return block->first + (entry >> 2) + (axis > 0 && entry & 1) + (axis > 1 && entry & 2);
}

static void cover_loop(const March *m, Block *block, const uint32_t *loop, int length) {
    BulkSurface *surface = m->surface;
    bool centred = has_middle(length), walled = true;
    uint32_t apex = centred ? (uint32_t)block->vertex++ : loop[0];
    for (int k = 0; centred && k < length; k++) {
        surface->mesh.positions[apex] =
            along3(surface->mesh.positions[apex], surface->mesh.positions[loop[k]], 1 / (float)length);
        walled &= bulk_on_wall(surface, loop[k]);
    }
    if (centred && walled)
        surface->walls[apex] = surface->walls[loop[0]];
    for (int k = !centred; k < length - !centred; k++) {
        uint32_t *triangle = surface->mesh.triangles[block->triangle++];
        triangle[0] = apex, triangle[1] = loop[k], triangle[2] = loop[(k + 1) % length];
    }
}

static void join_vertices(const March *m, size_t brick) {
    Block *block = &m->blocks[brick];
    for (int n = 0; block->slot != NO_INDEX && n < BRICK_NODES; n++)
        for (const uint8_t *e = m->cases[corners_inside(block, n)].edges; *e != END; e++) {
            uint32_t loop[12];
            int length = 0;
            for (; *e != END; e++) {
                int k = *e / 3;
                uint32_t node = bricks_node(&m->field->bricks, brick, (n & 7) + (k & 1), (n >> 3 & 7) + (k >> 1 & 1),
                                            (n >> 6) + (k >> 2));
                loop[length++] = vertex_from(m, node, *e % 3);
            }
            cover_loop(m, block, loop, length);
        }
}

static bool make_room(Context *ctx, March *m) {
    size_t vertices = 0, triangles = 0, slots = 0;
    for (Block *block = m->blocks; block < m->blocks + m->field->bricks.count; block++) {
        size_t own_vertices = block->vertex, own_triangles = block->triangle;
        block->slot = own_triangles ? (uint32_t)slots++ : NO_INDEX, block->first = (uint32_t)vertices;
        block->vertex = vertices, block->triangle = triangles, vertices += own_vertices, triangles += own_triangles;
    }
    if (3 * triangles >= NO_INDEX)
        return run_failed(ctx, "the surface has too many triangles; give a wider --spacing");
    return mesh_create(ctx, &m->surface->mesh, m->field->is_liquid ? "sastrugi_water" : "sastrugi_sand", vertices,
                       triangles, 0) &&
           (m->surface->walls = NEW(ctx, Vec3, vertices)) &&
           (m->vertices = memory_new(ctx, slots, sizeof *m->vertices));
}

bool bulk_march(Context *ctx, const BulkField *field, const Rays *walls, BulkSurface *surface) {
    size_t bricks = field->bricks.count;
    March m = {field, walls, .blocks = NEW(ctx, Block, bricks), .surface = surface};
    *surface = (BulkSurface){0};
    if (!m.blocks)
        return false;
    for (unsigned inside = 0; inside < COUNT_OF(m.cases); inside++)
        m.cases[inside] = case_of(inside);
    PARALLEL_FOR(ctx, 16)
    for (size_t b = 0; b < bricks; b++)
        count_block(&m, b);
    bool ok = make_room(ctx, &m);
    for (int pass = 0; ok && pass < 2; pass++) {
        PARALLEL_FOR(ctx, 16)
        for (size_t b = 0; b < bricks; b++)
            (pass ? join_vertices : place_vertices)(&m, b);
    }
    free(m.blocks);
    free(m.vertices);
    return ok && context_running(ctx);
}

void bulk_surface_free(BulkSurface *surface) {
    mesh_free(&surface->mesh);
    free(surface->walls);
    surface->walls = NULL;
}
