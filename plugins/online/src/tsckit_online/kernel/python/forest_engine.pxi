# The engine of the forest, and how threads share its members.

cdef extern from *:
    Py_ssize_t fetch_and_add "__sync_fetch_and_add"(Py_ssize_t* counter, Py_ssize_t step) nogil


@cython.final
cdef class ForestEngine(Engine):
    """An adaptive random forest. Its trees are numbered first, and then its background trees.

    A saved state keeps its own number of trees and of features per leaf, whatever the settings.
    """

    cdef Member* members
    cdef readonly Py_ssize_t n_members
    cdef Ensemble ensemble
    cdef double[MAX_CLASSES] row_votes

    def __cinit__(self, bytes nominal not None, dict settings not None, saved=None):
        cdef Py_ssize_t i, count = settings["trees"], subspace = settings["subspace"]
        cdef Cursor cursor
        if saved is not None:
            cursor = reader_of(saved)
            count = take_integer(&cursor, 1, cursor.size)
            subspace = take_integer(&cursor, 1, len(nominal))
        require(0 < count <= MAX_TREES and 0 < subspace <= len(nominal))
        self.open(subspace, settings["split_points"])
        self.ensemble.warning_delta = settings["warning_delta"] or 0
        self.ensemble.drift_delta = settings["drift_delta"] or 0
        self.ensemble.weighted_votes = settings["weighted_votes"]
        set_poisson(&self.ensemble.poisson, settings["poisson_mean"])
        self.open_members(count, settings)
        if saved is not None:
            for i in range(count):
                read_member(&self.members[i], &cursor)
                require(self.members[i].tree.n_classes == self.members.tree.n_classes)
            require(cursor.position == cursor.size)

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.n_members):
            close_member(&self.members[i])
        free(self.members)

    cdef int open_members(self, Py_ssize_t count, Growth growth) except -1:
        cdef int64_t share = max(growth.memory_limit // count - member_overhead(), 0)
        cdef int64_t background_share = share // BACKGROUND_SHARE
        cdef Py_ssize_t i
        cdef Tree* t
        self.members = <Member*>calloc(count, sizeof(Member))
        allocated(-(self.members == NULL))
        self.n_members = count
        for i in range(2 * count):
            t = self.tree_at(i)
            t.grows, t.in_forest, t.growth = True, True, growth
            t.growth.memory_limit = share - background_share if i < count else background_share
            allocated(open_tree(t, &self.layout, &self.scratch))
        self.n_all_trees = 2 * count
        return 0

    def seed(self, seeds):
        """Takes a number for each member."""
        cdef Py_ssize_t i
        with self.lock:
            for i in range(self.n_members):
                self.members[i].random = seeded(seeds[i])

    @property
    def n_bytes(self):
        cdef int64_t total = self.n_members * member_overhead()
        cdef Py_ssize_t i
        for i in range(self.n_all_trees):
            total += self.tree_at(i).bytes
        return total

    @property
    def limit_reached(self):
        cdef const Member* member
        for member in self.members[:self.n_members]:
            if member.limit_reached or member.tree.limit_reached or member.background.limit_reached:
                return True
        return False

    def least_memory(self, Py_ssize_t n_classes):
        """The limit that holds two leaves in each tree, and one in each background tree."""
        leaves = two_leaves_bytes(&self.members.tree, n_classes) * BACKGROUND_SHARE // 2
        return self.n_members * (member_overhead() + leaves)

    def member(self, Py_ssize_t index):
        """Its tree's accuracy, its numbers of warnings and drifts, and whether it is warned."""
        if not 0 <= index < self.n_members:
            raise IndexError(index)
        cdef const Member* member = &self.members[index]
        return member.right / member.seen, member.warnings.count, member.drifts.count, member.warned

    def drift_rows(self, int64_t start, bint warnings=False):
        cdef const Member* member
        rows = []
        with self.lock:
            for member in self.members[:self.n_members]:
                rows += events_since(&member.warnings if warnings else &member.drifts, start)
        return as_row_numbers(rows)

    cdef Tree* tree_at(self, Py_ssize_t index) noexcept:
        if index < self.n_members:
            return &self.members[index].tree
        return &self.members[index - self.n_members].background

    cdef Py_ssize_t rows_at_a_time(self) noexcept:
        """Also many, as each tree must come back into the cache for each block."""
        cdef Py_ssize_t n_classes = self.members.tree.n_classes
        cdef Py_ssize_t work = self.n_members * (self.layout.subspace + 64) * n_classes
        return min(1 + (1 << 27) // work, (1 << 18) // n_classes, 1 << 15)

    cdef int run_rows(self, const Rows* rows, int threads) except? -1:
        cdef Py_ssize_t i
        cdef Job job = Job.of(self, rows, rows.count if rows.answers else 0, self.n_classes)
        if job.block.first_extreme == MET_INFINITY:
            return MET_INFINITY
        cdef const double[:, ::1] votes = job.run(threads)
        for i in range(rows.count if rows.answers else 0):
            rows.answers[i] = argmax(&votes[i, 0], votes.shape[1])
        return 0

    cdef int run_row(self, const Rows* row) noexcept:
        cdef Py_ssize_t i, n_classes = self.members.tree.n_classes
        cdef double* votes = <double*>memset(self.row_votes, 0, n_classes * sizeof(double))
        cdef Block block = self.block_of(row, votes)
        for i in range(self.n_members):
            if run_member(&self.members[i], &block, &self.scratch) < 0:
                return -1
        row.answers[0] = argmax(votes, n_classes)
        return 0

    cdef int weigh_rows(self, const Rows* rows, double[:, ::1] out, int threads) except -1:
        cdef Py_ssize_t i, c, n_classes = out.shape[1]
        cdef const double[:, ::1] votes = Job.of(self, rows, rows.count, n_classes).run(threads)
        cdef double total
        for i in range(rows.count):
            total = sum_of(&votes[i, 0], n_classes)
            for c in range(n_classes):
                out[i, c] = votes[i, c] / total if total else 1.0 / n_classes
        return 0

    cdef Block block_of(self, const Rows* rows, double* votes) noexcept:
        return Block(rows[0], find_extreme(&self.members.tree, rows), &self.ensemble, votes)

    cdef void write(self, Cursor* cursor) noexcept:
        cdef Py_ssize_t i
        put(cursor, self.n_members)
        put(cursor, self.layout.subspace)
        for i in range(self.n_members):
            write_member(&self.members[i], cursor)


@cython.final
cdef class Job:
    """Takes a block of rows through a forest. Each thread takes members until none is left.

    So Ctrl-C cannot part the members. The first thread to start takes the forest's lock and the
    last to end releases it, as a signal handler or a fork may want it while the caller only waits.
    """

    cdef ForestEngine forest
    cdef Block block
    cdef tuple shape  # of the votes, which have no rows unless they are wanted
    cdef Py_ssize_t next_member
    cdef Py_ssize_t n_working
    cdef cython.pymutex counting  # guards n_working

    @staticmethod
    cdef Job of(ForestEngine forest, const Rows* rows, Py_ssize_t n_voted, Py_ssize_t n_classes):
        cdef Job job = Job()
        job.forest, job.block, job.shape = forest, forest.block_of(rows, NULL), (n_voted, n_classes)
        return job

    cdef run(self, Py_ssize_t threads):
        """Returns the votes."""
        if threads <= 1:
            return self.serve(None, 0)
        with WorkerPool(threads) as pool:
            return sum(pool.run(self.serve, range(threads)))

    def serve(self, _token, _thread):
        """Returns the votes of the members that this thread took."""
        result = np.zeros(self.shape)
        cdef double[:, ::1] votes = result
        cdef Py_ssize_t split_points = self.forest.settings["split_points"]
        cdef int status
        self.count_threads(1)
        try:
            self.forest.expect_classes(votes.shape[1])
            with nogil:
                status = self.take_members(&votes[0, 0] if votes.shape[0] else NULL, split_points)
        finally:
            self.count_threads(-1)
        allocated(status)
        return result

    cdef void count_threads(self, Py_ssize_t change) noexcept:
        with self.counting:
            if not self.n_working:
                self.forest.lock.acquire()
            self.n_working += change
            if not self.n_working:
                self.forest.lock.release()

    cdef int take_members(self, double* votes, Py_ssize_t split_points) noexcept nogil:
        cdef Block block = self.block
        cdef Scratch scratch
        cdef Py_ssize_t index
        cdef int status = open_scratch(&scratch, &self.forest.layout, split_points)
        block.votes = votes
        while status == 0:
            index = fetch_and_add(&self.next_member, 1)
            if index >= self.forest.n_members:
                break
            status = run_member(&self.forest.members[index], &block, &scratch)
        close_scratch(&scratch)
        return status
