// The world's moving water: lakes, spray, liquid, mist and floes. Run-off, which takes hours, is in water.h.
#pragma once

#include "materials/matter.h"
#include "solvers/floes/floes.h"
#include "solvers/liquid/liquid.h"
#include "solvers/spray/nappe.h"
#include "solvers/waves/waves.h"

typedef enum WaterFinish { FINISH_CLEAR, FINISH_GLOSSY, FINISH_MATTE } WaterFinish;

// As the last stage with moving water planned it. Outputs, checkpoints and later stages go by this.
typedef struct WatersPlan {
    bool exists;
    Vec3 colour; // what so many metres of it let through, besides pure water's own blue
    float colour_depth;
    float cloudiness; // scattering per metre
    float chop;       // the typical slope of ripples that are too small for the lake's cells
    float streak;     // times the motion blur that spray has
    SeaState sea;
    double time; // for which it has moved, s
    Box region;  // where most of it will be, for cameras
    // The rest is for a liquid.
    int32_t finish; // a WaterFinish; unless it is clear, `colour` is that of the surface
    bool is_packed; // its particles are globules
    Tap tap;
    float fastest, deepest;       // that it is expected to be, m/s and m
    double drained, lost, choked; // so far, m3; the last is what could not be poured
} WatersPlan;

typedef struct Waters {
    WatersPlan plan;
    Lake lake;
    Sprays sprays;
    Liquid liquid;
    Strings strings;
    Nappe *nappe; // from malloc; NULL unless water is coming over a lip
    Plume mist;
    WetMap wet;
    Floes floes;
    Share wet_share; // of `wet`, which ranks divide with the lake
} Waters;

static inline Matter water_matter(double volume) {
    return (Matter){.water = 1000 * volume, .volume = volume};
}

// The waves that a lake's cells can carry.
static inline Sea waters_sea(const Waters *waters) {
    return sea_of(&waters->plan.sea, 5 * waters->lake.cell);
}

Matter floes_total(const Floes *floes); // with their snow
Matter waters_total(const Waters *waters);
void waters_free(Waters *waters);
