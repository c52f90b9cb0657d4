// The registry of effects, and the parameters of a run.
#include "run/task.h"

#include <string.h>

#include "base/text.h"
#include "effects/age/age.h"
#include "effects/avalanche/avalanche.h"
#include "effects/churn/effects.h"
#include "effects/droplets/droplets.h"
#include "effects/frost/frost.h"
#include "effects/glacier/glacier.h"
#include "effects/ice/glaze.h"
#include "effects/ice/icicles.h"
#include "effects/photo/effects.h"
#include "effects/rain/rain.h"
#include "effects/sand/sand.h"
#include "effects/season/season.h"
#include "effects/snow/snow.h"
#include "effects/snowfall/snowfall.h"
#include "effects/snowflake/snowflake.h"
#include "effects/stefan/effects.h"
#include "effects/water/effects.h"
#include "effects/wind/effects.h"
#include "geometry/animation.h"
#include "world/bodies.h"

// Listing an effect here gives it flags, help, a reference page and the shared tests.
static const Effect *const effects[] = {
    &snow_effect,      &season_effect,    &rain_effect,     &icicles_effect,    &glaze_effect,
    &age_effect,       &sand_effect,      &waves_effect,    &liquid_effect,     &waterfall_effect,
    &droplets_effect,  &snow_sim_effect,  &tracks_effect,   &wind_effect,       &drift_effect,
    &avalanche_effect, &glacier_effect,   &frost_effect,    &freeze_effect,     &melt_effect,
    &floes_effect,     &snowflake_effect, &snowfall_effect, &photo_snow_effect, &photo_desnow_effect};

static const Task others[] = {
    {TASK_RENDER, "render", "A picture of a scene as it is", "render builtin:cabin -o cabin.png"},
    {TASK_CONVERT, "convert", "A scene in another format", "convert builtin:cabin -o cabin.obj"},
    {TASK_INFO, "info", "A scene's size, axes, objects, materials, UVs, animation and oddities", "info builtin:cabin"},
    {TASK_RUN, "run", "Several effects on one world, from a YAML recipe",
     "run examples/old-fountain.yaml --set snow.depth=4cm"},
};

#define RUN(field) offsetof(RunOptions, field)
static const Parameter run_items[] = {
    {"seed", RUN(seed), PARAMETER_INTEGER, "0", "Chooses among equally likely results", QUANTITY_NONE, 0, 4294967295.0,
     0, 100},
    {"threads", RUN(threads), PARAMETER_INTEGER, "auto", "How many threads to use; the result does not depend on it",
     QUANTITY_NONE, 1, 1024, 1, 64},
    {"memory-limit", RUN(memory_limit), PARAMETER_NUMBER, "auto",
     "Refine only as far as fits in this, and refuse what cannot; by default the machine's memory", QUANTITY_BYTES, 1,
     1e15, 2e8, 6.4e10},
    {"device", RUN(device), PARAMETER_CHOICE, "cpu", "Where the solvers run that have kernels for OpenCL",
     .choices = (const char *const[]){"cpu", "opencl", NULL}},
    {"device-number", RUN(device_number), PARAMETER_INTEGER, "auto",
     "Which OpenCL device, as in `sastrugi list --devices`; by default the largest GPU", QUANTITY_NONE, 0, 63, 0, 7},
    {"time-limit", RUN(time_limit), PARAMETER_NUMBER, "auto",
     "Stop refining so as to finish in about this time; by default never", QUANTITY_TIME, 0, 1e7, 1, 600},
    {"resume", RUN(resume), PARAMETER_FLAG, "false",
     "Continue the same command from its last checkpoint, if there is one"},
    {"checkpoint-every", RUN(checkpoint_every), PARAMETER_NUMBER, "30s",
     "The time on the clock from one checkpoint to the next", QUANTITY_TIME, 0, 1e9, 5, 600},
    {"sweep", RUN(sweeps), PARAMETER_GLOBS, NULL,
     "Run once for each value of an option, as in depth=5cm,20cm or seed=1..8; put {NAME} in the outputs' names",
     .form = "NAME=VALUES"},
    {"report", RUN(report), PARAMETER_FILE, NULL, "Write the run's inputs, parameters, metrics and ledger as JSON"},
};
static const ParameterTable run_parameters = {"Run", run_items, COUNT_OF(run_items)};

static const Parameter recipe_items[] = {
    {"set", 0, PARAMETER_GLOBS, NULL,
     "Override the recipe: NAME=VALUE in every stage that has it, or EFFECT.NAME=VALUE or NUMBER.NAME=VALUE in some",
     .form = "KEY=VALUE"},
};
static const ParameterTable recipe_parameters = {"Recipe", recipe_items, COUNT_OF(recipe_items)};

