"""The powers of ten that reading and writing numbers share, and numbers in Python strings."""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN

import numpy as np

cdef Powers POWERS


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
