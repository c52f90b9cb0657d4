// Right triangles are halved through their long sides for as long as the midpoint's error is over a tolerance. A
// point's error includes those of the points that need it, so no cracks open. The bottom is a coarser cut of the same
// hierarchy that shares the top's rim.
#include "export/glacier/shell.h"

#include <string.h>

#include "compute/parallel.h"
#include "compute/sort.h"

typedef struct Corners {
    uint32_t at[3]; // anticlockwise, with the long side first
} Corners;

typedef struct Builder {
    Context *ctx;
    Lattice *lattice;
    size_t points;
    float *errors, *bottom_errors, tolerance;
    uint8_t *edges, *rims; // for each point, the directions in which the top's edges leave it, and those on the rim
    uint32_t *numbers;
    ARRAY(Corners) top, bottom;
} Builder;

// The ends of the side that a point halves, and then the other two corners of the triangles that have it.
static void find_diamond(int side, int x, int y, int reach, int diamond[4][2]) {
    int dx = x & reach ? reach : 0, dy = y & reach ? reach : 0;
    if (dx && dy && ((x ^ y) & 2 * reach))
        dy = -dy;
    const int offsets[4][2] = {{dx, dy}, {-dx, -dy}, {-dy, dx}, {dy, -dx}};
    for (int k = 0; k < 4; k++) {
        bool inside =
            x + offsets[k][0] >= 0 && y + offsets[k][1] >= 0 && x + offsets[k][0] < side && y + offsets[k][1] < side;
        diamond[k][0] = x + (inside ? offsets[k][0] : 0), diamond[k][1] = y + (inside ? offsets[k][1] : 0);
    }
}

// How much closer than on average the points lie, which is where they are seen from near.
static float crowding(const Lattice *l, int x, int y) {
    int last = l->side - 1, column = x - (x == last), row = y - (y == last);
    return minf((l->xs[last] - l->xs[0]) / (l->xs[column + 1] - l->xs[column]),
                (l->ys[last] - l->ys[0]) / (l->ys[row + 1] - l->ys[row])) /
           (float)last;
}

// The top's error is in metres times the crowding, and the bottom's a share of the thickness.
static float own_error(const Builder *b, int x, int y, int reach, bool of_top) {
    const Lattice *l = b->lattice;
    size_t i = (size_t)y * l->side + x, around[4];
    if (!of_top && (b->rims[i] || !(b->errors[i] > b->tolerance)))
        return b->rims[i] ? INFINITY : 0;
    int diamond[4][2], voids = isnan(l->top[i]) != 0;
    find_diamond(l->side, x, y, reach, diamond);
    bool wanted = l->wanted[i];
    for (int k = 0; k < 4; k++) {
        around[k] = (size_t)diamond[k][1] * l->side + diamond[k][0];
        wanted |= l->wanted[around[k]], voids += isnan(l->top[around[k]]) != 0;
    }
    if (!wanted || voids)
        return wanted && voids < 5 && of_top ? (float)reach * (l->xs[1] - l->xs[0]) : 0;
    const float *heights = of_top ? l->top : l->bottom;
    float error = fabsf(heights[i] - 0.5f * (heights[around[0]] + heights[around[1]]));
    return of_top ? error * crowding(l, x, y) : error / (l->top[i] - l->bottom[i]);
}

static float greatest_child(const float *errors, int side, int x, int y, int reach, bool is_centre) {
    float greatest = 0;
    for (int k = 0; k < 4 && (is_centre || reach > 1); k++) {
        int sign = k & 1 ? 1 : -1;
        int u = x + (is_centre ? (k < 2) * sign * reach : sign * reach / 2);
        int v = y + (is_centre ? (k >= 2) * sign * reach : (k < 2 ? reach : -reach) / 2);
        if (u >= 0 && v >= 0 && u < side && v < side)
            greatest = maxf(greatest, errors[(size_t)v * side + u]);
    }
    return greatest;
}

// From the finest points up: those in the middle of a square's side, and then those at its centre.
static void find_errors(const Builder *b, bool of_top) {
    int side = b->lattice->side;
    float *errors = of_top ? b->errors : b->bottom_errors;
    for (int reach = 1; reach < side - 1; reach *= 2)
        for (int is_centre = 0; is_centre < 2; is_centre++) {
            PARALLEL_FOR_MANY(b->ctx, 64, (size_t)(side / reach))
            for (int y = is_centre * reach; y < side; y += (1 + is_centre) * reach)
                for (int x = is_centre || !(y & reach) ? reach : 0; x < side; x += 2 * reach)
                    errors[(size_t)y * side + x] =
                        maxf(own_error(b, x, y, reach, of_top), greatest_child(errors, side, x, y, reach, is_centre));
        }
}

