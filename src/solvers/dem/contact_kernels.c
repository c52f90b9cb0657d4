// The contact law, for many pairs at a time.
#define WIDEST
#include "solvers/dem/parts.h"

WIDE_INLINE WideBall gather_balls(const Ball *balls, const uint32_t at[WIDTH]) {
#define PLACE(k) balls[at[k]].place
#define MOTION(k) balls[at[k]].motion
#define SPIN(k) balls[at[k]].spin
    return (WideBall){WIDE_GATHER(PLACE), WIDE_GATHER(MOTION), WIDE_GATHER(SPIN)};
}

// Where a ball's load is. Lanes past the list's end repeat a pair, and their loads go with those that are not wanted.
WIDE_INLINE void find_loads(Side side, const uint32_t balls[WIDTH], size_t lanes, uint32_t places[WIDTH]) {
    VECTOR_LOOP
    for (uint32_t k = 0; k < WIDTH; k++)
        places[k] = ((balls[k] - side.start < side.count) & (k < (uint32_t)lanes)) ? balls[k] - side.start : side.count;
}

typedef struct WideEnds {
    uint32_t firsts[WIDTH], seconds[WIDTH];
} WideEnds;

WIDE_INLINE void gather(const Pairs *pairs, const Side sides[2], const uint32_t *at, WideEnds *ends, WideContact *c) {
    const Springs *springs = pairs->springs.items;
    const Pair *all = pairs->ends.items;
    for (int k = 0; k < WIDTH; k++)
        ends->firsts[k] = all[at[k]].first, ends->seconds[k] = all[at[k]].second;
    c->a = gather_balls(sides[0].balls, ends->firsts), c->b = gather_balls(sides[1].balls, ends->seconds);
#define SHEAR(k) springs[at[k]].shear
#define ROLL(k) springs[at[k]].roll
    c->shear = WIDE_GATHER(SHEAR), c->roll = WIDE_GATHER(ROLL);
}

WIDE_INLINE void scatter(Springs *springs, Side mine, Side its, const uint32_t *at, size_t lanes, const WideEnds *ends,
                         const WideContact *c) {
    WideQuads shears = wide_quads(c->shear.xyz, c->shear.w), rolls = wide_quads(c->roll.xyz, c->roll.w);
    WideQuads forces = wide_quads(c->force, wide(0));
    WideQuads torques = wide_quads(c->torque, wide(0)), its_torques = wide_quads(c->its_torque, wide(0));
    uint32_t my_loads[WIDTH], its_loads[WIDTH];
    find_loads(mine, ends->firsts, lanes, my_loads), find_loads(its, ends->seconds, lanes, its_loads);
    PRAGMA(GCC unroll 16)
    for (int k = 0; k < WIDTH; k++) {
        Load *first = mine.loads + my_loads[k], *second = its.loads + its_loads[k];
        Quad force = quad_of_lane(&forces, k);
        Springs *own = springs + at[k];
        own->shear = quad_of_lane(&shears, k), own->roll = quad_of_lane(&rolls, k);
        first->force += force, first->torque += quad_of_lane(&torques, k);
        second->force -= force, second->torque += quad_of_lane(&its_torques, k);
    }
}

// A row of pairs asks for a third as many balls, since that is about their ratio in a heap.
WIDE_INLINE void ask_for_balls(const Lookahead *wanted, size_t row) {
    enum { LINE = 64, LINES = WIDTH / 4, PER_LEASH_LINE = sizeof(Ball) / sizeof(Quad) };
    for (size_t at = row * LINES * LINE; at < (row + 1) * LINES * LINE; at += LINE) {
        if (at < wanted->written_count * sizeof(Ball)) {
            __builtin_prefetch((const char *)wanted->written + at, 1, 2);
            __builtin_prefetch((const char *)wanted->leashes + at / PER_LEASH_LINE, 0, 2);
        }
        if (at < wanted->read_count * sizeof(Ball))
            __builtin_prefetch((const char *)wanted->read + at, 0, 2);
    }
}

WIDE_INLINE void ask_for_halo(const Ball *balls, const Lookahead *wanted, size_t row) {
    for (size_t k = row * WIDTH / 3; k < (row + 1) * WIDTH / 3 && k < wanted->halo_count; k++)
        __builtin_prefetch(&balls[wanted->halo[k]].place, 0, 2), __builtin_prefetch(&balls[wanted->halo[k]].spin, 0, 2);
}

void KERNEL(dem_press)(const Dem *dem, Grip grip, Pairs *pairs, const Side sides[2], uint32_t *list, size_t count,
                       Lookahead wanted) {
    enum { BATCH = PADDING / 2 / WIDTH };
    const ContactRules law = contact_rules_of(dem);
    const Side mine = sides[0], its = sides[1];
    Springs *springs = pairs->springs.items;
    for (size_t k = count; count && k < count + PADDING; k++)
        list[k] = list[count - 1];
    for (size_t t = 0; t < count; t += BATCH * WIDTH) {
        size_t rows = count - t < BATCH * WIDTH ? (count - t + WIDTH - 1) / WIDTH : BATCH;
        WideContact contacts[BATCH];
        WideEnds ends[BATCH];
        for (size_t row = 0; row < rows; row++)
            gather(pairs, sides, list + t + row * WIDTH, ends + row, contacts + row);
        for (size_t row = 0; row < rows; row++) {
            for (size_t k = 0; k < WIDTH; k++)
                __builtin_prefetch(springs + list[t + (BATCH + row) * WIDTH + k], 1);
            contact_measure(&law, contacts + row);
        }
        for (size_t row = 0; row < rows; row++)
            ask_for_balls(&wanted, t / WIDTH + row), contact_press(&law, contacts + row);
        for (size_t row = 0; row < rows; row++)
            ask_for_halo(mine.balls, &wanted, t / WIDTH + row), contact_rub(&law, grip.sliding, contacts + row);
        for (size_t row = 0; grip.rolling > 0 && row < rows; row++)
            contact_resist_rolling(&law, grip.rolling, contacts + row);
        for (size_t row = 0, at = t; row < rows; row++, at += WIDTH)
            scatter(springs, mine, its, list + at, count - at, ends + row, contacts + row);
    }
}
