// The store of granular matter, and what its solvers have in common.
#pragma once

#include "materials/sand.h"
#include "solvers/dem/dem.h"
#include "solvers/granular/bed.h"
#include "solvers/mpm/mpm.h"

// A small cell in which grains have touched a wall. Outputs line the ledges there with finer sand.
typedef struct Graze {
    Vec3 position; // of the first grain that did
    float count;   // of the touches seen
} Graze;
typedef ARRAY(Graze) Grazes; // in the order of their cells

#define GRAZE_CELL 2.f // diameters

// Each kilogram is either a grain or in the bed.
typedef struct Granular {
    Granules grains;
    SandBed bed;
    Touches touches;
    Crushes crushes;
    Grazes grazes;
    MpmPoints points; // what a continuum remembers of each grain
    int64_t next_id;
    Share touch_share;
} Granular;

typedef enum ContactLaw { CONTACT_LINEAR, CONTACT_HERTZ } ContactLaw;

// The sand and the job, as the user gave them or the effect worked them out. Nothing here is NAN unless it says so.
typedef struct SandTraits {
    double grain_size;    // the mean diameter, m
    double size_spread;   // diameters are uniform within this share of the mean, to either side
    double density;       // of the solid, kg/m3
    double repose;        // radians
    double wall_friction; // a coefficient; NAN for rough walls, on which a heap does not slip
    double restitution;
    double cohesion; // the tensile strength of the bulk, Pa
    int law;         // a ContactLaw
    int quality;     // 0 draft, 1 normal, 2 final
    double spacing;  // of a solver's grid, m; NAN to suit the amount and the quality
    double volume;   // the bulk of all the sand that there will be, m3
    double fastest;  // the speed of the hardest impact to expect, m/s
    double deepest;  // the depth of moving sand to expect, m
} SandTraits;

// What a solver asks of the effect.
typedef struct SandNeeds {
    double parcel;  // the mean diameter of the grains to give it, m: `grain_size`, or that of a parcel of many grains
    double spread;  // of those diameters, as `size_spread`
    double slice;   // the longest time for one `advance`, s. Between two, the effect adds and removes grains
    double spacing; // of its grid, m; NAN without one
    double bytes;   // of memory for each grain that it is given
    double divided; // of those, the bytes that ranks divide among them if no object moves
    double asleep;  // the share of a poured heap's depth that no moving grain has to bear
} SandNeeds;

// A solver keeps all that changes in the store, so that a checkpoint between two slices resumes to the bit. Its own
// state is scratch space. Between slices the effect appends grains, and removes some while keeping the others' order.
typedef struct SandSolver {
    SandNeeds (*needs)(const SandTraits *traits);
    // Takes over whatever another solver left in the store. NULL on failure.
    void *(*open)(Context *ctx, const SandTraits *traits, Granular *store, Obstacles *obstacles);
    bool (*advance)(Context *ctx, void *solver, double seconds); // the obstacles too
    void (*close)(void *solver);
    // Gives the grains the friction of a repose that is lower by this angle. May be NULL.
    void (*ease)(void *solver, const SandTraits *traits, double angle);
} SandSolver;

extern const SandSolver sand_dem, sand_hybrid, sand_bcre;

// Turns the whole bed into grains of about this diameter, and frees every fixed grain.
bool granular_wake_all(Context *ctx, Granular *store, Obstacles *obstacles, double density, double diameter);

typedef struct BedKind {
    float cell;
    bool counts;              // its grains, as the hybrid does; else it holds matter in bulk
    double density, diameter; // of the grains into which a bed of another kind is turned
} BedKind;

// Opens an index of the store's bed. A bed of another kind, or one whose walls or floors have changed, is woken first.
bool granular_take_bed(Context *ctx, Granular *store, BedIndex *index, Obstacles *obstacles, BedKind kind);

// Adds the store's present touches of walls to its grazes. The grains are in the order of their ids.
bool granular_note_grazes(Context *ctx, Granular *store, float diameter);
