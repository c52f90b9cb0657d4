// The parameters of `glacier`.
#include "effects/glacier/parts.h"

#define AT(field) offsetof(GlacierOptions, field)
static const Parameter parameters[] = {
    {"ela", AT(ela), PARAMETER_NUMBER, "auto",
     "The altitude of the equilibrium line, above which snow outlasts the summer; by default an earlier glacier's, or "
     "one that gives valley glaciers",
     QUANTITY_LENGTH, -1e4, 3e4, 500, 6000, .group = "Climate"},
    {"ela-rise", AT(ela_rise), PARAMETER_NUMBER, "0",
     "How far that line rises, evenly, by the end; about 150m for each degree of warming", QUANTITY_LENGTH, -1e4, 1e4,
     -500, 500, .group = "Climate"},
    {"climate", AT(climate), PARAMETER_FILE, NULL,
     "A history as CSV: `year`, and `ela`, `ela_change` or `warming`; by default the run lasts as long",
     .group = "Climate"},
    {"balance-gradient", AT(gradient), PARAMETER_NUMBER, "0.007",
     "The metres of ice gained in a year for each metre above the line, or lost below it", QUANTITY_NONE, 0, 0.05,
     0.002, 0.012, .group = "Climate"},
    {"accumulation", AT(accumulation), PARAMETER_NUMBER, "2m", "The most ice that a year's snowfall adds",
     QUANTITY_LENGTH, 0, 20, 0.3, 4, .group = "Climate"},
    {"sunshine", AT(sunshine), PARAMETER_NUMBER, "400m",
     "How much lower the line is in full shade than on open, level ground", QUANTITY_LENGTH, 0, 3000, 0, 800,
     .group = "Climate"},
    {"repose", AT(repose), PARAMETER_NUMBER, "40deg",
     "Steeper faces shed all their snow onto the ice below; 90 keeps it where it falls", QUANTITY_ANGLE, 10, 90, 30, 60,
     .group = "Climate"},
    {"balance", AT(balance), PARAMETER_FILE, NULL, "A raster of further gains and losses, in metres of ice a year",
     .group = "Climate"},
    {"ice", AT(ice), PARAMETER_FILE, NULL, "A raster of the ice's thickness at the start, in metres above the terrain"},
    {"softness", AT(softness), PARAMETER_NUMBER, "2.4e-24",
     "A in Glen's law, in 1/(Pa3 s); the default is for ice at its melting point", QUANTITY_NONE, 1e-27, 1e-21, 1e-25,
     1e-23},
    {"sliding", AT(sliding), PARAMETER_NUMBER, "1",
     "How readily ice slides: 0 is frozen to its bed, and 1 a temperate valley glacier", QUANTITY_NONE, 0, 100, 0, 4},
    {"edges", AT(edges), PARAMETER_CHOICE, "open", "Whether ice leaves at the map's edges",
     .choices = (const char *const[]){"open", "walls", NULL}},
    {"crevasses", AT(crevasses), PARAMETER_NUMBER, "1", "How readily the surface breaks into crevasses and seracs",
     QUANTITY_NONE, 0, 20, 0, 3, .group = "Look"},
    {"debris", AT(debris), PARAMETER_NUMBER, "1", "How much rock falls on the ice and builds moraines", QUANTITY_NONE,
     0, 20, 0, 4, .group = "Look"},
};

const Effect glacier_effect = {
    .name = "glacier",
    .summary = "Glaciers that grow, flow and retreat over centuries",
    .example = "glacier builtin:mountain --duration 300y --quality draft -o ice.tif -o glacier.png",
    .scene = "builtin:mountain",
    .parameters = {"Ice", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(GlacierOptions),
    .reads = (const char *const[]){"snow_depth", "ice_thickness", NULL},
    .writes = (const char *const[]){"snow_depth", "ice_thickness", NULL},
    .process = &glacier_process,
};
