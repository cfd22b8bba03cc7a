# Deriving costs is half of Naive Bayes's work, yet after thousands of rows one more hardly moves
# a variance. So within a call the derived fields may lag, as long as each variance stays within
# a fraction, the lag, of the one that they were derived from.
#
# A lagging feature's cost is off by at most lag * (1 + z^2), where z is the row's distance from
# the mean in standard deviations. A class's z^2 sum to no more than its cost, plus its peak, plus
# 2 ln(its weight). The approximate vote asks for that much more lead.

cdef inline Lag no_lag() noexcept nogil:
    return Lag(0, 0, 0)


cdef Lag choose_lag(const Tree* t, const Rows* rows) noexcept nogil:
    """Balances deriving because a variance has moved against deriving because a lead is short."""
    cdef double total = total_weight(t, t.nodes), fraction
    if rows.count < t.n_classes + 4 or not rows.labels:
        return no_lag()
    if not rows.answers:
        return Lag(INFINITY, 0, 0)
    if rows.weights or t.unit < 1 or not 2000 * t.n_classes < total < INFINITY:
        return no_lag()
    fraction = min(pow(total / t.n_classes, -2.0 / 3), 1.0 / (t.layout.most_numeric + 1))
    cdef double base = t.layout.most_numeric + 1 + 2 * log(total + rows.count) - COST_OFFSET
    return Lag(fraction, 2.02 * fraction, base)


cdef inline bint would_drift(
    Variant variant, double* block, double fraction, const lanes* numbers
) noexcept nogil:
    """Whether learning the row, with weight 1, could take a variance beyond the lag.

    It looks ahead so as not to wait for the update's division, and allows 2 for the difference.
    A missing value, or no spread before and after, makes the gap NaN, which does not count.
    """
    cdef lanes weight, distance, gap, excess = spread(numbers[0], 0.0)
    cdef double* cell
    cdef size_t v
    for v in range(variant.n_vectors):
        cell = vector_cell(block, v, numbers)
        weight = (<lanes*>(cell + WEIGHT))[0]
        distance = numbers[v] - (<lanes*>(cell + MEAN))[0]
        gap = (<lanes*>(cell + SQUARES))[0] + distance * distance
        gap = gap * (<lanes*>(cell + PRECISION))[0] - weight
        excess = larger(magnitude(gap) - (weight * fraction - 2.0), excess)
    return sum_lanes(excess) > 0


cdef inline void catch_up(const Tree* t, Variant variant, const lanes* like) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(t.n_classes):
        if t.nodes.classes[c].block != t.layout.blank:
            derive_costs(variant, &t.nodes.classes[c], t.unit, like)
