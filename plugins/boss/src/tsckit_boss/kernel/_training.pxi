# Training: the layout of one thread's scratch memory, and the steps, compiled for each CPU.

cdef enum:
    BAGS_OVERHEAD = 2048


cdef enum Step:
    SPELL
    INDEX_MEMBER
    INDEX_NEXT_LENGTH
    SCORE
    PACK


cdef struct Training:
    Spectra *spectra
    Cases cases
    Pool pool
    Breakpoints breakpoints
    uint64_t *words
    uint32_t *starts
    Tokens tokens
    uint64_t *buffers[2]  # for sorting; whichever is spare afterwards holds the links
    Common kept
    Index index
    Links links
    Trial trial
    Watch watch
    int32_t *rows
    int32_t *labels
    bint in_place


cdef inline Py_ssize_t most_rows(Py_ssize_t size, Py_ssize_t positions) noexcept nogil:
    """Dense rows for about 4 bytes a window, and more where that would be very few."""
    cdef Py_ssize_t affordable = max(512, 2 * positions, 2 ** 18 // width_of(size))
    return 1 + min(size * positions // 2, 16 * positions, affordable)


cdef size_t lay_out_training(
    Training *t, void *base, Py_ssize_t cases, Py_ssize_t size, Py_ssize_t length,
    Py_ssize_t min_window, bint keeps_words,
) noexcept nogil:
    """Carve the buffers for the worst case, in which every window spells a new word."""
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    cdef Py_ssize_t positions = length - min_window + 1, width = width_of(size)
    cdef Py_ssize_t tokens = size * positions + STRIDE
    cdef Py_ssize_t pooled = pool_stride(size * ((length + min_window - 1) // min_window))
    t.spectra = take_spectra(&arena, length)
    t.rows = <int32_t *>take(&arena, 4 * cases)
    t.labels = <int32_t *>take(&arena, 4 * size)
    t.starts = <uint32_t *>take(&arena, 4 * (size + 1))
    t.trial.neighbours = <int32_t *>take(&arena, 4 * size)
    t.trial.queries = <int32_t *>take(&arena, 4 * size)
    t.trial.scores = take(&arena, 4 * QUERIES_AT_ONCE * (width + SHORT_VECTOR))
    t.links.common_end = <uint32_t *>take(&arena, 4 * size)
    t.links.rare_begin = <uint32_t *>take(&arena, 4 * size)

    # Binning is over before any word is spelt, so the two share their memory.
    cdef Arena binning = arena
    t.pool.bounded = <uint16_t *>take(&binning, 2 * FEATURES * pooled)
    t.pool.levels = <double *>take(&binning, 8 * pooled)

    t.buffers[0] = <uint64_t *>take(&arena, 8 * tokens)
    t.buffers[1] = <uint64_t *>take(&arena, 8 * tokens)
    # A single member is built in place: words become tokens, and tokens become entries.
    t.words = <uint64_t *>take(&arena, 8 * tokens) if keeps_words else t.buffers[0]
    t.index.entries = <uint64_t *>take(&arena, 8 * tokens) if keeps_words else NULL
    t.links.groups = <Group *>take(&arena, sizeof(Group) * (tokens // 2 + 1))
    t.links.cells = width * most_rows(size, positions)
    t.index.rows = <int16_t *>take(&arena, 2 * t.links.cells)
    t.tokens.values, t.tokens.spare = t.buffers[0], t.buffers[1]
    t.in_place = not keeps_words
    t.links.starts = t.starts
    t.trial.labels = t.labels
    t.cases.rows = t.rows
    t.cases.count = t.index.series = size
    return max(arena.used, binning.used) + ALIGNMENT


cdef inline int index_step(Training *t, Step step) noexcept nogil:
    cdef Py_ssize_t words = t.starts[t.cases.count]
    cdef int result
    if step == INDEX_MEMBER:
        t.tokens.values, t.tokens.spare = t.buffers[0], t.buffers[1]
        result = group_member(&t.tokens, &t.index, t.words, words, &t.watch)
    else:
        result = group_next_length(&t.tokens, &t.index, t.words, words, &t.watch)
    if result == STOPPED:
        return STOPPED
    if t.in_place:
        t.index.entries = t.tokens.values
    count_tokens(&t.tokens, &t.index)
    t.links.links = <Link *>t.tokens.spare
    t.links.shared = find_shared_words(&t.index, t.links.groups)
    t.kept = kept_rows(&t.links, &t.index)
    return 0


cdef inline int training_step(Training *t, Step step) noexcept nogil:
    if step == INDEX_MEMBER or step == INDEX_NEXT_LENGTH:
        return index_step(t, step)
    if step == SCORE:
        return leave_one_out(&t.index, &t.links, &t.trial, &t.watch)
    if step == PACK:
        t.index.directory = <uint32_t *>t.tokens.spare
        pack_index(&t.index, &t.links, t.kept.threshold)
        return 0
    if learn_breakpoints(t.spectra, &t.cases, &t.pool, &t.breakpoints, &t.watch) == STOPPED:
        return STOPPED
    return spell_cases(t.spectra, &t.cases, &t.breakpoints, False, t.words, t.starts, &t.watch)


cdef baseline_int train_baseline(Training *t, Step step) noexcept nogil:
    return training_step(t, step)


cdef avx2_int train_avx2(Training *t, Step step) noexcept nogil:
    return training_step(t, step)


cdef avx512_int train_avx512(Training *t, Step step) noexcept nogil:
    return training_step(t, step)


def workspace_bytes(cases, size, length, min_window, keeps_words):
    """The memory that a `Workspace` takes."""
    cdef Training training
    return lay_out_training(&training, NULL, cases, size, length, min_window, keeps_words)


cdef inline size_t bags_bytes(Py_ssize_t size, Py_ssize_t entries, Py_ssize_t rows) noexcept nogil:
    return 12 * entries + 2 * rows * width_of(size) + 4 * size + BAGS_OVERHEAD


def most_bags_bytes(size, positions):
    """The most memory that one member's bags can take."""
    return bags_bytes(size, size * positions, most_rows(size, positions))
