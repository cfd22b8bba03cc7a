"""Takes the time of day out of dates, so that Python reads each day once and not each row."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcmp, memcpy

from tsckit_files._native.memo cimport Memo, knows
from tsckit_files._native.numbers cimport is_digit

import numpy as np

cdef enum:
    STAMP_DIGITS = 19  # of the nanoseconds since 1970
    CLOCK_DIGITS = 14  # the last of them, which span about a day

cdef struct Clock:
    const char* first  # NULL if the text has none
    const char* last
    int64_t nanoseconds


cdef inline int two_digits(const char* at, const char* last) noexcept nogil:
    """The number after a colon at `at`, or -1."""
    if last - at < 3 or at[0] != c':' or not (is_digit(at[1]) and is_digit(at[2])):
        return -1
    return 10 * (at[1] - c'0') + at[2] - c'0'


cdef inline const char* add_fraction(
    const char* at, const char* last, int64_t* total
) noexcept nogil:
    """Read `.5`, `,5` or `:500`. After a colon, 2 digits could count the frames of a video."""
    if last - at < 2 or not is_digit(at[1]) or at[0] not in b".,:":
        return at
    cdef const char* after = at + 1
    cdef int64_t unit = 1000000000
    while after < last and is_digit(after[0]):
        unit //= 10
        total[0] += unit * (after[0] - c'0')
        after += 1
    return at if at[0] == c':' and after - at not in (4, 7, 10) else after


cdef inline bint has_am_or_pm(const char* at, const char* last) noexcept nogil:
    at += at < last and at[0] == c' '
    return last - at >= 2 and at[0] in b"APap" and at[1] in b"Mm"


cdef inline Clock find_clock(const char* first, const char* last) noexcept nogil:
    """The digits of a time such as 9:05 or 09:05:30.25. The hour before AM or PM is below 12."""
    cdef const char* at = <const char*>memchr(first, c':', last - first)
    if at == NULL:
        return find_stamp(first, last)
    if at == first or not is_digit((at - 1)[0]):
        return Clock(NULL, NULL, 0)
    cdef const char* start = at - 1
    cdef int hour = start[0] - c'0', minute = two_digits(at, last), second = 0
    cdef int64_t fraction = 0
    if start > first and is_digit((start - 1)[0]):
        start -= 1
        hour += 10 * (start[0] - c'0')
    if minute < 0 or (start > first and (start - 1)[0] not in b" Tt"):
        return Clock(NULL, NULL, 0)
    at += 3
    if two_digits(at, last) >= 0:
        second = two_digits(at, last)
        at = add_fraction(at + 3, last, &fraction)
    if at < last and (is_digit(at[0]) or at[0] in b".,:"):
        return Clock(NULL, NULL, 0)
    if has_am_or_pm(at, last):
        hour %= 12
    return Clock(start, at, (3600 * hour + 60 * minute + second) * 1000000000LL + fraction)


cdef inline Clock find_stamp(const char* first, const char* last) noexcept nogil:
    """The last digits of a count of nanoseconds, which is too long for a double."""
    cdef int64_t nanoseconds = 0
    cdef Py_ssize_t index
    if last - first != STAMP_DIGITS:
        return Clock(NULL, NULL, 0)
    for index in range(STAMP_DIGITS):
        if not is_digit(first[index]):
            return Clock(NULL, NULL, 0)
        if index >= STAMP_DIGITS - CLOCK_DIGITS:
            nanoseconds = 10 * nanoseconds + first[index] - c'0'
    return Clock(last - CLOCK_DIGITS, last, nanoseconds)


@cython.final
cdef class TimeSplitter:
    """Splits each time into the code of its day, and the nanoseconds that were taken out of it.

    `days` holds the texts with zeros for what was taken out: `3 Jan 2024 00:00:00 PM` stands for
    that whole afternoon. `examples` holds the first text that gave each.
    """

    def __cinit__(self):
        days = self.days = []

        def add(day):
            days.append(day)
            return len(days) - 1

        self.codes, self.examples = Memo(add), []

    def split_all(self, list texts not None):
        """The codes and the nanoseconds of some texts. An empty one has the code NaN."""
        found = np.empty((2, len(texts)))
        cdef double[:, ::1] out = found
        cdef Py_ssize_t index, length
        cdef const char* text
        for index in range(len(texts)):
            text = PyUnicode_AsUTF8AndSize(texts[index], &length)
            self.split(text, text + length, &out[0, index], &out[1, index])
        return found[0], found[1]

    cdef int split(
        self, const char* first, const char* last, double* code, double* clock
    ) except -1:
        if not self.split_known(first, last, code, clock):
            self.examples.append(first[:last - first].decode())
            self.codes.learn(self.new_day, self.new_length, code)
        return 0

    cdef bint split_known(
        self, const char* first, const char* last, double* code, double* clock
    ) noexcept nogil:
        """Give the nanoseconds, and the code unless the day is new."""
        cdef Clock found = find_clock(first, last)
        self.minutes.first, self.minutes.last = NULL, found.last
        if found.first == NULL or last - first > LONGEST:
            code[0], clock[0] = NAN, 0
            return first == last or self.look_up(first, last - first, code)
        clock[0] = found.nanoseconds
        cdef Py_ssize_t before = found.first - first, after = last - found.last
        cdef bint stamp = found.first[1] != c':' and found.first[2] != c':'
        if not stamp:
            self.minutes.first = found.first + 2 + (found.first[1] != c':')
        cdef const char* zeros = b"00000000000000" if stamp else b"00:00:00"
        cdef Py_ssize_t length = before + (CLOCK_DIGITS if stamp else ZEROS) + after
        if (
            length != self.day_length
            or before != self.clock_start
            or memcmp(self.day, first, before)
            or (after and memcmp(self.day + length - after, found.last, after))
        ):
            memcpy(self.day, first, before)
            memcpy(self.day + before, zeros, length - before - after)
            memcpy(self.day + length - after, found.last, after)
            self.day_length, self.clock_start = 0, before
            if not self.look_up(self.day, length, &self.day_code):
                return False
            self.day_length = length
        code[0] = self.day_code
        return True

    cdef bint look_up(self, const char* day, Py_ssize_t length, double* code) noexcept nogil:
        self.new_day, self.new_length = day, length
        return knows(self.codes, day, length, code)
