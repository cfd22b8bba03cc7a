# Naive Bayes at a leaf in full precision: MOA's products, and logarithms where those break down.
# Each function leaves its result in Scratch.scores.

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


cdef double likelihood_of(const Tree* t, double* block, int32_t place, double x) noexcept nogil:
    cdef const double* cell
    cdef const Counts* seen
    if place >= 0:
        cell = cell_of(block, place)
        return density(cell, deviation_of(cell, t.unit), x) if x == x else 1
    if category_of(x) < 0:
        return 1
    seen = counts_in(t, block) + ~place
    if not seen.length:
        return 0
    return (count_of(seen, category_of(x)) + t.unit) / (
        sum_except(seen, seen.length) + seen.length * t.unit
    )


cdef inline bint is_plausible(double* block, int32_t place, double x) noexcept nogil:
    """Whether the density is surely above 0, for numbers that are not extreme."""
    if place < 0:
        return False
    cdef const double* cell = cell_of(block, place)
    return (x - cell[MEAN]) * cell[PRECISION] * (x - cell[MEAN]) < 400


cdef inline double multiply_vote(
    const Tree* t, const Features* features, double* block, const double* row, double vote
) noexcept nogil:
    """Multiplies a class's share of the weight by its likelihoods."""
    cdef Py_ssize_t j
    for j in range(features.count):
        if rarely(vote == 0 or vote == INFINITY) and not t.extreme:
            if vote == 0:
                break
            if is_plausible(block, features.places[j], row[features.ids[j]]):
                continue
        vote *= likelihood_of(t, block, features.places[j], row[features.ids[j]])
    return vote


cdef bint multiply_votes(Tree* t, const Node* leaf, const double* row) noexcept nogil:
    """Returns whether the votes are usable: finite and not all zero."""
    cdef double total = total_weight(t, leaf), vote
    cdef bint finite = True, positive = False
    cdef Py_ssize_t c
    for c in range(leaf.length):
        vote = leaf.classes[c].weight / total
        if leaf.bytes:
            vote = multiply_vote(t, leaf.features, leaf.classes[c].block, row, vote)
        t.scratch.scores[c] = vote
        finite &= vote < INFINITY
        positive |= vote > 0
    return finite and positive


cdef inline double squared_scores(
    const Tree* t, const Features* features, double* block, const double* row, bint extreme,
    LogSum* scales,
) noexcept nogil:
    """Sums the squares of the row's z-scores, and multiplies `scales` by 1 / (2 pi variance)."""
    cdef double squares = 0, distance, deviation
    cdef const double* cell
    cdef Py_ssize_t k
    for k in range(features.n_numeric):
        cell = cell_of(block, k)
        distance = row[features.columns[k]] - cell[MEAN]
        if rarely(distance != distance):
            continue
        deviation = deviation_of(cell, t.unit) if extreme else 0
        if deviation > 0:
            distance = z_score(cell, deviation, row[features.columns[k]])
            squares += distance * distance
            scales.total -= 2 * log(deviation) + 1.8378770664093453
        elif not rarely(cell[PRECISION] == INFINITY):
            squares += distance * cell[PRECISION] * distance
            multiply(scales, cell[PRECISION] * 0.15915494309189535)
        elif distance != 0:
            return INFINITY
    return squares


cdef double log_vote(
    const Tree* t, const Features* features, const ClassRecord* record, const double* row
) noexcept nogil:
    cdef LogSum scales = LogSum(0, 1), chances = LogSum(0, 1)
    cdef double squares, score
    cdef const Counts* seen
    cdef Py_ssize_t k, category
    if rarely(t.extreme):  # two calls, so that the usual loop has none of that code
        squares = squared_scores(t, features, record.block, row, True, &scales)
    else:
        squares = squared_scores(t, features, record.block, row, False, &scales)
    if squares == INFINITY:
        return -INFINITY
    multiply(&chances, record.weight)
    for k in range(features.n_nominal):
        category = category_of(row[features.columns[features.n_numeric + k]])
        if category >= 0:
            seen = counts_in(t, record.block) + k
            multiply(&chances, (count_of(seen, category) + t.unit) * seen.inverse)
    multiply(&chances, sqrt(scales.pending))
    score = chances.total + log(chances.pending) + (scales.total - squares) / 2
    return score if score < INFINITY else -INFINITY


cdef bint rules_out(const Tree* t, double* block, int32_t place, double x) noexcept nogil:
    """Whether the class is impossible for this value: it has seen no value, or only one other."""
    if place < 0:
        return category_of(x) >= 0 and not counts_in(t, block)[~place].length
    cdef const double* cell = cell_of(block, place)
    cdef double deviation = deviation_of(cell, t.unit)
    if not deviation > 0:
        return x == x and x != cell[MEAN]
    return fabs(z_score(cell, deviation, x)) > 1e150  # its square would overflow


