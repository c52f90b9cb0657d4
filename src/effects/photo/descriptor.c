// The parameters and presets of `photo-snow`.
#include "effects/photo/parts.h"

#define AT(field) offsetof(PhotoSnowOptions, field)
static const Parameter parameters[] = {
    {"preset", AT(preset), PARAMETER_CHOICE, "steady", "A named set of values, which other options override",
     .choices = (const char *const[]){"steady", "flurry", "blizzard", NULL}},
    {"method", AT(method), PARAMETER_CHOICE, "hybrid", "Single flakes in front of spectral snow; or either alone",
     .choices = (const char *const[]){"hybrid", "spectral", "particles", NULL}},
    {"rate", AT(rate), PARAMETER_NUMBER, "3mm/h", "How fast it snows, as water", QUANTITY_RAINFALL, 0, 0.02, 1e-4,
     0.003},
    {"temperature", AT(temperature), PARAMETER_NUMBER, "-5C", "Flakes are larger, and fall faster, near 0C",
     QUANTITY_TEMPERATURE, -40, 0, -20, 0},
    {"wind", AT(wind), PARAMETER_NUMBER, "0.5m/s", "Across the picture to the right; to the left if it is negative",
     QUANTITY_SPEED, -30, 30, -8, 8},
    {"brightness", AT(brightness), PARAMETER_NUMBER, "auto",
     "Of the snow, in linear light; by default from the light in the first frame", QUANTITY_NONE, 0, 4, 0.05, 1},
    {"lamps", AT(lamps), PARAMETER_NUMBER, "auto",
     "How strongly the picture's lamps light the flakes near them; by default 1 at night and 0 by day", QUANTITY_NONE,
     0, 10, 0, 3},
    {"visibility", AT(visibility), PARAMETER_NUMBER, "auto",
     "Adds haze, through which one sees this far; by default none", QUANTITY_LENGTH, 1, 1e6, 50, 2000},
    {"far-depth", AT(far_depth), PARAMETER_NUMBER, "400m", "For haze without a map: how far the top of the picture is",
     QUANTITY_LENGTH, 1, 1e6, 20, 5000},
    {"fov", AT(fov), PARAMETER_NUMBER, "45deg", "The camera's vertical field of view", QUANTITY_ANGLE, 2, 140, 20, 80,
     .group = "Camera"},
    {"tilt", AT(tilt), PARAMETER_NUMBER, "auto",
     "How far it looks down, for snow that settles by depths alone; by default from the ground in the first map",
     QUANTITY_ANGLE, -90, 90, -20, 60, .group = "Camera"},
    {"shutter", AT(shutter), PARAMETER_NUMBER, "0.005s", "How long it is open, which makes streaks", QUANTITY_TIME, 0,
     0.1, 0.001, 0.03, .group = "Camera"},
    {"aperture", AT(aperture), PARAMETER_NUMBER, "6mm", "The width of its lens, which blurs near flakes",
     QUANTITY_LENGTH, 0, 0.1, 0, 0.03, .group = "Camera"},
    {"pan", AT(pan), PARAMETER_NUMBER, "0m/s",
     "How fast it travels to the right, so that near flakes pass faster than far ones", QUANTITY_SPEED, -50, 50, -5, 5,
     .group = "Camera"},
    {"depth-map", AT(depth_map), PARAMETER_FILE, NULL,
     "A PNG of depths, as --pass depth writes or in grey; #### stands for each picture's number", .group = "Scene"},
    {"depth-unit", AT(depth_unit), PARAMETER_NUMBER, "1mm", "The depth for one step of its values", QUANTITY_LENGTH,
     1e-6, 100, 0.001, 1, .group = "Scene"},
    {"normal-map", AT(normal_map), PARAMETER_FILE, NULL,
     "A picture of normals whose blue is up, as --pass normal writes; likewise numbered", .group = "Scene"},
    {"settled", AT(settled), PARAMETER_NUMBER, "0", "How much snow lies on what faces up, by either map", QUANTITY_NONE,
     0, 1, 0, 1, .group = "Scene"},
};

// In the order of the choices above.
static const Preset presets[] = {
    {"steady", "A calm, dense snowfall", {{NULL}}},
    {"flurry", "A few large flakes", {{"rate", "1.2mm/h"}, {"temperature", "-1.5C"}, {"wind", "0.2m/s"}}},
    {"blizzard",
     "Driven snow, and haze",
     {{"rate", "6mm/h"}, {"temperature", "-12C"}, {"wind", "3.5m/s"}, {"shutter", "0.008s"}, {"visibility", "900m"}}},
};

const Effect photo_snow_effect = {
    .name = "photo-snow",
    .summary = "Falling snow, haze and lying snow on a picture, a folder of them, or a video",
    .example = "photo-snow builtin:fence --preset flurry -o snowy.png --snow-mask mask.png",
    .scene = "builtin:cabin",
    .parameters = {"Snow on photographs", parameters, COUNT_OF(parameters)},
    .options_size = sizeof(PhotoSnowOptions),
    .presets = presets,
    .preset_count = COUNT_OF(presets),
    .reads = (const char *const[]){NULL},
    .writes = (const char *const[]){NULL},
    .retouch = &photo_snow_retouch,
};
