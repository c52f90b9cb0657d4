// The depth-averaged equations, on parcels that slide along the ground and read the flow's thickness from the nodes.
#include "solvers/avalanche/parts.h"

// Parcels take on the flow's velocity about as fast as a wave crosses a cell, which lets shocks form.
// Where they differ from it, they mix much faster, by the subgrid factor of SamosAT.
static const float WAVE_MIXING = 1.5f, SUBGRID_MIXING = 100;

typedef struct Batch {
    float ground[3][DEPTH_BATCH], flow[4][DEPTH_BATCH], push[4][DEPTH_BATCH], velocity[3][DEPTH_BATCH];
} Batch;

static void gather(const Descent *d, size_t first, size_t count, Batch *b) {
    for (size_t i = 0; i < count; i++) {
        Footing at = d->footings.items[first + i];
        const Node *node = &d->nodes[at.node];
        Quad ground = node_blend(&node->ground, d->pitch, at), flow = node_blend(&node->flow, d->pitch, at);
        Quad push = node_blend(&node->push, d->pitch, at);
        Quad velocity = quad(d->avalanche->parcels.items[first + i].velocity, 0);
        for (int k = 0; k < 4; k++)
            b->flow[k][i] = flow[k], b->push[k][i] = push[k];
        for (int k = 0; k < 3; k++)
            b->ground[k][i] = ground[k], b->velocity[k][i] = velocity[k];
    }
}

static void accelerate(const Descent *d, size_t count, float dt, Batch *restrict b) {
    const Friction friction = d->setup.friction;
    const float g = (float)GRAVITY, density = d->avalanche->density, curvature = d->setup.curvature / dt;
    const float mixing = dt / d->cell;
    VECTOR_LOOP
    for (size_t i = 0; i < count; i++) {
        float nz = 1 / sqrtf(1 + square(b->ground[0][i]) + square(b->ground[1][i]));
        float nx = -b->ground[0][i] * nz, ny = -b->ground[1][i] * nz, thickness = maxf(b->flow[3][i], 1e-6f);
        float u = b->velocity[0][i], v = b->velocity[1][i], w = b->velocity[2][i];
        // The ground has turned under the parcel. Following it costs no speed, but presses on the bed.
        float sinking = -(u * nx + v * ny + w * nz), speed = sqrtf(u * u + v * v + w * w);
        float du = b->flow[0][i] - u, dv = b->flow[1][i] - v, dw = b->flow[2][i] - w;
        float rate = mixing *
                     (WAVE_MIXING * sqrtf(g * nz * thickness) + SUBGRID_MIXING * sqrtf(du * du + dv * dv + dw * dw)),
              share = rate / (1 + rate);
        u += share * du, v += share * dv, w += share * dw;
        float whole = u * u + v * v + w * w, off = u * nx + v * ny + w * nz;
        float kept = sqrtf(whole / maxf(whole - off * off, 0.5f * whole + 1e-20f)) / (1 + maxf(b->push[2][i], 0));
        // Gravity and the slope of the flow's surface, both along the ground.
        float ax = -g * nz * b->push[0][i], ay = -g * nz * b->push[1][i], into = ax * nx + ay * ny - g * nz;
        u = kept * (u - off * nx) + dt * (ax - into * nx);
        v = kept * (v - off * ny) + dt * (ay - into * ny);
        w = kept * (w - off * nz) + dt * (-g - into * nz);
        float load = thickness * maxf(g * nz + curvature * sinking, 0), trial = sqrtf(u * u + v * v + w * w);
        float slowed = maxf(trial - dt * friction_grip(&friction, density, load, speed) / thickness, 0) /
                       ((trial + 1e-20f) * (1 + dt * b->push[3][i] * speed / thickness));
        b->velocity[0][i] = slowed * u, b->velocity[1][i] = slowed * v, b->velocity[2][i] = slowed * w;
    }
}

void KERNEL(depth_move)(const Descent *d, size_t first, size_t count, float dt) {
    Batch b;
    gather(d, first, count, &b);
    accelerate(d, count, dt, &b);
    for (size_t i = 0; i < count; i++) {
        Parcel *p = &d->avalanche->parcels.items[first + i];
        Vec3 from = at_height(plan(p->position), b.ground[2][i]);
        p->velocity = vec3(b.velocity[0][i], b.velocity[1][i], b.velocity[2][i]);
        p->position = along3(from, p->velocity, dt);
        p->mass += p->mass * b.push[2][i];
        if (d->setup.buildings)
            descent_meet_buildings(d, from, 0.5f * maxf(b.flow[3][i], d->avalanche->scale), &p->position, &p->velocity);
    }
}
