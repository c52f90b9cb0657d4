// The rules of the method `sph` that its two drivers share.
#pragma once

#include "solvers/liquid/parts.h"
#include "solvers/liquid/sph_physics.h"

static inline float sph_pressure_unit(const LiquidSolver *s, float dt) { // Pa
    return (float)WATER_DENSITY * square(s->liquid->spacing / dt);
}

SphForces sph_forces(const LiquidSolver *s, float dt);
// `error` is the sum over the particles that are too dense.
bool sph_is_solved(const LiquidSolver *s, int round, double error, size_t count);
