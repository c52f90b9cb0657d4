// POSIX implementation of system.h.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "base/system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/text.h"

double system_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int system_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (int)cores : 1;
}

double system_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

double system_memory_used(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        return 0;
    const char *resident = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return resident ? (double)strtoull(resident, NULL, 10) * (double)sysconf(_SC_PAGESIZE) : 0;
}

static void release(uint8_t *first, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)first % page;
    size_t whole = size > before ? (size - before) / page * page : 0;
#ifdef __linux__ // elsewhere the advice does not zero
    if (whole && madvise(first + before, whole, MADV_DONTNEED) == 0)
        memset(first, 0, before), first += before + whole, size -= before + whole;
#endif
    memset(first, 0, size);
}

void pages_keep(void *array, size_t size, size_t first, size_t end) {
    if (array)
        release(array, first), release((uint8_t *)array + end, size - end);
}

void *system_enter_plain_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : NULL;
}

void system_leave_plain_locale(void *previous) {
    if (previous)
        freelocale(uselocale(previous));
}

static bool read_all(Context *ctx, int descriptor, const char *path, Bytes *content) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return bad_input(ctx, "%s: not a regular file; name the file itself", path);
    size_t size = (size_t)status.st_size;
    if ((double)size > ctx->memory_limit)
        return bad_input(ctx, "%s: its %.0f MB do not fit in memory; raise --memory-limit", path, (double)size / 1e6);
    if (!ARRAY_RESERVE(ctx, content, size + 1))
        return false;
    for (content->count = 0; content->count < size;) {
        ssize_t got = read(descriptor, content->items + content->count, size - content->count);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return bad_input(ctx, "%s: cannot read: %s; check the disk", path, strerror(errno));
        content->count += got > 0 ? (size_t)got : 0;
    }
    content->items[content->count] = 0;
    return true;
}

bool file_read(Context *ctx, const char *path, Bytes *content) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); // a pipe must not block the open
    if (descriptor < 0)
        return bad_input(ctx, "%s: cannot open: %s; check the path", path, strerror(errno));
    bool ok = read_all(ctx, descriptor, path, content);
    close(descriptor);
    if (!ok)
        ARRAY_FREE(content);
    return ok;
}

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool folder_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

FILE *file_open(Context *ctx, const char *path, size_t *size) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        context_record(ctx, STATUS_BAD_INPUT, "%s: not a regular file; name the file itself", path);
        return NULL;
    }
    FILE *file = fopen(path, "rbe");
    if (file && fstat(fileno(file), &status) == 0) {
        *size = (size_t)status.st_size;
        return file;
    }
    context_record(ctx, STATUS_BAD_INPUT, "%s: cannot open: %s; check the path", path, strerror(errno));
    if (file)
        fclose(file);
    return NULL;
}

// `name` is the last part of `path`.
static void match_last_part(char *path, char *name) {
    if (access(path, F_OK) == 0)
        return;
    char first = *name;
    *name = '\0';
    DIR *folder = opendir(name == path ? "." : path);
    *name = first;
    if (!folder)
        return;
    // The first in byte order, so that the choice does not depend on the order of the listing.
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_equal_nocase(entry->d_name, name) && (!found || strcmp(entry->d_name, name) < 0)) {
            memcpy(name, entry->d_name, strlen(name) + 1);
            found = true;
        }
    closedir(folder);
}

bool file_match_case(char *path, size_t start) {
    for (char *name = path + start; *name;) {
        char *end = name + strcspn(name, "/"), separator = *end;
        *end = '\0';
        match_last_part(path, name);
        *end = separator;
        name = separator ? end + 1 : end;
    }
    return file_exists(path);
}

bool folder_visit(Context *ctx, const char *path, NameVisitor *visit, void *user) {
    char *name = text_copy(ctx, path);
    if (!name)
        return false;
    name[text_file_name(path) - path] = '\0';
    DIR *folder = opendir(name[0] ? name : ".");
    bool ok = folder || bad_input(ctx, "%s: cannot open its folder: %s; check the path", path, strerror(errno));
    for (const struct dirent *entry; ok && (entry = readdir(folder));)
        ok = visit(ctx, user, entry->d_name);
    if (folder)
        closedir(folder);
    free(name);
    return ok;
}

