// Eight floats at a time, for kernels that gather records, which the compiler does not vectorise by itself.
//
// The width is the same for every instruction set, so that all give the same bytes. A file whose lanes never meet may
// define NARROWER before all includes, and then gets four with NEON, where gcc compares wider vectors lane by lane.
// WIDEST gives that too, and sixteen with AVX-512.
#pragma once

#include "base/maths.h"

#include <stdint.h>

#if defined(__AVX__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define WIDE_INLINE static inline __attribute__((always_inline))

#if defined(WIDEST) && defined(__AVX512F__)
#define WIDE_512
enum { WIDTH = 16 };
#elif (defined(WIDEST) || defined(NARROWER)) && defined(__aarch64__)
#define WIDE_128
enum { WIDTH = 4 };
#else
enum { WIDTH = 8 };
#endif
typedef float Quad __attribute__((vector_size(16), aligned(4)));
typedef float Wide __attribute__((vector_size(4 * WIDTH), aligned(4)));
typedef int32_t WideMask __attribute__((vector_size(4 * WIDTH), aligned(4)));

static inline Quad quad(Vec3 a, float w) {
    return (Quad){a.x, a.y, a.z, w};
}
static inline Vec3 quad_xyz(Quad a) {
    return vec3(a[0], a[1], a[2]);
}

WIDE_INLINE Wide wide(float x) {
    return x - (Wide){0};
}
// `a` where the mask is set, and zero elsewhere.
WIDE_INLINE Wide wide_where(WideMask mask, Wide a) {
    return (Wide)(mask & (WideMask)a);
}

#if defined(WIDE_512)
WIDE_INLINE Wide wide_min(Wide a, Wide b) {
    return _mm512_min_ps(a, b);
}
WIDE_INLINE Wide wide_max(Wide a, Wide b) {
    return _mm512_max_ps(a, b);
}
WIDE_INLINE Wide wide_sqrt(Wide a) {
    return _mm512_sqrt_ps(a);
}
#elif defined(__AVX__)
WIDE_INLINE Wide wide_min(Wide a, Wide b) {
    return _mm256_min_ps(a, b);
}
WIDE_INLINE Wide wide_max(Wide a, Wide b) {
    return _mm256_max_ps(a, b);
}
WIDE_INLINE Wide wide_sqrt(Wide a) {
    return _mm256_sqrt_ps(a);
}
WIDE_INLINE unsigned wide_bits(WideMask mask) {
    return (unsigned)_mm256_movemask_ps((__m256)mask);
}
#elif defined(__aarch64__)
typedef union Registers {
    Wide whole;
    float32x4_t parts[WIDTH / 4];
} Registers;

// NEON's own minimum and maximum treat zeros and NaN otherwise than minf and maxf do.
WIDE_INLINE Wide wide_lesser_picks(Wide left, Wide right, Wide a, Wide b) {
    Registers l = {left}, r = {right}, picked = {a}, other = {b};
    for (int k = 0; k < WIDTH / 4; k++)
        picked.parts[k] = vbslq_f32(vcltq_f32(l.parts[k], r.parts[k]), picked.parts[k], other.parts[k]);
    return picked.whole;
}
WIDE_INLINE Wide wide_min(Wide a, Wide b) {
    return wide_lesser_picks(a, b, a, b);
}
WIDE_INLINE Wide wide_max(Wide a, Wide b) {
    return wide_lesser_picks(b, a, a, b);
}
WIDE_INLINE Wide wide_sqrt(Wide a) {
    Registers root = {a};
    for (int k = 0; k < WIDTH / 4; k++)
        root.parts[k] = vsqrtq_f32(root.parts[k]);
    return root.whole;
}
#else
WIDE_INLINE Wide wide_min(Wide a, Wide b) {
    for (int k = 0; k < WIDTH; k++)
        a[k] = minf(a[k], b[k]);
    return a;
}
WIDE_INLINE Wide wide_max(Wide a, Wide b) {
    for (int k = 0; k < WIDTH; k++)
        a[k] = maxf(a[k], b[k]);
    return a;
}
WIDE_INLINE Wide wide_sqrt(Wide a) {
    for (int k = 0; k < WIDTH; k++)
        a[k] = sqrtf(a[k]);
    return a;
}
#endif

#if !defined(__AVX__)
WIDE_INLINE unsigned wide_bits(WideMask mask) {
    unsigned bits = 0;
    for (int k = 0; k < WIDTH; k++)
        bits |= (mask[k] & 1u) << k;
    return bits;
}
#endif

typedef struct Wide3 {
    Wide x, y, z;
} Wide3;

