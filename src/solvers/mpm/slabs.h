// MPM among ranks. For one advance, each has the tiles of a slab, and only the points that are in them.
//
// Ranks trade the nodes on the faces between slabs, and points migrate across those. Every sum keeps the order that
// it has on one rank, and so gives the same bits.
#pragma once

#include "compute/cluster.h"
#include "solvers/mpm/device_physics.h"
#include "solvers/mpm/parts.h"

// A tile on a slab's face. Its nodes there follow it in a message.
typedef struct FaceTile {
    int32_t corner[3], fields;
} FaceTile;

// What has a place in the order of the tiles, and then in that of its own tile.
typedef struct Turn {
    uint64_t key, index;
} Turn;

typedef struct Migrant {
    Turn turn;     // the tile that it has left, and its place
    uint32_t slot; // among this rank's points
} Migrant;

typedef struct TileLoad {
    Turn turn;
    Load load;
} TileLoad;

typedef struct MpmSlab {
    int axis;
    int32_t ends[2]; // the lowest and highest corner of its tiles along that
    bool has_bodies; // that are free
    size_t total;    // of all ranks' points
    MpmPoints *list; // whose head is the solver's points
    Indices places;  // of those among all ranks'; NO_INDEX in a vacant slot
    Indices vacant;
    Bytes out[2], in[2]; // for the rank before, and the one after
    ARRAY(Quad) ghost_nodes;
    ARRAY(Migrant) migrants;
    ARRAY(TileLoad) loads;
    Walls any_walls; // which give a ghost its three fields
} MpmSlab;

// arrange.c

// Sets `slab` if ranks can share points that all of them have, and then copies this rank's.
bool slab_copy_own(Context *ctx, Mpm *mpm, const MpmPoint *points, size_t count, MpmPoints *own);
// Sorts indices by their uint32_t keys, which lie `stride` bytes apart. It is quick if they are in order already.
void sort_by_keys(uint32_t *items, size_t count, const void *keys, size_t stride);

// slabs.c, in the order of an advance.

bool slab_trade_nodes(Context *ctx, Mpm *mpm); // and sums `held` over all ranks
bool slab_fastest(Context *ctx, Mpm *mpm, Fastest *fastest);
void slab_hand_over_loads(Context *ctx, Mpm *mpm); // those of all ranks
bool slab_migrate(Context *ctx, Mpm *mpm);         // in place of tiles_sort
// These two are its parts that a device needs too. The second gives the point's slot, or NO_INDEX on failure.
bool slab_vacate(Context *ctx, Mpm *mpm, uint32_t slot);
uint32_t slab_house(Context *ctx, Mpm *mpm, const MpmPoint *point, uint32_t place);
bool slab_close_up(Context *ctx, Mpm *mpm);                    // its vacant slots
bool slab_join(Context *ctx, const Mpm *mpm, MpmPoint *whole); // every rank gets all the points
void slab_free(Mpm *mpm);
