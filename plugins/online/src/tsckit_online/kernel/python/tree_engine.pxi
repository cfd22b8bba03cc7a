# The engine of the learners that are one tree.

@cython.final
cdef class TreeEngine(Engine):
    """A Hoeffding tree, adaptive if its settings say so, or without settings Naive Bayes."""

    cdef Tree tree
    cdef Events* drifts  # of an adaptive tree

    def __cinit__(self, bytes nominal not None, dict settings, saved=None):
        cdef Tree* t = &self.tree
        t.growth.leaf = BAYES
        if settings is not None:
            t.grows, t.adapts, t.growth = True, settings["adapts"], settings
        self.open(len(nominal), t.growth.split_points)
        allocated(open_tree(t, &self.layout, &self.scratch))
        self.n_all_trees = 1
        if t.adapts:
            self.drifts = <Events*>calloc(1, sizeof(Events))
            allocated(-(self.drifts == NULL))
            t.bytes += sizeof(Events)
        if saved is not None:
            self.read(reader_of(saved))

    def __dealloc__(self):
        close_tree(&self.tree)
        free(self.drifts)

    @property
    def n_nodes(self):
        """With any alternates."""
        return live_nodes(&self.tree)

    @property
    def n_bytes(self):
        return self.tree.bytes

    @property
    def limit_reached(self):
        return self.tree.limit_reached

    def least_memory(self, Py_ssize_t n_classes):
        """The limit that holds two leaves."""
        return two_leaves_bytes(&self.tree, n_classes) + self.tree.adapts * sizeof(Events)

    def drift_rows(self, int64_t start):
        with self.lock:
            return as_row_numbers(events_since(self.drifts, start) if self.drifts else [])

    cdef Tree* tree_at(self, Py_ssize_t _index) noexcept:
        return &self.tree

    cdef Py_ssize_t rows_at_a_time(self) noexcept:
        """Also few enough for the lag to keep pace with the weight."""
        return min(1 + (1 << 24) // (self.layout.width * self.tree.n_classes), 4096)

    cdef int run_rows(self, const Rows* rows, int _threads) except? -1:
        with nogil, self.lock:
            return run_tree(&self.tree, rows, self.drifts)

    cdef int run_row(self, const Rows* row) noexcept:
        return run_tree(&self.tree, row, self.drifts)

    cdef int weigh_rows(self, const Rows* rows, double[:, ::1] out, int _threads) except -1:
        cdef Tree* t = &self.tree
        cdef const double* row
        cdef Py_ssize_t i
        with self.lock:
            self.expect_classes(out.shape[1])
            with nogil:
                for i in range(rows.count):
                    row = rows.X + i * t.layout.width
                    write_probabilities(t, route(t, 0, row), row, &out[i, 0])
        return 0

    cdef void write(self, Cursor* cursor) noexcept:
        write_tree(&self.tree, cursor)
        if self.drifts:
            write_events(self.drifts, cursor)

    cdef int read(self, Cursor cursor) except -1:
        read_tree(&self.tree, &cursor)
        if self.drifts:
            read_events(self.drifts, &cursor)
        return require(cursor.position == cursor.size)


cdef inline int run_tree(Tree* t, const Rows* rows, Events* drifts) noexcept nogil:
    if t.adapts:
        return ADAPTERS[t.layout.level](t, rows, drifts)
    return RUNNERS[t.layout.level](t, rows)
