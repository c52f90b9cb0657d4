// Grains and crumbs that are too small for a surface: spheres for the renderer, and little solids for files.
#pragma once

#include "geometry/rays.h"

// Its key chooses its colour and shape, and stays with it from frame to frame.
typedef struct Speck {
    Vec3 position, velocity;
    float radius;
    uint64_t key;
} Speck;
typedef ARRAY(Speck) Specks;

enum { SPECK_LOBES = 4, SPECK_VERTICES = 6, SPECK_TRIANGLES = 8 };
#define SPECK_LOBE_EXTENT 1.2f // radii
#define SPECK_SOLID_EXTENT 1.6f

// Adds them as swarms, each as one sphere or as SPECK_LOBES that give it an uneven outline.
bool specks_add_swarms(Context *ctx, Scene *scene, const Specks *specks, uint32_t material, size_t lobes);
// An uneven octahedron for each, of about its volume. The mesh has normals, and any other attributes are zero.
bool specks_mesh(Context *ctx, const Specks *specks, const char *name, unsigned attributes, Mesh *mesh);
