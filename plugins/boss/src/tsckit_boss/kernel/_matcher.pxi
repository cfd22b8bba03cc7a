# Prediction as Python sees it: a member's finished bags, and matching series against them.


@cython.final
cdef class Bags:
    """One member's breakpoints and training bags. They never change, so threads can share them."""

    cdef Member member
    cdef Py_ssize_t channel, length
    cdef const int32_t *row_numbers
    cdef object memory
    cdef readonly object rows

    def __init__(self):
        raise TypeError("bags come from Workspace.build_bags")

    @property
    def breakpoints(self):
        """Three breakpoints for each letter of the word."""
        cdef const double *first = self.member.breakpoints.of[2 * self.member.norm]
        return copy_of(first, 3 * self.member.word_length, np.float64).reshape(-1, 3)

    @property
    def nbytes(self):
        """The memory that it takes."""
        return self.memory.nbytes + self.rows.nbytes + BAGS_OVERHEAD

    def unpack(self):
        """Words in ascending order, the place in `rows` of the case with each, and its count."""
        cdef const Index *index = &self.member.index
        words = copy_of(self.member.vocabulary.words, index.word_count, np.uint32)
        words = words.repeat(np.diff(copy_of(index.offsets, index.word_count + 1, np.uint32)))
        entries = copy_of(index.entries, index.entry_count, np.uint32)
        dense = copy_of(index.rows, index.row_count * width_of(index.series), np.int16)
        rare = entries < DENSE
        dense = dense.reshape(-1, width_of(index.series))[entries[~rare] - DENSE]
        rows, places = dense.nonzero()
        counts = np.concatenate([entries[rare] & count_mask(index.count_bits), dense[rows, places]])
        places = np.concatenate([entries[rare] >> index.count_bits, places])
        words = np.concatenate([words[rare], words[~rare][rows]])
        order = words.argsort(kind="stable")
        return words[order], places[order], counts[order]


cdef Bags keep_bags(const Training *t, Py_ssize_t channel):
    cdef Bags bags = Bags.__new__(Bags)
    cdef Member *member = &bags.member
    member.index, member.breakpoints = t.index, t.breakpoints
    member.window, member.word_length, member.norm = t.transform.window, t.word_length, t.norm
    bags.memory = np.empty(lay_out_packed(&member.index, &member.vocabulary, NULL), np.uint8)
    lay_out_packed(&member.index, &member.vocabulary, aligned_address_of(bags.memory))
    with nogil:
        pack_index(&t.index, &t.tokens, member.index, member.vocabulary)
    bags.rows = copy_of(t.rows, t.cases.count, np.int32)
    bags.rows.flags.writeable = False
    bags.row_numbers = <const int32_t *>address_of(bags.rows)
    bags.channel, bags.length = channel, t.cases.length
    return bags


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

    cdef void choose_cases(self, Py_ssize_t begin, Py_ssize_t count) noexcept:
        cdef Py_ssize_t i
        self.m.cases.count, self.m.loaded = count, False
        for i in range(count):
            self.m.rows[i] = begin + i

    cdef choose_members(self, list members, Py_ssize_t first):
        """Take this member and as many of the next as can share its transform."""
        cdef Bags leader = <Bags?>members[first], bags
        cdef Py_ssize_t length = self.series.shape[2], count = 0
        for bags in members[first : first + MOST_SHARING]:
            if (
                bags is None
                or bags.memory is None
                or bags.length != length
                or bags.channel >= self.series.shape[1]
                or bags.member.index.series > self.size
            ):
                raise ValueError("the bags do not fit these series")
            if (
                bags.channel != leader.channel
                or bags.member.window != leader.member.window
                or (count + 1) * words_bytes(self.m.cases.count, length - bags.member.window + 1)
                > words_room(length)
            ):
                break
            self.m.members[count] = &bags.member
            count += 1
        cdef const double *values = &self.series[0, leader.channel, 0]
        self.m.loaded &= values == self.m.cases.values
        self.m.member_count, self.m.cases.values = count, values

    cdef match(self):
        cdef int result
        with nogil:
            if self.level == LEVEL_AVX512:
                result = match_avx512(&self.m)
            elif self.level == LEVEL_AVX2:
                result = match_avx2(&self.m)
            else:
                result = match_baseline(&self.m)
        self.checked(result)

    cdef match_one(self, Bags bags, Py_ssize_t case):
        if not 0 <= case < self.series.shape[0]:
            raise IndexError("there is no such case")
        self.choose_cases(case, 1)
        self.choose_members([bags], 0)
        self.match()

    cdef void drop_decided(self, const double[:, ::1] votes, double to_come) noexcept:
        """Go on with only the cases whose leading class could still be caught."""
        cdef Py_ssize_t i, label, kept = 0
        cdef double first, second, vote
        for i in range(self.m.cases.count):
            first = second = 0
            for label in range(votes.shape[1]):
                vote = votes[self.m.rows[i], label]
                first, second = max(first, vote), max(second, min(first, vote))
            self.m.rows[kept] = self.m.rows[i]
            kept += first - second <= to_come
        self.m.loaded &= kept == self.m.cases.count
        self.m.cases.count = kept

    cdef add_votes(
        self, Bags bags, const int32_t *nearest, double weight, const int32_t[::1] labels,
        double[:, ::1] votes,
    ):
        cdef Py_ssize_t i
        cdef int32_t row
        for i in range(self.m.cases.count):
            row = bags.row_numbers[nearest[i]]
            if row >= labels.shape[0] or not 0 <= labels[row] < votes.shape[1]:
                raise ValueError("the labels do not fit the bags or the votes")
            votes[self.m.rows[i], labels[row]] += weight

    def vote(
        self, members, weights, const int32_t[::1] labels not None, double[:, ::1] votes,
        double to_come=INFINITY,
    ):
        """Add each member's weight to the class of each series' nearest training case.

        If these and any later members weigh less than `to_come`, a series gets no more votes once
        its winner is certain.
        """
        cdef Py_ssize_t cases = self.series.shape[0], step = most_loaded(self.m.cases.length)
        cdef Py_ssize_t begin, done, i
        cdef double weight, left
        cdef list voters = list(members)
        if votes is None or votes.shape[0] != cases or len(weights) != len(voters):
            raise ValueError("the votes do not fit these series, or the weights these members")
        for begin from 0 <= begin < cases by step:
            self.choose_cases(begin, min(step, cases - begin))
            left, done = to_come, 0
            while done < len(voters):
                if left < INFINITY:
                    self.drop_decided(votes, left)
                if self.m.cases.count == 0:
                    break
                self.choose_members(voters, done)
                self.match()
                for i in range(self.m.member_count):
                    weight = weights[done]
                    self.add_votes(
                        voters[done], self.m.nearest + i * self.m.cases.count, weight, labels, votes
                    )
                    left, done = left - weight, done + 1

    def distances(self, Bags bags not None, Py_ssize_t case):
        """The BOSS distance from one series to each of `bags.rows`."""
        self.match_one(bags, case)
        words = copy_of(self.m.tokens.words, self.m.tokens.count, np.uint32)
        counts = np.unique(words, return_counts=True)[1]
        scores = copy_of(self.m.scores, len(bags.rows), np.int16 if self.m.narrow else np.int32)
        return scores.astype(np.int64) + counts @ counts

    def words(self, Bags bags not None, Py_ssize_t case):
        """The word of every window of one series."""
        self.match_one(bags, case)
        return copy_of(self.m.words, positions_of(self.m.transform), np.uint32)
