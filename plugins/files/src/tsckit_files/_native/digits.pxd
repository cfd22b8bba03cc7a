"""Finds the fewest decimal digits that read back as the same double, many numbers at a time."""

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from tsckit_files._native.numbers cimport (
    LEAST_POWER, Powers, binary_exponent, likely, uint128_t, unlikely,
)

cdef enum:
    WINDOW = 256

cdef struct Decimal:
    uint64_t digits  # 16 or 17 of them
    int power

cdef struct Digits:
    # The 17 digits of each number. Those of zero, infinity and NaN mean nothing.
    uint8_t first[WINDOW]
    uint16_t pairs[8 * WINDOW]  # the other 16, as text
    int16_t whole[WINDOW]  # how many stand before the decimal point


cdef inline uint64_t scale(uint64_t value, int index, const Powers* powers) noexcept nogil:
    """The top word of a product with a power of ten, made odd if anything was cut off."""
    cdef uint128_t product = <uint128_t>powers.high[index] * value + (
        <uint128_t>powers.low[index] * value >> 64
    )
    return <uint64_t>(product >> 64) | (<uint64_t>product > 1)


cdef inline Decimal shortest_exactly(uint64_t bits, const Powers* powers) noexcept nogil:
    """The shortest decimal that rounds to a positive double (Giulietti's Schubfach method)."""
    cdef uint64_t significand = bits & 0xFFFFFFFFFFFFFULL
    cdef int exponent = <int>(bits >> 52)
    cdef int lopsided = (significand == 0) & (exponent > 1)
    if likely(exponent):
        significand |= 1ULL << 52
    exponent = max(exponent, 1) - 1075
    cdef int power = (exponent * 1262611 - lopsided * 524031) >> 22
    cdef int shift = exponent + binary_exponent(-power) + 1, index = -power - LEAST_POWER
    # The value and the ends of the interval that rounds to it, in quarters of 10**power.
    cdef uint64_t odd = significand & 1
    cdef uint64_t value = scale(4 * significand << shift, index, powers)
    cdef uint64_t lower = scale((4 * significand - 2 + lopsided) << shift, index, powers) + odd
    cdef uint64_t upper = scale((4 * significand + 2) << shift, index, powers) - odd
    # At most one multiple of ten lies inside. Without one, take the nearest whole number inside.
    cdef uint64_t tens = upper // 40 * 10, below = value >> 2
    cdef uint64_t up = (lower > 4 * below) | (
        ((value & 3) + (below & 1) > 2) & (4 * below + 4 <= upper)
    )
    cdef uint64_t digits = tens if 4 * tens >= lower else below + up
    while digits < 1000000000000000ULL:  # only for subnormal numbers
        digits, power = digits * 10, power - 1
    return Decimal(digits, power)


cdef inline Decimal shortest(uint64_t bits, const Powers* powers) noexcept nogil:
    """The same from one product, unless an end of the interval is too close to call."""
    cdef uint64_t fraction = bits & 0xFFFFFFFFFFFFFULL
    cdef int exponent = <int>(bits >> 52) - 1075
    if unlikely(fraction == 0 or <unsigned int>(exponent + 1074) >= 2046):
        return shortest_exactly(bits, powers) if 0 < bits < 0x7FF0000000000000ULL else Decimal(0, 0)
    cdef int power = (exponent * 1262611) >> 22
    cdef int shift = exponent + binary_exponent(-power) + 1, index = -power - LEAST_POWER
    cdef uint64_t significand = (fraction | 1ULL << 52) << shift, high = powers.high[index]
    cdef uint128_t value = <uint128_t>high * significand + (
        <uint128_t>powers.low[index] * significand >> 64
    )
    cdef uint64_t below = <uint64_t>(value >> 64), part = <uint64_t>value, tens = below // 10 * 10
    # With 60 bits after the point: how far the interval reaches, and the multiples of ten around.
    cdef uint64_t reach = high >> (5 - shift)
    cdef uint64_t down = (below - tens) << 60 | part >> 4, up = (10ULL << 60) - down
    if unlikely(down - reach + 4 < 8 or up - reach + 4 < 8 or part - (1ULL << 63) + 4 < 8):
        return shortest_exactly(bits, powers)
    cdef uint64_t use_tens = -<uint64_t>(min(down, up) < reach)  # a mask: a branch would be random
    tens += 10 * <uint64_t>(up < reach)
    return Decimal((tens & use_tens) | ((below + (part >> 63)) & ~use_tens), power)


cdef inline void find_digits(
    const double* values, Py_ssize_t count, const Powers* powers, Digits* out
) noexcept nogil:
    """Fill `out` for up to WINDOW numbers. The loops that halve the digits become vector code."""
    cdef uint32_t[2 * WINDOW] eights
    cdef uint16_t[4 * WINDOW] fours
    cdef uint16_t[8 * WINDOW] twos
    cdef uint64_t bits, digits, head
    cdef Decimal decimal
    cdef Py_ssize_t index
    cdef int lacking
    cdef uint16_t high
    for index in range(count):
        memcpy(&bits, values + index, 8)
        decimal = shortest(bits & 0x7FFFFFFFFFFFFFFFULL, powers)
        lacking = decimal.digits < 10000000000000000ULL
        digits = decimal.digits * (1 + 9 * lacking)
        head = digits // 100000000
        out.whole[index] = decimal.power + 17 - lacking
        out.first[index] = <uint32_t>head // 100000000
        eights[2 * index] = <uint32_t>head % 100000000
        eights[2 * index + 1] = digits - head * 100000000
    for index in range(2 * count):
        fours[2 * index], fours[2 * index + 1] = eights[index] // 10000, eights[index] % 10000
    for index in range(4 * count):
        twos[2 * index], twos[2 * index + 1] = fours[index] // 100, fours[index] % 100
    for index in range(8 * count):
        high = twos[index] // 10
        out.pairs[index] = 0x3030 + high + ((twos[index] - 10 * high) << 8)
