// The vectors of wide.h on a device, where each item is one lane. A mask is only true or false there.
#pragma once

#include "compute/dialect.h"

#define WIDE_INLINE static inline __attribute__((always_inline))

typedef float Wide;
typedef int WideMask;
typedef Vec3 Wide3;

#define wide(x) ((float)(x))
#define wide_where(mask, a) ((mask) ? (a) : 0.0f)
#define pick(mask, a, b) ((mask) ? (a) : (b))
#define wide_min minf
#define wide_max maxf
#define wide_sqrt sqrtf
#define wide_dot3 dot3
