// The connected pieces of the ice, and what each rests on.
#pragma once

#include "solvers/stefan/icework.h"

enum { BEARINGS = 16 };

// In cells.
typedef struct Lump {
    size_t voxels;
    double sum[3];
    Box bounds;
    float support[BEARINGS]; // how far its contacts reach along each bearing
} Lump;

// Filled voxels in a line along x.
typedef struct IceRun {
    uint32_t first, end;
    uint32_t first_contact, last_contact; // NO_INDEX without any
    uint32_t lump;
} IceRun;
typedef ARRAY(IceRun) IceRuns;

typedef struct Lumps {
    ARRAY(Lump) list; // in the order of their first voxels
    IceRuns runs;
} Lumps;

// `walls` has the distance to the scenery. Free them even when this fails.
bool ice_lumps_find(Context *ctx, const Icework *ice, const float *walls, Lumps *lumps);
// By voxel: its lump's index plus one, or 0. For free().
uint32_t *ice_lumps_label(Context *ctx, const Voxels *grid, const Lumps *lumps);
void ice_lumps_free(Lumps *lumps);

static inline Vec2 lump_bearing(int k) {
    return vec2(cosf(2 * PI_F * (float)k / BEARINGS), sinf(2 * PI_F * (float)k / BEARINGS));
}

static inline Vec3 lump_centre(const Lump *lump) {
    return scale3(vec3((float)lump->sum[0], (float)lump->sum[1], (float)lump->sum[2]), 1 / (float)lump->voxels);
}
