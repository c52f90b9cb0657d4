// Fallen snow from start to end: lays sites, finds their exposure, and shapes what falls on them.
#pragma once

#include "solvers/cover/exposure.h"
#include "solvers/cover/pack.h"

typedef enum ExposureMethod { EXPOSURE_FLAKES, EXPOSURE_HEIGHT_SPANS } ExposureMethod;

typedef struct Snowfall {
    const Scene *scene;
    ExposureMethod method;
    Launch launch;
    SnowLaw law;
    float spacing;            // of sites along outlines, m
    bool spacing_is_required; // refuse, rather than coarsen, when it needs too many sites
    size_t even_sites;        // up to this many more may go to covering open ground evenly
    size_t extra_sites;       // and this many of those beyond the budget
    const WindField *wake;    // if given, that is only in its wake
    float bridge;             // the widest gap that snow spans, m
    float dusting;            // the thickness below which snow is scattered grains, m
    int passes;
    // Is called when the sites have been laid out, before any flake falls on them. May be NULL.
    bool (*are_laid_out)(Context *ctx, const void *user);
    const void *user;
    bool hurried; // result: the time limit left the sites coarser
} Snowfall;

typedef struct FallenSnow {
    double *volume;      // m3 on each site
    float *cover;        // below 1 the share of the surface that grains hide, from 1 up a blanket
    float *room;         // the depth that no more snow would take a site past, m; infinite far from edges
    Vec2 *slope;         // the gradient of the ground, less detail that the snow hides
    double fallen, lost; // m3 that came to the sites, and that left the scene again
    int shortfall;       // by how many halvings the spacing fell short of the one asked for
    bool stable;         // false if stability ran out of work or time
} FallenSnow;

void fallen_snow_free(FallenSnow *result);

// Lays sites if `sites` has none, for which its `bears` must be set. Otherwise `before` gives the
// volume that lies on each already. Free the result even when this fails.
bool fallen_snow(Context *ctx, Snowfall *snowfall, Sites *sites, const double *before, FallenSnow *result);

// What the wind has done to the snow on each site.
typedef struct Reworking {
    const double *before; // m3
    const float *kept;    // the share of that which is left
    const float *caught;  // the least that is left, in the thickness of a dusting
    const float *added;   // m
    const float *relief;  // m, which is cut into the result
} Reworking;

// Gives such snow the edges, the stability and the cover of fallen snow. Free the result even when this fails.
bool fallen_snow_rework(Context *ctx, Snowfall *snowfall, Sites *sites, const Reworking *work, FallenSnow *result);

// Lays, refines and links the sites, leaving each with its first pass's tally.
bool fallen_snow_lay_sites(Context *ctx, Snowfall *snowfall, Sites *sites, int *shortfall);
