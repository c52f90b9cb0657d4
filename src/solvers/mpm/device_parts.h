// The MPM solver's buffers on a device.
#pragma once

#include "compute/bins.h"
#include "solvers/mpm/slabs.h"
#include "solvers/rigid/device_panels.h"

DECLARE_SOURCE(material_points_cl);

typedef struct MpmDevice {
    Stock stock;
    MpmRules rules;
    AnySolid solid;
    DevicePanels panels;
    Bins bins;
    Buffer *points[2], *tags[2]; // now, and next
    Buffer *tiles, *table, *homeless, *nodes, *node_pieces, *cuts, *given, *taken;
    Buffer *surveyed_pieces;
    uint32_t room, surveyed; // in tiles: of those buffers; and those whose nodes know their walls
    size_t occupied;         // tiles, when the table was last made afresh
    uint64_t epoch;          // of that survey
    size_t renewals;         // of the shapes, by then
    ARRAY(Quad) planes;      // this and the rest are on their way
    ARRAY(PointTag) tagged;
    ARRAY(TileRecord) records;
    // These are for a slab.
    Buffer *listed, *face_nodes, *ghosts, *crossers;
    Indices words;
    ARRAY(Ghost) ghostly;
    ARRAY(Crosser) crossing;
} MpmDevice;

#define STATE_POSED(d, pieces)                                                                                         \
    BY((d)->rules), ON((d)->points[0]), ON((d)->tags[0]), ON((d)->tiles), ON((d)->table), ON((d)->bins.keys),          \
        ON((d)->bins.order), ON((d)->bins.starts), ON((d)->nodes), ON((d)->node_pieces), ON((d)->cuts),                \
        ON((d)->given), ON((d)->taken), ON_PANELS_POSED((d)->panels, pieces)
#define STATE(d) STATE_POSED(d, (d)->panels.sent_pieces)

// device.c
bool mpm_device_send_tiles(Context *ctx, Mpm *mpm);

// device_slab.c, in the order of a step.
bool device_slab_trade_nodes(Context *ctx, Mpm *mpm);
// Takes the place of `panels_read`, and adds up the loads of all ranks.
bool device_slab_read(Context *ctx, Mpm *mpm, uint32_t news[NEWS_WORDS]);
bool device_slab_migrate(Context *ctx, Mpm *mpm); // and hands over the loads
