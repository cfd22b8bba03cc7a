# The sequence of java.util.Random, whose algorithm is part of the Java specification.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

# The 48-bit state is kept in the top of a 64-bit word, where overflow does the modulo.
cdef extern from *:
    """
    #define MULTIPLIER 0x5DEECE66DULL
    #define INCREMENT (11ULL << 16)
    """
    const uint64_t MULTIPLIER, INCREMENT


cdef struct Random:
    uint64_t state


cdef inline Random seeded(int64_t seed) noexcept nogil:
    return Random((<uint64_t>seed ^ MULTIPLIER) << 16)


cdef inline uint64_t successor(uint64_t state) noexcept nogil:
    return state * MULTIPLIER + INCREMENT


cdef inline double uniform_of(uint64_t first, uint64_t second) noexcept nogil:
    """The number in [0, 1) that two successive states make."""
    return <int64_t>((first >> 38 << 27) + (second >> 37)) * (1 / 9007199254740992.0)


cdef inline double double_of(uint64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, 8)
    return x


cdef inline double centred_of(uint64_t first, uint64_t second) noexcept nogil:
    """Exactly `2 * uniform_of(...) - 1`, without the conversion that AVX2 lacks.

    The bits become the mantissas of a number from 2 to 4 and of one from 1 to 2.
    """
    cdef double high = double_of(first >> 38 << 26 | 0x4000000000000000ULL)
    return (high - 4) + double_of(second >> 37 | 0x3FF0000000000000ULL)


cdef inline double uniform(Random* random) noexcept nogil:
    """The second state is worked out from the old one too, so that it need not wait."""
    cdef uint64_t first = successor(random.state)
    random.state = random.state * (MULTIPLIER * MULTIPLIER) + successor(INCREMENT)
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
