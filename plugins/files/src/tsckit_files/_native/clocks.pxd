cimport cython

from tsckit_files._native.cells cimport Cell
from tsckit_files._native.memo cimport Memo

cdef enum:
    LONGEST = 96  # bytes of a text that is split
    ZEROS = 8  # the length of 00:00:00


@cython.final
cdef class TimeSplitter:
    cdef Memo codes
    cdef readonly list days, examples
    cdef char day[LONGEST + ZEROS]  # the latest that is known, since rows come in runs of one day
    cdef Py_ssize_t day_length, clock_start
    cdef double day_code
    cdef Cell minutes  # of the latest text, with the rest of its clock; or NULL
    cdef const char* new_day  # the one that `split_known` did not know
    cdef Py_ssize_t new_length

    cdef int split(self, const char* first, const char* last, double* code, double* clock) except -1
    cdef bint split_known(
        self, const char* first, const char* last, double* code, double* clock
    ) noexcept nogil
    cdef bint look_up(self, const char* day, Py_ssize_t length, double* code) noexcept nogil
