"""Reads a cell by comparing it with one above, since ids, labels and dates come in runs.

Layout: a cell counts with the byte that stops it. Another must equal it before `head` and from
`tail` on. Between them lie the minutes and seconds of a time, whose digits may differ.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from tsckit_files._native.numbers cimport is_digit

cdef extern from * nogil:
    """
    static const long long NANOSECONDS[] = {
        600000000000, 60000000000, 0, 10000000000, 1000000000, 0,
        100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1,
    };
    """
    const int64_t NANOSECONDS[15]  # that each byte of MM:SS.fffffffff counts

cdef struct Above:
    const char* text  # in the block that is being read; NULL if there is none yet
    Py_ssize_t length, head, tail
    double code  # of its text, or of its day
    double hour  # the nanoseconds from its midnight to its full hour


cdef inline bint same_bytes(const char* one, const char* other, Py_ssize_t count) noexcept nogil:
    """Whether two texts agree in so many bytes, from 1. It may look at the next seven too."""
    cdef uint64_t word, other_word
    while True:
        memcpy(&word, one, 8)
        memcpy(&other_word, other, 8)
        if count <= 8 or word != other_word:
            return (word ^ other_word) << 8 * max(8 - count, 0) == 0
        one, other, count = one + 8, other + 8, count - 8


cdef inline int64_t past_the_hour(const Above* above, const char* at) noexcept nogil:
    """The nanoseconds between `head` and `tail`, or -1 if they are not written as above."""
    cdef int64_t total = 0, unit
    cdef Py_ssize_t index
    for index in range(above.head, above.tail):
        unit = NANOSECONDS[index - above.head]
        if not (is_digit(at[index]) if unit else at[index] == above.text[index]):
            return -1
        total += unit * (at[index] - c'0')
    return total


cdef inline void note_word(
    Above* above, const char* at, const char* last, double code
) noexcept nogil:
    above[0] = Above(at, last - at, last - at + 1, 0, code, 0)


cdef inline void note_minutes(
    Above* above, const char* first, const char* last, double clock
) noexcept nogil:
    """Say where the cell that was noted has its minutes and seconds, and what its clock is."""
    above.head = first - above.text
    above.tail = min(last - above.text, above.head + 15)
    above.hour = clock - past_the_hour(above, above.text)


cdef inline bint starts_alike(const Above* above, const char* at, const char* end) noexcept nogil:
    return above.text and end - at > above.length + 8 and same_bytes(at, above.text, above.head)


cdef inline bint ends_alike(const Above* above, const char* at, double* clock) noexcept nogil:
    """Whether the rest of a time is like that above. If so, give its clock."""
    cdef int64_t nanoseconds = past_the_hour(above, at)
    clock[0] = above.hour + nanoseconds
    return nanoseconds >= 0 and same_bytes(
        at + above.tail, above.text + above.tail, above.length + 1 - above.tail
    )
