// Surfels: sites on surfaces of every orientation, for what stains walls and undersides as well as roofs.
//
// Each instance is seen from the six axis directions, as in a layered depth cube (Pfister et al. 2000). A triangle
// belongs to the direction that it faces most, where a square grid cuts it. A cell holds one surfel for each layer of
// surface, with that layer's exact area, so density does not depend on the user's triangles.
#pragma once

#include "geometry/rays.h"
#include "geometry/surfels/tiles_physics.h"

// Bits that say which sides of a triangle the weather can reach. The front winds anticlockwise.
enum { SIDE_FRONT = 1, SIDE_BACK = 2, SIDE_SHOWS_BACK = 4 }; // the last: a texture should show the back

typedef struct Sides {
    size_t *first; // by instance: its first triangle in `bits`
    uint8_t *bits;
} Sides;

// `spacing` is by instance, in metres; 0 leaves an instance out. Free the result even when this fails.
bool sides_find(Context *ctx, const Scene *scene, const Rays *rays, const float *spacing, Sides *sides);
void sides_free(Sides *sides);

typedef struct Surfel {
    Vec3 position; // on the surface
    float area;    // m2
    Vec3 normal;   // unit, out of its side, as smooth as the mesh's own
    uint32_t instance;
} Surfel;

typedef struct Surfels {
    ARRAY(Surfel) list;
    uint32_t (*links)[SURFEL_LINKS]; // neighbours on the surface; a surfel itself where it has none
    ARRAY(float)
    depths; // along each one's grid axis, in cells; apart from the list, so that look-ups touch little memory
    SurfelGrid *grids; // by instance
    ARRAY(SurfelTile) tiles;
    uint32_t *table; // tiles by hash, counted from 1
    size_t table_mask;
} Surfels;

// Lays surfels `coarseness` times each instance's spacing apart. Free them even when this fails.
bool surfels_build(Context *ctx, const Scene *scene, const Sides *sides, const float *spacing, float coarseness,
                   Surfels *surfels);
bool surfels_link(Context *ctx, Surfels *surfels);  // fills `links`
bool surfels_index(Context *ctx, Surfels *surfels); // fills `table` from `tiles`, as building does
void surfels_free(Surfels *surfels);

static inline SurfelIndex surfel_index_of(const Surfels *surfels) {
    return (SurfelIndex){surfels->grids, surfels->tiles.items, surfels->depths.items, surfels->table,
                         surfels->table_mask};
}

// The surfel that holds a spot, or NO_INDEX. It is never one on the far side of a thin wall.
uint32_t surfels_find(const Surfels *surfels, SurfelCursor *cursor, Spot spot);

// Surfels with weights that add up to 1 and change continuously over the surface. There may be none.
enum { MOST_BLENDED = 16 };
typedef struct Blend {
    int count;
    uint32_t surfels[MOST_BLENDED];
    float weights[MOST_BLENDED];
} Blend;

void surfels_blend(const Surfels *surfels, SurfelCursor *cursor, Spot spot, Blend *blend);

static inline Spot surfel_spot(const Surfel *surfel) {
    return (Spot){surfel->position, surfel->normal, surfel->instance};
}

// Where a surfel's link leads, one spacing along the surface, as a unit vector.
Vec3 surfel_link_direction(const Surfel *surfel, int link);
// Averages each value with its neighbours', `passes` times. `spare` has room for one value for each surfel.
void surfels_smooth(Context *ctx, const Surfels *surfels, int passes, float *values, float *spare);
