# Deciding whether a leaf splits, and splitting it.

cdef struct Bracket:
    # What is known of all the candidates' merits before the numeric ones are worked out.
    double most  # none is higher
    double least  # none is lower
    double best_floor  # the best is at least this
    double second_floor  # the second best is at least this


cdef struct Contest:
    Split best
    double second
    Py_ssize_t n_candidates


cdef inline void widen(Bracket* bracket, double lower, double upper) noexcept nogil:
    bracket.most = max(bracket.most, upper)
    bracket.least = min(bracket.least, lower)
    bracket.second_floor = max(bracket.second_floor, min(bracket.best_floor, lower))
    bracket.best_floor = max(bracket.best_floor, lower)


cdef inline void enter(Contest* contest, Split split) noexcept nogil:
    """Among equal merits the highest feature wins."""
    if isnan(split.merit):
        return
    if split.merit > contest.best.merit or (
        split.merit == contest.best.merit and split.feature >= contest.best.feature
    ):
        contest.second = contest.best.merit
        contest.best = split
    else:
        contest.second = max(contest.second, split.merit)
    contest.n_candidates += 1


cdef inline bint is_candidate(const Node* leaf, Py_ssize_t feature) noexcept nogil:
    return leaf.dropped == NULL or not leaf.dropped[feature]


cdef inline Split no_split() noexcept nogil:
    return Split(ACTIVE_LEAF, -1, 0, 1, -INFINITY)


cdef double hoeffding_bound(const Model* m, const Node* leaf) noexcept nogil:
    cdef double span = 1 if m.growth.gini else lg(max(leaf.length, 2))
    return sqrt(span * span * log(1 / m.growth.delta) / (2 * total_weight(m, leaf) / m.unit))


cdef Contest hold_contest(Model* m, const Node* leaf, double bound, Split idle) noexcept nogil:
    """Leaves out numeric features that the bounds show to be of no consequence.

    Model.merits gets the merit of each feature that took part, and NaN for the others.
    """
    cdef Contest contest = Contest(no_split(), -INFINITY, 0)
    cdef Bracket bracket = Bracket(-INFINITY, INFINITY, -INFINITY, -INFINITY)
    cdef Split split
    cdef int32_t j, k
    cdef double before = entropy(m.scores, weigh_branch(m, leaf, &idle, 0))
    BOUND_MERITS[m.level](m, leaf, before)
    if m.growth.preprune:
        enter(&contest, idle)
        widen(&bracket, idle.merit, idle.merit)
        bracket.least = INFINITY
    for j in range(m.n_features):
        m.merits[j] = NAN
        k = m.places[j]
        if is_candidate(leaf, j) and k >= 0:
            widen(&bracket, m.lower[k], m.upper[k])
        elif is_candidate(leaf, j):
            split = propose_categories(m, leaf, j, before)
            m.merits[j] = split.merit
            enter(&contest, split)
            if not isnan(split.merit):
                widen(&bracket, split.merit, split.merit)
    cdef double poor = bracket.most - bound if m.growth.remove_poor_features else -INFINITY
    if bound >= m.growth.tau and bracket.most - bracket.second_floor < bound and (
        bracket.least >= poor
    ):
        contest.n_candidates = 0
        return contest
    for k in range(m.n_numeric):
        j = m.columns[k]
        if is_candidate(leaf, j) and not (m.upper[k] < bracket.second_floor and m.lower[k] >= poor):
            split = propose_threshold(m, leaf, j, before)
            m.merits[j] = split.merit
            enter(&contest, split)
    return contest


cdef double extra_wait(const Model* m, const Node* leaf) noexcept nogil:
    """An attempt tries every category, so with thousands of them attempts must be rarer."""
    cdef Py_ssize_t c, k, most = 0
    for c in range(leaf.length):
        for k in range(m.n_nominal):
            most = max(most, counts_in(m, leaf.classes[c].block)[k].length)
    return max(most / 4.0 * m.unit - m.grace_weight, 0.0) if most > MANY_CATEGORIES else 0


cdef rare_int attempt_split(Model* m, int32_t index) noexcept nogil:
    cdef Node* leaf = &m.nodes[index]
    if classes_present(leaf) < 2:
        return 0
    follow_unit(m, leaf)
    leaf.attempted_at += extra_wait(m, leaf)
    cdef double bound = hoeffding_bound(m, leaf)
    cdef Split idle = no_split()
    cdef Py_ssize_t j
    if m.growth.gini:
        idle.merit = gini_purity(m, leaf, &idle)
    cdef Contest contest = hold_contest(m, leaf, bound, idle)
    cdef Split best = contest.best
    if contest.n_candidates == 0:
        return 0
    if m.growth.remove_poor_features and contest.n_candidates > 1:
        for j in range(m.n_features):
            if best.merit - m.merits[j] > bound and drop_feature(m, leaf, j) < 0:
                return -1
    if contest.second == -INFINITY:  # without a rival, it must still beat leaving the leaf alone
        contest.second = idle.merit if m.growth.gini else 0
    cdef bint convincing = best.merit - contest.second > bound or bound < m.growth.tau
    if best.kind == ACTIVE_LEAF and (convincing or contest.n_candidates == 1):
        reset_node(m, leaf, ACTIVE_LEAF)
    elif convincing and best.merit > -INFINITY and has_room(m, best.n_branches, best.n_branches):
        return split_leaf(m, index, &best)
    return 0


cdef int split_leaf(Model* m, int32_t index, const Split* split) noexcept nogil:
    cdef Py_ssize_t branch, first = m.n_nodes
    for branch in range(split.n_branches):
        if append_leaf(m, m.scores, weigh_branch(m, &m.nodes[index], split, branch)) < 0:
            remove_nodes_from(m, first)
            return -1
    if extend_children(m, &m.nodes[index], split.n_branches) < 0:
        remove_nodes_from(m, first)
        return -1
    for branch in range(split.n_branches):
        m.nodes[index].children[branch] = first + branch
    install_test(m, index, split.kind, split.feature, split.value)
    return 0


cdef void install_test(
    Model* m, int32_t index, Kind kind, int32_t feature, double value
) noexcept nogil:
    cdef Node* node = &m.nodes[index]
    reset_node(m, node, kind)
    node.feature = feature
    node.value = value
    if kind == THRESHOLD_SPLIT:
        m.hops[index] = Hop(value, feature, node.children[0])


cdef rare_int open_branch(Model* m, int32_t index, const double* row) noexcept nogil:
    """Gives a row that stopped at a split a new leaf. Returns its index, or 0 to drop the row."""
    cdef Py_ssize_t category = category_of(row[m.nodes[index].feature])
    if m.nodes[index].kind != MULTIWAY_SPLIT or category < 0:
        return 0
    if not has_room(m, 1, max(category + 1 - m.nodes[index].n_children, 0)):
        return 0
    if extend_children(m, &m.nodes[index], category + 1) < 0:
        return -1
    cdef int32_t leaf = append_leaf(m, NULL, 0)
    m.nodes[index].children[category] = max(leaf, 0)
    return leaf
