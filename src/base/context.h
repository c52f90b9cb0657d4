// What every engine call carries: the first error, warnings, progress, cancellation and budgets.
//
// Functions that can fail take a Context and return false after recording why.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#else
#define PRINTF_LIKE(text, first)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// The values are the command's exit codes.
typedef enum Status { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_BAD_INPUT = 2, STATUS_CANCELLED = 130 } Status;

typedef enum Event { EVENT_NOTE, EVENT_WARNING, EVENT_PROGRESS } Event;
typedef void Listener(void *user, Event event, const char *text, double fraction);

// What a run's memory goes to. Each store outlasts its stage, so their estimates add up.
typedef enum MemoryUse {
    FOR_SITES,
    FOR_SURFELS,
    FOR_AIR,
    FOR_GRID,
    FOR_PARTICLES,
    FOR_WALLS,     // near them
    FOR_SCRATCH,   // what a solver's grid or equations grow to as it runs
    FOR_LOADED,    // the grids and particles of a state, which a solver's estimate includes
    FOR_SURFACING, // of those; it takes the place of what the solver has freed
    FOR_MESH,
    FOR_TERRAIN,
    FOR_CLOUD,
    FOR_PICTURE,
    FOR_STAGING,  // its backdrop and caustics
    FOR_TEXTURES, // the scene's, once decoded
    FOR_LIBRARIES,
    MEMORY_USES,
} MemoryUse;

typedef struct Context {
    _Atomic Status status;
    char message[1024];
    char **warnings;
    size_t warning_count;
    Listener *listener; // optional
    void *listener_data;
    double progress_start, progress_share; // the part of the stage that the current task covers
    double progress;                       // as last reported
    double stage_start, stage_share;       // the part of the whole run that the stage covers
    atomic_bool cancelled;
    int threads;
    uint64_t seed;
    double deadline;               // system_seconds() at which refinement stops; infinite without a limit
    double memory_limit;           // bytes
    double expected[MEMORY_USES];  // bytes, as estimated before each was made
    struct Device *device;         // on which solvers run, if they can; or NULL
    const struct Cluster *cluster; // the processes that share the run; or NULL
} Context;

void context_open(Context *ctx);
void context_close(Context *ctx);

// Keeps the first failure only. Safe on any thread.
void context_record(Context *ctx, Status status, const char *format, ...) PRINTF_LIKE(3, 4);
// Record an error and yield false. A message names the place, the cause and what to do.
#define bad_input(ctx, ...) (context_record(ctx, STATUS_BAD_INPUT, __VA_ARGS__), false)
#define run_failed(ctx, ...) (context_record(ctx, STATUS_FAILED, __VA_ARGS__), false)

// Puts a place before the message of bad input that was recorded.
void context_locate(Context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);

// These four call the listener, so they belong outside parallel loops.
void context_warn(Context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);
void context_note(Context *ctx, const char *format, ...) PRINTF_LIKE(2, 3);
void context_begin_task(Context *ctx, double start, double share);
// Reports how far the current task is, from 0 to 1. False when the run has failed or was cancelled.
bool context_progress(Context *ctx, const char *activity, double fraction);

// False when the run has failed or was cancelled. Cheap and safe on any thread.
bool context_running(Context *ctx);
bool context_past_deadline(const Context *ctx);
// Notes an estimate while a stage is being set up, for run/estimate.h. The greatest for each use counts.
static inline void context_expect(Context *ctx, MemoryUse use, double bytes) {
    ctx->expected[use] = bytes > ctx->expected[use] ? bytes : ctx->expected[use];
}
