# Brackets the merit of every numeric feature at once, so that most attempts to split need no
# exact merit, and the rest need it only for the contenders.

cdef extern from *:
    """
    #define MERIT_ERROR 1e-3
    #define SHARE_ERROR 1e-5
    """
    const double MERIT_ERROR  # rough logarithms cost 2e-4 and the rough normal 1e-5
    const double SHARE_ERROR  # of a branch's share of the weight

cdef enum:
    # What Model.sums holds for each split point, summed over the classes.
    LEFT_WEIGHT
    RIGHT_WEIGHT
    LEFT_TERMS
    RIGHT_TERMS
    N_SUMS


cdef inline lanes term_of(lanes weight, bint gini) noexcept nogil:
    if gini:
        return weight * weight
    return weight * rough_log(weight)


cdef inline lanes add_class(
    const Model* m, double* cell, lanes low, lanes step, lanes* sums
) noexcept nogil:
    """Adds one class to the sums. Returns 1 / its standard deviation, or 0 for a single value."""
    cdef double[GROUP] roots
    cdef lanes threshold, left, right, steepness
    cdef lanes weight = (<lanes*>(cell + WEIGHT))[0]
    cdef lanes least = (<lanes*>(cell + LOW))[0], most = (<lanes*>(cell + HIGH))[0]
    cdef Py_ssize_t lane, point
    for lane in range(<Py_ssize_t>lane_count(sums)):
        roots[lane] = sqrt(cell[PRECISION + lane])
    steepness = (<lanes*>roots)[0]
    for point in range(1, m.growth.split_points + 1):
        threshold = step * <double>point + low
        left = (threshold - (<lanes*>(cell + MEAN))[0]) * steepness
        left = rough_normal_share(left) * weight
        left = choose(threshold < least, 0.0, left)
        left = choose(threshold >= most, weight, left)
        right = weight - left
        sums[<int>LEFT_WEIGHT] += left
        sums[<int>RIGHT_WEIGHT] += right
        sums[<int>LEFT_TERMS] += term_of(left, m.growth.gini)
        sums[<int>RIGHT_TERMS] += term_of(right, m.growth.gini)
        sums += N_SUMS
    return choose(least < most, steepness, 0.0)


cdef inline lanes rough_merit(const Model* m, const lanes* sums, double before) noexcept nogil:
    cdef lanes left = sums[<int>LEFT_WEIGHT], right = sums[<int>RIGHT_WEIGHT], after
    if m.growth.gini:
        after = choose(left > 0.0, sums[<int>LEFT_TERMS] / left, 0.0)
        after = choose(right > 0.0, after + sums[<int>RIGHT_TERMS] / right, after)
        return after / (left + right)
    after = term_of(left, False) + term_of(right, False)
    after = after - sums[<int>LEFT_TERMS] - sums[<int>RIGHT_TERMS]
    return before - after / (left + right) * 1.4426950408889634


cdef inline void bound_group(
    Model* m, const Node* leaf, Py_ssize_t k, double before, lanes* sums
) noexcept nogil:
    cdef lanes low, high, bound, step, steepness, lower, upper, merit, share, threshold, inside
    cdef double least_share = 0 if m.growth.gini else m.growth.min_branch_fraction
    cdef Py_ssize_t c, point
    low = spread(sums[0], INFINITY)
    high = lower = upper = -low
    steepness = spread(low, INFINITY if m.extreme else 0.0)
    for c in range(leaf.length):
        low = smaller((<lanes*>(cell_of(leaf.classes[c].block, k) + LOW))[0], low)
        high = larger((<lanes*>(cell_of(leaf.classes[c].block, k) + HIGH))[0], high)
    step = divide(high - low, m.growth.split_points + 1.0)
    memset(sums, 0, m.growth.split_points * N_SUMS * sizeof(lanes))
    for c in range(leaf.length):
        if leaf.classes[c].block != m.blank:
            steepness += add_class(m, cell_of(leaf.classes[c].block, k), low, step, sums)
    for point in range(1, m.growth.split_points + 1):
        threshold = step * <double>point + low
        merit = rough_merit(m, sums, before)
        share = sums[<int>LEFT_WEIGHT] / (sums[<int>LEFT_WEIGHT] + sums[<int>RIGHT_WEIGHT])
        share = smaller(share, 1.0 - share)
        inside = smaller(threshold - low, high - threshold)
        bound = choose(smaller(share - (least_share - SHARE_ERROR), inside) > 0.0, merit, upper)
        upper = larger(bound, upper)
        bound = choose(smaller(share - (least_share + SHARE_ERROR), inside) > 0.0, merit, lower)
        lower = larger(bound, lower)
        sums += N_SUMS
    # With a very narrow normal, the exact merit is mostly rounding error: no bound holds.
    (<lanes*>(m.lower + k))[0] = choose(steepness < 1e9, lower - MERIT_ERROR, -INFINITY)
    (<lanes*>(m.upper + k))[0] = choose(steepness < 1e9, upper + MERIT_ERROR, INFINITY)


cdef inline int bound_all(Model* m, const Node* leaf, double before, lanes* sums) noexcept nogil:
    """Fills Model.lower and Model.upper. `before` is the leaf's entropy."""
    cdef size_t v
    for v in range(variant_of(m, sums).n_vectors):
        bound_group(m, leaf, v * lane_count(sums), before, sums)
    return 0


cdef baseline_int bound_baseline(Model* m, const Node* leaf, double before) noexcept nogil:
    return bound_all(m, leaf, before, <lanes2*>m.sums)


cdef avx2_int bound_avx2(Model* m, const Node* leaf, double before) noexcept nogil:
    return bound_all(m, leaf, before, <lanes4*>m.sums)


cdef avx512_int bound_avx512(Model* m, const Node* leaf, double before) noexcept nogil:
    return bound_all(m, leaf, before, <lanes8*>m.sums)


ctypedef int (*Bounder)(Model*, const Node*, double) noexcept nogil
cdef Bounder[3] BOUND_MERITS = [<Bounder>bound_baseline, <Bounder>bound_avx2, <Bounder>bound_avx512]
