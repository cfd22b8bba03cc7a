# From series to words.
#
# A word has two bits for each letter, the last lowest. The words of some series are
# [series][words_per_row(positions)].
#
# A "token" is one run of a word in a series: a word that repeats itself counts once.


cdef struct Tokens:
    # Series i has the tokens from starts[i] to starts[i + 1].
    uint32_t *starts
    uint32_t *words
    Py_ssize_t count
    # These two are filled in when the tokens are counted: see _bags.pxi.
    uint32_t *numbers
    uint32_t *records


cdef struct Speller:
    # Gives two letters for each coefficient first <= k < last.
    Py_ssize_t first
    Py_ssize_t last
    uint32_t limits[COEFFICIENTS][3]  # pairs, as in _sliding.pxi
    unsigned levels  # a bit for each of those coefficients that is the level
    double level_limits[3]
    uint32_t *words  # receives them


cdef inline Py_ssize_t words_per_row(Py_ssize_t positions) noexcept nogil:
    return round_up(positions, STRIDE)


cdef inline size_t words_bytes(Py_ssize_t series, Py_ssize_t positions) noexcept nogil:
    return 4 * (round_up(series, LANES) * words_per_row(positions) + STRIDE)


cdef inline uint32_t in_hundredths(double breakpoint) noexcept nogil:
    """Rounded, as the bits of a signed 16-bit integer."""
    return <uint16_t><int32_t>(100 * breakpoint + 65536.5)


cdef inline void set_speller(
    Speller *speller, const Breakpoints *breakpoints, Py_ssize_t window, bint norm, int letters,
    uint32_t *words,
) noexcept nogil:
    cdef Py_ssize_t k, i
    speller.first, speller.last, speller.levels, speller.words = norm, norm + letters // 2, 0, words
    for k in range(speller.first, speller.last):
        for i in range(3):
            if is_level(k, window):  # whose pairs will hold its letter already
                speller.levels |= 1 << k
                speller.level_limits[i] = breakpoints.of[2 * k][i] + TIE
                speller.limits[k][i] = i
            else:
                speller.limits[k][i] = (
                    in_hundredths(breakpoints.of[2 * k][i])
                    | in_hundredths(breakpoints.of[2 * k + 1][i]) << 16
                )


cdef inline void spell_levels(
    const double *levels, const double *limits, uint32_t *letters
) noexcept nogil:
    cdef double low = limits[0], middle = limits[1], high = limits[2]
    cdef Py_ssize_t i
    for i in range(STRIDE * LANES):
        letters[i] = (levels[i] > low) + (levels[i] > middle) + (levels[i] > high)


cdef inline void spell_slide(
    Transform *f, const Speller *speller, uint32_t *out, Py_ssize_t stride, lanes *like
) noexcept nogil:
    """Write the STRIDE words of each lane, `stride` apart."""
    cdef uint32x8 words[STRIDE]
    cdef Py_ssize_t step, k
    for k in range(bit_length(speller.levels)):
        if speller.levels >> k & 1:
            spell_levels(<double *>f.levels, speller.level_limits, <uint32_t *>f.hundredths[k])
    for step in range(STRIDE):
        words[step] = counting_from(0) & 0
    for k in range(speller.first, speller.last):
        for step in range(STRIDE):
            append_letters(like[0], &words[step], f.hundredths[k][step], speller.limits[k])
    transpose(like[0], out, stride, words)


cdef inline int spell_cases(
    Transform *f, const Cases *cases, const Spectra *firsts, const Speller *spellers,
    Py_ssize_t count, Watch *watch, lanes *like,
) noexcept nogil:
    """One transform serves all the spellers. `firsts` is null, or each block's first window."""
    cdef Py_ssize_t stride = words_per_row(positions_of(f)), begin, start, i
    f.first, f.last = spellers[0].first, spellers[0].last
    for i in range(count):
        f.first, f.last = min(f.first, spellers[i].first), max(f.last, spellers[i].last)
    for begin from 0 <= begin < cases.count by LANES:
        if begin % SERIES_PER_CHECK == 0 and must_stop(watch):
            return STOPPED
        set_block(f, block_at(cases, begin))
        if firsts:
            f.now = firsts[begin // LANES]
        else:
            transform_directly(f, &f.now, 0, like)
        for start from 0 <= start < stride by STRIDE:
            slide(f, start, like)
            for i in range(count):
                spell_slide(
                    f, &spellers[i], spellers[i].words + begin * stride + start, stride, like
                )
    return 0


cdef inline unsigned read_words(
    const uint32_t *words, Py_ssize_t at, Py_ssize_t positions, int shift, uint32x8 *some,
    lanes *like,
) noexcept nogil:
    """Read STRIDE words, less `shift` bits, and return a bit for each that starts a token."""
    cdef uint32x8 before = eight_at(words + at - 1)[0] >> shift
    some[0] = eight_at(words + at)[0] >> shift
    return (~equal_in(like[0], some[0], before) | (at == 0)) & first_bits(positions - at)


cdef inline Py_ssize_t write_tokens(
    const uint32_t *words, Py_ssize_t positions, int shift, uint32_t *out, lanes *like
) noexcept nogil:
    """Write the word of each token of one series, and return their number."""
    cdef Py_ssize_t at, count = 0
    cdef uint32x8 some
    cdef unsigned starts
    for at from 0 <= at < positions by STRIDE:
        starts = read_words(words, at, positions, shift, &some, like)
        count += keep(out + count, &some, starts, like)
    return count
