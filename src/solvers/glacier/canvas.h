// Canvases: lattices of texels over a landscape, which may crowd toward a point of interest. Places are as in
// features.h.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

// A texel's length is in proportion to hypot(reach, its distance from the focus).
typedef struct CanvasAxis {
    int count;
    float focus, reach, low, range;
    float *centres;
} CanvasAxis;

typedef struct Canvas {
    CanvasAxis x, y;
} Canvas;

// `reach` may be infinite, for even texels. The centres belong to the pool.
CanvasAxis canvas_axis(Pool *pool, int count, float length, float focus, float reach);

// Between places and shares of the axis, from 0 to 1.
static inline float axis_share(const CanvasAxis *axis, float place) {
    return (asinhf((place - axis->focus) / axis->reach) - axis->low) / axis->range;
}
static inline float axis_place(const CanvasAxis *axis, float share) {
    return axis->focus + axis->reach * sinhf(axis->low + share * axis->range);
}
static inline float axis_texel(const CanvasAxis *axis, float place) {
    return sqrtf(square(axis->reach) + square(place - axis->focus)) * axis->range / (float)axis->count;
}
// The longer side of the texel at a place.
static inline float canvas_texel(const Canvas *canvas, Vec2 place) {
    return maxf(axis_texel(&canvas->x, place.x), axis_texel(&canvas->y, place.y));
}
static inline size_t canvas_texels(const Canvas *canvas) {
    return (size_t)canvas->x.count * (size_t)canvas->y.count;
}

// A straight stroke, and the texels that may lie within some distance of it.
typedef struct Stroke {
    Vec2 from, way; // the second is unit
    float length;
    int left, right, top, bottom; // the second and fourth are one past the end
} Stroke;

Stroke canvas_stroke(const Canvas *canvas, Vec2 from, Vec2 to, float radius);
// How far a texel lies along a stroke, and to its side.
static inline Vec2 stroke_offset(const Canvas *canvas, const Stroke *stroke, int x, int y) {
    Vec2 offset = sub2(vec2(canvas->x.centres[x], canvas->y.centres[y]), stroke->from);
    return vec2(dot2(offset, stroke->way), cross2(stroke->way, offset));
}
