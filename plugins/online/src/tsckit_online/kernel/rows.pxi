# The loop over rows, compiled once per instruction set.

cdef enum:
    BLOCK_ROWS = 64
    MET_INFINITY = -2  # a run's status, beside 0 for done and -1 for out of memory


cdef struct Example:
    const double* row
    int32_t label  # -1 if the row is not to be learnt
    double weight


cdef inline int32_t route(const Model* m, int32_t index, const double* row) noexcept nogil:
    """The leaf that the row reaches from there, or the split where it stops."""
    cdef const Node* node = &m.nodes[index]
    cdef Py_ssize_t branch
    cdef double x
    while not is_leaf(node):
        x = row[node.feature]
        if node.kind == MULTIWAY_SPLIT:
            branch = category_of(x)
        elif node.kind == THRESHOLD_SPLIT:
            branch = x > node.value
        else:
            branch = x != node.value
        if x != x or not 0 <= branch < node.n_children or not node.children[branch]:
            break
        index = node.children[branch]
        node = &m.nodes[index]
    return index


cdef inline int32_t hop(const Hop* hops, uint32_t index, const double* row) noexcept nogil:
    cdef double x = row[hops[index].feature]
    return index if rarely(x != x) else hops[index].left + (x > hops[index].threshold)


cdef inline void route_ahead(
    const Model* m, const double* X, Py_ssize_t count, int32_t* reached
) noexcept nogil:
    """Takes a block of rows through the threshold tests side by side, which hides their latency.

    Splits never move a node, so `route` can finish from here even if the tree grows meanwhile.
    """
    cdef uint8_t[BLOCK_ROWS] moving, moved
    cdef Py_ssize_t i, k, still
    cdef const double* row
    cdef int32_t index
    for i in range(count):
        reached[i] = 0
        moving[i] = i
    while count and m.hops[0].left:
        for k in range(count):
            i = moving[k]
            row = X + i * m.n_features
            index = hop(m.hops, hop(m.hops, reached[i], row), row)
            reached[i] = hop(m.hops, index, row)
            moved[k] = reached[i] != index
        still = 0
        for k in range(count):
            moving[still] = moving[k]
            still += moved[k]
        count = still


cdef inline Verdict judge(
    Model* m, Variant variant, Lag lag, Node* leaf, const double* row, const lanes* numbers
) noexcept nogil:
    cdef Verdict exact
    follow_unit(m, leaf)
    cdef int32_t winner = approximate_vote(m, variant, lag, leaf, numbers)
    if rarely(winner == UNSURE) and lag.fraction:
        catch_up(m, variant, numbers)
        winner = approximate_vote(m, variant, no_lag(), leaf, numbers)
    if not rarely(winner == UNSURE):
        return Verdict(winner, winner)
    vote_exactly(m, leaf, row, &exact)
    return exact


cdef inline int learn_at(
    Model* m, Variant variant, Lag lag, Node* leaf, Example example, const lanes* numbers
) noexcept nogil:
    cdef ClassRecord* record = &leaf.classes[example.label]
    if rarely(record.block == m.blank) and open_block(m, leaf, record) < 0:
        return -1
    cdef bint stale = not lag.fraction or would_drift(
        variant, record.block, lag.fraction, numbers
    )
    if rarely(m.extreme):
        learn_extremes(m, record.block, example.weight)
    else:
        learn_numbers(variant, record.block, example.weight, numbers)
    add_weight(leaf, example.label, example.weight)
    record.prior_cost = prior_cost(record.weight)
    if stale:
        derive_costs(variant, record, m.unit, numbers)
    return learn_readings(m, leaf, record.block, example.weight) if variant.has_nominal else 0


cdef inline double weight_if(double weight, bint condition) noexcept nogil:
    """Without a branch, which the processor would often guess wrong."""
    return double_of(bits_of(weight) & -<int64_t>condition)


cdef inline int32_t visit_leaf(
    Model* m, Variant variant, int32_t index, Example example, const lanes* numbers
) noexcept nogil:
    """Tests and then trains at an active leaf. Returns the answer."""
    cdef Node* leaf = &m.nodes[index]
    cdef int32_t answer = leaf.majority
    cdef bint bayes = asks_bayes(m, leaf)
    cdef bint keeps_score = m.growth.leaf == ADAPTIVE and example.label >= 0
    cdef Verdict verdict = Verdict(0, 0)
    if keeps_score or bayes:
        verdict = judge(m, variant, no_lag(), leaf, example.row, numbers)
        answer += (verdict.answer - answer) & -bayes
    if example.label < 0:
        return answer
    if keeps_score:
        leaf.bayes_hits += weight_if(example.weight, verdict.raw == example.label)
        if leaf.length:
            leaf.majority_hits += weight_if(example.weight, leaf.majority == example.label)
    if learn_at(m, variant, no_lag(), leaf, example, numbers) < 0:
        return -1
    cdef double total = total_weight(m, leaf)
    if rarely(total - leaf.attempted_at >= m.grace_weight):
        leaf.attempted_at = total
        if attempt_split(m, index) < 0:
            return -1
    return answer


