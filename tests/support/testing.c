// Assertions and scratch files for tests.
#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier)
#include "support/testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_between(double value, double low, double high, const char *name, const char *file, int line) {
    if (value >= low && value <= high)
        return;
    print_error("%s is %.9g, outside %.9g to %.9g\n", name, value, low, high);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

void check_ok(const Context *ctx, bool ok, const char *file, int line) {
    if (ok)
        return;
    print_error("failed: %s\n", ctx->message);
    _fail(file, line);
}

static char scratch_folder[512];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

Path scratch_path(const char *name) {
    if (!scratch_folder[0]) {
        const char *base = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/sastrugi-test-XXXXXX", base ? base : "/tmp");
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch);
    }
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch_folder, name);
    return path;
}

Path scratch_file(const char *name, const char *content) {
    Path path = scratch_path(name);
    FILE *file = fopen(path.text, "wb");
    assert_non_null(file);
    fputs(content, file);
    assert_int_equal(fclose(file), 0);
    return path;
}

Path data_path(const char *name) {
    const char *base = getenv("SASTRUGI_TEST_DATA");
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", base ? base : "../shared/data", name);
    if (access(path.text, R_OK) != 0)
        skip();
    return path;
}

bool thorough(void) {
    return getenv("SASTRUGI_THOROUGH") != NULL;
}

bool is_sanitized(void) {
#if defined(__SANITIZE_ADDRESS__)
    return true;
#else
    return false;
#endif
}

void skip_unless_thorough(void) {
    if (!thorough())
        skip();
}

void skip_if_sanitized(void) {
    if (is_sanitized())
        skip();
}
