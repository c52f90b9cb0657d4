// Advection and forces in the cloud, a row at a time.
#include <string.h>

#include "solvers/powder/parts.h"

// The value that crosses a face in a step: Lax and Wendroff's, with the monotonised central limiter.
static inline float crossing(float before, float behind, float ahead, float beyond, float courant) {
    bool forward = courant > 0;
    float jump = ahead - behind, other = forward ? behind - before : beyond - ahead;
    float size = minf(2 * minf(fabsf(jump), fabsf(other)), 0.5f * fabsf(jump + other));
    float slope = jump * other > 0 ? copysignf(size, jump) : 0;
    return forward ? behind + 0.5f * (1 - courant) * slope : ahead - 0.5f * (1 + courant) * slope;
}

static int within(int at, int low, int high) {
    return at < low ? low : at >= high ? high - 1 : at;
}

void KERNEL(cloud_carry)(const PowderCloud *cloud, const Carriage *c, int y, int z) {
    const size_t strides[3] = {1, cloud_index(cloud, 0, 1, 0), cloud_layer(cloud)};
    int low = cloud->low[0], count = cloud->high[0] - low;
    size_t first = cloud_index(cloud, low, y, z);
    float padded[LONGEST_CLOUD + 4];
    const float *q[5];
    for (int k = 0; k < 5; k++) // beyond the window, all is as at its edge
        q[k] = c->axis == 0   ? padded + k
               : c->axis == 1 ? c->from + cloud_index(cloud, low, within(y + k - 2, cloud->low[1], cloud->high[1]), z)
                              : c->from + cloud_index(cloud, low, y, within(z + k - 2, 0, cloud->size[2]));
    if (c->axis == 0) {
        memcpy(padded + 2, c->from + first, (size_t)count * sizeof *padded);
        padded[0] = padded[1] = padded[2], padded[count + 3] = padded[count + 2] = padded[count + 1];
    }
    size_t back = c->staggered < 0 || first < strides[c->staggered] ? 0 : strides[c->staggered];
    const float *in = cloud->velocity[c->axis] + first, *out = in + strides[c->axis];
    const float *in_beside = in - back, *out_beside = out - back;
    const float *q0 = q[0], *q1 = q[1], *q2 = q[2], *q3 = q[3], *q4 = q[4];
    float *to = c->to + first, scale = 0.5f * c->dt / cloud->cell, spreads = c->staggered < 0 ? 0 : 1;
    VECTOR_LOOP
    for (int x = 0; x < count; x++) {
        float inward = clampf(scale * (in[x] + in_beside[x]), -1, 1);
        float outward = clampf(scale * (out[x] + out_beside[x]), -1, 1);
        to[x] = q2[x] + inward * (crossing(q0[x], q1[x], q2[x], q3[x], inward) - spreads * q2[x]) -
                outward * (crossing(q1[x], q2[x], q3[x], q4[x], outward) - spreads * q2[x]);
    }
}

static bool is_inner(const PowderCloud *cloud, int y, int z, int rim) {
    return y >= cloud->low[1] + rim && y < cloud->high[1] - rim && z < cloud->size[2] - rim;
}

