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


cdef inline int learn_readings(Model* m, Node* leaf, double* block, double weight) noexcept nogil:
    cdef Py_ssize_t k, category
    cdef Counts* seen
    for k in range(m.n_readings):
        seen = counts_in(m, block) + m.readings[k].index
        category = m.readings[k].category
        if rarely(category >= seen.length) and extend_counts(m, leaf, seen, category + 1) < 0:
            return -1
        seen.weights[category] += weight
        set_total(seen, seen.total + weight)
    return 0


cdef inline void set_total(Counts* seen, double total) noexcept nogil:
    seen.total = total
    seen.inverse = 1 / (total + seen.length)


cdef inline double count_of(const Counts* seen, Py_ssize_t category) noexcept nogil:
    return seen.weights[min(category, seen.length)]


cdef inline double deviation_of(const double* cell) noexcept nogil:
    return sqrt(cell[SQUARES] / (cell[WEIGHT] - 1)) if cell[WEIGHT] > 1 else 0