WIDE_INLINE Wide3 wide_add3(Wide3 a, Wide3 b) {
    return (Wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}
WIDE_INLINE Wide3 wide_sub3(Wide3 a, Wide3 b) {
    return (Wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}
WIDE_INLINE Wide3 wide_scale3(Wide3 a, Wide s) {
    return (Wide3){a.x * s, a.y * s, a.z * s};
}
WIDE_INLINE Wide3 wide_along3(Wide3 origin, Wide3 direction, Wide distance) {
    return wide_add3(origin, wide_scale3(direction, distance));
}
WIDE_INLINE Wide wide_dot3(Wide3 a, Wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}
WIDE_INLINE Wide3 wide_cross3(Wide3 a, Wide3 b) {
    return (Wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Quads, turned so that each lane holds one.
typedef struct Wide4 {
    Wide3 xyz;
    Wide w;
} Wide4;

#if defined(WIDE_512)
WIDE_INLINE Wide wide_join(Quad a, Quad b, Quad c, Quad d) {
    return _mm512_insertf32x4(_mm512_insertf32x4(_mm512_insertf32x4(_mm512_castps128_ps512(a), b, 1), c, 2), d, 3);
}

WIDE_INLINE Wide4 wide_transpose(Wide a, Wide b, Wide c, Wide d) {
    Wide ab = _mm512_unpacklo_ps(a, b), cd = _mm512_unpacklo_ps(c, d);
    Wide ab_high = _mm512_unpackhi_ps(a, b), cd_high = _mm512_unpackhi_ps(c, d);
    return (Wide4){
        {_mm512_shuffle_ps(ab, cd, 0x44), _mm512_shuffle_ps(ab, cd, 0xee), _mm512_shuffle_ps(ab_high, cd_high, 0x44)},
        _mm512_shuffle_ps(ab_high, cd_high, 0xee)};
}

#define WIDE_ROW(QUAD, k) wide_join(QUAD(k), QUAD((k) + 4), QUAD((k) + 8), QUAD((k) + 12))
#elif defined(WIDE_128)
WIDE_INLINE Wide4 wide_transpose(Wide a, Wide b, Wide c, Wide d) {
    Wide ac = vzip1q_f32(a, c), bd = vzip1q_f32(b, d), ac_high = vzip2q_f32(a, c), bd_high = vzip2q_f32(b, d);
    return (Wide4){{vzip1q_f32(ac, bd), vzip2q_f32(ac, bd), vzip1q_f32(ac_high, bd_high)},
                   vzip2q_f32(ac_high, bd_high)};
}

#define WIDE_ROW(QUAD, k) QUAD(k)
#else
WIDE_INLINE Wide wide_join(Quad low, Quad high) {
#if defined(__AVX__)
    return _mm256_insertf128_ps(_mm256_castps128_ps256(low), high, 1);
#else
    return (Wide){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
#endif
}

// Transposes the low halves of four rows, and their high halves.
WIDE_INLINE Wide4 wide_transpose(Wide a, Wide b, Wide c, Wide d) {
#if defined(__AVX__)
    Wide ab = _mm256_unpacklo_ps(a, b), cd = _mm256_unpacklo_ps(c, d);
    Wide ab_high = _mm256_unpackhi_ps(a, b), cd_high = _mm256_unpackhi_ps(c, d);
    return (Wide4){
        {_mm256_shuffle_ps(ab, cd, 0x44), _mm256_shuffle_ps(ab, cd, 0xee), _mm256_shuffle_ps(ab_high, cd_high, 0x44)},
        _mm256_shuffle_ps(ab_high, cd_high, 0xee)};
#else
#define COLUMN(k) ((Wide){a[k], b[k], c[k], d[k], a[4 + (k)], b[4 + (k)], c[4 + (k)], d[4 + (k)]})
    return (Wide4){{COLUMN(0), COLUMN(1), COLUMN(2)}, COLUMN(3)};
#undef COLUMN
#endif
}

#define WIDE_ROW(QUAD, k) wide_join(QUAD(k), QUAD((k) + 4))
#endif

// The quads `QUAD(0)` to `QUAD(WIDTH - 1)`, for a macro of the caller's.
#define WIDE_GATHER(QUAD) wide_transpose(WIDE_ROW(QUAD, 0), WIDE_ROW(QUAD, 1), WIDE_ROW(QUAD, 2), WIDE_ROW(QUAD, 3))

// Quads side by side in memory. Storing them whole is faster than taking them apart.
typedef union WideQuads {
    Wide4 rows;
    Quad quads[WIDTH];
} WideQuads;

WIDE_INLINE WideQuads wide_quads(Wide3 xyz, Wide w) {
    return (WideQuads){wide_transpose(xyz.x, xyz.y, xyz.z, w)};
}
WIDE_INLINE Quad quad_of_lane(const WideQuads *turned, int lane) {
    return turned->quads[lane % 4 * (WIDTH / 4) + lane / 4];
}

WIDE_INLINE void wide_scatter(Wide3 xyz, Wide w, Quad quads[WIDTH]) {
    WideQuads turned = wide_quads(xyz, w);
    for (int lane = 0; lane < WIDTH; lane++)
        quads[lane] = quad_of_lane(&turned, lane);
}
