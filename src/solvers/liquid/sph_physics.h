// One particle of divergence-free SPH.
//
// Lengths are in spacings, times in steps and densities in the liquid's, so a particle has a volume and a mass of 1.
#pragma once

#include "compute/wide_physics.h"
#include "solvers/liquid/travel_physics.h"

#define WALL_REACH 1.5f
#define RELAXATION 0.5f
#define WARM_START 0.7f
#define MOMENTUM 0.6f

// The last lanes: of a point its pressure, of a velocity its density, and of a normal the area of surface there.
enum { POINTS, FREE, PUSHED, STATE, OUTWARD, ARRAYS };
enum { STIFFNESS, ERROR, LAST, EARLIER }; // the lanes of STATE

// What is near a particle.
typedef struct Near {
    GLOBAL Pair *pairs;
    GLOBAL const Touch *touches;
    size_t stride; // of the pairs
    int pair_count, touch_count;
    float spacing; // m
} Near;

// Those of one step. A tension too weak to see is 0.
typedef struct SphForces {
    float tension, diffusion, grip; // the last two are for each round
    int32_t rounds;
} SphForces;

// The cubic spline.
static inline float spline(float r) {
    float far = maxf(2 - r, 0), near = maxf(1 - r, 0);
    return (0.25f * far * far * far - near * near * near) / PI_F;
}

static inline float spline_slope(float r) {
    return (3 * square(maxf(1 - r, 0)) - 0.75f * square(maxf(2 - r, 0))) / PI_F;
}

// A wall adds the density of a particle's own layer, mirrored in it. Very near, that rises in a straight line.
#define STEEPEST 0.66f // the gap to the mirrored layer at which it rises fastest

static inline float layer_slope(float gap) {
    return 2 * PI_F * gap * spline(gap);
}

static inline float wall_density(float distance) {
    float gap = maxf(2 * distance, STEEPEST), far = maxf(2 - gap, 0), near = maxf(1 - gap, 0);
    return square(far * far) * (0.25f - 0.1f * far) - square(near * near) * (0.5f - 0.4f * near) +
           layer_slope(gap) * (gap - 2 * distance);
}

static inline Vec3 wall_gradient(Touch touch, float spacing) {
    return scale3(touch.normal, -2 * layer_slope(maxf(2 * touch.distance / spacing, STEEPEST)));
}

static inline float dot_quads(Quad a) {
    return LANE(a, 0) + LANE(a, 1) + LANE(a, 2);
}

typedef struct Weighed {
    Quad outward, velocity, state;
} Weighed;

// Also turns each pair's distance into the factor by which its offset gives the spline's gradient.
PHYSICS Weighed sph_weigh(Near near, GLOBAL const Quad *points, size_t i, Vec3 velocity, float dt) {
    float density = spline(0), squares = 0, open = 1;
    Quad sum = ZERO_QUAD;
    for (int k = 0; k < near.pair_count; k++) {
        GLOBAL Pair *pair = near.pairs + k * near.stride;
        float r = pair->factor, slope = spline_slope(r);
        density += spline(r), squares += slope * slope;
        sum += (pair->factor = slope / r) * (points[i] - points[pair->other]);
    }
    Vec3 outward = quad_xyz(-sum);
    for (int k = 0; k < near.touch_count; k++) {
        open *= 1 - wall_density(near.touches[k].distance / near.spacing);
        sum += quad(wall_gradient(near.touches[k], near.spacing), 0),
            outward = in_plane3(outward, near.touches[k].normal);
    }
    return (Weighed){quad(unit3(outward), length3(outward) * smoothstep(0.97f, 0.9f, density + 1 - open)),
                     quad(scale3(velocity, dt / near.spacing), density + 1 - open),
                     quad(vec3(RELAXATION / maxf(squares + dot_quads(sum * sum), 0.05f), 0, 0), 0)};
}

PHYSICS Quad push_of_pair(Pair pair, GLOBAL const Quad *points, Quad own) {
    Quad other = points[pair.other];
    return (other - own) * (pair.factor * (LANE(other, 3) + LANE(own, 3)));
}

