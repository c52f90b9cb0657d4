// The obstacles near each brick of a liquid's lattice. Those that stand still are gathered once.
#pragma once

#include "geometry/census.h"
#include "geometry/tree.h"
#include "solvers/liquid/travel_physics.h"
#include "solvers/rigid/obstacles.h"

// A wall between a cell's centre and that of the cell before it.
typedef struct WallCut {
    uint16_t node, axis;
    uint32_t part;
    float share; // of the way from that centre
    Vec3 velocity;
} WallCut;

typedef struct Facet {
    Vec3 point, normal;
} Facet;
enum { MOST_FACETS = 4 };

typedef struct WallBrick {
    Vec3 low;   // its corner
    float cell; // m
    Barriers barriers;
    Tree tree;
    float clearance[64];       // from the centre of each block of eight cells, up to the margin
    Facet facets[MOST_FACETS]; // planes in which all the barriers lie,
    int facet_count;           // or 0 if they need more
    bool moves;
    // The rest is for grids, and is made on demand.
    bool is_cut;
    ARRAY(WallCut) cuts;
    float room[BRICK_NODES]; // the volume, in cells, whose particles count toward each
} WallBrick;

typedef struct Walls {
    const Obstacles *obstacles;
    Bricks bricks;
    ARRAY(WallBrick *) known;   // by those; NULL where there is no wall
    ARRAY(WallBrick *) current; // by the census's bricks
} Walls;

// Brings `current` up to date, with the obstacles as they stand. `moved` says that they have advanced since.
bool walls_update(Context *ctx, Walls *walls, const Census *census, bool moved);
bool walls_cut(Context *ctx, const Walls *walls); // fills the cuts and the room of `current`
void walls_free(Walls *walls);

// wall_queries.c. Points lie within the brick, but for the ends of moves.

#define FLATNESS 1e-3f // cells by which a barrier may leave its facet

static inline float facet_height(const Facet *facet, Vec3 point) {
    return dot3(sub3(point, facet->point), facet->normal);
}

// Whether a move surely stays `skin` away from the walls, or does not close on those that it is nearer to.
static inline bool facets_let_pass(const WallBrick *wall, Vec3 from, Vec3 move, float skin) {
    bool passes = wall->facet_count > 0;
    for (const Facet *facet = wall->facets; facet < wall->facets + wall->facet_count; facet++) {
        float height = facet_height(facet, from), closing = copysignf(1, -height) * dot3(move, facet->normal);
        passes &= fabsf(height) - maxf(closing, 0) > (closing > 0 ? skin : 0) + 2 * FLATNESS * wall->cell;
    }
    return passes;
}

// How many facets pass within a reach of a point; all that there may be, if the wall has none.
static inline int facets_within(const WallBrick *wall, Vec3 point, float reach) {
    int count = wall->facet_count ? 0 : MOST_FACETS;
    for (const Facet *facet = wall->facets; facet < wall->facets + wall->facet_count; facet++)
        count += fabsf(facet_height(facet, point)) < reach + FLATNESS * wall->cell;
    return count;
}

// No wall is nearer than this.
static inline float wall_clearance(const WallBrick *wall, Vec3 point) {
    Vec3 at = scale3(sub3(point, wall->low), 0.5f / wall->cell);
    int x = (int)clampf(at.x, 0, 3), y = (int)clampf(at.y, 0, 3), z = (int)clampf(at.z, 0, 3);
    return wall->clearance[x + 4 * y + 16 * z] -
           2 * wall->cell * length3(sub3(at, vec3((float)x + 0.5f, (float)y + 0.5f, (float)z + 0.5f)));
}

typedef struct Nearest {
    const Barrier *barrier; // NULL for none; on entry, a guess
    Vec3 point;
    float distance;
} Nearest;

// `which` is as for `obstacles_gather`.
void wall_nearest(const WallBrick *wall, Vec3 point, float reach, unsigned which, Nearest *nearest);
// The nearest wall, and then those that make a corner with it. Gives their number.
int wall_touch(const WallBrick *wall, const Obstacles *obstacles, Vec3 point, float reach, Nearest *guess,
               Touch touches[MOST_TOUCHES]);

typedef struct Stop {
    const Barrier *barrier; // NULL if the way is free
    Vec3 normal;            // toward the start
    float share;            // of the move
} Stop;

// Where a move first comes within `skin` of a wall that it would end in, or cross.
Stop wall_stop(const WallBrick *wall, Vec3 from, Vec3 move, float skin, unsigned which);
