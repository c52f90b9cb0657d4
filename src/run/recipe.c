// From a recipe's tree to the jobs of its stages.
#include "run/recipe.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "formats/yaml.h"
#include "run/sweep.h"

enum { MOST_STAGES = 256, MOST_INPUTS = 1024 };

#define PLACE(field) offsetof(InputPlace, field)
static const Parameter input_items[] = {
    {"units", PLACE(units), PARAMETER_NUMBER, "auto", "What one unit of this file is", QUANTITY_FILE_UNIT, 1e-9, 1e6},
    {"height", PLACE(height), PARAMETER_NUMBER, "auto", "Scale this input to this height", QUANTITY_LENGTH, 1e-3, 1e5},
    {"up", PLACE(up), PARAMETER_CHOICE, "auto", "This file's vertical axis",
     .choices = (const char *const[]){"y", "z", NULL}},
    {"at", PLACE(at), PARAMETER_POINT, "auto", "Where its origin goes, in metres in the first input's frame",
     QUANTITY_LENGTH, -1e8, 1e8},
    {"turn", PLACE(turn), PARAMETER_NUMBER, "0deg", "How far it is turned, clockwise from above", QUANTITY_ANGLE, -360,
     360},
};
const ParameterTable input_parameters = {"Input", input_items, COUNT_OF(input_items)};

typedef struct Reading {
    Context *ctx;
    const char *path;
    Recipe *recipe;
} Reading;

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

bool recipe_is_global(const char *name) {
    return parameter_find(&scene_parameters, name) || is(name, "report") || is(name, "threads") ||
           is(name, "time-limit") || is(name, "memory-limit") || is(name, "resume") || is(name, "checkpoint-every");
}

// Puts a node's place before the error that was just recorded, and yields false.
static bool blame(const Reading *r, const YamlNode *node) {
    context_locate(r->ctx, "%s:%zu:%zu", r->path, node->line, node->column);
    return false;
}

static bool expect(const Reading *r, const YamlNode *node, bool holds, const char *advice) {
    return holds || bad_input(r->ctx, "%s", advice) || blame(r, node);
}

// A lone value counts as a list of one.
static size_t count_of(const YamlNode *node) {
    return !node ? 0 : node->kind == YAML_LIST ? node->children.count : 1;
}

static const YamlNode *item_of(const YamlNode *node, size_t index) {
    return node->kind == YAML_LIST ? node->children.items[index] : node;
}

static bool append_path(const Reading *r, const char *path, Bytes *text) {
    int folder =
        path[0] == '/' || !path[0] || text_starts_with(path, "builtin:") ? 0 : (int)(text_file_name(r->path) - r->path);
    return bytes_print(r->ctx, text, "%.*s%s", folder, r->path, path);
}

static bool add_path(const Reading *r, const YamlNode *node, Paths *paths) {
    Bytes path = {0};
    bool ok = expect(r, node, node->kind == YAML_TEXT && node->text[0], "a file's name is wanted here") &&
              append_path(r, node->text, &path) && paths_add(r->ctx, paths, (char *)path.items);
    ARRAY_FREE(&path);
    return ok;
}

static bool add_outputs(const Reading *r, const YamlNode *list, Job *stage) {
    for (size_t k = 0; k < count_of(list); k++)
        if (!add_path(r, item_of(list, k), &stage->outputs))
            return false;
    return true;
}

// A list is the option given several times where it takes globs, and else the parts of one value.
static bool add_value(const Reading *r, const Parameter *parameter, const YamlNode *value, Settings *settings) {
    bool is_path = parameter->type == PARAMETER_FILE || (parameter->form && is(parameter->form, "FOLDER"));
    bool has_parts = parameter->type == PARAMETER_POINT || parameter->type == PARAMETER_SIZE ||
                     (parameter->type == PARAMETER_TEXT && !is_path);
    size_t count = count_of(value);
    bool ok = expect(
        r, value, count == 1 || (count > 1 && count <= MOST_GLOBS && (has_parts || parameter->type == PARAMETER_GLOBS)),
        "this list has too many values or none; give the value as on the command line");
    Bytes text = {0};
    for (size_t k = 0; ok && k < count; k++) {
        const YamlNode *item = item_of(value, k);
        const char *between = !text.count ? "" : parameter->type == PARAMETER_SIZE ? "x" : ",";
        ok = expect(r, item, item->kind == YAML_TEXT, "a value is wanted here; give it as on the command line");
        const char *file = !ok ? NULL : is_path ? item->text : parameter_trailing_file(parameter, item->text);
        ok = ok && (file ? bytes_print(r->ctx, &text, "%.*s", (int)(file - item->text), item->text) &&
                               append_path(r, file, &text)
                         : bytes_print(r->ctx, &text, "%s%s", between, item->text));
        if (ok && (!has_parts || k + 1 == count)) {
            ok = (parameter_check(r->ctx, parameter, (char *)text.items) || blame(r, has_parts ? value : item)) &&
                 settings_add(r->ctx, settings, parameter->name, (char *)text.items);
            text.count = 0;
        }
    }
    ARRAY_FREE(&text);
    return ok;
}

