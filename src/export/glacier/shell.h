// Closed meshes between two height fields, with triangles as fine as the upper one needs.
#pragma once

#include "geometry/mesh.h"

// Arrays run row after row. Building changes `top` and `wanted`.
typedef struct Lattice {
    int side;            // one more than a power of two
    float *xs, *ys;      // of its columns and rows, rising
    float *top, *bottom; // `top` is NAN where there may be no triangle
    bool *wanted;        // the shell covers at least the triangles round these points
} Lattice;

typedef struct Shell {
    Mesh mesh;           // without attributes; it is wound outward where x, y and height are right-handed
    size_t top_vertices; // they come first
    float tolerance;     // about how far the top strays from its heights, where the points are evenly spaced
} Shell;

// The tolerance grows from the least until the triangles fit; the mesh may then be empty. Free it even when this fails.
bool shell_build(Context *ctx, Lattice *lattice, const char *name, float least_tolerance, size_t most_triangles,
                 Shell *shell);
