// The world that every effect acts on: the user's scene, the weather, the stores of matter and the ledger.
#pragma once

#include "geometry/wind_field.h"
#include "solvers/droplets/droplets.h"
#include "solvers/frost/frost.h"
#include "solvers/rigid/bodies.h"
#include "world/churn/churn.h"
#include "world/clock.h"
#include "world/field.h"
#include "world/flurry.h"
#include "world/glacier.h"
#include "world/sand.h"
#include "world/snowflakes.h"
#include "world/snowslide.h"
#include "world/waters.h"

// Where on the globe the last stage was, in degrees north and east.
typedef struct Place {
    bool known;
    double latitude, longitude;
} Place;

typedef struct World {
    Model model;
    Box subject; // the inputs' bounds, without added ground
    Rays *rays;  // of the scene as it stands
    Weather weather;
    Climate climate;
    WindField wind;
    int streamlines; // that outputs draw through it
    Clock clock;
    Place place;
    bool snowy;  // the last stage that took time began with snow, or had an effect that lays some
    int quality; // of the last stage, for pictures and models of a state
    Coat coat;
    FieldList fields;
    Granular granular;
    SandPlan sand;
    Waters waters;
    Droplets droplets;
    Frost frost;
    Churn churn;
    Glacier glacier;
    Snowslide slide;
    Snowflakes snowflakes;
    struct Icework *icework; // what `freeze` and `melt` work on; or NULL
    Flurry flurry;
    Bodies bodies;
    Ledger ledger;
} World;

typedef struct SceneOptions {
    double units, height;
    int up;
    bool ground;
    double ground_size; // NAN: a margin round the scene
    TerrainOptions terrain;
    bool scatters;            // it is for loose matter: it may be small, and that margin is wider; not in the table
    Vec2 wake;                // the way in which drifts need more ground, or zero; not in the table
    const char *route;        // a file whose route the ground lies under too, or NULL; not in the table
    const InputPlace *places; // by input, from a recipe; else NULL
} SceneOptions;

extern const ParameterTable scene_parameters;

// Reads the inputs, or one state file, and adds any ground. Free the world even when this fails.
bool world_open(Context *ctx, World *world, const char *const *paths, size_t count, const SceneOptions *options);
// Builds `rays` the first time.
bool world_index(Context *ctx, World *world);
// Puts the scene's moved objects where they have settled, and drops the rays if there are any such.
void world_place_bodies(World *world);
void world_free_stores(World *world); // with the fields and the wind
void world_free(World *world);

// The field of wind, if there is one and it suits the weather's direction; else NULL.
const WindField *world_wind(const World *world);

// The snow on walls falls off and leaves the world.
void world_shed_plaster(World *world);

// Whether outputs have matter to add, and changed surfaces to show.
bool world_adds(const World *world);
static inline bool world_retextures(const World *world) {
    return world->coat.skin.weathering.aged || world->coat.skin.weathering.wetted;
}

// The matter in all stores.
Matter world_total(const World *world);
// The loose matter on sites and terrains.
Matter world_snow(const World *world);
static inline bool world_has_drifted_sand(const World *world) { // in the place of snow
    Matter loose = world_snow(world);
    return loose.mineral > 0 && loose.water == 0;
}
// Marks each instance whose object or material name matches a glob. A glob that matches nothing is
// bad input to `option`.
bool world_select(Context *ctx, const World *world, const char *option, const Globs *globs, bool *selected);
