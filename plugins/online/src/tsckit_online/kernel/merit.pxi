# The exact merit of the splits that a leaf could make.

cdef struct Split:
    Kind kind  # ACTIVE_LEAF stands for "no split", with one branch that holds everything
    int32_t feature
    double value
    Py_ssize_t n_branches
    double merit  # NaN if a feature proposes nothing


cdef inline double lg(double x) noexcept nogil:
    return log(x) / 0.6931471805599453


cdef double sum_of(const double* weights, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t c
    for c in range(size):
        total += weights[c]
    return total


cdef double entropy(const double* weights, Py_ssize_t size) noexcept nogil:
    cdef double result = 0, total = 0
    cdef Py_ssize_t c
    for c in range(size):
        if weights[c] > 0:
            result -= weights[c] * lg(weights[c])
            total += weights[c]
    return (result + total * lg(total)) / total if total > 0 else 0


cdef double impurity(const double* weights, Py_ssize_t size, double total) noexcept nogil:
    cdef double result = 1, share
    cdef Py_ssize_t c
    for c in range(size):
        share = weights[c] / total
        result -= share * share
    return result


cdef double weight_beside(
    const double* cell, double unit, double threshold, bint right
) noexcept nogil:
    """A class's estimated weight on one side of a threshold; -1 if that side never sees it."""
    cdef double weight = cell[WEIGHT], deviation, equal, less = 0
    if weight == 0:
        return -1
    if threshold < cell[LOW] or threshold >= cell[HIGH]:
        return weight if right == (threshold < cell[LOW]) else -1
    deviation = deviation_of(cell, unit)
    equal = density(cell, deviation, threshold)
    # MOA takes this away and adds it back. A huge one would leave only rounding error.
    equal = equal * weight if equal < 1e12 else 0
    if deviation > 0:
        less = normal_share(z_score(cell, deviation, threshold)) * weight - equal
    elif threshold < cell[MEAN]:
        less = weight - equal
    return max(weight - equal - less, 0.0) if right else less + equal


cdef double weight_in_branch(
    const Model* m, const ClassRecord* record, const Split* split, Py_ssize_t branch
) noexcept nogil:
    """-1 if the branch never sees the class, which is not the same as 0: see Node.length."""
    if split.kind == ACTIVE_LEAF:
        return record.weight
    if split.kind == THRESHOLD_SPLIT:
        return weight_beside(
            cell_of(record.block, m.places[split.feature]), m.unit, split.value, branch
        )
    cdef const Counts* seen = counts_in(m, record.block) + ~m.places[split.feature]
    cdef Py_ssize_t category = branch if split.kind == MULTIWAY_SPLIT else <Py_ssize_t>split.value
    if split.kind == EQUALITY_SPLIT and branch == 1:
        return sum_except(seen, category) if seen.length > (category == 0) else -1
    return seen.weights[category] if category < seen.length else -1


cdef Py_ssize_t weigh_branch(
    Model* m, const Node* leaf, const Split* split, Py_ssize_t branch
) noexcept nogil:
    """Puts the branch's class weights in Model.scores and returns how many there are."""
    cdef Py_ssize_t c, length = 0
    cdef double weight
    for c in range(leaf.length):
        weight = weight_in_branch(m, &leaf.classes[c], split, branch)
        m.scores[c] = weight if weight > 0 else 0
        if weight >= 0:
            length = c + 1
    return length


cdef double information_gain(
    Model* m, const Node* leaf, const Split* split, double before
) noexcept nogil:
    cdef double after = 0, total = 0, largest = 0, second = 0, weight
    cdef Py_ssize_t branch, length
    for branch in range(split.n_branches):
        length = weigh_branch(m, leaf, split, branch)
        weight = sum_of(m.scores, length)
        after += weight * entropy(m.scores, length)
        total += weight
        second = max(second, min(largest, weight))
        largest = max(largest, weight)
    return before - after / total if second / total > m.growth.min_branch_fraction else -INFINITY


cdef double gini_purity(Model* m, const Node* leaf, const Split* split) noexcept nogil:
    cdef double after = 0, total = 0, weight
    cdef Py_ssize_t branch, length, occupied = 0
    for branch in range(split.n_branches):
        total += sum_of(m.scores, weigh_branch(m, leaf, split, branch))
    for branch in range(split.n_branches):
        length = weigh_branch(m, leaf, split, branch)
        weight = sum_of(m.scores, length)
        if weight > 0:
            after += weight / total * impurity(m.scores, length, weight)
            occupied += 1
    return 1 - after if occupied > 1 or split.kind == ACTIVE_LEAF else NAN


cdef void consider(
    Model* m, const Node* leaf, Split split, double before, Split* best
) noexcept nogil:
    """Makes it the best if it beats that. `before` is the leaf's entropy."""
    if m.growth.gini:
        split.merit = gini_purity(m, leaf, &split)
    else:
        split.merit = information_gain(m, leaf, &split, before)
    if split.merit > best.merit or isnan(best.merit):
        best[0] = split


cdef Split propose_threshold(
    Model* m, const Node* leaf, int32_t feature, double before
) noexcept nogil:
    cdef Split best = Split(THRESHOLD_SPLIT, feature, 0, 2, NAN), split = best
    cdef double low = INFINITY, high = -INFINITY
    cdef const double* cell
    cdef Py_ssize_t c, point
    for c in range(leaf.length):
        cell = cell_of(leaf.classes[c].block, m.places[feature])
        low = min(low, cell[LOW])
        high = max(high, cell[HIGH])
    for point in range(1, m.growth.split_points + 1):
        split.value = (high - low) / (m.growth.split_points + 1.0) * point + low
        if low < split.value < high:
            consider(m, leaf, split, before, &best)
    return best


cdef Split propose_categories(
    Model* m, const Node* leaf, int32_t feature, double before
) noexcept nogil:
    cdef Split best = Split(MULTIWAY_SPLIT, feature, 0, 0, NAN)
    cdef Py_ssize_t c, category, count = 0
    for c in range(leaf.length):
        count = max(count, counts_in(m, leaf.classes[c].block)[~m.places[feature]].length)
    if not m.growth.binary_splits:
        consider(m, leaf, Split(MULTIWAY_SPLIT, feature, 0, count, NAN), before, &best)
    for category in range(count):
        consider(m, leaf, Split(EQUALITY_SPLIT, feature, category, 2, NAN), before, &best)
    return best
