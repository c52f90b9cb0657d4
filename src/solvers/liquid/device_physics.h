// What the host of the method `sph` and its kernels agree on.
#pragma once

#include "solvers/liquid/sph_physics.h"

typedef struct DeviceMote {
    Vec3 position;
    float pressure;
    Vec3 velocity;
    uint32_t index; // in the host's list, times two, plus 1 if it touches a wall
} DeviceMote;

// The moving wall that was nearest to a particle before the step.
typedef struct Carrier {
    Vec3 corners[3], nearest;
    float distance;
    uint32_t piece, face; // the second is within the first
} Carrier;

// Of a free piece: what its velocity and spin will be without the liquid, and what that adds.
typedef struct Drift {
    Vec3 velocity, spin, added_velocity, added_spin;
} Drift;

typedef struct SphRules {
    Film film;
    SphForces forces;
    Vec3 gravity, drain;
    Box bounds;
    float dt, mass, pressure_unit, drain_radius, guide_radius, guide_speed, carrying;
    float census_offset;
    uint32_t bits[3]; // of a cell's number, for each axis of a grid that wraps round
    uint32_t count, rows, waypoints, sampling;
} SphRules;

// The words of a report. The error is a mean, in parts of ERROR_SCALE.
enum { NEWS_PAIRS, NEWS_ERROR, NEWS_DRAINED, NEWS_LOST, NEWS_DIVERGED };
#define ERROR_SCALE 268435456.0f

// The bin after those of the cells holds the particles that have gone.
static inline uint32_t bin_of_gone(const SphRules *rules) {
    return 1u << (rules->bits[0] + rules->bits[1] + rules->bits[2]);
}

static inline uint32_t bin_beside(const SphRules *rules, Vec3 position, int x, int y, int z) {
    const int steps[3] = {x, y, z};
    uint32_t bin = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int cell = (int)floorf(clampf(component(position, axis) * (0.5f / rules->film.spacing), -1e9f, 1e9f));
        bin = bin << rules->bits[axis] | ((uint32_t)(cell + steps[axis]) & ((1u << rules->bits[axis]) - 1));
    }
    return bin;
}
