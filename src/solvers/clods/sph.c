// The method `sph`: Gissler's implicit, compressible snow. The stress of the last step acts first. Then one solve adds
// the pressure that the step will cause, and a second its shear; and Stomakhin's law takes what has yielded.
//
// Gradients are corrected to be exact for linear motion, and forces are their transposes, so both solves are symmetric
// and keep momentum.
#include "solvers/clods/sph.h"

#include "solvers/mpm/strain.h"
#include "solvers/rigid/resistance.h"

static const float SPACINGS_A_STEP = 0.5f, SOUND_A_STEP = 2.5f; // spacings that snow, and that sound, may cross
static const float THINNEST =
    0.06f; // the moment of its neighbours, along an axis, under which a mote has no gradient there
static const float STEADYING = 0.25f; // of the shear modulus, as damping between pairs, for motion that gradients miss
static const float NEAREST = 0.8f;    // of their size, within which two repel
static const double TOLERANCE = 0.05;
enum { MOST_ITERATIONS = 30 };

// The slope of the cubic spline over the distance, and the spline itself.
static float weight_at(float r) {
    return (0.75f * square(maxf(2 - r, 0)) - 3 * square(maxf(1 - r, 0))) / (PI_F * maxf(r, 0.05f));
}

static float kernel(float r) {
    float far = maxf(2 - r, 0), near = maxf(1 - r, 0);
    return (0.25f * far * far * far - near * near * near) / PI_F;
}

static Quad mapped(const Quad columns[3], Quad v) {
    return columns[0] * v[0] + columns[1] * v[1] + columns[2] * v[2];
}

// M (M^2 + e^2)^-1, which is the inverse of the moments M where they are large, and fades where they are not.
static void invert_softly(const Quad moments[3], Quad inverse[3]) {
    Vec3 squared[3];
    for (int k = 0; k < 3; k++)
        squared[k] = add3(quad_xyz(mapped(moments, moments[k])), axis_vector(k, square(THINNEST)));
    float scale = 1 / dot3(squared[0], cross3(squared[1], squared[2]));
    for (int k = 0; k < 3; k++)
        inverse[k] = mapped(moments, quad(scale3(cross3(squared[(k + 1) % 3], squared[(k + 2) % 3]), scale), 0));
}

static void weigh(const LiquidSolver *s, size_t brick) {
    const Quad *points = work_array(s, POINTS);
    FOR_POINTS(&s->census, brick, i) {
        Pair *pairs = (Pair *)pairs_of(s, brick, i);
        Quad moments[3] = {{0}}, *correction = work_array(s, CORRECTION) + (size_t)3 * i;
        float density = kernel(0);
        for (int k = 0; k < s->ties.items[i].pairs; k++) {
            Quad way = points[pairs[k].other] - points[i];
            density += kernel(pairs[k].factor), pairs[k].factor = weight_at(pairs[k].factor);
            for (int axis = 0; axis < 3; axis++)
                moments[axis] += way * (pairs[k].factor * way[axis]);
        }
        invert_softly(moments, correction);
        correction[0][3] = 1.1f * density, correction[1][3] = point_size(point_of(s, i));
    }
}

// Leaves a mote's stress, times its correction, where its neighbours find it.
static void publish(const LiquidSolver *s, uint32_t i, Symmetric stress) {
    Vec3 d = stress.diagonal, a = stress.across;
    const Quad columns[3] = {{d.x, a.x, a.z, 0}, {a.x, d.y, a.y, 0}, {a.z, a.y, d.z, 0}};
    for (size_t k = 0; k < 3; k++)
        work_array(s, FORCES)[(size_t)3 * i + k] = mapped(columns, work_array(s, CORRECTION)[(size_t)3 * i + k]);
}

