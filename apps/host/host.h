// The operating system, for the command and the viewer. They make no system call but these.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { LONGEST_PATH = 2048 };

typedef struct Path {
    char text[LONGEST_PATH];
} Path;

// Empty if it would be too long.
#if defined(__GNUC__)
__attribute__((format(printf, 1, 2)))
#endif
Path path_of(const char *format, ...);

double host_seconds(void); // monotonic
int host_cores(void);      // of the machine, whichever this process is bound to
bool host_errors_go_to_terminal(void);
bool host_random(void *bytes, size_t count);

// Calls `stop` on Ctrl-C and the like, in a signal handler. A closed pipe or a full quota becomes an error in writing.
void host_catch_stops(void (*stop)(int));
// Or holds those back, from this thread and all that it starts, until the wait.
void host_hold_stops(void);
void host_wait_for_stop(void);

Path host_own_folder(void); // of this program; empty if unknown
// A new folder for temporary files, which only the user can open. False with errno.
bool host_private_folder(const char *stem, Path *folder);
bool host_make_folder(const char *path);
void host_remove_folder(const char *path); // with all in it
// Offers the name of each file in it.
void host_visit_files(const char *folder, void (*visit)(void *user, const char *name), void *user);
bool host_can_read(const char *path);
long long host_file_size(const char *path); // -1 unless it is a regular file
// Programs that are started later do not inherit it. One to write must be new.
FILE *host_open(const char *path, bool to_write);

// `arguments` starts with the program's path and ends with NULL.
void host_become(char *const *arguments); // returns only on failure
// With no input, and its errors written to `log`. Returns the process, or 0.
long host_start(char *const *arguments, const char *log);
bool host_has_ended(long process, int *code); // once true, the process is forgotten
void host_kill(long process);
void host_show_in_browser(const char *path);
