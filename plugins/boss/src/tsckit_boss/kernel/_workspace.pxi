# Training as Python sees it: checks the arguments, and runs the steps without the GIL.


@cython.final
cdef class Workspace(Scratch):
    """Builds and scores members on samples of `size` cases. It serves one thread at a time.

    `folds` has the two fields of a Folds for each case. Without it, each case is left out alone.
    """

    cdef Training t
    cdef const int32_t[::1] labels
    cdef const uint16_t[:, ::1] folds
    cdef Py_ssize_t min_window, channel
    cdef bint keeps_words, queries_all, holds_window

    def __init__(
        self, series, labels, Py_ssize_t size, Py_ssize_t min_window, bint keeps_words,
        token, folds=None,
    ):
        self.attach(series, token, &self.t.watch)
        self.labels, self.folds = labels, folds
        self.min_window, self.keeps_words = min_window, keeps_words
        cdef Py_ssize_t cases = self.series.shape[0], length = self.series.shape[2]
        if not (0 < size <= cases == self.labels.shape[0] and 2 <= min_window <= length):
            raise ValueError("the sample, the labels or the window do not fit the series")
        if folds is not None and folds.shape != (cases, 2):
            raise ValueError("the folds do not fit the series")
        if size * length > MAX_VALUES:
            raise ValueError("the sample is too large")
        cdef void *base = self.allocate(
            workspace_bytes(cases, size, length, min_window, keeps_words)
        )
        lay_out_training(&self.t, base, cases, size, length, min_window, keeps_words)
        self.t.cases.stride = self.series.shape[1] * length
        self.t.trial.folds = NULL if folds is None else self.t.folds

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

    cdef void load(self, Py_ssize_t channel, uint64_t seed) noexcept nogil:
        cdef Training *t = &self.t
        cdef const double *values = &self.series[0, channel, 0]
        cdef Py_ssize_t i
        self.channel, self.holds_window = channel, False
        if self.keeps_words and t.cases.count == self.labels.shape[0] and t.cases.values == values:
            return
        draw_rows(t.rows, &self.labels[0], self.labels.shape[0], t.cases.count, seed)
        for i in range(t.cases.count):
            t.labels[i] = self.labels[t.rows[i]]
            if t.trial.folds:
                t.folds[i] = Folds(self.folds[t.rows[i], 0], self.folds[t.rows[i], 1])
        t.cases.values = values
        self.step(LOAD)

    cdef int spell(self, Py_ssize_t window, int letters, bint norm, bint both) noexcept nogil:
        """Spell the words for one norm, or for both."""
        self.t.transform.first, self.t.transform.last = norm, norm + both + letters // 2
        self.t.letters = letters
        set_window(self.t.transform, window)
        return self.step(SPELL)

    cdef int index(self, int word_length, bint norm, Purpose purpose) noexcept nogil:
        self.t.word_length, self.t.norm, self.t.purpose = word_length, norm, purpose
        return self.step(INDEX)

    cdef int build(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed,
        Purpose purpose,
    ) noexcept nogil:
        self.load(channel, seed)
        if self.spell(window, word_length, norm, False) == STOPPED:
            return STOPPED
        return self.index(word_length, norm, purpose)

    cdef int score(self, Py_ssize_t needed) noexcept nogil:
        self.t.trial.needed = needed
        return self.step(SCORE)

    cdef prepare_trial(self, queries, double most_seconds):
        cdef Trial *trial = &self.t.trial
        cdef Py_ssize_t size = self.t.cases.count, i
        trial.most_seconds = most_seconds
        if queries is None:
            if not self.queries_all:  # otherwise their order is worth keeping
                for i in range(size):
                    trial.queries[i] = i
            trial.count, self.queries_all = size, True
            return
        queries = np.array(queries, np.int32).ravel()
        if not (0 < len(queries) <= size and 0 <= queries.min() <= queries.max() < size):
            raise ValueError("a query is outside the sample")
        trial.count, self.queries_all = len(queries), False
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
            result = self.build(channel, window, word_length, norm, seed, TO_SCORE)
            if result != STOPPED:
                result = self.score(needed)
        return max(self.checked(result), -1), bags_bytes(self.t.index)

    def score_window(self, Py_ssize_t channel, Py_ssize_t window, Py_ssize_t needed, queries=None):
        """The best (norm, word length, number right, most bytes) of each norm with `needed`."""
        cdef int64_t best[2][3]
        cdef int result
        self.check(channel, window, 16)
        self.prepare_trial(queries, INFINITY)
        if not self.keeps_words:
            raise ValueError("this workspace cannot cut its words twice")
        with nogil:
            self.load(channel, 0)
            result = self.spell(window, 16, False, True)
            if result != STOPPED:
                result = self.best_word_length(True, needed, best[1])
            if result != STOPPED:
                result = self.best_word_length(False, needed, best[0])
        self.checked(result)
        self.holds_window = True
        return [
            (bool(norm), best[norm][0], best[norm][1], best[norm][2])
            for norm in range(2)
            if best[norm][0]
        ]

    cdef int best_word_length(self, bint norm, Py_ssize_t needed, int64_t *best) noexcept nogil:
        cdef int word_length, correct
        cdef Py_ssize_t strides = strides_of(self.t.cases.count, positions_of(self.t.transform))
        memset(self.t.windows, 0xFF, strides * sizeof(Windows))
        best[0] = 0
        for word_length in range(8, 17, 2):
            if needed > self.t.trial.count:
                break
            if self.index(word_length, norm, TO_SCORE_IN_TURN) == STOPPED:
                return STOPPED
            correct = self.score(needed)
            if correct == STOPPED:
                return STOPPED
            if correct != CUT_SHORT:
                best[0], best[1], best[2] = word_length, correct, bags_bytes(self.t.index)
                needed = correct + 1  # a tie goes to the shorter word
        return 0

    def leave_one_out(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed,
        queries=None,
    ):
        """The cases that a member is scored on, and the nearest other case to each."""
        self.score_member(channel, window, word_length, norm, seed, 0, queries)
        rows = copy_of(self.t.rows, self.t.cases.count, np.int32)
        places = copy_of(self.t.trial.queries, self.t.trial.count, np.int32)
        places.sort()
        neighbours = copy_of(self.t.trial.neighbours, self.t.cases.count, np.int32)[places]
        return rows[places[neighbours >= 0]], rows[neighbours[neighbours >= 0]]

    def build_bags(
        self, Py_ssize_t channel, Py_ssize_t window, int word_length, bint norm, uint64_t seed
    ):
        """Build a member's bags, in memory of their own."""
        cdef int result
        self.check(channel, window, word_length)
        with nogil:
            result = self.build(channel, window, word_length, norm, seed, TO_KEEP)
        self.checked(result)
        return keep_bags(&self.t, channel)

    def window_bags(self, int word_length, bint norm):
        """The same for the window of the last call, which was of `score_window`, but quicker."""
        cdef int result
        if not self.holds_window:
            raise ValueError("no window has just been scored")
        self.check(self.channel, self.t.transform.window, word_length)
        with nogil:
            result = self.index(word_length, norm, TO_KEEP)
        self.checked(result)
        return keep_bags(&self.t, self.channel)
