/* Vectors of doubles, as wide as each instruction set allows, and the few operations on them
 * that C has no operator for. lanes.pxd declares them to Cython.
 */
#ifndef TSCKIT_LANES_H
#define TSCKIT_LANES_H

typedef double lanes2 __attribute__((vector_size(16), aligned(8)));
typedef double lanes4 __attribute__((vector_size(32), aligned(8)));
typedef double lanes8 __attribute__((vector_size(64), aligned(8)));

#define TSCKIT_OUT_OF_LINE __attribute__((noinline))

#define lanes_of(like, value) ((value) - (__typeof__((like) + 0)){0})

#define lanes_choose(condition, yes, no) ({ \
    __auto_type mask_ = (condition); \
    typedef double real_ __attribute__((vector_size(sizeof mask_))); \
    (real_)((mask_ & (__typeof__(mask_))((yes) - (real_){0})) | \
            (~mask_ & (__typeof__(mask_))((no) - (real_){0}))); })

#define lanes_smaller(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); \
    lanes_choose(a_ < b_, a_, b_); })
#define lanes_larger(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); \
    lanes_choose(a_ > b_, a_, b_); })

/* Reads each lane as an integer: ((lane >> shift) & keep) | put. */
#define lanes_rebit(vector, shift, keep, put) ({ \
    typedef unsigned long long bits_ __attribute__((vector_size(sizeof(vector)))); \
    (__typeof__((vector) + 0))((((bits_)(vector) >> (shift)) & (keep)) | (put)); })

#define lanes_pair(value) ((lanes2){value, value})
#define lanes_divide(above, below) ((above) / (below))
#define lanes_first(vector) ((vector)[0])

/* Adds halves until one lane is left. */
#define lanes_sum(vector) ({ \
    union { __typeof__((vector) + 0) all; lanes4 fours[2]; lanes2 twos[2]; } parts_; \
    parts_.all = (vector); \
    if (sizeof parts_.all == 64) parts_.fours[0] += parts_.fours[1]; \
    if (sizeof parts_.all >= 32) parts_.twos[0] += parts_.twos[1]; \
    parts_.twos[0][0] + parts_.twos[0][1]; })

#endif
