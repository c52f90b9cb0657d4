// The viewer's folder and its child processes.
#include "session.h"

#include <string.h>

bool is_plain_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (*c == '/' || *c == '\\' || (unsigned char)*c < ' ')
            return false;
    return name[0] && name[0] != '.' && strlen(name) < 200;
}

bool session_open(Session *session) {
    unsigned char random[TOKEN_DIGITS / 2];
    if (!host_private_folder("sastrugi-view", &session->folder) || !host_random(random, sizeof random))
        return false;
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(session->token + 2 * i, 3, "%02x", random[i]);
    return host_make_folder(path_of("%s/uploads", session->folder.text).text);
}

static Path folder_of(const Session *session, int id) {
    return path_of("%s/%d", session->folder.text, id);
}

// Its files go too, so it need not tidy up.
static void discard(const Session *session, Run *run) {
    if (run->process)
        host_kill(run->process);
    if (run->id)
        host_remove_folder(folder_of(session, run->id).text);
    *run = (Run){0};
}

void session_close(Session *session) {
    for (int k = 0; k < MOST_RUNS; k++)
        discard(session, &session->runs[k]);
    host_remove_folder(session->folder.text);
}

static long spawn(const json_t *arguments, const char *log) {
    size_t count = json_array_size(arguments);
    char **words = calloc(count + 1, sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] = (char *)json_string_value(json_array_get(arguments, i));
    long process = words && words[0] ? host_start(words, log) : 0;
    free(words);
    return process;
}

int run_start(Session *session, const json_t *request, const char **refusal) {
    mg_lock_context(session->server);
    int id = ++session->last_id;
    Path folder = folder_of(session, id);
    json_t *arguments = command_for(session, request, folder.text, refusal);
    Run *run = session->runs;
    for (int k = 1; k < MOST_RUNS; k++)
        run = session->runs[k].id < run->id ? &session->runs[k] : run;
    if (arguments) {
        discard(session, run);
        *run = (Run){id, host_make_folder(folder.text) ? spawn(arguments, path_of("%s/.log", folder.text).text) : 0};
        if (!run->process)
            discard(session, run), *refusal = "the sastrugi program cannot be started; check its installation";
    }
    id = arguments ? run->id : 0;
    mg_unlock_context(session->server);
    json_decref(arguments);
    return id;
}

static Run *find_run(Session *session, int id) {
    for (int k = 0; k < MOST_RUNS; k++)
        if (id && session->runs[k].id == id)
            return &session->runs[k];
    return NULL;
}

// Of each kind of event, the last.
static json_t *read_events(const char *folder) {
    json_t *events = json_object();
    FILE *log = host_open(path_of("%s/.log", folder).text, false);
    for (char line[4096]; log && fgets(line, sizeof line, log);) {
        json_t *event = json_loads(line, 0, NULL);
        const char *kind = json_string_value(json_object_get(event, "event"));
        if (kind)
            json_object_set(events, kind, event);
        json_decref(event);
    }
    if (log)
        fclose(log);
    return events;
}

static void add_file(void *files, const char *name) {
    if (is_plain_name(name))
        json_array_append_new(files, json_string(name));
}

static json_t *list_files(const char *folder) {
    json_t *files = json_array();
    host_visit_files(folder, add_file, files);
    return files;
}

json_t *run_describe(Session *session, int id) {
    mg_lock_context(session->server);
    Run *run = find_run(session, id);
    if (run && run->process && host_has_ended(run->process, &run->code))
        run->process = 0;
    Path folder = folder_of(session, id);
    json_t *description =
        run ? json_pack("{s:o, s:o, s:o}", "code", run->process ? json_null() : json_integer(run->code), "events",
                        read_events(folder.text), "files", list_files(folder.text))
            : NULL;
    mg_unlock_context(session->server);
    return description;
}

void run_remove(Session *session, int id) {
    mg_lock_context(session->server);
    Run *run = find_run(session, id);
    if (run)
        discard(session, run);
    mg_unlock_context(session->server);
}
