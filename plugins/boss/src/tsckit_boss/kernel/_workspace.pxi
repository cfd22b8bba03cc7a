# Training as Python sees it: checks the arguments, and runs the steps without the GIL.


@cython.final
cdef class Workspace(Scratch):
    """Builds and scores members on samples of `size` cases. It serves one thread at a time."""

    cdef Training t
    cdef const int32_t[::1] labels
    cdef Py_ssize_t min_window

    def __init__(
        self, series, labels, Py_ssize_t size, Py_ssize_t min_window, bint keeps_words,
        token,
    ):
        self.attach(series, token, &self.t.watch)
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

    cdef prepare_trial(self, queries, double most_seconds):
        cdef Trial *trial = &self.t.trial
        cdef Py_ssize_t size = self.t.cases.count, i
        trial.most_seconds = most_seconds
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
        Py_ssize_t needed=0, queries=None, double most_seconds=INFINITY,
    ):
        """The number right by leave-one-out, and the most bytes that the member's bags take.

        The number is -1 if it is under `needed`, or if the queries outlast `most_seconds` seconds.
        """
        cdef int result
        self.check(channel, window, word_length)
        self.prepare_trial(queries, most_seconds)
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