// Of the library that holds this code, or else of the program.
static bool find_own_file(char *path, size_t size) {
    static const char inside;
    Dl_info info;
    if (dladdr(&inside, &info) && info.dli_fname && strstr(text_file_name(info.dli_fname), ".so"))
        return snprintf(path, size, "%s", info.dli_fname) < (int)size;
    return readlink("/proc/self/exe", path, size - 1) > 0;
}

AnyFunction *system_load_function(const char *built_path, const char *name, char *error, size_t error_size) {
    static const char *const folders[] = {"", "sastrugi/", "../" SASTRUGI_LIBDIR "/sastrugi/", "../lib/"};
    char own[4096] = "", path[sizeof own + 256];
    bool located = find_own_file(own, sizeof own);
    for (size_t i = 0; i < COUNT_OF(folders) && located && built_path != path; i++) {
        snprintf(path, sizeof path, "%.*s%s%s", (int)(text_file_name(own) - own), own, folders[i],
                 text_file_name(built_path));
        if (access(path, F_OK) == 0)
            built_path = path;
    }
    void *module = dlopen(built_path, RTLD_NOW | RTLD_LOCAL);
    void *address = module ? dlsym(module, name) : NULL;
    if (!address)
        snprintf(error, error_size, "%s", dlerror());
    AnyFunction *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

bool system_import(const char *library, const Import *imports, size_t count, void *table, char *error,
                   size_t error_size) {
    void *module = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE), *address = module;
    for (size_t i = 0; address && i < count; i++) {
        address = dlsym(module, imports[i].name);
        memcpy((char *)table + imports[i].offset, &address, sizeof address);
    }
    if (!address)
        snprintf(error, error_size, "%s", dlerror());
    if (module)
        dlclose(module);
    return address != NULL;
}

bool file_is_same(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return strcmp(a, b) == 0;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool file_check_writable(Context *ctx, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return bad_input(ctx, "%s: is a folder or a device; name a file to write", path);
    char *folder = text_copy(ctx, path);
    if (!folder)
        return false;
    folder[text_file_name(path) - path] = '\0';
    bool ok = access(folder[0] ? folder : ".", W_OK | X_OK) == 0 ||
              bad_input(ctx, "%s: cannot write there: %s; create the folder or choose another", path, strerror(errno));
    free(folder);
    return ok;
}

bool folder_create(Context *ctx, const char *path) {
    char *copy = text_copy(ctx, path);
    if (!copy)
        return false;
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(copy, 0777);
    }
    free(copy);
    struct stat status;
    return mkdir(path, 0777) == 0 || (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) ||
           bad_input(ctx, "%s: cannot create this folder: %s; choose another", path, strerror(errno));
}

void folder_remove(const char *path, const char *const *starts) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        for (const char *const *start = starts; *start; start++)
            if (text_starts_with(entry->d_name, *start))
                unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

bool system_has_program(const char *name) {
    for (const char *folder = getenv("PATH"); folder && *folder; folder += *folder == ':') {
        char path[4096];
        int length = (int)strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, folder, name);
        if (length && file_exists(path) && access(path, X_OK) == 0)
            return true;
        folder += length;
    }
    return false;
}

