/* Vectors of floats, as wide as each instruction set allows, and the operations on them that C
 * has no operator for. Each gives the same bits at every width. lanes.pxd declares them to Cython.
 */
#ifndef TSCKIT_QUARTET_LANES_H
#define TSCKIT_QUARTET_LANES_H

typedef float float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float float8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef float float16 __attribute__((vector_size(64), aligned(4), may_alias));

#define lanes_like(vector) __typeof__((vector) + 0)
#define lanes_lane(vector, lane) ((vector)[lane])
#define lanes_divide(above, below) ((above) / (below))

/* Reads each lane as an integer: ((lane >> shift) & keep) | put. */
#define lanes_rebit(vector, shift, keep, put) ({ \
    typedef unsigned bits_ __attribute__((vector_size(sizeof(vector)))); \
    (lanes_like(vector))((((bits_)(vector) >> (shift)) & (keep)) | (put)); })

/* Quicker than comparing floats, from which it differs in telling 0 from -0. */
#define lanes_same(a, b) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof(a)))); \
    (bits_)(a) == (bits_)(b); })

#define lanes_pick(condition, yes, no) ({ \
    __auto_type mask_ = (condition); \
    (lanes_like(yes))((mask_ & (__typeof__(mask_))(yes)) | (~mask_ & (__typeof__(mask_))(no))); })

/* Adds 1 to the bits of each lane where the condition holds. */
#define lanes_tally(condition, tally) ({ \
    __auto_type holds_ = (condition); \
    (lanes_like(tally))((__typeof__(holds_))(tally) - holds_); })

#define lanes_one_more(tally) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof(tally)))); \
    (lanes_like(tally))((bits_)(tally) + 1); })

/* A lane can also hold two counts of 16 bits. Where a comparison holds, its half is -1. */
#define lanes_halves_with(a, operator, b) ({ \
    typedef unsigned short halves_ __attribute__((vector_size(sizeof(a)))); \
    (lanes_like(a))((halves_)(a) operator (halves_)(b)); })
#define lanes_halves_plus(a, b) lanes_halves_with(a, +, b)
#define lanes_halves_minus(a, b) lanes_halves_with(a, -, b)
#define lanes_halves_and(a, b) lanes_halves_with(a, &, b)

#define lanes_halves(low, high) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof(low)))); \
    typedef unsigned plain_ __attribute__((vector_size(sizeof(low)))); \
    (lanes_like(low))(((plain_)__builtin_convertvector(low, bits_) & 0xFFFF) | \
                      (plain_)__builtin_convertvector(high, bits_) << 16); })

#define lanes_from_integers(vector) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof(vector)))); \
    __builtin_convertvector((bits_)(vector), lanes_like(vector)); })

#define lanes_half_of(vector, half) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof(vector)))); \
    __builtin_convertvector((bits_)(vector) >> 16 * (half) & 0xFFFF, lanes_like(vector)); })

#define lanes_half_masks(low, high) (((low) & 0xFFFF) | ((high) & ~0xFFFF))

#define lanes_root_by_lane(vector) ({ \
    __auto_type roots_ = (vector); \
    for (unsigned lane_ = 0; lane_ < sizeof roots_ / 4; lane_++) \
        roots_[lane_] = __builtin_sqrtf(roots_[lane_]); \
    roots_; })

#define LANES_NAMED(name, like) \
    _Generic((like), float4: float4_##name, float8: float8_##name, float16: float16_##name)

#if defined(__x86_64__)
/* No compiler finds this instruction unless it is named. Pointers suit a caller of any width, and
 * clang inlines these functions only into a kernel with just the same features. */
#include <immintrin.h>

#include "dispatch.h"

#define HALF_PRODUCTS(T, features, prefix, Integers) \
    static inline __attribute__((target(features))) void T##_half_products(T *sum, T *a, int b) { \
        Integers products = prefix##_madd_epi16((Integers)*a, prefix##_set1_epi32(b)); \
        T total = (T)prefix##_add_epi32((Integers)*sum, products); \
        __asm__("" : "+v"(total)); /* or GCC 12 keeps it twice: as floats and as integers */ \
        *sum = total; }

