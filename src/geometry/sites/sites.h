// Surface sites: points on everything that faces up, on every level of a scene.
//
// Seen from above, each site stands for one square cell of a quadtree that is fixed in the world.
// A cell holds one site for each surface above it, and each surface is refined on its own. Sites
// whose cells touch and whose surfaces continue are linked; every other stretch of a cell's border
// has a rim, placed where the surface really ends. Squares glued side to side always make a
// manifold, however dirty the triangles beneath them are.
#pragma once

#include "geometry/rays.h"

typedef struct Cell {
    int32_t x, y; // in cells of its own size
    int level;    // its side is the lattice's unit times 2^level
} Cell;

typedef enum SiteKind {
    SITE_FLAT,   // one plane fills the cell, so the site can be split and merged
    SITE_DETAIL, // anything else: an edge, a thin part, a bumpy patch
    SITE_BRIDGE, // spans a gap between surfaces; its anchor is on one of them
} SiteKind;

// What flakes launched from a site have found.
typedef struct Tally {
    float launched, escaped, supplied; // weights: all flakes, those that reached the sky, the snow these found
    Vec2 blocked_drift;                // weighted sum of the sideways wander of blocked flakes, m
    uint32_t legs;
    uint16_t flakes;
    uint8_t times_sure; // how often it has been found to need no more
} Tally;

typedef struct Site {
    Vec3 position, normal; // the normal points up
    Anchor anchor;
    Cell cell;
    float area;     // seen from above, m2, with any overhang; set by sites_measure
    float headroom; // free height above it, m
    float gap;      // for a bridge, the width that it spans, m
    uint8_t kind;   // a SiteKind
    uint8_t widest; // the greatest level that it may be merged to
    Tally tally;
} Site;

// One stretch of a cell's border. A site's links run anticlockwise and cover the whole border.
typedef struct Link {
    uint32_t to;      // the site beyond, or NO_INDEX at a rim
    uint32_t twin;    // the link that comes back, or the rim's index
    float start, end; // along the border: 0 to 1 is the east side, then north, west and south
    float step;       // the break in height between the two surfaces, m
} Link;

typedef enum RimKind {
    RIM_DROP,    // the surface ends
    RIM_BLOCKED, // it meets a wall, or runs on under low cover
} RimKind;

typedef struct Rim {
    Vec3 position;
    Vec2 outward;
    float overhang; // how far matter reaches past a drop, m
    uint32_t site, link;
    RimKind kind;
    bool curls; // the surface ends by growing too steep, rather than at an edge
} Rim;

typedef struct Sites {
    float unit;        // the side of a level-0 cell, m
    float step_height; // surfaces link over steps up to this height, m
    float clearance;   // a surface with less headroom than this is buried and has no site, m
    float steepest;    // the cosine of the steepest face that carries sites
    float pinhole;     // a hole of less girth than this is covered over, m
    const bool *bears; // for each instance, whether it carries sites
    ARRAY(Site) list;  // in Z-order once indexed
    // From sites_index:
    uint32_t *table;
    size_t table_mask;
    uint32_t levels; // a bit for each level in use
    // From sites_link:
    uint32_t *first_link; // for each site, and one more
    Link *links;
    ARRAY(Rim) rims;
} Sites;

void sites_free(Sites *sites);

static inline float cell_size(const Sites *sites, int level) {
    return sites->unit * (float)(1u << level);
}
static inline float site_size(const Sites *sites, const Site *site) {
    return cell_size(sites, site->cell.level);
}
Vec2 cell_centre(const Sites *sites, Cell cell);
Cell cell_at(const Sites *sites, Vec2 point, int level);
static inline Cell cell_child(Cell cell, int quarter) {
    return (Cell){2 * cell.x + (quarter & 1), 2 * cell.y + (quarter >> 1), cell.level - 1};
}
static inline Cell cell_ancestor(Cell cell, int level) {
    return (Cell){cell.x >> (level - cell.level), cell.y >> (level - cell.level), level};
}
static inline bool cell_equal(Cell a, Cell b) {
    return a.x == b.x && a.y == b.y && a.level == b.level;
}
// Sides are numbered east, north, west, south.
static inline Vec2 side_normal(int side) {
    return vec2((float)((side == 0) - (side == 2)), (float)((side == 1) - (side == 3)));
}
static inline Cell cell_beside(Cell cell, int side) {
    return (Cell){cell.x + (side == 0) - (side == 2), cell.y + (side == 1) - (side == 3), cell.level};
}

