// Straining material points by the velocities round them, and applying their solid's law.
#pragma once

#include "materials/solids.h"
#include "solvers/mpm/mpm.h"
#include "solvers/mpm/principal.h"

enum { SETS = 2, BATCH = SETS * WIDTH };
#define SURFACE_DEPTH 0.7f // cells; so much of its gradient makes up for the density that a free surface lacks

// Eight points on their way to the law.
typedef struct Set {
    MpmPoint *points[WIDTH]; // the last is repeated when there are fewer
    Quad found[WIDTH][4];    // the velocity and the density relative to rest; then how they change in a cell, by axis
    WideSymmetric strain;
    Strained strained;
} Set;

WIDE_INLINE Wide3 times(const WideSymmetric *m, Wide3 v) {
    return (Wide3){m->diagonal[0] * v.x + m->across[0] * v.y + m->across[2] * v.z,
                   m->across[0] * v.x + m->diagonal[1] * v.y + m->across[1] * v.z,
                   m->across[2] * v.x + m->across[1] * v.y + m->diagonal[2] * v.z};
}

// With the step's displacement gradient L, I + e becomes (I + L)(I + e)(I + L)'. The identity is never added, so that
// small strains keep their digits.
WIDE_INLINE void deform(Set *set, float step, float per_metre) {
#define DIAGONAL(k) quad(set->points[k]->strain.diagonal, set->points[k]->memory)
#define ACROSS(k) quad(set->points[k]->strain.across, set->points[k]->strength)
#define FOUND(k) set->found[k][which]
    Wide4 diagonal = WIDE_GATHER(DIAGONAL), across = WIDE_GATHER(ACROSS), found[4];
    for (int which = 0; which < 4; which++)
        found[which] = WIDE_GATHER(FOUND);
    Wide3 thickening = {found[1].w, found[2].w, found[3].w};
    set->strained.crowding = found[0].w + SURFACE_DEPTH * wide_sqrt(wide_dot3(thickening, thickening));
    set->strained.memory = diagonal.w, set->strained.strength = across.w;
    set->strained.step = step;
    const WideSymmetric e = {{diagonal.xyz.x, diagonal.xyz.y, diagonal.xyz.z},
                             {across.xyz.x, across.xyz.y, across.xyz.z}};
    Wide scale = wide(step * per_metre), m[3][3];
    Wide3 rows[3] = {{found[1].xyz.x, found[2].xyz.x, found[3].xyz.x},
                     {found[1].xyz.y, found[2].xyz.y, found[3].xyz.y},
                     {found[1].xyz.z, found[2].xyz.z, found[3].xyz.z}},
          bent[3];
    Wide3 stretching = {rows[0].x, rows[1].y, rows[2].z},
          sliding = {rows[0].y + rows[1].x, rows[1].z + rows[2].y, rows[2].x + rows[0].z};
    set->strained.shearing =
        per_metre * wide_sqrt(wide_dot3(stretching, stretching) + 0.5f * wide_dot3(sliding, sliding));
    set->strained.swelling = scale * (stretching.x + stretching.y + stretching.z);
    for (int i = 0; i < 3; i++) {
        rows[i] = wide_scale3(rows[i], scale);
        bent[i] = wide_add3(rows[i], times(&e, rows[i])); // a row of L (I + e)
        m[i][0] = bent[i].x, m[i][1] = bent[i].y, m[i][2] = bent[i].z;
    }
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        set->strain.diagonal[i] = e.diagonal[i] + (2 * m[i][i] + wide_dot3(bent[i], rows[i]));
        set->strain.across[i] = e.across[i] + (m[i][j] + m[j][i] + wide_dot3(bent[i], rows[j]));
    }
}

WIDE_INLINE void relax(const Solid *solid, const Principal *principal, Set *set) {
    Strained *points = &set->strained;
    Wide values[3], trial[3], changes[3];
    for (int k = 0; k < 3; k++) {
        values[k] = wide_min(wide_max(principal->rest.diagonal[k], wide(-0.75f)), wide(3));
        points->strain[k] = trial[k] = 0.5f * wide_log1p(values[k]);
    }
    solid->law(solid, points);
    for (int k = 0; k < 3; k++)
        changes[k] =
            values[k] - principal->rest.diagonal[k] + (1 + values[k]) * wide_expm1(2 * (points->strain[k] - trial[k]));
    WideSymmetric stress = {0};
    principal_add(&set->strain, principal->axes, changes);
    principal_add(&stress, principal->axes, points->stress);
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
