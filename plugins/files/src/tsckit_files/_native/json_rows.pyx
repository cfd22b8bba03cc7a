"""Turns lines of JSON into CSV, where they differ from a known line only in their values.

Layout: `gaps` are the n + 1 texts before, between and after the known line's n values, with the
quotes of any strings; the last ends in a newline. A block ends in a newline too, at which every
scan stops. A line that needs any unescaping or quoting is left to the `json` module.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from libc.string cimport memcmp, memcpy, strncmp

from tsckit_files._native.rows import count_lines

ctypedef const unsigned char *Place


cdef inline Place after_digits(Place at) noexcept:
    """NULL unless there is at least one."""
    cdef Place start = at
    while c'0' <= at[0] <= c'9':
        at += 1
    return at if at > start else NULL


cdef inline Place after_number(Place at) noexcept:
    at += at[0] == c'-'
    at = at + 1 if at[0] == c'0' else after_digits(at)
    if at and at[0] == c'.':
        at = after_digits(at + 1)
    if at and (at[0] == c'e' or at[0] == c'E'):
        at = after_digits(at + 1 + (at[1] == c'+' or at[1] == c'-'))
    return at


cdef inline Place after_word(Place at) noexcept:
    if strncmp(<const char *>at, "true", 4) == 0 or strncmp(<const char *>at, "null", 4) == 0:
        return at + 4
    return at + 5 if strncmp(<const char *>at, "false", 5) == 0 else NULL


cdef inline Place after_plain_text(Place at) noexcept:
    """Unicode's further line breaks start with 0xC2 or 0xE2."""
    while at[0] >= c' ' and at[0] not in (c'"', c'\\', c',', 0xC2, 0xE2):
        at += 1
    return at


cdef Place copy_values(Place at, Place end, list gaps, char **output) noexcept:
    """Write a line's values, each with a comma after it. Give the next line, or NULL if unlike."""
    cdef Py_ssize_t index, size, count = len(gaps) - 1
    cdef char *written = output[0]
    cdef const char *gap
    cdef Place stop
    cdef bint is_text
    for index in range(count + 1):
        gap, size = PyBytes_AS_STRING(gaps[index]), PyBytes_GET_SIZE(gaps[index])
        if end - at < size or memcmp(at, gap, size):
            return NULL
        at += size
        if index == count:
            break
        is_text = gap[size - 1] == c'"'
        if is_text:
            stop = after_plain_text(at)
        else:
            stop = after_word(at) if at[0] > c'9' else after_number(at)
        if not stop:
            return NULL
        size = stop - at if is_text or at[0] != c'n' else 0
        memcpy(written, at, size)
        written[size] = c','
        written, at = written + size + 1, stop
    if written - output[0] == count:  # a row with no value at all has a form of its own
        return NULL
    output[0] = written
    return at


def rewrite_alike(bytes block, list gaps, bytes row_end):
    """Cut a block into runs of lines: (True, their CSV) if they are alike, else (False, them)."""
    if not block.endswith(b"\n") or len(gaps) < 2 or not all(map(bytes.__len__, gaps)):
        raise ValueError("the block or the gaps are not as stated")
    if any(b"\n" in gap for gap in gaps[:len(gaps) - 1]):
        raise ValueError("only the last gap may end the line")
    cdef bytearray rows = bytearray(len(block) + (count_lines(block) + 1) * len(row_end))
    cdef Place first = <Place>PyBytes_AS_STRING(block), at = first, end = first + len(block), later
    cdef char *start = rows
    cdef char *written = start
    cdef Py_ssize_t unlike = 0  # where the lines that are not yet in a run begin
    runs = []
    while at < end:
        later = copy_values(at, end, gaps, &written)
        if later:
            if unlike < at - first:
                runs.append((False, block[unlike:at - first]))
            memcpy(written - 1, PyBytes_AS_STRING(row_end), len(row_end))
            written, at, unlike = written - 1 + len(row_end), later, later - first
        else:
            if written > start:
                runs.append((True, start[:written - start]))
            written, at = start, first + <Py_ssize_t>block.index(b"\n", at - first) + 1
    runs.append((True, start[:written - start]) if written > start else (False, block[unlike:]))
    return runs
