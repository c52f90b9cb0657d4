// Reading --sweep, making each run's job, and joining their reports.
#include "run/sweep.h"

#include <ctype.h>
#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "run/json.h"
#include "run/ranks.h"
#include "run/recipe.h"

enum { MOST_RUNS = 10000 };

typedef struct SweptOption {
    char *name;
    Paths values;
} SweptOption;

typedef struct Sweep {
    const Job *job;
    ARRAY(SweptOption) options;
    size_t runs;
    const char *report; // the one file for all the runs, or NULL
} Sweep;

// A value must not lead into a folder, as 30km/h would, or number frames.
static char in_name(char letter) {
    return strchr("/\\#", letter) ? '_' : letter;
}

static bool name_alike(const char *a, const char *b) {
    while (*a && *b && in_name(*a) == in_name(*b))
        a++, b++;
    return !*a && !*b;
}

static bool add_value(Context *ctx, SweptOption *option, const char *value) {
    if (!value[0])
        return bad_input(ctx, "a value is empty; write NAME=VALUE,VALUE or NAME=FIRST..LAST");
    if (option->values.count == MOST_RUNS)
        return bad_input(ctx, "makes more than %d runs; split the sweep", MOST_RUNS);
    for (size_t v = 0; v < option->values.count; v++)
        if (name_alike(option->values.items[v], value))
            return bad_input(ctx, "has %s twice; give each value once", value);
    return paths_add(ctx, &option->values, value);
}

// One value, or a range of whole numbers.
static bool add_values(Context *ctx, SweptOption *option, const char *text) {
    const char *dots = strstr(text, "..");
    if (!dots || !isdigit((unsigned char)text[text[0] == '-']))
        return add_value(ctx, option, text);
    char *first_end, *last_end;
    long long first = strtoll(text, &first_end, 10), last = strtoll(dots + 2, &last_end, 10);
    if (first_end != dots || last_end == dots + 2 || *last_end || first > last || first < INT32_MIN ||
        last > UINT32_MAX)
        return bad_input(ctx, "%s is not a range; give whole numbers, the lower first, like 1..8", text);
    for (long long number = first; number <= last; number++) {
        char value[24];
        snprintf(value, sizeof value, "%lld", number);
        if (!add_value(ctx, option, value))
            return false;
    }
    return true;
}

// A recipe's options are set through --set.
static bool add_setting(Context *ctx, Job *job, const char *name, const char *value) {
    if (job->task.kind != TASK_RUN) {
        const Parameter *parameter = task_parameter(ctx, &job->task, name);
        return parameter && parameter_check(ctx, parameter, value) && settings_add(ctx, &job->settings, name, value);
    }
    Bytes text = {0};
    bool ok =
        bytes_print(ctx, &text, "%s=%s", name, value) && settings_add(ctx, &job->settings, "set", (char *)text.items);
    ARRAY_FREE(&text);
    return ok;
}

static bool copy_job(Context *ctx, const Sweep *sweep, Job *copy) {
    const Job *job = sweep->job;
    bool ok = true;
    *copy = (Job){job->task};
    for (size_t i = 0; ok && i < job->inputs.count; i++)
        ok = paths_add(ctx, &copy->inputs, job->inputs.items[i]);
    for (size_t i = 0; ok && i < job->outputs.count; i++)
        ok = paths_add(ctx, &copy->outputs, job->outputs.items[i]);
    for (size_t s = 0; ok && s < job->settings.count; s++)
        ok = settings_add(ctx, &copy->settings, job->settings.items[s].name, job->settings.items[s].value);
    settings_remove(&copy->settings, "sweep");
    return ok;
}

// So that no run is refused after others have taken their time.
static bool check_value(Context *ctx, const Sweep *sweep, const char *name, const char *value) {
    Job job;
    Recipe recipe = {0};
    bool ok = copy_job(ctx, sweep, &job) && add_setting(ctx, &job, name, value) &&
              (job.task.kind != TASK_RUN || recipe_read(ctx, &job, &recipe));
    recipe_free(&recipe);
    job_free(&job);
    return ok;
}

