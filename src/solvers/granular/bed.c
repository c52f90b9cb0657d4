// The bed's columns: cutting them into stacks, and finding them again.
#include "solvers/granular/bed.h"

#include <string.h>

#include "base/random.h"

#define FAR 1e9f          // m
#define MOST_CELLS 1e9f   // from the origin
#define CELL_MARGIN 1e-3f // cells, so that a wall on the line between two cells cuts both
#define LEAST_ROOM 0.5f   // cells, in a stack
#define DEEPEST_BASE 1.5f // cells under the floor; what is steeper is a wall

static const int STEPS[BEARINGS][2] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

static uint32_t *slot_of(const BedIndex *index, int32_t x, int32_t y) {
    const Stack *stacks = index->bed->stacks.items;
    size_t mask = index->slots.count - 1, at = random_key((uint32_t)x, (uint32_t)y) & mask;
    for (uint32_t s; (s = index->slots.items[at]) != NO_INDEX && (stacks[s].x != x || stacks[s].y != y);)
        at = (at + 1) & mask;
    return index->slots.items + at;
}

static bool is_first(const SandBed *bed, size_t s) {
    return !s || isinf(bed->stacks.items[s - 1].ceiling);
}

// Makes room for one more column, and enters those before `end` again if the table has to grow.
static bool reserve_slots(Context *ctx, BedIndex *index, size_t end) {
    if (3 * (index->columns + 1) <= index->slots.count)
        return true;
    size_t count = index->slots.count ? 2 * index->slots.count : 256;
    if (!ARRAY_RESERVE(ctx, &index->slots, count))
        return false;
    memset(index->slots.items, 0xff, count * sizeof(uint32_t));
    index->slots.count = count;
    for (uint32_t s = 0; s < end; s++)
        if (is_first(index->bed, s))
            *slot_of(index, index->bed->stacks.items[s].x, index->bed->stacks.items[s].y) = s;
    return true;
}

static bool enter_column(Context *ctx, BedIndex *index, uint32_t first) {
    const SandBed *bed = index->bed;
    if (!reserve_slots(ctx, index, first) || !ARRAY_RESERVE(ctx, &index->around, bed->stacks.count))
        return false;
    int32_t x = bed->stacks.items[first].x, y = bed->stacks.items[first].y;
    *slot_of(index, x, y) = first, index->columns++;
    for (int k = 0; k < BEARINGS; k++) {
        uint32_t other = *slot_of(index, x + STEPS[k][0], y + STEPS[k][1]);
        EACH_STACK (bed, s, first)
            index->around.items[s].columns[k] = other;
        EACH_STACK (bed, s, other)
            index->around.items[s].columns[(k + BEARINGS / 2) % BEARINGS] = first;
    }
    return true;
}

bool bed_index_open(Context *ctx, BedIndex *index, SandBed *bed, const Obstacles *obstacles) {
    *index = (BedIndex){bed, obstacles};
    if (bed->stacks.count && !isinf(bed->stacks.items[bed->stacks.count - 1].ceiling))
        return bad_input(ctx, "the stored sand is damaged: its last column is cut short");
    for (uint32_t s = 0; s < bed->stacks.count; s++)
        if (is_first(bed, s) && !enter_column(ctx, index, s))
            return false;
    return reserve_slots(ctx, index, bed->stacks.count);
}

void bed_index_close(BedIndex *index) {
    free(index->slots.items), free(index->around.items), free(index->barriers.items);
    *index = (BedIndex){0};
}

// Keeps the part of a convex polygon where `dot(normal, point) >= level`.
static int clip_polygon(Vec3 *corners, int count, Vec3 normal, float level) {
    Vec3 kept[8];
    int size = 0;
    for (int k = 0; k < count && size < 7; k++) {
        Vec3 from = corners[k], to = corners[(k + 1) % count];
        float a = dot3(normal, from) - level, b = dot3(normal, to) - level;
        if (a >= 0)
            kept[size++] = from;
        if ((a >= 0) != (b >= 0))
            kept[size++] = lerp3(from, to, a / (a - b));
    }
    memcpy(corners, kept, (size_t)size * sizeof *kept);
    return size;
}

// The lowest and highest points of a barrier within a box's plan.
static Vec2 span_within(const Barrier *barrier, Box box) {
    Vec3 corners[8] = {barrier->corners[0], barrier->corners[1], barrier->corners[2]};
    int count = clip_polygon(corners, 3, vec3(1, 0, 0), box.low.x);
    count = clip_polygon(corners, count, vec3(-1, 0, 0), -box.high.x);
    count = clip_polygon(corners, count, vec3(0, 1, 0), box.low.y);
    count = clip_polygon(corners, count, vec3(0, -1, 0), -box.high.y);
    Vec2 span = {INFINITY, -INFINITY};
    for (int k = 0; k < count; k++)
        span = vec2(minf(span.x, corners[k].z), maxf(span.y, corners[k].z));
    return span;
}

static int compare_spans(const void *a, const void *b) {
    return (((const Vec2 *)a)->x > ((const Vec2 *)b)->x) - (((const Vec2 *)a)->x < ((const Vec2 *)b)->x);
}

