// The `sand` effect's parameters, presets and methods.
#include "effects/sand/options.h"
#include "effects/sand/sand.h"
#include "solvers/granular/continuum.h"

// Both in one order.
static const char *const method_names[] = {"hybrid", "dem", "bcre", "mpm", NULL};
static const SandMethod methods[] = {
    {"hybrid", &sand_hybrid, false, {"spacing"}, 300},
    {"dem", &sand_dem, false, {"spacing"}, 2100},
    {"bcre", &sand_bcre, true, {"size-spread", "cohesion", "contact", "restitution", "wall-friction"}},
    {"mpm", &sand_mpm, true, {"size-spread", "contact", "restitution"}, 550},
};

const SandMethod *sand_method(int choice) {
    return &methods[choice];
}

#define AT(field) offsetof(SandOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "dry", "A named set of values, which other options override",
     .choices = (const char *const[]){"dry", "desert", "volcanic", "gravel", "damp", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "hybrid",
     "Grains over a height field at rest; every grain; a height field alone; or a continuum", .choices = method_names},
    {"pour", AT(pour), PARAMETER_POINT, "auto",
     "Where a stream starts, in the input's frame; by default over the scene, unless there is other sand",
     QUANTITY_LENGTH, -1e9, 1e9, -2, 2, .group = "Source"},
    {"amount", AT(amount), PARAMETER_NUMBER, "auto", "The bulk volume to pour; by default what suits the scene",
     QUANTITY_VOLUME, 1e-12, 1e9, 1e-4, 1, .group = "Source"},
    {"pour-time", AT(pour_time), PARAMETER_NUMBER, "auto",
     "How long the stream runs; by default two thirds of the run, or less for a shower", QUANTITY_TIME, 0.001, 3600,
     0.5, 20, .group = "Source"},
    {"stream-width", AT(stream_width), PARAMETER_NUMBER, "auto",
     "The nozzle's diameter; by default what the flow needs", QUANTITY_LENGTH, 1e-4, 1e4, 0.01, 1, .group = "Source"},
    {"velocity", AT(velocity), PARAMETER_POINT, "auto",
     "Of new sand, in the input's frame; by default a stream falls as from a funnel, and a fill is at rest",
     QUANTITY_SPEED, -100, 100, -5, 5, .group = "Source"},
    {"fill", AT(fill), PARAMETER_FILE, NULL, "A closed mesh, in the input's frame, whose inside starts full of sand",
     .group = "Source"},
    {"grain-size", AT(grain_size), PARAMETER_NUMBER, "auto",
     "The mean diameter; by default that which makes 15,000, 60,000 or 240,000 grains, by the quality", QUANTITY_LENGTH,
     5e-5, 100, 0.001, 0.02, .group = "Grains"},
    {"size-spread", AT(size_spread), PARAMETER_NUMBER, "0.2", "How far diameters lie to either side of the mean",
     QUANTITY_NONE, 0, 0.5, 0, 0.4, .group = "Grains"},
    {"density", AT(density), PARAMETER_NUMBER, "2650kg/m3", "Of a grain; a heap has 60% of it", QUANTITY_DENSITY, 100,
     20000, 900, 5000, .group = "Grains"},
    {"repose", AT(repose), PARAMETER_NUMBER, "33deg", "The slope at which a dry heap stands", QUANTITY_ANGLE, 15, 45,
     22, 40, .group = "Grains"},
    {"cohesion", AT(cohesion), PARAMETER_NUMBER, "0Pa", "The tensile strength of the bulk, which damp sand has",
     QUANTITY_PRESSURE, 0, 5000, 0, 1000, .group = "Grains"},
    {"contact", AT(law), PARAMETER_CHOICE, "linear", "How the force between two grains grows with their overlap",
     .choices = (const char *const[]){"linear", "hertz", NULL}, .group = "Grains"},
    {"restitution", AT(restitution), PARAMETER_NUMBER, "0.2", "The share of its speed with which a grain rebounds",
     QUANTITY_NONE, 0.02, 1, 0.1, 0.9, .group = "Grains"},
    {"wall-friction", AT(wall_friction), PARAMETER_NUMBER, "auto",
     "The coefficient against the scene; by default surfaces are rough, and a heap does not slip on them",
     QUANTITY_NONE, 0, 2, 0.1, 1, .group = "Grains"},
    {"colour", AT(colour), PARAMETER_POINT, "0.5,0.35,0.19", "The mean colour when dry, linear", QUANTITY_NONE, 0, 1, 0,
     1, .form = "R,G,B", .group = "Look"},
    {"drawn-size", AT(drawn_size), PARAMETER_NUMBER, "auto",
     "The diameter of the grains that are shown; by default --grain-size if that is given, and else fine sand",
     QUANTITY_LENGTH, 5e-5, 100, 3e-4, 0.01, .group = "Look"},
};

// In the order of the choices above.
static const Preset presets[] = {
    {"dry", "Pale quartz sand, as on a beach", {{NULL}}},
    {"desert", "Rounded, rust-coated grains that run easily", {{"repose", "30deg"}, {"colour", "0.58,0.27,0.1"}}},
    {"volcanic", "Heavy black basalt", {{"repose", "35deg"}, {"density", "2950"}, {"colour", "0.06,0.056,0.055"}}},
    {"gravel",
     "Grey angular stones, drawn as large as they are simulated",
     {{"repose", "38deg"}, {"colour", "0.33,0.31,0.28"}, {"drawn-size", "100m"}}},
    {"damp", "Dark sand that clumps and stands in steep faces", {{"cohesion", "300Pa"}}},
};

static const Preset scenes[] = {
    {"builtin:heap", NULL, {{"amount", "4l"}, {"duration", "4s"}}},
    {"builtin:terrain", NULL, {{"amount", "4l"}, {"duration", "3s"}}},
    {"builtin:bowl", NULL, {{"amount", "5l"}, {"duration", "4s"}}},
    {"builtin:statue", NULL, {{"amount", "5l"}, {"stream-width", "24cm"}, {"duration", "2.5s"}}},
    {"builtin:hourglass", NULL, {{"fill", "builtin:hourglass-fill"}, {"duration", "1.1s"}}},
    {"builtin:sandbox", NULL, {{"fill", "builtin:sandbox-fill"}, {"dynamic", "ball"}, {"duration", "0.6s"}}},
};

const Effect sand_effect = {
    .name = "sand",
    .summary = "Sand that is poured, piled and pushed",
    .example = "sand builtin:bowl --quality draft --duration 2s -o sand.glb -o sand.png",
    .scene = "builtin:heap",
    .parameters = {"Sand", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(SandOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .scene_presets = scenes,
    .scene_preset_count = COUNT_OF(scenes),
    .reads = (const char *const[]){"sand", NULL},
    .writes = (const char *const[]){"sand", NULL},
    .process = &sand_process,
};
