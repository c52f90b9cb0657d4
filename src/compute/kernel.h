// Kernels and their run-time dispatch.
//
// A file named *_kernels.c is compiled once for each instruction set. It defines its functions
// through KERNEL(name); a header declares them with DECLARE_KERNEL, and callers choose with
// PICK_KERNEL. Contraction into fused multiply-adds is off, so every variant gives the same bytes.
#pragma once

#include "compute/parallel.h"

typedef enum InstructionSet { ISA_BASELINE, ISA_AVX2, ISA_AVX512 } InstructionSet;

// The widest set that this processor runs.
InstructionSet instruction_set(void);

#ifndef KERNEL_ISA
#define KERNEL_ISA baseline
#endif
#define KERNEL_JOIN(name, isa) name##_##isa
#define KERNEL_NAME(name, isa) KERNEL_JOIN(name, isa)
#define KERNEL(name) KERNEL_NAME(name, KERNEL_ISA)

#define VECTOR_LOOP PRAGMA(omp simd)

#if defined(__x86_64__) && defined(SASTRUGI_WITHOUT_AVX512)
#define DECLARE_KERNEL(type, name) type name##_baseline, name##_avx2
#define PICK_KERNEL(name, isa) ((isa) == ISA_BASELINE ? name##_baseline : name##_avx2)
#elif defined(__x86_64__)
#define DECLARE_KERNEL(type, name) type name##_baseline, name##_avx2, name##_avx512
#define PICK_KERNEL(name, isa) ((isa) == ISA_AVX512 ? name##_avx512 : (isa) == ISA_AVX2 ? name##_avx2 : name##_baseline)
#else
#define DECLARE_KERNEL(type, name) type name##_baseline
#define PICK_KERNEL(name, isa) ((void)(isa), name##_baseline)
#endif
