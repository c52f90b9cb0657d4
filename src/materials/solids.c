// The constants of solids.
#include "materials/solids.h"

#include "materials/water.h"

#define CLING 0.3   // of the weight of a cell's depth
#define CREEP 0.025 // of the rate at which matter falls through a cell

Solid solid_elastic(double density, double youngs_modulus, double poissons_ratio) {
    double shear = youngs_modulus / (2 + 2 * poissons_ratio) / density;
    double bulk = youngs_modulus / (3 - 6 * poissons_ratio) / density;
    return (Solid){LAW_ELASTIC, (float)density, (float)shear, (float)bulk, (float)sqrt(bulk + 4 * shear / 3)};
}

GranularSolid solid_granular(Solid elastic, double friction, double tensile_strength, double spacing) {
    elastic.law = LAW_GRANULAR;
    return (GranularSolid){elastic, (float)friction, (float)(tensile_strength / elastic.density),
                           (float)(CLING * GRAVITY * spacing), (float)(CREEP * sqrt(GRAVITY / spacing))};
}

static float densest_memory(const Solid *solid) {
    return (float)log(fmin(solid->density / (0.8 * ICE_DENSITY), 0.9));
}

static float packing_rate(const Solid *solid, double hardening) {
    return (float)(hardening * pow(fmin(solid->density / 400, 1), 1.6));
}

SnowSolid solid_snow(Solid elastic, double compressive_strength, double tensile_strength, double hardening) {
    double youngs_modulus = elastic.density * 9 * elastic.bulk * elastic.shear / (3 * elastic.bulk + elastic.shear);
    elastic.law = LAW_SNOW;
    elastic.hardening = packing_rate(&elastic, hardening), elastic.softening = (float)hardening;
    elastic.softest = 1e-3f, elastic.hardest = 5;
    return (SnowSolid){elastic, (float)(compressive_strength / youngs_modulus),
                       (float)(tensile_strength / youngs_modulus), densest_memory(&elastic)};
}

SnowSolid solid_cam_clay(Solid elastic, double compressive_strength, double tensile_strength, double hardening,
                         double friction) {
    double sine = sin(atan(friction));
    elastic.law = LAW_CAM_CLAY;
    return (SnowSolid){elastic,
                       (float)(compressive_strength / elastic.density),
                       (float)(tensile_strength / elastic.density),
                       densest_memory(&elastic),
                       .packing = packing_rate(&elastic, hardening),
                       (float)hardening,
                       (float)(6 * sine / (3 - sine))};
}

AnySolid solid_copy(const Solid *solid) {
    AnySolid copy = {.snow = {*solid}};
    if (solid->law == LAW_GRANULAR)
        copy.sand = *(const GranularSolid *)solid;
    else if (solid->law != LAW_ELASTIC)
        copy.snow = *(const SnowSolid *)solid;
    return copy;
}