static bool read_option(Context *ctx, Sweep *sweep, const char *text) {
    char *name = text_copy(ctx, text);
    if (!name || !ARRAY_PUSH(ctx, &sweep->options, (SweptOption){name})) {
        free(name);
        return false;
    }
    SweptOption *option = &sweep->options.items[sweep->options.count - 1];
    char *value = strchr(name, '=');
    if (!value || value == name)
        return bad_input(ctx, "write it as NAME=VALUE,VALUE or NAME=FIRST..LAST, like depth=5cm,20cm or seed=1..8");
    for (char *next; value; value = next) {
        *value++ = '\0';
        if ((next = strchr(value, ',')))
            *next = '\0';
        if (!add_values(ctx, option, value))
            return false;
    }
    for (const SweptOption *other = sweep->options.items; other < option; other++)
        if (strcmp(other->name, name) == 0)
            return bad_input(ctx, "%s is swept already; put all its values in one list", name);
    if (strcmp(name, "sweep") == 0 || strcmp(name, "report") == 0)
        return bad_input(ctx, "%s cannot be swept; choose another option", name);
    if ((sweep->runs *= option->values.count) > MOST_RUNS)
        return bad_input(ctx, "makes more than %d runs; split the sweep", MOST_RUNS);
    for (size_t v = 0; v < option->values.count; v++)
        if (!check_value(ctx, sweep, name, option->values.items[v]))
            return false;
    return true;
}

static bool read_sweep(Context *ctx, Sweep *sweep) {
    const Settings *settings = &sweep->job->settings;
    const char *report = settings_find(settings, "report");
    sweep->report = report && !strchr(report, '{') ? report : NULL;
    for (const Setting *setting = settings->items; setting < settings->items + settings->count; setting++)
        if (strcmp(setting->name, "sweep") == 0 && !read_option(ctx, sweep, setting->value)) {
            context_locate(ctx, "--sweep %s", setting->value);
            return false;
        }
    return true;
}

// The length of the {NAME} that a text starts with, or 0.
static size_t mark_at(const char *text, const char *name) {
    return text[0] == '{' && text_starts_with(text + 1, name) && text[strlen(name) + 1] == '}' ? strlen(name) + 2 : 0;
}

static bool name_file(Context *ctx, const Settings *values, char **path) {
    for (const Setting *value = values->items; value < values->items + values->count; value++) {
        Bytes name = {0};
        bool ok = true, is_marked = false;
        for (const char *rest = *path; ok && *rest;) {
            size_t mark = mark_at(rest, value->name);
            for (const char *letter = value->value; ok && mark && *letter; letter++)
                ok = bytes_print(ctx, &name, "%c", in_name(*letter));
            ok = ok && (mark || bytes_print(ctx, &name, "%c", *rest));
            rest += mark ? mark : 1, is_marked |= mark > 0;
        }
        if (!ok || !is_marked) {
            ARRAY_FREE(&name);
            return bad_input(ctx, "%s: every run of the sweep would write it; put {%s} in its name", *path,
                             value->name);
        }
        free(*path);
        *path = (char *)name.items;
    }
    return true;
}

bool sweep_name_files(Context *ctx, const Settings *values, Job *job) {
    static const char *const written[] = {"report", "sites", "particles", "maps", "snow-mask"};
    for (size_t i = 0; i < job->outputs.count; i++)
        if (!name_file(ctx, values, &job->outputs.items[i]))
            return false;
    for (Setting *setting = job->settings.items; setting < job->settings.items + job->settings.count; setting++)
        for (size_t k = job->reported_as > 0; k < COUNT_OF(written); k++)
            if (strcmp(setting->name, written[k]) == 0 && !name_file(ctx, values, &setting->value))
                return false;
    return true;
}

// The last option changes fastest.
static const char *value_in(const Sweep *sweep, size_t run, size_t option) {
    for (size_t later = option + 1; later < sweep->options.count; later++)
        run /= sweep->options.items[later].values.count;
    const Paths *values = &sweep->options.items[option].values;
    return values->items[run % values->count];
}

