# Prediction: a member's finished bags, and one thread's scratch memory for matching against them.


@cython.final
cdef class Bags:
    """One member's breakpoints and training bags. They never change, so threads can share them."""

    cdef Index index
    cdef Breakpoints limits
    cdef Py_ssize_t channel, window, length, dense_rows
    cdef const int32_t *row_numbers
    cdef object entries, dense, directory
    cdef readonly object rows

    def __init__(self):
        raise TypeError("bags come from Workspace.build_bags")

    @property
    def breakpoints(self):
        """Three breakpoints for each letter of the word."""
        letters = self.index.word_length
        return copy_of(self.limits.of[2 * self.index.norm], 3 * letters, np.float64).reshape(-1, 3)

    @property
    def nbytes(self):
        """The memory of its arrays."""
        return self.entries.nbytes + self.dense.nbytes + self.directory.nbytes + self.rows.nbytes

    def unpack(self):
        """Words in ascending order, the place in `rows` of the case with each, and its count."""
        entries, bits = self.entries[:self.index.count], self.index.count_bits
        words, low = (entries >> 32).astype(np.uint32), entries.astype(np.uint32)
        places, counts = low >> bits, low & ((1 << bits) - 1)
        packed, dense = counts == 0, self.dense.reshape(self.dense_rows, -1)[1:]
        sizes = np.ones(len(words), np.intp)
        sizes[packed] = np.count_nonzero(dense, axis=1)
        words, places, counts, packed = (a.repeat(sizes) for a in (words, places, counts, packed))
        places[packed], counts[packed] = dense.nonzero()[1], dense[dense != 0]
        vocabulary = 4 ** <object>self.index.word_length
        words *= np.uint32(pow(<object>scrambler(self.index.word_length), -1, vocabulary))
        words &= np.uint32(vocabulary - 1)
        order = words.argsort(kind="stable")
        return words[order], places[order], counts[order]


cdef Bags keep_bags(const Training *t, Py_ssize_t channel):
    cdef Bags bags = Bags.__new__(Bags)
    bags.entries = copy_of(t.index.entries, t.index.count + STRIDE, np.uint64)
    bags.dense = copy_of(t.index.rows, t.kept.rows * width_of(t.cases.count), np.int16)
    bags.directory = copy_of(t.index.directory, 1 << t.index.directory_bits, np.uint32)
    bags.rows = copy_of(t.rows, t.cases.count, np.int32)
    bags.rows.flags.writeable = False
    bags.index, bags.limits, bags.dense_rows = t.index, t.breakpoints, t.kept.rows
    bags.index.entries = <uint64_t *>address_of(bags.entries)
    bags.index.rows = <int16_t *>address_of(bags.dense)
    bags.index.directory = <uint32_t *>address_of(bags.directory)
    bags.row_numbers = <const int32_t *>address_of(bags.rows)
    bags.channel, bags.window, bags.length = channel, t.spectra.window, t.spectra.length
    return bags


cdef struct Matching:
    Spectra *spectra
    Cases cases  # one block
    int32_t rows[LANES]
    int32_t nearest[LANES]
    uint32_t starts[LANES + 1]
    uint64_t *words
    Query query
    const Index *index
    const Breakpoints *breakpoints
    bint spell_only  # keep a word for every window, and look for no neighbour
    Watch watch


cdef inline Py_ssize_t score_room(Py_ssize_t size, Py_ssize_t length) noexcept nogil:
    return max(width_of(size) + SHORT_VECTOR, 16 * length + 1)  # see `most_rows`


cdef size_t lay_out_matching(
    Matching *m, void *base, Py_ssize_t size, Py_ssize_t length
) noexcept nogil:
    cdef Arena arena = Arena(<uintptr_t>base, 0)
    m.spectra = take_spectra(&arena, length)
    m.words = <uint64_t *>take(&arena, 8 * LANES * length)
    m.query.words = <uint32_t *>take(&arena, 4 * (length + SEARCHES))
    m.query.counts = <int32_t *>take(&arena, 4 * (length + 1))
    m.query.common = <Link *>take(&arena, sizeof(Link) * (length + ROWS_AT_ONCE))
    m.query.rare = <Link *>take(&arena, sizeof(Link) * length)
    m.query.places = <uint32_t *>take(&arena, 4 * (length + SEARCHES))
    m.query.slots = <uint16_t *>take(&arena, sizeof(uint16_t) << slot_bits(length))
    m.query.scores = <int32_t *>take(&arena, 4 * score_room(size, length))
    m.cases.rows = m.rows
    return arena.used + ALIGNMENT


