// The surface of loose or liquid matter that is given as particles and boxes.
//
// Matter is spread over a sparse lattice and blurred, but never across a wall. So it meets a container without a gap,
// and does not show on the far side of a sheet.
#pragma once

#include "geometry/bricks.h"
#include "geometry/rays.h"

// Matter that fills a box which no wall enters, and reaches on down to `base` where walls leave room.
typedef struct Slab {
    Box box;
    float base;
} Slab;

typedef struct Quadric {
    Vec3 squares, products; // xx, yy, zz and yz, zx, xy
} Quadric;

static inline Vec3 quadric_apply(const Quadric *m, Vec3 v) {
    Vec3 p = m->products;
    return add3(mul3(m->squares, v), vec3(p.z * v.y + p.y * v.z, p.z * v.x + p.x * v.z, p.y * v.x + p.x * v.y));
}

// Matter away from walls, whose fill is `peak` times (1 - x' shape x)^3. It is not blurred.
typedef struct Blob {
    Vec3 centre, reach; // half the sides of its box, which are less than a brick's
    Quadric shape;
    float volume, peak;
} Blob;

typedef struct Bulk {
    ARRAY(Vec4) particles; // a centre, and a volume in m3
    ARRAY(Slab) slabs;
    ARRAY(Blob) blobs;
    const Rays *walls;
    float spacing;     // of the lattice: about a particle's diameter, and no less than half a slab's width
    int liquid_rounds; // of blurring along every axis; 0 for loose matter
} Bulk;

// Where walls cut the three edges that lead up from a node, in 255ths of an edge from either end. 0 is uncut.
typedef struct Cuts {
    uint8_t near[3], far[3];
} Cuts;

// Rays reach this share of an edge beyond both its ends, so that nothing passes through a node that lies in a wall.
#define BULK_OVERSHOOT 0.002f

typedef struct BulkField {
    float spacing;
    Bricks bricks; // whose weight is the matter in them, roughly, m3
    float *fill;   // by node: the share of the space round it that is matter
    Cuts *cuts;
    bool is_liquid; // it meets a floor without a foot
} BulkField;

#define BULK_LEVEL 0.5f // the fill at the surface

// Free the field even when this fails.
bool bulk_field_build(Context *ctx, const Bulk *bulk, BulkField *field);
void bulk_field_free(BulkField *field);
// The fill about a point, on the fuller side of any wall.
float bulk_field_at(const BulkField *field, Vec3 point);

#define BULK_WALL_GAP 0.03f // cells, between a wall and the vertices on it

// A closed mesh that is wound outward.
typedef struct BulkSurface {
    Mesh mesh;
    Vec3 *walls; // by vertex: the normal of the wall that it lies on, or zero
} BulkSurface;

static inline bool bulk_on_wall(const BulkSurface *surface, size_t vertex) {
    return dot3(surface->walls[vertex], surface->walls[vertex]) > 0;
}

// Free the surface even when this fails.
bool bulk_march(Context *ctx, const BulkField *field, const Rays *walls, BulkSurface *surface);
// Smooths it, and gives it normals. Its free surface is moved a little toward `volume`, unless that is NAN.
bool bulk_finish(Context *ctx, const BulkField *field, const Rays *walls, double volume, BulkSurface *surface);
bool bulk_shade(Context *ctx, const BulkField *field, BulkSurface *surface); // in place of that: the normals alone
void bulk_surface_free(BulkSurface *surface);
// Both of those. `tolerance`, for free(), gets how far each vertex may stray in
// simplifying.
bool bulk_mesh(Context *ctx, const BulkField *field, const Rays *walls, Mesh *mesh, float **tolerance);

// The lattice is fixed in the world, between the round numbers where faces tend to be.
#define BULK_OFFSET 0.4371f
static inline Vec3 bulk_position(const BulkField *field, size_t node) {
    const int32_t *at = field->bricks.items[node / BRICK_NODES].at;
    int n = (int)(node % BRICK_NODES);
    return scale3(vec3((float)(BRICK_SIDE * at[0] + (n & 7)) + BULK_OFFSET,
                       (float)(BRICK_SIDE * at[1] + (n >> 3 & 7)) + BULK_OFFSET,
                       (float)(BRICK_SIDE * at[2] + (n >> 6)) + BULK_OFFSET),
                  field->spacing);
}
