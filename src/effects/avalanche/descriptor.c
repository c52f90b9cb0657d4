// The `avalanche` effect as users see it: parameters and presets.
#include "effects/avalanche/avalanche.h"
#include "effects/avalanche/parts.h"

#define AT(field) offsetof(AvalancheOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "dry", "A named set of values, which other options override",
     .choices = (const char *const[]){"dry", "powder", "wet", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "depth-averaged",
     "A thin flow, for maps; a slab that cracks and breaks; or particles that carry objects along",
     .choices = (const char *const[]){"depth-averaged", "mpm", "particles", NULL}},

    {"release", AT(release), PARAMETER_FILE, NULL,
     "Where the slab lies: polygons, a raster or a painted picture; by default where a weak layer is overloaded, else "
     "a "
     "high, steep slope",
     .group = "Release"},
    {"release-point", AT(release_point), PARAMETER_POINT, "auto",
     "A point over the slab, in the input's frame; with --release, where its crack starts", QUANTITY_LENGTH, -1e9, 1e9,
     -500, 500, .group = "Release"},
    {"release-radius", AT(release_radius), PARAMETER_NUMBER, "auto",
     "How far the slab reaches from that point; by default 70m, or less in a small scene", QUANTITY_LENGTH, 0.01, 1e4,
     10, 300, .group = "Release"},
    {"thickness", AT(thickness), PARAMETER_NUMBER, "auto",
     "Of the slab, normal to the slope; by default what lies there up to 1m, and 1m on all but bare ground",
     QUANTITY_LENGTH, 0.001, 50, 0.2, 3, .group = "Release"},
    {"density", AT(density), PARAMETER_NUMBER, "200", "Of the slab and the flow", QUANTITY_DENSITY, 30, 917, 100, 500,
     .group = "Release"},

    {"friction", AT(friction), PARAMETER_CHOICE, "auto",
     "The law under the flow; by default samos, or voellmy with --xi",
     .choices = (const char *const[]){"samos", "voellmy", "coulomb", NULL}, .group = "Friction"},
    {"mu", AT(mu), PARAMETER_NUMBER, "auto",
     "Its dry coefficient; by default 0.22 to 0.155 by the slab's volume, or 0.45 for coulomb", QUANTITY_NONE, 0, 3,
     0.1, 0.6, .group = "Friction"},
    {"xi", AT(xi), PARAMETER_NUMBER, "2000", "Voellmy's turbulent coefficient, in m/s2; less is slower", QUANTITY_NONE,
     10, 1e6, 400, 4000, .group = "Friction"},
    {"cohesion", AT(cohesion), PARAMETER_NUMBER, "0Pa", "The yield stress, which stops the flow in steep lobes",
     QUANTITY_PRESSURE, 0, 1e5, 0, 1000, .group = "Friction"},
    {"curvature", AT(curvature), PARAMETER_NUMBER, "1",
     "How much of the centripetal force adds to the friction (depth-averaged)", QUANTITY_NONE, 0, 1, 0, 1,
     .group = "Friction"},
    {"viscosity", AT(viscosity), PARAMETER_NUMBER, "1", "Bingham's, once the snow has yielded (particles)",
     QUANTITY_VISCOSITY, 0, 1e5, 0, 200, .group = "Friction"},
    {"strength", AT(strength), PARAMETER_NUMBER, "4kPa",
     "The slab's in tension; more keeps its blocks whole for longer (mpm)", QUANTITY_PRESSURE, 1, 1e6, 1e3, 2e4,
     .group = "Friction"},
    {"stability", AT(stability), PARAMETER_NUMBER, "1.2",
     "The weak layer's strength over its load; more slows the crack, and then arrests it (mpm)", QUANTITY_NONE, 1, 100,
     1, 3, .group = "Friction"},
    {"fit", AT(fit), PARAMETER_FILE, NULL, "An observed outline, as for --release; --mu is found that matches it best",
     .group = "Friction"},

    {"depth", AT(depth), PARAMETER_NUMBER, "0m", "Snow to lay over the scene first", QUANTITY_LENGTH, 0, 20, 0, 3,
     .group = "The path"},
    {"entrainment", AT(entrainment), PARAMETER_NUMBER, "0.005",
     "Metres of lying snow that the flow takes up for each metre that it travels", QUANTITY_NONE, 0, 0.1, 0, 0.05,
     .group = "The path"},
    {"erodible", AT(erodible), PARAMETER_NUMBER, "40cm", "The most of it that the flow can take", QUANTITY_LENGTH, 0,
     20, 0, 2, .group = "The path"},
    {"forest", AT(forest), PARAMETER_FILE, NULL, "Where trees stand, as for --release", .group = "The path"},
    {"forest-braking", AT(forest_braking), PARAMETER_NUMBER, "30Pa",
     "Feistl's K: 5Pa for open larch, to 50Pa for dense, rough evergreens", QUANTITY_PRESSURE, 0, 1e4, 5, 100,
     .group = "The path"},

    {"powder", AT(powder), PARAMETER_FLAG, "false",
     "Raise a cloud of powder snow, for pictures and .vdb files; --powder=false for none", .group = "Powder"},
    {"lift", AT(lift), PARAMETER_NUMBER, "0.4", "How readily the flow sheds snow into it", QUANTITY_NONE, 0, 3, 0.05, 1,
     .group = "Powder"},
    {"vorticity", AT(vorticity), PARAMETER_NUMBER, "2", "How strongly its eddies are kept alive", QUANTITY_NONE, 0, 5,
     0, 3, .group = "Powder"},
};

// In the order of the choices above.
static const Preset presets[] = {
    {"dry", "A dry slab that flows fast and far", {{NULL}}},
    {"powder", "The same under a billowing cloud", {{"powder", "true"}}},
    {"wet",
     "Heavy spring snow, which creeps down in dirty, lumpy lobes",
     {{"density", "450"},
      {"friction", "voellmy"},
      {"mu", "0.3"},
      {"xi", "700"},
      {"cohesion", "300Pa"},
      {"viscosity", "30"},
      {"powder", "false"}}},
};

static const Preset scenes[] = {
    {"builtin:couloir", NULL, {{"depth", "1.2m"}, {"powder", "true"}, {"duration", "42s"}}}};

const Effect avalanche_effect = {
    .name = "avalanche",
    .summary = "A slab of snow breaks loose and runs down a mountain; not for hazard zoning",
    .example = "avalanche builtin:couloir --quality draft -o peak.tif -o slide.png",
    .scene = "builtin:couloir",
    .parameters = {"Avalanche", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(AvalancheOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .scene_presets = scenes,
    .scene_preset_count = COUNT_OF(scenes),
    .reads = (const char *const[]){"snow_depth", "swe", NULL},
    .writes = (const char *const[]){"snow_depth", "swe", "peak_thickness", "peak_speed", "peak_pressure", NULL},
    .process = &avalanche_process,
};