#define MESH(field) offsetof(MeshOptions, field)
static const Parameter mesh_items[] = {
    {"as", MESH(as), PARAMETER_CHOICE, "auto",
     "Add meshes, or paint the scene's own surfaces through a texture or their vertices; by default meshes, where the "
     "effect has any",
     .choices = (const char *const[]){"geometry", "texture", "vertices", NULL}},
    {"texture-size", MESH(texture_size), PARAMETER_INTEGER, "auto",
     "The side of the pictures that --as texture makes; by default 2048, which age adjusts to the quality and the "
     "model",
     QUANTITY_NONE, 64, 8192, 256, 4096},
    {"max-triangles", MESH(max_triangles), PARAMETER_INTEGER, "auto",
     "The most triangles to add; by default as many as the shape needs", QUANTITY_NONE, 16, 1e9, 1000, 1e6},
    {"lods", MESH(lods), PARAMETER_INTEGER, "1",
     "Levels of detail: each further one has a quarter of the triangles, in NAME.lod1.glb and so on", QUANTITY_NONE, 1,
     6, 1, 4},
    {"added-only", MESH(added_only), PARAMETER_FLAG, "false", "Leave the input out of mesh outputs"},
    {"sites", MESH(sites), PARAMETER_FILE, NULL, "Write the surface sites and their channels as CSV or PLY"},
};
const ParameterTable mesh_parameters = {"Meshes", mesh_items, COUNT_OF(mesh_items)};

static const Parameter shelter_items[] = {
    {"shelter", MESH(shelter), PARAMETER_FLAG, "false",
     "Add to --sites the share of a snowfall that would reach each site in calm air and in 36 winds"},
};
static const ParameterTable shelter_parameters = {"Shelter", shelter_items, COUNT_OF(shelter_items)};

// These lie in different parts of Options.
static const Parameter time_items[] = {
    {"time", offsetof(Options, motion.time), PARAMETER_NUMBER, "auto",
     "Freeze an animated input at this time; by default it plays", QUANTITY_TIME, 0, 1e7, 0, 10},
    {"fps", offsetof(Options, render.fps), PARAMETER_NUMBER, "24", "Frames per second, of sequences read and written",
     QUANTITY_NONE, 1, 240, 12, 60},
};
static const ParameterTable time_parameters = {"Animation", time_items, 1}; // pictures have their own --fps
static const ParameterTable frame_parameters = {"Animation", time_items, COUNT_OF(time_items)};

static const Parameter matter_items[] = {
    {"particles", offsetof(Options, motion.particles), PARAMETER_FILE, NULL, "Write the particles as CSV or PLY"},
    {"voxel-size", offsetof(Options, motion.voxel_size), PARAMETER_NUMBER, "auto",
     "The side of a voxel in .vdb files; by default 1/128 of the scene", QUANTITY_LENGTH, 1e-6, 1e4, 0.005, 1},
};
static const ParameterTable matter_parameters = {"Particles and volumes", matter_items, COUNT_OF(matter_items)};

static const Parameter brief_items[] = {
    {"duration", offsetof(Options, timing.duration), PARAMETER_NUMBER, "auto",
     "How much time passes; by default a few seconds, more on scenes over 2m high, and for an avalanche until it stops",
     QUANTITY_TIME, 0, 604800, 0.5, 20},
    {"playback", offsetof(Options, timing.playback), PARAMETER_NUMBER, "auto",
     "The seconds that pass in one second of frames; by default 1, but a run of over a minute plays in 10s",
     QUANTITY_NONE, 0.001, 1e5, 0.1, 60},
    {"quality", offsetof(Options, stage.quality), PARAMETER_CHOICE, "normal", "How fine the result is",
     .choices = (const char *const[]){"draft", "normal", "final", NULL}},
    {"spacing", offsetof(Options, stage.spacing), PARAMETER_NUMBER, "auto",
     "The side of a cell, for methods that have a grid", QUANTITY_LENGTH, 1e-4, 1000, 0.002, 0.1},
};
const ParameterTable brief_parameters = {"Time and resolution", brief_items, COUNT_OF(brief_items)};
static const ParameterTable quality_parameters = {"Resolution", brief_items + 2, 1};

