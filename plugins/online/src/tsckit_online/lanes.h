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

#define lanes_sum(vector) ({ \
    __auto_type all_ = (vector); \
    enum { last_ = sizeof all_ / 8 - 1 }; \
    lanes4 four_ = __builtin_shufflevector(all_, all_, 0, 1, 2 & last_, 3 & last_); \
    if (last_ == 7) \
        four_ += __builtin_shufflevector(all_, all_, 4 & last_, 5 & last_, 6 & last_, last_); \
    lanes2 two_ = __builtin_shufflevector(four_, four_, 0, 1); \
    if (last_ > 1) two_ += __builtin_shufflevector(four_, four_, 2, 3); \
    two_[0] + two_[1]; })

#endif
