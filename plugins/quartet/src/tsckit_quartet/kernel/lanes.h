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

#define lanes_root_by_lane(vector) ({ \
    __auto_type roots_ = (vector); \
    for (unsigned lane_ = 0; lane_ < sizeof roots_ / 4; lane_++) \
        roots_[lane_] = __builtin_sqrtf(roots_[lane_]); \
    roots_; })

#if defined(__x86_64__) && !defined(__clang__)
/* GCC does not find the single instructions in the portable forms below, so they are named. */
#include <immintrin.h>

#define LANES_FUNCTION(T, features, name) static inline __attribute__((target(features))) T T##name

#define LANES_DEFINE(T, features, prefix) \
    LANES_FUNCTION(T, features, _of)(float value) { return prefix##_set1_ps(value); } \
    LANES_FUNCTION(T, features, _larger)(T a, T b) { return prefix##_max_ps(a, b); } \
    LANES_FUNCTION(T, features, _smaller)(T a, T b) { return prefix##_min_ps(a, b); } \
    LANES_FUNCTION(T, features, _root)(T a) { return prefix##_sqrt_ps(a); } \
    LANES_FUNCTION(T, features, _if_above)(T a, T b, T yes, T no) { \
        return T##_PICK(a, b, yes, no); } \
    LANES_FUNCTION(T, features, _add_if_above)(T a, T b, T sum, T step) { \
        return T##_ADD(>, _CMP_GT_OQ, a, b, sum, step); } \
    LANES_FUNCTION(T, features, _add_if_equal)(T a, T b, T sum, T step) { \
        return T##_ADD(==, _CMP_EQ_OQ, a, b, sum, step); } \
    LANES_FUNCTION(T, features, _tally_if_above)(T a, T b, T tally) { \
        return T##_TALLY(>, _CMP_GT_OQ, a, b, tally); } \
    LANES_FUNCTION(T, features, _tally_if_equal)(T a, T b, T tally) { \
        return T##_TALLY(==, _CMP_EQ_OQ, a, b, tally); }

#define float4_PICK(a, b, yes, no) lanes_pick(a > b, yes, no)
#define float4_ADD(is, code, a, b, sum, step) sum + lanes_pick(a is b, step, (lanes_like(a)){0})
#define float4_TALLY(is, code, a, b, tally) lanes_tally(a is b, tally)
#define float8_PICK float4_PICK
#define float8_ADD float4_ADD
#define float8_TALLY float4_TALLY
#define float16_PICK(a, b, yes, no) \
    _mm512_mask_mov_ps(no, _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ), yes)
/* With the intrinsics, GCC 12 copies each sum to another register and back at every step. */
#define MASKED(instruction, code, a, b, sum, step) ({ \
    __asm__(instruction " %2, %0, %0%{%1%}" \
            : "+v"(sum) : "Yk"(_mm512_cmp_ps_mask(a, b, code)), "v"(step)); \
    sum; })
#define float16_ADD(is, code, a, b, sum, step) MASKED("vaddps", code, a, b, sum, step)
#define float16_TALLY(is, code, a, b, tally) \
    MASKED("vpaddd", code, a, b, tally, _mm512_set1_epi32(1))

LANES_DEFINE(float4, "sse2", _mm)
LANES_DEFINE(float8, "avx2", _mm256)
LANES_DEFINE(float16, "avx512f", _mm512)

#define LANES_NAMED(name, like) \
    _Generic((like), float4: float4_##name, float8: float8_##name, float16: float16_##name)
#define LANES_CALL(name, a, ...) LANES_NAMED(name, a)(a, ##__VA_ARGS__)
#define lanes_of(like, value) LANES_NAMED(of, like)(value)
#define lanes_larger(a, b) LANES_CALL(larger, a, b)
#define lanes_smaller(a, b) LANES_CALL(smaller, a, b)
#define lanes_root(a) LANES_CALL(root, a)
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
#define lanes_if_above(a, b, yes, no) lanes_pick((a) > (b), yes, no)
#define lanes_add_if_above(a, b, sum, step) ((sum) + lanes_pick((a) > (b), step, lanes_of(a, 0)))
#define lanes_add_if_equal(a, b, sum, step) ((sum) + lanes_pick((a) == (b), step, lanes_of(a, 0)))
#define lanes_tally_if_above(a, b, tally) lanes_tally((a) > (b), tally)
#define lanes_tally_if_equal(a, b, tally) lanes_tally((a) == (b), tally)

#endif
#endif
