# Finds the Naive Bayes winner without an exponential, or says that it cannot be sure.
#
# A class's "cost" is -2 ln(its vote), from rough logarithms, plus COST_OFFSET. The cheapest class
# is certain to win the exact vote if it leads by more than the logarithms' error and no partial
# product of that vote can overflow or underflow. The second condition needs each class's "peak":
# the most that its numeric features together can take off its cost.

cdef extern from *:
    """
    #define COST_OFFSET 2048.0
    #define COST_RANGE 1250.0
    #define COST_ERROR 1.5e-4
    """
    const double COST_OFFSET  # keeps costs positive, so that they sort as integers
    const double COST_RANGE  # 2 ln(the largest double), less room for the total weight
    const double COST_ERROR  # per logarithm, for the two classes that are compared

cdef enum:
    UNSURE = -1


cdef inline double rough_log_of(double x) noexcept nogil:
    cdef lanes2 pair = pair_of(x)
    return first_lane(rough_log(pair))


cdef inline double prior_cost(const Tree* t, double weight) noexcept nogil:
    return COST_OFFSET - 2 * rough_log_of(weight * t.per_unit)


cdef inline void derive_costs(
    Variant variant, ClassRecord* record, double unit, const lanes* like
) noexcept nogil:
    """Works out a block's derived fields. Two short loops overlap better than one long one."""
    cdef lanes excess, squares, precision, log_scale, peak = spread(like[0], 0.0)
    cdef double* block = record.block
    cdef double* cell
    cdef size_t v
    for v in range(variant.n_vectors):
        cell = vector_cell(block, v, like)
        excess = (<lanes*>(cell + WEIGHT))[0] - unit
        squares = (<lanes*>(cell + SQUARES))[0]
        (<lanes*>(cell + PRECISION))[0] = choose(
            smaller(excess, squares) > 0.0, smaller(excess / squares, DBL_MAX), INFINITY
        )
    for v in range(variant.n_vectors):
        cell = vector_cell(block, v, like)
        precision = (<lanes*>(cell + PRECISION))[0]
        log_scale = 1.8378770664093453 - rough_log(precision)
        (<lanes*>(cell + LOG_SCALE))[0] = log_scale
        # A variance too small to invert gets a peak that leaves the decision to the exact vote.
        peak = peak - choose(precision < 1e300, smaller(log_scale, 0.0), choose(
            precision < INFINITY, -COST_RANGE, spread(peak, 0.0)
        ))
    record.peak = sum_lanes(peak)


cdef inline double numbers_cost(
    Variant variant, double* block, const lanes* numbers
) noexcept nogil:
    """Added up in the same order whatever the width of a vector, as a forest's votes need."""
    cdef lanes[4] costs  # a group of them
    cdef lanes distance, term
    cdef double* cell
    cdef size_t group, part, v, parts = GROUP // lane_count(numbers)
    for part in range(parts):
        costs[part] = spread(numbers[0], -0.0)  # unlike +0, the compiler need not add it
    for group in range((variant.n_vectors + parts - 1) // parts):
        for part in range(parts):
            v = group * parts + part
            if part == 0 or v < variant.n_vectors:
                cell = block + group * GROUP_SIZE + part * lane_count(numbers)
                distance = numbers[v] - (<lanes*>(cell + MEAN))[0]
                term = distance * (<lanes*>(cell + PRECISION))[0] * distance
                term = term + (<lanes*>(cell + LOG_SCALE))[0]
                # NaN is a missing value, or a hit on a mean with no spread: likelihood 1.
                costs[part] = costs[part] + choose(term == term, term, 0.0)
    if parts == 4:
        costs[0], costs[1] = costs[0] + costs[2], costs[1] + costs[3]
    if parts >= 2:
        costs[0] = costs[0] + costs[1]
    return sum_lanes(costs[0])


cdef inline double readings_likelihood(const Tree* t, double* block) noexcept nogil:
    cdef double likelihood = 1
    cdef const Counts* seen
    cdef Py_ssize_t k
    for k in range(t.scratch.n_readings):
        seen = counts_in(t, block) + t.scratch.readings[k].index
        likelihood *= (count_of(seen, t.scratch.readings[k].category) + t.unit) * seen.inverse
    return likelihood


cdef inline bint is_decisive(double cost, double lead, double peak, double error) noexcept nogil:
    """Whether the class with this cost, without the offset, and this lead wins the exact vote."""
    return lead > error and peak < COST_RANGE - error and peak + cost < COST_RANGE - error


cdef inline int32_t approximate_vote(
    const Tree* t, Variant variant, Lag lag, const Node* leaf, const lanes* numbers
) noexcept nogil:
    """The winner for the row that has been read, or UNSURE."""
    # Ranked without branches, as integers: a cost's bits with the class in the lowest of them.
    cdef int64_t key, best = bits_of(INFINITY), second = best, peak = 0
    cdef const ClassRecord* record
    cdef double cost, rival
    cdef Py_ssize_t c
    for c in range(t.n_classes):
        record = &leaf.classes[c]
        cost = record.prior_cost + numbers_cost(variant, record.block, numbers)
        if variant.has_nominal:
            cost -= 2 * rough_log_of(readings_likelihood(t, record.block))
        key = bits_of(cost) & -MAX_CLASSES | c
        second = min(second, max(best, key))
        best = min(best, key)
        peak = max(peak, bits_of(record.peak))
    cost = double_of(best)
    rival = double_of(second)
    if not variant.grows:
        rival = rival * (1 - lag.doubt) - lag.doubt * (lag.base + double_of(peak))
    if rarely(t.extreme or not is_decisive(
        cost - COST_OFFSET, rival - cost, double_of(peak), t.layout.cost_error
    )):
        return UNSURE
    return best & MAX_CLASSES - 1


cdef inline int64_t bits_of(double x) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &x, 8)
    return bits


cdef inline double double_of(int64_t bits) noexcept nogil:
    cdef double x
    memcpy(&x, &bits, 8)
    return x
