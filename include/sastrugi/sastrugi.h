// Sastrugi: weather for 3D scenes.
//
//     sas_job *job = sas_job_create();
//     if (sas_job_choose(job, "snow") || sas_job_add_input(job, "inn.glb") ||
//         sas_job_set(job, "depth", "20cm") || sas_job_add_output(job, "inn-snow.glb") || sas_job_run(job))
//         fprintf(stderr, "%s\n", sas_job_message(job));
//     sas_job_destroy(job);
//
// The library never prints or exits, and keeps no global state. Jobs are independent, and each may
// be used by one thread at a time. Text is UTF-8, and is copied when it is passed in.
#ifndef SASTRUGI_SASTRUGI_H
#define SASTRUGI_SASTRUGI_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define SAS_API __attribute__((visibility("default")))
#else
#define SAS_API
#endif

// The values are the command's exit codes.
typedef enum sas_status { SAS_OK = 0, SAS_FAILED = 1, SAS_BAD_INPUT = 2, SAS_CANCELLED = 130 } sas_status;

typedef struct sas_job sas_job;

SAS_API const char *sas_version(void);

// NULL when memory has run out. Every other function accepts that NULL and fails.
SAS_API sas_job *sas_job_create(void);
SAS_API void sas_job_destroy(sas_job *job);
// Why the last call failed: the place, the cause and what to do. A failed call changes nothing.
SAS_API const char *sas_job_message(const sas_job *job);

// Chooses an effect, or "render", "convert", "info" or "run", whose input is a recipe. Forgets any parameters that were
// set.
SAS_API sas_status sas_job_choose(sas_job *job, const char *name);
// Inputs are files or "builtin:NAME", and form one scene. An output's extension picks its format.
SAS_API sas_status sas_job_add_input(sas_job *job, const char *path);
SAS_API sas_status sas_job_add_output(sas_job *job, const char *path);
// Sets a parameter by its name on the command line, without the dashes: ("wind", "30km/h").
SAS_API sas_status sas_job_set(sas_job *job, const char *name, const char *value);
// Sets `*is_flag` to whether a parameter is true or false, and so needs no value on a command line.
SAS_API sas_status sas_job_is_flag(sas_job *job, const char *name, int *is_flag);

typedef enum sas_event { SAS_NOTE, SAS_WARNING, SAS_PROGRESS } sas_event;
// Called on the thread that runs the job. For progress, `text` is the activity and `fraction` runs from 0 to 1.
typedef void sas_listener(void *user, sas_event event, const char *text, double fraction);
SAS_API void sas_job_listen(sas_job *job, sas_listener *listener, void *user);

// One of several processes that share a job, and its way to the others. The functions are called on the thread that
// runs the job. They cannot fail: a network that breaks must end the processes.
typedef struct sas_cluster {
    int rank, size;                 // of all the processes; ranks count from 0
    int machine_rank, machine_size; // of those on this machine, which share its devices, memory and cores
    int machine_cores;
    void *user;
    // Every rank gives a few bytes, and gets those of all ranks in order.
    void (*gather)(void *user, const void *own, size_t size, void *all);
    // These two start a transfer, and `wait` ends all that were started. Between two ranks they keep their order.
    void (*send)(void *user, int rank, const void *data, size_t size);
    void (*receive)(void *user, int rank, void *data, size_t size);
    void (*wait)(void *user);
    // The first signals every other rank. The second takes one signal, if any has come, and says so. Neither waits.
    void (*raise_alarm)(void *user);
    int (*take_alarm)(void *user);
} sas_cluster;

// Makes later runs this rank's share of one job, which every rank must set up alike and run; NULL ends that. All get
// the same status and message, and rank 0 alone gets the report, the summary and all the warnings.
SAS_API sas_status sas_job_share(sas_job *job, const sas_cluster *cluster);

// Reads the inputs, does the work and writes the outputs. A job may be changed and run again.
SAS_API sas_status sas_job_run(sas_job *job);
// Stops the current run, or else the next. Safe from any thread and from a signal handler.
SAS_API void sas_job_cancel(sas_job *job);

// The last successful run's JSON report, and its summary for people. Both last until the next run.
SAS_API const char *sas_job_report(const sas_job *job);
SAS_API const char *sas_job_summary(const sas_job *job);

typedef enum sas_topic {
    SAS_HELP,          // on the job's chosen task, or an overview if none is chosen
    SAS_LIST,          // the effects and their parameters, briefly
    SAS_LIST_JSON,     // the same in full: methods, parameters, units, ranges and presets
    SAS_LIST_MARKDOWN, // the manual's parameter reference
    SAS_RECIPE_SCHEMA, // a JSON Schema of recipes, for editors
    SAS_DEVICES,       // the processor and the OpenCL devices, a line each
} sas_topic;

// Sets `*text` to a description that lasts until the next such call.
SAS_API sas_status sas_job_describe(sas_job *job, sas_topic topic, const char **text);

#ifdef __cplusplus
}
#endif

#endif