static int spawn_consumer(Consumer *consumer, int input, bool answers, const char *const *arguments) {
    extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    const int sources[3] = {input, answers ? input : fileno(consumer->complaints), fileno(consumer->complaints)};
    for (int stream = 0; stream < 3 && !error; stream++)
        error = posix_spawn_file_actions_adddup2(&actions, sources[stream], stream);
    pid_t process = 0;
    if (!error)
        error = posix_spawnp(&process, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    consumer->process = process;
    return error;
}

static bool start(Context *ctx, Consumer *consumer, bool answers, const char *const *arguments) {
    int ends[2]; // a socket, because writing to a broken pipe would raise a signal in the host program
    *consumer = (Consumer){.complaints = tmpfile()};
    bool joined = consumer->complaints && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int error = joined ? spawn_consumer(consumer, ends[1], answers, arguments) : errno;
    if (joined) {
        close(ends[1]);
        consumer->input = ends[0];
        if (!error)
            return true;
        close(ends[0]);
    }
    if (consumer->complaints)
        fclose(consumer->complaints);
    return run_failed(ctx, "cannot start %s: %s; check its installation", arguments[0], strerror(error));
}

bool consumer_start(Context *ctx, Consumer *consumer, const char *const *arguments) {
    return start(ctx, consumer, false, arguments);
}

bool consumer_ask(Context *ctx, Consumer *consumer, const char *const *arguments) {
    return start(ctx, consumer, true, arguments);
}

size_t consumer_read(Consumer *consumer, void *data, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = recv(consumer->input, (char *)data + done, size - done, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            break;
        done += got > 0 ? (size_t)got : 0;
    }
    return done;
}

bool consumer_feed(Consumer *consumer, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(consumer->input, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}

bool consumer_finish(Context *ctx, Consumer *consumer, const char *name) {
    if (!context_running(ctx))
        kill(consumer->process, SIGKILL);
    close(consumer->input);
    int status = 0;
    while (waitpid(consumer->process, &status, 0) < 0 && errno == EINTR)
        continue;
    char line[300] = "";
    if (fseek(consumer->complaints, 0, SEEK_SET) == 0 && fgets(line, sizeof line, consumer->complaints))
        line[strcspn(line, "\n")] = '\0';
    fclose(consumer->complaints);
    return context_running(ctx) &&
           (status == 0 || run_failed(ctx, "%s failed: %s; check its installation and the free space", name,
                                      line[0] ? line : "it gave no reason"));
}

bool output_open(Context *ctx, OutputFile *file, const char *path) {
    *file = (OutputFile){.path = text_copy(ctx, path)};
    Bytes name = {0};
    int folder_length = (int)(text_file_name(path) - path);
    for (int attempt = 0; file->path && !file->stream && attempt < 1000; attempt++) {
        name.count = 0;
        if (!bytes_print(ctx, &name, "%.*s.sastrugi-%ld-%d.part", folder_length, path, (long)getpid(), attempt))
            break;
        file->stream = fopen((char *)name.items, "wbx");
        if (!file->stream && errno != EEXIST)
            break;
    }
    if (file->stream) {
        file->temporary = (char *)name.items;
        return true;
    }
    context_record(ctx, STATUS_FAILED, "%s: cannot write: %s; choose another place", path, strerror(errno));
    free(file->path);
    ARRAY_FREE(&name);
    *file = (OutputFile){0};
    return false;
}

bool output_flush(Context *ctx, OutputFile *file) {
    return (fflush(file->stream) == 0 && (fsync(fileno(file->stream)) == 0 || errno == EINVAL)) ||
           run_failed(ctx, "%s: cannot write: %s; free some space or choose another place", file->path,
                      strerror(errno));
}

bool output_close(Context *ctx, OutputFile *file) {
    bool written = !ferror(file->stream);
    written = fclose(file->stream) == 0 && written;
    bool ok = context_running(ctx);
    if (ok && (!written || rename(file->temporary, file->path) != 0))
        ok = run_failed(ctx, "%s: cannot write: %s; free some space or choose another place", file->path,
                        strerror(errno));
    if (!ok)
        remove(file->temporary);
    free(file->path);
    free(file->temporary);
    *file = (OutputFile){0};
    return ok;
}

bool file_write(Context *ctx, const char *path, const void *data, size_t size) {
    OutputFile file;
    if (!output_open(ctx, &file, path))
        return false;
    if (size)
        fwrite(data, 1, size, file.stream);
    return output_close(ctx, &file);
}
