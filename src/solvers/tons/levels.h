// The drop of flow.h on a solid that is given by levels on voxels, and so may change shape between steps.
#pragma once

#include "geometry/voxels.h"
#include "solvers/tons/ton_physics.h"

// A body and the walls round it. Places and lengths are in cells.
typedef struct LevelSolid {
    const Voxels *grid;
    const float *level; // the distance to the body, negative inside
    const float *wall;  // that to the walls, which have no inside
    float skin;         // and are given one of this depth
} LevelSolid;

static inline float level_solid_at(const LevelSolid *solid, Vec3 place) {
    Octet at = voxels_octet(solid->grid, place);
    return minf(octet_sample(solid->grid, solid->level, at), octet_sample(solid->grid, solid->wall, at) - solid->skin);
}

Vec3 level_solid_normal(const LevelSolid *solid, Vec3 place);
// As drop_run.
bool drop_run_on_levels(Drop *drop, const LevelSolid *solid, Vec3 push, float length, float lift);
