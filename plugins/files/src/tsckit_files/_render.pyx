"""Writes rows of numbers as text, each with the fewest digits that read back exactly."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from ._numbers cimport (
    LEAST_POWER, Powers, binary_exponent, leading_zeros, likely, powers_of_ten, uint128_t, unlikely,
)

cdef const Powers* POWERS = powers_of_ten()

cdef enum:
    LONGEST_NUMBER = 24
    SLACK = 48  # write_number may scribble this far

cdef uint64_t ZEROS = 0x3030303030303030ULL

cdef struct Decimal:
    uint64_t digits
    int power


cdef inline uint64_t scale(uint64_t value, int index) noexcept nogil:
    """The top word of a product with a power of ten, made odd if anything was cut off."""
    cdef uint128_t product = <uint128_t>POWERS.high[index] * value + (
        <uint128_t>POWERS.low[index] * value >> 64
    )
    return <uint64_t>(product >> 64) | (<uint64_t>product > 1)


cdef inline Decimal shortest(uint64_t bits) noexcept nogil:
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
    cdef uint64_t value = scale(4 * significand << shift, index)
    cdef uint64_t lower = scale((4 * significand - 2 + lopsided) << shift, index) + odd
    cdef uint64_t upper = scale((4 * significand + 2) << shift, index) - odd
    # At most one multiple of ten lies inside. Without one, take the nearest whole number inside.
    cdef uint64_t tens = upper // 40 * 10, below = value >> 2
    cdef uint64_t up = (lower > 4 * below) | (
        ((value & 3) + (below & 1) > 2) & (4 * below + 4 <= upper)
    )
    cdef uint64_t use_tens = -<uint64_t>(4 * tens >= lower)  # a mask: a branch would be random
    return Decimal((tens & use_tens) | ((below + up) & ~use_tens), power)


cdef inline uint64_t split_digits(uint64_t value) noexcept nogil:
    """Eight digits, one in each byte, the first in the lowest."""
    cdef uint64_t high = value * 109951163 >> 40
    value = high | (value - high * 10000) << 32
    high = (value * 10486 >> 20) & 0x0000007F0000007FULL
    value = high | (value - high * 100) << 16
    high = (value * 103 >> 10) & 0x000F000F000F000FULL
    return high | (value - high * 10) << 8


cdef inline int write_digits(char* out, uint64_t digits) noexcept nogil:
    """Write 17 digits, and return how many there are without the final zeros."""
    cdef uint64_t head = digits // 100000000, first = head // 100000000
    cdef uint64_t middle = split_digits(head - first * 100000000)
    cdef uint64_t tail = split_digits(digits - head * 100000000)
    cdef int count = 1
    if tail:
        count = 17 - (leading_zeros(tail) >> 3)
    elif middle:
        count = 9 - (leading_zeros(middle) >> 3)
    middle |= ZEROS
    tail |= ZEROS
    out[0] = <char>(c'0' + first)
    memcpy(out + 1, &middle, 8)
    memcpy(out + 9, &tail, 8)
    return count


cdef inline char* write_exponent(char* out, int exponent) noexcept nogil:
    out[0], out[1] = c'e', c'-' if exponent < 0 else c'+'
    exponent = -exponent if exponent < 0 else exponent
    if exponent >= 100:
        out[2] = c'0' + exponent // 100
        out += 1
    out[2], out[3] = c'0' + exponent // 10 % 10, c'0' + exponent % 10
    return out + 4


cdef inline char* write_number(char* out, double number) noexcept nogil:
    """Write a number that is not NaN as `repr` does, but a whole number without `.0`."""
    cdef uint64_t bits
    memcpy(&bits, &number, 8)
    out[0] = c'-'
    out += bits >> 63
    bits &= 0x7FFFFFFFFFFFFFFFULL
    if unlikely(bits == 0 or bits >> 52 == 0x7FF):
        memcpy(out, b"inf" if bits else b"0  ", 3)
        return out + (3 if bits else 1)
    cdef Decimal decimal = shortest(bits)
    while unlikely(decimal.digits < 1000000000000000ULL):
        decimal = Decimal(decimal.digits * 10, decimal.power - 1)
    cdef int lacking = decimal.digits < 10000000000000000ULL
    cdef uint64_t digits = decimal.digits * (1 + 9 * lacking)
    cdef int count, index, whole = decimal.power + 17 - lacking  # digits before the point
    cdef int start
    if likely(-4 < whole <= 1):
        # 0.00ddd and d.ddd share one path, since data is often a random mix of the two.
        memcpy(out, b"00000000", 8)
        start = 2 - whole
        count = write_digits(out + start, digits)
        out[0], out[1] = out[1], c'.'
        return out + start + count - (start + count == 2)
    count = write_digits(out + 1, digits)
    if 1 < whole <= 16:
        for index in range(whole):
            out[index] = out[index + 1]
        out[whole] = c'.'
        return out + (count + 1 if count > whole else whole)
    out[0], out[1] = out[1], c'.'
    return write_exponent(out + count + (count > 1), whole - 1)


cdef inline char* write_bytes(char* out, bytes text) except NULL:
    cdef Py_ssize_t length = len(text)
    if length:
        memcpy(out, <const char*>text, length)
    return out + length


cdef inline char* write_numbers(
    char* out, const double* values, Py_ssize_t count, char separator, bytes missing
) except NULL:
    cdef Py_ssize_t index
    for index in range(count):
        if likely(values[index] == values[index]):
            out = write_number(out, values[index])
        else:
            out = write_bytes(out, missing)
        out[0] = separator
        out += 1
    return out


cdef char* write_mixed(
    char* out, const double* values, list words, char separator, bytes missing
) except NULL:
    cdef Py_ssize_t index
    for index in range(len(words)):
        if words[index] is None or values[index] != values[index]:
            out = write_numbers(out, values + index, 1, separator, missing)
        elif 0 <= values[index] < len(<list>words[index]):
            out = write_bytes(out, (<list>words[index])[<Py_ssize_t>values[index]])
            out[0] = separator
            out += 1
        else:
            raise ValueError(f"column {index} has no category with the code {values[index]}")
    return out


def render_rows(
    const double[:, :, ::1] X not None, const int64_t[::1] lengths not None,
    list heads not None, list tails not None, *,
    bytes separator not None, bytes between_channels not None, bytes missing not None, list words,
):
    """For each case: its head, the first `lengths` values of each channel, then its tail.

    `words` is None, or gives for each column the spellings of its codes (None for numbers).
    """
    cdef Py_ssize_t row, channel, rows = X.shape[0], channels = X.shape[1], width = X.shape[2]
    if not rows == len(heads) == len(tails) == lengths.shape[0] or not channels or not width:
        raise ValueError("the arguments do not describe the same rows")
    if words is not None and len(words) != width:
        raise ValueError("words must have one entry for each column")
    cdef Py_ssize_t longest = width * (max(LONGEST_NUMBER, len(missing)) + 1)
    longest += len(between_channels)
    for spellings in words or ():
        if spellings is not None:
            longest += max(map(len, <list?>spellings), default=0)
    cdef Py_ssize_t size = rows * channels * longest + SLACK
    for row in range(rows):
        if not 0 < lengths[row] <= width:
            raise ValueError(f"case {row} has the length {lengths[row]}")
        size += len(<bytes?>heads[row]) + len(<bytes?>tails[row])
    cdef char gap = separator[0]
    cdef char* start = <char*>PyMem_Malloc(size)
    cdef char* out = start
    if start == NULL:
        raise MemoryError
    try:
        for row in range(rows):
            out = write_bytes(out, <bytes>heads[row])
            for channel in range(channels):
                if channel:
                    out = write_bytes(out, between_channels)
                if words is None:
                    out = write_numbers(out, &X[row, channel, 0], lengths[row], gap, missing) - 1
                else:
                    out = write_mixed(out, &X[row, channel, 0], words, gap, missing) - 1
            out = write_bytes(out, <bytes>tails[row])
        return start[:out - start]
    finally:
        PyMem_Free(start)
