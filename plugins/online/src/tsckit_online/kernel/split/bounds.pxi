# Brackets the merit of every feature at once, so that most attempts to split need no
# exact merit, and the rest need it only for the contenders. A vector holds several numeric
# features, or several categories of a nominal one.

cdef extern from *:
    """
    #define MERIT_ERROR 4e-4
    #define SHARE_ERROR 1e-5
    """
    const double MERIT_ERROR  # rough logarithms cost 2e-4 and the rough normal 1e-5
    const double SHARE_ERROR  # of a branch's share of the weight

cdef enum:
    # What Scratch.sums holds for each split point, summed over the classes.
    LEFT_WEIGHT
    RIGHT_WEIGHT
    LEFT_TERMS
    RIGHT_TERMS
    N_SUMS

    NOMINAL_GROUP = -1


cdef inline lanes term_of(lanes weight, bint gini) noexcept nogil:
    if gini:
        return weight * weight
    return weight * rough_log(weight)


cdef inline void add_branches(const Tree* t, lanes left, lanes right, lanes* sums) noexcept nogil:
    sums[<int>LEFT_WEIGHT] += left
    sums[<int>RIGHT_WEIGHT] += right
    sums[<int>LEFT_TERMS] += term_of(left, t.growth.gini)
    sums[<int>RIGHT_TERMS] += term_of(right, t.growth.gini)


cdef inline lanes add_class(
    const Tree* t, double* cell, lanes low, lanes step, lanes* sums
) noexcept nogil:
    """Adds one class to the sums. Returns 1 / its standard deviation, or 0 for a single value."""
    cdef double[GROUP] roots
    cdef lanes threshold, left, steepness
    cdef lanes weight = (<lanes*>(cell + WEIGHT))[0]
    cdef lanes least = (<lanes*>(cell + LOW))[0], most = (<lanes*>(cell + HIGH))[0]
    cdef Py_ssize_t lane, point
    for lane in range(<Py_ssize_t>lane_count(sums)):
        roots[lane] = sqrt(cell[PRECISION + lane])
    steepness = (<lanes*>roots)[0]
    for point in range(1, t.growth.split_points + 1):
        threshold = step * <double>point + low
        left = (threshold - (<lanes*>(cell + MEAN))[0]) * steepness
        left = rough_normal_share(left) * weight
        left = choose(threshold < least, 0.0, left)
        left = choose(threshold >= most, weight, left)
        add_branches(t, left, weight - left, sums)
        sums += N_SUMS
    return choose(least < most, steepness, 0.0)


cdef inline lanes rough_merit(const Tree* t, const lanes* sums, double before) noexcept nogil:
    cdef lanes left = sums[<int>LEFT_WEIGHT], right = sums[<int>RIGHT_WEIGHT], after
    if t.growth.gini:
        after = choose(left > 0.0, sums[<int>LEFT_TERMS] / left, 0.0)
        after = choose(right > 0.0, after + sums[<int>RIGHT_TERMS] / right, after)
        return after / (left + right)
    after = term_of(left, False) + term_of(right, False)
    after = after - sums[<int>LEFT_TERMS] - sums[<int>RIGHT_TERMS]
    return before - after / (left + right) * 1.4426950408889634


cdef inline lanes bound_split(
    const Tree* t, const lanes* sums, double before, lanes inside, lanes* lower
) noexcept nogil:
    """Raises `lower` to the rough merit of splits that are surely allowed, which needs `inside`
    above 0. Returns the rough merit of those that may be, and -inf for the others."""
    cdef double least_share = 0 if t.growth.gini else t.growth.min_branch_fraction
    cdef lanes left = sums[<int>LEFT_WEIGHT], right = sums[<int>RIGHT_WEIGHT]
    cdef lanes merit = rough_merit(t, sums, before), total = left + right
    cdef lanes spare = smaller(left, right) - total * least_share, error = total * SHARE_ERROR
    cdef lanes sure = choose(smaller(spare - error, inside) > 0.0, merit, -INFINITY)
    lower[0] = larger(sure, lower[0])
    return choose(smaller(spare + error, inside) > 0.0, merit, -INFINITY)


