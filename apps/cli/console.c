// The three styles of progress.
#include "console.h"

#include <stdio.h>
#include <string.h>

#include "../host/host.h"

Console console_open(void) {
    return (Console){host_errors_go_to_terminal() ? PROGRESS_BAR : PROGRESS_PLAIN, .start = host_seconds()};
}

static void clear_bar(Console *console) {
    if (console->bar_showing)
        fputs("\r\033[K", stderr);
    console->bar_showing = false;
}

// Control characters, which only an argument can bring, never reach the terminal.
static void print_text(const char *text, size_t length, bool as_json) {
    for (size_t i = 0; i < length; i++) {
        if (as_json && (text[i] == '"' || text[i] == '\\'))
            fputc('\\', stderr);
        fputc((unsigned char)text[i] < 0x20 ? '?' : text[i], stderr);
    }
}

static void say(Console *console, const char *kind, const char *text, size_t length) {
    bool as_json = console->style == PROGRESS_JSON;
    clear_bar(console);
    if (as_json)
        fprintf(stderr, "{\"event\": \"%s\", \"message\": \"", kind);
    else if (strcmp(kind, "note") != 0)
        fprintf(stderr, "sastrugi: %s: ", kind);
    print_text(text, length, as_json);
    fputs(as_json ? "\"}\n" : "\n", stderr);
    fflush(stderr);
}

static void draw_bar(Console *console, const char *activity, double fraction, double left) {
    enum { WIDTH = 28 };
    fputs("\r[", stderr);
    for (int i = 0; i < WIDTH; i++)
        fputc(i < fraction * WIDTH ? '#' : '.', stderr);
    fprintf(stderr, "] %3.0f%% %s", 100 * fraction, activity);
    if (left >= 0)
        fprintf(stderr, ", %d:%02d left", (int)(left + 0.99) / 60, (int)(left + 0.99) % 60);
    fputs("\033[K", stderr);
    console->bar_showing = true;
}

static void show_progress(Console *console, const char *activity, double fraction) {
    static const double intervals[] = {[PROGRESS_BAR] = 0.1, [PROGRESS_PLAIN] = 5, [PROGRESS_JSON] = 0.25};
    double time = host_seconds(), elapsed = time - console->start,
           left = fraction > 0.05 ? elapsed * (1 - fraction) / fraction : -1;
    if (strncmp(activity, console->activity, sizeof console->activity - 1) == 0 &&
        time - console->last_shown < intervals[console->style])
        return;
    snprintf(console->activity, sizeof console->activity, "%s", activity);
    console->last_shown = time;
    if (console->style == PROGRESS_JSON) {
        fprintf(stderr, "{\"event\": \"progress\", \"activity\": \"%s\", \"fraction\": %.4f, \"seconds\": %.3f",
                activity, fraction, elapsed);
        if (left >= 0)
            fprintf(stderr, ", \"seconds_left\": %.1f", left);
        fputs("}\n", stderr);
    } else if (console->style == PROGRESS_PLAIN) {
        fprintf(stderr, "%3.0f%% %6.2f s  %s\n", 100 * fraction, elapsed, activity);
    } else if (fraction < 1) {
        draw_bar(console, activity, fraction, left);
    } else {
        clear_bar(console);
    }
    fflush(stderr);
}

void console_listen(void *user, sas_event event, const char *text, double fraction) {
    Console *console = user;
    if (event == SAS_WARNING)
        say(console, "warning", text, strlen(text));
    else if (!console->quiet && event == SAS_NOTE)
        say(console, "note", text, strlen(text));
    else if (!console->quiet)
        show_progress(console, text, fraction);
}

void console_error(Console *console, const char *text) {
    say(console, "error", text, strlen(text));
}

void console_notes(Console *console, const char *lines) {
    while (*lines && !console->quiet) {
        size_t length = strcspn(lines, "\n");
        say(console, "note", lines, length);
        lines += length + (lines[length] != '\0');
    }
}
