// Shaping drops. Each is a hull: rings of points between two poles, which stand at heights over a surface.
#pragma once

#include "export/droplets.h"
#include "solvers/droplets/laws.h"

typedef struct HullPoint {
    Vec3 foot, up; // on the surface, and its normal there
    float height;
    Vec3 normal, velocity;
} HullPoint;

typedef struct Shaper {
    Context *ctx;
    const Droplets *store;
    const Scene *scene;
    const Rays *walls;
    float fineness; // the sides of a drop whose radius is a millimetre at true size
    bool drawn;
    ARRAY(HullPoint) points; // of the hull in hand: a pole, the rings, and the other pole
    ARRAY(Vec3) positions, normals, velocities;
    Indices corners;
} Shaper;

enum { LEAST_SIDES = 5, MOST_SIDES = 48 };

// hulls.c

void shaper_free(Shaper *s);
int shaper_sides(const Shaper *s, float radius);
// The point of the surface that lies an offset away from another, or nearer where a wall or an edge comes first. It is
// a little under the surface, so that no air comes between.
Vec3 shaper_reach(const Shaper *s, Vec3 from, Vec3 normal, Vec3 offset);
Vec3 shaper_sunk(const Shaper *s, Vec3 point, Vec3 normal);
// Stretches the heights of the hull in hand until it has the volume, and adds it. Seen from the first pole, rings run
// anticlockwise. The last `hidden` rings and the last pole are left out unless that is 0.
void shaper_add_hull(Shaper *s, int sides, float volume, int hidden);

// caps.c

void shape_cap(Shaper *s, const Droplet *drop);
void shape_ball(Shaper *s, const Droplet *drop);

// rivulets.c

// The trail that starts at a knot, in one piece with the drop at its end if it has one.
void shape_rivulet(Shaper *s, uint32_t first, const uint32_t *heads);

// meshes.c

// Free the mesh even when this fails.
bool droplets_mesh(Context *ctx, const World *world, const Rays *walls, Quality quality, bool drawn,
                   size_t most_triangles, Mesh *mesh);

// layout.c

// The wet surfaces in the world's frame, with UVs that do not overlap. Free the mesh even when this fails.
bool droplets_lay_out(Context *ctx, const World *world, int side, Mesh *layout, bool *has_own_uvs);
