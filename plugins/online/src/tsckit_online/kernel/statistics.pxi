# Learning a row at a leaf. The stored statistics are exact: they round as MOA's do.

cdef inline void read_row(
    Model* m, Variant variant, const double* row, bint overrun, lanes* numbers
) noexcept nogil:
    """Fills Model.numbers and Model.readings. With `overrun`, a group may be read past the row."""
    cdef Py_ssize_t k, count = 0, category
    cdef size_t v, ahead = <size_t>row + BLOCK_ROWS * m.n_features * sizeof(double)
    if overrun and not variant.has_nominal:
        for v in range(variant.n_vectors):
            numbers[v] = (<const lanes*>row)[v] + (<lanes*>m.padding)[v]
            prefetch(<const void*>(ahead + v * sizeof(lanes)), 0, 2)
        return
    for k in range(m.n_numeric):
        m.numbers[k] = row[m.columns[k]] + 0.0  # as above, this turns -0 into 0
    for k in range(m.n_nominal):
        category = category_of(row[m.columns[m.n_numeric + k]])
        m.readings[count] = Reading(k, category)
        count += category >= 0
    m.n_readings = count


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
        if variant.is_tree:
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


cdef rare_int learn_extremes(const Model* m, double* block, double w) noexcept nogil:
    cdef Py_ssize_t k
    cdef double* cell
    cdef double x
    for k in range(m.n_numeric):
        cell, x = cell_of(block, k), m.numbers[k]
        if x == x:
            learn_extreme(cell, x, w)
            if m.is_tree:
                cell[LOW], cell[HIGH] = min(x, cell[LOW]), max(x, cell[HIGH])
    return 0


cdef inline int learn_readings(Model* m, Node* leaf, double* block, double weight) noexcept nogil:
    cdef Py_ssize_t k, category
    cdef Counts* seen
    for k in range(m.n_readings):
        seen = counts_in(m, block) + m.readings[k].index
        category = m.readings[k].category
        if rarely(category >= seen.length) and extend_counts(m, leaf, seen, category + 1) < 0:
            return -1
        seen.weights[category] += weight
        set_total(seen, seen.total + weight, m.unit)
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


cdef bint is_unused(const Model* m, Py_ssize_t feature) noexcept nogil:
    """Whether a numeric feature is in no split, and no leaf has seen a value of it."""
    cdef const Node* node
    cdef Py_ssize_t index, c
    for index in range(m.n_nodes):
        node = &m.nodes[index]
        if not is_leaf(node) and node.feature == feature:
            return False
        for c in range(node.length if node.kind == ACTIVE_LEAF else 0):
            if cell_of(node.classes[c].block, m.places[feature])[WEIGHT] > 0:
                return False
    return True
