// What a run tells about itself, as JSON and as text.
#include <string.h>

#include "base/text.h"
#include "compute/device.h"
#include "run/describe_model.h"
#include "run/land.h"
#include "world/bodies.h"

// The distinct names of an input's objects or materials, in order.
static json_t *names_in(Context *ctx, const Scene *scene, size_t input, bool materials) {
    json_t *seen = json_object(), *names = json_array();
    for (size_t i = 0; i < scene->instances.count; i++) {
        const char *name = materials ? scene_material_of(scene, i)->name : scene->instances.items[i].name;
        if (scene->instances.items[i].input == input && name[0] && !json_object_get(seen, name)) {
            json_object_set_new_nocheck(seen, name, json_true());
            json_array_append_new(names, json_of_text(ctx, name));
        }
    }
    json_decref(seen);
    return names;
}

static json_t *describe_inputs(Context *ctx, const Model *model) {
    json_t *inputs = json_array();
    for (size_t i = 0; i < model->inputs.count; i++) {
        const ModelInput *input = &model->inputs.items[i];
        json_array_append_new(
            inputs,
            json_pack("{s:o, s:I, s:[o,o,o], s:o, s:s, s:o, s:o}", "path", json_of_text(ctx, input->path), "triangles",
                      (json_int_t)input->triangles, "size_m", json_of_number(input->size[0]),
                      json_of_number(input->size[1]), json_of_number(input->size[2]), "unit_m",
                      json_of_number(input->unit), "up", input->up == UP_Y ? "y" : "z", "objects",
                      names_in(ctx, &model->scene, i, false), "materials", names_in(ctx, &model->scene, i, true)));
    }
    return inputs;
}

static json_t *value_of(Context *ctx, const Parameter *parameter, const void *field) {
    switch (parameter->type) {
    case PARAMETER_NUMBER:
    case PARAMETER_INTEGER:
        return json_of_number(*(const double *)field);
    case PARAMETER_FLAG:
        return json_boolean(*(const bool *)field);
    case PARAMETER_CHOICE:
        return *(const int *)field < 0 ? json_null() : json_string(parameter->choices[*(const int *)field]);
    case PARAMETER_FILE:
    case PARAMETER_TEXT:
        return *(const char *const *)field ? json_of_text(ctx, *(const char *const *)field) : json_null();
    case PARAMETER_GLOBS: {
        json_t *list = json_array();
        for (size_t g = 0; g < ((const Globs *)field)->count; g++)
            json_array_append_new(list, json_of_text(ctx, ((const Globs *)field)->items[g]));
        return list;
    }
    case PARAMETER_POINT: {
        const double *point = field;
        return isnan(point[0]) ? json_null() : json_pack("[f,f,f]", point[0], point[1], point[2]);
    }
    case PARAMETER_SIZE:
        return json_pack("[i,i]", ((const int *)field)[0], ((const int *)field)[1]);
    default:
        return json_null();
    }
}

static void add_values(Context *ctx, json_t *object, const ParameterTable *table, const void *values) {
    for (size_t p = 0; p < table->count; p++)
        json_object_set_new(object, table->items[p].name,
                            value_of(ctx, &table->items[p], (const char *)values + table->items[p].offset));
}

static json_t *describe_part(Context *ctx, const Run *run, const Part *part) {
    json_t *parameters = json_object(), *metrics = json_object();
    add_values(ctx, parameters, &part->effect->parameters, part->options);
    if (effect_is_brief(part->effect)) {
        Options options = run->options;
        options.stage = part->stage;
        add_values(ctx, parameters, &brief_parameters, &options);
        add_values(ctx, parameters, &body_parameters, &part->stage.bodies);
    } else if (effect_has_weather(part->effect)) {
        add_values(ctx, parameters, &weather_parameters, &run->world.weather);
        if (part->effect->process)
            add_values(ctx, parameters, &timing_parameters, &run->options.timing);
        add_values(ctx, parameters, &stage_parameters, &part->stage);
    }
    json_object_set_new(parameters, "seed", json_of_number(run->options.run.seed));
    for (size_t m = 0; m < part->outcome.metric_count; m++)
        json_object_set_new(metrics, part->outcome.metrics[m].name, json_of_number(part->outcome.metrics[m].value));
    return json_pack("{s:s, s:s?, s:f, s:o, s:o}", "effect", part->effect->name, "method", part->outcome.method,
                     "seconds", part->seconds, "parameters", parameters, "metrics", metrics);
}

static json_t *describe_device(Context *ctx, const DeviceTally *tally) {
    return json_pack("{s:o, s:f, s:f, s:f, s:f, s:f}", "name", json_of_text(ctx, tally->name), "launches",
                     tally->launches, "transfers", tally->transfers, "sent_bytes", tally->sent, "fetched_bytes",
                     tally->fetched, "peak_bytes", tally->peak);
}

bool report_add_stage(Context *ctx, Run *run) {
    if (!run->stages)
        run->stages = json_array();
    for (size_t p = 0; p < run->part_count; p++) {
        json_t *part = describe_part(ctx, run, &run->parts[p]);
        if (ctx->device && p == 0)
            json_object_set_new(part, "device", describe_device(ctx, device_tally(ctx->device)));
        if (json_array_append_new(run->stages, part) != 0)
            return run_failed(ctx, "out of memory; free some");
    }
    return true;
}