static const Parameter slow_items[] = {
    {"duration", offsetof(Options, timing.duration), PARAMETER_NUMBER, "auto",
     "How much time passes; by default what suits the effect", QUANTITY_TIME, 0, 6.4e12, 3.2e8, 1.6e11},
    {"quality", offsetof(Options, stage.quality), PARAMETER_CHOICE, "normal", "How fine the result is",
     .choices = (const char *const[]){"draft", "normal", "final", NULL}},
    {"spacing", offsetof(Options, stage.spacing), PARAMETER_NUMBER, "auto",
     "The side of a cell; by default the terrain's own", QUANTITY_LENGTH, 1e-3, 1e5, 10, 200},
};
static const ParameterTable slow_parameters = {"Time and resolution", slow_items, COUNT_OF(slow_items)};

static const Parameter brief_map_items[] = {
    {"maps", offsetof(MapOptions, folder), PARAMETER_TEXT, NULL,
     "Write the effect's maps into this folder; FOLDER/#### writes them for every frame", .form = "FOLDER"},
    {"normals", offsetof(MapOptions, normals), PARAMETER_CHOICE, "gl",
     "Whether green points up (gl) or down (dx) in them", .choices = (const char *const[]){"gl", "dx", NULL}},
};
static const ParameterTable brief_map_parameters = {"Maps", brief_map_items, COUNT_OF(brief_map_items)};

static const Parameter photo_items[] = {
    {"snow-mask", offsetof(PhotoOptions, mask), PARAMETER_TEXT, NULL,
     "Write the share of each pixel that falling snow hides; it is named like an output", .form = "FILE"},
    {"sequence", offsetof(PhotoOptions, is_sequence), PARAMETER_FLAG, "false",
     "The pictures are the frames of one video, and not unrelated"},
    {"fps", offsetof(PhotoOptions, fps), PARAMETER_NUMBER, "auto", "Frames per second; by default a video's own, or 24",
     QUANTITY_NONE, 1, 240, 12, 60},
    {"duration", offsetof(PhotoOptions, duration), PARAMETER_NUMBER, "auto",
     "Of a film that is made from one picture; by default 4s", QUANTITY_TIME, 0, 3600, 1, 20},
};
static const ParameterTable photo_parameters = {"Photographs", photo_items, COUNT_OF(photo_items)};
static const ParameterTable photo_run_parameters = {"Run", run_items, 3},
                            report_parameters = {"Run", run_items + COUNT_OF(run_items) - 2, 2};

bool task_at(size_t index, Task *task) {
    if (index < COUNT_OF(effects))
        *task = (Task){TASK_EFFECT,
                       effects[index]->name,
                       effects[index]->summary,
                       effects[index]->example,
                       effects[index],
                       effects[index]->retextures,
                       effects[index]->process || !effects[index]->retextures};
    else if (index - COUNT_OF(effects) < COUNT_OF(others))
        *task = others[index - COUNT_OF(effects)];
    return index < COUNT_OF(effects) + COUNT_OF(others);
}

bool task_find(Context *ctx, const char *name, Task *task) {
    Suggestion suggestion = {.wrong = name};
    Task candidate;
    for (size_t i = 0; task_at(i, &candidate); i++) {
        if (strcmp(candidate.name, name) == 0) {
            *task = candidate;
            return true;
        }
        suggestion_offer(&suggestion, candidate.name);
    }
    suggestion_offer(&suggestion, "view");
    suggestion_offer(&suggestion, "list");
    suggestion_offer(&suggestion, "help");
    return bad_input(ctx, "'%s': no such effect or command; did you mean '%s'? `sastrugi help` shows them all", name,
                     suggestion.nearest);
}

static void add_table(Tables *tables, const ParameterTable *table, size_t offset) {
    tables->items[tables->count].table = table;
    tables->items[tables->count++].offset = offset;
}

