// The `waterfall` effect's parameters and presets.
#include "effects/water/effects.h"
#include "effects/water/waterfall.h"

#define AT(field) offsetof(WaterfallOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "torrent", "A named set of values, which other options override",
     .choices = (const char *const[]){"torrent", "veil", "spate", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "particles",
     "Particles that each find their way, or paths that are traced once and stand for any number",
     .choices = (const char *const[]){"particles", "strings", NULL}},
    {"pour", AT(pour), PARAMETER_POINT, "auto",
     "The middle of the lip, in the input's frame; by default a brink near the summit", QUANTITY_LENGTH, -1e9, 1e9, -10,
     10, .group = "Source"},
    {"velocity", AT(velocity), PARAMETER_POINT, "auto",
     "At the lip, which lies across it; by default as over a weir, toward the deepest drop", QUANTITY_SPEED, -50, 50,
     -5, 5, .group = "Source"},
    {"flow", AT(flow), PARAMETER_NUMBER, "auto", "By default what suits the lip", QUANTITY_FLOW, 1e-9, 1e6, 0.01, 100,
     .group = "Source"},
    {"stream-width", AT(stream_width), PARAMETER_NUMBER, "auto", "Of the lip; by default a fifth of the drop",
     QUANTITY_LENGTH, 1e-3, 1e4, 0.2, 30, .group = "Source"},
    {"level", AT(level), PARAMETER_NUMBER, "auto",
     "The height of the pool at the start, in the input's frame; by default there is none yet", QUANTITY_LENGTH, -2e4,
     2e4, -5, 5, .group = "Source"},
    {"bounce", AT(bounce), PARAMETER_NUMBER, "0.12", "The share of its speed with which water leaves a rock",
     QUANTITY_NONE, 0, 1, 0, 0.5, .group = "Fall"},
    {"friction", AT(friction), PARAMETER_NUMBER, "0.1", "Its coefficient there", QUANTITY_NONE, 0, 2, 0, 0.6,
     .group = "Fall"},
    {"scatter", AT(scatter), PARAMETER_NUMBER, "0.22", "The share of that speed with which it flies off at random",
     QUANTITY_NONE, 0, 1, 0, 0.6, .group = "Fall"},
    {"wind", AT(wind), PARAMETER_NUMBER, "0m/s", "At 10 m. It blows spray and mist", QUANTITY_SPEED, 0, 40, 0, 15,
     .group = "Fall"},
    {"wind-from", AT(wind_from), PARAMETER_NUMBER, "W", "Where it comes from", QUANTITY_BEARING, -360, 360, 0, 360,
     .group = "Fall"},
    {"mist", AT(mist), PARAMETER_NUMBER, "1", "Times the usual amount", QUANTITY_NONE, 0, 20, 0, 4, .group = "Look"},
    {"streak", AT(streak), PARAMETER_NUMBER, "3", "Times the motion blur that the shutter gives the spray",
     QUANTITY_NONE, 0, 20, 1, 6, .group = "Look"},
    LOOK_PARAMETERS(WaterfallOptions),
};

// In the order of the choices above.
static const Preset presets[] = {
    {"torrent", "White water that leaps from the rock", {{NULL}}},
    {"veil",
     "Smooth threads that keep to the rock",
     {{"bounce", "0.02"}, {"scatter", "0.06"}, {"mist", "0.3"}, {"streak", "5"}}},
    {"spate",
     "Brown and violent",
     {{"bounce", "0.25"}, {"scatter", "0.35"}, {"mist", "2.5"}, {"colour", "0.45,0.22,0.03"}, {"cloudiness", "6"}}},
};

static const Preset scenes[] = {
    {"builtin:cliff",
     NULL,
     {{"pour", "0,8.6,-0.9"},
      {"velocity", "0,0,1.9"},
      {"stream-width", "2m"},
      {"level", "0"},
      {"colour", "0.6,0.8,0.7"}}},
};

const Effect waterfall_effect = {
    .name = "waterfall",
    .summary = "Water that falls over rock, with mist and a pool",
    .example = "waterfall builtin:cliff --quality draft -o fall.png",
    .scene = "builtin:cliff",
    .parameters = {"Waterfall", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(WaterfallOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .scene_presets = scenes,
    .scene_preset_count = COUNT_OF(scenes),
    .reads = (const char *const[]){"water_depth", NULL},
    .writes = (const char *const[]){"water_depth", NULL},
    .process = &waterfall_process,
};
