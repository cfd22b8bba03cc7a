# Prediction: the layout of one thread's scratch memory, and its one step, compiled for each CPU.

cdef enum:
    LOADED_VALUES = 1 << 16  # of the series that all members go through before the next are loaded


cdef struct Member:
    Index index
    Vocabulary vocabulary
    Breakpoints breakpoints
    Py_ssize_t window
    int word_length
    bint norm


cdef struct Matching:
    const Member *member
    Transform *transform
    Cases cases
    bint loaded  # whether the blocks hold the cases already
    int32_t *rows
    int32_t *nearest  # receives, for each case, a series of the index
    # These keep what the last block and the last case left.
    uint64_t *long_words
    uint32_t *words
    Tokens tokens
    uint32_t *tallies  # by the number of a word
    Query query
    Terms terms
    void *scores
    bint narrow  # whether the scores have 16 bits
    Watch watch


cdef inline Py_ssize_t most_loaded(Py_ssize_t length) noexcept nogil:
    return round_up(LOADED_VALUES // (length + 2) + 1, LANES)


cdef size_t lay_out_matching(
    Matching *m, void *base, Py_ssize_t size, Py_ssize_t length
) noexcept nogil:
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    m.transform = take_transform(&arena, length)
    m.long_words = <uint64_t *>take(&arena, 8 * LANES * length)
    m.words = <uint32_t *>take(&arena, words_bytes(LANES, length))
    m.tokens.words = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    m.tokens.numbers = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    m.tokens.records = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    take_query(&arena, &m.query, length)
    m.terms = take_terms(&arena, size)
    m.scores = take(&arena, 4 * width_of(size))
    m.cases.rows = m.rows = <int32_t *>take(&arena, 4 * most_loaded(length))
    m.nearest = <int32_t *>take(&arena, 4 * most_loaded(length))
    m.cases.blocks = <double *>take(&arena, blocks_bytes(most_loaded(length), length))
    m.cases.length = length
    m.tallies = <uint32_t *>take(&arena, 4 * size * length)
    return arena.used + ALIGNMENT


cdef inline int32_t nearest_series(score_t *scores, Matching *m, lanes *like) noexcept nogil:
    cdef const Index *index = &m.member.index
    score_common_words(scores, index, &m.query, 0, width_of(index.series), like)
    add_rare_words(scores, index, &m.query, m.terms)
    return lowest(scores, index.series)


cdef inline int32_t match_lane(Matching *m, Py_ssize_t lane, lanes *like) noexcept nogil:
    """Words that the member does not know add the same to every distance, and are left out."""
    cdef const Index *index = &m.member.index
    cdef Tokens t = m.tokens
    cdef uint32_t *tallies = m.tallies
    cdef Shortening how = shortening(m.member.word_length, m.member.word_length)
    cdef Py_ssize_t positions = positions_of(m.transform), count, i
    m.tokens.count = write_tokens(m.words + lane * positions, positions, how, t.words, like)
    count = look_up(m.member.vocabulary, t.words, m.tokens.count, t.numbers, like)
    for i in range(count):
        tallies[t.numbers[i]] = 0
    m.narrow = count_bag(t.numbers, count, tallies, index.count_bits, t.records) and index.narrow
    memset(t.numbers + count, 0, STRIDE * sizeof(uint32_t))
    fill_query(&m.query, index, t.numbers, t.records, count, 0, like)
    if m.narrow:
        return nearest_series(<int16_t *>m.scores, m, like)
    return nearest_series(<int32_t *>m.scores, m, like)


cdef inline int match_cases(Matching *m, lanes *like) noexcept nogil:
    cdef Transform *f = m.transform
    cdef Py_ssize_t begin, lane
    if not m.loaded:
        load_cases(&m.cases, like)
        m.loaded = True
    set_window(f, m.member.window)
    f.first, f.last = m.member.norm, m.member.norm + m.member.word_length // 2
    for begin from 0 <= begin < m.cases.count by LANES:
        if begin % SERIES_PER_CHECK == 0 and must_stop(&m.watch):
            return STOPPED
        spell_block(f, block_at(&m.cases, begin), &m.member.breakpoints, m.long_words, like)
        cut_words(f, m.long_words, m.member.norm, m.member.word_length, m.words)
        for lane in range(min(<Py_ssize_t>LANES, m.cases.count - begin)):
            m.nearest[begin + lane] = match_lane(m, lane, like)
    return 0


cdef baseline_int match_baseline(Matching *m) noexcept nogil:
    return match_cases(m, <double2 *>NULL)


cdef avx2_int match_avx2(Matching *m) noexcept nogil:
    return match_cases(m, <double4 *>NULL)


cdef avx512_int match_avx512(Matching *m) noexcept nogil:
    return match_cases(m, <double8 *>NULL)


def matcher_bytes(size, length):
    """The memory that a `Matcher` takes."""
    cdef Matching matching
    return lay_out_matching(&matching, NULL, size, length)