// In units of speed over a cell.
void KERNEL(cloud_curl)(const CloudSolver *s, float dt, int y, int z) {
    const PowderCloud *cloud = s->cloud;
    (void)dt;
    if (!is_inner(cloud, y, z, 1))
        return;
    size_t first = cloud_index(cloud, 0, y, z);
    ptrdiff_t row = (ptrdiff_t)cloud_index(cloud, 0, 1, 0), up = (ptrdiff_t)cloud_layer(cloud), down = z ? -up : 0;
    const float *u = cloud->velocity[0] + first, *v = cloud->velocity[1] + first, *w = cloud->velocity[2] + first;
    float *cx = s->spare[0] + first, *cy = s->spare[1] + first, *cz = s->spare[2] + first, *size = s->spare[3] + first;
    int low = cloud->low[0] + 1, high = cloud->high[0] - 1;
    VECTOR_LOOP
    for (ptrdiff_t x = low; x < high; x++) {
        cx[x] = 0.25f * (w[x + row] + w[x + row + up] - w[x - row] - w[x - row + up] - v[x + up] - v[x + up + row] +
                         v[x + down] + v[x + down + row]);
        cy[x] = 0.25f * (u[x + up] + u[x + up + 1] - u[x + down] - u[x + down + 1] - w[x + 1] - w[x + 1 + up] +
                         w[x - 1] + w[x - 1 + up]);
        cz[x] = 0.25f * (v[x + 1] + v[x + 1 + row] - v[x - 1] - v[x - 1 + row] - u[x + row] - u[x + row + 1] +
                         u[x - row] + u[x - row + 1]);
        size[x] = sqrtf(square(cx[x]) + square(cy[x]) + square(cz[x]));
    }
}

// Fedkiw's force gives back the eddies that the grid damps, where there is snow to show them.
void KERNEL(cloud_confine)(const CloudSolver *s, float dt, int y, int z) {
    const PowderCloud *cloud = s->cloud;
    if (!is_inner(cloud, y, z, 2))
        return;
    size_t first = cloud_index(cloud, 0, y, z);
    ptrdiff_t row = (ptrdiff_t)cloud_index(cloud, 0, 1, 0), up = (ptrdiff_t)cloud_layer(cloud), down = z ? -up : 0;
    float *u = cloud->velocity[0] + first, *v = cloud->velocity[1] + first, *w = cloud->velocity[2] + first;
    const float *cx = s->spare[0] + first, *cy = s->spare[1] + first, *cz = s->spare[2] + first;
    const float *size = s->spare[3] + first, *snow = cloud->snow + first;
    float strength = s->law.vorticity * dt / cloud->cell, lifts = z > 0, weak = 1 / (9.81f * cloud->cell);
    int low = cloud->low[0] + 2, high = cloud->high[0] - 2;
    VECTOR_LOOP
    for (ptrdiff_t x = low; x < high; x++) {
        float nx = size[x + 1] - size[x - 1], ny = size[x + row] - size[x - row], nz = size[x + up] - size[x + down];
        // Eddies would feed on themselves without end, so the force fades for those that are strong already.
        float push = strength * size[x] * snow[x] / (1 + square(size[x]) * weak) /
                     ((snow[x] + VISIBLE_POWDER) * (sqrtf(nx * nx + ny * ny + nz * nz) + 1e-6f));
        u[x] += push * (ny * cz[x] - nz * cy[x]), v[x] += push * (nz * cx[x] - nx * cz[x]);
        w[x] += lifts * push * (nx * cy[x] - ny * cx[x]);
    }
}

// The snow's weight, and drag.
void KERNEL(cloud_weigh)(const CloudSolver *s, float dt, int y, int z) {
    const PowderCloud *cloud = s->cloud;
    const size_t strides[3] = {1, cloud_index(cloud, 0, 1, 0), cloud_layer(cloud)};
    size_t first = cloud_index(cloud, cloud->low[0], y, z);
    int count = cloud->high[0] - cloud->low[0];
    float drag = z ? 0 : s->law.roughness * dt / cloud->cell, calm = 1 + s->law.calming * dt;
    for (int k = 0; k < 3; k++) {
        const float *snow = cloud->snow + first, *behind = first < strides[k] ? snow : snow - strides[k];
        const float *tilt = s->tilt[k] + cloud_index(cloud, cloud->low[0], y, 0);
        float *velocity = cloud->velocity[k] + first;
        VECTOR_LOOP
        for (int x = 0; x < count; x++) {
            float load = 0.5f * (snow[x] + behind[x]);
            velocity[x] =
                (velocity[x] + dt * tilt[x] * load / (load + POWDER_AIR_DENSITY)) / (calm + drag * fabsf(velocity[x]));
        }
    }
}
