// Indexed triangle meshes.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

enum { UV_SETS = 4 };

// Every array is from malloc. All but `positions` and `triangles` may be NULL.
typedef struct Mesh {
    char *name;
    size_t vertex_count, triangle_count;
    Vec3 *positions; // with one spare element, which Embree reads
    Vec3 *normals;
    Vec4 *tangents;     // as in glTF
    Vec2 *uvs[UV_SETS]; // as in glTF: v runs down the picture
    Vec4 *colours;      // linear, with alpha
    Vec3 *velocities;   // m/s; only effects give these, and they are not stored
    uint32_t (*triangles)[3];
    uint32_t material;   // always a valid index into the scene's materials
    ARRAY(Vec3) slivers; // corners of the triangles that a reader skipped for having no area; copies lack them
} Mesh;

typedef enum MeshAttribute {
    MESH_NORMALS = 1,
    MESH_TANGENTS = 2,
    MESH_COLOURS = 4,
    MESH_UVS = 8, // shifted left by the number of the set
    MESH_VELOCITIES = 128,
} MeshAttribute;

// Zeroed arrays for positions, triangles and the given MeshAttribute bits.
bool mesh_create(Context *ctx, Mesh *mesh, const char *name, size_t vertices, size_t triangles, unsigned attributes);
unsigned mesh_attributes(const Mesh *mesh);
bool mesh_copy(Context *ctx, Mesh *copy, const Mesh *mesh);
void mesh_free(Mesh *mesh);

// Fills `normals`, allocating them if need be, with the angle-weighted mean of the faces' normals.
bool mesh_compute_normals(Context *ctx, Mesh *mesh);
// Fills `tangents` from a UV set, for a mesh that has normals.
bool mesh_compute_tangents(Context *ctx, Mesh *mesh, int uv_set);
// Removes vertices that no triangle uses, keeping the order of the rest.
bool mesh_drop_unused_vertices(Context *ctx, Mesh *mesh);
// Lists the other two corners of each of the first `triangles` round each vertex, in their order. `first` gets where
// each vertex's start, and one more.
void mesh_find_wedges(Context *ctx, const Mesh *mesh, size_t triangles, uint32_t *first, uint32_t (*wedges)[2]);
// The signed volume between a triangle and a level. On wide, thin meshes such prisms lose less to
// rounding than tetrahedra do.
static inline double prism_volume(Vec3 a, Vec3 b, Vec3 c, double level) {
    double twice_area = ((double)b.x - a.x) * ((double)c.y - a.y) - ((double)b.y - a.y) * ((double)c.x - a.x);
    return twice_area * ((double)a.z + b.z + c.z - 3 * level) / 6;
}
// Positive for a closed mesh that is wound outward.
double mesh_volume(const Mesh *mesh);
