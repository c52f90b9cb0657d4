// The subset of C that OpenCL C shares, for physics that is written once and runs on processors and devices.
//
// A file named *_physics.h includes this first, and then only headers of its own kind, base/maths.h and
// base/random.h. In it:
// - a pointer to an array is GLOBAL, and a constant outside a function is CONSTANT or a macro;
// - a struct that is copied to a device holds no pointer, bool or size_t;
// - nothing is named `half`, `global`, `local`, `constant` or `kernel`.
// A *_kernels.c file wraps its functions as vector loops, and a *.cl file as kernels.
#pragma once

#if defined(__OPENCL_VERSION__)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF

#define GLOBAL __global
#define CONSTANT __constant
#define PHYSICS static inline

#define uint8_t uchar
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define int64_t long
#define uint64_t ulong
#define UINT32_MAX UINT_MAX
#define NO_INDEX UINT_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define cbrtf(x) cbrt((float)(x))
#define ceilf(x) ceil((float)(x))
#define copysignf(x, y) copysign((float)(x), (float)(y))
#define cosf(x) cos((float)(x))
#define expf(x) exp((float)(x))
#define fabsf(x) fabs((float)(x))
#define floorf(x) floor((float)(x))
#define logf(x) log((float)(x))
#define powf(x, y) pow((float)(x), (float)(y))
#define sinf(x) sin((float)(x))
#define sqrtf(x) sqrt((float)(x))
#undef smoothstep
#define smoothstep own_smoothstep // OpenCL's is undefined for falling edges

#define bits_of_float as_int
#define float_of_bits as_float
#else
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GLOBAL
#define CONSTANT static const
#define PHYSICS static inline __attribute__((always_inline))

PHYSICS int32_t bits_of_float(float x) {
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}
PHYSICS float float_of_bits(int32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}
#endif

#include "base/maths.h"
