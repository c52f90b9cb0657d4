// MUSCL-Hancock steps with HLL fluxes, well balanced by hydrostatic reconstruction (Audusse and others 2004).
#pragma once

#include "solvers/waves/transport_physics.h"

// Its whole state is the lake's depths and velocities.
enum {
    HALF_DEPTH,                   // these three are half a step ahead
    HALF_VELOCITY,                // along x, and along y
    SLOPES = HALF_VELOCITY + 2,   // for each axis, the change across a cell of: the level, the depth, u and v
    PUSHES = SLOPES + 8,          // for each axis, the flux of momentum: out of the cell before a face, into the one
    SHALLOW_SCRATCH = PUSHES + 6, // after it, and sideways
};

// The generalised minmod.
PHYSICS float limited(float behind, float ahead) {
    float steepest = minf(1.5f * minf(fabsf(behind), fabsf(ahead)), 0.5f * fabsf(behind + ahead));
    return behind * ahead > 0 ? copysignf(steepest, ahead) : 0;
}

typedef struct Slopes {
    float level, depth, u, v;
} Slopes;

// Nothing is seen over a wall, and dry cells have no velocity to compare.
PHYSICS Slopes slopes_at(GLOBAL const float *base, GLOBAL const float *h, GLOBAL const float *u, GLOBAL const float *v,
                         GLOBAL const float *sills, size_t c, size_t stride) {
    size_t a = c - stride, b = c + stride;
    float level = base[c] + h[c], behind = h[c] - h[a], ahead = h[b] - h[c];
    float low_behind = minf(level, base[a] + h[a]), low_ahead = minf(level, base[b] + h[b]);
    float open = ((sills[a] < low_behind) & (sills[c] < low_ahead)) ? 1.0f : 0.0f;
    float wet = ((h[a] > 0) & (h[b] > 0)) ? open : 0;
    return (Slopes){open * limited((base[c] - base[a]) + behind, (base[b] - base[c]) + ahead),
                    open * limited(behind, ahead), wet * limited(u[c] - u[a], u[b] - u[c]),
                    wet * limited(v[c] - v[a], v[b] - v[c])};
}

PHYSICS void shallow_predict_cell(const WaveGrid g, size_t c, float dt) {
    GLOBAL const float *base = g.base, *h = g.depth, *u = g.u, *v = g.v, *east = g.east_sills, *north = g.north_sills;
    const float lead = 0.5f * dt / g.rules.cell, roughness = g.rules.roughness;
    const size_t n = g.rules.cells, columns = g.rules.columns;
    GLOBAL float *out = g.scratch;
    Slopes x = slopes_at(base, h, u, v, east, c, 1), y = slopes_at(base, h, u, v, north, c, columns);
    float next_u = u[c] - lead * (u[c] * x.u + v[c] * y.u + G * x.level);
    float next_v = v[c] - lead * (u[c] * x.v + v[c] * y.v + G * y.level);
    float kept = friction_share(sqrtf(next_u * next_u + next_v * next_v), h[c], roughness, 0.5f * dt);
    kept = h[c] > 0 ? kept : 0;
    out[HALF_DEPTH * n + c] = maxf(h[c] - lead * (u[c] * x.depth + v[c] * y.depth + h[c] * (x.u + y.v)), 0);
    out[HALF_VELOCITY * n + c] = next_u * kept, out[(HALF_VELOCITY + 1) * n + c] = next_v * kept;
    out[SLOPES * n + c] = x.level, out[(SLOPES + 1) * n + c] = x.depth;
    out[(SLOPES + 2) * n + c] = x.u, out[(SLOPES + 3) * n + c] = x.v;
    out[(SLOPES + 4) * n + c] = y.level, out[(SLOPES + 5) * n + c] = y.depth;
    out[(SLOPES + 6) * n + c] = y.u, out[(SLOPES + 7) * n + c] = y.v;
}

// What a wall adds to the hydrostatic force on water that runs at it. It is left out where little is walled off.
PHYSICS float rebound(float depth, float passing, float speed) {
    float walled = depth - passing, share = walled / (depth + 1e-30f);
    return share * share * walled * speed * (sqrtf(G * depth) + maxf(speed, 0));
}

