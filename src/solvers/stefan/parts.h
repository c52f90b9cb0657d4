// What the files of the Stefan solver share.
#pragma once

#include "base/random.h"
#include "compute/parallel.h"
#include "numerics/poisson.h"
#include "solvers/stefan/stefan.h"

#define WATER_CONDUCTIVITY 0.57 // W/m/K
#define CAPILLARY_DEPTH 2.6e-3f // m: of a wide puddle with a contact angle near 60 degrees
#define FRONT_STEP 0.6          // cells that the front is to move in a substep
#define FARTHEST_SHIFT 0.8f     // cells that the surface moves at once

// A voxel at the surface. At T degrees it gains `gain - loss T` watts.
typedef struct IceFace {
    uint32_t cell;
    float area; // in faces of a cell
    Vec3 normal;
    float gain, loss;
    float airing, bathing; // the air's and the puddle's parts of `loss`
    float thawed;          // voxels that have melted at it in this substep
} IceFace;

// What the scene is like under a puddle's cell.
typedef struct Bed {
    float height;
    float roughness;               // from about -1 to 1: how hard it is to wet
    uint32_t beside[SURFEL_LINKS]; // the cells to which its water can go; one without a bed is over the scene's edge
    float sills[SURFEL_LINKS];     // the tops of any walls on those ways, or -INFINITY
} Bed;

struct Stefan {
    StefanSetup setup;
    Icework *ice;
    Ledger *ledger;
    const Forcing *forcing;
    uint64_t key;               // of this substep
    float *wall;                // the distance to the scenery, in cells
    float *work[2];             // by voxel; zero between uses
    uint32_t *rows;             // by voxel
    Indices band;               // the voxels near the surface
    ARRAY(float) shifts, spare; // by band: how far the level is to rise; and room for as much
    ARRAY(IceFace) faces;
    Indices front;         // the voxels that were melting or freezing in this substep
    ARRAY(float) advances; // by front: the share of a voxel that froze
    double stride;         // the cells by which the front typically moved
    Poisson poisson;
    Bed *beds;
    IceSums *layers;
    double bathed;                // J that the faces have taken from the puddle, and it has yet to pay
    bool has_poured, has_met_ice; // the stream, since the solver was opened
    IceSums sums;                 // as of the last `stefan_settle_books`
};

// Snow does not shrink until its water leaves it.
static inline double liquid_density(const Icework *ice) {
    return icework_is_snow(ice) ? ice->density : WATER_DENSITY;
}

// C. Rounding does not make ice at the melting point colder.
static inline double voxel_temperature(const Icework *ice, size_t i) {
    double fill = level_fill(ice->level[i]), heat = ice->heat[i], cold = heat + icework_latent(ice) * fill;
    double volume = icework_cell_volume(ice) * fill;
    double t = heat > 0   ? heat / (liquid_density(ice) * WATER_HEAT_CAPACITY * volume)
               : cold < 0 ? cold / (ice->density * ICE_HEAT_CAPACITY * volume)
                          : 0;
    return fill > 0 && fabs(t) > 1e-3 ? t : 0;
}

static inline void ice_sums_add(IceSums *sums, IceSums more) {
    sums->solid += more.solid, sums->liquid += more.liquid, sums->water += more.water, sums->heat += more.heat;
}

IceSums icework_layer_sums(const Icework *ice, int z);
Vec3 lattice_offset(const Voxels *from, const Voxels *to); // of the one's first voxel in the other
// The distance that a voxel's neighbours give it, with its sign.
float level_from_neighbours(const Voxels *grid, const float *level, size_t i);

// stefan.c: the film takes up whatever the voxels have lost since the last call, beyond the heat that they were given.
void stefan_settle_books(Context *ctx, Stefan *s, double heat);

// surface.c

// Fills `band`, which also gets the voxels where the first of `work` is not zero, and zeroes `shifts`.
bool surface_find_band(Context *ctx, Stefan *s);
bool surface_find_faces(Context *ctx, Stefan *s); // from the band
Vec3 surface_foot(const Stefan *s, size_t cell);  // the place on the surface that is nearest to a voxel of the band
float surface_prominence(const Icework *ice, Vec3 place,
                         Vec3 normal); // 1 on a plane, and more where the surface is convex
// The factor on `shifts`, up to `most`, that changes the filled volume by so many voxels.
float surface_fit_shifts(Context *ctx, const Stefan *s, double voxels, float most);
// Applies them. New matter is like that beside it, or if it is `fresh`, ice at 0 C with that share of air.
void surface_shift(Context *ctx, Stefan *s, float factor, const float *fresh);
void surface_redistance(Context *ctx, Stefan *s, int rounds);
bool surface_recede(Context *ctx, Stefan *s); // by what has melted at the faces, which goes to the film
bool surface_heave(Context *ctx, Stefan *s);  // by the water that freezing has pushed into the film

// exposure.c: fills the faces' balances.
void exposure_find(Context *ctx, Stefan *s);
// conduction.c: one implicit step. `heat` gets what entered through the faces.
bool conduction_step(Context *ctx, Stefan *s, double seconds, double *heat);

// flaws.c: traps dissolved air behind the front.
enum { MOST_FLAWS = 40000 };
bool flaws_trap_air(Context *ctx, Stefan *s, double seconds);

// draught.c

bool draught_advance(Context *ctx, Stefan *s); // toward the steady flow round the faces
void draught_sample(const Draught *draught, Vec3 point, float *warmth, float *speed);
void draught_free(Draught *draught);

// rivulets.c: runs the film's spare water and so many kilograms from the spring down the ice and the scene.
bool rivulets_run(Context *ctx, Stefan *s, double poured, double seconds);
float rivulets_growth_rate(const Stefan *s); // of a wet side, cells a second

// morphology.c
bool morphology_advance(Context *ctx, Stefan *s, double seconds);

// puddle.c

bool puddle_survey(Context *ctx, Stefan *s);
size_t puddle_cell(const Stefan *s, Vec3 point); // that which water there would fall on; or SIZE_MAX
// Whether its water covers a point.
bool puddle_covers(const Stefan *s, Vec3 point);
double puddle_temperature(const Puddle *puddle);
void puddle_pour(Stefan *s, Vec3 point, Matter water); // what it cannot take drains away
bool puddle_advance(Context *ctx, Stefan *s, double seconds);
bool puddle_level_out(Context *ctx, Stefan *s); // levelling.c
