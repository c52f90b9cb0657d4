// Shallow-ice flow at one face and in one cell.
#pragma once

#include "compute/dialect.h"

#define THICKEST_ICE 9000.0
#define QUANTA 131072.0f // in a metre of ice

// The most that a face carries in a step, as a share of the cell that it drains, so that four cannot empty one.
#define MOST_DRAINED 0.24f

// A face moves its flux toward the law's by the share RELAXATION / (a + RELAXATION / 2), or all the way if that is
// more, where a is the diffusion number D dt / dx2. The scheme is stable up to 1/4, whatever the step.
#define RELAXATION 0.22f

// Where the surface slopes by S, ice of thickness H has the mean speed u = (deformation H^4 + sliding H^2) S^3. On
// cliffs that grows without bound, so it is eased to u / hypot(1, u / fastest).
typedef struct FlowLaw {
    float deformation, sliding, fastest;
} FlowLaw;

// The yearly gain of a surface that lies `above` its equilibrium line.
typedef struct BalanceLaw {
    float gradient, most;
} BalanceLaw;

PHYSICS float mass_balance_at(BalanceLaw law, float above) {
    return minf(law.gradient * above, law.most);
}

// What is the same everywhere. `stride` is between rows.
typedef struct FlowRules {
    int32_t stride;
    Vec2 cell;
    FlowLaw law;
    BalanceLaw balance;
} FlowRules;

// The arrays are padded on all sides.
typedef struct FlowGrid {
    FlowRules rules;
    GLOBAL float *bed, *surface, *line, *extra;
    GLOBAL int32_t *ice;        // quanta
    GLOBAL float *east, *south; // quanta that cross to the next column, and to the next row, in a step
} FlowGrid;

// A block of cells, from the index of its first.
typedef struct FlowExtent {
    int64_t first;
    int32_t columns, rows;
} FlowExtent;

// The greatest of each.
typedef struct FlowPace {
    float diffusivity, speed;
} FlowPace;

// The thickness at the face between `up` and `down`, by the superbee limiter.
PHYSICS float face_thickness(float behind, float up, float down) {
    float back = up - behind, ahead = down - up, a = fabsf(back), b = fabsf(ahead);
    float change = maxf(minf(a, 0.5f * b), minf(0.5f * a, b));
    return up + (back * ahead > 0 ? copysignf(change, ahead) : 0);
}

// Sets the flux from a cell to the next along an axis. `growth` is this step's length over the last one's. The speed
// that is returned is squared.
PHYSICS FlowPace flow_cross_face(const FlowGrid g, ptrdiff_t i, int axis, float years, float growth) {
    const float thinnest = 0.05f;                    // m; the powers of less would be denormal numbers, which are slow
    const float steepest = 100, most_mobile = 1e12f; // these keep the arithmetic finite
    const FlowLaw law = g.rules.law;
    const ptrdiff_t along = axis ? g.rules.stride : 1, aside = axis ? 1 : g.rules.stride;
    const float size = axis ? g.rules.cell.y : g.rules.cell.x, width = axis ? g.rules.cell.x : g.rules.cell.y;
    const float to_quanta = QUANTA * years / square(size), to_number = years / square(minf(size, width));
    GLOBAL const float *s = g.surface;
    GLOBAL float *flux = axis ? g.south : g.east;
    float before = (float)g.ice[i - along], here = (float)g.ice[i], next = (float)g.ice[i + along],
          beyond = (float)g.ice[i + 2 * along];
    float fall = s[i] - s[i + along];
    float tilt = (s[i + aside] - s[i - aside]) + (s[i + along + aside] - s[i + along - aside]);
    float h = face_thickness(fall > 0 ? before : beyond, fall > 0 ? here : next, fall > 0 ? next : here) * (1 / QUANTA);
    h = h > thinnest ? h : 0;
    float slope_squared = minf(square(fall * (1 / size)) + square(tilt * (0.25f / width)), steepest);
    float speed_per_slope = minf(h * h * (law.deformation * h * h + law.sliding) * slope_squared, most_mobile);
    float speed_squared = square(speed_per_slope) * slope_squared;
    float diffusivity = h * speed_per_slope / sqrtf(1 + 1 / square(law.fastest) * speed_squared);
    float wanted = diffusivity * to_quanta * fall, last = growth * flux[i];
    float share = minf(RELAXATION / (diffusivity * to_number + RELAXATION / 2), 1);
    flux[i] = clampf(last + share * (wanted - last), -MOST_DRAINED * next, MOST_DRAINED * here);
    return (FlowPace){diffusivity, speed_squared};
}

// Moves a cell's ice by the fluxes, and returns the quanta that its mass balance then added.
PHYSICS int32_t flow_settle_cell(const FlowGrid g, ptrdiff_t i, float years) {
    const int32_t thickest = (int32_t)(THICKEST_ICE * QUANTA);
    int32_t moved = g.ice[i] + ((int32_t)g.east[i - 1] - (int32_t)g.east[i]) +
                    ((int32_t)g.south[i - g.rules.stride] - (int32_t)g.south[i]);
    float gain = (mass_balance_at(g.rules.balance, g.surface[i] - g.line[i]) + g.extra[i]) * (years * QUANTA);
    int32_t change = (int32_t)clampf(gain + copysignf(0.5f, gain), -(float)thickest, (float)thickest);
    change = change < -moved ? -moved : change;
    change = change > thickest - moved ? thickest - moved : change;
    g.ice[i] = moved + change;
    g.surface[i] = g.bed[i] + (float)(moved + change) * (1 / QUANTA);
    return change;
}
