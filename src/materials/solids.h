// Making isotropic solids from their engineering constants.
#pragma once

#include "compute/kernel.h"
#include "materials/solids_physics.h"

static inline float solid_hardness(const Solid *solid, float memory) {
    return solid->hardening > 0 ? clampf(expf((memory < 0 ? solid->hardening : solid->softening) * (1 - expf(memory))),
                                         solid->softest, solid->hardest)
                                : 1;
}

// Hencky's elastic solid, which never yields.
Solid solid_elastic(double density, double youngs_modulus, double poissons_ratio);

GranularSolid solid_granular(Solid elastic, double friction, double tensile_strength, double spacing); // of the grid

// Stomakhin's: corotated elasticity, with each stretch clamped, and hardening. The strengths are in Pa. Snow
// that is lighter than his 400 kg/m3 has more room to pack, and hardens more slowly than it softens.
SnowSolid solid_snow(Solid elastic, double compressive_strength, double tensile_strength, double hardening);
// Gaume's cohesive Cam-Clay. Points of negative strength are a weak layer: they soften as they yield, and collapse.
SnowSolid solid_cam_clay(Solid elastic, double compressive_strength, double tensile_strength, double hardening,
                         double friction);

AnySolid solid_copy(const Solid *solid); // with the constants of its law
