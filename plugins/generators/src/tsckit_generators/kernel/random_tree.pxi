# Random tree: uniform rows, labelled by a decision tree that is itself drawn at random.

cdef enum:
    ROWS_ABREAST = 64


# A row goes on to the node `first + x * by_value + (x >= threshold)`, where x is its `feature`.
# That serves a numeric test, a nominal one with no threshold, and a leaf, its own first.
cdef struct Node:
    double threshold
    int32_t feature
    int32_t first  # its other children follow this one
    int32_t by_value
    int32_t label  # of a leaf


cdef object NODE = np.dtype("f8, i4, i4, i4, i4")


@cython.final
cdef class RandomTreeRows(Rows):
    """Raises OverflowError if the tree has more than `most_nodes`."""

    cdef Node[::1] nodes  # the root is the first
    cdef Py_ssize_t size, most_nodes
    cdef int classes, nominal, numeric, values, depth, first_leaf_depth
    cdef double leaf_fraction

    def __cinit__(
        self, *, int classes, int nominal, int numeric, int values, int depth, int first_leaf_depth,
        double leaf_fraction, int64_t model_seed, int64_t seed, Py_ssize_t most_nodes,
    ):
        if min(classes, values) < 1 or (numeric == 0 and nominal < depth):
            raise ValueError("there are too few classes, values or features")
        self.features, self.classes, self.values = nominal + numeric, classes, values
        self.nominal, self.numeric, self.leaf_fraction = nominal, numeric, leaf_fraction
        self.depth, self.first_leaf_depth, self.most_nodes = depth, first_leaf_depth, most_nodes
        self.nodes = np.empty(0, NODE)
        self.random = seeded(model_seed)
        self.grow(self.add_nodes(1), 0, [], {})
        self.random = seeded(seed)

    cdef Py_ssize_t add_nodes(self, Py_ssize_t count) except -1:
        """Returns the number of the first."""
        self.size += count
        if self.size > self.most_nodes:
            raise OverflowError
        if self.size > self.nodes.shape[0]:
            self.nodes = np.concatenate([self.nodes.base, np.empty(self.size, NODE)])
        return self.size - count

    cdef grow(self, Py_ssize_t node, int depth, list tested, dict intervals):
        """`tested` has the nominal features above this node, and `intervals` the numeric ones."""
        cdef Py_ssize_t feature, first, value
        cdef double low, high, threshold
        if depth >= self.depth or (
            depth >= self.first_leaf_depth and self.leaf_fraction >= 1 - uniform(&self.random)
        ):
            self.nodes[node] = Node(INFINITY, 0, node, False, integer(&self.random, self.classes))
            return
        feature = integer(&self.random, self.features - len(tested))
        for earlier in tested:
            feature += earlier <= feature
        if feature < self.nominal:
            first = self.add_nodes(self.values)
            self.nodes[node] = Node(INFINITY, feature, first, True, 0)
            tested = sorted([*tested, feature])
            for value in range(self.values):
                self.grow(first + value, depth + 1, tested, intervals)
        else:
            low, high = intervals.get(feature, (0, 1))
            threshold = (high - low) * uniform(&self.random) + low
            first = self.add_nodes(2)
            self.nodes[node] = Node(threshold, feature, first, False, 0)
            self.grow(first, depth + 1, tested, intervals | {feature: (low, threshold)})
            self.grow(first + 1, depth + 1, tested, intervals | {feature: (threshold, high)})

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Py_ssize_t i, j, start = 0
        for i in range(count):
            for j in range(self.nominal):
                X[i * self.features + j] = integer(&random, self.values)
            for j in range(self.nominal, self.features):
                X[i * self.features + j] = uniform(&random)
        self.random = random
        while start < count:
            self.label(X + start * self.features, y + start, min(count - start, ROWS_ABREAST))
            start += ROWS_ABREAST

    cdef void label(self, const double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        """Takes rows down the tree side by side, with no branch for the processor to guess."""
        cdef const Node* node
        cdef Py_ssize_t i
        cdef int32_t reached, moved = True
        cdef double x
        for i in range(count):
            y[i] = 0
        while moved:
            moved = False
            for i in range(count):
                node = &self.nodes[y[i]]
                x = X[i * self.features + node.feature]
                reached = node.first + <int32_t>(x * node.by_value) + (x >= node.threshold)
                moved |= reached ^ y[i]
                y[i] = reached
        for i in range(count):
            y[i] = self.nodes[y[i]].label
