# From series to words.
#
# A "long word" ends with the two letters of each coefficient that the transform holds, at two bits
# a letter; the bits above those mean nothing. A member's word is a stretch of those letters. The
# long words of a block are [position][LANES].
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


cdef inline void spell_and_rotate(
    Transform *f, Py_ssize_t k, const Breakpoints *breakpoints, Py_ssize_t steps, uint64_t *words,
    lanes *like,
) noexcept nogil:
    """At each step of a slide, append the two letters of F_k and move it on to the next window."""
    cdef lanes cosine = filled(like[0], f.twiddles[COEFFICIENTS + k].cosine)
    cdef lanes sine = filled(like[0], f.twiddles[COEFFICIENTS + k].sine)
    cdef lanes scale, feature, word, moved
    cdef lanes real[MOST_PARTS]
    cdef lanes imaginary[MOST_PARTS]
    cdef lanes limits[6]
    cdef lanes *out
    cdef Py_ssize_t step, part, i
    for i in range(6):
        limits[i] = filled(like[0], breakpoints.of[2 * k + i // 3][i % 3] + TIE)
    for part in range(parts_of(like)):
        real[part] = part_of(f.now.real[k], part, like)[0]
        imaginary[part] = part_of(f.now.imaginary[k], part, like)[0]
    for step in range(steps):
        for part in range(parts_of(like)):
            out = <lanes *>(words + step * LANES) + part
            scale = part_of(f.scales[step], part, like)[0]
            feature = real[part] * scale
            word = append_letter(out[0], feature, limits[0], limits[1], limits[2])
            feature = imaginary[part] * scale
            out[0] = append_letter(word, feature, limits[3], limits[4], limits[5])
            moved = real[part] + part_of(f.changes[step], part, like)[0]
            real[part] = moved * cosine - imaginary[part] * sine
            imaginary[part] = moved * sine + imaginary[part] * cosine
    for part in range(parts_of(like)):
        part_of(f.now.real[k], part, like)[0] = real[part]
        part_of(f.now.imaginary[k], part, like)[0] = imaginary[part]


cdef inline void spell_block(
    Transform *f, const double *block, const Breakpoints *breakpoints, uint64_t *words, lanes *like
) noexcept nogil:
    cdef Py_ssize_t start = 0, steps, k
    set_block(f, block)
    transform_directly(f, 0, like)
    while True:
        steps = slide_sums(f, start, like)
        for k in range(f.first, f.last):
            spell_and_rotate(f, k, breakpoints, steps, words + start * LANES, like)
        start += steps
        if start == positions_of(f):
            return
        refresh_stale_lanes(f, start, like)


cdef inline void cut_words(
    const Transform *f, const uint64_t *long_words, bint norm, int letters, uint32_t *out
) noexcept nogil:
    """Write a block's words as [LANES][position]. The bits above their letters mean nothing."""
    cdef Py_ssize_t positions = positions_of(f), position, lane
    cdef int shift = 4 * (f.last - norm) - 2 * letters
    for position in range(positions):
        for lane in range(LANES):
            out[lane * positions + position] = long_words[position * LANES + lane] >> shift


cdef struct Shortening:
    # How to take a member's word from one of as many letters or more.
    int shift
    uint32_t mask


cdef inline Shortening shortening(int letters, int word_length) noexcept nogil:
    return Shortening(2 * (letters - word_length), UINT32_MAX >> (32 - 2 * word_length))


cdef inline Py_ssize_t write_tokens(
    const uint32_t *words, Py_ssize_t positions, Shortening how, uint32_t *out, lanes *like
) noexcept nogil:
    """Write the word of each token of one series, and return their number."""
    cdef Py_ssize_t at, count = 1
    cdef uint32x8 some, before
    cdef unsigned changed
    out[0] = words[0] >> how.shift & how.mask
    for at from 1 <= at < positions by STRIDE:
        some = eight_at(words + at)[0] >> how.shift & how.mask
        before = eight_at(words + at - 1)[0] >> how.shift & how.mask
        changed = ~equal_in(like[0], some, before) & first_bits(positions - at)
        count += keep(out + count, &some, changed, like)
    return count
