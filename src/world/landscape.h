// The scene as one relief, for effects that work on landscapes, and maps laid over that.
#pragma once

#include "geometry/relief.h"
#include "world/world.h"

// A terrain's own cells, with any glacier and without it. Free the relief even when these fail.
bool field_relief(Context *ctx, const Field *field, Relief *relief);
bool field_bed(Context *ctx, const Field *field, Relief *relief);
// Lets the terrain's field know of the glacier as it is now, so that snow lies and slides on its ice.
bool landscape_raise(Context *ctx, World *world);

typedef struct CellCost {
    double bytes;
    const char *remedy; // ends the message when they do not fit
    double reached;     // those of the bytes that are touched only where a flow comes, which its effect foresees
} CellCost;

// The scene's one terrain, with its cells cut finer if `spacing` asks for that. Without a terrain, the top of the
// meshes on cells of `spacing`, or, if that is NAN, with `side` of them along the longer side. Work that needs
// so much and would not fit is refused. Free the relief even when this fails.
bool landscape_survey(Context *ctx, World *world, double spacing, int side, CellCost cost, Relief *relief);

// Fills the share of each cell that a file's areas cover: polygons or a raster on the map, or the brightness of a
// picture that is stretched over the whole relief. Covering nothing is bad input to `option`.
bool landscape_read_area(Context *ctx, const World *world, const Relief *relief, const char *option, const char *path,
                         float *share);

// Values on a relief that was taken from the terrain, as one band on that terrain's cells: their mean over each, or
// their greatest. The result belongs to the pool; NULL on failure.
const float *landscape_band(Pool *pool, const Relief *relief, const float *values, bool greatest);
