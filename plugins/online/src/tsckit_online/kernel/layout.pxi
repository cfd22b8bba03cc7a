# How a learner lies in memory. Naive Bayes is a tree that never grows past its root.

cdef enum:
    # Numeric features are stored in groups of 8. A group holds 8 weights, then 8 means, and so
    # on, so that a vector load reads one field of neighbouring features. A feature's "cell" is
    # a pointer to its weight, indexed with these offsets.
    GROUP = 8
    WEIGHT = 0
    MEAN = 8  # infinite until the first value, which makes every value impossible
    PRECISION = 16  # derived: 1 / variance, infinite when there is no spread
    LOG_SCALE = 24  # derived: about ln(2 pi variance); always finite
    SQUARES = 32  # the weighted sum of squared deviations; if negative, see `learn_extreme`
    LOW = 40
    HIGH = 48
    GROUP_SIZE = 56

    MAX_CLASSES = 1 << 12
    MANY_CATEGORIES = 1 << 12
    MAX_CATEGORIES = 1 << 24

cdef enum Kind:
    ACTIVE_LEAF
    INACTIVE_LEAF  # keeps only its class weights, to save memory
    THRESHOLD_SPLIT  # branch 0 if x <= value, else 1
    EQUALITY_SPLIT  # branch 0 if x == value, else 1
    MULTIWAY_SPLIT  # branch x

cdef enum LeafRule:
    MAJORITY
    BAYES
    ADAPTIVE


cdef struct Counts:
    # One class's weight for each category of one nominal feature.
    double* weights  # weights[length] exists and is 0
    Py_ssize_t length  # the highest category seen, plus 1
    double total
    double inverse  # derived: 1 / (total + length * Model.unit), 0 while empty


cdef struct ClassRecord:
    double weight
    double prior_cost  # derived: see approximate_vote.pxi
    double peak  # derived: see approximate_vote.pxi
    double* block  # the numeric groups, then a Counts per nominal feature; Model.blank if unseen


cdef struct Node:
    ClassRecord* classes  # Model.n_classes of them
    Kind kind
    int32_t length  # the highest class seen, plus 1
    int32_t majority
    int32_t feature
    double attempted_at  # the total weight at the last attempt to split, plus any extra wait
    double majority_hits
    double bayes_hits
    int64_t unit_version  # Model's, when all its derived fields were last worked out
    int64_t bytes  # of its blocks and `dropped`; 0 until it learns a row
    uint8_t* dropped  # a flag per feature that is no longer a candidate, or NULL
    double value
    int32_t* children  # 0 where a multiway branch does not exist yet
    Py_ssize_t n_children


cdef struct Hop:
    # A node's threshold test, packed for routing. Other nodes hop to themselves.
    double threshold
    int32_t feature
    int32_t left  # the right child is left + 1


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


cdef struct Reading:
    Py_ssize_t index  # among the nominal features
    Py_ssize_t category


cdef struct Model:
    int level  # of the instruction set
    bint is_tree
    Growth growth
    Py_ssize_t n_features, n_numeric, n_nominal, n_classes
    int32_t* places  # per feature: its index among the numeric ones, or ~index among the nominal
    int32_t* columns  # the numeric features, then the nominal ones
    Py_ssize_t padded  # n_numeric, rounded up to whole groups
    Py_ssize_t counts_at  # in a block, in doubles
    double* blank
    double cost_error  # see approximate_vote.pxi

    Node* nodes  # the root first; children after their parent
    Hop* hops
    Py_ssize_t n_nodes, node_capacity
    int64_t bytes
    int64_t leaf_bytes  # the part that making every leaf inactive would free
    int64_t rows_to_review  # until the leaves are ranked for memory again
    int64_t review_above  # bytes
    bint limit_reached
    bint extreme  # has met numbers too large or small for the approximations' error bounds

    # See weighting.pxi.
    double rows_learnt, weight_learnt, heaviest
    double unit  # derived: the weight that counts as one row
    double grace_weight  # derived: the grace period as a weight
    int64_t unit_version  # rises whenever the unit changes

    # Working space.
    double* numbers  # the row's numeric features, padded with NaN
    double* padding  # 0 for each numeric feature, then NaN
    Reading* readings  # the row's nominal features that are not missing
    Py_ssize_t n_readings
    double* lower  # bounds on each numeric feature's merit
    double* upper
    double* sums  # 4 groups per split point
    double* merits  # one per feature
    double* kept_row  # the row, with the features that are left out of its vote missing
    double* scores  # one per class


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
    bint is_tree
    bint has_nominal
    size_t n_vectors  # that hold a row's numeric features


cdef inline size_t lane_count(const lanes* _like) noexcept nogil:
    return sizeof(lanes) // sizeof(double)


cdef inline Variant variant_of(const Model* m, const lanes* like) noexcept nogil:
    return Variant(
        m.is_tree, m.n_nominal > 0, (m.n_numeric + lane_count(like) - 1) // lane_count(like)
    )


cdef inline double* vector_cell(double* block, size_t vector, const lanes* like) noexcept nogil:
    """The cell of the first feature in that vector."""
    cdef size_t per_group = GROUP // lane_count(like)
    return block + vector // per_group * GROUP_SIZE + vector % per_group * lane_count(like)


cdef inline double* cell_of(double* block, size_t index) noexcept nogil:
    return block + index // GROUP * GROUP_SIZE + index % GROUP


cdef inline Counts* counts_in(const Model* m, double* block) noexcept nogil:
    return <Counts*>(block + m.counts_at)


cdef inline bint is_leaf(const Node* node) noexcept nogil:
    return node.kind <= INACTIVE_LEAF


cdef inline Py_ssize_t category_of(double x) noexcept nogil:
    """-1 if it is missing."""
    return <Py_ssize_t>(x if 0 <= x < <double>MAX_CATEGORIES else -1.0)


cdef inline double total_weight(const Model* m, const Node* node) noexcept nogil:
    """Summed afresh and in order: its last bit decides on which row a split is attempted."""
    cdef double total = 0
    cdef Py_ssize_t c
    for c in range(m.n_classes):
        total += node.classes[c].weight
    return total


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
