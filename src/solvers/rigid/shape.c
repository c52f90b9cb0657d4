// Making shapes from instances, and testing their triangles.
#include "solvers/rigid/shape.h"

enum { FINEST_CUT = 5, MOST_CUT_FACES = 400000 }; // halvings of a triangle's sides; and faces for one mesh

// A part of a triangle that may have holes. Its corners weigh the whole one's second and third.
typedef struct Scrap {
    Vec2 corners[3];
    int cuts_left;
} Scrap;

// The share of a scrap that is solid, from points on the lattice of its finest cuts.
static float solid_share(const Scene *scene, Anchor at, const Scrap *scrap) {
    int side = 2 << scrap->cuts_left, solid = 0;
    Vec2 first = sub2(scrap->corners[1], scrap->corners[0]), second = sub2(scrap->corners[2], scrap->corners[0]);
    for (int i = 0; i < side; i++)
        for (int j = 0; i + j < side; j++) {
            Vec2 offset = add2(scale2(first, (float)i + 1.0f / 3), scale2(second, (float)j + 1.0f / 3));
            Vec2 weights = add2(scrap->corners[0], scale2(offset, 1 / (float)side));
            solid += !scene_is_hole(scene, (Anchor){at.instance, at.triangle, weights.x, weights.y});
        }
    return 2 * (float)solid / (float)(side * (side + 1));
}

bool shape_add_triangle(Context *ctx, Shape *shape, const Vec3 corners[3]) {
    if (!triangle_has_area(corners))
        return true;
    uint32_t first = (uint32_t)shape->positions.count;
    for (int k = 0; k < 3; k++)
        if (!ARRAY_PUSH(ctx, &shape->positions, corners[k]))
            return false;
    return ARRAY_PUSH(ctx, &shape->faces, (Face){{first, first + 1, first + 2}});
}

static bool add_solid_scraps(Context *ctx, const Scene *scene, Anchor at, const Vec3 whole[3], int cuts, Shape *shape) {
    Scrap stack[3 * FINEST_CUT + 1] = {{{{0, 0}, {1, 0}, {0, 1}}, cuts}};
    for (size_t depth = 1; depth > 0;) {
        Scrap scrap = stack[--depth];
        float solid = solid_share(scene, at, &scrap);
        const Vec2 *c = scrap.corners;
        if (solid > 0 && solid < 1 && scrap.cuts_left > 0) {
            Vec2 middles[3] = {lerp2(c[0], c[1], 0.5f), lerp2(c[1], c[2], 0.5f), lerp2(c[2], c[0], 0.5f)};
            for (int k = 0; k < 3; k++)
                stack[depth++] = (Scrap){{c[k], middles[k], middles[(k + 2) % 3]}, scrap.cuts_left - 1};
            stack[depth++] = (Scrap){{middles[0], middles[1], middles[2]}, scrap.cuts_left - 1};
        } else if (solid >= 0.5f) {
            Vec3 corners[3] = {triangle_point(whole, c[0]), triangle_point(whole, c[1]), triangle_point(whole, c[2])};
            if (!shape_add_triangle(ctx, shape, corners))
                return false;
        }
    }
    return true;
}

bool shape_of_instance(Context *ctx, const Scene *scene, size_t instance, const Affine *transform, Shape *shape) {
    const Mesh *mesh = scene_mesh_of(scene, instance);
    if (!ARRAY_RESERVE(ctx, &shape->positions, mesh->vertex_count) ||
        !ARRAY_RESERVE(ctx, &shape->faces, mesh->triangle_count))
        return false;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        shape->positions.items[shape->positions.count++] = affine_point(transform, mesh->positions[v]);
    bool holed = scene_has_holes(scene, instance);
    int cuts = FINEST_CUT;
    while (cuts > 0 && mesh->triangle_count << 2 * cuts > MOST_CUT_FACES)
        cuts--;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *v = mesh->triangles[t];
        Vec3 corners[3] = {shape->positions.items[v[0]], shape->positions.items[v[1]], shape->positions.items[v[2]]};
        if (!triangle_has_area(corners))
            continue;
        if (holed ? !add_solid_scraps(ctx, scene, (Anchor){(uint32_t)instance, (uint32_t)t}, corners, cuts, shape)
                  : !ARRAY_PUSH(ctx, &shape->faces, (Face){{v[0], v[1], v[2]}}))
            return false;
    }
    return shape_index(ctx, shape);
}

