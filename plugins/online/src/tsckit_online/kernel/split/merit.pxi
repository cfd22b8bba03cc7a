# The exact merit of the splits that a leaf could make.

cdef struct Split:
    Kind kind  # ACTIVE_LEAF stands for "no split", with one branch that holds everything
    int32_t feature  # among the leaf's
    double value
    Py_ssize_t n_branches
    double merit  # NaN if a feature proposes nothing


cdef inline double lg(double x) noexcept nogil:
    return log(x) / 0.6931471805599453


cdef inline double sum_of(const double* weights, Py_ssize_t size) noexcept nogil:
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
    const Tree* t, const Node* leaf, Py_ssize_t c, const Split* split, Py_ssize_t branch
) noexcept nogil:
    """-1 if the branch never sees the class, which is not the same as 0: see Node.length."""
    cdef const ClassRecord* record = &leaf.classes[c]
    if split.kind == ACTIVE_LEAF:
        return record.weight
    cdef int32_t place = leaf.features.places[split.feature]
    if split.kind == THRESHOLD_SPLIT:
        return weight_beside(cell_of(record.block, place), t.unit, split.value, branch)
    cdef const Counts* seen = counts_in(t, record.block) + ~place
    cdef Py_ssize_t category = branch if split.kind == MULTIWAY_SPLIT else <Py_ssize_t>split.value
    if split.kind == EQUALITY_SPLIT and branch == 1:
        return sum_except(seen, category) if seen.length > (category == 0) else -1
    return seen.weights[category] if category < seen.length else -1


cdef Py_ssize_t weigh_branch(
    Tree* t, const Node* leaf, const Split* split, Py_ssize_t branch
) noexcept nogil:
    """Puts the branch's class weights in Scratch.scores and returns how many there are."""
    cdef Py_ssize_t c, length = 0
    cdef double weight
    for c in range(leaf.length):
        weight = weight_in_branch(t, leaf, c, split, branch)
        t.scratch.scores[c] = weight if weight > 0 else 0
        if weight >= 0:
            length = c + 1
    return length


cdef double information_gain(
    Tree* t, const Node* leaf, const Split* split, double before
) noexcept nogil:
    cdef double after = 0, total = 0, largest = 0, second = 0, weight
    cdef Py_ssize_t branch, length
    for branch in range(split.n_branches):
        length = weigh_branch(t, leaf, split, branch)
        weight = sum_of(t.scratch.scores, length)
        after += weight * entropy(t.scratch.scores, length)
        total += weight
        second = max(second, min(largest, weight))
        largest = max(largest, weight)
    return before - after / total if second / total > t.growth.min_branch_fraction else -INFINITY


cdef double gini_purity(Tree* t, const Node* leaf, const Split* split) noexcept nogil:
    cdef double after = 0, total = 0, weight
    cdef Py_ssize_t branch, length, occupied = 0
    for branch in range(split.n_branches):
        total += sum_of(t.scratch.scores, weigh_branch(t, leaf, split, branch))
    for branch in range(split.n_branches):
        length = weigh_branch(t, leaf, split, branch)
        weight = sum_of(t.scratch.scores, length)
        if weight > 0:
            after += weight / total * impurity(t.scratch.scores, length, weight)
            occupied += 1
    return 1 - after if occupied > 1 or split.kind == ACTIVE_LEAF else NAN


cdef void consider(
    Tree* t, const Node* leaf, Split split, double before, Split* best
) noexcept nogil:
    """Makes it the best if it beats that. `before` is the leaf's entropy."""
    if t.growth.gini:
        split.merit = gini_purity(t, leaf, &split)
    else:
        split.merit = information_gain(t, leaf, &split, before)
    if split.merit > best.merit or isnan(best.merit):
        best[0] = split


cdef Split propose_threshold(
    Tree* t, const Node* leaf, int32_t feature, double before
) noexcept nogil:
    """The leaf's merits must have been bounded: thresholds that cannot win are left out."""
    cdef Split best = Split(THRESHOLD_SPLIT, feature, 0, 2, NAN), split = best
    cdef double low = INFINITY, high = -INFINITY
    cdef const double* cell
    cdef Py_ssize_t c, point, place = leaf.features.places[feature]
    cdef const double* ceilings = threshold_ceilings(t, leaf, place, before)
    for c in range(leaf.length):
        cell = cell_of(leaf.classes[c].block, place)
        low = min(low, cell[LOW])
        high = max(high, cell[HIGH])
    for point in range(1, t.growth.split_points + 1):
        split.value = (high - low) / (t.growth.split_points + 1.0) * point + low
        if low < split.value < high and not ceilings[(point - 1) * GROUP] < t.scratch.lower[place]:
            consider(t, leaf, split, before, &best)
    return best


cdef inline Py_ssize_t categories_seen(
    const Tree* t, const Node* leaf, Py_ssize_t k
) noexcept nogil:
    """The highest category of a leaf's nominal feature, plus 1."""
    cdef Py_ssize_t c, count = 0
    for c in range(leaf.length):
        count = max(count, counts_in(t, leaf.classes[c].block)[k].length)
    return count


cdef Split propose_categories(
    Tree* t, const Node* leaf, int32_t feature, double before
) noexcept nogil:
    cdef Split best = Split(MULTIWAY_SPLIT, feature, 0, 0, NAN)
    cdef Py_ssize_t category, count = categories_seen(t, leaf, ~leaf.features.places[feature])
    if not t.growth.binary_splits:
        consider(t, leaf, Split(MULTIWAY_SPLIT, feature, 0, count, NAN), before, &best)
    for category in range(count):
        consider(t, leaf, Split(EQUALITY_SPLIT, feature, category, 2, NAN), before, &best)
    return best