// The middle of the long side, or NO_INDEX if the triangle is not cut there.
static uint32_t cut_of(const Builder *b, Corners t, const float *errors, float tolerance) {
    uint32_t side = (uint32_t)b->lattice->side, middle = (t.at[0] + t.at[1]) / 2;
    return (t.at[0] % side + t.at[1] % side) % 2 == 0 && errors[middle] > tolerance ? middle : NO_INDEX;
}

static bool is_covered(const Lattice *l, Corners t) {
    return (l->wanted[t.at[0]] || l->wanted[t.at[1]] || l->wanted[t.at[2]]) &&
           !isnan(l->top[t.at[0]] + l->top[t.at[1]] + l->top[t.at[2]]);
}

// Any one of the top's triangles over one of the bottom's tells whether it is covered.
static bool is_under_top(const Builder *b, Corners t) {
    for (uint32_t cut; (cut = cut_of(b, t, b->errors, b->tolerance)) != NO_INDEX;)
        t = (Corners){{t.at[2], t.at[0], cut}};
    return is_covered(b->lattice, t);
}

static void list_triangles(Builder *b, bool of_top) {
    const float bottom_tolerance = 0.3f;
    uint32_t last = (uint32_t)b->lattice->side - 1, far = (uint32_t)b->points - 1;
    Corners stack[64] = {{{far, 0, last}}, {{0, far, far - last}}};
    *(of_top ? &b->top.count : &b->bottom.count) = 0;
    for (int depth = 2; depth > 0 && context_running(b->ctx);) {
        Corners t = stack[--depth];
        uint32_t cut =
            of_top ? cut_of(b, t, b->errors, b->tolerance) : cut_of(b, t, b->bottom_errors, bottom_tolerance);
        if (cut != NO_INDEX)
            stack[depth++] = (Corners){{t.at[2], t.at[0], cut}}, stack[depth++] = (Corners){{t.at[1], t.at[2], cut}};
        else if (of_top && is_covered(b->lattice, t))
            (void)ARRAY_PUSH(b->ctx, &b->top, t);
        else if (!of_top && is_under_top(b, t))
            (void)ARRAY_PUSH(b->ctx, &b->bottom, t);
    }
}

// One bit for each of the eight ways from a point to another.
static uint8_t direction_bit(const Builder *b, uint32_t from, uint32_t to) {
    uint32_t side = (uint32_t)b->lattice->side;
    int way = 4 + 3 * ((to / side > from / side) - (to / side < from / side)) + (to % side > from % side) -
              (to % side < from % side);
    return (uint8_t)(1 << (way - (way > 4)));
}

// Marks the edges that only one triangle has, and counts them. Where two rims touch, the shell would not be a manifold:
// such a point gets all its triangles, or beside a void loses them, and the result is SIZE_MAX.
static size_t find_rims(Builder *b) {
    memset(b->edges, 0, b->points), memset(b->rims, 0, b->points);
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (const Corners *t = b->top.items; t < b->top.items + b->top.count; t++)
            for (int k = 0; k < 3; k++) {
                uint32_t from = t->at[k], to = t->at[(k + 1) % 3];
                if (pass == 0)
                    b->edges[from] |= direction_bit(b, from, to);
                else if (!(b->edges[to] & direction_bit(b, to, from)))
                    b->rims[from] |= direction_bit(b, from, to), count++;
            }
    for (size_t i = 0; i < b->points; i++)
        if (b->rims[i] & (b->rims[i] - 1)) {
            b->lattice->top[i] = b->lattice->wanted[i] ? NAN : b->lattice->top[i];
            b->lattice->wanted[i] = true, count = SIZE_MAX;
        }
    return count;
}

// The least tolerance that leaves about so many points.
static float tolerance_for(const Builder *b, double points) {
    enum { SHIFT = 19, BINS = 1 << (31 - SHIFT) };
    uint32_t counts[BINS] = {0};
    for (size_t i = 0; i < b->points; i++)
        counts[sort_key_of(b->errors[i]) >> SHIFT & (BINS - 1)]++;
    uint32_t bin = BINS - 1;
    while (bin > 0 && (points -= counts[bin]) >= 0)
        bin--;
    uint32_t bits = (bin + 1) << SHIFT;
    float tolerance;
    memcpy(&tolerance, &bits, sizeof tolerance);
    return tolerance;
}