static Box face_box(const void *items, size_t face) {
    const Shape *shape = items;
    Vec3 corners[3];
    shape_corners(shape, face, corners);
    Box box = box_of_corners(corners);
    for (int k = 0; k < 3 && shape->later; k++)
        box = box_with(box, shape->later[shape->faces.items[face].corners[k]]);
    return box;
}

bool shape_index(Context *ctx, Shape *shape) {
    size_t count = shape->faces.count;
    uint32_t *order = NEW(ctx, uint32_t, count);
    Face *sorted = NEW(ctx, Face, count);
    bool ok = order && sorted && tree_build(ctx, face_box, shape, count, order, &shape->tree);
    for (size_t f = 0; ok && f < count; f++)
        sorted[f] = shape->faces.items[order[f]];
    free(order);
    free(ok ? shape->faces.items : sorted);
    if (ok) {
        shape->faces.items = sorted, shape->faces.capacity = count;
        shape_refit(shape);
    }
    return ok;
}

void shape_refit(Shape *shape) {
    tree_fit(&shape->tree, face_box, shape);
}

void shape_free(Shape *shape) {
    ARRAY_FREE(&shape->positions);
    ARRAY_FREE(&shape->faces);
    ARRAY_FREE(&shape->tree);
    free(shape->later);
    shape->later = NULL;
}

// Looks for a separating axis, in the part of the box that the triangle's own box covers.
bool triangle_meets_box(const Vec3 corners[3], Box box) {
    Box own = box_of_corners(corners);
    if (!boxes_meet(own, box))
        return false;
    for (int k = 0; k < 3; k++)
        if (boxes_meet((Box){corners[k], corners[k]}, box))
            return true;
    box = box_overlap(own, box);
    double size[3], p[3][3], edges[3][3], normal[3], offset = 0, reach = 0; // `p` is twice the way from the centre
    exact_difference(box.high, box.low, size);
    for (int k = 0; k < 3; k++) {
        exact_difference(corners[k], box.low, p[k]);
        exact_difference(corners[(k + 1) % 3], corners[k], edges[k]);
        for (int axis = 0; axis < 3; axis++)
            p[k][axis] = 2 * p[k][axis] - size[axis];
    }
    for (int axis = 0; axis < 3; axis++) {
        int u = (axis + 1) % 3, v = (axis + 2) % 3;
        normal[axis] = edges[0][u] * edges[1][v] - edges[0][v] * edges[1][u];
        offset += normal[axis] * p[0][axis];
        reach += fabs(normal[axis]) * size[axis];
    }
    if (fabs(offset) > reach * (1 + 1e-9))
        return false;
    for (int k = 0; k < 3; k++)
        for (int axis = 0; axis < 3; axis++) {
            int u = (axis + 1) % 3, v = (axis + 2) % 3;
            const double *edge = edges[k], *far = p[(k + 2) % 3];
            double a = edge[u] * p[k][v] - edge[v] * p[k][u], b = edge[u] * far[v] - edge[v] * far[u];
            double half = (fabs(edge[u]) * size[v] + fabs(edge[v]) * size[u]) * (1 + 1e-9);
            if ((a > half && b > half) || (a < -half && b < -half))
                return false;
        }
    return true;
}

Box box_transformed(const Affine *transform, Box box) {
    if (box_is_empty(box))
        return box;
    Vec3 centre = box_centre(box), half = scale3(box_size(box), 0.5f), moved = affine_point(transform, centre);
    float reach[3], rounding = 4e-7f * (largest3(centre) + largest3(half));
    for (int row = 0; row < 3; row++)
        reach[row] = (float)(fabs(transform->m[row][0]) * (half.x + rounding) +
                             fabs(transform->m[row][1]) * (half.y + rounding) +
                             fabs(transform->m[row][2]) * (half.z + rounding)) +
                     4e-7f * largest3(moved);
    Vec3 extent = vec3(reach[0], reach[1], reach[2]);
    return (Box){sub3(moved, extent), add3(moved, extent)};
}