static json_t *mass_account(double in, double out, double stored) {
    return json_pack("{s:f, s:f, s:f}", "in_kg", in, "out_kg", out, "stored_kg", stored);
}

static json_t *describe_ledger(const World *world) {
    Matter in = world->ledger.in, out = world->ledger.out, stored = world_total(world);
    return json_pack("{s:o, s:o, s:o, s:{s:f, s:f, s:f}}", "water", mass_account(in.water, out.water, stored.water),
                     "mineral", mass_account(in.mineral, out.mineral, stored.mineral), "solute",
                     mass_account(in.solute, out.solute, stored.solute), "energy", "in_j", in.enthalpy, "out_j",
                     out.enthalpy, "stored_j", stored.enthalpy);
}

static json_t *list_replaced(Context *ctx, const Run *run) {
    const Scene *scene = &run->world.model.scene;
    json_t *names = json_array();
    const char *last = NULL;
    for (size_t k = 0; k < run->replaced.count && run->replaced.items[k] < scene->instances.count; k++) {
        const char *name = scene->instances.items[run->replaced.items[k]].name;
        if (!last || strcmp(name, last) != 0)
            json_array_append_new(names, json_of_text(ctx, last = name));
    }
    return names;
}

static bool report_as_json(Context *ctx, const Run *run, json_t *inputs, Bytes *text) {
    json_t *report = json_pack("{s:s, s:O}", "version", SASTRUGI_VERSION, "inputs", inputs);
    if (run->job->task.kind != TASK_INFO) {
        json_object_set_new(report, "stages", run->stages ? json_incref(run->stages) : json_array());
        json_object_set_new(report, "ledger", describe_ledger(&run->world));
        json_object_set_new(report, "estimated_memory_bytes", json_real(run->estimate));
        json_object_set_new(report, "outputs", json_of_texts(ctx, run->written.items, run->written.count));
        json_object_set_new(report, "replaced", list_replaced(ctx, run));
    }
    land_describe(ctx, run, report);
    if (run->cluster)
        json_object_set(report, "cluster", run->cluster);
    json_object_set_new(report, "warnings", json_of_texts(ctx, ctx->warnings, ctx->warning_count));
    return json_print(ctx, report, text);
}

// Appends a name from a user's file, made safe for a terminal.
static bool print_name(Context *ctx, Bytes *text, const char *before, const char *name) {
    size_t start = text->count + strlen(before);
    if (!bytes_print(ctx, text, "%s%s", before, name))
        return false;
    text_make_printable((char *)text->items + start);
    return true;
}

static bool print_names(Context *ctx, Bytes *text, const char *title, json_t *names) {
    enum { MOST_SHOWN = 60 };
    size_t count = json_array_size(names);
    bool ok = bytes_print(ctx, text, "  %-10s %s", title, count ? "" : "none named");
    for (size_t i = 0; ok && i < count && i < MOST_SHOWN; i++)
        ok = print_name(ctx, text, i ? ", " : "", json_string_value(json_array_get(names, i)));
    json_decref(names);
    return ok &&
           (count <= MOST_SHOWN || bytes_print(ctx, text, " and %zu more, which --json lists", count - MOST_SHOWN)) &&
           bytes_print(ctx, text, "\n");
}

static bool report_as_text(Context *ctx, const Run *run, const json_t *inputs, Bytes *text) {
    const Model *model = &run->world.model;
    bool ok = bytes_print(ctx, text, "%s", "");
    for (size_t i = 0; ok && run->job->task.kind == TASK_INFO && i < model->inputs.count; i++) {
        const ModelInput *input = &model->inputs.items[i];
        ok = print_name(ctx, text, "", input->path) &&
             bytes_print(ctx, text,
                         "\n  triangles  %zu\n  size       %.4g x %.4g x %.4g m\n  file unit  %g m\n  up         %s\n",
                         input->triangles, input->size[0], input->size[1], input->size[2], input->unit,
                         input->up == UP_Y ? "Y" : "Z") &&
             print_names(ctx, text, "objects", names_in(ctx, &model->scene, i, false)) &&
             print_names(ctx, text, "materials", names_in(ctx, &model->scene, i, true)) &&
             (input->terrain || model_print_facts(ctx, json_array_get(inputs, i), text)) &&
             land_print_input(ctx, run, i, text);
    }
    ok = ok && (run->job->task.kind != TASK_INFO || land_print_weather(ctx, run, text));
    for (size_t i = 0; ok && i < run->written.count; i++)
        ok = print_name(ctx, text, "wrote ", run->written.items[i]) && bytes_print(ctx, text, "\n");
    return ok;
}

bool report_print(Context *ctx, const Run *run, Bytes *json, Bytes *text) {
    json_t *inputs = describe_inputs(ctx, &run->world.model);
    for (size_t i = 0; i < json_array_size(inputs) && run->job->task.kind == TASK_INFO; i++)
        if (!run->world.model.inputs.items[i].terrain)
            model_describe(ctx, &run->world.model, i, json_array_get(inputs, i));
    bool ok = context_running(ctx) && report_as_json(ctx, run, inputs, json) && report_as_text(ctx, run, inputs, text);
    json_decref(inputs);
    return ok;
}