static bool read_input(const Reading *r, const YamlNode *node, Job *first) {
    const YamlNode *path = node->kind == YAML_MAP ? yaml_find(node, "path") : node;
    Settings settings = {0};
    bool ok = expect(r, node, path, "this input has no `path`; add one") && add_path(r, path, &first->inputs);
    for (size_t k = 0; ok && node->kind == YAML_MAP && k < node->children.count; k += 2) {
        const YamlNode *key = node->children.items[k];
        const Parameter *parameter = parameter_find(&input_parameters, key->text);
        ok = is(key->text, "path") ||
             (expect(r, key, parameter, "an input has no such key; choose from path, units, height, up, at and turn") &&
              expect(r, key, first->inputs.count > 1 || !(is(key->text, "at") || is(key->text, "turn")),
                     "the first input gives the frame, and stays where it is; place the others") &&
              add_value(r, parameter, node->children.items[k + 1], &settings));
    }
    InputPlace place;
    ok = ok && parameters_read(r->ctx, &input_parameters, &settings, &place) &&
         expect(r, node, isnan(place.units) || isnan(place.height),
                "units and height both set the scale; give only one") &&
         ARRAY_PUSH(r->ctx, &r->recipe->inputs, place);
    settings_free(&settings);
    return ok;
}

// Each of a stage's effects is a name, or a map with `effect`. A stage without `effects` is its own only one.
static const YamlNode *members_of(const YamlNode *stage) {
    return yaml_find(stage, "effects") ? yaml_find(stage, "effects") : stage;
}

static bool add_member(const Reading *r, const YamlNode *node, bool in_company, Job *stage) {
    const YamlNode *effect = node->kind == YAML_MAP ? yaml_find(node, "effect") : node;
    Job member = {0};
    if (!expect(r, node, effect && effect->kind == YAML_TEXT,
                "this names no effect; add `effect: snow` or another, or a list of `effects`") ||
        !(task_find(r->ctx, effect->text, &member.task) || blame(r, effect)) ||
        !expect(r, effect, member.task.effect, "this is a command, and not an effect; `sastrugi list` shows those") ||
        !expect(r, effect, !in_company || job_takes_time(&member),
                "this effect does not run in steps, so it cannot share them; give it a stage of its own") ||
        !expect(r, effect, !member.task.effect->retouch,
                "this effect is for photographs, and has no world; run it on the recipe's pictures") ||
        !expect(r, effect, !in_company || !effect_is_brief(member.task.effect),
                "this effect takes seconds or centuries, so it cannot share the steps of weather; give it a stage of "
                "its own"))
        return false;
    if (!stage->task.effect) {
        stage->task = member.task;
        return true;
    }
    for (size_t m = 0; m < job_member_count(stage); m++)
        if (!expect(r, effect, job_member(stage, m)->task.effect != member.task.effect,
                    "the stage has this effect already; name it once"))
            return false;
    stage->task.retextures |= member.task.retextures;
    return ARRAY_PUSH(r->ctx, &stage->companions, member);
}

