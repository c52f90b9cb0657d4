// The `sph` method: Bender and Koschier's divergence-free SPH, with walls as planes that fill the kernel's missing
// side.
#include "solvers/liquid/sph.h"

#include <string.h>

static const float SPACINGS_A_STEP[] = {0.8f, 0.6f, 0.4f}, MOST_COMPRESSION[] = {2e-3f, 1e-3f, 5e-4f}; // by quality
enum { MOST_ITERATIONS = 200, MOST_DIFFUSIONS = 20 };
#define SMOOTHING 0.03f

static Quad *array(const LiquidSolver *s, int which) {
    return s->work.items + (size_t)which * s->liquid->motes.count;
}

static inline Near near_of(const LiquidSolver *s, size_t brick, size_t i) {
    return (Near){(Pair *)pairs_of(s, brick, i), touches_of(s, brick, i),  1,
                  s->ties.items[i].pairs,        s->ties.items[i].touches, s->liquid->spacing};
}

static void weigh(const LiquidSolver *s, size_t brick, float dt) {
    FOR_POINTS(&s->census, brick, i) {
        Weighed found = sph_weigh(near_of(s, brick, i), array(s, POINTS), i, s->liquid->motes.items[i].velocity, dt);
        array(s, OUTWARD)[i] = found.outward, array(s, FREE)[i] = found.velocity, array(s, STATE)[i] = found.state;
    }
}

static void push(const LiquidSolver *s, size_t brick) {
    const Quad *points = array(s, POINTS);
    FOR_POINTS(&s->census, brick, i)
    array(s, PUSHED)[i] = array(s, FREE)[i] + sph_push(near_of(s, brick, i), points, i);
}

static void push_bodies(LiquidSolver *s, float dt) {
    floaters_clear(s);
    for (size_t b = 0; s->floaters.count > 1 && b < s->census.peopled; b++)
        if (s->walls.current.items[b] && s->walls.current.items[b]->moves)
            FOR_POINTS(&s->census, b, i)
    for (int k = 0; k < s->ties.items[i].touches; k++) {
        const Touch *touch = touches_of(s, b, i) + k;
        if (is_free(s, touch->part))
            floater_push(&s->floaters.items[touch->part], s->liquid->motes.items[i].position,
                         sph_impulse(*touch, array(s, POINTS)[i][3], mote_mass(s), s->liquid->spacing, dt));
    }
    floaters_respond(s);
}

static Vec3 wall_velocity(const LiquidSolver *s, const Touch *touch, size_t i, bool foreseen) {
    if (!is_free(s, touch->part))
        return touch->velocity;
    const Floater *floater = &s->floaters.items[touch->part];
    Vec3 point = s->liquid->motes.items[i].position;
    return add3(foreseen ? floater_course(floater, point) : touch->velocity, floater_change(floater, point));
}

static double find_errors(const LiquidSolver *s, size_t brick, bool whole, float dt) {
    const Quad *points = array(s, POINTS), *velocities = array(s, PUSHED);
    double total = 0;
    FOR_POINTS(&s->census, brick, i) {
        float error = sph_error(near_of(s, brick, i), points, velocities, i, whole);
        for (int k = 0; k < s->ties.items[i].touches; k++) {
            const Touch *touch = touches_of(s, brick, i) + k;
            error += sph_wall_error(*touch, velocities[i], wall_velocity(s, touch, i, whole), s->liquid->spacing, dt);
        }
        array(s, STATE)[i][ERROR] = error, total += maxf(error, 0);
    }
    return total;
}

bool sph_is_solved(const LiquidSolver *s, int round, double error, size_t count) {
    return (round > 1 && error <= MOST_COMPRESSION[s->setup.quality] * (double)count) || round == MOST_ITERATIONS;
}

