// What running water and the ice that grows from it share.
#pragma once

#include "solvers/stefan/parts.h"
#include "solvers/tons/levels.h"

#define WALL_SKIN 0.7f // cells; the walls have no inside, so they are given one
#define SPLASHING 2.2f // times a side's growth, under a drip

typedef struct Parcel {
    Drop drop; // in cells
    Matter water;
    double first; // its mass at the start
    uint64_t key;
    bool is_meltwater;
    float chill; // 1 just after a fall
} Parcel;

typedef struct Tip {
    Vec3 place;
    float length; // cells that it may grow by
} Tip;

typedef struct Rivulets {
    Context *ctx;
    Stefan *s;
    LevelSolid solid;
    float growth;      // of a wet side in this substep, cells
    double voxel_mass; // kg
    double warmed;     // J that parcels have left in the voxels
    ARRAY(Parcel) ended;
    ARRAY(Tip) tips;
} Rivulets;

// accretion.c: grows the ice where parcels have wetted it. Returns the mass that froze, which is less than `most`.
double rivulets_freeze(Context *ctx, Rivulets *r, double most);