// A stage's outputs show what earlier stages left too, so it takes their options for that.
static bool add_stage(const Reading *r, const YamlNode *node) {
    const YamlNode *members = members_of(node);
    Recipe *recipe = r->recipe;
    char place[512];
    snprintf(place, sizeof place, "%s:%zu:%zu", r->path, node->line, node->column);
    if (!expect(r, node, node->kind != YAML_LIST,
                "a stage is one effect; write several as `effects: [season, rain]`") ||
        !expect(r, node, members == node || !yaml_find(node, "effect"), "give `effect` or `effects`, and not both") ||
        !expect(r, members, count_of(members) > 0 && count_of(members) <= MOST_PARTS,
                "a stage has from 1 to 8 effects; name them, or split the stage") ||
        !ARRAY_PUSH(r->ctx, &recipe->stages, (Job){0}) || !paths_add(r->ctx, &recipe->places, place))
        return false;
    Job *stage = &recipe->stages.items[recipe->stages.count - 1];
    for (size_t m = 0; m < count_of(members); m++)
        if (!add_member(r, item_of(members, m), count_of(members) > 1, stage))
            return false;
    if (recipe->stages.count > 1) {
        stage->task.retextures |= stage[-1].task.retextures;
        stage->task.adds |= stage[-1].task.adds;
    }
    return add_outputs(r, yaml_find(node, "outputs"), stage);
}

bool recipe_is_own(const Effect *effect, const char *name) {
    return parameter_find(&effect->parameters, name) || parameter_find(&stage_parameters, name);
}

// The parameter that an option for a whole stage sets in one of its effects, or NULL. Presets and methods have
// different names in each effect, so the first alone takes them.
static const Parameter *member_takes(Job *stage, size_t m, const char *name) {
    const Task *task = &job_member(stage, m)->task;
    bool of_outputs = false;
    const Parameter *parameter = task_lookup(task, name, &of_outputs);
    return m && (is(name, "preset") || is(name, "method") || (of_outputs && !is(name, "camera"))) ? NULL : parameter;
}

// The parameter that an option for the whole recipe sets there. Files are written by the last stage, and options of
// outputs go only to stages that have some.
static const Parameter *shared_with(const Recipe *recipe, size_t s, size_t m, const char *name) {
    Job *stage = &recipe->stages.items[s];
    bool last = s + 1 == recipe->stages.count, of_outputs = false;
    task_lookup(&job_member(stage, m)->task, name, &of_outputs);
    if (!last && (is(name, "sites") || is(name, "particles") || is(name, "maps") || is(name, "report")))
        return NULL;
    bool steers_effects =
        is(name, "camera") || is(name, "location") || is(name, "date") || (is(name, "frames") && job_takes_time(stage));
    return last || stage->outputs.count || !of_outputs || steers_effects ? member_takes(stage, m, name) : NULL;
}

// Records that no effect of a stage has an option, with the nearest that one has.
static bool refuse_option(Context *ctx, Job *stage, const char *name) {
    Task tasks[MOST_PARTS];
    for (size_t m = 0; m < job_member_count(stage); m++)
        tasks[m] = job_member(stage, m)->task;
    return tasks_refuse(ctx, tasks, job_member_count(stage), name);
}

static bool read_member_options(const Reading *r, const YamlNode *node, Job *member) {
    for (size_t k = 0; node->kind == YAML_MAP && k < node->children.count; k += 2) {
        const YamlNode *key = node->children.items[k];
        if (is(key->text, "effect"))
            continue;
        const Parameter *parameter = task_parameter(r->ctx, &member->task, key->text);
        if (!(parameter || blame(r, key)) ||
            !expect(r, key, recipe_is_own(member->task.effect, key->text),
                    "the effects of a stage share this; move it up beside `effects`") ||
            !add_value(r, parameter, node->children.items[k + 1], &member->settings))
            return false;
    }
    return true;
}

static bool read_stage_options(const Reading *r, const YamlNode *node, Job *stage) {
    for (size_t k = 0; node->kind == YAML_MAP && k < node->children.count; k += 2) {
        const YamlNode *key = node->children.items[k];
        if (is(key->text, "effect") || is(key->text, "effects") || is(key->text, "outputs"))
            continue;
        bool taken = false;
        if (!expect(r, key, !recipe_is_global(key->text),
                    "this holds for the whole run; move it to the top of the recipe"))
            return false;
        for (size_t m = 0; m < job_member_count(stage); m++) {
            const Parameter *parameter = member_takes(stage, m, key->text);
            if (parameter && !add_value(r, parameter, node->children.items[k + 1], &job_member(stage, m)->settings))
                return false;
            taken |= parameter != NULL;
        }
        if (!taken)
            return refuse_option(r->ctx, stage, key->text) || blame(r, key);
    }
    const YamlNode *members = members_of(node);
    for (size_t m = 0; members != node && m < count_of(members); m++)
        if (!read_member_options(r, item_of(members, m), job_member(stage, m)))
            return false;
    return true;
}