// Appends a column's empty stacks to `out`.
static bool cut_column(Context *ctx, BedIndex *index, int32_t x, int32_t y, SandBed *out) {
    float cell = index->bed->cell;
    Stack stack = {x, y, -INFINITY, -INFINITY, INFINITY, -INFINITY, -INFINITY};
    Box box = stack_box(index->bed, &stack, -FAR, FAR, CELL_MARGIN * cell);
    index->barriers.count = 0;
    if (!obstacles_gather(ctx, index->obstacles, box, GATHER_STILL, SIZE_MAX, &index->barriers))
        return false;
    size_t count = index->barriers.count;
    Vec2 *spans = NEW(ctx, Vec2, count);
    if (!spans)
        return false;
    for (size_t k = 0; k < count; k++)
        spans[k] = span_within(index->barriers.items + k, box);
    qsort(spans, count, sizeof *spans, compare_spans);
    bool ok = true;
    for (size_t k = 0; ok && k < count && spans[k].x <= spans[k].y; k++) {
        if (spans[k].x > stack.floor + LEAST_ROOM * cell) {
            stack.ceiling = spans[k].x;
            ok = ARRAY_PUSH(ctx, &out->stacks, stack);
            stack.base = spans[k].x;
        }
        if (spans[k].x > stack.floor) // the top of a thin slab, not its underside
            stack.base = spans[k].x;
        stack.top = stack.rest = stack.floor = maxf(stack.floor, spans[k].y);
        stack.base = maxf(stack.base, stack.floor - DEEPEST_BASE * cell);
    }
    free(spans);
    stack.ceiling = INFINITY;
    return ok && ARRAY_PUSH(ctx, &out->stacks, stack);
}

bool bed_fits(Context *ctx, BedIndex *index) {
    const Stack *stacks = index->bed->stacks.items;
    SandBed now = {0};
    bool fits = true;
    for (size_t s = 0, first = 0; fits && s < index->bed->stacks.count; s++) {
        if (is_first(index->bed, s))
            first = s, now.stacks.count = 0, fits = cut_column(ctx, index, stacks[s].x, stacks[s].y, &now);
        fits = fits && s - first < now.stacks.count && now.stacks.items[s - first].floor == stacks[s].floor &&
               now.stacks.items[s - first].ceiling == stacks[s].ceiling;
    }
    free(now.stacks.items);
    return fits;
}

static int32_t cell_of(const SandBed *bed, float along) {
    return (int32_t)floorf(clampf(along / bed->cell, -MOST_CELLS, MOST_CELLS));
}

static uint32_t make_column(Context *ctx, BedIndex *index, int32_t x, int32_t y) {
    uint32_t first = *slot_of(index, x, y);
    if (first != NO_INDEX)
        return first;
    first = (uint32_t)index->bed->stacks.count;
    return cut_column(ctx, index, x, y, index->bed) && enter_column(ctx, index, first) ? first : NO_INDEX;
}

uint32_t bed_column(const BedIndex *index, Vec3 point) {
    return *slot_of(index, cell_of(index->bed, point.x), cell_of(index->bed, point.y));
}

uint32_t bed_make_column(Context *ctx, BedIndex *index, Vec3 point) {
    return make_column(ctx, index, cell_of(index->bed, point.x), cell_of(index->bed, point.y));
}

bool bed_surround(Context *ctx, BedIndex *index, uint32_t stack) {
    int32_t x = index->bed->stacks.items[stack].x, y = index->bed->stacks.items[stack].y;
    for (int k = 0; k < BEARINGS; k++)
        if (index->around.items[stack].columns[k] == NO_INDEX &&
            make_column(ctx, index, x + STEPS[k][0], y + STEPS[k][1]) == NO_INDEX)
            return false;
    return true;
}

// Keeps the nearer of `best` and a stack, if the point can see into it.
static void offer_host(const BedIndex *index, uint32_t s, Vec3 point, uint32_t *best, float *nearest) {
    const Stack *stack = index->bed->stacks.items + s;
    float margin = 0.05f * index->bed->cell;
    Box box = stack_box(index->bed, stack, stack->floor + margin, stack->ceiling - margin, -margin);
    Vec3 inside = min3(max3(point, box.low), box.high);
    float distance = length3(sub3(inside, point));
    if (distance < *nearest && !obstacles_between(index->obstacles, point, inside, GATHER_STILL))
        *best = s, *nearest = distance;
}

uint32_t bed_host(const BedIndex *index, Vec3 point) {
    const SandBed *bed = index->bed;
    uint32_t column = bed_column(index, point), best = NO_INDEX;
    EACH_STACK (bed, s, column)
        if (point.z > bed->stacks.items[s].floor && point.z < bed->stacks.items[s].ceiling)
            return s;
    if (column == NO_INDEX)
        return NO_INDEX;
    float nearest = DEEPEST_BASE * bed->cell;
    EACH_STACK (bed, s, column)
        offer_host(index, s, point, &best, &nearest);
    for (int k = 0; k < BEARINGS; k++)
        EACH_STACK (bed, s, index->around.items[column].columns[k])
            offer_host(index, s, point, &best, &nearest);
    return best;
}

float bed_lowest_intruder(Context *ctx, const BedIndex *index, const Stack *stack, float low, float high, float margin,
                          Barriers *scratch) {
    Box box = stack_box(index->bed, stack, low, high, margin);
    float lowest = INFINITY;
    scratch->count = 0;
    if (obstacles_gather(ctx, index->obstacles, box, GATHER_MOVING, SIZE_MAX, scratch))
        for (size_t k = 0; k < scratch->count; k++)
            lowest = minf(lowest, maxf(span_within(scratch->items + k, box).x, low));
    return lowest;
}
