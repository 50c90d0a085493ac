/* Instruction sets. The build compiles each file named *_kernels.c once for each of them, with ISA
 * defined as its name; the file exports one table of functions, and ISA_PICK chooses among them. */
#ifndef BASE_ISA_H
#define BASE_ISA_H

#include <stdbool.h>

typedef enum Isa { ISA_AUTO, ISA_BASELINE, ISA_AVX2, ISA_AVX512 } Isa;

#ifndef ISA
#define ISA baseline
#endif
#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define ISA_NAME(table) JOIN(table, ISA)
#define ISA_DECLARE(Type, table) extern const Type table##_baseline, table##_avx2, table##_avx512

#if defined(__x86_64__) && !defined(BASELINE_ONLY)
#define ISA_PICK(table, isa)                                                                       \
    ((isa) == ISA_AVX512 ? &table##_avx512 : (isa) == ISA_AVX2 ? &table##_avx2 : &table##_baseline)
#else
#define ISA_PICK(table, isa) ((void)(isa), &table##_baseline)
#endif

/* The widest set that this processor runs, or `limit` if that is narrower. */
static inline Isa isa_available(Isa limit)
{
    Isa best = ISA_BASELINE;
#if defined(__x86_64__) && !defined(BASELINE_ONLY)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        best = __builtin_cpu_supports("avx512vl") ? ISA_AVX512 : ISA_AVX2;
#endif
    return limit == ISA_AUTO || best < limit ? best : limit;
}

/* The SIMD registers of the set that is being compiled. */
#if defined(__AVX512F__)
enum { REGISTER_BYTES = 64 };
#elif defined(__AVX__)
enum { REGISTER_BYTES = 32 };
#else
enum { REGISTER_BYTES = 16 };
#endif

/* A function of its block sizes, compiled anew wherever they are constants. */
#define KERNEL static inline __attribute__((always_inline))

/* A loop whose length is a block size, unrolled so that small arrays become registers. */
#define UNROLLED_FOR _Pragma("GCC unroll 8") for

/* Calls kernel(size, ...), with a constant size where it is a common one. */
#define WITH_SIZE(size, kernel, ...)                                                               \
    ((size) == 3   ? kernel(3, __VA_ARGS__)                                                        \
     : (size) == 6 ? kernel(6, __VA_ARGS__)                                                        \
     : (size) == 2 ? kernel(2, __VA_ARGS__)                                                        \
     : (size) == 1 ? kernel(1, __VA_ARGS__)                                                        \
                   : kernel(size, __VA_ARGS__))

/* Calls kernel(height, width, ...), with constants for the common shapes of a block. */
#define WITH_SHAPE(height, width, kernel, ...)                                                     \
    ((height) == 3 && (width) == 6   ? kernel(3, 6, __VA_ARGS__)                                   \
     : (height) == 6 && (width) == 6 ? kernel(6, 6, __VA_ARGS__)                                   \
     : (height) == 2 && (width) == 3 ? kernel(2, 3, __VA_ARGS__)                                   \
     : (height) == 3 && (width) == 3 ? kernel(3, 3, __VA_ARGS__)                                   \
     : (height) == 2 && (width) == 2 ? kernel(2, 2, __VA_ARGS__)                                   \
     : (height) == 1 && (width) == 1 ? kernel(1, 1, __VA_ARGS__)                                   \
                                     : kernel(height, width, __VA_ARGS__))

#endif