static bool share_option(const Reading *r, const YamlNode *key, const char *name, const YamlNode *value) {
    Recipe *recipe = r->recipe;
    bool taken = false;
    for (size_t s = 0; s < recipe->stages.count; s++)
        for (size_t m = 0; m < job_member_count(&recipe->stages.items[s]); m++) {
            const Parameter *parameter = shared_with(recipe, s, m, name);
            if (parameter && !add_value(r, parameter, value, &job_member(&recipe->stages.items[s], m)->settings))
                return false;
            taken |= parameter != NULL;
        }
    return taken || refuse_option(r->ctx, &recipe->stages.items[recipe->stages.count - 1], name) || blame(r, key);
}

// `weather` is a file, as on the command line, or a group of options in which `file` is that.
static bool read_shared_options(const Reading *r, const YamlNode *root) {
    bool ok = true;
    for (size_t k = 0; ok && k < root->children.count; k += 2) {
        const YamlNode *key = root->children.items[k], *value = root->children.items[k + 1];
        bool grouped = is(key->text, "weather") && value->kind == YAML_MAP;
        for (size_t w = 0; ok && grouped && w < value->children.count; w += 2) {
            const YamlNode *inner = value->children.items[w];
            ok =
                share_option(r, inner, is(inner->text, "file") ? "weather" : inner->text, value->children.items[w + 1]);
        }
        if (!grouped && !is(key->text, "inputs") && !is(key->text, "stages") && !is(key->text, "outputs"))
            ok = share_option(r, key, key->text, value);
    }
    return ok;
}

static bool read_tree(const Reading *r, const YamlNode *root, const Paths *more_outputs) {
    const YamlNode *stages = yaml_find(root, "stages"), *inputs = yaml_find(root, "inputs");
    Recipe *recipe = r->recipe;
    if (!expect(r, root, count_of(stages),
                "a recipe needs `stages`, a list of effects; `sastrugi help run` shows one") ||
        !expect(r, root, count_of(stages) <= MOST_STAGES && count_of(inputs) <= MOST_INPUTS,
                "more than 256 stages or 1024 inputs; split the recipe"))
        return false;
    for (size_t s = 0; s < count_of(stages); s++)
        if (!add_stage(r, item_of(stages, s)))
            return false;
    Job *last = &recipe->stages.items[recipe->stages.count - 1];
    bool ok = add_outputs(r, yaml_find(root, "outputs"), last) && read_shared_options(r, root);
    for (size_t k = 0; ok && k < more_outputs->count; k++)
        ok = paths_add(r->ctx, &last->outputs, more_outputs->items[k]);
    for (size_t k = 0; ok && k < count_of(inputs); k++)
        ok = read_input(r, item_of(inputs, k), &recipe->stages.items[0]);
    for (size_t s = 0; ok && s < recipe->stages.count; s++)
        ok = read_stage_options(r, item_of(stages, s), &recipe->stages.items[s]);
    return ok;
}

// The effect of a stage that a scope names, or SIZE_MAX.
static size_t member_named(Job *stage, const char *scope) {
    for (size_t m = 0; m < job_member_count(stage); m++)
        if (is(scope, job_member(stage, m)->task.name))
            return m;
    return SIZE_MAX;
}

