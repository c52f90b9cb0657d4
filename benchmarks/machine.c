// The machine's limits with all cores: its rate of arithmetic, its memory's bandwidth, and how long a line of cache
// takes to pass between two cores.
#include <math.h>
#include <stdio.h>

#include "base/system.h"
#include "compute/kernel.h"
#include "compute/parallel.h"

enum { TRIES = 7, CHAINS = 12, ROUNDS = 20000000, FLOATS = 1 << 26, PASSES = 200000 };

// Products and sums are not fused, as in the engine.
#define DEFINE_CHAINS(name, bytes, attribute)                                                                          \
    attribute static double name(float seed) { /* NOLINT(bugprone-macro-parentheses) */                                \
        typedef float Lanes __attribute__((vector_size(bytes)));                                                       \
        Lanes chains[CHAINS];                                                                                          \
        for (int k = 0; k < CHAINS; k++)                                                                               \
            chains[k] = seed * (float)(k + 1) + (Lanes){0};                                                            \
        for (int round = 0; round < ROUNDS; round++) {                                                                 \
            PRAGMA(GCC unroll 12)                                                                                      \
            for (int k = 0; k < CHAINS; k++)                                                                           \
                chains[k] = k % 2 ? chains[k] * seed : chains[k] + seed;                                               \
        }                                                                                                              \
        for (int k = 1; k < CHAINS; k++)                                                                               \
            chains[0] += chains[k];                                                                                    \
        return chains[0][0] > 0 ? (double)ROUNDS * CHAINS * (bytes) / sizeof(float) : 0;                               \
    }

DEFINE_CHAINS(run_baseline, 16, )
#if defined(__x86_64__)
DEFINE_CHAINS(run_avx2, 32, __attribute__((target("avx2"))))
DEFINE_CHAINS(run_avx512, 64, __attribute__((target("avx512f"))))
#else
#define run_avx2 run_baseline
#define run_avx512 run_baseline
#endif

static double operations(void) {
    volatile float seed = 1;
    InstructionSet isa = instruction_set();
    double sum = 0;
    PRAGMA(omp parallel num_threads(system_cores()) reduction(+ : sum))
    sum += (isa == ISA_AVX512 ? run_avx512 : isa == ISA_AVX2 ? run_avx2 : run_baseline)(seed);
    return sum;
}

// Each sum reads two floats and writes one back.
static double bytes_streamed(float *to, const float *from) {
    PRAGMA(omp parallel for simd schedule(static) num_threads(system_cores()))
    for (size_t i = 0; i < FLOATS; i++)
        to[i] += from[i];
    return 3.0 * FLOATS * sizeof(float);
}

static double seconds_a_pass(void) {
    static atomic_int turn;
    double start = system_seconds();
    PRAGMA(omp parallel num_threads(system_cores() > 1 ? 2 : 1))
    for (int k = stint_of(2).index, stride = 2 / (int)(stint_of(2).end - stint_of(2).first); k < PASSES; k += stride) {
        while (atomic_load_explicit(&turn, memory_order_acquire) != k)
            continue;
        atomic_store_explicit(&turn, k + 1, memory_order_release);
    }
    return (system_seconds() - start) / PASSES;
}

int main(void) {
    float *to = malloc(2 * sizeof(float) * FLOATS);
    if (!to)
        return 1;
    for (size_t i = 0; i < 2 * (size_t)FLOATS; i++)
        to[i] = 1;
    double rate = 0, bandwidth = 0;
    for (int k = 0; k < TRIES; k++) {
        double start = system_seconds(), count = operations(), middle = system_seconds();
        double bytes = bytes_streamed(to, to + FLOATS), end = system_seconds();
        rate = fmax(rate, count / (middle - start)), bandwidth = fmax(bandwidth, bytes / (end - middle));
    }
    printf("%g %g %g\n", rate, bandwidth, seconds_a_pass());
    free(to);
    return 0;
}
