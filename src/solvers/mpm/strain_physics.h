// Straining material points by the velocities round them, and applying their solid's law.
#pragma once

#include "materials/laws_physics.h"
#include "solvers/mpm/principal_physics.h"

#define SURFACE_DEPTH 0.7f // cells; so much of its gradient makes up for the density that a free surface lacks

WIDE_INLINE Wide3 times(const WideSymmetric *m, Wide3 v) {
    return (Wide3){m->diagonal[0] * v.x + m->across[0] * v.y + m->across[2] * v.z,
                   m->across[0] * v.x + m->diagonal[1] * v.y + m->across[1] * v.z,
                   m->across[2] * v.x + m->across[1] * v.y + m->diagonal[2] * v.z};
}

// With the step's displacement gradient L, I + e becomes (I + L)(I + e)(I + L)'. The identity is never added, so that
// small strains keep their digits.
//
// The last lanes of the old strain hold the memory and the strength. `found` is the velocity and the density relative
// to rest, and then how they change in a cell along each axis.
WIDE_INLINE WideSymmetric deformed(Wide4 diagonal, Wide4 across, const Wide4 found[4], float step, float per_metre,
                                   Strained *points) {
    Wide3 thickening = {found[1].w, found[2].w, found[3].w};
    points->crowding = found[0].w + SURFACE_DEPTH * wide_sqrt(wide_dot3(thickening, thickening));
    points->memory = diagonal.w, points->strength = across.w;
    points->step = step;
    const WideSymmetric e = {{diagonal.xyz.x, diagonal.xyz.y, diagonal.xyz.z},
                             {across.xyz.x, across.xyz.y, across.xyz.z}};
    WideSymmetric strain;
    Wide scale = wide(step * per_metre), m[3][3];
    Wide3 rows[3] = {{found[1].xyz.x, found[2].xyz.x, found[3].xyz.x},
                     {found[1].xyz.y, found[2].xyz.y, found[3].xyz.y},
                     {found[1].xyz.z, found[2].xyz.z, found[3].xyz.z}},
          bent[3];
    Wide3 stretching = {rows[0].x, rows[1].y, rows[2].z},
          sliding = {rows[0].y + rows[1].x, rows[1].z + rows[2].y, rows[2].x + rows[0].z};
    points->shearing = per_metre * wide_sqrt(wide_dot3(stretching, stretching) + 0.5f * wide_dot3(sliding, sliding));
    points->swelling = scale * (stretching.x + stretching.y + stretching.z);
    for (int i = 0; i < 3; i++) {
        rows[i] = wide_scale3(rows[i], scale);
        bent[i] = wide_add3(rows[i], times(&e, rows[i])); // a row of L (I + e)
        m[i][0] = bent[i].x, m[i][1] = bent[i].y, m[i][2] = bent[i].z;
    }
    for (int i = 0; i < 3; i++) {
        int j = (i + 1) % 3;
        strain.diagonal[i] = e.diagonal[i] + (2 * m[i][i] + wide_dot3(bent[i], rows[i]));
        strain.across[i] = e.across[i] + (m[i][j] + m[j][i] + wide_dot3(bent[i], rows[j]));
    }
    return strain;
}

// Takes what yields out of the strain, and returns the stress.
WIDE_INLINE WideSymmetric yielded(const Solid *solid, const Principal *principal, Strained *points,
                                  WideSymmetric *strain) {
    Wide values[3], trial[3], changes[3];
    for (int k = 0; k < 3; k++) {
        values[k] = wide_min(wide_max(principal->rest.diagonal[k], wide(-0.75f)), wide(3));
        points->strain[k] = trial[k] = 0.5f * wide_log1p(values[k]);
    }
    solid_respond(solid, points);
    for (int k = 0; k < 3; k++)
        changes[k] =
            values[k] - principal->rest.diagonal[k] + (1 + values[k]) * wide_expm1(2 * (points->strain[k] - trial[k]));
    WideSymmetric stress = {0};
    principal_add(strain, principal->axes, changes);
    principal_add(&stress, principal->axes, points->stress);
    return stress;
}