// The change in velocity from the published stresses. `steadying` damps `field` between pairs.
static Quad pull(const LiquidSolver *s, size_t brick, uint32_t i, const Quad *field, float steadying) {
    const Pair *pairs = pairs_of(s, brick, i);
    const Quad *points = work_array(s, POINTS), *forces = work_array(s, FORCES);
    Quad sum = {0}, ways = {0};
    for (int k = 0; k < s->ties.items[i].pairs; k++) {
        size_t j = pairs[k].other;
        Quad way = (points[j] - points[i]) * (Quad){1, 1, 1, 0}, weighed = way * pairs[k].factor;
        sum += mapped(forces + 3 * j, weighed), ways += weighed;
        if (steadying > 0) {
            Quad along = (field[j] - field[i]) * way;
            sum += weighed * (steadying * minf(points[i][3], points[j][3]) * (along[0] + along[1] + along[2]));
        }
    }
    return sum + mapped(forces + (size_t)3 * i, ways);
}

// Loose snow has no stress, and would otherwise pass through itself.
static Vec3 repulsion(const LiquidSolver *s, size_t brick, uint32_t i, float dt) {
    const Pair *pairs = pairs_of(s, brick, i);
    const Quad *points = work_array(s, POINTS), *correction = work_array(s, CORRECTION);
    const Mote *motes = s->liquid->motes.items;
    Vec3 sum = {0};
    for (int k = 0; k < s->ties.items[i].pairs; k++) {
        size_t j = pairs[k].other;
        Vec3 way = quad_xyz(points[j] - points[i]);
        float touching = 0.5f * NEAREST * (correction[(size_t)3 * i + 1][3] + correction[3 * j + 1][3]);
        if (dot3(way, way) >= square(touching))
            continue;
        float overlap = touching - length3(way);
        Vec3 slip = sub3(motes[j].velocity, motes[i].velocity);
        sum = along3(along3(sum, unit3(way), -0.1f * overlap * s->liquid->spacing / dt), slip,
                     0.1f * minf(8 * overlap, 1));
    }
    return sum;
}

static void apply_old_stress(Context *ctx, LiquidSolver *s, float dt) {
    float scale = dt / s->liquid->spacing;
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i) {
        const MpmPoint *p = point_of(s, i);
        publish(s, i, (Symmetric){scale3(p->stress.diagonal, scale), scale3(p->stress.across, scale)});
        work_array(s, POINTS)[i][3] = solid_hardness(&engine_of(s)->snow->solid.solid, p->memory);
    }
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i)
    work_array(s, VELOCITY)[i] =
        pull(s, b, i, NULL, 0) + quad(add3(free_velocity(s, i, dt), repulsion(s, b, i, dt)), 0);
    motes_meet_bodies(s, work_array(s, VELOCITY), dt);
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i) {
        Quad *velocity = &work_array(s, VELOCITY)[i], *filter = &work_array(s, FILTER)[i];
        *filter = (Quad){0, 0, 0, is_pinned(s, i)};
        *velocity =
            is_pinned(s, i) ? (Quad){0} : quad(motes_meet_walls(s, b, i, quad_xyz(*velocity), dt, 1, filter), 0);
    }
}

static double total(const LiquidSolver *s, const double *sums) {
    double sum = 0;
    for (size_t b = 0; b < s->census.peopled; b++)
        sum += sums[b];
    return sum;
}

// PRODUCT gets the change in velocity that a step of the field would cause. Returns the sum of field times (field less
// that).
static double respond(Context *ctx, LiquidSolver *s, const Solid *moduli, const Quad *field, double *sums, float dt) {
    float scale = square(dt / s->liquid->spacing);
    FOR_BRICKS(ctx, s, b)
    FOR_POINTS(&s->census, b, i) {
        Quad slopes[3];
        sph_slopes(s, b, i, field, slopes);
        publish(s, i, stress_of_motion(moduli, scale * work_array(s, POINTS)[i][3], slopes));
    }
    FOR_BRICKS(ctx, s, b) {
        float sum = 0;
        FOR_POINTS(&s->census, b, i) {
            Quad change = filtered(pull(s, b, i, field, STEADYING * scale * moduli->shear), work_array(s, FILTER)[i]);
            work_array(s, PRODUCT)[i] = change, sum += dot3(quad_xyz(field[i]), quad_xyz(field[i] - change));
        }
        sums[b] = sum;
    }
    return total(s, sums);
}

