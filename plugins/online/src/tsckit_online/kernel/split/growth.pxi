# Deciding whether a leaf splits, and splitting it.

cdef struct Bracket:
    # What is known of all the candidates' merits before they are worked out.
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
        contest.second = max(contest.second, contest.best.merit)
        contest.best = split
    else:
        contest.second = max(contest.second, split.merit)
    contest.n_candidates += 1


cdef inline bint is_candidate(const Node* leaf, Py_ssize_t feature) noexcept nogil:
    return leaf.dropped == NULL or not leaf.dropped[feature]


cdef inline Split no_split() noexcept nogil:
    return Split(ACTIVE_LEAF, -1, 0, 1, -INFINITY)


cdef double hoeffding_bound(const Tree* t, const Node* leaf) noexcept nogil:
    cdef double span = 1 if t.growth.gini else lg(max(leaf.length, 2))
    return sqrt(span * span * log(1 / t.growth.delta) / (2 * total_weight(t, leaf) / t.unit))


cdef inline Py_ssize_t bounds_index(const Tree* t, int32_t place) noexcept nogil:
    return place if place >= 0 else t.layout.padded + ~place


cdef inline bint is_bounded(const Tree* t, int32_t place) noexcept nogil:
    """Multiway splits have no cheap bounds."""
    return place >= 0 or t.growth.binary_splits


cdef void enter_exactly(
    Tree* t, const Node* leaf, int32_t feature, double before, Contest* contest
) noexcept nogil:
    cdef Split split
    if leaf.features.places[feature] >= 0:
        split = propose_threshold(t, leaf, feature, before)
    else:
        split = propose_categories(t, leaf, feature, before)
    t.scratch.merits[feature] = split.merit
    enter(contest, split)


