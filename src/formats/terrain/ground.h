// What a terrain's surface shares with finer copies of it: its triangles and its colours.
#pragma once

#include "geometry/mesh.h"

// Sets the triangles between a grid of vertices, which are NO_INDEX in voids. With `north_up`, rows run south as
// columns run east.
void terrain_join_vertices(const Context *ctx, Mesh *mesh, const uint32_t *vertex_of, size_t width, size_t height,
                           bool north_up);

typedef struct GroundTraits {
    float altitude, slope; // m, and rise over run
    // Each of these is about 1 in size: ribs against gullies, beds of rock, and broad and fine noise.
    float rib, band, mottle, grain;
} GroundTraits;

// Linear, for ground without a photograph.
Vec3 terrain_ground_colour(const GroundTraits *traits);
