// Finding neighbours: the particles of 27 cells are laid side by side once, and tested eight at a time.
#include "solvers/liquid/parts.h"

enum { MOST_CANDIDATES = 1016 };

typedef struct Candidates {
    float x[MOST_CANDIDATES + WIDTH], y[MOST_CANDIDATES + WIDTH], z[MOST_CANDIDATES + WIDTH];
    uint32_t index[MOST_CANDIDATES + WIDTH];
    int count;
} Candidates;

static void lay_candidates(const Census *census, size_t node, const Quad *points, Candidates *c) {
    int count = 0;
    for (int k = 0; k < 27; k++) {
        uint32_t cell = bricks_beside(&census->bricks, node, k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1);
        if (cell >= census->peopled * BRICK_NODES)
            continue;
        for (uint32_t j = census->starts.items[cell]; j < census->starts.items[cell + 1] && count < MOST_CANDIDATES;
             j++)
            c->x[count] = points[j][0], c->y[count] = points[j][1], c->z[count] = points[j][2], c->index[count++] = j;
    }
    c->count = count;
    for (int k = count; k < count + WIDTH; k++)
        c->x[k] = c->y[k] = c->z[k] = 1e15f, c->index[k] = 0;
}

// Packs the lanes that are near, and gives their number. It may write a whole width.
WIDE_INLINE int keep_pairs(WideMask near, const uint32_t *others, Wide distances, Pair *pairs) {
#if defined(__AVX512F__)
    __m512i low = _mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)others));
    __m512i high = _mm512_slli_epi64(_mm512_cvtepu32_epi64((__m256i)distances), 32);
    unsigned bits = wide_bits(near);
    _mm512_storeu_si512(pairs, _mm512_maskz_compress_epi64((__mmask8)bits, _mm512_or_si512(low, high)));
    return __builtin_popcount(bits);
#else
    int count = 0;
    for (int lane = 0; lane < WIDTH; lane++)
        pairs[count] = (Pair){others[lane], distances[lane]}, count -= near[lane];
    return count;
#endif
}

static int list_pairs(const Candidates *c, Quad point, const Touch *touches, int walls, float spacing, Pair *pairs) {
    int count = 0;
    for (int k = 0; k < c->count && count < MOST_PAIRS; k += WIDTH) {
        Wide3 gap = {*(const Wide *)(c->x + k) - point[0], *(const Wide *)(c->y + k) - point[1],
                     *(const Wide *)(c->z + k) - point[2]};
        Wide squared = wide_dot3(gap, gap);
        WideMask near = (squared < PAIR_RANGE) & (squared > 0);
        for (const Touch *t = touches; walls && t < touches + walls; t++)
            near &= gap.x * t->normal.x + gap.y * t->normal.y + gap.z * t->normal.z > -t->distance / spacing;
        count += keep_pairs(near, c->index + k, wide_sqrt(squared), pairs + count);
    }
    return count;
}

bool KERNEL(find_pairs)(Context *ctx, LiquidSolver *s, size_t brick, const Quad *points) {
    const uint32_t *starts = s->census.starts.items;
    Parish *parish = &s->parishes.items[brick];
    Candidates candidates;
    candidates.count = 0;
    parish->pairs.count = 0;
    for (size_t node = brick * BRICK_NODES; node < (brick + 1) * BRICK_NODES; node++) {
        if (starts[node] < starts[node + 1])
            lay_candidates(&s->census, node, points, &candidates);
        for (uint32_t i = starts[node]; i < starts[node + 1]; i++) {
            Ties *ties = &s->ties.items[i];
            if (!ARRAY_RESERVE(ctx, &parish->pairs, parish->pairs.count + MOST_PAIRS + 2 * WIDTH))
                return false;
            ties->pair = (uint32_t)parish->pairs.count;
            ties->pairs = (uint16_t)list_pairs(&candidates, points[i], touches_of(s, brick, i), ties->touches,
                                               s->liquid->spacing, parish->pairs.items + ties->pair);
            parish->pairs.count += ties->pairs;
        }
    }
    return true;
}