Tables task_tables(const Task *task) {
    Tables tables = {0};
    if (task->kind == TASK_RUN) { // its settings are handed on to the stages
        add_table(&tables, &recipe_parameters, IN_EFFECT_OPTIONS);
        add_table(&tables, &run_parameters, offsetof(Options, run));
        return tables;
    }
    if (task->effect)
        add_table(&tables, &task->effect->parameters, IN_EFFECT_OPTIONS);
    if (task->effect && task->effect->retouch) {
        add_table(&tables, &photo_parameters, offsetof(Options, photo));
        add_table(&tables, &photo_run_parameters, offsetof(Options, run));
        add_table(&tables, &report_parameters, offsetof(Options, run));
        return tables;
    }
    if (effect_is_brief(task->effect) && task->effect->process->is_slow) {
        add_table(&tables, &slow_parameters, 0);
    } else if (effect_is_brief(task->effect)) {
        add_table(&tables, &brief_parameters, 0);
        if (task->effect != &droplets_effect && task->effect != &snowfall_effect) // their objects stand still
            add_table(&tables, &body_parameters, offsetof(Options, stage.bodies));
    } else if (task->effect && task->effect->is_indoors) {
        add_table(&tables, &quality_parameters, 0);
        add_table(&tables, &brief_map_parameters, offsetof(Options, maps));
    } else if (task->effect) {
        add_table(&tables, &weather_parameters, offsetof(Options, weather));
        add_table(&tables, &wind_field_parameters, offsetof(Options, weather));
        if (task->effect->process)
            add_table(&tables, &timing_parameters, offsetof(Options, timing));
        add_table(&tables, &stage_parameters, offsetof(Options, stage));
    }
    if (task->kind != TASK_RENDER && effect_has_weather(task->effect))
        add_table(&tables, &series_parameters, offsetof(Options, weather));
    if (task->kind == TASK_INFO)
        add_table(&tables, &place_parameters, offsetof(Options, weather));
    add_table(&tables, &scene_parameters, offsetof(Options, scene));
    if (task->kind == TASK_EFFECT || task->kind == TASK_CONVERT) {
        add_table(&tables, &mesh_parameters, offsetof(Options, mesh));
        add_table(&tables, &matter_parameters, 0);
    }
    if (task->effect == &snow_effect)
        add_table(&tables, &shelter_parameters, offsetof(Options, mesh));
    if (task->kind == TASK_RENDER || task->kind == TASK_CONVERT)
        add_table(&tables, task->kind == TASK_RENDER ? &time_parameters : &frame_parameters, 0);
    if (task->retextures)
        add_table(&tables, &map_parameters, offsetof(Options, maps));
    if (task->effect == &droplets_effect || task->effect == &tracks_effect || task->effect == &frost_effect ||
        task->effect == &snowfall_effect)
        add_table(&tables, &brief_map_parameters, offsetof(Options, maps));
    if (task->kind == TASK_EFFECT || task->kind == TASK_RENDER)
        add_table(&tables, &render_parameters, offsetof(Options, render));
    add_table(&tables, &run_parameters, offsetof(Options, run));
    return tables;
}

const char *task_part_of(const Task *task, const ParameterTable *table) {
    if (task->effect && table == &task->effect->parameters)
        return "effect";
    if (table == &mesh_parameters || table == &matter_parameters || table == &map_parameters ||
        table == &brief_map_parameters || table == &shelter_parameters)
        return "output";
    return table == &render_parameters                       ? "picture"
           : table == &scene_parameters                      ? "scene"
           : strcmp(table->group, run_parameters.group) == 0 ? "run"
                                                             : "world";
}

const Parameter *task_lookup(const Task *task, const char *name, bool *of_outputs) {
    Tables tables = task_tables(task);
    for (size_t t = 0; t < tables.count; t++) {
        const ParameterTable *table = tables.items[t].table;
        *of_outputs = table == &render_parameters || strcmp(task_part_of(task, table), "output") == 0;
        if (parameter_find(table, name))
            return parameter_find(table, name);
    }
    return NULL;
}

bool task_reads_file(const Task *task, const char *name) {
    const Parameter *parameter = task_lookup(task, name, &(bool){false});
    return parameter && parameter->type == PARAMETER_FILE && strcmp(name, "report") != 0 &&
           strcmp(name, "sites") != 0 && strcmp(name, "particles") != 0;
}

const char *task_file_in(const Task *task, const Setting *setting) {
    const Parameter *parameter = task_lookup(task, setting->name, &(bool){false});
    return task_reads_file(task, setting->name) ? setting->value
           : parameter                          ? parameter_trailing_file(parameter, setting->value)
                                                : NULL;
}

const char *parameter_trailing_file(const Parameter *parameter, const char *value) {
    const char *form = parameter->form && text_matches_glob("*,FILE", parameter->form) ? parameter->form : NULL;
    if (!form)
        return NULL;
    while (value && (form = strchr(form + 1, ',')))
        value = strchr(value, ',') ? strchr(value, ',') + 1 : NULL;
    return value;
}

bool tasks_refuse(Context *ctx, const Task *tasks, size_t count, const char *name) {
    Suggestion suggestion = {.wrong = name};
    const char *owner = tasks[0].name;
    for (size_t k = 0; k < count; k++) {
        Tables tables = task_tables(&tasks[k]);
        const char *nearest = suggestion.nearest;
        for (size_t t = 0; t < tables.count; t++)
            for (size_t p = 0; p < tables.items[t].table->count; p++)
                suggestion_offer(&suggestion, tables.items[t].table->items[p].name);
        owner = suggestion.nearest == nearest ? owner : tasks[k].name;
    }
    return bad_input(ctx, "--%s: %s has no such option; did you mean --%s? `sastrugi help %s` shows them all", name,
                     owner, suggestion.nearest, owner);
}

