# Naive Bayes at a leaf in full precision: MOA's products, and logarithms where those break down.
# Each function leaves its result in Model.scores.

cdef struct Verdict:
    int32_t answer
    int32_t raw  # what adaptive leaves keep score with: as in MOA, the unrepaired products


cdef struct LogSum:
    # The logarithm of a long product, taken only when the product is about to leave the range.
    double total
    double pending


cdef inline void multiply(LogSum* product, double factor) noexcept nogil:
    cdef double pending = product.pending * factor
    if rarely(not 1e-290 < pending < 1e290):
        product.total += log(product.pending) + log(factor)
        pending = 1
    product.pending = pending


cdef inline double density(const double* cell, double deviation, double x) noexcept nogil:
    cdef double distance = x - cell[MEAN]
    if not deviation > 0:
        return x == cell[MEAN]
    if rarely(cell[SQUARES] < 0):
        return NAN  # the variance is out of range, so logarithms must decide
    return (1 / (2.5066282746310002 * deviation)) * exp(
        -(distance * distance / (2 * deviation * deviation))
    )


cdef inline double sum_except(const Counts* seen, Py_ssize_t skipped) noexcept nogil:
    """Summed in order, as MOA does, unless that would take quadratic time over many categories."""
    cdef double total = 0
    cdef Py_ssize_t category
    if seen.length > 256:
        return max(seen.total - count_of(seen, skipped), 0.0)
    for category in range(seen.length):
        total += seen.weights[category] if category != skipped else 0
    return total


cdef double likelihood_of(const Model* m, double* block, Py_ssize_t j, double x) noexcept nogil:
    cdef const double* cell
    cdef const Counts* seen
    if m.places[j] >= 0:
        cell = cell_of(block, m.places[j])
        return density(cell, deviation_of(cell, m.unit), x) if x == x else 1
    if category_of(x) < 0:
        return 1
    seen = counts_in(m, block) + ~m.places[j]
    if not seen.length:
        return 0
    return (count_of(seen, category_of(x)) + m.unit) / (
        sum_except(seen, seen.length) + seen.length * m.unit
    )


cdef bint multiply_votes(Model* m, const Node* leaf, const double* row) noexcept nogil:
    """Returns whether the votes are usable: finite and not all zero."""
    cdef double total = total_weight(m, leaf), vote
    cdef bint finite = True, positive = False
    cdef Py_ssize_t c, j
    for c in range(leaf.length):
        vote = leaf.classes[c].weight / total
        for j in range(m.n_features if leaf.bytes else 0):
            if vote == 0 and not m.extreme:
                break
            vote *= likelihood_of(m, leaf.classes[c].block, j, row[j])
        m.scores[c] = vote
        finite &= vote < INFINITY
        positive |= vote > 0
    return finite and positive


cdef double log_vote(const Model* m, const ClassRecord* record, const double* row) noexcept nogil:
    cdef LogSum scales = LogSum(0, 1), chances = LogSum(0, 1)
    cdef double squares = 0, distance, deviation, score
    cdef const double* cell
    cdef const Counts* seen
    cdef Py_ssize_t k, category
    for k in range(m.n_numeric):
        cell = cell_of(record.block, k)
        distance = row[m.columns[k]] - cell[MEAN]
        if distance != distance:
            continue
        deviation = deviation_of(cell, m.unit) if m.extreme else 0
        if deviation > 0:
            distance = z_score(cell, deviation, row[m.columns[k]])
            squares += distance * distance
            scales.total -= 2 * log(deviation) + 1.8378770664093453
        elif cell[PRECISION] < INFINITY:
            squares += distance * cell[PRECISION] * distance
            multiply(&scales, cell[PRECISION] * 0.15915494309189535)
        elif distance != 0:
            return -INFINITY
    multiply(&chances, record.weight)
    for k in range(m.n_nominal):
        category = category_of(row[m.columns[m.n_numeric + k]])
        if category >= 0:
            seen = counts_in(m, record.block) + k
            multiply(&chances, (count_of(seen, category) + m.unit) * seen.inverse)
    multiply(&chances, sqrt(scales.pending))
    score = chances.total + log(chances.pending) + (scales.total - squares) / 2
    return score if score < INFINITY else -INFINITY


cdef bint rules_out(const Model* m, double* block, Py_ssize_t j, double x) noexcept nogil:
    """Whether the class is impossible for this value: it has seen no value, or only one other."""
    if m.places[j] < 0:
        return category_of(x) >= 0 and not counts_in(m, block)[~m.places[j]].length
    cdef const double* cell = cell_of(block, m.places[j])
    cdef double deviation = deviation_of(cell, m.unit)
    if not deviation > 0:
        return x == x and x != cell[MEAN]
    return fabs(z_score(cell, deviation, x)) > 1e150  # its square would overflow


