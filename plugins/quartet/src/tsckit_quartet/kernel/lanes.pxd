cdef extern from "lanes.h" nogil:
    # Cython knows no vectors. These base types only make it treat the three as distinct numbers
    # and pass their arithmetic on to C unchanged.
    ctypedef float float4
    ctypedef double float8
    ctypedef long double float16

    # Macros: where these say `float4`, they take and give vectors of any one width. Keep them out
    # of tuple assignments, where Cython would make a temporary of the declared type.
    float4 spread "lanes_of"(float4 like, float value)
    float lane_of "lanes_lane"(float4 vector, Py_ssize_t lane)
    float4 divide "lanes_divide"(float4 above, float4 below)  # where `/` would insert a cast
    float4 root "lanes_root"(float4 vector)
    float4 larger "lanes_larger"(float4 a, float4 b)
    float4 smaller "lanes_smaller"(float4 a, float4 b)
    float4 rebit "lanes_rebit"(float4 vector, int shift, unsigned keep, unsigned put)
    float4 one_more "lanes_one_more"(float4 tally)
    # The same value. GCC would otherwise finish one unrolled sum before it starts the next.
    float4 right_now "lanes_now"(float4 vector)
    void prefetch "__builtin_prefetch"(const void *address)
    # These compare a with b, lane by lane. Equal values are those with the same bits.
    float4 if_above "lanes_if_above"(float4 a, float4 b, float4 yes, float4 no)
    float4 add_if_above "lanes_add_if_above"(float4 a, float4 b, float4 total, float4 step)
    float4 add_if_equal "lanes_add_if_equal"(float4 a, float4 b, float4 total, float4 step)
    float4 tally_if_above "lanes_tally_if_above"(float4 a, float4 b, float4 tally)
    float4 tally_if_equal "lanes_tally_if_equal"(float4 a, float4 b, float4 tally)
    # These treat a lane as two counts of 16 bits. `halves_above` is -1 in the low half where a is
    # above b, and in the high half where c is above d. `halves_larger` takes counts below 2**15.
    float4 halves "lanes_halves"(float4 low, float4 high)
    float4 low_or_high "lanes_half_of"(float4 halves, int half)
    float4 halves_above "lanes_halves_above"(float4 a, float4 b, float4 c, float4 d)
    float4 halves_plus "lanes_halves_plus"(float4 a, float4 b)
    float4 halves_minus "lanes_halves_minus"(float4 a, float4 b)
    float4 halves_and "lanes_halves_and"(float4 a, float4 b)
    float4 halves_larger "lanes_halves_larger"(float4 a, float4 b)
    # Adds the products of signed halves, low with low and high with high, to integers of 32 bits.
    void add_half_products "lanes_add_half_products"(void *total, void *a, int b)
    float4 from_integers "lanes_from_integers"(float4 total)


ctypedef fused lanes:
    float4
    float8
    float16


cdef inline Py_ssize_t lane_count(lanes *like) noexcept nogil:
    return sizeof(lanes) // sizeof(float)


cdef inline lanes filled(lanes *like, float value) noexcept nogil:
    return spread(like[0], value)  # which is not read


cdef inline lanes *shifted(lanes *vectors, Py_ssize_t floats) noexcept nogil:
    # Vectors may start at any float.
    return <lanes *>(<float *>vectors + floats)


cdef inline lanes half_of(lanes counts, int half) noexcept nogil:
    return low_or_high(counts, half)


cdef inline lanes floats_of(lanes integers) noexcept nogil:
    return from_integers(integers)


cdef inline lanes new_tally(lanes *like) noexcept nogil:
    # From 2**23, adding 1 to a float's bits adds 1 to it. That leaves the busy float adders free.
    return filled(like, 0x800000)


cdef inline lanes tallied(lanes tally) noexcept nogil:
    return tally - <float>0x800000
