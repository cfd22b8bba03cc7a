# The steps that take a row through a tree, and the loop of the Hoeffding tree and Naive Bayes.
# Each learner's loop is compiled once per instruction set.

cdef enum:
    MET_INFINITY = -2  # a run's status, beside 0 for done and -1 for out of memory


cdef struct Example:
    const double* row
    int32_t label  # -1 if the row is not to be learnt
    double weight


cdef struct Opinion:
    # What a node makes of a row.
    int32_t answer
    int32_t raw  # the answer as MOA gives it, without repairs
    int32_t bayes  # what an adaptive leaf keeps the score of Naive Bayes with


cdef inline Verdict judge(
    Tree* t, Variant variant, Lag lag, Node* leaf, const double* row, const lanes* numbers
) noexcept nogil:
    cdef Verdict exact
    follow_unit(t, leaf)
    cdef int32_t winner = approximate_vote(t, variant, lag, leaf, numbers)
    if rarely(winner == UNSURE) and lag.fraction:
        catch_up(t, variant, numbers)
        winner = approximate_vote(t, variant, no_lag(), leaf, numbers)
    if not rarely(winner == UNSURE):
        return Verdict(winner, winner)
    vote_exactly(t, leaf, row, &exact)
    return exact


cdef inline int learn_at(
    Tree* t, Variant variant, Lag lag, Node* leaf, Example example, const lanes* numbers
) noexcept nogil:
    cdef ClassRecord* record = &leaf.classes[example.label]
    if rarely(record.block == t.layout.blank) and open_block(t, leaf, record) < 0:
        return -1
    cdef bint stale = not lag.fraction or would_drift(
        variant, record.block, lag.fraction, numbers
    )
    if rarely(t.extreme):
        learn_extremes(t, record.block, example.weight)
    else:
        learn_numbers(variant, record.block, example.weight, numbers)
    add_weight(leaf, example.label, example.weight)
    record.prior_cost = prior_cost(t, record.weight)
    if stale:
        derive_costs(variant, record, t.unit, numbers)
    return learn_readings(t, leaf, record.block, example.weight) if variant.has_nominal else 0


cdef inline double weight_if(double weight, bint condition) noexcept nogil:
    """Without a branch, which the processor would often guess wrong."""
    return double_of(bits_of(weight) & -<int64_t>condition)


cdef inline Opinion consult(
    Tree* t, Variant variant, Node* node, Example example, const lanes* numbers
) noexcept nogil:
    cdef Opinion opinion = Opinion(node.majority, node.majority, 0)
    if rarely(node.kind != ACTIVE_LEAF):
        return opinion
    cdef bint bayes = asks_bayes(t, node)
    cdef Verdict verdict
    if (t.growth.leaf == ADAPTIVE and example.label >= 0) or bayes:
        verdict = judge(t, variant, no_lag(), node, example.row, numbers)
        opinion.answer += (verdict.answer - opinion.answer) & -bayes
        opinion.raw += (verdict.raw - opinion.raw) & -bayes
        opinion.bayes = verdict.raw
    return opinion


cdef inline int teach(
    Tree* t, Variant variant, int32_t index, Example example, int32_t bayes, const lanes* numbers
) noexcept nogil:
    """A leaf learns the row that has been read. Returns what any attempt to split does."""
    cdef Node* leaf = &t.nodes[index]
    if rarely(leaf.kind != ACTIVE_LEAF):
        add_weight(leaf, example.label, example.weight)
        return 0
    if t.growth.leaf == ADAPTIVE:
        leaf.bayes_hits += weight_if(example.weight, bayes == example.label)
        if leaf.length:
            leaf.majority_hits += weight_if(example.weight, leaf.majority == example.label)
    if learn_at(t, variant, no_lag(), leaf, example, numbers) < 0:
        return -1
    cdef double total = total_weight(t, leaf)
    if not rarely(has_waited(t, total - leaf.attempted_at, example.weight)):
        return 0
    leaf.attempted_at = total
    return attempt_split(t, index)


cdef inline int32_t visit_tree(
    Tree* t, Variant variant, int32_t start, Example example, const lanes* numbers
) noexcept nogil:
    """Tests and then trains. Returns the answer."""
    cdef int32_t index = route(t, start, example.row)
    cdef Opinion opinion = consult(t, variant, &t.nodes[index], example, numbers)
    if example.label < 0:
        return opinion.answer
    if rarely(not is_leaf(&t.nodes[index])):
        index = open_branch(t, index, example.row)
        if index <= 0:
            return -1 if index else opinion.answer
    if teach(t, variant, index, example, opinion.bayes, numbers) < 0 or keep_to_limit(t) < 0:
        return -1
    return opinion.answer


cdef inline Example example_at(const Tree* t, const Rows* rows, Py_ssize_t i) noexcept nogil:
    cdef int64_t label = rows.labels[i] if rows.labels else -1
    cdef double weight = rows.weights[i] if rows.weights else 1
    if rarely(not (<uint64_t>label < <uint64_t>t.n_classes and weight > 0)):
        label = -1
    return Example(rows.X + i * t.layout.width, label, weight)