cdef bint add_lenient_votes(Model* m, const Node* leaf, const double* row) noexcept nogil:
    """Log votes for a row that rules out every class. Returns whether that leaves any possible.

    The classes that the fewest features rule out compete, on the features that rule out none of
    them. So a constant column changes no answer, whatever its new value.
    """
    cdef double fewest = INFINITY
    cdef Py_ssize_t c, j
    for c in range(leaf.length):
        m.scores[c] = 0 if leaf.classes[c].weight > 0 else INFINITY
        for j in range(m.n_features):
            m.scores[c] += rules_out(m, leaf.classes[c].block, j, row[j])
        fewest = min(fewest, m.scores[c])
    memcpy(m.kept_row, row, m.n_features * sizeof(double))
    for c in range(leaf.length):
        for j in range(m.n_features if m.scores[c] == fewest else 0):
            if rules_out(m, leaf.classes[c].block, j, m.kept_row[j]):
                m.kept_row[j] = NAN
    for c in range(leaf.length):
        if m.scores[c] == fewest:
            m.scores[c] = log_vote(m, &leaf.classes[c], m.kept_row)
        else:
            m.scores[c] = -INFINITY
    return top_score(m, leaf) > -INFINITY


cdef bint has_outsize_spread(const Model* m, const Node* leaf) noexcept nogil:
    """Whether a feature's scale is such that the products may fail on every row."""
    cdef const double* cell
    cdef Py_ssize_t c, k
    for c in range(leaf.length):
        for k in range(m.n_numeric):
            cell = cell_of(leaf.classes[c].block, k)
            if cell[SQUARES] < 0 or cell[PRECISION] < 1e-60 or 1e60 < cell[PRECISION] < INFINITY:
                return True
    return False


cdef bint add_log_votes(Model* m, const Node* leaf, const double* row) noexcept nogil:
    """Returns whether any class is possible."""
    cdef bint possible = False
    cdef Py_ssize_t c
    for c in range(leaf.length):
        m.scores[c] = log_vote(m, &leaf.classes[c], row)
        possible |= m.scores[c] > -INFINITY
    return possible


cdef rare_int vote_exactly(
    Model* m, const Node* leaf, const double* row, Verdict* verdict
) noexcept nogil:
    cdef bint usable = multiply_votes(m, leaf, row)
    verdict.answer = verdict.raw = argmax(m.scores, leaf.length)
    if not usable:
        usable = add_log_votes(m, leaf, row) or add_lenient_votes(m, leaf, row)
        verdict.answer = argmax(m.scores, leaf.length) if usable else leaf.majority
        if m.growth.leaf == ADAPTIVE and has_outsize_spread(m, leaf):
            verdict.raw = verdict.answer
    return 0


cdef inline bint log_votes_decide(const Model* m, const Node* leaf) noexcept nogil:
    """Whether the log votes are sure to have the same winner as the products."""
    cdef double best = -INFINITY, second = -INFINITY, peak = 0
    cdef Py_ssize_t c
    for c in range(leaf.length):
        second = max(second, min(best, m.scores[c]))
        best = max(best, m.scores[c])
        peak = max(peak, leaf.classes[c].peak)
    return not m.extreme and is_decisive(-2 * best, best - second, peak, 1e-7)


cdef inline double top_score(const Model* m, const Node* leaf) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t c
    for c in range(leaf.length):
        top = max(top, m.scores[c])
    return top


cdef bint weigh_by_bayes(Model* m, Node* leaf, const double* row) noexcept nogil:
    """Votes scaled so that the highest is 1. Returns False if every class is impossible."""
    follow_unit(m, leaf)
    cdef bint in_logs = add_log_votes(m, leaf, row) and log_votes_decide(m, leaf)
    cdef Py_ssize_t c
    if not in_logs and not multiply_votes(m, leaf, row):
        in_logs = add_log_votes(m, leaf, row) or add_lenient_votes(m, leaf, row)
        if not in_logs:
            return False
    cdef double top = top_score(m, leaf)
    for c in range(leaf.length):
        m.scores[c] = exp(m.scores[c] - top) if in_logs else m.scores[c] / top
    return True


cdef inline bint asks_bayes(const Model* m, const Node* node) noexcept nogil:
    """Whether this active leaf answers with Naive Bayes rather than with its majority."""
    if m.growth.leaf == ADAPTIVE:
        return node.majority_hits <= node.bayes_hits
    return m.growth.leaf == BAYES and (
        m.growth.nb_threshold <= 0 or total_weight(m, node) >= m.growth.nb_threshold * m.unit
    )


cdef void write_probabilities(
    Model* m, int32_t index, const double* row, double* out
) noexcept nogil:
    cdef Node* node = &m.nodes[index]
    cdef Py_ssize_t c
    if not (node.kind == ACTIVE_LEAF and asks_bayes(m, node) and weigh_by_bayes(m, node, row)):
        for c in range(node.length):
            m.scores[c] = node.classes[c].weight
    cdef double total = sum_of(m.scores, node.length)
    for c in range(m.n_classes):
        if 0 < total < INFINITY:
            out[c] = m.scores[c] / total if c < node.length else 0
        else:
            out[c] = c == node.majority if total else 1.0 / m.n_classes
