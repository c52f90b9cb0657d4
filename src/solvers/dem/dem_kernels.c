// The DEM's hot loops: finding the pairs that touch, the step, and the search for neighbours.
#include "solvers/dem/parts.h"

_Static_assert(SLOTS == (int)WIDTH, "a bucket is searched at once");

// Appends `first` plus the number of each set bit, and writes up to WIDTH places whatever their count.
WIDE_INLINE size_t append_bits(uint32_t *list, size_t count, unsigned bits, uint32_t first) {
    typedef uint32_t Four __attribute__((vector_size(16), aligned(4)));
    static const Four lanes[16] = {{0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
                                   {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    *(Four *)(list + count) = lanes[bits & 15] + first;
    count += counts[bits & 15];
    *(Four *)(list + count) = lanes[bits >> 4] + (first + 4);
    return count + counts[bits >> 4];
}

WIDE_INLINE unsigned touching_bits(const Pair ends[WIDTH], const Ball *firsts, const Ball *seconds, Vec2 period,
                                   float bridge) {
    const Wide sign = {-1, -1, -1, 1, -1, -1, -1, 1};
#define ROW(k)                                                                                                         \
    (wide_join(firsts[ends[k].first].place, firsts[ends[(k) + 4].first].place) +                                       \
     wide_join(seconds[ends[k].second].place, seconds[ends[(k) + 4].second].place) * sign)
    Wide4 apart = wide_transpose(ROW(0), ROW(1), ROW(2), ROW(3));
#undef ROW
    Wide3 gap = nearest_image(apart.xyz, period);
    Wide range = apart.w + bridge;
    return wide_bits(wide_dot3(gap, gap) < range * range);
}

// Tests are kept apart from the listing, whose stores would hold up their loads.
size_t KERNEL(dem_find)(const DemLaw *law, const Pairs *pairs, const Side sides[2], uint32_t *touching) {
    enum { BATCH = 256 };
    const Ball *firsts = sides[0].balls, *seconds = sides[1].balls;
    const Pair *ends = pairs->ends.items; // padded with pairs that exist
    const Vec2 period = law->period;
    const float bridge = law->bridge;
    size_t count = 0, total = pairs->ends.count;
    for (size_t first = 0; first < total; first += BATCH * WIDTH) {
        size_t left = total - first, rows = left < BATCH * WIDTH ? (left + WIDTH - 1) / WIDTH : BATCH;
        unsigned bits[BATCH];
        for (size_t row = 0; row < rows; row++)
            bits[row] = touching_bits(ends + first + row * WIDTH, firsts, seconds, period, bridge);
        for (size_t row = 0; row < rows; row++)
            count = append_bits(touching, count, bits[row], (uint32_t)(first + row * WIDTH));
    }
    while (count && touching[count - 1] >= total)
        count--;
    return count;
}

void KERNEL(dem_move)(Dem *dem, const Chunk *chunk, const Load *loads) {
    const float step = dem->step;
    const Vec3 gravity = dem->law.gravity;
    const Ball *now = dem->now.items + chunk->start;
    Ball *next = dem->next.items + chunk->start;
    for (uint32_t i = 0; i < chunk->count; i++)
        next[i] = ball_stepped(now[i], loads[i], gravity, step);
}

bool KERNEL(dem_search)(Context *ctx, const LeashGrid *grid, Quad leash, Indices *found) {
    int cells[3][3], stride = 1;
    uint32_t reached[3][3]; // all ones or none, so that the loop below has no branch
    for (int axis = 0; axis < 3; stride *= grid->cells.size[axis++]) {
        float range = leash[3] + grid->widest, low = unwrapped_cell(&grid->cells, axis, leash[axis] - range);
        int cell = wrapped_cell(&grid->cells, axis, low),
            more = (int)(unwrapped_cell(&grid->cells, axis, leash[axis] + range) - low);
        for (int k = 0; k < 3; k++, cell = cell + 1 < grid->cells.size[axis] ? cell + 1 : 0)
            cells[axis][k] = cell * stride, reached[axis][k] = -(uint32_t)(k <= more);
    }
    uint32_t heads[28];
    int filled = 0;
    PRAGMA(GCC unroll 9)
    for (int row = 0; row < 9; row++) {
        const uint32_t *line = grid->heads.items + cells[1][row % 3] + cells[2][row / 3];
        for (int x = 0; x < 3; x++) {
            uint32_t head = line[cells[0][x]] & reached[0][x] & reached[1][row % 3] & reached[2][row / 3];
            heads[filled] = head, filled += head != 0;
        }
    }
    const Bucket *buckets = grid->buckets.items;
    size_t count = 0;
    while (filled) {
        if (!ARRAY_RESERVE(ctx, found, count + 28 * WIDTH))
            return false;
        int more = 0;
        for (int k = 0; k < filled; k++) {
            const Bucket *bucket = buckets + heads[k];
#define LANES(field) (*(const Wide *)bucket->field)
            Wide3 gap =
                nearest_image((Wide3){leash[0] - LANES(x), leash[1] - LANES(y), leash[2] - LANES(z)}, grid->period);
            Wide range = leash[3] + LANES(radius);
            count = append_bits(found->items, count, wide_bits(wide_dot3(gap, gap) < range * range), heads[k] * WIDTH);
            heads[more] = bucket->next;
            more += bucket->next != 0;
        }
        filled = more;
    }
    for (size_t k = 0; k < count; k++)
        found->items[k] = buckets[found->items[k] / WIDTH].balls[found->items[k] % WIDTH];
    found->count = count;
    return true;
}
