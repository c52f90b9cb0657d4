// What `freeze` and `melt` share.
#pragma once

#include "effects/stefan/effects.h"
#include "solvers/cover/flakes.h"
#include "world/icework/icework.h"
#include "world/water.h"

enum { INDOORS, OUTDOORS };
enum { MADE_OF_ICE, MADE_OF_SNOW };
enum { BY_ENTHALPY, BY_MORPHOLOGY };

// Each effect's table fills those that it has.
typedef struct StefanOptions {
    int preset, method, surroundings, made_of;
    const char *fill;
    double pour[3], amount, pour_time, stream_width, water_temperature;
    double convection, aeration, icicles;
    double impact[3], impact_energy;
    double cloudiness, ice_temperature, snow_density, level, regelation;
    double heater[3], heater_power;
    // The rest is not in the tables.
    bool melts, is_prepared;
    Seep spring;
} StefanOptions;

#define AT(field) offsetof(StefanOptions, field)
// clang-format off
#define SHARED_STEFAN_PARAMETERS                                                                                       \
    {"surroundings", AT(surroundings), PARAMETER_CHOICE, "auto",                                                       \
     "Walls at the air's temperature, or the sky and the sun; outdoors with snow, --weather, --location or --date",   \
     .choices = (const char *const[]){"indoors", "outdoors", NULL}},                                                   \
    {"convection", AT(convection), PARAMETER_NUMBER, "1", "A factor on the heat that air carries", QUANTITY_NONE, 0,   \
     20, 0.5, 5},                                                                                                      \
    {"impact", AT(impact), PARAMETER_POINT, "auto",                                                                    \
     "A blow to the ice nearest this point of the input's frame, which clouds and scratches it; by default none",      \
     QUANTITY_LENGTH, -1e9, 1e9, -2, 2},                                                                               \
    {"impact-energy", AT(impact_energy), PARAMETER_NUMBER, "auto",                                                     \
     "Of that blow, in joules; by default what suits the size of the ice", QUANTITY_NONE, 0, 1e9, 0.1, 1000},          \
    {"pour", AT(pour), PARAMETER_POINT, "auto", "Where a stream starts, in the input's frame; by default none does",   \
     QUANTITY_LENGTH, -1e9, 1e9, -2, 2, .group = "Source"},                                                            \
    {"amount", AT(amount), PARAMETER_NUMBER, "auto", "All that is poured; by default what suits the scene",            \
     QUANTITY_VOLUME, 0, 1e6, 1e-3, 10, .group = "Source"},                                                            \
    {"pour-time", AT(pour_time), PARAMETER_NUMBER, "auto",                                                             \
     "How long the stream runs; by default for two thirds of the run", QUANTITY_TIME, 1, 3.2e8, 600, 3 * DAY,          \
     .group = "Source"},                                                                                               \
    {"stream-width", AT(stream_width), PARAMETER_NUMBER, "auto",                                                       \
     "Of the line along which it starts; by default a tenth of its drop", QUANTITY_LENGTH, 0, 1000, 0.01, 5,           \
     .group = "Source"}
// clang-format on

// The scene without what the ice has replaced. Close it even when opening fails.
typedef struct Remainder {
    Scene scene;
    Rays *rays;
} Remainder;

bool remainder_open(Context *ctx, const World *world, const Indices *hidden, Remainder *remainder);
void remainder_close(Remainder *remainder);

// sources.c: makes or extends the world's icework by what the options and earlier effects give, and plans the spring's
// place. A resumed stage has its matter already. `melt` makes none if it has only what lies on the scene to melt.
bool stefan_take_sources(Context *ctx, World *world, StageOptions *stage, StefanOptions *options);
static inline bool stefan_pours(const StefanOptions *options) {
    return !isnan(options->pour[0]);
}

// plan.c

bool stefan_prepare(Context *ctx, World *world, StageOptions *stage, StefanOptions *options); // at most once
bool stefan_foresee(Context *ctx, World *world, StageOptions *stage, void *options, double *duration);
float stefan_bath_level(const World *world, const StefanOptions *options); // or NAN

// tumble.c: lets what has come loose fall. `moved` tells whether the store is on another grid now.
bool stefan_let_fall(Context *ctx, Icework *ice, const float *walls, const Remainder *scenery, bool rolls,
                     Ledger *ledger, bool *moved);

// process.c
extern const Process freeze_process, melt_process;
