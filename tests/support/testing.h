// What every test includes: cmocka, and assertions that it lacks.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/context.h"

#define assert_near(value, expected, tolerance)                                                                        \
    check_between(value, (expected) - (tolerance), (expected) + (tolerance), #value, __FILE__, __LINE__)
#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
// Asserts that an engine call succeeds, and shows the context's message when it does not.
#define assert_ok(ctx, call) check_ok(ctx, call, __FILE__, __LINE__)

void check_between(double value, double low, double high, const char *name, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_ok(const Context *ctx, bool ok, const char *file, int line);

bool thorough(void);             // whether SASTRUGI_THOROUGH asks for long runs
void skip_unless_thorough(void); // for a long validation
// For a long case, where others take the same paths through the code in a time that the sanitizers can afford.
void skip_if_sanitized(void);
bool is_sanitized(void);

typedef struct Path {
    char text[1024];
} Path;

// A path in a folder of this process's own, which is removed at exit.
Path scratch_path(const char *name);
Path scratch_file(const char *name, const char *content);
// A path under SASTRUGI_TEST_DATA. Skips the running test when the file is not there.
Path data_path(const char *name);