// The face after cell `a`.
PHYSICS void shallow_solve_face(const WaveGrid g, size_t a, size_t axis) {
    const size_t n = g.rules.cells, stride = axis ? g.rules.columns : 1;
    GLOBAL const float *in = g.scratch, *h = in + HALF_DEPTH * n, *base = g.base,
                       *sills = axis ? g.north_sills : g.east_sills;
    GLOBAL const float *u = in + (HALF_VELOCITY + axis) * n, *v = in + (HALF_VELOCITY + 1 - axis) * n;
    GLOBAL const float *d_level = in + (SLOPES + 4 * axis) * n, *d_h = d_level + n;
    GLOBAL const float *d_u = in + (SLOPES + 5 * axis + 2) * n, *d_v = in + (SLOPES + 3 * axis + 3) * n;
    GLOBAL float *flow = axis ? g.north : g.east, *leaves = g.scratch + (PUSHES + 3 * axis) * n, *enters = leaves + n,
                 *sideways = enters + n;
    size_t b = a + stride;
    float full_a = maxf(h[a] + 0.5f * d_h[a], 0), full_b = maxf(h[b] - 0.5f * d_h[b], 0);
    float tilt_a = 0.5f * (d_level[a] - d_h[a]), tilt_b = 0.5f * (d_level[b] - d_h[b]);
    float step = (base[b] - base[a]) - tilt_a - tilt_b, floor = maxf(maxf(step, 0), sills[a] - base[a] - tilt_a);
    float ha = maxf(full_a - floor, 0), hb = maxf(full_b - (floor - step), 0);
    float ua = u[a] + 0.5f * d_u[a], ub = u[b] - 0.5f * d_u[b], ca = sqrtf(G * ha), cb = sqrtf(G * hb);
    float slow = minf(ha > 0 ? minf(ua - ca, hb > 0 ? ub - cb : 0) : ub - 2 * cb, 0);
    float fast = maxf(hb > 0 ? maxf(ub + cb, ha > 0 ? ua + ca : 0) : ua + 2 * ca, 0);
    float spread = 1 / (fast - slow + 1e-20f), qa = ha * ua, qb = hb * ub;
    float mass = (fast * qa - slow * qb + slow * fast * (hb - ha)) * spread;
    float carried = (fast * qa * ua - slow * qb * ub + slow * fast * (qb - qa)) * spread;
    float pressed = 0.5f * G * (hb - ha) * (hb + ha) * spread;
    float va = v[a] + 0.5f * d_v[a], vb = v[b] - 0.5f * d_v[b];
    flow[a] = mass, sideways[a] = mass * (mass > 0 ? va : vb);
    leaves[a] = carried - slow * pressed + rebound(full_a, ha, ua);
    enters[a] = carried - fast * pressed + rebound(full_b, hb, -ub);
}

// Returns the water's speed along its faster axis.
PHYSICS float shallow_correct_cell(const WaveGrid g, size_t c, float dt) {
    const size_t n = g.rules.cells, columns = g.rules.columns;
    GLOBAL const float *in = g.scratch, *x = in + PUSHES * n, *y = x + 3 * n, *h = g.depth, *rise = g.rise;
    GLOBAL const float *pull = g.pull, *aim_u = g.aim_u, *aim_v = g.aim_v;
    const float share = dt / g.rules.cell, roughness = g.rules.roughness, most = 0.8f / share;
    GLOBAL float *u = g.u, *v = g.v;
    float weight = G * in[HALF_DEPTH * n + c], before = maxf(h[c] - rise[c] * dt, 0);
    float east = before * u[c] -
                 share * (x[c] - x[n + c - 1] + y[2 * n + c] - y[2 * n + c - columns] + weight * in[SLOPES * n + c]);
    float north = before * v[c] - share * (y[c] - y[n + c - columns] + x[2 * n + c] - x[2 * n + c - 1] +
                                           weight * in[(SLOPES + 4) * n + c]);
    // What is left in a cell that has nearly drained keeps its speed.
    float drained = h[c] < 0.3f * before ? 1.0f : 0.0f, inverse = 1 / (h[c] + 1e-30f);
    east = drained > 0 ? u[c] : east * inverse, north = drained > 0 ? v[c] : north * inverse;
    east = h[c] > 0 ? clampf(east, -most, most) : 0, north = h[c] > 0 ? clampf(north, -most, most) : 0;
    float kept = friction_share(sqrtf(east * east + north * north), h[c], roughness, dt);
    east = lerpf(east * kept, aim_u[c], pull[c]), north = lerpf(north * kept, aim_v[c], pull[c]);
    u[c] = ((h[c] > 0) & (fabsf(east) > 1e-12f)) ? east : 0, v[c] = ((h[c] > 0) & (fabsf(north) > 1e-12f)) ? north : 0;
    return maxf(fabsf(u[c]), fabsf(v[c]));
}
