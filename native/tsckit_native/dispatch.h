/* CPU dispatch for the Cython kernels.
 *
 * A kernel is written once, as `cdef inline` functions. Three one-line wrappers, declared with the
 * return types of dispatch.pxd, inline it whole for each instruction set; tsckit_cpu_level() picks
 * one.
 */
#ifndef TSCKIT_DISPATCH_H
#define TSCKIT_DISPATCH_H

#include <stdlib.h>
#include <string.h>

enum { TSCKIT_LEVEL_BASELINE, TSCKIT_LEVEL_AVX2, TSCKIT_LEVEL_AVX512 };

/* GCC's `flatten` inlines calls at every depth, and clang's only the first. So under clang, what
 * is declared `cdef inline` is always inlined. */
#ifdef __clang__
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline, unused))
#endif

#define TSCKIT_BASELINE __attribute__((flatten))

#if defined(__x86_64__)
/* Features rather than "arch=": GCC 12 will not inline across different arch settings. */
#define TSCKIT_AVX2_FEATURES "avx2,bmi,bmi2,fma,lzcnt,popcnt"
#define TSCKIT_AVX512_FEATURES TSCKIT_AVX2_FEATURES ",avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
#define TSCKIT_AVX2 __attribute__((target(TSCKIT_AVX2_FEATURES), flatten))
#define TSCKIT_AVX512 __attribute__((target(TSCKIT_AVX512_FEATURES), flatten))

static inline int tsckit_supported_level(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma"))
        return TSCKIT_LEVEL_BASELINE;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512cd") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return TSCKIT_LEVEL_AVX2;
    return TSCKIT_LEVEL_AVX512;
}
#else
#define TSCKIT_AVX2
#define TSCKIT_AVX512

static inline int tsckit_supported_level(void) { return TSCKIT_LEVEL_BASELINE; }
#endif

/* The best level that the processor has, capped by TSCKIT_CPU=baseline or avx2. */
static inline int tsckit_cpu_level(void) {
    const char *cap = getenv("TSCKIT_CPU");
    int level = tsckit_supported_level();
    if (cap && !strcmp(cap, "baseline")) return TSCKIT_LEVEL_BASELINE;
    if (cap && !strcmp(cap, "avx2") && level > TSCKIT_LEVEL_AVX2) return TSCKIT_LEVEL_AVX2;
    return level;
}

#endif
