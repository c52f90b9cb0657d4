// The method `shallow` on a device: an item for each cell but the outermost ring.
#include "compute/groups.cl"
#include "solvers/waves/shallow_physics.h"

#define PLANES                                                                                                         \
    WaveRules rules, global double *store, global float *depth, global float *base, global float *u, global float *v,  \
        global float *east_sills, global float *north_sills, global float *east, global float *north,                  \
        global float *allowed, global float *rise, global float *pull, global float *aim_u, global float *aim_v,       \
        global float *scratch, float dt
#define GRID                                                                                                           \
    ((WaveGrid){rules, store, depth, base, u, v, east_sills, north_sills, east, north, allowed, rise, pull, aim_u,     \
                aim_v, scratch})

// 0 outside.
static inline size_t own_cell(WaveRules rules) {
    size_t column = get_global_id(0), row = get_global_id(1), c = row * rules.columns + column;
    return column > 0 && column + 1 < rules.columns && row > 0 && c + rules.columns < rules.cells ? c : 0;
}

kernel void predict(PLANES) {
    if (own_cell(rules))
        shallow_predict_cell(GRID, own_cell(rules), dt);
}

kernel void solve_faces(PLANES) {
    if (own_cell(rules))
        shallow_solve_face(GRID, own_cell(rules), 0), shallow_solve_face(GRID, own_cell(rules), 1);
}

kernel void allow(PLANES) {
    if (own_cell(rules))
        water_allow(GRID, own_cell(rules), dt);
}

kernel void cut_back(PLANES) {
    if (own_cell(rules))
        water_cut_back(GRID, own_cell(rules));
}

// `most` gets the fastest signal and the fastest water, of the rows from `own.x` to `own.y`.
kernel void move(PLANES, double rain, global const uchar *voids, global double *lost, global float *most, int2 own) {
    local float spare[GROUP];
    size_t c = own_cell(rules);
    float speed = 0, signal = 0;
    if (c) {
        water_move(GRID, c, dt, rain);
        if (voids[c])
            lost[c] += water_lose(GRID, c, rain);
        speed = shallow_correct_cell(GRID, c, dt), signal = speed + sqrtf(G * depth[c]);
    }
    if ((int)get_global_id(1) < own.x || (int)get_global_id(1) >= own.y)
        speed = signal = 0;
    group_raise(spare, most, signal);
    group_raise(spare, most + 1, speed);
}