// Appends the run's report and its summary to `results`, each with a NUL.
static bool run_one(Context *ctx, const Sweep *sweep, size_t run, Bytes *results) {
    Job job;
    Settings values = {0};
    Bytes title = {0}, report = {0}, summary = {0};
    bool ok = copy_job(ctx, sweep, &job);
    for (size_t k = 0; ok && k < sweep->options.count; k++) {
        const char *name = sweep->options.items[k].name, *value = value_in(sweep, run, k);
        ok = settings_add(ctx, &values, name, value) && add_setting(ctx, &job, name, value) &&
             bytes_print(ctx, &title, "%s%s=%s", k ? ", " : "", name, value);
    }
    job.swept = &values, job.reported_as = sweep->report ? run + 1 : 0;
    if (ok && (ok = job.task.kind == TASK_RUN || sweep_name_files(ctx, &values, &job))) {
        context_close(ctx); // forgets the last run's warnings
        context_note(ctx, "run %zu of %zu: %s", run + 1, sweep->runs, (char *)title.items);
        if (!(ok = job_run(ctx, &job, &report, &summary)))
            context_locate(ctx, "%s", (char *)title.items);
    }
    ok = ok && bytes_append(ctx, results, report.items, report.count + 1) &&
         bytes_append(ctx, results, summary.items, summary.count + 1);
    job_free(&job);
    settings_free(&values);
    ARRAY_FREE(&title);
    ARRAY_FREE(&report);
    ARRAY_FREE(&summary);
    return ok;
}

static bool add_report(Context *ctx, const Sweep *sweep, size_t run, const char *text, json_t *runs) {
    json_t *report = json_loads(text, 0, NULL), *values = json_object(),
           *warnings = json_object_get(report, "warnings");
    for (size_t k = 0; k < sweep->options.count; k++)
        json_object_set_new(values, sweep->options.items[k].name, json_of_text(ctx, value_in(sweep, run, k)));
    Listener *listener = ctx->listener;
    ctx->listener = cluster_owns(ctx, run) ? NULL : listener; // which has heard those
    for (size_t w = 0; w < json_array_size(warnings); w++)
        context_warn(ctx, "%s", json_string_value(json_array_get(warnings, w)));
    ctx->listener = listener;
    bool ok = json_object_set_new(report, "sweep", values) == 0;
    return (json_array_append_new(runs, report) == 0 && ok) || run_failed(ctx, "out of memory; free some");
}

static bool join_reports(Context *ctx, const Sweep *sweep, Mail *mail, json_t *account, Bytes *report, Bytes *summary) {
    json_t *runs = json_array();
    bool ok = true;
    for (size_t run = 0; ok && run < sweep->runs; run++) {
        const char *json = mail_text(mail, cluster_owner(ctx, run)), *lines = mail_text(mail, cluster_owner(ctx, run));
        ok = json && lines && add_report(ctx, sweep, run, json, runs) && bytes_print(ctx, summary, "%s", lines);
    }
    json_t *whole = json_pack("{s:s, s:o, s:O*, s:o}", "version", SASTRUGI_VERSION, "runs", runs, "cluster", account,
                              "warnings", json_of_texts(ctx, ctx->warnings, ctx->warning_count));
    ok = json_print(ctx, whole, report) && ok;
    return ok && (!sweep->report || file_write(ctx, sweep->report, report->items, report->count));
}

bool sweep_run(Context *ctx, const Job *job, Bytes *report, Bytes *summary) {
    Sweep sweep = {job, .runs = 1};
    Bytes results = {0};
    Mail mail = {0};
    json_t *account = NULL;
    bool ok = read_sweep(ctx, &sweep) && cluster_agree(ctx, sweep.runs);
    if (ok && sweep.runs < (size_t)cluster_size(ctx))
        context_warn(ctx, "--sweep: has runs for only %zu of the %d ranks; start fewer", sweep.runs, cluster_size(ctx));
    for (size_t run = (size_t)cluster_rank(ctx); ok && run < sweep.runs; run += (size_t)cluster_size(ctx)) {
        const Cluster *cluster = cluster_leave(ctx);
        ok = run_one(ctx, &sweep, run, &results);
        ctx->cluster = cluster;
    }
    ok = ok && cluster_gather(ctx, WORK_RUNS, sweep.runs, &results, TO_LEADER, &mail) && ranks_account(ctx, &account) &&
         (!cluster_leads(ctx) || join_reports(ctx, &sweep, &mail, account, report, summary));
    for (size_t k = 0; k < sweep.options.count; k++) {
        free(sweep.options.items[k].name);
        paths_free(&sweep.options.items[k].values);
    }
    ARRAY_FREE(&sweep.options);
    ARRAY_FREE(&results);
    mail_free(&mail);
    json_decref(account);
    return cluster_conclude(ctx, ok);
}
