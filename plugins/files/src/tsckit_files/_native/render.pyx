"""Writes rows of numbers as text, each with the fewest digits that read back exactly."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, fabs, signbit
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from tsckit_files._native.digits cimport WINDOW, Digits, find_digits
from tsckit_files._native.numbers cimport Powers, leading_zeros, likely, powers_of_ten, unlikely
from tsckit_native.dispatch cimport LEVEL_AVX2, avx2_int, baseline_int, cpu_level

cdef const Powers* POWERS = powers_of_ten()
cdef bint HAS_AVX2 = cpu_level() >= LEVEL_AVX2

cdef enum:
    LONGEST_NUMBER = 24
    SLACK = 48  # write_number may scribble this far

cdef struct Pen:
    char* out
    char separator
    const char* missing
    Py_ssize_t missing_length
    # `digits` holds those of the values from `start` to `stop`, in an array that ends at `end`.
    const double* start
    const double* stop
    const double* end
    Digits digits


cdef inline int write_digits(char* out, const Digits* digits, Py_ssize_t index) noexcept nogil:
    """Write 17 digits, and return how many there are without the final zeros."""
    cdef uint64_t[2] rest
    memcpy(rest, digits.pairs + 8 * index, 16)
    out[0] = c'0' + digits.first[index]
    memcpy(out + 1, rest, 16)
    cdef uint64_t middle = rest[0] & 0x0F0F0F0F0F0F0F0FULL, tail = rest[1] & 0x0F0F0F0F0F0F0F0FULL
    if tail:
        return 17 - (leading_zeros(tail) >> 3)
    return 9 - (leading_zeros(middle) >> 3) if middle else 1


cdef inline char* write_exponent(char* out, int exponent) noexcept nogil:
    out[0], out[1] = c'e', c'-' if exponent < 0 else c'+'
    exponent = -exponent if exponent < 0 else exponent
    if exponent >= 100:
        out[2] = c'0' + exponent // 100
        out += 1
    out[2], out[3] = c'0' + exponent // 10 % 10, c'0' + exponent % 10
    return out + 4


cdef inline char* write_number(
    char* out, double number, const Digits* digits, Py_ssize_t index
) noexcept nogil:
    """Write a number that is not NaN as `repr` does, but a whole number without `.0`."""
    cdef int count, place, start, whole = digits.whole[index]
    out[0] = c'-'
    out += signbit(number) != 0
    if likely(-4 < whole <= 1):
        # 0.00ddd and d.ddd share one path, since data is often a random mix of the two.
        memcpy(out, b"00000000", 8)
        start = 2 - whole
        count = start + write_digits(out + start, digits, index)
        out[0], out[1] = out[1], c'.'
        return out + count - (count == 2)
    if unlikely(number == 0 or fabs(number) == INFINITY):
        memcpy(out, b"inf" if number else b"0  ", 3)
        return out + (3 if number else 1)
    count = write_digits(out + 1, digits, index)
    if 1 < whole <= 16:
        for place in range(whole):
            out[place] = out[place + 1]
        out[whole] = c'.'
        return out + (count + 1 if count > whole else whole)
    out[0], out[1] = out[1], c'.'
    return write_exponent(out + count + (count > 1), whole - 1)


cdef inline int write_values(Pen* pen, const double* value, const double* last) noexcept nogil:
    cdef char* out = pen.out
    cdef char separator = pen.separator
    cdef const double* stop
    cdef Py_ssize_t index
    while value < last:
        if value >= pen.stop:
            pen.start, pen.stop = value, value + min(pen.end - value, <Py_ssize_t>WINDOW)
            find_digits(value, pen.stop - value, POWERS, &pen.digits)
        stop, index = min(last, pen.stop), value - pen.start
        while value < stop:
            if likely(value[0] == value[0]):
                out = write_number(out, value[0], &pen.digits, index)
            else:
                memcpy(out, pen.missing, pen.missing_length)
                out += pen.missing_length
            out[0] = separator
            out, value, index = out + 1, value + 1, index + 1
    pen.out = out
    return 0


cdef baseline_int write_baseline(Pen* pen, const double* value, const double* last) noexcept nogil:
    return write_values(pen, value, last)


cdef avx2_int write_avx2(Pen* pen, const double* value, const double* last) noexcept nogil:
    return write_values(pen, value, last)


cdef inline int write_numbers(Pen* pen, const double* value, Py_ssize_t count) noexcept nogil:
    """Write numbers, each followed by the separator. Calls must go forward through the array."""
    if HAS_AVX2:
        return write_avx2(pen, value, value + count)
    return write_baseline(pen, value, value + count)


cdef inline int write_bytes(Pen* pen, bytes text) except -1:
    cdef Py_ssize_t length = len(text)
    if length:
        memcpy(pen.out, <const char*>text, length)
        pen.out += length
    return 0


cdef int write_mixed(Pen* pen, const double* values, list words) except -1:
    cdef Py_ssize_t index
    for index in range(len(words)):
        if words[index] is None or values[index] != values[index]:
            write_numbers(pen, values + index, 1)
        elif 0 <= values[index] < len(<list>words[index]):
            write_bytes(pen, (<list>words[index])[<Py_ssize_t>values[index]])
            pen.out[0] = pen.separator
            pen.out += 1
        else:
            raise ValueError(f"column {index} has no category with the code {values[index]}")
    return 0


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
    if not rows:
        return b""
    cdef Pen pen
    pen.separator, pen.missing, pen.missing_length = separator[0], missing, len(missing)
    pen.start = pen.stop = &X[0, 0, 0]
    pen.end = pen.start + rows * channels * width
    cdef char* text = <char*>PyMem_Malloc(size)
    if text == NULL:
        raise MemoryError
    pen.out = text
    try:
        for row in range(rows):
            write_bytes(&pen, <bytes>heads[row])
            for channel in range(channels):
                if channel:
                    write_bytes(&pen, between_channels)
                if words is None:
                    write_numbers(&pen, &X[row, channel, 0], lengths[row])
                else:
                    write_mixed(&pen, &X[row, channel, 0], words)
                pen.out -= 1  # the last separator
            write_bytes(&pen, <bytes>tails[row])
        return text[:pen.out - text]
    finally:
        PyMem_Free(text)