cdef bint add_lenient_votes(Tree* t, const Node* leaf, const double* row) noexcept nogil:
    """Log votes for a row that rules out every class. Returns whether that leaves any possible.

    The classes that the fewest features rule out compete, on the features that rule out none of
    them. So a constant column changes no answer, whatever its new value.
    """
    cdef const Features* features = leaf.features
    cdef double* scores = t.scratch.scores
    cdef double* kept = t.scratch.kept_row
    cdef double fewest = INFINITY
    cdef Py_ssize_t c, j
    for j in range(features.count):
        kept[features.ids[j]] = row[features.ids[j]]
    for c in range(leaf.length):
        scores[c] = 0 if leaf.classes[c].weight > 0 else INFINITY
        for j in range(features.count if leaf.classes[c].weight > 0 else 0):
            scores[c] += rules_out(
                t, leaf.classes[c].block, features.places[j], row[features.ids[j]]
            )
        fewest = min(fewest, scores[c])
    for c in range(leaf.length):
        for j in range(features.count if scores[c] == fewest else 0):
            if rules_out(t, leaf.classes[c].block, features.places[j], kept[features.ids[j]]):
                kept[features.ids[j]] = NAN
    for c in range(leaf.length):
        if scores[c] == fewest:
            scores[c] = log_vote(t, features, &leaf.classes[c], kept)
        else:
            scores[c] = -INFINITY
    return top_score(t, leaf) > -INFINITY


cdef bint has_outsize_spread(const Tree* t, const Node* leaf) noexcept nogil:
    """Whether a feature's scale is such that the products may fail on every row."""
    cdef const double* cell
    cdef Py_ssize_t c, k
    for c in range(leaf.length):
        for k in range(leaf.features.n_numeric):
            cell = cell_of(leaf.classes[c].block, k)
            if cell[SQUARES] < 0 or cell[PRECISION] < 1e-60 or 1e60 < cell[PRECISION] < INFINITY:
                return True
    return False


cdef bint add_log_votes(Tree* t, const Node* leaf, const double* row) noexcept nogil:
    """Returns whether any class is possible."""
    cdef bint possible = False
    cdef Py_ssize_t c
    for c in range(leaf.length):
        t.scratch.scores[c] = log_vote(t, leaf.features, &leaf.classes[c], row)
        possible |= t.scratch.scores[c] > -INFINITY
    return possible


cdef rare_int vote_exactly(
    Tree* t, const Node* leaf, const double* row, Verdict* verdict
) noexcept nogil:
    cdef bint usable = multiply_votes(t, leaf, row)
    verdict.answer = verdict.raw = argmax(t.scratch.scores, leaf.length)
    if not usable:
        usable = add_log_votes(t, leaf, row) or add_lenient_votes(t, leaf, row)
        verdict.answer = argmax(t.scratch.scores, leaf.length) if usable else leaf.majority
        if (t.growth.leaf == ADAPTIVE or t.adapts) and verdict.raw != verdict.answer and (
            has_outsize_spread(t, leaf)
        ):
            verdict.raw = verdict.answer
    return 0


cdef inline bint log_votes_decide(const Tree* t, const Node* leaf) noexcept nogil:
    """Whether the log votes are sure to have the same winner as the products."""
    cdef double best = -INFINITY, second = -INFINITY, peak = 0
    cdef Py_ssize_t c
    for c in range(leaf.length):
        second = max(second, min(best, t.scratch.scores[c]))
        best = max(best, t.scratch.scores[c])
        peak = max(peak, leaf.classes[c].peak)
    return not t.extreme and is_decisive(-2 * best, best - second, peak, 1e-7)


cdef inline double top_score(const Tree* t, const Node* leaf) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t c
    for c in range(leaf.length):
        top = max(top, t.scratch.scores[c])
    return top


cdef rare_int weigh_by_bayes(Tree* t, Node* leaf, const double* row) noexcept nogil:
    """Votes scaled so that the highest is 1. Returns False if every class is impossible."""
    follow_unit(t, leaf)
    cdef bint in_logs = add_log_votes(t, leaf, row) and log_votes_decide(t, leaf)
    cdef Py_ssize_t c
    if not in_logs and not multiply_votes(t, leaf, row):
        in_logs = add_log_votes(t, leaf, row) or add_lenient_votes(t, leaf, row)
        if not in_logs:
            return False
    cdef double top = top_score(t, leaf)
    cdef double* scores = t.scratch.scores
    for c in range(leaf.length):
        scores[c] = exp(scores[c] - top) if in_logs else scores[c] / top
    return True


cdef inline bint asks_bayes(const Tree* t, const Node* node) noexcept nogil:
    """Whether this active leaf answers with Naive Bayes rather than with its majority."""
    if t.growth.leaf == ADAPTIVE:
        return node.majority_hits <= node.bayes_hits
    return t.growth.leaf == BAYES and (
        t.growth.nb_threshold <= 0 or total_weight(t, node) >= t.growth.nb_threshold * t.unit
    )


cdef inline void weigh_by_majority(Tree* t, const Node* node) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(node.length):
        t.scratch.scores[c] = node.classes[c].weight


cdef void write_probabilities(
    Tree* t, int32_t index, const double* row, double* out
) noexcept nogil:
    cdef Node* node = &t.nodes[index]
    cdef Py_ssize_t c
    if node.kind != ACTIVE_LEAF or not asks_bayes(t, node) or weigh_by_bayes(t, node, row) == 0:
        weigh_by_majority(t, node)
    cdef double total = sum_of(t.scratch.scores, node.length)
    for c in range(t.n_classes):
        if 0 < total < INFINITY:
            out[c] = t.scratch.scores[c] / total if c < node.length else 0
        else:
            out[c] = c == node.majority if total else 1.0 / t.n_classes
