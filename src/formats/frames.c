// Bounds and changes of frame.
#include "formats/frames.h"

#include "compute/parallel.h"

void extent_add_mesh(Extent *extent, const Mesh *mesh, const Affine *transform) {
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double point[3];
        transform_vertex(transform, mesh->positions[v], point);
        extent_add(extent, point);
    }
}

double extent_longest_side(const Extent *extent) {
    double longest = 0;
    for (int k = 0; k < 3; k++)
        longest = fmax(longest, extent->high[k] - extent->low[k]);
    return longest;
}

void extent_mesh_origin(const Extent *extent, double origin[3]) {
    double near = fmax(256, 2 * extent_longest_side(extent));
    for (int k = 0; k < 3; k++) {
        double centre = (extent->low[k] + extent->high[k]) / 2;
        origin[k] = isfinite(centre) && fabs(centre) > near ? round(centre) : 0;
    }
}

Affine translation_by(const double offset[3]) {
    return (Affine){{{1, 0, 0, offset[0]}, {0, 1, 0, offset[1]}, {0, 0, 1, offset[2]}}};
}

Affine linear_part(const Affine *transform) {
    Affine linear = *transform;
    linear.m[0][3] = linear.m[1][3] = linear.m[2][3] = 0;
    return linear;
}

Affine frame_to_z_up(double unit, UpAxis up) {
    if (up == UP_Z)
        return (Affine){{{unit, 0, 0, 0}, {0, unit, 0, 0}, {0, 0, unit, 0}}};
    return (Affine){{{unit, 0, 0, 0}, {0, 0, -unit, 0}, {0, unit, 0, 0}}};
}

// The inverse transpose.
static Affine normal_transform(const Affine *transform) {
    Affine inverse = affine_inverse(transform), result = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            result.m[row][column] = inverse.m[column][row];
    return result;
}

void mesh_transform(const Context *ctx, Mesh *mesh, const Affine *transform) {
    Affine linear = linear_part(transform), for_normals = normal_transform(transform);
    bool mirrored = affine_determinant(transform) < 0;
    PARALLEL_FOR_MANY(ctx, 4096, mesh->vertex_count)
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        mesh->positions[v] = affine_point(transform, mesh->positions[v]);
        if (mesh->normals)
            mesh->normals[v] = unit3(affine_point(&for_normals, mesh->normals[v]));
        if (mesh->tangents) {
            Vec4 old = mesh->tangents[v];
            Vec3 along = unit3(affine_point(&linear, vec3(old.x, old.y, old.z)));
            mesh->tangents[v] = (Vec4){along.x, along.y, along.z, (old.w < 0) != mirrored ? -1 : 1};
        }
    }
    for (size_t t = 0; t < mesh->triangle_count && mirrored; t++) {
        uint32_t second = mesh->triangles[t][1];
        mesh->triangles[t][1] = mesh->triangles[t][2];
        mesh->triangles[t][2] = second;
    }
}

void mesh_recentre(Mesh *mesh, double origin[3]) {
    Extent extent = extent_empty();
    Affine identity = affine_identity();
    extent_add_mesh(&extent, mesh, &identity);
    extent_mesh_origin(&extent, origin);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        mesh->positions[v] = sub3(mesh->positions[v], vec3((float)origin[0], (float)origin[1], (float)origin[2]));
}

bool is_within_range(const Affine *transform) {
    for (int k = 0; k < 12; k++)
        if (!(fabs(transform->m[k / 4][k % 4]) < LARGEST_COORDINATE))
            return false;
    return true;
}

bool suits_instance(const Affine *transform) {
    return is_within_range(transform) && affine_determinant(transform) != 0;
}