// The rise of a site's plane per metre east and north.
static inline Vec2 site_gradient(const Site *site) {
    return scale2(plan(site->normal), -1 / site->normal.z);
}
static inline float site_height_at(const Site *site, Vec2 point) {
    return site->position.z + dot2(site_gradient(site), sub2(point, plan(site->position)));
}
// Keys a site's random numbers by where it is, so that they outlast changes elsewhere in the scene.
uint64_t site_key(const Sites *sites, const Site *site, uint64_t seed);
// The least gap between two sites' planes on the way from one to the other.
float site_step(const Site *a, const Site *b);
// Whether two sites in touching cells, `step` apart, are near enough in height to be linked.
bool sites_continue(const Sites *sites, const Site *a, const Site *b, float step);

// Looks straight down from `top` for `reach`. True when the first thing met can bear a site;
// `site` then gets its position, normal and anchor.
bool sites_find_support(const Sites *sites, const Rays *rays, Vec3 top, float reach, Site *site);
float sites_headroom(const Rays *rays, Vec3 position);

// Sorts the sites and builds the table for look-ups. Any change to the list needs it again.
bool sites_index(Context *ctx, Sites *sites);
// The first site in a cell, or NO_INDEX. Others follow it in the list.
uint32_t sites_in_cell(const Sites *sites, Cell cell);
#define FOR_SITES_IN(sites, index, wanted)                                                                             \
    for (uint32_t index = sites_in_cell(sites, wanted); /* NOLINT(bugprone-macro-parentheses) */                       \
         (index) < (sites)->list.count && cell_equal((sites)->list.items[index].cell, wanted); (index)++)
// The site over or under a point whose plane passes nearest to it, within `tolerance`; or NO_INDEX.
uint32_t sites_locate(const Sites *sites, Vec3 point, float tolerance);
// A site that continues the surface beyond one side of a site, found without links; or NO_INDEX.
uint32_t sites_beside(const Sites *sites, const Site *site, int side);
// The site that a point on a surface belongs to: near it, and with no wall between. Or NO_INDEX.
uint32_t sites_nearest_visible(const Sites *sites, const Rays *rays, Vec3 point);

static inline uint32_t link_after(const Sites *sites, uint32_t site, uint32_t link) {
    return link + 1 < sites->first_link[site + 1] ? link + 1 : sites->first_link[site];
}
static inline uint32_t link_before(const Sites *sites, uint32_t site, uint32_t link) {
    return (link > sites->first_link[site] ? link : sites->first_link[site + 1]) - 1;
}
#define FOR_LINKS(sites, link, site)                                                                                   \
    for (uint32_t link = (sites)->first_link[site]; /* NOLINT(bugprone-macro-parentheses) */                           \
         (link) < (sites)->first_link[(site) + 1]; (link)++)
static inline size_t sites_link_count(const Sites *sites) {
    return sites->first_link[sites->list.count];
}
static inline Vec2 rim_tip(const Rim *rim) {
    return add2(plan(rim->position), scale2(rim->outward, rim->overhang));
}

// The sites round one corner of the lattice, anticlockwise. An open face lies between two rims.
enum { MOST_FACE_SITES = 16 };
typedef struct Face {
    uint32_t sites[MOST_FACE_SITES], links[MOST_FACE_SITES]; // it is on the left of those
    int count;
    int quarters;                 // of a turn that they fill
    uint32_t first_rim, last_rim; // the links with those rims; NO_INDEX when the face is closed
} Face;

// Traces the face on the left of a link, in `links`: the sites' own, or a copy with some cut.
// Each face is reported for exactly one of its links; for the others the result is false.
bool sites_face(const Sites *sites, const Link *links, uint32_t site, uint32_t link, Face *face);

// A place on an outline: a link without a neighbour, and its site.
typedef struct Opening {
    uint32_t site, link;
} Opening;

// The opening before another, along an outline that has the surface on its left.
Opening sites_opening_before(const Sites *sites, const Link *links, Opening opening);
// The girth of the hole that an opening lies on, or a little over its height if that is more;
// infinite if the outline is not round a hole.
float sites_hole_girth(const Sites *sites, const Link *links, Opening start);
