// Modelling by code: simple solids are gathered by material and become named objects.
//
// A failure is kept in the context and makes later calls do nothing, so callers test once at the end.
#pragma once

#include "base/random.h"
#include "geometry/scene.h"
#include "scenes/textures.h"

enum { MOST_BUILT_MATERIALS = 16 };

typedef struct BuiltVertex {
    Vec3 position, normal;
    Vec2 uv;
    Vec3 tint;
} BuiltVertex;

typedef struct Builder {
    Context *ctx;
    Scene *scene;
    uint32_t material; // of what is added next
    Vec3 tint;         // its vertex colour
    uint64_t draws;
    struct {
        ARRAY(BuiltVertex) vertices;
        Indices corners;
    } parts[MOST_BUILT_MATERIALS];
} Builder;

// Half the sides of a box, as vectors. Wood's grain runs along the first.
typedef struct Extent {
    Vec3 along, across, up;
} Extent;

// The next number of a fixed sequence. C leaves the order of arguments open: draw once per statement.
float builder_random(Builder *b, float low, float high);
Vec3 builder_jitter(Builder *b, float reach);
// Chooses a material, with a random tint up to `variation` darker.
void builder_paint(Builder *b, uint32_t material, float variation);
// These add the material first.
void builder_paint_new(Builder *b, const char *name, Material material);
void builder_paint_patterned(Builder *b, const char *name, Vec3 colour, float roughness, Pattern pattern);

uint32_t builder_vertex(Builder *b, Vec3 position, Vec3 normal, Vec2 uv);
void builder_triangle(Builder *b, uint32_t first, uint32_t second, uint32_t third);
// Joins the last `columns * rows` vertices, laid row by row. The front is columns cross rows.
void builder_grid(Builder *b, uint32_t columns, uint32_t rows);

// A rectangle that faces `right` cross `up`, which are half its sides, and shows its whole picture.
void builder_panel(Builder *b, Vec3 centre, Vec3 right, Vec3 up);
// Such a rectangle of tiles, a little proud of it and of uneven shade, with gaps between them.
void builder_tiles(Builder *b, Vec3 centre, Vec3 right, Vec3 up, float side, Vec3 tint);
void builder_box(Builder *b, Vec3 centre, Extent half);
void builder_block(Builder *b, Vec3 low, Vec3 high);
// A board from one point to another. Its thickness is measured along `facing`.
void builder_beam(Builder *b, Vec3 from, Vec3 to, float width, float thickness, Vec3 facing);
// A box with worn edges and uneven corners. `wear` is a share of its least half side.
void builder_stone(Builder *b, Vec3 centre, Extent half, float wear);

typedef struct Log {
    Vec3 from, to;
    float radius, end_radius;
    int sides;
    uint32_t end_material;
} Log;

// A slightly uneven round timber with flat ends.
void builder_log(Builder *b, Log log);

// Adds an upright camera with a vertical field of view in degrees.
void builder_viewpoint(Builder *b, Vec3 eye, Vec3 target, float fov);

// Says where the sun should stand: `toward` it.
void builder_sun(Builder *b, Vec3 toward);

// Adds all that was built since the last call as one object.
void builder_finish(Builder *b, const char *name);
// Whether everything succeeded.
bool builder_close(Builder *b);
