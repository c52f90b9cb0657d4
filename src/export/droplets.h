// From the store of drops to what files, pictures and games show. `walls` is the scene without them, and truncating the
// scene to an earlier mark takes each addition back.
#pragma once

#include "export/aged/aged.h"
#include "export/appearance.h"

// Adds a swarm with every drop's id, velocity and mass, and the radius of a ball of that mass.
bool droplets_add_particles(Context *ctx, World *world);
// Adds the drops and trails as files hold them: closed, with their volumes and velocities.
bool droplets_add_meshes(Context *ctx, World *world, const Rays *walls, Quality quality, size_t most_triangles,
                         Appearance *added);
// Adds them as the renderer draws them, without the faces that lie in opaque surfaces.
bool droplets_add_drawing(Context *ctx, World *world, const Rays *walls, Quality quality);

// Encodes a normal map and a mask as PNG. Where they are not in an object's own UVs, `layout` gets the wet surfaces
// with those that they are in, and else no triangles. Free all three even when this fails.
typedef struct DropletMaps {
    Bytes normal, mask;
    Mesh layout;
} DropletMaps;

bool droplets_bake(Context *ctx, const World *world, Quality quality, int side, NormalStyle style, DropletMaps *maps);

enum { DROP_TRIANGLE_BYTES = 76 };
double droplets_usual_triangles(const World *world, Quality quality);