// Conjugate gradients for the velocities with which a solid of these moduli ends the step.
static void solve(Context *ctx, LiquidSolver *s, Solid moduli, double *sums, float dt) {
    Quad *velocity = work_array(s, VELOCITY), *residual = work_array(s, RESIDUAL), *trial = work_array(s, TRIAL);
    const Quad *product = work_array(s, PRODUCT);
    size_t count = s->liquid->motes.count;
    double error = 0;
    respond(ctx, s, &moduli, velocity, sums, dt);
    for (size_t i = 0; i < count; i++)
        trial[i] = residual[i] = product[i], error += dot3(quad_xyz(product[i]), quad_xyz(product[i]));
    double enough = fmax(TOLERANCE * TOLERANCE * error, 1e-10 * (double)count);
    for (int k = 0; k < MOST_ITERATIONS && error > enough; k++, s->iterations++) {
        float length = (float)(error / respond(ctx, s, &moduli, trial, sums, dt));
        double next = 0;
        for (size_t i = 0; i < count; i++) {
            velocity[i] += length * trial[i], residual[i] -= length * (trial[i] - product[i]);
            next += dot3(quad_xyz(residual[i]), quad_xyz(residual[i]));
        }
        for (size_t i = 0; i < count; i++)
            trial[i] = residual[i] + (float)(next / error) * trial[i];
        error = next;
    }
}

// Snow that flows resists the step's shear only with its secant modulus, or it would be as thick as tar.
static void soften(const LiquidSolver *s, size_t brick, float dt) {
    FOR_POINTS(&s->census, brick, i) {
        const MpmPoint *p = point_of(s, i);
        const Vec3 *g = s->liquid->motes.items[i].affine;
        Vec3 stretching = vec3(g[0].x, g[1].y, g[2].z),
             sliding = vec3(g[0].y + g[1].x, g[1].z + g[2].y, g[2].x + g[0].z);
        float flow = dt * sqrtf(dot3(stretching, stretching) + 0.5f * dot3(sliding, sliding));
        float elastic = 2 * p->strength * (traits_of(s)->tear + 0.1f * traits_of(s)->crush) / traits_of(s)->stiffness;
        work_array(s, POINTS)[i][3] *= maxf(elastic / (elastic + flow + 1e-20f), 0.05f);
    }
}

static float longest_step(const LiquidSolver *s, float speed) {
    return s->liquid->spacing *
           minf(SPACINGS_A_STEP / speed, SOUND_A_STEP / engine_of(s)->snow->solid.solid.wave_speed);
}

static bool step(Context *ctx, LiquidSolver *s, float dt) {
    const Solid *solid = &engine_of(s)->snow->solid.solid;
    double *sums = NEW(ctx, double, s->census.peopled);
    bool ok = sums && liquid_pair_up(ctx, s, ARRAYS);
    if (ok) {
        motes_exchange_heat(ctx, s, RESIDUAL);
        FOR_BRICKS(ctx, s, b)
        weigh(s, b);
        apply_old_stress(ctx, s, dt);
        solve(ctx, s, (Solid){.bulk = solid->bulk - solid->shear * (2.0f / 3)}, sums, dt);
        FOR_BRICKS(ctx, s, b)
        soften(s, b, dt);
        solve(ctx, s, (Solid){.shear = solid->shear, .bulk = solid->shear * (2.0f / 3)}, sums, dt);
        motes_finish(ctx, s, work_array(s, VELOCITY), dt);
        FOR_BRICKS(ctx, s, b)
        PICK_KERNEL(snow_sph_strain, s->isa)(s, b, work_array(s, VELOCITY), dt);
    }
    free(sums);
    return ok;
}

static void *open_sph(Context *ctx, SnowSolver *snow) {
    static const LiquidMethod method = {"sph", .reach = 1.2f, .longest_step = longest_step, .step = step};
    return motes_open(ctx, snow, &method);
}

const SnowMethod snow_sph = {"sph", {8e3, 3e4, 1.5e5}, 1100, 0.08f, 2, 0.5f, open_sph, motes_advance, motes_close};
