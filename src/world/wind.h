// The world's wind: working out its field, reading a user's, and letting later stages go by it.
#pragma once

#include "solvers/air/air.h"
#include "world/effect.h"

typedef struct WindOptions {
    int method; // an AirMethod
    double roughness;
    double cell; // NAN: from the scene and the quality
} WindOptions;

// The rows of an effect's table for the WindOptions at `offset` in its options.
#define WIND_PARAMETERS(offset)                                                                                        \
    {"method",                                                                                                         \
     (offset) + offsetof(WindOptions, method),                                                                         \
     PARAMETER_CHOICE,                                                                                                 \
     "navier-stokes",                                                                                                  \
     "How the flow is found: as a steady mean on a stretched grid, or by averaging a lattice in time",                 \
     .choices = (const char *const[]){"navier-stokes", "lattice-boltzmann", NULL},                                     \
     .group = "Flow"},                                                                                                 \
        {"roughness",                                                                                                  \
         (offset) + offsetof(WindOptions, roughness),                                                                  \
         PARAMETER_NUMBER,                                                                                             \
         "auto",                                                                                                       \
         "The ground's roughness length; by default 1cm, and 1mm under snow or sand",                                  \
         QUANTITY_LENGTH,                                                                                              \
         1e-5,                                                                                                         \
         2,                                                                                                            \
         1e-4,                                                                                                         \
         0.5,                                                                                                          \
         .group = "Flow"},                                                                                             \
    {                                                                                                                  \
        "wind-cell", (offset) + offsetof(WindOptions, cell), PARAMETER_NUMBER, "auto",                                 \
            "The side of the finest cells of air", QUANTITY_LENGTH, 1e-3, 1e4, 0.05, 5, .group = "Flow"                \
    }

typedef struct Airflow {
    Plain plain;
    AirLayout layout;
    Air air;
} Airflow;

// Finds the flow in the world's weather, and makes it the world's field. With --wind-field, it takes that instead.
// It replaces "auto" in `options`, and reports progress. Free the air even when this fails.
bool airflow_open(Context *ctx, World *world, const StageOptions *stage, WindOptions *options, Airflow *flow);
void airflow_report(const Airflow *flow, const World *world, Outcome *outcome);

// At the start of a stage: reads any --wind-field, and gives the weather the field's wind unless the user states
// another.
bool world_adopt_wind(Context *ctx, World *world, const Settings *stated);
