# Leaving out the words that have a single token, which add nothing to any leave-one-out score.
#
# A longer word in the place of such a word is no more common, so when word lengths are tried in
# turn, those windows need not be looked at again.
#
# Each token has a "mark", which is negative if its word has other tokens too.

cdef uint32_t BITS_SO_FAR[256][STRIDE]  # of each byte, leaving out its first
for _byte in range(256):
    BITS_SO_FAR[_byte] = [(_byte & (2 << bit) - 2).bit_count() for bit in range(STRIDE)]


cdef struct Windows:
    # A bit for each of STRIDE windows of a series.
    uint8_t live  # whether no shorter word had it to itself
    uint8_t starts  # whether it started a token when they were last written


cdef inline Py_ssize_t write_live_tokens(
    const uint32_t *words, Py_ssize_t positions, int shift, Windows *windows, uint32_t *out,
    Py_ssize_t *skipped, lanes *like,
) noexcept nogil:
    """As `write_tokens`, but only count, in `skipped`, the tokens of windows that are not live."""
    cdef Py_ssize_t at, count = 0, total = 0
    cdef uint32x8 some
    cdef unsigned starts
    for at from 0 <= at < positions by STRIDE:
        starts = read_words(words, at, positions, shift, &some, like)
        total += __builtin_popcount(starts)
        windows.starts = starts = starts & windows.live
        count += keep(out + count, &some, starts, like)
        windows += 1
    skipped[0] += total - count
    return count


cdef inline void mark_tokens(const Tokens *t, uint32_t *marks, lanes *like) noexcept nogil:
    """The mark at the number of a word with several tokens is exactly DENSE."""
    cdef Tokens own = t[0]
    cdef Py_ssize_t repeats = 0, i
    cdef uint32x8 numbers, places
    cdef unsigned others
    for i from 0 <= i < own.count by STRIDE:
        numbers = eight_at(own.numbers + i)[0]
        places = counting_from(i)
        others = ~equal_in(like[0], numbers, places) & first_bits(own.count - i)
        eight_at(marks + i)[0] = (places - numbers) | (numbers - places)
        repeats += keep(own.records + repeats, &numbers, others, like)
    for i in range(repeats):
        marks[own.records[i]] = DENSE


cdef inline void retire_windows(
    Windows *windows, Py_ssize_t count, const uint32_t *marks, lanes *like
) noexcept nogil:
    """A window stays live if the last token that started by then has a negative mark."""
    cdef uint32_t spread[STRIDE]
    cdef Py_ssize_t last = -1, i
    cdef unsigned starts
    for i in range(count):
        starts = windows[i].starts
        pick(like[0], spread, eight_at(marks + last + (starts & 1))[0], BITS_SO_FAR[starts])
        windows[i].live &= signs_of(like[0], eight_at(spread)[0])
        last += __builtin_popcount(starts)


cdef inline void drop_single_tokens(
    Tokens *t, Py_ssize_t series, const uint32_t *marks, lanes *like
) noexcept nogil:
    """The others keep their numbers, but not their words."""
    cdef Tokens own = t[0]
    cdef Py_ssize_t kept = 0, begin, end = 0, case, i
    cdef uint32x8 numbers
    cdef unsigned chosen
    for case in range(series):
        begin, end = end, own.starts[case + 1]
        for i from begin <= i < end by STRIDE:
            numbers = eight_at(own.numbers + i)[0]
            chosen = signs_of(like[0], eight_at(marks + i)[0]) & first_bits(end - i)
            kept += keep(own.records + kept, &numbers, chosen, like)
        own.starts[case + 1] = kept
    memset(own.records + kept, 0, STRIDE * sizeof(uint32_t))
    t.numbers, t.records, t.count = own.records, own.numbers, kept
