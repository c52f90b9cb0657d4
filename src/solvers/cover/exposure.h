// How much of the snowfall reaches each site: 1 in the open, 0 in full shelter.
#pragma once

#include "geometry/sites/survey.h"
#include "solvers/cover/flakes.h"

// Where the user lets snow lie.
typedef struct Mask {
    PlanPicture picture;
    const Scene *by_uvs; // if given, the picture is read through this scene's UVs instead
} Mask;

float mask_at(const Mask *mask, const Site *site);

typedef struct Launch {
    Flight flight;
    Mask mask;
    Focus focus;
    float patch;            // the length over which exposure is averaged, m
    float flakes_per_patch; // in part shade, per square of that length
    size_t most_sites;
    bool may_split;
    // The surface that flakes start from, when snow already lies; else NULL.
    const float *depth;
    const Vec2 *slope;
    uint64_t seed;
    // Results, added up:
    uint64_t flakes, legs;
    size_t splits, merges;
} Launch;

// Fearing's accumulation: fills the sites' tallies, most important sites first, until all are
// complete or the time limit passes. With `may_split`, it also splits and merges flat sites.
bool launch_flakes(Context *ctx, Sites *sites, Launch *launch);

static inline float tally_share(const Tally *tally, float part) {
    return tally->launched > 0 ? part / tally->launched : 0;
}

// Scales `exposure` down wherever the sites together draw more than the sky above them holds.
bool sky_buckets_share(Context *ctx, const Sites *sites, const Flight *flight, float *exposure);

// The height-span method: a site is exposed when it is the top of its column, the columns leaning
// with the wind. With `may_split`, flat sites are split along the edges of shelter.
bool height_spans_mark(Context *ctx, Sites *sites, Launch *launch);
// The same test for other winds, which leaves the tallies alone: each site's catch, as a share of open level ground's.
void height_spans_catch(Context *ctx, const Sites *sites, const Flight *flight, float *shares);
// Splits flat sites, to no less than the patch, where they differ from a neighbour.
bool split_where_sites_differ(Context *ctx, Sites *sites, Launch *launch, bool *changed);
// Merges flat sites that agree with all their neighbours.
bool merge_where_sites_agree(Context *ctx, Sites *sites, Launch *launch);
// How much a site's share of the snowfall differs from its neighbours' at most.
float site_disagreement(const Sites *sites, const Mask *mask, const Site *site);
