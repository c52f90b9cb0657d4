// The contact law, for many pairs at a time.
#define WIDEST
#include "solvers/dem/parts.h"

typedef struct WideBall {
    Wide4 place, motion, spin;
} WideBall;

WIDE_INLINE WideBall gather_balls(const Ball *balls, const uint32_t at[WIDTH]) {
#define PLACE(k) balls[at[k]].place
#define MOTION(k) balls[at[k]].motion
#define SPIN(k) balls[at[k]].spin
    return (WideBall){WIDE_GATHER(PLACE), WIDE_GATHER(MOTION), WIDE_GATHER(SPIN)};
}

// The force of a spring and dashpot in series with a slider, which lets the spring slip at the limit.
WIDE_INLINE Wide3 stick_or_slip(Wide3 *stretch, Wide3 velocity, Wide stiffness, Wide lag, Wide limit) {
    Wide3 pull = wide_along3(*stretch, velocity, lag);
    Wide held = wide_min(limit / (stiffness * wide_sqrt(wide_dot3(pull, pull)) + 1e-30f), wide(1));
    pull = wide_scale3(pull, held);
    // A slipping spring keeps what, with the dashpot, gives the limit; but a dashpot alone does not wind it backward.
    Wide3 left = wide_along3(pull, velocity, -lag);
    *stretch = wide_scale3(left, wide_where((held >= 1) | (wide_dot3(left, pull) > 0), wide(1)));
    return wide_scale3(pull, -stiffness);
}

// A contact is worked out in stages, each for a batch, so that the roots and quotients of one overlap those of the
// next.
typedef struct WideContact {
    WideBall a, b;
    Wide4 shear, roll; // as in Springs
    Wide3 normal;
    Wide depth, mass, radius, kept; // the middle two are reduced; the last is 1 where the springs are still in use
    Wide3 slip;
    Wide stiffness, lag, push, load;
    Wide3 force, torque, its_torque; // on the first, and the torque on the second
} WideContact;

WIDE_INLINE void measure(const Dem *dem, WideContact *c) {
    Wide3 gap = nearest_image(wide_sub3(c->a.place.xyz, c->b.place.xyz), dem->law.period);
    Wide distance = wide_sqrt(wide_dot3(gap, gap) + 1e-30f);
    c->depth = c->a.place.w + c->b.place.w - distance, c->normal = wide_scale3(gap, 1 / distance);
    c->mass = 1 / (c->a.motion.w + c->b.motion.w), c->radius = 1 / (c->a.spin.w + c->b.spin.w);
    c->kept = wide_where(c->roll.w == dem->number - 1, wide(1));
    c->shear.w = wide_min(c->shear.w * c->kept, wide_max(c->depth, wide(0))), c->roll.w = wide(dem->number);
}

WIDE_INLINE void press(const Dem *dem, WideContact *c) {
    const DemLaw *law = &dem->law;
    Wide overlap = wide_max(c->depth - c->shear.w, wide(0)), damping;
    if (law->hertz > 0) {
        Wide patch = wide_sqrt(overlap * c->radius);
        c->stiffness = law->hertz * patch + 1e-20f;
        damping = law->viscosity * c->mass * patch;
        if (law->damping_ratio > 0)
            damping += 2 * law->damping_ratio * wide_sqrt(c->stiffness * c->mass);
    } else
        c->stiffness = square(law->frequency) * c->mass, damping = 2 * law->damping_ratio * law->frequency * c->mass;
    c->lag = law->hertz > 0 ? damping / c->stiffness : wide(2 * law->damping_ratio / law->frequency);

    Wide3 velocity = wide_sub3(c->a.motion.xyz, c->b.motion.xyz);
    Wide parting = wide_dot3(velocity, c->normal);
    c->push = wide_where(c->depth > 0, c->stiffness * overlap - damping * parting);
    c->load = wide_max(c->push, wide(0));
    if (law->cohesion > 0)
        c->push -= law->cohesion * wide_min(1 + c->depth * (1 / law->bridge), wide(1));

    Wide3 rim = wide_along3(wide_scale3(c->a.spin.xyz, c->a.place.w), c->b.spin.xyz, c->b.place.w);
    c->slip = wide_sub3(wide_along3(velocity, c->normal, -parting), wide_cross3(rim, c->normal));
    Wide3 shear = wide_along3(wide_scale3(c->shear.xyz, c->kept), c->slip, wide(dem->step));
    c->shear.xyz = wide_along3(shear, c->normal, -wide_dot3(shear, c->normal));
}

WIDE_INLINE void rub(const Dem *dem, Grip grip, WideContact *c) {
    Wide3 drag = stick_or_slip(&c->shear.xyz, c->slip, c->stiffness * dem->law.shear_ratio, c->lag * 0.5f,
                               c->load * grip.sliding);
    Wide3 lever = wide_cross3(drag, c->normal);
    c->force = wide_along3(drag, c->normal, c->push);
    c->torque = wide_scale3(lever, c->a.place.w), c->its_torque = wide_scale3(lever, c->b.place.w);
}

// The elastic-plastic rolling spring (model C of Ai and others 2011), which here resists twisting too.
WIDE_INLINE void resist_rolling(const Dem *dem, Grip grip, WideContact *c) {
    Wide3 rolling = wide_scale3(wide_sub3(c->a.spin.xyz, c->b.spin.xyz), c->radius);
    c->roll.xyz = wide_along3(wide_scale3(c->roll.xyz, c->kept), rolling, wide(dem->step));
    Wide3 brake = stick_or_slip(&c->roll.xyz, rolling, c->stiffness * 0.3f, c->lag, c->load * grip.rolling);
    c->torque = wide_along3(c->torque, brake, c->radius), c->its_torque = wide_along3(c->its_torque, brake, -c->radius);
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

void KERNEL(dem_press)(const Dem *dem, Grip grip, Pairs *pairs, const Side sides[2], uint32_t *list, size_t count) {
    enum { BATCH = PADDING / 2 / WIDTH };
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
            measure(dem, contacts + row);
        }
        for (size_t row = 0; row < rows; row++)
            press(dem, contacts + row);
        for (size_t row = 0; row < rows; row++)
            rub(dem, grip, contacts + row);
        for (size_t row = 0; grip.rolling > 0 && row < rows; row++)
            resist_rolling(dem, grip, contacts + row);
        for (size_t row = 0, at = t; row < rows; row++, at += WIDTH)
            scatter(springs, mine, its, list + at, count - at, ends + row, contacts + row);
    }
}
