// The values of the `age` effect's parameters.
#pragma once

#include "solvers/ageing/ageing.h"
#include "world/effect.h"

typedef struct AgeOptions {
    const char *years;
    int preset, climate, method;
    Globs material;
    double thickness;
    double rainfall, humidity, sulphur, chloride, dust, sunshine, gusts;
    double leak[3], leak_flow;
    Rates rates;
    double tons, iterations, flow_step, meander;
    double rain_motion[3], dust_motion[3], reflectance[3];
} AgeOptions;

bool age_apply(Context *ctx, World *world, StageOptions *stage, void *options, Outcome *outcome);