// Numbers the points of the top or of the bottom, from 0.
static size_t number_points(const Builder *b, bool of_top) {
    const Corners *triangles = of_top ? b->top.items : b->bottom.items;
    uint32_t *numbers = b->numbers + (of_top ? 0 : b->points), count = 0;
    parallel_fill(b->ctx, numbers, 0xff, b->points * sizeof *numbers);
    for (const Corners *t = triangles; t < triangles + (of_top ? b->top.count : b->bottom.count); t++)
        for (int k = 0; k < 3; k++)
            if (numbers[t->at[k]] == NO_INDEX)
                numbers[t->at[k]] = count++;
    return count;
}

// The bottom's follow the top's.
static void place_vertices(const Builder *b, Shell *shell) {
    const Lattice *l = b->lattice;
    uint32_t *above = b->numbers, *below = b->numbers + b->points;
    PARALLEL_FOR(b->ctx, 32)
    for (int y = 0; y < l->side; y++)
        for (size_t x = 0, i = (size_t)y * (size_t)l->side; x < (size_t)l->side; x++, i++) {
            if (above[i] != NO_INDEX)
                shell->mesh.positions[above[i]] = vec3(l->xs[x], l->ys[y], l->top[i]);
            if (below[i] != NO_INDEX)
                shell->mesh.positions[below[i] += (uint32_t)shell->top_vertices] =
                    vec3(l->xs[x], l->ys[y], l->bottom[i]);
        }
}

static void add_triangle(Mesh *mesh, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t *corners = mesh->triangles[mesh->triangle_count++];
    corners[0] = a, corners[1] = b, corners[2] = c;
}

static bool assemble(Builder *b, const char *name, size_t triangles, Shell *shell) {
    Mesh *mesh = &shell->mesh;
    shell->top_vertices = number_points(b, true);
    if (!mesh_create(b->ctx, mesh, name, shell->top_vertices + number_points(b, false), triangles, 0))
        return false;
    place_vertices(b, shell);
    const uint32_t *above = b->numbers, *below = b->numbers + b->points;
    mesh->triangle_count = 0;
    for (const Corners *t = b->top.items; t < b->top.items + b->top.count; t++) {
        add_triangle(mesh, above[t->at[0]], above[t->at[1]], above[t->at[2]]);
        for (int k = 0; k < 3; k++) {
            uint32_t from = t->at[k], to = t->at[(k + 1) % 3];
            if (b->rims[from] && b->rims[from] == direction_bit(b, from, to))
                add_triangle(mesh, above[to], above[from], below[from]),
                    add_triangle(mesh, above[to], below[from], below[to]);
        }
    }
    for (const Corners *t = b->bottom.items; t < b->bottom.items + b->bottom.count; t++)
        add_triangle(mesh, below[t->at[0]], below[t->at[2]], below[t->at[1]]);
    return true;
}

// Counts the triangles at the present tolerance.
static size_t cut_shell(Builder *b) {
    size_t rim = SIZE_MAX;
    while (rim == SIZE_MAX && context_running(b->ctx)) {
        list_triangles(b, true);
        rim = find_rims(b);
    }
    find_errors(b, false);
    list_triangles(b, false);
    return b->top.count + b->bottom.count + 2 * rim;
}

bool shell_build(Context *ctx, Lattice *lattice, const char *name, float least_tolerance, size_t most_triangles,
                 Shell *shell) {
    *shell = (Shell){0};
    Pool pool = {ctx};
    size_t points = (size_t)lattice->side * (size_t)lattice->side, triangles = SIZE_MAX;
    Builder b = {ctx,
                 lattice,
                 points,
                 POOL_NEW(&pool, float, points),
                 POOL_NEW(&pool, float, points),
                 least_tolerance,
                 POOL_NEW(&pool, uint8_t, points),
                 POOL_NEW(&pool, uint8_t, points),
                 POOL_NEW(&pool, uint32_t, 2 * points)};
    if (!pool.failed)
        find_errors(&b, true);
    for (double allowed = 0.33 * (double)most_triangles;
         triangles > most_triangles && allowed >= 0.5 && context_running(ctx);) {
        b.tolerance = maxf(least_tolerance, tolerance_for(&b, allowed));
        triangles = cut_shell(&b);
        allowed *= 0.95 * (double)most_triangles / (double)(triangles + 1);
    }
    shell->tolerance = b.tolerance;
    bool ok = context_running(ctx) && (triangles > most_triangles || assemble(&b, name, triangles, shell));
    ARRAY_FREE(&b.top);
    ARRAY_FREE(&b.bottom);
    pool_free(&pool);
    return ok;
}
