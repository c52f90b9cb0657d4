// Preloaded, it adds up the time that a program spends in the parallel loops of GCC's OpenMP, and prints it at the end.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef void Body(void *data);
typedef void Region(Body *body, void *data, unsigned threads, unsigned flags);
typedef void Loop(Body *body, void *data, unsigned threads, long first, long end, long step, long grain,
                  unsigned flags);
__attribute__((visibility("default"))) Region GOMP_parallel;
__attribute__((visibility("default"))) Loop GOMP_parallel_loop_nonmonotonic_dynamic;

static Region *region;
static Loop *loop;
static _Thread_local int depth;
static _Thread_local double seconds;

static void tick(int change) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (2 * depth + change == 1) // the outermost begins or ends
        seconds -= change * ((double)now.tv_sec + 1e-9 * (double)now.tv_nsec);
    depth += change;
}

void GOMP_parallel(Body *body, void *data, unsigned threads, unsigned flags) {
    tick(1), region(body, data, threads, flags), tick(-1);
}

void GOMP_parallel_loop_nonmonotonic_dynamic(Body *body, void *data, unsigned threads, long first, long end, long step,
                                             long grain, unsigned flags) {
    tick(1), loop(body, data, threads, first, end, step, grain, flags), tick(-1);
}

__attribute__((constructor)) static void begin(void) {
    void *found[] = {dlsym(RTLD_NEXT, "GOMP_parallel"), dlsym(RTLD_NEXT, "GOMP_parallel_loop_nonmonotonic_dynamic")};
    memcpy(&region, &found[0], sizeof region), memcpy(&loop, &found[1], sizeof loop);
}

__attribute__((destructor)) static void finish(void) {
    printf("%.6f\n", seconds);
}