cdef inline int match_block(Matching *m) noexcept nogil:
    cdef Py_ssize_t i
    if spell_cases(
        m.spectra, &m.cases, m.breakpoints, m.spell_only, m.words, m.starts, &m.watch
    ) == STOPPED:
        return STOPPED
    if not m.spell_only:
        for i in range(m.cases.count):
            m.nearest[i] = nearest_series(
                &m.query, m.index, m.words + m.starts[i], m.starts[i + 1] - m.starts[i]
            )
    return 0


cdef baseline_int match_baseline(Matching *m) noexcept nogil:
    return match_block(m)


cdef avx2_int match_avx2(Matching *m) noexcept nogil:
    return match_block(m)


cdef avx512_int match_avx512(Matching *m) noexcept nogil:
    return match_block(m)


def matcher_bytes(size, length):
    """The memory that a `Matcher` takes."""
    cdef Matching matching
    return lay_out_matching(&matching, NULL, size, length)


@cython.final
cdef class Matcher(Scratch):
    """Matches `series` against bags of up to `size` cases. It serves one thread at a time."""

    cdef Matching m
    cdef Py_ssize_t size

    def __init__(self, series, Py_ssize_t size, token):
        self.attach(series, token, &self.m.watch)
        cdef Py_ssize_t length = self.series.shape[2]
        self.size = size
        lay_out_matching(&self.m, self.allocate(matcher_bytes(size, length)), size, length)
        self.m.cases.stride = self.series.shape[1] * length

    cdef choose(self, Bags bags, bint spell_only):
        if (
            bags.index.entries == NULL
            or bags.length != self.series.shape[2]
            or bags.channel >= self.series.shape[1]
            or bags.index.series > self.size
        ):
            raise ValueError("the bags do not fit these series")
        self.m.index, self.m.breakpoints, self.m.spell_only = &bags.index, &bags.limits, spell_only
        self.m.cases.values = &self.series[0, bags.channel, 0]
        self.m.spectra.first = bags.index.norm
        self.m.spectra.last = bags.index.norm + bags.index.word_length // 2

    cdef int match(self, Py_ssize_t window, Py_ssize_t begin, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t i
        set_window(self.m.spectra, window)
        self.m.cases.count = count
        for i in range(count):
            self.m.rows[i] = begin + i
        if self.level == LEVEL_AVX512:
            return match_avx512(&self.m)
        if self.level == LEVEL_AVX2:
            return match_avx2(&self.m)
        return match_baseline(&self.m)

    cdef match_one(self, Bags bags, Py_ssize_t case, bint spell_only):
        if not 0 <= case < self.series.shape[0]:
            raise IndexError("there is no such case")
        self.choose(bags, spell_only)
        self.checked(self.match(bags.window, case, 1))

    def vote(self, members, weights, const int32_t[::1] labels not None, double[:, ::1] votes):
        """Add each member's weight to the class of each series' nearest training case."""
        cdef Py_ssize_t cases = self.series.shape[0], begin, count, i
        cdef int32_t row
        cdef int result = 0
        cdef double weight
        cdef Bags bags
        if votes is None or votes.shape[0] != cases:
            raise ValueError("the votes do not fit these series")
        for member, weight in zip(members, weights, strict=True):
            bags = <Bags?>member
            self.choose(bags, False)
            with nogil:
                for begin from 0 <= begin < cases by LANES:
                    count = min(<Py_ssize_t>LANES, cases - begin)
                    result = self.match(bags.window, begin, count)
                    if result == STOPPED:
                        break
                    for i in range(count):
                        row = bags.row_numbers[self.m.nearest[i]]
                        if row >= labels.shape[0] or not 0 <= labels[row] < votes.shape[1]:
                            raise ValueError("the labels do not fit the bags or the votes")
                        votes[begin + i, labels[row]] += weight
            self.checked(result)

    def distances(self, Bags bags not None, Py_ssize_t case):
        """The BOSS distance from one series to each of `bags.rows`."""
        self.match_one(bags, case, False)
        counts = copy_of(self.m.query.counts + 1, self.m.query.size, np.int32).astype(np.int64)
        scores = copy_of(self.m.query.scores, bags.index.series, np.int32)
        return scores + counts @ counts

    def words(self, Bags bags not None, Py_ssize_t case):
        """The word of every window of one series."""
        self.match_one(bags, case, True)
        words = np.empty(self.m.starts[1], np.uint32)
        cdef uint32_t[::1] view = words
        cdef Py_ssize_t i
        for i in range(view.shape[0]):
            view[i] = cut_word(self.m.words[i], bags.index.word_length, bags.index.norm)
        return words
