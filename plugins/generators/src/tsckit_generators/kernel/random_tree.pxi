# Random tree: uniform rows, labelled by a decision tree that is itself drawn at random.

cdef enum:
    LEAF = -1


cdef struct Node:
    double threshold  # if it tests a numeric feature
    int32_t feature  # its column, or LEAF
    int32_t next  # a leaf's class; else the first child, which the others follow


cdef object NODE = np.dtype([("threshold", "f8"), ("feature", "i4"), ("next", "i4")])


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
            self.nodes[node] = Node(0, LEAF, integer(&self.random, self.classes))
            return
        feature = integer(&self.random, self.features - len(tested))
        for earlier in tested:
            feature += earlier <= feature
        if feature < self.nominal:
            first = self.add_nodes(self.values)
            self.nodes[node] = Node(0, feature, first)
            tested = sorted([*tested, feature])
            for value in range(self.values):
                self.grow(first + value, depth + 1, tested, intervals)
        else:
            low, high = intervals.get(feature, (0, 1))
            threshold = (high - low) * uniform(&self.random) + low
            first = self.add_nodes(2)
            self.nodes[node] = Node(threshold, feature, first)
            self.grow(first, depth + 1, tested, intervals | {feature: (low, threshold)})
            self.grow(first + 1, depth + 1, tested, intervals | {feature: (threshold, high)})

    cdef void fill(self, double* X, int32_t* y, Py_ssize_t count) noexcept nogil:
        cdef Random random = self.random
        cdef Py_ssize_t i, j
        for i in range(count):
            for j in range(self.nominal):
                X[i * self.features + j] = integer(&random, self.values)
            for j in range(self.nominal, self.features):
                X[i * self.features + j] = uniform(&random)
            y[i] = self.label_of(X + i * self.features)
        self.random = random

    cdef inline int32_t label_of(self, const double* row) noexcept nogil:
        cdef const Node* node = &self.nodes[0]
        cdef double x
        cdef int above
        while node.feature != LEAF:
            x = row[node.feature]
            # A numeric value is below 1, so that one sum serves both kinds without a branch.
            above = (node.feature >= self.nominal) & (x >= node.threshold)
            node = &self.nodes[node.next + <int>x + above]
        return node.next
