// Conjugate gradients with a multigrid cycle, whose scalars stay on the device.
#include "compute/groups.cl"
#include "numerics/cycle_physics.h"
#include "numerics/poisson_physics.h"

#define LEVELS                                                                                                         \
    global const LevelSpan *levels, int depth, global const PoissonRow *rows, global const uint *parents,              \
        global const uint *children, global float *given, global float *found
#define ALL_LEVELS levels, depth, rows, parents, children, given, found

// The item `r` does nothing where the pass has fewer.
static void pass_over(LEVELS, int l, int pass, uint r) {
    const LevelSpan own = levels[l], coarse = levels[min(l + 1, depth - 1)];
    const bool is_last = l + 1 == depth;
    global const PoissonRow *row = rows + own.first;
    global float *b = given + own.first, *x = found + own.first;
    if (pass == PASS_START && r < own.count)
        x[r] = r < own.evens ? poisson_relaxed(row + r, b[r], 0) : 0;
    else if (pass == PASS_RESTRICT && !is_last && r < coarse.count)
        given[coarse.first + r] = poisson_restricted(row, children + 4 * (size_t)(coarse.first + r), x);
    else if (pass == PASS_CORRECT && !is_last && r < own.evens)
        x[r] += OVERCORRECTION * found[coarse.first + parents[own.first + r]];
    else if (pass == PASS_EVENS ? r < own.evens
                                : (pass == PASS_ODDS || pass == PASS_ODDS_AGAIN) && (r += own.evens) < own.count)
        x[r] = poisson_relaxed(row + r, b[r], poisson_neighbours(row + r, x));
}

kernel void fine_pass(LEVELS, int l, int pass) {
    pass_over(ALL_LEVELS, l, pass, (uint)get_global_id(0));
}

// One work group takes the small levels down and up again, which saves most of a cycle's launches.
kernel void coarse_cycle(LEVELS, int first) {
    const int down = 3 * (depth - first);
    for (int turn = 0; turn < 2 * down; turn++) {
        int l = turn < down ? first + turn / 3 : depth - 1 - (turn - down) / 3, pass = turn % 3 + 3 * (turn >= down);
        for (uint r = (uint)get_local_id(0); r < levels[l].count; r += GROUP)
            pass_over(ALL_LEVELS, l, pass, r);
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

// Each item sums a fixed share, so that the result repeats.
kernel void dot_parts(global const float *a, global const float *b, uint count, global float *parts) {
    local float spare[GROUP];
    float sum = 0;
    for (size_t r = get_global_id(0); r < count; r += DOT_PARTS * GROUP)
        sum += a[r] * b[r];
    sum = group_sum(spare, sum);
    if (item_in_group() == 0)
        parts[group_number()] = sum;
}

kernel void dot_finish(global const float *parts, global float *sums, int which) {
    float sum = 0;
    for (int k = 0; k < DOT_PARTS; k++)
        sum += parts[k];
    if (which == SUM_SIZE)
        sums[SUM_LAST_SIZE] = sums[SUM_SIZE];
    sums[which] = sum;
}

kernel void turn_way(global const float *found, global float *way, global const float *sums, uint count) {
    size_t r = get_global_id(0);
    if (r < count)
        way[r] = found[r] + (sums[SUM_LAST_SIZE] > 0 ? sums[SUM_SIZE] / sums[SUM_LAST_SIZE] * way[r] : 0);
}

kernel void multiply(global const PoissonRow *rows, global const float *way, global float *image, uint count) {
    size_t r = get_global_id(0);
    if (r < count)
        image[r] = rows[r].diagonal * way[r] - poisson_neighbours(rows + r, way);
}

kernel void go_along(global const float *way, global const float *image, global float *x, global float *b,
                     global const float *sums, uint count) {
    size_t r = get_global_id(0);
    if (r >= count || !(sums[SUM_CURVATURE] > 0 && sums[SUM_SIZE] > 0))
        return;
    float stretch = sums[SUM_SIZE] / sums[SUM_CURVATURE];
    x[r] += stretch * way[r], b[r] -= stretch * image[r];
}
