// A cloud of powder snow: air and the snow in it, on a staggered grid that follows the ground.
//
// Heights count from the ground, and gravity is tilted to make up for that. The snow weighs on the air but adds nothing
// to its inertia (Boussinesq). Only a window of the grid is solved, which grows with the cloud.
#pragma once

#include "base/maths.h"
#include "base/memory.h"

#define POWDER_AIR_DENSITY 1.1f // kg/m3, in the mountains
#define VISIBLE_POWDER 0.02f    // kg/m3

// A marker that the air carries, and round which pictures draw a billow. Its place is in cells, from the grid's corner.
typedef struct Billow {
    Vec3 at;
    float age; // s
    uint32_t id;
} Billow;

// A store: all of it is part of the world's state. Each array has one more than `size` along every axis, x fastest.
typedef struct PowderCloud {
    Vec2 origin, along; // the grid's corner, and the unit way of its x; its y is to the left of that
    float cell;         // m
    int size[3];
    int low[2], high[2]; // the window, which is empty at first; `high` is past its end
    float *ground;       // under each column, in one layer
    float *snow;         // kg/m3
    float *velocity[3];  // on each cell's low faces, m/s
    float *pressure;     // over the density and the cell, m/s2
    ARRAY(Billow) billows;
    uint32_t steps, next_id;
} PowderCloud;

static inline size_t cloud_index(const PowderCloud *cloud, int x, int y, int z) {
    return ((size_t)z * (size_t)(cloud->size[1] + 1) + (size_t)y) * (size_t)(cloud->size[0] + 1) + (size_t)x;
}
static inline size_t cloud_layer(const PowderCloud *cloud) {
    return cloud_index(cloud, 0, 0, 1);
}
static inline size_t cloud_length(const PowderCloud *cloud) {
    return cloud_index(cloud, 0, 0, cloud->size[2] + 1);
}
// These turn vectors between the grid's axes and the world's.
static inline Vec2 cloud_turn_out(const PowderCloud *cloud, Vec2 vector) {
    Vec2 a = cloud->along;
    return vec2(a.x * vector.x - a.y * vector.y, a.y * vector.x + a.x * vector.y);
}
static inline Vec2 cloud_turn_in(const PowderCloud *cloud, Vec2 vector) {
    return vec2(dot2(cloud->along, vector), cross2(cloud->along, vector));
}

static inline Vec2 cloud_to_world(const PowderCloud *cloud, Vec2 at) { // from cells
    return add2(cloud->origin, scale2(cloud_turn_out(cloud, at), cloud->cell));
}

// Allocates the arrays of one whose frame and size are set. Free it even when this fails.
bool cloud_create(Context *ctx, PowderCloud *cloud);
void cloud_free(PowderCloud *cloud);
double cloud_mass(const PowderCloud *cloud);
float cloud_fastest(Context *ctx, const PowderCloud *cloud); // along any axis
// Interpolate at a place in cells: values at the cells' centres; and the ground.
float cloud_sample(const PowderCloud *cloud, const float *values, Vec3 at);
float cloud_ground_at(const PowderCloud *cloud, Vec2 at);
// Widens the window to hold a column, with room round it.
void cloud_include(PowderCloud *cloud, int x, int y);

typedef struct CloudLaw {
    float settling;  // m/s
    float vorticity; // the strength of its confinement
    float roughness; // the ground's drag coefficient
    float calming;   // the rate at which all motion dies away, 1/s
    bool is_sealed;  // by walls and a lid; else only the ground is solid
} CloudLaw;

typedef struct CloudSolver CloudSolver;

CloudSolver *cloud_solver_open(Context *ctx, const CloudLaw *law, PowderCloud *cloud); // NULL on failure
// In a step no air may cross more than a cell. It adds the kilograms that reach the ground to `settled`, which is laid
// out as the ground is, and those that leave the grid to `lost`.
bool cloud_step(Context *ctx, CloudSolver *solver, float dt, double *settled, double *lost);
void cloud_solver_close(CloudSolver *solver);

// Carries the billows on, removes those in thin air, and gives one to each visible cell that has none.
bool cloud_move_billows(Context *ctx, PowderCloud *cloud, float dt);
