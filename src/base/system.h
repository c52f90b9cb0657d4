// The operating system: clocks, cores, memory and files. Only this and child.h make system calls.
#pragma once

#include <stdio.h>

#include "base/memory.h"

double system_seconds(void); // monotonic
int system_cores(void);
double system_memory(void);      // bytes installed
double system_memory_used(void); // bytes resident now, or 0 where unknown

// Makes the calling thread read and write numbers with a decimal point until the matching leave.
void *system_enter_plain_locale(void);
void system_leave_plain_locale(void *previous);

// Reads a regular file whole, with a NUL after `count`. A missing or unreadable file is bad input.
bool file_read(Context *ctx, const char *path, Bytes *content);
// Opens a regular file for reading in pieces, and gives its size. NULL on failure, which is bad input.
FILE *file_open(Context *ctx, const char *path, size_t *size);
bool file_exists(const char *path);
bool folder_exists(const char *path);
// Changes the letter case of `path`, from byte `start` on, to that of an existing file. False without one.
bool file_match_case(char *path, size_t start);
// Offers the name of everything in the folder that `path` lies in, in any order, until the visitor gives false.
typedef bool NameVisitor(Context *ctx, void *user, const char *name);
bool folder_visit(Context *ctx, const char *path, NameVisitor *visit, void *user);
bool file_is_same(const char *a, const char *b);
// Bad input unless a file could be created at `path`.
bool file_check_writable(Context *ctx, const char *path);

// A function of one of our own modules, which stays loaded. The module is looked for where a build, an install or a
// wheel puts it, from this code's own file, and then at `built_path`. NULL after writing the cause to `error`.
typedef void AnyFunction(void);
AnyFunction *system_load_function(const char *built_path, const char *name, char *error, size_t error_size);
// The same for another project's library, of which many functions are needed. Each is stored at its offset in `table`.
typedef struct Import {
    const char *name;
    size_t offset;
} Import;
bool system_import(const char *library, const Import *imports, size_t count, void *table, char *error,
                   size_t error_size);

// Creates a folder and those above it, unless they exist. Failure is bad input.
bool folder_create(Context *ctx, const char *path);
// Removes the files in a folder whose names start with one of `starts`, which ends with NULL; then the folder, if that
// leaves it empty.
void folder_remove(const char *path, const char *const *starts);

// Another program, fed through its standard input. No shell is involved.
typedef struct Consumer {
    int process, input;
    FILE *complaints;
} Consumer;

// Whether a folder of PATH holds a program of that name.
bool system_has_program(const char *name);
// `arguments` starts with the program's name and ends with NULL.
bool consumer_start(Context *ctx, Consumer *consumer, const char *const *arguments);
// The same for a program whose standard output is to be read. Reading gives fewer bytes only at its end.
bool consumer_ask(Context *ctx, Consumer *consumer, const char *const *arguments);
size_t consumer_read(Consumer *consumer, void *data, size_t size);
// False when the program has stopped reading; consumer_finish then says why.
bool consumer_feed(Consumer *consumer, const void *data, size_t size);
// Ends the input and waits, or stops the program if the run has failed. Its own failure is the run's.
bool consumer_finish(Context *ctx, Consumer *consumer, const char *name);

// A file that appears under its name only when it is complete.
typedef struct OutputFile {
    FILE *stream;
    char *path, *temporary;
} OutputFile;

bool output_open(Context *ctx, OutputFile *file, const char *path);
// Waits until what was written is on the disk, so that it outlasts a loss of power.
bool output_flush(Context *ctx, OutputFile *file);
// Renames the file into place if the run is still sound and every write succeeded; else removes it.
bool output_close(Context *ctx, OutputFile *file);
bool file_write(Context *ctx, const char *path, const void *data, size_t size);
