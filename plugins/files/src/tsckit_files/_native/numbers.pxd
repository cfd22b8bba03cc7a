"""Correctly rounded conversion of decimal text to doubles, inlined into the scanners."""

from libc.stdint cimport int64_t, uint64_t
from libc.stdio cimport snprintf
from libc.stdlib cimport strtod
from libc.string cimport memcpy

cdef extern from * nogil:
    ctypedef unsigned long long uint128_t "unsigned __int128"
    int leading_zeros "__builtin_clzll"(uint64_t)
    int trailing_zeros "__builtin_ctzll"(uint64_t)
    bint likely(bint)
    bint unlikely(bint)

cdef enum:
    LEAST_POWER = -342
    GREATEST_POWER = 324
    MAX_DIGITS = 19  # as many as always fit in 64 bits
    FEW_DIGITS = 13  # 15 would be exact too, but so many occur among numbers written in full

cdef struct Powers:
    # 10**q at index q - LEAST_POWER, scaled to 128 bits with the top one set, and rounded up.
    uint64_t high[GREATEST_POWER - LEAST_POWER + 1]
    uint64_t low[GREATEST_POWER - LEAST_POWER + 1]
    uint64_t exact[MAX_DIGITS + 1]  # 10**q at index q

cdef struct Run:
    # Plain numbers that are each followed by the separator: the bulk of any file.
    const char* at  # moves past those that were read
    const char* end
    char separator
    char mark

cdef const Powers* powers_of_ten() noexcept nogil
cdef int read_run(Run* run, double* out, int most) noexcept nogil


cdef inline int binary_exponent(int power) noexcept nogil:
    """floor(log2(10**power))."""
    return (power * 1741647) >> 19


cdef inline bint is_digit(char letter) noexcept nogil:
    return <unsigned char>(letter - c'0') < 10


cdef inline uint64_t join_digits(uint64_t digits) noexcept nogil:
    """The value of eight digits, one in each byte, the first in the lowest."""
    digits = (digits * 2561 >> 8) & 0x00FF00FF00FF00FFULL
    digits = (digits * 6553601 >> 16) & 0x0000FFFF0000FFFFULL
    return digits * 42949672960001ULL >> 32


cdef inline const char* read_digits(
    const char* at, const char* end, const Powers* powers, uint64_t* value
) noexcept nogil:
    """Append a run of digits to `value`, eight at a time. It wraps round past 19 digits."""
    cdef uint64_t word, others
    cdef int count
    while likely(end - at >= 8):
        memcpy(&word, at, 8)
        word ^= 0x3030303030303030ULL
        others = (word | (word + 0x7676767676767676ULL)) & 0x8080808080808080ULL
        if others:
            count = trailing_zeros(others) >> 3
            value[0] = value[0] * powers.exact[count] + join_digits(word << 8 << (56 - 8 * count))
            return at + count
        value[0] = value[0] * 100000000 + join_digits(word)
        at += 8
    while is_digit(at[0]):
        value[0] = value[0] * 10 + (at[0] - c'0')
        at += 1
    return at


cdef inline const char* read_exponent(const char* at, int64_t* power) noexcept nogil:
    """Add the exponent that follows the `e` at `at` to `power`; NULL if there is none."""
    cdef bint negative = at[1] == c'-'
    cdef int64_t exponent = 0
    at += 1 + (negative | (at[1] == c'+'))
    if not is_digit(at[0]):
        return NULL
    while is_digit(at[0]):
        if exponent < 10000000000LL:
            exponent = exponent * 10 + (at[0] - c'0')
        at += 1
    power[0] += -exponent if negative else exponent
    return at


cdef inline int64_t keep_leading_digits(
    const char* at, const char* stop, uint64_t* value
) noexcept nogil:
    """Put the first 19 significant digits in `value`, and return how many were left out."""
    cdef int64_t left_out = 0
    value[0] = 0
    while at < stop:
        if is_digit(at[0]):
            if value[0] < 1000000000000000000ULL:
                value[0] = value[0] * 10 + (at[0] - c'0')
            else:
                left_out += 1
        at += 1
    return left_out