// What the pressures add to its velocity.
PHYSICS Quad sph_push(Near near, GLOBAL const Quad *points, size_t i) {
    Quad own = points[i], sum = ZERO_QUAD, other_sum = ZERO_QUAD;
    int k = 0;
    for (; k + 1 < near.pair_count; k += 2) {
        sum += push_of_pair(near.pairs[k * near.stride], points, own);
        other_sum += push_of_pair(near.pairs[(k + 1) * near.stride], points, own);
    }
    if (k < near.pair_count)
        sum += push_of_pair(near.pairs[k * near.stride], points, own);
    for (k = 0; k < near.touch_count; k++)
        sum -= quad(wall_gradient(near.touches[k], near.spacing), 0) * LANE(own, 3);
    return (sum + other_sum) * quad(vec3(1, 1, 1), 0);
}

// On a wall, N s.
static inline Vec3 sph_impulse(Touch touch, float pressure, float mass, float spacing, float dt) {
    return scale3(wall_gradient(touch, spacing), pressure * mass * spacing / dt);
}

// How much denser it will be than it should. Without `whole`, only how much denser than it is.
PHYSICS float sph_error(Near near, GLOBAL const Quad *points, GLOBAL const Quad *velocities, size_t i, bool whole) {
    Quad own = points[i], velocity = velocities[i], sum = ZERO_QUAD;
    for (int k = 0; k < near.pair_count; k++) {
        Pair pair = near.pairs[k * near.stride];
        sum += (own - points[pair.other]) * (velocity - velocities[pair.other]) * pair.factor;
    }
    return dot_quads(sum) + (whole ? minf(LANE(velocity, 3) - 1, 0.1f) : minf(LANE(velocity, 3) - 0.97f, 0));
}

// What each wall adds to that. Its velocity is in m/s.
static inline float sph_wall_error(Touch touch, Quad velocity, Vec3 wall, float spacing, float dt) {
    return dot3(wall_gradient(touch, spacing), along3(quad_xyz(velocity), wall, -dt / spacing));
}

// Jacobi's iteration with momentum.
static inline float sph_next_pressure(float before, Quad state) {
    float stiffness = LANE(state, 0), error = LANE(state, 1), last = LANE(state, 2);
    return maxf(before + stiffness * error + MOMENTUM * (before - last), 0);
}

// The velocity that Laplace's pressure takes away, from how the normals of neighbours on the surface spread (Morris).
PHYSICS Quad sph_tense(Near near, GLOBAL const Quad *points, GLOBAL const Quad *normals, size_t i, float tension) {
    Quad own = normals[i];
    float spread = 0, span = 1e-2f;
    for (int k = 0; LANE(own, 3) > 0 && k < near.pair_count; k++) {
        uint32_t j = near.pairs[k * near.stride].other;
        Quad other = normals[j], way = points[j] - points[i];
        float weight = LANE(other, 3) * maxf(dot_quads(other * own), 0);
        spread += weight * dot_quads((other - own) * way), span += weight * dot_quads(way * way);
    }
    return quad(quad_xyz(own), 0) * (2 * LANE(own, 3) * tension * clampf(2 * spread / span, -1, 1));
}

// Its velocity after a round of Brookshaw's Laplacian, which is damping between neighbours.
PHYSICS Quad sph_rub(Near near, GLOBAL const Quad *velocities, size_t i, SphForces forces, float dt) {
    Quad own = velocities[i], sum = ZERO_QUAD;
    for (int k = 0; k < near.pair_count; k++)
        sum += (own - velocities[near.pairs[k * near.stride].other]) * near.pairs[k * near.stride].factor;
    Vec3 velocity = quad_xyz(own + 2 * forces.diffusion * sum);
    for (int k = 0; forces.grip > 0 && k < near.touch_count; k++) {
        float braking = 2.2f * forces.grip * length3(wall_gradient(near.touches[k], near.spacing));
        velocity = lerp3(velocity, scale3(near.touches[k].velocity, dt / near.spacing), braking / (1 + braking));
    }
    return quad(velocity, LANE(own, 3));
}

// Its velocity after gravity and the nearest wall have drawn it.
PHYSICS Quad sph_fall(Near near, Quad before, Film film, Vec3 gravity, float dt) {
    Vec3 velocity = along3(scale3(quad_xyz(before), near.spacing / dt), gravity, dt);
    if (near.touch_count) {
        Touch nearest = near.touches[0];
        velocity = film_clung(film, &nearest, velocity, smoothstep(0.95f, 0.75f, LANE(before, 3)), dt);
    }
    return quad(scale3(velocity, dt / near.spacing), LANE(before, 3));
}
