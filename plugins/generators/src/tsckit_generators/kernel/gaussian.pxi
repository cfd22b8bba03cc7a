# Java's normal numbers, by Marsaglia's polar method: a point in the unit disc makes two of them.

cdef inline double draw_point(Random* random, double* a, double* b) noexcept nogil:
    """Returns the square of its distance from the centre."""
    cdef double square = 0
    while not 0 < square < 1:
        a[0] = 2 * uniform(random) - 1
        b[0] = 2 * uniform(random) - 1
        square = a[0] * a[0] + b[0] * b[0]
    return square


cdef inline double polar_factor(double square) noexcept nogil:
    """What turns the coordinates of such a point into normal numbers."""
    return sqrt(-2 * java_log(square) / square)


cdef inline double java_log(double q) noexcept nogil:
    """The logarithm of a normal positive number, rounded as Java's StrictMath rounds it.

    All three of its formulas are worked out, so that a loop over it can be vectorised.
    """
    cdef double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10
    cdef uint64_t bits
    memcpy(&bits, &q, 8)
    cdef int32_t top = bits >> 32 & 0xFFFFF
    cdef int32_t k = <int32_t>(bits >> 52) - 1023 + (top >= 0x6A09C)
    cdef double f = double_of(bits - (<uint64_t>k << 52)) - 1
    cdef double s = f / (2 + f), z = s * s, w = z * z, half_square = 0.5 * f * f
    cdef double rest = z * (
        6.666666666666735130e-01
        + w * (2.857142874366239149e-01
               + w * (1.818357216161805012e-01 + w * 1.479819860511658591e-01))
    ) + w * (
        3.999999999940941908e-01 + w * (2.222219843214978396e-01 + w * 1.531383769920937332e-01)
    )
    cdef double near_one = f * f * (0.5 - 0.33333333333333333 * f) - k * ln2_low
    cdef double far = half_square - (s * (half_square + rest) + k * ln2_low)
    cdef double correction = s * (f - rest) - k * ln2_low
    correction = far if (top >= 0x6147A) & (top <= 0x6B851) else correction
    correction = near_one if (top == 0) | (top >= 0xFFFFE) else correction
    return k * ln2_high - (correction - f)
