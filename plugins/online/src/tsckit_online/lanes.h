/* Vectors of doubles, as wide as each instruction set allows, and the few operations on them
 * that C has no operator for. lanes.pxd declares them to Cython.
 */
#ifndef TSCKIT_LANES_H
#define TSCKIT_LANES_H

typedef double lanes2 __attribute__((vector_size(16), aligned(8)));
typedef double lanes4 __attribute__((vector_size(32), aligned(8)));
typedef double lanes8 __attribute__((vector_size(64), aligned(8)));

#define TSCKIT_OUT_OF_LINE __attribute__((noinline))

/* Without the empty statement, GCC drops a function that does nothing but prefetch. */
#define tsckit_fetch_line(address) ({ __builtin_prefetch(address); __asm__ volatile(""); })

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

/* Each lane is values[its index]. Built in registers: a load of what was stored lane by lane stalls. */
#define lanes_gather(like, values, indexes) ({ \
    const double *from_ = (values); \
    const int *at_ = (indexes); \
    __builtin_choose_expr(sizeof(like) == 16, ((lanes2){from_[at_[0]], from_[at_[1]]}), \
    __builtin_choose_expr(sizeof(like) == 32, \
        ((lanes4){from_[at_[0]], from_[at_[1]], from_[at_[2]], from_[at_[3]]}), \
        ((lanes8){from_[at_[0]], from_[at_[1]], from_[at_[2]], from_[at_[3]], \
                  from_[at_[4]], from_[at_[5]], from_[at_[6]], from_[at_[7]]}))); })

#define lanes_top(vector) ({ \
    __auto_type all_ = (vector); \
    double top_ = all_[0]; \
    for (unsigned lane_ = 1; lane_ < sizeof all_ / sizeof top_; lane_++) \
        top_ = all_[lane_] > top_ ? all_[lane_] : top_; \
    top_; })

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