cdef Bracket bracket_merits(
    Tree* t, const Node* leaf, double before, Contest* contest
) noexcept nogil:
    """The features that have no bounds enter the contest at once."""
    cdef Bracket bracket = Bracket(-INFINITY, INFINITY, -INFINITY, -INFINITY)
    cdef Py_ssize_t j, k
    for k in range((leaf.features.n_numeric + GROUP - 1) // GROUP):
        BOUND_MERITS[t.layout.level](t, leaf, k, before)
    if t.growth.binary_splits and leaf.features.n_nominal:
        BOUND_MERITS[t.layout.level](t, leaf, NOMINAL_GROUP, before)
    bracket.most = bracket.best_floor = contest.best.merit
    for j in range(leaf.features.count):
        t.scratch.merits[j] = NAN
        if is_candidate(leaf, j) and is_bounded(t, leaf.features.places[j]):
            k = bounds_index(t, leaf.features.places[j])
            widen(&bracket, t.scratch.lower[k], t.scratch.upper[k])
        elif is_candidate(leaf, j):
            enter_exactly(t, leaf, j, before, contest)
            if not isnan(t.scratch.merits[j]):
                widen(&bracket, t.scratch.merits[j], t.scratch.merits[j])
    return bracket


cdef inline bint may_decide(
    const Tree* t, const Bracket* bracket, double lower, double upper, double bound
) noexcept nogil:
    """Whether the exact merit of a feature that may be first or second could matter."""
    if upper >= bracket.best_floor or t.growth.remove_poor_features:
        return True
    return bound >= t.growth.tau and (lower == -INFINITY or upper >= bracket.best_floor - bound)


cdef Contest hold_contest(Tree* t, const Node* leaf, double bound, Split idle) noexcept nogil:
    """Leaves out features that the bounds show to be of no consequence.

    Scratch.merits gets each merit that was worked out, and NaN for the others.
    """
    cdef Contest contest = Contest(no_split(), -INFINITY, 0)
    cdef int32_t j
    cdef double lower, upper, before = entropy(t.scratch.scores, weigh_branch(t, leaf, &idle, 0))
    if t.growth.preprune:
        enter(&contest, idle)
    cdef Bracket bracket = bracket_merits(t, leaf, before, &contest)
    cdef double poor = bracket.most - bound if t.growth.remove_poor_features else -INFINITY
    if bound >= t.growth.tau and bracket.most - bracket.second_floor < bound and (
        bracket.least >= poor
    ):
        contest.n_candidates = 0
        return contest
    for j in range(leaf.features.count):
        if not (is_candidate(leaf, j) and is_bounded(t, leaf.features.places[j])):
            continue
        lower = t.scratch.lower[bounds_index(t, leaf.features.places[j])]
        upper = t.scratch.upper[bounds_index(t, leaf.features.places[j])]
        if upper < bracket.second_floor and lower >= poor:
            continue
        if may_decide(t, &bracket, lower, upper, bound):
            enter_exactly(t, leaf, j, before, &contest)
        else:  # any merit within its bounds gives the same outcome
            contest.second = max(contest.second, lower)
            contest.n_candidates += 1
    return contest


cdef double extra_wait(const Tree* t, const Node* leaf) noexcept nogil:
    """An attempt tries every category, so with thousands of them attempts must be rarer."""
    cdef Py_ssize_t k, most = 0
    for k in range(leaf.features.n_nominal):
        most = max(most, categories_seen(t, leaf, k))
    return max(most / 4.0 * t.unit - t.grace_weight, 0.0) if most > MANY_CATEGORIES else 0


cdef rare_int attempt_split(Tree* t, int32_t index) noexcept nogil:
    """Returns 1 if the leaf has split, or has started afresh because no split was better."""
    cdef Node* leaf = &t.nodes[index]
    if classes_present(leaf) < 2:
        return 0
    follow_unit(t, leaf)
    leaf.attempted_at += extra_wait(t, leaf)
    cdef double bound = hoeffding_bound(t, leaf)
    cdef Split idle = no_split()
    cdef Py_ssize_t j
    if t.growth.gini:
        idle.merit = gini_purity(t, leaf, &idle)
    cdef Contest contest = hold_contest(t, leaf, bound, idle)
    cdef Split best = contest.best
    if contest.n_candidates == 0:
        return 0
    if t.growth.remove_poor_features and contest.n_candidates > 1:
        for j in range(leaf.features.count):
            if best.merit - t.scratch.merits[j] > bound and drop_feature(t, leaf, j) < 0:
                return -1
    if contest.second == -INFINITY:  # without a rival, it must still beat leaving the leaf alone
        contest.second = idle.merit if t.growth.gini else 0
    cdef bint convincing = best.merit - contest.second > bound or bound < t.growth.tau
    if best.kind == ACTIVE_LEAF and (convincing or contest.n_candidates == 1):
        reset_node(t, leaf, ACTIVE_LEAF)
        return 1
    if convincing and best.merit > -INFINITY and has_room(t, best.n_branches, best.n_branches):
        return -1 if split_leaf(t, index, &best) < 0 else 1
    return 0


cdef int split_leaf(Tree* t, int32_t index, const Split* split) noexcept nogil:
    cdef Py_ssize_t branch, first = t.n_nodes
    for branch in range(split.n_branches):
        if append_leaf(t, t.scratch.scores, weigh_branch(t, &t.nodes[index], split, branch)) < 0:
            remove_nodes_from(t, first)
            return -1
    if extend_children(t, &t.nodes[index], split.n_branches) < 0:
        remove_nodes_from(t, first)
        return -1
    for branch in range(split.n_branches):
        t.nodes[index].children[branch] = first + branch
    install_test(t, index, split.kind, t.nodes[index].features.ids[split.feature], split.value)
    return 0


cdef void install_test(
    Tree* t, int32_t index, Kind kind, int32_t feature, double value
) noexcept nogil:
    cdef Node* node = &t.nodes[index]
    reset_node(t, node, kind)
    node.feature = feature
    node.value = value
    set_hop(t, index)


cdef rare_int open_branch(Tree* t, int32_t index, const double* row) noexcept nogil:
    """Gives a row that stopped at a split a new leaf. Returns its index, or 0 to drop the row."""
    cdef Py_ssize_t category = category_of(row[t.nodes[index].feature])
    if t.nodes[index].kind != MULTIWAY_SPLIT or category < 0:
        return 0
    if not has_room(t, 1, max(category + 1 - t.nodes[index].n_children, 0)):
        return 0
    if extend_children(t, &t.nodes[index], category + 1) < 0:
        return -1
    cdef int32_t leaf = append_leaf(t, NULL, 0)
    t.nodes[index].children[category] = max(leaf, 0)
    return leaf
