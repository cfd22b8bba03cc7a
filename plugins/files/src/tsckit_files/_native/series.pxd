cimport cython

from tsckit_files._native.memo cimport Memo


@cython.final
cdef class SeriesReader:
    cdef char separator, mark
    cdef bytes between_channels
    cdef Memo unusual
    cdef object store  # owns `values`
    cdef double[::1] values  # the channels of all cases so far, end to end
    cdef readonly Py_ssize_t size  # values in use
    cdef list lengths  # of each channel of each case
    cdef readonly Py_ssize_t channels  # of every case; 0 until the first is read
    cdef readonly Py_ssize_t position  # in its channel, of the value that could not be read

    cdef int read(self, const char* at, const char* stop, const char* end) except -1
    cdef const char* read_channel(
        self, const char* at, const char* stop, const char* end
    ) except NULL
    cdef const char* read_unusual(
        self, const char* at, const char* stop, const char* end, double* value
    ) except NULL
