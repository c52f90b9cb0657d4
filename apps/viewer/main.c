// `sastrugi view`: serves the viewer's page on loopback until it is interrupted.
#include <errno.h>
#include <string.h>

#include "routes.h"
#include "sastrugi/sastrugi.h"
#include "session.h"

static const char HELP[] =
    "A live preview of every effect, in the browser. Try:\n\n  sastrugi view builtin:cabin\n\n"
    "Usage: sastrugi view [INPUT...] [--option VALUE]...\n\n"
    "  --effect NAME     The effect to start with; by default snow\n"
    "  --port NUMBER     On 127.0.0.1; by default any that is free\n"
    "  --no-browser      Only print the address\n"
    "  --max-upload MB   The most that the page may upload in all; by default 2000\n\n"
    "Any option of an effect, such as --height 8m or --ground, gives its control a first value.\n";

static int complain(int code, const char *subject, const char *advice) {
    fprintf(stderr, "sastrugi: error: %s: %s\n", subject, advice);
    return code;
}

static int read_number(const char *option, const char *value, long long most, long long *number) {
    char *end;
    *number = strtoll(value, &end, 10);
    return *value && !*end && *number >= 0 && *number <= most ? 0
                                                              : complain(2, option, "give a whole number in its range");
}

// Takes its value from `*rest` if it needs one.
static int read_option(Session *session, char *option, char ***rest, bool *opens_browser) {
    char *value = strchr(option, '=');
    if (value)
        *value++ = '\0';
    const char *name = option + 2;
    if (strcmp(name, "no-browser") == 0)
        return *opens_browser = false, 0;
    const json_t *parameter = command_parameter(session->list, NULL, name);
    bool is_own = strcmp(name, "port") == 0 || strcmp(name, "max-upload") == 0;
    if (option[1] != '-' || (!parameter && !is_own && strcmp(name, "effect") != 0))
        return complain(2, option, "view has no such option; `sastrugi help view` shows them all");
    bool is_flag = parameter && strcmp(json_string_value(json_object_get(parameter, "type")), "flag") == 0;
    const char *text = value ? value : is_flag ? "true" : **rest ? *(*rest)++ : NULL;
    if (!text)
        return complain(2, option, "needs a value; put one after it");
    if (!is_own)
        return json_array_append_new(session->options, json_pack("[s, s]", name, text)) == 0
                   ? 0
                   : complain(2, option, "its value is not UTF-8; rename the file");
    long long number;
    int code = read_number(option, text, name[0] == 'p' ? 65535 : 1000000, &number);
    if (name[0] == 'p')
        session->port = (int)number;
    else
        session->most_upload = code ? 0 : number * 1000000;
    return code;
}

static int read_arguments(Session *session, char **rest, bool *opens_browser) {
    int code = 0;
    while (!code && *rest) {
        char *argument = *rest++;
        if (argument[0] == '-' && argument[1])
            code = read_option(session, argument, &rest, opens_browser);
        else if (strncmp(argument, "builtin:", 8) != 0 && !strchr(argument, '#') && !host_can_read(argument))
            code = complain(2, argument, "cannot open it; check the path");
        else if (json_array_append_new(session->inputs, json_string(argument)) != 0)
            code = complain(2, argument, "its name is not UTF-8; rename the file");
    }
    return code;
}

// The command lies beside this program, and the page's files beside it or where data is installed.
static bool find_parts(Session *session) {
    Path own = host_own_folder();
    session->program = path_of("%s/sastrugi", own.text);
    for (int k = 0; k < 2; k++) {
        session->assets = path_of("%s/%s", own.text, k ? "../" SASTRUGI_DATADIR "/sastrugi/viewer" : "viewer");
        if (host_can_read(path_of("%s/viewer.js", session->assets.text).text))
            return true;
    }
    return false;
}

// The browser is sent to a private file that leads on, since other users can read a program's arguments.
static void open_browser(const Session *session, const char *address) {
    Path page = path_of("%s/open.html", session->folder.text);
    FILE *file = host_open(page.text, true);
    if (!file)
        return;
    fprintf(file, "<!doctype html><meta http-equiv=refresh content=\"0;url=%s\">\n", address);
    if (fclose(file) == 0)
        host_show_in_browser(page.text);
}

static int serve(Session *session, bool opens_browser) {
    host_hold_stops();
    Path place = path_of("127.0.0.1:%d", session->port);
    struct mg_context *server = session->server =
        mg_start(NULL, NULL, (const char *[]){"listening_ports", place.text, "num_threads", "8", NULL});
    struct mg_server_port port;
    if (!server || mg_get_server_ports(server, 1, &port) != 1)
        return complain(1, place.text, "cannot listen there; choose another --port");
    session->port = port.port;
    mg_set_request_handler(server, "**", routes_answer, session);
    Path address = path_of("http://127.0.0.1:%d/%s/", session->port, session->token);
    printf("%s\n", address.text);
    fflush(stdout);
    fputs("The viewer is at that address. Ctrl-C ends it.\n", stderr);
    if (opens_browser)
        open_browser(session, address.text);
    host_wait_for_stop();
    mg_stop(server);
    return 130;
}

static json_t *load_list(void) {
    sas_job *job = sas_job_create();
    const char *text = "";
    json_t *list = sas_job_describe(job, SAS_LIST_JSON, &text) == SAS_OK ? json_loads(text, 0, NULL) : NULL;
    sas_job_destroy(job);
    return list;
}

int main(int count, char **arguments) {
    for (int i = 1; i < count; i++)
        if (strcmp(arguments[i], "--help") == 0 || strcmp(arguments[i], "-h") == 0)
            return fputs(HELP, stdout) == EOF;
    Session session = {.most_upload = 2000000000, .list = load_list(), .inputs = json_array(), .options = json_array()};
    bool opens_browser = true;
    int code = read_arguments(&session, arguments + (count > 0), &opens_browser);
    if (!code && !find_parts(&session))
        code = complain(1, "view", "the page's files are missing; install Sastrugi again");
    if (!code && !session_open(&session))
        code = complain(1, session.folder.text, strerror(errno));
    if (!code) {
        code = serve(&session, opens_browser);
        session_close(&session);
    }
    json_decref(session.list), json_decref(session.inputs), json_decref(session.options);
    return code;
}
