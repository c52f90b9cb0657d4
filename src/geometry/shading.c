// Shading normals for what is not the renderer, which keeps faster forms of the same.
#include "geometry/shading.h"

static Vec3 smooth_normal(const Scene *scene, Anchor at, Vec3 face) {
    const Mesh *mesh = scene_mesh_of(scene, at.instance);
    float weights[3] = {1 - at.u - at.v, at.u, at.v};
    Vec3 sum = scale3(face, 1e-6f);
    for (int k = 0; mesh->normals && k < 3; k++) {
        Vec3 own = affine_normal(&scene->instances.items[at.instance].transform,
                                 mesh->normals[mesh->triangles[at.triangle][k]]);
        sum = along3(sum, own, copysignf(weights[k], dot3(own, face)));
    }
    return unit3(sum);
}

Vec3 scene_shading_normal(const Scene *scene, Anchor at, Vec3 face) {
    const Material *material = scene_material_of(scene, at.instance);
    Vec3 normal = smooth_normal(scene, at, face), corners[3], right, up;
    scene_triangle(scene, at.instance, at.triangle, corners);
    if (material->normal_map.image == NO_INDEX || !scene->images.items[material->normal_map.image].rgba ||
        !triangle_uv_ways(scene_mesh_of(scene, at.instance), material->normal_map.uv_set, at.triangle, corners, &right,
                          &up))
        return normal;
    Vec3 tilt = normal_map_tilt(scene, material, at);
    return unit3(along3(along3(scale3(normal, tilt.z), unit3(in_plane3(right, normal)), tilt.x),
                        unit3(in_plane3(up, normal)), tilt.y));
}