cdef inline int32_t visit_tree(
    Model* m, Variant variant, int32_t start, Example example, const lanes* numbers
) noexcept nogil:
    cdef int32_t stop = route(m, start, example.row), leaf = stop
    cdef int32_t majority = m.nodes[stop].majority, answer = majority
    if rarely(not is_leaf(&m.nodes[stop])):
        leaf = open_branch(m, stop, example.row) if example.label >= 0 else 0
        if leaf <= 0:
            return -1 if leaf else majority
    if m.nodes[leaf].kind == ACTIVE_LEAF:
        answer = visit_leaf(m, variant, leaf, example, numbers)
    elif example.label >= 0:
        add_weight(&m.nodes[leaf], example.label, example.weight)
    if example.label >= 0:
        m.rows_to_review -= 1
        if rarely(m.rows_to_review < 0 or m.bytes > m.review_above) and review_memory(m) < 0:
            return -1
    return majority if rarely(leaf != stop and answer >= 0) else answer


cdef inline Example example_at(const Model* m, const Rows* rows, Py_ssize_t i) noexcept nogil:
    cdef int64_t label = rows.labels[i] if rows.labels else -1
    cdef double weight = rows.weights[i] if rows.weights else 1
    if rarely(not (<uint64_t>label < <uint64_t>m.n_classes and weight > 0)):
        label = -1
    return Example(rows.X + i * m.n_features, label, weight)


cdef inline bint are_extreme(
    const Model* m, const Rows* rows, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """Whether learning these rows could overflow or underflow the statistics."""
    cdef const double* values = rows.X + first * m.n_features
    cdef int64_t extreme = 0
    cdef double size
    cdef Py_ssize_t i
    if not rows.labels:
        return False
    for i in range(first, first + count if rows.weights else 0):
        extreme |= rows.weights[i] > 1e12 or 0 < rows.weights[i] < 1e-30
    for i in range(count * m.n_features):
        size = fabs(values[i])
        extreme |= -<int64_t>((size > 1e100) | ((size < 1e-100) & (size != 0)))
    return extreme != 0


cdef inline int32_t visit_bayes(
    Model* m, Variant variant, Lag lag, Example example, bint answering, const lanes* numbers
) noexcept nogil:
    cdef int32_t answer = 0
    if answering:
        answer = judge(m, variant, lag, m.nodes, example.row, numbers).answer
    if example.label >= 0 and learn_at(m, variant, lag, m.nodes, example, numbers) < 0:
        return -1
    return answer


cdef inline int run_rows(Model* m, Variant variant, Rows rows, lanes* numbers) noexcept nogil:
    cdef int32_t[BLOCK_ROWS] reached
    cdef Py_ssize_t i, count
    cdef Py_ssize_t with_overrun = rows.count - (GROUP + m.n_features - 1) // m.n_features
    cdef Lag lag = no_lag() if variant.is_tree else choose_lag(m, &rows)
    cdef Example example
    cdef int32_t answer = 0
    for i in range(rows.count):
        example = example_at(m, &rows, i)
        read_row(m, variant, example.row, i < with_overrun, numbers)
        if rarely(<size_t>i % BLOCK_ROWS == 0):
            count = min(rows.count - i, <Py_ssize_t>BLOCK_ROWS)
            if rarely(are_extreme(m, &rows, i, count)):
                m.extreme = True
                if any_beyond(example.row, count * m.n_features, DBL_MAX):
                    return MET_INFINITY
            if variant.is_tree:
                route_ahead(m, example.row, count, reached)
        if variant.is_tree:
            answer = visit_tree(m, variant, reached[<size_t>i % BLOCK_ROWS], example, numbers)
        else:
            answer = visit_bayes(m, variant, lag, example, rows.answers != NULL, numbers)
        if rarely(answer < 0):
            break
        if example.label >= 0:
            count_row(m, example.weight)
        if rows.answers:
            rows.answers[i] = answer
    if lag.fraction:
        catch_up(m, variant, numbers)
    return min(answer, 0)


cdef inline int run_learner(Model* m, bint is_tree, Rows rows, lanes* numbers) noexcept nogil:
    """Narrow rows get loops of their own, as looping over so few vectors would be half the work."""
    cdef Variant variant = variant_of(m, numbers)
    if not variant.has_nominal and variant.n_vectors == 1:
        return run_rows(m, Variant(is_tree, False, 1), rows, numbers)
    if not variant.has_nominal and variant.n_vectors == 2:
        return run_rows(m, Variant(is_tree, False, 2), rows, numbers)
    if not variant.has_nominal and variant.n_vectors == 3:
        return run_rows(m, Variant(is_tree, False, 3), rows, numbers)
    return run_rows(m, Variant(is_tree, variant.has_nominal, variant.n_vectors), rows, numbers)


cdef inline int run(Model* m, const Rows* rows, lanes* numbers) noexcept nogil:
    if m.is_tree:
        return run_learner(m, True, rows[0], numbers)
    return run_learner(m, False, rows[0], numbers)


cdef inline int any_beyond(const double* values, Py_ssize_t count, double limit) noexcept nogil:
    cdef int64_t found = 0
    cdef Py_ssize_t i
    for i in range(count):
        found |= -<int64_t>(fabs(values[i]) > limit)
    return found != 0


ctypedef int (*Runner)(Model*, const Rows*) noexcept nogil


cdef baseline_int run_baseline(Model* m, const Rows* rows) noexcept nogil:
    return run(m, rows, <lanes2*>m.numbers)


cdef avx2_int run_avx2(Model* m, const Rows* rows) noexcept nogil:
    return run(m, rows, <lanes4*>m.numbers)


cdef avx512_int run_avx512(Model* m, const Rows* rows) noexcept nogil:
    return run(m, rows, <lanes8*>m.numbers)


cdef Runner[3] RUNNERS = [<Runner>run_baseline, <Runner>run_avx2, <Runner>run_avx512]
