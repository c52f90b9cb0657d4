// Turns arguments into a job, and runs it.
#include "command.h"

#include <stdio.h>
#include <string.h>

#include "../host/host.h"
#include "console.h"
#include "pages.h"

typedef struct Command {
    sas_job *job;
    Console console;
    char **arguments; // those not yet read, up to a NULL
    bool is_info, json;
    bool is_silent;    // another rank prints
    char message[512]; // an error of the command's own; else the job has it
} Command;

static sas_job *running; // for the signal handler

static void interrupt(int signal_number) {
    (void)signal_number;
    sas_job_cancel(running);
}

static bool is(const char *text, const char *word) {
    return text && strcmp(text, word) == 0;
}

static sas_status refuse(Command *command, const char *argument, const char *advice) {
    snprintf(command->message, sizeof command->message, "%.200s: %s", argument, advice);
    return SAS_BAD_INPUT;
}

static sas_status print_result(Command *command, const char *text) {
    if (command->is_silent || (fputs(text, stdout) != EOF && fflush(stdout) == 0))
        return SAS_OK;
    refuse(command, "standard output", "cannot write; check the pipe or the disk");
    return SAS_FAILED;
}

static sas_status print_description(Command *command, sas_topic topic) {
    const char *text = "";
    sas_status status = sas_job_describe(command->job, topic, &text);
    return status ? status : print_result(command, text);
}

static sas_status print_page(Command *command, bool print(const char *list, FILE *stream)) {
    const char *list = "";
    sas_status status = sas_job_describe(command->job, SAS_LIST_JSON, &list);
    if (status || print(list, stdout))
        return status ? status : print_result(command, "");
    refuse(command, "list", "out of memory; free some");
    return SAS_FAILED;
}

static sas_status set_progress(Command *command, const char *value) {
    static const char *const styles[] = {[PROGRESS_BAR] = "bar", [PROGRESS_PLAIN] = "plain", [PROGRESS_JSON] = "json"};
    for (int style = PROGRESS_BAR; style <= PROGRESS_JSON; style++)
        if (is(value, styles[style])) {
            command->console.style = (ProgressStyle)style;
            return SAS_OK;
        }
    return refuse(command, "--progress", "unknown style; choose bar, plain or json");
}

// Reads one option, with its value after "=" or in the next argument.
static sas_status read_option(Command *command, char *option) {
    char *name = option + (option[1] == '-' ? 2 : 1), *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    bool output = is(option, "-o") || is(option, "--output"), progress = is(option, "--progress");
    if (is(option, "--quiet") || is(option, "-q") || (command->is_info && is(option, "--json"))) {
        *(is(name, "json") ? &command->json : &command->console.quiet) = true;
        return value ? refuse(command, option, "takes no value; give it alone") : SAS_OK;
    }
    int is_flag = 0;
    sas_status status = output || progress ? SAS_OK : sas_job_is_flag(command->job, name, &is_flag);
    if (status)
        return status;
    if (!output && option[1] != '-')
        return refuse(command, option, "options start with two dashes; add one");
    const char *next = *command->arguments;
    if (!value && !is_flag && (!next || strncmp(next, "--", 2) == 0 || is(next, "-o")))
        return refuse(command, option, "needs a value; put one after it");
    const char *text = value ? value : is_flag ? "true" : *command->arguments++;
    if (output)
        return sas_job_add_output(command->job, text);
    return progress ? set_progress(command, text) : sas_job_set(command->job, name, text);
}

static sas_status run_task(Command *command, const char *name) {
    sas_status status = sas_job_choose(command->job, name);
    command->is_info = is(name, "info");
    for (char **rest = command->arguments; !status && *rest && !is(*rest, "--"); rest++)
        if (is(*rest, "--help") || is(*rest, "-h"))
            return print_description(command, SAS_HELP);
    for (bool options_ended = false; !status && *command->arguments;) {
        char *argument = *command->arguments++;
        if (options_ended || argument[0] != '-' || !argument[1])
            status = sas_job_add_input(command->job, argument);
        else if (is(argument, "--"))
            options_ended = true;
        else
            status = read_option(command, argument);
    }
    if (status)
        return status;
    command->console.quiet |= command->is_info; // its result says all that the notes would
    command->console.quiet |= command->is_silent;
    sas_job_listen(command->job, command->is_silent ? NULL : console_listen, &command->console);
    if ((status = sas_job_run(command->job)))
        return status;
    if (command->is_info)
        return print_result(command, command->json ? sas_job_report(command->job) : sas_job_summary(command->job));
    console_notes(&command->console, sas_job_summary(command->job));
    return SAS_OK;
}

// The viewer is a program of its own, beside this one. `arguments` starts with a place for its name.
static sas_status start_viewer(Command *command, char **arguments) {
    Path path = path_of("%s/sastrugi-view", host_own_folder().text);
    arguments[0] = path.text;
    host_become(arguments);
    refuse(command, "view", "this build has no viewer; install the packages libcivetweb-dev and npm, and build again");
    return SAS_FAILED;
}

static sas_status run_command(Command *command, const sas_cluster *cluster) {
    const char *name = *command->arguments;
    if (!name)
        return refuse(command, "no command", "try `sastrugi snow -o cabin.png`, or `sastrugi help`");
    const char *first = *++command->arguments;
    bool help = is(name, "help") || is(name, "--help") || is(name, "-h");
    if ((help || is(name, "list")) && first && command->arguments[1])
        return refuse(command, command->arguments[1], "one argument too many; leave it out");
    if (cluster && (is(name, "view") || (help && is(first, "view"))))
        return refuse(command, "view", "is for one process; use `sastrugi view`");
    if (command->is_silent && (help || is(name, "list") || is(name, "--version")))
        return SAS_OK;
    if (is(name, "view") || (help && is(first, "view")))
        return start_viewer(command, help ? (char *[]){NULL, "--help", NULL} : command->arguments - 1);
    if (help) {
        sas_status status =
            first && !is(first, "list") && !is(first, "help") ? sas_job_choose(command->job, first) : SAS_OK;
        return status ? status : print_description(command, SAS_HELP);
    }
    if (is(name, "list")) {
        if (is(first, "--schema"))
            return print_description(command, SAS_RECIPE_SCHEMA);
        if (is(first, "--devices"))
            return print_description(command, SAS_DEVICES);
        if (is(first, "--man") || is(first, "--words"))
            return print_page(command, is(first, "--man") ? pages_print_manual : pages_print_words);
        if (first && !is(first, "--json") && !is(first, "--markdown") && !is(first, "--help"))
            return refuse(
                command, first,
                "list has no such option; did you mean --json, --devices, --markdown, --schema, --man or --words?");
        return print_description(command, !first                ? SAS_LIST
                                          : is(first, "--json") ? SAS_LIST_JSON
                                          : is(first, "--help") ? SAS_HELP
                                                                : SAS_LIST_MARKDOWN);
    }
    if (is(name, "--version")) {
        printf("sastrugi %s", sas_version());
        return print_result(command, "\n");
    }
    sas_status status = sas_job_share(command->job, cluster);
    return status ? status : run_task(command, name);
}

sas_status command_main(int count, char **arguments, const sas_cluster *cluster) {
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    Command command = {sas_job_create(), console_open(), arguments + (count > 0),
                       .is_silent = cluster && cluster->rank > 0};
    running = command.job;
    host_catch_stops(interrupt);
    sas_status status = run_command(&command, cluster);
    if (status && !command.is_silent)
        console_error(&command.console, command.message[0] ? command.message : sas_job_message(command.job));
    running = NULL;
    sas_job_destroy(command.job);
    return status;
}
