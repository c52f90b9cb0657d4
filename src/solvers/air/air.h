// The mean flow of air round a scene, on a staggered grid. Both methods share its walls, inflow and turbulence.
//
// Vectors and points are in the grid's frame. A cell's arrays hold its own low faces.
#pragma once

#include "compute/kernel.h"
#include "geometry/rays.h"
#include "geometry/wind_field.h"
#include "numerics/poisson.h"

typedef enum AirMethod { AIR_NAVIER_STOKES, AIR_LATTICE_BOLTZMANN } AirMethod;

// The ground at the scene's border, which is taken to go on beyond it.
enum { BORDER_SAMPLES = 48 };
typedef struct Plain {
    Box scene;                       // in the world's frame
    float level;                     // the median
    float border[4][BORDER_SAMPLES]; // south, north, west and east
    bool is_terrain;
} Plain;

Plain plain_survey(const Scene *scene, const Rays *rays, bool is_terrain);
// The ground's level at a point of the world beyond the scene, or -INFINITY within it.
float plain_beyond(const Plain *plain, Vec2 point);

typedef struct AirLayout {
    Vec2 downwind;
    const bool *ignored; // for each instance, whether it is no obstacle to refine the grid round; may be NULL
    double cells;        // about as many as to use
    double spacing;      // of the finest; NAN to follow from `cells`
    bool is_even;        // all cells are equal cubes
    Box focus;           // result: the bounds of what stands on the ground, in the grid's frame
} AirLayout;

// Sets the focus and the spacing. Free the grid even when this fails.
bool air_lay_out(Context *ctx, const Scene *scene, const Plain *plain, AirLayout *layout, AirGrid *grid);

typedef struct AirLaw {
    AirMethod method;
    float speed;     // of the inflow at 10 m; of the lid, if the box is closed
    float height;    // of what stands in the wind, m
    float roughness; // length, of every surface, m
    float viscosity; // kinematic, m2/s
    bool is_laminar;
    bool has_ceiling; // else the sky goes on above the grid
    bool is_closed;   // walls take the place of inflow and outflow
} AirLaw;

// A surface that faces up, within one column of cells.
typedef struct Floor {
    ptrdiff_t cell; // the first above it and what lies on it; 0 if that is sealed in
    int at[3];      // of that cell
    float level;    // of the scene
    float lift;     // what lies on it, m; air_reshape takes changes in
    bool is_beyond; // the scene
} Floor;

// The flow over open ground, at the height of each layer of cells.
typedef struct Inflow {
    float *heights, *speed, *energy, *dissipation;
    int count;
} Inflow;

enum { AIR_GHOSTS = 2, AIR_LANES = 16 };
typedef struct Air {
    Pool pool;
    AirGrid grid;
    AirLaw law;
    InstructionSet isa;
    const Rays *rays;
    const Plain *plain;
    float pace;    // the typical speed
    float inertia; // a cell's length over the false time step, m/s
    int retries;   // with a shorter one

    // Arrays by cell are indexed through air_cell, and have ghost cells all round. The second axis runs fastest.
    ptrdiff_t stride[3];
    size_t padded, first;
    float *width[3], *apart[3], *reach[3]; // by index along an axis: of cells, between centres, and its inverse

    uint8_t *walls; // a bit for each face that the scene closes
    float *drag[3]; // the loss coefficient of porous faces
    ARRAY(Floor) floors;
    uint32_t *first_floor; // by column, second axis fastest, and one more

    float *fluid;      // the share of a cell's height that is air: 0, 1, or 0.5 to 1.5 on a floor
    float *open[3];    // likewise, of faces
    float *climb;      // the inverse distance to the centre of the cell below
    float *gap, *grip; // the distance to the nearest wall, and kappa / ln(1 + gap / roughness); 0 without one

    Inflow inflow;
    float *velocity[3], *flux[3], *next[3];
    float *pressure; // over the density
    float *energy, *dissipation, *viscosity;

    Poisson poisson;
    ARRAY(ptrdiff_t) rows; // the cell of each of its rows
    float *source, *solution;
    struct Lattice *lattice;
    struct AirDevice *device;
    size_t steps;         // on this grid, so far
    double guessed_steps; // those on coarser grids, weighed by their cells
} Air;

static inline ptrdiff_t air_cell(const Air *air, int x, int y, int z) {
    return x * air->stride[0] + y + z * air->stride[2];
}

// Surveys the scene and starts from the open wind. `rays` and `plain` may be NULL. Free it even when this fails.
bool air_open(Context *ctx, const AirGrid *grid, const AirLaw *law, const Rays *rays, const Plain *plain, Air *air);
void air_free(Air *air);
// Takes in the floors' lifts.
bool air_reshape(Context *ctx, Air *air);

// Starts from the flow on coarser grids, where the method gains by it.
bool air_guess(Context *ctx, Air *air);
// Advances the flow by a number of steps. `change` gets how fast it still changes, in typical speeds a step.
bool air_advance(Context *ctx, Air *air, int steps, float *change);
// Advances it until it changes by less than `tolerance`, the time limit passes, or `effort` times the usual work is
// done. It reports progress.
bool air_settle(Context *ctx, Air *air, float tolerance, float effort);
// Takes a given field as the mean flow, at the law's speed, and works out its turbulence.
bool air_impose(Context *ctx, Air *air, const WindField *field);

Vec3 air_velocity(const Air *air, ptrdiff_t cell); // at its centre
float inflow_at(const Inflow *inflow, const float *values, float height);
// Fills a field's grid and cells, with speeds multiplied by `scale`.
bool air_store(Context *ctx, const Air *air, float scale, WindField *field);

// The wind just over a floor, in shares of that over open ground.
typedef struct FloorWind {
    Vec3 velocity;
    float energy;
    float ramming; // the pressure that the scene holds up there, over the dynamic pressure of the wind near the ground
} FloorWind;

FloorWind air_over_floor(const Air *air, const Floor *floor);

// Fine matter that the air holds up. Concentrations are shares of that in the lowest cell over open ground.
typedef struct Haze {
    float fall_speed;
    float meander; // the length of the wide, slow eddies that spread it sideways, which a steady flow lacks, m
    float *concentration, *source; // by cell; a source of 1 on a floor keeps up a concentration of 1
    float depth;                   // the flux over open ground, per unit of concentration, m2/s
} Haze;

bool haze_open(Air *air, float fall_speed, Haze *haze); // its memory is the air's
void haze_settle(Context *ctx, Air *air, Haze *haze, int steps);
