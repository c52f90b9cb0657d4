// Every address begins with the session's token:
//
//     GET  /, /NAME                the page and its files
//     GET  /session                the effects, and what the viewer was started with
//     PUT  /uploads/NAME           a file of the user's
//     POST /runs                   starts a command
//     GET, DELETE /runs/ID         how far it has got; or its end
//     GET  /runs/ID/NAME           one of its outputs
#include "routes.h"

#include <string.h>

#include "session.h"

#define HEADERS                                                                                                        \
    "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\n"                   \
    "Cross-Origin-Resource-Policy: same-origin\r\nConnection: close\r\n"                                               \
    "Content-Security-Policy: default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; "            \
    "img-src 'self' blob: data:; connect-src 'self' blob: data:; worker-src blob:; frame-ancestors 'none'\r\n"

enum {
    LONGEST_REQUEST = 1 << 16,
    MOST_BRACKETS = 250,
    BLOCK = 1 << 13
}; // the server's threads have only 100 kB of stack

static void begin(struct mg_connection *connection, int status, const char *type, long long size) {
    mg_printf(connection, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %lld\r\n" HEADERS "\r\n", status,
              mg_get_response_code_text(connection, status), type, size);
}

// Takes the value.
static int send_json(struct mg_connection *connection, int status, json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    begin(connection, text ? status : 500, "application/json", text ? (long long)strlen(text) : 0);
    if (text)
        mg_write(connection, text, strlen(text));
    free(text);
    json_decref(value);
    return status;
}

static int refuse(struct mg_connection *connection, int status, const char *message) {
    return send_json(connection, status, json_pack("{s:s}", "error", message));
}

static int send_file(struct mg_connection *connection, const char *folder, const char *name, const char *type) {
    Path path = path_of("%s/%s", folder, name);
    long long length = is_plain_name(name) ? host_file_size(path.text) : -1;
    FILE *file = length >= 0 ? host_open(path.text, false) : NULL;
    if (!file)
        return refuse(connection, 404, "there is no such file");
    begin(connection, 200, type, length);
    char block[BLOCK];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) && mg_write(connection, block, size) > 0;)
        ;
    fclose(file);
    return 200;
}

static bool is(const char *text, const char *word) {
    return strcmp(text, word) == 0;
}

// A page elsewhere can make its own name lead here, but then that name is the Host.
static bool is_from_here(const struct mg_connection *connection, const Session *session) {
    const char *host = mg_get_header(connection, "Host"), *origin = mg_get_header(connection, "Origin");
    return host &&
           (is(host, path_of("127.0.0.1:%d", session->port).text) ||
            is(host, path_of("localhost:%d", session->port).text)) &&
           (!origin || is(origin, path_of("http://%s", host).text));
}

// It takes the same time wherever the first wrong digit is.
static bool has_token(const char *address, const Session *session) {
    int differences = 0;
    if (strlen(address) < TOKEN_DIGITS + 2 || address[TOKEN_DIGITS + 1] != '/')
        return false;
    for (int i = 0; i < TOKEN_DIGITS; i++)
        differences |= address[i + 1] ^ session->token[i];
    return differences == 0;
}

// Changes the bytes that the uploads take, unless that passes the limit.
static bool reserve(Session *session, long long bytes) {
    mg_lock_context(session->server);
    bool fits = bytes <= session->most_upload - session->uploaded;
    session->uploaded += fits ? bytes : 0;
    mg_unlock_context(session->server);
    return fits;
}

static bool receive(struct mg_connection *connection, const char *path, long long size) {
    FILE *file = host_open(path, true);
    char block[BLOCK];
    for (int got; file && size > 0 && (got = mg_read(connection, block, sizeof block)) > 0; size -= got)
        if (fwrite(block, 1, (size_t)got, file) != (size_t)got)
            break;
    return file && fclose(file) == 0 && size == 0;
}

