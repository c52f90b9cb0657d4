// Stefan's problem in three dimensions: icework freezes and melts by the heat that it trades with its surroundings.
#pragma once

#include "geometry/wind_field.h"
#include "solvers/stefan/icework.h"

typedef enum StefanMode {
    STEFAN_FREEZES, // liquid stays where it is, as in a mould
    STEFAN_MELTS,   // liquid at the surface runs off
    STEFAN_ERODES,  // the same by morphology, without a heat balance
} StefanMode;

// Water that falls or seeps from a level line through `position`.
typedef struct Seep {
    Vec3 position, span; // the line reaches `span` to either side
    double flow;         // kg/s; 0 for none
    double seconds;      // from the start of the stage
    double temperature;
} Seep;

// From 0 to 1: how much of the heat at a place in the world counts. Called on any thread.
typedef float StefanMask(const void *mask, Vec3 point);

typedef struct StefanLaw {
    StefanMode mode;
    bool is_outdoors;        // under the sky and the sun; else walls at the air's temperature surround it
    float convection;        // a factor on the air's transfer
    double wall_temperature; // of what the ice touches; NAN if that passes no heat
    float heater_power;      // W, radiated evenly from the store's `heater`
    float regelation;        // of morphology: the share of what is eroded that grows back
    float icicles;           // how many times faster a dripping tip grows than a wet side
    float aeration;          // the air in its water, relative to saturation
    Seep spring;
    const WindField *wind; // may be NULL
    StefanMask *weigh;     // likewise
    const void *mask;
} StefanLaw;

// What leaves a puddle's edge or misses it. False if it was not taken, and so leaves the world.
typedef bool StefanDrain(void *user, Vec3 point, Matter water);

typedef struct StefanSetup {
    StefanLaw law;
    const Scene *scenery; // without what the ice has replaced
    const Rays *rays;     // of that
    StefanDrain *drain;   // may be NULL
    void *user;
} StefanSetup;

typedef struct Stefan Stefan;

// All that is given must outlast the result, which is NULL on failure. It keeps nothing that the store does not tell.
Stefan *stefan_open(Context *ctx, const StefanSetup *setup, Icework *ice);
bool stefan_refresh(Context *ctx, Stefan *solver); // after the store has moved to another grid
// `elapsed` is on the spring's clock.
bool stefan_advance(Context *ctx, Stefan *solver, const Forcing *forcing, double elapsed, double seconds,
                    Ledger *ledger);
const float *stefan_walls(const Stefan *solver);     // by voxel: the distance to the scenery, in cells
bool stefan_stream_has_missed(const Stefan *solver); // it has run, and has met no ice
void stefan_close(Stefan *solver);

// W/m2/K, between a surface and air or water that is so many degrees warmer or colder, round a thing of that size.
float transfer_in_air(float difference, float speed, float size);
float transfer_in_water(float difference, float size);
double icework_area(const Icework *ice);
// The area of its level top over that of its mean section: 1 for a tub of water, and nearly 0 for a statue.
float icework_lid_share(const Icework *ice);

// loads.c

// Frozen matter that lies on a part of the surface.
typedef struct Burden {
    Vec3 position;
    float area; // m2
    Matter matter;
} Burden;
typedef ARRAY(Burden) Burdens;

float icework_load_depth(const Icework *ice, const Burdens *loads); // typically, once they are like the ice, m
// Adds their water and enthalpy to the store, whose grid should have room for them. It moves the loads.
bool stefan_take_loads(Context *ctx, Stefan *solver, Burdens *loads);

// flaws.c

#define SATURATED_AIR 0.029 // m3 in a cubic metre of water at 0 C

// Clouds and scratches the ice round the surface nearest to a point. False also if there is no ice.
bool icework_strike(Context *ctx, Icework *ice, Vec3 point, double joules, uint64_t key);

// puddle.c

#define SHALLOWEST_BATH 8e-3f // m

// Lays a dry puddle under the region, unless there is one. Its beds lie under the height `top`.
bool puddle_create(Context *ctx, Icework *ice, double volume, Box scenery, float top, int cells);
// The scene's height under a cell, or -INFINITY.
float puddle_bed(const Icework *ice, const Rays *scenery, size_t cell);
// The height of its surface at a point, where it is deep enough to bathe ice; else -INFINITY.
float puddle_surface(const Icework *ice, const Rays *scenery, Vec3 point);
// Adds water up to a height, wherever the scene holds it round the ice. Returns what was added.
Matter stefan_bathe(Context *ctx, Stefan *solver, float level, double temperature);
bool stefan_bath_leaks(const Stefan *solver, float level); // over the edge of the scene, or of the puddle's grid