cdef inline bint round_to_double(
    uint64_t digits, int64_t power, uint64_t doubt, const Powers* powers, uint64_t* bits
) noexcept nogil:
    """The bits of digits * 10**power, from one multiplication (after Eisel and Lemire).

    The top word of the product is at most `doubt` too small. If that could change the rounding,
    about once in a thousand numbers, or the result is not a normal double, return False.
    """
    if unlikely(digits == 0):
        bits[0] = 0
        return True
    if unlikely(power < LEAST_POWER or power > GREATEST_POWER):
        return False
    cdef int shift = leading_zeros(digits)
    cdef uint64_t top = <uint64_t>(
        <uint128_t>(digits << shift) * powers.high[power - LEAST_POWER] >> 64
    )
    cdef int spare = 10 + <int>(top >> 63)
    cdef uint64_t half = 1ULL << (spare - 1)
    cdef int64_t exponent = binary_exponent(<int>power) + 1075 + spare - shift
    if unlikely(half - (top & (2 * half - 1)) <= doubt or <uint64_t>exponent > 2044):
        return False
    # The leading bit of the significand, and any carry from rounding, add to the exponent.
    bits[0] = (<uint64_t>exponent << 52) + (((top >> (spare - 1)) + 1) >> 1)
    return True


cdef inline bint round_slowly(
    const char* at, const char* stop, int64_t power, uint64_t* bits
) noexcept nogil:
    """Settle a close call with the C library. Without a decimal mark, no locale can matter."""
    cdef char[96] text
    cdef Py_ssize_t length = 0
    if stop - at >= 64:
        return False
    while at < stop:
        text[length] = at[0]
        length += is_digit(at[0])
        at += 1
    snprintf(text + length, 32, "e%lld", <long long>power)
    cdef double value = strtod(text, NULL)
    memcpy(bits, &value, 8)
    return True


cdef inline const char* read_number(
    const char* at, const char* end, char mark, const Powers* powers, double* number
) noexcept nogil:
    """Read the number at `at` and return where it stops, or NULL to leave the text to Python.

    `mark` is the decimal mark. The last byte before `end` must be a line end or NUL.
    """
    cdef uint64_t bits = 0, digits = 0, doubt = 1, negative = at[0] == c'-'
    cdef int64_t left_out = 0, power = 0
    at += negative | (at[0] == c'+')
    cdef const char* first = at
    cdef const char* fraction
    if is_digit(at[0]) and not is_digit(at[1]):
        digits = at[0] - c'0'
        at += 1
    else:
        at = read_digits(at, end, powers, &digits)
    cdef int64_t count = at - first - (at - first == 1 and digits == 0)
    if at[0] == mark:
        fraction = at + 1
        at = read_digits(fraction, end, powers, &digits)
        power = fraction - at
        count -= power
        if unlikely(at - first == 1):
            return NULL
    elif unlikely(at == first):
        return NULL
    cdef const char* stop = at
    if unlikely(count > MAX_DIGITS):
        left_out = keep_leading_digits(first, stop, &digits)
        doubt = 18 if left_out else 1
    if at[0] | 0x20 == c'e':
        at = read_exponent(at, &power)
        if at == NULL:
            return NULL
    cdef double quotient
    if count <= FEW_DIGITS and -FEW_DIGITS <= power <= 0:  # both are exact, so it rounds once
        quotient = <double><int64_t>digits / <double><int64_t>powers.exact[-power]
        memcpy(&bits, &quotient, 8)
    elif unlikely(not round_to_double(digits, power + left_out, doubt, powers, &bits)):
        if not round_slowly(first, stop, power, &bits):
            return NULL
    bits |= negative << 63
    memcpy(number, &bits, 8)
    return at
