"""Reads the series, of any length, that .ts, UCR and relational ARFF rows hold."""

cimport cython
from libc.math cimport NAN
from libc.string cimport memchr

from tsckit_files._native.memo cimport Memo, recall
from tsckit_files._native.numbers cimport Powers, Run, likely, powers_of_ten, read_number, read_run

import numpy as np

from tsckit_files.errors import BadCell, BadRow

cdef const Powers* POWERS = powers_of_ten()


cdef inline const char* skip_spaces(const char* at, const char* stop, char separator) noexcept:
    while at < stop and (at[0] == c' ' or (at[0] == c'\t' and separator != c'\t')):
        at += 1
    return at


@cython.final
cdef class SeriesReader:
    """Collects one case from each row. `unusual` converts what is not a plain number."""

    def __cinit__(
        self, str separator, str between_channels, str mark, Memo unusual not None,
        Py_ssize_t channels=0,
    ):
        self.separator, self.mark = ord(separator), ord(mark) if mark != separator else 0
        self.between_channels = between_channels.encode() or b"\n"
        self.unusual = unusual
        self.channels = channels
        self.values = self.store = np.empty(0)
        self.lengths = []

    def take(self):
        """Hand over the values read so far and their lengths, as cases x channels."""
        values = self.store[:self.size].copy()
        lengths = np.array(self.lengths, dtype=np.int64).reshape(-1, max(self.channels, 1))
        self.size, self.lengths = 0, []
        return values, lengths

    def keep(self, Py_ssize_t cases):
        """Forget what was read after so many cases, which a line that was refused left behind."""
        self.size -= sum(self.lengths[cases * self.channels:])
        del self.lengths[cases * self.channels:]

    cdef int read(self, const char* at, const char* stop, const char* end) except -1:
        """Read the case between `at` and `stop`, in a block that ends at `end`."""
        cdef Py_ssize_t channels = 0, needed = self.size + (stop - at) + 1
        cdef const char* between = self.between_channels
        cdef Py_ssize_t gap = len(self.between_channels)
        if needed > self.values.shape[0]:
            grown = np.empty(4 * needed)
            grown[:self.size] = self.store[:self.size]
            self.values = self.store = grown
        while True:
            at = self.read_channel(at, stop, end)
            channels += 1
            if at >= stop:
                break
            if stop - at < gap or at[gap - 1] != between[gap - 1]:
                raise BadRow("has a backslash that does not separate two channels")
            at += gap
        if self.channels and channels != self.channels:
            raise BadRow(f"has {channels} channel{'s' * (channels != 1)}, not {self.channels}")
        self.channels = channels
        return 0

    cdef const char* read_channel(
        self, const char* at, const char* stop, const char* end
    ) except NULL:
        cdef char separator = self.separator, mark = self.mark, between = self.between_channels[0]
        cdef double* first = &self.values[self.size]
        cdef double* value = first
        cdef const char* after
        cdef Run run = Run(at, end, separator, mark)
        while True:
            if separator != c' ':
                run.at = at
                value += read_run(&run, value, stop - at)
                at = run.at
            after = read_number(at, end, mark, POWERS, value)
            if not likely(after != NULL and (after[0] == separator or after == stop)):
                self.position = value - first
                after = self.read_unusual(at, stop, end, value)
            value += 1
            if separator == c' ':
                at = after = skip_spaces(after, stop, separator)
            else:
                at = after + 1
            if after >= stop or after[0] == between:
                break
        self.size += value - first
        self.lengths.append(value - first)
        return after

    cdef const char* read_unusual(
        self, const char* at, const char* stop, const char* end, double* value
    ) except NULL:
        """Read a value that is missing, padded, last in its channel or written (time,value)."""
        cdef char between = self.between_channels[0]
        cdef const char* first = skip_spaces(at, stop, self.separator)
        cdef const char* close = NULL
        at = first
        if at < stop and at[0] == c'(' and between == c':':
            at = close = <const char*>memchr(first, c')', stop - first)
            if close == NULL:
                raise BadCell("a bracket is not closed")
        while at < stop and at[0] != self.separator and at[0] != between:
            if at[0] == c'\t' and self.separator == c' ':
                break
            at += 1
        cdef const char* last = at
        while last > first and ((last - 1)[0] == c' ' or (last - 1)[0] == c'\t'):
            last -= 1
        if close != NULL and close + 1 == last:
            while close > first and close[0] != c',':
                close -= 1
            if close > first:
                first, last = close + 1, last - 1
        if first == last:
            value[0] = NAN
        elif read_number(first, end, self.mark, POWERS, value) != last:
            recall(self.unusual, first, last - first, value)
        return at
