// The depth-averaged method on a device. Parcels add to their nodes in fixed point, so the order does not matter, and
// only the nodes that they touch are visited.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#include "compute/groups.cl"
#include "geometry/rays.cl"
#include "solvers/avalanche/depth_physics.h"
#include "solvers/avalanche/walls_physics.h"

// `counts` has the number of touched nodes, and then the greatest speed and thickness.
#define NODES                                                                                                          \
    DescentRules rules, global const float4 *grounds, global const uint *cells, global float4 *flows,                  \
        global float4 *pushes, global float *masses, global long *sums, global uint *touched, global uint *counts
#define PARCELS global float4 *positions, global float4 *velocities, global double *weights, uint count
#define PITCH (rules.width + 2 * NODE_MARGIN)

static inline Vec3 vec3_of(float4 a) {
    return vec3(a.x, a.y, a.z);
}
static inline Vec4 vec4_of(float4 a) {
    return (Vec4){a.x, a.y, a.z, a.w};
}

// UINT32_MAX off the relief, and over a void.
static inline uint ground_under(DescentRules rules, global const uint *cells, Vec3 position) {
    uint cell = cell_under(rules, position);
    return cell == UINT32_MAX ? cell
                              : cells[(cell / rules.width + NODE_MARGIN) * PITCH + cell % rules.width + NODE_MARGIN];
}

static inline float4 blend(DescentRules rules, global const float4 *values, Footing at) {
    global const float4 *first = values + at.node, *second = first + PITCH;
    float4 upper = first[0] + at.x * (first[1] - first[0]), lower = second[0] + at.x * (second[1] - second[0]);
    return upper + at.y * (lower - upper);
}

kernel void clear_nodes(NODES) {
    if (get_global_id(0) < counts[0])
        flows[touched[get_global_id(0)]] = 0;
}

// A node's mass is at least one quantum, so whoever finds it at 0 is the first to touch it.
kernel void scatter(NODES, PARCELS, float quanta) {
    size_t i = get_global_id(0);
    if (i >= count || ground_under(rules, cells, vec3_of(positions[i])) == UINT32_MAX)
        return;
    Footing at = footing_of(rules, vec3_of(positions[i]));
    float4 load = (float4)(velocities[i].xyz, 1) * ((float)weights[i] * quanta);
    for (uint k = 0; k < 4; k++) {
        uint node = at.node + (k & 1) + (k >> 1) * PITCH;
        long4 share = convert_long4(load * ((k & 1 ? at.x : 1 - at.x) * (k >> 1 ? at.y : 1 - at.y)));
        global long *sum = sums + 4 * (size_t)node;
        atom_add(sum, share.x), atom_add(sum + 1, share.y), atom_add(sum + 2, share.z);
        if (atom_add(sum + 3, share.w + 1) == 0)
            touched[atomic_inc(counts)] = node;
    }
}

kernel void settle_nodes(NODES, float quanta, global float *peak_thickness, global float *peak_speed) {
    local float spare[GROUP];
    float speed = 0, thickness = 0;
    if (get_global_id(0) < counts[0]) {
        uint node = touched[get_global_id(0)];
        float4 sum = convert_float4(vload4(node, sums));
        vstore4((long4)0, node, sums);
        masses[node] = sum.w / quanta;
        thickness = thickness_of(rules, masses[node], grounds[node].w), speed = length3(vec3_of(sum / sum.w));
        flows[node] = (float4)(sum.xyz / sum.w, thickness);
        if (cells[node] != UINT32_MAX)
            note_peaks(rules, thickness, speed, peak_thickness + cells[node], peak_speed + cells[node]);
    }
    group_raise(spare, (global float *)counts + 1, speed);
    group_raise(spare, (global float *)counts + 2, thickness);
}

kernel void trade(NODES, float seconds, global double *erodible, global const float *forest, global double *held) {
    if (get_global_id(0) >= counts[0])
        return;
    const uint node = touched[get_global_id(0)], cell = cells[node];
    const float4 flow = flows[node];
    Vec4 push =
        push_at(rules, flows[node + 1].w - flows[node - 1].w, flows[node + PITCH].w - flows[node - PITCH].w, flow.w);
    if (cell != UINT32_MAX) {
        float area = rules.area / grounds[node].w, speed = length3(vec3_of(flow));
        double taken = fmin((double)mass_eroded(rules, flow.w, masses[node], area, speed, seconds), erodible[cell]);
        double left = mass_held_by_forest(forest[cell], masses[node], area, speed, seconds);
        erodible[cell] -= taken, held[cell] += left;
        push.z = (float)((taken - left) / masses[node]);
    }
    pushes[node] = (float4)(push.x, push.y, push.z, push.w);
}

kernel void move(NODES, PARCELS, float seconds, global const uchar *built, TREE(walls)) {
    size_t i = get_global_id(0);
    uint cell = i < count ? ground_under(rules, cells, vec3_of(positions[i])) : UINT32_MAX;
    if (cell == UINT32_MAX)
        return;
    Footing at = footing_of(rules, vec3_of(positions[i]));
    float4 ground = blend(rules, grounds, at), flow = blend(rules, flows, at), push = blend(rules, pushes, at);
    Vec3 velocity = depth_accelerate(rules, vec2(ground.x, ground.y), vec4_of(flow), vec4_of(push),
                                     vec3_of(velocities[i]), seconds);
    Vec3 from = vec3(positions[i].x, positions[i].y, ground.z), position = along3(from, velocity, seconds);
    Rays walls = RAYS_OF(walls);
    if (built[cell])
        slide_along_walls(&walls, rules.cell, from, 0.5f * maxf(flow.w, rules.scale), &position, &velocity);
    weights[i] += weights[i] * push.z;
    positions[i] = (float4)(position.x, position.y, position.z, 0);
    velocities[i] = (float4)(velocity.x, velocity.y, velocity.z, 0);
}
