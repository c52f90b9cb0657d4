// Cutting a mesh's long edges, and pushing its vertices in and out.
#pragma once

#include "geometry/mesh.h"

// Halves edges until none is longer than `longest`, in the mesh's units. Whether an edge is cut depends on its ends
// alone, so triangles that met still do, across seams too.
bool mesh_subdivide(Context *ctx, Mesh *mesh, float longest);
// The same for the edges that a test picks, by their ends. It is called on any thread.
typedef bool EdgeTest(const void *user, const Mesh *mesh, uint32_t a, uint32_t b);
bool mesh_refine(Context *ctx, Mesh *mesh, EdgeTest *is_too_long, const void *user);
// Moves each vertex out of the surface by its height. Vertices in one place move together, so no cracks open.
bool mesh_displace(Context *ctx, Mesh *mesh, const float *heights);
