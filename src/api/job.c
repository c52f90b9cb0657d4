// The public functions.
#include "sastrugi/sastrugi.h"

#include "base/system.h"
#include "compute/cluster.h"
#include "compute/device.h"
#include "run/catalogue.h"
#include "run/recipe.h"

_Static_assert((int)SAS_CANCELLED == (int)STATUS_CANCELLED && (int)SAS_BAD_INPUT == (int)STATUS_BAD_INPUT &&
                   (int)SAS_FAILED == (int)STATUS_FAILED,
               "statuses are passed on as they are");
_Static_assert((int)SAS_PROGRESS == (int)EVENT_PROGRESS && (int)SAS_WARNING == (int)EVENT_WARNING,
               "events are passed on as they are");

struct sas_job {
    Context ctx;
    Job job;
    Cluster *cluster;
    Bytes report, summary, description;
    sas_listener *listener;
    void *listener_data;
    void *locale; // the caller's, during a call
};

const char *sas_version(void) {
    return SASTRUGI_VERSION;
}

static void forward(void *user, Event event, const char *text, double fraction) {
    sas_job *job = user;
    if (event == EVENT_PROGRESS)
        cluster_heed_alarm(&job->ctx);
    if (job->listener)
        job->listener(job->listener_data, (sas_event)event, text, fraction);
}

sas_job *sas_job_create(void) {
    sas_job *job = calloc(1, sizeof *job);
    if (job) {
        context_open(&job->ctx);
        job->ctx.listener = forward;
        job->ctx.listener_data = job;
    }
    return job;
}

void sas_job_destroy(sas_job *job) {
    if (!job)
        return;
    context_close(&job->ctx);
    job_free(&job->job);
    free(job->cluster);
    free(job->report.items);
    free(job->summary.items);
    free(job->description.items);
    free(job);
}

// Starts a call with a clean slate. False if there is no job, or a required argument is missing.
static bool begin(sas_job *job, bool complete) {
    if (!job)
        return false;
    job->ctx.status = STATUS_OK;
    job->ctx.message[0] = '\0';
    job->locale = system_enter_plain_locale();
    return complete || bad_input(&job->ctx, "an argument is NULL; pass a value");
}

static sas_status end(sas_job *job) {
    if (!job)
        return SAS_FAILED;
    system_leave_plain_locale(job->locale);
    return (sas_status)job->ctx.status;
}

static bool has_task(sas_job *job) {
    return job->job.task.name || bad_input(&job->ctx, "no effect is chosen; call sas_job_choose first");
}

const char *sas_job_message(const sas_job *job) {
    return job ? job->ctx.message : "out of memory; free some";
}

sas_status sas_job_choose(sas_job *job, const char *name) {
    if (begin(job, name) && task_find(&job->ctx, name, &job->job.task))
        settings_free(&job->job.settings);
    return end(job);
}

static sas_status add_path(sas_job *job, const char *path, bool is_output) {
    if (begin(job, path) && (path[0] || bad_input(&job->ctx, "a file name is empty; name a file")))
        paths_add(&job->ctx, is_output ? &job->job.outputs : &job->job.inputs, path);
    return end(job);
}

sas_status sas_job_add_input(sas_job *job, const char *path) {
    return add_path(job, path, false);
}
sas_status sas_job_add_output(sas_job *job, const char *path) {
    return add_path(job, path, true);
}

sas_status sas_job_set(sas_job *job, const char *name, const char *value) {
    if (begin(job, name && value) && has_task(job)) {
        const Parameter *parameter = task_parameter(&job->ctx, &job->job.task, name);
        if (parameter && parameter_check(&job->ctx, parameter, value))
            settings_add(&job->ctx, &job->job.settings, name, value);
    }
    return end(job);
}

sas_status sas_job_is_flag(sas_job *job, const char *name, int *is_flag) {
    if (begin(job, name && is_flag) && has_task(job)) {
        const Parameter *parameter = task_parameter(&job->ctx, &job->job.task, name);
        *is_flag = parameter && parameter->type == PARAMETER_FLAG;
    }
    return end(job);
}

void sas_job_listen(sas_job *job, sas_listener *listener, void *user) {
    if (job) {
        job->listener = listener;
        job->listener_data = user;
    }
}

static Cluster *join_cluster(Context *ctx, const sas_cluster *c) {
    if (c->rank >= 0 && c->rank < c->size && c->machine_rank >= 0 && c->machine_rank < c->machine_size &&
        c->machine_cores > 0)
        return cluster_create(
            ctx, (Cluster){c->rank, c->size, c->machine_rank, c->machine_size, c->machine_cores},
            (Carrier){c->user, c->gather, c->send, c->receive, c->wait, c->raise_alarm, c->take_alarm});
    context_record(ctx, STATUS_BAD_INPUT, "a rank is out of range, or a count is 0; fill in the whole sas_cluster");
    return NULL;
}

sas_status sas_job_share(sas_job *job, const sas_cluster *cluster) {
    const sas_cluster *c = cluster;
    Cluster *joined = NULL;
    if (begin(job, !c || (c->gather && c->send && c->receive && c->wait && c->raise_alarm && c->take_alarm)) &&
        (!c || (joined = join_cluster(&job->ctx, c)))) {
        free(job->cluster);
        job->ctx.cluster = job->cluster = joined;
    }
    return end(job);
}

sas_status sas_job_run(sas_job *job) {
    if (begin(job, true) && has_task(job)) {
        context_close(&job->ctx); // forgets the last run's warnings
        job->report.count = job->summary.count = 0;
        if (!job_run(&job->ctx, &job->job, &job->report, &job->summary))
            job->report.count = job->summary.count = 0;
        job->ctx.cancelled = false;
    }
    return end(job);
}

void sas_job_cancel(sas_job *job) {
    if (job)
        job->ctx.cancelled = true;
}

static const char *text_of(const Bytes *bytes) {
    return bytes->count ? (const char *)bytes->items : "";
}

const char *sas_job_report(const sas_job *job) {
    return job ? text_of(&job->report) : "";
}
const char *sas_job_summary(const sas_job *job) {
    return job ? text_of(&job->summary) : "";
}

static bool describe(Context *ctx, const Task *task, sas_topic topic, Bytes *text) {
    switch (topic) {
    case SAS_HELP:
        return task->name ? catalogue_help(ctx, task, text) : catalogue_overview(ctx, text);
    case SAS_LIST:
        return catalogue_list(ctx, text);
    case SAS_LIST_JSON:
        return catalogue_json(ctx, text);
    case SAS_LIST_MARKDOWN:
        return catalogue_reference(ctx, text);
    case SAS_DEVICES:
        return devices_list(ctx, text);
    case SAS_RECIPE_SCHEMA:
        return recipe_schema(ctx, text);
    }
    return bad_input(ctx, "unknown topic %d; pass a sas_topic", (int)topic);
}

sas_status sas_job_describe(sas_job *job, sas_topic topic, const char **text) {
    if (begin(job, text)) {
        job->description.count = 0;
        *text = describe(&job->ctx, &job->job.task, topic, &job->description) ? text_of(&job->description) : "";
    }
    return end(job);
}
