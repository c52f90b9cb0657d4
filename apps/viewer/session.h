// What the viewer keeps while it runs: a private folder with the user's uploads, and the runs of the command.
#pragma once

#include <civetweb.h>
#include <jansson.h>
#include <stdbool.h>

#include "../host/host.h"

enum { MOST_RUNS = 16, TOKEN_DIGITS = 32 };

typedef struct Run {
    int id;       // 0 for a free place
    long process; // 0 once it has ended
    int code;
} Run;

typedef struct Session {
    Path program, assets, folder;
    char token[TOKEN_DIGITS + 1];
    struct mg_context *server;
    int port;
    long long most_upload; // bytes, in all
    json_t *list;          // of the library
    json_t *inputs;        // from the command line
    json_t *options;       // likewise, as pairs of a name and a value
    // The rest changes, under the server's lock.
    long long uploaded;
    int last_id;
    Run runs[MOST_RUNS];
} Session;

// Whether it names a file within a folder, and no hidden one.
bool is_plain_name(const char *name);

// Makes the folder and the token. False with errno.
bool session_open(Session *session);
// Stops every run, and removes the folder.
void session_close(Session *session);

// Starts the command that a request describes, in place of the oldest run if need be. Returns its id, or 0 after
// setting `*refusal`.
int run_start(Session *session, const json_t *request, const char **refusal);
// Its exit code once it has one, its latest messages and its files. NULL if there is no such run.
json_t *run_describe(Session *session, int id);
void run_remove(Session *session, int id);

// The arguments for a request, with outputs in `folder`. NULL after setting `*refusal`.
json_t *command_for(const Session *session, const json_t *request, const char *folder, const char **refusal);
// The parameter of that name in the task, or in any task if that is NULL; else NULL.
const json_t *command_parameter(const json_t *list, const char *task, const char *name);
