// A JSON Schema of recipes for editors, generated from the parameter tables.
#include <string.h>

#include "run/json.h"
#include "run/recipe.h"

static json_t *one_or_list(json_t *item) {
    return json_pack("{s:[O,{s:s,s:o}]}", "anyOf", item, "type", "array", "items", item);
}

static json_t *text_schema(void) {
    return json_pack("{s:s}", "type", "string");
}

// A number may come with a unit, as text.
static json_t *schema_of(const Parameter *p) {
    json_t *schema;
    if (p->choices) {
        json_t *choices = json_of_list(p->choices);
        if (p->fallback && strcmp(p->fallback, "auto") == 0)
            json_array_append_new(choices, json_string("auto"));
        schema = json_pack("{s:o}", "enum", choices);
    } else if (p->type == PARAMETER_FLAG) {
        schema = json_pack("{s:s}", "type", "boolean");
    } else if (p->type == PARAMETER_NUMBER || p->type == PARAMETER_INTEGER) {
        schema = json_pack("{s:[s,s], s:o, s:o}", "type", p->type == PARAMETER_NUMBER ? "number" : "integer", "string",
                           "minimum", json_of_number(p->least), "maximum", json_of_number(p->most));
    } else {
        schema =
            p->type == PARAMETER_FILE ? text_schema() : one_or_list(json_pack("{s:[s,s]}", "type", "string", "number"));
    }
    json_object_set_new(schema, "description", json_string(p->help));
    if (p->fallback && p->type != PARAMETER_FLAG)
        json_object_set_new(schema, "default", json_string(p->fallback));
    return schema;
}

// Effects may give one name different meanings, and then either will do.
static void add_table(json_t *properties, const ParameterTable *table, bool with_global) {
    for (size_t p = 0; p < table->count; p++) {
        const char *name = table->items[p].name;
        if ((!with_global && recipe_is_global(name)) || strcmp(name, "sweep") == 0)
            continue;
        json_t *schema = schema_of(&table->items[p]), *earlier = json_object_get(properties, name);
        json_object_set_new(properties, name,
                            earlier && !json_equal(earlier, schema) ? json_pack("{s:[O,o]}", "anyOf", earlier, schema)
                                                                    : schema);
    }
}

static void add_task(json_t *properties, Task task, bool with_global) {
    task.retextures = true; // an earlier stage may
    Tables tables = task_tables(&task);
    for (size_t t = 0; t < tables.count; t++)
        add_table(properties, tables.items[t].table, with_global);
}

static json_t *object_of(json_t *properties, const char *required) {
    json_t *schema =
        json_pack("{s:s, s:o, s:b}", "type", "object", "properties", properties, "additionalProperties", 0);
    if (required)
        json_object_set_new(schema, "required", json_pack("[s]", required));
    return schema;
}

static json_t *name_of(const Task *task) {
    return json_pack("{s:s, s:s}", "const", task->name, "description", task->summary);
}

// Effects that take time can share a stage.
static json_t *shared_stage(void) {
    json_t *stage = json_pack("{s:o}", "outputs", one_or_list(text_schema())), *members = json_array();
    Task task;
    for (size_t i = 0; task_at(i, &task) && task.effect; i++) {
        if (!task.effect->process || task.effect->process->is_brief)
            continue;
        json_t *own = json_pack("{s:o}", "effect", name_of(&task));
        add_table(own, &task.effect->parameters, false);
        add_table(own, &stage_parameters, false);
        add_task(stage, task, false);
        json_array_append_new(members, name_of(&task));
        json_array_append_new(members, object_of(own, "effect"));
    }
    json_object_set_new(stage, "effects", one_or_list(json_pack("{s:o}", "anyOf", members)));
    return object_of(stage, "effects");
}

bool recipe_schema(Context *ctx, Bytes *text) {
    json_t *top = json_object(), *stages = json_array(), *input = json_pack("{s:o}", "path", text_schema());
    Task task;
    for (size_t i = 0; task_at(i, &task) && task.effect; i++) {
        if (task.effect->retouch)
            continue;
        json_t *name = name_of(&task);
        json_t *own = json_pack("{s:O, s:o}", "effect", name, "outputs", one_or_list(text_schema()));
        add_task(own, task, false);
        add_task(top, task, true);
        json_array_append_new(stages, name);
        json_array_append_new(stages, object_of(own, "effect"));
    }
    json_array_append_new(stages, shared_stage());
    json_t *weather = json_pack("{s:o}", "file", text_schema());
    add_table(weather, &weather_parameters, true);
    add_table(weather, &series_parameters, true);
    add_table(weather, &place_parameters, true);
    add_table(weather, &timing_parameters, true);
    add_table(input, &input_parameters, true);
    json_object_set_new(top, "weather", json_pack("{s:[o,o]}", "anyOf", text_schema(), object_of(weather, NULL)));
    json_object_set_new(top, "inputs",
                        one_or_list(json_pack("{s:[o,o]}", "anyOf", text_schema(), object_of(input, "path"))));
    json_object_set_new(top, "stages", one_or_list(json_pack("{s:o}", "anyOf", stages)));
    json_object_set_new(top, "outputs", one_or_list(text_schema()));
    json_t *schema = object_of(top, "stages");
    json_object_set_new(schema, "$schema", json_string("http://json-schema.org/draft-07/schema#"));
    json_object_set_new(schema, "title", json_string("Sastrugi recipe"));
    return json_print(ctx, schema, text);
}
