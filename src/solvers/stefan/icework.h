// Icework: bodies of ice, snow and still water on voxels, with the air, the drops and the puddle round them.
//
// A level set gives the outer surface, and with it the share of each voxel that is filled. A voxel's enthalpy then
// tells how much of that is ice, and so its mass.
#pragma once

#include "geometry/rays.h"
#include "geometry/voxels.h"
#include "solvers/runoff/runoff.h"

#define LEVEL_BAND 3.0f  // cells on either side of the surface; beyond them the level is cut off
enum { ICE_MARGIN = 5 }; // cells between the ice and the grid's edge

// A thread of air in the ice, or a scratch or crack.
typedef struct Flaw {
    Vec3 from, to;
    float radius;
} Flaw;

// A drop that clings, hangs or falls. Its water is part of the film.
typedef struct IceDrop {
    Vec3 position;
    Vec3 normal; // of the ice under it; zero in flight
    float radius;
} IceDrop;

// The air that rises and sinks round the ice, on a coarse staggered grid.
typedef struct Draught {
    Voxels grid;
    float *velocity[3]; // on each cell's low faces, m/s
    float *warmth;      // over the far air's, K
    float *pressure;    // as in a PowderCloud; may be NULL
    float *felt[2];     // the warmth and the speed that a surface meets
} Draught;

// Meltwater on the scene under the ice. It is well mixed.
typedef struct Puddle {
    Voxels grid; // of one layer, or two: the second is what stands over the first, as a table does over a floor
    Wetting held;
    float *depth, *frozen; // by cell, m: how its water and its ice are spread
    bool *trickles;        // by cell: water ran over it in the last step; may be NULL
} Puddle;

// The surface as an object of the scene, for other effects to meet. It is listed among the consumed.
#define CAST_NAME "sastrugi_ice"
typedef struct Cast {
    bool exists, is_current; // the ice has not changed since
    uint32_t instance;
    uint32_t hidden; // so many of the consumed had gone from the scene by then
} Cast;

typedef struct IceTally {
    double heat;             // J that the ice has gained from its surroundings
    double melted, poured;   // kg
    double trapped;          // m3 of air
    double fallen, substeps; // counts
} IceTally;

// A store: all of it is part of the world's state. Arrays are from malloc.
typedef struct Icework {
    Voxels grid;
    float *level;     // the distance to the surface in cells, negative inside
    double *heat;     // J
    float *cloud;     // the share of the volume that is trapped air
    float density;    // of the solid: ice's, or less for snow
    float haze;       // the optical depth through its thickness, apart from the cloud
    float swelling;   // the share of the expansion of freezing that no level top takes, and that goes all round
    bool is_bonded;   // it has frozen onto what it touches
    float floor;      // pieces fall no lower than this
    Box region;       // where it has been
    Box view;         // that with any heater, for cameras
    float thickness;  // six times its first volume over its area: a cube's side
    Matter film;      // water that clings to it, or is on its way
    double dissolved; // m3 of air, in the liquid
    double pace;      // the next substep, s; 0 if none is known
    double duration;  // that the last stage foresaw
    Vec3 heater;      // for pictures
    float heater_radius;
    IceTally tally;   // of the last stage
    Indices consumed; // the scene's instances that it has replaced
    Indices moulds;   // the meshes that the first of those had, which hold the detail that voxels lose
    Cast cast;
    ARRAY(Flaw) flaws;
    ARRAY(IceDrop) drops;
    Draught draught;
    Puddle puddle;
} Icework;

static inline float level_fill(float level) {
    return level > 0.48f ? 0 : minf(0.5f - level, 1);
}
static inline double icework_cell_volume(const Icework *ice) {
    return (double)ice->grid.spacing * ice->grid.spacing * ice->grid.spacing;
}
// The heat that melts a full voxel.
static inline double icework_latent(const Icework *ice) {
    return FUSION_HEAT * ice->density * icework_cell_volume(ice);
}
static inline bool icework_is_snow(const Icework *ice) {
    return ice->density < (float)ICE_DENSITY;
}
static inline bool icework_has_puddle(const Icework *ice) {
    return ice->puddle.depth && ice->puddle.held.water + ice->puddle.held.ice > 0;
}
// The share of a voxel that is solid.
static inline float icework_solid(const Icework *ice, size_t i) {
    return clampf((float)(-ice->heat[i] / icework_latent(ice)), 0, level_fill(ice->level[i]));
}

// Sums over the voxels alone.
typedef struct IceSums {
    double solid, liquid; // m3
    double water, heat;   // kg, J
} IceSums;

IceSums icework_sums(const Icework *ice);
Matter icework_total(const Icework *ice);  // of all its parts; `ice` may be NULL
double icework_frozen(const Icework *ice); // the part of that which is solid, kg
Box icework_bounds(const Icework *ice);    // of its filled voxels
void icework_free(Icework *ice);           // and the store itself, which may be NULL

// The voxels of that size that hold a box with the margin, on a lattice that is fixed in the world.
Voxels icework_grid_for(Box box, float spacing);
double icework_cells_for(Box box, double spacing);
// Moves the store to the grid for a box, which must hold its matter. A new store needs only its grid's spacing.
bool icework_regrid(Context *ctx, Icework *ice, Box box);
// Joins a shape, given as levels on the store's grid, at a temperature. Returns what was added.
Matter icework_add(Icework *ice, const float *level, double temperature, bool is_liquid);

// shapes.c. Both fill `level` on a grid, for free().

// The inside of any triangles. Sheets and wires become a little under two cells thick, and what they enclose above
// their lowest level is filled.
bool shape_of_scene(Context *ctx, const Scene *scene, const Voxels *grid, float **level);
// The distance to a scene's triangles, without a sign.
bool shape_of_walls(Context *ctx, const Scene *scene, const Voxels *grid, float **level);
// Makes levels true distances again where they are farther than `kept` from the surface.
bool shape_redistance(Context *ctx, const Voxels *grid, float kept, float *level);
