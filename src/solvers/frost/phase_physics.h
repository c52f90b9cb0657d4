// One explicit step of the phase and the temperature, at one corner or in one cell.
#pragma once

#include "solvers/frost/pane_physics.h"

enum { PHASE_TILE = 32, PHASE_ROUND = 8 }; // cells along a tile; steps between reviews of the band

typedef struct PhaseLaw {
    float cell, step;
    float relaxation, width; // tau and epsilon
    float anisotropy;        // of the width, six-fold
    float latent_heat;       // K
    float noise;             // the greatest share by which it changes the drive
    float bend;              // about how far the orientation drifts in a cell, radians
    float bend_run;          // the cells over which it keeps its sense
    float breadth;           // the cells that barbs reach from their spine; 0 for a crystal that has six equal arms
    Vec2 lean;               // the way to which a spine turns, and how far at most in a cell, radians
    float longest_delay;     // of a nucleus, in steps
} PhaseLaw;

#define LEAST_PHASE 1e-4f

typedef struct PhaseRules {
    uint64_t key;
    PhaseLaw law;
    int32_t width, height; // of the pane
    int32_t columns;       // of tiles
    int32_t stride;
    uint32_t steps;
} PhaseRules;

// The arrays of a PhaseField, and its pane's arrivals.
typedef struct PhaseGrid {
    PhaseRules rules;
    GLOBAL float *phase, *heat, *next_phase, *next_heat, *freezing, *aside, *reached, *heading, *cosine, *sine,
        *arrival;
} PhaseGrid;

PHYSICS ptrdiff_t phase_cell(const PhaseGrid g, int x, int y) {
    return (ptrdiff_t)(y + 1) * g.rules.stride + x + 1;
}

// Within 1e-5 radians (Abramowitz and Stegun 4.4.49).
PHYSICS float arctangent(float x) {
    float size = fabsf(x), t = (size - 1) / (size + 1), s = t * t;
    float angle = t * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f))));
    return copysignf(PI_F / 4 + angle, x);
}

// The gradient of the phase at the corner above and left of a cell, and the cosine and sine of twice its angle.
PHYSICS Vec4 corner_gradient(const PhaseGrid g, ptrdiff_t i) {
    GLOBAL const float *below = g.phase, *above = below - g.rules.stride;
    float rising = below[i] - above[i - 1], falling = above[i] - below[i - 1];
    float x = 0.5f * (rising + falling), y = 0.5f * (rising - falling), scale = 1 / (x * x + y * y + 1e-12f);
    return (Vec4){x, y, (x * x - y * y) * scale, 2 * x * y * scale};
}

// What anisotropy adds to the flux of phase there, over the width squared. The sixth power of the gradient, as a
// complex number, gives the cosine and sine of six times its angle.
PHYSICS Vec2 corner_flux(const PhaseGrid g, ptrdiff_t i, Vec4 gradient) {
    float x = gradient.x, y = gradient.y, c2 = gradient.z, s2 = gradient.w, strength = g.rules.law.anisotropy;
    float c6 = c2 * (4 * c2 * c2 - 3), s6 = s2 * (3 - 4 * s2 * s2);
    float width = 1 + strength * (c6 * g.cosine[i] + s6 * g.sine[i]);
    float along = width * width - 1, across = -6 * strength * width * (s6 * g.cosine[i] - c6 * g.sine[i]);
    return vec2(along * x - across * y, along * y + across * x);
}

// `cell` is the low bits of `i`, which a vector loop counts more cheaply.
PHYSICS float phase_drive(const PhaseGrid g, ptrdiff_t i, uint32_t cell) {
    uint32_t hash = (cell + g.rules.steps * 0x9e3779b9u) * 0x85ebca6bu;
    hash = (hash ^ hash >> 15) * 0xc2b2ae35u;
    return 0.9f / PI_F * arctangent(10 * (g.freezing[i] - g.heat[i])) *
           (1 + g.rules.law.noise * 0x1p-31f * (float)(int32_t)hash);
}

// The fluxes are at the cell's corners: above it on the left and the right, and likewise below.
PHYSICS void phase_step_cell(const PhaseGrid g, ptrdiff_t i, float drive, Vec2 a, Vec2 b, Vec2 c, Vec2 d) {
    const PhaseLaw law = g.rules.law;
    const ptrdiff_t row = g.rules.stride;
    GLOBAL const float *p = g.phase;
    float sides = (p[i - 1] + p[i + 1]) + (p[i - row] + p[i + row]);
    float corners = (p[i - row - 1] + p[i - row + 1]) + (p[i + row - 1] + p[i + row + 1]);
    float across = (b.x - a.x) + (d.x - c.x), down = (c.y - a.y) + (d.y - b.y);
    float divergence = (4 * sides + corners - 20 * p[i]) * (1.0f / 6) + 0.5f * (across + down);
    float phase = p[i] + law.step / law.relaxation *
                             (square(law.width / law.cell) * divergence + p[i] * (1 - p[i]) * (p[i] - 0.5f + drive));
    g.next_phase[i] = fabsf(phase) < LEAST_PHASE ? 0 : phase;
}

PHYSICS void heat_step_cell(const PhaseGrid g, ptrdiff_t i, Vec2 flow) {
    const PhaseLaw law = g.rules.law;
    const ptrdiff_t row = g.rules.stride;
    GLOBAL const float *t = g.heat;
    float heat = t[i] + law.step / square(law.cell) * ((t[i - 1] + t[i + 1]) + (t[i - row] + t[i + row]) - 4 * t[i]) +
                 (law.latent_heat * (g.next_phase[i] - g.phase[i]) -
                  0.5f * (flow.x * (t[i + 1] - t[i - 1]) + flow.y * (t[i + row] - t[i - row])));
    g.next_heat[i] = fabsf(heat) < 1e-9f ? 0 : heat; // denormal numbers are slow
}
