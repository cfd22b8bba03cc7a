# Training: one thread's scratch memory, and the steps that build and score a member in it.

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
    return 8 * entries + 2 * rows * width_of(size) + 4 * size + BAGS_OVERHEAD


def most_bags_bytes(size, positions):
    """The most memory that one member's bags can take."""
    return bags_bytes(size, size * positions, most_rows(size, positions))


@cython.final
cdef class Workspace(Scratch):
    """Builds and scores members on samples of `size` cases. It serves one thread at a time."""

    cdef Training t
    cdef const int32_t[::1] labels
    cdef Py_ssize_t min_window

    def __init__(
        self, series, labels, Py_ssize_t size, Py_ssize_t min_window, bint keeps_words,
        Brake brake not None,
    ):
        self.attach(series, brake, &self.t.watch)
        self.labels = labels
        self.min_window = min_window
        cdef Py_ssize_t cases = self.series.shape[0], length = self.series.shape[2]
        if not (0 < size <= cases == self.labels.shape[0] and 2 <= min_window <= length):
            raise ValueError("the sample, the labels or the window do not fit the series")
        if size * length > MAX_VALUES:
            raise ValueError("the sample is too large")
        cdef void *base = self.allocate(
            workspace_bytes(cases, size, length, min_window, keeps_words)
        )
        lay_out_training(&self.t, base, cases, size, length, min_window, keeps_words)
        self.t.cases.stride = self.series.shape[1] * length

    @property
    def query_seconds(self):
        """The time spent so far on leave-one-out queries, which grows with the size squared."""
        return self.t.trial.seconds

    cdef int step(self, Step step) noexcept nogil:
        if self.level == LEVEL_AVX512:
            return train_avx512(&self.t, step)
        if self.level == LEVEL_AVX2:
            return train_avx2(&self.t, step)
        return train_baseline(&self.t, step)

    cdef int spell(
        self, Py_ssize_t channel, Py_ssize_t window, Py_ssize_t first, Py_ssize_t last,
        uint64_t seed,
    ) noexcept nogil:
        cdef Training *t = &self.t
        cdef Py_ssize_t i
        draw_rows(t.rows, &self.labels[0], self.labels.shape[0], t.cases.count, seed)
        for i in range(t.cases.count):
            t.labels[i] = self.labels[t.rows[i]]
        t.cases.values = &self.series[0, channel, 0]
        t.spectra.first, t.spectra.last = first, last
        set_window(t.spectra, window)
        t.index.count_bits = bit_length((t.spectra.length - window + 2) // 2 | 1 << DEPTH_BITS)
        return self.step(SPELL)

    cdef int index(self, Step step, int word_length, bint norm) noexcept nogil:
        self.t.index.word_length, self.t.index.norm = word_length, norm
        return self.step(step)

    cdef size_t bags_bytes(self) noexcept nogil:
        cdef Training *t = &self.t
        return bags_bytes(t.cases.count, t.index.count + t.tokens.dropped, t.kept.rows)

    cdef int build(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed
    ) noexcept nogil:
        if self.spell(channel, window, norm, norm + word_length // 2, seed) == STOPPED:
            return STOPPED
        return self.index(INDEX_MEMBER, word_length, norm)

    cdef int score(self, Py_ssize_t needed) noexcept nogil:
        self.t.trial.needed = needed
        return self.step(SCORE)

    cdef prepare_trial(self, queries, double patience):
        cdef Trial *trial = &self.t.trial
        cdef Py_ssize_t size = self.t.cases.count, i
        trial.patience = patience
        if queries is None:
            trial.count = size
            for i in range(size):
                trial.queries[i] = i
            return
        queries = np.array(queries, np.int32).ravel()
        if not (0 < len(queries) <= size and 0 <= queries.min() <= queries.max() < size):
            raise ValueError("a query is outside the sample")
        trial.count = len(queries)
        memcpy(trial.queries, address_of(queries), queries.nbytes)

    cdef check(self, Py_ssize_t channel, Py_ssize_t window, int word_length):
        if not (
            0 <= channel < self.series.shape[1]
            and self.min_window <= window <= self.series.shape[2]
            and 2 <= word_length <= 16
            and word_length % 2 == 0
        ):
            raise ValueError("the channel, window or word length is out of range")

    def score_member(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed,
        Py_ssize_t needed=0, queries=None, double patience=INFINITY,
    ):
        """The number right by leave-one-out, and the most bytes that the member's bags take.

        The number is -1 if it is under `needed`, or if the queries outlast `patience` seconds.
        """
        cdef int result
        self.check(channel, window, word_length)
        self.prepare_trial(queries, patience)
        with nogil:
            result = self.build(channel, window, word_length, norm, seed)
            if result != STOPPED:
                result = self.score(needed)
        return max(self.checked(result), -1), self.bags_bytes()

    def score_window(self, Py_ssize_t channel, Py_ssize_t window, Py_ssize_t needed, queries=None):
        """The best (norm, word length, number right, bytes) for each norm that gets `needed`."""
        cdef int64_t best[2][3]
        cdef int result
        self.check(channel, window, 16)
        self.prepare_trial(queries, INFINITY)
        if self.t.in_place:
            raise ValueError("this workspace cannot cut its words twice")
        with nogil:
            result = self.spell(channel, window, 0, COEFFICIENTS, 0)
            if result != STOPPED:
                result = self.best_word_length(True, needed, best[1])
            if result != STOPPED:
                result = self.best_word_length(False, needed, best[0])
        self.checked(result)
        return [
            (bool(norm), best[norm][0], best[norm][1], best[norm][2])
            for norm in range(2)
            if best[norm][0]
        ]

    cdef int best_word_length(self, bint norm, Py_ssize_t needed, int64_t *best) noexcept nogil:
        cdef int word_length, correct
        best[0] = 0
        for word_length in range(8, 17, 2):
            if needed > self.t.trial.count:
                break
            if self.index(INDEX_NEXT_LENGTH, word_length, norm) == STOPPED:
                return STOPPED
            correct = self.score(needed)
            if correct == STOPPED:
                return STOPPED
            if correct != CUT_SHORT:
                best[0], best[1], best[2] = word_length, correct, self.bags_bytes()
                needed = correct + 1  # a tie goes to the shorter word
        return 0

    def leave_one_out(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed,
        queries=None,
    ):
        """The cases that a member is scored on, and the nearest other case to each."""
        self.score_member(channel, window, word_length, norm, seed, 0, queries)
        rows = copy_of(self.t.rows, self.t.cases.count, np.int32)
        neighbours = rows[copy_of(self.t.trial.neighbours, self.t.trial.count, np.int32)]
        return rows if queries is None else rows[queries], neighbours

    def build_bags(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed
    ):
        """Build a member's bags, in memory of their own."""
        cdef int result
        self.check(channel, window, word_length)
        with nogil:
            result = self.build(channel, window, word_length, norm, seed)
            if result != STOPPED:
                self.step(PACK)
        self.checked(result)
        return keep_bags(&self.t, channel)
