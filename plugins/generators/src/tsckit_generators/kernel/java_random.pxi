# The sequence of java.util.Random, whose algorithm is part of the Java specification.

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

# The 48-bit state is kept in the top of a 64-bit word, where overflow does the modulo.
cdef uint64_t MULTIPLIER = 0x5DEECE66D
cdef uint64_t INCREMENT = 11 << 16


cdef struct Random:
    uint64_t state
    double spare_gaussian
    bint has_spare


cdef inline Random seeded(int64_t seed) noexcept nogil:
    return Random((<uint64_t>seed ^ MULTIPLIER) << 16, 0, False)


cdef inline uint64_t successor(uint64_t state) noexcept nogil:
    return state * MULTIPLIER + INCREMENT


cdef inline double uniform_of(uint64_t first, uint64_t second) noexcept nogil:
    """The number in [0, 1) that two successive states make."""
    return <int64_t>((first >> 38 << 27) + (second >> 37)) * (1 / 9007199254740992.0)


cdef inline double uniform(Random* random) noexcept nogil:
    cdef uint64_t first = successor(random.state)
    random.state = successor(first)
    return uniform_of(first, random.state)


cdef inline uint32_t integer(Random* random, uint32_t bound) noexcept nogil:
    cdef uint32_t bits
    while True:
        random.state = successor(random.state)
        bits = random.state >> 33
        if bound & (bound - 1) == 0:
            return <uint64_t>bound * bits >> 31
        if bits - bits % bound + (bound - 1) <= 0x7FFFFFFF:
            return bits % bound


cdef inline bint chance(Random* random, uint32_t percent) noexcept nogil:
    return integer(random, 100) < percent


cdef inline double java_log(double q) noexcept nogil:
    """The logarithm of a normal positive number, rounded as Java's StrictMath rounds it."""
    cdef double ln2_high = 6.93147180369123816490e-01, ln2_low = 1.90821492927058770002e-10
    cdef double f, s, z, w, rest, half_square
    cdef int64_t bits
    memcpy(&bits, &q, 8)
    cdef int64_t top = bits >> 32 & 0xFFFFF
    cdef int64_t k = (bits >> 52) - 1023 + (top >= 0x6A09C)
    bits -= <uint64_t>k << 52
    memcpy(&f, &bits, 8)
    f -= 1
    if top == 0 or top >= 0xFFFFE:
        rest = f * f * (0.5 - 0.33333333333333333 * f)
        return k * ln2_high - ((rest - k * ln2_low) - f)
    s = f / (2 + f)
    z = s * s
    w = z * z
    rest = z * (
        6.666666666666735130e-01
        + w * (2.857142874366239149e-01
               + w * (1.818357216161805012e-01 + w * 1.479819860511658591e-01))
    ) + w * (
        3.999999999940941908e-01 + w * (2.222219843214978396e-01 + w * 1.531383769920937332e-01)
    )
    if 0x6147A <= top <= 0x6B851:
        half_square = 0.5 * f * f
        return k * ln2_high - ((half_square - (s * (half_square + rest) + k * ln2_low)) - f)
    return k * ln2_high - ((s * (f - rest) - k * ln2_low) - f)


cdef inline double gaussian(Random* random) noexcept nogil:
    """Marsaglia's polar method, which makes two values at a time."""
    cdef double a, b, q, factor
    random.has_spare = not random.has_spare
    if not random.has_spare:
        return random.spare_gaussian
    while True:
        a = 2 * uniform(random) - 1
        b = 2 * uniform(random) - 1
        q = a * a + b * b
        if 0 < q < 1:
            break
    factor = sqrt(-2 * java_log(q) / q)
    random.spare_gaussian = b * factor
    return a * factor
