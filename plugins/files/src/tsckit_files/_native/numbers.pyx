"""The powers of ten that reading and writing numbers share, and numbers in Python strings."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN

from tsckit_native.dispatch cimport LEVEL_AVX2, avx2_int, baseline_int, cpu_level

import numpy as np

cdef Powers POWERS
cdef bint HAS_AVX2 = cpu_level() >= LEVEL_AVX2  # for the bit instructions that come with it


cdef const Powers* powers_of_ten() noexcept nogil:
    return &POWERS


cdef void store_power(int power, object numerator, object denominator):
    cdef int shift = 127 - binary_exponent(power)
    scaled = -(-(numerator << max(shift, 0)) // (denominator << max(-shift, 0)))
    POWERS.high[power - LEAST_POWER] = scaled >> 64
    POWERS.low[power - LEAST_POWER] = scaled & 0xFFFFFFFFFFFFFFFF


cdef void fill_powers():
    cdef int power
    cdef object exact = 1
    for power in range(1 - LEAST_POWER):
        store_power(-power, 1, exact)
        if power <= GREATEST_POWER:
            store_power(power, exact, 1)
        if power <= MAX_DIGITS:
            POWERS.exact[power] = exact
        exact *= 10


fill_powers()


cdef inline int read_numbers(Run* run, double* out, int most) noexcept nogil:
    cdef Run own = run[0]
    cdef const char* after
    cdef int count = 0
    while count < most:
        after = read_number(own.at, own.end, own.mark, &POWERS, out + count)
        if after == NULL or after[0] != own.separator:
            break
        own.at = after + 1
        count += 1
    run.at = own.at
    return count


cdef baseline_int read_baseline(Run* run, double* out, int most) noexcept nogil:
    return read_numbers(run, out, most)


cdef avx2_int read_avx2(Run* run, double* out, int most) noexcept nogil:
    return read_numbers(run, out, most)


cdef int read_run(Run* run, double* out, int most) noexcept nogil:
    """Read up to `most` numbers, and return how many there were."""
    return read_avx2(run, out, most) if HAS_AVX2 else read_baseline(run, out, most)


def plain_numbers(list texts not None, str mark="."):
    """The value of each text that is a plain decimal number, and NaN for the others."""
    values = np.empty(len(texts))
    cdef double[::1] out = values
    cdef char point = ord(mark)
    cdef Py_ssize_t index, length
    cdef const char* text
    for index in range(len(texts)):
        text = PyUnicode_AsUTF8AndSize(texts[index], &length)
        if read_number(text, text + length + 1, point, &POWERS, &out[index]) != text + length:
            out[index] = NAN
    return values
