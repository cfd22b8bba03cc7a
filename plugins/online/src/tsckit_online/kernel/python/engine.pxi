# What every compiled learner offers to Python.

MOST_CLASSES, MOST_CATEGORIES, MOST_TREES = MAX_CLASSES, MAX_CATEGORIES, MAX_TREES
MOST_POISSON_MEAN = MAX_POISSON_MEAN
UNLIMITED = 2**62
LEAF_RULES = {"mc": MAJORITY, "nb": BAYES, "adaptive": ADAPTIVE}
cdef tuple KIND_NAMES = ("active", "inactive", "threshold", "equality", "multiway")


cdef class Engine:
    """A learner of class and category codes. Its lock lets one thread in at a time.

    A subclass writes the methods from `tree_at` to `write`, and calls `open` as it is made.
    """

    cdef Layout layout
    cdef Scratch scratch
    cdef Py_ssize_t n_all_trees
    cdef cython.pymutex lock
    cdef readonly bytes nominal
    cdef dict settings
    cdef object __weakref__

    def __cinit__(self, bytes nominal not None, dict settings, _saved=None):
        require(0 < len(nominal) <= MAX_WIDTH)
        self.nominal, self.settings = nominal, settings

    def __dealloc__(self):
        close_scratch(&self.scratch)
        close_layout(&self.layout)

    def __reduce__(self):
        return type(self), (self.nominal, self.settings, self.serialise())

    cdef int open(self, Py_ssize_t subspace, Py_ssize_t split_points) except -1:
        allocated(open_layout(&self.layout, self.nominal, len(self.nominal), subspace))
        allocated(open_scratch(&self.scratch, &self.layout, split_points))
        return track_engine(self)

    cdef Tree* tree_at(self, Py_ssize_t _index) noexcept:
        return NULL

    cdef Py_ssize_t rows_at_a_time(self) noexcept:
        """Few enough for Ctrl-C to be prompt."""
        return 1

    cdef int run_rows(self, const Rows* _rows, int _threads) except? -1:
        """Takes the lock. Returns the run's status."""
        raise NotImplementedError

    cdef int run_row(self, const Rows* _row) noexcept:
        """For one row, with the lock held. It keeps the GIL, which takes longer to hand over."""
        return -1

    cdef int weigh_rows(self, const Rows* _rows, double[:, ::1] _out, int _threads) except -1:
        """Takes the lock, and writes the probabilities of the classes."""
        raise NotImplementedError

    cdef void write(self, Cursor* _cursor) noexcept:
        pass

    @property
    def n_classes(self):
        return self.tree_at(0).n_classes

    @property
    def memory_limit(self):
        return self.settings["memory_limit"] if self.settings else UNLIMITED

    def reserve_classes(self, Py_ssize_t count):
        """Makes room for class codes below `count`."""
        cdef Py_ssize_t index
        require(count <= MAX_CLASSES)
        with self.lock:
            # The first tree comes last, since its count stands for all should memory run out.
            for index in reversed(range(self.n_all_trees)):
                if count > self.tree_at(index).n_classes:
                    allocated(extend_classes(self.tree_at(index), count))

    def shrink_to_limit(self):
        """For a state that was learnt under a higher memory limit."""
        cdef Py_ssize_t index
        with self.lock:
            for index in range(self.n_all_trees):
                allocated(shrink_to_limit(self.tree_at(index)))

    def run(
        self,
        const double[:, ::1] X not None,
        const int32_t[::1] labels=None,
        const double[::1] weights=None,
        int32_t[::1] answers=None,
        int threads=1,
    ):
        """For each row in turn, predicts it if there are `answers`, then learns its label."""
        cdef Py_ssize_t start, count = self.row_count(X), step = self.rows_at_a_time()
        cdef Rows rows = Rows(NULL, 0, NULL, NULL, NULL)
        cdef int status
        if (
            (labels is not None and labels.shape[0] != count)
            or (weights is not None and weights.shape[0] != count)
            or (answers is not None and answers.shape[0] != count)
        ):
            raise ValueError("the arrays differ in length")
        for start in range(0, count, step):
            rows.X, rows.count = &X[start, 0], min(step, count - start)
            if labels is not None:
                rows.labels = &labels[start]
            if weights is not None:
                rows.weights = &weights[start]
            if answers is not None:
                rows.answers = &answers[start]
            status = self.run_rows(&rows, threads)
            if status == MET_INFINITY:
                raise FloatingPointError("a row to be learnt has an infinite value")
            allocated(status)
            PyErr_CheckSignals()

    cdef int32_t run_one(self, const double* row, int32_t label) except -1:
        """Learns a row, or predicts it if the label is negative."""
        cdef int32_t answer = 0
        cdef Rows rows = Rows(row, 1, NULL, NULL, &answer)
        if label >= 0:
            rows.labels = &label
        with self.lock:
            allocated(self.run_row(&rows))
        return answer

    def probabilities(self, const double[:, ::1] X not None, int threads=1):
        """Rows x classes."""
        cdef Py_ssize_t start, count = self.row_count(X), step = self.rows_at_a_time()
        cdef Rows rows
        result = np.empty((count, self.n_classes))
        cdef double[:, ::1] out = result
        for start in range(0, count, step):
            rows = Rows(&X[start, 0], min(step, count - start), NULL, NULL, NULL)
            self.weigh_rows(&rows, out[start:], threads)
            PyErr_CheckSignals()
        return result

    def is_unused(self, Py_ssize_t column):
        """Whether a column is numeric, and nothing that was learnt from it remains."""
        cdef Py_ssize_t index
        if not 0 <= column < self.layout.width or self.layout.all.places[column] < 0:
            return False
        with self.lock:
            for index in range(self.n_all_trees):
                if not is_unused(self.tree_at(index), column):
                    return False
        return True

    def serialise(self, bytes nominal=None):
        """The state, as the constructor takes it. `nominal` may add some unused columns."""
        nominal = nominal or self.nominal
        if nominal != self.nominal:
            require(all([new >= old for new, old in zip(nominal, self.nominal, strict=True)]))
        cdef Cursor writer = Cursor(NULL, 0, 0, nominal)
        cdef double[::1] numbers
        with self.lock:
            self.write(&writer)
            result = np.empty(writer.position)
            numbers = result
            writer = Cursor(&numbers[0], 0, 0, nominal)
            self.write(&writer)
        return result

    def node(self, Py_ssize_t index, Py_ssize_t tree=0):
        """Its kind, class weights, feature, value and children."""
        cdef const Tree* t
        cdef const Node* node
        cdef Py_ssize_t i
        with self.lock:
            t = self.checked_tree(tree)
            if not 0 <= index < t.n_nodes or t.nodes[index].kind == FREED:
                raise IndexError(index)
            node = &t.nodes[index]
            weights = [node.classes[i].weight for i in range(t.n_classes)]
            children = [node.children[i] for i in range(node.n_children)]
            return KIND_NAMES[<int>node.kind], weights, node.feature, node.value, children

    def tree_bytes(self, Py_ssize_t tree):
        return self.checked_tree(tree).bytes

    cdef Tree* checked_tree(self, Py_ssize_t index) except NULL:
        if not 0 <= index < self.n_all_trees:
            raise IndexError(index)
        return self.tree_at(index)

    cdef int expect_classes(self, Py_ssize_t count) except -1:
        """With the lock held, for an array that was made without it."""
        if count != self.tree_at(0).n_classes:
            raise RuntimeError("another thread added a class during the prediction")
        return 0

    cdef Py_ssize_t row_count(self, const double[:, ::1] X) except -1:
        if X.shape[1] != self.layout.width:
            raise ValueError(f"expected {self.layout.width} features, not {X.shape[1]}")
        return X.shape[0]


cdef int64_t two_leaves_bytes(const Tree* t, Py_ssize_t n_classes) noexcept:
    """Once they have seen that many classes."""
    return 2 * (node_bytes(t) + subspace_bytes(t) + n_classes * block_bytes(t))


cdef Cursor reader_of(const double[::1] saved) except *:
    require(saved.shape[0] > 0)
    return Cursor(<double*>&saved[0], 0, saved.shape[0], NULL)


cdef object as_row_numbers(list rows):
    return np.array(sorted(set(rows)), dtype=np.int64)
