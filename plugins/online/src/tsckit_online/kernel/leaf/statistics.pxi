# Learning a row at a leaf. The stored statistics are exact: they round as MOA's do.

cdef inline void read_features(
    Tree* t, Variant variant, const Features* features, const double* row, lanes* numbers
) noexcept nogil:
    """Fills Scratch.numbers and Scratch.readings. Adding the padding also turns -0 into 0."""
    cdef const double* padding = t.layout.padding + t.layout.most_numeric - features.n_numeric
    cdef Py_ssize_t k, count = 0, category
    cdef lanes gathered
    cdef size_t v
    for v in range(variant.n_vectors):
        gathered = gather(numbers[v], row, features.columns + v * lane_count(numbers))
        numbers[v] = gathered + (<const lanes*>padding)[v]
    if variant.has_nominal:
        for k in range(features.n_nominal):
            category = category_of(row[features.columns[features.n_numeric + k]])
            t.scratch.readings[count] = Reading(k, category)
            count += category >= 0
        t.scratch.n_readings = count


cdef inline void read_row(
    Tree* t, Variant variant, const double* row, bint overrun, lanes* numbers
) noexcept nogil:
    """Reads all the features. With `overrun`, a group may be read past the row."""
    cdef size_t v, ahead = <size_t>row + BLOCK_ROWS * t.layout.width * sizeof(double)
    if variant.has_nominal or rarely(not overrun):
        read_features(t, variant, t.layout.all, row, numbers)
        return
    for v in range(variant.n_vectors):
        numbers[v] = (<const lanes*>row)[v] + (<lanes*>t.layout.padding)[v]
        prefetch(<const void*>(ahead + v * sizeof(lanes)), 0, 2)


cdef inline void add_weight(Node* node, int32_t label, double weight) noexcept nogil:
    node.classes[label].weight += weight
    node.length = max(node.length, label + 1)
    cdef double own = node.classes[label].weight, top = node.classes[node.majority].weight
    if rarely((own > top) | ((own == top) & (label < node.majority))):
        node.majority = label


cdef inline void learn_numbers(
    Variant variant, double* block, double w, const lanes* numbers
) noexcept nogil:
    cdef lanes x, weight, old, step, mean, squares
    cdef double* cell
    cdef size_t v
    for v in range(variant.n_vectors):
        cell = vector_cell(block, v, numbers)
        x = numbers[v]
        weight = (<lanes*>(cell + WEIGHT))[0]
        mean = (<lanes*>(cell + MEAN))[0]
        squares = (<lanes*>(cell + SQUARES))[0]
        old = choose(weight == 0.0, x, mean)
        weight = choose(x == x, weight + w, weight)
        step = w * (x - old)
        mean = choose(x == x, old + step / weight, mean)
        squares = choose(x == x, squares + step * (x - mean), squares)
        (<lanes*>(cell + WEIGHT))[0] = weight
        (<lanes*>(cell + MEAN))[0] = mean
        (<lanes*>(cell + SQUARES))[0] = squares
        if variant.grows:
            (<lanes*>(cell + LOW))[0] = smaller(x, (<lanes*>(cell + LOW))[0])
            (<lanes*>(cell + HIGH))[0] = larger(x, (<lanes*>(cell + HIGH))[0])


cdef void learn_extreme(double* cell, double x, double w) noexcept nogil:
    """As `learn_numbers`, until the squares would overflow or underflow.

    From then on SQUARES holds minus the root of their mean, which has the range of the values.
    """
    cdef double before = cell[WEIGHT], weight = before + w, old = cell[MEAN] if before else x
    cdef double step = w * (x - old), mean = old + step / weight
    cdef double squares = cell[SQUARES] + step * (x - mean), root, half_gap = x / 2 - old / 2
    if cell[SQUARES] < 0 or not fabs(squares) < 1e290 or (
        x != old and max(squares, step * (x - old)) < 1e-290
    ):
        root = -cell[SQUARES] if cell[SQUARES] <= 0 else sqrt(cell[SQUARES]) / sqrt(before)
        squares = -2 * sqrt(before / weight) * hypot(root / 2, half_gap * sqrt(w / weight))
        mean = old + half_gap * (w / weight) + half_gap * (w / weight)
    cell[WEIGHT], cell[MEAN], cell[SQUARES] = weight, mean, squares


cdef rare_int learn_extremes(const Tree* t, double* block, double w) noexcept nogil:
    cdef Py_ssize_t k
    cdef double* cell
    cdef double x
    for k in range(t.layout.most_numeric):
        cell, x = cell_of(block, k), t.scratch.numbers[k]
        if x == x:
            learn_extreme(cell, x, w)
            if t.grows:
                cell[LOW], cell[HIGH] = min(x, cell[LOW]), max(x, cell[HIGH])
    return 0


cdef inline int learn_readings(Tree* t, Node* leaf, double* block, double weight) noexcept nogil:
    cdef Py_ssize_t k, category
    cdef Counts* seen
    for k in range(t.scratch.n_readings):
        seen = counts_in(t, block) + t.scratch.readings[k].index
        category = t.scratch.readings[k].category
        if rarely(category >= seen.length) and extend_counts(t, leaf, seen, category + 1) < 0:
            return -1
        seen.weights[category] += weight
        set_total(seen, seen.total + weight, t.unit)
    return 0


cdef inline void set_total(Counts* seen, double total, double unit) noexcept nogil:
    seen.total = total
    seen.inverse = 1 / (total + seen.length * unit)


cdef inline double count_of(const Counts* seen, Py_ssize_t category) noexcept nogil:
    return seen.weights[min(category, seen.length)]


cdef inline double deviation_of(const double* cell, double unit) noexcept nogil:
    if not cell[WEIGHT] > unit:
        return 0
    if rarely(cell[SQUARES] < 0):
        return min(-cell[SQUARES] * sqrt(cell[WEIGHT] / (cell[WEIGHT] - unit)), DBL_MAX)
    return sqrt(cell[SQUARES] / (cell[WEIGHT] - unit))


cdef inline double z_score(const double* cell, double deviation, double x) noexcept nogil:
    """In halves if the distance itself would overflow."""
    if rarely(fabs(x - cell[MEAN]) > DBL_MAX):
        return (x / 2 - cell[MEAN] / 2) / deviation * 2
    return (x - cell[MEAN]) / deviation


cdef bint has_seen(const Node* leaf, Py_ssize_t column) noexcept nogil:
    """Whether an active leaf has statistics of a numeric column."""
    cdef const Features* features = leaf.features
    cdef Py_ssize_t c, j = min(column, features.count - 1)
    while j and features.ids[j] > column:
        j -= 1
    for c in range(leaf.length if leaf.bytes and features.ids[j] == column else 0):
        if cell_of(leaf.classes[c].block, features.places[j])[WEIGHT] > 0:
            return True
    return False


cdef bint is_unused(const Tree* t, Py_ssize_t column) noexcept nogil:
    """Whether a numeric column is in no split, and no leaf has seen a value of it."""
    cdef const Node* node
    cdef Py_ssize_t index
    for index in range(t.n_nodes):
        node = &t.nodes[index]
        if node.kind == ACTIVE_LEAF and has_seen(node, column):
            return False
        if node.kind != FREED and not is_leaf(node) and node.feature == column:
            return False
    return True
