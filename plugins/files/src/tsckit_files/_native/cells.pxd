"""Finds the cells of a line. Every block of text ends with a line feed, which stops all loops."""

from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy

from tsckit_files._native.numbers cimport trailing_zeros

cdef struct Syntax:
    char separator  # a space stands for any run of spaces and tabs
    char mark  # the decimal mark
    bint arff  # either quote, backslash escapes and comments after a row
    bint loose  # commas count as spaces, and a comment needs no blank before it
    unsigned char kinds[256]  # the flags below, for each byte

cdef enum:
    BLANK = 1
    STOP = 2  # ends an unquoted cell
    QUOTE = 4
    COMMENT = 8  # at the start of a line

cdef struct Cell:
    const char* first  # without the blanks around it, but with its quotes
    const char* last  # one past the end


cdef inline bint has_kind(const Syntax* syntax, char letter, int kind) noexcept nogil:
    return syntax.kinds[<unsigned char>letter] & kind


cdef inline const char* skip_blanks(const Syntax* syntax, const char* at) noexcept nogil:
    while has_kind(syntax, at[0], BLANK):
        at += 1
    return at


cdef inline const char* line_end(const char* at) noexcept nogil:
    while at[0] != c'\n':
        at += 1
    return at


cdef inline const char* skip_quoted(
    const Syntax* syntax, const char* at, const char* end
) noexcept nogil:
    """What follows the quoted text at `at`, or NULL if it is not closed before `end`."""
    cdef char quote = at[0]
    at += 1
    while at < end - 1:
        if not syntax.arff:  # which has escapes to look out for
            at = <const char*>memchr(at, quote, end - 1 - at)
            if at == NULL:
                return NULL
        if at[0] == quote:
            if syntax.arff or at[1] != quote:
                return at + 1
            at += 1
        elif syntax.arff and at[0] == c'\\':
            at += 1
        at += 1
    return NULL


cdef inline uint64_t find_byte(uint64_t word, unsigned char letter) noexcept nogil:
    """Sets the top bit of the first of eight bytes that is `letter`, and of none before it."""
    word ^= 0x0101010101010101ULL * letter
    return (word - 0x0101010101010101ULL) & ~word & 0x8080808080808080ULL


cdef inline const char* find_either(
    const char* at, const char* end, char one, char other
) noexcept nogil:
    """The first of two bytes in a line, or else its end."""
    cdef uint64_t word, found
    while end - at >= 8:
        memcpy(&word, at, 8)
        found = find_byte(word, one) | find_byte(word, other) | find_byte(word, c'\n')
        if found:
            return at + (trailing_zeros(found) >> 3)
        at += 8
    while at[0] != one and at[0] != other and at[0] != c'\n':
        at += 1
    return at


cdef inline const char* plain_end(
    const Syntax* syntax, const char* at, const char* end
) noexcept nogil:
    """The separator or line end after a cell without outer blanks, escapes or line breaks.

    NULL for any other cell, which is for `cut_cell`.
    """
    cdef const char* last
    if syntax.separator == c' ' or has_kind(syntax, at[0], BLANK):
        return NULL
    if has_kind(syntax, at[0], QUOTE):
        last = find_either(at + 1, end, at[0], c'\\')
        if last[0] != at[0]:
            return NULL
        last += 1
    else:
        last = find_either(at, end, syntax.separator, c'%')
        if last > at and has_kind(syntax, (last - 1)[0], BLANK):
            return NULL
    return last if last[0] == syntax.separator or last[0] == c'\n' else NULL


cdef inline const char* cut_cell(
    const Syntax* syntax, const char* at, const char* end, Cell* cell
) noexcept nogil:
    """Find the cell at `at`. Return the byte that stops it, or NULL if its quote is still open."""
    at = cell.first = skip_blanks(syntax, at)
    if has_kind(syntax, at[0], QUOTE):
        at = skip_quoted(syntax, at, end)
        if at == NULL:
            return NULL
    while True:
        while not has_kind(syntax, at[0], STOP):
            at += 1
        # In ARFF, % starts a comment only after a blank.
        if at[0] != c'%' or syntax.loose:
            break
        if at > cell.first and has_kind(syntax, (at - 1)[0], BLANK):
            break
        at += 1
    cell.last = at
    while cell.last > cell.first and has_kind(syntax, (cell.last - 1)[0], BLANK):
        cell.last -= 1
    return line_end(at) if at[0] == c'%' else at


cdef inline Cell without_quotes(const Syntax* syntax, Cell cell) noexcept nogil:
    if cell.last - cell.first >= 2 and has_kind(syntax, cell.first[0], QUOTE):
        if (cell.last - 1)[0] == cell.first[0]:
            return Cell(cell.first + 1, cell.last - 1)
    return cell
