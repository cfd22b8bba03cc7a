from libc.stdint cimport int32_t, uint64_t


cdef extern from "lanes.h" nogil:
    # Cython knows no vectors. These base types only make it treat the three as distinct numbers
    # and pass their arithmetic and comparisons on to C unchanged.
    ctypedef float lanes2
    ctypedef double lanes4
    ctypedef long double lanes8

    # A return type that keeps a rarely run function out of the loops that call it.
    ctypedef int rare_int "TSCKIT_OUT_OF_LINE int"

    # Macros: where these say double, they take and give vectors. Give `choose` one comparison:
    # GCC 12 works out `&` of two lane by lane, and so too nested choices that share an outcome.
    double spread "lanes_of"(double like, double value)
    double choose "lanes_choose"(bint condition, double yes, double no)
    double smaller "lanes_smaller"(double a, double b)  # b if either is NaN
    double larger "lanes_larger"(double a, double b)
    double rebit "lanes_rebit"(double vector, int shift, uint64_t keep, uint64_t put)
    double gather "lanes_gather"(double like, const double* values, const int32_t* indexes)
    double top_lane "lanes_top"(double vector)
    double pair_of "lanes_pair"(double value)
    double divide "lanes_divide"(double above, double below)  # where `/` would insert a cast
    double first_lane "lanes_first"(double vector)
    double sum_lanes "lanes_sum"(double vector)

    void prefetch "__builtin_prefetch"(const void* address, int write, int locality)
    void fetch_line "tsckit_fetch_line"(const void* address)
    bint rarely "unlikely"(bint condition)


ctypedef fused lanes:
    lanes2
    lanes4
    lanes8


cdef inline lanes magnitude(lanes x) noexcept nogil:
    return rebit(x, 0, 0x7FFFFFFFFFFFFFFFULL, 0)


cdef inline lanes rough_log(lanes x) noexcept nogil:
    """The natural logarithm within 7e-5. Zero counts as 1e-308."""
    cdef lanes mantissa = rebit(x, 0, 0x000FFFFFFFFFFFFFULL, 0x3FF0000000000000ULL)
    # 4096 + 1023 + the exponent + (mantissa - 1): a logarithm made of straight pieces.
    cdef lanes pieces = rebit(x, 12, 0x0007FFFFFFFFFFFFULL, 0x40B0000000000000ULL)
    return (
        (pieces * 0.6931471805599453 - 3549.264029844)
        + mantissa * (2.113833351 - mantissa * 1.455194772)
        + mantissa * mantissa * mantissa * (0.440502739 - mantissa * 0.055459314)
    )


cdef inline lanes rough_exp(lanes x) noexcept nogil:
    """The exponential of a number that is not positive, within 1e-7. Below -32 counts as -32."""
    x = larger(x, -32.0)
    x = x * 0.015625
    x = 1.0 + x * (1.0 + x * (0.5 + x * (0.16666666666666666 + x * 0.041666666666666664)))
    for _ in range(6):
        x = x * x
    return x
