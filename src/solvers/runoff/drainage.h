// Drainage: where water goes from each surfel of a scene.
//
// Each surfel hands its water to one other, found by running a drop as γ-tons run, or to a drip, or to a pond. That
// makes a forest, which one pass in `order` drains from the leaves to the roots.
#pragma once

#include "geometry/surfels/surfels.h"
#include "numerics/grain.h"

// A place where water leaves a surface and falls.
typedef struct Drip {
    Vec3 position;   // where it hangs: on the lowest edge or underside
    Vec3 landing;    // straight below; at the level of the scene's lowest point if there is nothing
    uint32_t source; // the surfel whose water it is
    uint32_t target; // the surfel at `landing`, or NO_INDEX
} Drip;

// A hollow, or two that join when both are full. Those of a pond are stored with the parts before the whole.
typedef struct Hollow {
    uint32_t first, end; // in `beds`: those of its parts, and then its own from the lowest up
    uint32_t parts[2];   // NO_INDEX in a simple hollow
    uint32_t entries[2]; // the simple hollow of each part that the other spills into
    uint32_t whole;      // NO_INDEX for the pond itself
    float brim;          // the level at which it spills, m
    double area, moment; // of its beds, seen from above, m2; and the same weighted by their heights
} Hollow;

// The area over which a pond on a surfel is deep.
static inline double bed_area(const Surfel *surfel) {
    return surfel->area * maxf(surfel->normal.z, 0.02f);
}

typedef struct Pond {
    uint32_t first, end; // in `hollows`
    uint32_t outlet;     // as in `next`
} Pond;

// In `next` and `order`, the top two bits tell what the rest counts.
enum { TO_SURFEL = 0, TO_DRIP = 1, TO_POND = 2, TO_NOWHERE = 3, WAY_SHIFT = 30 };
static inline uint32_t way_to(uint32_t kind, size_t index) {
    return kind << WAY_SHIFT | (uint32_t)index;
}
static inline uint32_t way_kind(uint32_t way) {
    return way >> WAY_SHIFT;
}
static inline uint32_t way_index(uint32_t way) {
    return way & ((1u << WAY_SHIFT) - 1);
}

typedef struct Drainage {
    float *heights;  // by surfel: with any relief that is too fine for the mesh, m
    uint32_t *next;  // by surfel; TO_POND, with a simple hollow's number, at the bottom of that
    Indices order;   // surfels and ponds, each after all that feed it
    Indices batches; // where in `order` whole trees end, which can be drained side by side
    ARRAY(Drip) drips;
    ARRAY(Pond) ponds;
    ARRAY(Hollow) hollows;
    Indices beds; // the surfels that ponds can cover
} Drainage;

typedef struct Unevenness {
    const Grain *grain;
    float meander;    // the slope of unevenness on slopes, which gathers water into rivulets
    float unevenness; // the height of that on level ground, where it makes puddles, m
    float spacing;    // of all surfels but the coarser ones on ground and foliage, m
} Unevenness;

// Free the drainage even when this fails.
bool drainage_build(Context *ctx, const Rays *rays, const Surfels *surfels, Box bounds, Unevenness relief,
                    Drainage *drainage);
void drainage_free(Drainage *drainage);