HALF_PRODUCTS(float4, "sse2", _mm, __m128i)
HALF_PRODUCTS(float8, TSCKIT_AVX2_FEATURES, _mm256, __m256i)
HALF_PRODUCTS(float16, TSCKIT_AVX512_FEATURES, _mm512, __m512i)
#define lanes_add_half_products(sum, a, b) LANES_NAMED(half_products, *(sum))(sum, a, b)
#else
#define lanes_add_half_products(sum, a, b) ({ \
    typedef int bits_ __attribute__((vector_size(sizeof *(a)), aligned(4), may_alias)); \
    bits_ a_ = *(bits_ *)(a), low_ = ((a_ & 0xFFFF) ^ 0x8000) - 0x8000; \
    *(bits_ *)(sum) += low_ * (short)(b) + (a_ >> 16) * ((b) >> 16); })
#endif

#if defined(__x86_64__) && !defined(__clang__) && !defined(__NO_INLINE__)
/* GCC does not find the single instructions in the portable forms below, so they are named. These
 * functions must be inlined, since their callers would pass a wide vector in another way. */
#define LANES_FUNCTION(T, features, name) static inline __attribute__((target(features))) T T##name

#define LANES_DEFINE(T, features, prefix, Integers) \
    LANES_FUNCTION(T, features, _of)(float value) { return prefix##_set1_ps(value); } \
    LANES_FUNCTION(T, features, _larger)(T a, T b) { return prefix##_max_ps(a, b); } \
    LANES_FUNCTION(T, features, _smaller)(T a, T b) { return prefix##_min_ps(a, b); } \
    LANES_FUNCTION(T, features, _root)(T a) { return prefix##_sqrt_ps(a); } \
    LANES_FUNCTION(T, features, _now)(T a) { __asm__("" : "+v"(a)); return a; } \
    LANES_FUNCTION(T, features, _halves_larger)(T a, T b) { \
        return (T)prefix##_max_epi16((Integers)a, (Integers)b); } \
    LANES_FUNCTION(T, features, _halves_above)(T a, T b, T c, T d) { \
        return T##_HALVES(T##_ABOVE(a, b), T##_ABOVE(c, d)); } \
    LANES_FUNCTION(T, features, _if_above)(T a, T b, T yes, T no) { \
        return T##_PICK(T##_ABOVE(a, b), yes, no); } \
    LANES_FUNCTION(T, features, _add_if_above)(T a, T b, T sum, T step) { \
        return T##_ADD(T##_ABOVE(a, b), sum, step); } \
    LANES_FUNCTION(T, features, _add_if_equal)(T a, T b, T sum, T step) { \
        return T##_ADD(T##_SAME(a, b), sum, step); } \
    LANES_FUNCTION(T, features, _tally_if_above)(T a, T b, T tally) { \
        return T##_TALLY(T##_ABOVE(a, b), tally); } \
    LANES_FUNCTION(T, features, _tally_if_equal)(T a, T b, T tally) { \
        return T##_TALLY(T##_SAME(a, b), tally); }

#define float4_ABOVE(a, b) (a > b)
#define float4_SAME lanes_same
#define float4_PICK lanes_pick
#define float4_ADD(mask, sum, step) sum + lanes_pick(mask, step, (lanes_like(sum)){0})
#define float4_TALLY lanes_tally
#define float4_HALVES (float4)lanes_half_masks

#define float8_ABOVE float4_ABOVE
#define float8_SAME lanes_same
#define float8_PICK lanes_pick
#define float8_ADD float4_ADD
/* Unless the instruction is named, GCC 12 keeps a tally twice: as floats and as integers. */
#define float8_TALLY(mask, tally) ({ \
    __asm__("vpsubd %1, %0, %0" : "+x"(tally) : "x"(mask)); \
    tally; })
#define float8_HALVES(low, high) (float8)_mm256_blend_epi16((__m256i)low, (__m256i)high, 0xAA)

#define float16_ABOVE(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ)
#define float16_SAME(a, b) _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b)
#define float16_PICK(mask, yes, no) _mm512_mask_mov_ps(no, mask, yes)
/* With the intrinsics, GCC 12 copies each sum to another register and back at every step. */
#define MASKED(instruction, mask, sum, step) ({ \
    __asm__(instruction " %2, %0, %0%{%1%}" : "+v"(sum) : "Yk"(mask), "v"(step)); \
    sum; })
#define float16_ADD(mask, sum, step) MASKED("vaddps", mask, sum, step)
#define float16_TALLY(mask, tally) MASKED("vpaddd", mask, tally, _mm512_set1_epi32(1))
#define float16_HALVES(low, high) ({ \
    __m512i low_ = _mm512_maskz_mov_epi32(low, _mm512_set1_epi32(0xFFFF)); \
    (float16)_mm512_mask_or_epi32(low_, high, low_, _mm512_set1_epi32(~0xFFFF)); })

LANES_DEFINE(float4, "sse2", _mm, __m128i)
LANES_DEFINE(float8, "avx2", _mm256, __m256i)
LANES_DEFINE(float16, "avx512f,avx512bw", _mm512, __m512i)

#define LANES_CALL(name, a, ...) LANES_NAMED(name, a)(a, ##__VA_ARGS__)
#define lanes_of(like, value) LANES_NAMED(of, like)(value)
#define lanes_larger(a, b) LANES_CALL(larger, a, b)
#define lanes_smaller(a, b) LANES_CALL(smaller, a, b)
#define lanes_root(a) LANES_CALL(root, a)
#define lanes_now(a) LANES_CALL(now, a)
#define lanes_halves_larger(a, b) LANES_CALL(halves_larger, a, b)
#define lanes_halves_above(a, b, c, d) LANES_CALL(halves_above, a, b, c, d)
#define lanes_if_above(a, b, yes, no) LANES_CALL(if_above, a, b, yes, no)
#define lanes_add_if_above(a, b, sum, step) LANES_CALL(add_if_above, a, b, sum, step)
#define lanes_add_if_equal(a, b, sum, step) LANES_CALL(add_if_equal, a, b, sum, step)
#define lanes_tally_if_above(a, b, tally) LANES_CALL(tally_if_above, a, b, tally)
#define lanes_tally_if_equal(a, b, tally) LANES_CALL(tally_if_equal, a, b, tally)

#else

#define lanes_of(like, value) ((float)(value) - (lanes_like(like)){0})
#define lanes_larger(a, b) lanes_pick((a) > (b), a, b)
#define lanes_smaller(a, b) lanes_pick((a) < (b), a, b)
#define lanes_root lanes_root_by_lane
#define lanes_now(a) (a)
#define lanes_halves_larger(a, b) ({ \
    typedef short halves_ __attribute__((vector_size(sizeof(a)))); \
    halves_ a_ = (halves_)(a), b_ = (halves_)(b); \
    (lanes_like(a))lanes_pick(a_ > b_, a_, b_); })
#define lanes_halves_above(a, b, c, d) (lanes_like(a))lanes_half_masks((a) > (b), (c) > (d))
#define lanes_if_above(a, b, yes, no) lanes_pick((a) > (b), yes, no)
#define lanes_add_if_above(a, b, sum, step) ((sum) + lanes_pick((a) > (b), step, lanes_of(a, 0)))
#define lanes_add_if_equal(a, b, sum, step) \
    ((sum) + lanes_pick(lanes_same(a, b), step, lanes_of(a, 0)))
#define lanes_tally_if_above(a, b, tally) lanes_tally((a) > (b), tally)
#define lanes_tally_if_equal(a, b, tally) lanes_tally(lanes_same(a, b), tally)

#endif
#endif
