// What the DEM's host and its kernels agree on.
//
// Each free ball of a rank has its own neighbours, touches and holds, in tables with a column for each ball. Both balls
// of a pair work it out and keep its springs, to the same bits.
#pragma once

#include "solvers/dem/contact_physics.h"
#include "solvers/dem/plane_physics.h"

typedef struct Watch {
    Vec3 checked;    // where the ball was when its planes were found
    float clearance; // from there to the nearest wall
    uint32_t touches, holds;
} Watch;

// A plane that a ball is near. Its `part` is the number of a piece.
typedef struct Hold {
    Springs springs;
    Quad motion; // of its ghost
    WallPlane plane;
} Hold;

typedef struct DemRules {
    ContactRules law;
    Wrapping cells;
    Vec3 gravity;
    float diameter, sliding, rolling, wall_sliding, wall_rolling;
    uint32_t forgives, crushes;
    uint32_t count, free_count, neighbour_rows, touch_rows;
    uint32_t first, own_count; // of the balls that this rank steps
} DemRules;

// A ball on its way between ranks.
typedef struct BorderBall {
    Ball ball;
    uint32_t index, spare[3];
} BorderBall;

// The words of a report. The third and fourth are the rows that were needed.
enum { NEWS_STRAYED, NEWS_STUCK, NEWS_NEIGHBOURS, NEWS_TOUCHES, NEWS_BORDER };
