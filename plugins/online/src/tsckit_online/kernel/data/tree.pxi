# How a tree lies in memory. Naive Bayes is a tree that never grows past its root.

cdef enum Kind:
    ACTIVE_LEAF
    INACTIVE_LEAF  # keeps only its class weights, to save memory
    THRESHOLD_SPLIT  # branch 0 if x <= value, else 1
    EQUALITY_SPLIT  # branch 0 if x == value, else 1
    MULTIWAY_SPLIT  # branch x
    FREED  # a gap in the table

cdef enum:
    ENOUGH_ROWS = 2  # for Naive Bayes in a forest. With one, a leaf would be sure of its class.

cdef enum LeafRule:
    MAJORITY
    BAYES
    ADAPTIVE


cdef struct ClassRecord:
    double weight
    double prior_cost  # derived: see approximate_vote.pxi
    double peak  # derived: see approximate_vote.pxi
    double* block  # Layout.blank until the leaf learns a row of this class


cdef struct Node:
    ClassRecord* classes  # Tree.n_classes of them
    Features* features  # Layout.all, unless it is a forest's leaf that has learnt a row
    uint8_t kind  # a Kind
    uint8_t n_rows  # that a forest's leaf has learnt, counting no further than ENOUGH_ROWS
    uint16_t length  # the highest class seen, plus 1
    uint16_t majority
    int32_t feature  # the column that a split tests
    int32_t n_children
    double attempted_at  # the total weight at the last attempt to split, plus any extra wait
    double majority_hits
    double bayes_hits
    int64_t unit_version  # the tree's, when all its derived fields were last worked out
    int64_t bytes  # of its blocks, own features and `dropped`; 0 until it learns a row
    uint8_t* dropped  # a flag per feature that is no longer a candidate, or NULL
    double value
    int32_t* children  # 0 where a multiway branch does not exist yet


cdef enum:
    HOP_EQUALITY = 1
    HOP_MULTIWAY = 2
    MAX_WIDTH = 1 << 28


cdef struct Hop:
    # A node's test, packed for routing. A leaf hops to itself.
    double value  # for a multiway split, the number of branches that lie side by side
    uint32_t test  # the tested value's offset in a row, in bytes, plus any HOP flag
    int32_t left  # branch b leads to left + b


cdef struct Monitor:
    # What an adaptive tree keeps beside each node.
    Window errors  # of a split or an alternate
    uint64_t random  # a leaf's generator
    int32_t alternate  # the leaf that may replace a split, or 0


cdef struct Growth:
    LeafRule leaf
    double grace_period
    double delta
    double tau
    bint gini
    double min_branch_fraction
    Py_ssize_t split_points
    bint binary_splits
    double nb_threshold
    bint preprune
    bint remove_poor_features
    int64_t memory_limit
    bint stop_at_limit


cdef struct Tree:
    Layout layout  # copies, whose arrays are borrowed
    Scratch scratch
    Growth growth
    bint grows  # false for Naive Bayes
    bint adapts  # has monitors
    bint in_forest
    Py_ssize_t n_classes

    Node* nodes  # the root first; children and alternates after their parent
    Hop* hops
    Monitor* monitors
    Py_ssize_t n_nodes, node_capacity
    Py_ssize_t n_freed  # among n_nodes
    int64_t bytes
    int64_t leaf_bytes  # the part that making every leaf inactive would free
    int64_t rows_to_review  # until the leaves are ranked for memory again
    int64_t review_above  # bytes
    bint limit_reached
    bint extreme  # has met numbers too large or small for the approximations' error bounds

    # See weighting.pxi.
    double rows_learnt, weight_learnt, heaviest
    double unit  # derived: the weight that counts as one row
    double per_unit  # derived: its inverse, kept finite
    double grace_weight  # derived: the grace period as a weight
    int64_t unit_version  # rises whenever the unit changes


cdef struct Rows:
    const double* X
    Py_ssize_t count
    const int32_t* labels  # NULL to predict only; a row with a negative one is not learnt
    const double* weights  # NULL if all are 1
    int32_t* answers  # NULL to learn only; may be `labels`


cdef struct Lag:
    # How far derived fields may lag: see lazy_variance.pxi.
    double fraction  # 0 when the derived fields are up to date
    double doubt  # the lead to ask for, per unit of the bound
    double base  # what the bound adds to a cost with its offset, and a peak


cdef struct Variant:
    # What the loop over rows branches on. Passed by value, so that it can be compiled in.
    bint grows
    bint has_nominal
    size_t n_vectors  # that hold a leaf's numeric features


cdef inline Variant variant_of(const Tree* t, const lanes* like) noexcept nogil:
    cdef size_t n_vectors = (t.layout.most_numeric + lane_count(like) - 1) // lane_count(like)
    return Variant(t.grows, t.layout.most_nominal > 0, n_vectors)


cdef inline Counts* counts_in(const Tree* t, double* block) noexcept nogil:
    return <Counts*>(block + t.layout.counts_at)


cdef inline bint is_leaf(const Node* node) noexcept nogil:
    return node.kind <= INACTIVE_LEAF


cdef inline double total_weight(const Tree* t, const Node* node) noexcept nogil:
    """Summed afresh and in order: its last bit decides on which row a split is attempted."""
    cdef double total = 0
    cdef Py_ssize_t c
    for c in range(t.n_classes):
        total += node.classes[c].weight
    return total


cdef inline Py_ssize_t live_nodes(const Tree* t) noexcept nogil:
    return t.n_nodes - t.n_freed


cdef inline Py_ssize_t classes_present(const Node* node) noexcept nogil:
    cdef Py_ssize_t c, count = 0
    for c in range(node.length):
        count += node.classes[c].weight != 0
    return count


cdef inline int32_t argmax(const double* values, Py_ssize_t size) noexcept nogil:
    cdef int32_t i, best = 0
    for i in range(1, size):
        if values[i] > values[best]:
            best = i
    return best