cdef inline bint are_extreme(
    const Tree* t, const Rows* rows, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """Whether learning these rows could overflow or underflow the statistics."""
    cdef const double* values = rows.X + first * t.layout.width
    cdef int64_t extreme = 0
    cdef double size
    cdef Py_ssize_t i
    if not rows.labels:
        return False
    for i in range(first, first + count if rows.weights else 0):
        extreme |= rows.weights[i] > 1e12 or 0 < rows.weights[i] < 1e-30
    for i in range(count * t.layout.width):
        size = fabs(values[i])
        extreme |= -<int64_t>((size > 1e100) | ((size < 1e-100) & (size != 0)))
    return extreme != 0


cdef inline int check_block(Tree* t, const Rows* rows, Py_ssize_t first) noexcept nogil:
    """Looks ahead for extreme numbers. Returns 0, or MET_INFINITY."""
    cdef Py_ssize_t count = min(rows.count - first, <Py_ssize_t>BLOCK_ROWS)
    if rarely(are_extreme(t, rows, first, count)):
        t.extreme = True
        if any_beyond(rows.X + first * t.layout.width, count * t.layout.width, DBL_MAX):
            return MET_INFINITY
    return 0


cdef inline Py_ssize_t rows_with_overrun(const Tree* t, const Rows* rows) noexcept nogil:
    """Those that have a whole group of numbers after them."""
    return rows.count - (GROUP + t.layout.width - 1) // t.layout.width


cdef inline Example multiplied(Example example, double factor) noexcept nogil:
    return Example(example.row, example.label, min(example.weight * factor, DBL_MAX))


cdef inline int32_t visit_bayes(
    Tree* t, Variant variant, Lag lag, Example example, bint answering, const lanes* numbers
) noexcept nogil:
    cdef int32_t answer = 0
    if answering:
        answer = judge(t, variant, lag, t.nodes, example.row, numbers).answer
    if example.label >= 0 and learn_at(t, variant, lag, t.nodes, example, numbers) < 0:
        return -1
    return answer


cdef inline int run_rows(Tree* t, Variant variant, Rows rows, lanes* numbers) noexcept nogil:
    cdef int32_t[BLOCK_ROWS] reached
    cdef Py_ssize_t i, with_overrun = rows_with_overrun(t, &rows)
    cdef Lag lag = no_lag() if variant.grows else choose_lag(t, &rows)
    cdef Example example
    cdef int32_t answer = 0
    cdef bint plain = keeps_unit(t, &rows)
    cdef int64_t uncounted = 0
    for i in range(rows.count):
        example = example_at(t, &rows, i)
        read_row(t, variant, example.row, i < with_overrun, numbers)
        if rarely(<size_t>i % BLOCK_ROWS == 0) and check_block(t, &rows, i) < 0:
            answer = MET_INFINITY
            break
        if variant.grows:
            look_ahead(t, variant, &rows, i, reached, t.bytes > CACHED_BYTES, numbers)
            answer = visit_tree(t, variant, reached[<size_t>i % BLOCK_ROWS], example, numbers)
        else:
            answer = visit_bayes(t, variant, lag, example, rows.answers != NULL, numbers)
        if rarely(answer < 0):
            break
        if plain:
            uncounted += example.label >= 0
        elif example.label >= 0:
            count_row(t, example.weight)
        if rows.answers:
            rows.answers[i] = answer
    t.rows_learnt += uncounted
    t.weight_learnt += uncounted
    if lag.fraction:
        catch_up(t, variant, numbers)
    return min(answer, 0)


cdef inline int run_learner(Tree* t, bint grows, Rows rows, lanes* numbers) noexcept nogil:
    """Narrow rows get loops of their own, as looping over so few vectors would be half the work."""
    cdef Variant variant = variant_of(t, numbers)
    if not variant.has_nominal and variant.n_vectors == 1:
        return run_rows(t, Variant(grows, False, 1), rows, numbers)
    if not variant.has_nominal and variant.n_vectors == 2:
        return run_rows(t, Variant(grows, False, 2), rows, numbers)
    if not variant.has_nominal and variant.n_vectors == 3:
        return run_rows(t, Variant(grows, False, 3), rows, numbers)
    if variant.n_vectors == 2:
        return run_rows(t, Variant(grows, True, 2), rows, numbers)
    return run_rows(t, Variant(grows, variant.has_nominal, variant.n_vectors), rows, numbers)


cdef inline int run(Tree* t, const Rows* rows, lanes* numbers) noexcept nogil:
    if t.grows:
        return run_learner(t, True, rows[0], numbers)
    return run_learner(t, False, rows[0], numbers)


cdef inline int any_beyond(const double* values, Py_ssize_t count, double limit) noexcept nogil:
    cdef int64_t found = 0
    cdef Py_ssize_t i
    for i in range(count):
        found |= -<int64_t>(fabs(values[i]) > limit)
    return found != 0


ctypedef int (*Runner)(Tree*, const Rows*) noexcept nogil


cdef baseline_int run_baseline(Tree* t, const Rows* rows) noexcept nogil:
    return run(t, rows, <lanes2*>t.scratch.numbers)


cdef avx2_int run_avx2(Tree* t, const Rows* rows) noexcept nogil:
    return run(t, rows, <lanes4*>t.scratch.numbers)


cdef avx512_int run_avx512(Tree* t, const Rows* rows) noexcept nogil:
    return run(t, rows, <lanes8*>t.scratch.numbers)


cdef Runner[3] RUNNERS = [<Runner>run_baseline, <Runner>run_avx2, <Runner>run_avx512]
