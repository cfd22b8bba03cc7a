# Which features a leaf uses, and where their statistics lie in a block. A leaf has a block for
# each class that it has seen: the numeric groups, then a Counts for each nominal feature.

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

cdef double NO_COUNTS = 0


cdef struct Counts:
    # One class's weight for each category of one nominal feature.
    double* weights  # zeros follow, at least one, up to a multiple of 4
    Py_ssize_t length  # the highest category seen, plus 1
    double total
    double inverse  # derived: 1 / (total + length * Tree.unit), 0 while empty


cdef struct Features:
    # Some or all of a row's columns. One allocation holds this and its three arrays.
    int32_t count, n_numeric, n_nominal
    int32_t* ids  # each feature's column, ascending
    int32_t* places  # each feature's index among the numeric ones, or ~index among the nominal
    int32_t* columns  # of the numeric features, then the nominal ones, then 0 to fill the groups


cdef struct Layout:
    # What all the trees of a learner share, and never change.
    int level  # of the instruction set
    Features* all
    Py_ssize_t width  # of a row
    Py_ssize_t subspace  # the number of features that a leaf uses
    Py_ssize_t most_numeric, most_nominal  # in one leaf
    Py_ssize_t padded  # most_numeric, rounded up to whole groups
    Py_ssize_t counts_at  # in a block, in doubles
    double* blank  # the block of every class that a leaf has not seen
    double* padding  # 0 for each of `most_numeric`, then `padded` times NaN
    double cost_error  # see approximate_vote.pxi


cdef inline double* cell_of(double* block, size_t index) noexcept nogil:
    return block + index // GROUP * GROUP_SIZE + index % GROUP


cdef inline size_t lane_count(const lanes* _like) noexcept nogil:
    return sizeof(lanes) // sizeof(double)


cdef inline double* vector_cell(double* block, size_t vector, const lanes* like) noexcept nogil:
    """The cell of the first feature in that vector."""
    cdef size_t per_group = GROUP // lane_count(like)
    return block + vector // per_group * GROUP_SIZE + vector % per_group * lane_count(like)


cdef inline Py_ssize_t category_of(double x) noexcept nogil:
    """-1 if it is missing."""
    return <Py_ssize_t>(x if 0 <= x < <double>MAX_CATEGORIES else -1.0)


cdef inline size_t block_size(const Layout* layout) noexcept nogil:
    return layout.counts_at * sizeof(double) + layout.most_nominal * sizeof(Counts)


cdef inline size_t features_size(Py_ssize_t count) noexcept nogil:
    return sizeof(Features) + (3 * count + GROUP) * sizeof(int32_t)


cdef Features* new_features(Py_ssize_t count) noexcept nogil:
    """The caller fills in `ids`, and then calls `place_features`."""
    cdef Features* features = <Features*>malloc(features_size(count))
    if features != NULL:
        features.count = count
        features.columns = <int32_t*>(features + 1)
        features.ids = features.columns + count + GROUP
        features.places = features.ids + count
        memset(features.columns + count, 0, GROUP * sizeof(int32_t))
    return features


cdef void place_features(Features* features, const int32_t* kinds) noexcept nogil:
    """`kinds` has a number for each of a row's columns, negative if that is nominal."""
    cdef int32_t j, numeric = 0
    cdef bint nominal
    features.n_nominal = 0
    for j in range(features.count):
        features.n_nominal += kinds[features.ids[j]] < 0
    features.n_numeric = features.count - features.n_nominal
    for j in range(features.count):
        nominal = kinds[features.ids[j]] < 0
        features.places[j] = ~(j - numeric) if nominal else numeric
        features.columns[features.n_numeric + j - numeric if nominal else numeric] = features.ids[j]
        numeric += not nominal


cdef void fill_blank(const Layout* layout) noexcept nogil:
    cdef Py_ssize_t k
    cdef double* cell
    for k in range(layout.padded):
        cell = cell_of(layout.blank, k)
        cell[WEIGHT] = cell[SQUARES] = cell[LOG_SCALE] = 0
        cell[MEAN] = cell[PRECISION] = cell[LOW] = INFINITY
        cell[HIGH] = -INFINITY
    for k in range(layout.most_nominal):
        (<Counts*>(layout.blank + layout.counts_at))[k] = Counts(&NO_COUNTS, 0, 0, 0)


cdef int open_layout(
    Layout* layout, const uint8_t* nominal, Py_ssize_t width, Py_ssize_t subspace
) noexcept nogil:
    cdef Py_ssize_t j
    layout.level, layout.width, layout.subspace = cpu_level(), width, subspace
    layout.all = new_features(width)
    if layout.all == NULL:
        return -1
    for j in range(width):
        layout.all.ids[j] = j
        layout.all.places[j] = -1 if nominal[j] else 0
    place_features(layout.all, layout.all.places)
    layout.most_numeric = min(layout.all.n_numeric, subspace)
    layout.most_nominal = min(layout.all.n_nominal, subspace)
    layout.padded = (layout.most_numeric + GROUP - 1) // GROUP * GROUP
    layout.counts_at = layout.padded // GROUP * GROUP_SIZE
    layout.cost_error = COST_ERROR * (layout.most_numeric + 4)
    layout.blank = new_aligned(block_size(layout))
    layout.padding = new_aligned(2 * layout.padded * sizeof(double))
    if layout.blank == NULL or layout.padding == NULL:
        return -1
    for j in range(2 * layout.padded):
        layout.padding[j] = 0 if j < layout.most_numeric else NAN
    fill_blank(layout)
    return 0


cdef void close_layout(Layout* layout) noexcept nogil:
    free(layout.all)
    free_aligned(layout.blank)
    free_aligned(layout.padding)
