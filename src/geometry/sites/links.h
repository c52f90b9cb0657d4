// Joining sites into surfaces with rims.
#pragma once

#include "geometry/sites/sites.h"

// Links the indexed sites, places their rims, evens out the sites beside rims and measures areas.
bool sites_link(Context *ctx, Sites *sites, const Rays *rays);
// Turns each link marked in `cut`, and its twin, into rims.
bool sites_cut(Context *ctx, Sites *sites, const Rays *rays, const bool *cut);
// Sets each site's area. A cover that rounds off over `shoulder` metres at drops then has the
// volume of its depths times these areas.
bool sites_measure(Context *ctx, Sites *sites, float shoulder);

// Nothing falls through a pinhole, so its rims stop being drops.
bool sites_block_pinholes(Context *ctx, Sites *sites);
// Smooths the line through the tips of overhangs, which would cross itself at every notch in an edge.
bool sites_smooth_tips(Context *ctx, Sites *sites);

// Gives a rim to every link that lacks both a neighbour and a rim, and places it.
bool sites_add_rims(Context *ctx, Sites *sites, const Rays *rays);
// Moves each site beside a rim to the middle of its neighbours, where the surface allows.
bool sites_even_out(Context *ctx, Sites *sites, const Rays *rays);
