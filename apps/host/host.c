// The host on POSIX systems.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "host.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if defined(__APPLE__)
#include <mach-o/dyld.h>
extern char **environ;
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

static const int STOPS[] = {SIGINT, SIGTERM, SIGHUP};
enum { STOP_COUNT = sizeof STOPS / sizeof *STOPS };

Path path_of(const char *format, ...) {
    Path path;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= LONGEST_PATH)
        path.text[0] = '\0';
    return path;
}

double host_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int host_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (int)cores : 1;
}

bool host_errors_go_to_terminal(void) {
    return isatty(STDERR_FILENO);
}

bool host_random(void *bytes, size_t count) {
    return getentropy(bytes, count) == 0;
}

// A signal may arrive twice, from a terminal and from a wrapper, so none ends the process outright.
void host_catch_stops(void (*stop)(int)) {
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART};
    for (int k = 0; k < STOP_COUNT; k++)
        sigaction(STOPS[k], &action, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static sigset_t stops(void) {
    sigset_t set;
    sigemptyset(&set);
    for (int k = 0; k < STOP_COUNT; k++)
        sigaddset(&set, STOPS[k]);
    return set;
}

void host_hold_stops(void) {
    sigset_t set = stops();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    signal(SIGPIPE, SIG_IGN);
}

void host_wait_for_stop(void) {
    sigset_t set = stops();
    sigwait(&set, &(int){0});
}

Path host_own_folder(void) {
    Path own = {{0}};
#if defined(__APPLE__)
    bool found = _NSGetExecutablePath(own.text, &(uint32_t){LONGEST_PATH}) == 0;
#else
    bool found = readlink("/proc/self/exe", own.text, LONGEST_PATH - 1) > 0;
#endif
    char *end = found ? strrchr(own.text, '/') : NULL;
    *(end ? end : own.text) = '\0';
    return own;
}

bool host_private_folder(const char *stem, Path *folder) {
    const char *temporary = getenv("TMPDIR");
    *folder = path_of("%s/%s-XXXXXX", temporary && temporary[0] == '/' ? temporary : "/tmp", stem);
    return mkdtemp(folder->text) != NULL;
}

bool host_make_folder(const char *path) {
    return mkdir(path, 0700) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void host_remove_folder(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void host_visit_files(const char *folder, void (*visit)(void *user, const char *name), void *user) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_type != DT_DIR)
            visit(user, entry->d_name);
    if (entries)
        closedir(entries);
}

bool host_can_read(const char *path) {
    return access(path, R_OK) == 0;
}

long long host_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (long long)status.st_size : -1;
}

FILE *host_open(const char *path, bool to_write) {
    return fopen(path, to_write ? "wbxe" : "rbe");
}

void host_become(char *const *arguments) {
    execv(arguments[0], arguments);
}

// The child gets no blocked signals.
static long spawn(char *const *arguments, const posix_spawn_file_actions_t *actions) {
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none), posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t process = 0;
    bool ok = posix_spawnp(&process, arguments[0], actions, &attributes, arguments, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    return ok ? process : 0;
}

long host_start(char *const *arguments, const char *log) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
    long process = spawn(arguments, &actions);
    posix_spawn_file_actions_destroy(&actions);
    return process;
}

bool host_has_ended(long process, int *code) {
    int status;
    if (waitpid((pid_t)process, &status, WNOHANG) != process)
        return false;
    *code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return true;
}

void host_kill(long process) {
    kill((pid_t)process, SIGKILL);
    waitpid((pid_t)process, NULL, 0);
}

void host_show_in_browser(const char *path) {
    spawn((char *[]){OPENER, (char *)path, NULL}, NULL);
}
