# Prediction: the layout of one thread's scratch memory, and its one step, compiled for each CPU.

cdef enum:
    LOADED_VALUES = 1 << 15  # of the series that all members go through before the next are loaded
    MOST_SHARING = 10  # members that share one transform
    FEWEST_SHARING = 3  # that there is room for, however many windows the loaded series have
    MOST_TABLE_CELLS = 1 << 17  # which stay in the cache
    WINDOWS_PER_ROW = 5  # that must be matched for the making of a table to pay


cdef struct Member:
    Index index
    Vocabulary vocabulary
    Breakpoints breakpoints
    Py_ssize_t window
    int word_length
    bint norm


cdef struct Matching:
    const Member *members[MOST_SHARING]  # of one channel and window
    Py_ssize_t member_count
    Transform *transform
    Cases cases
    bint loaded  # whether the blocks hold the cases already
    int32_t *rows
    int32_t *nearest  # [member][case]: receives a series of the index
    uint32_t *words  # [member][case][position]
    int16_t *table  # rows for all the words of a small member
    Py_ssize_t table_cells
    uint32_t *tallies  # by the number of a word
    Py_ssize_t zeroed  # how many of those are ready
    # These keep what the last case left.
    Tokens tokens
    Query query
    Terms terms
    void *scores
    bint narrow  # whether the scores have 16 bits
    Watch watch


cdef inline Py_ssize_t most_loaded(Py_ssize_t length) noexcept nogil:
    return round_up(LOADED_VALUES // (length + 2) + 1, LANES)


cdef inline size_t words_room(Py_ssize_t length) noexcept nogil:
    return FEWEST_SHARING * words_bytes(most_loaded(length), length)


cdef size_t lay_out_matching(
    Matching *m, void *base, Py_ssize_t size, Py_ssize_t length
) noexcept nogil:
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    m.transform = take_transform(&arena, length)
    m.words = <uint32_t *>take(&arena, words_room(length))
    m.tokens.words = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    m.tokens.numbers = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    m.tokens.records = <uint32_t *>take(&arena, 4 * (length + STRIDE))
    take_query(&arena, &m.query, length)
    m.terms = take_terms(&arena, size)
    m.scores = take(&arena, 4 * width_of(size))
    m.cases.rows = m.rows = <int32_t *>take(&arena, 4 * most_loaded(length))
    m.nearest = <int32_t *>take(&arena, 4 * MOST_SHARING * most_loaded(length))
    m.cases.blocks = <double *>take(&arena, blocks_bytes(most_loaded(length), length))
    m.cases.length = length
    m.table_cells = MOST_TABLE_CELLS if size <= MOST_TABULATED else 0
    m.table = <int16_t *>take(&arena, 2 * m.table_cells)
    m.tallies = <uint32_t *>take(&arena, 4 * size * length)
    return arena.used + ALIGNMENT


cdef inline int32_t nearest_series(
    score_t *scores, const Index *index, Matching *m, lanes *like
) noexcept nogil:
    score_common_words(scores, index, &m.query, 0, width_of(index.series), like)
    add_rare_words(scores, index, &m.query, m.terms)
    return lowest(scores, index.series)


cdef inline int32_t match_case(
    Matching *m, const Vocabulary *vocabulary, const Index *index, const uint32_t *words,
    lanes *like,
) noexcept nogil:
    """Words that the member does not know add the same to every distance, and are left out."""
    cdef Tokens t = m.tokens
    m.tokens.count = write_tokens(words, positions_of(m.transform), 0, t.words, like)
    cdef Py_ssize_t count = look_up(vocabulary[0], t.words, m.tokens.count, t.numbers, like)
    m.narrow = count_bag(t.numbers, count, m.tallies, index.count_bits, False, t.records)
    m.narrow &= index.narrow
    if index.entries:
        memset(t.numbers + count, 0, STRIDE * sizeof(uint32_t))
        fill_query(&m.query, index, t.numbers, t.records, count, 0, like)
    else:
        fill_outside_query(&m.query, t.numbers, t.records, count, like)
    if m.narrow:
        return nearest_series(<int16_t *>m.scores, index, m, like)
    return nearest_series(<int32_t *>m.scores, index, m, like)


cdef inline int match_member(
    Matching *m, const Member *member, const uint32_t *words, int32_t *nearest, lanes *like
) noexcept nogil:
    cdef Py_ssize_t stride = words_per_row(positions_of(m.transform)), case
    cdef Index index = member.index
    if m.zeroed < index.word_count:
        memset(m.tallies + m.zeroed, 0, (index.word_count - m.zeroed) * sizeof(uint32_t))
        m.zeroed = index.word_count
    if (
        index.word_count * width_of(index.series) <= m.table_cells
        and index.word_count * WINDOWS_PER_ROW <= m.cases.count * positions_of(m.transform)
    ):
        spread_out(&index, m.table)
    for case in range(m.cases.count):
        if case % SERIES_PER_CHECK == 0 and must_stop(&m.watch):
            return STOPPED
        nearest[case] = match_case(m, &member.vocabulary, &index, words + case * stride, like)
    return 0


cdef inline int match_cases(Matching *m, lanes *like) noexcept nogil:
    """The members match in turn, so that each one's bags stay in the cache."""
    cdef Transform *f = m.transform
    cdef Speller spellers[MOST_SHARING]
    cdef const Member *member
    cdef int32_t *nearest
    cdef Py_ssize_t i
    if not m.loaded:
        load_cases(&m.cases, like)
        m.loaded = True
    set_window(f, m.members[0].window)
    for i in range(m.member_count):
        member = m.members[i]
        set_speller(
            &spellers[i], &member.breakpoints, f.window, member.norm, member.word_length,
            m.words + i * words_bytes(m.cases.count, positions_of(f)) // 4,
        )
    if spell_cases(f, &m.cases, NULL, spellers, m.member_count, &m.watch, like) == STOPPED:
        return STOPPED
    for i in range(m.member_count):
        nearest = m.nearest + i * m.cases.count
        if match_member(m, m.members[i], spellers[i].words, nearest, like) == STOPPED:
            return STOPPED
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