// It leaves the new velocities in FREE.
static void solve(Context *ctx, LiquidSolver *s, bool whole, double *errors, float dt) {
    size_t count = s->liquid->motes.count;
    Quad *points = array(s, POINTS), *state = array(s, STATE);
    float unit = sph_pressure_unit(s, dt);
    for (size_t i = 0; i < count; i++) {
        state[i][LAST] = points[i][3] = whole ? WARM_START * s->liquid->motes.items[i].pressure / unit : 0;
        array(s, PUSHED)[i] = array(s, FREE)[i];
    }
    for (int k = 0;; k++, s->iterations++) {
        if (k > 0 || whole) {
            FOR_BRICKS(ctx, s, b)
            push(s, b);
            push_bodies(s, dt);
        }
        if (!whole && k == 1)
            break;
        FOR_BRICKS(ctx, s, b)
        errors[b] = find_errors(s, b, whole, dt);
        double total = 0;
        for (size_t b = 0; b < s->census.peopled; b++)
            total += errors[b];
        if (sph_is_solved(s, k, total, count))
            break;
        PARALLEL_FOR_MANY(ctx, 2048, count)
        for (size_t i = 0; i < count; i++) {
            float before = points[i][3];
            points[i][3] = sph_next_pressure(before, state[i]), state[i][LAST] = before;
        }
    }
    floaters_shove(s);
    for (size_t i = 0; i < count; i++) {
        array(s, FREE)[i] = array(s, PUSHED)[i];
        if (whole)
            s->liquid->motes.items[i].pressure = unit * (state[i][EARLIER] + points[i][3]);
        else
            state[i][EARLIER] = points[i][3];
    }
}

SphForces sph_forces(const LiquidSolver *s, float dt) {
    float spacing = s->liquid->spacing, thick = s->setup.viscosity * dt / square(spacing);
    float smooth = SMOOTHING * (1 - s->setup.liveliness) * dt * sqrtf((float)GRAVITY / spacing);
    float tension = s->setup.tension * dt * dt / mote_mass(s);
    int rounds = (int)clampf(ceilf((thick + smooth) / 0.15f), 1, 2 * MOST_DIFFUSIONS);
    return (SphForces){tension > 0.01f * dt * dt * length3(s->setup.gravity) / spacing ? tension : 0,
                       minf((thick + smooth) / (float)rounds, 0.15f), thick / (float)rounds, rounds};
}

static void add_forces(Context *ctx, LiquidSolver *s, float dt) {
    SphForces forces = sph_forces(s, dt);
    Quad *velocities = array(s, FREE);
    if (forces.tension > 0) {
        FOR_BRICKS(ctx, s, b)
        FOR_POINTS(&s->census, b, i)
        velocities[i] -= sph_tense(near_of(s, b, i), array(s, POINTS), array(s, OUTWARD), i, forces.tension);
    }
    for (int round = 0; round < forces.rounds; round++) {
        FOR_BRICKS(ctx, s, b)
        FOR_POINTS(&s->census, b, i)
        array(s, PUSHED)[i] = sph_rub(near_of(s, b, i), velocities, i, forces, dt);
        memcpy(velocities, array(s, PUSHED), s->liquid->motes.count * sizeof(Quad));
    }
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i)
    velocities[i] = sph_fall(near_of(s, b, i), velocities[i], film_of(s), s->setup.gravity, dt);
}

static float longest_step(const LiquidSolver *s, float speed) {
    float spacing = s->liquid->spacing, share = SPACINGS_A_STEP[s->setup.quality];
    float capillary = 0.3f * sqrtf(mote_mass(s) / (s->setup.tension + 1e-20f));
    float falling = 0.2f * share * sqrtf(spacing / (float)GRAVITY);
    float viscous = maxf(0.15f * MOST_DIFFUSIONS * square(spacing) / (s->setup.viscosity + 1e-20f), 0.2f * falling);
    return minf(minf(share * spacing / speed, falling), minf(capillary, viscous));
}

static bool step(Context *ctx, LiquidSolver *s, float dt) {
    double *errors = NEW(ctx, double, s->census.peopled);
    bool ok = errors && liquid_pair_up(ctx, s, ARRAYS);
    if (ok && s->liquid->motes.count) {
        FOR_BRICKS(ctx, s, b)
        weigh(s, b, dt);
        solve(ctx, s, false, errors, dt);
        add_forces(ctx, s, dt);
        solve(ctx, s, true, errors, dt);
    }
    for (size_t i = 0; ok && i < s->liquid->motes.count; i++) {
        s->moves.items[i] = scale3(quad_xyz(array(s, FREE)[i]), s->liquid->spacing);
        s->liquid->motes.items[i].velocity = scale3(s->moves.items[i], 1 / dt);
    }
    free(errors);
    return ok;
}

const LiquidMethod liquid_sph = {"sph", {1.2e4, 5e4, 2.5e5}, 900, 1.05f, false, false, WALL_REACH, longest_step, step};
