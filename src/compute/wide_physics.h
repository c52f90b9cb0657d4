// Physics that is written over the types of wide.h, on a device too. There each item is one lane.
//
// A mask may only be combined with & and |, and given to `wide_where` or `wide_pick`: a device's comparisons give 1,
// not all bits.
#pragma once

#include "compute/dialect.h"

#if defined(__OPENCL_VERSION__)
#define WIDE_INLINE static inline
#define PRAGMA(text)

typedef float4 Quad;
typedef float Wide;
typedef int WideMask;
typedef Vec3 Wide3;
typedef struct Wide4 {
    Wide3 xyz;
    Wide w;
} Wide4;

#define ZERO_QUAD ((Quad)0)
#define LANE(a, k) ((a).s##k)
static inline Vec3 quad_xyz(Quad a) {
    return vec3(a.x, a.y, a.z);
}
static inline Quad quad(Vec3 a, float w) {
    return (Quad)(a.x, a.y, a.z, w);
}
static inline Wide4 wide_of_quad(Quad a) {
    return (Wide4){{a.x, a.y, a.z}, a.w};
}

#define wide(x) ((float)(x))
#define wide_where(mask, a) ((mask) ? (a) : 0.0f)
#define wide_pick(mask, a, b) ((mask) ? (a) : (b))
#define bits_of_wide as_int
#define wide_of_bits as_float
#define wide_min minf
#define wide_max maxf
#define wide_sqrt sqrtf
#define wide_add3 add3
#define wide_sub3 sub3
#define wide_scale3 scale3
#define wide_along3 along3
#define wide_dot3 dot3
#define wide_cross3 cross3
#else
#include "compute/parallel.h"
#include "compute/wide.h"

#define ZERO_QUAD ((Quad){0})
#define LANE(a, k) ((a)[k]) // of a Quad; `k` is a digit
#define bits_of_wide(a) ((WideMask)(a))
#define wide_of_bits(bits) ((Wide)(bits))

WIDE_INLINE Wide wide_pick(WideMask mask, Wide a, Wide b) {
    return (Wide)((mask & (WideMask)a) | (~mask & (WideMask)b));
}
#endif