cdef inline void bound_vector(
    Tree* t, const Node* leaf, Py_ssize_t k, double before, lanes* sums
) noexcept nogil:
    """For the numeric features from `k` on."""
    cdef lanes low, high, step, steepness, lower, upper, merit, threshold, inside
    cdef Py_ssize_t c, point
    low = spread(sums[0], INFINITY)
    high = lower = upper = -low
    steepness = spread(low, INFINITY if t.extreme else 0.0)
    for c in range(leaf.length):
        low = smaller((<lanes*>(cell_of(leaf.classes[c].block, k) + LOW))[0], low)
        high = larger((<lanes*>(cell_of(leaf.classes[c].block, k) + HIGH))[0], high)
    step = divide(high - low, t.growth.split_points + 1.0)
    memset(sums, 0, t.growth.split_points * N_SUMS * sizeof(lanes))
    for c in range(leaf.length):
        if leaf.classes[c].block != t.layout.blank:
            steepness += add_class(t, cell_of(leaf.classes[c].block, k), low, step, sums)
    for point in range(t.growth.split_points):
        threshold = step * <double>(point + 1) + low
        inside = smaller(threshold - low, high - threshold)
        merit = bound_split(t, sums + point * N_SUMS, before, inside, &lower)
        upper = larger(merit, upper)
        (<lanes*>(t.scratch.point_merits + point * GROUP + k % GROUP))[0] = merit + MERIT_ERROR
    # With a very narrow normal, the exact merit is mostly rounding error: no bound holds.
    (<lanes*>(t.scratch.lower + k))[0] = choose(steepness < 1e9, lower - MERIT_ERROR, -INFINITY)
    (<lanes*>(t.scratch.upper + k))[0] = choose(steepness < 1e9, upper + MERIT_ERROR, INFINITY)


cdef inline void bound_categories(
    Tree* t, const Node* leaf, Py_ssize_t k, double before, const lanes* like
) noexcept nogil:
    """For the splits of a nominal feature into one category and the rest; 4 lanes at most."""
    cdef lanes[4] sums
    cdef lanes left, right, zero = spread(like[0], 0.0), lower = zero - INFINITY, upper = lower
    cdef const Counts* seen
    cdef Py_ssize_t c, first = 0, count = categories_seen(t, leaf, k)
    while first < count:
        sums[0] = sums[1] = sums[2] = sums[3] = zero
        for c in range(leaf.length):
            seen = counts_in(t, leaf.classes[c].block) + k
            left = (<lanes*>(seen.weights + first))[0] if first < seen.length else zero
            right = larger(seen.total - left, 0.0)
            add_branches(t, left, right, sums)
        left = bound_split(t, sums, before, spread(zero, 1.0), &lower)
        upper = larger(left, upper)
        first += lane_count(like)
    t.scratch.lower[t.layout.padded + k] = -INFINITY if t.extreme else top_lane(lower) - MERIT_ERROR
    t.scratch.upper[t.layout.padded + k] = INFINITY if t.extreme else top_lane(upper) + MERIT_ERROR


cdef inline int bound_some(
    Tree* t, const Node* leaf, Py_ssize_t group, double before, lanes* sums
) noexcept nogil:
    """Fills Scratch.lower and Scratch.upper for a group of numeric features, or for the nominal
    ones. `before` is the leaf's entropy."""
    cdef Py_ssize_t k = group * GROUP
    if group != NOMINAL_GROUP:
        while k < min((group + 1) * GROUP, leaf.features.n_numeric):
            bound_vector(t, leaf, k, before, sums)
            k += lane_count(sums)
        t.scratch.bounded_group = group
        return 0
    for k in range(leaf.features.n_nominal):
        if lanes is lanes2:
            bound_categories(t, leaf, k, before, sums)
        else:
            bound_categories(t, leaf, k, before, <lanes4*>sums)
    return 0


cdef baseline_int bound_baseline(
    Tree* t, const Node* leaf, Py_ssize_t group, double before
) noexcept nogil:
    return bound_some(t, leaf, group, before, <lanes2*>t.scratch.sums)


cdef avx2_int bound_avx2(Tree* t, const Node* leaf, Py_ssize_t group, double before) noexcept nogil:
    return bound_some(t, leaf, group, before, <lanes4*>t.scratch.sums)


cdef avx512_int bound_avx512(
    Tree* t, const Node* leaf, Py_ssize_t group, double before
) noexcept nogil:
    return bound_some(t, leaf, group, before, <lanes8*>t.scratch.sums)


ctypedef int (*Bounder)(Tree*, const Node*, Py_ssize_t, double) noexcept nogil
cdef Bounder[3] BOUND_MERITS = [<Bounder>bound_baseline, <Bounder>bound_avx2, <Bounder>bound_avx512]


cdef const double* threshold_ceilings(
    Tree* t, const Node* leaf, Py_ssize_t k, double before
) noexcept nogil:
    """Upper bounds on the merits of a numeric feature's thresholds, a group apart."""
    if t.scratch.bounded_group != k // GROUP:
        BOUND_MERITS[t.layout.level](t, leaf, k // GROUP, before)
    return t.scratch.point_merits + k % GROUP
