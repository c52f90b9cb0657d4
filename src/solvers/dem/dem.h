// The discrete element method: soft spheres that press, rub, resist rolling and cling (Cundall and Strack 1979).
#pragma once

#include "compute/share.h"
#include "geometry/granules.h"
#include "solvers/rigid/obstacles.h"

// What a contact remembers. Those of grains that have gone are ignored.
typedef struct Touch {
    int64_t first, second; // ids; a wall's is negative
    Vec3 shear, roll;      // the stretch of its springs, m
    float forgiven;        // the overlap with which the two were made, and that does not push, m
} Touch;
typedef ARRAY(Touch) Touches; // in the order of `first`

// A grain that walls have crushed.
typedef struct Crush {
    int64_t id;
    float shrinkage; // the share of its radius that other grains do not meet
    // The rest is for one that is pinned on one wall, its seat, by another.
    uint32_t mover;                 // the part that pins it, or STILL_PART for none
    uint32_t ahead;                 // how many of that part's triangles then lay in the direction `closing`
    Vec3 closing, up;               // the normals of the two walls
    uint32_t seat_part, seat_index; // the barrier, if it moves
    Vec2 seat_at;                   // the place in that
    float seat_side;                // 1 or -1, by its winding
} Crush;
typedef ARRAY(Crush) Crushes; // in the order of their ids

typedef struct Grip {
    float sliding; // Coulomb's coefficient
    float rolling; // the greatest torque, over the normal force times the reduced radius
} Grip;

// A pair of reduced mass m and reduced radius r that overlaps by s has the stiffness k = frequency² m + hertz √(r s),
// and the damping 2 damping_ratio √(k m) + viscosity m √(r s).
typedef struct DemLaw {
    float frequency;     // rad/s, for linear springs
    float hertz;         // Pa: 4/3 of the effective modulus
    float damping_ratio; // for a restitution that does not depend on speed
    float viscosity;     // 1/(m s), for one that does (Kuwabara and Kono)
    float shear_ratio;   // of the tangential stiffness to k
    Grip grains, walls;
    float cohesion; // the pull of a liquid bridge, N
    float bridge;   // the gap at which that has faded, m
    float resting;  // the overlap under the deepest sand, m. Crushed grains bear a few times that
    Vec3 gravity;
    Vec2 period;   // of space in x and y, m; 0 for none
    bool forgives; // overlaps that no touch remembers
    double step;   // the longest, s. Grains or walls that would move far in it get a shorter one
} DemLaw;

// The damping ratio that gives a restitution, with linear springs or with Hertz's.
float dem_damping_ratio(double restitution, bool hertz);

typedef struct Dem Dem; // scratch space, which holds nothing of the grains between calls

Dem *dem_open(Context *ctx, const DemLaw *law, Obstacles *obstacles); // NULL on failure
void dem_set_grip(Dem *dem, Grip grains);
// Gives it a list in which to remember crushed grains. Without one, a wall can overtake a grain that has no way out.
void dem_keep_crushes(Dem *dem, Crushes *crushes);
// Lets ranks keep only a share of the touches between advances. Without it, all get them all.
void dem_divide_touches(Dem *dem, Share *share);
// Moves the grains that are not fixed, and the obstacles. Puts the grains in the order of their ids.
bool dem_advance(Context *ctx, Dem *dem, Granules *grains, Touches *touches, double seconds);
// Pushes the grains that are not fixed apart and out of walls, in no time and without friction, and leaves them at
// rest.
bool dem_relax(Context *ctx, Obstacles *obstacles, Granules *grains);
void dem_close(Dem *dem);
