// The normals by which a surface is shaded: its vertices', tilted by its material's normal map.
#pragma once

#include "geometry/scene.h"

// The ways in which u rises and v falls on a triangle with these corners, at any length. False without that set.
static inline bool triangle_uv_ways(const Mesh *mesh, int set, size_t triangle, const Vec3 corners[3], Vec3 *right,
                                    Vec3 *up) {
    if (set >= UV_SETS || !mesh->uvs[set])
        return false;
    const uint32_t *v = mesh->triangles[triangle];
    Vec2 a = sub2(mesh->uvs[set][v[1]], mesh->uvs[set][v[0]]), b = sub2(mesh->uvs[set][v[2]], mesh->uvs[set][v[0]]);
    Vec3 first = sub3(corners[1], corners[0]), second = sub3(corners[2], corners[0]);
    float sign = copysignf(1, cross2(a, b));
    *right = scale3(along3(scale3(first, b.y), second, -a.y), sign);
    *up = scale3(along3(scale3(first, b.x), second, -a.x), sign);
    return true;
}

// Along those two ways and the normal. The map must be decoded.
static inline Vec3 normal_map_tilt(const Scene *scene, const Material *material, Anchor at) {
    Vec4 texel = scene_sample(scene, at, &material->normal_map);
    return vec3((2 * texel.x - 1) * material->normal_scale, (2 * texel.y - 1) * material->normal_scale,
                maxf(2 * texel.z - 1, 0.01f));
}

// On the side of `face`, the triangle's unit normal. A map that is not decoded is left out.
Vec3 scene_shading_normal(const Scene *scene, Anchor at, Vec3 face);
