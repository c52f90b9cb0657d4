// Moving one cell's water by the flows over its faces, without overdrawing it; and the friction that all methods share.
#pragma once

#include "compute/dialect.h"
#include "materials/water.h"

#define G ((float)GRAVITY)

typedef struct WaveRules {
    uint32_t cells, columns;
    float cell, dry, roughness;
} WaveRules;

// The planes of a lake and of its working form, under their names there.
typedef struct WaveGrid {
    WaveRules rules;
    GLOBAL double *store;                                                         // the lake's depth
    GLOBAL float *depth, *base, *u, *v, *east_sills, *north_sills, *east, *north; // the last two are flows
    GLOBAL float *allowed, *rise, *pull, *aim_u, *aim_v, *scratch;
} WaveGrid;

// Two of Newton's steps from a guess at the exponent, since `cbrtf` does not vectorise.
PHYSICS float inverse_cube_root(float x) {
    float y = float_of_bits(0x54a2fa8c - (int32_t)((float)bits_of_float(x) * (1.0f / 3)));
    y *= (4 - x * y * y * y) * (1.0f / 3);
    return y * (4 - x * y * y * y) * (1.0f / 3);
}

// The share of a speed that is left after Manning's and laminar friction, both taken implicitly.
PHYSICS float friction_share(float speed, float depth, float roughness, float dt) {
    float h = maxf(depth, 1e-7f), linear = 1 + (roughness > 0 ? dt * 3 * (float)WATER_VISCOSITY : 0) / (h * h);
    float quadratic = dt * G * roughness * roughness * inverse_cube_root(h) / h;
    return 2 / (linear + sqrtf(linear * linear + 4 * quadratic * speed));
}

PHYSICS void water_allow(const WaveGrid g, size_t c, float dt) {
    float out =
        maxf(g.east[c], 0) + maxf(-g.east[c - 1], 0) + maxf(g.north[c], 0) + maxf(-g.north[c - g.rules.columns], 0);
    g.allowed[c] = minf(g.depth[c] * (0.99999f * g.rules.cell / dt) / (out + 1e-30f), 1);
}

PHYSICS void water_cut_back(const WaveGrid g, size_t c) {
    float own = g.allowed[c], next = g.allowed[c + 1], above = g.allowed[c + g.rules.columns];
    g.east[c] *= g.east[c] > 0 ? own : next;
    g.north[c] *= g.north[c] > 0 ? own : above;
}

// `rain` is the step's, m.
PHYSICS void water_move(const WaveGrid g, size_t c, float dt, double rain) {
    double change =
        (double)dt / g.rules.cell * ((double)g.east[c - 1] - g.east[c] + g.north[c - g.rules.columns] - g.north[c]);
    float left = (float)(g.store[c] += change + rain);
    g.rise[c] = (float)change * (1 / dt);
    g.depth[c] = left > g.rules.dry ? left : 0;
}

// Empties a void, and returns what had flowed into it.
PHYSICS double water_lose(const WaveGrid g, size_t c, double rain) {
    double lost = g.store[c] - rain;
    g.store[c] = g.depth[c] = 0;
    return lost;
}