static int take_upload(struct mg_connection *connection, Session *session, const char *name) {
    long long size = mg_get_request_info(connection)->content_length;
    if (!is_plain_name(name) || size < 0)
        return refuse(connection, 400, "a file needs a known size, and a name without a folder or a leading dot");
    if (!reserve(session, size))
        return refuse(connection, 413, "the files pass --max-upload; raise that, or name them when the viewer starts");
    Path path = path_of("%s/uploads/%s", session->folder.text, name);
    Path part = path_of("%s/uploads/.%p", session->folder.text, (void *)connection);
    long long old = host_file_size(path.text), replaced = old > 0 ? old : 0;
    bool ok = receive(connection, part.text, size) && rename(part.text, path.text) == 0;
    remove(part.text);
    reserve(session, ok ? -replaced : -size);
    return ok ? send_json(connection, 200, json_object())
              : refuse(connection, 500, "the file was cut, or the disk is full");
}

typedef struct Body {
    struct mg_connection *connection;
    int brackets;
} Body;

// The parser takes stack for each bracket that is open.
static size_t read_body(void *buffer, size_t size, void *data) {
    Body *body = data;
    int got = mg_read(body->connection, buffer, size);
    for (int i = 0; i < got; i++)
        body->brackets += ((char *)buffer)[i] == '[' || ((char *)buffer)[i] == '{';
    return body->brackets > MOST_BRACKETS ? (size_t)-1 : (size_t)got;
}

static int start_run(struct mg_connection *connection, Session *session) {
    long long size = mg_get_request_info(connection)->content_length;
    json_t *request =
        size <= LONGEST_REQUEST && size > 0 ? json_load_callback(read_body, &(Body){connection}, 0, NULL) : NULL;
    const char *refusal = "the request is not JSON, or is too long";
    int id = request ? run_start(session, request, &refusal) : 0;
    json_decref(request);
    return id ? send_json(connection, 200, json_pack("{s:i}", "id", id)) : refuse(connection, 400, refusal);
}

// Outputs hold the user's own text, so none is served as anything that a browser would run.
static int answer_about_run(struct mg_connection *connection, Session *session, const char *method, const char *rest) {
    char *end;
    long number = strtol(rest, &end, 10);
    int id = number > 0 && number < 1000000000 ? (int)number : 0;
    if (is(method, "GET") && *end == '/')
        return send_file(connection, path_of("%s/%d", session->folder.text, id).text, end + 1,
                         "application/octet-stream");
    if (is(method, "DELETE") && !*end)
        return run_remove(session, id), send_json(connection, 200, json_object());
    json_t *description = is(method, "GET") && !*end ? run_describe(session, id) : NULL;
    return description ? send_json(connection, 200, description) : refuse(connection, 404, "there is no such run");
}

int routes_answer(struct mg_connection *connection, void *data) {
    Session *session = data;
    const struct mg_request_info *request = mg_get_request_info(connection);
    const char *method = request->request_method, *address = request->local_uri_raw;
    if (!address || !is_from_here(connection, session) || !has_token(address, session))
        return refuse(connection, 403, "open the address that `sastrugi view` printed");
    address += TOKEN_DIGITS + 2;
    if (strncmp(address, "runs/", 5) == 0)
        return answer_about_run(connection, session, method, address + 5);
    if (is(method, "PUT") && strncmp(address, "uploads/", 8) == 0)
        return take_upload(connection, session, address + 8);
    if (is(method, "POST") && is(address, "runs"))
        return start_run(connection, session);
    if (!is(method, "GET"))
        return refuse(connection, 405, "this address takes no such request");
    if (is(address, "session"))
        return send_json(connection, 200,
                         json_pack("{s:O, s:O, s:O, s:I}", "list", session->list, "inputs", session->inputs, "options",
                                   session->options, "most_upload", (json_int_t)session->most_upload));
    const char *name = *address ? address : "index.html";
    return send_file(connection, session->assets.text, name, mg_get_builtin_mime_type(name));
}
