// An avalanche as it stands: parcels of snow on a relief, what they have left there, and the greatest values so far.
#pragma once

#include "geometry/relief.h"
#include "solvers/mpm/mpm.h"

typedef struct Parcel {
    Vec3 position;
    uint32_t id;
    Vec3 velocity;
    float born;  // its mass when it was made or last split, kg
    double mass; // kg
} Parcel;
typedef ARRAY(Parcel) Parcels;

// So many kilograms on a cell.
typedef struct Load {
    uint32_t cell;
    double mass;
} Load;
typedef ARRAY(Load) Loads;

// A store: all of it is part of the world's state.
typedef struct Avalanche {
    Relief relief;
    float density; // of the flowing snow, kg/m3
    float spacing; // the side of a parcel's cube, m
    float scale;   // the mean thickness of the release, m
    Parcels parcels;
    MpmPoints points;               // for methods in three dimensions, one for each parcel; else none
    uint32_t next_id, most_parcels; // at that many they split no more; points then take up no more snow
    // On each cell. The first two are normal to the slope, m, and m/s.
    float *peak_thickness, *peak_speed;
    double *stranded; // what forest has held back, and powder that has settled, kg
    double *erodible; // the lying snow that the flow may still take, kg; NULL for none anywhere
    double time, peak_energy;
    bool stopped;
} Avalanche;

static inline bool avalanche_exists(const Avalanche *avalanche) {
    return avalanche->relief.ground != NULL;
}
// Allocates the maps on its relief that it lacks, but for `erodible`.
bool avalanche_open(Context *ctx, Avalanche *avalanche);
void avalanche_free(Avalanche *avalanche);
double avalanche_mass(const Avalanche *avalanche);
double avalanche_energy(const Avalanche *avalanche); // kinetic, J
// Adds its parcels and what is stranded to the kilograms on each cell.
void avalanche_spread(const Avalanche *avalanche, double *mass);
// Of the ground that it has covered, and one more point: the farthest toward each of so many bearings.
enum { SLIDE_OUTLINE = 24 };
void avalanche_outline(const Avalanche *avalanche, Vec3 start, Vec3 points[SLIDE_OUTLINE]);
// Appends the cells round a point that are no voids, with their shares of a mass. There is room for four.
size_t relief_share_out(const Relief *relief, Vec2 point, double mass, Load *loads);

// Turn a release into about `count` parcels at rest: in one layer on the ground, with at least `fewest` along each
// cell, or filling its thickness as points.
bool avalanche_sow_layer(Context *ctx, Avalanche *avalanche, const Loads *release, double count, int fewest,
                         uint64_t key);
// A `spacing` that is not NAN takes the place of the count.
bool avalanche_sow_volume(Context *ctx, Avalanche *avalanche, const Loads *release, double count, double spacing,
                          uint64_t key);
