// The depth-averaged equations, on parcels that slide along the ground and read the flow's thickness from the nodes.
#include "solvers/avalanche/parts.h"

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
    const DescentRules rules = d->rules;
    VECTOR_LOOP
    for (size_t i = 0; i < count; i++) {
        Vec3 velocity = depth_accelerate(rules, vec2(b->ground[0][i], b->ground[1][i]),
                                         (Vec4){b->flow[0][i], b->flow[1][i], b->flow[2][i], b->flow[3][i]},
                                         (Vec4){b->push[0][i], b->push[1][i], b->push[2][i], b->push[3][i]},
                                         vec3(b->velocity[0][i], b->velocity[1][i], b->velocity[2][i]), dt);
        b->velocity[0][i] = velocity.x, b->velocity[1][i] = velocity.y, b->velocity[2][i] = velocity.z;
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
