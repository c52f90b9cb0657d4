// Straining the records of material points in batches.
#pragma once

#include "materials/solids.h"
#include "solvers/mpm/mpm.h"
#include "solvers/mpm/strain_physics.h"

enum { SETS = 2, BATCH = SETS * WIDTH };

// A vector of points on their way to the law.
typedef struct Set {
    MpmPoint *points[WIDTH]; // the last is repeated when there are fewer
    Quad found[WIDTH][4];    // as `deformed` takes them
    WideSymmetric strain;
    Strained strained;
} Set;

WIDE_INLINE void deform(Set *set, float step, float per_metre) {
#define DIAGONAL(k) quad(set->points[k]->strain.diagonal, set->points[k]->memory)
#define ACROSS(k) quad(set->points[k]->strain.across, set->points[k]->strength)
#define FOUND(k) set->found[k][which]
    Wide4 diagonal = WIDE_GATHER(DIAGONAL), across = WIDE_GATHER(ACROSS), found[4];
    for (int which = 0; which < 4; which++)
        found[which] = WIDE_GATHER(FOUND);
    set->strain = deformed(diagonal, across, found, step, per_metre, &set->strained);
}

WIDE_INLINE void relax(const Solid *solid, const Principal *principal, Set *set) {
    Strained *points = &set->strained;
    WideSymmetric stress = yielded(solid, principal, points, &set->strain);
    Quad out[4][WIDTH];
    const Wide *parts[4] = {set->strain.diagonal, set->strain.across, stress.diagonal, stress.across};
    for (int k = 0; k < 4; k++)
        wide_scatter((Wide3){parts[k][0], parts[k][1], parts[k][2]}, k ? points->strength : points->memory, out[k]);
    for (int k = 0; k < WIDTH; k++) {
        MpmPoint *p = set->points[k];
        p->strain = (Symmetric){quad_xyz(out[0][k]), quad_xyz(out[1][k])};
        p->stress = (Symmetric){quad_xyz(out[2][k]), quad_xyz(out[3][k])};
        p->memory = out[0][k][3], p->strength = out[1][k][3];
    }
}

// The caller has filled the points and findings of the first `count` places.
WIDE_INLINE void strain_batch(const Solid *solid, Set sets[SETS], size_t count, float step, float per_metre) {
    Principal principals[SETS];
    if (count == 0)
        return;
    for (size_t k = count, last = count - 1; k < BATCH; k++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): it loses count of what was filled
        sets[k / WIDTH].points[k % WIDTH] = sets[last / WIDTH].points[last % WIDTH];
        for (int which = 0; which < 4; which++)
            sets[k / WIDTH].found[k % WIDTH][which] = sets[last / WIDTH].found[last % WIDTH][which];
    }
    for (int s = 0; s < SETS; s++) {
        deform(&sets[s], step, per_metre);
        principals[s].rest = sets[s].strain;
    }
    principal_find(principals, SETS);
    for (int s = 0; s < SETS; s++)
        relax(solid, &principals[s], &sets[s]);
}

// Hooke's stress for a small displacement, which is `scale` times these slopes along each axis.
WIDE_INLINE Symmetric stress_of_motion(const Solid *solid, float scale, const Quad slopes[3]) {
    float shear = scale * solid->shear;
    float swelling = (scale * solid->bulk - shear * (2.0f / 3)) * (slopes[0][0] + slopes[1][1] + slopes[2][2]);
    return (Symmetric){
        along3(vec3(swelling, swelling, swelling), vec3(slopes[0][0], slopes[1][1], slopes[2][2]), 2 * shear),
        scale3(vec3(slopes[0][1] + slopes[1][0], slopes[1][2] + slopes[2][1], slopes[2][0] + slopes[0][2]), shear)};
}