const Parameter *task_parameter(Context *ctx, const Task *task, const char *name) {
    const Parameter *found = task_lookup(task, name, &(bool){false});
    if (!found)
        tasks_refuse(ctx, task, 1, name);
    return found;
}

static bool add_preset(Context *ctx, const Effect *effect, const Settings *settings, Settings *merged) {
    const Parameter *choice =
        parameter_find(&effect->parameters, effect->preset_option ? effect->preset_option : "preset");
    const char *name = choice ? settings_find(settings, choice->name) : NULL;
    if (effect->preset_option && !name && (name = settings_find(settings, "preset")) &&
        !settings_add(ctx, merged, effect->preset_option, name))
        return false;
    // A series of weather takes the place of the default.
    name = choice && !name && !settings_find(settings, "weather") ? choice->fallback : name;
    for (size_t p = 0; name && p < effect->preset_count; p++)
        for (size_t v = 0; text_equal_nocase(effect->presets[p].name, name) && effect->presets[p].values[v][0]; v++)
            if (!settings_add(ctx, merged, effect->presets[p].values[v][0], effect->presets[p].values[v][1]))
                return false;
    return true;
}

bool task_add_scene_preset(Context *ctx, const Task *task, const char *input, const Settings *settings,
                           Settings *merged) {
    if (!task->effect || settings_find(settings, "pour") || settings_find(settings, "fill"))
        return true;
    for (size_t p = 0; p < task->effect->scene_preset_count; p++) {
        const Preset *preset = &task->effect->scene_presets[p];
        for (size_t v = 0; strcmp(preset->name, input ? input : task->effect->scene) == 0 && preset->values[v][0]; v++)
            if (!settings_add(ctx, merged, preset->values[v][0], preset->values[v][1]))
                return false;
    }
    return true;
}

bool task_read_options(Context *ctx, const Task *task, const Settings *settings, Settings *merged, Options *options,
                       void *effect_options) {
    if (task->effect && !add_preset(ctx, task->effect, settings, merged))
        return false;
    for (size_t i = 0; i < settings->count; i++)
        if (!settings_add(ctx, merged, settings->items[i].name, settings->items[i].value))
            return false;
    *options = (Options){.scene = {.scatters = effect_is_brief(task->effect) ||
                                               (task->effect && effect_writes(task->effect, "icework"))},
                         .stage = {.quality = QUALITY_NORMAL},
                         .mesh = {.max_triangles = NAN, .lods = 1, .texture_size = NAN},
                         .motion = {NAN, NAN},
                         .run = {.time_limit = NAN, .memory_limit = NAN},
                         .render = {.fps = USUAL_FRAME_RATE}};
    if (!parameters_read(ctx, &map_parameters, NULL, &options->maps)) // a state may have maps to show
        return false;
    if (!effect_has_weather(task->effect) && !(parameters_read(ctx, &weather_parameters, NULL, &options->weather) &&
                                               parameters_read(ctx, &timing_parameters, NULL, &options->timing)))
        return false;
    Tables tables = task_tables(task);
    for (size_t t = 0; t < tables.count; t++) {
        void *values =
            tables.items[t].offset == IN_EFFECT_OPTIONS ? effect_options : (char *)options + tables.items[t].offset;
        if (!parameters_read(ctx, tables.items[t].table, merged, values))
            return false;
    }
    if (options->mesh.as < 0)
        options->mesh.as = task->retextures && !task->adds ? AS_TEXTURE : AS_GEOMETRY;
    options->scene.route = options->stage.bodies.path;
    if (task->effect == &wind_effect ||
        (task->effect == &drift_effect &&
         (options->weather.wind > 0 || options->weather.file || options->weather.field)))
        options->scene.wake =
            scale2(weather_downwind(&options->weather), options->weather.file || options->weather.field ? 1e-3f : 1);
    const RenderOptions *render = &options->render;
    for (int k = 0; k < 3; k++) {
        options->stage.viewpoint[k] = task->kind == TASK_CONVERT ? NAN : render->camera[k];
        options->stage.aim[k] = render->turntable ? NAN : render->look_at[k];
    }
    options->stage.fov = (isnan(render->fov) ? 35 : render->fov) * DEGREE;
    options->stage.aspect = render->image_size[1] ? (double)render->image_size[0] / render->image_size[1] : 1;
    return true;
}
