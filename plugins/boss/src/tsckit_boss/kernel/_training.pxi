# Training: the layout of one thread's scratch memory, and the steps, compiled for each CPU.

cdef enum:
    BAGS_OVERHEAD = 1536  # the Python objects, and the breakpoints


cdef enum Step:
    LOAD
    SPELL
    INDEX
    SCORE


cdef enum Purpose:  # of an index
    TO_KEEP
    TO_SCORE
    TO_SCORE_IN_TURN  # with ever longer words


cdef struct Training:
    Transform *transform
    Cases cases
    Pool pool
    Breakpoints breakpoints
    uint32_t *words[2]  # without and with the norm
    int letters  # in those
    int word_length  # of the member
    bint norm
    Purpose purpose
    Windows *windows  # for each STRIDE of the words, if those are kept
    Tokens tokens
    Indexing indexing
    Index index
    Trial trial
    Watch watch
    int32_t *rows
    int32_t *labels
    Folds *folds


cdef inline Py_ssize_t most_rows(Py_ssize_t size, Py_ssize_t positions) noexcept nogil:
    """Dense rows for about 4 bytes a window, and more where that would be very few."""
    cdef Py_ssize_t affordable = max(512, 2 * positions, 2 ** 18 // width_of(size))
    return min(size * positions // FEWEST_IN_ROW, 16 * positions, affordable)


cdef inline Py_ssize_t strides_of(Py_ssize_t series, Py_ssize_t positions) noexcept nogil:
    return series * words_per_row(positions) // STRIDE


cdef size_t lay_out_training(
    Training *t, void *base, Py_ssize_t cases, Py_ssize_t size, Py_ssize_t length,
    Py_ssize_t min_window, bint keeps_words,
) noexcept nogil:
    """Carve the buffers for the worst case, in which every window spells a new word."""
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    cdef Py_ssize_t positions = length - min_window + 1, tokens = size * positions
    cdef Py_ssize_t pooled = pool_stride(size * ((length + min_window - 1) // min_window))
    t.transform = take_transform(&arena, length)
    t.cases.rows = t.rows = <int32_t *>take(&arena, 4 * cases)
    t.trial.labels = t.labels = <int32_t *>take(&arena, 4 * size)
    t.folds = <Folds *>take(&arena, sizeof(Folds) * size)
    t.tokens.starts = <uint32_t *>take(&arena, 4 * (size + 1))
    t.trial.neighbours = <int32_t *>take(&arena, 4 * size)
    t.trial.queries = <int32_t *>take(&arena, 4 * size)
    t.trial.scores = take(&arena, 4 * most_at_once(size) * width_of(size))
    t.trial.query_room = take(&arena, most_at_once(size) * query_bytes(positions))
    t.trial.terms = take_terms(&arena, size)
    t.indexing.most_tokens, t.indexing.most_rows = tokens, most_rows(size, positions)
    t.indexing.common = <uint32_t *>take(&arena, 4 * (t.indexing.most_rows + STRIDE))

    # Stages share their memory. Binning is over before any word is spelt. Unless the words are
    # kept, the tokens then replace the blocks, and what is made from the tokens replaces the words.
    cdef Arena indexing = arena
    t.cases.blocks = <double *>take(&arena, blocks_bytes(size, length))
    t.pool.firsts = <Spectra *>take(&arena, round_up(size, LANES) // LANES * sizeof(Spectra))
    cdef Arena binning = arena
    t.pool.bounded = <int16_t *>take(&binning, 2 * FEATURES * pooled)
    t.pool.levels = <double *>take(&binning, 8 * pooled)
    t.words[0] = t.words[1] = <uint32_t *>take(&arena, words_bytes(size, positions))
    if keeps_words:
        t.words[1] = <uint32_t *>take(&arena, words_bytes(size, positions))
        t.windows = <Windows *>take(&arena, sizeof(Windows) * strides_of(size, positions))
        indexing = arena
    t.tokens.words = <uint32_t *>take(&indexing, 4 * (tokens + STRIDE))
    t.tokens.numbers = <uint32_t *>take(&indexing, 4 * (tokens + STRIDE))
    t.tokens.records = <uint32_t *>take(&indexing, 4 * (tokens + STRIDE))
    t.indexing.slots = <uint32_t *>take(&indexing, 4 * (2 * tokens + 1 + STRIDE))
    t.index.rows = <int16_t *>take(&indexing, 2 * t.indexing.most_rows * width_of(size))
    t.cases.count = t.index.series = size
    t.cases.length = length
    return max(arena.used, binning.used, indexing.used) + ALIGNMENT


cdef inline int spell_step(Training *t, lanes *like) noexcept nogil:
    cdef Transform *f = t.transform
    cdef Speller spellers[2]
    cdef Py_ssize_t norms = f.last - f.first - t.letters // 2 + 1, i
    if learn_breakpoints(f, &t.cases, &t.pool, &t.breakpoints, &t.watch, like) == STOPPED:
        return STOPPED
    for i in range(norms):
        set_speller(
            &spellers[i], &t.breakpoints, f.window, f.first + i, t.letters, t.words[f.first + i]
        )
    return spell_cases(f, &t.cases, t.pool.firsts, spellers, norms, &t.watch, like)


cdef inline Py_ssize_t write_all_tokens(Training *t, lanes *like) noexcept nogil:
    """Return how many there are, with any that are skipped."""
    cdef int shift = 2 * (t.letters - t.word_length)
    cdef Py_ssize_t positions = positions_of(t.transform), count = 0, skipped = 0, series
    cdef const uint32_t *words = t.words[t.norm]
    cdef uint32_t *out = t.tokens.words
    for series in range(t.cases.count):
        t.tokens.starts[series] = count
        if t.purpose == TO_SCORE_IN_TURN:
            count += write_live_tokens(
                words, positions, shift, t.windows + strides_of(series, positions), out + count,
                &skipped, like,
            )
        else:
            count += write_tokens(words, positions, shift, out + count, like)
        words += words_per_row(positions)
    t.tokens.starts[t.cases.count] = t.tokens.count = count
    return count + skipped


cdef inline int index_step(Training *t, lanes *like) noexcept nogil:
    cdef Py_ssize_t positions = positions_of(t.transform), tokens = write_all_tokens(t, like)
    cdef Py_ssize_t numbers = t.tokens.count, strides = strides_of(t.cases.count, positions)
    cdef uint32_t *marks = t.indexing.slots
    t.index.count_bits = bit_length((positions + 1) // 2)
    number_words(&t.tokens, &t.indexing, like)
    if t.purpose != TO_KEEP:
        mark_tokens(&t.tokens, marks, like)
        drop_single_tokens(&t.tokens, t.cases.count, marks, like)
    if t.purpose == TO_SCORE_IN_TURN and t.word_length < t.letters:
        if 2 * (numbers - t.tokens.count) > strides:  # enough to pay for the pass
            retire_windows(t.windows, strides, marks, like)
    if t.purpose == TO_KEEP or not tabulate(&t.tokens, numbers, &t.index, &t.indexing, like):
        if index_tokens(&t.tokens, numbers, &t.index, &t.indexing, &t.watch, like) == STOPPED:
            return STOPPED
    # What was left out would take room in bags that are kept.
    t.index.word_count += tokens - t.tokens.count
    t.index.entry_count += tokens - t.tokens.count
    return 0


cdef inline int training_step(Training *t, Step step, lanes *like) noexcept nogil:
    if step == LOAD:
        load_cases(&t.cases, like)
        return 0
    if step == SPELL:
        return spell_step(t, like)
    if step == INDEX:
        return index_step(t, like)
    return count_correct(&t.index, &t.tokens, &t.trial, &t.watch, like)


cdef baseline_int train_baseline(Training *t, Step step) noexcept nogil:
    return training_step(t, step, <double2 *>NULL)


cdef avx2_int train_avx2(Training *t, Step step) noexcept nogil:
    return training_step(t, step, <double4 *>NULL)


cdef avx512_int train_avx512(Training *t, Step step) noexcept nogil:
    return training_step(t, step, <double8 *>NULL)


def workspace_bytes(cases, size, length, min_window, keeps_words):
    """The memory that a `Workspace` takes."""
    cdef Training training
    return lay_out_training(&training, NULL, cases, size, length, min_window, keeps_words)


cdef size_t bags_bytes(Index index) noexcept nogil:
    cdef Vocabulary vocabulary
    return lay_out_packed(&index, &vocabulary, NULL) + 4 * index.series + BAGS_OVERHEAD


def most_bags_bytes(Py_ssize_t size, Py_ssize_t positions):
    """The most memory that one member's bags can take."""
    cdef Index index
    index.series, index.row_count = size, most_rows(size, positions)
    index.word_count = index.entry_count = size * positions
    return bags_bytes(index)