// `scope` is an effect's name or a stage's number, or NULL for all stages. Through an effect's name, what the stage
// shares is set for all of it. A NULL `value` removes the recipe's own.
static bool override(Context *ctx, Recipe *recipe, const char *scope, const char *name, const char *value) {
    Job *asked = NULL;
    bool taken = false;
    for (size_t s = 0; s < recipe->stages.count; s++) {
        Job *stage = &recipe->stages.items[s];
        char number[24];
        snprintf(number, sizeof number, "%zu", s + 1);
        size_t named = scope ? member_named(stage, scope) : SIZE_MAX;
        if (scope && !is(scope, number) && named == SIZE_MAX)
            continue;
        asked = stage;
        const Task *task = &job_member(stage, named == SIZE_MAX ? 0 : named)->task;
        bool own = named != SIZE_MAX && recipe_is_own(task->effect, name);
        for (size_t m = 0; m < job_member_count(stage); m++) {
            const Parameter *parameter = own     ? (m == named ? task_lookup(task, name, &(bool){false}) : NULL)
                                         : scope ? member_takes(stage, m, name)
                                                 : shared_with(recipe, s, m, name);
            Settings *settings = &job_member(stage, m)->settings;
            if (parameter && !value)
                settings_remove(settings, name);
            else if (parameter && !(parameter_check(ctx, parameter, value) && settings_add(ctx, settings, name, value)))
                return false;
            taken |= parameter != NULL;
        }
    }
    if (scope && !asked)
        return bad_input(ctx, "the recipe has no stage '%s'; give an effect's name, or a number from 1", scope);
    if (scope && recipe_is_global(name))
        return bad_input(ctx, "%s holds for the whole run; leave out '%s.'", name, scope);
    return taken || !asked || refuse_option(ctx, asked, name);
}

static bool override_inputs(Context *ctx, Recipe *recipe, const char *path) {
    Paths *inputs = &recipe->stages.items[0].inputs;
    InputPlace place;
    if (path)
        return paths_add(ctx, inputs, path) && parameters_read(ctx, &input_parameters, NULL, &place) &&
               ARRAY_PUSH(ctx, &recipe->inputs, place);
    paths_free(inputs);
    ARRAY_FREE(&recipe->inputs);
    return true;
}

// It is called twice, so that the values given for a glob replace the recipe's, and add to each other. An empty one
// only removes.
static bool apply_set(Context *ctx, Recipe *recipe, const char *assignment, bool removes) {
    char *key = text_copy(ctx, assignment), *value = key ? strchr(key, '=') : NULL;
    bool ok =
        value || (key && bad_input(ctx, "write it as KEY=VALUE, like depth=30cm, snow.depth=30cm or 2.depth=30cm"));
    if (ok && (removes || value[1])) {
        *value++ = '\0';
        char *dot = strchr(key, '.');
        if (dot)
            *dot = '\0';
        ok = !dot && is(key, "inputs")
                 ? override_inputs(ctx, recipe, removes ? NULL : value)
                 : override(ctx, recipe, dot ? key : NULL, dot ? dot + 1 : key, removes ? NULL : value);
    }
    if (!ok)
        context_locate(ctx, "--set %s", assignment);
    free(key);
    return ok;
}

bool recipe_read(Context *ctx, const Job *job, Recipe *recipe) {
    if (job->inputs.count != 1)
        return bad_input(ctx, "run takes one recipe, and --set inputs=FILE gives it another scene; try `sastrugi %s`",
                         job->task.example);
    Reading reading = {ctx, job->inputs.items[0], recipe};
    Yaml yaml;
    bool ok = yaml_read(ctx, reading.path, &yaml) && read_tree(&reading, yaml.root, &job->outputs);
    yaml_free(&yaml);
    for (size_t k = 0; ok && k < job->settings.count; k++)
        ok = !is(job->settings.items[k].name, "set") || apply_set(ctx, recipe, job->settings.items[k].value, true);
    for (size_t k = 0; ok && k < job->settings.count; k++) {
        const Setting *setting = &job->settings.items[k];
        ok = is(setting->name, "set") ? apply_set(ctx, recipe, setting->value, false)
                                      : override(ctx, recipe, NULL, setting->name, setting->value);
    }
    for (size_t s = 0; ok && s < recipe->stages.count; s++) {
        Job *stage = &recipe->stages.items[s];
        stage->recipe = reading.path, stage->is_interim = s + 1 < recipe->stages.count;
        stage->reported_as = job->reported_as;
        ok = (!settings_find(&stage->settings, "sweep") ||
              bad_input(ctx, "%s: a recipe cannot hold a sweep; give --sweep on the command line", reading.path)) &&
             (!job->swept || sweep_name_files(ctx, job->swept, stage));
    }
    return ok;
}

void recipe_free(Recipe *recipe) {
    for (size_t s = 0; s < recipe->stages.count; s++)
        job_free(&recipe->stages.items[s]);
    ARRAY_FREE(&recipe->stages);
    paths_free(&recipe->places);
    ARRAY_FREE(&recipe->inputs);
}
