"""Picks one column's text out of some rows of a block, which ends in a newline."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t


def plain_cells(bytes block, const int64_t[::1] starts, bytes separator, int column):
    """The cell of each row that starts there, or None where a quote comes first."""
    cdef const char *text = block
    cdef char mark = separator[0]
    cdef Py_ssize_t row, first, at
    cdef int passed
    cdef list cells = []
    for row in range(starts.shape[0]):
        if not 0 <= starts[row] < len(block) or text[len(block) - 1] != c'\n':
            raise IndexError("the row is not in the block")
        first = at = starts[row]
        passed = 0
        while text[at] != c'\n' and text[at] != c'"' and (text[at] != mark or passed < column):
            if text[at] == mark:
                first, passed = at + 1, passed + 1
            at += 1
        if text[at] == c'"' or passed < column:
            cells.append(None)
        else:
            cells.append(PyUnicode_DecodeUTF8(text + first, at - first, NULL).strip())
    return cells
